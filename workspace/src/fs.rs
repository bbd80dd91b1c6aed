//! Changes files so that neither a crash nor a second process loses anything.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::{IoContext, Result};

fn parent(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// `None` if there is no such file.
pub fn read_if_present(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        read => read.map(Some).cannot("read", path),
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Readers {
    Owner,
    /// Those who could read the file before, or else whoever the umask allows.
    Usual,
}

/// A complete file beside `path`, ready to be renamed into place.
pub fn stage(path: &Path, bytes: &[u8], readers: Readers) -> io::Result<NamedTempFile> {
    fs::create_dir_all(parent(path))?;
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    if readers == Readers::Usual {
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    }
    let mut file = builder.prefix(".toscapkg-").tempfile_in(parent(path))?;
    if let (Readers::Usual, Ok(old)) = (readers, fs::metadata(path)) {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.write_all(bytes).map(|()| file)
}

/// Replaces the file in one step, and durably. If `path` is a link, it replaces the link's target.
pub fn replace(path: &Path, bytes: &[u8], readers: Readers) -> Result {
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let write = || {
        let file = stage(&target, bytes, readers)?;
        file.as_file().sync_all()?;
        file.persist(&target).map(drop).map_err(|error| error.error)
    };
    write().cannot("write", path)
}

/// Keeps other toscapkg processes from changing a folder's files, until it is dropped.
pub struct FolderLock {
    path: PathBuf,
    file: File,
}

impl FolderLock {
    pub fn acquire(folder: &Path) -> Result<Self> {
        let path = folder.join(".toscapkg-lock");
        let acquire = || loop {
            fs::create_dir_all(folder)?;
            let file = File::options().write(true).create(true).truncate(false).open(&path)?;
            // Some network file systems have no locks, and one process must still work there.
            file.lock().ok();
            // The last holder removes its file and then marks it, so a marked one is no longer the lock.
            if file.metadata()?.len() == 0 {
                return Ok(file);
            }
            if fs::metadata(&path).is_ok_and(|present| present.len() > 0) {
                fs::remove_file(&path)?;
            }
        };
        let file = acquire().cannot("write in", folder)?;
        Ok(Self { path, file })
    }

    /// Locks the folder that holds `file`.
    pub fn around(file: &Path) -> Result<Self> {
        Self::acquire(parent(file))
    }
}

impl Drop for FolderLock {
    fn drop(&mut self) {
        if fs::remove_file(&self.path).is_ok() {
            self.file.set_len(1).ok();
        }
    }
}
