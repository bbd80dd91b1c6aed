//! Reads releases from the cache, or else downloads them, and verifies each.

use package::lock::LockedPackage;
use package::{Csar, Limits};

use super::cache::Cache;
use super::{Client, in_parallel};
use crate::{Error, IoContext, Result};

/// The archive of each record, in their order.
pub fn obtain_all(
    client: Option<&Client>,
    cache: &Cache,
    limits: &Limits,
    records: &[&LockedPackage],
) -> Result<Vec<Csar>> {
    let step = cache.reporter.progress("Downloading", records.len());
    // Downloads wait on the network, so each gets a thread. Verifying is worth two.
    let downloads = records.iter().filter(|record| !cache.archive(record).exists()).count();
    in_parallel(records, downloads.max(records.len().min(2)), |record| {
        obtain(client, cache, limits, record).inspect(|_| step())
    })
}

fn obtain(
    client: Option<&Client>,
    cache: &Cache,
    limits: &Limits,
    record: &LockedPackage,
) -> Result<Csar> {
    let id = record.id();
    let path = cache.archive(record);
    let cached = path.exists().then(|| {
        std::fs::read(&path)
            .cannot("read", &path)
            .and_then(|bytes| verified(bytes.into(), record, limits))
    });
    let client = match (cached, client) {
        (Some(Ok(csar)), _) => return Ok(csar),
        (None, Some(client)) => client,
        (Some(Err(error)), Some(client)) => {
            let reason = &error.message;
            cache
                .reporter
                .warning(&format!("the cached {id} is damaged, so it is fetched again: {reason}"));
            client
        }
        (Some(Err(error)), None) => {
            return Err(error
                .about(format_args!("the cached {id}"))
                .hint("run without `--offline` to fetch it again"));
        }
        (None, None) => {
            return Err(Error::input(format!("{id} is not in the cache"))
                .hint("run once with a registry, and without `--offline`"));
        }
    };
    let bytes = client.download(&id, limits)?;
    let csar = verified(bytes, record, limits)
        .map_err(|error| error.about(format_args!("{id} from {}", client.address)))?;
    cache.store(&path, &csar.bytes);
    Ok(csar)
}

fn verified(bytes: bytes::Bytes, record: &LockedPackage, limits: &Limits) -> Result<Csar> {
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
    Err(Error::input(mismatch)
        .hint("this is not the release that was asked for; tell the registry's operator"))
}
