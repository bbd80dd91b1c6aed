//! Opened archives and loaded programs. Both are keyed by content, so they never go stale.

mod archive;
mod loaded;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

pub use archive::Archive;
use futures_util::{StreamExt, TryStreamExt};
pub use loaded::{Load, Loaded};
use package::{Csar, Digest, Limits, ReleaseInfo};
use quick_cache::sync::Cache;

use crate::blobs::{self, Blobs};
use crate::budget::{Budget, Held};
use crate::cache::{self, WeightedCache};
use crate::error::{ApiError, ApiResult, Code};
use crate::workers::TINY;

pub type SharedProgram = Arc<Held<Loaded>>;

/// The last program that was too large for the cache, or it would be parsed again for each of its files.
struct Oversized {
    key: Digest,
    loaded: SharedProgram,
    used_at: Instant,
}

pub struct Library {
    blobs: Blobs,
    budget: Budget,
    limits: Limits,
    archives: WeightedCache<Digest, Archive>,
    programs: WeightedCache<Digest, Held<Loaded>>,
    oversized: Mutex<Option<Oversized>>,
    /// Of the programs that were loaded before. One that is past the limit is then refused at once.
    weights: Cache<Digest, u64>,
}

fn others<'c>(
    root: &ReleaseInfo,
    closure: &'c [Arc<ReleaseInfo>],
) -> impl Iterator<Item = &'c Arc<ReleaseInfo>> + use<'c> {
    let digest = root.digest;
    closure.iter().filter(move |other| other.digest != digest)
}

impl Library {
    pub fn new(blobs: Blobs, budget: Budget, limits: Limits, capacity: u64) -> Self {
        Self {
            blobs,
            budget,
            limits,
            archives: cache::weighted(capacity / 4, 10_000),
            programs: cache::weighted(capacity / 4 * 3, 50_000),
            oversized: Mutex::default(),
            weights: Cache::new(4096),
        }
    }

    fn oversized(&self) -> MutexGuard<'_, Option<Oversized>> {
        self.oversized.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn expire(&self) {
        const KEPT: Duration = Duration::from_secs(30);
        self.oversized().take_if(|oversized| oversized.used_at.elapsed() > KEPT);
    }

    /// Frees what no request is using.
    pub fn forget_unused(&self) {
        self.programs.retain(|_, loaded| Arc::strong_count(loaded) > 1);
        self.oversized().take_if(|oversized| Arc::strong_count(&oversized.loaded) == 1);
        self.archives.retain(|_, archive| Arc::strong_count(archive) > 1);
    }

    pub fn clear(&self) {
        self.programs.clear();
        self.oversized().take();
        self.archives.clear();
    }

    pub async fn archive(&self, release: &ReleaseInfo) -> ApiResult<Arc<Archive>> {
        let (digest, limits) = (release.archive_digest, self.limits);
        let open = async {
            let reopen = move |source| {
                // It must have the hash that it had when it was verified and taken in.
                blobs::require_intact(&source, digest)?;
                Csar::reopen(source, &limits).map_err(ApiError::internal)
            };
            let fetching = self.budget.reserve(release.size.min(2 * blobs::SMALL))?;
            let source = self.blobs.fetch(digest).await?;
            drop(fetching);
            Archive::open(&self.budget, source, reopen).await.map(Arc::new)
        };
        self.archives.get_or_insert_async(&digest, open).await
    }

    pub async fn archives(&self, releases: &[Arc<ReleaseInfo>]) -> ApiResult<Vec<Arc<Archive>>> {
        const READS_AT_ONCE: usize = 8;
        let reads: Vec<_> = releases.iter().map(|release| self.archive(release)).collect();
        let mut reads = futures_util::stream::iter(reads).buffered(READS_AT_ONCE);
        let (mut archives, mut held) = (Vec::new(), 0);
        while let Some(archive) = reads.try_next().await? {
            held += archive.memory();
            // Otherwise a closure that can never fit would wait for room until its time ran out.
            self.budget.reserve_beside(held * 2, 0)?;
            archives.push(archive);
        }
        Ok(archives)
    }

