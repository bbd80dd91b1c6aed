//! A sorted map from text to JSON, in small files that are each named by their hash.
//!
//! A reader fetches only the parts that hold the keys it asks for, and a writer replaces only those.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Bound, Range};
use std::path::PathBuf;
use std::sync::OnceLock;

use package::Digest;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::host;
use crate::fs::{self, Readers};
use crate::registry::{Address, in_parallel};
use crate::{Error, Result};

pub const FOLDER: &str = "index";
/// A part that grows past this is cut into parts of about half of it.
const LARGEST_PART: usize = 64 << 10;

/// A file of lines, each a key, a tab and JSON.
#[derive(Clone, Serialize, Deserialize)]
pub struct Part {
    /// It has the keys from this one up to the next part's.
    from: String,
    size: u64,
    digest: Digest,
}

impl Part {
    pub fn file_name(&self) -> String {
        format!("{}.txt", &self.digest.hex()[..32])
    }
}

type Rows = BTreeMap<String, String>;

#[derive(Clone)]
pub struct Table {
    address: Address,
    /// Where downloaded parts are kept.
    cache: Option<PathBuf>,
    parts: Vec<(Part, OnceLock<Rows>)>,
    /// What has been set and not yet saved.
    changes: Rows,
}

fn starting_with<'r>(
    rows: &'r Rows,
    prefix: &'r str,
) -> impl Iterator<Item = (&'r String, &'r String)> {
    let from = rows.range::<str, _>((Bound::Included(prefix), Bound::Unbounded));
    from.take_while(move |(key, _)| key.starts_with(prefix))
}

impl Table {
    pub fn new(address: Address, cache: Option<PathBuf>, parts: &[Part]) -> Self {
        let parts = parts.iter().map(|part| (part.clone(), OnceLock::new())).collect();
        Self { address, cache, parts, changes: Rows::new() }
    }

    fn position(&self, key: &str) -> usize {
        self.parts.partition_point(|(part, _)| *part.from <= *key).saturating_sub(1)
    }

    fn positions(&self, prefix: &str) -> Range<usize> {
        let last = self.position(&format!("{prefix}{}", char::MAX));
        self.position(prefix)..(last + 1).min(self.parts.len())
    }

    fn damaged(&self, reason: impl std::fmt::Display) -> Error {
        Error::input(format!("the index of {} is not valid: {reason}", self.address))
    }

    fn rows(&self, position: usize) -> Result<&Rows> {
        let (part, slot) = &self.parts[position];
        if let Some(rows) = slot.get() {
            return Ok(rows);
        }
        let bytes = self.obtain(part)?;
        let text = std::str::from_utf8(&bytes).map_err(|error| self.damaged(error))?;
        let row = |line: &str| line.split_once('\t').map(|(key, json)| (key.into(), json.into()));
        let rows: Option<Rows> = text.lines().map(row).collect();
        let rows = rows.ok_or_else(|| self.damaged("a line has no value"))?;
        Ok(slot.get_or_init(|| rows))
    }

    fn obtain(&self, part: &Part) -> Result<bytes::Bytes> {
        let cached = self.cache.as_ref().map(|folder| folder.join(part.file_name()));
        let kept = cached.as_ref().and_then(|path| std::fs::read(path).ok());
        if let Some(bytes) = kept.filter(|bytes| Digest::of(bytes) == part.digest) {
            return Ok(bytes.into());
        }
        let path = format!("{FOLDER}/{}", part.file_name());
        let bytes = host::listed(&self.address, &path, part.size, part.digest)?;
        // A cache that cannot be written costs time, not the result.
        cached.and_then(|path| fs::stage(&path, &bytes, Readers::Owner).ok()?.persist(path).ok());
        Ok(bytes)
    }

