//! A dry run's verdict where the server cannot give one: with no token, no key, or a release that it lacks.

use std::collections::BTreeMap;
use std::sync::Arc;

use package::api::{PublishStatus, Published};
use package::verdict::Verdict;
use package::{PackageKind, PackageName, Release, ReleaseId, Version, rules};
use tosca::Program;
use workspace::{Options, Target};

use super::Run;
use crate::failure::Outcome;
use crate::options::{Identity, Imports};

/// The releases that a dry run would have published so far.
#[derive(Default)]
pub struct Rehearsed(BTreeMap<PackageName, Vec<Arc<Release>>>);

impl Rehearsed {
    pub fn add(&mut self, release: Arc<Release>) {
        self.0.entry(release.manifest.name.clone()).or_default().push(release);
    }

    pub fn of(&self, name: &PackageName) -> &[Arc<Release>] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn get(&self, id: &ReleaseId) -> Option<&Arc<Release>> {
        self.of(&id.name).iter().find(|each| each.manifest.version == id.version)
    }
}

impl Run<'_> {
    pub(super) fn rehearse(&self, release: &Release) -> Outcome<Published> {
        let client = &self.destination.client;
        let (id, kind) = (release.id(), release.manifest.kind);
        let (family, versions) = client.neighbours(&id)?;
        let (status, verdict) = if rules::is_repeat(release, &family)? {
            (PublishStatus::Unchanged, None)
        } else {
            rules::check_paths(&release.manifest)?;
            let unyanked =
                versions.iter().filter(|entry| !entry.yanked).map(|entry| &entry.version);
            let rehearsed = self.rehearsed.of(&id.name).iter().map(|each| &each.manifest.version);
            let previous = Verdict::baseline(&id.version, unyanked.chain(rehearsed))
                .filter(|_| kind != PackageKind::Service);
            let verdict = previous.map(|previous| self.compare(release, previous)).transpose()?;
            (PublishStatus::WouldPublish, verdict.flatten())
        };
        let url = client.page_url(&id);
        let (ReleaseId { name, version }, digest) = (id, release.digest);
        Ok(Published { name, version, kind, digest, status, url, verdict, displaced: Vec::new() })
    }

    /// Fails on a breaking change that is not allowed. `None` if `previous` no longer loads.
    fn compare(&self, release: &Release, previous: &Version) -> Outcome<Option<Verdict>> {
        let old = self.load_earlier(ReleaseId { version: previous.clone(), ..release.id() })?;
        let new = self.workspace.load(&release.unit)?;
        let verdict = old.map(|old| Verdict::new(previous, &old, &new));
        if !self.command.allow_breaking {
            rules::check_compatible(&release.id(), previous, verdict.as_ref())?;
        }
        Ok(verdict)
    }

    fn load_earlier(&self, id: ReleaseId) -> Outcome<Option<Program>> {
        if let Some(release) = self.rehearsed.get(&id) {
            return Ok(Some(self.workspace.load(&release.unit)?));
        }
        // No local package may stand in for the published version or its imports.
        let options =
            Options { registry: Some(self.destination.client.clone()), ..Options::default() };
        let limits = self.command.packages.imports.limits.clone();
        let imports = Imports { limits, ..Imports::default() };
        let published = imports.open(&[], &Identity::default(), options)?;
        match published.unit(&Target::Published(id.into())) {
            Err(error) if error.is_missing() => Ok(None),
            unit => Ok(Some(published.load(&unit?)?)),
        }
    }
}
