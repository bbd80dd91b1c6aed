//! The HTTP API. Each handler carries its own OpenAPI description.

mod admin;
mod definitions;
mod health;
mod imports;
mod keys;
mod mirror;
mod packages;
mod profiles;
mod resolve;
mod which;

use std::sync::{Arc, LazyLock};

use axum::Router;
use axum::routing::{get, patch, post};
use utoipa::OpenApi;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};

use crate::Registry;
use crate::error::Code;
use crate::http::Reply;

type State = axum::extract::State<Arc<Registry>>;

pub fn routes() -> Router<Arc<Registry>> {
    Router::new()
        .route("/api/v1/resolve", get(resolve::resolve))
        .route("/packages/{name}/{file}", get(packages::download).put(packages::publish))
        .route("/import/{processor}/{name}/{version}/{*path}", get(imports::import))
        .route("/flat/{processor}/{name}/{file}", get(imports::flat))
        .route("/api/v1/which", get(which::which))
        .route("/api/v1/profiles/{name}", get(profiles::versions).patch(profiles::deprecate))
        .route("/api/v1/profiles/{name}/{version}", get(profiles::release).patch(profiles::change))
        .route(
            "/api/v1/profiles/{name}/{version}/{section}/{*definition}",
            get(definitions::definition),
        )
        .route("/api/v1/search", get(definitions::search))
        .route("/api/v1/me", get(admin::me))
        .route("/api/v1/keys", get(keys::list).post(keys::add))
        .route("/api/v1/keys/chain", get(keys::chain))
        .route("/api/v1/keys/revoke", post(keys::revoke))
        .route("/api/v1/admin/accounts", get(admin::accounts).post(admin::add_account))
        .route("/api/v1/admin/grants", post(admin::grant))
        .route("/api/v1/admin/tokens", get(admin::tokens).post(admin::create_token))
        .route("/api/v1/admin/tokens/revoke", post(admin::revoke_token))
        .route("/api/v1/admin/audit", get(admin::audit))
        .route("/api/v1/admin/mirror", patch(mirror::follow))
        .route("/api/v1/openapi.json", get(openapi))
        .route("/healthz", get(health::health))
        .route("/readyz", get(health::readiness))
        .route("/metrics", get(health::metrics))
        .method_not_allowed_fallback(async || {
            Code::MethodNotAllowed.error("this URL does not take that method")
        })
}

#[derive(OpenApi)]
#[openapi(
    info(
        title = "toscapkg registry",
        description = "Serves, resolves and links TOSCA profiles. Every GET also answers HEAD."
    ),
    paths(
        resolve::resolve,
        packages::download,
        packages::publish,
        imports::import,
        imports::flat,
        which::which,
        profiles::versions,
        profiles::release,
        definitions::definition,
        definitions::search,
        profiles::change,
        profiles::deprecate,
        keys::list,
        keys::add,
        keys::chain,
        keys::revoke,
        admin::me,
        admin::accounts,
        admin::add_account,
        admin::grant,
        admin::tokens,
        admin::create_token,
        admin::revoke_token,
        admin::audit,
        mirror::follow,
        openapi,
        health::health,
        health::readiness,
        health::metrics,
    ),
    components(schemas(package::api::ErrorReply))
)]
struct Description;

/// The OpenAPI document. Every operation may refuse with an `ErrorReply`.
pub static DOCUMENT: LazyLock<serde_json::Value> = LazyLock::new(|| {
    let mut description = Description::openapi();
    description
        .components
        .get_or_insert_default()
        .add_security_scheme("token", SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer)));
    let mut document = serde_json::json!(description);
    let refusal = serde_json::json!({
        "description": "A refusal.",
        "content": {"application/json": {"schema": {"$ref": "#/components/schemas/ErrorReply"}}},
    });
    let paths = document["paths"].as_object_mut().into_iter().flat_map(|paths| paths.values_mut());
    for operation in
        paths.filter_map(|path| path.as_object_mut()).flat_map(|path| path.values_mut())
    {
        operation["responses"]["default"] = refusal.clone();
    }
    document
});

/// This document.
#[utoipa::path(get, path = "/api/v1/openapi.json", tag = "Operating", responses((status = 200, description = "OpenAPI 3.1.", body = Object)))]
async fn openapi(registry: State) -> Reply {
    let mut document = DOCUMENT.clone();
    document["servers"] = serde_json::json!([{"url": registry.url}]);
    Reply::json(&document)
}
