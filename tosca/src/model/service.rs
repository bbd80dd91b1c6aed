//! A service template, or in 1.x a topology template.

use std::ops::Range;

use super::{Artifact, Definition, Interface, Members, Name, Property};
use crate::yaml::{Entry, Node, Span};

#[derive(Clone, Debug, Default)]
pub struct Service {
    pub inputs: Members<Property>,
    pub outputs: Members<Property>,
    pub nodes: Members<Template>,
    pub relationships: Members<Template>,
    pub groups: Members<Template>,
    pub policies: Members<Template>,
    pub workflows: Members<Workflow>,
    pub substitution: Option<Substitution>,
    /// Functions that it defines or refines for itself.
    pub functions: Members<Definition>,
    /// Which of the document's references, calls and faults are the template's.
    pub references: Range<usize>,
    pub calls: Range<usize>,
    pub faults: Range<usize>,
}

/// A node or relationship template, a group or a policy, or what is assigned to a capability or a
/// relationship. Only the fields that it allows are filled. Its properties hold just a `value`.
#[derive(Clone, Debug, Default)]
pub struct Template {
    pub name: Name,
    pub type_name: Option<Name>,
    pub copy: Option<Name>,
    /// Its directives let it stand for a node that exists already.
    pub is_selected: bool,
    pub properties: Members<Property>,
    pub attributes: Members<Property>,
    pub capabilities: Members<Template>,
    pub requirements: Vec<RequirementAssignment>,
    pub interfaces: Members<Interface>,
    pub artifacts: Members<Artifact>,
    pub count: Option<Node>,
    pub node_filter: Option<Node>,
    /// A group's members, or a policy's targets.
    pub applies_to: Vec<Name>,
    pub triggers: Members<Trigger>,
}

#[derive(Clone, Debug, Default)]
pub struct RequirementAssignment {
    pub name: Name,
    /// A node template or a node type.
    pub node: Option<Name>,
    pub index: Option<Node>,
    /// A capability of the target, or a capability type.
    pub capability: Option<Name>,
    /// Its `type_name` may be that of a relationship template.
    pub relationship: Option<Box<Template>>,
    pub allocation: Members<Property>,
    pub count: Option<Node>,
    pub node_filter: Option<Node>,
    pub is_optional: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Workflow {
    pub inputs: Members<Property>,
    pub outputs: Members<Property>,
    pub precondition: Option<Node>,
    pub steps: Members<Step>,
}

#[derive(Clone, Debug, Default)]
pub struct Step {
    pub target: Option<Name>,
    pub target_relationship: Option<Name>,
    pub filters: Vec<Node>,
    pub activities: Vec<Activity>,
    /// The steps under `on_success` and `on_failure`.
    pub next: Vec<Name>,
}

#[derive(Clone, Debug)]
pub struct Activity {
    pub action: Action,
    /// The workflow, state or operation.
    pub name: Name,
    pub inputs: Members<Property>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Delegate,
    SetState,
    CallOperation,
    Inline,
}

#[derive(Clone, Debug, Default)]
pub struct Trigger {
    pub name: Name,
    pub node: Node,
    pub condition: Option<Node>,
    pub activities: Vec<Activity>,
}

/// Its mappings stay as written, since a key may be a list.
#[derive(Clone, Debug, Default)]
pub struct Substitution {
    pub span: Span,
    pub node_type: Option<Name>,
    pub filter: Option<Node>,
    pub properties: Vec<Entry>,
    pub attributes: Vec<Entry>,
    pub capabilities: Vec<Entry>,
    pub requirements: Vec<Entry>,
    pub interfaces: Vec<Entry>,
}
