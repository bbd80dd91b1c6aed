//! The database. Each query is written once, for Postgres and SQLite alike.

pub mod accounts;
pub mod audit;
mod connect;
pub mod events;
pub mod feed;
pub mod keys;
mod migrations;
mod query;
pub mod releases;
pub mod status;
pub mod tokens;

use std::sync::Arc;

use connect::Pool;
pub use events::Event;
pub use query::{Cell, On, Transaction, padded, placeholders, sql};
use tokio::sync::{Mutex, OwnedMutexGuard};

use crate::config::Storage;
use crate::error::{ApiError, ApiResult, Cause, StartError};

#[derive(Clone)]
pub struct Database {
    pool: Pool,
    /// Writers wait here, so that they do not use up the connections while they wait for the row lock.
    writer: Arc<Mutex<()>>,
}

impl Database {
    pub async fn open(storage: &Storage) -> Result<Self, StartError> {
        Ok(Self { pool: connect::open(storage).await?, writer: Arc::default() })
    }

    /// Refuses a database that cannot hold every letter. Such a one can still be exported.
    pub fn require_unicode(&self) -> Result<(), StartError> {
        match &self.pool {
            // SQL_ASCII stores any bytes as they come.
            Pool::Postgres(pool) if !["UTF8", "SQL_ASCII"].contains(&&*pool.encoding) => {
                Err(StartError(format!(
                    "the database's encoding is {}, which cannot hold every profile: \
                     use one that was created with `ENCODING 'UTF8'`; \
                     `toscapkg admin export` and `import` move a registry there",
                    pool.encoding
                )))
            }
            _ => Ok(()),
        }
    }

    pub async fn close(&self) {
        match &self.pool {
            Pool::Postgres(pool) => pool.pool.close().await,
            Pool::Sqlite(pool) => pool.close().await,
        }
    }

    async fn begin(&self, postgres: &'static str, sqlite: &'static str) -> ApiResult<Transaction> {
        Ok(match &self.pool {
            Pool::Postgres(pool) => Transaction::Postgres(pool.pool.begin_with(postgres).await?),
            Pool::Sqlite(pool) => Transaction::Sqlite(pool.begin_with(sqlite).await?),
        })
    }

    /// Reads that all see the database as it was at the first of them.
    pub async fn snapshot(&self) -> ApiResult<Transaction> {
        self.begin("BEGIN ISOLATION LEVEL REPEATABLE READ", "BEGIN").await
    }

    /// Runs `attempt` again on new connections if the database is read-only, as the old one is after a failover.
    async fn on_primary<T, F: Future<Output = ApiResult<T>>>(
        &self,
        attempt: impl Fn() -> F,
    ) -> ApiResult<T> {
        match (attempt().await, &self.pool) {
            (Err(ApiError { cause: Some(Cause::ReadOnly), .. }), Pool::Postgres(pool)) => {
                pool.renew_connections();
                attempt().await
            }
            (result, _) => result,
        }
    }

    /// SQLite keeps deleted rows in its log until that is emptied. Postgres keeps them until it vacuums.
    pub async fn erase_deleted(&self) -> ApiResult<()> {
        let Pool::Sqlite(_) = self.pool else { return Ok(()) };
        sql("PRAGMA wal_checkpoint(TRUNCATE)").number(self).await.map(drop)
    }

    /// Fails unless a write could be made now.
    pub async fn require_writable(&self) -> ApiResult<()> {
        let Pool::Postgres(_) = self.pool else { return Ok(()) };
        self.on_primary(|| async {
            let setting = sql("SELECT current_setting('transaction_read_only')");
            let is_writable = setting.column::<String>(self).await? == ["off"];
            if is_writable { Ok(()) } else { Err(ApiError::read_only()) }
        })
        .await
    }

    /// Starts the one write that may be under way, across all servers.
    pub async fn write(&self) -> ApiResult<Write> {
        // A server that hangs while it holds the lock must not hold up the others for good.
        const POSTGRES: &str = "BEGIN; SET LOCAL idle_in_transaction_session_timeout = '60s'";
        let turn = self.writer.clone().lock_owned().await;
        let start = || async {
            let mut transaction = self.begin(POSTGRES, "BEGIN IMMEDIATE").await?;
            let raise = sql("UPDATE state SET generation = generation + 1 RETURNING generation");
            Ok((raise.number(&mut transaction).await?, transaction))
        };
        let (generation, transaction) = self.on_primary(start).await?;
        Ok(Write { transaction, generation, turn })
    }
}

/// Dropping it undoes it.
pub struct Write {
    transaction: Transaction,
    pub generation: i64,
    turn: OwnedMutexGuard<()>,
}

impl Write {
    /// Lifts the time limit that [`Database::write`] sets.
    pub async fn allow_pauses(&mut self) -> ApiResult<()> {
        match self.transaction {
            Transaction::Postgres(_) => {
                self.script("SET LOCAL idle_in_transaction_session_timeout = 0").await
            }
            Transaction::Sqlite(_) => Ok(()),
        }
    }

    pub async fn script(&mut self, statements: &'static str) -> ApiResult<()> {
        self.transaction.script(statements).await
    }

    /// Nobody's change is made without its entry in the audit log, and its row in the caches' feed.
    ///
    /// This process's next write waits for as long as the result is held.
    pub async fn commit(mut self, actor: &str, event: &Event<'_>) -> ApiResult<impl Send + use<>> {
        audit::insert(&mut self, actor, event).await?;
        feed::insert(&mut self, &event.invalidation()).await?;
        self.transaction.commit().await.map(|()| self.turn)
    }

    /// Inserts `rows`. `head` is such as `INSERT INTO t (a, b)`, and `tail` follows the values.
    pub async fn insert_rows<const COLUMNS: usize>(
        &mut self,
        head: &'static str,
        rows: impl IntoIterator<Item = [Cell<'_>; COLUMNS], IntoIter: Send>,
        tail: &'static str,
    ) -> ApiResult<()> {
        // A database that shares our cores holds up a read for as long as one statement takes.
        const ROWS_AT_ONCE: usize = 80;
        let source = match self.transaction {
            Transaction::Postgres(_) => "jsonb_array_elements($1::jsonb)",
            Transaction::Sqlite(_) => "json_each($1)",
        };
        let mut rows = rows.into_iter();
        loop {
            let chunk: Vec<Vec<Cell>> = rows.by_ref().take(ROWS_AT_ONCE).map(Vec::from).collect();
            let Some(first) = chunk.first() else { return Ok(()) };
            // The rows go as JSON, so that one prepared statement serves any number of them.
            let columns: Vec<String> = first.iter().enumerate().map(json_column).collect();
            let columns = columns.join(", ");
            // Without a `WHERE`, SQLite would take an `ON` in `tail` for a join's.
            let insert = sql(format!("{head} SELECT {columns} FROM {source} WHERE TRUE {tail}"));
            insert
                .bind(serde_json::to_string(&chunk).map_err(ApiError::internal)?)
                .run(self)
                .await?;
        }
    }
}

fn json_column((at, cell): (usize, &Cell)) -> String {
    match cell {
        Cell::Integer(_) => format!("CAST(value ->> {at} AS BIGINT)"),
        Cell::Text(_) => format!("value ->> {at}"),
    }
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
    jiff::Timestamp::now().strftime(package::ReleaseInfo::TIME_FORMAT).to_string()
}
