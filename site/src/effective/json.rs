//! An effective definition, as the API gives it.

use serde::Serialize;
use serde_json::{Map, Value, json};
use tosca::yaml::{Node, emit_flow};
use tosca::{DefId, Program};
use utoipa::ToSchema;

use super::{Entry, Fact, Group, TypeName, definition_facts, groups, is_cumulative};
use crate::room::Room;

const MOST_BYTES: usize = 8 << 20;

/// An effective definition that is too large to give whole.
#[derive(Debug)]
pub struct TooLarge;

impl std::fmt::Display for TooLarge {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "with all that it inherits, it passes the limit of {} MiB", MOST_BYTES >> 20)
    }
}

/// A type or function, with all that it inherits.
#[derive(Serialize, ToSchema)]
pub struct DefinitionRecord {
    name: String,
    /// Its section, such as `node_types`.
    kind: &'static str,
    /// `NAME:VERSION` of its release.
    #[schema(value_type = package::ReleaseId)]
    profile: String,
    description: Option<String>,
    /// Its ancestors, the nearest first.
    parents: Vec<Reference>,
    /// Of a relationship type: `containment`, `dependency` or `association`, its own or inherited.
    relationship_kind: Option<&'static str>,
    /// Its other keynames. `validation` lists the clauses of every ancestor.
    #[schema(value_type = Object)]
    keynames: Map<String, Value>,
    /// By group, such as `properties`, then by name.
    #[schema(value_type = BTreeMap<String, BTreeMap<String, MemberRecord>>)]
    members: Map<String, Value>,
}

/// A member, with all that it inherits. It also has its other keynames, such as `default` and
/// `validation`, and its own members by group, such as `properties` and `operations`.
#[derive(Serialize, ToSchema)]
struct MemberRecord {
    /// Such as `list<Port>`.
    r#type: Option<String>,
    description: Option<String>,
    required: Option<bool>,
    /// This and the next four are a requirement's.
    capability: Option<String>,
    node: Option<String>,
    relationship: Option<String>,
    relationship_kind: Option<&'static str>,
    /// The least and the most. A most of null is unbounded.
    count_range: Option<Vec<Option<u64>>>,
    defined_by: Option<Reference>,
    /// The nearest last.
    refined_by: Option<Vec<Reference>>,
}

/// A definition in some release.
#[derive(Serialize, ToSchema)]
struct Reference {
    name: String,
    #[schema(value_type = package::ReleaseId)]
    profile: String,
}

impl Reference {
    fn new(program: &Program, id: DefId) -> Self {
        let name = program.definition(id).name.to_string();
        let built_in = program.is_built_in(id).then(|| crate::normative::id_in(program)).flatten();
        let profile =
            built_in.map_or_else(|| program.unit_name(program.home(id)), |id| id.to_string());
        Self { name, profile }
    }
}

impl DefinitionRecord {
    pub fn bounded(program: &Program, id: DefId) -> Result<Self, TooLarge> {
        const BYTES_PER_PARENT: usize = 300;
        let (definition, room) = (program.definition(id), Room::new(MOST_BYTES));
        let (facts, signatures) =
            (definition_facts(program, id), definition.node.get("signatures"));
        facts.iter().map(|fact| fact.value).chain(signatures).for_each(|node| room.take_for(node));
        program
            .lineage(id)
            .for_each(|id| room.take(BYTES_PER_PARENT + program.definition(id).name.len()));
        let groups = groups(program, id, None, &room);
        if !room.is_left() {
            return Err(TooLarge);
        }
        let Reference { name, profile } = Reference::new(program, id);
        let mut keynames = keynames(&facts);
        keynames.extend(signatures.map(|signatures| ("signatures".to_owned(), data(signatures))));
        Ok(Self {
            name,
            kind: definition.kind.section(),
            profile,
            description: definition.description().map(str::to_owned),
            parents: program.lineage(id).skip(1).map(|id| Reference::new(program, id)).collect(),
            relationship_kind: program.relationship_kind(id).map(|kind| kind.name()),
            keynames,
            members: members(program, &groups),
        })
    }
}

fn members(program: &Program, groups: &[Group]) -> Map<String, Value> {
    let named = |entry: &Entry| (entry.name.to_owned(), member(program, entry));
    let group = |group: &Group| (group.key.to_owned(), group.entries.iter().map(named).collect());
    groups.iter().map(group).collect()
}

fn member(program: &Program, entry: &Entry) -> Value {
    let mut owners = entry.owners.iter().map(|id| Reference::new(program, *id));
    let (wanted, defined_by) = (entry.requirement.as_ref(), owners.next());
    let record = MemberRecord {
        r#type: entry.type_name.as_ref().map(notation),
        description: entry.description.map(str::to_owned),
        required: entry.is_required,
        capability: wanted.and_then(|wanted| wanted.capability.as_ref()).map(notation),
        node: wanted.and_then(|wanted| wanted.node.as_ref()).map(notation),
        relationship: wanted.and_then(|wanted| wanted.relationship.as_ref()).map(notation),
        relationship_kind: wanted.and_then(|wanted| wanted.kind).map(|kind| kind.name()),
        count_range: wanted.map(|wanted| vec![Some(wanted.count_range.0), wanted.count_range.1]),
        refined_by: defined_by.is_some().then(|| owners.collect()),
        defined_by,
    };
    let Value::Object(known) = json!(record) else { return Value::Null };
    let known = known.into_iter().filter(|(_, value)| !value.is_null());
    known.chain(keynames(&entry.facts)).chain(members(program, &entry.groups)).collect()
}

fn notation(name: &TypeName) -> String {
    let arguments: Vec<String> = name.arguments.iter().map(notation).collect();
    if arguments.is_empty() {
        name.written.to_owned()
    } else {
        format!("{}<{}>", name.written, arguments.join(", "))
    }
}

fn keynames(facts: &[Fact]) -> Map<String, Value> {
    let mut keynames = Map::new();
    for Fact { key, value, .. } in facts {
        let slot = keynames.entry(*key).or_insert_with(|| json!([]));
        match slot.as_array_mut().filter(|_| is_cumulative(key)) {
            Some(clauses) => clauses.push(data(value)),
            None => *slot = data(value),
        }
    }
    keynames
}

fn data(node: &Node) -> Value {
    if node.is_list() {
        return node.items().iter().map(data).collect();
    }
    if node.is_map() {
        let key = |key: &Node| key.text().map_or_else(|| emit_flow(key), str::to_owned);
        return node.entries().iter().map(|entry| (key(&entry.key), data(&entry.value))).collect();
    }
    let number = node.as_number().filter(|number| number.is_finite()).map(Value::from);
    let typed = node.as_bool().map(Value::from).or(node.as_integer().map(Value::from)).or(number);
    typed.unwrap_or_else(|| json!(node.text()))
}
