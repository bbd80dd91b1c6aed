//! A definition as a whole: its parent, its lists of valid types, its units and its artifacts.

use rustc_hash::FxHashSet;

use super::members::declared;
use super::values::Role;
use super::{Comparison, Impact, path};
use crate::model::{Artifact, ArtifactUse, Definition, Name};
use crate::program::Member;
use crate::shape::{Allowed, Shapes, TypeRef, Units};
use crate::yaml::{Node, Text};
use crate::{DefId, Kind, Program};

/// The artifact types that implementations use, as they are written.
pub(super) type ImplementationTypes = FxHashSet<Option<Text>>;

fn type_text(artifact: &Artifact) -> Option<Text> {
    artifact.type_name.as_ref().map(|name| name.text.clone())
}

pub(super) fn implementation_types(program: &Program) -> ImplementationTypes {
    let documents = || program.files().map(|file| program.document(file));
    let (mut types, mut names) = (ImplementationTypes::default(), FxHashSet::default());
    for used in
        documents().flat_map(|document| &document.implementations).flat_map(|each| each.uses())
    {
        match used {
            ArtifactUse::Bare(name) => names.insert(&name.text),
            ArtifactUse::Inline(artifact) => types.insert(type_text(artifact)),
        };
    }
    let artifacts = documents().flat_map(|document| &document.artifacts);
    types.extend(artifacts.filter(|artifact| names.contains(&artifact.name.text)).map(type_text));
    types
}

fn parent<'p>(shapes: &Shapes<'p>, id: DefId) -> TypeRef<'p> {
    let definition = shapes.program.definition(id);
    let file = shapes.program.file_of(id);
    shapes.type_ref(file, definition.kind, definition.parent.as_deref(), TypeRef::Absent)
}

