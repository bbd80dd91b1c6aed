//! The keynames of each construct, in any of 1.0 to 1.3. `description` and `metadata` go without saying.

use crate::Kind;
use crate::suggest::near_miss;

type Keys = &'static [&'static str];

pub const FILE: Keys = &[
    "tosca_definitions_version",
    "tosca_default_namespace",
    "namespace",
    "template_name",
    "template_author",
    "template_version",
    "dsl_definitions",
    "repositories",
    "imports",
    "artifact_types",
    "data_types",
    "capability_types",
    "interface_types",
    "relationship_types",
    "node_types",
    "group_types",
    "policy_types",
    "topology_template",
];
pub const IMPORT: Keys = &["file", "repository", "namespace_prefix", "namespace_uri"];
pub const REPOSITORY: Keys = &["url", "credential"];
pub const SCHEMA: Keys = &["type", "constraints", "key_schema", "entry_schema"];
pub const PROPERTY: Keys = &[
    "type",
    "required",
    "default",
    "value",
    "status",
    "constraints",
    "key_schema",
    "entry_schema",
    "external-schema",
    "external_schema",
];
pub const CAPABILITY: Keys =
    &["type", "properties", "attributes", "valid_source_types", "occurrences"];
pub const REQUIREMENT: Keys = &["capability", "node", "relationship", "node_filter", "occurrences"];
pub const INTERFACE: Keys =
    &["type", "derived_from", "version", "description", "inputs", "operations", "notifications"];
pub const OPERATION: Keys = &["implementation", "inputs", "outputs"];
pub const IMPLEMENTATION: Keys = &["primary", "dependencies", "timeout", "operation_host"];
pub const ARTIFACT: Keys = &[
    "type",
    "file",
    "repository",
    "deploy_path",
    "version",
    "artifact_version",
    "checksum",
    "checksum_algorithm",
    "properties",
];
pub const NODE_TEMPLATE: Keys = &[
    "type",
    "directives",
    "properties",
    "attributes",
    "requirements",
    "capabilities",
    "interfaces",
    "artifacts",
    "node_filter",
    "copy",
];
pub const DIRECTIVES: Keys = &["select", "selectable", "substitute", "substitutable"];
pub const GROUP: Keys = &["type", "properties", "attributes", "members", "interfaces"];
pub const CAPABILITY_ASSIGNMENT: Keys = &["properties", "attributes", "occurrences"];
pub const WORKFLOW: Keys = &["inputs", "preconditions", "steps", "implementation", "outputs"];
pub const PRECONDITION: Keys = &["target", "target_relationship", "condition"];
pub const STEP: Keys = &[
    "target",
    "target_relationship",
    "operation_host",
    "filter",
    "activities",
    "on_success",
    "on_failure",
];
pub const TRIGGER: Keys = &[
    "event",
    "event_type",
    "schedule",
    "target_filter",
    "condition",
    "constraint",
    "period",
    "evaluations",
    "method",
    "action",
];
pub const FILTER: Keys = &["properties", "capabilities"];

/// The operators of a constraint.
pub const OPERATORS: Keys = &[
    "equal",
    "greater_than",
    "greater_or_equal",
    "less_than",
    "less_or_equal",
    "in_range",
    "valid_values",
    "length",
    "min_length",
    "max_length",
    "pattern",
    "schema",
];

pub fn of_type(kind: Kind) -> Keys {
    match kind {
        Kind::Node => {
            &["properties", "attributes", "capabilities", "requirements", "interfaces", "artifacts"]
        }
        Kind::Relationship => &["properties", "attributes", "interfaces", "valid_target_types"],
        Kind::Capability => &["properties", "attributes", "valid_source_types"],
        Kind::Data => &["properties", "constraints", "key_schema", "entry_schema"],
        Kind::Artifact => &["properties", "mime_type", "file_ext"],
        Kind::Group => {
            &["properties", "attributes", "members", "capabilities", "requirements", "interfaces"]
        }
        Kind::Policy => &["properties", "targets", "triggers"],
        Kind::Interface | Kind::Function | Kind::Repository => &[],
    }
}

/// The keyname of which `key` is a near miss, unless it is one itself.
pub fn meant<'k>(key: &str, known: &[&'k str]) -> Option<&'k str> {
    let all = || known.iter().copied().chain(["description", "metadata"]);
    if all().any(|each| each == key) { None } else { near_miss(key, all()) }
}
