//! The names of checked files, as other tools and `--exclude` need them.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::failure::{Failure, Outcome};

/// `path` with `/` between its parts, on any system.
pub fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// A file's name from the working folder, if it is given in full and lies there. CI systems find a
/// file by its path in the repository.
pub fn from_here(file: &str) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    with_slashes(Path::new(file).strip_prefix(here).unwrap_or(Path::new(file)))
}

/// A set of files. Each is named after the PATH that led to it, so one may have several names.
#[derive(Default)]
pub struct FileSet {
    real_folders: HashMap<PathBuf, PathBuf>,
    files: HashSet<PathBuf>,
}

impl FileSet {
    /// Gives whether the file is new.
    pub fn insert(&mut self, name: &str) -> bool {
        let path = Path::new(".").join(name);
        let folder = path.parent().unwrap_or(&path).to_owned();
        let real = |folder: &PathBuf| folder.canonicalize().unwrap_or_else(|_| folder.clone());
        let folder = self.real_folders.entry(folder).or_insert_with_key(real);
        self.files.insert(folder.join(path.file_name().unwrap_or_default()))
    }
}

pub fn count_distinct(names: &[String]) -> usize {
    let mut files = FileSet::default();
    names.iter().filter(|name| files.insert(name)).count()
}

/// Patterns as in a `.gitignore`, which count from the working folder and from each PATH.
pub struct Exclusions {
    patterns: Gitignore,
    roots: Vec<PathBuf>,
}

impl Exclusions {
    pub fn new(patterns: &[String], paths: &[PathBuf]) -> Outcome<Self> {
        let invalid = |error| Failure::usage(format!("`--exclude`: {error}"));
        let mut builder = GitignoreBuilder::new(".");
        for pattern in patterns {
            let anchored = pattern.strip_prefix('.').filter(|rest| rest.starts_with('/'));
            builder.add_line(None, anchored.unwrap_or(pattern)).map_err(invalid)?;
        }
        let roots = paths.iter().map(PathBuf::as_path).chain([Path::new(".")]);
        let roots = roots.filter_map(|root| std::path::absolute(root).ok()).collect();
        Ok(Self { patterns: builder.build().map_err(invalid)?, roots })
    }

    pub fn covers(&self, file: &str) -> bool {
        if self.patterns.is_empty() {
            return false;
        }
        let Ok(file) = std::path::absolute(file) else { return false };
        let mut within = self.roots.iter().filter_map(|root| file.strip_prefix(root).ok());
        within.any(|path| {
            !path.as_os_str().is_empty()
                && self.patterns.matched_path_or_any_parents(path, false).is_ignore()
        })
    }
}
