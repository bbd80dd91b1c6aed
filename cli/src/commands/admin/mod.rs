#[cfg(feature = "serve")]
mod storage;

use package::api::{
    Access, Account, AuditEntry, GrantChange, NewAccount, NewToken, Removal, Removed, Token,
};
use package::{Prefix, Processor, ReleaseId};
use serde_json::json;
use workspace::{Client, Method};

use crate::failure::Outcome;
use crate::options::Global;
use crate::output;

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  toscapkg admin account add acme --prefix com.acme\n  toscapkg admin token create acme"
)]
pub struct Admin {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Add and list accounts
    #[command(subcommand, after_help = "Example:\n  toscapkg admin account list")]
    Account(AccountAction),
    /// Give name prefixes and processor names to an account
    #[command(
        after_help = "Example:\n  toscapkg admin grant acme --prefix com.acme --processor acme-engine"
    )]
    Grant {
        /// The account
        account: String,
        #[command(flatten)]
        names: Names,
        /// Take them away
        #[arg(long)]
        undo: bool,
    },
    /// Create, list and revoke tokens
    #[command(subcommand, after_help = "Example:\n  toscapkg admin token list")]
    Token(TokenAction),
    /// Delete a release for good, for a leaked secret or a takedown
    #[command(
        after_help = "Example:\n  toscapkg admin remove com.acme.db:1.2 --reason 'leaked key'

Its URLs then answer 410, whatever imports it stops resolving, and its version can never be used again.
To only steer users away from a release, yank it."
    )]
    Remove {
        /// The release
        #[arg(value_name = "NAME:VERSION")]
        release: ReleaseId,
        /// For the audit log
        #[arg(long, default_value = "", hide_default_value = true)]
        reason: String,
    },
    /// Show the audit log, newest first
    #[command(after_help = "Example:\n  toscapkg admin audit --limit 20")]
    Audit {
        /// How many entries, up to 1000
        #[arg(long, default_value_t = 100)]
        limit: u32,
        /// Only entries older than this id
        #[arg(long, value_name = "ID")]
        before: Option<i64>,
    },
    #[cfg(feature = "serve")]
    #[command(flatten)]
    Storage(storage::StorageAction),
}

#[derive(clap::Args)]
struct Names {
    /// A name prefix, by whole labels: com.acme covers com.acme.db but not com.acmecorp
    #[arg(long = "prefix", value_name = "PREFIX")]
    prefixes: Vec<Prefix>,
    /// A processor's name: its owner's bundles are chosen for any contract
    #[arg(long = "processor", value_name = "P")]
    processors: Vec<Processor>,
}

#[derive(clap::Subcommand)]
enum AccountAction {
    /// Add an account
    #[command(
        alias = "create",
        after_help = "Example:\n  toscapkg admin account add acme --prefix com.acme"
    )]
    Add {
        /// Lower-case letters, digits, `-` and `_`
        name: String,
        /// Let it manage the registry and publish under any name
        #[arg(long)]
        admin: bool,
        #[command(flatten)]
        names: Names,
    },
    /// List the accounts, and what they own
    #[command(after_help = "Example:\n  toscapkg admin account list")]
    List,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Scope {
    Read,
    Publish,
    Admin,
}

#[derive(clap::Subcommand)]
enum TokenAction {
    /// Create a token and print it; it cannot be shown again
    #[command(
        after_help = "Example:\n  toscapkg admin token create acme --prefix com.acme.ci --expires 90d"
    )]
    Create {
        /// The account
        account: String,
        /// What it may do
        #[arg(long, alias = "scope", value_enum, default_value = "publish")]
        access: Scope,
        /// Confine it to names under this prefix
        #[arg(long)]
        prefix: Option<Prefix>,
        /// When it stops working, such as 30m, 12h or 90d
        #[arg(long, value_name = "AFTER", value_parser = seconds)]
        expires: Option<u32>,
    },
    /// List the tokens
    #[command(after_help = "Example:\n  toscapkg admin token list")]
    List,
    /// Revoke a token
    #[command(after_help = "Example:\n  toscapkg admin token revoke 3f9a1c07be52")]
    Revoke {
        /// As `list` shows it
        id: String,
    },
}

fn seconds(text: &str) -> Result<u32, String> {
    let duration = text
        .parse::<jiff::Span>()
        .and_then(|span| span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()))
        .ok();
    duration
        .and_then(|duration| duration.as_secs().try_into().ok())
        .filter(|seconds| *seconds > 0)
        .ok_or_else(|| "write a time such as 30m, 12h or 90d".to_owned())
}

fn joined<T: ToString>(items: &[T]) -> String {
    items.iter().map(ToString::to_string).collect::<Vec<_>>().join(",")
}

const ACCOUNT_HEADINGS: [&str; 4] = ["account", "role", "prefixes", "processors"];

fn account_row(account: &Account) -> [String; 4] {
    [
        account.name.clone(),
        if account.admin { "admin" } else { "publisher" }.to_owned(),
        joined(&account.prefixes),
        joined(&account.processors),
    ]
}

