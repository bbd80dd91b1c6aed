//! Applies the policy that a route is declared with: who may call it, its cache and its time limit.

use std::pin::pin;
use std::sync::Arc;

use axum::body::{Body, HttpBody};
use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderValue, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use http_body_util::BodyExt;
use package::Prefix;
use package::api::Access;

use super::arrival::{Arrival, Target, credentials};
use super::{Lifetime, Reply, Viewer};
use crate::api::packages::LATEST;
use crate::budget::Reservation;
use crate::error::{ApiError, ApiResult, Cause, Code};
use crate::metrics::Label;
use crate::{Registry, pages};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    /// Even in a private registry.
    Anyone,
    /// Whoever may read the whole registry.
    Readers,
    /// Also a token that is confined to a prefix. The handler must keep to [`Viewer::reach`].
    ConfinedReaders,
    /// The holder of a token with at least this access, sent in a header.
    Token(Access),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Caching {
    Never,
    /// The query makes no difference to a reply that is kept.
    ByPath,
    ByPathAndQuery,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TimeLimit {
    Configured,
    /// The handler has limits of its own.
    Own,
}

#[derive(Clone, Copy)]
pub struct Policy {
    pub label: Label,
    pub audience: Audience,
    pub caching: Caching,
    pub time_limit: TimeLimit,
}

pub async fn guard(
    State((registry, policy)): State<(Arc<Registry>, Policy)>,
    request: Request,
    next: Next,
) -> Response {
    let accepted = request.headers().get(header::ACCEPT).and_then(|types| types.to_str().ok());
    let wants_page = accepted.is_some_and(|types| types.contains("text/html"));
    let (work, timeout) = (pin!(answer(&registry, policy, request, next)), registry.config.timeout);
    let late = |_| {
        let seconds = timeout.as_secs();
        Err(Code::Unavailable
            .error(format!("the reply took longer than the limit of {seconds} seconds")))
    };
    let result = match policy.time_limit {
        TimeLimit::Configured => tokio::time::timeout(timeout, work).await.unwrap_or_else(late),
        TimeLimit::Own => work.await,
    };
    let mut response = match result {
        Err(error) if policy.label == Label::Pages && wants_page => {
            pages::refusal(&registry, error)
        }
        result => result.into_response(),
    };
    protect(&registry, response.headers_mut());
    response.extensions_mut().insert(policy.label);
    response
}

async fn answer(
    registry: &Registry,
    policy: Policy,
    request: Request,
    next: Next,
) -> ApiResult<Response> {
    let (mut parts, body) = request.into_parts();
    let arrival: Option<Arrival> = parts.extensions.remove();
    let arrival = arrival.ok_or_else(|| ApiError::internal("a request missed the front"))?;
    let target = Target(&arrival.target);
    let reach = admit(registry, policy.audience, &mut parts, &arrival).await?;
    let is_shared = reach.is_none();
    let base = format!("{}{}", registry.url, target.token_prefix());
    parts.extensions.insert(Viewer { base, reach });
    let key = match policy.caching {
        Caching::Never => {
            // What it did is done, so its reply is sent whether or not there is room.
            let response = next.run(Request::from_parts(parts, body)).await;
            return hold_body(response, |size| Ok(registry.budget.charge(size)));
        }
        Caching::ByPath => target.without_query(),
        Caching::ByPathAndQuery => target.0,
    };
    registry.catalog.fresh_epoch().await?;
    // Only reads are cached, and a read can be run again.
    let is_moving = parts.uri.path().split(['/', '.']).any(|word| word == LATEST);
    let make = registry.with_memory(|| async {
        let request = Request::from_parts(parts.clone(), Body::empty());
        let response = next.clone().run(request).await;
        accounted(registry, if is_moving { until_change(response) } else { response })
    });
    if is_shared {
        registry.replies.get_or_make((key, policy.label), &registry.catalog, make).await
    } else {
        make.await
    }
}

/// Gives the prefix that the caller is confined to, if any.
async fn admit(
    registry: &Registry,
    audience: Audience,
    parts: &mut Parts,
    arrival: &Arrival,
) -> ApiResult<Option<Prefix>> {
    let (config, needs_token) = (&registry.config, matches!(audience, Audience::Token(_)));
    if audience == Audience::Anyone || !(needs_token || config.private) {
        return Ok(None);
    }
    let request = (&parts.headers, Target(&arrival.target), arrival.peer);
    let caller = registry.authenticate(&credentials(config, request, !needs_token)).await?;
    let reach = caller.read_confinement().filter(|_| config.private);
    match (audience, &reach) {
        (Audience::Token(access), _) => caller.require(access)?,
        (Audience::Readers, Some(prefix)) => {
            return Err(Code::Forbidden.error(format!(
                "this token only resolves, downloads and imports releases under `{prefix}`"
            )));
        }
        _ => {}
    }
    parts.extensions.insert(caller);
    Ok(reach)
}

/// A release never changes, but which one is the latest does.
fn until_change(mut response: Response) -> Response {
    let revalidate = |headers: &mut HeaderMap| {
        if let Some(caching) = headers.get_mut(header::CACHE_CONTROL) {
            *caching = HeaderValue::from_static("no-cache");
        }
    };
    revalidate(response.headers_mut());
    if let Some(reply) = response.extensions_mut().get_mut::<Reply>() {
        reply.lifetime = Lifetime::UntilChange;
        revalidate(&mut reply.headers);
    }
    response
}

/// Charges the response's body to the budget until it has been sent, and turns a shortage back into an error.
fn accounted(registry: &Registry, mut response: Response) -> ApiResult<Response> {
    if let Some(Cause::Shortage(bytes)) = response.extensions().get() {
        return Err(ApiError::shortage(*bytes));
    }
    if let Some(mut reply) = response.extensions_mut().remove::<Reply>() {
        reply.body = registry.budget.reserve(reply.body.len() as u64)?.hold_bytes(reply.body);
        protect(registry, &mut reply.headers);
        return Ok(reply.into_response());
    }
    hold_body(response, |size| registry.budget.reserve(size))
}

fn hold_body(
    mut response: Response,
    reserve: impl FnOnce(u64) -> ApiResult<Reservation>,
) -> ApiResult<Response> {
    // A stream has no known size, and accounts for itself. Any other body is one piece.
    let Some(size) = response.body().size_hint().exact().filter(|size| *size > 0) else {
        return Ok(response);
    };
    let mut memory = Some(reserve(size)?);
    let mut hold = move |bytes| match memory.take() {
        Some(memory) => memory.hold_bytes(bytes),
        None => bytes,
    };
    response.headers_mut().insert(header::CONTENT_LENGTH, size.into());
    Ok(response.map(|body| Body::new(body.map_frame(move |frame| frame.map_data(&mut hold)))))
}

fn protect(registry: &Registry, headers: &mut HeaderMap) {
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    let caching = headers.get(header::CACHE_CONTROL).and_then(|caching| caching.to_str().ok());
    let caching = caching.unwrap_or("no-store");
    if registry.config.private && !caching.starts_with("private") {
        let private = format!("private, {}", caching.trim_start_matches("public, "));
        let private = HeaderValue::try_from(private);
        let private = private.unwrap_or(HeaderValue::from_static("no-store"));
        headers.insert(header::CACHE_CONTROL, private);
        headers.insert(header::REFERRER_POLICY, HeaderValue::from_static("no-referrer"));
    }
}
