//! The keys that may sign each account's releases.

use package::api::{Key, KeyState};
use rustc_hash::FxHashMap;
use sqlx::any::AnyArguments;
use sqlx::query::Query;
use sqlx::{Any, Executor};

use super::{Database, Write, from_word, present, word};
use crate::error::ApiResult;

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

pub async fn find(
    executor: impl Executor<'_, Database = Any>,
    fingerprint: &str,
) -> ApiResult<Option<Key>> {
    let query = sqlx::query_as(
        "SELECT fingerprint, public_key, account, state, endorsement FROM signing_keys WHERE fingerprint = $1",
    );
    query.bind(fingerprint.replace('\0', "")).fetch_optional(executor).await?.map(key).transpose()
}

pub async fn of_account(
    executor: impl Executor<'_, Database = Any>,
    account: &str,
) -> ApiResult<Vec<Key>> {
    let query = sqlx::query_as(
        "SELECT fingerprint, public_key, account, state, endorsement FROM signing_keys WHERE account = $1 ORDER BY state, fingerprint",
    );
    query.bind(account).fetch_all(executor).await?.into_iter().map(key).collect()
}

fn with_columns<'q>(
    query: Query<'q, Any, AnyArguments>,
    key: &Key,
) -> Query<'q, Any, AnyArguments> {
    query
        .bind(&key.fingerprint)
        .bind(key.key.to_string())
        .bind(&key.account)
        .bind(word(key.state))
        .bind(key.endorsement.as_deref().unwrap_or_default())
}

pub async fn insert(write: &mut Write, key: &Key) -> ApiResult<()> {
    let insert = sqlx::query(
        "INSERT INTO signing_keys (fingerprint, public_key, account, state, endorsement) VALUES ($1, $2, $3, $4, $5)",
    );
    with_columns(insert, key).execute(write.connection()).await?;
    Ok(())
}

/// A compromised key also flags what its account published with it.
pub async fn save_state(write: &mut Write, key: &Key) -> ApiResult<()> {
    let update = sqlx::query("UPDATE signing_keys SET state = $1 WHERE fingerprint = $2");
    update.bind(word(key.state)).bind(&key.fingerprint).execute(write.connection()).await?;
    if key.state == KeyState::Compromised {
        let flag = sqlx::query(
            "UPDATE releases SET compromised = 1 WHERE signer = $1 AND publisher = $2 AND mirrored = 0",
        );
        flag.bind(&key.fingerprint).bind(&key.account).execute(write.connection()).await?;
    }
    Ok(())
}

async fn find_mirrored(write: &mut Write, fingerprint: &str) -> ApiResult<Option<Key>> {
    let query = sqlx::query_as(
        "SELECT fingerprint, public_key, account, state, endorsement FROM mirrored_keys WHERE fingerprint = $1",
    );
    query
        .bind(fingerprint.replace('\0', ""))
        .fetch_optional(write.connection())
        .await?
        .map(key)
        .transpose()
}

/// The key and the others of its account, by fingerprint, from this registry and from those that it mirrors.
pub async fn with_siblings(
    database: &Database,
    fingerprint: &str,
) -> ApiResult<FxHashMap<String, Key>> {
    let query = sqlx::query_as(
        "WITH known AS NOT MATERIALIZED (
             SELECT fingerprint, public_key, account, state, endorsement, 0 AS mirrored FROM signing_keys
             UNION ALL SELECT fingerprint, public_key, account, state, endorsement, 1 FROM mirrored_keys)
         SELECT fingerprint, public_key, account, state, endorsement FROM known WHERE fingerprint IN (
             SELECT fingerprint FROM known WHERE account IN (SELECT account FROM known WHERE fingerprint = $1))
         ORDER BY mirrored",
    );
    let mut keys: FxHashMap<String, Key> = FxHashMap::default();
    for row in query.bind(fingerprint.replace('\0', "")).fetch_all(&database.pool).await? {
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
    let upsert = sqlx::query(
        "INSERT INTO mirrored_keys (fingerprint, public_key, account, state, endorsement) VALUES ($1, $2, $3, $4, $5)
         ON CONFLICT (fingerprint) DO UPDATE SET state = excluded.state",
    );
    with_columns(upsert, key).execute(write.connection()).await?;
    if key.state == KeyState::Compromised {
        let flag = sqlx::query(
            "UPDATE releases SET compromised = 1 WHERE signer = $1 AND publisher = $2 AND mirrored = 1",
        );
        flag.bind(&key.fingerprint).bind(&key.account).execute(write.connection()).await?;
    }
    Ok(true)
}

pub async fn is_compromised_at_source(write: &mut Write, fingerprint: &str) -> ApiResult<bool> {
    let key = find_mirrored(write, fingerprint).await?;
    Ok(key.is_some_and(|key| key.state == KeyState::Compromised))
}
