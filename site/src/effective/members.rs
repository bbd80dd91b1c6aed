//! Each sort of member as an [`Entry`].

use std::cell::Cell;

use tosca::model::{
    Artifact, Capability, Interface, Name, Operation, Property, Requirement, Schema,
};
use tosca::program::{Layer, Member, Stack};
use tosca::yaml::Node;
use tosca::{DefId, Kind, Program};

use super::{Entry, Fact, Group, Need, TypeName, facts};

/// Many members of types with many members would multiply. Past about this many bytes, a member's
/// own members are left to the page of its type.
const MOST_NESTED: usize = 8 << 20;

/// The effective members of `id`, the oldest ancestor's first. No group is empty.
///
/// Those that no type below `left_out` writes are left out.
pub fn groups(program: &Program, id: DefId, left_out: Option<DefId>) -> Vec<Group<'_>> {
    let reader = Reader { program, id, left_out, nested_bytes: Cell::new(0) };
    without_empty(vec![
        reader.outermost(Member::PROPERTIES),
        reader.outermost(Member::ATTRIBUTES),
        reader.outermost(Member::CAPABILITIES),
        reader.outermost(Member::REQUIREMENTS),
        reader.outermost(Member::INTERFACES),
        reader.outermost(Member::INPUTS),
        reader.outermost(Member::OPERATIONS),
        reader.outermost(Member::NOTIFICATIONS),
        reader.outermost(Member::ARTIFACTS),
    ])
}

fn without_empty(mut groups: Vec<Group>) -> Vec<Group> {
    groups.retain(|group| !group.entries.is_empty());
    groups
}

struct Reader<'p> {
    program: &'p Program,
    id: DefId,
    left_out: Option<DefId>,
    nested_bytes: Cell<usize>,
}

impl<'p> Reader<'p> {
    fn outermost<T: Written>(&self, member: Member<T>) -> Group<'p> {
        let Self { program, id, left_out, .. } = *self;
        if left_out.is_none() {
            return self.group(member.group, program.members(id, member));
        }
        let near: Vec<DefId> =
            program.lineage(id).take_while(|each| Some(*each) != left_out).collect();
        let mut seen = rustc_hash::FxHashSet::default();
        let names =
            near.iter().rev().flat_map(|owner| (member.of)(program.definition(*owner)).keys());
        let stacks = names
            .filter(|name| seen.insert(*name))
            .filter_map(|name| program.member(id, member, name));
        self.group(member.group, stacks.collect())
    }

    fn group<T: Written>(&self, key: &'static str, stacks: Vec<Stack<'p, T>>) -> Group<'p> {
        Group { key, entries: stacks.iter().map(|stack| self.entry(stack)).collect() }
    }

    fn entry<T: Written>(&self, stack: &Stack<'p, T>) -> Entry<'p> {
        let bodies = || stack.all(T::body);
        let mut owners: Vec<DefId> = stack.layers.iter().rev().map(|layer| layer.owner).collect();
        owners.dedup();
        let mut entry = Entry {
            name: stack.name,
            type_name: None,
            owners,
            place: (stack.top().file, stack.top().item.name().span),
            description: bodies().find_map(|body| body.item.get("description")?.text()),
            is_required: None,
            facts: facts(bodies(), |_, key, value| T::is_shown(stack, key, value)),
            need: None,
            groups: Vec::new(),
        };
        T::complete(&mut entry, stack, self);
        if self.nested_bytes.get() < MOST_NESTED {
            entry.groups = without_empty(T::nested(stack, self));
            let nested = entry.groups.iter().flat_map(|group| &group.entries);
            self.nested_bytes.update(|bytes| bytes + nested.map(Entry::size).sum::<usize>());
        }
        entry
    }

    fn type_name<T>(
        &self,
        stack: &Stack<'p, T>,
        kind: Kind,
        field: impl Fn(&'p T) -> Option<&'p Name>,
    ) -> Option<TypeName<'p>> {
        stack.field(field).map(|name| TypeName::new(self.program, kind, name))
    }
}

trait Written: Sized {
    fn name(&self) -> &Name;
    /// Its keynames, unless it is written in a short form.
    fn body(&self) -> Option<&Node>;
    /// Whether the entry shows this keyname other than as a fact.
    fn is_shown(stack: &Stack<Self>, key: &str, value: &Node) -> bool;
    fn complete<'p>(entry: &mut Entry<'p>, stack: &Stack<'p, Self>, reader: &Reader<'p>);
    fn nested<'p>(_: &Stack<'p, Self>, _: &Reader<'p>) -> Vec<Group<'p>> {
        Vec::new()
    }
}

macro_rules! name_and_body {
    () => {
        fn name(&self) -> &Name {
            &self.name
        }

        fn body(&self) -> Option<&Node> {
            Some(&self.node)
        }
    };
}

/// Whether a schema says no more than its notation does.
fn is_bare_schema(schema: &Node) -> bool {
    schema.entries().iter().all(|entry| entry.name() == "type")
}

impl Written for Property {
    fn name(&self) -> &Name {
        &self.name
    }

    fn body(&self) -> Option<&Node> {
        Some(&self.node).filter(|_| !self.is_short)
    }

    fn is_shown(_: &Stack<Self>, key: &str, value: &Node) -> bool {
        matches!(key, "type" | "required" | "default" | "value" | "mapping")
            || (matches!(key, "key_schema" | "entry_schema") && is_bare_schema(value))
    }

