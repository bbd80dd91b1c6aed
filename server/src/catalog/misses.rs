//! What to say of a name that is not there. Nothing outside the caller's reach is suggested.

use package::family::Family;
use package::{Prefix, Processor, Query, ReleaseId};

use crate::error::{ApiError, ApiResult, Code};
use crate::store::{Database, releases};

pub fn removed(id: &ReleaseId) -> ApiError {
    Code::Removed
        .error(format!("the registry's admin has removed {id}"))
        .hint("use another version; this one will not come back")
}

pub async fn no_release(
    database: &Database,
    query: &Query,
    family: &Family,
    reach: Option<&Prefix>,
) -> ApiResult<ApiError> {
    const LISTED: usize = 20;
    if let Some(id) = query.exact().filter(|id| family.has_removed(&id.version)) {
        return Ok(removed(&id));
    }
    let error = Code::NotFound.error(format!("no profile `{query}` in the registry"));
    if family.releases.first().is_some_and(|release| release.name == query.name) {
        let versions = family.releases.iter().rev().take(LISTED).map(|release| {
            format!("{}{}", release.version, if release.yanked { " (yanked)" } else { "" })
        });
        return Ok(error.hint(format!("its versions are: {}", Vec::from_iter(versions).join(", "))));
    }
    let near = releases::names_near(database, &query.name.key()).await?;
    let near = near.iter().filter(|name| reach.is_none_or(|prefix| prefix.covers(name)));
    Ok(match tosca::closest(&query.name, near.map(String::as_str)) {
        Some(name) => error.hint(format!("did you mean `{name}`?")),
        None => error.hint(
            "look for it with `toscapkg search`; an import that is not published needs `-I DIR`",
        ),
    })
}

pub async fn no_processor(
    database: &Database,
    processor: &Processor,
    reach: Option<&Prefix>,
) -> ApiResult<ApiError> {
    let mut names = releases::processors(database, reach).await?;
    names.push(Processor::portable().to_string());
    Ok(Code::UnknownProcessor
        .error(format!("no bundle in the registry is for the processor `{processor}`"))
        .hint(format!("the processors are: {}", names.join(", "))))
}
