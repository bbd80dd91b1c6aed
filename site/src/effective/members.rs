//! Each sort of member as an [`Entry`].

use rustc_hash::FxHashSet;
use tosca::effective::{
    EffectiveCapability, EffectiveInterface, EffectiveOperation, EffectiveProperty,
    EffectiveRequirement, Member, Refinable, Table, TypeRef,
};
use tosca::model::{Artifact, Definition, Interface, Members};
use tosca::yaml::Node;
use tosca::{DefId, Kind, Program};

use super::{Entry, Fact, Group, Requirement, TypeName, facts};
use crate::room::Room;

/// The effective members of `id`, as far as there is room. No group is empty unless it is cut.
///
/// The oldest ancestor's come first. With `generations`, the type's own come first, then its
/// parent's, and so on for that many types.
pub fn groups<'p>(
    program: &'p Program,
    id: DefId,
    generations: Option<usize>,
    room: &Room,
) -> Vec<Group<'p>> {
    fn body(definition: &Definition) -> Option<&Interface> {
        definition.interface.as_deref()
    }
    let (reader, of) = (Reader { program, id, generations, room }, program.types().of(id));
    let mut groups = vec![
        reader.outermost("properties", &of.properties, |own| Some(&own.properties)),
        reader.outermost("attributes", &of.attributes, |own| Some(&own.attributes)),
        reader.outermost("capabilities", &of.capabilities, |own| Some(&own.capabilities)),
        reader.outermost("requirements", &of.requirements, |own| Some(&own.requirements)),
        reader.outermost("interfaces", &of.interfaces, |own| Some(&own.interfaces)),
    ];
    if let Some(of) = &of.interface {
        groups.extend([
            reader.outermost("inputs", &of.inputs, |own| Some(&body(own)?.inputs)),
            reader.outermost("operations", &of.operations, |own| Some(&body(own)?.operations)),
            reader.outermost("notifications", &of.notifications, |own| {
                Some(&body(own)?.notifications)
            }),
        ]);
    }
    groups.push(reader.outermost("artifacts", &of.artifacts, |own| Some(&own.artifacts)));
    without_empty(groups)
}

fn without_empty(mut groups: Vec<Group>) -> Vec<Group> {
    groups.retain(|group| group.is_cut || !group.entries.is_empty());
    groups
}

struct Reader<'p, 'r> {
    program: &'p Program,
    id: DefId,
    generations: Option<usize>,
    room: &'r Room,
}

impl<'p> Reader<'p, '_> {
    fn outermost<T: Shown, M: 'p>(
        &self,
        key: &'static str,
        table: &'p Table<T>,
        declared: fn(&Definition) -> Option<&Members<M>>,
    ) -> Group<'p> {
        let Some(generations) = self.generations.filter(|_| !table.is_empty()) else {
            return self.table(key, table);
        };
        let owners = self.program.lineage(self.id).take(generations);
        let names =
            owners.filter_map(|id| declared(self.program.definition(id))).flat_map(Members::keys);
        let mut seen = FxHashSet::default();
        self.group(key, names.filter(|name| seen.insert(*name)).filter_map(|name| table.get(name)))
    }

    fn table<T: Shown>(&self, key: &'static str, table: &'p Table<T>) -> Group<'p> {
        self.group(key, table.members().into_iter())
    }

    fn group<T: Shown + 'p>(
        &self,
        key: &'static str,
        members: impl Iterator<Item = &'p Member<T>>,
    ) -> Group<'p> {
        let mut members = members.peekable();
        let entries =
            std::iter::from_fn(|| Some(self.entry(members.next_if(|_| self.room.is_left())?)));
        Group { key, entries: entries.collect(), is_cut: members.peek().is_some() }
    }

    fn entry<T: Shown>(&self, member: &'p Member<T>) -> Entry<'p> {
        let bodies = || member.declarations().map(|each| (each.source, &each.body));
        let mut owners: Vec<DefId> = bodies().filter_map(|(source, _)| source.owner).collect();
        owners.reverse();
        owners.dedup();
        let mut entry = Entry {
            name: &member.name,
            type_name: None,
            typing: None,
            owners,
            written_at: (member.declaration.source.file, member.declaration.span),
            description: bodies().find_map(|(_, body)| body.get("description")?.text()),
            is_required: None,
            facts: facts(bodies(), |_, key, value| T::is_shown(member, key, value)),
            requirement: None,
            groups: Vec::new(),
        };
        T::complete(member, &mut entry, self.program);
        entry.take_room(self.program, self.room);
        entry.groups = without_empty(T::nested(member, self));
        entry
    }
}

trait Shown: Refinable {
    /// Whether the entry shows this keyname other than as a fact.
    fn is_shown(&self, key: &str, value: &Node) -> bool;
    fn complete<'p>(member: &'p Member<Self>, entry: &mut Entry<'p>, program: &'p Program);
    fn nested<'p>(&'p self, _: &Reader<'p, '_>) -> Vec<Group<'p>> {
        Vec::new()
    }
}

