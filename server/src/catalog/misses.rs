//! What to say of a name that is not there. Nothing outside the caller's reach is suggested.

use package::family::Family;
use package::{Prefix, Processor, Query, ReleaseId, answers};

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
    if let Some(id) = query.exact().filter(|id| family.has_removed(&id.version)) {
        return Ok(removed(&id));
    }
    let mut near = Vec::new();
    if !family.has_name(&query.name) {
        near = releases::names_near(database, &query.name.key()).await?;
        near.retain(|name| reach.is_none_or(|prefix| prefix.covers(name)));
    }
    Ok(Code::NotFound.refusal(answers::no_release(query, family, near.iter().map(String::as_str))))
}

pub async fn no_processor(
    database: &Database,
    processor: &Processor,
    reach: Option<&Prefix>,
) -> ApiResult<ApiError> {
    let known = releases::processors(database, reach).await?;
    Ok(Code::UnknownProcessor.refusal(answers::no_processor(processor, known)))
}
