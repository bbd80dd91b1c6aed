//! Accounts, and the name prefixes and processor names that they own.

use package::api::{Account, GrantChange, NewAccount, is_account_name};

use super::{Database, Event, On, Write, placeholders, sql, tokens};
use crate::error::{ApiResult, Code};

pub const FIRST_ADMIN: &str = "admin";

const PREFIX: &str = "prefix";
const PROCESSOR: &str = "processor";

/// Gives back the first admin's token, if there was no account before.
pub async fn bootstrap(database: &Database, token: Option<&str>) -> ApiResult<Option<String>> {
    // A server must be able to start while its database is read-only.
    let accounts = || sql("SELECT COUNT(*) FROM accounts");
    if accounts().number(database).await? > 0 {
        return Ok(None);
    }
    let mut write = database.write().await?;
    if accounts().number(&mut write).await? > 0 {
        return Ok(None);
    }
    let account = NewAccount { name: FIRST_ADMIN.to_owned(), admin: true };
    insert(&mut write, &account).await?;
    let token = tokens::insert(&mut write, &tokens::of_first_admin(None), token).await?;
    write.commit(FIRST_ADMIN, &Event::AccountAdded(&account, Some(&token))).await?;
    Ok(token.token)
}

pub async fn insert(write: &mut Write, new: &NewAccount) -> ApiResult<()> {
    if !is_account_name(&new.name) {
        return Err(Code::BadRequest
            .error("an account's name has up to 64 lower-case letters, digits, `.`, `-` and `_`"));
    }
    let insert = sql("INSERT INTO accounts (name, admin) VALUES ($1, $2) ON CONFLICT DO NOTHING");
    match insert.bind(&new.name).bind(new.admin).run(write).await? {
        0 => Err(Code::Conflict.error(format!("the account `{}` exists already", new.name))),
        _ => Ok(()),
    }
}

/// All of them, or with `name` that one.
pub async fn list<'c>(on: impl Into<On<'c>>, name: Option<&str>) -> ApiResult<Vec<Account>> {
    let query = sql("SELECT a.name, a.admin, COALESCE(g.kind, ''), COALESCE(g.name, '')
         FROM accounts a LEFT JOIN grants g ON g.account = a.name
         WHERE a.name = $1 OR $1 = '' ORDER BY a.name, g.name");
    let rows: Vec<(String, i64, String, String)> =
        query.bind(name.unwrap_or_default()).all(on).await?;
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

pub async fn get<'c>(on: impl Into<On<'c>>, name: &str) -> ApiResult<Account> {
    let found = if is_account_name(name) { list(on, Some(name)).await?.pop() } else { None };
    found.ok_or_else(|| {
        Code::NotFound
            .error(format!("no account `{}`", name.escape_debug()))
            .hint("add it with `toscapkg admin account add`")
    })
}

/// Each grant's kind and name, as they are stored.
pub fn grants(change: &GrantChange) -> Vec<(&'static str, String)> {
    let prefixes = change.prefixes.iter().map(|prefix| (PREFIX, prefix.to_lowercase()));
    prefixes.chain(change.processors.iter().map(|name| (PROCESSOR, name.to_string()))).collect()
}

/// Gives the account as it is afterwards.
pub async fn change_grants(write: &mut Write, change: &GrantChange) -> ApiResult<Account> {
    let account = get(&mut *write, &change.account).await?.name;
    if change.processors.iter().any(package::Processor::is_portable) {
        return Err(Code::BadRequest.error("`portable` is reserved, and nobody owns it"));
    }
    for (kind, name) in grants(change) {
        let holder = sql("SELECT account FROM grants WHERE kind = $1 AND name = $2");
        let holders: Vec<String> = holder.bind(kind).bind(&name).column(&mut *write).await?;
        if let Some(owner) = holders.iter().find(|owner| **owner != account) {
            let undo = format!("toscapkg admin grant {owner} --{kind} {name} --undo");
            return Err(Code::Conflict
                .error(format!("the {kind} `{name}` belongs to {owner}"))
                .hint(format!("take it away first: `{undo}`")));
        }
        let statement = if change.revoke {
            "DELETE FROM grants WHERE kind = $1 AND name = $2 AND account = $3"
        } else {
            "INSERT INTO grants (kind, name, account) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING"
        };
        sql(statement).bind_all([kind, &name, &account]).run(write).await?;
    }
    get(write, &account).await
}

/// The account that holds the longest prefix of `name`.
pub async fn owner(database: &Database, name: &package::PackageName) -> ApiResult<Option<String>> {
    let key = name.key();
    let prefixes: Vec<&str> =
        key.match_indices('.').map(|(end, _)| &key[..end]).chain([key.as_str()]).collect();
    let query = sql(format!(
        "SELECT account FROM grants WHERE kind = '{PREFIX}' AND name IN ({}) ORDER BY LENGTH(name) DESC LIMIT 1",
        placeholders(1, prefixes.len())
    ));
    Ok(query.bind_all(prefixes).column(database).await?.pop())
}
