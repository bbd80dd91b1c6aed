/// What a top-level definition is. Each kind has its own section and its own names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    #[default]
    Node,
    Relationship,
    Capability,
    Interface,
    Data,
    Artifact,
    Group,
    Policy,
    Function,
    Repository,
}

impl Kind {
    pub const ALL: [Self; 10] = [
        Self::Node,
        Self::Relationship,
        Self::Capability,
        Self::Interface,
        Self::Data,
        Self::Artifact,
        Self::Group,
        Self::Policy,
        Self::Function,
        Self::Repository,
    ];

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Node => ("node_types", "node type"),
            Self::Relationship => ("relationship_types", "relationship type"),
            Self::Capability => ("capability_types", "capability type"),
            Self::Interface => ("interface_types", "interface type"),
            Self::Data => ("data_types", "data type"),
            Self::Artifact => ("artifact_types", "artifact type"),
            Self::Group => ("group_types", "group type"),
            Self::Policy => ("policy_types", "policy type"),
            Self::Function => ("functions", "function"),
            Self::Repository => ("repositories", "repository"),
        }
    }

    /// The top-level key, such as `node_types`.
    pub fn section(self) -> &'static str {
        self.words().0
    }

    /// For messages, such as "node type".
    pub fn noun(self) -> &'static str {
        self.words().1
    }

    pub fn of_section(section: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.section() == section)
    }

    pub fn is_type(self) -> bool {
        !matches!(self, Self::Function | Self::Repository)
    }
}

/// As its section's name.
impl serde::Serialize for Kind {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.section())
    }
}

impl<'de> serde::Deserialize<'de> for Kind {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let section = String::deserialize(deserializer)?;
        Self::of_section(&section)
            .ok_or_else(|| serde::de::Error::custom(format!("no section `{section}`")))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Dialect {
    V1_0,
    V1_1,
    V1_2,
    V1_3,
    #[default]
    V2_0,
}

impl Dialect {
    pub(crate) const COUNT: usize = Self::V2_0 as usize + 1;

    pub fn named(name: &str) -> Option<Self> {
        let name =
            name.strip_prefix("http://docs.oasis-open.org/tosca/ns/simple/yaml/").unwrap_or(name);
        Some(match name {
            "tosca_2_0" => Self::V2_0,
            "tosca_simple_yaml_1_3" | "1.3" => Self::V1_3,
            "tosca_simple_yaml_1_2" | "1.2" => Self::V1_2,
            "tosca_simple_yaml_1_1" | "tosca_simple_yaml_1_1_0" | "1.1" => Self::V1_1,
            "tosca_simple_yaml_1_0" | "tosca_simple_yaml_1_0_0" | "1.0" => Self::V1_0,
            _ => return None,
        })
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::V1_0 => "tosca_simple_yaml_1_0",
            Self::V1_1 => "tosca_simple_yaml_1_1",
            Self::V1_2 => "tosca_simple_yaml_1_2",
            Self::V1_3 => "tosca_simple_yaml_1_3",
            Self::V2_0 => "tosca_2_0",
        }
    }

    /// Such as `1.3`.
    pub fn number(self) -> &'static str {
        ["1.0", "1.1", "1.2", "1.3", "2.0"][self as usize]
    }

    pub fn is_v2(self) -> bool {
        self == Self::V2_0
    }

    pub fn keynames(self) -> Keynames {
        match self {
            Self::V2_0 => Keynames {
                location: "url",
                namespace: "namespace",
                template: "service_template",
                call_prefix: "$",
            },
            _ => Keynames {
                location: "file",
                namespace: "namespace_prefix",
                template: "topology_template",
                call_prefix: "",
            },
        }
    }
}

/// The words that differ between the dialects, for whatever writes TOSCA.
#[derive(Clone, Copy)]
pub struct Keynames {
    /// These two are an import's.
    pub location: &'static str,
    pub namespace: &'static str,
    pub template: &'static str,
    /// What the name of a function starts with. Text that starts with it doubles it.
    pub call_prefix: &'static str,
}
