//! The pages of a static registry. A run writes those that its releases change, and reads little else.

mod lists;
mod mentions;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use package::family::Family;
use package::portability::{Families, Reach};
use package::resolve::{BundleChoice, plan};
use package::{PackageName, Release, ReleaseId, ReleaseInfo};
use rayon::prelude::*;
use tosca::Program;
use tosca::diff::{Impact, diff};

use crate::normative::{self, Normative};
use crate::release::{Contracts, Write};
use crate::{Index, Links, Listed, Naming, Pages, State, Surroundings, View, search};
use lists::Lists;
use mentions::Mentions;

/// Of one release. Its page says that there may be more.
const MOST_DEPENDENTS: usize = 200;
const MOST_THIRD_PARTIES: usize = 12;

/// A static registry, as it is after a change.
pub trait Hosted: Sync {
    type Error: Send;

    /// Empty if nothing has that name.
    fn family(&self, name: &PackageName) -> Result<Arc<Family>, Self::Error>;

    /// Up to `most` of the releases that name `id` in their manifests, in the order of their names.
    fn dependents(&self, id: &ReleaseId, most: usize) -> Result<Vec<ReleaseId>, Self::Error>;

    /// `closure` is as [`plan`] gives it. Its bundles become further roots.
    fn load(
        &self,
        root: &ReleaseInfo,
        closure: &[Arc<ReleaseInfo>],
    ) -> Result<(Arc<Release>, Program), Self::Error>;

    /// A file of the folder.
    fn read(&self, path: &str) -> Option<Vec<u8>>;
}

/// Writes the pages that follow from `changed`: the releases that were published or removed, or whose
/// state, test results or bundles changed. With no `public_url`, pages offer no import by URL.
pub fn static_registry<H: Hosted>(
    public_url: Option<&str>,
    registry: &H,
    changed: &[ReleaseId],
    write: &Write<H::Error>,
) -> Result<(), H::Error> {
    let site =
        Site { registry, links: Links::hosted(public_url), write, contracts: Contracts::default() };
    let mut by_name: BTreeMap<&PackageName, Vec<&ReleaseId>> = BTreeMap::new();
    changed.iter().for_each(|id| by_name.entry(&id.name).or_default().push(id));
    let (mut lists, mut mentions) = (Lists::read(registry), Mentions::default());
    let mut stale = site.with_dependents(changed)?;
    let mut normatives = BTreeSet::new();
    for (name, ids) in &by_name {
        let family = registry.family(name)?;
        let unchanged = family.releases.iter().filter(|each| !ids.contains(&&each.id()));
        let (former, current) = (package::latest(unchanged), current(&family));
        // Whether a version is the latest shows on each of its pages.
        let versions = || former.iter().chain(&current).map(|each| &each.version);
        let passed = family.releases.iter().filter(|each| {
            Some(&each.version) >= versions().min() && Some(&each.version) <= versions().max()
        });
        stale.extend(passed.map(|each| each.id()));
        let is_involved = |each: &&Arc<ReleaseInfo>| {
            ids.contains(&&each.id()) || versions().any(|version| *version == each.version)
        };
        for release in family.releases.iter().filter(is_involved) {
            stale.extend(release.dependencies.iter().map(|dependency| dependency.id()));
            for imported in closure(release, &site.families(release, &[])?) {
                mentions.forget(registry, &imported.id(), name);
            }
        }
        let mut line = None;
        if let Some(current) = current.filter(|current| !current.yanked) {
            let loaded = site.load(current, &site.families(current, &[])?)?;
            let (state, (release, program, index)) = (State::of(current), &loaded);
            mentions.add(registry, index.mentions(program), state);
            let entries = search::entries_in(release, program, index);
            line = Some(search::line(&site.links, &current.id(), state, &entries));
        }
        lists.set(registry, name, current.map(|current| Listed::from(&**current)), line);
    }
    stale.extend(mentions.write(write)?);
    let used: Vec<_> = stale.par_iter().map(|id| site.write_release(id, &mentions)).collect();
    for normative in used {
        normatives.extend(normative?);
    }
    by_name.par_iter().try_for_each(|(name, _)| site.write_versions(name))?;
    for own in normatives.iter().filter_map(|id| Normative::find(&id.name, &id.version)) {
        own.write(&site.links, write)?;
    }
    lists.write(&site.links, write)
}

/// A name's latest release, or its newest if all are yanked.
fn current(family: &Family) -> Option<&Arc<ReleaseInfo>> {
    package::latest(&family.releases).or(family.releases.last())
}

fn closure(root: &Arc<ReleaseInfo>, families: &Families) -> Vec<Arc<ReleaseInfo>> {
    let family = |name: &PackageName| families.get(name).map(Arc::new);
    let planned = plan(std::slice::from_ref(root), BundleChoice::default(), family);
    planned.packages.into_iter().map(|each| each.release).collect()
}

struct Site<'a, H: Hosted> {
    registry: &'a H,
    links: Links,
    contracts: Contracts,
    write: &'a Write<'a, H::Error>,
}

