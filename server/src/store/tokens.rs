//! Tokens. Only their hashes are stored.

use package::Digest;
use package::api::{Access, Identity, NewToken, Token};

use super::{Database, Event, Write, accounts, from_word, present, sql, word};
use crate::error::{ApiError, ApiResult, Code};

/// Lets secret scanners, and our own log, recognise a token.
pub const MARK: &str = "tpk_";

const COLUMNS: &str = "id, account, access, prefix, expires_at, revoked";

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
    let insert = sql(
        "INSERT INTO tokens (id, hash, access, account, prefix, expires_at, revoked) VALUES ($1, $2, $3, $4, $5, $6, 0)",
    );
    let insert = insert.bind(&id).bind(Digest::of(&secret).hex()).bind(word(new.access));
    let optional = [new.prefix.as_deref(), expires_at.as_deref()].map(Option::unwrap_or_default);
    insert.bind(&new.account).bind_all(optional).run(write).await?;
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

pub async fn create(write: &mut Write, new: &NewToken) -> ApiResult<Token> {
    let account = accounts::get(&mut *write, &new.account).await?;
    if new.access == Access::Admin && (!account.admin || new.prefix.is_some()) {
        return Err(
            Code::BadRequest.error("an admin token needs an admin's account, and has no prefix")
        );
    }
    insert(write, new, None).await
}

pub(super) fn of_first_admin(expires_in_seconds: Option<u32>) -> NewToken {
    let account = accounts::FIRST_ADMIN.to_owned();
    NewToken { account, access: Access::Admin, prefix: None, expires_in_seconds }
}

/// An admin token for whoever can open the database anyway.
pub async fn for_operator(
    database: &Database,
    expires_in_seconds: Option<u32>,
) -> ApiResult<String> {
    let mut write = database.write().await?;
    let token = create(&mut write, &of_first_admin(expires_in_seconds)).await?;
    write.commit(accounts::FIRST_ADMIN, &Event::TokenCreated(&token)).await?;
    Ok(token.token.unwrap_or_default())
}

pub async fn find(database: &Database, secret: &str) -> ApiResult<Option<Identity>> {
    let query = sql(format!("SELECT {COLUMNS} FROM tokens WHERE hash = $1"));
    let row = query.bind(Digest::of(secret).hex()).all(database).await?.pop();
    let Some(token) = row.map(token).transpose()? else { return Ok(None) };
    Ok(Some(Identity { account: accounts::get(database, &token.account).await?, token }))
}

pub async fn list(database: &Database) -> ApiResult<Vec<Token>> {
    let query = sql(format!("SELECT {COLUMNS} FROM tokens ORDER BY account, id"));
    query.all(database).await?.into_iter().map(token).collect()
}

/// `id` may also be the token itself.
pub async fn revoke(write: &mut Write, id: &str) -> ApiResult<Token> {
    let update = sql(format!(
        "UPDATE tokens SET revoked = 1 WHERE id = $1 OR hash = $2 RETURNING {COLUMNS}"
    ));
    let row = update.bind_all([id.replace('\0', ""), Digest::of(id).hex()]).all(write).await?.pop();
    token(row.ok_or_else(|| {
        Code::NotFound.error("no token has that id").hint("see `toscapkg admin token list`")
    })?)
}
