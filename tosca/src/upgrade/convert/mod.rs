//! Rewrites the tree of one file as TOSCA 2.0, construct by construct.
//!
//! The effective types of the original say what each value and each step of a path is. Whatever is
//! kept keeps its span, so that it keeps its text and comments too.

mod conditions;
mod copies;
mod derived;
mod entities;
mod functions;
mod hosts;
mod imports;
mod inputs;
mod interfaces;
mod leftovers;
mod names;
mod normative;
mod properties;
mod replaced;
mod requirements;
mod routes;
mod service;
mod substitution;
mod types;
mod values;

use std::cell::OnceCell;
use std::collections::BTreeSet;

use indexmap::IndexMap;
pub(super) use normative::support_file;
use rustc_hash::{FxHashMap, FxHashSet};

use super::keys;
use super::run::Places;
use crate::effective::{Properties, TypeRef, Types};
use crate::model::Service;
use crate::yaml::{Entry, Node, Span};
use crate::{DefId, Dialect, Document, FileId, Kind, Program, edit};

const VERSION_KEY: &str = "tosca_definitions_version";

pub(super) struct Remark {
    pub span: Span,
    pub needs_person: bool,
    pub reason: String,
}

/// What the files of one upgrade have in common.
pub(super) struct Shared {
    /// The path of the file for the types that the Simple Profile lacks. `None` if there can be none.
    support: Option<String>,
    /// The normative types in that file, by their name there.
    kept: IndexMap<(Kind, String), normative::Kept>,
    /// The names of the built-in types in that file.
    builtins: BTreeSet<&'static str>,
    /// Some requirement takes any relationship, so all relationship types need a common root.
    needs_relationship_root: bool,
    /// All that subtypes of `Compute` replace.
    replaced_in_compute: replaced::Replaced,
    /// For each input, once it is needed.
    widened: Vec<OnceCell<BTreeSet<String>>>,
    pub imports_profile: bool,
}

impl Shared {
    pub fn new(support: Option<String>, inputs: &[Places]) -> Self {
        Self {
            widened: vec![OnceCell::new(); inputs.len()],
            support,
            kept: IndexMap::new(),
            builtins: BTreeSet::new(),
            needs_relationship_root: false,
            replaced_in_compute: Default::default(),
            imports_profile: false,
        }
    }

    /// It grows with each decision that changes how files are written.
    pub fn kept_count(&self) -> usize {
        self.kept.len() + usize::from(self.needs_relationship_root)
    }
}

