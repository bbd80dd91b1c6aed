//! The registry, as a library. `docs/architecture.md` follows one publish and one import through it.

mod api;
mod auth;
mod batches;
mod blobs;
mod catalog;
mod config;
mod error;
mod family;
mod http;
mod library;
pub mod maintenance;
mod metrics;
mod pages;
mod publish;
mod resolve;
mod search;
mod store;
mod work;

use std::sync::Arc;

pub use config::{Config, Storage};
pub use error::StartError;
use tokio::net::TcpListener;

/// What every request shares.
struct Registry {
    config: Config,
    /// With no final slash. Every absolute URL starts with it.
    url: String,
    database: store::Database,
    blobs: blobs::Blobs,
    catalog: catalog::Catalog,
    library: library::Library,
    dependents: pages::Dependents,
    gate: auth::Gate,
    uploads: publish::Uploads,
    metrics: metrics::Metrics,
}

/// A registry that is migrated and ready to serve.
#[derive(Clone)]
pub struct Server(Arc<Registry>);

impl Server {
    /// `address` is where it will listen.
    pub async fn open(config: Config, address: std::net::SocketAddr) -> Result<Self, StartError> {
        let database = store::Database::open(&config.storage).await?;
        let blobs = blobs::Blobs::open(&config.storage)?;
        if config.storage.packages_url.is_some() {
            blobs.probe().await?;
        }
        let registry = Registry {
            url: config.url(address),
            catalog: catalog::Catalog::open(database.clone(), config.cache_bytes / 8).await?,
            library: library::Library::new(blobs.clone(), config.limits, config.cache_bytes / 2),
            dependents: pages::Dependents::default(),
            gate: auth::Gate::new(&config),
            uploads: publish::Uploads::new(&config)?,
            metrics: metrics::Metrics::new(),
            config,
            database,
            blobs,
        };
        Ok(Self(Arc::new(registry)))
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
        let registry = self.0.clone();
        let upkeep = tokio::spawn(async move {
            let mut ticks = tokio::time::interval(catalog::POLL_INTERVAL);
            ticks.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
            loop {
                ticks.tick().await;
                // Requests find out by themselves that the database is away.
                // A connection may also hang, as after a failover, and the next look takes another.
                tokio::time::timeout(catalog::LONGEST_POLL, registry.catalog.sync()).await.ok();
                registry.library.expire();
                registry.gate.expire();
            }
        });
        http::serve(self.0.clone(), listener, shutdown).await;
        upkeep.abort();
        tokio::time::timeout(std::time::Duration::from_secs(2), self.0.database.pool.close())
            .await
            .ok();
    }
}
