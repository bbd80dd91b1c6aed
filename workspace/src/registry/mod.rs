//! The client's side of a registry, served or static: requests, the signed index, the download cache,
//! verified downloads, and writing a folder.

mod address;
mod ahead;
mod api;
mod archives;
mod batch;
mod cache;
mod cached;
mod client;
mod downloads;
mod folder;
mod index;
mod many;
mod refusals;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};

pub use address::Address;
pub use batch::{Call, Pending, Queue, Ticket};
pub use cached::{cached_releases, search_cache};
pub use client::{Client, release_path, versions_path};
pub use downloads::{Download, Downloads};
pub use folder::Folder;

use crate::{Error, Result};

/// The result of `work` for each item, in their order. It is for work that waits on the network.
fn in_parallel<I: Sync, T: Send>(
    items: &[I],
    threads: usize,
    work: impl Fn(&I) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    const MOST_THREADS: usize = 128;
    let next = AtomicUsize::new(0);
    let work = || {
        let mut results = Vec::new();
        loop {
            let position = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(position) else { return results };
            results.push((position, work(item)));
        }
    };
    let mut results: BTreeMap<usize, Result<T>> = std::thread::scope(|scope| {
        let spawn = |_| std::thread::Builder::new().spawn_scoped(scope, work).ok();
        let others: Vec<_> = (1..threads.min(MOST_THREADS)).filter_map(spawn).collect();
        let joined = others.into_iter().flat_map(|other| other.join().unwrap_or_default());
        work().into_iter().chain(joined).collect()
    });
    let stopped = || Err(Error::environment("a download stopped"));
    (0..items.len()).map(|position| results.remove(&position).unwrap_or_else(stopped)).collect()
}
