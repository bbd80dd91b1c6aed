//! A lock file on disk.

use std::path::{Path, PathBuf};

use package::Processor;
use package::lock::{Lock, LockedClosure};

use crate::fs::{self, FolderLock, Readers};
use crate::{Error, Result};

pub struct LockFile {
    pub path: PathBuf,
    /// Empty if there is no file.
    pub lock: Lock,
    /// The file as it is on disk.
    pub bytes: Option<Vec<u8>>,
}

impl LockFile {
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = fs::read_if_present(path)?;
        let lock = bytes.as_deref().map(Lock::parse).transpose();
        let lock = lock.map_err(|error| Error::from(error).about(path.display()))?;
        Ok(Self { path: path.to_owned(), lock: lock.unwrap_or_default(), bytes })
    }

    /// The file with `closure` for `processor`. Its bytes stay as they are if it says that already.
    pub fn with(&self, processor: &Processor, closure: &LockedClosure) -> Vec<u8> {
        let old = self.bytes.as_deref().unwrap_or_default();
        if self.lock.closures.get(processor) == Some(closure) {
            return old.to_vec();
        }
        let mut lock = self.lock.clone();
        lock.closures.insert(processor.clone(), closure.clone());
        let line_end = if old.contains(&b'\r') { "\r\n" } else { "\n" };
        lock.render().replace('\n', line_end).into_bytes()
    }

    /// Records `closure`. The file is read again, since a link for another processor may have
    /// changed it.
    pub fn update(&self, processor: &Processor, closure: &LockedClosure) -> Result {
        if self.lock.closures.get(processor) == Some(closure) {
            return Ok(());
        }
        let _held = FolderLock::around(&self.path)?;
        fs::replace(&self.path, &Self::read(&self.path)?.with(processor, closure), Readers::Usual)
    }
}
