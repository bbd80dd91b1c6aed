//! Tells what came of each release, in the order of the run.

use std::collections::HashMap;
use std::sync::Arc;

use package::api::{PublishStatus, Published, VersionEntry};
use package::build::Built;
use package::{Release, ReleaseId, batch};
use serde_json::json;
use workspace::Ticket;

use super::Run;
use super::offer::Offer;
use crate::commands::test::Notes;
use crate::failure::{Failure, Outcome, Status};
use crate::output::{self, Format};

pub enum Step {
    /// By its name. Its releases follow.
    Package(String, workspace::Result<Arc<Built>>),
    Skipped(ReleaseId, VersionEntry),
    Offered(Arc<Release>, Notes, Box<Outcome<Offer>>),
}

/// The steps that wait for a server's answers.
#[derive(Default)]
pub struct Untold {
    pub steps: Vec<Step>,
    /// Each release among them, with its upload if that is queued.
    pub uploads: HashMap<ReleaseId, Option<Ticket>>,
    /// Of their archives.
    pub bytes: u64,
}

impl Untold {
    /// Whether more releases could share a round trip with these.
    pub fn has_room(&self) -> bool {
        self.uploads.values().any(Option::is_some)
            && self.uploads.len() < batch::MOST_REQUESTS
            && self.bytes < batch::LARGEST
    }
}

/// Whether no other release could succeed either.
pub fn ends_the_run(failure: &Failure) -> bool {
    failure.status != Status::Faults
        || matches!(failure.code.as_deref(), Some("unauthorized" | "rate-limited"))
}

impl Run<'_> {
    pub(super) fn tell(&mut self) -> Outcome {
        for step in std::mem::take(&mut self.untold).steps {
            match step {
                Step::Package(name, built) => self.begin(name, built),
                Step::Skipped(id, published) => self.skip(&id, &published),
                Step::Offered(release, notes, offer) => self.conclude(&release, notes, *offer)?,
            }
        }
        Ok(())
    }

    fn begin(&mut self, name: String, built: workspace::Result<Arc<Built>>) {
        self.progress.set_message(name.clone());
        match built {
            Ok(built) => {
                self.progress.suspend(|| output::embedded(&built.embedded, built.releases[0].id()));
                self.unwarned = Some(built);
            }
            Err(failure) => {
                let note = "it was built against the published releases of what was skipped";
                let failure = failure.details(self.has_skipped.then(|| note.to_owned()));
                self.progress.suspend(|| self.tally.fail(name, failure));
            }
        }
        self.progress.inc(1);
    }

    pub(super) fn skip(&mut self, id: &ReleaseId, published: &VersionEntry) {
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

    fn conclude(&mut self, release: &Arc<Release>, notes: Notes, offer: Outcome<Offer>) -> Outcome {
        let id = release.id();
        let result = self.require_dependencies(release).and_then(|()| {
            self.progress.suspend(|| notes.into_iter().for_each(|print| print()));
            self.verdict(&id, offer?)
        });
        // A job that runs on every commit would otherwise repeat the whole tree's warnings.
        if !result.as_ref().is_ok_and(|published| published.status == PublishStatus::Unchanged)
            && let Some(built) = self.unwarned.take()
        {
            self.progress.suspend(|| output::diagnostics(&built.warnings));
        }
        match result {
            Ok(published) => self.succeed(release, published),
            Err(failure) if failure.status == Status::Environment => {
                let rerun = "run the same command again when that is mended: \
                             what is published already is passed over";
                return Err(failure.clone().about(id).details(failure.hint.clone()).hint(rerun));
            }
            Err(failure) if ends_the_run(&failure) => return Err(failure),
            Err(failure) => {
                self.progress.suspend(|| self.tally.fail(id.to_string(), failure));
                self.failed.insert(id);
            }
        }
        Ok(())
    }

    fn verdict(&mut self, id: &ReleaseId, Offer { upload, results }: Offer) -> Outcome<Published> {
        let queue = &mut self.destination.queue;
        let published = queue.wait(upload)?;
        match results.map(|results| Outcome::Ok(queue.wait(results?)?)) {
            Some(Err(failure)) if failure.status == Status::Environment => return Err(failure),
            Some(Err(failure)) => {
                let text =
                    format!("{id} passed its cases, and shows as not tested: {}", failure.message);
                self.progress.suspend(|| output::warning(text));
            }
            _ => {}
        }
        Ok(published)
    }

    fn succeed(&mut self, release: &Arc<Release>, published: Published) {
        let id = release.id();
        if published.status == PublishStatus::WouldPublish {
            self.rehearsed.add(release.clone());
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
}

pub fn print(published: &Published) {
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
