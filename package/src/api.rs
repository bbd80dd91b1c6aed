//! The JSON of the registry's HTTP API.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use tosca::bind::Site;
use utoipa::ToSchema;

use crate::keys::PublicKey;
use crate::verdict::Verdict;
use crate::{
    Dependency, Digest, PackageKind, PackageName, Prefix, Processor, ReleaseId, ReleaseInfo,
    Version,
};

/// The body of every refusal.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct ErrorReply {
    /// Stable, such as `not-found`.
    pub code: String,
    pub message: String,
    /// What to do next.
    pub hint: Option<String>,
    /// The items that the message speaks of, one each.
    #[serde(default)]
    pub details: Vec<String>,
    /// As `check --format json` prints them.
    #[serde(default)]
    #[schema(value_type = Vec<Object>)]
    pub diagnostics: Vec<tosca::diagnostic::Record>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Resolution {
    /// Dependencies first.
    pub packages: Vec<ResolvedPackage>,
    /// The release that each `profile` and `bundle` of the request stands for.
    pub roots: BTreeMap<String, ReleaseId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ResolvedPackage {
    pub name: PackageName,
    pub version: Version,
    pub kind: PackageKind,
    pub digest: Digest,
    /// Of the signed CSAR.
    pub url: String,
    /// Of the entry file, linked for the processor. A compiler imports this.
    pub import_url: String,
    pub size: u64,
    pub publisher: String,
    /// The fingerprint of the key that signed it.
    pub signer: String,
    pub processor: Option<Processor>,
    pub dependencies: Vec<Dependency>,
    /// The bundles chosen for this contract.
    pub bundles: Vec<ReleaseId>,
    /// The operations that those leave out, and that other processors' bundles bind.
    pub bound_elsewhere: Vec<BoundElsewhere>,
    pub yanked: bool,
    pub deprecated: Option<String>,
    pub compromised: bool,
}

impl ResolvedPackage {
    pub fn id(&self) -> ReleaseId {
        ReleaseId { name: self.name.clone(), version: self.version.clone() }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct BoundElsewhere {
    #[schema(value_type = String)]
    pub site: Site,
    pub processors: Vec<Processor>,
    /// The contract's own publisher binds it, so it must have an implementation.
    pub required: bool,
}

impl BoundElsewhere {
    /// One entry for each site, in order.
    pub fn merged(entries: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let mut sites: BTreeMap<Site, (BTreeSet<Processor>, bool)> = BTreeMap::new();
        for entry in entries {
            let (processors, required) = sites.entry(entry.site).or_default();
            processors.extend(entry.processors);
            *required |= entry.required;
        }
        sites
            .into_iter()
            .map(|(site, (processors, required))| Self {
                site,
                processors: processors.into_iter().collect(),
                required,
            })
            .collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum PublishStatus {
    Published,
    /// The same digest was there already.
    Unchanged,
    /// A dry run: it would be accepted.
    WouldPublish,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Published {
    pub name: PackageName,
    pub version: Version,
    pub kind: PackageKind,
    pub digest: Digest,
    pub status: PublishStatus,
    /// Of its documentation.
    pub url: String,
    /// Absent for a first version.
    pub verdict: Option<Verdict>,
    /// Others' releases under this name, which its namespace's owner has yanked by publishing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub displaced: Vec<ReleaseId>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct VersionList {
    pub name: PackageName,
    pub latest: Option<Version>,
    /// Newest first.
    pub versions: Vec<VersionEntry>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct VersionEntry {
    pub version: Version,
    pub kind: PackageKind,
    pub digest: Digest,
    pub published_at: String,
    pub yanked: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ReleaseDetail {
    #[serde(flatten)]
    pub release: ReleaseInfo,
    /// Every release of a bundle that binds this contract, of any processor and publisher.
    pub bundles: Vec<BundleEntry>,
    /// The effective kind of each of its relationship types that has one.
    pub relationship_kinds: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct BundleEntry {
    pub id: ReleaseId,
    pub processor: Option<Processor>,
    pub standing: crate::Standing,
    pub yanked: bool,
}

/// Yanks a release, or restores it.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ReleaseChange {
    pub yanked: bool,
}

/// Deletes a release for good.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Removal {
    pub release: ReleaseId,
    /// For the audit log only.
    #[serde(default)]
    pub reason: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Removed {
    pub release: ReleaseId,
    /// The releases that depend on it directly, which no longer resolve.
    pub dependents: Vec<ReleaseId>,
}

/// Deprecates versions of one name.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Deprecation {
    pub versions: Vec<Version>,
    /// An empty one lifts the deprecation.
    pub message: String,
}

pub fn is_account_name(name: &str) -> bool {
    let is_allowed =
        |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b".-_".contains(&byte);
    (1..=64).contains(&name.len()) && name.bytes().all(is_allowed)
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Account {
    pub name: String,
    pub admin: bool,
    pub prefixes: Vec<Prefix>,
    pub processors: Vec<Processor>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewAccount {
    pub name: String,
    #[serde(default)]
    pub admin: bool,
}

/// Gives names to an account, or takes them from it.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct GrantChange {
    pub account: String,
    #[serde(default)]
    pub prefixes: Vec<Prefix>,
    #[serde(default)]
    pub processors: Vec<Processor>,
    #[serde(default)]
    pub revoke: bool,
}

/// What a token may do. Each includes the ones before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Access {
    Read,
    Publish,
    Admin,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewToken {
    pub account: String,
    pub access: Access,
    /// Confines it to names under this prefix.
    pub prefix: Option<Prefix>,
    pub expires_in_seconds: Option<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Token {
    pub id: String,
    pub account: String,
    pub access: Access,
    pub prefix: Option<Prefix>,
    pub expires_at: Option<String>,
    pub revoked: bool,
    /// Only in the reply that creates it: the registry keeps a hash.
    pub token: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Identity {
    pub account: Account,
    pub token: Token,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewKey {
    pub key: PublicKey,
    /// A present key's signature of the new one.
    pub endorsement: Option<String>,
    /// An admin may add a key to another account.
    pub account: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum KeyState {
    Active,
    /// It signs nothing new, and its releases stay valid.
    Retired,
    /// Its releases are flagged, and `link` refuses them.
    Compromised,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Key {
    pub fingerprint: String,
    pub key: PublicKey,
    pub account: String,
    pub state: KeyState,
    pub endorsement: Option<String>,
}

impl Key {
    /// The key that vouched for this one, if its endorsement holds.
    pub fn endorser(&self) -> Option<PublicKey> {
        self.key.endorser(self.endorsement.as_deref()?).ok()
    }
}

/// Whether the endorsements in `chain` lead from `signer` to a key with one of the `trusted` fingerprints.
pub fn follows_from(signer: &PublicKey, chain: &[Key], trusted: &[&str]) -> bool {
    let mut current = signer.clone();
    for (position, link) in chain.iter().enumerate() {
        let is_compromised =
            chain.get(position + 1).is_some_and(|next| next.state == KeyState::Compromised);
        let endorsement = link.endorsement.as_deref().filter(|_| !is_compromised);
        match endorsement.and_then(|endorsement| current.endorser(endorsement).ok()) {
            Some(endorser) if trusted.contains(&endorser.fingerprint().as_str()) => return true,
            Some(endorser) => current = endorser,
            None => break,
        }
    }
    false
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct KeyRevocation {
    pub fingerprint: String,
    pub compromised: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct AuditEntry {
    pub id: i64,
    pub at: String,
    pub account: String,
    pub action: String,
    pub subject: String,
    pub detail: String,
}
