//! Accounts, and the name prefixes and processor names that they own.

use package::api::{Access, Account, GrantChange, NewAccount, NewToken};
use sqlx::{Any, AssertSqlSafe, Executor};

use super::audit::Change;
use super::{Cell, Database, Write, tokens};
use crate::error::{ApiResult, Code};

pub const FIRST_ADMIN: &str = "admin";

const PREFIX: &str = "prefix";
const PROCESSOR: &str = "processor";

/// Gives back the first admin's token, if there was no account before.
pub async fn bootstrap(database: &Database, token: Option<&str>) -> ApiResult<Option<String>> {
    let mut write = database.write().await?;
    if sqlx::query("SELECT name FROM accounts LIMIT 1")
        .fetch_optional(write.connection())
        .await?
        .is_some()
    {
        return Ok(None);
    }
    insert(&mut write, &NewAccount { name: FIRST_ADMIN.to_owned(), admin: true }).await?;
    let new = NewToken {
        account: FIRST_ADMIN.to_owned(),
        access: Access::Admin,
        prefix: None,
        expires_in_seconds: None,
    };
    let token = tokens::insert(&mut write, &new, token).await?;
    let detail = format!("admin, with the token {}", token.id);
    write
        .commit(Change {
            account: FIRST_ADMIN,
            action: "account-add",
            subject: new.account,
            detail,
            ..Change::default()
        })
        .await?;
    Ok(token.token)
}

async fn insert(write: &mut Write, new: &NewAccount) -> ApiResult<()> {
    let query =
        sqlx::query("INSERT INTO accounts (name, admin) VALUES ($1, $2) ON CONFLICT DO NOTHING");
    match query
        .bind(&new.name)
        .bind(i64::from(new.admin))
        .execute(write.connection())
        .await?
        .rows_affected()
    {
        0 => Err(Code::Conflict.error(format!("the account `{}` exists already", new.name))),
        _ => Ok(()),
    }
}

pub async fn add(database: &Database, actor: &str, new: &NewAccount) -> ApiResult<Account> {
    if !is_name(&new.name) {
        return Err(Code::BadRequest
            .error("an account's name has up to 64 lower-case letters, digits, `.`, `-` and `_`"));
    }
    let mut write = database.write().await?;
    insert(&mut write, new).await?;
    let detail = if new.admin { "admin" } else { "publisher" }.to_owned();
    write
        .commit(Change {
            account: actor,
            action: "account-add",
            subject: new.name.clone(),
            detail,
            ..Change::default()
        })
        .await?;
    Ok(Account {
        name: new.name.clone(),
        admin: new.admin,
        prefixes: Vec::new(),
        processors: Vec::new(),
    })
}

pub fn is_name(name: &str) -> bool {
    (1..=64).contains(&name.len())
        && name.bytes().all(|byte| {
            byte.is_ascii_lowercase() || byte.is_ascii_digit() || b".-_".contains(&byte)
        })
}

/// All of them, or with `name` that one.
pub async fn list(
    executor: impl Executor<'_, Database = Any>,
    name: Option<&str>,
) -> ApiResult<Vec<Account>> {
    let query = sqlx::query_as(
        "SELECT a.name, a.admin, COALESCE(g.kind, ''), COALESCE(g.name, '') FROM accounts a LEFT JOIN grants g ON g.account = a.name
         WHERE a.name = $1 OR $1 = '' ORDER BY a.name, g.name",
    );
    let rows: Vec<(String, i64, String, String)> =
        query.bind(name.unwrap_or_default()).fetch_all(executor).await?;
    let account = |rows: &[(String, i64, String, String)]| {
        let granted = |wanted: &'static str| {
            rows.iter().filter(move |(_, _, kind, _)| kind == wanted).map(|(.., name)| name)
        };
        Account {
            name: rows[0].0.clone(),
            admin: rows[0].1 != 0,
            prefixes: granted(PREFIX).filter_map(|name| name.parse().ok()).collect(),
            processors: granted(PROCESSOR).filter_map(|name| name.parse().ok()).collect(),
        }
    };
    Ok(rows.chunk_by(|one, other| one.0 == other.0).map(account).collect())
}

pub async fn get(executor: impl Executor<'_, Database = Any>, name: &str) -> ApiResult<Account> {
    let found = if is_name(name) { list(executor, Some(name)).await?.pop() } else { None };
    found.ok_or_else(|| {
        Code::NotFound
            .error(format!("no account `{}`", name.escape_debug()))
            .hint("add it with `toscapkg admin account add`")
    })
}

pub async fn change_grants(
    database: &Database,
    actor: &str,
    change: &GrantChange,
) -> ApiResult<Account> {
    let mut write = database.write().await?;
    let account = get(write.connection(), &change.account).await?;
    if change.processors.iter().any(package::Processor::is_portable) {
        return Err(Code::BadRequest.error("`portable` is reserved, and nobody owns it"));
    }
    let prefixes = change.prefixes.iter().map(|prefix| (PREFIX, prefix.to_lowercase()));
    let grants: Vec<(&str, String)> = prefixes
        .chain(change.processors.iter().map(|processor| (PROCESSOR, processor.to_string())))
        .collect();
    if grants.is_empty() {
        return Ok(account);
    }
    for (kind, name) in &grants {
        let query = sqlx::query_scalar("SELECT account FROM grants WHERE kind = $1 AND name = $2")
            .bind(kind)
            .bind(name);
        let statement = match (query.fetch_optional(write.connection()).await?, change.revoke) {
            (Some::<String>(owner), _) if owner != account.name => {
                let hint = format!(
                    "take it away first: `toscapkg admin grant {owner} --{kind} {name} --undo`"
                );
                return Err(Code::Conflict
                    .error(format!("the {kind} `{name}` belongs to {owner}"))
                    .hint(hint));
            }
            (_, true) => "DELETE FROM grants WHERE kind = $1 AND name = $2 AND account = $3",
            (_, false) => {
                "INSERT INTO grants (kind, name, account) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING"
            }
        };
        sqlx::query(statement)
            .bind(kind)
            .bind(name)
            .bind(&account.name)
            .execute(write.connection())
            .await?;
    }
    let account = get(write.connection(), &change.account).await?;
    let detail =
        grants.iter().map(|(kind, name)| format!("{kind} {name}")).collect::<Vec<_>>().join(", ");
    let action = if change.revoke { "grant-revoke" } else { "grant" };
    write
        .commit(Change {
            account: actor,
            action,
            subject: account.name.clone(),
            detail,
            ..Change::default()
        })
        .await?;
    Ok(account)
}

/// The account that holds the longest prefix of `name`.
pub async fn owner(database: &Database, name: &package::PackageName) -> ApiResult<Option<String>> {
    let key = name.key();
    let prefixes: Vec<&str> =
        key.match_indices('.').map(|(end, _)| &key[..end]).chain([key.as_str()]).collect();
    let statement = format!(
        "SELECT account FROM grants WHERE kind = '{PREFIX}' AND name IN ({}) ORDER BY LENGTH(name) DESC LIMIT 1",
        super::placeholders(1, prefixes.len())
    );
    let arguments = super::arguments(prefixes.into_iter().map(Cell::Text))?;
    Ok(sqlx::query_scalar_with(AssertSqlSafe(statement), arguments)
        .fetch_optional(&database.pool)
        .await?)
}
