//! The parts of a type. A field is `None` where this definition leaves it to the one that it refines.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::{Expr, Name, Trigger};
use crate::yaml::{Node, Span, Text};

/// By name, in the order written.
pub type Members<T> = IndexMap<Text, T, FxBuildHasher>;

#[derive(Clone, Debug, Default)]
pub struct Schema {
    /// Empty where the schema is part of a property or data type, and is not an entry schema or the like.
    pub span: Span,
    /// It is an entry schema or the like, and has no `type` key.
    pub is_untyped: bool,
    pub type_name: Option<Name>,
    pub validation: Option<Box<Expr>>,
    /// The `constraints` of 1.x, as validation clauses.
    pub constraints: Box<[Expr]>,
    pub key_schema: Option<Box<Schema>>,
    pub entry_schema: Option<Box<Schema>>,
    /// Of an entry schema or the like. A property has its own.
    pub description: Option<Box<Node>>,
}

impl Schema {
    pub fn clauses(&self) -> impl Iterator<Item = &Expr> {
        self.validation
            .as_deref()
            .filter(|clause| !clause.is_null())
            .into_iter()
            .chain(&self.constraints)
    }

    /// Such as `list<string>`, `map<Port>` or `map<Id, Port>`.
    pub fn notation(&self) -> String {
        let name = self.type_name.as_deref().unwrap_or("any");
        let key = self.key_schema.iter().map(|key| key.notation()).filter(|key| key != "string");
        let inner: Vec<String> =
            key.chain(self.entry_schema.iter().map(|entry| entry.notation())).collect();
        if inner.is_empty() { name.to_owned() } else { format!("{name}<{}>", inner.join(", ")) }
    }
}

/// A property, attribute or parameter. A profile has thousands, so what most of them lack is boxed.
#[derive(Clone, Debug, Default)]
pub struct Property {
    pub name: Name,
    pub node: Node,
    /// Written as a bare value or mapping, with no keynames.
    pub is_short: bool,
    pub schema: Schema,
    pub required: Option<bool>,
    pub default: Option<Box<Expr>>,
    /// In 1.x, `default: null` says that there is none, not even an inherited one.
    pub has_no_default: bool,
    pub value: Option<Box<Expr>>,
    pub mapping: Option<Box<Expr>>,
    /// The draft form that refines the properties of its data type in place.
    pub properties: Option<Box<Members<Property>>>,
}

#[derive(Clone, Debug, Default)]
pub struct Capability {
    pub name: Name,
    pub node: Node,
    pub type_name: Option<Name>,
    pub properties: Members<Property>,
    pub attributes: Members<Property>,
    pub valid_source_node_types: Option<Vec<Name>>,
    pub valid_relationship_types: Option<Vec<Name>>,
}

#[derive(Clone, Debug, Default)]
pub struct Requirement {
    pub name: Name,
    pub node: Node,
    /// A capability type, or the name of a capability of the target node type.
    pub capability: Option<Name>,
    pub node_type: Option<Name>,
    pub relationship: Option<Relationship>,
    pub node_filter: Option<Box<Expr>>,
    /// The least and the most; no most is `UNBOUNDED`.
    pub count_range: Option<(u64, Option<u64>)>,
    /// With no range given or inherited, it is fulfilled exactly once, as in 1.x.
    pub is_single_by_default: bool,
}

impl Requirement {
    /// The range when none is given or inherited.
    pub fn implied_count(&self) -> (u64, Option<u64>) {
        if self.is_single_by_default { (1, Some(1)) } else { (0, None) }
    }
}

/// The relationship that a requirement makes.
#[derive(Clone, Debug, Default)]
pub struct Relationship {
    pub type_name: Option<Name>,
    pub properties: Members<Property>,
    pub attributes: Members<Property>,
    pub interfaces: Members<Interface>,
}

#[derive(Clone, Debug, Default)]
pub struct Interface {
    pub name: Name,
    pub node: Node,
    pub type_name: Option<Name>,
    pub inputs: Members<Property>,
    pub operations: Members<Operation>,
    pub notifications: Members<Operation>,
}

impl Interface {
    /// Its name and its type, with nothing of what it defines or assigns.
    pub fn typed_only(&self) -> Self {
        Self { name: self.name.clone(), type_name: self.type_name.clone(), ..Self::default() }
    }
}

/// An operation or notification.
#[derive(Clone, Debug, Default)]
pub struct Operation {
    pub name: Name,
    pub node: Node,
    pub inputs: Members<Property>,
    pub outputs: Members<Property>,
    pub implementation: Option<Implementation>,
}

#[derive(Clone, Debug, Default)]
pub struct Implementation {
    pub node: Node,
    pub primary: Option<ArtifactUse>,
    pub dependencies: Vec<ArtifactUse>,
}

impl Implementation {
    pub fn uses(&self) -> impl Iterator<Item = &ArtifactUse> {
        self.primary.iter().chain(&self.dependencies)
    }
}

#[derive(Clone, Debug)]
pub enum ArtifactUse {
    /// The name of an artifact if there is one so named, or else a location.
    Bare(Name),
    Inline(Box<Artifact>),
}

#[derive(Clone, Debug, Default)]
pub struct Artifact {
    /// Empty for one that is written inline in an implementation.
    pub name: Name,
    pub node: Node,
    pub type_name: Option<Name>,
    pub file: Option<Name>,
    /// A call in place of the file's name, which tools for 1.x accept.
    pub computed_file: Option<Box<Expr>>,
    pub repository: Option<Name>,
    pub properties: Box<[(Name, Expr)]>,
}

/// A member that a type declares, and that its subtypes inherit.
pub trait Declared {
    fn name(&self) -> &Name;
    /// What stands under its name.
    fn body(&self) -> Node;
}

impl Property {
    /// What a template assigns, or what a definition gives by itself.
    pub fn given(&self) -> Option<&Expr> {
        self.value.as_deref().or(self.default.as_deref())
    }
}

impl Declared for Property {
    fn name(&self) -> &Name {
        &self.name
    }

    /// A bare value has no keynames, whatever it looks like.
    fn body(&self) -> Node {
        if self.is_short { Node::default() } else { self.node.clone() }
    }
}

macro_rules! declared {
    ($($member:ty),*) => {$(
        impl Declared for $member {
            fn name(&self) -> &Name {
                &self.name
            }

            fn body(&self) -> Node {
                self.node.clone()
            }
        }
    )*};
}

declared!(Capability, Requirement, Interface, Operation, Artifact, Trigger);
