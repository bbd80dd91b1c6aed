//! The keys that may sign each account's releases.

use package::api::{Key, KeyState};
use rustc_hash::FxHashMap;

use super::{Database, On, Write, from_word, present, sql, word};
use crate::error::ApiResult;

const COLUMNS: &str = "fingerprint, public_key, account, state, endorsement";

type Row = (String, String, String, String, String);

fn key((fingerprint, key, account, state, endorsement): Row) -> ApiResult<Key> {
    Ok(Key {
        fingerprint,
        key: from_word(key)?,
        account,
        state: from_word(state)?,
        endorsement: present(endorsement),
    })
}

fn columns(key: &Key) -> [String; 5] {
    let Key { fingerprint, key, account, state, endorsement } = key.clone();
    [fingerprint, key.to_string(), account, word(state), endorsement.unwrap_or_default()]
}

async fn find_in(table: &str, on: On<'_>, fingerprint: &str) -> ApiResult<Option<Key>> {
    let query = sql(format!("SELECT {COLUMNS} FROM {table} WHERE fingerprint = $1"));
    query.bind(fingerprint.replace('\0', "")).all(on).await?.pop().map(key).transpose()
}

pub async fn find<'c>(on: impl Into<On<'c>>, fingerprint: &str) -> ApiResult<Option<Key>> {
    find_in("signing_keys", on.into(), fingerprint).await
}

async fn find_mirrored(write: &mut Write, fingerprint: &str) -> ApiResult<Option<Key>> {
    find_in("mirrored_keys", write.into(), fingerprint).await
}

pub async fn of_account<'c>(on: impl Into<On<'c>>, account: &str) -> ApiResult<Vec<Key>> {
    let query = sql(format!(
        "SELECT {COLUMNS} FROM signing_keys WHERE account = $1 ORDER BY state, fingerprint"
    ));
    query.bind(account).all(on).await?.into_iter().map(key).collect()
}

/// The account's keys, and the key with that fingerprint whoever has it.
pub async fn of_account_or_with(
    on: On<'_>,
    account: &str,
    fingerprint: &str,
) -> ApiResult<Vec<Key>> {
    let query =
        sql(format!("SELECT {COLUMNS} FROM signing_keys WHERE account = $1 OR fingerprint = $2"));
    query.bind_all([account, fingerprint]).all(on).await?.into_iter().map(key).collect()
}

pub async fn insert(write: &mut Write, key: &Key) -> ApiResult<()> {
    let insert = sql(format!("INSERT INTO signing_keys ({COLUMNS}) VALUES ($1, $2, $3, $4, $5)"));
    insert.bind_all(columns(key)).run(write).await.map(drop)
}

pub async fn save_state(write: &mut Write, key: &Key) -> ApiResult<()> {
    let update = sql("UPDATE signing_keys SET state = $1 WHERE fingerprint = $2");
    update.bind(word(key.state)).bind(&key.fingerprint).run(write).await?;
    flag_releases(write, key, false).await
}

/// A compromised key flags what its account published with it, here or at a mirror's source.
async fn flag_releases(write: &mut Write, key: &Key, is_mirrored: bool) -> ApiResult<()> {
    if key.state == KeyState::Compromised {
        let flag = sql(
            "UPDATE releases SET compromised = 1 WHERE signer = $1 AND publisher = $2 AND mirrored = $3",
        );
        flag.bind_all([&key.fingerprint, &key.account]).bind(is_mirrored).run(write).await?;
    }
    Ok(())
}

/// The key and the others of its account, by fingerprint, from this registry and from those that it mirrors.
pub async fn with_siblings(
    database: &Database,
    fingerprint: &str,
) -> ApiResult<FxHashMap<String, Key>> {
    let query = sql(
        "WITH known AS NOT MATERIALIZED (
             SELECT fingerprint, public_key, account, state, endorsement, 0 AS mirrored FROM signing_keys
             UNION ALL SELECT fingerprint, public_key, account, state, endorsement, 1 FROM mirrored_keys)
         SELECT fingerprint, public_key, account, state, endorsement FROM known WHERE fingerprint IN (
             SELECT fingerprint FROM known WHERE account IN (SELECT account FROM known WHERE fingerprint = $1))
         ORDER BY mirrored",
    );
    let mut keys: FxHashMap<String, Key> = FxHashMap::default();
    for row in query.bind(fingerprint.replace('\0', "")).all(database).await? {
        let found = key(row)?;
        let first = keys.entry(found.fingerprint.clone()).or_insert_with(|| found.clone());
        first.endorsement = first.endorsement.take().or(found.endorsement);
        if found.state == KeyState::Compromised {
            first.state = found.state;
        }
    }
    Ok(keys)
}

/// Whether that changed anything. A revocation is never undone, and a compromised key flags its mirrored releases.
pub async fn save_mirrored(write: &mut Write, key: &Key) -> ApiResult<bool> {
    if find_mirrored(write, &key.fingerprint)
        .await?
        .is_some_and(|old| old.state as u8 >= key.state as u8)
    {
        return Ok(false);
    }
    let upsert = sql(format!(
        "INSERT INTO mirrored_keys ({COLUMNS}) VALUES ($1, $2, $3, $4, $5)
         ON CONFLICT (fingerprint) DO UPDATE SET state = excluded.state"
    ));
    upsert.bind_all(columns(key)).run(write).await?;
    flag_releases(write, key, true).await?;
    Ok(true)
}

pub async fn is_compromised_at_source(write: &mut Write, fingerprint: &str) -> ApiResult<bool> {
    let key = find_mirrored(write, fingerprint).await?;
    Ok(key.is_some_and(|key| key.state == KeyState::Compromised))
}
