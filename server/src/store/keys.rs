//! The keys that may sign each account's releases.

use package::api::{Key, KeyState};
use sqlx::{Any, Executor};

use super::{Write, from_word, present, word};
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

pub async fn insert(write: &mut Write, key: &Key) -> ApiResult<()> {
    sqlx::query("INSERT INTO signing_keys (fingerprint, public_key, account, state, endorsement) VALUES ($1, $2, $3, $4, $5)")
        .bind(&key.fingerprint)
        .bind(key.key.to_string())
        .bind(&key.account)
        .bind(word(key.state))
        .bind(key.endorsement.as_deref().unwrap_or_default())
        .execute(write.connection())
        .await?;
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
