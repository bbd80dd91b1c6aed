//! A unit is one package's worth of files: a folder, an archive or a remote host.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use bytes::Bytes;
use rustc_hash::FxHashMap;

use crate::{Document, Limits, path};

#[derive(Clone, Debug, thiserror::Error)]
pub enum FileError {
    #[error("no such file")]
    Missing,
    #[error("{0}")]
    Unreadable(String),
}

/// Files by their [package path](crate::path).
pub trait Files: Send + Sync {
    fn read(&self, path: &str) -> Result<Bytes, FileError>;

    /// The one name of the file or folder at `path`, or `None` if there is none.
    fn locate(&self, path: &str) -> Option<String>;

    /// The paths of the files in `folder`, for suggestions.
    fn neighbours(&self, _folder: &str) -> Vec<String> {
        Vec::new()
    }
}

#[derive(Clone, Default)]
pub struct MemoryFiles(pub BTreeMap<String, Bytes>);

impl<P: Into<String>, B: Into<Bytes>> FromIterator<(P, B)> for MemoryFiles {
    fn from_iter<I: IntoIterator<Item = (P, B)>>(files: I) -> Self {
        Self(files.into_iter().map(|(path, bytes)| (path.into(), bytes.into())).collect())
    }
}

impl Files for MemoryFiles {
    fn read(&self, path: &str) -> Result<Bytes, FileError> {
        self.0.get(path).cloned().ok_or(FileError::Missing)
    }

    fn locate(&self, path: &str) -> Option<String> {
        path::locate_in(&self.0, path)
    }

    fn neighbours(&self, folder: &str) -> Vec<String> {
        path::neighbours_in(&self.0, folder)
    }
}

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

pub struct Unit {
    pub origin: Origin,
    /// What diagnostics put before a file's path, such as `profiles/core/`.
    pub label: String,
    pub entry: String,
    pub files: Arc<dyn Files>,
    /// The version that each versionless `profile:` import of a release stands for.
    pub pins: BTreeMap<String, String>,
    documents: Mutex<FxHashMap<String, Arc<Document>>>,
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
            files,
            pins: BTreeMap::new(),
            documents: Mutex::default(),
        }
    }

    /// The file at `path`, parsed once however many programs use it.
    pub fn document(&self, path: &str, limits: &Limits) -> Result<Arc<Document>, FileError> {
        if let Some(document) = self.parsed().get(path) {
            return Ok(document.clone());
        }
        let document = Arc::new(Document::parse(&self.files.read(path)?, limits));
        Ok(self.parsed().entry(path.to_owned()).or_insert(document).clone())
    }

    /// The path that `location` means in the file `from`: beside that file, or else under the root.
    pub fn find(&self, from: &str, location: &str) -> Option<String> {
        let at = |from, location: &str| self.files.locate(&path::join(from, location));
        at(from, location)
            .or_else(|| location.contains('%').then(|| at(from, &path::url_decode(location)))?)
            .or_else(|| from.contains('/').then(|| at("", location))?)
    }

    /// Spares a second parse of a file that the caller has parsed already.
    pub fn remember(&self, path: &str, document: Arc<Document>) {
        self.parsed().insert(path.to_owned(), document);
    }

    fn parsed(&self) -> std::sync::MutexGuard<'_, FxHashMap<String, Arc<Document>>> {
        self.documents.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
