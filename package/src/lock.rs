//! `toscapkg.lock`: the digest and signer of each release that a link used.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::api::BoundElsewhere;
use crate::{Digest, PackageError, PackageKind, PackageName, Processor, ReleaseId, Version};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lock {
    pub format: u64,
    pub processor: Processor,
    /// The release that each name without an exact version stood for.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub pins: BTreeMap<String, ReleaseId>,
    #[serde(default, rename = "package", skip_serializing_if = "Vec::is_empty")]
    pub packages: Vec<LockedPackage>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LockedPackage {
    pub name: PackageName,
    pub version: Version,
    pub kind: PackageKind,
    pub digest: Digest,
    /// A key's fingerprint. Absent for a release that was built from local sources.
    pub signer: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub bundles: Vec<ReleaseId>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub bound_elsewhere: Vec<BoundElsewhere>,
}

impl LockedPackage {
    pub fn id(&self) -> ReleaseId {
        ReleaseId { name: self.name.clone(), version: self.version.clone() }
    }
}

impl Lock {
    pub const FORMAT: u64 = 1;
    pub const FILE_NAME: &str = "toscapkg.lock";

    pub fn parse(bytes: &[u8]) -> Result<Self, PackageError> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u64,
        }
        let (text, _) = tosca::yaml::decode(bytes);
        let invalid = |error: toml::de::Error| {
            PackageError::Invalid(format!("the lock file is not valid: {error}"))
        };
        crate::check_format(
            "the lock file",
            toml::from_str::<Versioned>(&text).map_err(invalid)?.format,
            Self::FORMAT,
        )?;
        toml::from_str(&text).map_err(invalid)
    }

    pub fn render(&self) -> String {
        format!(
            "# Written by `toscapkg link`. Keep it in version control.\n{}",
            toml::to_string(self).unwrap_or_default()
        )
    }

    pub fn package(&self, id: &ReleaseId) -> Option<&LockedPackage> {
        self.packages
            .iter()
            .find(|package| package.name == id.name && package.version == id.version)
    }
}
