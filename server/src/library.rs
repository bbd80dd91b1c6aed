//! Opened archives and loaded programs. Both are keyed by content, so they never go stale.

use std::hash::Hash;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use futures_util::{StreamExt, TryStreamExt};
use package::{Closure, Csar, Digest, Limits, PackageKind, Release, ReleaseId, ReleaseInfo};
use quick_cache::sync::Cache;
use quick_cache::{OptionsBuilder, Weighter};
use tosca::{LoadOptions, Program};

use crate::Registry;
use crate::blobs::Blobs;
use crate::error::{ApiError, ApiResult};
use crate::resolve::{Plan, Wish};
use crate::work::{blocking_if_large, free};

/// Bytes of model for each byte of YAML, as measured on real profiles.
const MODEL_BYTES_PER_YAML_BYTE: u64 = 12;

/// A release, with all that it imports.
pub struct Loaded {
    pub release: Arc<Release>,
    pub program: Program,
    pub yaml_bytes: u64,
    index: OnceLock<site::Index>,
    weight: u64,
}

impl Loaded {
    /// The first call takes time in the size of the program.
    pub fn index(&self) -> &site::Index {
        self.index.get_or_init(|| site::Index::new(&self.program, site::Naming::Urls))
    }
}

#[derive(Clone)]
struct ByWeight;

fn archive_weight(csar: &Csar) -> u64 {
    2000 + csar.bytes.len() as u64
        + MODEL_BYTES_PER_YAML_BYTE * csar.yaml_bytes
        + 600 * csar.release.manifest.files.len() as u64
}

impl Weighter<Digest, Csar> for ByWeight {
    fn weight(&self, _: &Digest, csar: &Csar) -> u64 {
        archive_weight(csar)
    }
}

impl Weighter<Digest, Arc<Loaded>> for ByWeight {
    fn weight(&self, _: &Digest, loaded: &Arc<Loaded>) -> u64 {
        loaded.weight
    }
}

/// In one shard, so that one item may use most of the capacity.
pub fn weighted_cache<K: Eq + Hash, V: Clone, W: Weighter<K, V> + Clone>(
    capacity: u64,
    usual_weight: u64,
    weighter: W,
) -> Cache<K, V, W> {
    let items = (capacity / usual_weight).clamp(16, 50_000) as usize;
    match OptionsBuilder::new()
        .shards(1)
        .estimated_items_capacity(items)
        .weight_capacity(capacity)
        .build()
    {
        Ok(options) => {
            Cache::with_options(options, weighter, Default::default(), Default::default())
        }
        Err(_) => Cache::with_weighter(items, capacity, weighter),
    }
}

/// Holds the last item that was too large for its cache, or a big profile would be parsed again for each of its files.
struct Overflow<V>(Mutex<Option<(Digest, V, Instant)>>);

impl<V: Clone> Overflow<V> {
    const KEPT: Duration = Duration::from_secs(30);

    /// Concurrent misses for one key compute it once.
    async fn get_or_load<W: Weighter<Digest, V> + Clone>(
        &self,
        (cache, weighter): (&Cache<Digest, V, W>, W),
        key: Digest,
        load: impl Future<Output = ApiResult<V>>,
    ) -> ApiResult<V> {
        let slot = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, value, used)) = slot().as_mut().filter(|(own, ..)| *own == key) {
            *used = Instant::now();
            return Ok(value.clone());
        }
        let keep = |value: &V| {
            if weighter.weight(&key, value) > cache.capacity() / 2 {
                *slot() = Some((key, value.clone(), Instant::now()));
            }
        };
        cache.get_or_insert_async(&key, async { load.await.inspect(keep) }).await
    }

    fn expire(&self) -> Option<V> {
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .take_if(|(.., used)| used.elapsed() > Self::KEPT)
            .map(|(_, value, _)| value)
    }
}

pub struct Library {
    blobs: Blobs,
    limits: Limits,
    archives: Cache<Digest, Csar, ByWeight>,
    programs: Cache<Digest, Arc<Loaded>, ByWeight>,
    large_archive: Overflow<Csar>,
    large_program: Overflow<Arc<Loaded>>,
}

