//! The database. Each query is written once, for Postgres and SQLite alike.

pub mod accounts;
pub mod audit;
pub mod keys;
pub mod releases;
pub mod tokens;

use std::sync::Arc;
use std::time::Duration;

use sqlx::any::{AnyArguments, AnyConnectOptions, AnyPoolOptions};
use sqlx::migrate::{MigrateError, Migrator};
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{
    Any, AnyConnection, AnyPool, Arguments, AssertSqlSafe, Connection, Executor, Transaction,
};
use tokio::sync::{Mutex, OwnedMutexGuard};

use crate::config::Storage;
use crate::error::{ApiError, ApiResult, StartError};

static POSTGRES: Migrator = sqlx::migrate!("../migrations/postgres");
static SQLITE: Migrator = sqlx::migrate!("../migrations/sqlite");

#[derive(Clone)]
pub struct Database {
    pub pool: AnyPool,
    /// Writers wait here, so that they do not use up the connections while they wait for the row lock.
    writer: Arc<Mutex<()>>,
    is_postgres: bool,
}

impl Database {
    pub async fn open(storage: &Storage) -> Result<Self, StartError> {
        sqlx::any::install_default_drivers();
        let url = match &storage.database_url {
            Some(url) => url.clone(),
            None => {
                let data = &storage.data;
                std::fs::create_dir_all(data).map_err(|error| {
                    StartError(format!("cannot create `{}`: {error}", data.display()))
                })?;
                let file = std::path::absolute(storage.sqlite_file()).unwrap_or_default();
                format!("sqlite://{}?mode=rwc", tosca::path::url_encode(&file.to_string_lossy()))
            }
        };
        let is_postgres = url.starts_with("postgres");
        if !is_postgres && !url.starts_with("sqlite:") {
            return Err(StartError(
                "the database URL must start with `postgres://` or `sqlite:`".to_owned(),
            ));
        }
        let cannot = |error: &dyn std::fmt::Display| {
            StartError(format!("cannot open the database: {error}"))
        };
        let options: AnyConnectOptions = url.parse().map_err(|error| cannot(&error))?;
        let _turn = if is_postgres { None } else { lock_for_migration(&options) };
        // A pool would keep trying, and then report only that it timed out.
        let mut connection = AnyConnection::connect(&url).await.map_err(|error| cannot(&error))?;
        prepare(&mut connection, is_postgres).await.map_err(|error| cannot(&error))?;
        if is_postgres { &POSTGRES } else { &SQLITE }.run(&mut connection).await.map_err(|error| match error {
            MigrateError::VersionMissing(version) => {
                StartError(format!("the database has schema version {version}, which a later toscapkg wrote: upgrade toscapkg"))
            }
            other => StartError(format!("cannot migrate the database: {other}")),
        })?;
        connection.close().await.ok();
        let pool = AnyPoolOptions::new()
            .max_connections(if is_postgres { 16 } else { 6 })
            .acquire_timeout(Duration::from_secs(3))
            .idle_timeout(Duration::from_secs(60))
            .test_before_acquire(false)
            .before_acquire(|connection, metadata| {
                Box::pin(async move {
                    Ok(metadata.idle_for < Duration::from_secs(1)
                        || connection.ping().await.is_ok())
                })
            })
            .after_connect(move |connection, _| Box::pin(prepare(connection, is_postgres)))
            .connect_lazy(&url);
        Ok(Self {
            pool: pool.map_err(|error| cannot(&error))?,
            writer: Arc::default(),
            is_postgres,
        })
    }

    /// Reads that all see the database as it was at the first of them.
    pub async fn snapshot(&self) -> sqlx::Result<Transaction<'static, Any>> {
        let begin =
            if self.is_postgres { "BEGIN ISOLATION LEVEL REPEATABLE READ" } else { "BEGIN" };
        self.pool.begin_with(begin).await
    }

    /// Starts the one write that may be under way, across all servers.
    pub async fn write(&self) -> ApiResult<Write> {
        let turn = self.writer.clone().lock_owned().await;
        let mut transaction = self.pool.begin().await?;
        let raised =
            sqlx::query_scalar("UPDATE state SET generation = generation + 1 RETURNING generation")
                .fetch_all(&mut *transaction)
                .await?;
        let generation =
            *raised.first().ok_or_else(|| ApiError::internal("the `state` table is empty"))?;
        Ok(Write { transaction, generation, _turn: turn })
    }
}

/// Postgres lets one process migrate at a time, and SQLite does not see to that.
fn lock_for_migration(options: &AnyConnectOptions) -> Option<std::fs::File> {
    let path =
        SqliteConnectOptions::try_from(options).ok()?.get_filename().with_added_extension("lock");
    std::fs::File::create(path).ok().filter(|file| file.lock().is_ok())
}

