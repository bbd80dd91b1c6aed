//! The releases under one name, and the bundles that may be chosen for them.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::{PackageName, Query, ReleaseId, ReleaseInfo, Version, VersionQuery, latest};

/// All that resolving and publishing need to know of one name.
///
/// Third parties' bundles are not in it, so no stranger can make it larger.
#[derive(Clone, Default)]
pub struct Family {
    /// Oldest version first.
    pub releases: Vec<Arc<ReleaseInfo>>,
    /// The versions that an admin removed, which can never be used again.
    pub removed: Vec<Version>,
    /// The eligible bundles of each of its releases, by name and then oldest first.
    bundles: FxHashMap<ReleaseId, Vec<Arc<ReleaseInfo>>>,
}

impl AsRef<Family> for Family {
    fn as_ref(&self) -> &Family {
        self
    }
}

impl Family {
    /// The keys of the names whose families hold `release`: its own, and its contracts' if it is eligible.
    pub fn keys_of(release: &ReleaseInfo) -> Vec<String> {
        let contracts = release.standing.keys().filter(|contract| release.is_eligible(contract));
        let names = contracts.map(|contract| &contract.name).chain([&release.name]);
        let mut keys: Vec<String> = names.map(|name| name.key()).collect();
        keys.sort();
        keys.dedup();
        keys
    }

    /// Adds `release` to the family of the name with this key, or replaces it there.
    pub fn insert(&mut self, key: &str, release: &Arc<ReleaseInfo>) {
        let put = |list: &mut Vec<Arc<ReleaseInfo>>| {
            let place = (&release.name, &release.version);
            match list.binary_search_by(|other| (&other.name, &other.version).cmp(&place)) {
                Ok(at) => list[at] = release.clone(),
                Err(at) => list.insert(at, release.clone()),
            }
        };
        for contract in release.standing.keys() {
            if release.is_eligible(contract) && contract.name.key() == key {
                put(self.bundles.entry(contract.clone()).or_default());
            }
        }
        if release.name.key() == key {
            put(&mut self.releases);
        }
    }

    /// Whether its releases spell their name just so.
    pub fn has_name(&self, name: &PackageName) -> bool {
        self.releases.first().is_some_and(|first| first.name == *name)
    }

    /// The release that stands for the name: its latest, or its newest if all are yanked.
    pub fn current(&self) -> Option<&Arc<ReleaseInfo>> {
        latest(&self.releases).or(self.releases.last())
    }

    pub fn pick(&self, query: &Query) -> Option<&Arc<ReleaseInfo>> {
        let found = match &query.version {
            VersionQuery::Exact(version) => {
                let at = self.releases.binary_search_by(|release| release.version.cmp(version));
                self.releases.get(at.ok()?)
            }
            other => other.pick(
                self.releases.iter().map(|release| (&release.version, release.yanked, release)),
            ),
        };
        found.filter(|release| release.name == query.name)
    }

    /// Whether this version, however it is spelled, was removed.
    pub fn has_removed(&self, version: &Version) -> bool {
        self.removed.iter().any(|removed| removed.key() == version.key())
    }

    /// Every release of every eligible bundle of `contract`.
    pub fn bundles(&self, contract: &ReleaseId) -> &[Arc<ReleaseInfo>] {
        self.bundles.get(contract).map_or(&[], Vec::as_slice)
    }

    /// What `--processor` picks for `contract`, for every processor: each bundle's newest version.
    ///
    /// A bundle of the contract's owner takes the place of any processor owner's that it overlaps.
    pub fn chosen_bundles(&self, contract: &ReleaseId) -> Vec<&Arc<ReleaseInfo>> {
        let by_name = self.bundles(contract).chunk_by(|one, other| one.name == other.name);
        let mut newest: Vec<_> = by_name.filter_map(latest).collect();
        let is_owners = |bundle: &ReleaseInfo| bundle.is_from_owner_of(contract);
        let owners: Vec<_> = newest.iter().copied().filter(|bundle| is_owners(bundle)).collect();
        newest.retain(|bundle| {
            let displaces = |own: &&Arc<ReleaseInfo>| {
                own.processor == bundle.processor && !own.overlap(bundle, contract).is_empty()
            };
            is_owners(bundle) || !owners.iter().any(displaces)
        });
        newest
    }
}
