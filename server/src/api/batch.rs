//! Runs many requests for one round trip. Each goes the whole way of a request that came alone.

use std::time::{Duration, Instant};

use axum::Extension;
use axum::body::{Body, to_bytes};
use axum::http::{HeaderMap, Method, Request, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use package::archive::Source;
use package::batch::{self, AnswerHead, LARGEST, LARGEST_PART, MOST_REQUESTS, RequestHead};

use super::State;
use crate::auth::Caller;
use crate::error::{ApiError, ApiResult, Code};
use crate::http::Entrance;
use crate::{Registry, blobs};

/// Who is asking, from where, and under which id in the log.
const INHERITED: [&str; 3] = ["authorization", "x-forwarded-for", "x-request-id"];
/// For a request's body and its answer. The heads take about as much again.
const WORKING_MEMORY: u64 = 2 * LARGEST_PART;

/// Answers up to 1000 reads.
///
/// The body is a line of JSON, such as `[{"method": "GET", "path": "/api/v1/profiles/NAME"}]`, of up
/// to 128 KiB. The reply is a line that lists the `status` and `length` of each answer, and then their bodies.
/// It may end early: send the rest again. The status 303 says that an answer is over 1 MiB, and must be
/// asked for alone.
#[utoipa::path(
    post, path = "/api/v1/batch", tag = "Resolving",
    request_body(content_type = "application/octet-stream", description = "The requests."),
    responses((
        status = 200, description = "The answers to the first of them, in order.",
        content_type = "application/octet-stream"
    ))
)]
pub async fn read(
    registry: State,
    entrance: Option<Extension<Entrance>>,
    headers: HeaderMap,
    body: Body,
) -> ApiResult<Response> {
    let source = registry.receive(body, within(batch::LARGEST_READS)).await?;
    run(&registry, (entrance, &headers), source, &[Method::GET]).await
}

/// Runs up to 1000 `PUT` and `PATCH` requests, in order.
///
/// As for reads, but each head has the `length` of a body of up to 1 MiB, and the bodies follow the line, to
/// 16 MiB in all. A request is not run, and gets 424, unless those at the positions in its `needs` succeeded.
#[utoipa::path(
    put, path = "/api/v1/batch", tag = "Publishing", security(("token" = [])),
    request_body(content_type = "application/octet-stream", description = "The requests."),
    responses((
        status = 200, description = "The answers to the first of them, in order.",
        content_type = "application/octet-stream"
    ))
)]
pub async fn write(
    registry: State,
    caller: Caller,
    entrance: Option<Extension<Entrance>>,
    headers: HeaderMap,
    body: Body,
) -> ApiResult<Response> {
    let _slot = registry.uploads.batch_slot(&caller.account.name, registry.config.timeout).await?;
    let source = registry.receive(body, within(LARGEST)).await?;
    run(&registry, (entrance, &headers), source, &[Method::PUT, Method::PATCH]).await
}

fn within(limit: u64) -> impl Fn(u64) -> ApiResult<()> {
    move |size| match size <= limit {
        true => Ok(()),
        false => Err(Code::TooLarge.error(format!("the batch is past the limit of {limit} bytes"))),
    }
}

struct Call {
    method: Method,
    uri: Uri,
    /// Where its body starts in the batch, and its length.
    body: (u64, u64),
    needs: Vec<usize>,
}

/// Nothing is run unless all of the batch is well-formed.
async fn calls(source: &Source, methods: &[Method], prefix: &str) -> ApiResult<Vec<Call>> {
    let malformed = |why: &str| Code::BadRequest.error(format!("the batch is not valid: {why}"));
    let (heads, start) = batch::heads::<RequestHead>(&blobs::range(source, 0, LARGEST_PART).await?)
        .map_err(|error| malformed(&error.to_string()))?;
    if heads.len() > MOST_REQUESTS || heads.iter().any(|head| head.length > LARGEST_PART) {
        return Err(Code::TooLarge.error(format!(
            "the batch is past the limit of {MOST_REQUESTS} requests, or of {LARGEST_PART} bytes for one"
        )));
    }
    let (mut calls, mut start) = (Vec::new(), start as u64);
    for RequestHead { method, path, length, needs } in heads {
        let method = methods.iter().find(|own| **own == *method).cloned();
        let method =
            method.ok_or_else(|| malformed("POST takes GET, and PUT takes PUT and PATCH"))?;
        let uri = format!("{prefix}{path}").parse().ok().filter(|_| path.starts_with('/'));
        let uri = uri.ok_or_else(|| malformed("a `path` is not a URL's path"))?;
        if needs.iter().any(|position| *position >= calls.len()) {
            return Err(malformed("a request needs one that is not before it"));
        }
        calls.push(Call { method, uri, body: (start, length), needs });
        start += length;
    }
    if start == source.size() { Ok(calls) } else { Err(malformed("its lengths do not add up")) }
}

