//! Turns sources into a set of files that needs nothing but other profiles.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::bind::{Bindings, Locations};
use crate::check::{cases, is_checked};
use crate::model::ImportTarget;
use crate::program::{Imported, NoImports};
use crate::yaml::{self, Span};
use crate::{
    Blob, Code, Document, Fault, FileError, FileId, Listed, LoadOptions, MemoryFiles, Origin,
    Program, ReleaseFile, Report, Unit, edit, keys, link, path, portable,
};

/// Which of the files in the sources' folder to take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// All that may be packed.
    Folder,
    /// The files that the entry leads to, their helper files, and the README and licence.
    Named,
}

/// Files in memory, with the parses that are at hand.
#[derive(Default)]
pub struct Snapshot {
    pub files: MemoryFiles,
    pub documents: FxHashMap<String, Arc<Document>>,
    /// Where each file came from that is not from the package's folder.
    pub embedded: BTreeSet<String>,
}

impl Snapshot {
    /// Makes the file at `path` say `root`. If `document` says that already, its bytes stay as they are.
    fn store(&mut self, path: &str, document: &Arc<Document>, root: &yaml::Node) {
        if *root == document.yaml.root {
            self.documents.insert(path.to_owned(), document.clone());
        } else {
            self.files.write(path, yaml::rewrite(&document.yaml, root));
        }
    }

    /// Puts the types of a library into its generated `entry`, where that can be done.
    fn join_library(&mut self, entry: &str) {
        let unit = Arc::new(self.unit(Origin::Sources, "", entry));
        let library = Program::load(&unit, &[], &NoImports, &LoadOptions::default());
        if let Some(text) = link::joined_library(&library) {
            self.documents.remove(entry);
            self.files.write(entry, text);
        }
    }

    pub fn unit(&self, origin: Origin, label: &str, entry: &str) -> Unit {
        let mut unit = Unit::new(origin, label, entry, Arc::new(self.files.clone()));
        unit.has_passed_limits = true;
        self.documents.iter().for_each(|(path, document)| unit.remember(path, document.clone()));
        unit
    }
}

/// Whether the file is a README, a licence or the like.
pub fn is_notice(path: &str) -> bool {
    const NOTICES: [&str; 8] = [
        "readme",
        "license",
        "licence",
        "copying",
        "notice",
        "changelog",
        "authors",
        "contributing",
    ];
    let name = path::file_name(path).to_ascii_lowercase();
    let is_prose =
        matches!(path::extension(path).as_str(), "" | "md" | "txt" | "rst" | "adoc" | "html")
            || name.starts_with("license");
    is_prose && NOTICES.iter().any(|notice| name.starts_with(notice))
}

/// A file that is not TOSCA, as a document whose lines a diagnostic may show.
pub fn quotable(text: &str) -> Document {
    let yaml = yaml::Yaml { text: text.into(), ..Default::default() };
    Document { yaml, is_tosca: true, ..Document::default() }
}

/// Copies the root unit's files, and embeds those that it imports by URL or from outside its folder.
pub fn gather(program: &Program, scope: Scope) -> Result<Snapshot, Report> {
    gather_for(Destination::Release, program, scope)
}

