//! Which releases a mirror takes.

use std::collections::{BTreeSet, HashMap};

use package::api::{BundleEntry, Key};
use package::mirror::MirrorRecord;
use package::{PackageName, Processor, Query, ReleaseId};
use workspace::Client;

use crate::failure::{Failure, Outcome};
use crate::output;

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
    let mut roots = Vec::new();
    for query in profiles {
        let mut matches = versions(source, &query.name)?;
        matches.retain(|id| query.version.pick([(&id.version, false, ())]).is_some());
        if matches.is_empty() {
            return Err(Failure::input(format!(
                "{} has no release that matches `{query}`",
                source.address
            ))
            .hint("give the name alone to mirror every version"));
        }
        roots.extend(matches);
    }
    if profiles.is_empty() {
        for name in source.names()? {
            roots.extend(versions(source, &name)?);
        }
    }
    let progress = output::progress("Listing", 0);
    let (mut entered, mut steps, mut records) = (BTreeSet::new(), Vec::new(), Vec::new());
    // A bundle waits among the roots until all that is open has finished, since it depends on its contract.
    let mut next_root = 0;
    let (mut chains, mut skipped) = (HashMap::new(), BTreeSet::new());
    while let Some(step) = steps.pop().or_else(|| {
        next_root += 1;
        roots.get(next_root - 1).cloned().map(Step::Enter)
    }) {
        match step {
            Step::Enter(id) if !entered.insert(id.clone()) => {}
            Step::Enter(id) => {
                let (record, bundles) = match describe(source, &id, &mut chains) {
                    Err(failure) if failure.is_removed() => {
                        skipped.insert(id);
                        continue;
                    }
                    described => described?,
                };
                // With no names given, every processor's bundles are among the roots.
                if profiles.is_empty() && !is_wanted(record.processor.as_ref()) {
                    continue;
                }
                let wanted = bundles.into_iter().filter(|each| is_wanted(each.processor.as_ref()));
                roots.extend(wanted.map(|bundle| bundle.id));
                let dependencies = record.dependencies.clone();
                steps.push(Step::Finish(Box::new(record)));
                steps.extend(dependencies.into_iter().map(Step::Enter));
                progress.inc_length(1);
            }
            Step::Finish(record) => {
                if let Some(gone) = record.dependencies.iter().find(|id| skipped.contains(*id)) {
                    let message =
                        format!("{} is skipped: it needs {gone}, which is gone", record.id);
                    progress.suspend(|| output::warning(message));
                    skipped.insert(record.id);
                } else {
                    records.push(*record);
                }
                progress.inc(1);
            }
        }
    }
    Ok(records)
}

/// Oldest first.
fn versions(source: &Client, name: &PackageName) -> Outcome<Vec<ReleaseId>> {
    let list = source.versions(name).map_err(|error| error.about(&source.address))?;
    let versions = list.versions.into_iter().rev();
    Ok(versions.map(|entry| ReleaseId { name: name.clone(), version: entry.version }).collect())
}

/// With the bundles that bind it. `chains` keeps the key chain of each signer that has been seen.
fn describe(
    source: &Client,
    id: &ReleaseId,
    chains: &mut HashMap<String, Vec<Key>>,
) -> Outcome<(MirrorRecord, Vec<BundleEntry>)> {
    let detail = source.release(id)?;
    let signer = &detail.release.signer;
    if !chains.contains_key(signer) {
        chains.insert(signer.clone(), source.key_chain(signer)?);
    }
    let keys = chains[signer].clone();
    Ok((MirrorRecord { id: id.clone(), ..MirrorRecord::new(detail.release, keys) }, detail.bundles))
}
