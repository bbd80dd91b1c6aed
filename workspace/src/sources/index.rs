//! The local packages of one command. Folders are searched only when an import needs it.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use package::{Limits, PackageName, Processor, Version, describe};
use tosca::Unit;

use super::{Discovery, Given, Purpose, Source, SourceId, Tier};
use crate::{Error, Reporter, Result};

#[derive(Clone, Default)]
pub struct SourceOptions {
    /// What the command works on.
    pub paths: Vec<PathBuf>,
    /// Folders and archives that imports are looked for in.
    pub include: Vec<PathBuf>,
    /// As `include`, for the bundles that the user named.
    pub bundles: Vec<PathBuf>,
    /// A damaged CSAR in an included folder is an error, and not just a warning.
    pub refuse_damaged: bool,
    /// The entry file of each of `paths`.
    pub entry: Option<String>,
    pub name: Option<PackageName>,
    /// With several packages, this is for those that give none.
    pub version: Option<Version>,
    /// A tree's service templates are packages too.
    pub services: bool,
    /// A folder that nothing marks as one package gives all its TOSCA files, at any depth.
    pub loose_files: bool,
    /// The labels of subjects that are left out, so that their importers get the published release.
    pub left_out: Vec<String>,
    pub limits: Limits,
}

struct Found {
    sources: Vec<Source>,
    /// Positions in `sources`.
    by_name: OnceLock<HashMap<String, Vec<usize>>>,
}

pub struct Sources {
    pub limits: Limits,
    pub(crate) reporter: Arc<dyn Reporter>,
    options: SourceOptions,
    discovery: Discovery,
    subjects: Found,
    /// One for each tier after the subjects.
    searched: [OnceLock<Result<Found>>; 3],
    bundles: OnceLock<Vec<(SourceId, Option<Processor>)>>,
}

impl Found {
    fn new(mut sources: Vec<Source>, tier: Tier) -> Self {
        for (position, source) in sources.iter_mut().enumerate() {
            source.id = SourceId { tier, position };
        }
        Self { sources, by_name: OnceLock::new() }
    }

    fn versions(&self, name: &str) -> impl DoubleEndedIterator<Item = &Source> {
        let by_name = self.by_name.get_or_init(|| {
            let mut by_name: HashMap<String, Vec<usize>> = HashMap::new();
            for (position, source) in self.sources.iter().enumerate() {
                if let Some(name) = source.name() {
                    by_name.entry(name.to_owned()).or_default().push(position);
                }
            }
            by_name
        });
        by_name.get(name).into_iter().flatten().map(|position| &self.sources[*position])
    }
}

fn entry_file(source: &Source) -> Option<PathBuf> {
    Some(source.folder.as_ref()?.join(&source.unit.entry))
}

impl Sources {
    pub fn open(options: SourceOptions, reporter: Arc<dyn Reporter>) -> Result<Self> {
        let (limits, mut subjects) = (options.limits, Vec::new());
        let given = Given {
            entry: options.entry.as_deref(),
            is_named: options.name.is_some(),
            loose_files: options.loose_files,
        };
        let discovery = Discovery::new(limits);
        for path in &options.paths {
            let mut found = discovery.at(path, given, Purpose::Subjects)?;
            // A name is for the library, and not for the templates and stray files that lie within it.
            if given.is_named && found.iter().any(Source::has_generated_entry) {
                found.retain(|source| !source.is_loose && !source.is_service());
            }
            if let [only] = &mut found[..] {
                only.is_alone = true;
            }
            subjects.extend(found);
        }
        let mut seen = HashSet::new();
        subjects.retain(|source| entry_file(source).is_none_or(|file| seen.insert(file)));
        let count = subjects.len();
        if options.name.is_some() && count > 1 {
            let message = format!("`--name` names one package, and {count} were found");
            return Err(ambiguous(Error::usage(message), &subjects));
        }
        for source in &mut subjects {
            source.settings.name = options.name.clone().or(source.settings.name.take());
            if options.version.is_some() && (count == 1 || source.version().is_none()) {
                source.settings.version = options.version.clone();
            }
        }
        if let [only] = &subjects[..] {
            only.check_settings()?;
        }
        if let Some(missing) = options.include.iter().find(|folder| !folder.exists()) {
            let message = format!("`-I {}`: there is no such folder", missing.display());
            return Err(Error::usage(message));
        }
        subjects.retain(|source| !options.left_out.contains(&source.label()));
        let subjects = Found::new(subjects, Tier::Subjects);
        let (searched, bundles) = Default::default();
        Ok(Self { limits, reporter, options, discovery, subjects, searched, bundles })
    }

