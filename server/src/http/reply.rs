use axum::body::Body;
use axum::http::header::InvalidHeaderValue;
use axum::http::{HeaderMap, HeaderValue, header};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use package::Digest;

/// How long a reply holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lifetime {
    Forever,
    /// Until anything in the registry changes. Clients revalidate it.
    UntilChange,
}

/// A 200 that is the same for everyone who may see it. It gets an ETag, and the server keeps it.
#[derive(Clone)]
pub struct Reply {
    pub lifetime: Lifetime,
    pub headers: HeaderMap,
    pub body: Bytes,
    /// Of the body.
    pub digest: Digest,
}

impl Reply {
    /// A text that the server has written.
    pub fn new(lifetime: Lifetime, content_type: &'static str, body: impl Into<Vec<u8>>) -> Self {
        // Text that was written piece by piece has spare capacity, which no budget would count.
        let body = Bytes::from(body.into().into_boxed_slice());
        Self::tagged(lifetime, content_type, Digest::of(&body), body).text()
    }

    pub fn json(value: &impl serde::Serialize) -> Self {
        let body = serde_json::to_vec(value).unwrap_or_default();
        Self::new(Lifetime::UntilChange, "application/json", body)
    }

    /// What a publisher has uploaded, which may be asked for in parts.
    pub fn download(content_type: &'static str, digest: Digest, body: Bytes) -> Self {
        Self::tagged(Lifetime::Forever, content_type, digest, body)
            .with(header::ACCEPT_RANGES, "bytes")
    }

    fn tagged(lifetime: Lifetime, content_type: &'static str, digest: Digest, body: Bytes) -> Self {
        let caching = if lifetime == Lifetime::Forever {
            "public, max-age=31536000, immutable"
        } else {
            "no-cache"
        };
        let headers = entity_tag(digest).map(|tag| (header::ETAG, tag)).into_iter().collect();
        Self { lifetime, headers, body, digest }
            .with(header::CONTENT_TYPE, content_type)
            .with(header::CACHE_CONTROL, caching)
    }

    fn with(mut self, name: header::HeaderName, value: &'static str) -> Self {
        self.headers.insert(name, HeaderValue::from_static(value));
        self
    }

    /// Sets its content security policy.
    pub fn policy(self, policy: &'static str) -> Self {
        self.with(header::CONTENT_SECURITY_POLICY, policy)
    }

    /// Lets it be sent compressed.
    pub fn text(self) -> Self {
        self.with(header::VARY, "accept-encoding")
    }

    pub fn is_text(&self) -> bool {
        self.headers.contains_key(header::VARY)
    }

    pub fn is_download(&self) -> bool {
        self.headers.contains_key(header::ACCEPT_RANGES)
    }

    pub fn response(&self) -> Response {
        let mut response = Response::new(Body::from(self.body.clone()));
        *response.headers_mut() = self.headers.clone();
        response
    }
}

pub fn entity_tag(digest: Digest) -> Result<HeaderValue, InvalidHeaderValue> {
    HeaderValue::try_from(format!("\"{}\"", digest.hex()))
}

/// The response carries the reply, for the cache to keep and the front to encode.
impl IntoResponse for Reply {
    fn into_response(self) -> Response {
        let mut response = self.response();
        response.extensions_mut().insert(self);
        response
    }
}
