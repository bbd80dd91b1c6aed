//! A browser's request, and the forms that its answer takes.

use std::sync::{Arc, LazyLock};

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::{Uri, header};
use axum::response::{Html, IntoResponse, Redirect, Response};
use serde::de::DeserializeOwned;
use site::Links;
use site::registry::Problem;

use crate::Registry;
use crate::error::{ApiError, ApiResult, Code};
use crate::http::{Conditions, Lifetime, Reply, Viewer};

static POLICY: LazyLock<String> =
    LazyLock::new(|| format!("{}; frame-ancestors 'none'", site::CONTENT_SECURITY_POLICY));

pub struct Visit {
    pub registry: Arc<Registry>,
    pub links: Links,
    pub uri: Uri,
    pub conditions: Conditions,
}

impl FromRequestParts<Arc<Registry>> for Visit {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, registry: &Arc<Registry>) -> ApiResult<Self> {
        let links = Links::registry(&Viewer::from_request_parts(parts, registry).await?.base);
        let links = if registry.config.private { links.private(&registry.url) } else { links };
        let conditions = Conditions::new(&parts.method, &parts.headers);
        Ok(Self { registry: registry.clone(), links, uri: parts.uri.clone(), conditions })
    }
}

pub fn html(page: String) -> Response {
    let reply = Reply::new(Lifetime::UntilChange, "text/html; charset=utf-8", page);
    reply.policy(&POLICY).into_response()
}

/// For a page that will soon be better.
pub fn passing_html(page: String) -> Response {
    let headers =
        [(header::CONTENT_SECURITY_POLICY, POLICY.as_str()), (header::CACHE_CONTROL, "no-store")];
    (headers, Html(page)).into_response()
}

pub fn redirect(href: &str) -> Response {
    ([(header::CACHE_CONTROL, "no-cache")], Redirect::to(href)).into_response()
}

/// `error` as a page, with its status and headers. Each suggestion is a text and its link.
pub fn problem(
    links: &Links,
    error: ApiError,
    suggestions: Vec<(String, String)>,
    query: &str,
) -> Response {
    let sentence = |text: &str| {
        let (first, rest) = text.split_at_checked(1).unwrap_or(("", text));
        format!("{}{rest}{}", first.to_uppercase(), if text.ends_with('?') { "" } else { "." })
    };
    let hint = error.reply.hint.as_ref().filter(|_| error.code != Code::NotFound);
    let message: Vec<String> =
        std::iter::once(&error.reply.message).chain(hint).map(|text| sentence(text)).collect();
    let status = error.code.status().as_u16();
    let page = Problem { links, status, message: &message.join(" "), suggestions, query }.page();
    let (mut parts, _) = error.into_response().into_parts();
    parts.headers.remove(header::CONTENT_TYPE);
    (parts, [(header::CONTENT_SECURITY_POLICY, POLICY.as_str())], Html(page)).into_response()
}

/// For a browser that a route's guard turned away.
pub fn refusal(registry: &Registry, error: ApiError) -> Response {
    let error = match error.code {
        Code::Unauthorized | Code::Forbidden => error.hint(format!(
            "sign in with any user name and a token that reads the whole registry as the password, \
             or open `{}/t/TOKEN/` with such a token",
            registry.url
        )),
        _ => error,
    };
    problem(&Links::registry(&registry.url), error, Vec::new(), "")
}

impl Visit {
    /// `expected` tells a reader what the query must be like.
    pub fn parameters<T: DeserializeOwned>(&self, expected: &str) -> ApiResult<T> {
        let query = axum::extract::Query::try_from_uri(&self.uri);
        query.map(|query| query.0).map_err(|_| Code::BadRequest.error(expected))
    }

    /// Shows a refusal as a page.
    pub async fn answer(&self, work: impl Future<Output = ApiResult<Response>>) -> Response {
        work.await.unwrap_or_else(|error| problem(&self.links, error, Vec::new(), ""))
    }
}

pub fn no_page() -> ApiError {
    Code::NotFound.error("there is nothing at this URL")
}
