use axum::body::Body;
use axum::http::{HeaderMap, HeaderName, HeaderValue, header};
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
    pub fn new(lifetime: Lifetime, content_type: &'static str, body: impl Into<Bytes>) -> Self {
        let body = body.into();
        Self { lifetime, headers: headers(lifetime, content_type, Digest::of(&body)), body }
    }

    pub fn json(value: &impl serde::Serialize) -> Self {
        Self::new(
            Lifetime::UntilChange,
            "application/json",
            serde_json::to_vec(value).unwrap_or_default(),
        )
    }

    /// A publisher's file. Whatever it holds, a browser runs nothing of it.
    pub fn inert(lifetime: Lifetime, content_type: &'static str, body: impl Into<Bytes>) -> Self {
        Self::new(lifetime, content_type, body)
            .header(header::CONTENT_SECURITY_POLICY, "default-src 'none'; sandbox")
    }

    pub fn header(mut self, name: HeaderName, value: &'static str) -> Self {
        self.headers.insert(name, HeaderValue::from_static(value));
        self
    }

    /// For a body that is too large to hold in memory, and whose hash is known.
    pub fn streamed(
        content_type: &'static str,
        digest: Digest,
        length: u64,
        body: Body,
    ) -> Response {
        let mut headers = headers(Lifetime::Forever, content_type, digest);
        headers.insert(header::CONTENT_LENGTH, length.into());
        (headers, body).into_response()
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
