//! The signed index of a static registry: what its rows are, and how they make families.

pub mod host;
mod open;
mod queries;
pub mod root;
pub mod table;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, Mutex};

use package::api::Key;
use package::family::Family;
use package::{PackageName, ReleaseId, ReleaseInfo};
use root::Root;
use serde::{Deserialize, Serialize};
use site::search::Entry;
use table::Table;

use super::Address;
use crate::{Result, lock};

/// One release.
#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    pub release: ReleaseInfo,
    /// The name keys of all that it depends on at any depth, so that a reader can fetch them at once.
    pub reach: BTreeSet<String>,
    pub relationship_kinds: BTreeMap<String, String>,
    /// What a later mirror must not undo.
    pub kept: package::mirror::Kept,
}

/// A name's current release, as lists and searches show it.
#[derive(Serialize, Deserialize)]
struct Listing {
    id: ReleaseId,
    functions: BTreeSet<String>,
}

/// The keys of the rows. All that a family needs sorts together, under its name.
mod key {
    use package::ReleaseId;

    /// Of each `Listing`.
    pub const LISTINGS: &str = "listing/";
    /// Of each name's release, state and search entries.
    pub const SEARCH: &str = "search/";
    /// Of each `Key`.
    pub const KEYS: &str = "key/";

    pub fn family(name_key: &str) -> String {
        format!("name/{name_key}/")
    }

    /// Of each `Record`.
    pub fn releases(name_key: &str) -> String {
        format!("name/{name_key}/release/")
    }

    pub fn release(id: &ReleaseId) -> String {
        releases(&id.name.key()) + &id.version.key()
    }

    /// Of the name key of each bundle that binds some version.
    pub fn bundles(name_key: &str) -> String {
        format!("name/{name_key}/bundle/")
    }

    /// Of the id of each release that depends on `id` directly.
    pub fn dependents(id: &ReleaseId) -> String {
        format!("used/{}/{}/", id.name.key(), id.version.key())
    }
}

pub struct Index {
    pub address: Address,
    pub root: Root,
    pub table: Table,
    /// By name key.
    families: Mutex<HashMap<String, Arc<Family>>>,
}

fn plain_archive_path(id: &ReleaseId) -> String {
    format!("packages/{}/{}.csar", id.name, id.version)
}

pub fn archive_path(id: &ReleaseId) -> String {
    tosca::portable::path(&plain_archive_path(id)).into_owned()
}

/// The folder of an earlier toscapkg may have an archive under a name that Windows cannot create.
pub fn stored_archive_path(folder: &std::path::Path, id: &ReleaseId) -> String {
    let (plain, portable) = (plain_archive_path(id), archive_path(id));
    if folder.join(&portable).exists() || !folder.join(&plain).exists() { portable } else { plain }
}

impl Index {
    pub fn new(address: Address, root: Root, cache: Option<std::path::PathBuf>) -> Self {
        let table = Table::new(address.clone(), cache, &root.parts);
        Self { address, root, table, families: Mutex::default() }
    }

    /// A copy that later changes do not reach.
    pub fn snapshot(&self) -> Self {
        let (address, root, table) = (self.address.clone(), self.root.clone(), self.table.clone());
        Self { address, root, table, families: Mutex::default() }
    }

    pub fn record(&self, id: &ReleaseId) -> Result<Option<Record>> {
        let found: Option<Record> = self.table.get(&key::release(id))?;
        Ok(found.filter(|record| record.release.id() == *id))
    }

    fn releases(&self, name_key: &str) -> Result<impl Iterator<Item = ReleaseInfo> + use<>> {
        let records: Vec<Record> = self.table.scan(&key::releases(name_key))?;
        Ok(records.into_iter().map(|record| record.release))
    }

    /// Every release of each name that has bound some version of this one, whoever published it.
    fn bundles(&self, name_key: &str) -> Result<Vec<ReleaseInfo>> {
        let names: Vec<String> = self.table.scan(&key::bundles(name_key))?;
        let all: Result<Vec<_>> = names.iter().map(|name| self.releases(name)).collect();
        Ok(all?.into_iter().flatten().collect())
    }

