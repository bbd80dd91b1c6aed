//! Reads the YAML tree into the model, and reports what a file gets wrong by itself.

mod artifact;
mod bundle;
mod damage;
mod document;
mod file;
mod function;
mod import;
mod interface;
mod property;
mod requirement;
mod shapes;
mod template;
mod types;
mod workflow;

pub(crate) use property::is_definition;

use rustc_hash::FxHashSet;

use crate::model::{Call, Name, Reference};
use crate::yaml::{Node, Text};
use crate::{Code, Document, Fault, Kind};

/// Whether a body has no such key. A misspelt one counts as there, since it is reported as unknown.
pub(crate) fn lacks(body: &Node, key: &str) -> bool {
    (body.is_map() || body.is_null())
        && body.get(key).is_none()
        && crate::closest(key, body.entries().iter().map(|entry| entry.name())).is_none()
}

struct Reader {
    document: Document,
    /// The names of the node templates, which are not references to types.
    node_templates: FxHashSet<Text>,
    /// Of the names in the bindings so far.
    binding_bytes: usize,
}

impl Reader {
    fn is_v2(&self) -> bool {
        self.document.dialect.is_v2()
    }

    fn report(&mut self, fault: Fault) {
        self.document.faults.push(fault);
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
        Some(name)
    }

    /// Takes a value or expression, noting the calls in it.
    fn value(&mut self, node: &Node) -> Node {
        if self.is_v2() {
            self.note_calls(node);
        }
        node.clone()
    }

    fn note_calls(&mut self, node: &Node) {
        if let Some(call) = Call::of(node) {
            let arguments = call.arguments.clone();
            self.document.calls.push(call);
            return arguments.iter().for_each(|arguments| self.note_calls(arguments));
        }
        node.items().iter().for_each(|item| self.note_calls(item));
        for entry in node.entries() {
            if entry.key.is_map() {
                self.note_calls(&entry.key);
            } else if let Some(call) = Call::of(&entry.key).filter(|_| !entry.name().contains(' '))
            {
                let message = format!("`${}` must be the only key of its map", call.name);
                let help = "join several tests with `$and`, or write `$$` for a plain `$`";
                return self
                    .report(Fault::new(Code::InvalidCall, entry.key.span, message).help(help));
            }
            self.note_calls(&entry.value);
        }
    }
}
