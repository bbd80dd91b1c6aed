//! What travels with a release from one registry to another, beside its CSAR.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::api::Key;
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
        }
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
