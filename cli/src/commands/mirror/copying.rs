//! Copies many releases at a time. All are offered, then the missing ones are downloaded, and then stored.

use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;
use package::api::PublishStatus;
use package::mirror::{MirrorRecord, MirrorStatus};
use package::{Csar, ReleaseId, batch};
use serde::de::IgnoredAny;
use workspace::Pending;

use super::Run;
use super::target::Needs;
use crate::failure::{Failure, Outcome, Status};

/// Of the archives that are in memory at once, unless one alone has more.
const MOST_BYTES: u64 = 64 << 20;

/// A release whose changes at the target are made or queued.
pub struct Copied {
    status: MirrorStatus,
    stored: Option<Pending<IgnoredAny>>,
    results: Option<Pending<PublishStatus>>,
}

/// How many of `records` go together.
pub fn group_size(records: &[MirrorRecord]) -> usize {
    let mut bytes = 0_u64;
    let fits = |record: &&MirrorRecord| {
        bytes = bytes.saturating_add(record.size);
        bytes <= MOST_BYTES
    };
    records.iter().take(batch::MOST_REQUESTS).take_while(fits).count().max(1)
}

/// `so_far`, unless the release depends on one of `failed`.
fn unblocked<T>(
    record: &MirrorRecord,
    so_far: Outcome<T>,
    failed: &BTreeSet<ReleaseId>,
) -> Outcome<T> {
    // Nothing is started after an outage, so no other failure may hide one.
    let is_outage = so_far.as_ref().is_err_and(|failure| failure.status != Status::Faults);
    match record.dependencies.iter().find(|id| failed.contains(id)).filter(|_| !is_outage) {
        Some(blocker) => Err(Failure::input(format!("it needs {blocker}, which was not mirrored"))),
        None => so_far,
    }
}

/// Runs `step` for each release whose dependencies have not failed. It ends with an outage.
fn each<'r, I, T>(
    mut failed: BTreeSet<ReleaseId>,
    items: impl IntoIterator<Item = (&'r MirrorRecord, Outcome<I>)>,
    mut step: impl FnMut(&'r MirrorRecord, I) -> Outcome<T>,
) -> Vec<(&'r MirrorRecord, Outcome<T>)> {
    let mut done = Vec::new();
    for (record, item) in items {
        let result = unblocked(record, item, &failed).and_then(|item| step(record, item));
        let failure = result.as_ref().err();
        let is_last = failure.is_some_and(|failure| failure.status != Status::Faults);
        failed.extend(failure.filter(|failure| !failure.is_removed()).map(|_| record.id.clone()));
        done.push((record, result));
        if is_last {
            break;
        }
    }
    done
}

/// For each release, the queued calls that must succeed for it to count as mirrored.
#[derive(Default)]
struct Calls<'r>(BTreeMap<&'r ReleaseId, Needs>);

impl Calls<'_> {
    fn before(&self, record: &MirrorRecord) -> Needs {
        record.dependencies.iter().filter_map(|id| self.0.get(id)).flatten().copied().collect()
    }
}

/// What follows `pending` needs only that, since it needed all the rest.
fn after<T>(needs: &mut Needs, pending: Pending<T>) -> Pending<T> {
    *needs = pending.ticket().into_iter().collect();
    pending
}

impl Run {
    /// Yanks go first: a bundle may overlap one that was yanked to make room for it.
    /// A refusal here comes again later, where it is reported.
    pub(super) fn offer_yanks(&mut self, records: &[MirrorRecord]) {
        let yanked = records.iter().filter(|record| record.origin.yanked);
        let offers = Vec::from_iter(yanked.map(|own| (own, self.target.offer(own, Needs::new()))));
        for (record, offer) in offers {
            match offer.and_then(|offer| self.target.wait(offer)) {
                Ok(status) => drop(self.yanks.insert(record.id.clone(), status)),
                Err(failure) if failure.status != Status::Faults => return,
                Err(_) => {}
            }
        }
    }

    /// `records` has dependencies first. The result ends early if there is an outage.
    pub(super) fn start<'r>(
        &mut self,
        records: &'r [MirrorRecord],
    ) -> Vec<(&'r MirrorRecord, Outcome<Copied>)> {
        let (failed, mut calls) = (self.failed.clone(), Calls::default());
        let offers = each(failed.clone(), records.iter().map(|own| (own, Ok(()))), |record, ()| {
            let mut needs = calls.before(record);
            let offer = match self.yanks.get(&record.id) {
                Some(status) => Pending::Done(*status),
                None => {
                    let offer = self.target.offer(record, needs.clone())?;
                    after(&mut needs, offer)
                }
            };
            calls.0.insert(&record.id, needs);
            Ok(offer)
        });
        let statuses = each(failed.clone(), offers, |_, offer| self.target.wait(offer));

        let missing = statuses.iter().filter(|(_, own)| matches!(own, Ok(MirrorStatus::Missing)));
        let wanted = Vec::from_iter(missing.map(|(record, _)| (record.id.clone(), record.size)));
        let downloads = self.source.download_all(&wanted, &self.limits);
        let mut downloads =
            BTreeMap::from_iter(wanted.into_iter().map(|(id, _)| id).zip(downloads));

        let mut calls = Calls::default();
        each(failed, statuses, |record, status| {
            let (mut needs, mut copied) =
                (calls.before(record), Copied { status, stored: None, results: None });
            if let Some(bytes) = downloads.remove(&record.id) {
                let csar = self.verified(record, bytes?)?;
                let stored = self.target.store(record, &csar, needs.clone())?;
                copied.stored = Some(after(&mut needs, stored));
            }
            if let Some(own) = record.tested.as_ref().filter(|_| status != MirrorStatus::Local) {
                let results = self.target.add_results(&record.id, own, needs.clone())?;
                copied.results = Some(after(&mut needs, results));
            }
            calls.0.insert(&record.id, needs);
            Ok(copied)
        })
    }

    fn verified(&self, record: &MirrorRecord, bytes: Bytes) -> Outcome<Csar> {
        let (csar, source) = (Csar::verify(bytes, &self.limits)?, &self.source.address);
        if record.describes(&csar) {
            return Ok(csar);
        }
        Err(Failure::input(format!("its archive is not the one that {source} lists"))
            .hint("the source is damaged or was tampered with: tell whoever runs it"))
    }

    /// Waits for the target, and gives the word for what came of it.
    pub(super) fn finish(
        &mut self,
        record: &MirrorRecord,
        copied: Outcome<Copied>,
    ) -> Outcome<&'static str> {
        let Copied { status, stored, results } = unblocked(record, copied, &self.failed)?;
        stored.map(|stored| self.target.wait(stored)).transpose()?;
        let results = results.map(|results| self.target.wait(results)).transpose()?;
        Ok(match status {
            MirrorStatus::Unchanged if results != Some(PublishStatus::Published) => "unchanged",
            MirrorStatus::Unchanged | MirrorStatus::Updated => "updated",
            MirrorStatus::Local => "local",
            MirrorStatus::Missing => "copied",
        })
    }
}