impl Library {
    pub fn new(blobs: Blobs, limits: Limits, capacity: u64) -> Self {
        Self {
            blobs,
            limits: stored_limits(limits),
            archives: weighted_cache(capacity / 2, 20_000, ByWeight),
            programs: weighted_cache(capacity / 2, 50_000, ByWeight),
            large_archive: Overflow(Mutex::default()),
            large_program: Overflow(Mutex::default()),
        }
    }

    pub fn expire(&self) {
        let expired = (self.large_archive.expire(), self.large_program.expire());
        if expired.0.is_some() || expired.1.is_some() {
            tokio::task::spawn_blocking(move || free(expired));
        }
    }

    pub async fn archive(&self, release: &ReleaseInfo) -> ApiResult<Csar> {
        self.archive_at(release.archive_digest).await
    }

    pub async fn archive_at(&self, digest: Digest) -> ApiResult<Csar> {
        let limits = self.limits;
        let load = async {
            let bytes = self.blobs.read(digest).await?;
            let size = bytes.len() as u64;
            // It has the hash that it had when it was verified and taken in.
            blocking_if_large(size, move || {
                Csar::reopen(bytes, &limits).map_err(ApiError::internal)
            })
            .await
        };
        self.large_archive.get_or_load((&self.archives, ByWeight), digest, load).await
    }

    pub async fn archives(&self, plan: &Plan) -> ApiResult<Vec<Csar>> {
        const READS_AT_ONCE: usize = 16;
        let reads: Vec<_> =
            plan.packages.iter().map(|planned| self.archive(&planned.release)).collect();
        futures_util::stream::iter(reads).buffered(READS_AT_ONCE).try_collect().await
    }

    /// The plan's first root, with the plan's bundles as further roots.
    pub async fn load(&self, plan: &Plan) -> ApiResult<Arc<Loaded>> {
        let root =
            plan.roots.first().ok_or_else(|| ApiError::internal("a plan has no root"))?.digest;
        let digests =
            std::iter::once(root).chain(plan.packages.iter().map(|planned| planned.release.digest));
        let key = Digest::of(digests.map(|digest| digest.hex()).collect::<String>());
        let load = async {
            let (archives, limits) = (self.archives(plan).await?, self.limits);
            let yaml_bytes = archives.iter().map(|csar| csar.yaml_bytes).sum();
            blocking_if_large(yaml_bytes, move || {
                let own = archives
                    .iter()
                    .find(|csar| csar.release.digest == root)
                    .ok_or_else(|| ApiError::internal("a plan lacks its root"))?;
                let program = program(&own.release, &archives, &limits);
                Ok(Arc::new(Loaded {
                    release: own.release.clone(),
                    program,
                    yaml_bytes,
                    index: OnceLock::new(),
                    weight: archives.iter().map(archive_weight).sum(),
                }))
            })
            .await
        };
        self.large_program.get_or_load((&self.programs, ByWeight), key, load).await
    }
}

/// What was accepted under higher limits must still open after they are lowered.
pub fn stored_limits(limits: Limits) -> Limits {
    let language = tosca::Limits {
        yaml_bytes: usize::MAX,
        yaml_depth: 256,
        alias_nodes: usize::MAX,
        yaml_entries: usize::MAX,
        ..limits.language
    };
    Limits { archive_bytes: u64::MAX, unpacked_bytes: u64::MAX, files: usize::MAX, language }
}

/// Loads `root` among `closure`, whose bundles become further roots.
pub fn program(root: &Release, closure: &[Csar], limits: &Limits) -> Program {
    let releases = || closure.iter().map(|csar| &*csar.release);
    let bundles = releases().filter(|release| {
        release.manifest.kind == PackageKind::Bundle && release.digest != root.digest
    });
    let further: Vec<_> = bundles.map(|bundle| bundle.unit.clone()).collect();
    Program::load(
        &root.unit,
        &further,
        &releases().collect::<Closure>(),
        &LoadOptions { limits: limits.language, processor: None },
    )
}

impl Registry {
    /// A published release with its imports, and no bundles but those that it requires.
    pub(crate) async fn load(&self, id: &ReleaseId) -> ApiResult<Arc<Loaded>> {
        self.library.load(&self.resolve(&Wish::new(id.clone(), None)).await?).await
    }
}
