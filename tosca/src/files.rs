//! How the language reads a package's files without doing I/O itself.

use std::collections::BTreeMap;

use bytes::Bytes;

use crate::path;

#[derive(Clone, Debug, thiserror::Error)]
pub enum FileError {
    #[error("no such file")]
    Missing,
    #[error("{0}")]
    Unreadable(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listed {
    pub path: String,
    pub executable: bool,
}

/// Files by their [package path](crate::path).
pub trait Files: Send + Sync {
    fn read(&self, path: &str) -> Result<Bytes, FileError>;

    /// A file's size, where that is known without reading it.
    fn size(&self, _path: &str) -> Option<u64> {
        None
    }

    /// The one name of the file or folder at `path`, or `None` if there is none.
    fn locate(&self, path: &str) -> Option<String>;

    /// Whether the way to `path` passes a symbolic link.
    fn passes_link(&self, _path: &str) -> bool {
        false
    }

    /// The paths of the files in `folder`, for suggestions.
    fn neighbours(&self, _folder: &str) -> Vec<String> {
        Vec::new()
    }

    /// The files that may be packed: the one at `path`, or those at any depth under it.
    fn list(&self, _path: &str) -> Result<Vec<Listed>, FileError> {
        Ok(Vec::new())
    }

    /// As [`list`](Self::list), but also if an ignore file excludes `path`, as it does a build's output.
    fn list_even_ignored(&self, path: &str) -> Result<Vec<Listed>, FileError> {
        self.list(path)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Blob {
    pub bytes: Bytes,
    pub executable: bool,
}

impl Blob {
    pub fn new(bytes: impl Into<Bytes>) -> Self {
        Self { bytes: bytes.into(), executable: false }
    }
}

#[derive(Clone, Debug, Default)]
pub struct MemoryFiles(pub BTreeMap<String, Blob>);

impl<P: Into<String>, B: Into<Bytes>> FromIterator<(P, B)> for MemoryFiles {
    fn from_iter<I: IntoIterator<Item = (P, B)>>(files: I) -> Self {
        Self(files.into_iter().map(|(path, bytes)| (path.into(), Blob::new(bytes))).collect())
    }
}

impl MemoryFiles {
    /// Everything that `files` lists.
    pub fn copy_of(files: &dyn Files) -> Result<Self, FileError> {
        let read = |Listed { path, executable }| {
            files.read(&path).map(|bytes| (path, Blob { bytes, executable }))
        };
        files.list("")?.into_iter().map(read).collect::<Result<_, _>>().map(Self)
    }

    /// Sets a file's bytes, and keeps its run bit if it was there.
    pub fn write(&mut self, path: &str, bytes: impl Into<Bytes>) {
        self.0.entry(path.to_owned()).or_default().bytes = bytes.into();
    }
}

impl Files for MemoryFiles {
    fn read(&self, path: &str) -> Result<Bytes, FileError> {
        self.0.get(path).map(|blob| blob.bytes.clone()).ok_or(FileError::Missing)
    }

    fn locate(&self, path: &str) -> Option<String> {
        path::locate_in(&self.0, path)
    }

    fn neighbours(&self, folder: &str) -> Vec<String> {
        path::neighbours_in(&self.0, folder)
    }

    fn list(&self, path: &str) -> Result<Vec<Listed>, FileError> {
        let found = self.0.get_key_value(path).into_iter().chain(path::below(&self.0, path));
        Ok(found
            .map(|(path, blob)| Listed { path: path.clone(), executable: blob.executable })
            .collect())
    }
}
