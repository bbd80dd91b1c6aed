//! A type as a whole, and its capabilities.

use super::entities::{Entity, NodeEntity};
use super::interfaces::Within;
use super::names::Use;
use super::properties::Role;
use super::{Converter, entries, key_span, listed, prepend};
use crate::effective::{EffectiveCapability, TypeRef};
use crate::upgrade::keys;
use crate::yaml::{Entry, Node};
use crate::{DefId, Kind};

impl<'p> Converter<'p, '_> {
    pub(super) fn type_body(&mut self, id: DefId, body: &mut Node) {
        let (kind, at) = (self.program.kind(id), self.program.definition(id).name.span);
        if self.is_v1 && !self.comes_from_profile(id) && !self.has_other_ancestor(id) {
            self.subtype(id, at);
        }
        self.members(id, body);
        if self.is_v1 {
            self.fit_members(id, body);
        }
        if let Some(version) = body.get_mut("version").filter(|it| it.as_integer().is_some()) {
            *version = version.with_text(&format!("{}.0", version.text().unwrap_or_default()));
        }
        listed(body, "file_ext");
        match kind {
            Kind::Relationship => self.valid_targets(body),
            Kind::Capability => self.valid_sources(body),
            Kind::Group => self.restrictions(body, "members", &[Kind::Node]),
            Kind::Policy => {
                self.restrictions(body, "targets", &[Kind::Node, Kind::Group]);
                self.triggers(body);
            }
            Kind::Data => {
                let typing = self.types.of(id).typing.as_ref();
                let own = typing.map(|typing| typing.retyped(TypeRef::Defined(id)));
                self.schema(body, own.as_ref());
            }
            Kind::Interface => {
                self.take_out_mappings(body);
                let effective = self.types.of(id).interface.as_deref();
                self.interface(body, effective, Within::Type, &Entity::Unknown);
            }
            _ => {}
        }
        self.parent(id, body);
        if kind == Kind::Data && self.is_v1 {
            self.empty_data_type(id, body);
        }
    }

    fn parent(&mut self, id: DefId, body: &mut Node) {
        let kind = self.program.kind(id);
        if let Some(parent) = self.parent_without_replaced(id) {
            return body.set("derived_from", parent);
        }
        match (body.get("derived_from"), self.program.parent_type(id)) {
            (_, Some(parent)) if self.is_needless_root(parent) => drop(body.remove("derived_from")),
            // The specification's own files name this root, which nothing defines.
            (Some(name), None) if self.is_v1 && name.text() == Some("tosca.entity.Root") => {
                body.remove("derived_from");
            }
            (Some(_), _) => self.name_at(body, "derived_from", kind, Use::Exact),
            (None, Some(implied)) => {
                prepend(body, "derived_from", self.name_of(implied, Use::Exact))
            }
            (None, None) if kind == Kind::Relationship && self.is_v1 => {
                let root = self.relationship_root().filter(|root| *root != id);
                if let Some(root) = root.filter(|_| self.shared.needs_relationship_root) {
                    prepend(body, "derived_from", self.name_of(root, Use::Exact));
                    let reason = "this now derives from `Root`, so that it suits a requirement which named no relationship";
                    self.note(self.program.definition(id).name.span, reason);
                }
            }
            (None, None) => {}
        }
    }

    pub(super) fn relationship_root(&self) -> Option<DefId> {
        self.program.resolve(self.file, Kind::Relationship, "tosca.relationships.Root")
    }

    /// In 2.0 a data type has a parent or a property.
    fn empty_data_type(&mut self, id: DefId, body: &mut Node) {
        let has_properties = body.get("properties").is_some_and(|it| !it.entries().is_empty());
        if has_properties || body.get("derived_from").is_some() {
            return;
        }
        let at = self.program.definition(id).name.span;
        let is_extended = !self.is_normative(id)
            && self.program.subtree(id).iter().any(|it| !self.types.of(*it).properties.is_empty());
        if is_extended {
            let optional = [("type", Node::string("nil")), ("required", Node::plain("false"))];
            let optional = Node::map(optional.map(|(key, value)| Entry::new(key, value)));
            body.get_or_insert("properties").set("unused", optional);
            self.note(at, "a data type cannot be empty in 2.0, so this gets a property, `unused`");
        } else {
            body.remove("properties");
            prepend(body, "derived_from", Node::string("map"));
            self.note(at, "a data type cannot be empty in 2.0, so this derives from `map`");
        }
    }

    /// What a type holds by name.
    pub(super) fn members(&mut self, id: DefId, body: &mut Node) {
        let (effective, of) = (self.types.of(id), TypeRef::Defined(id));
        let this = &match self.program.kind(id) {
            Kind::Interface => return,
            Kind::Node => Entity::Node(NodeEntity::of_type(of)),
            Kind::Relationship => Entity::relationship_of_type(of),
            _ => Entity::Unknown,
        };
        self.operation_outputs(body, Some("default"));
        self.definitions(body, "properties", Some(&effective.properties), Role::Property, this);
        self.definitions(body, "attributes", Some(&effective.attributes), Role::Attribute, this);
        if self.program.kind(id) == Kind::Group {
            return self.group_behaviour(body);
        }
        for Entry { key, value } in entries(body, "capabilities") {
            let capability = key.text().and_then(|name| effective.capabilities.get(name));
            self.capability(value, capability.map(|it| &**it), this);
        }
        self.requirements(id, body);
        self.interfaces(body, Some(&effective.interfaces), Within::Type, this);
        self.artifacts(body, None, this);
        if self.is_v1 {
            self.widen_entry_schemas(id, body);
            self.map_outputs_of_type(body);
            self.complete_interfaces(id, body);
        }
    }

    /// A group of 2.0 is only a set of nodes.
    pub(super) fn group_behaviour(&mut self, body: &mut Node) {
        for key in ["interfaces", "capabilities", "requirements"] {
            let Some(node) = body.get(key).filter(|_| self.is_v1) else { continue };
            let only_names_types = node.entries().iter().all(|interface| {
                interface.value.entries().iter().all(|entry| entry.name() == "type")
            });
            let reason =
                format!("a group has no `{key}` in 2.0, so they are now in its `metadata`");
            if key == "interfaces" && only_names_types {
                self.note(key_span(body, key), reason);
            } else {
                self.ask(key_span(body, key), reason + "; give them to a node or a workflow");
            }
            keys::move_to_metadata(body, key, key);
        }
    }

    fn capability(
        &mut self,
        body: &mut Node,
        effective: Option<&EffectiveCapability>,
        this: &Entity<'p>,
    ) {
        self.name(body, Kind::Capability, Use::Exact);
        self.name_at(body, "type", Kind::Capability, Use::Exact);
        self.valid_sources(body);
        let tables = effective.map(|it| (&it.properties, &it.attributes));
        self.definitions(body, "properties", tables.map(|it| it.0), Role::Property, this);
        self.definitions(body, "attributes", tables.map(|it| it.1), Role::Attribute, this);
        let Some(occurrences) = body.get("occurrences") else { return };
        if occurrences.items().last().and_then(Node::text) == Some("UNBOUNDED")
            && occurrences.items()[0].as_integer().is_some_and(|least| least <= 1)
        {
            body.remove("occurrences");
        } else {
            let reason = "a capability takes any number of relationships in 2.0, \
                          so its `occurrences` are now only in its `metadata`";
            self.note(key_span(body, "occurrences"), reason);
            keys::move_to_metadata(body, "occurrences", "occurrences");
        }
    }

    fn valid_sources(&mut self, body: &mut Node) {
        keys::rename(body, "valid_source_types", "valid_source_node_types");
        self.restrictions(body, "valid_source_node_types", &[Kind::Node]);
    }

    /// 1.x libraries often list node types here, for which 2.0 has a key of its own.
    fn valid_targets(&mut self, body: &mut Node) {
        let names = listed(body, "valid_target_types");
        let is_node = |name: &Node| {
            self.resolve(name, Kind::Capability).is_none()
                && self.resolve(name, Kind::Node).is_some()
        };
        let (key, kind) = match !names.is_empty() && names.iter().all(is_node) {
            true => ("valid_target_node_types", Kind::Node),
            false => ("valid_capability_types", Kind::Capability),
        };
        keys::rename(body, "valid_target_types", key);
        self.restrictions(body, key, &[kind]);
    }
}
