//! Finds a processor's code for a contract: the bundles that `link` would choose.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use package::{Processor, Query, Release};
use runner::Settings;
use tosca::{Program, Unit};
use workspace::{Home, Linking, Mode, Options, Sources, Target, Workspace};

use crate::failure::{Failure, Outcome};
use crate::options::{Global, Identity, Imports};
use crate::output::Terminal;

pub const FISSION_ROUTER: &str = "TOSCAPKG_FISSION_ROUTER";

/// For the commands that have no options of their own for running code.
pub fn default_settings(global: &Global, allow_run: bool) -> Settings {
    let fission_router = std::env::var(FISSION_ROUTER).ok().and_then(|url| url.parse().ok());
    Settings { allow_run, fission_router, offline: global.offline, ..Settings::default() }
}

/// Whether `unit` was built from one of the paths that the command was given.
pub fn is_given(workspace: &Workspace, unit: &Arc<Unit>) -> bool {
    workspace.local_releases().iter().any(|(source, release)| {
        Arc::ptr_eq(&release.unit, unit)
            && workspace.sources.subjects().iter().any(|subject| std::ptr::eq(subject, *source))
    })
}

/// Where to look for packages.
pub struct Search<'a> {
    pub global: &'a Global,
    pub imports: &'a Imports,
    pub identity: &'a Identity,
    pub paths: Vec<PathBuf>,
}

impl Search<'_> {
    /// `bundles` are published ones that the user named.
    pub fn open(&self, processor: &Processor, bundles: Vec<Query>) -> Outcome<Workspace> {
        let options = self.imports.source_options(&self.paths, self.identity);
        let sources = Sources::open(options, Arc::new(Terminal))?;
        // A mixed profile is left undeclared, so that it gives way to a bundle. One that imports
        // the processor's own profile loads only as that processor's.
        let mut entries = sources.subjects().iter().filter_map(|source| source.entry());
        let imports_processor =
            entries.any(|entry| entry.imports.iter().any(|each| **each.location() == **processor));
        let options = Options {
            processor: imports_processor.then(|| processor.clone()),
            linking: Linking {
                processor_may_be_new: true,
                bundles,
                ..Linking::new(processor.clone())
            },
            ..self.imports.options(self.global, Mode::Link)?
        };
        Ok(Workspace::new(sources, options, &Home::locate()?)?)
    }
}

pub struct Finder {
    workspace: Workspace,
    pub processor: runner::Processor,
}

impl Finder {
    pub fn new(workspace: Workspace, processor: &Processor, settings: Settings) -> Self {
        Self { workspace, processor: runner::Processor::new(processor, settings) }
    }

    /// Adds the processor's bundles among `releases`, the newest of each name. They are what the user
    /// means to test, so no bundle from elsewhere takes their place.
    pub fn prefer(&mut self, releases: &[Arc<Release>]) -> Outcome {
        let Self { workspace, processor } = self;
        let mut bundles = releases.to_vec();
        bundles.retain(|each| each.manifest.processor.as_deref() == Some(&processor.name));
        bundles.sort_by_key(|each| each.id());
        let newest = BTreeMap::from_iter(bundles.iter().map(|each| (&each.manifest.name, each)));
        for bundle in newest.into_values() {
            let is_users = |unit: &Arc<Unit>| is_given(workspace, unit);
            processor.implementations.add_bundles(&workspace.load(&bundle.unit)?, &is_users);
        }
        processor.implementations.prefer_these();
        Ok(())
    }

    /// Adds the code of `contract` and of all that it imports, and gives their program.
    /// With `trusts_paths`, code from the paths that were given may run.
    pub fn add(&mut self, contract: &Target, trusts_paths: bool) -> Outcome<Program> {
        let (workspace, found) = (&self.workspace, &mut self.processor.implementations);
        let is_users = |unit: &Arc<Unit>| trusts_paths && is_given(workspace, unit);
        let program = workspace.closure(&workspace.unit(contract)?)?.program;
        found.add_bundles(&program, &is_users);
        // The code of a mixed profile that names no processor serves one that has none of its own.
        let names = Vec::from_iter(program.units().map(|unit| program.unit_name(unit)));
        for (_, release) in
            workspace.local_releases().iter().filter(|(_, each)| is_undeclared(each))
        {
            let mut contracts = release.manifest.contracts().map(|id| id.to_string());
            if contracts.any(|name| names.contains(&name) && found.bundles_of(&name).is_empty()) {
                found.add_bundles(&workspace.load(&release.unit)?, &is_users);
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

fn is_undeclared(release: &Release) -> bool {
    release.manifest.processor.as_deref() == Some(Workspace::UNDECLARED)
}
