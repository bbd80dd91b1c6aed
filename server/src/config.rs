use std::net::{Ipv4Addr, SocketAddr};
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use url::Url;

/// Where a registry keeps what it stores.
#[derive(Clone)]
pub struct Storage {
    /// Holds whatever the two URLs do not.
    pub data: PathBuf,
    /// `None` is SQLite, in `data`.
    pub database_url: Option<String>,
    /// `s3://BUCKET/PREFIX`. `None` is a folder in `data`.
    pub packages_url: Option<Url>,
}

impl Storage {
    pub(crate) fn sqlite_file(&self) -> PathBuf {
        self.data.join("registry.sqlite")
    }
}

#[derive(Clone)]
pub struct Config {
    pub storage: Storage,
    pub public_url: Option<Url>,
    /// Reading needs a token too.
    pub private: bool,
    pub limits: package::Limits,
    /// For all caches together.
    pub cache_bytes: u64,
    /// For each account.
    pub concurrent_uploads: NonZeroU32,
    /// For each account that is not an admin.
    pub publishes_per_minute: NonZeroU32,
    /// For each client address.
    pub failed_logins_per_minute: NonZeroU32,
    /// For each pause in an upload or a download, and for any reply but an upload's.
    pub timeout: Duration,
    /// The client's address is the last in `X-Forwarded-For`.
    pub behind_proxy: bool,
    /// Also log the requests that the cache answers.
    pub access_log: bool,
}

impl Config {
    /// The budget: room for the caches or the largest program, and for work on it.
    pub(crate) fn memory(&self) -> u64 {
        self.limits.language.weight.max(self.cache_bytes).saturating_add(128 << 20).min(1 << 60)
    }

    /// Never from a request's `Host`, which a client could forge.
    pub(crate) fn url(&self, mut address: SocketAddr) -> String {
        if address.ip().is_unspecified() {
            address.set_ip(Ipv4Addr::LOCALHOST.into());
        }
        self.public_url.as_ref().map_or_else(
            || format!("http://{address}"),
            |url| url.as_str().trim_end_matches('/').to_owned(),
        )
    }

    /// The path under which the registry is served: empty, or such as `/registry`.
    pub(crate) fn base_path(&self) -> &str {
        self.public_url.as_ref().map_or("", |url| url.path().trim_end_matches('/'))
    }
}