impl Shown for EffectiveProperty {
    fn is_shown(&self, key: &str, value: &Node) -> bool {
        let says_only_its_type = || value.entries().iter().all(|entry| entry.name() == "type");
        matches!(key, "type" | "required" | "default" | "value" | "mapping")
            || (matches!(key, "key_schema" | "entry_schema") && says_only_its_type())
    }

    fn complete<'p>(member: &'p Member<Self>, entry: &mut Entry<'p>, _: &'p Program) {
        entry.type_name = member.typing.type_name.as_ref().map(|_| TypeName::of(&member.typing));
        (entry.is_required, entry.typing) = (Some(member.is_required), Some(&*member.typing));
        let values =
            [("value", &member.value), ("default", &member.default), ("mapping", &member.mapping)];
        let values = values.into_iter().filter_map(|(key, given)| {
            given.as_ref().map(|given| Fact { key, source: given.source, value: &given.value })
        });
        entry.facts.splice(0..0, values);
    }
}

impl Shown for EffectiveCapability {
    fn is_shown(&self, key: &str, _: &Node) -> bool {
        matches!(key, "type" | "properties" | "attributes")
    }

    fn complete<'p>(member: &'p Member<Self>, entry: &mut Entry<'p>, _: &'p Program) {
        entry.type_name = TypeName::written(member.type_name.as_ref(), member.of);
    }

    fn nested<'p>(&'p self, reader: &Reader<'p, '_>) -> Vec<Group<'p>> {
        vec![
            reader.table("properties", &self.properties),
            reader.table("attributes", &self.attributes),
        ]
    }
}

impl Shown for EffectiveRequirement {
    fn is_shown(&self, key: &str, _: &Node) -> bool {
        matches!(key, "capability" | "node" | "relationship" | "count_range" | "occurrences")
    }

    fn complete<'p>(member: &'p Member<Self>, entry: &mut Entry<'p>, program: &'p Program) {
        let capability = program.types().wanted_capability(member);
        entry.requirement = Some(Requirement {
            // It may name a capability of the target, and not a type.
            capability: TypeName::written(member.capability_name.as_deref(), capability).map(
                |name| TypeName {
                    unknown_in: name.unknown_in.filter(|_| member.node == TypeRef::Unknown),
                    ..name
                },
            ),
            node: TypeName::written(member.node_name.as_deref(), member.node),
            relationship: TypeName::written(
                member.relationship_name.as_deref(),
                member.relationship,
            ),
            kind: member.relationship.id().and_then(|id| program.relationship_kind(id)),
            count_range: member.count,
        });
    }

    fn nested<'p>(&'p self, reader: &Reader<'p, '_>) -> Vec<Group<'p>> {
        // The rest are as the relationship type's own page shows them.
        let refined = self.interfaces.members().into_iter().filter(|interface| {
            let owner = interface.declaration.source.owner;
            owner.is_some_and(|owner| reader.program.kind(owner) == Kind::Node)
        });
        vec![
            reader.table("properties", &self.properties),
            reader.table("attributes", &self.attributes),
            reader.group("interfaces", refined),
        ]
    }
}

impl Shown for EffectiveInterface {
    fn is_shown(&self, key: &str, _: &Node) -> bool {
        matches!(key, "type" | "inputs" | "operations" | "notifications")
            || self.operations.get(key).is_some()
    }

    fn complete<'p>(member: &'p Member<Self>, entry: &mut Entry<'p>, _: &'p Program) {
        entry.type_name = TypeName::written(member.type_name.as_ref(), member.of);
    }

    fn nested<'p>(&'p self, reader: &Reader<'p, '_>) -> Vec<Group<'p>> {
        vec![
            reader.table("inputs", &self.inputs),
            reader.table("operations", &self.operations),
            reader.table("notifications", &self.notifications),
        ]
    }
}

impl Shown for EffectiveOperation {
    fn is_shown(&self, key: &str, _: &Node) -> bool {
        matches!(key, "inputs" | "outputs" | "implementation")
    }

    fn complete<'p>(member: &'p Member<Self>, entry: &mut Entry<'p>, _: &'p Program) {
        entry.facts.extend(member.implementation.as_ref().map(|code| Fact {
            key: "implementation",
            source: code.source,
            value: &code.value.node,
        }));
    }

    fn nested<'p>(&'p self, reader: &Reader<'p, '_>) -> Vec<Group<'p>> {
        vec![reader.table("inputs", &self.inputs), reader.table("outputs", &self.outputs)]
    }
}

impl Shown for Artifact {
    fn is_shown(&self, key: &str, _: &Node) -> bool {
        key == "type"
    }

    fn complete<'p>(member: &'p Member<Self>, entry: &mut Entry<'p>, program: &'p Program) {
        let source = member.declaration.source;
        entry.type_name = member.type_name.as_ref().map(|name| TypeName {
            written: name,
            definition: program.resolve(source.file, Kind::Artifact, name),
            unknown_in: None,
            arguments: Vec::new(),
        });
        let is_short = member.node.text().is_some();
        entry.facts.extend(is_short.then_some(Fact { key: "file", source, value: &member.node }));
    }
}
