//! Requirement definitions and assignments. Unless it says otherwise, a requirement of 1.x is
//! fulfilled exactly once, and one of 2.0 any number of times.

use super::entities::{Entity, NodeEntity};
use super::interfaces::Within;
use super::names::Use;
use super::properties::Role;
use super::{Converter, key_span, named_items, prepend};
use crate::effective::{EffectiveRequirement, Member, TypeRef};
use crate::upgrade::keys;
use crate::yaml::{Entry, Node, Span};
use crate::{DefId, Kind, edit};

pub(super) fn count_range((least, most): (u64, Option<u64>)) -> Node {
    let most = most.map_or_else(|| "UNBOUNDED".to_owned(), |most| most.to_string());
    Node::list([Node::plain(&least.to_string()), Node::plain(&most)])
}

impl<'p> Converter<'p, '_> {
    pub(super) fn requirements(&mut self, owner: DefId, body: &mut Node) {
        for Entry { key, value } in named_items(body, "requirements") {
            let table = &self.types.of(owner).requirements;
            if let Some(effective) = key.text().and_then(|name| table.get(name)) {
                self.requirement(owner, key.span, value, effective);
            }
        }
    }

    fn requirement(
        &mut self,
        owner: DefId,
        at: Span,
        body: &mut Node,
        now: &Member<EffectiveRequirement>,
    ) {
        let source = NodeEntity::of_type(TypeRef::Defined(owner));
        let this = &self.relationship_entity(source, now, None);
        if self.is_v1 {
            edit::in_long_form(body, "capability");
        }
        self.capability_name(body, now.node);
        self.name_at(body, "node", Kind::Node, Use::Restriction);
        if let Some(relationship) = body.get_mut("relationship") {
            self.name(relationship, Kind::Relationship, Use::Restriction);
            self.name_at(relationship, "type", Kind::Relationship, Use::Restriction);
            self.definitions(
                relationship,
                "properties",
                Some(&now.properties),
                Role::Property,
                this,
            );
            self.interfaces(relationship, Some(&now.interfaces), Within::Type, this);
        }
        self.node_filter(body, this);
        keys::rename(body, "occurrences", "count_range");
        if !self.is_v1 {
            return;
        }
        if now.refined().is_none() && !self.program.is_open(owner) {
            self.complete_requirement(at, body);
        }
        let inherited = now.refined().filter(|before| !self.is_declared_by_1x(&before.declaration));
        let is_implied = inherited.map_or((0, None), |before| before.count) == now.count;
        let is_exact = |range: &Node| range.items().iter().all(|end| end.as_integer().is_some());
        match body.get("count_range") {
            None if is_implied => {}
            Some(range) if is_exact(range) || *range == count_range(now.count) => {}
            _ => body.set("count_range", count_range(now.count)),
        }
    }

    /// 2.0 wants a capability and a relationship in each new requirement. These take any.
    pub(super) fn complete_requirement(&mut self, at: Span, body: &mut Node) {
        if body.get("capability").is_none() {
            let any =
                self.implied_name(Kind::Capability, "tosca.capabilities.Node", Use::Restriction);
            prepend(body, "capability", any);
            self.note(at, "a requirement needs a `capability` in 2.0, so this asks for `Node`");
        }
        let written = body.get("relationship");
        let is_typed = written.is_some_and(|it| it.text().is_some() || it.get("type").is_some());
        if let Some(root) = self.relationship_root().filter(|_| !is_typed) {
            self.shared.needs_relationship_root = true;
            let (name, node) =
                (self.name_of(root, Use::Restriction), body.get_or_insert("relationship"));
            if node.is_map() { prepend(node, "type", name) } else { *node = name }
        }
    }

    /// A requirement's `capability` is the name of one that `target` has, or else a type.
    fn capability_name(&mut self, body: &mut Node, target: TypeRef) {
        let offered = self.types.of_type(target).map(|effective| &effective.capabilities);
        let name = body.get("capability").and_then(Node::text);
        if offered.zip(name).is_none_or(|(offered, name)| offered.get(name).is_none()) {
            self.name_at(body, "capability", Kind::Capability, Use::Restriction);
        }
    }

    /// The requirements that `of` has as they are in 1.x, where the profile makes them optional.
    pub(super) fn loosened(&self, of: DefId) -> Vec<&'p Member<EffectiveRequirement>> {
        let mut all = self.types.of(of).requirements.members();
        all.retain(|each| {
            each.count.0 > 0
                && each.declaration.source.owner.is_some_and(|it| self.comes_from_profile(it))
                && self.difference(each).is_none()
        });
        all
    }

    pub(super) fn requirement_assignments(&mut self, body: &mut Node, source: NodeEntity<'p>) {
        let table = self.types.of_type(source.of).map(|effective| &effective.requirements);
        let written = source.template.map_or(&[][..], |template| &template.requirements);
        let mut written = written.iter().peekable();
        let unknown = EffectiveRequirement::default();
        for Entry { key, value } in named_items(body, "requirements") {
            let assignment = written.next_if(|next| next.name.span == key.span);
            let definition = table.zip(key.text()).and_then(|(table, name)| table.get(name));
            let definition = definition.map_or(&unknown, |definition| definition);
            let this = self.relationship_entity(source, definition, assignment);
            self.requirement_assignment(value, definition, &this);
        }
        // A processor of 1.x finds a target for each mandatory requirement that is left out.
        let template = source.template.filter(|it| !it.is_selected && it.copy.is_none());
        let Some((template, of)) = template.zip(source.of.id()) else { return };
        for requirement in self.loosened(of).into_iter().filter(|_| self.comes_from_profile(of)) {
            if !template.requirements.iter().any(|own| *own.name == *requirement.name) {
                let count = Node::plain(&requirement.count.0.to_string());
                let assignment = Node::map([Entry::new("count", count)]);
                let item = Node::map([Entry::new(&requirement.name, assignment)]);
                body.get_or_insert("requirements").edit_items(|items| items.push(item));
            }
        }
    }

    fn requirement_assignment(
        &mut self,
        body: &mut Node,
        definition: &EffectiveRequirement,
        this: &Entity<'p>,
    ) {
        let Entity::Relationship { of, target, .. } = *this else { return };
        if target.template.is_none() {
            self.name(body, Kind::Node, Use::Restriction);
            self.name_at(body, "node", Kind::Node, Use::Restriction);
        }
        self.capability_name(body, target.of);
        if let Some(relationship) = body.get_mut("relationship") {
            let effective = self.types.with_relationship(definition, of);
            self.assignments(relationship, "properties", Some(&effective.properties), this);
            self.assignments(relationship, "attributes", Some(&effective.attributes), this);
            self.interfaces(relationship, Some(&effective.interfaces), Within::Template, this);
            let name = if relationship.is_map() {
                relationship.get_mut("type")
            } else {
                Some(relationship)
            };
            let templates = self.service.map(|service| &service.relationships);
            let is_template = |name: &Node| {
                templates.zip(name.text()).is_some_and(|(all, name)| all.contains_key(name))
            };
            if let Some(name) = name.filter(|name| !is_template(name)) {
                self.name(name, Kind::Relationship, Use::Exact);
            }
        }
        self.node_filter(body, this);
        self.occurrences_as_count(body);
    }

    /// 1.3 gives a range where 2.0 gives one number.
    pub(super) fn occurrences_as_count(&mut self, body: &mut Node) {
        let Some(range) = body.get("occurrences").cloned() else { return };
        match range.items() {
            [least, most] if least == most && body.get("count").is_none() => {
                keys::rename(body, "occurrences", "count");
                body.set("count", least.clone());
                return;
            }
            _ if body.get("count").is_some() => self.note(
                key_span(body, "occurrences"),
                "2.0 puts no limits on a `count`, so `occurrences` is now only in `metadata`",
            ),
            _ => self.ask(
                key_span(body, "occurrences"),
                "2.0 has one `count` where this gives a range: choose it",
            ),
        }
        keys::move_to_metadata(body, "occurrences", "occurrences");
    }
}