    /// Fetches, all at once, what it takes to read the keys with these prefixes.
    pub fn prefetch(&self, prefixes: impl IntoIterator<Item = String>) -> Result {
        let all = prefixes.into_iter().flat_map(|prefix| self.positions(&prefix));
        let absent: BTreeSet<usize> = all.filter(|at| self.parts[*at].1.get().is_none()).collect();
        let threads = if self.address.folder().is_some() { 1 } else { absent.len() };
        in_parallel(&Vec::from_iter(absent), threads, |at| self.rows(*at).map(drop)).map(drop)
    }

    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        let json = match self.changes.get(key) {
            None if !self.parts.is_empty() => self.rows(self.position(key))?.get(key),
            changed => changed,
        };
        json.map(|json| serde_json::from_str(json)).transpose().map_err(|error| self.damaged(error))
    }

    /// The values of the keys with this prefix, in their order.
    pub fn scan<T: DeserializeOwned>(&self, prefix: &str) -> Result<Vec<T>> {
        self.prefetch([prefix.to_owned()])?;
        self.first(prefix, usize::MAX)
    }

    /// As [`scan`](Self::scan), but it reads only as far as it takes to have `most`.
    pub fn first<T: DeserializeOwned>(&self, prefix: &str, most: usize) -> Result<Vec<T>> {
        let mut found = BTreeMap::new();
        for position in self.positions(prefix) {
            if found.len() >= most {
                break;
            }
            found.extend(starting_with(self.rows(position)?, prefix));
        }
        found.extend(starting_with(&self.changes, prefix).take(most));
        let values = found.into_values().take(most).map(|json| serde_json::from_str(json));
        values.collect::<Result<_, _>>().map_err(|error| self.damaged(error))
    }

    /// The values of the keys with `prefix` that share a part with `key`.
    pub fn near<T: DeserializeOwned>(&self, prefix: &str, key: &str) -> Result<Vec<T>> {
        let saved = (!self.parts.is_empty()).then(|| self.rows(self.position(key))).transpose()?;
        let rows = saved.into_iter().flat_map(|rows| starting_with(rows, prefix));
        Ok(rows.filter_map(|(_, json)| serde_json::from_str(json).ok()).collect())
    }

    /// `key` has no tab and no line break.
    pub fn set(&mut self, key: String, value: &impl Serialize) {
        self.changes.insert(key, serde_json::to_string(value).unwrap_or_default());
    }

    pub fn has_changes(&self) -> bool {
        !self.changes.is_empty()
    }

    /// Gives `write` each new part's name and text, and then gives all the parts.
    pub fn save(&self, mut write: impl FnMut(&str, &str) -> Result) -> Result<Vec<Part>> {
        let mut changes: BTreeMap<usize, Vec<(&String, &String)>> = BTreeMap::new();
        for change in &self.changes {
            changes.entry(self.position(change.0)).or_default().push(change);
        }
        let mut parts = Vec::new();
        for position in 0..self.parts.len().max(1) {
            let old = self.parts.get(position).map(|(part, _)| part);
            let Some(changes) = changes.remove(&position) else {
                parts.extend(old.cloned());
                continue;
            };
            let mut rows = BTreeMap::new();
            rows.extend(old.map(|_| self.rows(position)).transpose()?.into_iter().flatten());
            rows.extend(changes);
            for (from, text) in cut(old.map_or("", |part| &part.from), &rows) {
                let part = Part { from, size: text.len() as u64, digest: Digest::of(&text) };
                write(&part.file_name(), &text)?;
                parts.push(part);
            }
        }
        Ok(parts)
    }
}

/// The first key and the text of each part that `rows` make.
fn cut(from: &str, rows: &BTreeMap<&String, &String>) -> Vec<(String, String)> {
    let size: usize = rows.iter().map(|(key, json)| key.len() + json.len() + 2).sum();
    let enough = if size > LARGEST_PART { LARGEST_PART / 2 } else { usize::MAX };
    let (mut parts, mut current) = (Vec::new(), (from.to_owned(), String::new()));
    for (key, json) in rows {
        if !current.1.is_empty() && current.1.len() + json.len() > enough {
            parts.push(std::mem::replace(&mut current, ((*key).clone(), String::new())));
        }
        current.1.extend([key.as_str(), "\t", json, "\n"]);
    }
    parts.push(current);
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_a_map_in_memory() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir(folder.path().join(FOLDER)).unwrap();
        let address = Address::of_folder(folder.path()).unwrap();
        let (mut oracle, mut parts) = (BTreeMap::new(), Vec::new());
        for round in 0..12 {
            let mut table = Table::new(address.clone(), None, &parts);
            for row in 0..60 {
                let hash = Digest::of(format!("{round} {row}")).hex();
                let length = usize::from_str_radix(&hash[8..11], 16).unwrap();
                let (key, value) =
                    (format!("{}/{}", &hash[..1], &hash[1..3]), "é\n".repeat(length));
                table.set(key.clone(), &value);
                oracle.insert(key, value);
            }
            for prefix in ["", "0/", "7/a", "f", "g"] {
                let all = Vec::from_iter(starting_with(&oracle, prefix).map(|row| row.1.clone()));
                assert!(table.scan::<String>(prefix).unwrap() == all);
                assert!(table.first::<String>(prefix, 9).unwrap() == all[..all.len().min(9)]);
            }
            let write = |name: &str, text: &str| {
                fs::replace(&folder.path().join(FOLDER).join(name), text.as_bytes(), Readers::Usual)
            };
            parts = table.save(write).unwrap();
        }
        let table = Table::new(address, None, &parts);
        assert!(oracle.iter().all(|(key, value)| table.get(key).unwrap() == Some(value.clone())));
        assert!(parts.len() > 20 && parts.iter().all(|part| part.size <= LARGEST_PART as u64));
    }
}
