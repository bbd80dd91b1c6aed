//! Finds the parts of a flat file by their place, so that no value of the user's is taken for one.

use crate::Kind;
use crate::read::is_definition;
use crate::yaml::{Entry, Node};

pub(super) type Visit<'a> = &'a mut dyn FnMut(&mut Node);

pub(super) fn values<'n>(
    node: &'n mut Node,
    key: &str,
) -> impl Iterator<Item = &'n mut Node> + use<'n> {
    node.get_mut(key).into_iter().flat_map(Node::entries_mut).map(|entry| &mut entry.value)
}

pub(super) fn items<'n>(
    node: &'n mut Node,
    key: &str,
) -> impl Iterator<Item = &'n mut Node> + use<'n> {
    node.get_mut(key).into_iter().flat_map(Node::items_mut)
}

pub(super) fn requirements(body: &mut Node) -> impl Iterator<Item = &mut Node> {
    items(body, "requirements").flat_map(Node::entries_mut).map(|entry| &mut entry.value)
}

pub(super) fn call(function: &str, arguments: impl IntoIterator<Item = Node>) -> Node {
    Node::map([Entry::new(&format!("${function}"), Node::list(arguments))])
}

/// Each type, and each capability and relationship that a type refines in place.
pub(super) fn bodies(root: &mut Node, visit: Visit) {
    for kind in Kind::ALL {
        if matches!(kind, Kind::Function | Kind::Repository | Kind::Interface) {
            continue;
        }
        for body in values(root, kind.section()) {
            visit(body);
            values(body, "capabilities").for_each(&mut *visit);
            requirements(body)
                .filter_map(|each| each.get_mut("relationship"))
                .for_each(&mut *visit);
        }
    }
}

/// Each interface type and interface definition.
pub(super) fn interfaces(root: &mut Node, visit: Visit) {
    values(root, Kind::Interface.section()).for_each(&mut *visit);
    bodies(root, &mut |body| values(body, "interfaces").for_each(&mut *visit));
}

/// An interface's operations and notifications.
pub(super) fn operations(interface: &mut Node, visit: Visit) {
    for group in ["operations", "notifications"] {
        values(interface, group).for_each(&mut *visit);
    }
}

/// All that can name a data type and have a validation clause.
pub(super) fn schemas(root: &mut Node, visit: Visit) {
    values(root, Kind::Data.section()).for_each(|body| schema(body, visit));
    bodies(root, &mut |body| definitions(body, &["properties", "attributes"], visit));
    interfaces(root, &mut |interface| {
        definitions(interface, &["inputs"], visit);
        operations(interface, &mut |each| definitions(each, &["inputs", "outputs"], visit));
    });
    for signature in
        values(root, Kind::Function.section()).flat_map(|each| items(each, "signatures"))
    {
        for key in ["arguments", "optional_arguments"] {
            items(signature, key).for_each(|argument| schema(argument, visit));
        }
        signature.get_mut("result").into_iter().for_each(|result| schema(result, visit));
    }
    if let Some(template) = root.get_mut("service_template") {
        definitions(template, &["inputs", "outputs"], visit);
    }
}

fn definitions(owner: &mut Node, groups: &[&str], visit: Visit) {
    for group in groups {
        // Anything else is a bare value.
        for node in values(owner, group).filter(|node| is_definition(node)) {
            schema(node, visit);
            definitions(node, &["properties"], visit);
        }
    }
}

fn schema(node: &mut Node, visit: Visit) {
    visit(node);
    for key in ["key_schema", "entry_schema"] {
        node.get_mut(key).into_iter().for_each(|nested| schema(nested, visit));
    }
}
