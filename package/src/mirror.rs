//! What travels with a release from one registry to another, beside its CSAR.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::api::{Key, KeyState};
use crate::family::Family;
use crate::rules::{Rule, Violation};
use crate::tested::SignedResults;
use crate::{Digest, Processor, ReleaseId, ReleaseInfo, Standing};

/// What only the source registry can say of a release.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Origin {
    pub publisher: String,
    pub published_at: String,
    pub standing: BTreeMap<ReleaseId, Standing>,
    pub allowed_breaking: bool,
    pub yanked: bool,
    pub deprecated: Option<String>,
    pub compromised: bool,
}

impl Origin {
    /// `info` as a mirrored release. `contracts` are those that it binds, as they are here.
    pub fn apply(&self, info: ReleaseInfo, contracts: &[Arc<ReleaseInfo>]) -> ReleaseInfo {
        let standing = |contract: &Arc<ReleaseInfo>| {
            // Accounts of two registries are unrelated, so only a shared key ties a bundle to a
            // contract that was published here.
            let carries_over = contract.mirrored || contract.signer == info.signer;
            let kept = self.standing.get(&contract.id()).copied().filter(|_| carries_over);
            (contract.id(), kept.unwrap_or(Standing::ThirdParty))
        };
        ReleaseInfo {
            publisher: self.publisher.clone(),
            published_at: self.published_at.clone(),
            standing: contracts.iter().map(standing).collect(),
            allowed_breaking: self.allowed_breaking,
            mirrored: true,
            yanked: self.yanked,
            deprecated: self.deprecated.clone(),
            compromised: self.compromised,
            ..info
        }
    }
}

/// What was done to a release here, which its source does not undo.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Kept {
    pub yank: bool,
    pub deprecation: bool,
}

/// For a name that `owner` has here. `verb` says how it came by it.
pub fn second_source(release: &ReleaseInfo, owner: &str, verb: &str) -> Violation {
    Rule::OneSource.violated(
        format!("`{}` is {verb} here by {owner}, with another key", release.name),
        "a name has one source: leave this profile out of the mirror",
    )
}

/// Or another registry's `com.acme.db:9` would become the latest version of this one's own.
pub fn check_unpublished_name(mirrored: &ReleaseInfo, family: &Family) -> Result<(), Violation> {
    let local = || family.releases.iter().filter(|other| !other.mirrored);
    match local().next().filter(|_| local().all(|own| own.signer != mirrored.signer)) {
        Some(own) => Err(second_source(mirrored, &own.publisher, "published")),
        None => Ok(()),
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct MirrorRecord {
    pub id: ReleaseId,
    pub digest: Digest,
    pub signer: String,
    pub processor: Option<Processor>,
    pub dependencies: Vec<ReleaseId>,
    pub origin: Origin,
    /// The signer's key, the key that endorsed it, and so on.
    pub keys: Vec<Key>,
    /// A server takes these by a request of their own, once it has the release.
    #[serde(skip)]
    pub tested: Option<SignedResults>,
    /// Of its CSAR, for whoever downloads it.
    #[serde(skip)]
    pub size: u64,
}

impl MirrorRecord {
    pub fn new(release: ReleaseInfo, keys: Vec<Key>) -> Self {
        Self {
            id: release.id(),
            digest: release.digest,
            dependencies: release.dependencies.iter().map(|each| each.id()).collect(),
            processor: release.summary.processor,
            signer: release.signer,
            origin: Origin {
                publisher: release.publisher,
                published_at: release.published_at,
                standing: release.standing,
                allowed_breaking: release.allowed_breaking,
                yanked: release.yanked,
                deprecated: release.deprecated,
                compromised: release.compromised,
            },
            keys,
            tested: release.tested,
            size: release.size,
        }
    }

    pub fn check_chain(&self) -> Result<(), Violation> {
        let is_sound = |key: &Key| {
            key.fingerprint == key.key.fingerprint()
                && crate::api::is_account_name(&key.account)
                && (key.endorsement.is_none() || key.endorser().is_some())
        };
        let holds = self.keys.first().is_none_or(|key| key.fingerprint == self.signer)
            && self.keys.iter().all(is_sound)
            && self.keys.windows(2).all(|pair| pair[0].endorser().as_ref() == Some(&pair[1].key));
        let message =
            format!("the keys that come with {} are not a chain from its signer", self.id);
        let violation = Rule::WellFormed.violated(message, "mirror it again from its registry");
        if holds { Ok(()) } else { Err(violation) }
    }

    /// `present` is the release that the target has under this record's id.
    pub fn check_same(&self, present: &ReleaseInfo) -> Result<(), Violation> {
        if present.digest == self.digest && (!present.mirrored || present.signer == self.signer) {
            return Ok(());
        }
        Err(Rule::Immutable.violated(
            format!("{} is here already, with other content or another signer", self.id),
            "a release never changes: leave this one out of the mirror",
        ))
    }

    /// `present` with its source's state.
    pub fn followed(&self, present: &ReleaseInfo, kept: Kept) -> ReleaseInfo {
        let origin = &self.origin;
        let message = if kept.deprecation { &present.deprecated } else { &origin.deprecated };
        let is_key_compromised =
            self.keys.first().is_some_and(|key| key.state == KeyState::Compromised);
        ReleaseInfo {
            yanked: origin.yanked || kept.yank,
            deprecated: message.clone(),
            // An older copy of the source must not lift it.
            compromised: present.compromised || origin.compromised || is_key_compromised,
            ..present.clone()
        }
    }

    /// Whether `csar` is the archive that this describes.
    pub fn describes(&self, csar: &crate::Csar) -> bool {
        (csar.release.id(), csar.release.digest) == (self.id.clone(), self.digest)
            && csar.signer.fingerprint() == self.signer
    }
}

/// What a target made of a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum MirrorStatus {
    /// It needs the CSAR.
    Missing,
    Unchanged,
    /// It had the release, and took over its yanked, deprecated or compromised state.
    Updated,
    /// The same release was published there by one of its own accounts, and stays as it is.
    Local,
}
