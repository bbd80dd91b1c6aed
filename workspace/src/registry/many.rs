//! Asks a registry many questions at once. Each answer is the one that the question would get alone.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use bytes::Bytes;
use package::api::{Key, ReleaseDetail, VersionList};
use package::{Limits, PackageName, ReleaseId};

use super::api::{self, Answer};
use super::batch::{Call, Queue};
use super::client::{KEY_CHAIN, release_path, versions_path};
use super::index::Index;
use super::{Address, Client, in_parallel};
use crate::{Error, Result, Status};

fn json<T: serde::de::DeserializeOwned>(address: &Address, bytes: Bytes) -> Answer<T> {
    api::parse(address, &bytes)
}

/// Keeps the first outage, since each further question would wait it out again.
#[derive(Default)]
struct Outage(OnceLock<Error>);

impl Outage {
    fn unless<T>(&self, ask: impl FnOnce() -> Result<T>) -> Result<T> {
        self.0.get().cloned().map_or_else(ask, Err).inspect_err(|error| {
            if error.status != Status::Faults {
                self.0.get_or_init(|| error.clone());
            }
        })
    }
}

impl Client {
    pub fn versions_of(&self, names: &[&PackageName]) -> Vec<Result<VersionList>> {
        self.ask_all(
            names,
            |name| self.versions(name),
            (|name| Call::get(&versions_path(name), &[]), json),
            |index| index.prefetch(&names.iter().map(|name| name.key()).collect()),
        )
    }

    pub fn releases(&self, ids: &[ReleaseId]) -> Vec<Result<ReleaseDetail>> {
        self.ask_all(
            ids,
            |id| self.release(id),
            (|id| Call::get(&release_path(id), &[]), json),
            |index| index.prefetch(&BTreeSet::from_iter(ids.iter().map(|id| id.name.key()))),
        )
    }

    pub fn key_chains(&self, fingerprints: &[String]) -> Vec<Result<Vec<Key>>> {
        self.ask_all(
            fingerprints,
            |own| self.key_chain(own),
            (|own| Call::get(KEY_CHAIN, &[("fingerprint", own)]), json),
            |index| index.prefetch_keys(fingerprints),
        )
    }

    /// Each release comes with the size that its record gives, which bounds what the registry may send.
    pub fn download_all(&self, wanted: &[(ReleaseId, u64)], limits: &Limits) -> Vec<Result<Bytes>> {
        let largest = |size: u64| size.min(limits.archive_bytes);
        self.ask_all(
            wanted,
            |(id, size)| self.download(id, &Limits { archive_bytes: largest(*size), ..*limits }),
            (|(id, size)| Call::download(id, largest(*size)), |_, bytes| Ok(bytes)),
            |_| Ok(()),
        )
    }

    /// A server gets batches. A static registry's files are fetched side by side, its index's by `prefetch`.
    fn ask_all<I: Sync, T: Send>(
        &self,
        items: &[I],
        alone: impl Fn(&I) -> Result<T> + Sync,
        (call, read): (impl Fn(&I) -> Call, impl Fn(&Address, Bytes) -> Answer<T>),
        prefetch: impl Fn(&Index) -> Result,
    ) -> Vec<Result<T>> {
        let outage = Outage::default();
        let alone = |item: &I| outage.unless(|| alone(item));
        // The first answer tells which kind of registry it is.
        let (first, rest) = items.split_at(items.len().min(usize::from(!self.is_known())));
        let mut answers = Vec::from_iter(first.iter().map(alone));
        if let Some(index) = self.index() {
            // Whatever is wrong with a part shows again when a question needs it.
            outage.unless(|| prefetch(&index)).ok();
            let threads = if self.address.is_folder() { 1 } else { rest.len() };
            match in_parallel(rest, threads, |item| Ok(alone(item))) {
                Ok(all) => answers.extend(all),
                Err(error) => answers.extend(rest.iter().map(|_| Err(error.clone()))),
            }
        } else {
            let mut queue = Queue::new(self);
            for ticket in Vec::from_iter(rest.iter().map(|item| queue.add(call(item), []))) {
                answers.push(outage.unless(|| queue.take(ticket, &read)));
            }
        }
        answers
    }
}
