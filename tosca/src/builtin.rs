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

/// The functions of TOSCA 2.0, without their `$`.
pub const FUNCTIONS: [&str; 42] = [
    "get_input",
    "get_property",
    "get_attribute",
    "get_artifact",
    "value",
    "node_index",
    "relationship_index",
    "available_allocation",
    "and",
    "or",
    "not",
    "xor",
    "equal",
    "greater_than",
    "greater_or_equal",
    "less_than",
    "less_or_equal",
    "valid_values",
    "matches",
    "has_suffix",
    "has_prefix",
    "contains",
    "has_entry",
    "has_key",
    "has_all_entries",
    "has_all_keys",
    "has_any_entry",
    "has_any_key",
    "length",
    "concat",
    "join",
    "token",
    "union",
    "intersection",
    "sum",
    "difference",
    "product",
    "quotient",
    "remainder",
    "round",
    "floor",
    "ceil",
];

/// Constraints of TOSCA 1.x that real 2.0 files call as functions, without declaring them.
pub const OLDER_OPERATORS: [&str; 4] = ["in_range", "min_length", "max_length", "pattern"];

/// Profiles that a processor is known to carry within itself, so that no registry has them.
pub const PROVIDED_PROFILES: [&str; 1] = ["puccini"];
