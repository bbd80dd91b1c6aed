//! How each server learns what another's writes have made stale.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Database, Write, sql};
use crate::error::{ApiError, ApiResult};

/// A server that falls further behind than this forgets everything.
const ROWS_KEPT: i64 = 1000;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Invalidation {
    Nothing,
    /// What tokens may do.
    Accounts,
    /// The families with these keys, and every reply that can change.
    Families(BTreeSet<String>),
    /// Also the replies that were meant never to change.
    Everything,
}

pub(super) async fn insert(write: &mut Write, invalidation: &Invalidation) -> ApiResult<()> {
    let (generation, scope) = (write.generation, serde_json::to_string(invalidation));
    let insert = sql("INSERT INTO invalidations (generation, scope) VALUES ($1, $2)");
    insert.bind(generation).bind(scope.map_err(ApiError::internal)?).run(write).await?;
    if generation % ROWS_KEPT == 0 {
        let prune = sql("DELETE FROM invalidations WHERE generation < $1");
        prune.bind(generation - ROWS_KEPT).run(write).await?;
    }
    Ok(())
}

pub async fn generation(database: &Database) -> ApiResult<i64> {
    sql("SELECT generation FROM state").number(database).await
}

/// The latest generation, and what the writes after `seen` made stale.
pub async fn since(database: &Database, seen: i64) -> ApiResult<(i64, Vec<Invalidation>)> {
    let query =
        sql("SELECT generation, scope FROM invalidations WHERE generation >= $1 ORDER BY 1");
    let rows: Vec<(i64, String)> = query.bind(seen).all(database).await?;
    // A later toscapkg may write kinds that this one does not know.
    let read = |(_, scope): &(i64, String)| {
        serde_json::from_str(scope).unwrap_or(Invalidation::Everything)
    };
    match rows.split_first() {
        Some(((first, _), later)) if *first == seen => {
            Ok((later.last().map_or(seen, |last| last.0), later.iter().map(read).collect()))
        }
        // The last row that we saw is gone: it was pruned, or a backup was restored.
        _ => Ok((generation(database).await?, vec![Invalidation::Everything])),
    }
}
