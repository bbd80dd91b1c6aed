//! Reads releases from the cache, or else downloads them, and verifies each.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use package::lock::LockedPackage;
use package::{Csar, Limits};

use super::cache::{self, Cache};
use super::client::{Client, PARALLEL_REQUESTS};
use crate::failure::{Failure, IoContext, Outcome};
use crate::output;

/// The archive of each record, in their order.
pub fn all(
    client: Option<&Client>,
    cache: &Cache,
    limits: &Limits,
    records: &[&LockedPackage],
) -> Outcome<Vec<Csar>> {
    let (next, progress) = (AtomicUsize::new(0), output::progress("Downloading", records.len()));
    let work = || {
        let mut results = Vec::new();
        loop {
            let position = next.fetch_add(1, Ordering::Relaxed);
            let Some(record) = records.get(position) else { return results };
            results.push((position, obtain(client, cache, limits, record)));
            progress.inc(1);
        }
    };
    // Downloads wait on the network, so each gets a thread. Verifying is worth two.
    let downloads = records.iter().filter(|record| !cached_path(cache, record).exists()).count();
    let threads = downloads.max(records.len().min(2)).min(PARALLEL_REQUESTS);
    let mut results: BTreeMap<usize, Outcome<Csar>> = std::thread::scope(|scope| {
        let spawn = |_| std::thread::Builder::new().spawn_scoped(scope, work).ok();
        let others: Vec<_> = (1..threads).filter_map(spawn).collect();
        let joined = others.into_iter().flat_map(|other| other.join().unwrap_or_default());
        work().into_iter().chain(joined).collect()
    });
    let stopped = || Err(Failure::environment("a download stopped"));
    (0..records.len()).map(|position| results.remove(&position).unwrap_or_else(stopped)).collect()
}

fn cached_path(cache: &Cache, record: &LockedPackage) -> PathBuf {
    cache.archive(record.digest, record.signer.as_deref().unwrap_or_default())
}

fn obtain(
    client: Option<&Client>,
    cache: &Cache,
    limits: &Limits,
    record: &LockedPackage,
) -> Outcome<Csar> {
    let id = record.id();
    let path = cached_path(cache, record);
    let cached = path.exists().then(|| {
        std::fs::read(&path)
            .cannot("read", &path)
            .and_then(|bytes| verified(bytes.into(), record, limits))
    });
    let client = match (cached, client) {
        (Some(Ok(csar)), _) => return Ok(csar),
        (None, Some(client)) => client,
        (Some(Err(failure)), Some(client)) => {
            output::warning(format_args!(
                "the cached {id} is damaged, so it is fetched again: {}",
                failure.message
            ));
            client
        }
        (Some(Err(failure)), None) => {
            return Err(failure
                .about(format_args!("the cached {id}"))
                .hint("run without `--offline` to fetch it again"));
        }
        (None, None) => {
            return Err(Failure::input(format!("{id} is not in the cache"))
                .hint("run once with a registry, and without `--offline`"));
        }
    };
    let bytes =
        client.download(&format!("/packages/{}.csar", id.url_path()), limits.archive_bytes)?;
    let csar = verified(bytes, record, limits)
        .map_err(|failure| failure.about(format_args!("{id} from {}", client.address)))?;
    cache::store(&path, &csar.bytes);
    Ok(csar)
}

fn verified(bytes: bytes::Bytes, record: &LockedPackage, limits: &Limits) -> Outcome<Csar> {
    let csar = Csar::verify(bytes, limits)?;
    let (release, signer) = (&csar.release, csar.signer.fingerprint());
    let mismatch = if release.digest != record.digest {
        format!("its digest is {}, and should be {}", release.digest, record.digest)
    } else if release.id() != record.id() || release.manifest.kind != record.kind {
        format!("it is the {} {}", release.manifest.kind, release.id())
    } else if record.signer.as_ref() != Some(&signer) {
        format!(
            "its signer is {signer}, and should be {}",
            record.signer.as_deref().unwrap_or_default()
        )
    } else {
        return Ok(csar);
    };
    Err(Failure::input(mismatch)
        .hint("this is not the release that was asked for; tell the registry's operator"))
}
