//! A definition with all that it inherits, in one shape for every kind. Pages and the API both show this.

pub mod json;
mod members;

use rustc_hash::FxHashSet;
use tosca::effective::{Source, Sourced, TypeRef, Typing};
use tosca::model::Name;
use tosca::program::RelationshipKind;
use tosca::yaml::{Node, Span};
use tosca::{DefId, FileId, Program};

use crate::room::Room;

pub use members::groups;

/// A type as a member names it, such as `list<Port>`.
pub struct TypeName<'p> {
    pub written: &'p str,
    pub definition: Option<DefId>,
    /// The file that names it, if no file of the program defines it.
    pub unknown_in: Option<FileId>,
    pub arguments: Vec<TypeName<'p>>,
}

impl<'p> TypeName<'p> {
    fn written(name: Option<&'p Sourced<Name>>, of: TypeRef) -> Option<Self> {
        Some(Self {
            written: &name?.value,
            definition: of.id(),
            unknown_in: (of == TypeRef::Unknown).then_some(name?.source.file),
            arguments: Vec::new(),
        })
    }

    pub fn of(typing: &'p Typing) -> Self {
        Self::within(typing, &mut 32)
    }

    /// Schemas share their parts, so a few lines can stand for more names than fit anywhere.
    fn within(typing: &'p Typing, names_left: &mut usize) -> Self {
        let Some(left) = names_left.checked_sub(1) else {
            return Self {
                written: "…",
                definition: None,
                unknown_in: None,
                arguments: Vec::new(),
            };
        };
        *names_left = left;
        let unknown = typing.type_name.as_ref().filter(|_| typing.of == TypeRef::Unknown);
        let inner = typing.key.iter().chain(&typing.entry);
        Self {
            written: typing.type_name.as_ref().map_or("any", |name| &name.value),
            definition: typing.of.id(),
            unknown_in: unknown.map(|name| name.source.file),
            arguments: inner.map(|inner| Self::within(inner, names_left)).collect(),
        }
    }

    fn size(&self) -> usize {
        self.written.len() + self.arguments.iter().map(Self::size).sum::<usize>()
    }
}

/// A keyname with its effective value.
pub struct Fact<'p> {
    pub key: &'p str,
    pub source: Source,
    pub value: &'p Node,
}

/// What a requirement asks for.
pub struct Requirement<'p> {
    pub capability: Option<TypeName<'p>>,
    pub node: Option<TypeName<'p>>,
    pub relationship: Option<TypeName<'p>>,
    pub kind: Option<RelationshipKind>,
    pub count_range: (u64, Option<u64>),
}

impl Requirement<'_> {
    /// As UML writes it: `1`, `0..*`.
    pub fn multiplicity(&self) -> String {
        match self.count_range {
            (least, Some(most)) if least == most => least.to_string(),
            (least, Some(most)) => format!("{least}..{most}"),
            (least, None) => format!("{least}..*"),
        }
    }
}

pub struct Entry<'p> {
    pub name: &'p str,
    pub type_name: Option<TypeName<'p>>,
    /// Of a property.
    pub typing: Option<&'p Typing>,
    /// The type that first defines it, then those that refine it.
    pub owners: Vec<DefId>,
    /// Of the last refinement.
    pub written_at: (FileId, Span),
    pub description: Option<&'p str>,
    pub is_required: Option<bool>,
    pub facts: Vec<Fact<'p>>,
    pub requirement: Option<Requirement<'p>>,
    pub groups: Vec<Group<'p>>,
}

impl Entry<'_> {
    /// Takes roughly the bytes that it needs on a page or in JSON, its own members aside.
    fn take_room(&self, program: &Program, room: &Room) {
        const MARKUP: usize = 400;
        room.take(MARKUP + self.name.len() + self.description.map_or(0, str::len));
        let named = self
            .requirement
            .iter()
            .flat_map(|wanted| [&wanted.capability, &wanted.node, &wanted.relationship]);
        room.take(named.chain([&self.type_name]).flatten().map(TypeName::size).sum());
        self.owners
            .iter()
            .for_each(|id| room.take(MARKUP / 4 + program.definition(*id).name.len()));
        for fact in &self.facts {
            room.take(fact.key.len());
            room.take_for(fact.value);
        }
    }

    pub fn has_fact(&self, key: &str) -> bool {
        self.facts.iter().any(|fact| fact.key == key)
    }
}

/// Members of one sort.
pub struct Group<'p> {
    /// Such as `properties`.
    pub key: &'static str,
    pub entries: Vec<Entry<'p>>,
    /// There was no room for the rest.
    pub is_cut: bool,
}

/// Such as `property`, for `properties`.
pub fn singular(group: &str) -> String {
    match group.strip_suffix("ies") {
        Some(stem) => format!("{stem}y"),
        None => group.trim_end_matches('s').to_owned(),
    }
}

/// Every layer's conditions and nested refinements hold, where any other value replaces those below it.
pub fn is_cumulative(key: &str) -> bool {
    matches!(key, "validation" | "constraints" | "properties")
}

/// The keynames of `bodies`, the last refinement first, except those that are shown in another way.
pub fn facts<'p>(
    bodies: impl IntoIterator<Item = (Source, &'p Node)>,
    is_shown: impl Fn(Source, &str, &Node) -> bool,
) -> Vec<Fact<'p>> {
    let mut seen = FxHashSet::default();
    let mut facts = Vec::new();
    for (source, body) in bodies {
        for entry in body.entries() {
            let (key, value) = (entry.name(), &entry.value);
            let is_said = key == "description" || value.is_null() || is_shown(source, key, value);
            if !is_said && (is_cumulative(key) || seen.insert(key)) {
                facts.push(Fact { key, source, value });
            }
        }
    }
    facts
}

/// The keynames of a definition itself, with those that it inherits.
pub fn definition_facts(program: &Program, id: DefId) -> Vec<Fact<'_>> {
    const MEMBERS: [&str; 11] = [
        "derived_from",
        "properties",
        "attributes",
        "capabilities",
        "requirements",
        "interfaces",
        "artifacts",
        "inputs",
        "operations",
        "notifications",
        "signatures",
    ];
    let body = |owner| (program.types().source(owner), &program.definition(owner).node);
    facts(program.lineage(id).map(body), |source, key, _| {
        let owner = source.owner.unwrap_or(id);
        let body = program.definition(owner).interface.as_ref();
        MEMBERS.contains(&key)
            || (owner != id && matches!(key, "metadata" | "version"))
            || body.is_some_and(|body| body.operations.contains_key(key))
    })
}
