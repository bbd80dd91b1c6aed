//! Answers the imports of one load. It stops with what must be built first, so nothing recurses along imports.

use std::collections::HashSet;
use std::sync::Arc;

use package::build::Dependencies;
use package::lock::{LockedClosure, LockedPackage};
use package::{Processor, Query, Refusal, ReleaseId, VersionQuery};
use tosca::program::{Located, TryResolver};
use tosca::{Origin, ReleaseFile, Report, Unavailable, Unit};
use url::Url;

use crate::import_url::ImportUrl;
use crate::sources::SourceId;
use crate::{Download, Error, Mode, Result, Source, Status, Workspace, trust};

pub struct Imports<'w, 's> {
    pub workspace: &'w Workspace,
    /// The packages whose builds have begun. One that has not ended is waiting for this load.
    pub started: &'s HashSet<SourceId>,
    /// What the lock file of the package that is being checked says.
    pub locked: Option<&'s LockedClosure>,
    /// This load is part of a build that another load began early, and so begins none itself.
    pub is_early: bool,
}

/// Why a load or a build stopped.
pub enum Halt<'w> {
    /// These local packages must be built first.
    Needs(Vec<&'w Source>),
    /// The package at hand is at fault.
    Faults(Error),
    /// Something else is, such as the network or a signer.
    Obstacle(Error),
}

impl From<Error> for Halt<'_> {
    fn from(error: Error) -> Self {
        Self::Obstacle(error)
    }
}

impl From<Report> for Halt<'_> {
    fn from(report: Report) -> Self {
        Self::Faults(report.into())
    }
}

impl From<Refusal> for Halt<'_> {
    fn from(refusal: Refusal) -> Self {
        Self::Faults(refusal.into())
    }
}

type Imported = Result<Arc<Unit>, Unavailable>;

