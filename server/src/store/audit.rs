//! The log of every change, which is also how servers keep their caches fresh.

use package::ReleaseId;
use package::api::AuditEntry;

use super::{Database, Write};
use crate::error::ApiResult;

/// In place of name keys: every release may have changed.
pub const EVERYTHING: &str = "*";

#[derive(Default)]
pub struct Change<'a> {
    pub account: &'a str,
    pub action: &'a str,
    pub subject: String,
    pub detail: String,
    /// The keys of the names whose releases or bundles changed.
    /// A change of accounts or tokens must have none: that is how servers know to read tokens again.
    pub touched: Vec<String>,
}

pub(super) async fn insert(write: &mut Write, change: Change<'_>) -> ApiResult<()> {
    sqlx::query("INSERT INTO audit (id, at, account, action, subject, detail, touched) VALUES ($1, $2, $3, $4, $5, $6, $7)")
        .bind(write.generation)
        .bind(super::now())
        .bind(change.account)
        .bind(change.action)
        .bind(change.subject)
        .bind(change.detail)
        .bind(change.touched.join(" "))
        .execute(write.connection())
        .await?;
    Ok(())
}

pub async fn page(database: &Database, before: i64, limit: i64) -> ApiResult<Vec<AuditEntry>> {
    let query = sqlx::query_as(
        "SELECT id, at, account, action, subject, detail FROM audit WHERE id < $1 ORDER BY id DESC LIMIT $2",
    );
    let rows = query.bind(before).bind(limit).fetch_all(&database.pool).await?;
    Ok(rows
        .into_iter()
        .map(|(id, at, account, action, subject, detail)| AuditEntry {
            id,
            at,
            account,
            action,
            subject,
            detail,
        })
        .collect())
}

/// Whether someone yanked the release in this registry, and has not undone that. A mirror's yanks do not count.
pub async fn was_yanked_here(write: &mut Write, id: &ReleaseId) -> ApiResult<bool> {
    let query = sqlx::query_scalar(
        "SELECT action FROM audit WHERE subject = $1 AND action IN ('yank', 'unyank') ORDER BY id DESC LIMIT 1",
    );
    let last: Option<String> =
        query.bind(id.to_string()).fetch_optional(write.connection()).await?;
    Ok(last.is_some_and(|action| action == "yank"))
}

/// As [`was_yanked_here`], for a deprecation. Its subject is `NAME:VERSION,VERSION`.
pub async fn was_deprecated_here(write: &mut Write, id: &ReleaseId) -> ApiResult<bool> {
    let query = sqlx::query_as(
        "SELECT subject, action FROM audit WHERE subject LIKE $1 AND action IN ('deprecate', 'undeprecate') ORDER BY id DESC",
    );
    let prefix = format!("{}:", id.name);
    let changes: Vec<(String, String)> =
        query.bind(format!("{prefix}%")).fetch_all(write.connection()).await?;
    let last = changes.iter().find(|(subject, _)| {
        let versions = subject.strip_prefix(&prefix).unwrap_or_default();
        versions.split(',').any(|version| *version == *id.version)
    });
    Ok(last.is_some_and(|(_, action)| action == "deprecate"))
}

/// Each change's id and touched names, from `first` on.
pub async fn since(database: &Database, first: i64) -> ApiResult<Vec<(i64, String)>> {
    Ok(sqlx::query_as("SELECT id, touched FROM audit WHERE id >= $1 ORDER BY id")
        .bind(first)
        .fetch_all(&database.pool)
        .await?)
}

pub async fn generation(database: &Database) -> ApiResult<i64> {
    Ok(sqlx::query_scalar("SELECT generation FROM state").fetch_one(&database.pool).await?)
}
