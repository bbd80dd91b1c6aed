//! Where a command's imports come from: the paths given, then `-I` folders, then the registry.

mod bundles;
mod local;

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

pub use bundles::Selection;
use local::Shelf;
use package::build::{self, BuildOptions, Built};
use package::{Limits, Processor, Query, Release};
use tosca::{Program, Report, Resolver, Unavailable, Unit};

use crate::failure::{Failure, Outcome};
use crate::options::{Global, Identity, Imports, Splitting};
use crate::registry::{Download, Downloads, Trust};
use crate::sources::{Purpose, Remotes, Source, discover};

/// What a local profile is to those that import it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// Its sources, as they are.
    Read,
    /// The release that it would be, with the processor at hand.
    Build,
    /// The same, but what is only found through `-I` has implementations only for a processor that it declares.
    Link,
}

pub struct Workspace {
    /// The packages at the paths given.
    pub subjects: Vec<Rc<Source>>,
    pub limits: Limits,
    pub splitting: Splitting,
    pub strict: bool,
    pub downloads: RefCell<Downloads>,
    pub trust: Trust,
    mode: Mode,
    shelf: Shelf,
    remotes: Remotes,
    /// `None` while it is being built.
    builds: RefCell<HashMap<*const Source, Option<Outcome<Rc<Built>>>>>,
    finished: RefCell<Vec<Rc<Source>>>,
    /// Something other than the input kept an import from being had.
    obstacle: RefCell<Option<Failure>>,
}

/// A package, and what came of building it.
pub type Attempt = (Rc<Source>, Outcome<Rc<Built>>);

/// A path if there is one, or else a release in the registry.
pub enum Target {
    Path(PathBuf),
    Published(Query),
}

