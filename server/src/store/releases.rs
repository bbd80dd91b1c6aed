//! Releases and their dependencies.

use std::collections::BTreeSet;

use package::api::BundleEntry;
use package::{Digest, Prefix, Processor, ReleaseId, ReleaseInfo, Role, Standing};

use super::{Cell, Database, On, Write, padded, placeholders, present, sql, word};
use crate::error::{ApiError, ApiResult};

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
    sql("INSERT INTO releases (id, name, name_key, version, version_key, kind, processor, publisher, signer,
             info, deprecated, mirrored, yanked, compromised)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)")
    .bind(id)
    .bind_all([&*release.name, &name_key, &*release.version])
    .bind_all([release.version.key(), word(release.kind)])
    .bind(release.processor.as_deref().unwrap_or_default())
    .bind_all([&release.publisher, &release.signer])
    .bind(serde_json::to_string(release).map_err(ApiError::internal)?)
    .bind(release.deprecated.as_deref().unwrap_or_default())
    .bind_all([release.mirrored, release.yanked, release.compromised])
    .run(write)
    .await?;
    let rows = Vec::from_iter(release.dependencies.iter().map(|each| {
        let (name, version, role) = (each.name.key(), each.version.key(), word(each.role));
        let is_eligible = each.role == Role::Implements && release.is_eligible(&each.id());
        [id.into(), name.into(), version.into(), role.into(), is_eligible.into()]
    }));
    let head = "INSERT INTO dependencies (release_id, name_key, version_key, role, eligible)";
    write.insert_rows(head, rows, "").await?;
    let functions: BTreeSet<String> =
        release.signatures.iter().map(|each| function_hash(&each.site.definition)).collect();
    let rows = Vec::from_iter(functions.iter().map(|hash| [hash, &name_key].map(Cell::from)));
    let head = "INSERT INTO functions (function_hash, name_key)";
    write.insert_rows(head, rows, "ON CONFLICT DO NOTHING").await
}

pub async fn save_record(write: &mut Write, release: &ReleaseInfo) -> ApiResult<()> {
    let update = sql("UPDATE releases SET info = $1 WHERE name_key = $2 AND version_key = $3");
    let update = update.bind(serde_json::to_string(release).map_err(ApiError::internal)?);
    update.bind_all([release.name.key(), release.version.key()]).run(write).await.map(drop)
}

pub enum FamilyRow {
    Release(Row),
    Removal { name_key: String, version: String },
}

/// Every release and removal of these names, and every eligible bundle that binds one of them.
pub async fn of_names(
    database: &Database,
    name_keys: &[String],
    mut visit: impl FnMut(FamilyRow) -> ApiResult<()> + Send,
) -> ApiResult<()> {
    let keys = padded(name_keys);
    let list = placeholders(1, keys.len());
    // Joined by id alone, this reads the whole table until Postgres has statistics on it.
    let query = sql(format!(
        "SELECT '', info, yanked, deprecated, compromised FROM releases WHERE name_key IN ({list})
         UNION ALL SELECT '', info, yanked, deprecated, compromised FROM releases WHERE name_key NOT IN ({list})
             AND id IN (SELECT release_id FROM dependencies WHERE name_key IN ({list}) AND eligible = 1)
         UNION ALL SELECT name_key, version, 0, '', 0 FROM removals WHERE name_key IN ({list})"
    ));
    let mut row = |(removed, text, yanked, deprecated, compromised)| {
        visit(match present(removed) {
            Some(name_key) => FamilyRow::Removal { name_key, version: text },
            None => FamilyRow::Release((text, yanked, deprecated, compromised)),
        })
    };
    query.bind_all(keys).each(database.into(), &mut row).await.map(drop)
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
    let query = sql(format!(
        "WITH RECURSIVE reached (name_key, version_key) AS (
             SELECT name_key, version_key FROM releases WHERE (name_key, version_key) IN (VALUES {})
             UNION SELECT d.name_key, d.version_key FROM reached
                 JOIN releases r ON r.name_key = reached.name_key AND r.version_key = reached.version_key
                 JOIN dependencies d ON d.release_id = r.id)
         SELECT DISTINCT name_key FROM reached",
        pairs.join(", ")
    ));
    query.bind_all(keys).column(database).await
}

/// The releases that depend on `id` directly, in any role.
pub async fn dependents<'c>(on: impl Into<On<'c>>, id: &ReleaseId) -> ApiResult<Vec<ReleaseId>> {
    let query = sql(
        "SELECT r.name || ':' || r.version FROM dependencies d JOIN releases r ON r.id = d.release_id
         WHERE d.name_key = $1 AND d.version_key = $2 ORDER BY r.id",
    );
    let ids: Vec<String> = query.bind_all([id.name.key(), id.version.key()]).column(on).await?;
    ids.iter().map(|id| Ok(id.parse()?)).collect()
}

