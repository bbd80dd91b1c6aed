use std::sync::Arc;

use axum::body::{Body, HttpBody};
use axum::http::StatusCode;
use axum::response::Response;
use package::api::{PublishStatus, Published};
use package::{PackageName, ReleaseId, ReleaseInfo, Version};

use super::State;
use crate::Registry;
use crate::auth::{self, Caller};
use crate::error::{ApiError, ApiResult, Code};
use crate::http::{self, Conditions, Json, Parameters, Path, Viewer};
use crate::publish;

/// In a URL that reads, it stands for a name's latest version.
pub const LATEST: &str = "latest";

/// The version in `VERSION.ending`.
pub fn version_in<'f>(file: &'f str, ending: &str) -> ApiResult<&'f str> {
    let is_version = |text: &&str| *text == LATEST || text.parse::<Version>().is_ok();
    let unknown = || Code::NotFound.error(format!("this URL must end in `VERSION{ending}`"));
    file.strip_suffix(ending).filter(is_version).ok_or_else(unknown)
}

/// The release that a URL names, if the viewer may read that.
pub async fn named_release(
    registry: &Registry,
    viewer: &Viewer,
    name: PackageName,
    version: &str,
) -> ApiResult<Arc<ReleaseInfo>> {
    if version != LATEST {
        return viewer.release(registry, ReleaseId { name, version: version.parse()? }).await;
    }
    auth::within(viewer.reach.as_ref(), &name)?;
    registry.catalog.release(&name.into(), viewer.reach.as_ref()).await
}

#[derive(utoipa::IntoParams)]
#[into_params(parameter_in = Header, rename_all = "kebab-case")]
#[expect(dead_code, reason = "it only describes what `Conditions` reads")]
pub struct RangeHeaders {
    /// One range of a download's bytes, such as `bytes=1000-` or `bytes=-500`.
    range: Option<String>,
    /// The download's `ETag`. If it has another by now, all of it is sent.
    if_range: Option<String>,
}

/// A release's signed CSAR.
#[utoipa::path(
    get, path = "/packages/{name}/{version}.csar", tag = "Resolving",
    params(("name" = String, Path), ("version" = String, Path), RangeHeaders),
    responses(
        (status = 200, description = "The bytes that were published. They never change.", content_type = "application/zip"),
        (status = 206, description = "The range that `Content-Range` names.", content_type = "application/zip"),
    )
)]
pub async fn download(
    registry: State,
    viewer: Viewer,
    Path((name, file)): Path<(PackageName, String)>,
    conditions: Conditions,
) -> ApiResult<Response> {
    let release = named_release(&registry, &viewer, name, version_in(&file, ".csar")?).await?;
    http::archive_reply(&registry, &release, &conditions).await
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
    let id = ReleaseId { name, version: version_in(&file, ".csar")?.parse()? };
    registry.may_upload(&caller, &id.name).await?;
    registry.gate.count_publish(&caller)?;
    registry.config.limits.check_archive(body.size_hint().lower())?;
    // In a task of its own, so that a client who hangs up frees its slot only when the work is done.
    let published = tokio::spawn(async move {
        let _slot = registry.uploads.slot(&caller.account.name, registry.config.timeout).await?;
        let source =
            registry.receive(body, |size| Ok(registry.config.limits.check_archive(size)?));
        registry.publish(&caller, &id, source.await?, options).await
    });
    let published = published.await.map_err(ApiError::internal)??;
    let is_new = published.status == PublishStatus::Published;
    Ok((if is_new { StatusCode::CREATED } else { StatusCode::OK }, Json(published)))
}
