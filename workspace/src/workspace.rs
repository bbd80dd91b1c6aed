//! Loads and builds packages. Imports come from the paths given, then `-I` folders, then the registry.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use indexmap::IndexMap;
use package::build::{self, BuildOptions, Built};
use package::lock::{Lock, LockedClosure};
use package::{Processor, Query, Release, ReleaseId, meta};
use tosca::{Program, Unit};

use crate::home::Pins;
use crate::imports::{Halt, Imports};
use crate::order::with_versions_ascending;
use crate::registry::Downloads;
use crate::remote::Remotes;
use crate::sources::SourceId;
use crate::{Download, Home, LockFile, Mode, Options, Result, Source, Sources, lock};

pub struct Workspace {
    pub sources: Arc<Sources>,
    pub(crate) options: Arc<Options>,
    pub(crate) downloads: Downloads,
    pub(crate) remotes: Remotes,
    pub(crate) pins: Pins,
    /// In the order in which they ended, so each comes after those that it needs.
    builds: Mutex<IndexMap<SourceId, Result<Arc<Built>>>>,
}

/// A package, and what came of building it.
pub type Attempt<'w> = (&'w Source, Result<Arc<Built>>);

/// A path if there is one, or else a release in the registry.
pub enum Target {
    Path(PathBuf),
    Published(Query),
}

impl Target {
    pub fn parse(text: &str) -> Self {
        let is_path = Path::new(text).exists()
            || tosca::path::is_yaml(text)
            || tosca::path::extension(text) == "csar";
        let query = text.parse().ok().filter(|_| !is_path);
        query.map_or_else(|| Self::Path(text.into()), Self::Published)
    }

    pub fn paths(&self) -> &[PathBuf] {
        match self {
            Self::Path(path) => std::slice::from_ref(path),
            Self::Published(_) => &[],
        }
    }
}

impl Workspace {
    /// The processor of the bundle that is split off a mixed profile which names none.
    pub const UNDECLARED: &str = "undeclared";

    pub fn new(sources: impl Into<Arc<Sources>>, options: Options, home: &Home) -> Result<Self> {
        let sources: Arc<Sources> = sources.into();
        let (options, limits) = (Arc::new(options), sources.limits);
        let locked = options.linking.previous().filter(|_| options.linking.locked);
        let locked = locked.map(|locked| published_part(locked, &sources)).transpose()?;
        let reporter = sources.reporter.clone();
        Ok(Self {
            downloads: Downloads::new(options.clone(), limits, locked, home, reporter),
            remotes: Remotes::new(&options, limits),
            pins: home.pins()?,
            builds: Mutex::default(),
            sources,
            options,
        })
    }

    pub fn load(&self, unit: &Arc<Unit>) -> Result<Program> {
        let named = self.sources.source_of(unit).filter(|source| source.name().is_some());
        let processor =
            self.options.processor.as_ref().or_else(|| named?.settings.processor.as_ref());
        let lock = self.lock_of(unit)?;
        // Without a processor any will do, as they differ only in their bundles.
        let closures = lock.as_ref().map(|lock| &lock.closures);
        let locked =
            closures.and_then(|all| processor.and_then(|own| all.get(own)).or(all.values().next()));
        self.with_imports(|imports| {
            build::load(unit, processor, &Imports { locked, ..*imports }, &self.sources.limits)
        })
    }

    /// The lock file that says what the imports of `unit` mean, if one is to be used.
    fn lock_of(&self, unit: &Unit) -> Result<Option<Lock>> {
        let given = &self.options.linking.lock;
        match self.sources.folder_of(unit) {
            _ if !self.options.uses_lock => Ok(None),
            Some(folder) if given.closures.is_empty() => {
                Ok(Some(LockFile::read(&folder.join(Lock::FILE_NAME))?.lock))
            }
            _ => Ok(Some(given.clone())),
        }
    }

    /// Takes over the files that `other` has fetched by URL, so that an offline workspace can import them.
    pub fn adopt_remote_files(&self, other: &Self) {
        self.remotes.adopt(&other.remotes);
    }

