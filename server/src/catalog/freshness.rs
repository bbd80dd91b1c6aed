//! Keeps the catalog in step with the database: its own writes at once, and others' through the feed.

use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, PoisonError, RwLock};
use std::time::{Duration, Instant};

use package::ReleaseInfo;
use package::family::Family;

use super::{Catalog, weight_of};
use crate::error::{ApiResult, Code};
use crate::store::feed::{self, Invalidation};
use crate::store::{Event, Write};

pub const POLL_INTERVAL: Duration = Duration::from_millis(200);
pub const LONGEST_POLL: Duration = Duration::from_secs(5);
/// No answer rests on a look at the database that is older than this.
const LONGEST_LAG: Duration = Duration::from_millis(800);

pub struct Freshness {
    /// The generation of the last write that has been seen. Locked while the feed is read.
    seen: tokio::sync::Mutex<i64>,
    /// Rises with every change of a release, so what was made at another epoch may be stale.
    epoch: AtomicU64,
    /// The epoch before which nothing can be relied on, not even what is meant never to change.
    purged_at: AtomicU64,
    /// Rises with every change of what tokens may do.
    accounts_epoch: AtomicU64,
    /// Keeps a family that was read before a change from being stored after it.
    pub(super) storing: RwLock<()>,
    started: Instant,
    /// When the last successful read of the feed began, in microseconds since `started`.
    synced_at: AtomicU64,
}

impl Freshness {
    pub fn new(generation: i64) -> Self {
        let (epoch, purged_at, accounts_epoch, storing, synced_at) = Default::default();
        let (seen, started) = (generation.into(), Instant::now());
        Self { seen, epoch, purged_at, accounts_epoch, storing, started, synced_at }
    }

    fn clock(&self) -> u64 {
        self.started.elapsed().as_micros() as u64
    }
}

impl Catalog {
    pub fn epoch(&self) -> u64 {
        self.freshness.epoch.load(Ordering::Acquire)
    }

    pub fn purged_at(&self) -> u64 {
        self.freshness.purged_at.load(Ordering::Acquire)
    }

    pub fn accounts_epoch(&self) -> u64 {
        self.freshness.accounts_epoch.load(Ordering::Acquire)
    }

    pub fn is_fresh(&self) -> bool {
        let synced_at = self.freshness.synced_at.load(Ordering::Acquire);
        self.freshness.clock().saturating_sub(synced_at) < LONGEST_LAG.as_micros() as u64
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
        self.generation().await.map(drop)
    }

    /// Syncs, and gives the generation of the last write that has been taken in.
    pub async fn generation(&self) -> ApiResult<i64> {
        let freshness = &self.freshness;
        let asked = freshness.clock();
        let mut seen = freshness.seen.lock().await;
        if freshness.synced_at.load(Ordering::Acquire) > asked {
            return Ok(*seen);
        }
        let began = freshness.clock();
        let (latest, invalidations) = feed::since(&self.database, *seen).await?;
        invalidations.iter().for_each(|invalidation| self.invalidate(invalidation, None));
        *seen = latest;
        freshness.synced_at.store(began, Ordering::Release);
        Ok(latest)
    }

    /// If the change only `added` a release, its families are extended, which spares reading all their versions again.
    fn invalidate(&self, invalidation: &Invalidation, added: Option<&Arc<ReleaseInfo>>) {
        let freshness = &self.freshness;
        let _exclusive = freshness.storing.write().unwrap_or_else(PoisonError::into_inner);
        let next = self.epoch() + 1;
        if matches!(invalidation, Invalidation::Accounts | Invalidation::Everything) {
            freshness.accounts_epoch.fetch_add(1, Ordering::AcqRel);
        }
        match invalidation {
            Invalidation::Nothing | Invalidation::Accounts => return,
            Invalidation::Everything => {
                self.families.clear();
                freshness.purged_at.store(next, Ordering::Release);
            }
            Invalidation::Families(keys) => {
                for key in keys {
                    if let Some(((key, old), release)) = self.families.remove(key).zip(added) {
                        let mut family = Family::clone(&old);
                        family.insert(&key, release);
                        let memory = self.budget.charge(old.weight() + weight_of(release));
                        self.families.insert(key, Arc::new(memory.hold(family)));
                    }
                }
            }
        }
        freshness.epoch.store(next, Ordering::Release);
    }

    /// Takes the write lock. While it is held, the catalog shows exactly what the database has.
    pub async fn change(&self) -> ApiResult<Change<'_>> {
        let write = self.database.write().await?;
        if *self.freshness.seen.lock().await != write.generation - 1 {
            self.sync().await?;
        }
        Ok(Change { catalog: self, write })
    }
}

/// A write that shows on this server as soon as it is committed. Dropping it undoes it.
pub struct Change<'c> {
    catalog: &'c Catalog,
    write: Write,
}

impl Deref for Change<'_> {
    type Target = Write;

    fn deref(&self) -> &Write {
        &self.write
    }
}

impl DerefMut for Change<'_> {
    fn deref_mut(&mut self) -> &mut Write {
        &mut self.write
    }
}

impl Change<'_> {
    /// Whether no write came between that one and this, so that all that was read since still holds.
    pub fn follows(&self, generation: i64) -> bool {
        self.write.generation == generation + 1
    }

    pub async fn commit(self, actor: &str, event: Event<'_>) -> ApiResult<()> {
        let (catalog, generation) = (self.catalog, self.write.generation);
        let _turn = self.write.commit(actor, &event).await?;
        let mut seen = catalog.freshness.seen.lock().await;
        // Otherwise the feed has brought it already.
        if *seen < generation {
            let added = match event {
                Event::Published { release, displaced: [], .. } => Some(release),
                _ => None,
            };
            catalog.invalidate(&event.invalidation(), added);
            *seen = generation;
        }
        Ok(())
    }
}
