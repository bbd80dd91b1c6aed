//! Changes to a file's tree that splitting, linking and gathering share.

use rustc_hash::FxHashMap;

use crate::bind::Spot;
use crate::model::{Definition, Import};
use crate::program::Lookup;
use crate::yaml::{Entry, Node, Span};
use crate::{DefId, Dialect, FileId, Kind, Program};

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

/// The operation at `spot` in a type's body. What leads to it is added if the type only inherits it.
pub(crate) fn operation<'n>(
    body: &'n mut Node,
    spot: &Spot,
    dialect: Dialect,
) -> Option<&'n mut Node> {
    let Spot::Operation { requirement, interface, is_notification, name } = spot else {
        return None;
    };
    let mut node = body;
    if let Some(requirement) = requirement {
        let list = node.get_or_insert("requirements");
        if !list.items().iter().any(|item| item.get(requirement).is_some()) {
            list.edit_items(|items| {
                items.push(Node::map([Entry::new(requirement, Node::default())]))
            });
        }
        let requirement = list.items_mut().iter_mut().find_map(|item| item.get_mut(requirement))?;
        node = in_long_form(
            in_long_form(requirement, "capability").get_or_insert("relationship"),
            "type",
        );
    }
    if let Some(interface) = interface {
        node = node.get_or_insert("interfaces").get_or_insert(interface);
    }
    let group = if *is_notification { "notifications" } else { "operations" };
    let is_grouped = node.get(group).is_some_and(|operations| operations.get(name).is_some());
    let is_bare =
        !is_grouped && !is_notification && (node.get(name).is_some() || dialect < Dialect::V1_3);
    Some(if is_bare { node } else { node.get_or_insert(group) }.get_or_insert(name))
}

/// Turns the short form `X` into `{key: X}`.
fn in_long_form<'n>(node: &'n mut Node, key: &str) -> &'n mut Node {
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
    *item =
        item.with_strings(&FxHashMap::from_iter([(import.location().span, location.to_owned())]));
    let is_named = matches!(item.entries(), [only] if only.value.is_map());
    let body = if is_named { &mut item.entries_mut()[0].value } else { item };
    body.remove("repository");
    if let Some(entry) = body.entries_mut().iter_mut().find(|entry| entry.name() == "profile") {
        entry.key = Node::string(if dialect.is_v2() { "url" } else { "file" });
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

/// A copy of `node` in which each scalar is what `change` makes of its span and text, if anything.
pub(crate) fn respelled(node: &Node, mut change: impl FnMut(Span, &str) -> Option<String>) -> Node {
    let mut texts = FxHashMap::default();
    node.walk(&mut |scalar| {
        let changed =
            scalar.text().and_then(|text| change(scalar.span, text).filter(|new| new != text));
        texts.extend(changed.map(|text| (scalar.span, text)));
    });
    node.with_strings(&texts)
}
