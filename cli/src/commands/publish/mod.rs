mod destination;
mod existing;
mod offer;
mod rehearsal;
mod report;

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use destination::Destination;
use existing::{Bundles, Skipped};
use package::api::Published;
use package::build::Built;
use package::keys::SigningKey;
use package::{PackageKind, Release, ReleaseId};
use rehearsal::Rehearsed;
use report::{Step, Untold};
use workspace::{Address, Attempt, Client, Options, Source, Workspace};

use super::build::{Packages, Tally, subject_name};
use crate::failure::{Failure, Outcome};
use crate::options::Global;
use crate::output;

#[derive(clap::Args, Default)]
#[command(after_help = "Example:
  toscapkg publish profiles --processor ubicity
  toscapkg publish my-profile --dry-run
  toscapkg publish profiles --to public --public-url https://example.github.io/tosca")]
pub struct Publish {
    /// Give the verdict, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Publish a breaking change under the same major version; the registry records and shows that
    #[arg(long)]
    allow_breaking: bool,
    /// Pass over a changed package whose version is out already; its dependents get the published one
    #[arg(long)]
    pub skip_existing: bool,
    /// Publish to the static registry in this folder, which is created if need be
    #[arg(long, value_name = "DIR")]
    to: Option<PathBuf>,
    /// The URL that the folder is hosted at [default: the one that it has]
    #[arg(long, value_name = "URL", value_parser = Address::of_url, requires = "to")]
    public_url: Option<Address>,
    #[command(flatten)]
    pub packages: Packages,
}

struct Run<'a> {
    command: &'a Publish,
    global: &'a Global,
    destination: Destination,
    workspace: &'a Workspace,
    key: Option<SigningKey>,
    bundles: Bundles,
    untold: Untold,
    /// The package that is being told of, until its warnings are printed.
    unwarned: Option<Arc<Built>>,
    tally: Tally,
    progress: indicatif::ProgressBar,
    /// The releases of this run that failed.
    failed: HashSet<ReleaseId>,
    rehearsed: Rehearsed,
    /// Those that are in a folder, and are not announced until its index lists them.
    unlisted: Vec<Published>,
    has_skipped: bool,
}

impl Publish {
    pub fn run(self, global: &Global) -> Outcome {
        match &self.to {
            Some(path) => self.run_to(global, Destination::folder(path, &self)?),
            None => self.run_with(global, &Client::require(global)?),
        }
    }

    pub fn run_with(&self, global: &Global, client: &Client) -> Outcome {
        self.run_to(global, Destination::server(client.clone()))
    }

    fn run_to(&self, global: &Global, destination: Destination) -> Outcome {
        let registry = Some(destination.client.clone());
        let options = Options { registry, ..self.packages.options(global)? };
        let (whole, rest) = (self.packages.open(options.clone())?, std::cell::OnceCell::new());
        whole.fetch_ahead()?;
        let (mut builds, mut skipped) = (whole.build_all()?, Vec::new());
        if self.skip_existing {
            skipped = existing::changed(&destination.client, &builds)?;
        }
        if skipped.len() == builds.len() {
            builds.clear();
        } else if !skipped.is_empty() {
            // The others are built again, against what is published.
            let labels = skipped.iter().map(|each| each.label.clone()).collect();
            let opened = self.packages.open_without(labels, options)?;
            opened.fetch_ahead()?;
            builds = rest.get_or_init(|| opened).build_all()?;
        }
        self.packages
            .check_bundle_version(builds.iter().filter_map(|(_, built)| built.as_deref().ok()));
        let signs = builds.iter().any(|(source, built)| source.csar.is_none() && built.is_ok());
        let mut run = Run {
            command: self,
            global,
            key: destination.key(self, signs)?,
            bundles: Bundles::of(&destination.client, &builds, self.skip_existing)?,
            untold: Untold::default(),
            unwarned: None,
            destination,
            workspace: rest.get().unwrap_or(&whole),
            tally: Tally::default(),
            progress: output::progress("Publishing", builds.len()),
            failed: HashSet::new(),
            rehearsed: Rehearsed::default(),
            unlisted: Vec::new(),
            has_skipped: false,
        };
        skipped.iter().for_each(|Skipped { id, published, .. }| run.skip(id, published));
        let ended = builds.into_iter().try_for_each(|attempt| run.package(attempt));
        let ended = ended.and_then(|()| run.tell());
        let Run { destination, key, tally, progress, unlisted, .. } = run;
        drop(progress);
        destination.finish(key.as_ref())?;
        unlisted.iter().for_each(report::print);
        ended.and_then(|()| tally.finish(global.format, "publish"))
    }
}

impl Run<'_> {
    /// Fails only if no other release could succeed either.
    fn package(&mut self, (source, built): Attempt) -> Outcome {
        self.untold.steps.push(Step::Package(subject_name(source), built.clone()));
        for release in built.iter().flat_map(|built| &built.releases) {
            self.release(source, release)?;
        }
        Ok(())
    }

    fn release(&mut self, source: &Source, release: &Arc<Release>) -> Outcome {
        let id = release.id();
        // The bundle of a mixed profile may change while its contract does not.
        if release.manifest.kind == PackageKind::Bundle
            && let Some(published) = self.bundles.versions.rival(release)
        {
            self.untold.steps.push(Step::Skipped(id, published.clone()));
            return Ok(());
        }
        // In a dry run, who judges a release depends on the verdicts on those that it is held against.
        let dependencies =
            Vec::from_iter(release.manifest.dependencies.iter().map(|each| each.id()));
        let bears_on_it = |other: &ReleaseId| other.name == id.name || dependencies.contains(other);
        if self.command.dry_run && self.untold.uploads.keys().any(bears_on_it) {
            self.tell()?;
        }
        let mut notes = Vec::new();
        let offer = self.offer(source, release, &mut notes);
        let is_last = offer.as_ref().is_err_and(report::ends_the_run);
        self.failed.extend(offer.is_err().then(|| id.clone()));
        self.untold.uploads.insert(id, offer.as_ref().ok().and_then(|own| own.upload.ticket()));
        self.untold.steps.push(Step::Offered(release.clone(), notes, Box::new(offer)));
        if is_last || !self.untold.has_room() { self.tell() } else { Ok(()) }
    }

    fn require_dependencies(&self, release: &Release) -> Outcome {
        let mut dependencies = release.manifest.dependencies.iter().map(|each| each.id());
        dependencies.find(|id| self.failed.contains(id)).map_or(Ok(()), |blocker| {
            Err(Failure::input(format!("it needs {blocker}, which was not published")))
        })
    }
}
