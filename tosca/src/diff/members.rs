//! Capabilities, requirements and interfaces.

use indexmap::IndexSet;

use super::values::Role;
use super::{Comparison, Impact, Named, Pair, path};
use crate::Kind;
use crate::effective::{
    EffectiveCapability, EffectiveInterface, EffectiveOperation, EffectiveRequirement, Member,
    Properties, Refinable, Table, TypeRef,
};

pub(super) type Names<'n> = IndexSet<&'n str>;

/// The members that either version refines in place. The others are compared on their own type.
pub(super) fn refined<T: Refinable>((old, new): Pair<'_, Table<T>>) -> Names<'_> {
    old.own_names().chain(new.own_names()).collect()
}

impl Comparison<'_, '_> {
    /// Notes the members that went, and calls `added` on those that came and `compare` on the others.
    pub(super) fn each<T: Refinable>(
        &mut self,
        (group, names): (&str, Names),
        (old, new): Pair<Table<T>>,
        added: impl Fn(&mut Self, &str, &Member<T>),
        compare: impl Fn(&mut Self, &str, &T, &T),
    ) {
        if !self.spend(4 * names.len()) {
            return;
        }
        for name in names {
            let member = path(group, name);
            match (old.get(name), new.get(name)) {
                (Some(old), Some(new)) if self.is_first_meeting(old, new) => {
                    compare(self, &member, old, new)
                }
                (Some(_), None) => self.note(Impact::Breaking, &member, "removed"),
                (None, Some(new)) => added(self, &member, new),
                _ => {}
            }
        }
    }

    /// The properties and attributes that a capability or a requirement refines in place.
    fn refined_values(
        &mut self,
        member: &str,
        properties: Pair<Properties>,
        attributes: Pair<Properties>,
    ) {
        let (properties, attributes) =
            ((refined(properties), properties), (refined(attributes), attributes));
        self.properties_and_attributes(member, properties, attributes);
    }

    /// `demand` is what the new member asks of templates, if anything.
    pub(super) fn added(&mut self, member: &str, demand: Option<&str>) {
        match demand {
            Some(demand) => self.note(Impact::Breaking, member, format!("added, {demand}")),
            None => self.note(Impact::Compatible, member, "added"),
        }
    }

    pub(super) fn capabilities(&mut self, names: Names, tables: Pair<Table<EffectiveCapability>>) {
        let added = |this: &mut Self, member: &str, new: &Member<EffectiveCapability>| {
            this.added(
                member,
                new.wants_value().then_some("with a required property that has no default"),
            );
        };
        self.each(("capabilities", names), tables, added, Self::capability);
    }

    fn capability(&mut self, member: &str, old: &EffectiveCapability, new: &EffectiveCapability) {
        let [from, to] = [old, new].map(|each| Named::new(each.of, each.type_name.as_ref()));
        if !self.type_name(member, "type", from, to) {
            return;
        }
        self.refined_values(
            member,
            (&old.properties, &new.properties),
            (&old.attributes, &new.attributes),
        );
        for (key, before, after) in [
            ("valid_source_node_types", &old.source_types, &new.source_types),
            ("valid_relationship_types", &old.relationship_types, &new.relationship_types),
        ] {
            // The lists of the capability type are compared there.
            let mut owners = [(self.old, before), (self.new, after)]
                .into_iter()
                .filter_map(|(types, list)| Some(types.program.kind(list.as_ref()?.source.owner?)));
            if owners.any(|kind| kind != Kind::Capability) {
                self.valid_types(&path(member, key), before.as_deref(), after.as_deref());
            }
        }
    }

    pub(super) fn requirements(&mut self, names: Names, tables: Pair<Table<EffectiveRequirement>>) {
        let added = |this: &mut Self, member: &str, new: &Member<EffectiveRequirement>| {
            this.added(member, (new.count.0 > 0).then_some("and every node must fulfil it"));
        };
        self.each(("requirements", names), tables, added, Self::requirement);
    }

    fn requirement(
        &mut self,
        member: &str,
        old: &EffectiveRequirement,
        new: &EffectiveRequirement,
    ) {
        let [from, to] =
            [old, new].map(|each| Named::new(each.capability, each.capability_name.as_deref()));
        self.type_name(member, "capability", from, to);
        let [from, to] = [old, new].map(|each| Named::new(each.node, each.node_name.as_deref()));
        let successor = old.node.id().and_then(|id| self.matching.successor(id));
        let is_wider = new.node == TypeRef::Absent
            || successor
                .zip(new.node.id())
                .is_some_and(|(old, new)| self.new.program.derives_from(old, new));
        if is_wider && !self.is_same_type(from, to) {
            self.note(Impact::Compatible, member, "more node types can fulfil it");
        } else {
            self.type_name(member, "node type", from, to);
        }
        if old.count != new.count {
            let (impact, verb) = if old.counts_within(new) {
                (Impact::Compatible, "widened")
            } else {
                (Impact::Breaking, "narrowed")
            };
            let reason =
                format!("the count {verb} from {} to {}", old.count_text(), new.count_text());
            self.note(impact, member, reason);
        }
        self.filters(member, old, new);
        let [from, to] =
            [old, new].map(|each| Named::new(each.relationship, each.relationship_name.as_deref()));
        if self.type_name(member, "relationship", from, to) {
            let member = &path(member, "relationship");
            self.refined_values(
                member,
                (&old.properties, &new.properties),
                (&old.attributes, &new.attributes),
            );
            let interfaces = (&old.interfaces, &new.interfaces);
            self.interfaces(&path(member, "interfaces"), refined(interfaces), interfaces);
        }
    }

    pub(super) fn interfaces(
        &mut self,
        group: &str,
        names: Names,
        tables: Pair<Table<EffectiveInterface>>,
    ) {
        self.each(
            (group, names),
            tables,
            |this, member, _| this.added(member, None),
            |this, member, old, new| {
                let [from, to] =
                    [old, new].map(|each| Named::new(each.of, each.type_name.as_ref()));
                if this.type_name(member, "type", from, to) {
                    let inputs = refined((&old.inputs, &new.inputs));
                    let operations = refined((&old.operations, &new.operations));
                    let notifications = refined((&old.notifications, &new.notifications));
                    this.interface(member, [inputs, operations, notifications], old, new);
                }
            },
        );
    }

    pub(super) fn interface(
        &mut self,
        member: &str,
        [inputs, operations, notifications]: [Names; 3],
        old: &EffectiveInterface,
        new: &EffectiveInterface,
    ) {
        let group = |name| path(member, name);
        self.properties((&group("inputs"), inputs), Role::Input, (&old.inputs, &new.inputs), None);
        // An input of the interface is one of each operation's too.
        let operation = |this: &mut Self,
                         member: &str,
                         before: &EffectiveOperation,
                         after: &EffectiveOperation| {
            let (inputs, outputs) =
                ((&before.inputs, &after.inputs), (&before.outputs, &after.outputs));
            this.properties(
                (&path(member, "inputs"), refined(inputs)),
                Role::Input,
                inputs,
                Some((&old.inputs, &new.inputs)),
            );
            this.properties(
                (&path(member, "outputs"), refined(outputs)),
                Role::Output,
                outputs,
                None,
            );
            let [before, after] =
                [before, after].map(|each| each.implementation.as_ref().map(|own| &own.value.node));
            if before != after {
                this.note(Impact::Cosmetic, member, "the implementation changed");
            }
        };
        for (key, names, tables) in [
            ("operations", operations, (&old.operations, &new.operations)),
            ("notifications", notifications, (&old.notifications, &new.notifications)),
        ] {
            self.each(
                (&group(key), names),
                tables,
                |this, member, _| this.added(member, None),
                operation,
            );
        }
    }
}
