//! The `flat` layout: the linked tree is loaded again, and its definitions are written as one file.

use std::iter::once;
use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::budget::Budget;
use super::flat_names::FlatNames;
use super::layout::Placement;
use super::provided::{provided_imports, provided_value};
use super::render::Rendered;
use super::{LinkedFolder, Linker};
use crate::bind::{Bindings, Locations};
use crate::gather::Snapshot;
use crate::model::ImportTarget;
use crate::program::NoImports;
use crate::yaml::{self, Entry, Node, Span, Style};
use crate::{
    Code, Document, Fault, FileId, Kind, Limits, LoadOptions, MemoryFiles, Origin, Program, Report,
    Unit, edit, keys, path, upgrade,
};

impl Linker<'_> {
    /// One YAML file for the entry and for each substitution template, and the artifacts beside them.
    pub fn flat(&self) -> Result<LinkedFolder, Report> {
        let (LinkedFolder { mut files, entry, others }, rendered) = self.rendered_tree()?;
        let unit = self.stage(files.clone(), &rendered)?;
        // Paths of artifacts start at the top, so that is where each file must lie.
        let names = others.iter().map(|other| other.replace('/', "-"));
        let mut names: Vec<String> = once(path::file_name(&entry).into()).chain(names).collect();
        let (mut flats, mut merged, mut named) = (Vec::new(), FxHashSet::default(), Vec::new());
        for start in once(entry).chain(others) {
            let staged = self.load(unit.with_entry(start.clone()));
            let own: Vec<FileId> = staged.files_of(staged.root_unit()).collect();
            let is_named = Locations::new(&staged, &Bindings::default()).named_paths(&own);
            named.extend(files.0.keys().filter(|path| is_named(path)).cloned());
            merged.extend(own.iter().map(|file| staged.file(*file).path.clone()));
            flats.push((start, self.flattened(staged)?));
        }
        let folder = self.folder(self.program.root_unit());
        for path in self.request.listed.iter().map(|path| format!("{folder}{path}")) {
            named.extend(path::below(&files.0, &path).map(|(path, _)| path.clone()));
            named.extend(Some(path).filter(|path| flats.iter().all(|(start, _)| start != path)));
        }
        // Other TOSCA, such as a shipped example, would import files that are gone.
        let artifacts = with_imports(&files, named);
        files.0.retain(|path, blob| {
            let is_tosca = || Document::parse(blob.bytes.clone(), &Limits::default()).is_readable;
            artifacts.contains(path)
                || !(merged.contains(path) || path::is_yaml(path) && is_tosca())
        });
        for (name, (start, text)) in names.iter().zip(flats) {
            if files.0.contains_key(name) && !(*name == start && artifacts.contains(name)) {
                return Err(self.written_twice(name));
            }
            files.write(name, text);
        }
        Ok(LinkedFolder { files, entry: names.remove(0), others: names })
    }

    /// The one YAML file, with each artifact as an absolute URL under `base`.
    pub fn served_flat(&self, base: &str) -> Result<String, Report> {
        let rendered = self.render_all(&self.layout(Placement::TreeWithUrls { base }))?;
        let unit = self.stage(MemoryFiles::default(), &rendered)?;
        drop(rendered);
        self.flattened(self.load(unit))
    }

    /// The tree as one unit. Its files have no aliases, so that each name has a span of its own.
    fn stage(&self, files: MemoryFiles, rendered: &[Rendered]) -> Result<Unit, Report> {
        let (mut snapshot, budget) =
            (Snapshot { files, ..Snapshot::default() }, Budget::new(self.program));
        for Rendered { file, root, .. } in rendered {
            let (path, mut document) =
                (self.tree_path(*file), self.program.file(*file).document.clone());
            self.refuse_tags(*file)?;
            if root.is_some() || !document.yaml.aliases.is_empty() {
                let root = budget.tree(root.as_ref().unwrap_or(&document.yaml.root));
                let text = yaml::emit(root.ok_or_else(|| self.over_budget(&budget))?);
                document = Arc::new(Document::parse(text, &Limits::lifted()));
            }
            snapshot.files.0.entry(path.clone()).or_default();
            snapshot.documents.insert(path, document);
        }
        Ok(snapshot.unit(Origin::Sources, "", &self.tree_path(self.program.root())))
    }

    fn refuse_tags(&self, file: FileId) -> Result<(), Report> {
        let Some(span) = first_tag(self.program, file) else { return Ok(()) };
        let fault = Fault::new(Code::CannotLink, span, "a flat file cannot keep this YAML tag")
            .help("write the value without its tag, or use `--layout tree`");
        Err(Report::from_iter([self.program.diagnose(file, fault)]))
    }

    fn load(&self, unit: Unit) -> Program {
        let processor = self.request.processor.clone();
        let options = LoadOptions { limits: Limits::lifted(), processor };
        Program::load(&Arc::new(unit), &[], &NoImports, &options)
    }

    fn flattened(&self, staged: Program) -> Result<String, Report> {
        let files: Vec<FileId> = staged.files_of(staged.root_unit()).collect();
        let heading = heading(&staged, &files);
        if let Some(file) = files.iter().find(|file| !fits_dialect(&staged, **file, heading)) {
            let (name, own) = (&staged.file(*file).path, staged.document(*file).dialect_name());
            let flat = heading.dialect_name();
            let message = format!("`{name}` relies on {own}, so it cannot join a flat {flat} file");
            return Err(self.refusal(Code::CannotLink, message));
        }
        let (budget, is_v2) = (Budget::new(self.program), heading.dialect.is_v2());
        let mut flat = merged(&staged, &files, &budget);
        edit::remove_metadata(&mut flat, keys::GENERATED);
        drop(staged);
        budget.tree(&flat).ok_or_else(|| self.over_budget(&budget))?;
        if is_v2 {
            let load = |flat: &Node| {
                let text = yaml::emit(Budget::new(self.program).tree(flat)?);
                let files = MemoryFiles::from_iter([("flat.yaml", text)]);
                let snapshot = Snapshot { files, ..Snapshot::default() };
                Some(self.load(snapshot.unit(Origin::Sources, "", "flat.yaml")))
            };
            upgrade::to_standard(&mut flat, &load);
        }
        Ok(yaml::emit(&flat))
    }
}

