//! Turns the paths that a user gives into packages.

mod discover;
mod disk;
mod packable;
mod parts;
mod remote;
mod tree;
mod unpacked;

use std::cell::OnceCell;
use std::path::PathBuf;
use std::sync::Arc;

pub use discover::{Purpose, discover};
use indexmap::IndexSet;
use package::{Csar, PackageName, Processor, Version};
pub use remote::Remotes;
use tosca::gather::Scope;
use tosca::{Document, Unit};

/// `toscapkg.toml`: what would otherwise be given as options.
#[derive(Clone, Debug, Default, serde::Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Settings {
    pub name: Option<PackageName>,
    pub version: Option<Version>,
    pub processor: Option<Processor>,
    #[serde(alias = "bundle_version")]
    pub bundle_version: Option<Version>,
    pub entry: Option<String>,
}

/// One profile, bundle, library or template, not yet built.
pub struct Source {
    pub unit: Arc<Unit>,
    pub scope: Scope,
    pub settings: Settings,
    /// Its folder, if it is on disk.
    pub folder: Option<PathBuf>,
    /// Set if it is a signed release already.
    pub csar: Option<Csar>,
    others: Vec<String>,
    /// It was found in a folder, and nothing says that it is meant as a package.
    pub is_loose: bool,
    declared: OnceCell<Option<String>>,
}

impl Source {
    /// The path of its entry file, as the user would write it.
    pub fn label(&self) -> String {
        format!("{}{}", self.unit.label, self.unit.entry)
    }

    pub fn entry(&self, limits: &tosca::Limits) -> Option<Arc<Document>> {
        self.unit.document(&self.unit.entry, limits).ok()
    }

    /// The substitution templates that its `TOSCA.meta` lists, each once.
    pub fn others(&self) -> Vec<String> {
        let found =
            self.others.iter().map(|other| self.unit.files.locate(other).unwrap_or(other.clone()));
        let distinct: IndexSet<String> = found.filter(|other| *other != self.unit.entry).collect();
        distinct.into_iter().collect()
    }

    /// The name and version by which others import it, as far as it gives them.
    pub fn identity(&self, limits: &tosca::Limits) -> (Option<&str>, Option<&str>) {
        if let Some(csar) = &self.csar {
            return (Some(&csar.release.manifest.name), Some(&csar.release.manifest.version));
        }
        let declared = self
            .declared
            .get_or_init(|| declared_profile(&self.unit, &self.unit.entry, limits))
            .as_deref();
        let (name, version) = declared
            .and_then(|both| both.split_once(':'))
            .map_or((declared, None), |(name, version)| (Some(name), Some(version)));
        (name.or(self.settings.name.as_deref()), version.or(self.settings.version.as_deref()))
    }
}

/// The `profile:` of a file. Most files show it in one line, which spares parsing those that are never imported.
fn declared_profile(unit: &Unit, path: &str, limits: &tosca::Limits) -> Option<String> {
    let bytes = unit
        .files
        .size(path)
        .is_none_or(|size| size <= limits.yaml_bytes as u64)
        .then(|| unit.files.read(path).ok())??;
    let (text, _) = tosca::yaml::decode(&bytes);
    if !text.contains("profile") || !text.contains("tosca_definitions_version") {
        return None;
    }
    let of_line = text.lines().find(|line| line.starts_with("profile:")).and_then(|line| {
        tosca::yaml::parse(line.to_owned(), limits, &mut Vec::new())
            .root
            .get("profile")?
            .text()
            .filter(|name| !name.is_empty())
            .map(str::to_owned)
    });
    of_line.or_else(|| unit.document(path, limits).ok()?.profile.as_ref().map(ToString::to_string))
}