    /// The packages at the paths given.
    pub fn subjects(&self) -> &[Source] {
        &self.subjects.sources
    }

    /// The names of the TOSCA files under the paths given that are `wanted`, in a package or not.
    pub fn tosca_files(&self, wanted: impl FnMut(&str) -> bool) -> Vec<String> {
        self.discovery.tosca_files(wanted)
    }

    /// The file at `path` as a package, whether or not it is saved yet. Its folder must exist.
    pub fn of_file(&self, path: &Path) -> Result<Source> {
        self.discovery.single_file(path)
    }

    /// Every version of `name` among the subjects.
    pub(crate) fn subjects_named(&self, name: &str) -> impl Iterator<Item = &Source> {
        self.subjects.versions(name)
    }

    /// The one package that a command takes.
    pub fn only_subject(&self) -> Result<&Source> {
        let marked: Vec<&Source> = self.subjects().iter().filter(|each| !each.is_loose).collect();
        match (self.subjects(), &marked[..]) {
            ([only], _) | (_, &[only]) => only.check_settings().map(|()| only),
            (all, _) => {
                let message = format!("this takes one package, and {} were found", all.len());
                Err(ambiguous(Error::input(message), all))
            }
        }
    }

    /// The subjects that can be releases. Among several, stray files are passed over, and so are
    /// services unless they were asked for.
    pub fn packages(&self) -> Result<Vec<&Source>> {
        let is_wanted = |source: &&Source| match source.is_service() {
            true if self.options.services => true,
            true if source.csar.is_none() && !source.is_alone => false,
            _ => source.is_package(),
        };
        let packages: Vec<&Source> = self.subjects().iter().filter(is_wanted).collect();
        if !packages.is_empty() {
            return Ok(packages);
        }
        match self.subjects() {
            all @ [_, _, ..] if all.iter().all(Source::is_service) => {
                Err(Error::input("there are only service templates here, and several")
                    .details(all.iter().take(20).map(Source::label))
                    .hint("name one of them, or pass `--services` to take them all"))
            }
            _ => Ok(vec![self.only_subject()?]),
        }
    }

    /// The packages that only `-I` and `--bundle` bring in.
    pub fn included(&self) -> Result<impl Iterator<Item = &Source>> {
        Ok(self.tier(Tier::Included)?.sources.iter().chain(&self.tier(Tier::Named)?.sources))
    }

    /// The hand-written and built bundles among the subjects and included packages, each with its
    /// processor. That is `None` for one whose entry file is too damaged to say.
    pub(crate) fn bundles(&self) -> Result<Vec<(&Source, Option<Processor>)>> {
        let processor = |source: &Source| {
            // Only a file that mentions the key can be a bundle, which spares parsing the others.
            let bytes = source.unit.read(&source.unit.entry).ok()?;
            let text = tosca::yaml::decode(&bytes).0;
            let mentions_key = text.contains(tosca::keys::PROCESSOR) || text.contains("implements");
            let entry = mentions_key.then(|| source.entry())??;
            let is_bundle = entry.bindings.is_some() || !entry.is_readable;
            is_bundle.then(|| describe::declared_processor(&entry).ok().flatten())
        };
        let all = self.subjects().iter().chain(self.included()?);
        let found = all.filter_map(|source| Some((source.id, processor(source)?)));
        let found = self.bundles.get_or_init(|| found.collect()).iter();
        Ok(found.filter_map(|(id, processor)| Some((self.get(*id)?, processor.clone()))).collect())
    }

    /// Whether anything local may have implementations for `processor`.
    pub fn may_implement(&self, processor: &Processor) -> Result<bool> {
        let declares = |source: &Source| {
            let declared =
                source.entry().and_then(|entry| describe::declared_processor(&entry).ok()?);
            declared.as_ref().or(source.settings.processor.as_ref()) == Some(processor)
        };
        let is_own_profile = |source: &Source| source.csar.is_none() && source.name().is_some();
        let mut all = self.subjects().iter().chain(self.included()?);
        Ok(self.subjects().iter().any(is_own_profile) || all.any(declares))
    }

