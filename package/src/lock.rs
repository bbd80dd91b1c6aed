//! `toscapkg.lock`: for each processor, the digest and signer of each release that its link used.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::api::BoundElsewhere;
use crate::{Digest, PackageError, PackageKind, PackageName, Processor, ReleaseId, Version};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Lock {
    #[serde(default, rename = "processor")]
    pub closures: BTreeMap<Processor, LockedClosure>,
}

/// The releases of one processor's link.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LockedClosure {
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
    /// For a release with no signer: the one that its name had before, which a download must have again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_signer: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub bundles: Vec<ReleaseId>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub bound_elsewhere: Vec<BoundElsewhere>,
}

/// Format 1 held a single processor.
#[derive(Deserialize)]
struct Format1 {
    processor: Processor,
    #[serde(default)]
    pins: BTreeMap<String, ReleaseId>,
    #[serde(default)]
    package: Vec<LockedPackage>,
}

impl Lock {
    pub const FORMAT: u64 = 2;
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
        let Versioned { format } = toml::from_str(&text).map_err(invalid)?;
        crate::check_format("the lock file", format, Self::FORMAT)?;
        if format > 1 {
            return toml::from_str(&text).map_err(invalid);
        }
        let Format1 { processor, pins, package } = toml::from_str(&text).map_err(invalid)?;
        Ok(Self { closures: [(processor, LockedClosure { pins, packages: package })].into() })
    }

    pub fn render(&self) -> String {
        format!(
            "# Written by `toscapkg link`. Keep it in version control.\nformat = {}\n\n{}",
            Self::FORMAT,
            toml::to_string(self).unwrap_or_default()
        )
    }
}

impl LockedClosure {
    pub fn package(&self, id: &ReleaseId) -> Option<&LockedPackage> {
        self.packages
            .iter()
            .find(|package| package.name == id.name && package.version == id.version)
    }

    /// Every version of `name`.
    pub fn versions(&self, name: &PackageName) -> Vec<&LockedPackage> {
        self.packages.iter().filter(|package| package.name == *name).collect()
    }

    /// The entry of `id`, or if there is none, those of the name's other versions.
    pub fn predecessors(&self, id: &ReleaseId) -> Vec<&LockedPackage> {
        self.package(id).map_or_else(|| self.versions(&id.name), |same| vec![same])
    }

    /// The entries of the bundles that were chosen for `contract`.
    pub fn bundles<'l>(
        &'l self,
        contract: &'l LockedPackage,
    ) -> impl Iterator<Item = &'l LockedPackage> {
        contract.bundles.iter().filter_map(|id| self.package(id))
    }

    /// What `new` has that this does not allow, one line each. An entry with no signer allows any.
    pub fn differences(&self, new: &Self) -> Vec<String> {
        let is_allowed = |package: &LockedPackage| {
            self.package(&package.id()).is_some_and(|old| {
                let signer = old.signer.as_ref().and(package.signer.clone());
                *old == LockedPackage {
                    signer,
                    last_signer: old.last_signer.clone(),
                    ..package.clone()
                }
            })
        };
        let changed = new.packages.iter().filter(|package| !is_allowed(package)).map(|package| {
            let noun = if package.kind == PackageKind::Bundle { "bundle" } else { "profile" };
            format!("new or changed {noun}: {}", package.id())
        });
        let unused = self.packages.iter().map(LockedPackage::id);
        let unused = unused.filter(|id| new.package(id).is_none());
        let unused = unused.map(|id| format!("no longer used: {id}"));
        let pins =
            (self.pins != new.pins).then(|| "other names are given without a version".into());
        changed.chain(unused).chain(pins).collect()
    }
}

impl LockedPackage {
    /// The key that is trusted for its name.
    pub fn trusted_signer(&self) -> Option<&str> {
        self.signer.as_deref().or(self.last_signer.as_deref())
    }

    pub fn id(&self) -> ReleaseId {
        ReleaseId { name: self.name.clone(), version: self.version.clone() }
    }
}
