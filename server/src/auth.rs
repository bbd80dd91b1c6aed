//! Who is asking, and whether they may.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use governor::clock::Clock;
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use package::api::{Access, Identity, Token};
use package::{Digest, PackageName, Prefix};
use quick_cache::sync::Cache;

use crate::error::{ApiError, ApiResult, Code};
use crate::store::{accounts, tokens};
use crate::{Config, Registry};

/// What a request came with.
#[derive(Clone)]
pub struct Credentials {
    pub token: Option<String>,
    pub address: IpAddr,
}

pub struct Gate {
    /// By the token's hash, and the accounts' epoch from before it was read.
    identities: Cache<(Digest, u64), Arc<Identity>>,
    /// The account that owns a name, by the name's key and the accounts' epoch from before it was read.
    owners: Cache<(String, u64), Option<String>>,
    in_use: Cache<Digest, ()>,
    failures: DefaultKeyedRateLimiter<IpAddr>,
    blocked_until: Cache<IpAddr, Instant>,
    publishes: DefaultKeyedRateLimiter<String>,
}

pub fn is_current(token: &Token) -> bool {
    let is_ahead = |time: &str| {
        time.parse::<jiff::Timestamp>().is_ok_and(|time| time > jiff::Timestamp::now())
    };
    !token.revoked && token.expires_at.as_deref().is_none_or(is_ahead)
}

impl Gate {
    pub fn new(config: &Config) -> Self {
        Self {
            identities: Cache::new(4096),
            owners: Cache::new(4096),
            in_use: Cache::new(4096),
            failures: RateLimiter::keyed(Quota::per_minute(config.failed_logins_per_minute)),
            blocked_until: Cache::new(4096),
            publishes: RateLimiter::keyed(Quota::per_minute(config.publishes_per_minute)),
        }
    }

    pub fn expire(&self) {
        self.failures.retain_recent();
        self.publishes.retain_recent();
    }

    pub fn count_publish(&self, caller: &Caller) -> ApiResult<()> {
        let checked = if caller.account.admin {
            Ok(())
        } else {
            self.publishes.check_key(&caller.account.name)
        };
        checked.map_err(|until| {
            let error = Code::RateLimited
                .error("this account has reached its limit of publishes for each minute");
            error
                .hint("run the same command again shortly")
                .retry_after(until.wait_time_from(self.publishes.clock().now()))
        })
    }

    /// Only a token that was never issued counts as a guess.
    fn refuse_guess(&self, address: IpAddr) -> ApiError {
        let Err(until) = self.failures.check_key(&address) else {
            return unauthorized("the token is not valid");
        };
        let wait = until.wait_time_from(self.failures.clock().now());
        self.blocked_until.insert(address, Instant::now() + wait);
        too_many_failures(wait)
    }
}

fn unauthorized(reason: &str) -> ApiError {
    Code::Unauthorized
        .error(reason)
        .hint("get a token from the registry's admin, and run `toscapkg login`")
}

fn too_many_failures(wait: Duration) -> ApiError {
    Code::RateLimited.error("too many wrong tokens have come from this address").retry_after(wait)
}

/// The holder of a valid token.
#[derive(Clone)]
pub struct Caller(Arc<Identity>);

impl std::ops::Deref for Caller {
    type Target = Identity;

    fn deref(&self) -> &Identity {
        &self.0
    }
}

impl Registry {
    pub(crate) async fn authenticate(&self, credentials: &Credentials) -> ApiResult<Caller> {
        let missing = || {
            Code::Unauthorized
                .error("this needs a token")
                .hint("run `toscapkg login`, or set TOSCAPKG_TOKEN")
        };
        let secret = credentials.token.as_deref().ok_or_else(missing)?;
        self.catalog.fresh_epoch().await?;
        let (hash, epoch) = (Digest::of(secret), self.catalog.accounts_epoch());
        let read = async {
            // Tokens that are in use keep working, so that a guesser cannot lock out others at the same address.
            let blocked = self
                .gate
                .blocked_until
                .get(&credentials.address)
                .and_then(|until| until.checked_duration_since(Instant::now()));
            if let Some(wait) = blocked.filter(|_| self.gate.in_use.get(&hash).is_none()) {
                return Err(too_many_failures(wait));
            }
            let found = tokens::find(&self.database, secret).await?;
            let identity = found.ok_or_else(|| self.gate.refuse_guess(credentials.address))?;
            self.gate.in_use.insert(hash, ());
            Ok(Arc::new(identity))
        };
        let identity = self.gate.identities.get_or_insert_async(&(hash, epoch), read).await?;
        match (is_current(&identity.token), identity.token.revoked) {
            (true, _) => Ok(Caller(identity)),
            (false, true) => Err(unauthorized("the token was revoked")),
            (false, false) => Err(unauthorized("the token has expired")),
        }
    }

    /// Whether the token is known, without the database, to read the whole registry.
    pub(crate) fn is_known_reader(&self, credentials: &Credentials) -> bool {
        let key = |secret| (Digest::of(secret), self.catalog.accounts_epoch());
        let known =
            credentials.token.as_ref().and_then(|token| self.gate.identities.get(&key(token)));
        known.map(Caller).is_some_and(|caller| {
            self.catalog.is_fresh()
                && is_current(&caller.token)
                && caller.read_confinement().is_none()
        })
    }

    /// Whether the caller's account holds the longest granted prefix of `name`.
    pub(crate) async fn is_owner(&self, caller: &Caller, name: &PackageName) -> ApiResult<bool> {
        let holds_some = caller.account.prefixes.iter().any(|prefix| prefix.covers(name));
        if !holds_some {
            return Ok(false);
        }
        let key = (name.key(), self.catalog.accounts_epoch());
        let read = accounts::owner(&self.database, name);
        let owner = self.gate.owners.get_or_insert_async(&key, read).await?;
        Ok(owner.as_ref() == Some(&caller.account.name))
    }
}

impl Caller {
    pub fn require(&self, access: Access) -> ApiResult<()> {
        if self.token.access >= access {
            return Ok(());
        }
        let purpose = if access == Access::Admin { "manage the registry" } else { "publish" };
        Err(Code::Forbidden
            .error(format!("this token may not {purpose}"))
            .hint("ask the registry's admin for one that may"))
    }

    /// Whether the token, as opposed to its account, may change releases of that name.
    pub fn require_scope(&self, name: &PackageName) -> ApiResult<()> {
        self.require(Access::Publish).and_then(|()| within(self.token.prefix.as_ref(), name))
    }

    /// The prefix outside which it may read nothing. A publish token reads everything, since it needs its imports.
    pub fn read_confinement(&self) -> Option<Prefix> {
        self.token.prefix.clone().filter(|_| self.token.access == Access::Read)
    }
}

pub fn within(prefix: Option<&Prefix>, name: &PackageName) -> ApiResult<()> {
    match prefix.filter(|prefix| !prefix.covers(name)) {
        Some(prefix) => Err(Code::Forbidden
            .error(format!("this token is confined to `{prefix}`, and `{name}` is outside it"))),
        None => Ok(()),
    }
}
