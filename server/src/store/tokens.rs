//! Tokens. Only their hashes are stored.

use package::Digest;
use package::api::{Access, Identity, NewToken, Token};

use super::audit::Change;
use super::{Database, Write, accounts, from_word, present, word};
use crate::error::{ApiError, ApiResult, Code};

/// Lets secret scanners, and our own log, recognise a token.
pub const MARK: &str = "tpk_";

type Row = (String, String, String, String, String, i64);

fn token((id, account, access, prefix, expires_at, revoked): Row) -> ApiResult<Token> {
    let prefix = present(prefix).map(from_word).transpose()?;
    Ok(Token {
        id,
        account,
        access: from_word(access)?,
        prefix,
        expires_at: present(expires_at),
        revoked: revoked != 0,
        token: None,
    })
}

fn random_hex<const BYTES: usize>() -> ApiResult<String> {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).map_err(ApiError::internal).map(|()| hex::encode(bytes))
}

/// `secret` is for the one token that an operator chooses.
pub(super) async fn insert(
    write: &mut Write,
    new: &NewToken,
    secret: Option<&str>,
) -> ApiResult<Token> {
    let secret = secret.map_or_else(
        || random_hex::<32>().map(|random| format!("{MARK}{random}")),
        |secret| Ok(secret.to_owned()),
    )?;
    let expiry = |seconds: u32| {
        jiff::Timestamp::now()
            .checked_add(jiff::SignedDuration::from_secs(seconds.into()))
            .map(|time| format!("{time:.3}"))
    };
    let expires_at = new.expires_in_seconds.map(expiry).transpose().map_err(ApiError::internal)?;
    let id = random_hex::<6>()?;
    sqlx::query("INSERT INTO tokens (id, hash, account, access, prefix, expires_at, revoked) VALUES ($1, $2, $3, $4, $5, $6, 0)")
        .bind(&id)
        .bind(Digest::of(&secret).hex())
        .bind(&new.account)
        .bind(word(new.access))
        .bind(new.prefix.as_deref().unwrap_or_default())
        .bind(expires_at.as_deref().unwrap_or_default())
        .execute(write.connection())
        .await?;
    Ok(Token {
        id,
        account: new.account.clone(),
        access: new.access,
        prefix: new.prefix.clone(),
        expires_at,
        revoked: false,
        token: Some(secret),
    })
}

pub async fn create(database: &Database, actor: &str, new: &NewToken) -> ApiResult<Token> {
    let mut write = database.write().await?;
    let account = accounts::get(write.connection(), &new.account).await?;
    if new.access == Access::Admin && (!account.admin || new.prefix.is_some()) {
        return Err(
            Code::BadRequest.error("an admin token needs an admin's account, and has no prefix")
        );
    }
    let token = insert(&mut write, new, None).await?;
    let scope = token.prefix.as_ref().map_or_else(String::new, |prefix| format!(" under {prefix}"));
    let detail = format!("{} for {}{scope}", word(token.access), token.account);
    write
        .commit(Change {
            account: actor,
            action: "token-create",
            subject: token.id.clone(),
            detail,
            ..Change::default()
        })
        .await?;
    Ok(token)
}

/// An admin token for whoever can open the database anyway.
pub async fn for_operator(
    database: &Database,
    expires_in_seconds: Option<u32>,
) -> ApiResult<String> {
    let account = accounts::FIRST_ADMIN;
    let new = NewToken {
        account: account.to_owned(),
        access: Access::Admin,
        prefix: None,
        expires_in_seconds,
    };
    Ok(create(database, account, &new).await?.token.unwrap_or_default())
}

pub async fn find(database: &Database, secret: &str) -> ApiResult<Option<Identity>> {
    let query = sqlx::query_as(
        "SELECT id, account, access, prefix, expires_at, revoked FROM tokens WHERE hash = $1",
    );
    let Some(token) = query
        .bind(Digest::of(secret).hex())
        .fetch_optional(&database.pool)
        .await?
        .map(token)
        .transpose()?
    else {
        return Ok(None);
    };
    Ok(Some(Identity { account: accounts::get(&database.pool, &token.account).await?, token }))
}

pub async fn list(database: &Database) -> ApiResult<Vec<Token>> {
    let query = sqlx::query_as(
        "SELECT id, account, access, prefix, expires_at, revoked FROM tokens ORDER BY account, id",
    );
    query.fetch_all(&database.pool).await?.into_iter().map(token).collect()
}

pub async fn revoke(database: &Database, actor: &str, id: &str) -> ApiResult<Token> {
    let mut write = database.write().await?;
    let query = sqlx::query_as(
        "UPDATE tokens SET revoked = 1 WHERE id = $1 OR hash = $2 RETURNING id, account, access, prefix, expires_at, revoked",
    );
    let row = query
        .bind(id.replace('\0', ""))
        .bind(Digest::of(id).hex())
        .fetch_all(write.connection())
        .await?
        .pop();
    let token = token(row.ok_or_else(|| {
        Code::NotFound.error("no token has that id").hint("see `toscapkg admin token list`")
    })?)?;
    write
        .commit(Change {
            account: actor,
            action: "token-revoke",
            subject: token.id.clone(),
            ..Change::default()
        })
        .await?;
    Ok(token)
}
