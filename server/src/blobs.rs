//! The CSARs, in a folder or an S3 bucket, each under the hash of its bytes.

use std::sync::Arc;

use bytes::Bytes;
use object_store::aws::AmazonS3Builder;
use object_store::local::LocalFileSystem;
use object_store::path::Path;
use object_store::prefix::PrefixStore;
use object_store::{GetResult, ObjectStore, ObjectStoreExt, RetryConfig};
use package::Digest;

use crate::config::Storage;
use crate::error::{ApiError, ApiResult, Code, StartError};

#[derive(Clone)]
pub struct Blobs(Arc<dyn ObjectStore>);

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
        Code::Internal
            .error("the registry's storage lacks this release's archive")
            .hint("its operator can run `toscapkg admin fsck`")
            .because(error)
    } else {
        Code::Unavailable
            .error("the registry cannot reach its package storage")
            .hint("try again shortly")
            .because(error)
    }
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
            return Ok(Self(Arc::new(
                LocalFileSystem::new_with_prefix(&folder)
                    .map_err(|error| cannot(&error))?
                    .with_fsync(true),
            )));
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
        Ok(Self(Arc::new(PrefixStore::new(store, url.path().trim_matches('/')))))
    }

    /// The file appears whole or not at all.
    pub async fn put(&self, digest: Digest, bytes: Bytes) -> ApiResult<()> {
        self.0.put(&key(digest), bytes.into()).await.map(drop).map_err(failed)
    }

    /// So that a wrong bucket or key shows at the start, and not at the first publish.
    pub async fn probe(&self) -> Result<(), StartError> {
        self.0.put(&Path::from("probe"), Bytes::new().into()).await.map(drop).map_err(|error| {
            StartError(format!("cannot write to the bucket (check `--packages-url` and the AWS_* variables): {error}"))
        })
    }

    pub async fn get(&self, digest: Digest) -> ApiResult<GetResult> {
        self.0.get(&key(digest)).await.map_err(failed)
    }

    pub async fn read(&self, digest: Digest) -> ApiResult<Bytes> {
        let bytes = self.get(digest).await?.bytes().await.map_err(failed)?;
        let damaged = || {
            Code::Internal
                .error("this release's archive is damaged in the registry's storage")
                .because(format!("{digest} has another hash"))
        };
        if Digest::of(&bytes) == digest {
            Ok(bytes)
        } else {
            Err(damaged().hint("its operator can run `toscapkg admin fsck`"))
        }
    }
}
