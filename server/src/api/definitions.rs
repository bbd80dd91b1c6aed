//! Finding definitions, and reading one.

use package::{PackageName, ReleaseId, Version};
use site::search::Results;
use site::{DefinitionRecord, Links};
use tosca::Kind;

use super::State;
use crate::error::{ApiResult, Code};
use crate::http::{Parameters, Path, Reply, Viewer};
use crate::search::Request;

/// Searches the latest version of every profile, by name and by description.
#[utoipa::path(
    get, path = "/api/v1/search", tag = "Releases", params(Request),
    responses((status = 200, description = "Exact names first, then other names, then descriptions.", body = Results))
)]
pub async fn search(
    registry: State,
    viewer: Viewer,
    Parameters(request): Parameters<Request>,
) -> ApiResult<Reply> {
    let links = Links::absolute(&viewer.base);
    Ok(Reply::json(&crate::search::search(&registry.database, &links, &request).await?))
}

/// A type or function, with all that it inherits.
#[utoipa::path(
    get, path = "/api/v1/profiles/{name}/{version}/{section}/{*definition}", tag = "Releases",
    params(
        ("name" = String, Path), ("version" = String, Path),
        ("section" = String, Path, description = "Such as `node_types` or `functions`."),
        ("definition" = String, Path, description = "Its name. Further definitions of one name end in `~2`, `~3` and so on."),
    ),
    responses((status = 200, description = "The effective definition.", body = DefinitionRecord))
)]
pub async fn definition(
    registry: State,
    viewer: Viewer,
    Path((name, version, section, slug)): Path<(PackageName, Version, String, String)>,
) -> ApiResult<Reply> {
    let id = ReleaseId { name, version };
    let loaded = registry.load(&*viewer.release(&registry, id.clone()).await?, None).await?;
    let describe = registry.library.work_on(&loaded, loaded.working_memory(), move |loaded| {
        let found = Kind::of_section(&section).and_then(|kind| loaded.index().find(kind, &slug));
        let missing = || {
            Code::NotFound.error(format!(
                "{id} has no `{}` under `{}`",
                slug.escape_debug(),
                section.escape_debug()
            ))
        };
        let record = DefinitionRecord::bounded(&loaded.program, found.ok_or_else(missing)?);
        Ok(Reply::json(&record.map_err(|limit| Code::TooLarge.error(limit.to_string()))?))
    });
    describe.await
}
