//! What every request shares.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, timeout_at};

use crate::blobs::Blobs;
use crate::budget::Budget;
use crate::catalog::Catalog;
use crate::error::{ApiError, ApiResult, Cause, StartError};
use crate::library::Library;
use crate::store::Database;
use crate::workers::Workers;
use crate::{Config, auth, http, metrics, pages, publish};

pub struct Registry {
    pub config: Config,
    /// With no final slash. Every absolute URL starts with it.
    pub url: String,
    pub database: Database,
    pub blobs: Blobs,
    pub budget: Budget,
    pub catalog: Catalog,
    pub library: Library,
    pub replies: http::ReplyCache,
    pub compressor: http::Compressor,
    pub diagrams: pages::Diagrams,
    pub gate: auth::Gate,
    pub uploads: publish::Uploads,
    pub metrics: metrics::Metrics,
    /// The requests that found too little memory try again one at a time, in order.
    short_of_memory: tokio::sync::Mutex<()>,
}

impl Registry {
    pub async fn open(config: Config, address: SocketAddr) -> Result<Self, StartError> {
        let database = Database::open(&config.storage).await?;
        database.require_unicode()?;
        let blobs = Blobs::open(&config.storage)?;
        blobs.require_writable().await?;
        let budget = Budget::new(config.memory(), Arc::new(Workers::new()?));
        let cache_bytes = config.cache_bytes;
        Ok(Self {
            url: config.url(address),
            catalog: Catalog::open(database.clone(), budget.clone(), cache_bytes / 8).await?,
            library: Library::new(blobs.clone(), budget.clone(), config.limits, cache_bytes / 2),
            replies: http::ReplyCache::new(cache_bytes / 32 * 9),
            compressor: http::Compressor::new(budget.clone(), cache_bytes / 16, config.timeout / 3),
            diagrams: pages::Diagrams::new(budget.clone(), cache_bytes / 32, config.timeout / 3),
            gate: auth::Gate::new(&config),
            uploads: publish::Uploads::new(&config),
            metrics: metrics::Metrics::new(),
            short_of_memory: Default::default(),
            config,
            database,
            blobs,
            budget,
        })
    }

    /// Runs `attempt` until it finds the memory that it needs, or the time limit nears.
    pub async fn with_memory<T, F: Future<Output = ApiResult<T>>>(
        &self,
        attempt: impl Fn() -> F,
    ) -> ApiResult<T> {
        let (deadline, mut turn) = (Instant::now() + self.config.timeout * 2 / 3, None);
        loop {
            let bytes = match attempt().await {
                Err(ApiError { cause: Some(Cause::Shortage(bytes)), .. }) => bytes,
                other => return other,
            };
            let wait = async {
                if turn.is_none() {
                    turn = Some(self.short_of_memory.lock().await);
                }
                self.make_room(bytes).await;
            };
            timeout_at(deadline, wait).await.map_err(|_| ApiError::shortage(bytes))?;
        }
    }

    async fn make_room(&self, bytes: u64) {
        const PAUSE: Duration = Duration::from_millis(20);
        for pauses in 0.. {
            if !self.budget.has_room(bytes, 0) {
                self.library.forget_unused();
            }
            tokio::time::sleep(PAUSE).await;
            if self.budget.has_room(bytes, 0) {
                return;
            }
            // Warm reads depend on these caches, so they go last, and only if that is enough.
            let cached = self.replies.weight() + self.compressor.weight() + self.catalog.weight();
            if pauses >= 50 && self.budget.has_room(bytes, cached) {
                self.replies.clear();
                self.compressor.clear();
                self.catalog.clear();
            }
        }
    }
}
