//! The CSARs, in a folder or an S3 bucket, each under the hash of its bytes.

use std::io::Read;
use std::sync::Arc;

use axum::body::Body;
use bytes::Bytes;
use object_store::aws::AmazonS3Builder;
use object_store::local::LocalFileSystem;
use object_store::path::Path;
use object_store::prefix::PrefixStore;
use object_store::{GetResult, GetResultPayload, ObjectStore, ObjectStoreExt, RetryConfig};
use package::Digest;

use crate::config::Storage;
use crate::error::{ApiError, ApiResult, Code, StartError};
use crate::work::blocking;

#[derive(Clone)]
pub struct Blobs {
    store: Arc<dyn ObjectStore>,
    /// Unless they are in a bucket.
    folder: Option<Arc<LocalFileSystem>>,
}

pub fn key(digest: Digest) -> Path {
    let hex = digest.hex();
    Path::from(format!("{}/{hex}.csar", &hex[..2]))
}

fn failed(error: object_store::Error) -> ApiError {
    let mut causes =
        std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    let is_full = |error: &std::io::Error| {
        use std::io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
        matches!(error.kind(), StorageFull | QuotaExceeded | FileTooLarge)
    };
    if causes.any(|cause| cause.downcast_ref().is_some_and(is_full)) {
        ApiError::storage_full(error)
    } else if matches!(error, object_store::Error::NotFound { .. }) {
        lacking(error)
    } else {
        out_of_reach(error)
    }
}

fn lacking(cause: impl std::fmt::Display) -> ApiError {
    Code::Internal
        .error("the registry's storage lacks this release's archive")
        .hint("its operator can run `toscapkg admin fsck`")
        .because(cause)
}

fn out_of_reach(cause: impl std::fmt::Display) -> ApiError {
    Code::Unavailable
        .error("the registry cannot reach its package storage")
        .hint("try again shortly")
        .because(cause)
}

impl Blobs {
    pub fn open(storage: &Storage) -> Result<Self, StartError> {
        let Some(url) = &storage.packages_url else {
            let folder = storage.data.join("packages");
            let cannot = |error: &dyn std::fmt::Display| {
                StartError(format!("cannot use the folder `{}`: {error}", folder.display()))
            };
            std::fs::create_dir_all(&folder).map_err(|error| cannot(&error))?;
            // An acknowledged release must survive a power cut.
            let folder =
                LocalFileSystem::new_with_prefix(&folder).map_err(|error| cannot(&error))?;
            let folder = Arc::new(folder.with_fsync(true));
            return Ok(Self { store: folder.clone(), folder: Some(folder) });
        };
        let bucket = url.host_str().filter(|_| url.scheme() == "s3").ok_or_else(|| {
            StartError("write the packages' URL as `s3://BUCKET/PREFIX`".to_owned())
        })?;
        let retry = RetryConfig {
            max_retries: 3,
            retry_timeout: std::time::Duration::from_secs(10),
            ..RetryConfig::default()
        };
        let store = AmazonS3Builder::from_env().with_bucket_name(bucket).with_retry(retry).build();
        let store = store
            .map_err(|error| StartError(format!("cannot use the bucket `{bucket}`: {error}")))?;
        let store = Arc::new(PrefixStore::new(store, url.path().trim_matches('/')));
        Ok(Self { store, folder: None })
    }

    /// Whether storing so many bytes takes about as long as a few queries.
    pub fn is_quick(&self, bytes: u64) -> bool {
        self.folder.is_some() && bytes <= 1 << 20
    }

    /// The file appears whole or not at all.
    pub async fn put(&self, digest: Digest, bytes: Bytes) -> ApiResult<()> {
        self.store.put(&key(digest), bytes.into()).await.map(drop).map_err(failed)
    }

    /// So that a wrong bucket or key shows at the start, and not at the first publish.
    pub async fn probe(&self) -> Result<(), StartError> {
        self.store.put(&Path::from("probe"), Bytes::new().into()).await.map(drop).map_err(|error| {
            StartError(format!("cannot write to the bucket (check `--packages-url` and the AWS_* variables): {error}"))
        })
    }

    async fn get(&self, digest: Digest) -> ApiResult<GetResult> {
        self.store.get(&key(digest)).await.map_err(failed)
    }

    pub async fn stream(&self, digest: Digest) -> ApiResult<Body> {
        const CHUNK: u64 = 256 << 10;
        let found = self.get(digest).await?;
        let GetResultPayload::File(file, _) = found.payload else {
            return Ok(Body::from_stream(found.into_stream()));
        };
        // The store's own stream changes threads for every 8 KiB.
        let next = |mut file: std::fs::File| async {
            let read = move || {
                let mut chunk = Vec::with_capacity(CHUNK as usize);
                let length = file.by_ref().take(CHUNK).read_to_end(&mut chunk)?;
                std::io::Result::Ok((length > 0).then_some((chunk, file)))
            };
            tokio::task::spawn_blocking(read).await?
        };
        Ok(Body::from_stream(futures_util::stream::try_unfold(file, next)))
    }

    pub async fn read(&self, digest: Digest) -> ApiResult<Bytes> {
        let Some(folder) = &self.folder else {
            let bytes = self.get(digest).await?.bytes().await.map_err(failed)?;
            return blocking(move || require_intact(bytes, digest)).await;
        };
        // The store would change threads twice, and each time costs more than reading a usual archive.
        let path = folder.path_to_filesystem(&key(digest)).map_err(failed)?;
        #[cfg(target_os = "linux")]
        if let Some(bytes) = read_without_waiting(&path).filter(|bytes| Digest::of(bytes) == digest)
        {
            return Ok(bytes.into());
        }
        blocking(move || match std::fs::read(&path) {
            Ok(bytes) => require_intact(bytes.into(), digest),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
                Err(lacking(format!("`{}` was not found", path.display())))
            }
            Err(error) => Err(out_of_reach(format!("`{}`: {error}", path.display()))),
        })
        .await
    }
}

/// As much of a small file as the kernel has in memory.
#[cfg(target_os = "linux")]
fn read_without_waiting(path: &std::path::Path) -> Option<Vec<u8>> {
    use rustix::fs::{CWD, Mode, OFlags, ResolveFlags};
    const SMALL: usize = 64 << 10;
    let file = rustix::fs::openat2(CWD, path, OFlags::CLOEXEC, Mode::empty(), ResolveFlags::CACHED)
        .ok()?;
    let size =
        rustix::fs::fstat(&file).ok()?.st_size.try_into().ok().filter(|size| *size <= SMALL)?;
    let mut bytes = vec![0; size];
    let buffers = &mut [std::io::IoSliceMut::new(&mut bytes)];
    let read = rustix::io::preadv2(&file, buffers, 0, rustix::io::ReadWriteFlags::NOWAIT).ok()?;
    bytes.truncate(read);
    Some(bytes)
}

fn require_intact(bytes: Bytes, digest: Digest) -> ApiResult<Bytes> {
    if Digest::of(&bytes) == digest {
        return Ok(bytes);
    }
    Err(Code::Internal
        .error("this release's archive is damaged in the registry's storage")
        .hint("its operator can run `toscapkg admin fsck`")
        .because(format!("{digest} has another hash")))
}