impl<H: Hosted> Site<'_, H> {
    fn release(&self, id: &ReleaseId) -> Result<Option<Arc<ReleaseInfo>>, H::Error> {
        Ok(self.registry.family(&id.name)?.pick(&id.clone().into()).cloned())
    }

    /// `changed`, and all that depends on one that has pages already, since those show its state.
    fn with_dependents(&self, changed: &[ReleaseId]) -> Result<BTreeSet<ReleaseId>, H::Error> {
        let has_pages =
            |id: &&ReleaseId| self.registry.read(&self.links.file_of(id, View::Overview)).is_some();
        let mut pending: Vec<ReleaseId> = changed.iter().filter(has_pages).cloned().collect();
        let mut found: BTreeSet<ReleaseId> = changed.iter().cloned().collect();
        while let Some(id) = pending.pop() {
            let dependents = self.registry.dependents(&id, usize::MAX)?;
            pending.extend(dependents.into_iter().filter(|each| found.insert(each.clone())));
        }
        Ok(found)
    }

    fn families(
        &self,
        root: &ReleaseInfo,
        third_parties: &[Arc<ReleaseInfo>],
    ) -> Result<Families, H::Error> {
        let (mut families, mut reach) = (Families::default(), Reach::new(root, third_parties));
        loop {
            let names = reach.advance(&families);
            if names.is_empty() {
                return Ok(families);
            }
            for name in names {
                families.insert(name.key(), self.registry.family(&name)?);
            }
        }
    }

    fn load(
        &self,
        info: &Arc<ReleaseInfo>,
        families: &Families,
    ) -> Result<(Arc<Release>, Program, Index), H::Error> {
        let (release, program) = self.registry.load(info, &closure(info, families))?;
        let index = Index::new(&program, Naming::Files);
        Ok((release, program, index))
    }

    fn surroundings(&self, info: &Arc<ReleaseInfo>) -> Result<Surroundings, H::Error> {
        let (id, mut dependents) = (info.id(), BTreeMap::new());
        for dependent in self.registry.dependents(&id, MOST_DEPENDENTS)? {
            dependents.extend(self.release(&dependent)?.map(|info| (dependent, info)));
        }
        let listed =
            Listed::highest(dependents.values().map(|each| Listed::from(&**each)).collect());
        let third_parties = listed.iter().map(|each| &dependents[&each.id]);
        let third_parties: Vec<_> = third_parties
            .filter(|each| each.standing.contains_key(&id) && !each.is_eligible(&id))
            .take(MOST_THIRD_PARTIES)
            .cloned()
            .collect();
        let families = Arc::new(self.families(info, &third_parties)?);
        Ok(Surroundings {
            third_parties,
            dependents: listed.into(),
            contracts: self.contracts.clone(),
            has_more_dependents: dependents.len() == MOST_DEPENDENTS,
            ..Surroundings::new(info.clone(), families)
        })
    }

    /// Gives the built-in types that its pages link to.
    fn write_release(
        &self,
        id: &ReleaseId,
        mentions: &Mentions,
    ) -> Result<Option<ReleaseId>, H::Error> {
        let Some(info) = self.release(id)? else { return Ok(None) };
        let mut around = self.surroundings(&info)?;
        mentions.show(self.registry, &mut around);
        let (release, program, index) = self.load(&info, &around.families)?;
        let pages = Pages::new(&release, &program, &index, &around, self.links.clone());
        pages.write_all(self.write)?;
        self.write_changes(&pages, &around, &program)?;
        Ok(normative::id_in(&program))
    }

    /// Gives whether the release breaks its baseline's users.
    fn write_changes(
        &self,
        pages: &Pages,
        around: &Surroundings,
        program: &Program,
    ) -> Result<bool, H::Error> {
        let Some(version) = around.baseline(&around.info) else { return Ok(false) };
        let Some(old) = self.release(&ReleaseId { version, ..around.info.id() })? else {
            return Ok(false);
        };
        let (_, before, _) = self.load(&old, &self.families(&old, &[])?)?;
        let changes = diff(&before, program);
        pages.write_changes(&old.version, &changes, self.write)?;
        Ok(changes.impact() == Some(Impact::Breaking))
    }

    /// The one page of a name's versions, and each page of changes that it links to and that is not there.
    fn write_versions(&self, name: &PackageName) -> Result<(), H::Error> {
        let family = self.registry.family(name)?;
        let Some(current) = current(&family) else { return Ok(()) };
        let mut around = Surroundings::new(current.clone(), Arc::new(self.families(current, &[])?));
        // Whether each release breaks its baseline's users, by both their versions.
        let path = format!("profiles/{}/verdicts.json", tosca::portable::path(name));
        let known: BTreeMap<String, bool> = read_json(self.registry, &path);
        let mut verdicts = BTreeMap::new();
        for info in &family.releases {
            let Some(since) = around.baseline(info) else { continue };
            let key = format!("{since} {}", info.version);
            let is_breaking = match known.get(&key) {
                Some(known) => *known,
                None => {
                    let own = self.surroundings(info)?;
                    let (release, program, index) = self.load(info, &own.families)?;
                    let pages = Pages::new(&release, &program, &index, &own, self.links.clone());
                    self.write_changes(&pages, &own, &program)?
                }
            };
            around.breaking.extend(is_breaking.then(|| info.version.clone()));
            verdicts.insert(key, is_breaking);
        }
        if !(verdicts.is_empty() && known.is_empty()) {
            write_json(self.write, &path, &verdicts)?;
        }
        let (release, program, index) = self.load(current, &around.families)?;
        let pages = Pages::new(&release, &program, &index, &around, self.links.clone());
        pages.write_view(&View::Versions, self.write)
    }
}

/// What an earlier run kept. A file that is missing or damaged counts as empty.
fn read_json<T: serde::de::DeserializeOwned + Default>(registry: &impl Hosted, path: &str) -> T {
    registry.read(path).and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
}

fn write_json<E>(write: &Write<E>, path: &str, value: &impl serde::Serialize) -> Result<(), E> {
    write(path, &serde_json::to_vec_pretty(value).unwrap_or_default())
}
