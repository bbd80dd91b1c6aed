//! Receives uploads. One that trickles in holds up only its own account's, and takes no memory.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use axum::body::Body;
use http_body_util::BodyExt;
use package::archive::Source;
use rustc_hash::FxHashMap;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;
use tower_http::timeout::{TimeoutBody, TimeoutError};

use crate::blobs;
use crate::error::{ApiResult, Code};
use crate::{Config, Registry};

const LONGEST_UPLOAD: Duration = Duration::from_secs(600);

pub struct Uploads {
    slots_per_account: usize,
    slots: Mutex<FxHashMap<String, Arc<Semaphore>>>,
    large_turn: Arc<Semaphore>,
}

async fn acquire(
    slots: Arc<Semaphore>,
    patience: Duration,
    limit: &str,
) -> ApiResult<OwnedSemaphorePermit> {
    let busy = || Code::Unavailable.error(limit).retry_after(Duration::ZERO);
    timeout(patience, slots.acquire_owned()).await.ok().and_then(Result::ok).ok_or_else(busy)
}

impl Uploads {
    pub fn new(config: &Config) -> Self {
        Self {
            slots_per_account: config.concurrent_uploads.get() as usize,
            slots: Mutex::default(),
            large_turn: Arc::new(Semaphore::new(1)),
        }
    }

    /// Held from before the body is read until the upload is answered.
    pub async fn slot(&self, account: &str, patience: Duration) -> ApiResult<OwnedSemaphorePermit> {
        let own = {
            let mut all = self.slots.lock().unwrap_or_else(PoisonError::into_inner);
            let new = || Arc::new(Semaphore::new(self.slots_per_account));
            all.entry(account.to_owned()).or_insert_with(new).clone()
        };
        acquire(own, patience, "this account is at its limit of concurrent uploads").await
    }

    /// Each upload in a batch takes a slot too, so batches have their own. No account's name has a space.
    pub async fn batch_slot(
        &self,
        account: &str,
        patience: Duration,
    ) -> ApiResult<OwnedSemaphorePermit> {
        self.slot(&format!("{account} batches"), patience).await
    }

    pub(super) async fn large_turn(&self) -> ApiResult<OwnedSemaphorePermit> {
        let limit = "the registry is at its limit of one very large upload at a time";
        acquire(self.large_turn.clone(), LONGEST_UPLOAD / 2, limit).await
    }
}

impl Registry {
    /// `check_size` refuses a body that has grown too large.
    pub(crate) async fn receive(
        &self,
        body: Body,
        check_size: impl Fn(u64) -> ApiResult<()>,
    ) -> ApiResult<Source> {
        let pause = self.config.timeout;
        let stalled = || {
            let limits =
                format!("the upload paused for over {pause:?}, or took over {LONGEST_UPLOAD:?}");
            Code::Timeout.error(limits)
        };
        let receive = async {
            let (mut body, mut spool) =
                (std::pin::pin!(TimeoutBody::new(pause, body)), self.blobs.spool());
            while let Some(frame) = body.frame().await {
                let frame = frame.map_err(|error| match error.downcast_ref() {
                    Some(TimeoutError { .. }) => stalled(),
                    None => Code::BadRequest.error("the upload was cut off"),
                })?;
                let data = frame.into_data().unwrap_or_default();
                check_size(spool.size() + data.len() as u64)?;
                spool.write(&data).await.map_err(blobs::failed)?;
            }
            spool.finish().await.map_err(blobs::failed)
        };
        timeout(LONGEST_UPLOAD, receive).await.map_err(|_| stalled())?
    }
}
