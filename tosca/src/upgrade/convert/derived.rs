//! Types that a file gains. 1.x lets an operation or an output go undeclared, and 2.0 does not.

use super::entities::{Entity, NodeEntity};
use super::names::Use;
use super::{Converter, entries, prepend};
use crate::effective::{EffectiveInterface, Member, TypeRef};
use crate::upgrade::keys;
use crate::upgrade::walk::call;
use crate::yaml::{Entry, Node, Span};
use crate::{DefId, Kind, edit};

/// An operation's output that something reads, and that so needs an attribute.
pub(super) struct ReadOutput {
    at: Span,
    /// `None` for the type that is being converted.
    template: Option<String>,
    interface: String,
    operation: String,
    output: String,
}

impl ReadOutput {
    fn attribute(&self) -> String {
        format!("{}_{}_{}", self.interface, self.operation, self.output)
    }
}

impl<'p> Converter<'p, '_> {
    /// Gives the name that it gets.
    fn add_type(&mut self, kind: Kind, wanted: String, body: Node) -> Node {
        let is_free = |name: &String| {
            self.program.named(kind, name).is_empty()
                && !self.added_types.contains_key(&(kind, name.clone()))
        };
        let mut names = std::iter::successors(Some(wanted), |name| Some(format!("{name}_")));
        let name = names.find(is_free).unwrap_or_default();
        self.added_types.insert((kind, name.clone()), body);
        Node::string(&name)
    }

    pub(super) fn write_added_types(&mut self, root: &mut Node) {
        for ((kind, name), body) in std::mem::take(&mut self.added_types) {
            if root.get(kind.section()).is_none() {
                root.edit_entries(|all| {
                    let before = all.iter().position(|it| it.name() == "service_template");
                    let section = Entry::new(kind.section(), Node::default());
                    all.insert(before.unwrap_or(all.len()), section);
                });
            }
            root.get_or_insert(kind.section()).set(&name, body);
        }
    }

    /// Gives an interface of `id` a type that has all the operations which it and its subtypes list.
    pub(super) fn complete_interfaces(&mut self, id: DefId, body: &mut Node) {
        for Entry { key, value } in entries(body, "interfaces") {
            let own = key.text().and_then(|name| self.types.of(id).interfaces.get(name));
            let Some(own) = own else { continue };
            let is_typeless = own.of == TypeRef::Absent && value.get("type").is_none();
            if !is_typeless && own.of.id().is_none_or(|of| self.program.is_open(of)) {
                continue;
            }
            let alike = std::iter::successors(Some(own), |it| it.refined())
                .take_while(|it| it.of == own.of && !self.is_declared_by_1x(&it.declaration));
            let Some(first) = alike.last().and_then(|it| it.declaration.source.owner) else {
                continue;
            };
            if self.program.is_open(first) || (first != id && value.get("type").is_none()) {
                continue;
            }
            let mut declared = self.undeclared_operations(first, own);
            if declared.is_null() && !is_typeless {
                continue;
            }
            if first != id {
                value.remove("type");
                continue;
            }
            if let Some(parent) = own.of.id().filter(|of| !self.is_needless_root(*of)) {
                prepend(&mut declared, "derived_from", self.name_of(parent, Use::Exact));
            }
            let wanted = format!("{}.{}", self.program.definition(id).name, own.name);
            let name = self.add_type(Kind::Interface, wanted, declared);
            if value.get("type").is_some() {
                value.set("type", name);
            } else {
                prepend(value, "type", name);
            }
            let reason = "2.0 wants each operation in the interface's type, so this has a new one";
            self.note(key.span, reason);
        }
    }

    /// The body of an interface type with what `owner` and its subtypes add to the type of `interface`.
    fn undeclared_operations(&self, owner: DefId, interface: &Member<EffectiveInterface>) -> Node {
        let known = self.types.of_type(interface.of).and_then(|it| it.interface.as_deref());
        let mut body = Node::default();
        for id in self.program.subtree(owner) {
            let own = self.types.of(*id).interfaces.get(&interface.name);
            let Some(own) = own.filter(|own| own.of == interface.of) else { continue };
            for (group, listed, known) in [
                ("operations", &own.operations, known.map(|it| &it.operations)),
                ("notifications", &own.notifications, known.map(|it| &it.notifications)),
            ] {
                for added in listed.members() {
                    if known.is_none_or(|known| known.get(&added.name).is_none()) {
                        body.get_or_insert(group).set(&added.name, Node::map([]));
                    }
                }
            }
        }
        body
    }

    /// The node that a path starts at, if it is the same wherever the path is evaluated.
    pub(super) fn only_node(&self, start: &str, this: &Entity<'p>) -> Option<NodeEntity<'p>> {
        let node = match (start, *this) {
            ("SELF", Entity::Node(node)) => node,
            ("SOURCE", Entity::Relationship { source, .. }) => source,
            ("TARGET", Entity::Relationship { target, .. }) => target,
            _ => return self.node_template(start),
        };
        let name = &node.template?.name;
        let mut all = self.service?.nodes.values();
        let is_copied = all.any(|it| it.copy.as_deref() == Some(&**name));
        (!is_copied && !self.in_relationship_template).then_some(node)
    }

    /// What reads the same as `get_operation_output` does, once that output is mapped.
    pub(super) fn read_output(&mut self, arguments: &Node, this: &Entity<'p>) -> Option<Node> {
        let steps: Vec<&str> = arguments.items().iter().map(Node::text).collect::<Option<_>>()?;
        let [start, interface, operation, output] = steps[..] else { return None };
        let (node, start) = match *this {
            Entity::Node(node) if start == "SELF" && self.service.is_none() => (node, start),
            _ => {
                let node = self.only_node(start, this)?;
                // With another type, it would stand for other nodes.
                (node, &*node.template.filter(|it| !it.is_selected)?.name)
            }
        };
        let effective = self.types.of_type(node.of)?;
        let defined = effective.interfaces.get(interface)?.operations.get(operation)?;
        let read = ReadOutput {
            at: arguments.span,
            template: node.template.map(|it| it.name.to_string()),
            interface: interface.into(),
            operation: operation.into(),
            output: output.into(),
        };
        let attribute = read.attribute();
        if defined.outputs.get(output).is_some()
            || effective
                .attributes
                .get(&attribute)
                .or(effective.properties.get(&attribute))
                .is_some()
        {
            return None;
        }
        self.read_outputs.push(read);
        Some(call("get_attribute", [start, &attribute].map(Node::string)))
    }

    /// Maps the output in `owner`, and defines its attribute in `holder`.
    fn map_output(&mut self, read: &ReadOutput, owner: &mut Node, holder: &mut Node) {
        let attribute = read.attribute();
        let interface = owner.get_or_insert("interfaces").get_or_insert(&read.interface);
        keys::group_operations(interface);
        let operation = interface.get_or_insert("operations").get_or_insert(&read.operation);
        let outputs = edit::in_long_form(operation, "implementation").get_or_insert("outputs");
        let mapping = Node::list(["SELF", &attribute].map(Node::string));
        if outputs.get(&read.output).is_some_and(|other| *other != mapping) {
            return self.ask(read.at, "this output is mapped already: read its attribute instead");
        }
        outputs.set(&read.output, mapping);
        holder.set(&attribute, Node::map([Entry::new("type", Node::string("string"))]));
        self.note(read.at, "2.0 has no `get_operation_output`, so the output goes to an attribute");
    }

    pub(super) fn map_outputs_of_type(&mut self, body: &mut Node) {
        for read in std::mem::take(&mut self.read_outputs) {
            let mut attributes = body.get("attributes").cloned().unwrap_or_default();
            self.map_output(&read, body, &mut attributes);
            body.set("attributes", attributes);
        }
    }

    /// A template cannot define an attribute, so it gets a type of its own.
    pub(super) fn map_outputs_of_templates(&mut self, service: &mut Node) {
        let reads = std::mem::take(&mut self.read_outputs);
        for Entry { key, value } in entries(service, "node_templates") {
            let (name, mut attributes) = (key.text().unwrap_or_default(), Node::default());
            for read in reads.iter().filter(|it| it.template.as_deref() == Some(name)) {
                self.map_output(read, value, &mut attributes);
            }
            let of = self.node_template(name).and_then(|it| it.of.id());
            let Some(of) = of.filter(|_| !attributes.is_null()) else { continue };
            let parent = Entry::new("derived_from", self.name_of(of, Use::Exact));
            let body = Node::map([parent, Entry::new("attributes", attributes)]);
            let wanted = format!("{}.{name}", self.program.definition(of).name);
            let wanted = wanted.trim_start_matches("tosca.nodes.").to_owned();
            value.set("type", self.add_type(Kind::Node, wanted, body));
            self.note(key.span, "this has a derived type, with attributes for its outputs");
        }
    }
}
