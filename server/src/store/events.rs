//! Every kind of change: how the audit log words it, and what it makes stale.

use std::sync::Arc;

use package::api::{GrantChange, Key, KeyState, NewAccount, Token};
use package::family::Family;
use package::{ReleaseId, ReleaseInfo};

use super::feed::Invalidation;
use super::word;

pub enum Event<'a> {
    /// The first admin comes with a token.
    AccountAdded(&'a NewAccount, Option<&'a Token>),
    GrantsChanged(&'a GrantChange),
    TokenCreated(&'a Token),
    TokenRevoked(&'a Token),
    KeyAdded(&'a Key),
    KeyRevoked(&'a Key),
    Published {
        release: &'a Arc<ReleaseInfo>,
        /// Its signer's key was registered with it.
        has_new_key: bool,
        /// Others' releases under its name, which it yanked.
        displaced: &'a [Arc<ReleaseInfo>],
    },
    /// The release as it is now: yanked or restored.
    Yanked(&'a ReleaseInfo),
    /// A bundle, with its new test results.
    Tested(&'a ReleaseInfo),
    /// Versions of one name, as they are now.
    Deprecated(&'a [ReleaseInfo]),
    Removed {
        release: &'a ReleaseId,
        reason: &'a str,
    },
    /// A mirror brought keys, or a new state for a release.
    MirrorUpdated {
        id: &'a ReleaseId,
        keys: &'a [&'a Key],
        release: Option<&'a ReleaseInfo>,
    },
    Imported {
        exported_at: &'a str,
        releases: u64,
    },
    /// So many archives that no release names were deleted.
    Pruned(usize),
    /// The rows that follow from a release were worked out again.
    Reindexed,
}

/// A row of the audit log, without its time and account.
pub struct Wording {
    pub action: &'static str,
    pub subject: String,
    pub detail: String,
}

fn listed(parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().collect::<Vec<_>>().join(", ")
}

impl Event<'_> {
    /// `None` for what nobody did.
    pub fn wording(&self) -> Option<Wording> {
        let (action, subject, detail) = match *self {
            Self::AccountAdded(account, token) => {
                let role = if account.admin { "admin" } else { "publisher" }.to_owned();
                let token = token.map(|token| format!("with the token {}", token.id));
                ("account-add", account.name.clone(), listed([role].into_iter().chain(token)))
            }
            Self::GrantsChanged(change) => {
                let grants = super::accounts::grants(change);
                let detail = listed(grants.iter().map(|(kind, name)| format!("{kind} {name}")));
                let action = if change.revoke { "grant-revoke" } else { "grant" };
                (action, change.account.clone(), detail)
            }
            Self::TokenCreated(token) => {
                let scope = token.prefix.as_ref().map(|prefix| format!(" under {prefix}"));
                let (access, scope) = (word(token.access), scope.unwrap_or_default());
                ("token-create", token.id.clone(), format!("{access} for {}{scope}", token.account))
            }
            Self::TokenRevoked(token) => ("token-revoke", token.id.clone(), String::new()),
            Self::KeyAdded(key) => {
                let endorser =
                    key.endorser().map(|key| format!("endorsed by {}", key.fingerprint()));
                let detail = listed([format!("for {}", key.account)].into_iter().chain(endorser));
                ("key-add", key.fingerprint.clone(), detail)
            }
            Self::KeyRevoked(key) => ("key-revoke", key.fingerprint.clone(), word(key.state)),
            Self::Published { release, has_new_key, displaced } => {
                let facts = [
                    Some(format!("{}, signed by {}", release.digest, release.signer)),
                    has_new_key.then(|| "which is registered now".to_owned()),
                    release.mirrored.then(|| format!("published by {}", release.publisher)),
                    release.allowed_breaking.then(|| "with --allow-breaking".to_owned()),
                ];
                let yanked = displaced.iter().map(|other| format!("yanking {}", other.id()));
                let action = if release.mirrored { "mirror" } else { "publish" };
                (
                    action,
                    release.id().to_string(),
                    listed(facts.into_iter().flatten().chain(yanked)),
                )
            }
            Self::Yanked(release) => {
                let action = if release.yanked { "yank" } else { "unyank" };
                (action, release.id().to_string(), String::new())
            }
            Self::Tested(release) => ("test-results", release.id().to_string(), String::new()),
            Self::Deprecated(releases) => {
                let versions: Vec<&str> = releases.iter().map(|each| &*each.version).collect();
                let name = releases.first().map_or("", |first| &*first.name);
                let message = releases.first().and_then(|first| first.deprecated.clone());
                let action = if message.is_some() { "deprecate" } else { "undeprecate" };
                (action, format!("{name}:{}", versions.join(",")), message.unwrap_or_default())
            }
            Self::Removed { release, reason } => ("remove", release.to_string(), reason.to_owned()),
            Self::MirrorUpdated { id, keys, release } => {
                let state =
                    release.map(|ReleaseInfo { yanked, deprecated, compromised, .. }| {
                        let deprecated = deprecated.is_some();
                        format!(
                            "yanked: {yanked}, deprecated: {deprecated}, compromised: {compromised}"
                        )
                    });
                let keys = keys.iter().map(|key| format!("the key {}", key.fingerprint));
                ("mirror-update", id.to_string(), listed(keys.chain(state)))
            }
            Self::Imported { exported_at, releases } => {
                ("import", format!("the export of {exported_at}"), format!("{releases} releases"))
            }
            Self::Pruned(archives) => ("prune", format!("{archives} archives"), String::new()),
            Self::Reindexed => return None,
        };
        Some(Wording { action, subject, detail })
    }

    pub fn invalidation(&self) -> Invalidation {
        let is_compromised = |key: &Key| key.state == KeyState::Compromised;
        let releases: Vec<&ReleaseInfo> = match *self {
            Self::GrantsChanged(_) | Self::TokenRevoked(_) => return Invalidation::Accounts,
            Self::Removed { .. } | Self::Imported { .. } | Self::Pruned(_) => {
                return Invalidation::Everything;
            }
            Self::KeyRevoked(key) if is_compromised(key) => return Invalidation::Everything,
            Self::MirrorUpdated { keys, release, .. } => {
                if keys.iter().any(|key| is_compromised(key))
                    || release.is_some_and(|release| release.compromised)
                {
                    return Invalidation::Everything;
                }
                Vec::from_iter(release)
            }
            Self::Published { release, displaced, .. } => {
                displaced.iter().chain([release]).map(Arc::as_ref).collect()
            }
            Self::Yanked(release) | Self::Tested(release) => vec![release],
            Self::Deprecated(releases) => releases.iter().collect(),
            Self::Reindexed => Vec::new(),
            Self::AccountAdded(..)
            | Self::TokenCreated(_)
            | Self::KeyAdded(_)
            | Self::KeyRevoked(_) => return Invalidation::Nothing,
        };
        Invalidation::Families(releases.into_iter().flat_map(Family::keys_of).collect())
    }
}
