//! A definition with all that it inherits, in one shape for every kind. Pages and the API both show this.

pub mod json;
mod members;

use rustc_hash::FxHashSet;
use tosca::model::{Name, Schema};
use tosca::program::{Layer, RelationshipKind};
use tosca::yaml::{Node, Span};
use tosca::{DefId, FileId, Kind, Program};

pub use members::groups;

/// A type as a member names it, such as `list<Port>`.
pub struct TypeName<'p> {
    pub written: &'p str,
    pub definition: Option<DefId>,
    pub arguments: Vec<TypeName<'p>>,
}

impl<'p> TypeName<'p> {
    fn new(program: &Program, kind: Kind, name: Layer<'p, Name>) -> Self {
        let definition = program.resolve(name.file, kind, name.item);
        Self { written: name.item, definition, arguments: Vec::new() }
    }

    pub fn of_schema(program: &Program, file: FileId, schema: &'p Schema) -> Self {
        let written = schema.type_name.as_deref();
        let inner = schema.key_schema.iter().chain(&schema.entry_schema);
        Self {
            written: written.unwrap_or("any"),
            definition: written.and_then(|name| program.resolve(file, Kind::Data, name)),
            arguments: inner.map(|inner| Self::of_schema(program, file, inner)).collect(),
        }
    }
}

/// A keyname with its effective value.
pub struct Fact<'p> {
    pub key: &'p str,
    pub value: Layer<'p, Node>,
}

/// What a requirement asks for.
pub struct Need<'p> {
    pub capability: Option<TypeName<'p>>,
    pub node: Option<TypeName<'p>>,
    pub relationship: Option<TypeName<'p>>,
    pub kind: Option<RelationshipKind>,
    pub count_range: (u64, Option<u64>),
}

impl Need<'_> {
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
    /// The type that first defines it, then those that refine it.
    pub owners: Vec<DefId>,
    /// Of the last refinement.
    pub place: (FileId, Span),
    pub description: Option<&'p str>,
    pub is_required: Option<bool>,
    pub facts: Vec<Fact<'p>>,
    pub need: Option<Need<'p>>,
    pub groups: Vec<Group<'p>>,
}

impl Entry<'_> {
    /// Roughly the bytes that it takes on a page, its own members aside.
    fn size(&self) -> usize {
        const MARKUP: usize = 400;
        let mut size = MARKUP + self.name.len() + self.description.map_or(0, str::len);
        for fact in &self.facts {
            fact.value.item.walk(&mut |node| size += 2 + node.text().map_or(0, str::len));
        }
        size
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

/// The keynames of `layers`, the last refinement first, except those that are shown in another way.
pub fn facts<'p>(
    layers: impl IntoIterator<Item = Layer<'p, Node>>,
    is_shown: impl Fn(DefId, &str, &Node) -> bool,
) -> Vec<Fact<'p>> {
    let mut seen = FxHashSet::default();
    let mut facts = Vec::new();
    for Layer { owner, file, item } in layers {
        for entry in item.entries() {
            let (key, item) = (entry.name(), &entry.value);
            let is_said = key == "description" || item.is_null() || is_shown(owner, key, item);
            if !is_said && (is_cumulative(key) || seen.insert(key)) {
                facts.push(Fact { key, value: Layer { owner, file, item } });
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
    let layers = program.lineage(id).map(|owner| Layer {
        owner,
        file: program.file_of(owner),
        item: &program.definition(owner).node,
    });
    facts(layers, |owner, key, _| {
        let body = program.definition(owner).interface.as_ref();
        MEMBERS.contains(&key)
            || (owner != id && matches!(key, "metadata" | "version"))
            || body.is_some_and(|body| body.operations.contains_key(key))
    })
}
