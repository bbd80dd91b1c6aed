use super::{
    Artifact, Capability, Implementation, Interface, Kind, Members, Name, Property, Requirement,
    Schema, Trigger,
};
use crate::yaml::{Node, Span};

/// A type, function or repository. Only the fields that its kind allows are filled.
#[derive(Clone, Debug, Default)]
pub struct Definition {
    pub kind: Kind,
    pub name: Name,
    /// The body, for the keys that have no field here.
    pub node: Node,
    pub parent: Option<Name>,
    /// It names further parents, as Unfurl allows. What it inherits from those is not known.
    pub has_other_parents: bool,
    pub properties: Members<Property>,
    pub attributes: Members<Property>,
    pub capabilities: Members<Capability>,
    pub requirements: Members<Requirement>,
    pub interfaces: Members<Interface>,
    pub artifacts: Members<Artifact>,
    /// An interface type's inputs, operations and notifications.
    pub interface: Option<Box<Interface>>,
    /// A data type's validation and its key and entry schemas.
    pub schema: Schema,
    pub valid_capability_types: Option<Vec<Name>>,
    pub valid_relationship_types: Option<Vec<Name>>,
    pub valid_source_node_types: Option<Vec<Name>>,
    pub valid_target_node_types: Option<Vec<Name>>,
    /// A group type's `members`, or a policy type's `targets`.
    pub applies_to: Option<Vec<Name>>,
    pub signatures: Vec<Signature>,
    pub triggers: Members<Trigger>,
}

impl Definition {
    pub fn description(&self) -> Option<&str> {
        self.node.get("description")?.text()
    }

    /// From its name to the end of its body.
    pub fn span(&self) -> Span {
        Span { start: self.name.span.start, end: self.node.span.end.max(self.name.span.end) }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Signature {
    pub node: Node,
    pub name: Option<Name>,
    pub arguments: Vec<Schema>,
    pub optional_arguments: Vec<Schema>,
    pub variadic: bool,
    pub result: Option<Schema>,
    pub implementation: Option<Implementation>,
}

impl Signature {
    /// Such as `(float, list<float>, string?, ...)`: optional arguments end in `?`, and `...` is variadic.
    pub fn argument_types(&self) -> String {
        let required = self.arguments.iter().map(Schema::notation);
        let optional = self.optional_arguments.iter().map(|schema| schema.notation() + "?");
        let all: Vec<String> =
            required.chain(optional).chain(self.variadic.then(|| "...".to_owned())).collect();
        format!("({})", all.join(", "))
    }
}