    /// The unit that a path or `NAME:VERSION` stands for.
    pub fn unit(&self, target: &Target) -> Result<Arc<Unit>> {
        match target {
            Target::Path(_) => Ok(self.sources.only_subject()?.unit.clone()),
            Target::Published(query) => match self.sources.find(&query.to_string())? {
                Some(source) if self.options.mode == Mode::Read => self.unbuilt_unit(source),
                Some(source) => Ok(self.build(source)?.releases[0].unit.clone()),
                None => Ok(self.download(query)?.csar.release.unit.clone()),
            },
        }
    }

    /// A published release that the user's pins and lock file allow.
    pub fn download(&self, query: &Query) -> Result<Arc<Download>> {
        let download = self.downloads.get(query)?;
        self.check_digest(&download.record)?;
        self.check_signer(&(&download.csar).into()).map(|()| download)
    }

    /// The release that `query` came to, if it has been downloaded.
    pub fn downloaded(&self, query: &Query) -> Option<Arc<Download>> {
        self.downloads.known(query)
    }

    pub fn build(&self, source: &Source) -> Result<Arc<Built>> {
        self.attempt(source)?
    }

    /// Builds every package, and gives them with each after those that it needs and its earlier versions.
    pub fn build_all(&self) -> Result<Vec<Attempt<'_>>> {
        let packages = self.sources.packages()?;
        let is_taken = |source: &Source| packages.iter().any(|each| each.id == source.id);
        for source in self.sources.subjects().iter().filter(|each| each.settings.name.is_some()) {
            if source.is_service() && !is_taken(source) {
                let message = format!(
                    "`{}` is a service, and is taken only with `--services`",
                    source.label()
                );
                self.sources.reporter.warning(&message);
            }
        }
        let step = self.sources.reporter.progress("Building", packages.len());
        let mut attempts = Vec::new();
        for source in packages {
            attempts.push((source, self.attempt(source)?));
            step();
        }
        let builds = lock(&self.builds);
        attempts.sort_by_key(|(source, _)| builds.get_index_of(&source.id));
        Ok(with_versions_ascending(attempts))
    }

    /// The releases that local packages have given so far, each with its package.
    pub fn local_releases(&self) -> Vec<(&Source, Arc<Release>)> {
        let mut releases = Vec::new();
        for (id, built) in lock(&self.builds).iter() {
            let own = built.iter().flat_map(|built| &built.releases);
            releases.extend(own.filter_map(|each| Some((self.sources.get(*id)?, each.clone()))));
        }
        releases
    }

    pub(crate) fn is_local(&self, id: &ReleaseId) -> Result<bool> {
        Ok(self.sources.find(&id.to_string())?.is_some())
    }

    pub(crate) fn built(&self, source: &Source) -> Option<Result<Arc<Built>>> {
        lock(&self.builds).get(&source.id).cloned()
    }

    /// What an import gets in [`Mode::Read`].
    pub(crate) fn unbuilt_unit(&self, source: &Source) -> Result<Arc<Unit>> {
        source.check_settings()?;
        if let Some(csar) = source.csar.as_ref().filter(|_| !source.is_subject()) {
            self.check_signer(&csar.into())?;
        }
        Ok(source.unit.clone())
    }

    /// Runs `task`, and again after building the local packages that it turned out to need.
    pub(crate) fn with_imports<'w, T>(
        &'w self,
        task: impl Fn(&Imports<'w, '_>) -> Result<T, Halt<'w>>,
    ) -> Result<T> {
        loop {
            let started = &HashSet::new();
            match task(&Imports { workspace: self, started, locked: None, is_early: false }) {
                Ok(result) => return Ok(result),
                Err(Halt::Faults(error) | Halt::Obstacle(error)) => return Err(error),
                Err(Halt::Needs(sources)) => {
                    sources.into_iter().try_for_each(|source| self.attempt(source).map(drop))?;
                }
            }
        }
    }

    /// Builds `source` after all that it needs, however long that chain is.
    /// The inner error is the package's own. The outer one would stop any other package too.
    fn attempt(&self, source: &Source) -> Result<Result<Arc<Built>>> {
        self.attempt_for(source, None)
    }

    /// As [`attempt`](Self::attempt). `load` is the one that begins this build before it needs it.
    pub(crate) fn attempt_for(
        &self,
        source: &Source,
        load: Option<&Imports>,
    ) -> Result<Result<Arc<Built>>> {
        let (mut current, mut waiting, is_early) = (source, Vec::new(), load.is_some());
        let mut started = load.map(|load| load.started.clone()).unwrap_or_default();
        loop {
            started.insert(current.id);
            let imports = Imports { workspace: self, started: &started, locked: None, is_early };
            let built =
                match self.built(current).ok_or(()).or_else(|()| self.build_one(current, &imports))
                {
                    Ok(built) => built,
                    Err(Halt::Faults(error)) => Err(error),
                    Err(Halt::Obstacle(error)) => return Err(error),
                    Err(Halt::Needs(sources)) => {
                        waiting.push(current);
                        waiting.extend(sources.into_iter().rev());
                        current = waiting.pop().unwrap_or(current);
                        continue;
                    }
                };
            let built = lock(&self.builds).entry(current.id).or_insert(built).clone();
            match waiting.pop() {
                Some(next) => current = next,
                None => return Ok(built),
            }
        }
    }

    fn build_one<'w>(
        &self,
        source: &Source,
        imports: &Imports<'w, '_>,
    ) -> Result<Result<Arc<Built>>, Halt<'w>> {
        source.check_settings().map_err(Halt::Faults)?;
        let options = self.build_options(source);
        let built = match &source.csar {
            Some(csar) => {
                build::load(
                    &source.unit,
                    self.options.processor.as_ref(),
                    imports,
                    &options.limits,
                )?;
                Built { releases: vec![csar.release.clone()], ..Built::default() }
            }
            None if source.is_service() => {
                let others = meta::present_templates(
                    &source.others(),
                    &*source.unit.files,
                    &source.unit.entry,
                );
                build::build(&source.with_templates(others), &options, imports)?
            }
            None => build::build(&source.unit, &options, imports)?,
        };
        let is_own_work =
            source.is_subject() && (self.options.mode != Mode::Link || source.csar.is_none());
        let received = source.received(&built.releases[0]).filter(|_| !is_own_work);
        Ok(received.map_or(Ok(()), |release| self.check_signer(&release)).map(|()| Arc::new(built)))
    }

    /// Builds a mixed profile as if it named `processor`. Nothing else gets to import the result.
    pub(crate) fn build_for(&self, source: &Source, processor: Processor) -> Result<Built> {
        let options = BuildOptions { processor: Some(processor), ..self.build_options(source) };
        self.with_imports(|imports| build::build(&source.unit, &options, imports))
    }

    fn build_options(&self, source: &Source) -> BuildOptions {
        let (settings, is_subject, options) =
            (&source.settings, source.is_subject(), &self.options);
        let given = options.processor.clone().filter(|processor| {
            let is_bundle = || source.entry().is_some_and(|entry| entry.bindings.is_some());
            !processor.is_portable() && (is_subject || options.mode != Mode::Link || is_bundle())
        });
        // A mixed profile that is not published must give its contract, even if no processor is known.
        let is_published = is_subject && options.mode == Mode::Build;
        let stand_in = || Self::UNDECLARED.parse::<Processor>().ok().filter(|_| !is_published);
        let bundle_version = options.bundle_version.clone().filter(|_| is_subject);
        BuildOptions {
            name: settings.name.clone(),
            version: settings.version.clone(),
            fallback_version: "0.0".parse().ok().filter(|_| options.mode == Mode::Link),
            processor: settings.processor.clone().or(given).or_else(stand_in),
            bundle_version: bundle_version.or(settings.bundle_version.clone()),
            scope: source.scope,
            strict: options.strict && is_subject,
            limits: self.sources.limits,
        }
    }
}

/// The part of `locked` that must come from the registry or the cache.
fn published_part(locked: &LockedClosure, sources: &Sources) -> Result<LockedClosure> {
    let mut packages = Vec::new();
    for package in locked.packages.iter().filter(|package| package.signer.is_some()) {
        let local = sources.find(&package.id().to_string())?;
        // Of two bundles with one name and version, the lock file means the one with its digest.
        let is_meant = |source: &Source| {
            package.kind != package::PackageKind::Bundle
                || source.csar.as_ref().is_some_and(|csar| csar.release.digest == package.digest)
                    && source.offers_bundle()
        };
        packages.extend((!local.is_some_and(is_meant)).then(|| package.clone()));
    }
    Ok(LockedClosure { pins: locked.pins.clone(), packages })
}
