//! `properties` inside a property become a data type, named `OWNER.PROPERTY`, that refines them.

use rustc_hash::{FxHashMap, FxHashSet};

use super::walk::{self, values};
use crate::read::is_definition;
use crate::yaml::{Entry, Node};
use crate::{DefId, Kind, Program, edit};

const GROUPS: [&str; 2] = ["properties", "attributes"];

/// A property's group and name.
type Member<'p> = (&'static str, &'p str);

/// The type that a property gets, and the one that was written for it.
#[derive(Clone)]
struct Retyped<'p> {
    derived: String,
    written: &'p str,
}

pub(super) fn derive_types(root: &mut Node, load: super::Load) {
    // A new type may hold refinements of its own.
    while has_refinements(root)
        && load(root).is_some_and(|program| derive_one_level(root, &program))
    {}
}

/// A type's name starts that of each type derived for it, so it must not be long.
fn shortened(name: &str) -> &str {
    &name[..name.floor_char_boundary(200)]
}

fn is_refinement(property: &Node) -> bool {
    is_definition(property) && property.get("properties").is_some()
}

fn has_refinements(root: &mut Node) -> bool {
    let mut found = false;
    walk::bodies(root, &mut |body| {
        found |= GROUPS.iter().any(|group| values(body, group).any(|each| is_refinement(each)));
    });
    found
}

fn members(program: &Program, id: DefId) -> impl Iterator<Item = (Member<'_>, &Node)> {
    GROUPS.into_iter().flat_map(move |group| {
        let entries = program.definition(id).node.get(group).map_or(&[][..], Node::entries);
        entries.iter().map(move |entry| ((group, entry.name()), &entry.value))
    })
}

/// Whether anything changed.
fn derive_one_level(root: &mut Node, program: &Program) -> bool {
    let own = |id: &DefId| program.home(*id) == program.root_unit();
    let types = || program.parents_first().iter().copied().filter(own);
    let refined: FxHashSet<Member> = types()
        .flat_map(|id| members(program, id))
        .filter_map(|(member, node)| is_refinement(node).then_some(member))
        .collect();
    let mut taken: FxHashSet<String> = types()
        .filter(|id| program.kind(*id) == Kind::Data)
        .map(|id| program.definition(id).name.to_string())
        .collect();
    let mut effective: FxHashMap<DefId, rpds::RedBlackTreeMap<Member, Retyped>> =
        Default::default();
    let mut changes: FxHashMap<DefId, FxHashMap<Member, String>> = FxHashMap::default();
    let mut added = Vec::new();
    for id in types() {
        let inherited = program.parent_type(id).and_then(|parent| effective.get(&parent));
        let mut table = inherited.cloned().unwrap_or_default();
        for (member, node) in members(program, id).filter(|(member, _)| refined.contains(member)) {
            let written = node.get("type").and_then(Node::text);
            let kept = table.get(&member).filter(|it| written.is_none_or(|own| own == it.written));
            let restated = written.map(|written| Retyped { derived: written.to_owned(), written });
            let Some(mut now) = kept.cloned().or(restated) else { continue };
            let fields = node.get("properties").filter(|_| is_definition(node));
            if let Some(fields) = fields {
                let owner = shortened(&program.definition(id).name);
                let mut name = format!("{owner}.{}", shortened(member.1).replace(':', "."));
                if !taken.insert(name.clone()) {
                    let mut free = (taken.len()..).map(|number| format!("{name}_{number}"));
                    name = free.find(|name| taken.insert(name.clone())).unwrap_or_default();
                }
                let parent = Entry::new("derived_from", Node::string(&now.derived));
                added.push(Entry::new(
                    &name,
                    Node::map([parent, Entry::new("properties", fields.clone())]),
                ));
                now.derived = name;
            }
            if fields.is_some() || written.is_some_and(|written| written != now.derived) {
                changes.entry(id).or_default().insert(member, now.derived.clone());
            }
            table.insert_mut(member, now);
        }
        effective.insert(id, table);
    }
    edit::definitions(program, root, &changes, program.root(), |_, body, changes| {
        for group in GROUPS {
            for entry in body.get_mut(group).into_iter().flat_map(Node::entries_mut) {
                if let Some(name) = changes.get(&(group, entry.key.text().unwrap_or_default())) {
                    entry.value.remove("properties");
                    entry.value.set("type", Node::string(name));
                }
            }
        }
    });
    if added.is_empty() {
        return false;
    }
    root.get_or_insert(Kind::Data.section()).edit_entries(|types| types.extend(added));
    true
}
