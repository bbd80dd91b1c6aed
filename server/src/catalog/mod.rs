//! What is published, by name: a bounded cache of the database.

mod batches;
mod freshness;
mod misses;

use std::sync::{Arc, PoisonError};

use batches::Batches;
use freshness::Freshness;
pub use freshness::{Change, LONGEST_POLL, POLL_INTERVAL};
pub use misses::removed;
use package::family::Family;
use package::{PackageName, Prefix, Processor, Query, ReleaseInfo};
use quick_cache::sync::Cache;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::budget::{Budget, Held};
use crate::cache::{self, WeightedCache};
use crate::error::{ApiError, ApiResult, Cause, Code};
use crate::store::releases::{self, FamilyRow};
use crate::store::{Database, feed};

pub type SharedFamily = Arc<Held<Family>>;

/// By their name's key.
pub type Families = FxHashMap<String, SharedFamily>;

pub struct Catalog {
    database: Database,
    budget: Budget,
    families: WeightedCache<String, Held<Family>>,
    misses: Batches<ApiResult<Arc<Families>>>,
    /// Processors that some bundle within a reach is for, each with the purge after which that was seen.
    processors: Cache<(Processor, Option<Prefix>, u64), ()>,
    freshness: Freshness,
}

/// About the memory that a release's record takes.
fn weight_of_json(bytes: usize) -> u64 {
    2 * bytes as u64 + 500
}

pub fn weight_of(release: &ReleaseInfo) -> u64 {
    weight_of_json(serde_json::to_vec(release).unwrap_or_default().len())
}

impl Catalog {
    pub async fn open(database: Database, budget: Budget, capacity: u64) -> ApiResult<Self> {
        Ok(Self {
            freshness: Freshness::new(feed::generation(&database).await?),
            database,
            budget,
            families: cache::weighted(capacity, 2000),
            misses: Batches::default(),
            processors: Cache::new(1024),
        })
    }

    pub fn weight(&self) -> u64 {
        self.families.weight()
    }

    pub fn clear(&self) {
        self.families.clear();
    }

    pub fn cached(&self, name_key: &str) -> Option<SharedFamily> {
        self.families.get(name_key)
    }

    /// A name with no release has an empty family. Concurrent misses share one query.
    pub async fn families(
        &self,
        name_keys: impl IntoIterator<Item = String>,
    ) -> ApiResult<Families> {
        let (mut found, missing) = self.look_up(name_keys);
        if !missing.is_empty() {
            let read = match self.misses.join(&missing, |keys| self.read(keys)).await {
                // The names that did not fit may have been another request's.
                Err(ApiError { code: Code::TooLarge, .. })
                | Err(ApiError { cause: Some(Cause::Shortage(_)), .. }) => {
                    self.read(missing.iter().cloned().collect()).await?
                }
                shared => shared?,
            };
            found.extend(
                missing.iter().filter_map(|key| Some((key.clone(), read.get(key)?.clone()))),
            );
        }
        Ok(found)
    }

    /// The families that are cached, and the keys of the others.
    fn look_up(&self, name_keys: impl IntoIterator<Item = String>) -> (Families, Vec<String>) {
        let (mut found, mut missing) = (Families::default(), Vec::new());
        for key in name_keys {
            match self.cached(&key) {
                Some(family) => drop(found.insert(key, family)),
                None => missing.push(key),
            }
        }
        (found, missing)
    }

    async fn read(&self, name_keys: FxHashSet<String>) -> ApiResult<Arc<Families>> {
        const NAMES_AT_ONCE: usize = 1024;
        // The batch before may have brought some.
        let (mut found, missing) = self.look_up(name_keys);
        for keys in missing.chunks(NAMES_AT_ONCE) {
            let (epoch, mut rows, mut memory) = (self.epoch(), Vec::new(), self.budget.reserve(0)?);
            let keep = |row| {
                if let FamilyRow::Release((json, ..)) = &row {
                    memory.grow(json.len() as u64 + weight_of_json(json.len()))?;
                }
                rows.push(row);
                Ok(())
            };
            releases::of_names(&self.database, keys, keep).await?;
            let (keys, budget) = (keys.to_vec(), self.budget.clone());
            let group = move || group(keys, rows, &budget);
            let read = self.budget.workers().run(memory.bytes(), group).await?;
            let _shared = self.freshness.storing.read().unwrap_or_else(PoisonError::into_inner);
            if self.epoch() == epoch {
                for (key, family) in &read {
                    self.families.insert(key.clone(), family.clone());
                }
            }
            found.extend(read);
        }
        Ok(Arc::new(found))
    }

    /// As it is cached, which may be a moment behind another server's publish. It may be empty.
    pub async fn cached_family(&self, name: &PackageName) -> ApiResult<SharedFamily> {
        let family = self.families([name.key()]).await?.into_values().next();
        family.ok_or_else(|| ApiError::internal("a name has no family"))
    }

    /// The family of a name that has a release.
    pub async fn family(&self, name: &PackageName) -> ApiResult<SharedFamily> {
        let has_name = |family: &SharedFamily| family.has_name(name).then(|| family.clone());
        self.find(&name.clone().into(), None, has_name).await
    }

    /// A refusal suggests no name outside `reach`.
    pub async fn release(
        &self,
        query: &Query,
        reach: Option<&Prefix>,
    ) -> ApiResult<Arc<ReleaseInfo>> {
        self.find(query, reach, |family| family.pick(query).cloned()).await
    }

    /// Another server may have published it a moment ago, so a miss is looked into before it is believed.
    async fn find<T>(
        &self,
        query: &Query,
        reach: Option<&Prefix>,
        pick: impl Fn(&SharedFamily) -> Option<T>,
    ) -> ApiResult<T> {
        if let Some(found) = pick(&self.cached_family(&query.name).await?) {
            return Ok(found);
        }
        self.sync().await?;
        let family = self.cached_family(&query.name).await?;
        match pick(&family) {
            Some(found) => Ok(found),
            None => Err(misses::no_release(&self.database, query, &family, reach).await?),
        }
    }

    /// Refuses a name that no bundle uses, which is most likely a slip.
    pub async fn require_processor(
        &self,
        processor: &Processor,
        reach: Option<&Prefix>,
    ) -> ApiResult<()> {
        let key = (processor.clone(), reach.cloned(), self.purged_at());
        if processor.is_portable() || self.processors.get(&key).is_some() {
            return Ok(());
        }
        if !releases::has_processor(&self.database, processor, reach).await? {
            return Err(misses::no_processor(&self.database, processor, reach).await?);
        }
        self.processors.insert(key, ());
        Ok(())
    }
}

fn group(keys: Vec<String>, rows: Vec<FamilyRow>, budget: &Budget) -> ApiResult<Families> {
    let mut families: FxHashMap<String, (Family, u64)> =
        keys.into_iter().map(|key| (key, Default::default())).collect();
    for row in rows {
        match row {
            FamilyRow::Removal { name_key, version } => {
                families.entry(name_key).or_default().0.removed.push(version.parse()?);
            }
            FamilyRow::Release(row) => {
                let (weight, release) = (weight_of_json(row.0.len()), releases::release(row)?);
                let release = Arc::new(release);
                for key in Family::keys_of(&release) {
                    if let Some((family, total)) = families.get_mut(&key) {
                        family.insert(&key, &release);
                        *total += weight;
                    }
                }
            }
        }
    }
    let hold = |(key, (family, weight))| (key, Arc::new(budget.charge(weight).hold(family)));
    Ok(families.into_iter().map(hold).collect())
}
