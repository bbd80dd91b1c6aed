//! What every request passes through: the sub-path, access, the reply cache, the time limit, metrics and the log.

use std::net::IpAddr;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use axum::Router;
use axum::body::Body;
use axum::http::{HeaderMap, HeaderName, HeaderValue, Method, Request, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use base64::Engine;
use futures_util::FutureExt;
use hyper::body::Incoming;
use quick_cache::Weighter;
use quick_cache::sync::Cache;
use tower::ServiceExt;

use super::{Area, Lifetime, Reply, Viewer};
use crate::Registry;
use crate::auth::Credentials;
use crate::error::{ApiError, ApiResult, Cause, Code};
use crate::store::tokens;

const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");

struct Kept {
    reply: Reply,
    /// From before the reply was made.
    epoch: u64,
}

#[derive(Clone)]
struct ByWeight;

impl Weighter<String, Arc<Kept>> for ByWeight {
    fn weight(&self, key: &String, kept: &Arc<Kept>) -> u64 {
        (1000 + key.len() + kept.reply.body.len()) as u64
    }
}

pub struct Front {
    registry: Arc<Registry>,
    router: Router,
    /// By path and query.
    replies: Cache<String, Arc<Kept>, ByWeight>,
    next_id: AtomicU64,
}

/// A request's path and query, taken apart.
struct Target<'a> {
    /// Without the sub-path.
    whole: &'a str,
    /// From `/t/TOKEN/...`, for compilers, which can send no header.
    token: Option<&'a str>,
    /// Without the token too.
    inner: &'a str,
    area: Area,
}

impl<'a> Target<'a> {
    fn new(uri: &'a Uri, base_path: &str) -> Self {
        let full = uri.path_and_query().map_or("/", |both| both.as_str());
        // A proxy may or may not have taken the sub-path off.
        let whole = full
            .strip_prefix(base_path)
            .filter(|rest| rest.is_empty() || rest.starts_with(['/', '?']))
            .unwrap_or(full);
        let split = whole
            .strip_prefix("/t/")
            .map(|rest| rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len())));
        let (token, inner) = split.map_or((None, whole), |(token, inner)| (Some(token), inner));
        Self { whole, token, inner, area: Area::of(inner.split('?').next().unwrap_or_default()) }
    }

    /// The query is left out, since it is the user's own text.
    fn for_log(&self) -> String {
        let segments = self.inner.split('?').next().unwrap_or_default().split('/');
        segments
            .map(|segment| if segment.contains(tokens::MARK) { "TOKEN" } else { segment })
            .collect::<Vec<_>>()
            .join("/")
    }
}

impl Front {
    pub fn new(registry: Arc<Registry>) -> Self {
        let router =
            crate::api::routes().merge(crate::pages::routes()).with_state(registry.clone());
        let replies =
            crate::library::weighted_cache(registry.config.cache_bytes / 8 * 3, 4000, ByWeight);
        // Random, so that the ids of several servers do not meet.
        Self { registry, router, replies, next_id: getrandom::u64().unwrap_or_default().into() }
    }

    pub async fn answer(&self, request: Request<Incoming>, peer: IpAddr) -> Response {
        let started = Instant::now();
        let (uri, method) = (request.uri().clone(), request.method().clone());
        let target = Target::new(&uri, self.registry.config.base_path());
        let id = self.request_id(request.headers());
        let known_tags = request.headers().get(header::IF_NONE_MATCH).cloned();
        let (mut response, was_cached) = match self.admit(&request, &target, peer).await {
            Ok(confinement) => match self.kept(&method, &target, confinement.is_some()) {
                Some(kept) => (kept.response(), true),
                // Boxed, so that the future of a cached request stays small.
                None => (Box::pin(self.make(request, &target, peer, confinement)).await, false),
            },
            Err(error) => (error.into_response(), false),
        };
        if known_tags.is_some_and(|tags| is_unchanged(&tags, &response)) {
            (*response.status_mut(), *response.body_mut()) =
                (StatusCode::NOT_MODIFIED, Body::empty());
        }
        self.registry.metrics.record(target.area, response.status(), started.elapsed());
        if was_cached {
            self.registry.metrics.cache_hits.inc();
        }
        let is_routine = was_cached
            || (matches!(target.area, Area::Probes | Area::Metrics)
                && response.status().is_success());
        if !is_routine || self.registry.config.access_log {
            // A path that was refused or led nowhere may be a token in the wrong place.
            let is_safe = !matches!(
                response.status(),
                StatusCode::UNAUTHORIZED | StatusCode::NOT_FOUND | StatusCode::TOO_MANY_REQUESTS
            );
            let (path, cause) = (
                is_safe.then(|| target.for_log()),
                response.extensions().get::<Cause>().map(|cause| &cause.0),
            );
            let (status, milliseconds) =
                (response.status().as_u16(), started.elapsed().as_micros() as f64 / 1000.0);
            let (request_id, route) = (id.to_str().unwrap_or_default(), target.area.name());
            let method = method.as_str();
            if response.status().is_server_error() {
                tracing::error!(
                    request_id,
                    method,
                    route,
                    path,
                    status,
                    milliseconds,
                    cause,
                    "request"
                );
            } else {
                tracing::info!(request_id, method, route, path, status, milliseconds, "request");
            }
        }
        response.headers_mut().insert(REQUEST_ID, id);
        response
    }