    /// `root` among `closure`, whose bundles become further roots.
    pub async fn load(
        &self,
        root: &ReleaseInfo,
        closure: &[Arc<ReleaseInfo>],
    ) -> ApiResult<SharedProgram> {
        let digests =
            [root.digest].into_iter().chain(others(root, closure).map(|other| other.digest));
        let key = Digest::of(digests.map(|digest| digest.hex()).collect::<String>());
        let oversized = || {
            let mut slot = self.oversized();
            let oversized = slot.as_mut().filter(|oversized| oversized.key == key)?;
            oversized.used_at = Instant::now();
            Some(oversized.loaded.clone())
        };
        let slot = match self.programs.get_value_or_guard_async(&key).await {
            Ok(loaded) => return Ok(loaded),
            Err(slot) => slot,
        };
        let is_first = !self.weights.contains_key(&key);
        let loaded = match oversized() {
            Some(loaded) => loaded,
            None => Arc::new(self.load_afresh(key, root, closure).await?),
        };
        if loaded.weight() > self.programs.capacity() / 2 {
            let used_at = Instant::now();
            *self.oversized() = Some(Oversized { key, loaded: loaded.clone(), used_at });
        }
        // Most small programs make one reply, which is kept. Their memory then serves the next, while it is warm.
        if !is_first || loaded.weight() > TINY {
            slot.insert(loaded.clone()).ok();
        }
        Ok(loaded)
    }

    /// A stored release may have been accepted under a higher limit of YAML entries.
    pub fn stored_limits(&self) -> tosca::Limits {
        tosca::Limits { yaml_entries: usize::MAX, ..self.limits.language }
    }

    /// Opens the archives that it takes to load `root` among `closure`.
    pub async fn prepare(
        &self,
        root: &ReleaseInfo,
        closure: &[Arc<ReleaseInfo>],
    ) -> ApiResult<Load> {
        let others = Vec::from_iter(others(root, closure).cloned());
        let root = self.archive(root).await?;
        Ok(Load { root_unit: root.unit(), root, closure: self.archives(&others).await? })
    }

    async fn load_afresh(
        &self,
        key: Digest,
        root: &ReleaseInfo,
        closure: &[Arc<ReleaseInfo>],
    ) -> ApiResult<Held<Loaded>> {
        let limits = self.stored_limits();
        let require_within_limit = |weight| {
            if weight <= limits.weight {
                return Ok(());
            }
            let (id, limit) = (root.id(), limits.weight >> 20);
            Err(Code::TooLarge
                .error(format!(
                    "{id}, with its imports, needs more than the registry's limit of {limit} MiB of memory"
                ))
                .hint("it can still be downloaded, and linked with `toscapkg link --max-model SIZE`"))
        };
        let known = self.weights.get(&key);
        known.map_or(Ok(()), require_within_limit)?;
        let load = self.prepare(root, closure).await?;
        let first = known.unwrap_or_else(|| load.likely_weight());
        let loaded = load.run(&self.budget, limits, first).await?;
        self.weights.insert(key, loaded.program.weight());
        require_within_limit(loaded.program.weight()).map(|()| loaded)
    }

    /// Runs `work` on `loaded`, with `memory` bytes to do it in.
    pub async fn work_on<T: Send + 'static>(
        &self,
        loaded: &SharedProgram,
        memory: u64,
        work: impl FnOnce(&Loaded) -> ApiResult<T> + Send + 'static,
    ) -> ApiResult<T> {
        self.work_beside(loaded, (loaded.weight(), memory), work).await
    }

    /// As [`work_on`](Self::work_on), for a request that holds `held` bytes in all.
    pub async fn work_beside<T: Send + 'static>(
        &self,
        loaded: &SharedProgram,
        (held, memory): (u64, u64),
        work: impl FnOnce(&Loaded) -> ApiResult<T> + Send + 'static,
    ) -> ApiResult<T> {
        let turn = loaded.turns.clone().acquire_owned().await.map_err(ApiError::internal)?;
        let loaded = loaded.clone();
        let work = move || {
            let _turn = turn;
            work(&loaded)
        };
        self.budget.run((held, memory), work).await
    }
}
