//! Text replies in gzip, for those who accept it. Each text is compressed once, when it is first asked for so.

use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

use axum::http::{HeaderMap, HeaderValue, header};
use axum::response::Response;
use bytes::Bytes;
use flate2::Compression;
use flate2::write::GzEncoder;
use package::Digest;

use super::Reply;
use super::reply::entity_tag;
use crate::budget::Budget;
use crate::cache::{self, Weighs, WeightedCache};
use crate::error::{ApiError, ApiResult};

/// A shorter text would save about as much as the headers add.
const SHORTEST: usize = 256;
/// The encoder's tables and buffers.
const ENCODER_MEMORY: u64 = 448 << 10;

/// Whether `Accept-Encoding` takes gzip, and does not put no encoding before it.
pub fn is_accepted(headers: &HeaderMap) -> bool {
    let lines = headers.get_all(header::ACCEPT_ENCODING).iter();
    let (mut gzip, mut identity, mut any) = (None, None, None);
    for entry in lines.filter_map(|line| line.to_str().ok()).flat_map(|line| line.split(',')) {
        let (coding, weight) = entry.split_once(';').unzip();
        let is = |name: &str| coding.unwrap_or(entry).trim().eq_ignore_ascii_case(name);
        let weight = Some(weight.map_or(1.0, |weight| quality(weight).unwrap_or(0.0)));
        if is("gzip") || is("x-gzip") {
            gzip = weight;
        } else if is("identity") {
            identity = weight;
        } else if is("*") {
            any = weight;
        }
    }
    gzip.or(any).is_some_and(|gzip| gzip > 0.0 && gzip >= identity.or(any).unwrap_or(0.0))
}

fn quality(weight: &str) -> Option<f32> {
    weight.trim().strip_prefix(['q', 'Q'])?.strip_prefix('=')?.parse().ok()
}

struct Gzipped {
    tag: HeaderValue,
    body: Bytes,
}

impl Weighs for Gzipped {
    fn weight(&self) -> u64 {
        200 + self.body.len() as u64
    }
}

pub struct Compressor {
    /// By the hash of the text, so a reply that is made again after a publish is not compressed again.
    texts: WeightedCache<Digest, Gzipped>,
    budget: Budget,
    /// How long a reply waits for a worker.
    patience: Duration,
}

impl Compressor {
    pub fn new(budget: Budget, capacity: u64, patience: Duration) -> Self {
        Self { texts: cache::weighted(capacity, 2000), budget, patience }
    }

    pub fn weight(&self) -> u64 {
        self.texts.weight()
    }

    pub fn clear(&self) {
        self.texts.clear();
    }

    /// `response` is that of `reply`. It stays as it is if memory or time is short.
    pub async fn encode(&self, reply: &Reply, response: &mut Response) {
        // What the cache might not keep would be compressed for each request.
        if !(SHORTEST..=self.texts.capacity() as usize).contains(&reply.body.len()) {
            return;
        }
        let gzipped = match self.texts.get(&reply.digest) {
            Some(gzipped) => gzipped,
            // Boxed, so that the future of a cached request stays small.
            None => match Box::pin(self.first(reply)).await {
                Ok(gzipped) => gzipped,
                Err(_) => return,
            },
        };
        *response.body_mut() = gzipped.body.clone().into();
        let headers = response.headers_mut();
        headers.insert(header::CONTENT_ENCODING, HeaderValue::from_static("gzip"));
        headers.insert(header::ETAG, gzipped.tag.clone());
        headers.remove(header::ACCEPT_RANGES);
        // The router has given a new reply its length.
        if let Some(length) = headers.get_mut(header::CONTENT_LENGTH) {
            *length = gzipped.body.len().into();
        }
    }

    /// Concurrent requests for one text wait for the first.
    async fn first(&self, reply: &Reply) -> ApiResult<Arc<Gzipped>> {
        let (text, budget) = (reply.body.clone(), self.budget.clone());
        let memory = ENCODER_MEMORY + 4 * text.len() as u64;
        let compress = move || {
            let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
            let body = encoder.write_all(&text).and_then(|()| encoder.finish());
            let body = Bytes::from(body.map_err(ApiError::internal)?.into_boxed_slice());
            let tag = entity_tag(Digest::of(&body)).map_err(ApiError::internal)?;
            Ok(Arc::new(Gzipped { tag, body: budget.charge(body.len() as u64).hold_bytes(body) }))
        };
        let compress = self.budget.run((0, memory), compress);
        let once = self.texts.get_or_insert_async(&reply.digest, compress);
        tokio::time::timeout(self.patience, once).await.map_err(ApiError::internal)?
    }
}