    fn request_id(&self, headers: &HeaderMap) -> HeaderValue {
        let is_plain = |id: &&HeaderValue| {
            id.len() <= 64
                && id.as_bytes().iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'-')
        };
        headers
            .get(REQUEST_ID)
            .filter(is_plain)
            .cloned()
            .unwrap_or_else(|| self.next_id.fetch_add(1, Ordering::Relaxed).into())
    }

    fn credentials(
        &self,
        request: &Request<Incoming>,
        target: &Target,
        peer: IpAddr,
    ) -> Credentials {
        let text = |name: &str| request.headers().get_all(name).iter().next_back()?.to_str().ok();
        let forwarded = || text("x-forwarded-for")?.rsplit(',').next()?.trim().parse().ok();
        let scheme = |wanted: &str| {
            text("authorization")?
                .split_once(' ')
                .filter(|(scheme, _)| scheme.eq_ignore_ascii_case(wanted))
                .map(|(_, rest)| rest.trim())
        };
        let password = || {
            let pair =
                String::from_utf8(base64::prelude::BASE64_STANDARD.decode(scheme("basic")?).ok()?)
                    .ok()?;
            pair.split_once(':').map(|(user, password)| {
                if password.is_empty() { user } else { password }.to_owned()
            })
        };
        // A browser sends its password unasked, and URLs get copied about, so those two only ever read.
        let reads = is_read(request.method()) && target.area != Area::Account;
        let for_reading =
            || target.token.map(tosca::path::url_decode).or_else(password).filter(|_| reads);
        let address = self.registry.config.behind_proxy.then(forwarded).flatten().unwrap_or(peer);
        Credentials {
            token: scheme("bearer").map(str::to_owned).or_else(for_reading),
            address: network(address),
        }
    }

    /// The prefix that the caller is confined to, if any.
    async fn admit(
        &self,
        request: &Request<Incoming>,
        target: &Target<'_>,
        peer: IpAddr,
    ) -> ApiResult<Option<package::Prefix>> {
        if !self.registry.config.private || target.area == Area::Probes {
            return Ok(None);
        }
        let confinement =
            Box::pin(self.registry.authenticate(&self.credentials(request, target, peer)))
                .await?
                .read_confinement();
        match confinement {
            Some(prefix) if !target.area.heeds_confinement() => {
                Err(Code::Forbidden.error(format!(
                    "this token only resolves, downloads and imports releases under `{prefix}`"
                )))
            }
            _ => Ok(confinement),
        }
    }

    fn holds(&self, kept: &Kept) -> bool {
        let catalog = &self.registry.catalog;
        match kept.reply.lifetime {
            Lifetime::Forever => kept.epoch >= catalog.purged_at(),
            Lifetime::UntilChange => kept.epoch == catalog.epoch() && catalog.is_fresh(),
        }
    }

    fn kept(&self, method: &Method, target: &Target, is_confined: bool) -> Option<Arc<Kept>> {
        (is_read(method) && !is_confined)
            .then(|| self.replies.get(target.whole))?
            .filter(|kept| self.holds(kept))
    }

    async fn make(
        &self,
        request: Request<Incoming>,
        target: &Target<'_>,
        peer: IpAddr,
        confinement: Option<package::Prefix>,
    ) -> Response {
        let config = &self.registry.config;
        let is_upload = request.method() == Method::PUT;
        let is_shared =
            is_read(request.method()) && target.area.is_cached() && confinement.is_none();
        let work = async {
            let request = self.prepared(request, target, peer, confinement)?;
            let epoch = if matches!(target.area, Area::Probes | Area::Metrics) {
                0
            } else {
                self.registry.catalog.fresh_epoch().await?
            };
            Ok::<_, ApiError>(if is_shared {
                self.make_once(request, target.whole, epoch).await
            } else {
                self.route(request).await
            })
        };
        // An upload has time limits of its own.
        let result = if is_upload {
            Ok(work.await)
        } else {
            tokio::time::timeout(config.timeout, work).await
        };
        let late = |_| {
            Err(Code::Unavailable.error(format!(
                "the reply took longer than the limit of {} seconds",
                config.timeout.as_secs()
            )))
        };
        let mut response = result.unwrap_or_else(late).into_response();
        self.protect(response.headers_mut());
        response
    }

    /// Concurrent misses for one URL wait for the first.
    async fn make_once(&self, request: Request<Body>, key: &str, epoch: u64) -> Response {
        self.replies.remove_if(key, |kept| !self.holds(kept));
        let slot = match self.replies.get_value_or_guard_async(key).await {
            Ok(kept) if kept.epoch >= epoch || self.holds(&kept) => return kept.response(),
            Ok(_) => None,
            Err(slot) => Some(slot),
        };
        let mut response = self.route(request).await;
        if let (Some(slot), Some(mut reply)) = (slot, response.extensions_mut().remove::<Reply>())
            && response.status() == StatusCode::OK
        {
            self.protect(&mut reply.headers);
            slot.insert(Arc::new(Kept { reply, epoch })).ok();
        }
        response
    }

    fn prepared(
        &self,
        request: Request<Incoming>,
        target: &Target,
        peer: IpAddr,
        confinement: Option<package::Prefix>,
    ) -> ApiResult<Request<Body>> {
        let credentials = self.credentials(&request, target, peer);
        let mut request = request.map(Body::new);
        let inner = if target.inner.starts_with('/') {
            target.inner.to_owned()
        } else {
            format!("/{}", target.inner)
        };
        *request.uri_mut() =
            inner.parse().map_err(|_| Code::BadRequest.error("the URL is not valid"))?;
        // The connection leaves out the body of a HEAD's reply, and the cache needs it.
        if request.method() == Method::HEAD {
            *request.method_mut() = Method::GET;
        }
        let token = target.token.map(|token| {
            format!("/t/{}", tosca::path::url_encode_segment(&tosca::path::url_decode(token)))
        });
        request.extensions_mut().insert(Viewer {
            base: format!("{}{}", self.registry.url, token.unwrap_or_default()),
            confinement,
        });
        request.extensions_mut().insert(credentials);
        Ok(request)
    }

    async fn route(&self, request: Request<Body>) -> Response {
        let routed = AssertUnwindSafe(self.router.clone().oneshot(request)).catch_unwind().await;
        routed.map_err(|_| ApiError::internal("a handler panicked")).into_response()
    }

    fn protect(&self, headers: &mut HeaderMap) {
        headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
        let caching = headers
            .get(header::CACHE_CONTROL)
            .and_then(|caching| caching.to_str().ok())
            .unwrap_or("no-store");
        if self.registry.config.private && !caching.starts_with("private") {
            let private = HeaderValue::try_from(format!(
                "private, {}",
                caching.trim_start_matches("public, ")
            ));
            headers.insert(
                header::CACHE_CONTROL,
                private.unwrap_or(HeaderValue::from_static("no-store")),
            );
            headers.insert(header::REFERRER_POLICY, HeaderValue::from_static("no-referrer"));
        }
    }
}

impl Kept {
    fn response(&self) -> Response {
        let mut response = Response::new(Body::from(self.reply.body.clone()));
        *response.headers_mut() = self.reply.headers.clone();
        response
    }
}

/// One IPv6 client has a whole /64 to pick addresses from.
fn network(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) => std::net::Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    }
}

fn is_read(method: &Method) -> bool {
    method == Method::GET || method == Method::HEAD
}

fn is_unchanged(known_tags: &HeaderValue, response: &Response) -> bool {
    let Some(tag) =
        response.headers().get(header::ETAG).filter(|_| response.status() == StatusCode::OK)
    else {
        return false;
    };
    known_tags.to_str().is_ok_and(|tags| {
        tags.split(',')
            .map(|each| each.trim().trim_start_matches("W/"))
            .any(|each| each == "*" || tag == each)
    })
}