/// A generated entry with the types of all the files that it imports, if those have one dialect and no imports.
///
/// Go Puccini and xOpera see only what a file itself imports, and imports between the types would form cycles.
pub fn joined_library(program: &Program) -> Option<String> {
    let files: Vec<FileId> = program.files_of(program.root_unit()).collect();
    let dialect = program.document(program.root()).dialect_name();
    let is_apart = |file: &FileId| {
        let document = program.document(*file);
        document.dialect_name() == dialect
            && document.imports.is_empty()
            && first_tag(program, *file).is_none()
    };
    if files.len() < 2 || !program.load_faults().is_empty() || !files[1..].iter().all(is_apart) {
        return None;
    }
    let budget = Budget::new(program);
    budget.tree(&merged(program, &files, &budget)).map(yaml::emit)
}

/// Where `file` first has a tag such as `!!binary`, which its tree does not hold.
fn first_tag(program: &Program, file: FileId) -> Option<Span> {
    let (yaml, mut tagged) = (&program.document(file).yaml, None);
    if yaml.text.contains('!') {
        yaml.root.walk(&mut |node| {
            tagged = tagged.or((node.style == Style::Tagged).then_some(node.span))
        });
    }
    tagged
}

/// `named`, and the files that those of them which are TOSCA import.
fn with_imports(files: &MemoryFiles, mut named: Vec<String>) -> FxHashSet<String> {
    let mut all = FxHashSet::default();
    while let Some(path) = named.pop() {
        let blob = files.0.get(&path).filter(|_| all.insert(path.clone()) && path::is_yaml(&path));
        let document = blob.map(|blob| Document::parse(blob.bytes.clone(), &Limits::default()));
        for import in document.iter().flat_map(|document| &document.imports) {
            if let ImportTarget::File { location, .. } = &import.target {
                named.extend(path::find(files, &path, location));
            }
        }
    }
    all
}

/// The definitions of all `files` under their flat names, with the root's heading and template.
fn merged(staged: &Program, files: &[FileId], budget: &Budget) -> Node {
    let names = FlatNames::new(staged, files);
    let locations = Locations::new(staged, &Bindings::default());
    let roots: Vec<Node> =
        files.iter().map(|file| names.apply(*file, &locations, budget)).collect();
    let dialect = heading(staged, files).dialect_name();
    let mut flat = Node::map([Entry::new("tosca_definitions_version", Node::string(dialect))]);
    let copy = |flat: &mut Node, key| {
        roots[0].get(key).into_iter().for_each(|value| flat.set(key, value.clone()))
    };
    ["profile", "description", "metadata"].into_iter().for_each(|key| copy(&mut flat, key));
    let declared =
        files.iter().flat_map(|file| staged.document(*file).metadata_list(keys::PROVIDED));
    let provided: IndexSet<&str> = declared.filter_map(Node::text).collect();
    if !provided.is_empty() {
        flat.get_or_insert("metadata").set(keys::PROVIDED, provided_value(provided));
    }
    for import in files.iter().flat_map(|file| provided_imports(staged, *file)) {
        flat.get_or_insert("imports").edit_items(|items| {
            items.extend(Some(import.clone()).filter(|import| !items.contains(import)))
        });
    }
    for kind in Kind::ALL.into_iter().rev() {
        let sections = roots.iter().rev().filter_map(|root| root.get(kind.section()));
        let section = Node::map(sections.flat_map(Node::entries).cloned());
        if !section.entries().is_empty() {
            flat.set(kind.section(), section);
        }
    }
    ["service_template", "topology_template"].into_iter().for_each(|key| copy(&mut flat, key));
    flat
}

/// The file whose dialect the flat file takes: the newest of the root's major version. An extension comes first.
fn heading<'p>(program: &'p Program, files: &[FileId]) -> &'p Document {
    let root = program.document(program.root());
    let documents = files.iter().map(|file| program.document(*file));
    let alike = documents.filter(|each| each.shares_names == root.shares_names);
    alike.max_by_key(|each| (each.extension.is_some(), each.dialect)).unwrap_or(root)
}

/// A 1.x file has a meaning in 2.0 only without the normative types and the functions that have no `$`.
fn fits_dialect(program: &Program, file: FileId, flat: &Document) -> bool {
    let document = program.document(file);
    if document.extension.is_some() {
        return document.extension == flat.extension;
    }
    if document.shares_names == flat.shares_names {
        return true;
    }
    let mut has_call = false;
    document.yaml.root.walk(&mut |node| {
        let [only] = node.entries() else { return };
        let name = only.name();
        has_call |= name.starts_with("get_") || ["concat", "join", "token"].contains(&name);
    });
    let mut found =
        edit::name_uses(program, file).into_values().filter_map(|each| each.lookup.found());
    document.shares_names && !has_call && found.all(|id| program.home(id) == program.root_unit())
}