async fn prepare(connection: &mut AnyConnection, is_postgres: bool) -> sqlx::Result<()> {
    // A server that hangs while it holds the write lock must not hold up the others for good.
    const POSTGRES_SETTINGS: &str =
        "SET idle_in_transaction_session_timeout = '60s'; SET client_min_messages = error";
    const SQLITE_SETTINGS: &str =
        "PRAGMA busy_timeout = 30000; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL";
    connection
        .execute(if is_postgres { POSTGRES_SETTINGS } else { SQLITE_SETTINGS })
        .await
        .map(drop)
}

/// Dropping it undoes it.
pub struct Write {
    transaction: Transaction<'static, Any>,
    pub generation: i64,
    _turn: OwnedMutexGuard<()>,
}

impl Write {
    pub fn connection(&mut self) -> &mut AnyConnection {
        &mut self.transaction
    }

    fn is_postgres(&self) -> bool {
        self.transaction.backend_name() == "PostgreSQL"
    }

    /// Lifts the time limit that [`prepare`] sets.
    pub async fn allow_pauses(&mut self) -> sqlx::Result<()> {
        if self.is_postgres() {
            self.connection().execute("SET LOCAL idle_in_transaction_session_timeout = 0").await?;
        }
        Ok(())
    }

    /// No change is made without its entry in the audit log.
    pub async fn commit(mut self, change: audit::Change<'_>) -> ApiResult<()> {
        audit::insert(&mut self, change).await?;
        Ok(self.transaction.commit().await?)
    }

    /// Inserts `rows`. `head` is such as `INSERT INTO t (a, b)`, and `tail` follows the values.
    pub async fn insert_rows<const COLUMNS: usize>(
        &mut self,
        head: &'static str,
        rows: &[[Cell<'_>; COLUMNS]],
        tail: &'static str,
    ) -> ApiResult<()> {
        let Some(first) = rows.first() else { return Ok(()) };
        // The rows go as JSON, so that one prepared statement serves any number of them.
        let column = |(at, cell): (usize, &Cell)| match cell {
            Cell::Integer(_) => format!("CAST(value ->> {at} AS BIGINT)"),
            Cell::Text(_) => format!("value ->> {at}"),
        };
        let columns = first.iter().enumerate().map(column).collect::<Vec<_>>().join(", ");
        let source =
            if self.is_postgres() { "jsonb_array_elements($1::jsonb)" } else { "json_each($1)" };
        // Without a `WHERE`, SQLite would take an `ON` in `tail` for a join's.
        let statement = format!("{head} SELECT {columns} FROM {source} WHERE TRUE {tail}");
        // A database that shares our cores holds up a read for as long as one statement takes.
        // One long statement delays few reads; many of them would delay most.
        const IN_ONE_STATEMENT: usize = 512;
        const IN_EACH_OF_MANY: usize = 40;
        let rows_at_once =
            if rows.len() <= IN_ONE_STATEMENT { IN_ONE_STATEMENT } else { IN_EACH_OF_MANY };
        for chunk in rows.chunks(rows_at_once) {
            let rows: Vec<&[Cell]> = chunk.iter().map(|row| &row[..]).collect();
            sqlx::query(AssertSqlSafe(&*statement))
                .bind(serde_json::to_string(&rows).map_err(ApiError::internal)?)
                .execute(self.connection())
                .await?;
        }
        Ok(())
    }
}

/// One parameter of a statement that is put together at run time.
#[derive(Clone, Copy, serde::Serialize)]
#[serde(untagged)]
pub enum Cell<'a> {
    Integer(i64),
    Text(&'a str),
}

pub fn arguments<'a>(cells: impl IntoIterator<Item = Cell<'a>>) -> ApiResult<AnyArguments> {
    let mut arguments = AnyArguments::default();
    for cell in cells {
        match cell {
            Cell::Integer(number) => arguments.add(number),
            Cell::Text(text) => arguments.add(text),
        }
        .map_err(ApiError::internal)?;
    }
    Ok(arguments)
}

/// Such as `$3, $4`.
pub fn placeholders(first: usize, count: usize) -> String {
    (first..first + count).map(|number| format!("${number}")).collect::<Vec<_>>().join(", ")
}

/// The word by which JSON and the database both spell a variant.
pub fn word(variant: impl serde::Serialize) -> String {
    serde_json::json!(variant).as_str().unwrap_or_default().to_owned()
}

pub fn from_word<T: serde::de::DeserializeOwned>(word: String) -> ApiResult<T> {
    serde_json::from_value(word.into()).map_err(ApiError::internal)
}

/// Absent text is stored as empty.
pub fn present(text: String) -> Option<String> {
    Some(text).filter(|text| !text.is_empty())
}

pub fn now() -> String {
    jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string()
}

/// Repeats the last item up to a power of two, so that few distinct statements are ever prepared.
pub fn padded<T: Clone>(items: &[T]) -> Vec<T> {
    items
        .iter()
        .chain(items.last().into_iter().cycle())
        .take(items.len().next_power_of_two())
        .cloned()
        .collect()
}
