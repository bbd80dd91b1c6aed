//! Changes a registry's folder one whole file at a time, and notes what an interrupted run leaves behind.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use package::ReleaseId;

use crate::fs::{FolderLock, read_if_present};
use crate::{IoContext, OUTPUT_RECORD, Result};

/// Holds the files that are being written, and the journal. It is gone when a run has ended well.
const WORK: &str = ".toscapkg-work";
/// The releases whose files may be there though the index does not list them.
const JOURNAL: &str = "journal";

pub struct Disk {
    path: PathBuf,
    _lock: FolderLock,
}

fn unless_absent(result: io::Result<()>) -> io::Result<()> {
    result.or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

impl Disk {
    /// Waits for any other run to end.
    pub fn lock(path: &Path) -> Result<Self> {
        Ok(Self { _lock: FolderLock::acquire(path)?, path: path.to_owned() })
    }

    /// `None` unless the last run was interrupted.
    pub fn journal(folder: &Path) -> Result<Option<Vec<ReleaseId>>> {
        let ids = |bytes: Vec<u8>| {
            String::from_utf8_lossy(&bytes).lines().filter_map(|line| line.parse().ok()).collect()
        };
        Ok(read_if_present(&folder.join(WORK).join(JOURNAL))?.map(ids))
    }

    /// Comes before any write. `new` is a release that is about to get files.
    pub fn begin(&self, new: Option<&ReleaseId>) -> Result {
        let work = self.path.join(WORK);
        let note = || {
            if !work.join(JOURNAL).exists() {
                fs::create_dir_all(&work)?;
                fs::write(work.join(".gitignore"), "*\n")?;
            }
            let mut journal = File::options().create(true).append(true).open(work.join(JOURNAL))?;
            new.map_or(Ok(()), |id| journal.write_all(format!("{id}\n").as_bytes()))
        };
        note().cannot("write in", &self.path)?;
        self.mark_as_output("")
    }

    /// Keeps a search for sources out of `folder`, which is empty or ends in a slash.
    pub fn mark_as_output(&self, folder: &str) -> Result {
        let path = format!("{folder}{OUTPUT_RECORD}");
        if self.path.join(&path).exists() { Ok(()) } else { self.write(&path, b"") }
    }

    pub fn end(&self) -> Result {
        self.remove(WORK)
    }

    /// A file that has these bytes already is not touched.
    pub fn write(&self, path: &str, bytes: &[u8]) -> Result {
        self.replace(path, bytes, |_| Ok(()))
    }

    /// For the index and the archives, which cannot be made again after a power cut.
    pub fn write_durably(&self, path: &str, bytes: &[u8]) -> Result {
        self.replace(path, bytes, File::sync_all)
    }

    fn replace(&self, path: &str, bytes: &[u8], finish: fn(&File) -> io::Result<()>) -> Result {
        let target = self.path.join(path);
        if has_bytes(&target, bytes) {
            return Ok(());
        }
        let write = || {
            let mut file = crate::fs::stage(
                &self.path.join(WORK).join("file"),
                bytes,
                crate::fs::Readers::Usual,
            )?;
            finish(file.as_file_mut())?;
            target.parent().map_or(Ok(()), fs::create_dir_all)?;
            file.persist(&target).map(drop).map_err(|error| error.error)
        };
        write().cannot("write", &target)
    }

    /// Removes a file or a folder, and then the folders above it that are empty.
    pub fn remove(&self, path: &str) -> Result {
        let target = self.path.join(path);
        let removed =
            if target.is_dir() { fs::remove_dir_all(&target) } else { fs::remove_file(&target) };
        let was_there = removed.is_ok();
        unless_absent(removed).cannot("remove", &target)?;
        let above = target.ancestors().skip(1).take(path.matches('/').count());
        above.filter(|_| was_there).try_for_each(fs::remove_dir).ok();
        Ok(())
    }

    /// Removes all that is directly in `folder` and is not named in `kept`.
    pub fn retain(&self, folder: &str, kept: &BTreeSet<String>) -> Result {
        let entries = fs::read_dir(self.path.join(folder)).into_iter().flatten().flatten();
        let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
        let others: Vec<String> = names.filter(|name| !kept.contains(name)).collect();
        others.iter().try_for_each(|name| self.remove(&format!("{folder}/{name}")))
    }

    /// Keeps Jekyll from leaving files out, and git from changing their line ends.
    pub fn prepare_for_hosts(&self) -> Result {
        const NAME: &str = ".gitattributes";
        let mut text = read_if_present(&self.path.join(NAME))?.unwrap_or_default();
        for pattern in ["/index.json", "/index/**", "/packages/**", "/import/**", "/flat/**"] {
            let line = format!("{pattern} -text");
            if !String::from_utf8_lossy(&text).lines().any(|present| present == line) {
                text.extend(text.last().is_some_and(|last| *last != b'\n').then_some(b'\n'));
                text.extend(line.bytes().chain([b'\n']));
            }
        }
        self.write(NAME, &text).and_then(|()| self.write(".nojekyll", b""))
    }
}

pub fn has_bytes(path: &Path, bytes: &[u8]) -> bool {
    fs::metadata(path).is_ok_and(|present| present.len() == bytes.len() as u64)
        && fs::read(path).is_ok_and(|present| present == bytes)
}
