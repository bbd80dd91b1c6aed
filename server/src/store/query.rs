//! A statement that is written once, and runs on Postgres or SQLite.

use std::borrow::Cow;

use futures_util::TryStreamExt;
use sqlx::postgres::PgRow;
use sqlx::sqlite::SqliteRow;
use sqlx::{AssertSqlSafe, FromRow, Postgres, Sqlite};

use super::connect::Pool;
use super::{Database, Write};
use crate::error::{ApiError, ApiResult};

/// One parameter. Booleans are 0 or 1, and absent text is empty, on both databases.
#[derive(Clone, serde::Serialize)]
#[serde(untagged)]
pub enum Cell<'a> {
    Integer(i64),
    Text(Cow<'a, str>),
}

impl From<i64> for Cell<'_> {
    fn from(number: i64) -> Self {
        Self::Integer(number)
    }
}

impl From<bool> for Cell<'_> {
    fn from(flag: bool) -> Self {
        Self::Integer(flag.into())
    }
}

impl<'a> From<&'a str> for Cell<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text.into())
    }
}

impl<'a> From<&'a String> for Cell<'a> {
    fn from(text: &'a String) -> Self {
        Self::Text(text.into())
    }
}

impl From<String> for Cell<'_> {
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}

pub trait Row: for<'r> FromRow<'r, PgRow> + for<'r> FromRow<'r, SqliteRow> + Send {}

impl<T: for<'r> FromRow<'r, PgRow> + for<'r> FromRow<'r, SqliteRow> + Send> Row for T {}

/// Dropping it undoes it.
pub enum Transaction {
    Postgres(sqlx::Transaction<'static, Postgres>),
    Sqlite(sqlx::Transaction<'static, Sqlite>),
}

impl Transaction {
    pub async fn commit(self) -> ApiResult<()> {
        Ok(match self {
            Self::Postgres(transaction) => transaction.commit().await,
            Self::Sqlite(transaction) => transaction.commit().await,
        }?)
    }

    /// Runs statements that have no parameters.
    pub async fn script(&mut self, statements: &'static str) -> ApiResult<()> {
        use sqlx::Executor;
        Ok(match self {
            Self::Postgres(transaction) => transaction.execute(statements).await.map(drop),
            Self::Sqlite(transaction) => transaction.execute(statements).await.map(drop),
        }?)
    }
}

/// Where a statement runs.
pub enum On<'c> {
    Database(&'c Database),
    Transaction(&'c mut Transaction),
}

impl<'c> From<&'c Database> for On<'c> {
    fn from(database: &'c Database) -> Self {
        Self::Database(database)
    }
}

impl<'c> From<&'c mut Transaction> for On<'c> {
    fn from(transaction: &'c mut Transaction) -> Self {
        Self::Transaction(transaction)
    }
}

impl<'c> From<&'c mut Write> for On<'c> {
    fn from(write: &'c mut Write) -> Self {
        Self::Transaction(&mut write.transaction)
    }
}

pub struct Query<'a> {
    text: Cow<'static, str>,
    cells: Vec<Cell<'a>>,
}

/// `text` must hold nothing from outside: that goes in through [`Query::bind`].
pub fn sql<'a>(text: impl Into<Cow<'static, str>>) -> Query<'a> {
    Query { text: text.into(), cells: Vec::new() }
}

/// Runs the query through sqlx's driver for `$executor`, and gives the number of rows that it changed.
macro_rules! execute {
    ($query:expr, $executor:expr, $visit:expr) => {{
        let query = sqlx::query(AssertSqlSafe($query.text));
        let query = $query.cells.into_iter().fold(query, |query, cell| match cell {
            Cell::Integer(number) => query.bind(number),
            Cell::Text(text) => query.bind(text.into_owned()),
        });
        let (mut results, mut changed) = (sqlx::Executor::fetch_many($executor, query), 0);
        while let Some(result) = results.try_next().await? {
            match result {
                sqlx::Either::Left(done) => changed += done.rows_affected(),
                sqlx::Either::Right(row) => $visit(FromRow::from_row(&row)?)?,
            }
        }
        Ok(changed)
    }};
}

impl<'a> Query<'a> {
    pub fn bind(self, cell: impl Into<Cell<'a>>) -> Self {
        self.bind_all([cell])
    }

    pub fn bind_all(mut self, cells: impl IntoIterator<Item = impl Into<Cell<'a>>>) -> Self {
        self.cells.extend(cells.into_iter().map(Into::into));
        self
    }

    /// Gives `visit` each row as it arrives.
    pub async fn each<T: Row, E: From<sqlx::Error> + From<ApiError>>(
        self,
        on: On<'_>,
        visit: &mut (dyn FnMut(T) -> Result<(), E> + Send),
    ) -> Result<u64, E> {
        // The drivers' state is over 10 kB. Unboxed, each request that might query would copy it many times.
        Box::pin(self.execute(on, visit)).await
    }

    async fn execute<T: Row, E: From<sqlx::Error> + From<ApiError>>(
        self,
        on: On<'_>,
        visit: &mut (dyn FnMut(T) -> Result<(), E> + Send),
    ) -> Result<u64, E> {
        let mut own = None;
        let transaction = match on {
            On::Transaction(transaction) => transaction,
            On::Database(database) => match &database.pool {
                Pool::Sqlite(pool) => return execute!(self, pool, visit),
                Pool::Postgres(pool) if pool.is_direct => return execute!(self, &pool.pool, visit),
                // Outside a transaction, a pooler may prepare on one connection and execute on another.
                Pool::Postgres(_) => own.insert(database.snapshot().await?),
            },
        };
        let changed: Result<u64, E> = match transaction {
            Transaction::Postgres(transaction) => execute!(self, &mut **transaction, visit),
            Transaction::Sqlite(transaction) => execute!(self, &mut **transaction, visit),
        };
        let Ok(changed) = changed else { return changed };
        if let Some(own) = own {
            own.commit().await?;
        }
        Ok(changed)
    }

    /// Gives the number of rows that it changed.
    pub async fn run(self, write: &mut Write) -> ApiResult<u64> {
        self.each(write.into(), &mut |()| Ok(())).await
    }

    pub async fn all<'c, T: Row>(self, on: impl Into<On<'c>>) -> ApiResult<Vec<T>> {
        let mut rows = Vec::new();
        let mut keep = |row| {
            rows.push(row);
            ApiResult::Ok(())
        };
        self.each(on.into(), &mut keep).await?;
        Ok(rows)
    }

    /// The only column of each row.
    pub async fn column<'c, T>(self, on: impl Into<On<'c>>) -> ApiResult<Vec<T>>
    where
        (T,): Row,
    {
        Ok(self.all(on).await?.into_iter().map(|(value,)| value).collect())
    }

    /// For a statement that always gives one number.
    pub async fn number<'c>(self, on: impl Into<On<'c>>) -> ApiResult<i64> {
        self.column(on).await?.pop().ok_or_else(|| ApiError::internal("a query gave no row"))
    }
}

/// Such as `$3, $4`.
pub fn placeholders(first: usize, count: usize) -> String {
    (first..first + count).map(|number| format!("${number}")).collect::<Vec<_>>().join(", ")
}

/// Repeats the last item up to a power of two, so that few distinct statements are ever prepared.
pub fn padded<T: Clone>(items: &[T]) -> Vec<T> {
    let filler = items.last().into_iter().cycle();
    items.iter().chain(filler).take(items.len().next_power_of_two()).cloned().collect()
}
