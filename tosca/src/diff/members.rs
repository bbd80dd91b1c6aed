//! Capabilities, requirements and interfaces.

use super::values::Role;
use super::{Comparison, Impact, path};
use crate::model::{Definition, Interface, Members, Requirement};
use crate::shape::{InterfaceShape, Part, RequirementShape, Table, TypeRef};

/// What each version itself writes for one member.
pub(super) type Written<'p, T> = (Option<&'p T>, Option<&'p T>);

/// The members that either version of their owner declares.
pub(super) fn declared<'p, O, T>(
    old: Option<&'p O>,
    new: Option<&'p O>,
    members: impl Fn(&'p O) -> &'p Members<T>,
) -> Vec<(&'p str, Written<'p, T>)> {
    let (old, new) = (old.map(&members), new.map(&members));
    let find = |members: Option<&'p Members<T>>, name: &str| members?.get(name);
    let added = new.into_iter().flat_map(Members::keys).filter(|name| find(old, name).is_none());
    let names = old.into_iter().flat_map(Members::keys).chain(added);
    names.map(|name| (name.as_str(), (find(old, name), find(new, name)))).collect()
}

impl<'p> Comparison<'_, 'p> {
    /// Notes the members that went or came, and calls `compare` on the others.
    /// `demand` tells what a new member asks of every template, if anything.
    pub(super) fn each<W, T: Part + Clone>(
        &mut self,
        group: &str,
        names: Vec<(&'p str, W)>,
        (old, new): (&Table<'p, T>, &Table<'p, T>),
        demand: impl Fn(&T) -> Option<&'static str>,
        compare: impl Fn(&mut Self, &str, W, &T, &T),
    ) {
        for (name, written) in names {
            let member = path(group, name);
            match (old.get(name), new.get(name)) {
                (Some(old), Some(new)) => compare(self, &member, written, old, new),
                (Some(_), None) => self.note(Impact::Breaking, &member, "removed"),
                (None, new) => match new.and_then(&demand) {
                    Some(demand) => {
                        self.note(Impact::Breaking, &member, format!("added, {demand}"))
                    }
                    None => self.note(Impact::Compatible, &member, "added"),
                },
            }
        }
    }

    pub(super) fn capabilities(&mut self, old: &'p Definition, new: &'p Definition) {
        self.each(
            "capabilities",
            declared(Some(old), Some(new), |each| &each.capabilities),
            (&self.old.of(self.old_id).capabilities, &self.new.of(self.new_id).capabilities),
            |added| added.wants_value().then_some("with a required property that has no default"),
            |this, member, written, old, new| {
                if !this.type_name(member, "type", old.of, new.of) {
                    return;
                }
                let names = declared(written.0, written.1, |each| &each.properties);
                this.slots(
                    &path(member, "properties"),
                    Role::Property,
                    names,
                    &old.properties,
                    &new.properties,
                );
                let names = declared(written.0, written.1, |each| &each.attributes);
                this.slots(
                    &path(member, "attributes"),
                    Role::Attribute,
                    names,
                    &old.attributes,
                    &new.attributes,
                );
                let types = (this.old.of_type(old.of), this.new.of_type(new.of));
                if old.source_types.is_some() || new.source_types.is_some() {
                    this.allowed(
                        &path(member, "valid_source_node_types"),
                        old.source_types.as_ref().or_else(|| types.0?.source_types.as_ref()),
                        new.source_types.as_ref().or_else(|| types.1?.source_types.as_ref()),
                    );
                }
                if old.relationship_types.is_some() || new.relationship_types.is_some() {
                    this.allowed(
                        &path(member, "valid_relationship_types"),
                        old.relationship_types
                            .as_ref()
                            .or_else(|| types.0?.relationship_types.as_ref()),
                        new.relationship_types
                            .as_ref()
                            .or_else(|| types.1?.relationship_types.as_ref()),
                    );
                }
            },
        );
    }

    pub(super) fn requirements(&mut self, old: &'p Definition, new: &'p Definition) {
        self.each(
            "requirements",
            declared(Some(old), Some(new), |each| &each.requirements),
            (&self.old.of(self.old_id).requirements, &self.new.of(self.new_id).requirements),
            |added| (added.count.0 > 0).then_some("and every node must fulfil it"),
            Self::requirement,
        );
    }

    fn requirement(
        &mut self,
        member: &str,
        written: Written<'p, Requirement>,
        old: &RequirementShape<'p>,
        new: &RequirementShape<'p>,
    ) {
        self.type_name(member, "capability", old.capability, new.capability);
        let successor = old.node.id().and_then(|id| self.matching.successor(id));
        let is_wider = new.node == TypeRef::Absent
            || successor
                .zip(new.node.id())
                .is_some_and(|(old, new)| self.new.program.derives_from(old, new));
        if is_wider && !self.is_same_type(old.node, new.node) {
            self.note(Impact::Compatible, member, "more node types can fulfil it");
        } else {
            self.type_name(member, "node type", old.node, new.node);
        }
        if old.count != new.count {
            let (impact, verb) = if old.counts_within(new) {
                (Impact::Compatible, "widened")
            } else {
                (Impact::Breaking, "narrowed")
            };
            self.note(
                impact,
                member,
                format!("the count {verb} from {} to {}", old.count_text(), new.count_text()),
            );
        }
        self.clauses(member, "node filter", TypeRef::Absent, &old.filters, &new.filters);
        if self.type_name(member, "relationship", old.relationship, new.relationship) {
            let [before, after] = [written.0, written.1].map(|each| each?.relationship.as_ref());
            let group = |name| path(&path(member, "relationship"), name);
            let names = declared(before, after, |each| &each.properties);
            self.slots(
                &group("properties"),
                Role::Property,
                names,
                &old.properties,
                &new.properties,
            );
            let names = declared(before, after, |each| &each.attributes);
            self.slots(
                &group("attributes"),
                Role::Attribute,
                names,
                &old.attributes,
                &new.attributes,
            );
            let names = declared(before, after, |each| &each.interfaces);
            self.interfaces(&group("interfaces"), names, &old.interfaces, &new.interfaces);
        }
    }

    pub(super) fn interfaces(
        &mut self,
        group: &str,
        names: Vec<(&'p str, Written<'p, Interface>)>,
        old: &Table<'p, InterfaceShape<'p>>,
        new: &Table<'p, InterfaceShape<'p>>,
    ) {
        self.each(group, names, (old, new), |_| None, Self::interface);
    }

    pub(super) fn interface(
        &mut self,
        member: &str,
        (before, after): Written<'p, Interface>,
        old: &InterfaceShape<'p>,
        new: &InterfaceShape<'p>,
    ) {
        if !self.type_name(member, "type", old.of, new.of) {
            return;
        }
        let names = declared(before, after, |each| &each.inputs);
        self.slots(&path(member, "inputs"), Role::Property, names, &old.inputs, &new.inputs);
        for (group, names, tables) in [
            (
                "operations",
                declared(before, after, |each| &each.operations),
                (&old.operations, &new.operations),
            ),
            (
                "notifications",
                declared(before, after, |each| &each.notifications),
                (&old.notifications, &new.notifications),
            ),
        ] {
            self.each(
                &path(member, group),
                names,
                tables,
                |_| None,
                |this, member, written, old, new| {
                    let names = declared(written.0, written.1, |each| &each.inputs);
                    this.slots(
                        &path(member, "inputs"),
                        Role::Property,
                        names,
                        &old.inputs,
                        &new.inputs,
                    );
                    let names = declared(written.0, written.1, |each| &each.outputs);
                    this.slots(
                        &path(member, "outputs"),
                        Role::Attribute,
                        names,
                        &old.outputs,
                        &new.outputs,
                    );
                    if old.implementation != new.implementation {
                        this.note(Impact::Cosmetic, member, "the implementation changed");
                    }
                },
            );
        }
    }
}