impl<'w> Imports<'w, '_> {
    /// Halts unless each of `sources` is built, or is waiting for this load.
    pub fn require_built(
        &self,
        sources: impl IntoIterator<Item = &'w Source>,
    ) -> Result<(), Halt<'w>> {
        let is_needed = |source: &&Source| {
            !self.started.contains(&source.id) && self.workspace.built(source).is_none()
        };
        let needed: Vec<&Source> = sources.into_iter().filter(is_needed).collect();
        if needed.is_empty() { Ok(()) } else { Err(Halt::Needs(needed)) }
    }

    fn local(&self, source: &Source, name: &str) -> Imported {
        let cycle = || {
            Err(Error::input("it imports itself, through the profiles that it imports")
                .hint("profiles cannot form a cycle"))
        };
        let (unit, verb) = if self.workspace.options.mode == Mode::Read {
            (self.workspace.unbuilt_unit(source), "used")
        } else {
            let built = self.workspace.built(source).unwrap_or_else(cycle);
            let verb = if source.csar.is_some() { "used" } else { "built" };
            (built.map(|built| built.releases[0].unit.clone()), verb)
        };
        unit.map_err(|error| {
            let label = source.label();
            Unavailable::new(
                format!("`{name}` in `{label}` cannot be {verb}: {}", error.message),
                error.hint.clone().unwrap_or_else(|| format!("run `toscapkg check {label}`")),
            )
        })
    }

    /// A missing profile is a fault of the import. Any other error ends the load.
    fn published(&self, name: &str) -> Result<Imported> {
        let error = match self.query(name).map(|query| self.download(&query)) {
            Some(Ok(download)) => return Ok(Ok(download.csar.release.unit.clone())),
            Some(Err(error)) if error.is_missing() => error,
            Some(Err(error)) => return Err(error),
            None => Error::input(format!("no profile `{name}`"))
                .hint("an import is `NAME` or `NAME:VERSION`, never a range"),
        };
        let help = self.workspace.sources.suggestion(name).or(error.hint.clone());
        Ok(Err(Unavailable { reason: error.message.clone(), help }))
    }

    /// What an import of `name` asks the registry for.
    fn query(&self, name: &str) -> Option<Query> {
        let pinned = self.locked.and_then(|locked| locked.pins.get(name));
        let query = pinned.cloned().map(Query::from).or_else(|| name.parse().ok());
        query.filter(|query| !matches!(query.version, VersionQuery::Range(_)))
    }

    /// The lock file's entry for a signed release.
    fn locked_record(&self, id: &ReleaseId) -> Option<&LockedPackage> {
        let locked = self.locked.or(self.workspace.options.linking.previous())?;
        locked.package(id).filter(|record| record.signer.is_some())
    }

    /// As for `link --locked`, a locked release in the cache needs no registry.
    fn recover(&self, id: Option<&ReleaseId>, error: Error) -> Result {
        let record = id.filter(|_| self.locked.is_some()).and_then(|id| self.locked_record(id));
        let is_outage = error.status == Status::Environment;
        let record = record.filter(|_| is_outage || error.is_missing());
        let Some(record) = record.filter(|record| self.workspace.downloads.take_cached(record))
        else {
            return Err(error);
        };
        let message =
            format!("{} is taken from the cache, as locked: {}", record.id(), error.message);
        self.workspace.sources.reporter.warning(&message);
        Ok(())
    }

    fn download(&self, query: &Query) -> Result<Arc<Download>> {
        let fetched = self.workspace.downloads.fetch([query.clone()]);
        fetched.or_else(|error| self.recover(query.exact().as_ref(), error))?;
        let download = self.workspace.download(query)?;
        trust::check_digest(&download.record, self.locked).map(|()| download)
    }

    /// A URL that says `latest` is pinned as an import with no version is.
    fn served_at(&self, url: &Url) -> Result<Option<ImportUrl>> {
        let exact = ImportUrl::parse(url);
        let (None, Some(any)) = (&exact, ImportUrl::parse_with(url, Some("0.0"))) else {
            return Ok(exact);
        };
        let Some(query) = self.query(&any.file.name) else { return Ok(None) };
        let downloads = &self.workspace.downloads;
        if query.exact().is_none() {
            match downloads.resolve_at(&any.registry, any.token.as_ref(), &query) {
                Err(error) if error.is_missing() || error.status == Status::Environment => {}
                fetched => fetched?,
            }
        }
        let id = query.exact().or_else(|| Some(downloads.known(&query)?.record.id()));
        Ok(id.and_then(|id| ImportUrl::parse_with(url, Some(&id.version.to_string()))))
    }

    /// `None` if the URL only looks like a registry's, or is a flat file that renames types.
    fn release_at(&self, url: &ImportUrl, root: &Arc<Unit>) -> Result<Option<Located>, Halt<'w>> {
        let (workspace, id) = (self.workspace, &url.id);
        if !workspace.is_local(id)?
            && let Err(error) =
                workspace.downloads.fetch_from(&url.registry, url.token.as_ref(), id)
            && let Err(error) = self.recover(Some(id), error)
        {
            let own = workspace.options.registry.as_ref();
            let is_registry = own.is_some_and(|own| own.address.is_same(&url.registry))
                || self.locked_record(id).is_some();
            return match (error.is_missing(), is_registry) {
                (true, true) => Ok(Some(Err(Unavailable {
                    reason: error.message.clone(),
                    help: error.hint.clone(),
                }))),
                (is_missing, false) if is_missing || error.status == Status::Environment => {
                    Ok(None)
                }
                _ => Err(error.into()),
            };
        }
        let located = self.release_file(&url.file, root)?;
        let is_library = |(unit, path): &(Arc<Unit>, String)| {
            let document = unit.document(path, &workspace.sources.limits.language);
            document.is_ok_and(|document| document.shares_names)
        };
        if url.file.path.is_empty() && !located.as_ref().map_or(true, is_library) {
            return Ok(None);
        }
        let processor = &workspace.options.linking.processor;
        if workspace.options.mode == Mode::Link
            && !["portable", &**processor].contains(&&*url.linking)
        {
            workspace.sources.reporter.warning(&format!(
                "the URL of {id} asks for `{}`, and `--processor {processor}` chooses its bundles",
                url.linking
            ));
        }
        Ok(Some(located))
    }

    fn release_file(&self, file: &ReleaseFile, root: &Arc<Unit>) -> Result<Located, Halt<'w>> {
        let (name, sources) = (file.release(), &self.workspace.sources);
        // A library may name its own files by the URLs that they will have.
        if sources.find(&name)?.is_some_and(|source| Arc::ptr_eq(&source.unit.files, &root.files)) {
            return Ok(file.within(root.clone()));
        }
        Ok(self.try_profiles(&[&name])?.remove(0).and_then(|unit| file.within(unit)))
    }
}

