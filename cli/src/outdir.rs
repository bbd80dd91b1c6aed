//! Writes a command's output folder: all of it or none, and never over a file that is not ours.
//!
//! Files are written aside first, so a full disk or Ctrl-C leaves the folder as it was. If the process
//! is killed while it moves them, the record lists the old files and the new, and the next run finishes.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, Write};
use std::path::{Component, Path};

use package::Digest;
use package::lock::Lock;
use tosca::{Blob, MemoryFiles};
use workspace::OUTPUT_RECORD;
use workspace::fs::FolderLock;

use crate::failure::{Failure, IoContext, Outcome};
use crate::interrupt;

const STAGE: &str = ".toscapkg-stage";

/// What may happen to files that are in the folder already.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Existing {
    /// Those that an earlier run wrote, and nobody changed since, are replaced or removed.
    ReplaceOwn,
    /// None is touched: the folder is the user's to edit.
    Keep,
    /// Those of the same name are replaced.
    Replace,
}

/// The files that we wrote in a folder, by path.
type Record = BTreeMap<String, Digest>;

pub fn write(folder: &Path, files: MemoryFiles, existing: Existing) -> Outcome {
    if let Some(path) = files.0.keys().find(|path| !stays_inside(path)) {
        return Err(Failure::input(format!("`{path}` would lie outside `{}`", folder.display())));
    }
    let is_missing = |above: &&Path| !above.as_os_str().is_empty() && !above.exists();
    let created: Vec<&Path> = folder.ancestors().take_while(is_missing).collect();
    interrupt::defer(|| {
        let held = FolderLock::acquire(folder)?;
        let written = write_locked(folder, &files, existing);
        fs::remove_dir_all(folder.join(STAGE)).ok();
        drop(held);
        if written.is_err() {
            created.into_iter().try_for_each(fs::remove_dir).ok();
        }
        written
    })
}

fn write_locked(folder: &Path, files: &MemoryFiles, existing: Existing) -> Outcome {
    let old = if existing == Existing::ReplaceOwn { own_files(folder) } else { Record::new() };
    let new =
        if existing == Existing::Replace { Record::new() } else { claim(folder, files, &old)? };
    let (stage, record) = (folder.join(STAGE), folder.join(OUTPUT_RECORD));
    // A run that was killed has left its stage.
    fs::remove_dir_all(&stage).ok();
    fs::create_dir(&stage).cannot("write in", folder)?;
    for (path, blob) in &files.0 {
        write_file(&stage.join(path), blob).cannot("write", &folder.join(path))?;
        if interrupt::is_pending() {
            return Err(Failure::environment("interrupted"));
        }
    }
    if existing != Existing::ReplaceOwn {
        return Ok(move_into(&stage, folder).cannot("write in", folder)?);
    }
    let write_record = |entries: BTreeSet<(&String, &Digest)>| {
        let line = |(path, digest): (_, &Digest)| format!("{}  {path}\n", digest.hex());
        let staged = stage.join(OUTPUT_RECORD);
        fs::write(&staged, entries.into_iter().map(line).collect::<String>())
            .and_then(|()| fs::rename(&staged, &record))
            .cannot("write", &record)
    };
    write_record(old.iter().chain(&new).collect())?;
    for path in old.keys().filter(|path| !files.0.contains_key(*path)) {
        let path = folder.join(path);
        fs::remove_file(&path).cannot("remove", &path)?;
        // Only an empty folder can be removed, so this stops at the first that is in use.
        let mut above = path.ancestors().skip(1).take_while(|above| *above != folder);
        above.try_for_each(fs::remove_dir).ok();
    }
    move_into(&stage, folder).cannot("write in", folder)?;
    Ok(write_record(new.iter().collect())?)
}

/// The files that are ours once they are written. Fails if a file of the user's is in the way.
fn claim(folder: &Path, files: &MemoryFiles, own: &Record) -> Outcome<Record> {
    let (mut claimed, mut in_the_way) = (Record::new(), Vec::new());
    for (path, blob) in &files.0 {
        let digest = Digest::of(&blob.bytes);
        let is_free =
            || fs::symlink_metadata(folder.join(path)).is_err() && !passes_link(folder, path);
        // The user edits or copies in the lock file, and it has been read by now.
        if path == Lock::FILE_NAME || own.contains_key(path) || is_free() {
            claimed.insert(path.clone(), digest);
        // A file of the user's that equals ours stays theirs, so that it is never removed.
        } else if digest_on_disk(folder, path) != Some(digest) {
            in_the_way.push(path.clone());
        }
    }
    if in_the_way.is_empty() {
        return Ok(claimed);
    }
    let message =
        format!("`{}` has other files of these names, which may be your work", folder.display());
    Err(Failure::input(message)
        .details(in_the_way)
        .hint("move them away, or choose another folder; nothing was written"))
}

fn stays_inside(path: &str) -> bool {
    Path::new(path).components().all(|part| matches!(part, Component::Normal(_)))
}

fn digest_on_disk(folder: &Path, path: &str) -> Option<Digest> {
    fs::read(folder.join(path)).ok().filter(|_| !passes_link(folder, path)).map(Digest::of)
}

/// The recorded files that are still as they were written.
fn own_files(folder: &Path) -> Record {
    let text = fs::read_to_string(folder.join(OUTPUT_RECORD)).unwrap_or_default();
    let entries = text.lines().filter_map(|line| line.split_once("  "));
    entries
        // Under another spelling, a file that is about to be written would count as stale.
        .filter(|(_, path)| stays_inside(path) && tosca::path::join("", path) == *path)
        .filter_map(|(digest, path)| Some((path.to_owned(), Digest::from_hex(digest).ok()?)))
        .filter(|(path, digest)| digest_on_disk(folder, path) == Some(*digest))
        .collect()
}

/// Whether writing there would follow a link, or need a folder where a file is.
fn passes_link(folder: &Path, path: &str) -> bool {
    let kind = |path: &str| {
        fs::symlink_metadata(folder.join(path)).ok().map(|metadata| metadata.file_type())
    };
    let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]);
    kind(path).is_some_and(|kind| kind.is_symlink())
        || folders.any(|above| kind(above).is_some_and(|kind| !kind.is_dir()))
}

/// Moves what is in the folder `from`. A folder that `to` lacks moves as a whole.
fn move_into(from: &Path, to: &Path) -> io::Result<()> {
    for entry in fs::read_dir(from)?.collect::<io::Result<Vec<_>>>()? {
        let target = to.join(entry.file_name());
        if entry.file_type()?.is_dir() && target.is_dir() {
            move_into(&entry.path(), &target)?;
        } else {
            fs::rename(entry.path(), target)?;
        }
    }
    Ok(())
}

fn write_file(path: &Path, blob: &Blob) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mut options = fs::OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(
        &mut options,
        if blob.executable { 0o777 } else { 0o666 },
    );
    options.write(true).create_new(true).open(path)?.write_all(&blob.bytes)
}
