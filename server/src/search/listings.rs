//! Lists that span the registry: names, namespaces, and a release's dependents.

use package::{ReleaseId, ReleaseInfo};
use site::{Listed, State};

use crate::error::{ApiError, ApiResult};
use crate::store::{Database, releases, sql};

/// The current releases that were published last, bundles aside.
pub async fn recent(database: &Database, count: usize) -> ApiResult<Vec<ReleaseInfo>> {
    let query = sql(
        "SELECT brief, yanked, deprecated, compromised FROM packages p JOIN releases r ON r.id = p.release_id
         WHERE r.kind <> 'bundle' AND r.yanked = 0 ORDER BY p.release_id DESC LIMIT $1",
    );
    let rows = query.bind(count as i64).all(database).await?;
    rows.into_iter().map(releases::release).collect()
}

/// The namespaces that have the most names, each with how many.
pub async fn namespaces(database: &Database, count: usize) -> ApiResult<Vec<(String, usize)>> {
    let query = sql(
        "SELECT namespace, COUNT(*) FROM packages GROUP BY namespace ORDER BY 2 DESC, 1 LIMIT $1",
    );
    let rows: Vec<(String, i64)> = query.bind(count as i64).all(database).await?;
    Ok(rows.into_iter().map(|(namespace, names)| (namespace, names as usize)).collect())
}

/// The names that are `$1` or lie under it. An empty `$1` is the whole registry.
const WITHIN: &str = "$1 = '' OR name_key = $1 OR substr(name_key, 1, length($1) + 1) = $1 || '.'";

pub async fn count_names(database: &Database, namespace: &str) -> ApiResult<usize> {
    let query = sql(format!("SELECT COUNT(*) FROM packages WHERE {WITHIN}"));
    let count: i64 = query.bind(namespace).number(database).await?;
    Ok(count as usize)
}

/// Each name's current release, in the order of the names.
pub async fn names(
    database: &Database,
    namespace: &str,
    skipped: usize,
    count: usize,
) -> ApiResult<Vec<ReleaseInfo>> {
    let query = sql(format!(
        "SELECT brief, yanked, deprecated, compromised FROM (
             SELECT name_key, brief, release_id FROM packages WHERE {WITHIN}
             ORDER BY name_key LIMIT $2 OFFSET $3) AS p
         JOIN releases r ON r.id = p.release_id ORDER BY p.name_key"
    ));
    let query = query.bind(namespace).bind(count as i64).bind(skipped as i64);
    query.all(database).await?.into_iter().map(releases::release).collect()
}

/// Of each name that depends on `release`, the highest version that does and is not yanked.
pub async fn dependents(database: &Database, release: &ReleaseId) -> ApiResult<Vec<Listed>> {
    let query = sql("SELECT r.name, r.version, r.kind, r.deprecated, r.compromised
         FROM dependencies d JOIN releases r ON r.id = d.release_id
         WHERE d.name_key = $1 AND d.version_key = $2 AND r.yanked = 0");
    let query = query.bind(release.name.key()).bind(release.version.key());
    let rows: Vec<(String, String, String, String, i64)> = query.all(database).await?;
    let mut all = Vec::new();
    for (name, version, kind, deprecated, compromised) in rows {
        all.push(Listed {
            id: ReleaseId::new(&name, &version)?,
            kind: serde_json::from_value(kind.into()).map_err(ApiError::internal)?,
            state: State {
                compromised: compromised != 0,
                yanked: false,
                deprecated: !deprecated.is_empty(),
            },
            published_at: String::new(),
            description: String::new(),
        });
    }
    Ok(Listed::highest(all))
}
