//! Changes to a file's tree that splitting, linking and gathering share.

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::bind::{MemberPath, bare_names, signature_keys};
use crate::model::{Definition, Import};
use crate::program::Lookup;
use crate::yaml::{Entry, Node, Span};
use crate::{DefId, Dialect, Document, FileId, Kind, Program};

/// Calls `edit` with the body of each definition of `file` that has an entry in `work`.
pub(crate) fn definitions<T>(
    program: &Program,
    root: &mut Node,
    work: &FxHashMap<DefId, T>,
    file: FileId,
    mut edit: impl FnMut(&Definition, &mut Node, &T),
) {
    let by_name: FxHashMap<(Kind, &str), (&Definition, &T)> = program
        .definitions_in(file)
        .filter_map(|id| Some((program.definition(id), work.get(&id)?)))
        .map(|(definition, work)| ((definition.kind, &*definition.name), (definition, work)))
        .collect();
    for kind in Kind::ALL.into_iter().filter(|kind| by_name.keys().any(|(own, _)| own == kind)) {
        for entry in root.get_mut(kind.section()).map_or(&mut [][..], Node::entries_mut) {
            if let Some((definition, work)) =
                by_name.get(&(kind, entry.key.text().unwrap_or_default()))
            {
                edit(definition, &mut entry.value, work);
            }
        }
    }
}

/// The changes to the operations and notifications of one interface. `None` removes.
type Operations<'a> = [IndexMap<&'a str, Option<Node>>; 2];
/// By name. An interface type's own body has none.
type Interfaces<'a> = IndexMap<Option<&'a str>, Operations<'a>>;

/// Sets, or with `None` removes, the implementation or artifact at each path in a definition's body.
///
/// What leads to an operation is added if the type only inherits it.
pub(crate) fn bind<'a>(
    (definition, dialect): (&Definition, Dialect),
    body: &mut Node,
    changes: impl IntoIterator<Item = (&'a MemberPath, Option<Node>)>,
) {
    let (mut signatures, mut artifacts) = (FxHashMap::default(), IndexMap::new());
    let (mut own, mut requirements) = (Interfaces::new(), IndexMap::<&str, Interfaces>::new());
    for (member, node) in changes {
        match member {
            MemberPath::Signature(key) => signatures.insert(key, node),
            MemberPath::Artifact(name) => artifacts.insert(name.as_str(), node),
            MemberPath::Operation { requirement, interface, is_notification, name } => {
                let of_requirement = requirement.as_ref().map(|name| requirements.entry(name));
                let interfaces = of_requirement.map_or(&mut own, |entry| entry.or_default());
                let groups = interfaces.entry(interface.as_deref()).or_default();
                groups[usize::from(*is_notification)].insert(name, node)
            }
        };
    }
    let written = body.get_mut("signatures").map_or(&mut [][..], Node::items_mut);
    for (signature, key) in written.iter_mut().zip(signature_keys(definition)) {
        if let Some(node) = signatures.get(&key) {
            set_implementation(signature, node.clone());
        }
    }
    if !artifacts.is_empty() {
        let all = body.get_or_insert("artifacts");
        all.edit_entries(|all| all.retain(|each| artifacts.get(each.name()) != Some(&None)));
        let added = artifacts.into_iter().filter_map(|(name, node)| Some((name, node?)));
        each_value(all, added.collect(), |slot, artifact| *slot = artifact);
        if all.entries().is_empty() {
            body.remove("artifacts");
        }
    }
    bind_interfaces(body, own, dialect);
    if !requirements.is_empty() {
        body.get_or_insert("requirements").edit_items(|items| {
            let written: FxHashSet<&str> =
                definition.requirements.keys().map(|name| name.as_str()).collect();
            let inherited = requirements.keys().filter(|name| !written.contains(**name));
            items.extend(inherited.map(|name| Node::map([Entry::new(name, Node::default())])));
            for entry in items.iter_mut().flat_map(Node::entries_mut) {
                let Some(interfaces) = requirements.swap_remove(entry.name()) else { continue };
                let requirement = in_long_form(&mut entry.value, "capability");
                let relationship = in_long_form(requirement.get_or_insert("relationship"), "type");
                bind_interfaces(relationship, interfaces, dialect);
            }
        });
    }
}

fn bind_interfaces(owner: &mut Node, mut interfaces: Interfaces, dialect: Dialect) {
    if let Some(operations) = interfaces.shift_remove(&None) {
        bind_operations(owner, operations, dialect);
    }
    if !interfaces.is_empty() {
        let named = interfaces.into_iter().filter_map(|(name, changes)| Some((name?, changes)));
        each_value(owner.get_or_insert("interfaces"), named.collect(), |interface, changes| {
            bind_operations(interface, changes, dialect)
        });
    }
}

