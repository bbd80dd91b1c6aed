//! Turns the paths that a user gives into packages.

mod discover;
mod disk;
mod glance;
mod index;
mod joined;
mod library;
mod parts;
mod tree;
mod unpacked;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use discover::{Discovery, Given, Purpose};
pub use disk::{OUTPUT_RECORD, package_path, walk};
use glance::Glance;
pub use index::{SourceOptions, Sources};
use indexmap::IndexSet;
use package::meta::Packaging;
use package::{Csar, PackageKind, PackageName, Processor, Release, Version, describe};
use tosca::gather::Scope;
use tosca::{Document, Unit};

use crate::trust::Received;
use crate::{Error, Result};

/// How a package was found.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Tier {
    /// At a path that the command works on.
    #[default]
    Subjects,
    /// Through `-I`.
    Included,
    /// Through `--bundle`.
    Named,
    /// Unmarked, within the folder of any of those.
    Nearby,
}

impl Tier {
    /// The order in which an import is looked for.
    const IN_ORDER: [Self; 4] = [Self::Subjects, Self::Included, Self::Named, Self::Nearby];
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SourceId {
    tier: Tier,
    position: usize,
}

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
    pub(crate) id: SourceId,
    pub unit: Arc<Unit>,
    pub(crate) scope: Scope,
    pub(crate) settings: Settings,
    /// Its folder. `None` if it came from an archive.
    pub folder: Option<PathBuf>,
    /// The paths in that folder, if the search for packages listed them and the folder is its alone.
    pub(crate) folder_paths: Option<Vec<String>>,
    /// Set if it is a signed release already.
    pub csar: Option<Csar>,
    others: Vec<String>,
    /// It was found in a folder, and nothing says that it is meant as a package.
    is_loose: bool,
    /// Nothing else is at the path that the user gave.
    is_alone: bool,
    is_generated: bool,
    /// Why its settings or its archive could not be read.
    fault: Option<Error>,
    limits: tosca::Limits,
    /// Its `profile:`.
    declared: OnceLock<Option<String>>,
}

impl Source {
    fn new(unit: Arc<Unit>, limits: &package::Limits) -> Self {
        Self {
            id: SourceId::default(),
            unit,
            scope: Scope::Folder,
            settings: Settings::default(),
            folder: None,
            folder_paths: None,
            csar: None,
            others: Vec::new(),
            is_loose: false,
            is_alone: false,
            is_generated: false,
            fault: None,
            limits: limits.language,
            declared: OnceLock::new(),
        }
    }

    /// Gives it the library's entry: as its own, or to be loaded beside a template of that library.
    fn add_generated_entry(&mut self, text: String) {
        let mut unit = self.unit.with_documents(Vec::new());
        let entry = bytes::Bytes::from(text);
        // It is not on the disk, whose parsed files other units share.
        unit.remember(library::ENTRY, Arc::new(Document::parse(entry.clone(), &self.limits)));
        unit.files = Arc::new(library::WithEntry { files: unit.files.clone(), entry });
        self.is_generated = unit.entry == library::ENTRY;
        unit.others.extend((!self.is_generated).then(|| library::ENTRY.to_owned()));
        self.unit = Arc::new(unit);
    }

    /// Fails if its `toscapkg.toml`, `TOSCA.meta` or archive is damaged. That stops no other package.
    pub fn check_settings(&self) -> Result {
        self.fault.clone().map_or(Ok(()), Err)
    }

    /// Whether it is meant to be a release, unlike a template with no name or a stray file.
    pub fn is_package(&self) -> bool {
        let is_template =
            || self.name().is_none() && self.entry().is_some_and(|entry| entry.template.is_some());
        self.fault.is_some() || (!self.is_loose && !is_template())
    }

    /// Whether it is a service or substitution template.
    pub fn is_service(&self) -> bool {
        // Only a file that mentions a template can be one, which spares parsing the others.
        let bytes = self.unit.read(&self.unit.entry).unwrap_or_default();
        let text = tosca::yaml::decode(&bytes).0;
        (text.contains("service_template") || text.contains("topology_template"))
            && self.entry().is_some_and(|entry| describe::kind_of(&entry) == PackageKind::Service)
    }

    /// Whether its entry is not on disk, and was made to import the library's files.
    pub fn has_generated_entry(&self) -> bool {
        self.is_generated
    }

    pub(crate) fn is_subject(&self) -> bool {
        self.id.tier == Tier::Subjects
    }

    /// Whether the user gave its own path.
    pub(crate) fn is_named(&self) -> bool {
        matches!(self.id.tier, Tier::Subjects | Tier::Named)
    }

    /// Whether a link would use it, if it is a bundle.
    pub(crate) fn offers_bundle(&self) -> bool {
        self.id.tier != Tier::Nearby
    }

    /// `None` for sources in a folder, which are the user's own work and need no signature.
    pub(crate) fn received(&self, release: &Release) -> Option<Received> {
        let signer = self.csar.as_ref().map(|csar| csar.signer.clone());
        self.folder.is_none().then(|| Received { id: release.id(), signer })
    }

    /// The path of its entry file, as the user would write it.
    pub fn label(&self) -> String {
        format!("{}{}", self.unit.label, self.unit.entry)
    }

    pub fn entry(&self) -> Option<Arc<Document>> {
        self.unit.document(&self.unit.entry, &self.limits).ok()
    }

    /// What its `TOSCA.meta` and ETSI manifest say of its files.
    pub fn packaging(&self) -> Packaging<'_> {
        package::build::packaging(&self.unit, self.scope)
    }

    /// The substitution templates that its `TOSCA.meta` lists, each once.
    pub fn others(&self) -> Vec<String> {
        let found =
            self.others.iter().map(|other| self.unit.files.locate(other).unwrap_or(other.clone()));
        let distinct: IndexSet<String> = found.filter(|other| *other != self.unit.entry).collect();
        distinct.into_iter().collect()
    }

    /// Its unit, with `others` to be loaded beside the entry.
    pub fn with_templates(&self, mut others: Vec<String>) -> Arc<Unit> {
        others.extend(self.unit.others.iter().cloned());
        Arc::new(self.unit.with_others(others))
    }

    /// The name by which others import it, if it gives one.
    pub fn name(&self) -> Option<&str> {
        self.identity().0
    }

    pub fn version(&self) -> Option<&str> {
        self.identity().1
    }

    fn identity(&self) -> (Option<&str>, Option<&str>) {
        if let Some(csar) = &self.csar {
            return (Some(&csar.release.manifest.name), Some(&csar.release.manifest.version));
        }
        let declared = self
            .declared
            .get_or_init(|| Glance::at(&self.unit, &self.unit.entry, &self.limits).profile)
            .as_deref();
        let (name, version) = declared
            .and_then(|both| both.split_once(':'))
            .map_or((declared, None), |(name, version)| (Some(name), Some(version)));
        (name.or(self.settings.name.as_deref()), version.or(self.settings.version.as_deref()))
    }
}
