//! A definition as a whole: its parent, its lists of valid types, its units and its artifacts.

use rustc_hash::FxHashSet;

use super::members::{Names, refined};
use super::{Comparison, Ids, Impact, Named, Pair, path};
use crate::effective::{EffectiveType, Refinable, Table, TypeRef, Types, Units, ValidTypes};
use crate::model::{Artifact, ArtifactUse, Definition, Members};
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

fn parent(types: Types<'_>, id: DefId) -> Named<'_> {
    let (definition, file) = (types.program.definition(id), types.program.file_of(id));
    let written = definition.parent.as_deref();
    Named { of: types.type_ref(file, definition.kind, written, TypeRef::Absent), written }
}

/// The members to compare: those that either version declares, or all if there are new ancestors.
fn names<'n, M, T: Refinable>(
    has_new_ancestors: bool,
    (old, new): Pair<'n, Members<M>>,
    tables: Pair<'n, Table<T>>,
) -> Names<'n> {
    if has_new_ancestors {
        refined(tables)
    } else {
        old.keys().chain(new.keys()).map(Text::as_str).collect()
    }
}

impl<'p> Comparison<'_, 'p> {
    pub(super) fn definition(&mut self, ids @ (old_id, new_id): Ids) {
        let old = self.old.program.definition(old_id);
        let new = self.new.program.definition(new_id);
        match old.kind {
            Kind::Function => self.signatures(ids, &old.signatures, &new.signatures),
            Kind::Repository => {
                let url = |node: &'p Node| node.get("url").unwrap_or(node).text();
                if url(&old.node) != url(&new.node) {
                    self.note(Impact::Compatible, "", "the URL changed");
                }
            }
            _ => self.type_definition(ids, old, new),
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

    fn type_definition(
        &mut self,
        ids @ (old_id, new_id): Ids,
        old: &'p Definition,
        new: &'p Definition,
    ) {
        let (before, after) = (self.old.of(old_id), self.new.of(new_id));
        let has_new_ancestors = self.parent(ids);
        /// The names to compare and the two tables, for one group of members.
        macro_rules! group {
            ($old:expr, $new:expr, $before:expr, $after:expr, $group:ident) => {{
                let tables = (&$before.$group, &$after.$group);
                (names(has_new_ancestors, (&$old.$group, &$new.$group), tables), tables)
            }};
            ($group:ident) => {
                group!(old, new, before, after, $group)
            };
        }
        self.relationship_kind(ids);
        self.first_members(old.kind, before, after);
        self.properties_and_attributes("", group!(properties), group!(attributes));
        let (names_of, tables) = group!(capabilities);
        self.capabilities(names_of, tables);
        let (names_of, tables) = group!(requirements);
        self.requirements(names_of, tables);
        let (names_of, tables) = group!(interfaces);
        self.interfaces("interfaces", names_of, tables);
        if let (Some(old), Some(new), Some(before), Some(after)) =
            (&old.interface, &new.interface, &before.interface, &after.interface)
        {
            let names = [
                group!(old, new, before, after, inputs).0,
                group!(old, new, before, after, operations).0,
                group!(old, new, before, after, notifications).0,
            ];
            self.interface("", names, before, after);
        }
        if let (Some(before), Some(after)) = (&before.typing, &after.typing) {
            self.schemas(
                "",
                &before.retyped(TypeRef::Defined(old_id)),
                &after.retyped(TypeRef::Defined(new_id)),
            );
        }
        if let (Some(before), Some(after)) = (&before.units, &after.units) {
            self.units(before, after);
        }
        let applies_to = if old.kind == Kind::Group { "members" } else { "targets" };
        for (key, before, after) in [
            ("valid_capability_types", &before.capability_types, &after.capability_types),
            ("valid_relationship_types", &before.relationship_types, &after.relationship_types),
            ("valid_source_node_types", &before.source_types, &after.source_types),
            ("valid_target_node_types", &before.target_types, &after.target_types),
            (applies_to, &before.applies_to, &after.applies_to),
        ] {
            self.valid_types(key, before.as_deref(), after.as_deref());
        }
        self.artifacts(group!(artifacts));
        self.triggers(group!(triggers));
        if old.kind == Kind::Artifact {
            self.file_formats(ids);
        }
    }

    /// Another parent is harmless if the old one is still an ancestor. Returns whether that is the case.
    fn parent(&mut self, (old_id, new_id): Ids) -> bool {
        let (old, new) = (parent(self.old, old_id), parent(self.new, new_id));
        if self.is_same_type(old, new) {
            return false;
        }
        let program = self.new.program;
        let keeps_ancestors = match old.of {
            TypeRef::Defined(id) => {
                self.matching.successor(id).is_some_and(|id| program.derives_from(new_id, id))
            }
            TypeRef::Unknown => false,
            of => self.old.base(of) == program.builtin_base(new_id) && !program.is_open(new_id),
        };
        let impact = if keeps_ancestors { Impact::Compatible } else { Impact::Breaking };
        self.note(impact, "", self.type_change("parent", old, new));
        keeps_ancestors
    }

    /// Some types take anything for as long as they declare nothing.
    fn first_members(&mut self, kind: Kind, old: &EffectiveType, new: &EffectiveType) {
        let (group, is_first) = match kind {
            Kind::Data | Kind::Artifact => {
                ("properties", old.properties.is_empty() && !new.properties.is_empty())
            }
            Kind::Relationship => {
                ("interfaces", old.interfaces.is_empty() && !new.interfaces.is_empty())
            }
            _ => return,
        };
        if is_first {
            self.note(Impact::Breaking, group, "it had none, and so a template could give it any");
        }
    }

    fn relationship_kind(&mut self, (old_id, new_id): Ids) {
        let old = self.old.program.relationship_kind(old_id);
        let new = self.new.program.relationship_kind(new_id);
        if old != new {
            let [from, to] = [old, new].map(|kind| kind.map_or("none", |kind| kind.name()));
            let reason = format!("the relationship kind changed from {from} to {to}");
            self.note(Impact::Breaking, "relationship_kind", reason);
        }
    }

    pub(super) fn valid_types(
        &mut self,
        member: &str,
        old: Option<&ValidTypes>,
        new: Option<&ValidTypes>,
    ) {
        let (old, new) = match (old, new) {
            (Some(old), Some(new)) if self.is_first_meeting(old, new) => (old, new),
            (None, Some(_)) => {
                return self.note(Impact::Breaking, member, "narrowed: any type was valid");
            }
            (Some(_), None) => return self.note(Impact::Compatible, member, "widened to any type"),
            _ => return,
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

    fn units(&mut self, old: &Units, new: &Units) {
        let findings = self.findings.len();
        self.type_name(
            "data_type",
            "type",
            Named::new(old.number, None),
            Named::new(new.number, None),
        );
        if old.canonical_unit() != new.canonical_unit() {
            self.note(Impact::Breaking, "canonical_unit", "the canonical unit changed");
        }
        for (key, old, new) in
            [("units", &old.units, &new.units), ("prefixes", &old.prefixes, &new.prefixes)]
        {
            if !self.spend(old.size() + new.size()) {
                return;
            }
            for name in old.keys().chain(new.keys().filter(|name| !old.contains_key(*name))) {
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
        // A new prefix may give an old spelling another meaning, as `m` and `in` do to `min`.
        let is_added = |finding: &super::Finding| finding.impact == Impact::Compatible;
        let changes = &self.findings[findings..];
        if !changes.is_empty() && changes.iter().all(is_added) {
            let spellings = old.spellings().chain(old.units.keys().map(ToString::to_string));
            let mut affordable = spellings.take_while(|_| self.spend(8));
            if let Some(unit) = affordable.find(|unit| old.multiplier(unit) != new.multiplier(unit))
            {
                self.note(Impact::Breaking, &path("units", &unit), "it now reads as another unit");
            }
        }
    }

    fn artifacts(&mut self, (names, (old, new)): (Names, Pair<Table<Artifact>>)) {
        for name in names {
            let member = path("artifacts", name);
            match (old.get(name), new.get(name)) {
                (Some(before), Some(after)) if before.node == after.node => {}
                (Some(before), _) if self.shared.code_types.contains(&type_text(before)) => {
                    self.note(Impact::Cosmetic, &member, "the implementation changed");
                }
                (Some(before), Some(after)) => {
                    let [old, new] =
                        [(self.old, before), (self.new, after)].map(|(types, artifact)| {
                            let (file, written) =
                                (artifact.declaration.source.file, artifact.type_name.as_deref());
                            Named {
                                of: types.type_ref(file, Kind::Artifact, written, TypeRef::Absent),
                                written,
                            }
                        });
                    if self.type_name(&member, "type", old, new) {
                        self.note(Impact::Compatible, &member, "changed");
                    }
                }
                (Some(_), None) => self.note(Impact::Breaking, &member, "removed"),
                (None, _) => self.added(&member, None),
            }
        }
    }

    fn triggers(&mut self, (names, (old, new)): (Names, Pair<Table<()>>)) {
        for name in names {
            let member = path("triggers", name);
            match [old, new].map(|table| table.get(name).map(|trigger| &trigger.declaration.body)) {
                [None, _] => self.added(&member, None),
                [Some(_), None] => self.note(Impact::Breaking, &member, "removed"),
                [Some(old), Some(new)]
                    if ["event", "condition", "action"]
                        .iter()
                        .any(|key| old.get(key) != new.get(key)) =>
                {
                    self.note(Impact::Breaking, &member, "changed")
                }
                _ => {}
            }
        }
    }

    fn file_formats(&mut self, (old_id, new_id): Ids) {
        for key in ["mime_type", "file_ext"] {
            let [old, new] =
                [(self.old.program, old_id), (self.new.program, new_id)].map(|(program, id)| {
                    let mut lineage = program.lineage(id).take_while(|_| self.spend(1));
                    lineage.find_map(|id| program.definition(id).node.get(key))
                });
            let kept: FxHashSet<_> =
                new.map_or(&[][..], Node::items).iter().map(Node::text).collect();
            match old {
                _ if old == new => {}
                Some(old) if !old.items().iter().all(|item| kept.contains(&item.text())) => {
                    self.note(Impact::Breaking, key, "an entry was removed or changed");
                }
                _ => self.note(Impact::Compatible, key, "changed"),
            }
        }
    }
}
