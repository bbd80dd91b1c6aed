//! Reads a static registry's files from its folder or its web host. Nothing read here is trusted yet.

use std::io::{ErrorKind, Read};
use std::path::Path;
use std::time::Duration;

use bytes::Bytes;
use reqwest::header::{self, HeaderValue};

use crate::http::Request;
use crate::registry::{Address, refusals};
use crate::{Cause, Error, IoContext, Result};

/// Before each further request for a file that was missing or wrong, as it may be while a site is deployed.
const PAUSES_MS: [u64; 3] = [0, 300, 1200];
/// The code of an error that a newer index may mend.
pub const STALE: &str = "stale";

/// Whether a cache on the way may answer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Freshness {
    /// For a file that never changes.
    Any,
    /// Caches are asked to check with the host, which not all of them do.
    Checked,
    /// The URL gets a query that no cache has seen.
    Forced,
}

/// `None` if there is no such file.
pub fn read(
    address: &Address,
    path: &str,
    largest: u64,
    freshness: Freshness,
) -> Result<Option<Bytes>> {
    if let Some(folder) = address.folder() {
        return read_file(&folder.join(path), largest);
    }
    let mut request = Request::get(address.join(&tosca::path::url_encode(path)), largest);
    if freshness != Freshness::Any {
        request.headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-cache"));
    }
    if freshness == Freshness::Forced {
        request.url.set_query(Some(&format!("fresh={}", jiff::Timestamp::now().as_nanosecond())));
    }
    match request.send() {
        Ok(reply) if reply.status.is_success() => Ok(Some(reply.body)),
        // A bucket that may not be listed says 403 of a file that it lacks.
        Ok(reply) if matches!(reply.status.as_u16(), 403 | 404 | 410) => Ok(None),
        Ok(reply) => Err(refusals::foreign(address, reply.status)),
        Err(no_reply) => Err(refusals::no_reply(address, no_reply, largest)),
    }
}

fn read_file(path: &Path, largest: u64) -> Result<Option<Bytes>> {
    let file = match std::fs::File::open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        opened => opened.cannot("read", path)?,
    };
    let mut bytes = Vec::new();
    file.take(largest.saturating_add(1)).read_to_end(&mut bytes).cannot("read", path)?;
    if bytes.len() as u64 > largest {
        let path = path.display();
        return Err(Error::input(format!("`{path}` is larger than the limit of {largest} bytes")));
    }
    Ok(Some(bytes.into()))
}

/// Runs `attempt` again, past any cache, for as long as it may have met a stale copy.
pub fn past_caches<T>(
    address: &Address,
    first: Freshness,
    attempt: impl Fn(Freshness) -> Result<T>,
) -> Result<T> {
    let mut result = attempt(first);
    for pause in PAUSES_MS.into_iter().filter(|_| address.folder().is_none()) {
        if !result.as_ref().is_err_and(is_stale) {
            break;
        }
        std::thread::sleep(Duration::from_millis(pause));
        result = attempt(Freshness::Forced);
    }
    result
}

pub fn is_stale(error: &Error) -> bool {
    error.code.as_deref() == Some(STALE)
}

pub fn stale(message: String) -> Error {
    Cause { message, code: Some(STALE.to_owned()), ..Cause::default() }.into()
}

/// A file that the signed index lists, with its size and its hash.
pub fn listed(address: &Address, path: &str, size: u64, digest: package::Digest) -> Result<Bytes> {
    // A host may send a page of its own in place of a file that it lacks.
    const LARGEST_PAGE: u64 = 4 << 20;
    past_caches(address, Freshness::Any, |freshness| {
        let fault = match read(address, path, size.max(LARGEST_PAGE), freshness)? {
            Some(bytes) if package::Digest::of(&bytes) == digest => return Ok(bytes),
            Some(_) => format!("`{path}` at {address} is not the file that its signed index lists"),
            None => format!("{address} lacks `{path}`, which its signed index lists"),
        };
        Err(stale(fault).hint(match address.folder() {
            Some(_) => "the folder is damaged or was tampered with: copy all of it again",
            None => "if it is being deployed, try again shortly; if not, tell whoever runs it",
        }))
    })
}
