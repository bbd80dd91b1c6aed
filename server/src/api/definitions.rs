//! Finding definitions, and reading one.

use package::{PackageName, Release};
use site::normative::Normative;
use site::search::Results;
use site::{DefinitionRecord, Index, Links};
use tosca::{Kind, Program};

use super::State;
use crate::error::{ApiResult, Code};
use crate::http::{Parameters, Path, Reply, Viewer};
use crate::library::Loaded;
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
    Path((name, version, section, slug)): Path<(PackageName, String, String, String)>,
) -> ApiResult<Reply> {
    if let Some(types) = Normative::find(&name, &version) {
        return describe(&types.release, &types.program, &types.index, (&section, &slug));
    }
    let release = super::packages::named_release(&registry, &viewer, name, &version).await?;
    let loaded = registry.load(&release, None).await?;
    let work = move |loaded: &Loaded| {
        describe(&loaded.release, &loaded.program, loaded.index(), (&section, &slug))
    };
    registry.library.work_on(&loaded, loaded.working_memory(), work).await
}

fn describe(
    release: &Release,
    program: &Program,
    index: &Index,
    (section, slug): (&str, &str),
) -> ApiResult<Reply> {
    let missing = || {
        let (id, slug, section) = (release.id(), slug.escape_debug(), section.escape_debug());
        Code::NotFound.error(format!("{id} has no `{slug}` under `{section}`"))
    };
    let found = Kind::of_section(section).and_then(|kind| index.find(kind, slug));
    let record = DefinitionRecord::bounded(program, found.ok_or_else(missing)?);
    Ok(Reply::json(&record.map_err(|limit| Code::TooLarge.error(limit.to_string()))?))
}
