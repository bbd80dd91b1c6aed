//! Compares each package of a tree with what it was: in another tree, or in the registry.

use std::collections::BTreeMap;
use std::sync::Arc;

use package::verdict::{Verdict, next_version};
use package::{PackageName, ReleaseId, Version};
use tosca::diff::{Change, Impact, diff};
use tosca::{Program, Report, Unit};

use super::versions::Releases;
use crate::{Error, Result, Source, Status, Workspace};

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Presence {
    Added,
    Removed,
    Compared,
    /// One of the two cannot be loaded.
    Unknown,
}

#[derive(Debug, serde::Serialize)]
pub struct Comparison {
    pub name: String,
    pub old: Option<Version>,
    pub new: Option<Version>,
    pub status: Presence,
    pub impact: Option<Impact>,
    /// The least version that the changes call for. `None` if there are none.
    pub calls_for: Option<String>,
    /// It breaks no user, or its version says that it may.
    pub ok: bool,
    pub changes: Vec<Change>,
    /// Why it is unknown.
    #[serde(skip)]
    pub error: Option<Error>,
}

pub(super) fn version_of(source: &Source) -> Option<Version> {
    source.version()?.parse().ok()
}

fn name_of(source: &Source) -> Option<PackageName> {
    source.name()?.parse().ok()
}

impl Comparison {
    fn new(source: &Source, status: Presence, old: Option<Version>, new: Option<Version>) -> Self {
        let impact = (status == Presence::Removed).then_some(Impact::Breaking);
        let name = source.name().map_or(source.label(), str::to_owned);
        let ok = status == Presence::Added;
        Self {
            name,
            old,
            new,
            status,
            impact,
            calls_for: None,
            ok,
            changes: Vec::new(),
            error: None,
        }
    }

    fn of(
        source: &Source,
        old: Option<Version>,
        programs: Result<(Arc<Program>, Program)>,
    ) -> Result<Self> {
        let unknown = Self::new(source, Presence::Unknown, old, version_of(source));
        let found = match programs {
            Ok((old, new)) => diff(&old, &new),
            Err(error) if error.status == Status::Faults => {
                return Ok(Self { error: Some(error), ..unknown });
            }
            Err(error) => return Err(error),
        };
        let impact = found.impact();
        let calls_for =
            unknown.old.as_ref().filter(|_| impact.is_some()).map(|old| next_version(old, impact));
        let is_raised = match (
            &unknown.old,
            &unknown.new,
            calls_for.as_ref().and_then(|it| it.parse::<Version>().ok()),
        ) {
            (Some(old), Some(new), Some(least)) => {
                *new >= least || new.major() > old.major() || (old.is_prerelease() && new > old)
            }
            _ => false,
        };
        let ok = impact != Some(Impact::Breaking) || is_raised;
        Ok(Self {
            status: Presence::Compared,
            impact,
            calls_for,
            ok,
            changes: found.changes,
            ..unknown
        })
    }
}

/// The version that `own` is held against: itself, or else the one before.
pub(super) fn baseline<'v>(own: Option<&Version>, versions: &[&'v Version]) -> Option<&'v Version> {
    let Some(own) = own else { return versions.iter().copied().max() };
    let same = versions.iter().copied().find(|each| each.key() == own.key());
    same.or_else(|| Verdict::baseline(own, versions.iter().copied()))
}

impl Releases<'_> {
    /// The published release that the version `own` is held against.
    fn baseline(&mut self, name: PackageName, own: Option<&Version>) -> Result<Option<ReleaseId>> {
        let published = self.published(&name, &None)?.iter();
        let usable = published.filter(|entry| !entry.yanked || Some(&entry.version) == own);
        let version = baseline(own, &Vec::from_iter(usable.map(|entry| &entry.version))).cloned();
        Ok(version.map(|version| ReleaseId { name, version }))
    }

    /// Fetches at once the releases that `sources` are compared with.
    pub fn fetch_baselines<'s>(&mut self, sources: impl Iterator<Item = &'s Source>) -> Result {
        let named = Vec::from_iter(sources.filter_map(|it| Some((name_of(it)?, version_of(it)))));
        self.list_ahead(named.iter().map(|(name, _)| name))?;
        let mut ids = Vec::new();
        for (name, own) in named {
            ids.extend(self.baseline(name, own.as_ref())?);
        }
        self.workspace.fetch_together(ids.into_iter().map(Into::into));
        Ok(())
    }
}

