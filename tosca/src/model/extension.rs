use super::Dialect;

/// A dialect that adds to a version of 1.x, and is read as that version.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extension {
    Unfurl,
    /// The TOSCA Simple Profile for NFV.
    Nfv,
}

impl Extension {
    /// The extension that a `tosca_definitions_version` names, and the version that it extends.
    pub fn named(name: &str) -> Option<(Self, Dialect)> {
        Some(match name {
            "tosca_simple_unfurl_1_0_0" => (Self::Unfurl, Dialect::V1_3),
            // The first is tosca-parser's spelling, and the second Puccini's. Each has its own base.
            "tosca_simple_profile_for_nfv_1_0_0" => (Self::Nfv, Dialect::V1_0),
            "tosca_simple_profile_for_nfv_1_0" => (Self::Nfv, Dialect::V1_3),
            _ => return None,
        })
    }

    /// Whether its processor may have a type of this name built in.
    pub fn provides_type(self, name: &str) -> bool {
        match self {
            Self::Unfurl => name.starts_with("unfurl.") || name == "any",
            Self::Nfv => name.contains(".nfv.") || name.starts_with("tosca:"),
        }
    }

    /// Whether its processor has a repository of this name built in.
    pub fn provides_repository(self, name: &str) -> bool {
        self == Self::Unfurl && matches!(name, "unfurl" | "self" | "spec" | "project")
    }
}
