//! The rules for a package's paths: each must unpack safely, to the same tree, on every system.

use std::collections::BTreeMap;

use tosca::path;

use crate::{Limits, PackageError};

const LONGEST_PATH: usize = 1024;

pub struct Listing<'l> {
    limits: &'l Limits,
    /// Each path by its lower-case form.
    paths: BTreeMap<String, String>,
    bytes: u64,
}

impl<'l> Listing<'l> {
    pub fn new(limits: &'l Limits) -> Self {
        Self { limits, paths: BTreeMap::new(), bytes: 0 }
    }

    /// Admits one file, and gives its path in the standard spelling.
    pub fn add(&mut self, name: &str, size: u64) -> Result<String, PackageError> {
        self.bytes = self.bytes.saturating_add(size);
        self.limits.check_contents(self.paths.len() + 1, self.bytes)?;
        let path = path::join("", name);
        let problem = if name.starts_with(['/', '\\']) || name.as_bytes().get(1) == Some(&b':') {
            "is an absolute path".to_owned()
        } else if name.split(['/', '\\']).any(|segment| segment == "..") {
            "has `..` in its path".to_owned()
        } else if path.is_empty() || name.contains(char::is_control) {
            "is not a usable file name".to_owned()
        } else if path.len() > LONGEST_PATH {
            format!("is longer than the limit of {LONGEST_PATH} bytes for a path")
        } else {
            match self.paths.insert(path.to_lowercase(), path.clone()) {
                None => return Ok(path),
                Some(other) if other == path => "is in the package twice".to_owned(),
                Some(other) => format!("differs from `{other}` only in letter case"),
            }
        };
        let shown: String = name.chars().take(200).collect();
        Err(PackageError::Invalid(format!("`{}` {problem}", shown.escape_debug())))
    }

    pub fn finish(self) -> Result<(), PackageError> {
        match self.paths.iter().find(|(key, _)| path::below(&self.paths, key).next().is_some()) {
            Some((_, path)) => {
                Err(PackageError::Invalid(format!("`{path}` is both a file and a folder")))
            }
            None => Ok(()),
        }
    }
}
