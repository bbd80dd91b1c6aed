//! Releases and their dependencies.

use package::{Digest, PackageName, Processor, ReleaseId, ReleaseInfo, Version};
use sqlx::AssertSqlSafe;

use super::{Cell, Database, Write, arguments, padded, placeholders, present, word};
use crate::error::{ApiError, ApiResult, Code};

/// `info`, `yanked`, `deprecated` and `compromised`.
pub type Row = (String, i64, String, i64);

pub fn release((info, yanked, deprecated, compromised): Row) -> ApiResult<ReleaseInfo> {
    let fixed: ReleaseInfo = serde_json::from_str(&info).map_err(ApiError::internal)?;
    Ok(ReleaseInfo {
        yanked: yanked != 0,
        deprecated: present(deprecated),
        compromised: compromised != 0,
        ..fixed
    })
}

/// A function's name may be any text of any length, so the index has its hash.
fn function_hash(name: &str) -> String {
    Digest::of(name).hex()[..32].to_owned()
}

/// Its id is the write's generation.
pub async fn insert(write: &mut Write, release: &ReleaseInfo) -> ApiResult<()> {
    let (id, name_key) = (write.generation, release.name.key());
    sqlx::query(
        "INSERT INTO releases (id, name, name_key, version, version_key, kind, processor, publisher, signer, mirrored, info, yanked, deprecated, compromised)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)",
    )
    .bind(id)
    .bind(&*release.name)
    .bind(&name_key)
    .bind(&*release.version)
    .bind(release.version.key())
    .bind(word(release.kind))
    .bind(release.processor.as_deref().unwrap_or_default())
    .bind(&release.publisher)
    .bind(&release.signer)
    .bind(i64::from(release.mirrored))
    .bind(serde_json::to_string(release).map_err(ApiError::internal)?)
    .bind(i64::from(release.yanked))
    .bind(release.deprecated.as_deref().unwrap_or_default())
    .bind(i64::from(release.compromised))
    .execute(write.connection())
    .await?;
    let texts: Vec<[String; 3]> = release
        .dependencies
        .iter()
        .map(|each| [each.name.key(), each.version.key(), word(each.role)])
        .collect();
    let rows: Vec<_> = texts
        .iter()
        .map(|[name, version, role]| {
            [Cell::Integer(id), Cell::Text(name), Cell::Text(version), Cell::Text(role)]
        })
        .collect();
    write
        .insert_rows(
            "INSERT INTO dependencies (release_id, name_key, version_key, role)",
            &rows,
            "",
        )
        .await?;
    let functions: std::collections::BTreeSet<String> =
        release.signatures.iter().map(|each| function_hash(&each.site.definition)).collect();
    let rows: Vec<_> =
        functions.iter().map(|function| [Cell::Text(function), Cell::Text(&name_key)]).collect();
    write
        .insert_rows(
            "INSERT INTO functions (function_hash, name_key)",
            &rows,
            "ON CONFLICT DO NOTHING",
        )
        .await
}

pub fn require_message(deprecation: Option<&str>) -> ApiResult<()> {
    const LONGEST: usize = 1000;
    if deprecation.is_some_and(|message| message.len() > LONGEST || message.contains('\0')) {
        return Err(Code::BadRequest
            .error(format!("a deprecation message is text, within the limit of {LONGEST} bytes")));
    }
    Ok(())
}

pub async fn save_status(write: &mut Write, release: &ReleaseInfo) -> ApiResult<()> {
    sqlx::query("UPDATE releases SET yanked = $1, deprecated = $2, compromised = $3 WHERE name_key = $4 AND version_key = $5")
        .bind(i64::from(release.yanked))
        .bind(release.deprecated.as_deref().unwrap_or_default())
        .bind(i64::from(release.compromised))
        .bind(release.name.key())
        .bind(release.version.key())
        .execute(write.connection())
        .await?;
    Ok(())
}

pub async fn save_deprecation(
    write: &mut Write,
    name: &PackageName,
    versions: &[Version],
    message: &str,
) -> ApiResult<()> {
    const VERSIONS_AT_ONCE: usize = 512;
    let name_key = name.key();
    for chunk in versions.chunks(VERSIONS_AT_ONCE) {
        let keys = padded(&chunk.iter().map(Version::key).collect::<Vec<_>>());
        let statement = format!(
            "UPDATE releases SET deprecated = $1 WHERE name_key = $2 AND version_key IN ({})",
            placeholders(3, keys.len())
        );
        let texts = [message, &name_key].into_iter().chain(keys.iter().map(String::as_str));
        sqlx::query_with(AssertSqlSafe(statement), arguments(texts.map(Cell::Text))?)
            .execute(write.connection())
            .await?;
    }
    Ok(())
}

