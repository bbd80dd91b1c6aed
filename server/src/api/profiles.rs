use std::collections::BTreeSet;
use std::sync::Arc;

use package::api::{
    BundleEntry, Deprecation, ReleaseChange, ReleaseDetail, VersionEntry, VersionList,
};
use package::{PackageName, ReleaseId, ReleaseInfo, Version};

use super::State;
use crate::auth::Caller;
use crate::error::{ApiResult, Code};
use crate::http::{Json, Path, Reply};
use crate::store::audit::{self, Change};
use crate::store::{self, Write, releases};
use crate::{Registry, family, publish, search};

/// The versions of a profile, bundle or library.
#[utoipa::path(
    get, path = "/api/v1/profiles/{name}", tag = "Releases", params(("name" = String, Path)),
    responses((status = 200, description = "Newest first.", body = VersionList))
)]
pub async fn versions(registry: State, Path(name): Path<PackageName>) -> ApiResult<Reply> {
    let family = registry.catalog.family(&name).await?;
    let entry = |release: &ReleaseInfo| VersionEntry {
        version: release.version.clone(),
        kind: release.kind,
        digest: release.digest,
        published_at: release.published_at.clone(),
        yanked: release.yanked,
    };
    let latest = package::latest(&family.releases).map(|release| release.version.clone());
    Ok(Reply::json(&VersionList {
        name,
        latest,
        versions: family.releases.iter().rev().map(|release| entry(release)).collect(),
    }))
}

/// One release.
#[utoipa::path(
    get, path = "/api/v1/profiles/{name}/{version}", tag = "Releases", params(("name" = String, Path), ("version" = String, Path)),
    responses((status = 200, description = "What the registry knows of it.", body = ReleaseDetail))
)]
pub async fn release(
    registry: State,
    Path((name, version)): Path<(PackageName, Version)>,
) -> ApiResult<Reply> {
    let id = ReleaseId { name, version };
    let release = registry.catalog.release(&id.clone().into()).await?;
    let family = registry.catalog.family(&id.name).await?;
    let bundles = family.bundles(&id).iter().filter_map(|bundle| {
        Some(BundleEntry {
            id: bundle.id(),
            processor: bundle.processor.clone(),
            standing: *bundle.standing.get(&id)?,
            yanked: bundle.yanked,
        })
    });
    let program = &registry.load(&id).await?.program;
    let kinds = program.definitions_of(program.root_unit()).filter_map(|own| {
        Some((
            program.definition(own).name.to_string(),
            program.relationship_kind(own)?.name().to_owned(),
        ))
    });
    Ok(Reply::json(&ReleaseDetail {
        release: (*release).clone(),
        bundles: bundles.collect(),
        relationship_kinds: kinds.collect(),
    }))
}

/// Yanks or restores a release.
#[utoipa::path(
    patch, path = "/api/v1/profiles/{name}/{version}", tag = "Publishing", security(("token" = [])),
    params(("name" = String, Path), ("version" = String, Path)), request_body = ReleaseChange,
    responses((status = 200, description = "The release as it is now.", body = ReleaseInfo))
)]
pub async fn change(
    registry: State,
    caller: Caller,
    Path((name, version)): Path<(PackageName, Version)>,
    Json(ReleaseChange { yanked }): Json<ReleaseChange>,
) -> ApiResult<Json<ReleaseInfo>> {
    let query = ReleaseId { name, version }.into();
    registry.may_change(&caller, &*registry.catalog.release(&query).await?).await?;
    let mut write = registry.database.write().await?;
    registry.catalog.sync_before(write.generation).await?;
    let old = registry.catalog.release(&query).await?;
    let new = ReleaseInfo { yanked, ..(*old).clone() };
    // A yank that only came with a mirror would go again with the next, so it is made this registry's own.
    let is_borrowed = yanked
        && old.yanked
        && old.mirrored
        && !audit::was_yanked_here(&mut write, &old.id()).await?;
    if yanked == old.yanked && !is_borrowed {
        return Ok(Json(new));
    }
    save_status(&registry, &mut write, &old, &new).await?;
    write
        .commit(Change {
            account: &caller.account.name,
            action: if yanked { "yank" } else { "unyank" },
            subject: new.id().to_string(),
            detail: String::new(),
            touched: family::touched(&new),
        })
        .await?;
    registry.catalog.follow_write().await;
    Ok(Json(new))
}

/// Deprecates releases, or lifts that: all of them or none.
#[utoipa::path(
    patch, path = "/api/v1/profiles/{name}", tag = "Publishing", security(("token" = [])),
    params(("name" = String, Path)), request_body = Deprecation,
    responses((status = 200, description = "The releases as they are now.", body = Vec<ReleaseInfo>))
)]
pub async fn deprecate(
    registry: State,
    caller: Caller,
    Path(name): Path<PackageName>,
    Json(Deprecation { mut versions, message }): Json<Deprecation>,
) -> ApiResult<Json<Vec<ReleaseInfo>>> {
    releases::require_message(Some(&message))?;
    versions.sort_by(|one, other| other.cmp(one));
    versions.dedup();
    caller.require_scope(&name)?;
    let owns_name = registry.is_owner(&caller, &name).await?;
    let mut ids = Vec::new();
    for version in versions {
        let id = ReleaseId { name: name.clone(), version };
        let release = registry.catalog.release(&id.clone().into()).await?;
        if !owns_name {
            registry.may_change(&caller, &release).await?;
        }
        ids.push(id);
    }
    if ids.is_empty() {
        return Err(Code::BadRequest.error("`versions` is empty"));
    }
    let mut write = registry.database.write().await?;
    registry.catalog.sync_before(write.generation).await?;
    let deprecated = store::present(message.clone());
    let (mut all, mut changed, mut touched) = (Vec::new(), Vec::new(), BTreeSet::new());
    for id in ids {
        let old = registry.catalog.release(&id.into()).await?;
        // As with a yank, a mirrored message is made this registry's own.
        if old.deprecated != deprecated || (old.mirrored && deprecated.is_some()) {
            changed.push(old.version.clone());
            touched.extend(family::touched(&old));
        }
        all.push(ReleaseInfo { deprecated: deprecated.clone(), ..(*old).clone() });
    }
    if changed.is_empty() {
        return Ok(Json(all));
    }
    releases::save_deprecation(&mut write, &name, &changed, &message).await?;
    let listed: Vec<&str> = changed.iter().map(|version| &**version).collect();
    write
        .commit(Change {
            account: &caller.account.name,
            action: if deprecated.is_some() { "deprecate" } else { "undeprecate" },
            subject: format!("{name}:{}", listed.join(",")),
            detail: message,
            touched: touched.into_iter().collect(),
        })
        .await?;
    registry.catalog.follow_write().await;
    Ok(Json(all))
}

/// Stores what may change of a release, and all that follows from it.
pub async fn save_status(
    registry: &Arc<Registry>,
    write: &mut Write,
    old: &ReleaseInfo,
    new: &ReleaseInfo,
) -> ApiResult<()> {
    if old.yanked {
        publish::require_no_overlap(registry, new).await?;
    }
    releases::save_status(write, new).await?;
    if new.yanked != old.yanked {
        search::follow_yank(registry, write, new, &*registry.catalog.family(&new.name).await?)
            .await?;
    }
    Ok(())
}
