//! Chooses newer versions for a package's imports, so that its closure has one version of each profile.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use package::{PackageName, Query, ReleaseId, Version, VersionQuery};
use tosca::{Diagnostic, Program, Report, Severity};

use super::add::too_new;
use super::edits::Edits;
use super::implementing;
use super::references::{self, Reference};
use super::versions::{Named, Releases};
use crate::{Error, Result, Source, Workspace};

#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Move {
    pub name: PackageName,
    pub from: Version,
    pub to: Version,
    /// `None` if the two cannot be compared.
    pub breaking: Option<bool>,
}

#[derive(Default)]
pub struct Update {
    pub moves: Vec<Move>,
    /// The newest versions that were not taken.
    pub held_back: Vec<Move>,
    pub edits: Edits,
    /// What `check` says of a package that a move which the user asked for has broken.
    pub errors: Report,
}

/// A version that an import could have.
#[derive(Clone)]
struct Candidate {
    version: Version,
    breaking: Option<bool>,
    /// It is taken only if nothing else aligns the closure.
    is_last_resort: bool,
    /// Every release that it brings, with itself.
    closure: Vec<ReleaseId>,
}

/// All of a package's imports of one name.
struct Import {
    name: PackageName,
    references: Vec<Reference>,
    /// The highest version that they name.
    current: Version,
    newest: Option<Move>,
    /// The best first.
    candidates: Vec<Candidate>,
    /// The user gave its version, or allowed a breaking one.
    is_forced: bool,
}

/// Finds the choices, one candidate of each import, in which no name has two versions.
struct Search<'i> {
    imports: &'i [Import],
    takes_last_resorts: bool,
    steps_left: usize,
    found: Vec<Vec<&'i Candidate>>,
}

impl<'i> Search<'i> {
    fn extend(
        &mut self,
        chosen: &mut Vec<&'i Candidate>,
        versions: &BTreeMap<&'i PackageName, &'i Version>,
    ) {
        /// Each is checked in full, which is slow.
        const MOST_TRIED: usize = 24;
        let Some(import) = self.imports.get(chosen.len()) else {
            return self.found.push(chosen.clone());
        };
        for candidate in &import.candidates {
            if self.steps_left == 0 || self.found.len() >= MOST_TRIED {
                return;
            }
            self.steps_left -= 1;
            let agrees =
                |id: &ReleaseId| versions.get(&id.name).is_none_or(|own| **own == id.version);
            if (self.takes_last_resorts || !candidate.is_last_resort)
                && candidate.closure.iter().all(agrees)
            {
                let mut versions = versions.clone();
                versions.extend(candidate.closure.iter().map(|id| (&id.name, &id.version)));
                chosen.push(candidate);
                self.extend(chosen, &versions);
                chosen.pop();
            }
        }
    }
}

fn aligned_choices(imports: &[Import]) -> Vec<Vec<&Candidate>> {
    let search = |takes_last_resorts| {
        let mut search =
            Search { imports, takes_last_resorts, steps_left: 200_000, found: Vec::new() };
        search.extend(&mut Vec::new(), &BTreeMap::new());
        search.found
    };
    Some(search(false)).filter(|found| !found.is_empty()).unwrap_or_else(|| search(true))
}

fn releases_in(program: &Program) -> Vec<ReleaseId> {
    let ids =
        program.units().filter_map(|unit| program.unit_name(unit).parse::<Query>().ok()?.exact());
    ids.collect()
}

/// What `after` has and `before` has not. The places may have moved.
pub(super) fn new_diagnostics(before: &Report, after: Report) -> impl Iterator<Item = Diagnostic> {
    let known: BTreeSet<_> =
        before.diagnostics.iter().map(|it| (&it.file, &it.fault.message)).collect();
    after.diagnostics.into_iter().filter(move |it| !known.contains(&(&it.file, &it.fault.message)))
}

