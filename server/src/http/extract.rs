//! Extractors whose refusals have the API's form.

use std::sync::Arc;

use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::request::Parts;
use package::{Prefix, ReleaseId, ReleaseInfo};
use serde::de::DeserializeOwned;

use super::Conditions;
use crate::Registry;
use crate::auth::{self, Caller};
use crate::error::{ApiError, ApiResult, Code};

/// How the request reached us.
#[derive(Clone)]
pub struct Viewer {
    /// What absolute URLs start with. It carries the token if the request's path did.
    pub base: String,
    /// In a private registry: the token reads nothing outside this prefix, and is told no name outside it.
    pub reach: Option<Prefix>,
}

impl Viewer {
    /// The release that the viewer asks for, if it may read that.
    pub async fn release(&self, registry: &Registry, id: ReleaseId) -> ApiResult<Arc<ReleaseInfo>> {
        auth::within(self.reach.as_ref(), &id.name)?;
        registry.catalog.release(&id.into(), self.reach.as_ref()).await
    }
}

impl<S: Sync> FromRequestParts<S> for Viewer {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> ApiResult<Self> {
        parts.extensions.remove().ok_or_else(|| ApiError::internal("a route has no guard"))
    }
}

impl<S: Sync> FromRequestParts<S> for Caller {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> ApiResult<Self> {
        parts.extensions.remove().ok_or_else(|| ApiError::internal("a route asks for no token"))
    }
}

impl<S: Sync> FromRequestParts<S> for Conditions {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> ApiResult<Self> {
        Ok(Self::new(&parts.method, &parts.headers))
    }
}

pub struct Path<T>(pub T);

impl<S: Send + Sync, T: DeserializeOwned + Send> FromRequestParts<S> for Path<T> {
    type Rejection = ApiError;

    /// A path with a name that cannot exist names nothing.
    async fn from_request_parts(parts: &mut Parts, state: &S) -> ApiResult<Self> {
        let path = axum::extract::Path::from_request_parts(parts, state).await;
        path.map(|path| Self(path.0))
            .map_err(|rejection| Code::NotFound.error(rejection.body_text()))
    }
}

/// The query string.
pub struct Parameters<T>(pub T);

impl<S: Sync, T: DeserializeOwned> FromRequestParts<S> for Parameters<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> ApiResult<Self> {
        let query = axum::extract::Query::try_from_uri(&parts.uri);
        query
            .map(|query| Self(query.0))
            .map_err(|rejection| Code::BadRequest.error(rejection.body_text()))
    }
}

pub struct Json<T>(pub T);

impl<S: Send + Sync, T: DeserializeOwned> FromRequest<S> for Json<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, state: &S) -> ApiResult<Self> {
        let json = axum::Json::from_request(request, state).await;
        json.map(|json| Self(json.0))
            .map_err(|rejection| Code::BadRequest.error(rejection.body_text()))
    }
}

/// For a reply that is the caller's own, and so is never cached.
impl<T: serde::Serialize> axum::response::IntoResponse for Json<T> {
    fn into_response(self) -> axum::response::Response {
        ([(axum::http::header::CACHE_CONTROL, "no-store")], axum::Json(self.0)).into_response()
    }
}
