//! The releases under one name, and the bundles that bind them.

use std::sync::Arc;

use package::{Query, ReleaseId, ReleaseInfo, VersionQuery};
use rustc_hash::FxHashMap;

/// All that is known under one name.
#[derive(Clone, Default)]
pub struct Family {
    /// Oldest version first.
    pub releases: Vec<Arc<ReleaseInfo>>,
    /// The bundles that bind each of its releases, by name and then oldest first.
    bundles: FxHashMap<ReleaseId, Vec<Arc<ReleaseInfo>>>,
    /// About its size in memory.
    pub weight: u64,
}

impl Family {
    /// With one more release of its own name.
    pub fn with(&self, release: &ReleaseInfo) -> Self {
        let mut family = self.clone();
        let place = self.releases.partition_point(|other| other.version < release.version);
        family.releases.insert(place, Arc::new(release.clone()));
        family.weight += weight(serde_json::to_vec(release).unwrap_or_default().len());
        family
    }

    pub fn pick(&self, query: &Query) -> Option<&Arc<ReleaseInfo>> {
        let found = match &query.version {
            VersionQuery::Exact(version) => self
                .releases
                .binary_search_by(|release| release.version.cmp(version))
                .ok()
                .map(|at| &self.releases[at]),
            other => other.pick(
                self.releases.iter().map(|release| (&release.version, release.yanked, release)),
            ),
        };
        found.filter(|release| release.name == query.name)
    }

    /// Every release of every bundle that binds `contract`, whoever published it.
    pub fn bundles(&self, contract: &ReleaseId) -> &[Arc<ReleaseInfo>] {
        self.bundles.get(contract).map_or(&[], Vec::as_slice)
    }

    /// The newest version of each bundle that may be chosen for `contract`, for any processor.
    pub fn eligible_bundles<'f>(
        &'f self,
        contract: &'f ReleaseId,
    ) -> impl Iterator<Item = &'f Arc<ReleaseInfo>> {
        let by_name = self.bundles(contract).chunk_by(|one, other| one.name == other.name);
        by_name.filter_map(|versions| {
            package::latest(versions.iter().filter(|bundle| bundle.is_eligible(contract)))
        })
    }
}

/// Families by their name's key.
pub type Families = FxHashMap<String, Arc<Family>>;

/// `releases` come with the size of their JSON.
pub fn group(keys: &[String], mut releases: Vec<(ReleaseInfo, usize)>) -> Families {
    let mut families: FxHashMap<String, Family> =
        keys.iter().map(|key| (key.clone(), Family::default())).collect();
    releases.sort_by(|(one, _), (other, _)| {
        (&one.name, &one.version).cmp(&(&other.name, &other.version))
    });
    for (release, json_bytes) in releases {
        let (release, weight) = (Arc::new(release), weight(json_bytes));
        for contract in release.standing.keys() {
            if let Some(family) = families.get_mut(&contract.name.key()) {
                family.bundles.entry(contract.clone()).or_default().push(release.clone());
                family.weight += weight;
            }
        }
        if let Some(family) = families.get_mut(&release.name.key()) {
            family.releases.push(release);
            family.weight += weight;
        }
    }
    families.into_iter().map(|(key, family)| (key, Arc::new(family))).collect()
}

fn weight(json_bytes: usize) -> u64 {
    2 * json_bytes as u64 + 500
}

/// The keys of the families that hold the release: its own, and those of the contracts that it binds.
pub fn touched(release: &ReleaseInfo) -> Vec<String> {
    std::iter::once(&release.name)
        .chain(release.standing.keys().map(|contract| &contract.name))
        .map(|name| name.key())
        .collect()
}
