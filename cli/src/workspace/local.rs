//! Finds local profiles by name. Folders are searched only when an import needs it.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use package::{Limits, Version};
use tosca::Unit;

use crate::failure::Outcome;
use crate::sources::{Purpose, Source, discover};

struct Tier {
    paths: Vec<PathBuf>,
    purpose: Purpose,
    sources: OnceCell<Outcome<Vec<Rc<Source>>>>,
    by_name: OnceCell<HashMap<String, Vec<Rc<Source>>>>,
}

/// The subjects, then the `-I` folders, then profiles that lie unmarked within either.
pub struct Shelf {
    tiers: [Tier; 3],
    limits: Limits,
}

impl Shelf {
    pub fn new(
        subjects: &[Rc<Source>],
        paths: &[PathBuf],
        include: &[PathBuf],
        limits: Limits,
    ) -> Self {
        let tier =
            |paths, purpose, sources| Tier { paths, purpose, sources, by_name: OnceCell::new() };
        let containers = paths
            .iter()
            .chain(include)
            .filter(|path| !tosca::path::is_yaml(&path.to_string_lossy()))
            .cloned()
            .collect();
        let tiers = [
            tier(Vec::new(), Purpose::Subjects, OnceCell::from(Ok(subjects.to_vec()))),
            tier(include.to_vec(), Purpose::Imports, OnceCell::new()),
            tier(containers, Purpose::Everything, OnceCell::new()),
        ];
        Self { tiers, limits }
    }

    fn sources<'t>(&self, tier: &'t Tier) -> Outcome<&'t [Rc<Source>]> {
        let search = || {
            let found = tier
                .paths
                .iter()
                .map(|path| discover(path, None, tier.purpose, &self.limits))
                .collect::<Outcome<Vec<_>>>()?;
            // A subject that `-I` covers too must stay one package.
            let subjects = self.sources(&self.tiers[0])?;
            let is_subject = |source: &Source| {
                subjects.iter().any(|own| {
                    own.folder.is_some()
                        && (&own.folder, &own.unit.entry) == (&source.folder, &source.unit.entry)
                })
            };
            Ok(found
                .into_iter()
                .flatten()
                .filter(|source| !is_subject(source))
                .map(Rc::new)
                .collect())
        };
        tier.sources.get_or_init(search).as_deref().map_err(Clone::clone)
    }

    pub fn included(&self) -> Outcome<&[Rc<Source>]> {
        self.sources(&self.tiers[1])
    }

    fn searched(&self) -> impl Iterator<Item = &Rc<Source>> {
        self.tiers.iter().filter_map(|tier| tier.sources.get()?.as_ref().ok()).flatten()
    }

    pub fn source_of(&self, unit: &Unit) -> Option<Rc<Source>> {
        self.searched().find(|source| Arc::ptr_eq(&source.unit.files, &unit.files)).cloned()
    }

    /// The profile that `NAME:VERSION` means, or the latest that `NAME` does.
    pub fn find(&self, import: &str) -> Outcome<Option<Rc<Source>>> {
        let (name, version) =
            import.split_once(':').map_or((import, None), |(name, version)| (name, Some(version)));
        for tier in &self.tiers {
            let sources = self.sources(tier)?;
            let by_name = tier.by_name.get_or_init(|| {
                let mut by_name: HashMap<String, Vec<Rc<Source>>> = HashMap::new();
                for (name, source) in sources
                    .iter()
                    .filter_map(|source| Some((source.identity(&self.limits.language).0?, source)))
                {
                    by_name.entry(name.to_owned()).or_default().push(source.clone());
                }
                by_name
            });
            let versions = by_name
                .get(name)
                .into_iter()
                .flatten()
                .map(|source| (source.identity(&self.limits.language).1, source));
            let order = |own: Option<&str>| {
                own.and_then(|own| own.parse::<Version>().ok())
                    .map(|own| (!own.is_prerelease(), own))
            };
            // `max_by_key` takes the last of equals, and the first folder must win.
            let found = versions
                .rev()
                .filter(|(own, _)| version.is_none() || *own == version)
                .max_by_key(|(own, _)| order(*own));
            if let Some((_, source)) = found {
                return Ok(Some(source.clone()));
            }
        }
        Ok(None)
    }

    pub fn suggestion(&self, import: &str) -> Option<String> {
        let full_name = |source: &Rc<Source>| match source.identity(&self.limits.language) {
            (Some(name), Some(version)) => Some(format!("{name}:{version}")),
            (name, _) => name.map(str::to_owned),
        };
        let known: Vec<String> = self.searched().filter_map(full_name).collect();
        let other_version =
            known.iter().find(|name| name.split(':').next() == import.split(':').next());
        let near = tosca::closest(import, known.iter().map(String::as_str))
            .or(other_version.map(String::as_str))?;
        Some(format!("did you mean `{near}`?"))
    }
}
