//! The files that have been parsed, so that none is parsed twice.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use crate::Document;

#[derive(Default)]
pub(crate) struct Slot {
    pub document: OnceLock<Arc<Document>>,
    /// Held while the file is parsed, so that other threads wait for the result.
    pub parsing: Mutex<()>,
}

/// The parsed files of one disk or archive, seen from one of its folders.
#[derive(Clone, Default)]
pub struct Parsed {
    slots: Arc<Mutex<HashMap<PathBuf, Arc<Slot>>>>,
    folder: PathBuf,
}

impl Parsed {
    /// The same files, seen from `folder`, in which no part is a link.
    pub fn within(&self, folder: impl AsRef<Path>) -> Self {
        Self { slots: self.slots.clone(), folder: self.folder.join(folder) }
    }

    pub(crate) fn slot(&self, path: &str) -> Arc<Slot> {
        let key = self.key(path);
        self.slots.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default().clone()
    }

    pub(crate) fn get(&self, path: &str) -> Option<Arc<Document>> {
        let key = self.key(path);
        self.slots.lock().unwrap_or_else(PoisonError::into_inner).get(&key)?.document.get().cloned()
    }

    fn key(&self, mut path: &str) -> PathBuf {
        let mut folder = &*self.folder;
        while let Some((rest, above)) = path.strip_prefix("../").zip(folder.parent()) {
            (path, folder) = (rest, above);
        }
        folder.join(path)
    }
}
