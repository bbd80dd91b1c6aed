//! Takes in a release. Nothing that the client computed is trusted.
//!
//! The archive is stored before its row is committed, so a release that shows is always whole.

mod inspect;
pub mod origin;
mod rights;
mod rules;

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::FutureExt;
use package::api::{Access, PublishStatus, Published};
use package::mirror::Origin;
use package::verdict::Verdict;
use package::{Csar, Digest, ReleaseId, ReleaseInfo};
pub use rules::require_no_overlap;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::timeout;

use crate::auth::Caller;
use crate::error::{ApiResult, Code, StartError};
use crate::family::{Family, touched};
use crate::store::audit::Change;
use crate::store::{self, releases};
use crate::work::{blocking, free};
use crate::{Config, Registry, search};

#[derive(Default, serde::Deserialize, utoipa::IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct Options {
    /// Give the verdict, and store nothing.
    pub dry_run: bool,
    /// Accept a breaking change under the same major version, and record that.
    pub allow_breaking: bool,
    /// With an admin token: the release is mirrored, and this is its `Origin`, as JSON.
    #[serde(deserialize_with = "from_json")]
    #[param(value_type = Option<String>)]
    pub origin: Option<Origin>,
}

fn from_json<'de, D: serde::Deserializer<'de>>(text: D) -> Result<Option<Origin>, D::Error> {
    let text: String = serde::Deserialize::deserialize(text)?;
    serde_json::from_str(&text).map_err(serde::de::Error::custom)
}

/// Work on up to so many bytes is over in a moment.
const SMALL: u64 = 1 << 20;

/// If storing takes longer, the write lock is given up until it is done.
const LONGEST_QUICK_STORE: Duration = Duration::from_millis(200);

pub struct Uploads {
    slots: Semaphore,
    /// Threads that give way to those which answer reads.
    background: rayon::ThreadPool,
}

impl Uploads {
    pub fn new(config: &Config) -> Result<Self, StartError> {
        // A low priority does not help while a thread is in the kernel, so one core is left for reads.
        let threads =
            std::thread::available_parallelism().map_or(1, |cores| (cores.get() - 1).max(1));
        let background = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .stack_size(8 << 20)
            .start_handler(|_| {
                // Elsewhere the priority is the whole process's.
                #[cfg(target_os = "linux")]
                rustix::process::setpriority_process(None, 19).ok();
            });
        let background = background
            .build()
            .map_err(|error| StartError(format!("cannot start threads: {error}")))?;
        Ok(Self { slots: Semaphore::new(config.concurrent_uploads.get() as usize), background })
    }

    /// Freeing a large model takes long enough to hold up reads.
    fn discard(&self, bytes: u64, model: impl Send + 'static) {
        if bytes > SMALL {
            self.background.spawn(move || free(model));
        }
    }

    /// Held from before the body is read, so it bounds the memory that uploads take.
    pub async fn slot(&self, patience: Duration) -> ApiResult<SemaphorePermit<'_>> {
        let busy = || {
            Code::Unavailable
                .error("the registry is at its limit of concurrent uploads")
                .retry_after(Duration::ZERO)
        };
        timeout(patience, self.slots.acquire()).await.ok().and_then(Result::ok).ok_or_else(busy)
    }
}

