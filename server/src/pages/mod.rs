//! The documentation pages. Handlers gather what a page needs, and the `site` crate renders it.

mod general;
mod release;
mod visit;

use std::sync::Arc;

use axum::Router;
use axum::routing::get;
pub use release::Dependents;

use crate::Registry;

pub fn routes() -> Router<Arc<Registry>> {
    Router::new()
        .route("/", get(general::home))
        .route("/profiles", get(general::profiles))
        .route("/profiles/", get(general::profiles))
        .route("/profiles/{*path}", get(release::page))
        .route("/search", get(general::search))
        .route("/api", get(general::api))
        .route("/static/{name}", get(general::asset))
        .fallback(general::nowhere)
}
