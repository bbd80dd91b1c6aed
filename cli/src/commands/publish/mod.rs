mod destination;
mod existing;
mod rehearsal;

use std::collections::HashSet;
use std::path::PathBuf;

use destination::Destination;
use existing::Skipped;
use package::api::{PublishStatus, Published, VersionEntry};
use package::keys::SigningKey;
use package::{Csar, PackageKind, Release, ReleaseId};
use serde_json::json;
use tosca::Report;
use workspace::{Address, Attempt, Client, Options, Source, Workspace};

use super::build::{Packages, Tally, subject_name};
use crate::failure::{Failure, Outcome, Status};
use crate::options::Global;
use crate::output::{self, Format};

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
    tally: Tally,
    progress: indicatif::ProgressBar,
    /// The releases of this run that failed.
    failed: HashSet<ReleaseId>,
    /// Those that a dry run would have published.
    pending: HashSet<ReleaseId>,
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
            builds = rest.get_or_init(|| opened).build_all()?;
        }
        self.packages
            .check_bundle_version(builds.iter().filter_map(|(_, built)| built.as_deref().ok()));
        let signs = builds.iter().any(|(source, built)| source.csar.is_none() && built.is_ok());
        let mut run = Run {
            command: self,
            global,
            key: destination.key(self, signs)?,
            destination,
            workspace: rest.get().unwrap_or(&whole),
            tally: Tally::default(),
            progress: output::progress("Publishing", builds.len()),
            failed: HashSet::new(),
            pending: HashSet::new(),
            unlisted: Vec::new(),
            has_skipped: false,
        };
        skipped.iter().for_each(|Skipped { id, published, .. }| run.skip(id, published));
        let ended = builds.into_iter().try_for_each(|attempt| run.package(attempt));
        let Run { destination, key, tally, progress, unlisted, .. } = run;
        drop(progress);
        destination.finish(key.as_ref())?;
        unlisted.iter().for_each(print);
        ended.and_then(|()| tally.finish(global.format, "publish"))
    }
}

