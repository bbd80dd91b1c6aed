//! The documentation pages.
//!
//! A handler gets releases from `Registry::catalog`, programs from `Registry::load`, renders in
//! `library::blocking`, and returns a `Reply`, which is then cached and revalidated. Paths arrive without
//! `Config::base_path`. Access in a private registry is settled before a handler runs.

use std::sync::Arc;

use axum::Router;

use crate::Registry;
use crate::error::Code;

pub fn routes() -> Router<Arc<Registry>> {
    Router::new().fallback(async || Code::NotFound.error("there is nothing at this URL"))
}
