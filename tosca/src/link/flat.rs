//! The `flat` layout: the linked tree is loaded again, and its definitions are written as one file.

use std::iter::once;
use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::layout::{Layout, Placement};
use super::provided::provided_imports;
use super::{LinkedFolder, Linker, standard};
use crate::bind::{Bindings, Locations};
use crate::builtin::{self, BuiltinType};
use crate::program::{Lookup, NoImports};
use crate::yaml::{self, Entry, Node};
use crate::{
    DefId, FileId, Kind, Limits, LoadOptions, MemoryFiles, Origin, Program, Report, Unit, edit,
    keys, path,
};

impl Linker<'_> {
    /// One YAML file for the entry and for each substitution template, and the artifacts beside them.
    pub fn flat(&self) -> Result<LinkedFolder, Report> {
        let tree = self.tree()?;
        // Paths of artifacts start at the top, so that is where each file must lie.
        let entry = path::file_name(&tree.entry).to_owned();
        let others: Vec<String> = tree.others.iter().map(|other| other.replace('/', "-")).collect();
        let (mut files, mut flats) = (tree.files.clone(), Vec::new());
        let mut unit = stage(tree.files, &tree.entry);
        for (start, name) in once(tree.entry).chain(tree.others).zip(once(&entry).chain(&others)) {
            unit = Arc::new(unit.with_entry(start));
            let staged = self.staged(&unit);
            staged.files().for_each(|file| drop(files.0.remove(&staged.file(file).path)));
            flats.push((name, self.flattened(&staged)?));
        }
        // Other YAML, such as a shipped example, would import files that are gone.
        files.0.retain(|path, blob| {
            !path::is_yaml(path)
                || !crate::Document::parse(blob.bytes.clone(), &Limits::default()).is_readable
        });
        for (name, text) in flats {
            if files.0.contains_key(name) {
                return Err(self.cannot_link(format!("two files would be written to `{name}`")));
            }
            files.write(name, text);
        }
        Ok(LinkedFolder { files, entry, others })
    }

    /// The one YAML file, with each artifact as an absolute URL under `base`.
    pub fn served_flat(&self, base: &str) -> Result<String, Report> {
        let rendered = self.rendered(&Layout::unshelved(Placement::TreeWithUrls { base }));
        let files =
            rendered.into_iter().map(|(_, file, text)| (self.tree_path(file), text)).collect();
        self.flattened(&self.staged(&stage(files, &self.tree_path(self.program.root()))))
    }

    fn staged(&self, unit: &Arc<Unit>) -> Program {
        let limits = Limits::lifted();
        Program::load(
            unit,
            &[],
            &NoImports,
            &LoadOptions { limits, processor: self.request.processor.clone() },
        )
    }

    fn flattened(&self, staged: &Program) -> Result<String, Report> {
        let dialect = staged.document(staged.root()).dialect;
        let files: Vec<FileId> = staged.files_of(staged.root_unit()).collect();
        if let Some(file) = files.iter().find(|file| !fits_dialect(staged, **file, dialect.is_v2()))
        {
            let (name, own) = (&staged.file(*file).path, staged.document(*file).dialect.name());
            return Err(self.cannot_link(format!(
                "`{name}` relies on {own}, so it cannot join a flat {} file",
                dialect.name()
            )));
        }
        let names = flat_names(staged, &files);
        let locations = Locations::new(staged, &Bindings::default());
        let roots: Vec<Node> =
            files.iter().map(|file| renamed(staged, &locations, *file, &names)).collect();
        let newest =
            files.iter().map(|file| staged.document(*file).dialect).max().unwrap_or(dialect);
        let mut flat =
            Node::map([Entry::new("tosca_definitions_version", Node::string(newest.name()))]);
        let copy = |flat: &mut Node, key| {
            roots[0].get(key).into_iter().for_each(|value| flat.set(key, value.clone()))
        };
        ["profile", "description", "metadata"].into_iter().for_each(|key| copy(&mut flat, key));
        let declared =
            files.iter().flat_map(|file| staged.document(*file).metadata_list(keys::PROVIDED));
        let provided: IndexSet<&str> = declared.filter_map(Node::text).collect();
        if !provided.is_empty() {
            flat.get_or_insert("metadata")
                .set(keys::PROVIDED, super::provided::provided_value(provided));
        }
        for import in files.iter().flat_map(|file| provided_imports(staged, *file)) {
            flat.get_or_insert("imports").edit_items(|items| {
                items.extend(Some(import.clone()).filter(|import| !items.contains(import)))
            });
        }
        for kind in Kind::ALL.into_iter().rev() {
            let entries: Vec<Entry> = roots
                .iter()
                .rev()
                .filter_map(|root| root.get(kind.section()))
                .flat_map(Node::entries)
                .cloned()
                .collect();
            if !entries.is_empty() {
                flat.set(kind.section(), Node::map(entries));
            }
        }
        ["service_template", "topology_template"].into_iter().for_each(|key| copy(&mut flat, key));
        if dialect.is_v2() {
            standard::rewrite(&mut flat, &|flat| {
                let files = MemoryFiles::from_iter([("flat.yaml".to_owned(), yaml::emit(flat))]);
                self.staged(&stage(files, "flat.yaml"))
            });
        }
        Ok(yaml::emit(&flat))
    }
}

fn stage(files: MemoryFiles, entry: &str) -> Arc<Unit> {
    Arc::new(Unit::new(Origin::Sources, "", entry, Arc::new(files)))
}

