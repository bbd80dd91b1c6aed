//! Substitution mappings. In 2.0 a property maps to an input and an attribute to an output, by name.

use super::entities::{Entity, NodeEntity};
use super::names::Use;
use super::{Converter, entries, named_items};
use crate::Kind;
use crate::effective::TypeRef;
use crate::upgrade::keys;
use crate::upgrade::walk::call;
use crate::yaml::{Entry, Node};

/// 1.x may write a mapping under a key of that name.
fn unwrap_mapping(node: &mut Node) {
    if let [only] = node.entries()
        && only.name() == "mapping"
    {
        *node = only.value.clone();
    }
}

impl Converter<'_, '_> {
    pub(super) fn substitution(&mut self, service: &mut Node) {
        let Some(mut body) = service.get("substitution_mappings").cloned() else { return };
        let of = body.get("node_type").and_then(|name| self.resolve(name, Kind::Node));
        let node = NodeEntity::of_type(of.map_or(TypeRef::Unknown, TypeRef::Defined));
        self.name_at(&mut body, "node_type", Kind::Node, Use::Exact);
        if self.is_v1 && body.is_map() {
            let filter = body.get("substitution_filter");
            let filter = filter.map_or(Some(Vec::new()), |it| self.filter(it, &Entity::Node(node)));
            let constants = self.property_mappings(&mut body, node.of);
            self.set_condition(
                &mut body,
                "substitution_filter",
                filter.map(|it| [it, constants].concat()),
            );
            self.attribute_mappings(&mut body, service);
            self.interface_mappings(&mut body, service);
            entries(&mut body, "capabilities")
                .iter_mut()
                .for_each(|it| unwrap_mapping(&mut it.value));
            named_items(&mut body, "requirements").for_each(|it| unwrap_mapping(&mut it.value));
        }
        service.set("substitution_mappings", body);
    }

    /// Takes out each property that is mapped to a constant, and gives the clauses that say the same.
    fn property_mappings(&mut self, body: &mut Node, of: TypeRef) -> Vec<Node> {
        let table = self.types.of_type(of).map(|effective| &effective.properties);
        let (mut mappings, mut clauses) = (entries(body, "properties").to_vec(), Vec::new());
        let mut named: Vec<String> = mappings.iter().map(|it| it.name().to_owned()).collect();
        mappings.retain_mut(|Entry { key, value }| {
            unwrap_mapping(value);
            let steps = value.get("get_input").unwrap_or(value);
            let input = if let [only] = steps.items() { only } else { steps };
            let is_input = input.text().is_some_and(|name| self.inputs.get(name).is_some());
            if is_input && (value.is_list() || value.is_map()) {
                named.extend(input.text().map(str::to_owned));
                *value = input.clone();
                return true;
            }
            if value.items().first().and_then(|name| self.node_template(name.text()?)).is_some() {
                self.ask(
                    value.span,
                    "2.0 maps a property only to an input: add one, and let the node read it",
                );
                return true;
            }
            let subject = call("get_property", [Node::string("SELF"), key.clone()]);
            let typing =
                table.zip(key.text()).and_then(|(it, name)| it.get(name)).map(|it| &it.typing);
            let constant = value.get("value").unwrap_or(value).clone();
            let equal = Node::map([Entry::new("equal", constant)]);
            clauses.extend(self.constraints(&subject, typing, &equal).unwrap_or_default());
            self.note(
                key.span,
                "a property that is mapped to a constant is now tested by `substitution_filter`",
            );
            // Its input, if it has one, still needs the value.
            let has_input = key.text().is_some_and(|name| self.inputs.get(name).is_some());
            *value = Node { span: value.span, ..key.clone() };
            has_input
        });
        // In 1.x, an input gets the property of its name without being told.
        for input in self.inputs.members() {
            if table.is_some_and(|it| it.get(&input.name).is_some())
                && !named.iter().any(|it| *it == input.name)
            {
                mappings.push(Entry::new(&input.name, Node::string(&input.name)));
            }
        }
        if mappings.is_empty() {
            body.remove("properties");
        } else {
            body.get_or_insert("properties").edit_entries(|all| *all = mappings);
        }
        clauses
    }

    /// 2.0 maps operations to workflows. So an interface that is mapped to one of a node gets a workflow
    /// for each operation, which calls that of the node.
    fn interface_mappings(&mut self, body: &mut Node, service: &mut Node) {
        let single = |key: &str, value| Node::map([Entry::new(key, value)]);
        for Entry { key, value } in entries(body, "interfaces") {
            let steps: Vec<&str> = value.items().iter().filter_map(Node::text).collect();
            let [node, name] = steps[..] else { continue };
            let effective = self.node_template(node).and_then(|node| self.types.of_type(node.of));
            let Some(interface) = effective.and_then(|it| it.interfaces.get(name)) else {
                continue;
            };
            let (workflows, mut mapped) = (service.get_or_insert("workflows"), Vec::new());
            for operation in interface.operations.members() {
                let called = format!("{name}.{}", operation.name);
                let workflow = keys::free_key(workflows, &format!("{node}.{called}"));
                let mut step = single("target", Node::string(node));
                step.set(
                    "activities",
                    Node::list([single("call_operation", Node::string(&called))]),
                );
                workflows.set(&workflow, single("steps", single(&operation.name, step)));
                mapped.push(Entry::new(&operation.name, Node::string(&workflow)));
            }
            self.note(key.span, "2.0 maps operations to workflows, so each of these now has one");
            *value = Node::map(mapped);
        }
    }

    /// An attribute that is mapped to one of a node gets an output, which reads that.
    fn attribute_mappings(&mut self, body: &mut Node, service: &mut Node) {
        for Entry { key, value } in entries(body, "attributes") {
            unwrap_mapping(value);
            if let [only] = value.items() {
                *value = only.clone();
            } else if value.is_list() {
                let outputs = service.get_or_insert("outputs");
                let name = keys::free_key(outputs, key.text().unwrap_or_default());
                self.path(value, true, &Entity::Unknown);
                let read = call("get_attribute", value.items().iter().cloned());
                outputs.set(&name, Node::map([Entry::new("value", read)]));
                *value = value.with_text(&name);
            }
        }
    }
}
