//! A package's files in a folder.

use std::collections::HashMap;
use std::fs;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};
use std::sync::Mutex;

use bytes::Bytes;
use ignore::gitignore::GitignoreBuilder;
use package::Limits;
use tosca::{FileError, Files, Listed, path};

use package::build::packable;

/// Marks a folder as the output of a command, and lists each file that was written there.
pub const OUTPUT_RECORD: &str = ".toscapkg-written";

pub struct Disk {
    /// Canonical.
    root: PathBuf,
    /// The folders of other packages within this one's.
    nested: Vec<String>,
    limits: Limits,
    /// Each stage of a build asks for the same paths, and each answer takes a call for every folder
    /// above.
    real_paths: Mutex<HashMap<String, Option<String>>>,
}

fn file_error(error: std::io::Error) -> FileError {
    if error.kind() == ErrorKind::NotFound {
        FileError::Missing
    } else {
        FileError::Unreadable(error.to_string())
    }
}

/// `target` as a package path from `root`, with `..` if it is outside. Both are canonical.
pub fn package_path(root: &Path, target: &Path) -> Option<String> {
    let shared =
        root.components().zip(target.components()).take_while(|(one, other)| one == other).count();
    let up = root.components().skip(shared).map(|_| Some(".."));
    let down = target
        .components()
        .skip(shared)
        .map(|part| matches!(part, Component::Normal(_)).then(|| part.as_os_str().to_str())?);
    up.chain(down).collect::<Option<Vec<_>>>().map(|segments| segments.join("/"))
}

/// The files under `root` that no ignore file excludes, in order. `within` narrows the walk to one path.
pub fn walk(
    root: &Path,
    within: &str,
) -> impl Iterator<Item = Result<(String, PathBuf), FileError>> + use<> {
    let (top, wanted) = (root.to_owned(), root.join(within));
    let is_wanted = move |entry: &ignore::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_output = || {
            entry.file_type().is_some_and(|kind| kind.is_dir())
                && entry.path().join(OUTPUT_RECORD).exists()
        };
        (wanted.starts_with(entry.path()) || entry.path().starts_with(&wanted))
            && !packable::is_tooling(&name)
            && !is_output()
    };
    // The user's global ignore file, and those outside the repository, would make a build depend on
    // where it runs.
    let (mut builder, is_tracked) = (ignore::WalkBuilder::new(root), is_tracked(root));
    builder
        .standard_filters(false)
        .git_ignore(true)
        .git_exclude(true)
        .parents(is_tracked)
        .require_git(is_tracked)
        .add_custom_ignore_filename(packable::IGNORE_FILES[0]);
    let entries = builder.filter_entry(is_wanted).sort_by_file_name(Ord::cmp).build();
    entries.filter_map(move |entry| match entry {
        Ok(entry) if entry.file_type().is_some_and(|kind| kind.is_dir()) => None,
        Ok(entry) => {
            let unnamed = || {
                FileError::Unreadable(format!(
                    "the name of `{}` is not UTF-8",
                    entry.path().display()
                ))
            };
            Some(
                package_path(&top, entry.path())
                    .ok_or_else(unnamed)
                    .map(|path| (path, entry.path().to_owned())),
            )
        }
        // Git, too, passes over a pattern that it cannot read.
        Err(error) if is_bad_pattern(&error) => None,
        Err(error) => Some(Err(FileError::Unreadable(error.to_string()))),
    })
}

/// Fails on an ignore file of ours whose rules would match nothing, as its author expects them to hold.
fn check_ignore_file(file: &Path) -> Result<(), FileError> {
    let bytes = fs::read(file).unwrap_or_default();
    let has_lone_cr = bytes.windows(2).any(|pair| pair[0] == b'\r' && pair[1] != b'\n');
    if !bytes.contains(&0) && !has_lone_cr {
        return Ok(());
    }
    let advice = "must be saved as UTF-8, with LF or CRLF line ends";
    Err(FileError::Unreadable(format!("`{}` {advice}", file.display())))
}

fn is_bad_pattern(error: &ignore::Error) -> bool {
    use ignore::Error::{Glob, Io, Partial, WithLineNumber, WithPath};
    match error {
        Partial(errors) => errors.iter().all(is_bad_pattern),
        WithLineNumber { err, .. } | WithPath { err, .. } => is_bad_pattern(err),
        // A line that is not UTF-8.
        Io(error) => error.kind() == ErrorKind::InvalidData,
        other => matches!(other, Glob { .. }),
    }
}

impl Disk {
    pub fn new(root: PathBuf, nested: Vec<String>, limits: &Limits) -> Self {
        Self { root, nested, limits: *limits, real_paths: Mutex::default() }
    }

    fn real_path(&self, path: &str) -> Option<String> {
        let find = || package_path(&self.root, &fs::canonicalize(self.root.join(path)).ok()?);
        crate::lock(&self.real_paths).entry(path.to_owned()).or_insert_with(find).clone()
    }

