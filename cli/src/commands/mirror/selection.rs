//! Which releases a mirror takes.

use std::collections::{BTreeSet, HashMap};

use package::mirror::MirrorRecord;
use package::{Processor, Query, ReleaseId};

use super::place::Place;
use crate::failure::{Failure, Outcome};
use crate::output;

enum Step {
    Enter(ReleaseId),
    Finish(Box<MirrorRecord>),
}

/// The releases that `profiles` match, all that they depend on, and the bundles of each; dependencies first.
pub fn select(
    source: &Place,
    profiles: &[Query],
    processors: &[Processor],
) -> Outcome<Vec<MirrorRecord>> {
    let is_wanted = |processor: Option<&Processor>| {
        processors.is_empty() || processor.is_none_or(|processor| processors.contains(processor))
    };
    let mut roots = Vec::new();
    for query in profiles {
        let mut matches = source.versions(&query.name)?;
        matches.retain(|id| query.version.pick([(&id.version, false, ())]).is_some());
        if matches.is_empty() {
            return Err(Failure::input(format!("{source} has no release that matches `{query}`"))
                .hint("give the name alone to mirror every version"));
        }
        roots.extend(matches);
    }
    if profiles.is_empty() {
        let Place::Folder(folder) = source else {
            return Err(Failure::usage("no profile was named")
                .hint("name those to copy; `toscapkg admin export` copies a whole registry"));
        };
        roots.extend(
            folder
                .records()
                .filter(|record| is_wanted(record.processor.as_ref()))
                .map(|record| record.id.clone()),
        );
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
                let (record, bundles) = match source.describe(&id, &mut chains) {
                    Err(failure) if failure.is_removed() => {
                        skipped.insert(id);
                        continue;
                    }
                    described => described?,
                };
                let wanted =
                    bundles.into_iter().filter(|(_, processor)| is_wanted(processor.as_ref()));
                roots.extend(wanted.map(|(id, _)| id));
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
