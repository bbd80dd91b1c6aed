//! A version is held against the one before it, so that one must be published first.

use std::collections::{BTreeMap, BTreeSet};

use workspace::Attempt;

/// `builds` has each package after those that it needs. That still holds afterwards.
pub fn earlier_versions_first(builds: Vec<Attempt<'_>>) -> Vec<Attempt<'_>> {
    let releases = builds.iter().enumerate().flat_map(|(at, (_, built))| {
        built.iter().flat_map(|built| &built.releases).map(move |release| (release, at))
    });
    let places: BTreeMap<_, _> = releases.clone().map(|(release, at)| (release.id(), at)).collect();
    let (mut waits, mut followers) = (vec![0_usize; builds.len()], vec![Vec::new(); builds.len()]);
    for (release, at) in releases {
        let id = release.id();
        let earlier = places.range(..&id).next_back().filter(|(other, _)| other.name == id.name);
        let needed = release.manifest.dependencies.iter().filter_map(|each| places.get(&each.id()));
        for &first in needed.chain(earlier.map(|(_, at)| at)).filter(|first| **first != at) {
            waits[at] += 1;
            followers[first].push(at);
        }
    }
    let mut ready: BTreeSet<usize> = (0..builds.len()).filter(|at| waits[*at] == 0).collect();
    let mut left: BTreeMap<usize, Attempt> = builds.into_iter().enumerate().collect();
    let mut ordered = Vec::new();
    // None is ready if a version needs a later one. The first that is left has all that it needs.
    while let Some(at) = ready.pop_first().or_else(|| left.keys().next().copied()) {
        let Some(attempt) = left.remove(&at) else { continue };
        ordered.push(attempt);
        for &next in &followers[at] {
            waits[next] -= 1;
            ready.extend((waits[next] == 0).then_some(next));
        }
    }
    ordered
}
