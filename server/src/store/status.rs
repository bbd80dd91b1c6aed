//! What may change of a release: its yank, its deprecation and its removal.

use std::collections::BTreeMap;

use package::{Digest, PackageName, ReleaseId, ReleaseInfo, Version};

use super::{On, Write, padded, placeholders, present, sql};
use crate::error::ApiResult;

/// The accounts that yanked and deprecated a release here. What came with a mirror has none.
#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
pub struct ChangedBy {
    pub yanked_by: Option<String>,
    pub deprecated_by: Option<String>,
}

/// For those of a name's versions that have any, by the version's key.
pub async fn changed_by<'c>(
    on: impl Into<On<'c>>,
    name: &PackageName,
) -> ApiResult<BTreeMap<String, ChangedBy>> {
    let query = sql("SELECT version_key, yanked_by, deprecated_by FROM releases
         WHERE name_key = $1 AND (yanked_by <> '' OR deprecated_by <> '')");
    let rows: Vec<(String, String, String)> = query.bind(name.key()).all(on).await?;
    let entry = |(version, yanked_by, deprecated_by)| {
        (
            version,
            ChangedBy { yanked_by: present(yanked_by), deprecated_by: present(deprecated_by) },
        )
    };
    Ok(rows.into_iter().map(entry).collect())
}

pub async fn changed_by_of(write: &mut Write, release: &ReleaseInfo) -> ApiResult<ChangedBy> {
    Ok(changed_by(write, &release.name).await?.remove(&release.version.key()).unwrap_or_default())
}

pub async fn save(write: &mut Write, release: &ReleaseInfo, by: &ChangedBy) -> ApiResult<()> {
    let update = sql(
        "UPDATE releases SET yanked = $1, compromised = $2, deprecated = $3, yanked_by = $4, deprecated_by = $5
         WHERE name_key = $6 AND version_key = $7",
    );
    let texts = [&release.deprecated, &by.yanked_by, &by.deprecated_by];
    let update = update
        .bind_all([release.yanked, release.compromised])
        .bind_all(texts.map(|text| text.as_deref().unwrap_or_default()))
        .bind_all([release.name.key(), release.version.key()]);
    update.run(write).await.map(drop)
}

/// An empty `message` lifts the deprecation.
pub async fn save_deprecation(
    write: &mut Write,
    name: &PackageName,
    versions: &[&Version],
    (message, actor): (&str, &str),
) -> ApiResult<()> {
    const VERSIONS_AT_ONCE: usize = 512;
    let actor = if message.is_empty() { "" } else { actor };
    for chunk in versions.chunks(VERSIONS_AT_ONCE) {
        let keys = padded(&Vec::from_iter(chunk.iter().map(|version| version.key())));
        let update = sql(format!(
            "UPDATE releases SET deprecated = $1, deprecated_by = $2 WHERE name_key = $3 AND version_key IN ({})",
            placeholders(4, keys.len())
        ));
        update.bind_all([message, actor]).bind(name.key()).bind_all(keys).run(write).await?;
    }
    Ok(())
}

/// Deletes all that the database has of the release's content, and leaves its tombstone.
pub async fn remove(write: &mut Write, release: &ReleaseInfo) -> ApiResult<()> {
    const STATEMENTS: [&str; 2] = [
        "DELETE FROM dependencies WHERE release_id = (SELECT id FROM releases WHERE name_key = $1 AND version_key = $2)",
        "DELETE FROM releases WHERE name_key = $1 AND version_key = $2",
    ];
    let keys = [release.name.key(), release.version.key()];
    for statement in STATEMENTS {
        sql(statement).bind_all(&keys).run(write).await?;
    }
    let insert = sql(
        "INSERT INTO removals (name_key, version_key, version, archive_digest) VALUES ($1, $2, $3, $4)",
    );
    let insert = insert.bind_all(&keys).bind(&*release.version);
    insert.bind(release.archive_digest.to_string()).run(write).await.map(drop)
}

/// The archive that a removed release had.
pub async fn removed_archive(write: &mut Write, id: &ReleaseId) -> ApiResult<Option<Digest>> {
    let query = sql("SELECT archive_digest FROM removals WHERE name_key = $1 AND version_key = $2");
    let digests = query.bind_all([id.name.key(), id.version.key()]).column(write).await?;
    digests.into_iter().next().map(super::from_word).transpose()
}
