//! What is published, by name: a bounded cache of the database that follows its audit log.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, PoisonError, RwLock};
use std::time::{Duration, Instant};

use package::{PackageName, Processor, Query, ReleaseInfo};
use quick_cache::Weighter;
use quick_cache::sync::Cache;
use rustc_hash::FxHashSet;

use crate::batches::Batches;
use crate::error::{ApiError, ApiResult, Code};
use crate::family::{Families, Family, group, touched};
use crate::store::{Database, audit, releases};

pub const POLL_INTERVAL: Duration = Duration::from_millis(200);
pub const LONGEST_POLL: Duration = Duration::from_secs(5);
/// No answer rests on a look at the database that is older than this.
const LONGEST_LAG: Duration = Duration::from_millis(800);

#[derive(Clone)]
struct ByWeight;

impl Weighter<String, Arc<Family>> for ByWeight {
    fn weight(&self, _: &String, family: &Arc<Family>) -> u64 {
        400 + family.weight
    }
}

pub struct Catalog {
    database: Database,
    families: Cache<String, Arc<Family>, ByWeight>,
    misses: Batches<ApiResult<Arc<Families>>>,
    processors: RwLock<Vec<Processor>>,
    /// The last change that has been seen. Locked while the log is read.
    seen: tokio::sync::Mutex<i64>,
    /// Rises with every change, so what was made at another epoch may be stale.
    epoch: AtomicU64,
    /// The epoch before which nothing can be relied on, not even what is meant never to change.
    purged_at: AtomicU64,
    /// The epoch of the last change that may concern accounts or tokens.
    accounts_changed_at: AtomicU64,
    /// Keeps a family that was read before a change from being stored after it.
    storing: RwLock<()>,
    started: Instant,
    /// When the last successful read of the log began, in microseconds since `started`.
    synced_at: AtomicU64,
}

impl Catalog {
    pub async fn open(database: Database, capacity: u64) -> ApiResult<Self> {
        let started = Instant::now();
        let seen = audit::generation(&database).await?.into();
        let (processors, epoch, purged_at, storing, synced_at) = Default::default();
        let families = crate::library::weighted_cache(capacity, 2000, ByWeight);
        Ok(Self {
            database,
            families,
            misses: Batches::default(),
            processors,
            seen,
            epoch,
            purged_at,
            accounts_changed_at: AtomicU64::default(),
            storing,
            started,
            synced_at,
        })
    }

    fn clock(&self) -> u64 {
        self.started.elapsed().as_micros() as u64
    }

    pub fn epoch(&self) -> u64 {
        self.epoch.load(Ordering::Acquire)
    }

    pub fn purged_at(&self) -> u64 {
        self.purged_at.load(Ordering::Acquire)
    }

    pub fn accounts_changed_at(&self) -> u64 {
        self.accounts_changed_at.load(Ordering::Acquire)
    }

    pub fn is_fresh(&self) -> bool {
        self.clock().saturating_sub(self.synced_at.load(Ordering::Acquire))
            < LONGEST_LAG.as_micros() as u64
    }

    /// The epoch, once it is no more than a moment behind the database.
    pub async fn fresh_epoch(&self) -> ApiResult<u64> {
        if !self.is_fresh() {
            let away = |_| {
                Code::Unavailable
                    .error("the registry cannot reach its database")
                    .hint("try again shortly")
            };
            tokio::time::timeout(Duration::from_secs(2), self.sync()).await.map_err(away)??;
        }
        Ok(self.epoch())
    }

    /// Takes in every change that was committed before this call.
    pub async fn sync(&self) -> ApiResult<()> {
        let asked = self.clock();
        let mut seen = self.seen.lock().await;
        if self.synced_at.load(Ordering::Acquire) > asked {
            return Ok(());
        }
        let began = self.clock();
        let changes = audit::since(&self.database, *seen).await?;
        // If the last change that we saw is gone, a backup was restored.
        let was_rewound = *seen > 0 && changes.first().is_none_or(|(id, _)| *id != *seen);
        let latest = if was_rewound {
            audit::generation(&self.database).await?
        } else {
            changes.last().map_or(*seen, |(id, _)| *id)
        };
        if was_rewound || latest != *seen {
            let touched = changes
                .iter()
                .filter(|(id, _)| *id > *seen)
                .flat_map(|(_, touched)| touched.split(' '));
            self.forget(touched.chain(was_rewound.then_some(audit::EVERYTHING)));
        }
        *seen = latest;
        self.synced_at.store(began, Ordering::Release);
        Ok(())
    }

    /// [`sync`](Self::sync), unless all before the write with this generation has been seen.
    pub async fn sync_before(&self, generation: i64) -> ApiResult<()> {
        if *self.seen.lock().await == generation - 1 { Ok(()) } else { self.sync().await }
    }

    /// Makes this server's own write show at once. If that fails, nothing cached is used until a sync succeeds.
    pub async fn follow_write(&self) {
        if self.sync().await.is_err() {
            self.forget([audit::EVERYTHING].into_iter());
        }
    }

