//! The download cache. It only saves requests: whatever is read from it is verified again.

use std::path::{Path, PathBuf};

use package::api::{Key, ResolvedPackage};
use package::{Digest, Processor, Query};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Address;
use crate::home::{self, Home};
use crate::output;

pub struct Cache {
    root: PathBuf,
    /// The folder for what the current registry has said.
    index: Option<PathBuf>,
}

fn short_hash(text: &str) -> String {
    Digest::of(text).hex()[..16].to_owned()
}

fn children(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = std::fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .collect();
    paths.sort();
    paths
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&std::fs::read(path).ok()?).ok()
}

/// A cache that cannot be written costs time, not the result.
pub fn store(path: &Path, bytes: &[u8]) {
    if std::fs::read(path).is_ok_and(|present| present == bytes) {
        return;
    }
    if home::staged(path, bytes).ok().and_then(|file| file.persist(path).ok()).is_none() {
        output::warning(format_args!("cannot write `{}` in the cache", path.display()));
    }
}

fn store_json(path: &Path, value: &impl Serialize) {
    store(path, &serde_json::to_vec(value).unwrap_or_default());
}

impl Cache {
    pub fn new(home: &Home, registry: Option<&Address>) -> Self {
        let root = home.path("cache");
        Self {
            index: registry
                .map(|address| root.join("index").join(short_hash(&address.to_string()))),
            root,
        }
    }

    pub fn archive(&self, digest: Digest, signer: &str) -> PathBuf {
        self.root.join("packages").join(format!("{}-{}.csar", digest.hex(), short_hash(signer)))
    }

    pub fn remember(&self, package: &ResolvedPackage, processor: &Processor) {
        if let Some(index) = &self.index {
            store_json(
                &index.join(&*package.name).join(format!("{}@{processor}.json", package.version)),
                package,
            );
        }
    }

    /// What the registry last said. With no `processor`, an answer for any will do.
    pub fn recall(&self, query: &Query, processor: Option<&Processor>) -> Option<ResolvedPackage> {
        let within = |index: &PathBuf| {
            let ending = format!(
                "@{}",
                processor.map_or_else(String::new, |processor| format!("{processor}.json"))
            );
            let mut files = children(&index.join(&*query.name));
            files.retain(|file| {
                file.file_name().is_some_and(|name| name.to_string_lossy().contains(&ending))
            });
            let all: Vec<ResolvedPackage> =
                files.iter().filter_map(|file| read_json(file)).collect();
            query
                .version
                .pick(all.iter().map(|package| (&package.version, package.yanked, package)))
                .cloned()
        };
        self.index.as_ref().and_then(within).or_else(|| {
            let found: Vec<ResolvedPackage> =
                children(&self.root.join("index")).iter().filter_map(within).collect();
            let first = found
                .first()
                .filter(|first| found.iter().all(|other| other.digest == first.digest))?;
            if self.index.is_some() {
                output::warning(format_args!(
                    "{} was cached from another registry: {}",
                    first.id(),
                    first.url
                ));
            }
            Some(first.clone())
        })
    }

    /// Whether a registry has ever told us that this signer's key is compromised.
    pub fn is_compromised(&self, signer: &str) -> bool {
        self.flag(signer).exists()
    }

    pub fn remember_compromised(&self, signer: &str) {
        store(&self.flag(signer), signer.as_bytes());
    }

    fn flag(&self, signer: &str) -> PathBuf {
        self.root.join("compromised").join(short_hash(signer))
    }

    pub fn recall_chain(&self, signer: &str) -> Option<Vec<Key>> {
        read_json(&self.chain(signer))
    }

    pub fn remember_chain(&self, signer: &str, chain: &[Key]) {
        store_json(&self.chain(signer), &chain);
    }

    fn chain(&self, signer: &str) -> PathBuf {
        self.root.join("keys").join(format!("{}.json", short_hash(signer)))
    }
}
