//! A release as a registry knows it.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::keys::PublicKey;
use crate::tested::SignedResults;
use crate::{Digest, ReleaseId, Summary, VersionQuery};

/// Who a bundle's publisher is to a contract that it binds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    /// The owner of the contract's namespace.
    ContractOwner,
    /// The owner of the processor's name.
    ProcessorOwner,
    /// Anyone else. The bundle is used only when it is named.
    ThirdParty,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ReleaseInfo {
    #[serde(flatten)]
    pub summary: Summary,
    pub publisher: String,
    /// The fingerprint of the key that signed it.
    pub signer: String,
    /// RFC 3339, in UTC.
    pub published_at: String,
    /// Of the CSAR, in bytes.
    pub size: u64,
    /// The hash of the CSAR's bytes. `digest` is the hash of its manifest.
    pub archive_digest: Digest,
    /// For a bundle: its standing with each contract that it binds.
    pub standing: BTreeMap<ReleaseId, Standing>,
    /// It breaks users of the version before, under the same major version, by `--allow-breaking`.
    pub allowed_breaking: bool,
    /// It was copied from another registry, and `publisher` is an account there.
    pub mirrored: bool,
    pub yanked: bool,
    pub deprecated: Option<String>,
    /// The key that signed it was revoked as compromised.
    pub compromised: bool,
    /// For a bundle: which of its contracts' cases it passed, by the word of the key that signed it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tested: Option<SignedResults>,
}

impl std::ops::Deref for ReleaseInfo {
    type Target = Summary;

    fn deref(&self) -> &Summary {
        &self.summary
    }
}

impl ReleaseInfo {
    /// Of `published_at`, for `strftime`.
    pub const TIME_FORMAT: &str = "%Y-%m-%dT%H:%M:%SZ";

    /// A release that has just been published, before its standing is known.
    pub fn new(
        summary: Summary,
        (publisher, signer): (&str, &PublicKey),
        (size, archive_digest): (u64, Digest),
        published_at: String,
    ) -> Self {
        Self {
            summary,
            publisher: publisher.to_owned(),
            signer: signer.fingerprint(),
            published_at,
            size,
            archive_digest,
            standing: BTreeMap::new(),
            allowed_breaking: false,
            mirrored: false,
            yanked: false,
            deprecated: None,
            compromised: false,
            tested: None,
        }
    }

    /// Whether all that can change of a release is the same in both.
    pub fn has_state_of(&self, other: &Self) -> bool {
        (self.yanked, self.compromised) == (other.yanked, other.compromised)
            && (&self.deprecated, &self.tested) == (&other.deprecated, &other.tested)
    }

    /// Whether the owner of `contract` published this bundle.
    pub fn is_from_owner_of(&self, contract: &ReleaseId) -> bool {
        self.standing.get(contract) == Some(&Standing::ContractOwner)
    }

    /// Whether `--processor` may pick this bundle for `contract` without being told to.
    pub fn is_eligible(&self, contract: &ReleaseId) -> bool {
        self.standing.get(contract).is_some_and(|standing| *standing != Standing::ThirdParty)
    }
}

/// The newest release that is not yanked; a pre-release only if there is no other.
pub fn latest<'r>(
    releases: impl IntoIterator<Item = &'r Arc<ReleaseInfo>>,
) -> Option<&'r Arc<ReleaseInfo>> {
    VersionQuery::Latest
        .pick(releases.into_iter().map(|release| (&release.version, release.yanked, release)))
}
