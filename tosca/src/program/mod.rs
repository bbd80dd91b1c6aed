//! A file with everything that it imports: each file once, names resolved, types related.

mod hierarchy;
mod load;
mod locate;
mod names;
mod normative;
mod reach;
mod relationship_kind;
mod resolver;
mod spelling;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

pub use hierarchy::Parent;
pub use load::LoadOptions;
pub use names::Lookup;
pub use normative::normative_unit;
pub use relationship_kind::RelationshipKind;
pub use resolver::{Located, NoImports, Resolver, TryResolver, Unavailable};

use crate::diagnostic::{Class, UPGRADE};
use crate::model::{Definition, Extension};
use crate::{Code, Diagnostic, Document, Fault, Kind, Origin, Severity, Unit};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct UnitId(usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(usize);

/// A type, function or repository.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct DefId(usize);

impl DefId {
    /// Below [`Program::definition_count`], for tables with a slot per definition.
    pub fn index(self) -> usize {
        self.0
    }
}

pub struct File {
    pub unit: UnitId,
    pub path: String,
    pub document: Arc<Document>,
    /// What each of the document's imports led to.
    pub imports: Vec<Imported>,
    /// The file through which this one was first reached.
    pub importer: Option<FileId>,
    pub is_root: bool,
    first_definition: usize,
    leans: AtomicBool,
}

impl File {
    /// Whether something that was said of it depends on files that it does not import.
    pub(crate) fn leans(&self) -> bool {
        self.leans.load(Ordering::Relaxed)
    }

    pub(crate) fn note_leaning(&self) {
        self.leans.store(true, Ordering::Relaxed);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Imported {
    File(FileId),
    /// A profile that the processor has built in.
    Provided,
    Failed,
}

impl Imported {
    pub fn file(&self) -> Option<FileId> {
        match self {
            Self::File(file) => Some(*file),
            _ => None,
        }
    }
}

pub struct Program {
    units: Vec<Arc<Unit>>,
    /// The entry file of each unit that was entered through it.
    entries: Vec<Option<FileId>>,
    roots: Vec<FileId>,
    normative: Option<FileId>,
    extension: Option<Extension>,
    files: Vec<File>,
    definition_files: Vec<FileId>,
    names: names::Names,
    hierarchy: hierarchy::Hierarchy,
    /// Faults of imports and of derivation.
    faults: Vec<(FileId, Fault)>,
    weight: u64,
    is_over_limits: bool,
    pub(crate) effective: crate::effective::Built,
}

impl Program {
    /// About how many bytes of memory it takes. If that is past the limit, the load stopped there.
    pub fn weight(&self) -> u64 {
        self.weight
    }

    /// Whether the load may have stopped at a limit.
    pub fn is_over_limits(&self) -> bool {
        self.is_over_limits
    }

    /// The entry file of the first root.
    pub fn root(&self) -> FileId {
        FileId(0)
    }

    pub fn roots(&self) -> &[FileId] {
        &self.roots
    }

    /// The root unit's entry, and then its [other templates](Unit::others).
    pub fn starts(&self) -> impl Iterator<Item = FileId> {
        self.roots.iter().copied().filter(|file| self.file(*file).unit == self.root_unit())
    }

    /// The dialect of the processor that it needs, if a file is in one.
    pub fn extension(&self) -> Option<Extension> {
        self.extension
    }

    pub fn root_unit(&self) -> UnitId {
        UnitId(0)
    }

    pub fn units(&self) -> impl Iterator<Item = UnitId> + use<> {
        (0..self.units.len()).map(UnitId)
    }

    pub fn unit(&self, unit: UnitId) -> &Arc<Unit> {
        &self.units[unit.0]
    }

    pub fn entry(&self, unit: UnitId) -> Option<FileId> {
        self.entries[unit.0]
    }

    pub fn unit_of(&self, file: FileId) -> &Arc<Unit> {
        self.unit(self.file(file).unit)
    }

    /// `NAME:VERSION` for a release, else the `profile` that the unit's entry declares, else its path.
    pub fn unit_name(&self, unit: UnitId) -> String {
        let declared =
            || self.document(self.entry(unit)?).profile.as_ref().map(ToString::to_string);
        let unit = self.unit(unit);
        match &unit.origin {
            Origin::Release { name, version } => format!("{name}:{version}"),
            Origin::Normative => "the TOSCA Simple Profile".to_owned(),
            _ => declared().unwrap_or_else(|| format!("{}{}", unit.label, unit.entry)),
        }
    }

    pub fn files(&self) -> impl Iterator<Item = FileId> + use<> {
        (0..self.files.len()).map(FileId)
    }

    pub fn files_of(&self, unit: UnitId) -> impl Iterator<Item = FileId> {
        self.files().filter(move |file| self.file(*file).unit == unit)
    }

    /// Those that lost lines to a syntax error.
    pub(crate) fn damaged_files(&self) -> impl Iterator<Item = FileId> {
        self.files().filter(|file| !self.document(*file).yaml.skipped.is_empty())
    }

    pub fn file(&self, file: FileId) -> &File {
        &self.files[file.0]
    }

    /// The root unit's file at `path`, if the entry leads to it.
    pub fn file_at(&self, path: &str) -> Option<FileId> {
        self.files_of(self.root_unit()).find(|file| self.file(*file).path == path)
    }

    pub fn document(&self, file: FileId) -> &Document {
        &self.file(file).document
    }

    /// The file's name as the user knows it.
    pub fn file_name(&self, file: FileId) -> String {
        self.unit_of(file).name_of(&self.file(file).path)
    }

    pub fn definition_count(&self) -> usize {
        self.definition_files.len()
    }

    pub fn definitions(&self) -> impl Iterator<Item = DefId> + use<> {
        (0..self.definition_count()).map(DefId)
    }

    pub fn definitions_in(&self, file: FileId) -> impl Iterator<Item = DefId> + use<> {
        let file = self.file(file);
        (file.first_definition..file.first_definition + file.document.definitions.len()).map(DefId)
    }

    pub fn definitions_of(&self, unit: UnitId) -> impl Iterator<Item = DefId> {
        self.files_of(unit).flat_map(|file| self.definitions_in(file))
    }

    pub fn definition(&self, id: DefId) -> &Definition {
        let file = self.file(self.file_of(id));
        &file.document.definitions[id.0 - file.first_definition]
    }

    pub fn file_of(&self, id: DefId) -> FileId {
        self.definition_files[id.0]
    }

    /// The unit that holds the definition.
    pub fn home(&self, id: DefId) -> UnitId {
        self.file(self.file_of(id)).unit
    }

    pub fn kind(&self, id: DefId) -> Kind {
        self.definition(id).kind
    }

    /// `FILE:LINE` of a definition.
    pub fn place_of(&self, id: DefId) -> String {
        let file = self.file_of(id);
        format!(
            "{}:{}",
            self.file_name(file),
            self.document(file).lines().line(self.definition(id).name.span.start)
        )
    }

    /// The files from a root down to `file`.
    pub fn import_chain(&self, file: FileId) -> Vec<FileId> {
        let mut chain: Vec<FileId> =
            std::iter::successors(Some(file), |file| self.file(*file).importer).collect();
        chain.reverse();
        chain
    }

    pub fn load_faults(&self) -> &[(FileId, Fault)] {
        &self.faults
    }

    pub fn diagnose(&self, file: FileId, mut fault: Fault) -> Diagnostic {
        if fault.code == Code::LegacyForm {
            let help = fault.help.iter().map(String::as_str).chain([UPGRADE]);
            fault.help = Some(Vec::from_iter(help).join("; "));
        }
        let severity =
            if fault.code.class() == Class::Error { Severity::Error } else { Severity::Warning };
        Diagnostic {
            severity,
            file: self.file_name(file),
            document: self.file(file).document.clone(),
            fault,
        }
    }
}
