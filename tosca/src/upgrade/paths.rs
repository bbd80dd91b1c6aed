//! In a relationship's interfaces, a path from `SOURCE` or `TARGET` starts at `SELF` in TOSCA 2.0.

use super::walk::{self, requirements, values};
use crate::Kind;
use crate::yaml::Node;

pub(super) fn rewrite(root: &mut Node) {
    values(root, Kind::Relationship.section()).for_each(relationship);
    let requirements = values(root, Kind::Node.section()).flat_map(requirements);
    requirements.filter_map(|each| each.get_mut("relationship")).for_each(relationship);
}

fn relationship(body: &mut Node) {
    for interface in values(body, "interfaces") {
        values(interface, "inputs").for_each(calls);
        walk::operations(interface, &mut |operation| {
            values(operation, "inputs").for_each(calls);
            for output in values(operation, "outputs") {
                match output.get_mut("mapping") {
                    Some(mapping) => path(mapping),
                    None => path(output),
                }
            }
        });
    }
}

fn calls(node: &mut Node) {
    if let [only] = node.entries_mut()
        && ["$get_property", "$get_attribute"].contains(&only.name())
    {
        path(&mut only.value);
    }
    node.items_mut().iter_mut().for_each(calls);
    node.entries_mut().iter_mut().for_each(|entry| calls(&mut entry.value));
}

pub(super) fn path(steps: &mut Node) {
    if matches!(steps.items().first().and_then(Node::text), Some("SOURCE" | "TARGET")) {
        steps.edit_items(|steps| steps.insert(0, Node::string("SELF")));
    }
}
