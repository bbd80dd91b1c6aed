//! Which releases a mirror takes.

use std::collections::{BTreeMap, BTreeSet};

use package::api::{ReleaseDetail, VersionEntry};
use package::mirror::MirrorRecord;
use package::{Processor, Query, ReleaseId};
use workspace::Client;

use crate::failure::{Failure, Outcome};
use crate::output;

/// A release with the wanted bundles that bind it. `None` if it was removed.
type Described = Option<(MirrorRecord, Vec<ReleaseId>)>;

enum Step {
    Enter(ReleaseId),
    Finish(Box<MirrorRecord>),
}

/// The releases that `profiles` match, all that they depend on, and the bundles of each; dependencies first.
pub fn select(
    source: &Client,
    profiles: &[Query],
    processors: &[Processor],
) -> Outcome<Vec<MirrorRecord>> {
    let is_wanted = |processor: Option<&Processor>| {
        processors.is_empty() || processor.is_none_or(|processor| processors.contains(processor))
    };
    let roots = roots(source, profiles)?;
    let progress = output::progress("Listing", 0);
    // With no names given, every processor's bundles are among the roots.
    let is_taken =
        |record: &MirrorRecord| !profiles.is_empty() || is_wanted(record.processor.as_ref());
    let (mut described, mut level) = (BTreeMap::new(), BTreeSet::from_iter(roots.clone()));
    let mut seen = BTreeSet::new();
    // One level of the graph at a time, so that its releases share their round trips.
    while !level.is_empty() {
        progress.inc_length(level.len() as u64);
        let ids = Vec::from_iter(std::mem::take(&mut level));
        for (id, found) in ids.iter().zip(source.releases(&ids)) {
            let found = match found {
                Err(error) if error.is_removed() => None,
                found => Some(found?),
            };
            let found = found.map(|ReleaseDetail { release, bundles, .. }| {
                let wanted = bundles.into_iter().filter(|each| is_wanted(each.processor.as_ref()));
                let record =
                    MirrorRecord { id: id.clone(), ..MirrorRecord::new(release, Vec::new()) };
                (record, Vec::from_iter(wanted.map(|bundle| bundle.id)))
            });
            if found.as_ref().is_none_or(|(record, _)| is_taken(record)) {
                let next = found
                    .iter()
                    .flat_map(|(record, bundles)| record.dependencies.iter().chain(bundles));
                level.extend(next.cloned());
                described.insert(id.clone(), found);
            }
            progress.inc(1);
        }
        seen.extend(ids);
        level.retain(|id| !seen.contains(id));
    }
    drop(progress);
    with_keys(source, in_order(roots, described))
}

/// Each version that `profiles` match, oldest first. None stands for all that there is.
fn roots(source: &Client, profiles: &[Query]) -> Outcome<Vec<ReleaseId>> {
    let all = if profiles.is_empty() { source.names()? } else { Vec::new() };
    let names = Vec::from_iter(profiles.iter().map(|query| &query.name).chain(&all));
    let mut roots = Vec::new();
    for (position, list) in source.versions_of(&names).into_iter().enumerate() {
        let list = list.map_err(|error| error.about(&source.address))?;
        let id = |entry: VersionEntry| ReleaseId {
            name: names[position].clone(),
            version: entry.version,
        };
        let mut matches = Vec::from_iter(list.versions.into_iter().rev().map(id));
        if let Some(query) = profiles.get(position) {
            matches.retain(|id| query.version.pick([(&id.version, false, ())]).is_some());
            if matches.is_empty() {
                let address = &source.address;
                return Err(Failure::input(format!(
                    "{address} has no release that matches `{query}`"
                ))
                .hint("give the name alone to mirror every version"));
            }
        }
        roots.extend(matches);
    }
    Ok(roots)
}

fn in_order(
    mut roots: Vec<ReleaseId>,
    mut described: BTreeMap<ReleaseId, Described>,
) -> Vec<MirrorRecord> {
    let (mut skipped, mut steps, mut records) = (BTreeSet::new(), Vec::new(), Vec::new());
    // A bundle waits among the roots until all that is open has finished, since it depends on its contract.
    let mut next_root = 0;
    while let Some(step) = steps.pop().or_else(|| {
        next_root += 1;
        roots.get(next_root - 1).cloned().map(Step::Enter)
    }) {
        match step {
            Step::Enter(id) => match described.remove(&id) {
                Some(Some((record, bundles))) => {
                    roots.extend(bundles);
                    let dependencies = record.dependencies.clone();
                    steps.push(Step::Finish(Box::new(record)));
                    steps.extend(dependencies.into_iter().map(Step::Enter));
                }
                Some(None) => drop(skipped.insert(id)),
                None => {}
            },
            Step::Finish(record) => {
                if let Some(gone) = record.dependencies.iter().find(|id| skipped.contains(*id)) {
                    let id = &record.id;
                    output::warning(format_args!(
                        "{id} is skipped: it needs {gone}, which is gone"
                    ));
                    skipped.insert(record.id);
                } else {
                    records.push(*record);
                }
            }
        }
    }
    records
}

/// Gives each record its signer's chain of keys.
fn with_keys(source: &Client, mut records: Vec<MirrorRecord>) -> Outcome<Vec<MirrorRecord>> {
    let signers = Vec::from_iter(BTreeSet::from_iter(records.iter().map(|own| own.signer.clone())));
    let chains = BTreeMap::from_iter(signers.iter().zip(source.key_chains(&signers)));
    for record in &mut records {
        record.keys = chains[&record.signer].clone()?;
    }
    Ok(records)
}
