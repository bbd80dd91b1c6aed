//! What a signature covers: a release's name, dependencies and the hash of each file.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Digest, PackageError, PackageName, Processor, ReleaseId, Version};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum PackageKind {
    Contract,
    Bundle,
    Library,
    /// A service or substitution template.
    Service,
}

impl fmt::Display for PackageKind {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::Contract => "contract",
            Self::Bundle => "bundle",
            Self::Library => "library",
            Self::Service => "service",
        })
    }
}

/// Why one release depends on another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Imports,
    /// The bundle binds implementations to this contract.
    Implements,
    /// The bundle names an artifact that this other bundle defines.
    Requires,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
pub struct Dependency {
    pub name: PackageName,
    pub version: Version,
    pub role: Role,
    /// An import names no version, and stands for this one.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub pinned: bool,
}

impl Dependency {
    pub fn id(&self) -> ReleaseId {
        ReleaseId { name: self.name.clone(), version: self.version.clone() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FileRecord {
    #[serde(with = "bare_hex")]
    pub sha256: Digest,
    pub executable: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    pub format: u64,
    pub name: PackageName,
    pub version: Version,
    pub kind: PackageKind,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub processor: Option<Processor>,
    pub entry: String,
    pub dependencies: Vec<Dependency>,
    pub files: BTreeMap<String, FileRecord>,
}

impl Manifest {
    /// The latest. A manifest is written in the [earliest](Self::earliest_format) that can hold it.
    pub const FORMAT: u64 = 2;
    pub const PATH: &str = "TOSCA-Metadata/toscapkg-manifest.json";
    pub const SIGNATURE_PATH: &str = "TOSCA-Metadata/toscapkg-manifest.json.sig";

    pub fn parse(bytes: &[u8]) -> Result<Self, PackageError> {
        crate::parse_versioned("the manifest", bytes, Self::FORMAT)
    }

    /// Format 2 brought services, and imports of another release's file.
    pub fn earliest_format(kind: PackageKind, imports_release_file: bool) -> u64 {
        if kind == PackageKind::Service || imports_release_file { 2 } else { 1 }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = serde_json::to_vec_pretty(self).unwrap_or_default();
        bytes.push(b'\n');
        bytes
    }

    pub fn id(&self) -> ReleaseId {
        ReleaseId { name: self.name.clone(), version: self.version.clone() }
    }

    /// The contracts that a bundle binds.
    pub fn contracts(&self) -> impl Iterator<Item = ReleaseId> {
        self.dependencies
            .iter()
            .filter(|dependency| dependency.role == Role::Implements)
            .map(Dependency::id)
    }

    /// What `other` has that this does not, such as "changed: profile.yaml".
    pub fn differences(&self, other: &Self) -> Vec<String> {
        let paths: BTreeSet<&String> = self.files.keys().chain(other.files.keys()).collect();
        let of_files = paths.into_iter().filter_map(|path| {
            let change = match (self.files.get(path), other.files.get(path)) {
                (None, _) => "added",
                (_, None) => "removed",
                (Some(old), Some(new)) if old.sha256 != new.sha256 => "changed",
                (old, new) if old != new => "run bit changed",
                _ => return None,
            };
            Some(format!("{change}: {path}"))
        });
        let only_in = |one: &Self, other: &Self, change: &str| -> Vec<String> {
            let own = one
                .dependencies
                .iter()
                .filter(|dependency| !other.dependencies.contains(dependency));
            own.map(|dependency| format!("dependency {change}: {}", dependency.id())).collect()
        };
        of_files
            .chain(only_in(self, other, "removed"))
            .chain(only_in(other, self, "added"))
            .collect()
    }
}

/// So that a file's hash reads as `sha256sum` prints it.
mod bare_hex {
    use serde::{Deserialize, Deserializer, Serializer};

    use crate::Digest;

    pub fn serialize<S: Serializer>(digest: &Digest, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&digest.hex())
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Digest, D::Error> {
        Digest::from_hex(&String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}