/// As [`gather`], with the artifacts that are ignored or outside the folder too. Never for publishing.
pub fn gather_to_deploy(program: &Program, scope: Scope) -> Result<Snapshot, Report> {
    gather_for(Destination::Deployment, program, scope)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Destination {
    Release,
    Deployment,
}

fn gather_for(
    destination: Destination,
    program: &Program,
    scope: Scope,
) -> Result<Snapshot, Report> {
    let bindings = Bindings::of(program);
    let locations = Locations::new(program, &bindings);
    let mut gatherer = Gatherer {
        program,
        locations,
        scope,
        destination,
        snapshot: Snapshot::default(),
        searched: FxHashSet::default(),
        registries: registries(program),
        faults: Vec::new(),
    };
    let root = program.unit(program.root_unit());
    match scope {
        Scope::Folder => gatherer.take_named(program.root(), Span::default(), ""),
        Scope::Named => {
            let notices = root.files.neighbours("").into_iter().filter(|path| is_notice(path));
            for path in notices.chain(root.files.locate(&cases::path_beside(&root.entry))) {
                gatherer.take(program.root(), Span::default(), root.files.list(&path));
            }
        }
    }
    let own: Vec<FileId> = program.files().filter(|file| is_checked(program, *file)).collect();
    let readable: Vec<FileId> =
        own.into_iter().filter(|file| gatherer.take_import(*file)).collect();
    for file in readable {
        gatherer.settle(file);
    }
    if gatherer.faults.is_empty() {
        let mut snapshot = gatherer.snapshot;
        generated_entry(program)
            .into_iter()
            .for_each(|entry| snapshot.join_library(&program.file(entry).path));
        return Ok(snapshot);
    }
    Err(gatherer.faults.into_iter().map(|(file, fault)| program.diagnose(file, fault)).collect())
}

/// The entry that a library with none was given. A template of that library is loaded beside it.
fn generated_entry(program: &Program) -> Option<FileId> {
    program.starts().find(|file| program.document(*file).metadata(keys::GENERATED).is_some())
}

/// The repositories that only lead imports to releases. They go, as they name a host and perhaps a token.
fn registries(program: &Program) -> FxHashSet<&str> {
    let own = || program.files().filter(|file| is_checked(program, *file));
    let imports = own()
        .flat_map(|file| program.document(file).imports.iter().zip(&program.file(file).imports));
    let mut names = FxHashSet::default();
    for (import, imported) in imports {
        if let ImportTarget::File { repository: Some(name), .. } = &import.target
            && imported.file().is_some_and(|target| ReleaseFile::of(program, target).is_some())
        {
            names.insert(&**name);
        }
    }
    for artifact in own().flat_map(|file| &program.document(file).artifacts) {
        artifact.repository.iter().for_each(|name| _ = names.remove(&**name));
    }
    names
}

struct Gatherer<'p> {
    program: &'p Program,
    locations: Locations<'p>,
    scope: Scope,
    destination: Destination,
    snapshot: Snapshot,
    /// The folders and `FOLDER/*.ENDING` patterns that have been searched for helper files.
    searched: FxHashSet<String>,
    registries: FxHashSet<&'p str>,
    faults: Vec<(FileId, Fault)>,
}