pub(super) struct Converter<'p, 's> {
    program: &'p Program,
    types: Types<'p>,
    /// The position of the program among the inputs.
    input: usize,
    places: Places<'p>,
    file: FileId,
    document: &'p Document,
    /// Otherwise it is a 2.0 file, in which only what is plainly 1.x changes.
    is_v1: bool,
    shared: &'s mut Shared,
    /// The namespace of each import that is added, by its key and location.
    added_imports: IndexMap<(&'static str, String), Option<String>>,
    prefixes: Option<FxHashMap<FileId, String>>,
    /// Set within the service template, as `inputs` is.
    service: Option<&'p Service>,
    inputs: Properties,
    /// The type that all uses of an input want, by the span of its name. `Unknown` if they differ.
    input_uses: FxHashMap<Span, TypeRef>,
    /// Several requirements may share one, each with its own ends.
    in_relationship_template: bool,
    read_outputs: Vec<derived::ReadOutput>,
    added_types: IndexMap<(Kind, String), Node>,
    remarks: Vec<Remark>,
}

impl<'p, 's> Converter<'p, 's> {
    pub fn new((input, places): (usize, Places<'p>), file: FileId, shared: &'s mut Shared) -> Self {
        let (program, document) = (places.program, places.program.document(file));
        Self {
            program,
            types: program.types(),
            input,
            places,
            file,
            document,
            is_v1: !document.dialect.is_v2(),
            shared,
            added_imports: IndexMap::new(),
            prefixes: None,
            service: None,
            inputs: Properties::default(),
            input_uses: FxHashMap::default(),
            in_relationship_template: false,
            read_outputs: Vec::new(),
            added_types: IndexMap::new(),
            remarks: Vec::new(),
        }
    }

    /// What is at one of `errors` is wrong in the original too, and stays for its author to mend.
    pub fn convert(
        mut self,
        profile: Option<&str>,
        errors: Option<&FxHashSet<Span>>,
    ) -> (Node, Vec<Remark>) {
        let mut root = self.with_real_locations();
        self.heading(&mut root, profile);
        self.imports(&mut root);
        edit::remove_metadata(&mut root, crate::keys::GENERATED);
        let definitions = self.program.definitions_in(self.file);
        let ids: FxHashMap<Span, DefId> =
            definitions.map(|id| (self.program.definition(id).name.span, id)).collect();
        for Entry { key, value: section } in root.entries_mut() {
            if Kind::of_section(key.text().unwrap_or_default()).is_some_and(Kind::is_type) {
                for entry in section.entries_mut() {
                    let id = ids.get(&entry.key.span);
                    id.into_iter().for_each(|id| self.type_body(*id, &mut entry.value));
                }
            }
        }
        keys::rename(&mut root, "topology_template", "service_template");
        root.get_mut("service_template").into_iter().for_each(|body| self.service(body));
        self.write_added_types(&mut root);
        self.add_imports(&mut root);
        self.unused_definitions(&mut root);
        self.leftovers(&mut root, errors);
        self.shared_definitions(&mut root);
        (root, self.remarks)
    }

    fn heading(&mut self, root: &mut Node, profile: Option<&str>) {
        let version = Dialect::V2_0.name();
        let has_template = self.document.template.is_some();
        let profile = profile.filter(|_| !has_template && self.document.profile.is_none());
        root.edit_entries(|entries| {
            let position = entries.iter().position(|entry| entry.name() == VERSION_KEY);
            let mut first = position
                .map_or_else(|| Entry::new(VERSION_KEY, Node::default()), |at| entries.remove(at));
            first.value = first.value.with_text(version);
            let profile = profile.map(|name| Entry::new("profile", Node::string(name)));
            entries.splice(0..0, std::iter::once(first).chain(profile));
        });
    }

    /// In 2.0, each entry of `dsl_definitions` has an anchor.
    fn unused_definitions(&mut self, root: &mut Node) {
        let anchors: BTreeSet<u32> =
            self.document.yaml.anchors.iter().map(|anchor| anchor.start).collect();
        let is_unused = |entry: &mut Entry| {
            anchors.range(entry.span().start..=entry.span().end).next().is_none()
        };
        let Some(all) = root.get_mut("dsl_definitions").filter(|it| self.is_v1 && it.is_map())
        else {
            return;
        };
        let unused: Vec<Entry> = all.edit_entries(|all| all.extract_if(.., is_unused).collect());
        if all.entries().is_empty() {
            root.remove("dsl_definitions");
        }
        for entry in unused {
            self.note(
                entry.key.span,
                "this has no anchor, so nothing uses it, and it is now in `metadata`",
            );
            root.get_or_insert("metadata")
                .get_or_insert("dsl_definitions")
                .edit_entries(|all| all.push(entry));
        }
    }

    /// Makes each anchor under `dsl_definitions` say what its first alias has become.
    fn shared_definitions(&self, root: &mut Node) {
        let aliases = &self.document.yaml.aliases;
        if aliases.is_empty() {
            return;
        }
        let anchors: FxHashMap<Span, Span> =
            aliases.iter().map(|alias| (alias.at, alias.anchored)).collect();
        let mut wanted: FxHashMap<Span, Node> = FxHashMap::default();
        for section in root.entries().iter().filter(|entry| entry.name() != "dsl_definitions") {
            section.value.walk(&mut |node| {
                anchors.get(&node.span).map(|anchor| wanted.entry(*anchor).or_insert(node.clone()));
            });
        }
        for definition in super::walk::values(root, "dsl_definitions") {
            if let Some(new) = wanted.remove(&definition.span) {
                definition.value = new.value;
            }
        }
    }

    /// Lists a place that needs a person.
    fn ask(&mut self, span: Span, reason: impl Into<String>) {
        self.remarks.push(Remark { span, needs_person: true, reason: reason.into() });
    }

    fn note(&mut self, span: Span, reason: impl Into<String>) {
        self.remarks.push(Remark { span, needs_person: false, reason: reason.into() });
    }
}

/// The items under `key`. 1.x may leave out the list around a single one.
fn listed<'n>(owner: &'n mut Node, key: &str) -> &'n mut [Node] {
    let Some(node) = owner.get_mut(key) else { return &mut [] };
    if node.text().is_some_and(|text| !text.is_empty()) {
        *node = Node::list([node.clone()]);
    }
    node.items_mut()
}

/// The entries under `key`, as the list of maps with one key each that 2.0 wants.
fn named_items<'n>(
    owner: &'n mut Node,
    key: &str,
) -> impl Iterator<Item = &'n mut Entry> + use<'n> {
    let singles = |map: &Node| -> Vec<Node> {
        map.entries().iter().map(|entry| Node::map([entry.clone()])).collect()
    };
    let node = owner.get_mut(key).map(|node| {
        if !node.entries().is_empty() {
            *node = Node::list(singles(node));
        } else if node.items().iter().any(|item| item.entries().len() > 1) {
            let split =
                |item: Node| if item.entries().len() > 1 { singles(&item) } else { vec![item] };
            node.edit_items(|items| *items = items.drain(..).flat_map(split).collect());
        }
        node
    });
    node.into_iter().flat_map(Node::items_mut).flat_map(Node::entries_mut)
}

fn entries<'n>(owner: &'n mut Node, key: &str) -> &'n mut [Entry] {
    owner.get_mut(key).map_or(&mut [], Node::entries_mut)
}

fn key_span(owner: &Node, key: &str) -> Span {
    owner.entry(key).map_or(owner.span, |entry| entry.key.span)
}

/// Adds an entry before the others.
fn prepend(owner: &mut Node, key: &str, value: Node) {
    owner.edit_entries(|entries| entries.insert(0, Entry::new(key, value)));
}
