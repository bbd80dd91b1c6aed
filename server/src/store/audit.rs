//! The log of every change, for people to read. Nothing else depends on it.

use package::api::AuditEntry;

use super::events::{Event, Wording};
use super::{Database, Write, now, sql};
use crate::error::ApiResult;

pub(super) async fn insert(write: &mut Write, actor: &str, event: &Event<'_>) -> ApiResult<()> {
    let Some(Wording { action, subject, detail }) = event.wording() else { return Ok(()) };
    let insert = sql(
        "INSERT INTO audit (id, at, account, action, subject, detail) VALUES ($1, $2, $3, $4, $5, $6)",
    );
    let insert = insert.bind(write.generation).bind(now()).bind(actor);
    insert.bind(action).bind(subject).bind(detail).run(write).await.map(drop)
}

pub async fn page(database: &Database, before: i64, limit: i64) -> ApiResult<Vec<AuditEntry>> {
    let query = sql(
        "SELECT id, at, account, action, subject, detail FROM audit WHERE id < $1 ORDER BY id DESC LIMIT $2",
    );
    let rows = query.bind(before).bind(limit).all(database).await?;
    let entry = |(id, at, account, action, subject, detail)| AuditEntry {
        id,
        at,
        account,
        action,
        subject,
        detail,
    };
    Ok(rows.into_iter().map(entry).collect())
}
