//! Finds a processor's code for a contract: the bundles that `link` would choose.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use package::describe::declared_processor;
use package::{Processor, Query, Release};
use runner::{Implementations, Provenance, Settings};
use tosca::{Program, Unit};
use workspace::{Linking, Mode, Options, Source, Target, Workspace};

use crate::failure::{Failure, Outcome};
use crate::options::{Global, Identity, Imports};

pub const FISSION_ROUTER: &str = "TOSCAPKG_FISSION_ROUTER";

/// For the commands that have no options of their own for running code.
pub fn default_settings(global: &Global, allow_run: bool) -> Settings {
    let fission_router = std::env::var(FISSION_ROUTER).ok().and_then(|url| url.parse().ok());
    Settings { allow_run, fission_router, offline: global.offline, ..Settings::default() }
}

/// Whether `unit` was built from one of the paths that the command was given, and how.
pub fn provenance(workspace: &Workspace, unit: &Arc<Unit>) -> Provenance {
    let given = workspace.local_releases().into_iter().find(|(source, release)| {
        Arc::ptr_eq(&release.unit, unit)
            && workspace.sources.subjects().iter().any(|subject| std::ptr::eq(subject, *source))
    });
    match given {
        Some((source, release)) if is_split_off(source, &release) => Provenance::SplitOff,
        Some(_) => Provenance::Given,
        None => Provenance::Foreign,
    }
}

/// Where to look for packages.
pub struct Search<'a> {
    pub global: &'a Global,
    pub imports: &'a Imports,
    pub identity: &'a Identity,
    pub paths: Vec<PathBuf>,
    /// What `--processor` says: the processor of a mixed profile or implementing file that names none.
    pub processor: Processor,
}

impl Search<'_> {
    /// For linking for `processor`. `bundles` are published ones that the user named.
    pub fn open(&self, processor: &Processor, bundles: Vec<Query>) -> Outcome<Workspace> {
        let options = Options {
            processor: Some(self.processor.clone()),
            linking: Linking {
                processor_may_be_new: true,
                bundles,
                ..Linking::new(processor.clone())
            },
            ..self.imports.options(self.global, Mode::Link)?
        };
        self.imports.open(&self.paths, self.identity, options)
    }
}

pub struct Finder {
    workspace: Workspace,
    /// The processor of the search, which may be another than this one.
    claimant: Processor,
    pub processor: runner::Processor,
}

impl Finder {
    pub fn new(search: &Search, workspace: Workspace, processor: runner::Processor) -> Self {
        Self { workspace, claimant: search.processor.clone(), processor }
    }

    /// Adds the processor's bundles among `releases`, the newest of each name. They are what the user
    /// means to test, so no bundle from elsewhere takes their place.
    pub fn prefer(&mut self, releases: &[Arc<Release>]) -> Outcome {
        let Self { workspace, processor, .. } = self;
        let mut bundles = releases.to_vec();
        bundles.retain(|each| each.manifest.processor.as_deref() == Some(&processor.name));
        bundles.sort_by_key(|each| each.id());
        let local = workspace.local_releases();
        let (split, written): (Vec<_>, Vec<_>) = bundles.iter().partition(|bundle| {
            local.iter().any(|(source, own)| Arc::ptr_eq(own, bundle) && is_split_off(source, own))
        });
        // A mixed profile may be given only as the contract of a bundle that is given too.
        for (group, is_split) in [(written, false), (split, true)] {
            let newest = BTreeMap::from_iter(group.iter().map(|each| (&each.manifest.name, each)));
            for bundle in newest.into_values() {
                let source_of = |unit: &Arc<Unit>| provenance(workspace, unit);
                let add = if is_split {
                    Implementations::add_split
                } else {
                    Implementations::add_bundles
                };
                add(&mut processor.implementations, &workspace.load(&bundle.unit)?, &source_of);
            }
            processor.implementations.prefer_these();
        }
        Ok(())
    }

    /// Adds the code of `contract` and of all that it imports, and gives their program.
    /// With `trusts_paths`, code from the paths that were given may run.
    pub fn add(&mut self, contract: &Target, trusts_paths: bool) -> Outcome<Program> {
        let (workspace, found) = (&self.workspace, &mut self.processor.implementations);
        let source_of = |unit: &Arc<Unit>| {
            if trusts_paths { provenance(workspace, unit) } else { Provenance::Foreign }
        };
        let program = workspace.closure(&workspace.unit(contract)?)?.program;
        found.add_bundles(&program, &source_of);
        // The code of a mixed profile that names no processor serves one that has none of its own.
        let names = Vec::from_iter(program.units().map(|unit| program.unit_name(unit)));
        let mut local = workspace.local_releases();
        local.retain(|(source, release)| {
            is_split_off(source, release) && is_undeclared(source, release, &self.claimant)
        });
        for (_, release) in local {
            let mut contracts = release.manifest.contracts().map(|id| id.to_string());
            if contracts.any(|name| names.contains(&name) && found.bundles_of(&name).is_empty()) {
                found.add_split(&workspace.load(&release.unit)?, &source_of);
            }
        }
        if found.conflicts.is_empty() {
            return Ok(program);
        }
        Err(Failure::input(format!("the bundles for {} overlap", self.processor.name))
            .details(std::mem::take(&mut found.conflicts).into_iter().take(20))
            .hint("leave one of them out"))
    }
}

/// Whether `release` is the bundle of a mixed profile.
fn is_split_off(source: &Source, release: &Release) -> bool {
    release.manifest.processor.is_some()
        && source.entry().is_some_and(|entry| entry.bindings.is_none())
}

/// Whether only `--processor`, if anything, says whose code a mixed profile has.
fn is_undeclared(source: &Source, bundle: &Release, claimant: &Processor) -> bool {
    let processor = bundle.manifest.processor.as_deref();
    [Some(Workspace::UNDECLARED), Some(&**claimant)].contains(&processor)
        && source.entry().is_some_and(|entry| matches!(declared_processor(&entry), Ok(None)))
}
