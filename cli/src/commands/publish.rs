use std::collections::HashSet;
use std::sync::Arc;

use package::api::{PublishStatus, Published};
use package::keys::SigningKey;
use package::verdict::Verdict;
use package::{Csar, Release, ReleaseId, Version, rules};
use serde_json::json;
use tosca::Report;
use workspace::{Client, Options, Source, Target, Workspace};

use super::build::{Packages, Tally, subject_name};
use crate::failure::{Failure, Outcome, Status};
use crate::options::{Global, Identity, Imports};
use crate::output::{self, Format};
use crate::signing;

#[derive(clap::Args, Default)]
#[command(after_help = "Example:
  toscapkg publish profiles --processor ubicity
  toscapkg publish my-profile --dry-run")]
pub struct Publish {
    /// Give the verdict, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Publish a breaking change under the same major version; the registry records and shows that
    #[arg(long)]
    allow_breaking: bool,
    #[command(flatten)]
    pub packages: Packages,
}

struct Run<'a> {
    command: &'a Publish,
    global: &'a Global,
    client: &'a Client,
    workspace: &'a Workspace,
    key: Option<SigningKey>,
    /// The releases of this run that failed.
    failed: HashSet<ReleaseId>,
    /// Those that a dry run would have published.
    pending: HashSet<ReleaseId>,
}

impl Publish {
    pub fn run(self, global: &Global) -> Outcome {
        self.run_with(global, &Client::require(global)?)
    }

    pub fn run_with(&self, global: &Global, client: &Client) -> Outcome {
        let options = Options { registry: Some(client.clone()), ..self.packages.options(global)? };
        let workspace = self.packages.open(options)?;
        let builds = workspace.build_all()?;
        self.packages
            .check_bundle_version(builds.iter().filter_map(|(_, built)| built.as_deref().ok()));
        let needs_key = builds.iter().any(|(source, built)| source.csar.is_none() && built.is_ok());
        let key = match (needs_key, self.dry_run) {
            (false, _) => None,
            (true, true) => self.packages.key.find()?.filter(|_| client.has_token()),
            (true, false) if client.address.is_loopback() => {
                Some(self.packages.key.find_or_create()?)
            }
            (true, false) => Some(self.packages.key.require()?),
        };
        let key = key.map(signing::unlocked).transpose()?;
        let mut run = Run {
            command: self,
            global,
            client,
            workspace: &workspace,
            key,
            failed: HashSet::new(),
            pending: HashSet::new(),
        };
        let mut tally = Tally::default();
        let progress = output::progress("Publishing", builds.len());
        for (source, built) in builds {
            let name = subject_name(source);
            progress.set_message(name.clone());
            match built {
                Ok(built) => {
                    progress.suspend(|| output::embedded(&built.embedded, built.releases[0].id()));
                    let mut warnings = Some(&built.warnings);
                    built.releases.iter().try_for_each(|release| {
                        run.release(source, release, &mut warnings, &mut tally, &progress)
                    })?;
                }
                Err(failure) => progress.suspend(|| tally.fail(name, failure)),
            }
            progress.inc(1);
        }
        drop(progress);
        tally.finish(global.format, "publish")
    }
}