/// A 1.x file has a meaning in 2.0 only without the normative types and the functions that have no `$`.
fn fits_dialect(program: &Program, file: FileId, is_v2: bool) -> bool {
    let document = program.document(file);
    if document.dialect.is_v2() == is_v2 {
        return true;
    }
    let mut has_call = false;
    document.yaml.root.walk(&mut |node| {
        has_call |= matches!(node.entries(), [only] if only.name().starts_with("get_") || ["concat", "join", "token"].contains(&only.name()));
    });
    let mut found =
        edit::name_uses(program, file).into_values().filter_map(|each| each.lookup.found());
    is_v2 && !has_call && found.all(|id| program.home(id) == program.root_unit())
}

/// `(NAME, VERSION)` of the release whose folder in the tree holds `file`.
fn release_of(program: &Program, file: FileId) -> Option<(&str, &str)> {
    let mut segments = program.file(file).path.strip_prefix("profiles/")?.split('/');
    segments.next().zip(segments.next())
}

/// The root's names win. Any other name that clashes gets its profile's name, and more if that is not enough.
fn flat_names(program: &Program, files: &[FileId]) -> FxHashMap<DefId, String> {
    let root = program.root();
    let calls = files.iter().flat_map(|file| {
        program.document(*file).calls.iter().map(move |call| (*file, &*call.name))
    });
    let undeclared: FxHashSet<&str> = calls
        .filter(|(file, name)| program.resolve(*file, Kind::Function, name).is_none())
        .map(|(_, name)| name)
        .collect();
    let mut names = FxHashMap::default();
    let mut taken: FxHashSet<(Kind, String)> = FxHashSet::default();
    let all: Vec<DefId> = files.iter().flat_map(|file| program.definitions_in(*file)).collect();
    let is_roots =
        |id: &DefId| release_of(program, program.file_of(*id)) == release_of(program, root);
    let mut claim = |id: DefId, name: String| {
        if !names.contains_key(&id) && taken.insert((program.kind(id), name.clone())) {
            names.insert(id, name);
        }
        names.contains_key(&id)
    };
    let name_of = |id: DefId| &*program.definition(id).name;
    let is_free = |id: &DefId| match program.kind(*id) {
        Kind::Function => {
            !builtin::FUNCTIONS.contains(&name_of(*id)) && !undeclared.contains(name_of(*id))
        }
        Kind::Data => BuiltinType::ALL.iter().all(|(name, _)| *name != name_of(*id)),
        _ => true,
    };
    let is_alone = |id: &DefId| {
        program
            .named(program.kind(*id), name_of(*id))
            .iter()
            .filter(|other| program.home(**other) == program.root_unit())
            .nth(1)
            .is_none()
    };
    let visible = all
        .iter()
        .filter(|id| program.resolve(root, program.kind(**id), name_of(**id)) == Some(**id));
    let unclashing = all.iter().filter(|id| is_free(id) && (is_roots(id) || is_alone(id)));
    for id in visible.chain(unclashing) {
        claim(*id, name_of(*id).to_owned());
    }
    let releases: FxHashSet<(&str, &str)> =
        files.iter().filter_map(|file| release_of(program, *file)).collect();
    for id in all {
        let file = program.file_of(id);
        let stem = path::file_name(&program.file(file).path)
            .rsplit_once('.')
            .map_or("file", |(stem, _)| stem);
        let (profile, version) = release_of(program, file).unwrap_or((stem, "local"));
        let detail = if is_roots(&id) { stem } else { version };
        let prefixes = [
            profile.to_owned(),
            format!("{profile}.{detail}"),
            format!("{profile}.{version}.{stem}"),
        ];
        let numbered = (2..).map(|number| format!("{profile}.{version}.{stem}.{number}"));
        // Of two versions of one profile, neither may pass for the profile as such.
        let has_twin = releases.iter().any(|(name, other)| *name == profile && *other != version);
        prefixes
            .into_iter()
            .skip(usize::from(has_twin))
            .chain(numbered)
            .any(|prefix| claim(id, format!("{prefix}.{}", name_of(id))));
    }
    names
}

/// The file's tree, with the flat file's names and with paths from the top of the tree.
fn renamed(
    program: &Program,
    locations: &Locations,
    file: FileId,
    names: &FxHashMap<DefId, String>,
) -> Node {
    let document = program.document(file);
    let name_of = |id: DefId| names.get(&id).map_or(&*program.definition(id).name, String::as_str);
    let defined: FxHashMap<_, _> =
        program.definitions_in(file).map(|id| (program.definition(id).name.span, id)).collect();
    let paths = locations
        .in_file(file)
        .into_iter()
        .filter(|location| location.is_local() && locations.find(file, location.name).is_some());
    let paths: FxHashSet<_> = paths.map(|location| location.name.span).collect();
    // In a template, `node: X` means the node template X before it means the type X.
    let templates = document
        .template
        .iter()
        .filter_map(|template| template.get("node_templates"))
        .flat_map(Node::entries);
    let templates: FxHashSet<&str> = templates.map(Entry::name).collect();
    let mut uses = edit::name_uses(program, file);
    for reference in document.references.iter().filter(|each| {
        each.is_optional && each.kind == Kind::Node && templates.contains(&*each.name)
    }) {
        uses.remove(&reference.name.span);
    }
    edit::respelled(&document.yaml.root, |span, written| {
        match (defined.get(&span), uses.get(&span)) {
            (Some(id), _) => Some(name_of(*id).to_owned()),
            // Only the provided profile's own namespace is left.
            (_, Some(each)) if each.lookup == Lookup::Provided => {
                let start = each.name.rmatch_indices(':').nth(1).map_or(0, |(colon, _)| colon + 1);
                Some(each.renamed(written, &each.name[start..]))
            }
            (_, Some(each)) => Some(each.renamed(written, name_of(each.lookup.found()?))),
            _ => paths.contains(&span).then(|| path::join(&program.file(file).path, written)),
        }
    })
}