impl Registry {
    /// Small work must not queue behind large work, which must not hold up reads.
    async fn compute<T: Send + 'static>(
        self: &Arc<Self>,
        bytes: u64,
        work: impl FnOnce() -> ApiResult<T> + Send + 'static,
    ) -> ApiResult<T> {
        let registry = self.clone();
        blocking(
            move || {
                if bytes <= SMALL { work() } else { registry.uploads.background.install(work) }
            },
        )
        .await
    }

    pub(crate) async fn publish(
        self: &Arc<Self>,
        caller: &Caller,
        id: &ReleaseId,
        bytes: Bytes,
        options: Options,
    ) -> ApiResult<Published> {
        if let Some(origin) = &options.origin {
            caller.require(Access::Admin)?;
            origin::require_well_formed(origin)?;
        }
        let limits = self.config.limits;
        let verify = self.compute(bytes.len() as u64 * 8, move || {
            Ok((Csar::verify(bytes.clone(), &limits)?, Digest::of(&bytes)))
        });
        let look_up = async {
            self.catalog.sync().await?;
            self.catalog.cached_family(&id.name).await
        };
        let (verified, family) = tokio::join!(verify, look_up);
        let ((csar, archive_digest), family) = (verified?, family?);
        let outcome = self.take_in(caller, id, &family, (&csar, archive_digest), options).await;
        self.uploads.discard(csar.yaml_bytes, csar);
        outcome
    }

    async fn take_in(
        self: &Arc<Self>,
        caller: &Caller,
        id: &ReleaseId,
        family: &Family,
        (csar, archive_digest): (&Csar, Digest),
        options: Options,
    ) -> ApiResult<Published> {
        if csar.release.id() != *id {
            return Err(Code::InvalidPackage
                .error(format!("the archive is {}, and was sent as {id}", csar.release.id())));
        }
        rights::require_name(self, caller, &csar.release.manifest, family).await?;
        if rules::is_repeat(self, &csar.release, family).await? {
            return Ok(self.published(csar, PublishStatus::Unchanged, None));
        }
        if options.origin.is_none() {
            rights::signing_key(&self.database.pool, caller, &csar.signer).await?;
        }
        let inspection = inspect::inspect(self, csar).await?;
        let mut info = ReleaseInfo {
            summary: inspection.summary.clone(),
            publisher: caller.account.name.clone(),
            signer: csar.signer.fingerprint(),
            published_at: store::now(),
            size: csar.bytes.len() as u64,
            archive_digest,
            standing: rights::standing(self, caller, &csar.release.manifest).await?,
            allowed_breaking: false,
            mirrored: false,
            yanked: false,
            deprecated: None,
            compromised: false,
        };
        if let Some(origin) = &options.origin {
            info = origin::apply(self, csar, origin, info).await?;
        }
        let outcome = self.admit(caller, csar, &mut info, &inspection, options).await;
        self.uploads.discard(inspection.yaml_bytes, inspection);
        outcome
    }

    /// Judged once without the write lock, and again under it. If the version before has changed by then, it starts over.
    async fn admit(
        self: &Arc<Self>,
        caller: &Caller,
        csar: &Csar,
        info: &mut ReleaseInfo,
        inspection: &inspect::Inspection,
        options: Options,
    ) -> ApiResult<Published> {
        let id = info.id();
        let store = self.blobs.put(info.archive_digest, csar.bytes.clone()).shared();
        loop {
            let baseline = rules::baseline(info, &*self.catalog.cached_family(&id.name).await?);
            let verdict = inspect::verdict(self, baseline.as_ref(), inspection).await?;
            let breaking = verdict.as_ref().filter(|verdict| verdict.forbids(&id.version));
            // Its source has judged a mirrored release, against versions that may not be here.
            if !info.mirrored {
                if let Some(verdict) = breaking.filter(|_| !options.allow_breaking) {
                    let (message, details, hint) = verdict.refusal(&id);
                    return Err(Code::BreakingChange.error(message).details(details).hint(hint));
                }
                info.allowed_breaking = breaking.is_some();
            }
            require_no_overlap(self, info).await?;
            if options.dry_run {
                return Ok(self.published(csar, PublishStatus::WouldPublish, verdict));
            }
            // Other writers must not wait for slow storage.
            if !self.blobs.is_quick(info.size) {
                store.clone().await?;
            }
            let mut write = self.database.write().await?;
            self.catalog.sync_before(write.generation).await?;
            let family = self.catalog.cached_family(&id.name).await?;
            rights::require_name(self, caller, &csar.release.manifest, &family).await?;
            if rules::is_repeat(self, &csar.release, &family).await? {
                return Ok(self.published(csar, PublishStatus::Unchanged, None));
            }
            if rules::baseline(info, &family) != baseline {
                continue;
            }
            require_no_overlap(self, info).await?;
            let mut detail = format!("{}, signed by {}", info.digest, info.signer);
            if info.mirrored {
                origin::require_foreign_name(csar, &family)?;
                info.compromised |=
                    store::keys::is_compromised_at_source(&mut write, &info.signer).await?;
                detail += &format!(", published by {}", info.publisher);
            } else if let Some(key) =
                rights::signing_key(write.connection(), caller, &csar.signer).await?
            {
                store::keys::insert(&mut write, &key).await?;
                detail += ", which is registered now";
            }
            if info.allowed_breaking {
                detail += ", with --allow-breaking";
            }
            let record = async {
                releases::insert(&mut write, info).await?;
                search::record(&mut write, info, &family, &inspection.index).await
            };
            let (stored, recorded) =
                tokio::join!(timeout(LONGEST_QUICK_STORE, store.clone()), record);
            let Ok(stored) = stored else {
                drop(write);
                store.clone().await?;
                continue;
            };
            stored.and(recorded)?;
            let (account, generation) = (&caller.account.name, write.generation);
            write
                .commit(Change {
                    account,
                    action: if info.mirrored { "mirror" } else { "publish" },
                    subject: id.to_string(),
                    detail,
                    touched: touched(info),
                })
                .await?;
            self.catalog.follow_publish(generation, &family, info).await;
            self.metrics.published.inc();
            return Ok(self.published(csar, PublishStatus::Published, verdict));
        }
    }

    fn published(&self, csar: &Csar, status: PublishStatus, verdict: Option<Verdict>) -> Published {
        let (id, release) = (csar.release.id(), &csar.release);
        let url = format!("{}/profiles/{}", self.url, id.url_path());
        Published {
            name: id.name,
            version: id.version,
            kind: release.manifest.kind,
            digest: release.digest,
            status,
            url,
            verdict,
        }
    }
}
