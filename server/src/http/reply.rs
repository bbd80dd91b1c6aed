use axum::body::Body;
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
}

impl Reply {
    pub fn new(lifetime: Lifetime, content_type: &'static str, body: impl Into<Vec<u8>>) -> Self {
        // Text that was written piece by piece has spare capacity, which no budget would count.
        let body = Bytes::from(body.into().into_boxed_slice());
        Self::tagged(lifetime, content_type, Digest::of(&body), body)
    }

    /// For a body whose hash is known.
    pub fn tagged(
        lifetime: Lifetime,
        content_type: &'static str,
        digest: Digest,
        body: Bytes,
    ) -> Self {
        Self { lifetime, headers: headers(lifetime, content_type, digest), body }
    }

    pub fn json(value: &impl serde::Serialize) -> Self {
        let body = serde_json::to_vec(value).unwrap_or_default();
        Self::new(Lifetime::UntilChange, "application/json", body)
    }

    /// Sets its content security policy.
    pub fn policy(mut self, policy: &'static str) -> Self {
        self.headers.insert(header::CONTENT_SECURITY_POLICY, HeaderValue::from_static(policy));
        self
    }

    /// Its headers, with a body that is too large to hold in memory.
    pub fn streaming(mut self, length: u64, body: Body) -> Response {
        self.headers.insert(header::CONTENT_LENGTH, length.into());
        (self.headers, body).into_response()
    }
}

fn headers(lifetime: Lifetime, content_type: &'static str, digest: Digest) -> HeaderMap {
    let caching = if lifetime == Lifetime::Forever {
        "public, max-age=31536000, immutable"
    } else {
        "no-cache"
    };
    let fixed = [(header::CONTENT_TYPE, content_type), (header::CACHE_CONTROL, caching)];
    let tag =
        HeaderValue::try_from(format!("\"{}\"", digest.hex())).ok().map(|tag| (header::ETAG, tag));
    fixed
        .into_iter()
        .map(|(name, value)| (name, HeaderValue::from_static(value)))
        .chain(tag)
        .collect()
}

impl IntoResponse for Reply {
    fn into_response(self) -> Response {
        let mut response = Response::new(Body::from(self.body.clone()));
        *response.headers_mut() = self.headers.clone();
        response.extensions_mut().insert(self);
        response
    }
}