impl<'w> TryResolver<Halt<'w>> for Imports<'w, '_> {
    fn try_profiles(&self, names: &[&str]) -> Result<Vec<Imported>, Halt<'w>> {
        let workspace = self.workspace;
        let local: Vec<Option<&Source>> =
            names.iter().map(|name| workspace.sources.find(name)).collect::<Result<_>>()?;
        if workspace.options.mode != Mode::Read {
            self.require_built(local.iter().flatten().copied())?;
        }
        let imports = || names.iter().zip(&local);
        let published = imports().filter(|(_, local)| local.is_none());
        let published: Vec<Query> = published.filter_map(|(name, _)| self.query(name)).collect();
        // One request finds them all. If one is missing, each is asked for alone below.
        if published.len() > 1
            && let Err(error) = workspace.downloads.fetch(published)
            && !error.is_missing()
            && self.locked.is_none()
        {
            return Err(error.into());
        }
        let unit = |(name, local): (&&str, &Option<&Source>)| match local {
            Some(source) => Ok(self.local(source, name)),
            None => self.published(name),
        };
        Ok(imports().map(unit).collect::<Result<_>>()?)
    }

    fn prepare(&self, name: &str) {
        let Ok(Some(source)) = self.workspace.sources.find(name) else { return };
        // Which thread gets here first is chance, and must not decide the order of the subjects.
        let may_build = self.workspace.options.mode != Mode::Read && !source.is_subject();
        if may_build && !self.is_early && !self.started.contains(&source.id) {
            // The import itself will meet an obstacle again, and report it.
            self.workspace.attempt_for(source, Some(self)).ok();
        } else {
            source.entry();
        }
    }

    fn remote(&self, url: &Url, root: &Arc<Unit>) -> Result<Located, Halt<'w>> {
        if let Some(file) = ReleaseFile::parse(url) {
            return self.release_file(&file, root);
        }
        if matches!(root.origin, Origin::Release { .. }) {
            return Ok(Err(Unavailable::outside_package(url)));
        }
        let Workspace { remotes, sources, .. } = self.workspace;
        let served = if remotes.is_mapped(url) { None } else { self.served_at(url)? };
        if let Some(located) =
            served.as_ref().map(|url| self.release_at(url, root)).transpose()?.flatten()
        {
            return Ok(located);
        }
        let located = remotes.locate(url, sources.folder_of(root).map(|folder| (root, folder)))?;
        let is_read = |(unit, path): &(Arc<Unit>, String)| unit.files.locate(path).is_some();
        if let Some(served) = served.filter(|_| located.as_ref().is_ok_and(is_read)) {
            let (id, registry) = (&served.id, &served.registry);
            let message = format!(
                "{id} at {registry} is read as a plain file, and is not verified or locked"
            );
            sources.reporter.warning(&message);
        }
        Ok(located)
    }
}

impl<'w> Dependencies<Halt<'w>> for Imports<'w, '_> {
    fn bundles(
        &self,
        contracts: &[ReleaseId],
        processor: Option<&Processor>,
    ) -> Result<Vec<Arc<Unit>>, Halt<'w>> {
        if let Some(known) = processor.filter(|own| ***own != *Workspace::UNDECLARED) {
            return self.lenders(contracts, known);
        }
        let workspace = self.workspace;
        // Without the registry's answer, an artifact is only reported as missing.
        let mut processors = workspace.published_processors(contracts).unwrap_or_default();
        processors.extend(workspace.sources.bundles()?.into_iter().filter_map(|(_, own)| own));
        let built = workspace.local_releases();
        processors.extend(built.iter().filter_map(|(_, own)| own.manifest.processor.clone()));
        let mut units = Vec::new();
        for processor in &processors {
            units.extend(self.lenders(contracts, processor)?);
        }
        Ok(units)
    }
}

impl<'w> Imports<'w, '_> {
    /// These bundles only lend their artifacts, so a choice that fails for the input's sake lends none.
    fn lenders(
        &self,
        contracts: &[ReleaseId],
        processor: &Processor,
    ) -> Result<Vec<Arc<Unit>>, Halt<'w>> {
        let chosen = match self.choose_bundles(contracts, processor) {
            Ok(selection) => selection.chosen,
            Err(Halt::Faults(error) | Halt::Obstacle(error))
                if error.status != Status::Environment =>
            {
                Vec::new()
            }
            Err(halt) => return Err(halt),
        };
        let mut units: Vec<_> = chosen.iter().map(|each| each.bundle.unit.clone()).collect();
        if self.workspace.options.mode == Mode::Read {
            let unbuilt = self.workspace.sources.bundles()?.into_iter();
            let unbuilt = unbuilt.filter(|(_, own)| own.as_ref() == Some(processor));
            units.extend(unbuilt.map(|(source, _)| source.unit.clone()));
        }
        Ok(units)
    }
}
