//! Keynames that TOSCA 2.0 spells differently, or keeps elsewhere.

use super::walk::{self, items, requirements, values};
use crate::Kind;
use crate::yaml::{Entry, Node};

pub(super) fn rewrite(root: &mut Node) {
    for function in values(root, Kind::Function.section()) {
        items(function, "signatures").for_each(|signature| drop(signature.remove("name")));
    }
    for relationship in values(root, Kind::Relationship.section()) {
        move_to_metadata(relationship, "kind", "relationship_kind");
        rename(relationship, "valid_target_types", "valid_capability_types");
    }
    walk::bodies(root, &mut |body| {
        rename(body, "valid_source_types", "valid_source_node_types");
        values(body, "capabilities").for_each(|capability| drop(capability.remove("occurrences")));
        requirements(body).for_each(|each| rename(each, "occurrences", "count_range"));
    });
    walk::interfaces(root, &mut group_operations);
    walk::schemas(root, &mut |schema| {
        move_to_metadata(schema, "status", "status");
        let is_boolean = schema.get("type").and_then(Node::text) == Some("boolean");
        for key in ["required", "default", "value"].iter().take(if is_boolean { 3 } else { 1 }) {
            if let Some(flag) = schema.get(key).and_then(Node::as_bool) {
                schema.set(key, Node::plain(&flag.to_string()));
            }
        }
    });
}

pub(super) fn rename(node: &mut Node, old: &str, new: &str) {
    if node.get(new).is_none()
        && let Some(position) = node.entries().iter().position(|entry| entry.name() == old)
    {
        let key = &mut node.entries_mut()[position].key;
        *key = key.with_text(new);
    }
}

/// `wanted`, made longer until `map` has no such key.
pub(super) fn free_key(map: &Node, wanted: &str) -> String {
    let mut names = std::iter::successors(Some(wanted.to_owned()), |name| Some(format!("{name}_")));
    names.find(|name| map.get(name).is_none()).unwrap_or_default()
}

pub(super) fn move_to_metadata(node: &mut Node, key: &str, new: &str) {
    let Some(Entry { key: written, value }) = node.entry(key).cloned() else { return };
    node.remove(key);
    let metadata = node.get_or_insert("metadata");
    // What the metadata says already stays.
    let name = free_key(metadata, new);
    metadata.edit_entries(|all| all.push(Entry { key: written.with_text(&name), value }));
}

pub(super) fn group_operations(interface: &mut Node) {
    const KEYS: [&str; 8] = [
        "type",
        "derived_from",
        "version",
        "description",
        "metadata",
        "inputs",
        "operations",
        "notifications",
    ];
    if interface.entries().iter().any(|entry| !KEYS.contains(&entry.name())) {
        let bare: Vec<Entry> = interface.edit_entries(|entries| {
            entries.extract_if(.., |entry| !KEYS.contains(&entry.name())).collect()
        });
        interface.get_or_insert("operations").edit_entries(|entries| entries.extend(bare));
    }
}