/// The bundles of `contract` that are used only when they are named. Their records are not read.
pub async fn third_party_entries(
    database: &Database,
    contract: &ReleaseId,
) -> ApiResult<Vec<BundleEntry>> {
    const MOST: i64 = 10_000;
    let query = sql(
        "SELECT r.name, r.version, r.processor, r.yanked FROM dependencies d JOIN releases r ON r.id = d.release_id
         WHERE d.name_key = $1 AND d.role = 'implements' AND d.version_key = $2 AND d.eligible = 0
         ORDER BY r.yanked, r.id DESC LIMIT $3",
    );
    let query = query.bind_all([contract.name.key(), contract.version.key()]).bind(MOST);
    let rows: Vec<(String, String, String, i64)> = query.all(database).await?;
    let entry = |(name, version, processor, yanked): (String, String, String, i64)| {
        Ok(BundleEntry {
            id: ReleaseId::new(&name, &version)?,
            processor: processor.parse().ok(),
            standing: Standing::ThirdParty,
            yanked: yanked != 0,
        })
    };
    rows.into_iter().map(entry).collect()
}

/// Some third parties' bundles of `contract`, each as last published. What is read of them is bounded.
pub async fn third_party_bundles(
    database: &Database,
    contract: &ReleaseId,
) -> ApiResult<Vec<ReleaseInfo>> {
    const MOST: i64 = 12;
    const MOST_BYTES: i64 = 128 << 10;
    let query = sql(
        "SELECT info, yanked, deprecated, compromised FROM releases WHERE id IN (
             SELECT id FROM (
                 SELECT id, SUM(octet_length(info)) OVER (ORDER BY id) AS total FROM releases WHERE id IN (
                     SELECT MAX(r.id) FROM dependencies d JOIN releases r ON r.id = d.release_id
                     WHERE d.name_key = $1 AND d.role = 'implements' AND d.version_key = $2 AND d.eligible = 0
                         AND r.yanked = 0 AND octet_length(r.info) <= $4
                     GROUP BY r.name_key ORDER BY MIN(r.id) LIMIT $3)) AS sized
             WHERE total <= $4)
         ORDER BY name_key",
    );
    let query = query.bind_all([contract.name.key(), contract.version.key()]);
    query.bind_all([MOST, MOST_BYTES]).all(database).await?.into_iter().map(release).collect()
}

pub async fn names_with_function(
    database: &Database,
    function: &str,
    limit: i64,
) -> ApiResult<Vec<String>> {
    let query =
        sql("SELECT name_key FROM functions WHERE function_hash = $1 ORDER BY name_key LIMIT $2");
    query.bind(function_hash(function)).bind(limit).column(database).await
}

pub async fn names_after(
    database: &Database,
    name_key: &str,
    limit: i64,
) -> ApiResult<Vec<String>> {
    let query = sql(
        "SELECT MIN(name) FROM releases WHERE name_key > $1 GROUP BY name_key ORDER BY name_key LIMIT $2",
    );
    query.bind(name_key).bind(limit).column(database).await
}

/// The names that sort nearest to `name_key`, for a suggestion.
pub async fn names_near(database: &Database, name_key: &str) -> ApiResult<Vec<String>> {
    let query = sql(
        "SELECT name FROM (SELECT name FROM releases WHERE name_key < $1 ORDER BY name_key DESC LIMIT 40) AS earlier
         UNION SELECT name FROM (SELECT name FROM releases WHERE name_key >= $1 ORDER BY name_key LIMIT 40) AS later",
    );
    query.bind(name_key).column(database).await
}

/// Holds for the releases under the prefix `$1`. `/` is the character after `.`.
const UNDER_PREFIX: &str = "(name_key = $1 OR (name_key > $1 || '.' AND name_key < $1 || '/'))";

fn reach_key(reach: Option<&Prefix>) -> String {
    reach.map(|prefix| prefix.to_lowercase()).unwrap_or_default()
}

/// Whether some bundle within `reach` is for the processor.
pub async fn has_processor(
    database: &Database,
    processor: &Processor,
    reach: Option<&Prefix>,
) -> ApiResult<bool> {
    let query = sql(format!(
        "SELECT id FROM releases WHERE ($1 = '' OR {UNDER_PREFIX}) AND processor = $2 LIMIT 1"
    ));
    Ok(!query.bind(reach_key(reach)).bind(&**processor).column::<i64>(database).await?.is_empty())
}

/// Some of the processors that the bundles within `reach` are for.
pub async fn processors(database: &Database, reach: Option<&Prefix>) -> ApiResult<Vec<String>> {
    let query = sql(format!(
        "SELECT DISTINCT processor FROM releases WHERE processor > '' AND ($1 = '' OR {UNDER_PREFIX})
         ORDER BY processor LIMIT 50"
    ));
    query.bind(reach_key(reach)).column(database).await
}

/// Whether the key signed any release under the prefix.
pub async fn is_signer_under(
    database: &Database,
    prefix: &Prefix,
    fingerprint: &str,
) -> ApiResult<bool> {
    let query =
        sql(format!("SELECT id FROM releases WHERE {UNDER_PREFIX} AND signer = $2 LIMIT 1"));
    let query = query.bind(prefix.to_lowercase()).bind(fingerprint.replace('\0', ""));
    Ok(!query.column::<i64>(database).await?.is_empty())
}
