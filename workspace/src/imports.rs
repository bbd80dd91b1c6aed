//! Answers the imports of one load. It builds nothing itself, so nothing recurses along imports.

use std::collections::HashSet;
use std::sync::Arc;

use package::build::Dependencies;
use package::{Processor, Query, Refusal, ReleaseId, VersionQuery};
use tosca::program::{Located, TryResolver};
use tosca::{Origin, Report, Unavailable, Unit};
use url::Url;

use crate::sources::SourceId;
use crate::{Error, Mode, Result, Source, Status, Workspace};

pub struct Imports<'w, 's> {
    pub workspace: &'w Workspace,
    /// The packages whose builds have begun. One that has not ended is waiting for this load.
    pub started: &'s HashSet<SourceId>,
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
        let error = match importable(name).map(|query| self.workspace.download(&query)) {
            Some(Ok(download)) => return Ok(Ok(download.csar.release.unit.clone())),
            Some(Err(error)) if error.is_missing() => error,
            Some(Err(error)) => return Err(error),
            None => Error::input(format!("no profile `{name}`"))
                .hint("an import is `NAME` or `NAME:VERSION`, never a range"),
        };
        let help = self.workspace.sources.suggestion(name).or(error.hint.clone());
        Ok(Err(Unavailable { reason: error.message.clone(), help }))
    }
}

fn importable(name: &str) -> Option<Query> {
    name.parse().ok().filter(|query: &Query| !matches!(query.version, VersionQuery::Range(_)))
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
        let published: Vec<Query> = published.filter_map(|(name, _)| importable(name)).collect();
        // One request finds them all. If one is missing, each is asked for alone below.
        if published.len() > 1
            && let Err(error) = workspace.downloads.fetch(published)
            && !error.is_missing()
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
        if let Ok(Some(source)) = self.workspace.sources.find(name) {
            source.entry();
        }
    }

    fn remote(&self, url: &Url, root: &Arc<Unit>) -> Result<Located, Halt<'w>> {
        if matches!(root.origin, Origin::Release { .. }) {
            return Ok(Err(Unavailable::outside_package(url)));
        }
        let folder = self.workspace.sources.folder_of(root);
        Ok(self.workspace.remotes.locate(url, folder.map(|folder| (root, folder)))?)
    }
}

impl<'w> Dependencies<Halt<'w>> for Imports<'w, '_> {
    /// These only lend their artifacts, so a choice that fails for the input's sake lends none.
    fn bundles(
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
