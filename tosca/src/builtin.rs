//! The data types and functions that TOSCA itself defines.

use crate::Dialect;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BuiltinType {
    String,
    Integer,
    Float,
    Boolean,
    Bytes,
    Nil,
    Timestamp,
    Scalar,
    Version,
    List,
    Map,
    Range,
    Size,
    Time,
    Frequency,
    Bitrate,
}

impl BuiltinType {
    pub const ALL: [(&str, Self); 16] = [
        ("string", Self::String),
        ("integer", Self::Integer),
        ("float", Self::Float),
        ("boolean", Self::Boolean),
        ("bytes", Self::Bytes),
        ("nil", Self::Nil),
        ("timestamp", Self::Timestamp),
        ("scalar", Self::Scalar),
        ("version", Self::Version),
        ("list", Self::List),
        ("map", Self::Map),
        ("range", Self::Range),
        ("scalar-unit.size", Self::Size),
        ("scalar-unit.time", Self::Time),
        ("scalar-unit.frequency", Self::Frequency),
        ("scalar-unit.bitrate", Self::Bitrate),
    ];

    pub fn named(name: &str, dialect: Dialect) -> Option<Self> {
        let name = if name == "null" && !dialect.is_v2() { "nil" } else { name };
        Self::ALL.iter().find(|(own, _)| *own == name).map(|(_, builtin)| *builtin)
    }

    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].0
    }

    /// Whether its values are a number and a unit.
    pub fn has_unit(self) -> bool {
        matches!(self, Self::Scalar | Self::Size | Self::Time | Self::Frequency | Self::Bitrate)
    }

    /// Whether TOSCA 2.0 dropped it.
    pub fn is_legacy(self) -> bool {
        matches!(self, Self::Range | Self::Size | Self::Time | Self::Frequency | Self::Bitrate)
    }
}

macro_rules! functions {
    ($($variant:ident $name:literal,)*) => {
        /// A function of TOSCA 2.0.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Function { $($variant,)* }

        /// Their names, without the `$`.
        pub const FUNCTIONS: &[&str] = &[$($name,)*];

        impl Function {
            pub fn named(name: &str) -> Option<Self> {
                match name { $($name => Some(Self::$variant),)* _ => None }
            }
        }
    };
}

functions! {
    GetInput "get_input",
    GetProperty "get_property",
    GetAttribute "get_attribute",
    GetArtifact "get_artifact",
    Value "value",
    NodeIndex "node_index",
    RelationshipIndex "relationship_index",
    AvailableAllocation "available_allocation",
    And "and",
    Or "or",
    Not "not",
    Xor "xor",
    Equal "equal",
    GreaterThan "greater_than",
    GreaterOrEqual "greater_or_equal",
    LessThan "less_than",
    LessOrEqual "less_or_equal",
    ValidValues "valid_values",
    Matches "matches",
    HasSuffix "has_suffix",
    HasPrefix "has_prefix",
    Contains "contains",
    HasEntry "has_entry",
    HasKey "has_key",
    HasAllEntries "has_all_entries",
    HasAllKeys "has_all_keys",
    HasAnyEntry "has_any_entry",
    HasAnyKey "has_any_key",
    Length "length",
    Concat "concat",
    Join "join",
    Token "token",
    Union "union",
    Intersection "intersection",
    Sum "sum",
    Difference "difference",
    Product "product",
    Quotient "quotient",
    Remainder "remainder",
    Round "round",
    Floor "floor",
    Ceil "ceil",
}

impl Function {
    /// Whether only a running service knows its result.
    pub fn needs_service(self) -> bool {
        matches!(
            self,
            Self::GetInput
                | Self::GetProperty
                | Self::GetAttribute
                | Self::GetArtifact
                | Self::NodeIndex
                | Self::RelationshipIndex
                | Self::AvailableAllocation
        )
    }

    /// Whether it puts two values in order, or tests them for equality.
    pub fn compares(self) -> bool {
        matches!(
            self,
            Self::Equal
                | Self::GreaterThan
                | Self::GreaterOrEqual
                | Self::LessThan
                | Self::LessOrEqual
        )
    }
}

/// Constraints of TOSCA 1.x that real 2.0 files call as functions, without declaring them.
pub const OLDER_OPERATORS: [&str; 4] = ["in_range", "min_length", "max_length", "pattern"];

/// Profiles that a processor is known to carry within itself, so that no registry has them.
pub const PROVIDED_PROFILES: [&str; 1] = ["puccini"];