impl Workspace {
    /// Only the names in `wanted` move by themselves, or all if it is empty.
    pub fn plan_update(&self, wanted: &[Query], allows_breaking: bool) -> Result<Update> {
        let (mut releases, mut update, mut names) =
            (Releases::new(self), Update::default(), BTreeSet::new());
        let subjects = self.sources.subjects();
        let all =
            subjects.iter().map(|it| references::of_source(it, &self.sources.limits.language));
        let all = all.collect::<Result<Vec<_>>>()?;
        let usual = all.iter().flatten().filter(|reference| reference.registry.is_none());
        let usual = BTreeSet::from_iter(usual.filter_map(Reference::id));
        self.fetch_together(usual.iter().cloned().map(Query::from));
        releases.fetch_newer(&usual)?;
        for (source, references) in subjects.iter().zip(all) {
            names.extend(references.iter().map(|reference| reference.name.clone()));
            let mut by_name: BTreeMap<PackageName, Vec<Reference>> = BTreeMap::new();
            for reference in references.into_iter().filter(|it| it.version.is_some()) {
                by_name.entry(reference.name.clone()).or_default().push(reference);
            }
            let is_bundle = source.entry().is_some_and(|entry| entry.bindings.is_some());
            let mut imports = Vec::new();
            for references in
                by_name.into_values().filter(|all| Some(&*all[0].name) != source.name())
            {
                imports.push(self.import(
                    references,
                    wanted,
                    (allows_breaking, is_bundle),
                    &mut releases,
                )?);
            }
            // Those that the user named get their way first.
            imports.sort_by_key(|import| !wanted.iter().any(|query| query.name == import.name));
            self.update_source(source, &imports, is_bundle, &mut releases, &mut update)?;
        }
        if let Some(unknown) = wanted.iter().find(|query| !names.contains(&query.name)) {
            let near = tosca::closest(&unknown.name, names.iter().map(|name| &**name));
            let hint = near.map_or("`toscapkg add` writes a new import".to_owned(), |near| {
                format!("did you mean `{near}`?")
            });
            return Err(Error::input(format!("nothing here imports `{}`", unknown.name)).hint(hint));
        }
        Ok(update)
    }

    fn import(
        &self,
        references: Vec<Reference>,
        wanted: &[Query],
        (allows_breaking, is_bundle): (bool, bool),
        releases: &mut Releases,
    ) -> Result<Import> {
        let (name, named) = (references[0].name.clone(), references[0].registry.clone());
        let current = references.iter().filter_map(Reference::id).max();
        let current = current.ok_or_else(|| Error::input(format!("`{name}` has no version")))?;
        let request = wanted.iter().find(|query| query.name == name).map(|query| &query.version);
        let (is_selected, newer) =
            (wanted.is_empty() || request.is_some(), releases.newer(&current, &named)?);
        let is_forced = is_selected
            && (allows_breaking || request.is_some_and(|it| *it != VersionQuery::Latest));
        let newest = newer.last().filter(|_| is_selected).map(|it| Move {
            name: name.clone(),
            from: current.version.clone(),
            to: it.version.clone(),
            breaking: it.breaking,
        });
        // A bundle's bindings are checked one by one, so a break elsewhere in its contract is no reason to stay.
        let is_allowed = |breaking| is_forced || is_bundle || breaking != Some(true);
        let mut options: Vec<(Version, Option<bool>, bool)> = newer
            .iter()
            .map(|it| (it.version.clone(), it.breaking, !is_allowed(it.breaking)))
            .collect();
        options.insert(0, (current.version.clone(), Some(false), false));
        match request {
            Some(VersionQuery::Exact(exact)) if !options.iter().any(|it| it.0 == *exact) => {
                options = vec![(exact.clone(), None, false)]
            }
            Some(query @ (VersionQuery::Exact(_) | VersionQuery::Range(_))) => {
                options.retain(|it| query.pick([(&it.0, false, ())]).is_some())
            }
            _ => {}
        }
        let (mut usual, last_resorts): (Vec<_>, Vec<_>) = options.into_iter().partition(|it| !it.2);
        if is_selected {
            usual.reverse();
        }
        let mut candidates = Vec::new();
        for (version, breaking, is_last_resort) in usual.into_iter().chain(last_resorts) {
            let id = ReleaseId { name: name.clone(), version: version.clone() };
            if let Some(closure) =
                self.closure_of(&id, &named, releases)?.or((id == current).then(Vec::new))
            {
                candidates.push(Candidate { version, breaking, is_last_resort, closure });
            }
        }
        if candidates.is_empty() {
            let asked = wanted.iter().find(|query| query.name == name).map(ToString::to_string);
            return Err(Error::input(format!("no release is `{}`", asked.unwrap_or_default()))
                .hint(format!("`toscapkg info {name}` lists its versions")));
        }
        Ok(Import { name, references, current: current.version, newest, candidates, is_forced })
    }

    /// What a subject imports does not count: this update may change it too.
    fn closure_of(
        &self,
        id: &ReleaseId,
        named: &Named,
        releases: &mut Releases,
    ) -> Result<Option<Vec<ReleaseId>>> {
        if self.sources.find(&id.to_string())?.is_some_and(Source::is_subject) {
            return Ok(Some(vec![id.clone()]));
        }
        Ok(releases.program(id, named)?.map(|program| releases_in(&program)))
    }