impl Gatherer<'_> {
    /// Where the snapshot has `path` of the unit that holds `file`.
    fn placed(&self, file: FileId, path: &str) -> String {
        let embedded = match &self.program.unit_of(file).origin {
            Origin::Remote(host) => {
                let host = host.authority().rsplit('@').next().unwrap_or_default();
                format!("embedded/{}/{path}", host.replace(':', "_"))
            }
            _ if path::leaves_package(path) => {
                format!("embedded/{}", path.replace("../", "parent/"))
            }
            _ => return path.to_owned(),
        };
        portable::path(&embedded).into_owned()
    }

    fn has(&self, file: FileId, path: &str) -> bool {
        path::locate_in(&self.snapshot.files.0, &self.placed(file, path)).is_some()
    }

    /// Takes what is at `path`, in the unit of `file`, because something names it.
    fn take_named(&mut self, file: FileId, span: Span, path: &str) {
        let files = &self.program.unit_of(file).files;
        let listed = match self.destination {
            Destination::Release => files.list(path),
            Destination::Deployment => files.list_even_ignored(path),
        };
        self.take(file, span, listed);
    }

    fn take(&mut self, file: FileId, span: Span, listed: Result<Vec<Listed>, FileError>) {
        let unit = self.program.unit_of(file);
        let copy = |Listed { path, executable }| {
            let bytes = unit
                .read(&path)
                .map_err(|error| FileError::Unreadable(format!("`{path}`: {error}")))?;
            Ok((path, Blob { bytes, executable }))
        };
        let listed =
            listed.map(|listed| listed.into_iter().filter(|each| !self.has(file, &each.path)));
        match listed.and_then(|listed| listed.map(copy).collect::<Result<Vec<_>, FileError>>()) {
            Ok(blobs) => {
                for (path, blob) in blobs {
                    let placed = self.placed(file, &path);
                    if placed != path {
                        self.snapshot.embedded.insert(format!("{}{path}", unit.label));
                    }
                    self.snapshot.files.0.insert(placed, blob);
                }
            }
            Err(error) => self.faults.push((
                file,
                Fault::new(Code::CannotPack, span, format!("cannot pack the files: {error}")),
            )),
        }
    }

    fn take_import(&mut self, file: FileId) -> bool {
        let path = &self.program.file(file).path;
        if !self.has(file, path) {
            self.take_named(file, Span::default(), path);
        }
        let is_taken = self.has(file, path);
        if !is_taken {
            self.faults.push((file, not_packed(Span::default(), path)));
        }
        is_taken
    }

    /// Takes the file's artifacts, and respells what has moved.
    fn settle(&mut self, file: FileId) {
        let (source, document) = (self.program.file(file), self.program.document(file));
        let own = self.placed(file, &source.path);
        let mut texts = FxHashMap::default();
        for location in
            self.locations.in_file(file).into_iter().filter(|location| location.is_local())
        {
            let Some(target) = self.locations.find(file, location.name) else { continue };
            if let Some(placed) = self.take_artifact(file, location.name.span, &target) {
                texts.extend(
                    self.respelling(&own, location.name, &placed)
                        .map(|text| (location.name.span, text)),
                );
            }
        }
        let mut root = match texts.is_empty() {
            true => document.yaml.root.clone(),
            false => edit::with_locations(document, |span, _| texts.get(&span).cloned()),
        };
        for (import, imported) in document.imports.iter().zip(&source.imports) {
            let (ImportTarget::File { location, repository }, Imported::File(target)) =
                (&import.target, imported)
            else {
                continue;
            };
            if !is_checked(self.program, *target) {
                if let Some(reference) = ReleaseFile::of(self.program, *target) {
                    edit::retarget_import(
                        &mut root,
                        import,
                        &reference.to_string(),
                        document.dialect,
                    );
                }
                continue;
            }
            let placed = self.placed(*target, &self.program.file(*target).path);
            let written = if repository.is_some() { "" } else { &**location };
            if let Some(location) = self.respelling(&own, written, &placed) {
                edit::retarget_import(&mut root, import, &location, document.dialect);
            }
        }
        let library = generated_entry(self.program)
            .filter(|entry| file == self.program.root() && *entry != file);
        if let Some(entry) = library {
            let import = yaml::Node::string(&path::relative(&own, &self.program.file(entry).path));
            edit::heading(&mut root, "imports").edit_items(|items| items.push(import));
        }
        if let Some(repositories) =
            root.get_mut("repositories").filter(|_| !self.registries.is_empty())
        {
            repositories
                .edit_entries(|all| all.retain(|each| !self.registries.contains(each.name())));
            if repositories.entries().is_empty() {
                root.remove("repositories");
            }
        }
        self.snapshot.store(&own, &source.document, &root);
    }

    fn take_artifact(&mut self, file: FileId, span: Span, target: &str) -> Option<String> {
        let is_outside = path::leaves_package(target);
        if is_outside && self.destination == Destination::Release {
            let fault =
                Fault::new(Code::CannotPack, span, format!("`{target}` is outside the package"));
            self.faults.push((file, fault.help("move it into the package's folder")));
            return None;
        }
        if self.program.file(file).unit == self.program.root_unit()
            && (self.scope == Scope::Named || is_outside)
        {
            self.take_helpers(file, span, target);
        }
        if !self.has(file, target) {
            self.take_named(file, span, target);
        }
        if !self.has(file, target) {
            self.faults.push((file, not_packed(span, target)));
        }
        Some(self.placed(file, target))
    }

    /// Scripts use files that no YAML names: those in the same tree, or else scripts of their kind beside them.
    fn take_helpers(&mut self, file: FileId, span: Span, target: &str) {
        const SCRIPTS: [&str; 7] = ["sh", "bash", "py", "ps1", "rb", "pl", "js"];
        let files = &self.program.unit_of(file).files;
        if let Some((tree, _)) = target.split_once('/').filter(|_| !path::leaves_package(target)) {
            if self.searched.insert(tree.to_owned()) {
                self.take(file, span, files.list(tree));
            }
            return;
        }
        let (folder, ending) = (path::folder(target), path::extension(target));
        if SCRIPTS.contains(&&*ending) && self.searched.insert(format!("{folder}/*.{ending}")) {
            let mut scripts = files.neighbours(folder);
            scripts.retain(|script| path::extension(script) == ending);
            scripts.iter().for_each(|script| self.take(file, span, files.list(script)));
        }
    }

    /// A new spelling of `target` for the file `from`, unless `written` leads there.
    fn respelling(&self, from: &str, written: &str, target: &str) -> Option<String> {
        let is_right = path::scheme(written).is_none()
            && path::find(&self.snapshot.files, from, written).as_deref() == Some(target);
        (!is_right).then(|| path::relative(from, target))
    }
}

fn not_packed(span: Span, path: &str) -> Fault {
    let help = "packages leave out ignored files, `.env` files, private keys, \
                and links that lead out of the folder";
    Fault::new(Code::CannotPack, span, format!("`{path}` is needed, but is never packed"))
        .help(help)
}
