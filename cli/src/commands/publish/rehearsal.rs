//! A dry run's verdict where the server cannot give one: with no token, no key, or a dependency that it lacks.

use package::api::{PublishStatus, Published};
use package::verdict::Verdict;
use package::{PackageKind, Release, ReleaseId, Version, rules};
use workspace::{Options, Target};

use super::Run;
use crate::failure::Outcome;
use crate::options::{Identity, Imports};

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
            let previous =
                Verdict::baseline(&id.version, unyanked).filter(|_| kind != PackageKind::Service);
            let verdict = previous.map(|previous| self.compare(release, previous)).transpose()?;
            (PublishStatus::WouldPublish, verdict.flatten())
        };
        let url = client.page_url(&id);
        let (ReleaseId { name, version }, digest) = (id, release.digest);
        Ok(Published { name, version, kind, digest, status, url, verdict, displaced: Vec::new() })
    }

    /// Fails on a breaking change that is not allowed. `None` if `previous` no longer loads.
    fn compare(&self, release: &Release, previous: &Version) -> Outcome<Option<Verdict>> {
        // No local package may stand in for the published version or its imports.
        let options =
            Options { registry: Some(self.destination.client.clone()), ..Options::default() };
        let limits = self.command.packages.imports.limits.clone();
        let imports = Imports { limits, ..Imports::default() };
        let published = imports.open(&[], &Identity::default(), options)?;
        let old = ReleaseId { version: previous.clone(), ..release.id() };
        let verdict = match published.unit(&Target::Published(old.into())) {
            Err(error) if error.is_missing() => None,
            old => {
                let (old, new) = (published.load(&old?)?, self.workspace.load(&release.unit)?);
                Some(Verdict::new(previous, &old, &new))
            }
        };
        if !self.command.allow_breaking {
            rules::check_compatible(&release.id(), previous, verdict.as_ref())?;
        }
        Ok(verdict)
    }
}