const TOKEN_HEADINGS: [&str; 5] = ["id", "account", "access", "prefix", "state"];

fn token_row(token: &Token) -> [String; 5] {
    let state = if token.revoked {
        Some("revoked".to_owned())
    } else {
        token.expires_at.as_ref().map(|time| format!("until {time}"))
    };
    let access = json!(token.access).as_str().unwrap_or_default().to_owned();
    [
        token.id.clone(),
        token.account.clone(),
        access,
        joined(token.prefix.as_slice()),
        state.unwrap_or_default(),
    ]
}

impl Admin {
    pub fn run(self, global: &Global) -> Outcome {
        let (client, format) = (|| Client::require(global), global.format);
        let grant = |account: String, names: Names, revoke: bool| {
            let change = GrantChange {
                account,
                prefixes: names.prefixes,
                processors: names.processors,
                revoke,
            };
            let account: Account = client()?.send(Method::POST, "/api/v1/admin/grants", &change)?;
            format.print(&account, |account| {
                output::headed_table(ACCOUNT_HEADINGS, [account_row(account)])
            });
            Ok(())
        };
        let revoke = |id: &str| -> Outcome<Token> {
            Ok(client()?.send(Method::POST, "/api/v1/admin/tokens/revoke", &json!({"id": id}))?)
        };
        match self.action {
            Action::Account(AccountAction::Add { name, admin, names }) => {
                let account: Account = client()?.send(
                    Method::POST,
                    "/api/v1/admin/accounts",
                    &NewAccount { name, admin },
                )?;
                let (name, owns_nothing) =
                    (account.name, names.prefixes.is_empty() && names.processors.is_empty());
                grant(name.clone(), names, false)?;
                if owns_nothing && !admin {
                    output::hint(format_args!(
                        "it can publish nothing until you run `toscapkg admin grant {name} --prefix PREFIX`"
                    ));
                }
                output::hint(format_args!(
                    "make its token with `toscapkg admin token create {name}`"
                ));
            }
            #[cfg(feature = "serve")]
            Action::Storage(action) => return action.run(global),
            Action::Grant { account, names, undo } => return grant(account, names, undo),
            Action::Account(AccountAction::List) => {
                format
                    .print(&client()?.get::<Vec<Account>>("/api/v1/admin/accounts", &[])?, |all| {
                        output::headed_table(ACCOUNT_HEADINGS, all.iter().map(account_row))
                    });
            }
            Action::Token(TokenAction::Create { account, access, prefix, expires }) => {
                let access = [Access::Read, Access::Publish, Access::Admin][access as usize];
                let token: Token = client()?.send(
                    Method::POST,
                    "/api/v1/admin/tokens",
                    &NewToken { account, access, prefix, expires_in_seconds: expires },
                )?;
                output::status(
                    "Created",
                    format_args!(
                        "the token {} for {}; it is shown only this once",
                        token.id, token.account
                    ),
                );
                format.print(&token, |token| token.token.iter().for_each(output::data));
                // Nobody has the token then, so it must not stay valid.
                if let Err(failure) = output::flush() {
                    revoke(&token.id)?;
                    return Err(failure.hint("the token was revoked: make another"));
                }
            }
            Action::Token(TokenAction::List) => {
                format.print(&client()?.get::<Vec<Token>>("/api/v1/admin/tokens", &[])?, |all| {
                    output::headed_table(TOKEN_HEADINGS, all.iter().map(token_row))
                });
            }
            Action::Token(TokenAction::Revoke { id }) => {
                let token = revoke(&id)?;
                format.print(&token, |token| {
                    output::headed_table(TOKEN_HEADINGS, [token_row(token)])
                });
            }
            Action::Remove { release, reason } => {
                let removal = Removal { release, reason };
                let removed: Removed =
                    client()?.send(Method::POST, "/api/v1/admin/remove", &removal)?;
                output::status("Removed", &removed.release);
                for dependent in &removed.dependents {
                    output::warning(format_args!(
                        "{dependent} depends on it, and no longer resolves"
                    ));
                }
                output::hint(
                    "copies in mirrors, backups, CDNs and users' caches remain: replace any secret that it held",
                );
                format.print(&removed, |_| {});
            }
            Action::Audit { limit, before } => {
                let (limit, before) = (limit.to_string(), before.unwrap_or(i64::MAX).to_string());
                let entries: Vec<AuditEntry> = client()?
                    .get("/api/v1/admin/audit", &[("limit", &limit), ("before", &before)])?;
                let row = |entry: &AuditEntry| {
                    [
                        entry.id.to_string(),
                        entry.at.clone(),
                        entry.account.clone(),
                        entry.action.clone(),
                        entry.subject.clone(),
                        entry.detail.clone(),
                    ]
                };
                format.print(&entries, |entries| {
                    output::headed_table(
                        ["id", "time", "account", "action", "subject", "detail"],
                        entries.iter().map(row),
                    )
                });
            }
        }
        Ok(())
    }
}
