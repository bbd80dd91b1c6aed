//! The newer versions of what a package imports, and what each would do to it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use package::api::{VersionEntry, VersionList};
use package::lock::Lock;
use package::{PackageKind, PackageName, ReleaseId, Version};
use tosca::Program;
use tosca::diff::{Impact, diff};

use super::references::{self, Reference};
use crate::{Address, Client, LockFile, Result, Source, Target, Workspace};

#[derive(Clone, Debug, serde::Serialize)]
pub struct Newer {
    pub version: Version,
    /// `None` if the version in use is not to be had, so that the two cannot be compared.
    pub breaking: Option<bool>,
    /// `None` also if no definition changed.
    pub impact: Option<Impact>,
}

#[derive(Clone, Debug, serde::Serialize)]
pub struct Outdated {
    pub name: PackageName,
    pub version: Version,
    pub yanked: bool,
    /// The oldest first.
    pub newer: Vec<Newer>,
    /// Where it is imported or locked.
    pub places: Vec<String>,
}

/// The registry that a URL names, with its token. `None` is the usual search.
pub(super) type Named = Option<(Address, Option<String>)>;

/// Loads each release once.
pub(super) struct Releases<'w> {
    pub workspace: &'w Workspace,
    programs: BTreeMap<ReleaseId, Option<Arc<Program>>>,
    versions: BTreeMap<PackageName, Vec<VersionEntry>>,
}

impl<'w> Releases<'w> {
    pub fn new(workspace: &'w Workspace) -> Self {
        Self { workspace, programs: BTreeMap::new(), versions: BTreeMap::new() }
    }

    fn client(&self, named: &Named) -> Option<Client> {
        let options = &self.workspace.options;
        let client = match (named, &options.registry) {
            (Some((address, _)), Some(own)) if own.address.to_string() == address.to_string() => {
                own.clone()
            }
            (Some((address, token)), _) => Client::new(address.clone(), token.clone()),
            (None, own) => own.clone()?,
        };
        Some(client).filter(|client| client.is_reachable(options.offline))
    }

    /// The published versions of `name`, with the yanked ones.
    pub fn published(&mut self, name: &PackageName, named: &Named) -> Result<&[VersionEntry]> {
        if !self.versions.contains_key(name) {
            let list = self.client(named).map(|client| entries(client.versions(name)));
            self.versions.insert(name.clone(), list.transpose()?.unwrap_or_default());
        }
        Ok(&self.versions[name])
    }

    fn is_yanked(&mut self, id: &ReleaseId, named: &Named) -> Result<bool> {
        let published = self.published(&id.name, named)?;
        Ok(published.iter().any(|entry| entry.version == id.version && entry.yanked))
    }

    /// Asks the usual registry about all of `names` at once, for [`published`](Self::published).
    pub fn list_ahead<'n>(&mut self, names: impl Iterator<Item = &'n PackageName>) -> Result {
        let names = BTreeSet::from_iter(names.filter(|name| !self.versions.contains_key(*name)));
        let names = Vec::from_iter(names);
        let lists = self.client(&None).map(|client| client.versions_of(&names));
        for (name, list) in names.into_iter().zip(lists.unwrap_or_default()) {
            self.versions.insert(name.clone(), entries(list)?);
        }
        Ok(())
    }

    /// Fetches at once what [`newer`](Self::newer) compares for these releases of the usual registry.
    pub fn fetch_newer(&mut self, ids: &BTreeSet<ReleaseId>) -> Result {
        self.list_ahead(ids.iter().map(|id| &id.name))?;
        let mut wanted = BTreeSet::new();
        for id in ids {
            for version in self.newer_versions(id, &None)? {
                wanted.extend([id.clone(), ReleaseId { name: id.name.clone(), version }]);
            }
        }
        self.workspace.fetch_together(wanted.into_iter().map(Into::into));
        Ok(())
    }

    /// `None` if there is no such release.
    pub fn program(&mut self, id: &ReleaseId, named: &Named) -> Result<Option<Arc<Program>>> {
        if let Some(known) = self.programs.get(id) {
            return Ok(known.clone());
        }
        let workspace = self.workspace;
        let fetched = match named {
            Some((address, token)) => workspace.downloads.fetch_from(address, token.as_ref(), id),
            None => Ok(()),
        };
        let program =
            match fetched.and_then(|()| workspace.unit(&Target::Published(id.clone().into()))) {
                Err(error) if error.is_missing() => None,
                unit => Some(Arc::new(workspace.load(&unit?)?)),
            };
        Ok(self.programs.entry(id.clone()).or_insert(program).clone())
    }

    /// The oldest first. A pre-release counts only after another.
    fn newer_versions(&mut self, id: &ReleaseId, named: &Named) -> Result<Vec<Version>> {
        let published = self.published(&id.name, named)?.iter().filter(|entry| !entry.yanked);
        let mut versions: Vec<Version> = published.map(|entry| entry.version.clone()).collect();
        let local = self.workspace.sources.find(&id.name)?.filter(|_| named.is_none());
        versions.extend(local.and_then(|source| source.version()?.parse().ok()));
        versions.retain(|each| {
            *each > id.version && (id.version.is_prerelease() || !each.is_prerelease())
        });
        versions.sort();
        versions.dedup();
        Ok(versions)
    }

    /// Each newer version, compared with `id`.
    pub fn newer(&mut self, id: &ReleaseId, named: &Named) -> Result<Vec<Newer>> {
        let versions = self.newer_versions(id, named)?;
        let old = if versions.is_empty() { None } else { self.program(id, named)? };
        let mut all = Vec::new();
        for version in versions {
            let new = self
                .program(&ReleaseId { name: id.name.clone(), version: version.clone() }, named)?;
            let impact = old.as_ref().zip(new).map(|(old, new)| diff(old, &new).impact());
            let breaking = impact.map(|impact| impact == Some(Impact::Breaking));
            all.push(Newer { version, breaking, impact: impact.flatten() });
        }
        Ok(all)
    }
}

