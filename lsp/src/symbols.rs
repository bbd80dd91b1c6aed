//! The outline of a file, and the search for a name in all files.

use serde_json::{Value, json};
use tosca::model::{Declared, Definition, Interface, Members, Name, Service, Template};
use tosca::yaml::Span;
use tosca::{Document, Kind};

use crate::completion::matches;
use crate::protocol::{DocumentParams, SymbolParams};
use crate::server::Server;
use crate::text::Positions;

// The protocol's `SymbolKind`s.
const CLASS: u8 = 5;
const METHOD: u8 = 6;
const PROPERTY: u8 = 7;
const FIELD: u8 = 8;
const INTERFACE: u8 = 11;
const FUNCTION: u8 = 12;
const VARIABLE: u8 = 13;
const OBJECT: u8 = 19;
const STRUCT: u8 = 23;

pub struct Outline<'d> {
    name: &'d Name,
    noun: &'static str,
    kind: u8,
    /// Of its body.
    end: u32,
    children: Vec<Outline<'d>>,
}

impl<'d> Outline<'d> {
    fn new(name: &'d Name, noun: &'static str, kind: u8, body: Span) -> Self {
        Self { name, noun, kind, end: body.end.max(name.span.end), children: Vec::new() }
    }

    /// Whether its name, or that of one below it, is at `span`.
    pub fn defines(&self, span: Span) -> bool {
        self.name.span == span || self.children.iter().any(|child| child.defines(span))
    }

    fn with(mut self, children: impl IntoIterator<Item = Self>) -> Self {
        // A member that an alias brings in is written elsewhere.
        let own = Span { start: self.name.span.start, end: self.end };
        self.children.extend(children.into_iter().filter(|child| own.contains(child.span())));
        self.children.sort_by_key(Self::span);
        self
    }

    fn span(&self) -> Span {
        Span { start: self.name.span.start, end: self.end }
    }

    fn json(&self, positions: &Positions) -> Value {
        let mut symbol = json!({
            "name": label(self.name),
            "detail": self.noun,
            "kind": self.kind,
            "range": positions.range(self.span()),
            "selectionRange": positions.range(self.name.span),
        });
        symbol["children"] = self.children.iter().map(|child| child.json(positions)).collect();
        symbol
    }
}

/// Editors refuse a whole outline for one blank name.
fn label(name: &str) -> &str {
    if name.trim().is_empty() { "(blank)" } else { name }
}

fn members<'d, T: Declared>(
    all: &'d Members<T>,
    noun: &'static str,
    kind: u8,
) -> impl Iterator<Item = Outline<'d>> {
    all.values().map(move |member| Outline::new(member.name(), noun, kind, member.body().span))
}

fn operations(interface: &Interface) -> impl Iterator<Item = Outline<'_>> {
    members(&interface.inputs, "input", VARIABLE)
        .chain(members(&interface.operations, "operation", METHOD))
        .chain(members(&interface.notifications, "notification", METHOD))
}

fn definition(own: &Definition) -> Outline<'_> {
    let kind = match own.kind {
        Kind::Function => FUNCTION,
        Kind::Interface => INTERFACE,
        Kind::Data => STRUCT,
        Kind::Repository => OBJECT,
        _ => CLASS,
    };
    let interfaces = own.interfaces.values().map(|interface| {
        Outline::new(&interface.name, "interface", INTERFACE, interface.node.span)
            .with(operations(interface))
    });
    Outline::new(&own.name, own.kind.noun(), kind, own.node.span).with(
        members(&own.properties, "property", PROPERTY)
            .chain(members(&own.attributes, "attribute", PROPERTY))
            .chain(members(&own.capabilities, "capability", FIELD))
            .chain(members(&own.requirements, "requirement", FIELD))
            .chain(members(&own.artifacts, "artifact", FIELD))
            .chain(own.interface.as_deref().into_iter().flat_map(operations))
            .chain(interfaces),
    )
}

fn service(own: &Service) -> impl Iterator<Item = Outline<'_>> {
    let sections: [(&Members<Template>, _); 4] = [
        (&own.nodes, "node template"),
        (&own.relationships, "relationship template"),
        (&own.groups, "group"),
        (&own.policies, "policy"),
    ];
    let templates = sections.into_iter().flat_map(|(all, noun)| {
        all.values().map(move |template| Outline::new(&template.name, noun, OBJECT, template.span))
    });
    let workflows = own.workflows.values().map(|workflow| {
        let steps = || {
            workflow.steps.values().map(|it| Outline::new(&it.name, "step", METHOD, it.name.span))
        };
        let last = steps().map(|step| step.span()).max().unwrap_or_default();
        Outline::new(&workflow.name, "workflow", FUNCTION, last).with(steps())
    });
    members(&own.inputs, "input", VARIABLE)
        .chain(members(&own.outputs, "output", VARIABLE))
        .chain(templates)
        .chain(workflows)
}

pub fn outline(document: &Document) -> Vec<Outline<'_>> {
    let templates = document.service.as_deref().into_iter().flat_map(service);
    let mut all: Vec<Outline> =
        document.definitions.iter().map(definition).chain(templates).collect();
    all.sort_by_key(Outline::span);
    all
}

impl Server {
    pub fn document_symbols(&mut self, params: &DocumentParams) -> Option<Value> {
        let path = self.buffers.path(&params.text_document.uri)?;
        let opened = self.load(&path).ok()??;
        let document = opened.loaded.program.document(opened.file);
        let positions = self.buffers.positions(&path, document);
        Some(outline(document).iter().map(|symbol| symbol.json(&positions)).collect())
    }

    /// The definitions and templates of the workspace, and of all that it imports.
    pub fn workspace_symbols(&mut self, SymbolParams { query }: &SymbolParams) -> Option<Value> {
        const MOST_FOUND: usize = 500;
        let (project, buffers) = self.open_project().ok()?;
        project.load_all(buffers);
        let mut found = Vec::new();
        for (position, file) in project.files().into_iter().enumerate() {
            let own =
                outline(&file.document).into_iter().filter(|symbol| matches(symbol.name, query));
            found.extend(own.map(|symbol| (position, file, symbol)));
        }
        let lower = query.to_lowercase();
        found.sort_by_cached_key(|(_, file, symbol)| {
            let name = symbol.name.to_lowercase();
            (name != lower, !name.contains(&lower), file.is_copy)
        });
        found.truncate(MOST_FOUND);
        let mut ranked: Vec<_> = found.into_iter().enumerate().collect();
        // Each file's lines are counted once.
        ranked.sort_by_key(|(_, (position, ..))| *position);
        let mut symbols = Vec::new();
        for all in ranked.chunk_by(|(_, one), (_, other)| one.0 == other.0) {
            let (_, (_, file, _)) = &all[0];
            let spans = all.iter().map(|(_, (_, _, symbol))| symbol.name.span);
            let locations =
                file.materialize().map(|()| buffers.locations(&file.path, &file.document, spans));
            for ((rank, (_, _, symbol)), location) in all.iter().zip(locations.unwrap_or_default())
            {
                let home = file.profile.as_deref().unwrap_or(symbol.noun);
                let name = label(symbol.name);
                symbols.push((*rank, json!({"name": name, "kind": symbol.kind, "containerName": home, "location": location})));
            }
        }
        symbols.sort_by_key(|(rank, _)| *rank);
        Some(symbols.into_iter().map(|(_, symbol)| symbol).collect())
    }
}