    /// Adds the files at `within` to `listed`, under the name `alias`, which differs behind a link
    /// to a folder.
    fn collect(
        &self,
        within: &str,
        alias: &str,
        listed: &mut Vec<Listed>,
        bytes: &mut u64,
    ) -> Result<(), FileError> {
        const DEEPEST: usize = 64;
        for found in walk(&self.root, within) {
            let (real, full) = found?;
            let is_nested = |folder: &String| {
                Path::new(&real).starts_with(folder) && !Path::new(within).starts_with(folder)
            };
            if self.nested.iter().any(is_nested) || !Path::new(&real).starts_with(within) {
                continue;
            }
            if real.ends_with(packable::IGNORE_FILES[0]) {
                check_ignore_file(&full)?;
            }
            let path = format!("{alias}{}", &real[within.len()..]);
            let metadata = fs::symlink_metadata(&full).map_err(file_error)?;
            if metadata.is_symlink() {
                // A link is packed as what it leads to, if that is in the package and could be
                // packed itself.
                let target = fs::canonicalize(&full)
                    .ok()
                    .filter(|target| target.starts_with(&self.root) && !full.starts_with(target));
                if let Some(target) = target
                    .and_then(|target| package_path(&self.root, &target))
                    .filter(|_| path.matches('/').count() < DEEPEST)
                {
                    self.collect(&target, &path, listed, bytes)?;
                }
            } else if let Some((found, size)) =
                admit(&real, &full, real == within && alias == within)
            {
                *bytes += size;
                listed.push(Listed { path, ..found });
                self.limits
                    .check_contents(listed.len(), *bytes)
                    .map_err(|error| FileError::Unreadable(error.to_string()))?;
            }
        }
        Ok(())
    }
}

impl Files for Disk {
    fn read(&self, path: &str) -> Result<Bytes, FileError> {
        let full = self.root.join(path);
        if !fs::metadata(&full).map_err(file_error)?.is_file() {
            return Err(FileError::Unreadable("it is not a file".to_owned()));
        }
        fs::read(full).map(Bytes::from).map_err(file_error)
    }

    fn size(&self, path: &str) -> Option<u64> {
        fs::metadata(self.root.join(path)).ok().map(|metadata| metadata.len())
    }

    fn locate(&self, path: &str) -> Option<String> {
        let real = self.real_path(path)?;
        // A link out of the package keeps its own name, under which it is never packed.
        let keeps_name =
            !path::leaves_package(path) && (path::leaves_package(&real) || !path::is_yaml(path));
        Some(if keeps_name { path.to_owned() } else { real })
    }

    fn passes_link(&self, path: &str) -> bool {
        self.real_path(path).is_some_and(|real| real != path)
    }

    fn neighbours(&self, folder: &str) -> Vec<String> {
        let entries =
            fs::read_dir(self.root.join(folder)).into_iter().flatten().flatten().take(1000);
        entries
            .filter_map(|entry| {
                Some(path::join(&format!("{folder}/"), entry.file_name().to_str()?))
            })
            .collect()
    }

    fn list(&self, path: &str) -> Result<Vec<Listed>, FileError> {
        if path::leaves_package(path) {
            return self.list_even_ignored(path);
        }
        check_ignore_file(&self.root.join(packable::IGNORE_FILES[0]))?;
        let mut listed = Vec::new();
        self.collect(path, path, &mut listed, &mut 0).map(|()| listed)
    }

    fn list_even_ignored(&self, path: &str) -> Result<Vec<Listed>, FileError> {
        let full = fs::canonicalize(self.root.join(path)).map_err(file_error)?;
        let is_link_out = !path::leaves_package(path) && !full.starts_with(&self.root);
        let real = package_path(&self.root, &full).unwrap_or_default();
        if is_link_out
            || real.split('/').any(packable::is_tooling)
            || !packable::has_packable_name(&real, true)
        {
            return Ok(Vec::new());
        }
        if !full.is_dir() {
            return Ok(Vec::from_iter(admit(path, &full, true).map(|(listed, _)| listed)));
        }
        let mut listed = Self::new(full, Vec::new(), &self.limits).list("")?;
        listed.iter_mut().for_each(|each| each.path = path::join(&format!("{path}/"), &each.path));
        Ok(listed)
    }
}

/// `None` if the file is not there, or may not be packed.
fn admit(path: &str, full: &Path, is_named: bool) -> Option<(Listed, u64)> {
    let metadata = fs::metadata(full).ok().filter(fs::Metadata::is_file)?;
    let is_key = || {
        packable::may_be_key(metadata.len())
            && fs::read(full).is_ok_and(|bytes| packable::is_private_key(&bytes))
    };
    let listed = Listed { path: path.to_owned(), executable: is_executable(&metadata) };
    (packable::has_packable_name(path, is_named) && !is_key()).then_some((listed, metadata.len()))
}

/// Whether the ignore files above `root` count: only in a git repository that does not ignore
/// `root` as a whole.
fn is_tracked(root: &Path) -> bool {
    let Some(levels) = root.ancestors().position(|folder| folder.join(".git").exists()) else {
        return false;
    };
    let ignores = |folder: &Path| {
        let mut rules = GitignoreBuilder::new(folder);
        rules.add(folder.join(".git/info/exclude"));
        rules.add(folder.join(".gitignore"));
        rules.build().is_ok_and(|rules| rules.matched_path_or_any_parents(root, true).is_ignore())
    };
    !root.ancestors().skip(1).take(levels).any(ignores)
}

fn is_executable(metadata: &fs::Metadata) -> bool {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::mode(metadata) & 0o100 != 0;
    #[cfg(not(unix))]
    return false;
}