async fn run(
    registry: &Registry,
    (entrance, headers): (Option<Extension<Entrance>>, &HeaderMap),
    source: Source,
    methods: &[Method],
) -> ApiResult<Response> {
    let entrance = entrance.ok_or_else(|| Code::BadRequest.error("a batch cannot hold a batch"))?;
    let (budget, mut held) = (&registry.budget, 2 * WORKING_MEMORY);
    let mut memory = registry.with_memory(|| async { budget.reserve(2 * WORKING_MEMORY) }).await?;
    // The client sees progress, and a server that is stopping does not have to cut the batch off.
    let deadline = Instant::now() + registry.config.timeout / 3;
    let mut answers: Vec<(AnswerHead, Bytes)> = Vec::new();
    for call in calls(&source, methods, &entrance.token_prefix).await? {
        let has_failed = |position: &usize| answers[*position].0.status >= 300;
        if call.needs.iter().any(has_failed) {
            answers.push((AnswerHead { status: batch::NOT_RUN, length: 0 }, Bytes::new()));
            continue;
        }
        let body = blobs::range(&source, call.body.0, call.body.1).await?;
        let send = || entrance.answer(request(&call, headers, body.clone()));
        let mut response = send().await;
        // Waiting here keeps to the same rate as a client that waits, and takes no round trip.
        if let Some(wait) = short_wait(&response, registry.config.timeout / 3) {
            tokio::time::sleep(wait).await;
            response = send().await;
        }
        let status = response.status();
        let (code, body) = match to_bytes(response.into_body(), LARGEST_PART as usize).await {
            Ok(body) => (status.as_u16(), body),
            Err(_) => (batch::SEND_ALONE, Bytes::new()),
        };
        // An answer is held twice while the reply is put together.
        held += 2 * body.len() as u64;
        memory.settle(held);
        answers.push((AnswerHead { status: code, length: body.len() as u64 }, body));
        let would_recur = status.is_server_error()
            || matches!(status, StatusCode::UNAUTHORIZED | StatusCode::TOO_MANY_REQUESTS);
        let is_full = held > 2 * LARGEST || !budget.has_room(WORKING_MEMORY, 0);
        if would_recur || is_full || Instant::now() > deadline {
            break;
        }
        // An answer from the cache never waits, and so would not let other connections in.
        tokio::task::yield_now().await;
    }
    let reply = budget
        .workers()
        .run(held - 2 * WORKING_MEMORY, move || Ok::<_, ApiError>(batch::join(&answers)));
    let headers = [(header::CONTENT_TYPE, batch::MEDIA_TYPE), (header::CACHE_CONTROL, "no-store")];
    Ok((headers, reply.await?).into_response())
}

fn request(call: &Call, outer: &HeaderMap, body: Bytes) -> Request<Body> {
    let mut request = Request::new(Body::from(body));
    (*request.method_mut(), *request.uri_mut()) = (call.method.clone(), call.uri.clone());
    let headers = request.headers_mut();
    headers.insert(header::CONTENT_TYPE, header::HeaderValue::from_static("application/json"));
    for (name, value) in outer.iter().filter(|(name, _)| INHERITED.contains(&name.as_str())) {
        headers.append(name, value.clone());
    }
    request
}

/// How long a rate limit holds the request back, if that is less than `longest`.
fn short_wait(response: &Response, longest: Duration) -> Option<Duration> {
    let seconds = response.headers().get(header::RETRY_AFTER)?.to_str().ok()?.parse().ok()?;
    let is_limited = response.status() == StatusCode::TOO_MANY_REQUESTS;
    Some(Duration::from_secs(seconds)).filter(|wait| is_limited && *wait < longest)
}
