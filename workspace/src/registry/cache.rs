//! The download cache. An archive that is read from it is verified again.
//!
//! What a registry says is kept under that registry's own folder, and counts for no other.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use package::api::{Key, ResolvedPackage};
use package::lock::LockedPackage;
use package::{Digest, PackageName, Processor, Query};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Address;
use crate::fs::{self, Readers};
use crate::{Home, Reporter};

const INDEXES: &str = "cache/index";

pub struct Cache {
    home: Home,
    /// The folder for what the current registry has said.
    index: Option<PathBuf>,
    pub reporter: Arc<dyn Reporter>,
}

fn short_hash(text: &str) -> String {
    Digest::of(text).hex()[..16].to_owned()
}

fn children(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&std::fs::read(path).ok()?).ok()
}

fn versions_folder(index: &Path, name: &PackageName) -> PathBuf {
    index.join(&*tosca::portable::path(name))
}

/// `subject` is a signer or a digest. No package's name starts with `_`.
fn compromised_flag(index: &Path, subject: &str) -> PathBuf {
    index.join("_compromised").join(short_hash(subject))
}

fn chain_file(index: &Path, signer: &str) -> PathBuf {
    index.join("_keys").join(format!("{}.json", short_hash(signer)))
}

/// The folder for what `registry` has said.
fn index_of(home: &Home, registry: &Address) -> PathBuf {
    home.path(INDEXES).join(short_hash(&registry.to_string()))
}

pub fn archive(home: &Home, digest: Digest, signer: &str) -> PathBuf {
    home.path("cache/packages").join(format!("{}-{}.csar", digest.hex(), short_hash(signer)))
}

/// What `registry`, or else any registry, last said of each release.
pub fn packages(home: &Home, registry: Option<&Address>) -> Vec<ResolvedPackage> {
    let all = || children(&home.path(INDEXES));
    let indexes = registry.map_or_else(all, |own| vec![index_of(home, own)]);
    let names = indexes.iter().flat_map(|index| children(index));
    let mut files = Vec::from_iter(names.flat_map(|name| children(&name)));
    files.sort_by_cached_key(|file| file.metadata().and_then(|own| own.modified()).ok());
    let said = files.iter().filter_map(|file| read_json::<ResolvedPackage>(file));
    BTreeMap::from_iter(said.map(|package| (package.id(), package))).into_values().collect()
}

impl Cache {
    pub fn new(home: &Home, registry: Option<&Address>, reporter: Arc<dyn Reporter>) -> Self {
        Self { home: home.clone(), index: registry.map(|own| index_of(home, own)), reporter }
    }

    /// A cache that cannot be written costs time, not the result.
    pub fn store(&self, path: &Path, bytes: &[u8]) {
        if std::fs::read(path).is_ok_and(|present| present == bytes) {
            return;
        }
        if !fs::stage(path, bytes, Readers::Owner).is_ok_and(|file| file.persist(path).is_ok()) {
            self.reporter.warning(&format!("cannot write `{}` in the cache", path.display()));
        }
    }

    fn store_json(&self, path: &Path, value: &impl Serialize) {
        self.store(path, &serde_json::to_vec(value).unwrap_or_default());
    }

    pub fn archive(&self, record: &LockedPackage) -> PathBuf {
        archive(&self.home, record.digest, record.signer.as_deref().unwrap_or_default())
    }

    /// The current registry's folder. With no registry set, the folders of all.
    fn indexes(&self) -> Vec<PathBuf> {
        self.index.clone().map_or_else(|| children(&self.home.path(INDEXES)), |own| vec![own])
    }

    /// Keeps one reply. It replaces what the registry said before, also of compromised keys.
    pub fn remember(&self, packages: &[ResolvedPackage], processor: &Processor) {
        let Some(index) = &self.index else { return };
        let mut compromised: BTreeMap<String, bool> = BTreeMap::new();
        for package in packages {
            let file = format!("{}@{processor}.json", package.version);
            self.store_json(&versions_folder(index, &package.name).join(file), package);
            for subject in [package.signer.clone(), package.digest.to_string()] {
                *compromised.entry(subject).or_default() |= package.compromised;
            }
        }
        for (subject, is_compromised) in compromised {
            let flag = compromised_flag(index, &subject);
            if is_compromised {
                self.store(&flag, subject.as_bytes());
            } else {
                std::fs::remove_file(flag).ok();
            }
        }
    }

    /// What the registry last said. With no `processor`, an answer for any will do.
    pub fn recall(&self, query: &Query, processor: Option<&Processor>) -> Option<ResolvedPackage> {
        let ending = processor.map_or("@".to_owned(), |processor| format!("@{processor}.json"));
        let within = |index: &PathBuf| {
            let mut files = children(&versions_folder(index, &query.name));
            files.retain(|file| {
                file.file_name().is_some_and(|name| name.to_string_lossy().contains(&ending))
            });
            let all: Vec<ResolvedPackage> =
                files.iter().filter_map(|file| read_json(file)).collect();
            query.version.pick(all.iter().map(|each| (&each.version, each.yanked, each))).cloned()
        };
        self.index.as_ref().and_then(within).or_else(|| {
            let found: Vec<ResolvedPackage> =
                children(&self.home.path(INDEXES)).iter().filter_map(within).collect();
            let first = found.first()?;
            if found.iter().any(|other| other.digest != first.digest) {
                return None;
            }
            if self.index.is_some() {
                let message =
                    format!("{} was cached from another registry: {}", first.id(), first.url);
                self.reporter.warning(&message);
            }
            Some(first.clone())
        })
    }

    /// Whether the registry's last word was that the release or its signer is compromised.
    /// With no registry set, all that have spoken of the name must say so.
    pub fn is_compromised(&self, record: &LockedPackage) -> bool {
        let subjects = [record.signer.clone().unwrap_or_default(), record.digest.to_string()];
        let says_so =
            |index: &PathBuf| subjects.iter().any(|each| compromised_flag(index, each).exists());
        let mut sources = self.indexes();
        sources
            .retain(|index| self.index.is_some() || versions_folder(index, &record.name).exists());
        !sources.is_empty() && sources.iter().all(says_so)
    }

    pub fn recall_chain(&self, signer: &str) -> Option<Vec<Key>> {
        self.indexes().iter().find_map(|index| read_json(&chain_file(index, signer)))
    }

    pub fn remember_chain(&self, signer: &str, chain: &[Key]) {
        self.index.iter().for_each(|index| self.store_json(&chain_file(index, signer), &chain));
    }
}
