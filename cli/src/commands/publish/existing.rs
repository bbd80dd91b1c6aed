//! `--skip-existing`: which packages are left to the releases that are out already.

use package::api::VersionEntry;
use package::{Release, ReleaseId};
use workspace::{Attempt, Client};

use crate::failure::Outcome;

/// A package that has changed since its version was published.
pub struct Skipped {
    pub label: String,
    pub id: ReleaseId,
    pub published: VersionEntry,
}

/// The release that has taken this version, however it is spelled.
pub fn published(client: &Client, id: &ReleaseId) -> Outcome<Option<VersionEntry>> {
    match client.versions(&id.name) {
        Err(error) if error.is_missing() => Ok(None),
        list => Ok(list?.versions.into_iter().find(|each| each.version.key() == id.version.key())),
    }
}

/// As [`published`], if that is not `release` itself.
pub fn rival(client: &Client, release: &Release) -> Outcome<Option<VersionEntry>> {
    Ok(published(client, &release.id())?.filter(|present| !release.is_same_as(present.digest)))
}

/// One that no longer builds has changed too.
pub fn changed(client: &Client, builds: &[Attempt]) -> Outcome<Vec<Skipped>> {
    let mut skipped = Vec::new();
    for (source, built) in builds {
        let (id, published) = match built {
            Ok(built) => (built.releases[0].id(), rival(client, &built.releases[0])?),
            Err(_) => {
                let both = source.name().zip(source.version());
                let Some(Ok(id)) = both.map(|(name, version)| ReleaseId::new(name, version)) else {
                    continue;
                };
                (id.clone(), published(client, &id)?)
            }
        };
        skipped.extend(published.map(|published| Skipped { label: source.label(), id, published }));
    }
    Ok(skipped)
}