/// A name that the registry lacks has none.
fn entries(list: Result<VersionList>) -> Result<Vec<VersionEntry>> {
    match list {
        Err(error) if error.is_missing() => Ok(Vec::new()),
        list => Ok(list?.versions),
    }
}

/// The lock file beside `source`. It is empty if there is none.
pub(super) fn lock_of(source: &Source) -> Result<LockFile> {
    LockFile::read(&references::folder_of(source)?.join(Lock::FILE_NAME))
}

impl Workspace {
    /// The subjects' imports and locked bundles that have a newer version, or are yanked; and any
    /// other locked release that is yanked. `lock_file` takes the place of the one beside each.
    pub fn outdated(&self, lock_file: Option<&LockFile>) -> Result<Vec<Outdated>> {
        let mut used: BTreeMap<ReleaseId, (Named, Vec<String>)> = BTreeMap::new();
        // The contracts that each locked bundle was chosen for.
        let mut bound: BTreeMap<ReleaseId, Vec<ReleaseId>> = BTreeMap::new();
        let mut signed: BTreeMap<ReleaseId, Vec<String>> = BTreeMap::new();
        for source in self.sources.subjects() {
            let (lock, lock_place) = match lock_file {
                Some(file) => (file.lock.clone(), file.path.display().to_string()),
                None => {
                    (lock_of(source)?.lock, format!("{}{}", source.unit.label, Lock::FILE_NAME))
                }
            };
            let locked = |reference: &Reference| {
                lock.closures
                    .values()
                    .find_map(|closure| closure.pins.get(&*reference.name).cloned())
            };
            for reference in references::of_source(source, &self.sources.limits.language)? {
                let Some(id) = reference.id().or_else(|| locked(&reference)) else { continue };
                used.entry(id)
                    .or_insert((reference.registry.clone(), Vec::new()))
                    .1
                    .push(reference.place());
            }
            for contract in lock.closures.values().flat_map(|closure| &closure.packages) {
                if contract.signer.is_some() {
                    signed.entry(contract.id()).or_default().push(lock_place.clone());
                }
                for bundle in &contract.bundles {
                    used.entry(bundle.clone()).or_default().1.push(lock_place.clone());
                    bound.entry(bundle.clone()).or_default().push(contract.id());
                }
            }
        }
        let (mut releases, mut outdated) = (Releases::new(self), Vec::new());
        let usual = used.iter().filter(|(_, (named, _))| named.is_none());
        let usual = BTreeSet::from_iter(usual.map(|(id, _)| id.clone()));
        signed.retain(|id, _| !used.contains_key(id));
        releases.list_ahead(usual.iter().chain(signed.keys()).map(|id| &id.name))?;
        releases.fetch_newer(&usual)?;
        for (id, (named, mut places)) in used {
            let is_asked = releases.client(&named).is_some();
            let yanked = releases.is_yanked(&id, &named)?;
            let published = releases.published(&id.name, &named)?;
            if is_asked && published.is_empty() && self.sources.find(&id.name)?.is_none() {
                let message =
                    format!("`{}` is not in the registry, so {id} is not checked", id.name);
                self.sources.reporter.warning(&message);
            }
            let is_bundle = published.iter().any(|entry| entry.kind == PackageKind::Bundle);
            let mut newer = releases.newer(&id, &named)?;
            // A bundle for another version of the contract comes with that version.
            if let Some(contracts) = bound.get(&id).filter(|_| is_bundle) {
                newer.retain(|each| {
                    let id = ReleaseId { name: id.name.clone(), version: each.version.clone() };
                    let download = self.downloaded(&id.into());
                    download.is_some_and(|it| {
                        it.csar.release.manifest.contracts().any(|own| contracts.contains(&own))
                    })
                });
            }
            places.dedup();
            if yanked || !newer.is_empty() {
                outdated.push(Outdated {
                    name: id.name,
                    version: id.version,
                    yanked,
                    newer,
                    places,
                });
            }
        }
        // Only the release that imports such a one can move it, so no newer version is offered.
        for (id, mut places) in signed {
            if releases.is_yanked(&id, &None)? {
                places.dedup();
                let ReleaseId { name, version } = id;
                outdated.push(Outdated { name, version, yanked: true, newer: Vec::new(), places });
            }
        }
        Ok(outdated)
    }
}