    /// The profile that `NAME:VERSION` means, or the latest that `NAME` does.
    pub(crate) fn find(&self, import: &str) -> Result<Option<&Source>> {
        let (name, version) =
            import.split_once(':').map_or((import, None), |(name, version)| (name, Some(version)));
        let rank = |source: &&Source| {
            source.version()?.parse::<Version>().ok().map(|own| (!own.is_prerelease(), own))
        };
        for tier in Tier::IN_ORDER {
            // `max_by_key` takes the last of equals, and the first folder must win.
            let versions = self.tier(tier)?.versions(name).rev();
            let found = versions.filter(|own| version.is_none() || own.version() == version);
            if let Some(source) = found.max_by_key(rank) {
                return Ok(Some(source));
            }
        }
        Ok(None)
    }

    pub(crate) fn get(&self, id: SourceId) -> Option<&Source> {
        self.tier(id.tier).ok()?.sources.get(id.position)
    }

    /// The package that has the files of `unit`.
    pub(crate) fn source_of(&self, unit: &Unit) -> Option<&Source> {
        self.known().find(|source| Arc::ptr_eq(&source.unit.files, &unit.files))
    }

    pub(crate) fn folder_of(&self, unit: &Unit) -> Option<&Path> {
        self.source_of(unit)?.folder.as_deref()
    }

    pub(crate) fn suggestion(&self, import: &str) -> Option<String> {
        let full_name = |source: &Source| {
            let name = source.name()?;
            Some(source.version().map_or(name.to_owned(), |version| format!("{name}:{version}")))
        };
        let known: Vec<String> = self.known().filter_map(full_name).collect();
        let other_version =
            known.iter().find(|name| name.split(':').next() == import.split(':').next());
        let near = tosca::closest(import, known.iter().map(String::as_str))
            .or(other_version.map(String::as_str))?;
        Some(format!("did you mean `{near}`?"))
    }

    /// The packages that have been found so far.
    fn known(&self) -> impl Iterator<Item = &Source> {
        let searched = self.searched.iter().filter_map(|tier| tier.get()?.as_ref().ok());
        std::iter::once(&self.subjects).chain(searched).flat_map(|found| &found.sources)
    }

    fn tier(&self, tier: Tier) -> Result<&Found> {
        let [included, named, nearby] = &self.searched;
        let found = match tier {
            Tier::Subjects => return Ok(&self.subjects),
            Tier::Included => included,
            Tier::Named => named,
            Tier::Nearby => nearby,
        };
        found.get_or_init(|| self.search(tier)).as_ref().map_err(Clone::clone)
    }

    fn search(&self, tier: Tier) -> Result<Found> {
        let SourceOptions { paths, include, bundles, .. } = &self.options;
        let (paths, purpose): (Vec<&PathBuf>, _) = match tier {
            Tier::Included => (include.iter().collect(), Purpose::Imports),
            Tier::Named => (bundles.iter().collect(), Purpose::Imports),
            Tier::Subjects | Tier::Nearby => {
                let all = paths.iter().chain(include).chain(bundles);
                let folders = all.filter(|path| !tosca::path::is_yaml(&path.to_string_lossy()));
                (folders.collect(), Purpose::Everything)
            }
        };
        let mut sources = Vec::new();
        for path in paths {
            sources.extend(self.discovery.at(path, Given::default(), purpose)?);
        }
        sources.retain(|source| !self.options.left_out.contains(&source.label()));
        // A subject that `-I` covers too must stay one package.
        let subjects: HashSet<PathBuf> = self.subjects().iter().filter_map(entry_file).collect();
        sources.retain(|source| entry_file(source).is_none_or(|file| !subjects.contains(&file)));
        // No import can reach a faulty package that has no name, so its fault is told here.
        for source in sources.iter().filter(|_| purpose == Purpose::Imports) {
            match source.check_settings() {
                Err(error) if self.options.refuse_damaged && source.folder.is_none() => {
                    return Err(error.hint("replace it, or take it out of that folder"));
                }
                Err(error) if source.name().is_none() => self.reporter.warning(&error.message),
                _ => {}
            }
        }
        Ok(Found::new(sources, tier))
    }
}

fn ambiguous(error: Error, sources: &[Source]) -> Error {
    let labels = sources.iter().take(20).map(Source::label);
    error.details(labels).hint("name one of these files, or pass `--entry FILE`")
}
