use axum::body::{Body, HttpBody};
use axum::http::StatusCode;
use axum::response::Response;
use package::api::{PublishStatus, Published};
use package::{PackageName, ReleaseId};

use super::State;
use crate::auth::Caller;
use crate::error::{ApiError, ApiResult, Code};
use crate::http::{self, Json, Parameters, Path, Viewer};
use crate::publish;

/// The release that `NAME` and `VERSION.ending` mean.
pub fn release_id(name: PackageName, file: &str, ending: &str) -> ApiResult<ReleaseId> {
    let version = file.strip_suffix(ending).and_then(|version| version.parse().ok());
    Ok(ReleaseId {
        name,
        version: version.ok_or_else(|| {
            Code::NotFound.error(format!("this URL must end in `VERSION{ending}`"))
        })?,
    })
}

/// A release's signed CSAR.
#[utoipa::path(
    get, path = "/packages/{name}/{version}.csar", tag = "Resolving",
    params(("name" = String, Path), ("version" = String, Path)),
    responses((status = 200, description = "The bytes that were published. They never change.", content_type = "application/zip"))
)]
pub async fn download(
    registry: State,
    viewer: Viewer,
    Path((name, file)): Path<(PackageName, String)>,
) -> ApiResult<Response> {
    let release = viewer.release(&registry, release_id(name, &file, ".csar")?).await?;
    http::archive_reply(&registry, &release).await
}

/// Publishes a signed CSAR.
#[utoipa::path(
    put, path = "/packages/{name}/{version}.csar", tag = "Publishing", security(("token" = [])),
    params(("name" = String, Path), ("version" = String, Path), publish::Options),
    request_body(content_type = "application/zip", description = "A CSAR from `toscapkg build`."),
    responses(
        (status = 201, description = "It is stored, and resolves on every server.", body = Published),
        (status = 200, description = "The same digest was there already, or this was a dry run.", body = Published),
    )
)]
pub async fn publish(
    registry: State,
    caller: Caller,
    Path((name, file)): Path<(PackageName, String)>,
    Parameters(options): Parameters<publish::Options>,
    body: Body,
) -> ApiResult<(StatusCode, Json<Published>)> {
    let id = release_id(name, &file, ".csar")?;
    registry.may_upload(&caller, &id.name).await?;
    registry.gate.count_publish(&caller)?;
    registry.config.limits.check_archive(body.size_hint().lower())?;
    // In a task of its own, so that a client who hangs up frees its slot only when the work is done.
    let published = tokio::spawn(async move {
        let _slot = registry.uploads.slot(&caller.account.name, registry.config.timeout).await?;
        registry.publish(&caller, &id, registry.receive(body).await?, options).await
    });
    let published = published.await.map_err(ApiError::internal)??;
    let is_new = published.status == PublishStatus::Published;
    Ok((if is_new { StatusCode::CREATED } else { StatusCode::OK }, Json(published)))
}
