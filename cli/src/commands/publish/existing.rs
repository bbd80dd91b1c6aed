//! What is out already: for `--skip-existing`, and for the bundles that need no test.

use std::collections::{BTreeMap, BTreeSet};

use package::api::VersionEntry;
use package::{PackageKind, PackageName, Release, ReleaseId, ReleaseInfo};
use workspace::{Attempt, Client, Result};

/// A package that has changed since its version was published.
pub struct Skipped {
    pub label: String,
    pub id: ReleaseId,
    pub published: VersionEntry,
}

fn unless_missing<T>(found: Result<T>) -> Result<Option<T>> {
    found.map(Some).or_else(|error| if error.is_missing() { Ok(None) } else { Err(error) })
}

/// The published versions of some names.
#[derive(Default)]
pub struct Versions(BTreeMap<PackageName, Vec<VersionEntry>>);

impl Versions {
    pub fn of<'i>(client: &Client, ids: impl IntoIterator<Item = &'i ReleaseId>) -> Result<Self> {
        let names = Vec::from_iter(BTreeSet::from_iter(ids.into_iter().map(|id| &id.name)));
        let mut all = BTreeMap::new();
        for (name, list) in names.iter().zip(client.versions_of(&names)) {
            all.extend(unless_missing(list)?.map(|list| ((*name).clone(), list.versions)));
        }
        Ok(Self(all))
    }

    /// The release that has taken this version, however it is spelled.
    fn published(&self, id: &ReleaseId) -> Option<&VersionEntry> {
        self.0.get(&id.name)?.iter().find(|each| each.version.key() == id.version.key())
    }

    /// The release that has taken its version, if that is not `release` itself.
    pub fn rival(&self, release: &Release) -> Option<&VersionEntry> {
        self.published(&release.id()).filter(|present| !release.is_same_as(present.digest))
    }
}

/// One that no longer builds has changed too.
pub fn changed(client: &Client, builds: &[Attempt]) -> Result<Vec<Skipped>> {
    let id = |(source, built): &Attempt| match built {
        Ok(built) => Some(built.releases[0].id()),
        Err(_) => ReleaseId::new(source.name()?, source.version()?).ok(),
    };
    let ids = Vec::from_iter(builds.iter().map(id));
    let versions = Versions::of(client, ids.iter().flatten())?;
    let skipped = builds.iter().zip(ids).filter_map(|((source, built), id)| {
        let published = match built {
            Ok(built) => versions.rival(&built.releases[0]),
            Err(_) => versions.published(id.as_ref()?),
        };
        Some(Skipped { label: source.label(), id: id?, published: published?.clone() })
    });
    Ok(skipped.collect())
}

/// What the registry has in the place of each bundle of a run.
pub struct Bundles {
    /// Empty unless changed ones are skipped.
    pub versions: Versions,
    present: BTreeMap<ReleaseId, Result<Option<ReleaseInfo>>>,
}

impl Bundles {
    pub fn of(client: &Client, builds: &[Attempt], skips_changed: bool) -> Result<Self> {
        let releases = builds.iter().flat_map(|(_, built)| built).flat_map(|own| &own.releases);
        let bundles = releases.filter(|release| release.manifest.kind == PackageKind::Bundle);
        let ids = Vec::from_iter(bundles.map(|release| release.id()));
        let versions = Versions::of(client, ids.iter().filter(|_| skips_changed))?;
        let found = client.releases(&ids).into_iter();
        let found = found.map(|detail| unless_missing(detail.map(|detail| detail.release)));
        Ok(Self { versions, present: ids.into_iter().zip(found).collect() })
    }

    pub fn present(&self, id: &ReleaseId) -> Result<Option<ReleaseInfo>> {
        self.present.get(id).cloned().unwrap_or(Ok(None))
    }
}