impl Run<'_> {
    fn skip(&mut self, id: &ReleaseId, published: &VersionEntry) {
        self.has_skipped = true;
        self.tally.done.push(json!({
            "name": id.name, "version": id.version, "kind": published.kind,
            "digest": published.digest, "status": "skipped",
        }));
        if self.global.format != Format::Json {
            let line = format!("skipped {id} (it has changed, and that version is out already)");
            self.progress.suspend(|| output::data(line));
        }
    }

    fn package(&mut self, (source, built): Attempt) -> Outcome {
        let name = subject_name(source);
        self.progress.set_message(name.clone());
        match built {
            Ok(built) => {
                self.progress.suspend(|| output::embedded(&built.embedded, built.releases[0].id()));
                let mut warnings = Some(&built.warnings);
                built
                    .releases
                    .iter()
                    .try_for_each(|each| self.release(source, each, &mut warnings))?;
            }
            Err(failure) => {
                let note = "it was built against the published releases of what was skipped";
                let failure = failure.details(self.has_skipped.then(|| note.to_owned()));
                self.progress.suspend(|| self.tally.fail(name, failure));
            }
        }
        self.progress.inc(1);
        Ok(())
    }

    /// Fails only if no other release could succeed either.
    fn release(
        &mut self,
        source: &Source,
        release: &Release,
        warnings: &mut Option<&Report>,
    ) -> Outcome {
        let id = release.id();
        // The bundle of a mixed profile may change while its contract does not.
        if self.command.skip_existing
            && release.manifest.kind == PackageKind::Bundle
            && let Some(published) = existing::rival(&self.destination.client, release)?
        {
            self.skip(&id, &published);
            return Ok(());
        }
        let mut dependencies = release.manifest.dependencies.iter().map(|each| each.id());
        let result = match dependencies.find(|id| self.failed.contains(id)) {
            Some(blocker) => {
                Err(Failure::input(format!("it needs {blocker}, which was not published")))
            }
            None => self.test_and_upload(source, release),
        };
        // A job that runs on every commit would otherwise repeat the whole tree's warnings.
        if !result.as_ref().is_ok_and(|published| published.status == PublishStatus::Unchanged) {
            self.progress.suspend(|| warnings.take().into_iter().for_each(output::diagnostics));
        }
        match result {
            Ok(published) => self.succeed(release, published),
            Err(failure) if failure.status == Status::Environment => {
                let rerun = "run the same command again when that is mended: \
                             what is published already is passed over";
                return Err(failure.clone().about(id).details(failure.hint.clone()).hint(rerun));
            }
            Err(failure)
                if failure.status == Status::Usage
                    || matches!(failure.code.as_deref(), Some("unauthorized" | "rate-limited")) =>
            {
                return Err(failure);
            }
            Err(failure) => {
                self.progress.suspend(|| self.tally.fail(id.to_string(), failure));
                self.failed.insert(id);
            }
        }
        Ok(())
    }

    fn succeed(&mut self, release: &Release, published: Published) {
        let id = release.id();
        if published.status == PublishStatus::WouldPublish {
            self.pending.insert(id.clone());
        }
        let verb = if self.command.dry_run { "Would yank" } else { "Yanked" };
        for other in &published.displaced {
            let text = format!("{other}, which was in the way of {id}");
            self.progress.suspend(|| output::status(verb, text));
        }
        self.tally.succeed(
            release,
            [
                ("status", json!(published.status)),
                ("url", json!(published.url)),
                ("verdict", json!(published.verdict)),
                ("displaced", json!(published.displaced)),
            ],
        );
        match (self.global.format, &self.destination.folder) {
            (Format::Json, _) => {}
            (_, Some(_)) => self.unlisted.push(published),
            (_, None) => self.progress.suspend(|| print(&published)),
        }
    }

    /// A bundle must pass its contracts' cases, unless it is out already. Its results then go beside it.
    fn test_and_upload(&mut self, source: &Source, release: &Release) -> Outcome<Published> {
        if release.manifest.kind != PackageKind::Bundle {
            return self.upload(source, release);
        }
        let id = release.id();
        let present = match self.destination.client.release(&id) {
            Err(error) if error.is_missing() => None,
            found => Some(found?.release),
        };
        let test = || super::test::before_publishing(self.workspace, release, self.global);
        let results = self.progress.suspend(|| match &present {
            None => test(),
            // A runtime may have been installed since.
            Some(same) if same.digest == release.digest && same.tested.is_none() => {
                Ok(test().ok().flatten())
            }
            Some(_) => Ok(None),
        })?;
        let published = self.upload(source, release)?;
        let Some(results) = results.filter(|_| !self.command.dry_run) else { return Ok(published) };
        // Only the key that signed the bundle can vouch for it.
        let signer = present.map(|same| same.signer);
        let signer = signer.or(source.csar.as_ref().map(|csar| csar.signer.fingerprint()));
        let is_signer =
            |key: &SigningKey| signer.as_ref().is_none_or(|own| *own == key.public().fingerprint());
        if self.key.is_none() {
            let own = self.command.packages.key.find()?.filter(is_signer);
            self.key = own.map(crate::signing::unlocked).transpose()?;
        }
        let stored = match self.key.as_ref().filter(|key| is_signer(key)) {
            Some(key) => self.destination.add_results(&id, &results.sign(key)?),
            None => Err(Failure::input("another key than yours has signed it")),
        };
        match stored {
            Err(failure) if failure.status == Status::Environment => return Err(failure),
            Err(failure) => {
                let text =
                    format!("{id} passed its cases, and shows as not tested: {}", failure.message);
                self.progress.suspend(|| output::warning(text));
            }
            Ok(()) => {}
        }
        Ok(published)
    }

    fn upload(&mut self, source: &Source, release: &Release) -> Outcome<Published> {
        // A server has the last word, but it can judge only with a token, a key and every dependency.
        let can_judge = self.destination.client.has_token()
            && (self.key.is_some() || source.csar.is_some())
            && release.manifest.dependencies.iter().all(|each| !self.pending.contains(&each.id()));
        if self.command.dry_run && self.destination.folder.is_none() && !can_judge {
            return self.rehearse(release);
        }
        let bytes = match (&source.csar, &self.key) {
            (Some(csar), _) => csar.bytes.clone(),
            (None, Some(key)) => Csar::pack(release, key)?,
            (None, None) => {
                return Err(
                    Failure::input("you have no signing key").hint("run `toscapkg key new`")
                );
            }
        };
        self.destination.upload(self.command, &release.id(), bytes)
    }
}

fn print(published: &Published) {
    let verb = match published.status {
        PublishStatus::Published => "published",
        PublishStatus::Unchanged => "unchanged",
        PublishStatus::WouldPublish => "would publish",
    };
    let verdict = published.verdict.as_ref().map_or_else(String::new, |verdict| {
        format!(
            ", {} since {}",
            verdict.impact.map_or("no change of definitions", |impact| impact.name()),
            verdict.previous
        )
    });
    output::data(format_args!(
        "{verb} {}:{} ({}{verdict})  {}",
        published.name, published.version, published.kind, published.url
    ));
}
