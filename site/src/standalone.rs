//! A static site: every page of some releases, as files that link to each other by relative paths.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::convert::Infallible;
use std::sync::{Arc, Mutex, PoisonError};

use package::family::Family;
use package::portability::Families;
use package::{Release, ReleaseId, ReleaseInfo, Role, Standing, Summary};
use rayon::prelude::*;
use tosca::diff::{Impact, diff};
use tosca::{DefId, Kind, MemoryFiles, Program};

use crate::normative::{self, Normative};
use crate::registry::Home;
use crate::release::{Contracts, write_shared};
use crate::{
    Index, Links, Listed, Mention, Named, Naming, Neighbours, Pages, State, Surroundings, View,
    search,
};

struct Documented<'a> {
    release: &'a Release,
    program: &'a Program,
    index: Index,
    info: Arc<ReleaseInfo>,
}

/// Each release comes with the program that has it as its root, and with every release that it imports.
pub fn static_site(releases: &[(Arc<Release>, Program)]) -> MemoryFiles {
    let mut all: Vec<Documented> = releases
        .par_iter()
        .map(|(release, program)| Documented {
            release,
            program,
            index: Index::new(program, Naming::Files),
            info: Arc::new(unpublished(Summary::new(release, program))),
        })
        .collect();
    all.sort_by(|one, other| {
        (&one.info.name, &other.info.version).cmp(&(&other.info.name, &one.info.version))
    });
    let files = Mutex::new(MemoryFiles::default());
    let write = |path: &str, bytes: &[u8]| {
        let bytes = bytes.to_vec();
        files.lock().unwrap_or_else(PoisonError::into_inner).write(path, bytes);
        Ok::<_, Infallible>(())
    };
    let Ok(()) = write_releases(&all, &write).and_then(|()| write_rest(&all, &write));
    files.into_inner().unwrap_or_else(PoisonError::into_inner)
}

type Write<'a> = crate::Write<'a, Infallible>;

fn write_releases(all: &[Documented], write: &Write) -> Result<(), Infallible> {
    let mut mentions: HashMap<Named, Vec<Mention>> = HashMap::new();
    for mention in all.iter().flat_map(|each| each.index.mentions(each.program)) {
        mentions.entry(mention.target.clone()).or_default().push(mention);
    }
    let is_related = mentions.values().flatten().any(|each| each.source.kind == Kind::Node);
    let programs = all.iter().map(|each| each.program).filter(|_| is_related);
    let neighbours = Neighbours::new(programs, Naming::Files);
    let (mentions, families) = (Arc::new(mentions), families(all.iter().map(|each| &each.info)));
    let mut dependents: HashMap<ReleaseId, Vec<Listed>> = HashMap::new();
    for Documented { info, .. } in all {
        for dependency in &info.dependencies {
            dependents.entry(dependency.id()).or_default().push(Listed::from(&**info));
        }
    }
    let programs: HashMap<_, _> = all.iter().map(|each| (each.info.id(), each.program)).collect();
    let indexes = all.iter().map(|each| (each.info.id(), &each.index)).collect();
    let contracts = Contracts::default();
    let surroundings = |own: &Documented| Surroundings {
        dependents: Listed::highest(dependents.get(&own.info.id()).cloned().unwrap_or_default())
            .into(),
        mentions: mentions.clone(),
        contracts: contracts.clone(),
        ..Surroundings::new(own.info.clone(), families.clone())
    };
    all.par_chunk_by(|one, other| one.info.name == other.info.name).try_for_each(|versions| {
        let changes = |own: &Documented| {
            let version =
                Surroundings::new(own.info.clone(), families.clone()).baseline(&own.info)?;
            let before = programs.get(&ReleaseId { version: version.clone(), ..own.info.id() })?;
            Some((version, diff(before, own.program)))
        };
        let changed: Vec<_> = versions.iter().map(|own| (own, changes(own))).collect();
        let breaking = changed.iter().filter(|(_, changes)| {
            changes.as_ref().is_some_and(|(_, diff)| diff.impact() == Some(Impact::Breaking))
        });
        let breaking: Vec<_> = breaking.map(|(own, _)| own.info.version.clone()).collect();
        changed.iter().try_for_each(|(own, changes)| {
            let around = Surroundings { breaking: breaking.clone(), ..surroundings(own) };
            let pages = Pages::new(own.release, own.program, &own.index, &around, Links::on_disk());
            let pages = pages.with_neighbours(neighbours.as_ref()).with_siblings(&indexes);
            changes.iter().try_for_each(|(since, diff)| pages.write_changes(since, diff, write))?;
            pages.write_view(&View::Versions, write)?;
            pages.write_all(write)
        })
    })
}

/// The pages that belong to none of the releases.
fn write_rest(all: &[Documented], write: &Write) -> Result<(), Infallible> {
    const INDEX: &str = "static/search-index.js";
    let links = Links::on_disk();
    let used: BTreeSet<_> = all.iter().filter_map(|each| normative::id_in(each.program)).collect();
    for types in used.iter().filter_map(|id| Normative::find(&id.name, &id.version)) {
        types.write(&links, write)?;
    }
    let releases = all.iter().map(|each| Listed::from(&*each.info)).collect();
    let home = Home { links: &links, releases, namespaces: Vec::new(), names: all.len() };
    write("index.html", home.page().as_bytes())?;
    let lines =
        all.par_chunk_by(|one, other| one.info.name == other.info.name).filter_map(|versions| {
            let latest = package::latest(versions.iter().map(|each| &each.info))?;
            let own = versions.iter().find(|each| each.info.version == latest.version)?;
            let entries = search::entries_in(own.release, own.program, &own.index);
            Some(search::line(&links, &latest.id(), State::default(), &entries))
        });
    write(INDEX, lines.collect::<String>().as_bytes())?;
    write_shared(&links, &[INDEX.to_owned()], write)
}

fn families<'a>(releases: impl IntoIterator<Item = &'a Arc<ReleaseInfo>>) -> Arc<Families> {
    let mut by_key: BTreeMap<String, Family> = BTreeMap::new();
    for release in releases {
        for key in Family::keys_of(release) {
            by_key.entry(key.clone()).or_default().insert(&key, release);
        }
    }
    let mut families = Families::default();
    by_key.into_iter().for_each(|(key, family)| families.insert(key, Arc::new(family)));
    Arc::new(families)
}

/// The surroundings of a release that is shown by itself.
pub(crate) fn alone(release: &Release, program: &Program) -> Surroundings {
    let info = Arc::new(unpublished(Summary::new(release, program)));
    Surroundings::new(info.clone(), families([&info]))
}

/// The least that a template must write to use `id`. `program` has `release` as its root.
pub fn snippet(release: &Release, program: &Program, index: &Index, id: DefId) -> Option<String> {
    let around = alone(release, program);
    Pages::new(release, program, index, &around, Links::on_disk()).snippet(id)
}

/// A static site shows nothing of publishing, and every bundle in it is its author's own choice.
fn unpublished(summary: Summary) -> ReleaseInfo {
    let contracts =
        summary.dependencies.iter().filter(|dependency| dependency.role == Role::Implements);
    ReleaseInfo {
        standing: contracts.map(|contract| (contract.id(), Standing::ContractOwner)).collect(),
        archive_digest: summary.digest,
        summary,
        publisher: String::new(),
        signer: String::new(),
        published_at: String::new(),
        size: 0,
        allowed_breaking: false,
        mirrored: false,
        yanked: false,
        deprecated: None,
        compromised: false,
        tested: None,
    }
}
