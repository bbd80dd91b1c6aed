//! Edits of one type in a file. Each returns the name of that type.

use tosca::yaml::{Entry, Node};

use super::Random;
use super::profiles::{add_member, groups_of, parse, property_key, put_member};

const SECTIONS: [&str; 8] = [
    "node_types",
    "node_types",
    "node_types",
    "capability_types",
    "relationship_types",
    "interface_types",
    "interface_types",
    "data_types",
];
const PARAMETER_GROUPS: [&str; 4] = ["properties", "attributes", "inputs", "outputs"];

fn names(node: Option<&Node>) -> Vec<String> {
    let node = node.into_iter().flat_map(|node| std::iter::once(node).chain(node.items()));
    node.flat_map(Node::entries).map(|entry| entry.name().to_owned()).collect()
}

fn any_type(file: &Node, random: &mut Random) -> Option<(&'static str, String)> {
    let section = random.pick(&SECTIONS);
    Some((section, random.try_pick(&names(file.get(section)))?))
}

fn take_member(owner: &mut Node, group: &str, name: &str) -> Option<Node> {
    let members = owner.get_mut(group)?;
    let position = members.items().iter().position(|item| item.get(name).is_some());
    let taken = match position {
        Some(position) => members.edit_items(|items| items.remove(position)).remove(name),
        None => members.remove(name),
    };
    if members.items().is_empty() && members.entries().is_empty() {
        owner.remove(group);
    }
    taken
}

fn any_member(owner: &Node, section: &str, random: &mut Random) -> Option<(&'static str, String)> {
    let members = groups_of(section)
        .iter()
        .flat_map(|group| names(owner.get(group)).into_iter().map(|name| (*group, name)));
    random.try_pick(&members.collect::<Vec<_>>())
}

/// Changes one keyname of `body`, which is a member of `group`, or one of a member within it.
fn change_member(body: &mut Node, group: &str, file: &Node, random: &mut Random) -> Option<()> {
    let named = |section, random: &mut Random| random.try_pick(&names(file.get(section)));
    if body.text().is_some() && group == "capabilities" {
        *body = Node::map([Entry::new("type", body.clone())]);
    }
    if random.one_in(4) {
        return body.remove(&random.try_pick(&names(Some(body)))?).map(drop);
    }
    let nested = match (group, random.below(3)) {
        (group, _) if PARAMETER_GROUPS.contains(&group) => {
            let (key, value) = property_key(body.get("type").and_then(Node::text), random);
            body.set(key, value);
            return Some(());
        }
        ("requirements", 0) => {
            body.set("node", Node::string(&named("node_types", random)?));
            return Some(());
        }
        ("requirements", 1) => {
            body.set(
                "count_range",
                parse(random.pick(&["[0, 1]", "[0, 2]", "[1, 2]", "[0, UNBOUNDED]"])),
            );
            return Some(());
        }
        ("requirements", _) => {
            return change_within(
                body.get_mut("relationship").filter(|each| each.is_map())?,
                "properties",
                file,
                random,
            );
        }
        ("capabilities", 0) => {
            body.set(
                "valid_source_node_types",
                Node::list([Node::string(&named("node_types", random)?)]),
            );
            return Some(());
        }
        ("capabilities", _) => "properties",
        ("operations", 0) => "outputs",
        ("interfaces", 0 | 1) => "operations",
        _ => "inputs",
    };
    change_within(body, nested, file, random)
}

/// Adds a member to `group`, or changes one.
fn change_within(owner: &mut Node, group: &str, file: &Node, random: &mut Random) -> Option<()> {
    match random.try_pick(&names(owner.get(group))).filter(|_| !random.one_in(3)) {
        Some(name) => {
            let mut body = take_member(owner, group, &name)?;
            change_member(&mut body, group, file, random)?;
            put_member(owner, group, &name, body);
        }
        None => add_member(owner, group, random),
    }
    Some(())
}

/// Any edit, harmless or not.
pub fn change(file: &mut Node, random: &mut Random) -> Option<String> {
    let (old, (section, name)) = (file.clone(), any_type(file, random)?);
    let types = file.get_mut(section)?;
    let parent = types.get(&name)?.get("derived_from").and_then(Node::text).map(str::to_owned);
    let parent = parent.filter(|parent| types.get(parent).is_some());
    let other = Node::string(&random.pick(&names(Some(types))));
    match (random.below(10), parent) {
        (0, _) => types.get_mut(&name)?.set("derived_from", other),
        (1, _) if section == "relationship_types" => {
            let node_type = Node::string(&random.try_pick(&names(old.get("node_types")))?);
            let key = random.pick(&["valid_source_node_types", "valid_target_node_types"]);
            types.get_mut(&name)?.set(key, Node::list([node_type]));
        }
        (1..=4, _) if section == "data_types" => {
            let body = types.get_mut(&name)?;
            let (key, value) = property_key(body.get("derived_from").and_then(Node::text), random);
            body.set(key, value);
        }
        // A member moves up or down, and may be narrowed on its way.
        (direction @ 1..=4, Some(parent)) => {
            let (from, to) = if direction == 1 { (&parent, &name) } else { (&name, &parent) };
            let (group, member) = any_member(types.get(from)?, section, random)?;
            let mut body = take_member(types.get_mut(from)?, group, &member)?;
            if !random.one_in(3) {
                change_member(&mut body, group, &old, random)?;
            }
            put_member(types.get_mut(to)?, group, &member, body);
        }
        _ => change_within(types.get_mut(&name)?, random.pick(groups_of(section)), &old, random)?,
    }
    Some(name)
}

/// An edit that leaves every existing type with the members that it had.
pub fn refactor(file: &mut Node, random: &mut Random) -> Option<String> {
    let (section, name) = any_type(file, random)?;
    let types = file.get_mut(section)?;
    let body = types.get_mut(&name)?;
    if random.one_in(3) {
        let (group, member) = any_member(body, section, random)?;
        let mut taken = take_member(body, group, &member)?;
        match taken.get("validation").cloned() {
            Some(clause) => taken.set(
                "validation",
                Node::map([Entry::new("$and", Node::list([clause.clone(), clause]))]),
            ),
            None if taken.is_map() => taken.set("description", Node::string("Reworded.")),
            None => {}
        }
        put_member(body, group, &member, taken);
        return Some(name);
    }
    // A new parent takes over some of the members.
    let mut middle = Node::map(body.entry("derived_from").cloned());
    for _ in 0..random.below(4) {
        if let Some((group, member)) = any_member(body, section, random) {
            put_member(&mut middle, group, &member, take_member(body, group, &member)?);
        }
    }
    body.set("derived_from", Node::string("Extracted"));
    types.set("Extracted", middle);
    Some(name)
}
