//! A program, with the path at which the editor finds each of its files.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use tosca::{Document, FileId, Origin, Program, Unit};
use workspace::Home;
use workspace::fs::{self, Readers};

#[derive(Clone)]
pub struct File {
    pub path: PathBuf,
    pub document: Arc<Document>,
    /// It is not on disk as a file of its own, so `path` is that of a read-only copy.
    pub is_copy: bool,
    /// It is among the files that checking the program checks.
    pub is_own: bool,
    /// The name that imports it, if it is part of a profile.
    pub profile: Option<Arc<str>>,
}

pub struct Loaded {
    pub program: Program,
    pub files: HashMap<FileId, File>,
}

/// The folder of the read-only copies.
pub fn copies(home: &Home) -> PathBuf {
    let home = home.0.canonicalize().or_else(|_| std::path::absolute(&home.0));
    home.unwrap_or_default().join("cache").join("sources")
}

/// Without its `..`. The folders before each are real ones, and no links.
pub fn normal(path: impl AsRef<Path>) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in path.as_ref().components() {
        match part {
            Component::ParentDir => drop(normal.pop()),
            part => normal.push(part),
        }
    }
    normal
}

pub fn entry_path(unit: &Unit) -> PathBuf {
    normal(format!("{}{}", unit.label, unit.entry))
}

/// An unpacked archive has sources too, under the archive's name.
fn is_on_disk(unit: &Unit) -> bool {
    unit.origin == Origin::Sources && !Path::new(unit.label.trim_end_matches('/')).is_file()
}

/// A file's name comes from a package, so nothing in it may lead out of `copies`.
fn copy_path(copies: &Path, name: &str) -> PathBuf {
    let parts = name.split(['/', '\\']).filter(|part| !matches!(*part, "" | "." | ".."));
    let path = parts.fold(copies.to_owned(), |path, part| path.join(&*tosca::portable::path(part)));
    // An editor knows YAML by its name.
    if tosca::path::is_yaml(name) { path } else { path.with_added_extension("yaml") }
}

impl Loaded {
    pub fn new(program: Program, copies: &Path) -> Self {
        let of_unit = |unit| {
            let entry = program.entry(unit).map(|entry| program.document(entry));
            let is_named = matches!(program.unit(unit).origin, Origin::Release { .. })
                || entry.is_some_and(|entry| entry.profile.is_some());
            let profile = is_named.then(|| Arc::<str>::from(program.unit_name(unit)));
            (unit, (!is_on_disk(program.unit(unit)), profile))
        };
        let units: HashMap<_, _> = program.units().map(of_unit).collect();
        let file = |id| {
            let (file, name) = (program.file(id), program.file_name(id));
            let (is_copy, profile) = units[&file.unit].clone();
            let path = if is_copy { copy_path(copies, &name) } else { normal(name) };
            let is_own = !is_copy && tosca::check::is_checked(&program, id);
            (id, File { path, document: file.document.clone(), is_copy, is_own, profile })
        };
        Self { files: program.files().map(file).collect(), program }
    }

    pub fn find(&self, path: &Path) -> Option<FileId> {
        self.program.files().find(|file| self.files[file].path == path)
    }
}

impl File {
    /// Makes sure that the editor can open it.
    pub fn materialize(&self) -> std::io::Result<()> {
        let text = str::as_bytes(&self.document.yaml.text);
        if !self.is_copy || std::fs::read(&self.path).is_ok_and(|present| present == text) {
            return Ok(());
        }
        let staged = fs::stage(&self.path, text, Readers::Owner)?;
        let mut permissions = staged.as_file().metadata()?.permissions();
        permissions.set_readonly(true);
        staged.as_file().set_permissions(permissions)?;
        staged.persist(&self.path).map(drop).map_err(|error| error.error)
    }
}
