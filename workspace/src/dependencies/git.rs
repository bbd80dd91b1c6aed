//! The files of a git revision, in a temporary folder.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::{Error, IoContext, Result};

/// The top of the git repository that holds the canonical `path`.
pub fn repository_around(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.join(".git").exists())
}

pub struct Checkout {
    repository: PathBuf,
    folder: tempfile::TempDir,
}

impl Checkout {
    /// `path` is in the repository, whose index and working files are not touched.
    pub fn of(revision: &str, path: &Path) -> Result<Self> {
        let canonical = std::fs::canonicalize(path).cannot("open", path)?;
        let repository = repository_around(&canonical)
            .ok_or_else(|| Error::usage(format!("`{}` is in no git repository", path.display())))?;
        let folder = tempfile::tempdir().cannot("write in", &std::env::temp_dir())?;
        let checkout = Self { repository: repository.to_owned(), folder };
        let tree = checkout
            .git(["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{tree}}")])
            .map_err(|error| match error.status {
                crate::Status::Faults => {
                    Error::usage(format!("git knows no revision `{revision}`"))
                        .details([error.message.clone()])
                        .hint("a shallow clone must fetch it first")
                }
                _ => error,
            })?;
        checkout.git(["read-tree", tree.trim()])?;
        let prefix = format!("--prefix={}/", checkout.files().display());
        checkout.git(["checkout-index", "--all", &prefix])?;
        Ok(checkout)
    }

    fn files(&self) -> PathBuf {
        self.folder.path().join("files")
    }

    fn git(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<String> {
        let mut command = Command::new("git");
        command.args(arguments).current_dir(&self.repository).stdin(Stdio::null());
        let output = command.env("GIT_INDEX_FILE", self.folder.path().join("index")).output();
        let output =
            output.map_err(|error| Error::environment(format!("cannot run git: {error}")))?;
        match output.status.success() {
            true => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
            false => Err(Error::input(format!(
                "git: {}",
                String::from_utf8_lossy(&output.stderr).trim()
            ))),
        }
    }

    /// What `path` was in the revision: itself if it is outside the repository, and `None` if it was not there.
    pub fn path_of(&self, path: &Path) -> Option<PathBuf> {
        let canonical = std::fs::canonicalize(path).ok()?;
        let Ok(inside) = canonical.strip_prefix(&self.repository) else { return Some(canonical) };
        Some(self.files().join(inside)).filter(|path| path.exists())
    }
}
