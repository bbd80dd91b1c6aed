//! What the download cache can tell with no registry.

use std::collections::{BTreeMap, BTreeSet};

use package::api::ResolvedPackage;
use package::{Closure, Csar, Limits, PackageKind, PackageName, ReleaseId, VersionQuery};
use site::search::Results;
use tosca::{LoadOptions, Program};

use super::{Address, cache};
use crate::Home;

/// The releases that can be imported from the cache, whichever registry they came from.
pub fn cached_releases(home: &Home) -> BTreeSet<ReleaseId> {
    let all = cache::packages(home, None).into_iter();
    all.filter(|each| !each.yanked && each.kind != PackageKind::Bundle)
        .map(|each| each.id())
        .collect()
}

/// Searches the latest cached release of each name. With no `registry`, those of all count.
pub fn search_cache(
    home: &Home,
    registry: Option<&Address>,
    limits: &Limits,
    (query, kind, page): (&str, Option<&str>, usize),
) -> Results {
    let open = |package: ResolvedPackage| {
        let bytes = std::fs::read(cache::archive(home, package.digest, &package.signer)).ok()?;
        let release = Csar::open(bytes.into(), limits).ok()?.release;
        (release.digest == package.digest).then_some((package, release))
    };
    let opened: Vec<_> = cache::packages(home, registry).into_iter().filter_map(open).collect();
    let closure: Closure = opened.iter().map(|(_, release)| &**release).collect();
    let mut by_name: BTreeMap<&PackageName, Vec<_>> = BTreeMap::new();
    for each @ (package, _) in &opened {
        by_name.entry(&package.name).or_default().push((&package.version, package.yanked, each));
    }
    let latest =
        Vec::from_iter(by_name.into_values().filter_map(|all| VersionQuery::Latest.pick(all)));
    let options = LoadOptions { limits: limits.language, processor: None };
    let entries = latest.iter().map(|(package, release)| {
        let program = Program::load(&release.unit, &[], &closure, &options);
        let ResolvedPackage { compromised, yanked, .. } = *package;
        let state = site::State { compromised, yanked, deprecated: package.deprecated.is_some() };
        (package.id(), state, site::search::entries(release, &program))
    });
    let mut found = site::search::find("", &Vec::from_iter(entries), query, kind, page);
    // Which kind of registry each came from is not known here, and so neither is its page.
    found.results.iter_mut().for_each(|hit| hit.url.clear());
    found
}
