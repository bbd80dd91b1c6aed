//! Reads the YAML tree into the model, and reports what a file gets wrong by itself.

mod artifact;
mod bundle;
mod damage;
mod document;
mod expected;
mod expr;
mod file;
mod function;
mod import;
mod interface;
mod older;
mod property;
mod requirement;
mod shapes;
mod template;
mod types;
mod workflow;

pub(crate) use expr::older_function;
pub(crate) use older::constraints::constraint_clause;
pub(crate) use property::is_definition;

use rustc_hash::FxHashSet;

use crate::diagnostic::Quota;
use crate::model::{IfUndefined, Name, Reference};
use crate::yaml::{Node, Text};
use crate::{Code, Document, Fault, Kind};

/// Whether a body has no such key. A misspelt one counts as there, since it is reported as unknown.
pub(crate) fn lacks(body: &Node, key: &str) -> bool {
    (body.is_map() || body.is_null())
        && body.get(key).is_none()
        && crate::closest(key, body.entries().iter().map(|entry| entry.name())).is_none()
}

#[derive(Default)]
struct Reader {
    document: Document,
    /// The names of the node templates, which are not references to types.
    node_templates: FxHashSet<Text>,
    /// Of the names in the bindings so far.
    binding_bytes: usize,
    is_in_template: bool,
    shared: expr::Shared,
    quota: Quota,
    expected: expected::Expected,
}

impl Reader {
    fn is_v2(&self) -> bool {
        self.document.dialect.is_v2()
    }

    fn report(&mut self, fault: Fault) {
        const MOST_PER_FILE: usize = 1_000;
        self.document.faults.extend(self.quota.admit(fault, MOST_PER_FILE));
    }

    /// Reports a 1.x form if this is a 2.0 file.
    fn legacy(&mut self, key: &Node, help: &str) {
        if self.is_v2() {
            let message = format!("`{}` is TOSCA 1.x", key.text().unwrap_or_default());
            self.report(Fault::new(Code::LegacyForm, key.span, message).help(help));
        }
    }

    fn refer(
        &mut self,
        node: &Node,
        kind: Kind,
        or_kind: Option<Kind>,
        is_optional: bool,
    ) -> Option<Name> {
        // A number here is reported once, as a name that does not resolve.
        let name = Name::of(node).filter(|name| !name.is_empty()).or_else(|| self.name(node))?;
        self.document.references.push(Reference {
            name: name.clone(),
            kind,
            or_kind,
            is_optional,
            is_restriction: false,
            if_undefined: if self.is_in_template && !self.is_v2() {
                IfUndefined::ToleratedAboveTopology
            } else {
                IfUndefined::Error
            },
        });
        Some(name)
    }

    fn reference(&mut self, node: &Node, kind: Kind) -> Option<Name> {
        self.refer(node, kind, None, false)
    }

    fn references(&mut self, node: &Node, kind: Kind, or_kind: Option<Kind>) -> Option<Vec<Name>> {
        Some(
            self.list(node)
                .iter()
                .filter_map(|item| self.restriction(item, kind, or_kind, false))
                .collect(),
        )
    }

    fn restriction(
        &mut self,
        node: &Node,
        kind: Kind,
        or_kind: Option<Kind>,
        is_optional: bool,
    ) -> Option<Name> {
        let name = self.refer(node, kind, or_kind, is_optional)?;
        self.document.references.last_mut()?.is_restriction = true;
        self.tolerate(IfUndefined::ToleratedIfUnneeded);
        Some(name)
    }

    /// A reference that tools for 1.x do not look up, or not until a value needs it.
    fn loose_reference(&mut self, node: &Node, kind: Kind) -> Option<Name> {
        let name = self.reference(node, kind)?;
        self.tolerate(match kind {
            Kind::Relationship => IfUndefined::ToleratedInWinery,
            _ => IfUndefined::ToleratedUnlessMisspelt,
        });
        Some(name)
    }

    /// In a 1.x file, the last reference may name nothing.
    fn tolerate(&mut self, if_undefined: IfUndefined) {
        let is_older = !self.is_v2();
        if let Some(reference) = self.document.references.last_mut().filter(|_| is_older) {
            reference.if_undefined = if_undefined;
        }
    }
}