fn bind_operations(
    interface: &mut Node,
    [operations, notifications]: Operations,
    dialect: Dialect,
) {
    fn keys(map: &Node) -> FxHashSet<&str> {
        map.entries().iter().map(Entry::name).collect()
    }
    // Before TOSCA 1.3, and in many later files, operations stand directly in their interface.
    let (direct, grouped) = (keys(interface), interface.get("operations").map(keys));
    let (bare, operations): (IndexMap<_, _>, _) = operations.into_iter().partition(|(name, _)| {
        grouped.as_ref().is_none_or(|grouped| !grouped.contains(name))
            && (direct.contains(name) || dialect < Dialect::V1_3)
    });
    each_value(interface, bare, set_implementation);
    for (group, changes) in [("operations", operations), ("notifications", notifications)] {
        if !changes.is_empty() {
            each_value(interface.get_or_insert(group), changes, set_implementation);
        }
    }
}

fn set_implementation(owner: &mut Node, implementation: Option<Node>) {
    match implementation {
        Some(node) => owner.set("implementation", node),
        None => owner.edit_entries(|all| all.retain(|each| each.name() != "implementation")),
    }
}

/// Calls `edit` with the value of each key in `work`, added as null if absent. It takes linear time.
fn each_value<T>(map: &mut Node, mut work: IndexMap<&str, T>, edit: impl Fn(&mut Node, T)) {
    map.edit_entries(|entries| {
        let present: FxHashSet<&str> = entries.iter().map(Entry::name).collect();
        let absent = work.keys().filter(|key| !present.contains(**key));
        let absent: Vec<Entry> = absent.map(|key| Entry::new(key, Node::default())).collect();
        entries.extend(absent);
        for entry in entries {
            if let Some(item) = work.swap_remove(entry.name()) {
                edit(&mut entry.value, item);
            }
        }
    });
}

/// Turns the short form `X` into `{key: X}`.
pub(crate) fn in_long_form<'n>(node: &'n mut Node, key: &str) -> &'n mut Node {
    if node.text().is_some() {
        *node = Node::map([Entry::new(key, node.clone())]);
    }
    node
}

/// Points an import at `location`, a path or URL. Its form stays, since 1.x compilers each read only some.
pub(crate) fn retarget_import(root: &mut Node, import: &Import, location: &str, dialect: Dialect) {
    let items = root.get_mut("imports").map_or(&mut [][..], Node::items_mut);
    let first = items.partition_point(|item| item.span < import.node.span);
    let Some(item) = items.get_mut(first).filter(|item| item.span == import.node.span) else {
        return;
    };
    *item = respelled(item, |span, _| (span == import.location().span).then(|| location.into()));
    let is_named = matches!(item.entries(), [only] if only.value.is_map());
    let body = if is_named { &mut item.entries_mut()[0].value } else { item };
    body.remove("repository");
    if let Some(entry) = body.entries_mut().iter_mut().find(|entry| entry.name() == "profile") {
        entry.key = Node::string(dialect.keynames().location);
    }
}

/// The value of a top-level key, added before the file's definitions if it is absent.
pub(crate) fn heading<'n>(root: &'n mut Node, key: &str) -> &'n mut Node {
    if root.get(key).is_none() {
        let is_heading = |entry: &&Entry| {
            matches!(
                entry.name(),
                "tosca_definitions_version" | "profile" | "description" | "metadata"
            )
        };
        let position = root.entries().iter().take_while(is_heading).count();
        root.edit_entries(|entries| entries.insert(position, Entry::new(key, Node::default())));
    }
    root.get_or_insert(key)
}

/// The tree of a file, with one more import after its others.
pub fn with_import(root: &Node, import: Node) -> Node {
    let mut root = root.clone();
    heading(&mut root, "imports").edit_items(|items| items.push(import));
    root
}

/// Removes a metadata key, and `metadata` itself if that empties it.
pub(crate) fn remove_metadata(root: &mut Node, key: &str) -> Option<Node> {
    root.get("metadata")?.get(key)?;
    let metadata = root.get_mut("metadata")?;
    let removed = metadata.remove(key);
    if metadata.entries().is_empty() {
        root.remove("metadata");
    }
    removed
}

/// One use of a name in a file.
pub(crate) struct NameUse<'p> {
    pub span: Span,
    pub name: &'p str,
    pub kind: Kind,
    pub lookup: Lookup,
}

impl NameUse<'_> {
    /// The scalar `written`, saying `name` instead. A call keeps its `$`, and any `$` suffix.
    pub fn renamed(&self, written: &str, name: &str) -> String {
        written.replacen(self.name, name, 1)
    }
}

