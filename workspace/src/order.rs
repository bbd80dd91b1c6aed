//! The order in which a tree's packages are published.

use std::collections::{BTreeMap, BTreeSet};

use package::ReleaseId;

use crate::workspace::Attempt;

/// Puts each name's versions in ascending order, as a registry holds a release against the one before.
/// Each of `attempts` must come after those that it imports, and still does in the result.
pub fn with_versions_ascending(attempts: Vec<Attempt<'_>>) -> Vec<Attempt<'_>> {
    let releases = || {
        attempts.iter().enumerate().flat_map(|(position, (_, built))| {
            built.iter().flat_map(|built| &built.releases).map(move |each| (position, each))
        })
    };
    let positions: BTreeMap<ReleaseId, usize> =
        releases().map(|(position, release)| (release.id(), position)).collect();
    let mut blockers = vec![0_usize; attempts.len()];
    let mut followers = vec![Vec::new(); attempts.len()];
    for (position, release) in releases() {
        let id = release.id();
        let earlier = positions.range(..&id).next_back().filter(|(other, _)| other.name == id.name);
        let dependencies = release.manifest.dependencies.iter();
        let imported = dependencies.filter_map(|dependency| positions.get(&dependency.id()));
        let before = imported.chain(earlier.map(|(_, other)| other));
        for other in before.filter(|other| **other != position) {
            blockers[position] += 1;
            followers[*other].push(position);
        }
    }
    let mut waiting: BTreeMap<usize, Attempt> = attempts.into_iter().enumerate().collect();
    let mut ready: BTreeSet<usize> =
        waiting.keys().copied().filter(|position| blockers[*position] == 0).collect();
    let mut ordered = Vec::new();
    // None is ready if a version imports a later one of its own name. The imports then decide.
    while let Some(next) = ready.pop_first().or_else(|| waiting.keys().next().copied()) {
        let Some(attempt) = waiting.remove(&next) else { continue };
        ordered.push(attempt);
        for follower in &followers[next] {
            blockers[*follower] -= 1;
            if blockers[*follower] == 0 {
                ready.insert(*follower);
            }
        }
    }
    ordered
}
