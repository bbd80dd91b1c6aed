//! Writes a command's output folder: all of it or none, and never over a file that is not ours.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Component, Path, PathBuf};

use package::Digest;
use tosca::{Blob, MemoryFiles};

use crate::failure::{Failure, IoContext, Outcome};

/// Lists each file that we wrote in a folder, with its hash.
pub const RECORD: &str = ".toscapkg-written";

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

pub fn write(folder: &Path, mut files: MemoryFiles, existing: Existing) -> Outcome {
    if let Some(path) = files.0.keys().find(|path| !stays_inside(path)) {
        return Err(Failure::input(format!("`{path}` would lie outside `{}`", folder.display())));
    }
    if existing == Existing::Replace {
        return install(folder, &files);
    }
    let recorded =
        if existing == Existing::ReplaceOwn { read_record(folder) } else { BTreeMap::new() };
    let on_disk = |path: &str| {
        fs::read(folder.join(path)).ok().filter(|_| !passes_link(folder, path)).map(Digest::of)
    };
    let is_ours =
        |path: &str| recorded.get(path).is_some_and(|digest| on_disk(path) == Some(*digest));
    let digests: BTreeMap<String, Digest> =
        files.0.iter().map(|(path, blob)| (path.clone(), Digest::of(&blob.bytes))).collect();
    if folder.exists() {
        let is_taken = |path: &str| {
            fs::symlink_metadata(folder.join(path)).is_ok() || passes_link(folder, path)
        };
        // The user edits or copies in the lock file, and it has been read by now.
        let is_in_the_way = |path: &str| {
            path != package::lock::Lock::FILE_NAME
                && is_taken(path)
                && !is_ours(path)
                && on_disk(path) != digests.get(path).copied()
        };
        let in_the_way: Vec<String> =
            files.0.keys().filter(|path| is_in_the_way(path)).cloned().collect();
        if !in_the_way.is_empty() {
            let message = format!(
                "`{}` has files that toscapkg did not write, or that were changed since",
                folder.display()
            );
            return Err(Failure::input(message)
                .details(in_the_way)
                .hint("move them away, or choose another folder; nothing was written"));
        }
    }
    let stale: Vec<&String> =
        recorded.keys().filter(|path| !files.0.contains_key(*path) && is_ours(path)).collect();
    if existing == Existing::ReplaceOwn {
        // A file of the user's that happens to equal ours is still theirs, and must never be removed.
        let is_own = |path: &str| {
            path == package::lock::Lock::FILE_NAME || is_ours(path) || !folder.join(path).exists()
        };
        let own = digests.iter().filter(|(path, _)| is_own(path));
        let record: String =
            own.map(|(path, digest)| format!("{}  {path}\n", digest.hex())).collect();
        files.write(RECORD, record);
    }
    install(folder, &files)?;
    for path in stale {
        let path = folder.join(path);
        fs::remove_file(&path).cannot("remove", &path)?;
        // Only an empty folder can be removed, so this stops at the first that is in use.
        path.ancestors()
            .skip(1)
            .take_while(|ancestor| *ancestor != folder)
            .try_for_each(fs::remove_dir)
            .ok();
    }
    Ok(())
}

fn stays_inside(path: &str) -> bool {
    Path::new(path).components().all(|part| matches!(part, Component::Normal(_)))
}

fn read_record(folder: &Path) -> BTreeMap<String, Digest> {
    let text = fs::read_to_string(folder.join(RECORD)).unwrap_or_default();
    let entries = text.lines().filter_map(|line| line.split_once("  "));
    entries
        // Under another spelling, a file that was just written would count as stale.
        .filter(|(_, path)| stays_inside(path) && tosca::path::join("", path) == *path)
        .filter_map(|(digest, path)| Some((path.to_owned(), Digest::from_hex(digest).ok()?)))
        .collect()
}

/// Whether writing there would follow a link, or need a folder where a file is.
fn passes_link(folder: &Path, path: &str) -> bool {
    let kind = |path: &str| {
        fs::symlink_metadata(folder.join(path)).ok().map(|metadata| metadata.file_type())
    };
    kind(path).is_some_and(|kind| kind.is_symlink())
        || path
            .match_indices('/')
            .any(|(end, _)| kind(&path[..end]).is_some_and(|kind| !kind.is_dir()))
}

/// Everything is written aside first, so a full disk leaves the folder as it was.
fn install(folder: &Path, files: &MemoryFiles) -> Outcome {
    let folder = std::path::absolute(folder).cannot("find", folder)?;
    let nearest = folder.ancestors().find(|ancestor| ancestor.exists()).unwrap_or(&folder);
    let stage = tempfile::Builder::new()
        .prefix(".toscapkg-stage-")
        .tempdir_in(nearest)
        .cannot("write in", nearest)?;
    let staged = stage.path().join("files");
    fs::create_dir(&staged).cannot("create", &staged)?;
    for (path, blob) in &files.0 {
        write_file(&within(&staged, path)?, blob).cannot("write", &folder.join(path))?;
    }
    if nearest != folder {
        folder
            .parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| fs::rename(&staged, &folder))
            .cannot("create", &folder)
    } else {
        files.0.keys().try_for_each(|path| {
            fs::rename(staged.join(path), within(&folder, path)?)
                .cannot("write", &folder.join(path))
        })
    }
}

/// The path in `folder`, with the folders that lead to it created.
fn within(folder: &Path, path: &str) -> Outcome<PathBuf> {
    let full = folder.join(path);
    full.parent()
        .map_or(Ok(()), fs::create_dir_all)
        .cannot("create the folder of", &full)
        .map(|()| full)
}

fn write_file(path: &Path, blob: &Blob) -> std::io::Result<()> {
    let mut options = fs::OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(
        &mut options,
        if blob.executable { 0o777 } else { 0o666 },
    );
    std::io::Write::write_all(&mut options.write(true).create_new(true).open(path)?, &blob.bytes)
}