/// Every reference and call of `file`, by span.
pub(crate) fn name_uses(program: &Program, file: FileId) -> FxHashMap<Span, NameUse<'_>> {
    let document = program.document(file);
    let references = document.references.iter().map(|reference| {
        let lookup = program.lookup_reference(file, reference);
        NameUse { span: reference.name.span, name: &reference.name, kind: reference.kind, lookup }
    });
    let calls = document.calls.iter().map(|call| {
        let lookup = program.lookup(file, Kind::Function, &call.name);
        NameUse { span: call.name.span, name: &call.name, kind: Kind::Function, lookup }
    });
    let mut uses = FxHashMap::default();
    // Where one scalar is recorded as several kinds, the one that resolves counts.
    for each in references.chain(calls) {
        if uses.get(&each.span).is_none_or(|other: &NameUse| other.lookup.found().is_none()) {
            uses.insert(each.span, each);
        }
    }
    uses
}

/// A copy of `node` in which each scalar, key or value, is what `change` makes of its span and text.
pub(crate) fn respelled(node: &Node, mut change: impl FnMut(Span, &str) -> Option<String>) -> Node {
    let mut respell = |scalar: &Node| {
        let text = scalar.text()?;
        Some(scalar.with_text(&change(scalar.span, text).filter(|new| new != text)?))
    };
    with_scalars(node, &mut respell).unwrap_or_else(|| node.clone())
}

/// [`respelled`], for an implementation or an artifact. Its data stays, even if an alias repeats a name there.
pub(crate) fn respelled_code(
    node: &Node,
    mut change: impl FnMut(Span, &str) -> Option<String>,
) -> Node {
    // The scalars that may be names, in the order in which `respelled` meets them.
    fn mark(node: &Node, may_be_name: &mut Vec<bool>) {
        may_be_name.extend(node.text().map(|_| true));
        node.items().iter().for_each(|item| mark(item, may_be_name));
        for entry in node.entries() {
            let mut data = |node: &Node| {
                // A value has no names but those of functions.
                let is_call = |text: &str| entry.name() == "properties" && text.starts_with('$');
                node.walk(&mut |each| may_be_name.extend(each.text().map(is_call)));
            };
            data(&entry.key);
            match entry.name() {
                "primary" | "dependencies" | "type" | "file" | "repository" => {
                    mark(&entry.value, may_be_name)
                }
                _ => data(&entry.value),
            }
        }
    }
    let mut may_be_name = Vec::new();
    mark(node, &mut may_be_name);
    let mut may_be_name = may_be_name.into_iter();
    respelled(node, |span, text| may_be_name.next()?.then(|| change(span, text))?)
}

/// `None` if `change` replaces no scalar. Unchanged parts stay shared.
fn with_scalars(node: &Node, change: &mut impl FnMut(&Node) -> Option<Node>) -> Option<Node> {
    if node.scalar_kind().is_some() {
        return change(node);
    }
    let mut copy: Option<Node> = None;
    for (at, item) in node.items().iter().enumerate() {
        if let Some(item) = with_scalars(item, change) {
            copy.get_or_insert_with(|| node.clone()).items_mut()[at] = item;
        }
    }
    for (at, entry) in node.entries().iter().enumerate() {
        if let Some(key) = with_scalars(&entry.key, change) {
            copy.get_or_insert_with(|| node.clone()).entries_mut()[at].key = key;
        }
        if let Some(value) = with_scalars(&entry.value, change) {
            copy.get_or_insert_with(|| node.clone()).entries_mut()[at].value = value;
        }
    }
    copy
}

/// The spans of the artifacts' paths and the implementations' bare names.
pub(crate) fn location_spans(document: &Document) -> impl Iterator<Item = Span> {
    let files = document.artifacts.iter().filter_map(|artifact| artifact.file.as_ref());
    files.chain(document.implementations.iter().flat_map(bare_names)).map(|name| name.span)
}

/// The document's tree, with each location as `change` spells it.
///
/// What an alias repeats has one span in all places. Where it is only data, it stays as it is.
pub(crate) fn with_locations(
    document: &Document,
    mut change: impl FnMut(Span, &str) -> Option<String>,
) -> Node {
    let root = &document.yaml.root;
    if document.yaml.aliases.is_empty() {
        return respelled(root, change);
    }
    let mut count = 0;
    let numbered = with_scalars(root, &mut |scalar| {
        count += 1;
        Some(Node { span: Span::new(count, count + 1), ..scalar.clone() })
    });
    let numbered = document.with_root(numbered.unwrap_or_default());
    let mut locations: FxHashSet<Span> = location_spans(&numbered).collect();
    // An anchor there is never data by itself, and it goes with its uses.
    if let Some(anchors) = numbered.yaml.root.get("dsl_definitions") {
        anchors.walk(&mut |node| locations.extend(node.scalar_kind().map(|_| node.span)));
    }
    count = 0;
    let changed = with_scalars(root, &mut |scalar| {
        count += 1;
        let text = scalar.text().filter(|_| locations.contains(&Span::new(count, count + 1)))?;
        Some(scalar.with_text(&change(scalar.span, text).filter(|new| new != text)?))
    });
    changed.unwrap_or_else(|| root.clone())
}
