//! From a name to its definition, and from a definition to all its uses.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde_json::Value;
use tosca::check::cases::Cases;
use tosca::check::editor::{Focus, inspect};
use tosca::model::Expr;
use tosca::yaml::{Node, Span};
use tosca::{Dialect, FileId, Kind, threads};

use crate::loaded::{File, Loaded, normal};
use crate::marker::scalar_at;
use crate::protocol::{PositionParams, ReferenceParams};
use crate::server::{Opened, Server};
use crate::symbols::outline;
use crate::text::touches;

/// Something with a name, told by where that name is first defined.
pub struct Symbol {
    pub file: File,
    pub span: Span,
    /// The scalar at the cursor, or the part of it that is this name.
    pub at: Span,
}

/// The scalars that name one symbol, by file.
pub type Occurrences = BTreeMap<PathBuf, (File, BTreeSet<Span>)>;

impl Opened {
    /// The file that the import at `span` leads to.
    pub fn imported_at(&self, span: Span) -> Option<FileId> {
        let file = self.loaded.program.file(self.file);
        let position = file.document.imports.iter().position(|it| it.location().span == span)?;
        file.imports[position].file()
    }

    fn scalar(&self, offset: usize) -> Option<Span> {
        Some(scalar_at(&self.loaded.program.document(self.file).yaml.root, offset)?.node.span)
    }

    pub fn symbol(&self, offset: usize) -> Option<Symbol> {
        let (program, at) = (&self.loaded.program, self.scalar(offset)?);
        let (analysis, notes) = inspect(program, Focus { file: Some(self.file), cursor: None });
        let found = notes.occurrences(program, &analysis).filter(|((file, name), _)| {
            *file == self.file && at.contains(*name) && touches(*name, offset)
        });
        let found = found.min_by_key(|((_, name), _)| name.range().len());
        let at = found.map_or(at, |((_, name), _)| name);
        let is_defined_here =
            || outline(program.document(self.file)).iter().any(|it| it.defines(at));
        let (file, span) = found
            .map(|(_, first)| first)
            .or_else(|| is_defined_here().then_some((self.file, at)))?;
        Some(Symbol { file: self.loaded.files[&file].clone(), span, at })
    }
}

/// Where the contract's test cases name `symbol`, if it is a function or a data type.
fn in_cases(loaded: &Loaded, symbol: &Symbol) -> Option<(PathBuf, (File, BTreeSet<Span>))> {
    let program = &loaded.program;
    let mut defined = program.definitions_in(loaded.find(&symbol.file.path)?);
    let id = defined.find(|id| program.definition(*id).name.span == symbol.span)?;
    let Cases { file, document, scope, .. } = Cases::of(program, program.root_unit())?;
    let kind = program.kind(id);
    let entries = document.yaml.root.get(kind.section()).into_iter().flat_map(Node::entries);
    let own = entries.filter(|entry| program.resolve(scope, kind, entry.name()) == Some(id));
    let mut spans: BTreeSet<Span> = own.map(|entry| entry.key.span).collect();
    let cases =
        document.yaml.root.get(Kind::Function.section()).into_iter().flat_map(Node::entries);
    let clauses = cases.flat_map(|entry| entry.value.items()).filter_map(|it| it.get("validation"));
    for clause in clauses {
        Expr::new(clause, Dialect::V2_0).walk(&mut |each| {
            let called = each.call().map(|call| &call.name);
            let own =
                called.filter(|name| program.resolve(scope, Kind::Function, name) == Some(id));
            spans.extend(own.map(|name| name.span));
        });
    }
    let file = File { path: normal(file), document, ..loaded.files[&scope].clone() };
    (!spans.is_empty()).then(|| (file.path.clone(), (file, spans)))
}

impl Server {
    /// For a member this is the declaration in force, and from there the one that it refines.
    pub fn definition(&mut self, at: &PositionParams) -> Option<Value> {
        let (opened, offset) = self.locate(at)?;
        let (program, file, span) = (&opened.loaded.program, opened.file, opened.scalar(offset)?);
        let (analysis, notes) = inspect(program, Focus { file: Some(file), cursor: Some(span) });
        let declarations = notes.member.iter().flat_map(|member| &member.declarations);
        let member =
            declarations.map(|it| (it.source.file, it.span)).find(|it| *it != (file, span));
        let named =
            || notes.occurrences(program, &analysis).find(|(name, _)| *name == (file, span));
        let (file, span) = (member.or_else(|| Some(named()?.1)))
            .or_else(|| Some((opened.imported_at(span)?, Span::default())))?;
        let file = &opened.loaded.files[&file];
        file.materialize().ok()?;
        Some(self.buffers.locations(&file.path, &file.document, [span]).into())
    }

    pub fn references(&mut self, params: &ReferenceParams) -> Option<Value> {
        let (opened, offset) = self.locate(&params.at)?;
        let symbol = opened.symbol(offset)?;
        let mut occurrences = self.occurrences(&symbol)?;
        if params.context.as_ref().is_some_and(|context| !context.include_declaration) {
            occurrences.get_mut(&symbol.file.path)?.1.remove(&symbol.span);
        }
        let openable = occurrences.into_values().filter(|(file, _)| file.materialize().is_ok());
        let locations = |(file, spans): (File, BTreeSet<Span>)| {
            self.buffers.locations(&file.path, &file.document, spans)
        };
        Some(openable.flat_map(locations).collect())
    }

    /// In every TOSCA file of the workspace, open or not.
    pub fn occurrences(&mut self, symbol: &Symbol) -> Option<Occurrences> {
        let (project, buffers) = self.open_project().ok()?;
        project.load_all(buffers);
        let own = (symbol.file.clone(), BTreeSet::from([symbol.span]));
        let mut found = Occurrences::from([(symbol.file.path.clone(), own)]);
        for roots in project.roots_with(&symbol.file.path).chunks(threads::PROGRAMS_AT_ONCE) {
            let loaded = roots.iter().filter_map(|root| project.load(*root, buffers).ok());
            let loaded = Vec::from_iter(loaded);
            let uses = threads::map(&loaded, 2, |loaded| in_program(loaded, symbol));
            for (loaded, uses) in loaded.iter().zip(uses) {
                for (file, span) in uses {
                    let file = &loaded.files[&file];
                    let entry = found.entry(file.path.clone());
                    entry.or_insert_with(|| (file.clone(), BTreeSet::new())).1.insert(span);
                }
                found.extend(in_cases(loaded, symbol));
            }
        }
        Some(found)
    }
}

fn in_program(loaded: &Loaded, symbol: &Symbol) -> Vec<(FileId, Span)> {
    let (analysis, notes) = inspect(&loaded.program, Focus::default());
    let uses = notes.occurrences(&loaded.program, &analysis).filter(|(_, (home, first))| {
        *first == symbol.span && loaded.files[home].path == symbol.file.path
    });
    uses.map(|(name, _)| name).collect()
}
