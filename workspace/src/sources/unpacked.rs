//! A package's files from an unsigned archive. It packs what its folder would.

use std::collections::HashMap;

use bytes::Bytes;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use tosca::{FileError, Files, Listed, MemoryFiles, path};

use package::build::packable;

pub struct Unpacked {
    files: MemoryFiles,
    /// By their folder.
    rules: HashMap<String, Gitignore>,
}

impl Unpacked {
    pub fn new(files: MemoryFiles) -> Self {
        let mut builders: HashMap<&str, GitignoreBuilder> = HashMap::new();
        // The last rule wins.
        for name in packable::IGNORE_FILES.into_iter().rev() {
            for (file, blob) in files.0.iter().filter(|(file, _)| path::file_name(file) == name) {
                let builder = builders
                    .entry(path::folder(file))
                    .or_insert_with(|| GitignoreBuilder::new("."));
                for line in tosca::yaml::decode(&blob.bytes).0.lines() {
                    // Git, too, passes over a pattern that it cannot read.
                    builder.add_line(None, line).ok();
                }
            }
        }
        let rules = builders
            .into_iter()
            .filter_map(|(folder, builder)| Some((folder.to_owned(), builder.build().ok()?)))
            .collect();
        Self { files, rules }
    }

    /// The nearest rule that matches decides.
    fn is_ignored(&self, file: &str) -> bool {
        let mut verdicts = path::folders_above(file).filter_map(|folder| {
            let within = file[folder.len()..].trim_start_matches('/');
            Some(self.rules.get(folder)?.matched_path_or_any_parents(within, false))
        });
        verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }

    fn holds_no_secret(&self, file: &str) -> bool {
        let is_key = |bytes: Bytes| {
            packable::may_be_key(bytes.len() as u64) && packable::is_private_key(&bytes)
        };
        !file.split('/').any(packable::is_tooling)
            && packable::has_packable_name(file, true)
            && !self.read(file).is_ok_and(is_key)
    }
}

impl Files for Unpacked {
    fn read(&self, path: &str) -> Result<Bytes, FileError> {
        self.files.read(path)
    }

    fn locate(&self, path: &str) -> Option<String> {
        self.files.locate(path)
    }

    fn neighbours(&self, folder: &str) -> Vec<String> {
        self.files.neighbours(folder)
    }

    fn list(&self, path: &str) -> Result<Vec<Listed>, FileError> {
        let mut listed = self.list_even_ignored(path)?;
        listed.retain(|each| {
            packable::has_packable_name(&each.path, each.path == path)
                && !self.is_ignored(&each.path)
        });
        Ok(listed)
    }

    fn list_even_ignored(&self, path: &str) -> Result<Vec<Listed>, FileError> {
        let mut listed = self.files.list(path)?;
        listed.retain(|each| self.holds_no_secret(&each.path));
        Ok(listed)
    }
}
