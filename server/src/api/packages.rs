use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use http_body_util::BodyExt;
use package::api::{PublishStatus, Published};
use package::{PackageName, ReleaseId};

use super::State;
use crate::auth::Caller;
use crate::error::{ApiResult, Code};
use crate::http::{Json, Lifetime, Parameters, Path, Reply, Viewer};
use crate::{Config, publish};

const ZIP: &str = "application/zip";
const LARGEST_HELD_IN_MEMORY: u64 = 2 << 20;
const LONGEST_UPLOAD: Duration = Duration::from_secs(600);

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
    viewer.may_read(&name)?;
    let release = registry.catalog.release(&release_id(name, &file, ".csar")?.into()).await?;
    if release.size <= LARGEST_HELD_IN_MEMORY {
        return Ok(Reply::new(
            Lifetime::Forever,
            ZIP,
            registry.blobs.read(release.archive_digest).await?,
        )
        .into_response());
    }
    let body = registry.blobs.stream(release.archive_digest).await?;
    Ok(Reply::streamed(ZIP, release.archive_digest, release.size, body))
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
        let _slot = registry.uploads.slot(registry.config.timeout).await?;
        let bytes = receive(body, &registry.config).await?;
        registry.publish(&caller, &id, bytes, options).await
    });
    let published = published.await.map_err(crate::error::ApiError::internal)??;
    Ok((
        if published.status == PublishStatus::Published {
            StatusCode::CREATED
        } else {
            StatusCode::OK
        },
        Json(published),
    ))
}

async fn receive(mut body: Body, config: &Config) -> ApiResult<Bytes> {
    let deadline = tokio::time::Instant::now() + LONGEST_UPLOAD;
    let mut bytes = Vec::with_capacity(body.size_hint().lower() as usize);
    loop {
        let patience = deadline.min(tokio::time::Instant::now() + config.timeout);
        let stalled = |_| {
            Code::Timeout.error(format!(
                "the upload paused for over {:?}, or took over {LONGEST_UPLOAD:?}",
                config.timeout
            ))
        };
        let Some(frame) = tokio::time::timeout_at(patience, body.frame()).await.map_err(stalled)?
        else {
            return Ok(bytes.into());
        };
        let data = frame
            .map_err(|_| Code::BadRequest.error("the upload was cut off"))?
            .into_data()
            .unwrap_or_default();
        config.limits.check_archive((bytes.len() + data.len()) as u64)?;
        bytes.extend_from_slice(&data);
    }
}