    /// Fetches the families with these keys in two round trips, however many they are.
    pub fn prefetch(&self, name_keys: &BTreeSet<String>) -> Result {
        self.table.prefetch(name_keys.iter().map(|name| key::family(name)))?;
        let mut bundles: Vec<String> = Vec::new();
        for name in name_keys {
            bundles.extend(self.table.scan::<String>(&key::bundles(name))?);
        }
        self.table.prefetch(bundles.iter().map(|name| key::releases(name)))
    }

    /// A name with no release has an empty family.
    pub fn family(&self, name: &PackageName) -> Result<Arc<Family>> {
        let name = name.key();
        if let Some(known) = lock(&self.families).get(&name) {
            return Ok(known.clone());
        }
        self.prefetch(&BTreeSet::from([name.clone()]))?;
        let mut family = Family::default();
        for release in self.releases(&name)?.chain(self.bundles(&name)?) {
            family.insert(&name, &Arc::new(release));
        }
        Ok(lock(&self.families).entry(name).or_insert(Arc::new(family)).clone())
    }

    pub fn names(&self) -> Result<Vec<PackageName>> {
        let listings: Vec<Listing> = self.table.scan(key::LISTINGS)?;
        Ok(listings.into_iter().map(|listing| listing.id.name).collect())
    }

    pub fn all_releases(&self) -> Result<Vec<ReleaseInfo>> {
        let all: Result<Vec<_>> =
            self.names()?.iter().map(|name| self.releases(&name.key())).collect();
        Ok(all?.into_iter().flatten().collect())
    }

    /// The first `most` of the releases that depend on `id` directly, in any role.
    pub fn dependents(&self, id: &ReleaseId, most: usize) -> Result<Vec<ReleaseId>> {
        self.table.first(&key::dependents(id), most)
    }

    pub fn key(&self, fingerprint: &str) -> Result<Option<Key>> {
        self.table.get(&format!("{}{fingerprint}", key::KEYS))
    }

    pub fn prefetch_keys(&self, fingerprints: &[String]) -> Result {
        self.table.prefetch(fingerprints.iter().map(|own| format!("{}{own}", key::KEYS)))
    }

    pub fn set_key(&mut self, new: &Key) {
        self.table.set(format!("{}{}", key::KEYS, new.key.fingerprint()), new);
    }

    /// Adds a release, with the rows that lead to it.
    pub fn insert(&mut self, record: &Record) {
        let (release, id) = (&record.release, record.release.id());
        let name = id.name.key();
        for dependency in &release.dependencies {
            let row = format!("{}{name}/{}", key::dependents(&dependency.id()), id.version.key());
            self.table.set(row, &id);
        }
        for contract in release.standing.keys() {
            self.table.set(key::bundles(&contract.name.key()) + &name, &name);
        }
        self.root.processors.extend(release.processor.clone());
        self.update(record);
    }

    pub fn update(&mut self, record: &Record) {
        self.table.set(key::release(&record.release.id()), record);
        let (release, mut families) = (Arc::new(record.release.clone()), lock(&self.families));
        for name in Family::keys_of(&release) {
            if let Some(family) = families.get_mut(&name) {
                Arc::make_mut(family).insert(&name, &release);
            }
        }
    }

    /// Makes `release` the one that stands for its name. Searches find it by `entries`.
    pub fn list(&mut self, release: &ReleaseInfo, entries: Vec<Entry>) {
        let (id, name) = (release.id(), release.name.key());
        self.table.set(format!("{}{name}", key::SEARCH), &(&id, site::State::of(release), entries));
        let functions = release.signatures.iter().map(|each| each.site.definition.to_string());
        let listing = Listing { id, functions: functions.collect() };
        self.table.set(format!("{}{name}", key::LISTINGS), &listing);
    }
}
