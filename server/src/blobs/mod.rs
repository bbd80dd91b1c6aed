//! The CSARs, in a folder or an S3 bucket, each under the hash of its bytes.

mod bucket;
mod spool;

use std::io::{self, ErrorKind};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use futures_util::stream::BoxStream;
use futures_util::{StreamExt, TryStreamExt};
use object_store::local::LocalFileSystem;
use object_store::path::Path;
use object_store::{GetOptions, MultipartUpload, ObjectStore, ObjectStoreExt};
use package::Digest;
use package::archive::Source;
pub use spool::{SMALL, Spool};

use crate::config::Storage;
use crate::error::{ApiError, ApiResult, Code, StartError};

/// The least that S3 takes as one part of a larger file. Each part has a time limit of its own.
const PART: u64 = 5 << 20;
const PROBE: &str = "probe";

#[derive(Clone)]
pub struct Blobs {
    store: Arc<dyn ObjectStore>,
    /// Unless they are in a bucket.
    folder: Option<PathBuf>,
    probed: Arc<tokio::sync::Mutex<Option<Probe>>>,
}

/// When the bucket was last asked, and what came of it.
type Probe = (Instant, ApiResult<()>);

type Chunks = BoxStream<'static, ApiResult<Bytes>>;

/// An archive as it lies in storage.
pub enum Stored {
    File(Source),
    Stream(Chunks),
}

pub fn key(digest: Digest) -> Path {
    let hex = digest.hex();
    Path::from(format!("{}/{hex}.csar", &hex[..2]))
}

/// Tells a full disk and a missing archive from storage that is out of reach.
pub fn failed(error: impl std::error::Error + 'static) -> ApiError {
    let causes =
        std::iter::successors(Some(&error as &dyn std::error::Error), |each| each.source());
    let kind = |cause: &(dyn std::error::Error + 'static)| match cause.downcast_ref() {
        Some(object_store::Error::NotFound { .. }) => Some(ErrorKind::NotFound),
        _ => cause.downcast_ref().map(io::Error::kind),
    };
    match causes.filter_map(kind).next() {
        Some(ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge) => {
            ApiError::storage_full(error)
        }
        Some(ErrorKind::NotFound) => Code::Internal
            .error("the registry's storage lacks this release's archive")
            .hint("its operator can run `toscapkg admin fsck`")
            .because(format!("it was not found: {error}")),
        _ => out_of_reach(error),
    }
}

fn out_of_reach(cause: impl std::fmt::Display) -> ApiError {
    Code::Unavailable
        .error("the registry cannot reach its package storage")
        .hint("try again shortly")
        .because(cause)
}

async fn on_disk<T: Send + 'static>(
    work: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> ApiResult<T> {
    tokio::task::spawn_blocking(work).await.map_err(ApiError::internal)?.map_err(failed)
}

/// Up to `length` bytes from `start` on.
pub async fn range(source: &Source, start: u64, length: u64) -> ApiResult<Bytes> {
    if let Some(bytes) = source.in_memory() {
        let within = |place: u64| place.min(source.size()) as usize;
        return Ok(bytes.slice(within(start)..within(start + length)));
    }
    let source = source.clone();
    on_disk(move || source.range(start, length).map(Bytes::from)).await
}

impl Blobs {
    pub fn open(storage: &Storage) -> Result<Self, StartError> {
        let probed = Arc::default();
        if let Some(url) = &storage.packages_url {
            return Ok(Self { store: Arc::new(bucket::open(url)?), folder: None, probed });
        }
        let folder = storage.data.join("packages");
        let cannot = |error: &dyn std::fmt::Display| {
            StartError(format!("cannot use the folder `{}`: {error}", folder.display()))
        };
        std::fs::create_dir_all(&folder).map_err(|error| cannot(&error))?;
        let store = LocalFileSystem::new_with_prefix(&folder).map_err(|error| cannot(&error))?;
        // An acknowledged release must survive a power cut.
        Ok(Self { store: Arc::new(store.with_fsync(true)), folder: Some(folder), probed })
    }

    pub fn spool(&self) -> Spool {
        Spool::new(self.folder.clone().unwrap_or_else(std::env::temp_dir))
    }

    async fn write_probe(&self) -> object_store::Result<()> {
        self.store.put(&PROBE.into(), Bytes::new().into()).await.map(drop)
    }

    /// So that a wrong bucket or key shows at the start, and not at the first publish.
    pub async fn require_writable(&self) -> Result<(), StartError> {
        if self.folder.is_some() {
            return Ok(());
        }
        let temporary = std::env::temp_dir();
        tempfile::tempfile_in(&temporary).map_err(|error| {
            let folder = temporary.display();
            StartError(format!("large archives pass through `{folder}` (set TMPDIR): {error}"))
        })?;
        self.write_probe().await.map_err(|error| {
            StartError(format!(
                "cannot write to the bucket (check `--packages-url` and the AWS_* variables): {error}"
            ))
        })
    }

    /// Anyone may ask, so the bucket is asked at most once a second.
    pub async fn require_reachable(&self) -> ApiResult<()> {
        if let Some(folder) = &self.folder {
            return tokio::fs::read_dir(folder).await.map(drop).map_err(out_of_reach);
        }
        let mut probed = self.probed.lock().await;
        if let Some((_, result)) = probed.as_ref().filter(|(at, _)| at.elapsed().as_secs() < 1) {
            return result.clone();
        }
        let probe = async {
            match self.store.head(&PROBE.into()).await {
                Ok(_) => Ok(()),
                Err(_) => self.write_probe().await.map_err(out_of_reach),
            }
        };
        let result = tokio::time::timeout(Duration::from_secs(2), probe).await;
        probed.insert((Instant::now(), result.map_err(out_of_reach).flatten())).1.clone()
    }