impl Run<'_> {
    /// Fails only if no other release could succeed either.
    fn release(
        &mut self,
        source: &Source,
        release: &Arc<Release>,
        warnings: &mut Option<&Report>,
        tally: &mut Tally,
        progress: &indicatif::ProgressBar,
    ) -> Outcome {
        let id = release.id();
        let blocker = release
            .manifest
            .dependencies
            .iter()
            .map(|dependency| dependency.id())
            .find(|id| self.failed.contains(id));
        let result = match blocker {
            Some(blocker) => {
                Err(Failure::input(format!("it needs {blocker}, which was not published")))
            }
            None if self.command.dry_run => self.rehearse(source, release),
            None => self.upload(source, release),
        };
        // A job that runs on every commit would otherwise repeat the whole tree's warnings.
        if !result.as_ref().is_ok_and(|published| published.status == PublishStatus::Unchanged) {
            progress.suspend(|| {
                warnings.take().into_iter().for_each(output::diagnostics);
                super::init::warn_of_stubs(&release.manifest);
            });
        }
        match result {
            Ok(published) => {
                if published.status == PublishStatus::WouldPublish {
                    self.pending.insert(id.clone());
                }
                let verb = if self.command.dry_run { "Would yank" } else { "Yanked" };
                for other in &published.displaced {
                    progress.suspend(|| {
                        output::status(verb, format_args!("{other}, which was in the way of {id}"))
                    });
                }
                if self.global.format == Format::Text {
                    progress.suspend(|| print(&published));
                }
                tally.succeed(
                    release,
                    [
                        ("status", json!(published.status)),
                        ("url", json!(published.url)),
                        ("verdict", json!(published.verdict)),
                        ("displaced", json!(published.displaced)),
                    ],
                );
            }
            Err(failure) if failure.status == Status::Environment => {
                let rerun = "run the same command again when that is mended: \
                             what is published already is passed over";
                return Err(failure.clone().about(id).details(failure.hint.clone()).hint(rerun));
            }
            Err(failure)
                if matches!(failure.code.as_deref(), Some("unauthorized" | "rate-limited")) =>
            {
                return Err(failure);
            }
            Err(failure) => {
                progress.suspend(|| tally.fail(id.to_string(), failure));
                self.failed.insert(id);
            }
        }
        Ok(())
    }

    fn upload(&self, source: &Source, release: &Release) -> Outcome<Published> {
        let bytes = match (&source.csar, &self.key) {
            (Some(csar), _) => csar.bytes.clone(),
            (None, Some(key)) => Csar::pack(release, key)?,
            (None, None) => {
                return Err(
                    Failure::input("you have no signing key").hint("run `toscapkg key new`")
                );
            }
        };
        let flags =
            [("dry_run", self.command.dry_run), ("allow_breaking", self.command.allow_breaking)];
        let query: Vec<(&str, &str)> = flags
            .into_iter()
            .filter(|(_, is_set)| *is_set)
            .map(|(name, _)| (name, "true"))
            .collect();
        Ok(self.client.upload(&release.id(), &query, bytes)?)
    }

    /// The registry has the last word, but it can judge only with a token, a key and every dependency.
    fn rehearse(&self, source: &Source, release: &Release) -> Outcome<Published> {
        let is_ready = release
            .manifest
            .dependencies
            .iter()
            .all(|dependency| !self.pending.contains(&dependency.id()));
        if is_ready && self.client.has_token() && (self.key.is_some() || source.csar.is_some()) {
            return self.upload(source, release);
        }
        let (id, kind) = (release.id(), release.manifest.kind);
        let (family, versions) = self.client.neighbours(&id)?;
        let (status, verdict) = if rules::is_repeat(release, &family)? {
            (PublishStatus::Unchanged, None)
        } else {
            rules::check_paths(&release.manifest)?;
            let unyanked =
                versions.iter().filter(|entry| !entry.yanked).map(|entry| &entry.version);
            let previous = Verdict::baseline(&id.version, unyanked);
            let verdict = previous.map(|previous| self.compare(release, previous)).transpose()?;
            (PublishStatus::WouldPublish, verdict.flatten())
        };
        let url = format!("{}/profiles/{}", self.client.address, id.url_path());
        let (ReleaseId { name, version }, digest) = (id, release.digest);
        Ok(Published { name, version, kind, digest, status, url, verdict, displaced: Vec::new() })
    }

    /// Fails on a breaking change that is not allowed. `None` if `previous` no longer loads.
    fn compare(&self, release: &Release, previous: &Version) -> Outcome<Option<Verdict>> {
        // No local package may stand in for the published version or its imports.
        let options = Options { registry: Some(self.client.clone()), ..Options::default() };
        let limits = self.command.packages.imports.limits.clone();
        let imports = Imports { limits, ..Imports::default() };
        let published = imports.open(&[], &Identity::default(), options)?;
        let old = ReleaseId { version: previous.clone(), ..release.id() };
        let verdict = match published.unit(&Target::Published(old.into())) {
            Err(error) if error.is_missing() => None,
            old => {
                let (old, new) = (published.load(&old?)?, self.workspace.load(&release.unit)?);
                Some(Verdict::new(previous, &old, &new))
            }
        };
        if !self.command.allow_breaking {
            rules::check_compatible(&release.id(), previous, verdict.as_ref())?;
        }
        Ok(verdict)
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
