//! What a release's pages show of other releases.

use std::sync::Arc;

use package::portability::{Families, Reach};
use package::{Digest, ReleaseInfo, Version};
use quick_cache::sync::Cache;
use site::{Listed, Surroundings};
use tosca::diff::{Impact, diff};

use crate::Registry;
use crate::error::ApiResult;
use crate::search::{listings, mentions};
use crate::store::releases;

#[derive(Clone)]
struct Found {
    dependents: Arc<[Listed]>,
    third_parties: Arc<[Arc<ReleaseInfo>]>,
}

pub struct Neighbours {
    /// Every page of a release shows these, so the last few are kept until anything changes.
    found: Cache<(Digest, u64), Found>,
    /// Whether the second release breaks the users of the first.
    breaks: Cache<(Digest, Digest), bool>,
}

impl Default for Neighbours {
    fn default() -> Self {
        Self { found: Cache::new(32), breaks: Cache::new(8192) }
    }
}

impl Neighbours {
    /// With the memory that it takes to work out the matrix from them.
    pub(super) async fn surroundings(
        &self,
        registry: &Registry,
        info: Arc<ReleaseInfo>,
        subjects: &[site::Named],
    ) -> ApiResult<(Surroundings, u64)> {
        let (id, database) = (info.id(), &registry.database);
        let find = async {
            let dependents = listings::dependents(database, &id).await?.into();
            let bundles = releases::third_party_bundles(database, &id).await?;
            ApiResult::Ok(Found {
                dependents,
                third_parties: bundles.into_iter().map(Arc::new).collect(),
            })
        };
        let key = (info.digest, registry.catalog.epoch());
        let Found { dependents, third_parties } =
            self.found.get_or_insert_async(&key, find).await?;
        let (mut families, mut memory) = (Families::default(), 0);
        let mut reach = Reach::new(&info, &third_parties);
        loop {
            let keys: Vec<String> =
                reach.advance(&families).iter().map(|name| name.key()).collect();
            if keys.is_empty() {
                break;
            }
            for (key, family) in registry.catalog.families(keys).await? {
                memory += family.weight();
                families.insert(key, family);
            }
        }
        let (mentions, states) = mentions::of(database, subjects).await?;
        let around = Surroundings {
            third_parties: third_parties.to_vec(),
            dependents,
            mentions: Arc::new(mentions),
            states,
            ..Surroundings::new(info, Arc::new(families))
        };
        Ok((around, memory / 2))
    }

    /// The breaking ones among the releases on a page of versions.
    /// `held` is the memory that the request has already.
    pub(super) async fn breaking(
        &self,
        registry: &Registry,
        around: &Surroundings,
        page: usize,
        held: u64,
    ) -> Vec<Version> {
        let mut breaking = Vec::new();
        for (old, new) in around.unjudged_versions(page) {
            let compare = breaks(registry, (old, new), held);
            let known = self.breaks.get_or_insert_async(&(old.digest, new.digest), compare).await;
            breaking.extend(matches!(known, Ok(true)).then(|| new.version.clone()));
        }
        breaking
    }
}

async fn breaks(
    registry: &Registry,
    (old, new): (&ReleaseInfo, &ReleaseInfo),
    held: u64,
) -> ApiResult<bool> {
    let new = registry.load_beside(new, held).await?;
    let old = registry.load_beside(old, held + new.weight()).await?;
    let held = held + new.weight() + old.weight();
    let memory = new.working_memory() + old.working_memory();
    let compare = move |new: &crate::library::Loaded| {
        Ok(diff(&old.program, &new.program).impact() == Some(Impact::Breaking))
    };
    registry.library.work_beside(&new, (held, memory), compare).await
}