    fn complete<'p>(entry: &mut Entry<'p>, stack: &Stack<'p, Self>, reader: &Reader<'p>) {
        let schema = |layer: Layer<'p, Box<Schema>>| {
            TypeName::of_schema(reader.program, layer.file, layer.item)
        };
        let keys = stack.field(|property| property.schema.key_schema.as_ref());
        let entries = stack.field(|property| property.schema.entry_schema.as_ref());
        let arguments = keys.into_iter().chain(entries).map(schema).collect();
        entry.type_name = reader
            .type_name(stack, Kind::Data, |property| property.schema.type_name.as_ref())
            .map(|name| TypeName { arguments, ..name });
        entry.is_required = Some(stack.is_required());
        let values = [
            ("value", stack.field(|property| property.value.as_ref().map(|own| &own.node))),
            ("default", stack.field(|property| property.default.as_ref().map(|own| &own.node))),
            ("mapping", stack.field(|property| property.mapping.as_ref().map(|own| &own.node))),
        ];
        let values =
            values.into_iter().filter_map(|(key, value)| Some(Fact { key, value: value? }));
        entry.facts.splice(0..0, values);
    }
}

impl Written for Capability {
    name_and_body!();

    fn is_shown(_: &Stack<Self>, key: &str, _: &Node) -> bool {
        matches!(key, "type" | "properties" | "attributes")
    }

    fn complete<'p>(entry: &mut Entry<'p>, stack: &Stack<'p, Self>, reader: &Reader<'p>) {
        entry.type_name = reader.type_name(stack, Kind::Capability, |own| own.type_name.as_ref());
    }

    fn nested<'p>(stack: &Stack<'p, Self>, reader: &Reader<'p>) -> Vec<Group<'p>> {
        vec![
            reader.group("properties", stack.properties(reader.program)),
            reader.group("attributes", stack.attributes(reader.program)),
        ]
    }
}

impl Written for Requirement {
    name_and_body!();

    fn is_shown(_: &Stack<Self>, key: &str, _: &Node) -> bool {
        matches!(key, "capability" | "node" | "relationship" | "count_range" | "occurrences")
    }

    fn complete<'p>(entry: &mut Entry<'p>, stack: &Stack<'p, Self>, reader: &Reader<'p>) {
        let program = reader.program;
        entry.need = Some(Need {
            capability: reader
                .type_name(stack, Kind::Capability, |own| own.capability.as_ref())
                .map(|name| TypeName { definition: stack.capability_type(program), ..name }),
            node: reader.type_name(stack, Kind::Node, |own| own.node_type.as_ref()),
            relationship: reader.type_name(stack, Kind::Relationship, |own| {
                own.relationship.as_ref()?.type_name.as_ref()
            }),
            kind: stack.relationship_type(program).and_then(|id| program.relationship_kind(id)),
            count_range: stack.count_range(program),
        });
    }

    fn nested<'p>(stack: &Stack<'p, Self>, reader: &Reader<'p>) -> Vec<Group<'p>> {
        let program = reader.program;
        let properties =
            stack.relationship_members(program, Member::PROPERTIES, |own| &own.properties);
        let attributes =
            stack.relationship_members(program, Member::ATTRIBUTES, |own| &own.attributes);
        // The rest are as the relationship type's own page shows them.
        let mut interfaces = stack.interfaces(program);
        interfaces.retain(|interface| program.kind(interface.top().owner) == Kind::Node);
        vec![
            reader.group("properties", properties),
            reader.group("attributes", attributes),
            reader.group("interfaces", interfaces),
        ]
    }
}

impl Written for Interface {
    name_and_body!();

    fn is_shown(stack: &Stack<Self>, key: &str, _: &Node) -> bool {
        matches!(key, "type" | "inputs" | "operations" | "notifications")
            || stack.layers.iter().any(|layer| layer.item.operations.contains_key(key))
    }

    fn complete<'p>(entry: &mut Entry<'p>, stack: &Stack<'p, Self>, reader: &Reader<'p>) {
        entry.type_name = reader.type_name(stack, Kind::Interface, |own| own.type_name.as_ref());
    }

    fn nested<'p>(stack: &Stack<'p, Self>, reader: &Reader<'p>) -> Vec<Group<'p>> {
        vec![
            reader.group("inputs", stack.inputs(reader.program)),
            reader.group("operations", stack.operations(reader.program)),
            reader.group("notifications", stack.notifications(reader.program)),
        ]
    }
}

impl Written for Operation {
    name_and_body!();

    fn is_shown(_: &Stack<Self>, key: &str, _: &Node) -> bool {
        matches!(key, "inputs" | "outputs" | "implementation")
    }

    fn complete<'p>(entry: &mut Entry<'p>, stack: &Stack<'p, Self>, _: &Reader<'p>) {
        let implementation = stack.field(|own| own.implementation.as_ref().map(|each| &each.node));
        entry.facts.extend(implementation.map(|value| Fact { key: "implementation", value }));
    }

    fn nested<'p>(stack: &Stack<'p, Self>, reader: &Reader<'p>) -> Vec<Group<'p>> {
        vec![
            reader.group("inputs", stack.nested(|own| &own.inputs, Vec::new())),
            reader.group("outputs", stack.nested(|own| &own.outputs, Vec::new())),
        ]
    }
}

impl Written for Artifact {
    name_and_body!();

    fn is_shown(_: &Stack<Self>, key: &str, _: &Node) -> bool {
        key == "type"
    }

    fn complete<'p>(entry: &mut Entry<'p>, stack: &Stack<'p, Self>, reader: &Reader<'p>) {
        entry.type_name = reader.type_name(stack, Kind::Artifact, |own| own.type_name.as_ref());
        let short = stack.field(|own| Some(&own.node)).filter(|body| body.item.text().is_some());
        entry.facts.extend(short.map(|value| Fact { key: "file", value }));
    }
}