impl<'p> Comparison<'_, 'p> {
    pub(super) fn definition(&mut self) {
        let old = self.old.program.definition(self.old_id);
        let new = self.new.program.definition(self.new_id);
        match old.kind {
            Kind::Function => self.signatures(&old.signatures, &new.signatures),
            Kind::Repository => {
                let url = |node: &'p Node| node.get("url").unwrap_or(node).text();
                if url(&old.node) != url(&new.node) {
                    self.note(Impact::Compatible, "", "the URL changed");
                }
            }
            _ => self.type_definition(old, new),
        }
        if self.findings.is_empty() && old.node != new.node {
            let key = ["description", "metadata", "version"]
                .into_iter()
                .find(|key| old.node.get(key) != new.node.get(key));
            let reason = key.map_or_else(
                || "it is written differently, with the same meaning".to_owned(),
                |key| format!("the {key} changed"),
            );
            self.note(Impact::Cosmetic, "", reason);
        }
    }

    fn type_definition(&mut self, old: &'p Definition, new: &'p Definition) {
        let (before, after) = (self.old.of(self.old_id), self.new.of(self.new_id));
        self.type_name("", "parent", parent(self.old, self.old_id), parent(self.new, self.new_id));
        self.relationship_kind();
        let names = declared(Some(old), Some(new), |each| &each.properties);
        self.slots("properties", Role::Property, names, &before.properties, &after.properties);
        let names = declared(Some(old), Some(new), |each| &each.attributes);
        self.slots("attributes", Role::Attribute, names, &before.attributes, &after.attributes);
        self.capabilities(old, new);
        self.requirements(old, new);
        let names = declared(Some(old), Some(new), |each| &each.interfaces);
        self.interfaces("interfaces", names, &before.interfaces, &after.interfaces);
        if let (Some(before), Some(after)) = (&before.interface, &after.interface) {
            self.interface("", (old.interface.as_deref(), new.interface.as_deref()), before, after);
        }
        if let (Some(before), Some(after)) = (&before.typing, &after.typing) {
            self.schemas("", TypeRef::Defined(self.new_id), before, after);
        }
        if let (Some(before), Some(after)) = (&before.units, &after.units) {
            self.units((&old.node, &new.node), before, after);
        }
        let applies_to = if old.kind == Kind::Group { "members" } else { "targets" };
        let declares = |list: fn(&Definition) -> &Option<Vec<Name>>| {
            list(old).is_some() || list(new).is_some()
        };
        for (key, is_declared, before, after) in [
            (
                "valid_capability_types",
                declares(|each| &each.valid_capability_types),
                &before.capability_types,
                &after.capability_types,
            ),
            (
                "valid_relationship_types",
                declares(|each| &each.valid_relationship_types),
                &before.relationship_types,
                &after.relationship_types,
            ),
            (
                "valid_source_node_types",
                declares(|each| &each.valid_source_node_types),
                &before.source_types,
                &after.source_types,
            ),
            (
                "valid_target_node_types",
                declares(|each| &each.valid_target_node_types),
                &before.target_types,
                &after.target_types,
            ),
            (applies_to, declares(|each| &each.applies_to), &before.applies_to, &after.applies_to),
        ] {
            if is_declared {
                self.allowed(key, before.as_ref(), after.as_ref());
            }
        }
        self.artifacts(old, new);
        self.loose_keys(old, new);
    }

    fn relationship_kind(&mut self) {
        let old = self.old.program.relationship_kind(self.old_id);
        let new = self.new.program.relationship_kind(self.new_id);
        if old != new {
            let [from, to] = [old, new].map(|kind| kind.map_or("none", |kind| kind.name()));
            let reason = format!("the relationship kind changed from {from} to {to}");
            self.note(Impact::Breaking, "relationship_kind", reason);
        }
    }

    pub(super) fn allowed(&mut self, member: &str, old: Option<&Allowed>, new: Option<&Allowed>) {
        let (old, new) = match (old, new) {
            (Some(old), Some(new)) => (old, new),
            (None, Some(_)) => {
                return self.note(Impact::Breaking, member, "narrowed: any type was valid");
            }
            (Some(_), None) => return self.note(Impact::Compatible, member, "widened to any type"),
            (None, None) => return,
        };
        let successors = old.types.iter().map(|id| self.matching.successor((*id)?));
        let kept: FxHashSet<DefId> = successors.clone().flatten().collect();
        let written: FxHashSet<&str> = new.names.iter().map(|name| &**name).collect();
        let program = self.new.program;
        let listed: FxHashSet<DefId> = new.types.iter().flatten().copied().collect();
        let lost = old.names.iter().zip(successors).find(|(name, successor)| match successor {
            Some(id) => !listed.contains(id) && !new.surely_admits(program, *id),
            None => !written.contains(&***name),
        });
        let gained = new
            .names
            .iter()
            .zip(&*new.types)
            .find(|(_, id)| id.is_some_and(|id| !kept.contains(&id)));
        if let Some((name, _)) = lost {
            self.note(Impact::Breaking, member, format!("narrowed: `{name}` is no longer valid"));
        } else if let Some((name, _)) = gained {
            self.note(Impact::Compatible, member, format!("widened: `{name}` is now valid"));
        }
    }

    fn units(&mut self, bodies: (&Node, &Node), old: &Units<'p>, new: &Units<'p>) {
        self.type_name("data_type", "type", old.number, new.number);
        if old.canonical.is_some() && old.canonical != new.canonical {
            self.note(Impact::Breaking, "canonical_unit", "the canonical unit changed");
        }
        for (key, old, new) in
            [("units", &old.units, &new.units), ("prefixes", &old.prefixes, &new.prefixes)]
        {
            let entries = [bodies.0, bodies.1]
                .into_iter()
                .filter_map(|body| body.get(key))
                .flat_map(Node::entries);
            let mut seen = FxHashSet::default();
            for name in entries.map(|entry| entry.name()).filter(|name| seen.insert(*name)) {
                let (impact, reason) = match (old.get(name), new.get(name)) {
                    (Some(_), None) => (Impact::Breaking, "removed"),
                    (None, Some(_)) => (Impact::Compatible, "added"),
                    (Some(old), Some(new)) if old.total_cmp(new).is_ne() => {
                        (Impact::Breaking, "the multiplier changed")
                    }
                    _ => continue,
                };
                self.note(impact, &path(key, name), reason);
            }
        }
    }

    fn artifacts(&mut self, old: &'p Definition, new: &'p Definition) {
        for (name, _) in declared(Some(old), Some(new), |each| &each.artifacts) {
            let before = self.old.program.layers(self.old_id, Member::ARTIFACTS, name).next();
            let after = self.new.program.layers(self.new_id, Member::ARTIFACTS, name).next();
            let member = path("artifacts", name);
            match (before, after) {
                (Some(before), Some(after)) if before.item.node == after.item.node => {}
                (Some(before), _) if self.code_types.contains(&type_text(before.item)) => {
                    self.note(Impact::Cosmetic, &member, "the implementation changed");
                }
                (Some(before), Some(after)) => {
                    let [old, new] =
                        [(self.old, before), (self.new, after)].map(|(shapes, layer)| {
                            let name = layer.item.type_name.as_deref();
                            shapes.type_ref(layer.file, Kind::Artifact, name, TypeRef::Absent)
                        });
                    if self.type_name(&member, "type", old, new) {
                        self.note(Impact::Compatible, &member, "changed");
                    }
                }
                (Some(_), None) => self.note(Impact::Breaking, &member, "removed"),
                (None, _) => self.note(Impact::Compatible, &member, "added"),
            }
        }
    }

    /// The keys that have no shape: they are compared as written.
    fn loose_keys(&mut self, old: &Definition, new: &Definition) {
        for key in ["mime_type", "file_ext", "triggers"] {
            let (old, new) = (old.node.get(key), new.node.get(key));
            let is_within = |old: &Node, new: &Node| {
                let items: FxHashSet<_> = new.items().iter().map(Node::text).collect();
                let entries: rustc_hash::FxHashMap<_, _> =
                    new.entries().iter().map(|entry| (entry.name(), &entry.value)).collect();
                old.items().iter().all(|item| items.contains(&item.text()))
                    && old
                        .entries()
                        .iter()
                        .all(|entry| entries.get(entry.name()) == Some(&&entry.value))
            };
            match old {
                _ if old == new => {}
                Some(old) if !is_within(old, new.unwrap_or(&Node::default())) => {
                    self.note(Impact::Breaking, key, "an entry was removed or changed");
                }
                _ => self.note(Impact::Compatible, key, "changed"),
            }
        }
    }
}