    /// As [`follow_write`](Self::follow_write), for the write `generation`, which added `release` to `family`.
    /// It spares reading all of a name's versions again after each new one.
    pub async fn follow_publish(&self, generation: i64, family: &Family, release: &ReleaseInfo) {
        let mut seen = self.seen.lock().await;
        if *seen != generation - 1 {
            drop(seen);
            return self.follow_write().await;
        }
        self.forget(touched(release).iter().map(String::as_str));
        self.families.insert(release.name.key(), Arc::new(family.with(release)));
        *seen = generation;
    }

    /// An empty key stands for a change that concerns no release.
    fn forget<'k>(&self, keys: impl Iterator<Item = &'k str>) {
        let _exclusive = self.storing.write().unwrap_or_else(PoisonError::into_inner);
        let next = self.epoch() + 1;
        for key in keys {
            if key == audit::EVERYTHING {
                self.families.clear();
                self.purged_at.store(next, Ordering::Release);
            }
            if key == audit::EVERYTHING || key.is_empty() {
                self.accounts_changed_at.store(next, Ordering::Release);
            }
            self.families.remove(key);
        }
        self.epoch.store(next, Ordering::Release);
    }

    pub fn cached(&self, name_key: &str) -> Option<Arc<Family>> {
        self.families.get(name_key)
    }

    /// A name with no release has an empty family. Concurrent misses share one query.
    pub async fn families(
        &self,
        name_keys: impl IntoIterator<Item = String>,
    ) -> ApiResult<Families> {
        let (mut found, missing) = self.look_up(name_keys);
        if !missing.is_empty() {
            let read = self.misses.join(&missing, |keys| self.read(keys)).await?;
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
            let epoch = self.epoch();
            let read = group(keys, releases::of_names(&self.database, keys).await?);
            let _shared = self.storing.read().unwrap_or_else(PoisonError::into_inner);
            if self.epoch() == epoch {
                read.iter()
                    .for_each(|(key, family)| self.families.insert(key.clone(), family.clone()));
            }
            found.extend(read);
        }
        Ok(Arc::new(found))
    }

    /// As it is cached, which may be a moment behind another server's publish.
    pub async fn cached_family(&self, name: &PackageName) -> ApiResult<Arc<Family>> {
        Ok(self.families([name.key()]).await?.into_values().next().unwrap_or_default())
    }

    /// The family of a name that has a release.
    pub async fn family(&self, name: &PackageName) -> ApiResult<Arc<Family>> {
        self.family_where(&name.clone().into(), |family| {
            family.releases.first().is_some_and(|release| release.name == *name)
        })
        .await
    }

    pub async fn release(&self, query: &Query) -> ApiResult<Arc<ReleaseInfo>> {
        let family = self.family_where(query, |family| family.pick(query).is_some()).await?;
        family.pick(query).cloned().ok_or_else(|| ApiError::internal("a release vanished"))
    }

    /// Another server may have published it a moment ago, so a miss is looked into before it is believed.
    async fn family_where(
        &self,
        query: &Query,
        has_it: impl Fn(&Family) -> bool,
    ) -> ApiResult<Arc<Family>> {
        let mut family = self.cached_family(&query.name).await?;
        if !has_it(&family) {
            self.sync().await?;
            family = self.cached_family(&query.name).await?;
        }
        if has_it(&family) { Ok(family) } else { Err(self.not_found(query, &family).await?) }
    }

    async fn not_found(&self, query: &Query, family: &Family) -> ApiResult<ApiError> {
        const LISTED: usize = 20;
        let error = Code::NotFound.error(format!("no profile `{query}` in the registry"));
        if family.releases.first().is_some_and(|release| release.name == query.name) {
            let versions = family.releases.iter().rev().take(LISTED);
            let versions: Vec<String> = versions
                .map(|release| {
                    format!("{}{}", release.version, if release.yanked { " (yanked)" } else { "" })
                })
                .collect();
            return Ok(error.hint(format!("its versions are: {}", versions.join(", "))));
        }
        let near = releases::names_near(&self.database, &query.name.key()).await?;
        Ok(error.hint(match tosca::closest(&query.name, near.iter().map(String::as_str)) {
            Some(name) => format!("did you mean `{name}`?"),
            None => {
                "look for it with `toscapkg search`; an import that is not published needs `-I DIR`"
                    .to_owned()
            }
        }))
    }

    /// Refuses a name that no bundle uses, which is most likely a slip.
    pub async fn require_processor(&self, processor: &Processor) -> ApiResult<()> {
        if processor.is_portable()
            || self.processors.read().unwrap_or_else(PoisonError::into_inner).contains(processor)
        {
            return Ok(());
        }
        let known = releases::processors(&self.database).await?;
        self.processors.write().unwrap_or_else(PoisonError::into_inner).clone_from(&known);
        if known.contains(processor) {
            return Ok(());
        }
        let names: Vec<&str> = known.iter().map(|known| &**known).chain(["portable"]).collect();
        let error = Code::UnknownProcessor
            .error(format!("no bundle in the registry is for the processor `{processor}`"));
        Err(error.hint(format!("the processors are: {}", names.join(", "))))
    }
}
