//! The node filters and conditions of 1.x, which pair names with constraints.

use super::constraints::{call, place};
use super::keys;
use crate::model::{Expr, Name};
use crate::read::Reader;
use crate::yaml::{Entry, Node};
use crate::{Dialect, Kind};

/// The entries of a map, or of each map in a list.
fn entries(node: &Node) -> impl Iterator<Item = &Entry> {
    node.items().iter().chain([node]).flat_map(Node::entries)
}

impl Reader {
    /// A filter, as one condition. `start` begins a path at the node that it tests.
    pub(in crate::read) fn node_filter(&mut self, node: &Node, start: &str) -> Expr {
        let written = self.value(node);
        if self.is_v2() {
            return written;
        }
        let (mut clauses, start) = (Vec::new(), Node::string(start));
        for entry in self.map(node) {
            match entry.name() {
                "properties" => {
                    self.property_tests(&entry.value, std::slice::from_ref(&start), &mut clauses)
                }
                "capabilities" => {
                    for capability in self.named_items(&entry.value) {
                        self.capability_tests(capability, &start, &mut clauses);
                    }
                }
                _ => self.other_key(entry, "a node filter", keys::FILTER),
            }
        }
        // `$and` takes two terms at least.
        clauses.resize(clauses.len().max(2), Node::plain("true"));
        let mut all = call("and", clauses);
        place(&mut all, node.span);
        Expr { form: Expr::new(&all, Dialect::V2_0).form, ..written }
    }

    /// A filter names each capability that it tests, or that capability's type.
    fn capability_tests(&mut self, capability: &Entry, start: &Node, clauses: &mut Vec<Node>) {
        self.possible_reference(&capability.key, Kind::Capability);
        for entry in entries(&capability.value) {
            if entry.name() == "properties" {
                let path = [start.clone(), capability.key.clone()];
                self.property_tests(&entry.value, &path, clauses);
            } else {
                self.other_key(entry, "a capability's filter", &["properties"]);
            }
        }
    }

    fn property_tests(&mut self, node: &Node, path: &[Node], clauses: &mut Vec<Node>) {
        for test in self.named_items(node) {
            let subject = call("get_property", path.iter().chain([&test.key]).cloned());
            // A bare value, or a call, is what the property must equal.
            let equality = Entry { key: Node::string("equal"), value: test.value.clone() };
            let equality = Entry { key: Node { span: test.key.span, ..equality.key }, ..equality };
            let is_call = Expr::new(&test.value, self.document.dialect).call().is_some();
            let is_bare = is_call || test.value.text().is_some();
            let written = entries(&test.value).filter(|_| !is_bare);
            for constraint in written.chain(is_bare.then_some(&equality)) {
                clauses.push(self.constraint(constraint, subject.clone()));
            }
        }
    }

    /// Checks the constraints in a condition. Gives the attributes that it names, which only the
    /// processor knows.
    pub(in crate::read) fn older_condition(&mut self, node: &Node) -> Vec<Name> {
        let mut tested = Vec::new();
        for entry in entries(node) {
            if matches!(entry.name(), "and" | "or" | "not" | "assert") {
                tested.extend(self.older_condition(&entry.value));
            } else {
                tested.extend(Name::of(&entry.key));
                for constraint in entry.value.items().iter().flat_map(Node::entries) {
                    self.is_sound_constraint(constraint);
                }
            }
        }
        tested
    }
}
