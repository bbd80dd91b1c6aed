//! Copies of packages' files in a temporary folder, so that code runs as it would be deployed.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;
use tempfile::TempDir;
use tosca::{Origin, Unit, path};

use crate::{Obstacle, Outcome, Remedy};

#[derive(Default)]
pub struct Stages {
    root: Option<TempDir>,
    /// Each has the folder that is named by its position. With each, the folders that were copied.
    units: Vec<(Arc<Unit>, FxHashSet<String>)>,
}

fn cannot_copy(error: impl std::fmt::Display) -> Outcome {
    let reason = format!("cannot copy the code to a temporary folder: {error}");
    Obstacle::new(Remedy::Environment, reason).into()
}

fn write(path: &Path, bytes: &[u8], is_executable: bool) -> io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    fs::write(path, bytes)?;
    #[cfg(unix)]
    if is_executable {
        fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    }
    Ok(())
}

impl Stages {
    fn root(&mut self) -> Result<&Path, Outcome> {
        let new = || tempfile::Builder::new().prefix("toscapkg-").tempdir();
        let root = self.root.take().map_or_else(new, Ok).map_err(cannot_copy)?;
        Ok(self.root.insert(root).path())
    }

    /// Writes a file of our own, where no package's code can take its place.
    pub fn script(&mut self, name: &str, text: &str) -> Result<PathBuf, Outcome> {
        let path = self.root()?.join("runners").join(name);
        write(&path, text.as_bytes(), false).map(|()| path).map_err(cannot_copy)
    }

    fn position(&mut self, unit: &Arc<Unit>) -> usize {
        self.units.iter().position(|(known, _)| Arc::ptr_eq(known, unit)).unwrap_or_else(|| {
            self.units.push((unit.clone(), FxHashSet::default()));
            self.units.len() - 1
        })
    }

    /// The folder that stands for the root of `unit`.
    pub fn folder(&mut self, unit: &Arc<Unit>) -> Result<PathBuf, Outcome> {
        let position = self.position(unit);
        let folder = self.root()?.join(position.to_string());
        fs::create_dir_all(&folder).map(|()| folder).map_err(cannot_copy)
    }

    /// Copies `file` with the files that it may need, and says where it is then.
    pub fn file(&mut self, unit: &Arc<Unit>, file: &str) -> Result<PathBuf, Outcome> {
        let (root, position) = (self.folder(unit)?, self.position(unit));
        let placed = |path: &str| {
            let parts = path.split('/').map(|part| if part == ".." { "parent" } else { part });
            root.join(&*tosca::portable::path(&Vec::from_iter(parts).join("/")))
        };
        // Sources may lie in any folder, such as a user's home, so only a release is copied whole.
        let is_release = matches!(unit.origin, Origin::Release { .. });
        let folder = if is_release { "" } else { path::folder(file) };
        let mut files: Vec<(String, bool)> = Vec::new();
        if self.units[position].1.insert(folder.to_owned()) {
            if is_release || !folder.is_empty() {
                let listed = unit.files.list(folder).map_err(cannot_copy)?;
                files.extend(listed.into_iter().map(|each| (each.path, each.executable)));
            } else {
                let scripts = unit.files.neighbours("").into_iter();
                files.extend(
                    scripts.filter(|each| path::extension(each) == "py").map(|each| (each, false)),
                );
            }
        }
        for (path, is_executable) in files.into_iter().chain([(file.to_owned(), true)]) {
            if !placed(&path).exists() {
                let bytes = unit.files.read(&path).map_err(cannot_copy)?;
                write(&placed(&path), &bytes, is_executable).map_err(cannot_copy)?;
            }
        }
        Ok(placed(file))
    }
}
