//! A unit is one package's worth of files: a folder, an archive or a remote host.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use bytes::Bytes;

use crate::{Document, FileError, Files, Limits, path};

/// Where a unit's files come from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    /// Sources that someone is working on.
    Sources,
    /// A built package, which passed its checks when it was made.
    Release { name: String, version: String },
    /// A host, reached through a URL import.
    Remote(url::Url),
    /// The normative types of TOSCA 1.x.
    Normative,
}

type Slot = OnceLock<Result<Arc<Document>, FileError>>;

pub struct Unit {
    pub origin: Origin,
    /// What diagnostics put before a file's path, such as `profiles/core/`.
    pub label: String,
    pub entry: String,
    /// Substitution templates, which are loaded with the entry if this unit is a program's root.
    pub others: Vec<String>,
    pub files: Arc<dyn Files>,
    /// The version that each versionless `profile:` import of a release stands for.
    pub pins: BTreeMap<String, String>,
    /// Its TOSCA comes from files that have passed the limits, so it is not held to them again.
    pub(crate) has_passed_limits: bool,
    slots: Mutex<BTreeMap<String, Arc<Slot>>>,
    /// Of the files that have been parsed.
    yaml_entries: AtomicUsize,
}

impl Unit {
    pub fn new(
        origin: Origin,
        label: impl Into<String>,
        entry: impl Into<String>,
        files: Arc<dyn Files>,
    ) -> Self {
        Self {
            origin,
            label: label.into(),
            entry: entry.into(),
            others: Vec::new(),
            files,
            pins: BTreeMap::new(),
            has_passed_limits: false,
            slots: Mutex::default(),
            yaml_entries: AtomicUsize::new(0),
        }
    }

    /// The file at `path`, parsed once however many programs and threads use it.
    pub fn document(&self, path: &str, limits: &Limits) -> Result<Arc<Document>, FileError> {
        if let Some(document) = self.parsed(path) {
            return Ok(document);
        }
        let limits = &if self.has_passed_limits { Limits::lifted() } else { *limits };
        if self.files.size(path).is_some_and(|size| size > limits.yaml_bytes as u64) {
            return Ok(Arc::new(Document::too_large(limits)));
        }
        let slot = self.slots().entry(path.to_owned()).or_default().clone();
        slot.get_or_init(|| Ok(Arc::new(self.parse(self.files.read(path)?, limits)))).clone()
    }

    /// A file that was parsed is not read again, so what is packed is what was checked.
    pub fn read(&self, path: &str) -> Result<Bytes, FileError> {
        let known = self.parsed(path).and_then(|document| document.bytes.clone());
        known.map_or_else(|| self.files.read(path), Ok)
    }

    fn parse(&self, bytes: Bytes, limits: &Limits) -> Document {
        let limit = limits.yaml_entries;
        if !matches!(self.origin, Origin::Release { .. }) || limit == usize::MAX {
            return Document::parse(bytes, limits);
        }
        let fits =
            |entries| self.yaml_entries.fetch_add(entries, Ordering::Relaxed) + entries <= limit;
        let document = fits(count_entries(&bytes)).then(|| Document::parse(bytes, limits));
        // A file that its own aliases put over the limit has been refused already.
        let aliased = |document: &Document| {
            if document.yaml.root.is_null() { 0 } else { document.yaml.alias_nodes }
        };
        document.filter(|document| fits(aliased(document))).unwrap_or_else(|| {
            Document::over_limit(format!(
                "with this file, the package has more than the limit of {limit} YAML entries"
            ))
        })
    }

    pub fn find(&self, from: &str, location: &str) -> Option<String> {
        path::find(&*self.files, from, location)
    }

    /// Spares a second parse of a file that the caller has parsed already.
    pub fn remember(&self, path: &str, document: Arc<Document>) {
        self.slots().insert(path.to_owned(), Arc::new(Ok(document).into()));
    }

    /// A copy of this unit, in which `documents` take the place of those files.
    pub fn with_documents(&self, documents: Vec<(String, Arc<Document>)>) -> Self {
        let copy = Self {
            others: self.others.clone(),
            pins: self.pins.clone(),
            has_passed_limits: self.has_passed_limits,
            slots: Mutex::new(self.slots().clone()),
            ..Self::new(self.origin.clone(), &self.label, &self.entry, self.files.clone())
        };
        documents.into_iter().for_each(|(path, document)| copy.remember(&path, document));
        copy
    }

    /// A copy with another entry, which shares what has been parsed so far.
    pub fn with_entry(&self, entry: String) -> Self {
        Self { entry, ..self.with_documents(Vec::new()) }
    }

    pub fn with_others(&self, others: Vec<String>) -> Self {
        Self { others, ..self.with_documents(Vec::new()) }
    }

    /// The files under `folder` that have been parsed.
    pub fn parsed_within(&self, folder: &str) -> Vec<(String, Arc<Document>)> {
        path::below(&self.slots(), folder)
            .filter_map(|(path, slot)| Some((path.clone(), slot.get()?.clone().ok()?)))
            .collect()
    }

    fn parsed(&self, path: &str) -> Option<Arc<Document>> {
        self.slots().get(path)?.get()?.clone().ok()
    }

    fn slots(&self) -> MutexGuard<'_, BTreeMap<String, Arc<Slot>>> {
        self.slots.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Goes by punctuation alone, so that a file can be refused before it takes any memory.
fn count_entries(yaml: &[u8]) -> usize {
    // In UTF-16 a zero byte follows, in place of the space.
    let starts_entry = |(byte, next): &(&u8, &u8)| {
        matches!(byte, b',' | b'[' | b'{') | (matches!(byte, b':' | b'-' | b'?') & (**next <= b' '))
    };
    yaml.iter().zip(yaml.iter().skip(1)).filter(starts_entry).count()
}
