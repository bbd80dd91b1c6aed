//! A service template, or in 1.x a topology template.

use std::ops::Range;

use super::{Artifact, Definition, Expr, Interface, Members, Name, Property};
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
    /// Of its body.
    pub span: Span,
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
    pub count: Option<Box<Expr>>,
    pub node_filter: Option<Box<Expr>>,
    /// A group's members, or a policy's targets.
    pub applies_to: Vec<Name>,
    pub triggers: Members<Trigger>,
    /// In 1.x, the keys that are no keynames.
    pub other_keys: Vec<Name>,
}

impl Template {
    /// What `copy`, which copies this template, assigns in the end. It replaces whole members.
    pub fn overridden_by(&self, copy: &Self) -> Self {
        fn merged<T: Clone>(source: &Members<T>, own: &Members<T>) -> Members<T> {
            source.clone().into_iter().chain(own.clone()).collect()
        }
        let replaced: rustc_hash::FxHashSet<&str> =
            copy.requirements.iter().map(|own| &*own.name).collect();
        let mut requirements = self.requirements.clone();
        requirements.retain(|each| !replaced.contains(&*each.name));
        requirements.extend_from_slice(&copy.requirements);
        Self {
            copy: None,
            is_selected: self.is_selected || copy.is_selected,
            properties: merged(&self.properties, &copy.properties),
            attributes: merged(&self.attributes, &copy.attributes),
            capabilities: merged(&self.capabilities, &copy.capabilities),
            interfaces: merged(&self.interfaces, &copy.interfaces),
            requirements,
            ..copy.clone()
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct RequirementAssignment {
    pub name: Name,
    /// A node template or a node type.
    pub node: Option<Name>,
    pub index: Option<Box<Expr>>,
    /// A capability of the target, or a capability type.
    pub capability: Option<Name>,
    /// Its `type_name` may be that of a relationship template.
    pub relationship: Option<Box<Template>>,
    pub allocation: Members<Property>,
    pub count: Option<Box<Expr>>,
    pub node_filter: Option<Box<Expr>>,
    pub is_optional: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Workflow {
    pub name: Name,
    pub inputs: Members<Property>,
    pub outputs: Members<Property>,
    pub precondition: Option<Box<Expr>>,
    /// The `preconditions` of 1.x, each with a target and no activities.
    pub preconditions: Vec<Step>,
    pub steps: Members<Step>,
}

#[derive(Clone, Debug, Default)]
pub struct Step {
    pub name: Name,
    pub target: Option<Name>,
    pub target_relationship: Option<Name>,
    pub filters: Vec<Expr>,
    /// The attributes that a condition of 1.x names.
    pub tested: Vec<Name>,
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
    pub condition: Option<Box<Expr>>,
    /// The attributes that a condition of 1.x names.
    pub tested: Vec<Name>,
    pub activities: Vec<Activity>,
}

/// Its mappings stay as written, since a key may be a list.
#[derive(Clone, Debug, Default)]
pub struct Substitution {
    pub span: Span,
    pub node_type: Option<Name>,
    pub filter: Option<Box<Expr>>,
    /// The properties and attributes to which 1.x gives a value, and no parameter.
    pub values: Vec<(Name, Expr)>,
    pub properties: Vec<Entry>,
    pub attributes: Vec<Entry>,
    pub capabilities: Vec<Entry>,
    pub requirements: Vec<Entry>,
    pub interfaces: Vec<Entry>,
}