/// Every release of these names, and every bundle that binds one of them, each with the size of its JSON.
pub async fn of_names(
    database: &Database,
    name_keys: &[String],
) -> ApiResult<Vec<(ReleaseInfo, usize)>> {
    let keys = padded(name_keys);
    let list = placeholders(1, keys.len());
    // Joined by id alone, this reads the whole table until Postgres has statistics on it.
    let statement = format!(
        "SELECT info, yanked, deprecated, compromised FROM releases WHERE name_key IN ({list})
         UNION ALL SELECT info, yanked, deprecated, compromised FROM releases WHERE name_key NOT IN ({list})
             AND id IN (SELECT release_id FROM dependencies WHERE name_key IN ({list}) AND role = 'implements')"
    );
    let query = sqlx::query_as_with(
        AssertSqlSafe(statement),
        arguments(keys.iter().map(|key| Cell::Text(key)))?,
    );
    let rows: Vec<Row> = query.fetch_all(&database.pool).await?;
    rows.into_iter()
        .map(|row| (row.0.len(), release(row)))
        .map(|(size, release)| Ok((release?, size)))
        .collect()
}

/// The name keys of all that these releases depend on, at any depth.
pub async fn reachable_names(
    database: &Database,
    releases: &[ReleaseId],
) -> ApiResult<Vec<String>> {
    let keys: Vec<String> =
        padded(releases).iter().flat_map(|id| [id.name.key(), id.version.key()]).collect();
    let pairs: Vec<String> =
        (0..keys.len() / 2).map(|pair| format!("({})", placeholders(1 + 2 * pair, 2))).collect();
    let statement = format!(
        "WITH RECURSIVE reached (name_key, version_key) AS (
             SELECT name_key, version_key FROM releases WHERE (name_key, version_key) IN (VALUES {})
             UNION SELECT d.name_key, d.version_key FROM reached
                 JOIN releases r ON r.name_key = reached.name_key AND r.version_key = reached.version_key
                 JOIN dependencies d ON d.release_id = r.id)
         SELECT DISTINCT name_key FROM reached",
        pairs.join(", ")
    );
    let query = sqlx::query_scalar_with(
        AssertSqlSafe(statement),
        arguments(keys.iter().map(|key| Cell::Text(key)))?,
    );
    Ok(query.fetch_all(&database.pool).await?)
}

pub async fn names_with_function(
    database: &Database,
    function: &str,
    limit: i64,
) -> ApiResult<Vec<String>> {
    let query = sqlx::query_scalar(
        "SELECT name_key FROM functions WHERE function_hash = $1 ORDER BY name_key LIMIT $2",
    );
    Ok(query.bind(function_hash(function)).bind(limit).fetch_all(&database.pool).await?)
}

/// The names that sort nearest to `name_key`, for a suggestion.
pub async fn names_near(database: &Database, name_key: &str) -> ApiResult<Vec<String>> {
    let query = sqlx::query_scalar(
        "SELECT name FROM (SELECT name FROM releases WHERE name_key < $1 ORDER BY name_key DESC LIMIT 40) AS earlier
         UNION SELECT name FROM (SELECT name FROM releases WHERE name_key >= $1 ORDER BY name_key LIMIT 40) AS later",
    );
    Ok(query.bind(name_key).fetch_all(&database.pool).await?)
}

/// The processors that some bundle is for. It steps through the index, and reads one row for each.
pub async fn processors(database: &Database) -> ApiResult<Vec<Processor>> {
    let query = sqlx::query_scalar(
        "WITH RECURSIVE found (name) AS (
             SELECT MIN(processor) FROM releases WHERE processor > ''
             UNION ALL SELECT (SELECT MIN(processor) FROM releases WHERE processor > found.name) FROM found WHERE found.name IS NOT NULL)
         SELECT name FROM found WHERE name IS NOT NULL",
    );
    let names: Vec<String> = query.fetch_all(&database.pool).await?;
    Ok(names.iter().filter_map(|name| name.parse().ok()).collect())
}
