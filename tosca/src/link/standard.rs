//! Rewrites tolerated forms to standard TOSCA 2.0, where the meaning stays the same.

use crate::Kind;
use crate::yaml::{Entry, Node};

pub(super) fn rewrite(root: &mut Node) {
    for kind in Kind::ALL {
        for body in values(root, kind.section()) {
            match kind {
                Kind::Function => {
                    items(body, "signatures").for_each(|signature| drop(signature.remove("name")))
                }
                Kind::Interface => interface(body),
                Kind::Repository => {}
                _ => type_body(kind, body),
            }
        }
    }
}

fn values<'n>(node: &'n mut Node, key: &str) -> impl Iterator<Item = &'n mut Node> + use<'n> {
    node.get_mut(key).into_iter().flat_map(Node::entries_mut).map(|entry| &mut entry.value)
}

fn items<'n>(node: &'n mut Node, key: &str) -> impl Iterator<Item = &'n mut Node> + use<'n> {
    node.get_mut(key).into_iter().flat_map(Node::items_mut)
}

fn rename(node: &mut Node, old: &str, new: &str) {
    if node.get(new).is_none()
        && let Some(position) = node.entries().iter().position(|entry| entry.name() == old)
    {
        node.entries_mut()[position].key = Node::string(new);
    }
}

fn move_to_metadata(node: &mut Node, key: &str, new: &str) {
    if let Some(value) = node.remove(key) {
        node.get_or_insert("metadata").set(new, value);
    }
}

fn type_body(kind: Kind, body: &mut Node) {
    if kind == Kind::Relationship {
        move_to_metadata(body, "kind", "relationship_kind");
        rename(body, "valid_target_types", "valid_capability_types");
    }
    if kind == Kind::Data {
        schema(body);
    }
    members(body);
    for capability in values(body, "capabilities") {
        capability.remove("occurrences");
        members(capability);
    }
    for requirement in
        items(body, "requirements").flat_map(Node::entries_mut).map(|entry| &mut entry.value)
    {
        rename(requirement, "occurrences", "count_range");
        requirement.get_mut("relationship").into_iter().for_each(members);
    }
}

/// What types, capabilities and relationships have in common.
fn members(body: &mut Node) {
    rename(body, "valid_source_types", "valid_source_node_types");
    ["properties", "attributes"].iter().for_each(|key| values(body, key).for_each(property));
    values(body, "interfaces").for_each(interface);
}

fn property(node: &mut Node) {
    // Anything else is a bare value, whose keys are the user's data.
    if crate::read::is_definition(node) {
        move_to_metadata(node, "status", "status");
        schema(node);
    }
}

fn schema(node: &mut Node) {
    let clauses = node
        .get("constraints")
        .and_then(|constraints| constraints.items().iter().map(clause).collect::<Option<Vec<_>>>());
    if let Some(mut clauses) = clauses {
        node.remove("constraints");
        clauses.extend(node.remove("validation"));
        match clauses.len() {
            0 => {}
            1 => node.set("validation", clauses.remove(0)),
            _ => node.set("validation", call("and", clauses)),
        }
    }
    ["key_schema", "entry_schema"]
        .iter()
        .for_each(|key| node.get_mut(key).into_iter().for_each(schema));
}

fn call(function: &str, arguments: impl IntoIterator<Item = Node>) -> Node {
    Node::map([Entry::new(&format!("${function}"), Node::list(arguments))])
}

/// The validation clause that a 1.x constraint means, if 2.0 can say it.
fn clause(constraint: &Node) -> Option<Node> {
    let [Entry { key, value: bound }] = constraint.entries() else { return None };
    let value = || Node::string("$value");
    let length = || call("length", [value()]);
    Some(match (key.text()?, bound.items()) {
        (
            same @ ("equal" | "greater_than" | "greater_or_equal" | "less_than" | "less_or_equal"
            | "valid_values"),
            _,
        ) => call(same, [value(), bound.clone()]),
        ("in_range", [least, most]) if most.text() == Some("UNBOUNDED") => {
            call("greater_or_equal", [value(), least.clone()])
        }
        ("in_range", [least, most]) => call(
            "and",
            [
                call("greater_or_equal", [value(), least.clone()]),
                call("less_or_equal", [value(), most.clone()]),
            ],
        ),
        ("length", _) => call("equal", [length(), bound.clone()]),
        ("min_length", _) => call("greater_or_equal", [length(), bound.clone()]),
        ("max_length", _) => call("less_or_equal", [length(), bound.clone()]),
        // `pattern` must match the whole value, and `$matches` any part of it.
        ("pattern", _) => {
            call("matches", [value(), Node::string(&format!("^(?:{})$", bound.text()?))])
        }
        _ => return None,
    })
}

fn interface(body: &mut Node) {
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
    if body.entries().iter().any(|entry| !KEYS.contains(&entry.name())) {
        let bare: Vec<Entry> = body.edit_entries(|entries| {
            entries.extract_if(.., |entry| !KEYS.contains(&entry.name())).collect()
        });
        body.get_or_insert("operations").edit_entries(|entries| entries.extend(bare));
    }
    values(body, "inputs").for_each(property);
    for group in ["operations", "notifications"] {
        for operation in values(body, group) {
            ["inputs", "outputs"].iter().for_each(|key| values(operation, key).for_each(property));
        }
    }
}