impl Target {
    pub fn parse(text: &str) -> Self {
        let is_path = std::path::Path::new(text).exists()
            || tosca::path::is_yaml(text)
            || tosca::path::extension(text) == "csar";
        text.parse()
            .ok()
            .filter(|_| !is_path)
            .map_or_else(|| Self::Path(text.into()), Self::Published)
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

    pub fn open(
        global: &Global,
        paths: &[PathBuf],
        imports: &Imports,
        identity: &Identity,
        mode: Mode,
    ) -> Outcome<Self> {
        let limits = imports.limits.limits();
        let found = paths
            .iter()
            .map(|path| discover(path, imports.entry.as_deref(), Purpose::Subjects, &limits));
        let mut subjects: Vec<Source> =
            found.collect::<Outcome<Vec<_>>>()?.into_iter().flatten().collect();
        let mut seen = std::collections::HashSet::new();
        subjects.retain(|source| {
            source.folder.as_ref().is_none_or(|folder| seen.insert(folder.join(&source.unit.entry)))
        });
        apply_identity(&mut subjects, identity, &limits)?;
        if let Some(missing) = imports.include.iter().find(|folder| !folder.exists()) {
            return Err(Failure::usage(format!(
                "`-I {}`: there is no such folder",
                missing.display()
            )));
        }
        let subjects: Vec<Rc<Source>> = subjects.into_iter().map(Rc::new).collect();
        Ok(Self {
            shelf: Shelf::new(&subjects, paths, &imports.include, limits),
            subjects,
            limits,
            splitting: Splitting::default(),
            strict: false,
            downloads: RefCell::new(Downloads::new(global, limits)?),
            trust: Trust::new()?,
            mode,
            remotes: Remotes::new(&imports.map, global.offline, limits.archive_bytes),
            builds: RefCell::default(),
            finished: RefCell::default(),
            obstacle: RefCell::default(),
        })
    }

    /// The one package that a command takes.
    pub fn only_subject(&self) -> Outcome<&Rc<Source>> {
        let marked: Vec<&Rc<Source>> =
            self.subjects.iter().filter(|source| !source.is_loose).collect();
        match (&self.subjects[..], &marked[..]) {
            ([only], _) | (_, &[only]) => Ok(only),
            (all, _) => {
                Err(Failure::input(format!("this takes one package, and {} were found", all.len()))
                    .details(all.iter().take(20).map(|source| source.label()))
                    .hint("name one of these files, or pass `--entry FILE`"))
            }
        }
    }

    /// The subjects that can be releases. Among several, templates and stray files are passed over.
    pub fn packages(&self) -> Outcome<Vec<Rc<Source>>> {
        let is_template = |source: &Source| {
            source.identity(&self.limits.language).0.is_none()
                && source.entry(&self.limits.language).is_some_and(|entry| entry.template.is_some())
        };
        let packages: Vec<Rc<Source>> = self
            .subjects
            .iter()
            .filter(|source| !source.is_loose && !is_template(source))
            .cloned()
            .collect();
        if packages.is_empty() {
            self.only_subject().map(|only| vec![only.clone()])
        } else {
            Ok(packages)
        }
    }

    /// The local packages that only `-I` brings in.
    pub fn included(&self) -> Outcome<&[Rc<Source>]> {
        self.shelf.included()
    }

    pub fn load(&self, unit: &Arc<Unit>) -> Outcome<Program> {
        let program = build::load(unit, self.splitting.processor.as_ref(), self, &self.limits);
        self.obstacle().map(|()| program)
    }

    /// The unit that a path or `NAME:VERSION` stands for.
    pub fn unit(&self, target: &Target) -> Outcome<Arc<Unit>> {
        match target {
            Target::Path(_) => Ok(self.only_subject()?.unit.clone()),
            Target::Published(query) => match self.shelf.find(&query.to_string())? {
                Some(source) if self.mode == Mode::Read => Ok(source.unit.clone()),
                Some(source) => Ok(self.build(&source)?.releases[0].unit.clone()),
                None => Ok(self.download(query)?.csar.release.unit.clone()),
            },
        }
    }

    pub fn download(&self, query: &Query) -> Outcome<Rc<Download>> {
        let download = self.downloads.borrow_mut().get(query)?;
        self.trust.check(&download, &self.downloads.borrow()).map(|()| download)
    }

    fn obstacle(&self) -> Outcome {
        let outage = || {
            Some(
                Failure::environment(self.remotes.outage()?)
                    .hint("pass `--map URL_PREFIX=DIR` to read its files from a folder"),
            )
        };
        self.obstacle.borrow().clone().or_else(outage).map_or(Ok(()), Err)
    }

    pub fn build(&self, source: &Rc<Source>) -> Outcome<Rc<Built>> {
        let key = Rc::as_ptr(source);
        if let Some(known) = self.builds.borrow().get(&key) {
            let cycle = || {
                Failure::input("it imports itself, through the profiles that it imports")
                    .hint("profiles cannot form a cycle")
            };
            return known.clone().unwrap_or_else(|| Err(cycle()));
        }
        self.builds.borrow_mut().insert(key, None);
        let built = match &source.csar {
            Some(csar) => self.load(&source.unit).map(|_| Built {
                releases: vec![csar.release.clone()],
                warnings: Report::default(),
            }),
            None => {
                build::build(&source.unit, &self.build_options(source), self).map_err(Failure::from)
            }
        };
        let built = built.map(Rc::new).map_err(|failure| self.obstacle().err().unwrap_or(failure));
        self.builds.borrow_mut().insert(key, Some(built.clone()));
        self.finished.borrow_mut().push(source.clone());
        built
    }

    /// Builds every package, and gives them with each after those that it needs.
    pub fn build_all(&self) -> Outcome<Vec<Attempt>> {
        let packages = self.packages()?;
        let progress = crate::output::progress("Building", packages.len());
        for source in &packages {
            progress.set_message(source.label());
            self.build(source).map(drop).or_else(|_| self.obstacle())?;
            progress.inc(1);
        }
        let wanted: std::collections::HashSet<_> = packages.iter().map(Rc::as_ptr).collect();
        let order = self
            .finished
            .borrow()
            .clone()
            .into_iter()
            .filter(|source| wanted.contains(&Rc::as_ptr(source)));
        Ok(order.map(|source| (source.clone(), self.build(&source))).collect())
    }

    /// The releases that have been built from local sources.
    pub fn built_releases(&self) -> Vec<Arc<Release>> {
        self.builds
            .borrow()
            .values()
            .flatten()
            .flatten()
            .flat_map(|built| built.releases.clone())
            .collect()
    }

    fn is_subject(&self, source: &Rc<Source>) -> bool {
        self.subjects.iter().any(|subject| Rc::ptr_eq(subject, source))
    }

    fn build_options(&self, source: &Rc<Source>) -> BuildOptions {
        let (settings, is_subject) = (&source.settings, self.is_subject(source));
        let given = self.splitting.processor.clone().filter(|processor| {
            !processor.is_portable() && (is_subject || self.mode != Mode::Link)
        });
        // What is not published needs its contract whoever the implementations are for.
        let is_published = is_subject && self.mode == Mode::Build;
        let stand_in = || Self::UNDECLARED.parse::<Processor>().ok().filter(|_| !is_published);
        BuildOptions {
            name: settings.name.clone(),
            version: settings.version.clone(),
            fallback_version: "0.0".parse().ok().filter(|_| self.mode == Mode::Link),
            processor: settings.processor.clone().or(given).or_else(stand_in),
            bundle_version: self
                .splitting
                .bundle_version
                .clone()
                .filter(|_| is_subject)
                .or(settings.bundle_version.clone()),
            scope: source.scope,
            strict: self.strict && is_subject,
            limits: self.limits,
        }
    }

    fn local_unit(&self, source: &Rc<Source>, name: &str) -> Result<Arc<Unit>, Unavailable> {
        if self.mode == Mode::Read {
            return Ok(source.unit.clone());
        }
        self.build(source).map(|built| built.releases[0].unit.clone()).map_err(|failure| {
            let help = failure
                .hint
                .clone()
                .unwrap_or_else(|| format!("run `toscapkg check {}`", source.label()));
            Unavailable::new(
                format!("`{name}` in `{}` cannot be built: {}", source.label(), failure.message),
                help,
            )
        })
    }

    fn published_unit(&self, name: &str) -> Result<Arc<Unit>, Unavailable> {
        let not_found = |reason: String, hint: Option<String>| Unavailable {
            reason,
            help: self.shelf.suggestion(name).or(hint),
        };
        let query = importable(name).ok_or_else(|| {
            not_found(
                format!("no profile `{name}`"),
                Some("an import is `NAME` or `NAME:VERSION`, never a range".to_owned()),
            )
        })?;
        let download = self.obstacle().and_then(|()| self.download(&query));
        download.map(|download| download.csar.release.unit.clone()).map_err(|failure| {
            self.note(&failure);
            not_found(failure.message.clone(), failure.hint.clone())
        })
    }

    /// A missing profile is a fault of the import. Any other failure stops the command.
    fn note(&self, failure: &Failure) {
        if failure.code.as_deref() != Some("not-found") {
            self.obstacle.borrow_mut().get_or_insert_with(|| failure.clone());
        }
    }
}

fn importable(name: &str) -> Option<Query> {
    name.parse()
        .ok()
        .filter(|query: &Query| !matches!(query.version, package::VersionQuery::Range(_)))
}

/// With several packages, `--version` is for those that give none.
fn apply_identity(subjects: &mut [Source], identity: &Identity, limits: &Limits) -> Outcome {
    let is_alone = subjects.len() == 1;
    if identity.name.is_some() && subjects.len() > 1 {
        let failure = Failure::usage(format!(
            "`--name` names one package, and {} were found",
            subjects.len()
        ));
        return Err(failure
            .details(subjects.iter().take(20).map(Source::label))
            .hint("name one of these files, or pass `--entry FILE`"));
    }
    for source in subjects {
        source.settings.name = identity.name.clone().or(source.settings.name.take());
        if identity.version.is_some() && (is_alone || source.identity(&limits.language).1.is_none())
        {
            source.settings.version = identity.version.clone();
        }
    }
    Ok(())
}

impl Resolver for Workspace {
    fn profiles(&self, names: &[&str]) -> Vec<Result<Arc<Unit>, Unavailable>> {
        let find = |name: &&str| {
            self.shelf.find(name).inspect_err(|failure| self.note(failure)).ok().flatten()
        };
        let local: Vec<Option<Rc<Source>>> = names.iter().map(find).collect();
        let published: Vec<Query> = names
            .iter()
            .zip(&local)
            .filter(|(_, local)| local.is_none())
            .filter_map(|(name, _)| importable(name))
            .collect();
        if published.len() > 1 && self.obstacle().is_ok() {
            let together = self.downloads.borrow_mut().fetch(&published);
            together.unwrap_or_else(|failure| self.note(&failure));
        }
        let unit = |(name, local): (&&str, Option<Rc<Source>>)| {
            local.map_or_else(|| self.published_unit(name), |source| self.local_unit(&source, name))
        };
        names.iter().zip(local).map(unit).collect()
    }

    /// Published profiles wait, so that one request finds them all.
    fn prepare(&self, name: &str) {
        if let Ok(Some(source)) = self.shelf.find(name)
            && let Ok(unit) = self.local_unit(&source, name)
        {
            unit.document(&unit.entry, &self.limits.language).ok();
        }
    }

    fn remote(&self, url: &url::Url, root: &Arc<Unit>) -> Result<(Arc<Unit>, String), Unavailable> {
        if matches!(root.origin, tosca::Origin::Release { .. }) {
            return tosca::program::NoImports.remote(url, root);
        }
        let own = self.shelf.source_of(root);
        self.remotes
            .locate(url, own.as_ref().and_then(|source| Some((root, source.folder.as_deref()?))))
    }
}
