use package::api::{
    BundleEntry, Deprecation, PublishStatus, ReleaseChange, ReleaseDetail, VersionList,
};
use package::tested::SignedResults;
use package::{PackageName, ReleaseId, ReleaseInfo, Version, answers};

use super::State;
use crate::auth::Caller;
use crate::error::ApiResult;
use crate::http::{Json, Parameters, Path, Reply, Viewer};
use crate::store::releases;

/// The versions of a profile, bundle or library.
#[utoipa::path(
    get, path = "/api/v1/profiles/{name}", tag = "Releases", params(("name" = String, Path)),
    responses((status = 200, description = "Newest first.", body = VersionList))
)]
pub async fn versions(registry: State, Path(name): Path<PackageName>) -> ApiResult<Reply> {
    let family = registry.catalog.family(&name).await?;
    Ok(Reply::json(&VersionList::new(name, &family)))
}

#[derive(Default, serde::Deserialize, utoipa::IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct Listing {
    /// The last name of the page before.
    after: String,
}

/// The names of all releases, in pages of 1000.
#[utoipa::path(
    get, path = "/api/v1/profiles", tag = "Releases", params(Listing),
    responses((
        status = 200, body = Vec<PackageName>,
        description = "In order, whatever their letter case. Empty after the last.",
    ))
)]
pub async fn names(registry: State, Parameters(listing): Parameters<Listing>) -> ApiResult<Reply> {
    let after = listing.after.to_lowercase().replace('\0', "");
    Ok(Reply::json(&releases::names_after(&registry.database, &after, 1000).await?))
}

/// One release.
#[utoipa::path(
    get, path = "/api/v1/profiles/{name}/{version}", tag = "Releases",
    params(("name" = String, Path), ("version" = String, Path)),
    responses((status = 200, description = "What the registry knows of it.", body = ReleaseDetail))
)]
pub async fn release(
    registry: State,
    viewer: Viewer,
    Path((name, version)): Path<(PackageName, String)>,
) -> ApiResult<Reply> {
    let release = super::packages::named_release(&registry, &viewer, name, &version).await?;
    let id = release.id();
    let family = registry.catalog.family(&id.name).await?;
    let bundles = family.bundles(&id).iter().filter_map(|bundle| BundleEntry::new(bundle, &id));
    let mut bundles: Vec<BundleEntry> = bundles.collect();
    bundles.extend(releases::third_party_entries(&registry.database, &id).await?);
    bundles.sort_by(|one, other| one.id.cmp(&other.id));
    let loaded = registry.load_if_possible(&release).await?;
    let memory = family.weight() + loaded.as_ref().map_or(0, |loaded| loaded.working_memory());
    let held = loaded.as_ref().map_or(0, |loaded| loaded.weight());
    let describe = move || {
        let kinds = loaded.iter().flat_map(|loaded| answers::relationship_kinds(&loaded.program));
        let release = ReleaseInfo::clone(&release);
        Ok(Reply::json(&ReleaseDetail { release, bundles, relationship_kinds: kinds.collect() }))
    };
    registry.budget.run((held, memory), describe).await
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
    let id = ReleaseId { name, version };
    registry.with_memory(|| registry.yank(&caller, &id, yanked)).await.map(Json)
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
    Json(deprecation): Json<Deprecation>,
) -> ApiResult<Json<Vec<ReleaseInfo>>> {
    registry.with_memory(|| registry.deprecate(&caller, &name, deprecation.clone())).await.map(Json)
}

/// Stores a bundle's test results beside it.
#[utoipa::path(
    put, path = "/api/v1/profiles/{name}/{version}/tests", tag = "Publishing", security(("token" = [])),
    params(("name" = String, Path), ("version" = String, Path)), request_body = SignedResults,
    responses((status = 200, description = "`unchanged` if it had these results already.", body = PublishStatus))
)]
pub async fn add_results(
    registry: State,
    caller: Caller,
    Path((name, version)): Path<(PackageName, Version)>,
    Json(results): Json<SignedResults>,
) -> ApiResult<Json<PublishStatus>> {
    let id = ReleaseId { name, version };
    registry.with_memory(|| registry.add_results(&caller, &id, &results)).await.map(Json)
}