    fn update_source(
        &self,
        source: &Source,
        imports: &[Import],
        is_bundle: bool,
        releases: &mut Releases,
        update: &mut Update,
    ) -> Result {
        let check = |edits: &Edits| {
            Result::<_>::Ok(tosca::check::check(
                &self.load(&edits.preview(source, &self.sources.limits.language))?,
            ))
        };
        let (before, mut choices) = (check(&Edits::default())?, aligned_choices(imports));
        if choices.is_empty() {
            let best: Vec<&Candidate> =
                imports.iter().map(|import| &import.candidates[0]).collect();
            self.sources.reporter.warning(&misalignment(source, imports, &best));
            choices.push(best);
        }
        let is_forced = imports.iter().any(|import| import.is_forced);
        let (mut taken, mut first_refusal) = (None, None);
        for choice in choices {
            let tried = edits_for(source, imports, &choice, releases).and_then(|edits| {
                let errors = if edits.file_count() == 0 {
                    Report::default()
                } else {
                    new_diagnostics(&before, check(&edits)?)
                        .filter(|it| it.severity == Severity::Error)
                        .collect()
                };
                // A binding that resolves to nothing is never written.
                match errors.has_errors() && (is_bundle || !is_forced) {
                    true => Err(Error::from(errors).about(source.label())),
                    false => Ok((edits, errors)),
                }
            });
            match tried {
                Ok((edits, errors)) => {
                    update.edits.extend(edits);
                    update.errors.extend(errors);
                    taken = Some(choice);
                    break;
                }
                Err(error) if error.status != crate::Status::Faults => return Err(error),
                Err(error) => first_refusal = first_refusal.or(Some(error)),
            }
        }
        match (first_refusal, &taken) {
            (Some(error), None) if is_forced => return Err(error),
            (Some(error), _) => {
                let first = error.report.diagnostics.first().map(|it| it.record());
                let reason = first.map_or(error.message.clone(), |it| {
                    format!("{}:{}: {}", it.file, it.line, it.message)
                });
                self.sources.reporter.warning(&format!(
                    "the newest versions do not suit `{}`: {reason}",
                    source.label()
                ));
            }
            _ => {}
        }
        for (position, import) in imports.iter().enumerate() {
            let chosen = taken.as_ref().map(|choice| choice[position]);
            let to = chosen.map_or(&import.current, |it| &it.version);
            let old: BTreeSet<&Version> =
                import.references.iter().flat_map(|it| &it.version).collect();
            for from in old.into_iter().filter(|from| *from != to && chosen.is_some()) {
                let breaking =
                    chosen.and_then(|it| it.breaking).filter(|_| *from == import.current);
                let moved = Move {
                    name: import.name.clone(),
                    from: from.clone(),
                    to: to.clone(),
                    breaking,
                };
                update.moves.extend(Some(moved).filter(|it| !update.moves.contains(it)));
            }
            let held = import.newest.clone().filter(|newest| newest.to > *to);
            let held = held.map(|held| Move { from: to.clone(), ..held });
            update.held_back.extend(held.filter(|it| !update.held_back.contains(it)));
        }
        Ok(())
    }
}

fn edits_for(
    source: &Source,
    imports: &[Import],
    choice: &[&Candidate],
    releases: &mut Releases,
) -> Result<Edits> {
    let mut edits = Edits::default();
    let is_older = source.entry().is_some_and(|entry| !entry.dialect.is_v2());
    for (import, Candidate { version, .. }) in imports.iter().zip(choice) {
        for reference in &import.references {
            let Some(old) = reference.id().filter(|id| id.version != *version) else { continue };
            let new = ReleaseId { name: old.name.clone(), version: version.clone() };
            let is_v2 = |program: Arc<Program>| program.document(program.root()).dialect.is_v2();
            if is_older && releases.program(&new, &reference.registry)?.is_some_and(is_v2) {
                return Err(too_new(&new, source));
            }
            if !reference.is_implemented() {
                reference.move_to(version, &mut edits);
                continue;
            }
            let both = releases.program(&old, &None)?.zip(releases.program(&new, &None)?);
            let (old, new) = both.ok_or_else(|| {
                Error::input(format!(
                    "{old} is not to be had, and `{}` lists its signatures by position",
                    reference.file.shown()
                ))
            })?;
            implementing::move_to(reference, (&old, &new), version, &mut edits)?;
        }
    }
    Ok(edits)
}

fn misalignment(source: &Source, imports: &[Import], choice: &[&Candidate]) -> String {
    let mut users: BTreeMap<&PackageName, BTreeMap<&Version, &PackageName>> = BTreeMap::new();
    for (import, candidate) in imports.iter().zip(choice) {
        for id in &candidate.closure {
            users.entry(&id.name).or_default().entry(&id.version).or_insert(&import.name);
        }
    }
    let split =
        users.into_iter().filter(|(_, versions)| versions.len() > 1).map(|(name, versions)| {
            let each =
                versions.into_iter().map(|(version, user)| format!("{version} through {user}"));
            format!("`{name}` is {}", each.collect::<Vec<_>>().join(" and "))
        });
    let split = split.collect::<Vec<_>>().join("; ");
    format!(
        "no newer versions give `{}` one of each profile: {split}; name an older one to go back",
        source.label()
    )
}