    /// Whether storing so many bytes takes about as long as a few queries.
    pub fn is_quick(&self, bytes: u64) -> bool {
        self.folder.is_some() && bytes <= SMALL
    }

    /// The file appears whole or not at all.
    pub async fn put(&self, digest: Digest, source: &Source) -> ApiResult<()> {
        if source.size() <= PART {
            let bytes = range(source, 0, PART).await?;
            return self.store.put(&key(digest), bytes.into()).await.map(drop).map_err(failed);
        }
        let mut upload = self.store.put_multipart(&key(digest)).await.map_err(failed)?;
        let sent = async {
            for start in (0..source.size()).step_by(PART as usize) {
                upload.put_part(range(source, start, PART).await?.into()).await.map_err(failed)?;
            }
            upload.complete().await.map(drop).map_err(failed)
        };
        let result = sent.await;
        if result.is_err() {
            upload.abort().await.ok();
        }
        result
    }

    /// Nothing of it is checked. A file is at the part's start, and goes on past its end.
    pub async fn part(&self, digest: Digest, part: Range<u64>) -> ApiResult<Stored> {
        match &self.folder {
            Some(folder) => Ok(Stored::File(open(folder, digest).await?.starting_at(part.start))),
            None if part.is_empty() => Ok(Stored::Stream(futures_util::stream::empty().boxed())),
            None => self.download(digest, Some(part)).await.map(Stored::Stream),
        }
    }

    async fn download(&self, digest: Digest, part: Option<Range<u64>>) -> ApiResult<Chunks> {
        let found = self.store.get_opts(&key(digest), GetOptions::new().with_range(part)).await;
        Ok(found.map_err(failed)?.into_stream().map_err(failed).boxed())
    }

    /// The archive, to be read in any order. Hold it against its hash with [`require_intact`].
    pub async fn fetch(&self, digest: Digest) -> ApiResult<Source> {
        if let Some(folder) = &self.folder {
            return open(folder, digest).await;
        }
        let mut chunks = self.download(digest, None).await?;
        let mut spool = self.spool();
        while let Some(chunk) = chunks.try_next().await? {
            spool.write(&chunk).await.map_err(failed)?;
        }
        spool.finish().await.map_err(failed)
    }

    pub async fn delete(&self, digest: Digest) -> ApiResult<()> {
        match self.store.delete(&key(digest)).await {
            Ok(()) | Err(object_store::Error::NotFound { .. }) => Ok(()),
            Err(error) => Err(failed(error)),
        }
    }

    /// Every archive that was written over a minute ago. A newer one may be about to get its row.
    pub async fn list(&self) -> ApiResult<Vec<Digest>> {
        let cutoff = jiff::Timestamp::now().as_second() - 60;
        let archive = move |file: object_store::ObjectMeta| {
            let digest = Digest::from_hex(file.location.filename()?.strip_suffix(".csar")?).ok()?;
            (key(digest) == file.location && file.last_modified.timestamp() < cutoff)
                .then_some(digest)
        };
        let files = self.store.list(None).map_err(failed);
        files.try_filter_map(|file| async move { Ok(archive(file)) }).try_collect().await
    }
}

async fn open(folder: &std::path::Path, digest: Digest) -> ApiResult<Source> {
    let path = folder.join(key(digest).as_ref());
    #[cfg(target_os = "linux")]
    if let Some(bytes) = read_without_waiting(&path) {
        return Ok(bytes.into());
    }
    let open = move || {
        let source = Source::file(std::fs::File::open(path)?)?;
        let is_small = source.size() <= SMALL;
        Ok(if is_small { Bytes::from(source.range(0, SMALL)?).into() } else { source })
    };
    on_disk(open).await
}

/// A small file that the kernel has in memory. Changing threads would cost more than reading it.
#[cfg(target_os = "linux")]
fn read_without_waiting(path: &std::path::Path) -> Option<Bytes> {
    use rustix::fs::{CWD, Mode, OFlags, ResolveFlags};
    let file = rustix::fs::openat2(CWD, path, OFlags::CLOEXEC, Mode::empty(), ResolveFlags::CACHED)
        .ok()?;
    let size = rustix::fs::fstat(&file).ok()?.st_size;
    let mut bytes = vec![0; usize::try_from(size).ok().filter(|size| *size as u64 <= SMALL)?];
    let buffers = &mut [io::IoSliceMut::new(&mut bytes)];
    let read = rustix::io::preadv2(&file, buffers, 0, rustix::io::ReadWriteFlags::NOWAIT).ok()?;
    (read == bytes.len()).then(|| bytes.into())
}

pub fn digest_of(source: &Source) -> ApiResult<Digest> {
    let of_file = || Digest::of_reader(source.starting_at(0)).map_err(failed);
    source.in_memory().map_or_else(of_file, |bytes| Ok(Digest::of(bytes)))
}

pub fn require_intact(source: &Source, digest: Digest) -> ApiResult<()> {
    if digest_of(source)? == digest {
        return Ok(());
    }
    Err(Code::Internal
        .error("this release's archive is damaged in the registry's storage")
        .hint("its operator can run `toscapkg admin fsck`")
        .because(format!("{digest} has another hash")))
}