impl Workspace {
    /// Refuses the faults that would make definitions look removed. Others are `check`'s concern.
    pub fn load_to_compare(&self, unit: &Arc<Unit>) -> Result<Program> {
        let program = self.load(unit)?;
        let unreadable = program.files().filter(|file| !program.document(*file).is_readable);
        let faults = unreadable.flat_map(|file| {
            program.document(file).faults.iter().map(move |fault| (file, fault.clone()))
        });
        let report: Report = faults
            .chain(program.load_faults().iter().cloned())
            .map(|(file, fault)| program.diagnose(file, fault))
            .collect();
        if report.has_errors() { Err(report.into()) } else { Ok(program) }
    }

    /// The subjects that have users to break. Among several, a template has none.
    fn compared_sources(&self) -> Vec<&Source> {
        let all = self.sources.subjects();
        all.iter().filter(|source| all.len() == 1 || source.is_package()).collect()
    }

    fn load_source(&self, source: &Source) -> Result<Program> {
        source.check_settings()?;
        self.load_to_compare(&source.unit)
    }

    /// Each package here with the one of its name in `old`.
    pub fn compare_with_tree(&self, old: &Self) -> Result<Vec<Comparison>> {
        let (before, after) = (old.compared_sources(), self.compared_sources());
        let key = |source: &Source| source.name().unwrap_or(&source.unit.entry).to_owned();
        let mut all = Vec::new();
        let mut by_name = BTreeMap::<String, Vec<(Option<Version>, &Source)>>::new();
        for source in &before {
            by_name.entry(key(source)).or_default().push((version_of(source), source));
        }
        for source in &after {
            let namesakes = by_name.get(&key(source)).map_or(&[][..], Vec::as_slice);
            let versions = Vec::from_iter(namesakes.iter().filter_map(|it| it.0.as_ref()));
            let version = baseline(version_of(source).as_ref(), &versions);
            let earlier =
                namesakes.iter().find(|it| it.0.as_ref() == version).or(namesakes.first());
            all.push(match earlier {
                None => Comparison::new(source, Presence::Added, None, version_of(source)),
                Some((_, earlier)) => {
                    let programs = old
                        .load_source(earlier)
                        .and_then(|it| Ok((Arc::new(it), self.load_source(source)?)));
                    Comparison::of(source, version_of(earlier), programs)?
                }
            });
        }
        // A version may give way to a later one, but an earlier one does not stand for it.
        let mut newest = BTreeMap::<String, Option<Version>>::new();
        for source in &after {
            let known = newest.entry(key(source)).or_default();
            *known = known.take().max(version_of(source));
        }
        let removed = before.iter().filter(|source| match newest.get(&key(source)) {
            Some(Some(left)) => version_of(source).is_some_and(|own| own > *left),
            left => left.is_none(),
        });
        all.extend(
            removed
                .map(|source| Comparison::new(source, Presence::Removed, version_of(source), None)),
        );
        Ok(all)
    }

    /// The release that `source` would give, since a mixed profile is published without its implementations.
    fn load_built(&self, source: &Source) -> Result<Program> {
        self.load_to_compare(&self.build(source)?.releases[0].unit)
    }

    /// This workspace is in [`Mode::Link`](crate::Mode::Link). `registry` has no local packages, which
    /// would take the place of the published ones.
    pub fn compare_with_published(&self, registry: &Self) -> Result<Vec<Comparison>> {
        let mut releases = Releases::new(registry);
        let named =
            self.compared_sources().into_iter().filter(|it| it.name().is_some() || it.is_package());
        let named = Vec::from_iter(named);
        releases.fetch_baselines(named.iter().copied())?;
        named.into_iter().map(|source| self.compare_with_release(source, &mut releases)).collect()
    }

    pub(super) fn compare_with_release(
        &self,
        source: &Source,
        releases: &mut Releases,
    ) -> Result<Comparison> {
        let own = version_of(source);
        let Some(name) = name_of(source) else {
            let nameless = Error::input(format!("`{}` has no name to look up", source.label()));
            let error = source.check_settings().and(self.load_source(source).map(drop)).err();
            return Comparison::of(source, None, Err(error.unwrap_or(nameless)));
        };
        let Some(id) = releases.baseline(name, own.as_ref())? else {
            return Ok(Comparison::new(source, Presence::Added, None, own));
        };
        let old = releases
            .program(&id, &None)?
            .ok_or_else(|| Error::input(format!("{id} is not to be had")));
        Comparison::of(
            source,
            Some(id.version),
            old.and_then(|old| Ok((old, self.load_built(source)?))),
        )
    }
}
