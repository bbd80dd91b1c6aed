//! The registry, as a library. `docs/architecture.md` follows one publish and one import through it.

mod api;
mod auth;
mod blobs;
mod budget;
mod cache;
mod catalog;
mod config;
mod error;
mod http;
mod library;
pub mod maintenance;
mod metrics;
mod pages;
mod publish;
mod registry;
mod reindex;
mod resolve;
mod retire;
mod routes;
mod search;
mod store;
mod workers;

use std::sync::Arc;
use std::time::Duration;

pub use config::{Config, Storage};
pub use error::StartError;
use registry::Registry;
use tokio::net::TcpListener;
use tokio::time::timeout;

/// A registry that is migrated and ready to serve.
#[derive(Clone)]
pub struct Server(Arc<Registry>);

impl Server {
    /// `address` is where it will listen.
    pub async fn open(config: Config, address: std::net::SocketAddr) -> Result<Self, StartError> {
        // Large archives are read from their files, and a closure may have a thousand.
        #[cfg(unix)]
        {
            use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
            let maximum = getrlimit(Resource::Nofile).maximum;
            setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum }).ok();
        }
        Ok(Self(Arc::new(Registry::open(config, address).await?)))
    }

    pub fn url(&self) -> &str {
        &self.0.url
    }

    /// Creates the first admin, with `token` or else a new one, which it gives back. Later it does nothing.
    pub async fn bootstrap(&self, token: Option<&str>) -> Result<Option<String>, StartError> {
        Ok(store::accounts::bootstrap(&self.0.database, token).await?)
    }

    pub async fn accepts(&self, token: &str) -> Result<bool, StartError> {
        Ok(store::tokens::find(&self.0.database, token)
            .await?
            .is_some_and(|found| auth::is_current(&found.token)))
    }

    /// An admin token for whoever can open the database anyway.
    pub async fn operator_token(
        &self,
        expires_in_seconds: Option<u32>,
    ) -> Result<String, StartError> {
        Ok(store::tokens::for_operator(&self.0.database, expires_in_seconds).await?)
    }

    /// Serves until `shutdown`, and then lets the requests in flight finish.
    pub async fn run(self, listener: TcpListener, shutdown: impl Future<Output = ()>) {
        let upkeep = tokio::spawn(keep_up(self.0.clone()));
        let reindexing = tokio::spawn(reindex::run(self.0.clone()));
        http::serve(self.0.clone(), routes::all(&self.0), listener, shutdown).await;
        upkeep.abort();
        reindexing.abort();
        timeout(Duration::from_secs(2), self.0.database.close()).await.ok();
    }
}

async fn keep_up(registry: Arc<Registry>) {
    let mut ticks = tokio::time::interval(catalog::POLL_INTERVAL);
    ticks.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
    let mut purged_at = registry.catalog.purged_at();
    loop {
        ticks.tick().await;
        // Requests find out by themselves that the database is away.
        // A connection may also hang, as after a failover, and the next look takes another.
        timeout(catalog::LONGEST_POLL, registry.catalog.sync()).await.ok();
        // A removed release's bytes must not linger in memory, or in a file that is held open.
        if std::mem::replace(&mut purged_at, registry.catalog.purged_at()) != purged_at {
            registry.replies.clear();
            registry.compressor.clear();
            registry.library.clear();
            registry.diagrams.clear();
        }
        registry.library.expire();
        registry.gate.expire();
    }
}
