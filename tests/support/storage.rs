//! A registry's storage, which outlives its servers and may be shared by several.

use std::path::PathBuf;

use sqlx::{AssertSqlSafe, Connection, SqliteConnection};

use super::csars::Upload;
use super::postgres::{Postgres, sql};
use super::registry::{ADMIN_TOKEN, Answer, request};
use super::{Engine, Registry, User};

pub struct Storage {
    folder: tempfile::TempDir,
    pub database_url: Option<String>,
}

impl Storage {
    pub fn new(engine: Engine) -> Self {
        Self::on((engine == Engine::Postgres).then(|| Postgres::shared().create_database()))
    }

    pub fn on(database_url: Option<String>) -> Self {
        Self { folder: tempfile::tempdir().unwrap(), database_url }
    }

    pub fn data(&self) -> PathBuf {
        self.folder.path().to_owned()
    }

    pub fn operator(&self) -> User {
        User::new()
            .with("TOSCAPKG_ADMIN_TOKEN", ADMIN_TOKEN)
            .with("TOSCAPKG_DATA", self.data().to_str().unwrap())
            .with("DATABASE_URL", self.database_url.as_deref().unwrap_or_default())
    }

    pub fn serve(&self) -> Registry {
        Registry::start_as(self.operator(), &[])
    }

    /// Runs SQL behind the registry's back.
    pub fn execute(&self, statements: &str) {
        if let Some(url) = &self.database_url {
            return drop(sql(url, statements));
        }
        let url = format!("sqlite://{}/registry.sqlite?mode=rwc", self.data().display());
        tokio::runtime::Runtime::new().unwrap().block_on(async {
            let mut connection = SqliteConnection::connect(&url).await.unwrap();
            sqlx::raw_sql(AssertSqlSafe(statements)).execute(&mut connection).await.unwrap();
            connection.close().await.unwrap();
        });
    }

    /// Runs `admin fsck`, which must find no fault, and gives the number of releases.
    #[track_caller]
    pub fn verified_releases(&self) -> usize {
        self.operator().sh("admin fsck --format json").ok().json()["checked"].as_u64().unwrap()
            as usize
    }
}

impl Upload {
    /// As the admin, to a server that may be gone.
    pub fn try_send(&self, url: &str) -> Result<Answer, ureq::Error> {
        let token = format!("Bearer {ADMIN_TOKEN}");
        request("PUT", &format!("{url}{}", self.path), &[("authorization", &token)], &self.bytes)
    }

    pub fn send(&self, registry: &Registry) -> Answer {
        registry.put(&self.path, &self.bytes)
    }

    /// It must be there whole, or not at all.
    #[track_caller]
    pub fn is_on(&self, registry: &Registry) -> bool {
        let resolved = registry.get(&format!("/api/v1/resolve?profile={}", self.id));
        let download = registry.get(&self.path).is(resolved.status);
        if resolved.status == 404 {
            return false;
        }
        assert!(download.is(200).body == self.bytes, "{} has other bytes", self.id);
        true
    }
}

/// Waits for what must come to hold.
#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let deadline = std::time::Instant::now() + std::time::Duration::from_secs(120);
    while !holds() {
        assert!(std::time::Instant::now() < deadline, "it never came to hold");
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
}
