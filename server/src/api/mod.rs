//! The HTTP API. Each handler carries its own OpenAPI description, and `routes` gives it its policy.

pub mod admin;
pub mod batch;
pub mod definitions;
mod guide;
pub mod health;
pub mod imports;
pub mod keys;
pub mod mirror;
pub mod packages;
pub mod profiles;
pub mod resolve;
pub mod which;

use std::sync::Arc;

use axum::Extension;
use serde_json::{Value, json};
use utoipa::OpenApi;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};

use crate::Registry;
use crate::http::Reply;

type State = axum::extract::State<Arc<Registry>>;

/// The API's description before any route is added to it.
pub fn blank_description() -> utoipa::openapi::OpenApi {
    #[derive(OpenApi)]
    #[openapi(
        info(
            title = "toscapkg registry",
            description = "Serves, resolves and links TOSCA profiles. Every GET also answers HEAD. \
                Text comes in gzip if `Accept-Encoding` takes that."
        ),
        components(schemas(package::api::ErrorReply))
    )]
    struct Blank;

    let mut description = Blank::openapi();
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    description.components.get_or_insert_default().add_security_scheme("token", bearer);
    description
}

/// The OpenAPI document.
#[derive(Clone)]
pub struct Description(pub Arc<Value>);

impl Description {
    /// Every operation may refuse with an `ErrorReply`.
    pub fn new(routes: &utoipa::openapi::OpenApi, url: &str) -> Self {
        let mut document = json!(routes);
        document["servers"] = json!([{"url": url}]);
        let refusal = json!({
            "description": "A refusal.",
            "content": {"application/json": {"schema": {"$ref": "#/components/schemas/ErrorReply"}}},
        });
        let paths = document["paths"].as_object_mut().into_iter().flat_map(|all| all.values_mut());
        for operation in paths.filter_map(Value::as_object_mut).flat_map(|path| path.values_mut()) {
            operation["responses"]["default"] = refusal.clone();
        }
        guide::complete(&mut document);
        Self(Arc::new(document))
    }

    pub fn has_first_segment_of(&self, path: &str) -> bool {
        let mut paths = self.0["paths"].as_object().into_iter().flat_map(|all| all.keys());
        paths.any(|own| own.split('/').nth(1) == path.split('/').nth(1))
    }
}

/// This document.
#[utoipa::path(
    get, path = "/api/v1/openapi.json", tag = "Operating",
    responses((status = 200, description = "OpenAPI 3.1.", body = Object))
)]
pub async fn openapi(Extension(description): Extension<Description>) -> Reply {
    Reply::json(&description.0)
}
