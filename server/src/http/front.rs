//! What every request passes through: the reply cache, conditions, compression, metrics and the log.

use std::net::IpAddr;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use axum::body::Body;
use axum::http::{HeaderMap, HeaderName, HeaderValue, Method, Request, StatusCode, header};
use axum::response::{IntoResponse, Response};
use tower::ServiceExt;

use super::arrival::{Arrival, Target, credentials};
use super::cache::Cached;
use super::{Conditions, Reply, Routed, gzip};
use crate::Registry;
use crate::error::{Cause, Code};
use crate::metrics::Label;

const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");

pub struct Front {
    registry: Arc<Registry>,
    routed: Routed,
    next_id: AtomicU64,
}

/// Takes in the requests of a batch, as its sender's. They get no entrance of their own.
#[derive(Clone)]
pub struct Entrance {
    front: Arc<Front>,
    peer: IpAddr,
    /// What each path must start with, to carry the token that the batch's own path has.
    pub token_prefix: String,
}

#[derive(Clone)]
struct InBatch;

impl Entrance {
    pub async fn answer(&self, mut request: Request<Body>) -> Response {
        request.extensions_mut().insert(InBatch);
        self.front.answer(request, self.peer).await
    }
}

impl Front {
    pub fn new(registry: Arc<Registry>, routed: Routed) -> Self {
        // Random, so that the ids of several servers do not meet.
        Self { registry, routed, next_id: getrandom::u64().unwrap_or_default().into() }
    }

    pub async fn answer(self: &Arc<Self>, request: Request<Body>, peer: IpAddr) -> Response {
        let (started, registry) = (Instant::now(), &*self.registry);
        let (uri, method) = (request.uri().clone(), request.method().clone());
        let target = Target::new(&uri, registry.config.base_path(), |path| self.routed.has(path));
        let id = self.request_id(request.headers());
        let conditions = Conditions::new(&method, request.headers());
        let may_compress =
            gzip::is_accepted(request.headers()) && !target.may_mix_secrets(&registry.config);
        let asks_to_read = method == Method::OPTIONS
            && (request.headers().get(header::ACCESS_CONTROL_REQUEST_METHOD))
                .is_some_and(|wanted| wanted == "GET" || wanted == "HEAD");
        let cached = self.cached(&method, (request.headers(), target, peer));
        let (mut response, label) = match &cached {
            Some(cached) => (cached.reply.response(), cached.label),
            // Boxed, so that the future of a cached request stays small.
            None => Box::pin(self.route(request, target, peer)).await,
        };
        let made = response.extensions_mut().remove::<Reply>();
        match cached.as_ref().map(|cached| &cached.reply).or(made.as_ref()) {
            // A range is always one of the bytes as they were published.
            Some(reply) if conditions.has_range() && reply.is_download() => {
                let size = reply.body.len() as u64;
                let extent = conditions.extent(&reply.headers, size);
                let Range { start, end } = extent.bytes(size);
                let body = reply.body.slice(start as usize..end as usize).into();
                response = extent.response(reply.headers.clone(), size, body);
            }
            Some(reply) if may_compress && reply.is_text() => {
                registry.compressor.encode(reply, &mut response).await;
            }
            _ => {}
        }
        // A browser asks first when a read has headers of its own. The read's own reply decides who may see it.
        if asks_to_read && !registry.config.private {
            let allowed = [
                (header::ACCESS_CONTROL_ALLOW_ORIGIN, "*"),
                (header::ACCESS_CONTROL_ALLOW_HEADERS, "*, authorization"),
            ];
            response = (StatusCode::NO_CONTENT, allowed).into_response();
        }
        conditions.revalidate(&mut response);
        registry.metrics.record(label, response.status(), started.elapsed());
        if cached.is_some() {
            registry.metrics.cache_hits.inc();
        }
        let is_routine = cached.is_some()
            || (matches!(label, Label::Probes | Label::Metrics) && response.status().is_success());
        if !is_routine || registry.config.access_log {
            log(&id, (&method, target, label), &response, started.elapsed());
        }
        let is_public_read = matches!(method, Method::GET | Method::HEAD)
            && !registry.config.private
            && !matches!(label, Label::Account | Label::Metrics);
        if is_public_read {
            let anyone = HeaderValue::from_static("*");
            response.headers_mut().insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, anyone);
        }
        response.headers_mut().insert(REQUEST_ID, id);
        response
    }

    /// A cached reply is for whoever may read the whole registry. Its route's guard sees to everyone else.
    fn cached(
        &self,
        method: &Method,
        request: (&HeaderMap, Target<'_>, IpAddr),
    ) -> Option<Arc<Cached>> {
        let registry = &*self.registry;
        let is_read = method == Method::GET || method == Method::HEAD;
        let cached = is_read.then(|| registry.replies.get(request.1.0, &registry.catalog))??;
        let may_read = !registry.config.private
            || registry.is_known_reader(&credentials(&registry.config, request, true));
        may_read.then_some(cached)
    }

    async fn route(
        self: &Arc<Self>,
        mut request: Request<Body>,
        target: Target<'_>,
        peer: IpAddr,
    ) -> (Response, Label) {
        let Some(uri) = target.routed() else {
            return (Code::BadRequest.error("the URL is not valid").into_response(), Label::Pages);
        };
        if request.extensions_mut().remove::<InBatch>().is_none() {
            request.extensions_mut().insert(Entrance {
                front: self.clone(),
                peer,
                token_prefix: target.token_prefix(),
            });
        }
        *request.uri_mut() = uri;
        request.extensions_mut().insert(Arrival { target: target.0.to_owned(), peer });
        let response = self.routed.router.clone().oneshot(request).await.into_response();
        let label = response.extensions().get().copied().unwrap_or(Label::Pages);
        (response, label)
    }

    fn request_id(&self, headers: &HeaderMap) -> HeaderValue {
        let is_plain = |id: &&HeaderValue| {
            id.len() <= 64
                && id.as_bytes().iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'-')
        };
        let own = || self.next_id.fetch_add(1, Ordering::Relaxed).into();
        headers.get(REQUEST_ID).filter(is_plain).cloned().unwrap_or_else(own)
    }
}

fn log(
    id: &HeaderValue,
    (method, target, label): (&Method, Target, Label),
    response: &Response,
    took: Duration,
) {
    // A path that was refused or led nowhere may be a token in the wrong place.
    let is_safe = !matches!(
        response.status(),
        StatusCode::UNAUTHORIZED | StatusCode::NOT_FOUND | StatusCode::TOO_MANY_REQUESTS
    );
    let path = is_safe.then(|| target.for_log());
    let (status, milliseconds) = (response.status().as_u16(), took.as_micros() as f64 / 1000.0);
    let (request_id, method, route) =
        (id.to_str().unwrap_or_default(), method.as_str(), label.name());
    if response.status().is_server_error() {
        let cause = response.extensions().get::<Cause>().map(ToString::to_string);
        tracing::error!(request_id, method, route, path, status, milliseconds, cause, "request");
    } else {
        tracing::info!(request_id, method, route, path, status, milliseconds, "request");
    }
}
