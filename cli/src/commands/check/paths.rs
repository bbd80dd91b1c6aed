//! The names of checked files, as other tools and `--exclude` need them.

use std::collections::HashSet;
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

/// A file is named after the PATH that led to it, so one file may have several names.
pub fn count_distinct(files: &[String]) -> usize {
    let here = std::env::current_dir().unwrap_or_default();
    let in_full = |file| tosca::path::join("", &here.join(file).to_string_lossy());
    files.iter().map(in_full).collect::<HashSet<_>>().len()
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
