//! A package's files in a folder, and the rules for which of them may be packed.

use std::fs;
use std::io::{ErrorKind, Read};
use std::path::{Component, Path, PathBuf};

use bytes::Bytes;
use package::Limits;
use tosca::{FileError, Files, Listed, path};

use crate::outdir;

pub struct Disk {
    /// Canonical.
    root: PathBuf,
    /// The folders of other packages within this one's.
    nested: Vec<String>,
    limits: Limits,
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
                && entry.path().join(outdir::RECORD).exists()
        };
        (wanted.starts_with(entry.path()) || entry.path().starts_with(&wanted))
            && ![".git", ".hg", ".svn", "__pycache__"].contains(&&*name)
            && !name.starts_with(".toscapkg-")
            && !package::archive::is_litter(&name)
            && !is_output()
    };
    // Ignore files above the folder, and the user's own, would make a build depend on where it runs.
    let mut builder = ignore::WalkBuilder::new(root);
    builder
        .standard_filters(false)
        .git_ignore(true)
        .require_git(false)
        .add_custom_ignore_filename(".toscapkgignore");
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
        Err(error) => Some(Err(FileError::Unreadable(error.to_string()))),
    })
}

impl Disk {
    pub fn new(root: PathBuf, nested: Vec<String>, limits: &Limits) -> Self {
        Self { root, nested, limits: *limits }
    }

    /// Adds the files at `within` to `listed`, under the name `alias`, which differs behind a link to a folder.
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
            let path = format!("{alias}{}", &real[within.len()..]);
            let metadata = fs::symlink_metadata(&full).map_err(file_error)?;
            if metadata.is_symlink() {
                // A link is packed as what it leads to, if that is in the package and could be packed itself.
                let target = fs::canonicalize(&full)
                    .ok()
                    .filter(|target| target.starts_with(&self.root) && !full.starts_with(target));
                if let Some(target) = target
                    .and_then(|target| package_path(&self.root, &target))
                    .filter(|_| path.matches('/').count() < DEEPEST)
                {
                    self.collect(&target, &path, listed, bytes)?;
                }
            } else if metadata.is_file() && may_be_packed(&real, &full, metadata.len()) {
                *bytes += metadata.len();
                listed.push(Listed { path, executable: is_executable(&metadata) });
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
        let real = package_path(&self.root, &fs::canonicalize(self.root.join(path)).ok()?)?;
        // A link out of the package keeps its own name, under which it is never packed.
        let keeps_name =
            !path::leaves_package(path) && (path::leaves_package(&real) || !path::is_yaml(path));
        Some(if keeps_name { path.to_owned() } else { real })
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
            let metadata = fs::metadata(self.root.join(path)).map_err(file_error)?;
            let is_packed =
                metadata.is_file() && may_be_packed(path, &self.root.join(path), metadata.len());
            return Ok(Vec::from_iter(
                is_packed.then(|| Listed {
                    path: path.to_owned(),
                    executable: is_executable(&metadata),
                }),
            ));
        }
        let mut listed = Vec::new();
        self.collect(path, path, &mut listed, &mut 0).map(|()| listed)
    }
}

/// Not secrets, and not our own output, which would end up inside the next build.
fn may_be_packed(path: &str, full: &Path, size: u64) -> bool {
    const LARGEST_KEY: u64 = 64 << 10;
    let name = path::file_name(path).to_ascii_lowercase();
    let is_environment =
        |segment: &str| segment == ".env" || segment == ".envrc" || segment.starts_with(".env.");
    if path.to_ascii_lowercase().split('/').any(is_environment)
        || ["env", "p12", "pfx", "jks", "csar"].contains(&path::extension(path).as_str())
        || [package::lock::Lock::FILE_NAME, "credentials.toml"].contains(&name.as_str())
    {
        return false;
    }
    let mut start = Vec::new();
    if size <= LARGEST_KEY {
        fs::File::open(full).and_then(|file| file.take(LARGEST_KEY).read_to_end(&mut start)).ok();
    }
    !is_private_key(&String::from_utf8_lossy(&start))
}

/// A key's armour starts a line. Documentation and scripts that only mention it are packed.
fn is_private_key(text: &str) -> bool {
    let is_armour = |line: &str| {
        line.trim_start_matches('\u{feff}').starts_with("-----BEGIN ")
            && line.contains("PRIVATE KEY")
    };
    let is_body = |line: &str| {
        line.len() >= 40
            && line.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte))
    };
    text.starts_with("PuTTY-User-Key-File")
        || (text.contains("PRIVATE KEY")
            && (text.lines().next().is_some_and(is_armour)
                || text.contains("\"private_key\": \"-----BEGIN")
                || text.lines().skip_while(|line| !is_armour(line)).take(6).any(is_body)))
}

fn is_executable(metadata: &fs::Metadata) -> bool {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::mode(metadata) & 0o100 != 0;
    #[cfg(not(unix))]
    return false;
}
