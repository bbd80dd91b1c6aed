//! What one TOSCA file says, with the span of everything. Names are not resolved here.

mod binding;
mod definition;
mod document;
mod expr;
mod extension;
mod kind;
mod member;
mod service;

pub use binding::{Binding, Bound, BoundMember, SignatureEntry};
pub use definition::{Definition, Signature};
pub use document::{Document, IfUndefined, Import, ImportTarget, Reference};
pub use expr::{Call, Expr, Form};
pub use extension::Extension;
pub use kind::{Dialect, Keynames, Kind};
pub use member::{
    Artifact, ArtifactUse, Capability, Declared, Implementation, Interface, Members, Operation,
    Property, Relationship, Requirement, Schema,
};

pub use service::{
    Action, Activity, RequirementAssignment, Service, Step, Substitution, Template, Trigger,
    Workflow,
};

use crate::yaml::{Node, Span, Text};

/// A name or other short text, with where it stands.
#[derive(Clone, Debug, Default)]
pub struct Name {
    pub text: Text,
    pub span: Span,
}

impl Name {
    pub fn of(node: &Node) -> Option<Self> {
        node.text().map(|text| Self { text: text.into(), span: node.span })
    }
}

impl std::ops::Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl std::fmt::Display for Name {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.text.fmt(out)
    }
}
