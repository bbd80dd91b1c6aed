//! What a release's pages show of other releases.

use std::sync::Arc;

use package::{Digest, ReleaseId, ReleaseInfo};
use quick_cache::sync::Cache;
use site::Surroundings;

use crate::Registry;
use crate::error::ApiResult;
use crate::search::{listings, mentions};
use crate::store::releases;

#[derive(Clone)]
struct Found {
    dependents: Arc<[ReleaseId]>,
    third_parties: Arc<[Arc<ReleaseInfo>]>,
}

/// Every page of a release shows these, so the last few are kept until anything changes.
pub struct Neighbours(Cache<(Digest, u64), Found>);

impl Default for Neighbours {
    fn default() -> Self {
        Self(Cache::new(32))
    }
}

impl Neighbours {
    pub(super) async fn surroundings(
        &self,
        registry: &Registry,
        info: Arc<ReleaseInfo>,
        subjects: &[site::Named],
    ) -> ApiResult<Surroundings> {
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
        let Found { dependents, third_parties } = self.0.get_or_insert_async(&key, find).await?;
        let family = registry.catalog.family(&id.name).await?;
        let mut bundles: Vec<_> = family.chosen_bundles(&id).into_iter().cloned().collect();
        let is_new = |other: &&Arc<ReleaseInfo>| bundles.iter().all(|own| own.name != other.name);
        bundles.extend(Vec::from_iter(third_parties.iter().filter(is_new).cloned()));
        Ok(Surroundings {
            info,
            versions: family.releases.iter().rev().cloned().collect(),
            bundles,
            dependents,
            mentions: Arc::new(mentions::of(database, subjects).await?),
        })
    }
}
