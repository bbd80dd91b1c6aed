//! Opens and migrates the database. All that differs between Postgres and SQLite at the start is here.

use std::str::FromStr;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use sqlx::migrate::MigrateError;
use sqlx::pool::PoolOptions;
use sqlx::postgres::PgConnectOptions;
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqliteSynchronous};
use sqlx::{ConnectOptions, Connection, Executor, PgConnection, PgPool, SqlitePool};

use super::migrations;
use crate::config::Storage;
use crate::error::StartError;

#[derive(Clone)]
pub enum Pool {
    Postgres(PostgresPool),
    Sqlite(SqlitePool),
}

#[derive(Clone)]
pub struct PostgresPool {
    pub pool: PgPool,
    /// No pooler, such as PgBouncer, stands before the server.
    pub is_direct: bool,
    pub encoding: Arc<str>,
    /// Connections from before this moment are not used again.
    renewed_at: Arc<Mutex<Instant>>,
}

impl PostgresPool {
    /// After a failover, a connection may lead to a server that will stay read-only.
    pub fn renew_connections(&self) {
        *self.renewed_at.lock().unwrap_or_else(PoisonError::into_inner) = Instant::now();
    }
}

fn cannot_open(error: impl std::fmt::Display) -> StartError {
    StartError(format!("cannot open the database: {error}"))
}

fn cannot_migrate(error: MigrateError) -> StartError {
    const INSUFFICIENT_PRIVILEGE: &str = "42501";
    StartError(match &error {
        MigrateError::VersionMissing(version) => format!(
            "the database has schema version {version}, which a later toscapkg wrote: upgrade toscapkg"
        ),
        MigrateError::Execute(sqlx::Error::Database(cause))
        | MigrateError::ExecuteMigration(sqlx::Error::Database(cause), _)
            if cause.code().as_deref() == Some(INSUFFICIENT_PRIVILEGE) =>
        {
            format!(
                "cannot migrate the database ({cause}): the role must own it, as after `ALTER DATABASE name OWNER TO role`"
            )
        }
        _ => format!("cannot migrate the database: {error}"),
    })
}

fn pool_options<D: sqlx::Database>(connections: u32) -> PoolOptions<D> {
    PoolOptions::new()
        .max_connections(connections)
        .acquire_timeout(Duration::from_secs(3))
        .idle_timeout(Duration::from_secs(60))
        .test_before_acquire(false)
}

pub async fn open(storage: &Storage) -> Result<Pool, StartError> {
    match storage.database_url.as_deref() {
        Some(url) if url.starts_with("postgres") => postgres(url).await.map(Pool::Postgres),
        Some(url) if url.starts_with("sqlite:") => {
            sqlite(SqliteConnectOptions::from_str(url).map_err(cannot_open)?).await
        }
        Some(_) => {
            Err(StartError("the database URL must start with `postgres://` or `sqlite:`".into()))
        }
        None => {
            let data = &storage.data;
            std::fs::create_dir_all(data).map_err(|error| {
                StartError(format!("cannot create `{}`: {error}", data.display()))
            })?;
            let options = SqliteConnectOptions::new().filename(storage.sqlite_file());
            sqlite(options.create_if_missing(true)).await
        }
    }
}

async fn sqlite(options: SqliteConnectOptions) -> Result<Pool, StartError> {
    let options = options
        .busy_timeout(Duration::from_secs(30))
        .journal_mode(SqliteJournalMode::Wal)
        .synchronous(SqliteSynchronous::Full)
        // A removed release's description may be the secret that leaked.
        .pragma("secure_delete", "ON");
    // SQLite does not keep two processes from migrating at once.
    let lock = std::fs::File::create(options.get_filename().with_added_extension("lock"));
    let _turn = lock.ok().filter(|file| file.lock().is_ok());
    let mut connection = options.connect().await.map_err(cannot_open)?;
    migrations::sqlite().run(&mut connection).await.map_err(cannot_migrate)?;
    connection.close().await.ok();
    Ok(Pool::Sqlite(pool_options(6).connect_lazy_with(options)))
}

async fn postgres(url: &str) -> Result<PostgresPool, StartError> {
    // PgBouncer refuses `extra_float_digits`, and no column holds a float.
    let options = PgConnectOptions::from_str(url).map_err(cannot_open)?.extra_float_digits(None);
    // A named statement would not follow us from one of a pooler's connections to the next.
    let unnamed = options.clone().statement_cache_capacity(0);
    // A pool would keep trying, and then report only that it timed out.
    let mut connection = unnamed.connect().await.map_err(cannot_open)?;
    let (is_direct, encoding) = migrate_postgres(&mut connection).await.map_err(cannot_migrate)?;
    connection.close().await.ok();
    let renewed_at = Arc::new(Mutex::new(Instant::now()));
    let renewal = renewed_at.clone();
    let pool = pool_options(16)
        .before_acquire(move |connection: &mut PgConnection, metadata| {
            let since = renewal.lock().unwrap_or_else(PoisonError::into_inner).elapsed();
            let was_just_used = metadata.idle_for < Duration::from_secs(1);
            Box::pin(async move {
                Ok(metadata.age <= since && (was_just_used || connection.ping().await.is_ok()))
            })
        })
        .connect_lazy_with(if is_direct { options } else { unnamed });
    Ok(PostgresPool { pool, is_direct, encoding: encoding.into(), renewed_at })
}

/// Also finds out whether the connection is direct, and the database's encoding.
async fn migrate_postgres(connection: &mut PgConnection) -> Result<(bool, String), MigrateError> {
    // One transaction with a lock of its own: behind a pooler, a session's lock would never be given back.
    let mut transaction = connection.begin().await?;
    let lock = "SET LOCAL client_min_messages = error; SELECT pg_advisory_xact_lock(8750)";
    transaction.execute(lock).await?;
    migrations::postgres().set_locking(false).run(&mut *transaction).await?;
    // We send both settings as we connect. Only a direct connection shows them as the client's.
    let facts = sqlx::query_as(
        "SELECT bool_and(source = 'client'), current_setting('server_encoding')
         FROM pg_settings WHERE name IN ('DateStyle', 'TimeZone')",
    );
    let facts = facts.fetch_one(&mut *transaction).await?;
    transaction.commit().await?;
    Ok(facts)
}
