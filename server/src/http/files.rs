//! Sends what publishers uploaded. A small file is a reply that is cached, and a large one is streamed.
//!
//! The front takes a `Range` out of a small file, and a stream has only that range.

use std::io::Read;
use std::ops::Range;
use std::sync::Arc;

use axum::body::Body;
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use package::ReleaseInfo;

use super::{Conditions, Reply};
use crate::Registry;
use crate::blobs::{self, Stored};
use crate::budget::Budget;
use crate::error::{ApiError, ApiResult};
use crate::library::Archive;
use crate::workers::TINY;

const LARGEST_CACHED: u64 = 2 << 20;
const CHUNK: u64 = 128 << 10;
/// For a stream's chunks on their way out, and its decoder. Not tiny, so streams leave room for what is.
const STREAM_MEMORY: u64 = TINY + 1;

fn body(chunks: impl futures_util::Stream<Item = ApiResult<Bytes>> + Send + 'static) -> Body {
    Body::from_stream(chunks.map_err(crate::error::StartError::from))
}

/// The bytes `part` of `reader`. `held` lasts as long as the stream.
fn streamed(
    budget: &Budget,
    (reader, part): (impl Read + Send + 'static, Range<u64>),
    held: impl Send + 'static,
) -> Body {
    let (workers, wanted) = (budget.workers().clone(), part.end - part.start);
    body(stream::try_unfold((reader.take(part.end), held), move |(mut reader, held)| {
        let workers = workers.clone();
        let read = move || {
            // What comes before the part is dropped a chunk at a time, so that it holds no worker for long.
            let unwanted = reader.limit().saturating_sub(wanted).min(CHUNK) as usize;
            let mut chunk = Vec::with_capacity(CHUNK as usize);
            let length =
                reader.by_ref().take(CHUNK).read_to_end(&mut chunk).map_err(blobs::failed)?;
            let chunk = Bytes::from(chunk).slice(unwanted.min(length)..);
            Ok((length > 0).then_some((chunk, (reader, held))))
        };
        // Reading may wait for the disk, so it is never done on the thread that answers.
        async move { workers.run(TINY + 1, read).await }
    }))
}

/// A release's signed CSAR.
pub async fn archive_reply(
    registry: &Registry,
    release: &ReleaseInfo,
    conditions: &Conditions,
) -> ApiResult<Response> {
    const ZIP: &str = "application/zip";
    let (budget, digest, size) = (&registry.budget, release.archive_digest, release.size);
    if size <= LARGEST_CACHED {
        let _memory = budget.reserve(size)?;
        let source = registry.blobs.fetch(digest).await?;
        let read = move || {
            let bytes = Bytes::from(source.range(0, size + 1).map_err(blobs::failed)?);
            blobs::require_intact(&bytes.clone().into(), digest)?;
            Ok(Reply::download(ZIP, digest, bytes).into_response())
        };
        return budget.workers().run(4 * size, read).await;
    }
    let headers = Reply::download(ZIP, digest, Bytes::new()).headers;
    let extent = conditions.extent(&headers, size);
    let (part, memory) = (extent.bytes(size), budget.reserve(STREAM_MEMORY)?);
    let length = part.end - part.start;
    let body = match registry.blobs.part(digest, part).await? {
        Stored::File(source) => streamed(budget, (source, 0..length), memory),
        Stored::Stream(chunks) => body(chunks.inspect(move |_| _ = &memory)),
    };
    Ok(extent.response(headers, size, body))
}

/// The file at `path`, if the release has one. `media_type` is told whether it is known to be text.
pub async fn file_reply(
    registry: &Registry,
    archive: Arc<Archive>,
    path: String,
    (media_type, policy): (fn(&str, bool) -> &'static str, &'static str),
    conditions: &Conditions,
) -> ApiResult<Option<Response>> {
    let release = archive.csar.release.clone();
    let record = release.manifest.files.get(&path).zip(release.unit.files.size(&path));
    let Some((digest, size)) = record.map(|(record, size)| (record.sha256, size)) else {
        return Ok(None);
    };
    let reply = move |path: &str, is_text, bytes| {
        let reply = Reply::download(media_type(path, is_text), digest, bytes).policy(policy);
        if is_text { reply.text() } else { reply }
    };
    if size <= LARGEST_CACHED {
        let read = move || {
            let bytes = release.unit.files.read(&path).map_err(ApiError::internal)?;
            Ok(Some(reply(&path, str::from_utf8(&bytes).is_ok(), bytes).into_response()))
        };
        return registry.budget.run((0, 4 * size), read).await;
    }
    let headers = reply(&path, false, Bytes::new()).headers;
    let extent = conditions.extent(&headers, size);
    let (part, memory) = (extent.bytes(size), registry.budget.reserve(STREAM_MEMORY)?);
    let (start, reader) = archive.csar.reader(&path, part.start).map_err(ApiError::internal)?;
    let part = part.start - start..part.end - start;
    let body = streamed(&registry.budget, (reader, part), (memory, archive));
    Ok(Some(extent.response(headers, size, body)))
}
