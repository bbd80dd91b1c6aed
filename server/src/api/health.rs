use axum::http::header;
use axum::response::IntoResponse;

use super::State;
use crate::error::ApiResult;

const UNCACHED: (header::HeaderName, &str) = (header::CACHE_CONTROL, "no-store");

/// Whether the process is alive. It needs no token, even in a private registry.
#[utoipa::path(
    get, path = "/healthz", tag = "Operating",
    responses((status = 200, description = "`ok`", content_type = "text/plain"))
)]
pub async fn health() -> impl IntoResponse {
    ([UNCACHED], "ok\n")
}

/// Whether the server can write to its database, and reaches its packages. It needs no token, even in a private registry.
#[utoipa::path(
    get, path = "/readyz", tag = "Operating",
    responses((status = 200, description = "`ok`", content_type = "text/plain"))
)]
pub async fn readiness(registry: State) -> ApiResult<impl IntoResponse> {
    registry.catalog.fresh_epoch().await?;
    tokio::try_join!(registry.database.require_writable(), registry.blobs.require_reachable())?;
    Ok(([UNCACHED], "ok\n"))
}

/// Metrics for Prometheus.
#[utoipa::path(
    get, path = "/metrics", tag = "Operating",
    responses((status = 200, description = "This server's counters.", content_type = "application/openmetrics-text"))
)]
pub async fn metrics(registry: State) -> impl IntoResponse {
    (
        [
            UNCACHED,
            (header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8"),
        ],
        registry.metrics.render(registry.budget.used()),
    )
}
