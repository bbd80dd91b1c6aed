//! How far the word of another registry is taken.

use package::ReleaseInfo;
use package::family::Family;
use package::mirror::{self, Origin};

use crate::Registry;
use crate::auth::Caller;
use crate::error::{ApiResult, Code};
use crate::store::{accounts, keys};

pub fn require_well_formed(origin: &Origin) -> ApiResult<()> {
    if !package::api::is_account_name(&origin.publisher)
        || origin.published_at.parse::<jiff::Timestamp>().is_err()
    {
        return Err(Code::BadRequest
            .error("a mirrored release needs its publisher's account name, and an RFC 3339 time"));
    }
    Ok(package::rules::check_message(origin.deprecated.as_deref())?)
}

/// A mirror adds nothing under a name that is published or owned here.
pub async fn require_foreign_name(
    registry: &Registry,
    caller: &Caller,
    release: &ReleaseInfo,
    family: &Family,
) -> ApiResult<()> {
    mirror::check_unpublished_name(release, family)?;
    if package::rules::has_usual_name(release) {
        return Ok(());
    }
    let owner = accounts::owner(&registry.database, &release.name).await?;
    let Some(owner) = owner.filter(|owner| *owner != caller.account.name) else { return Ok(()) };
    let key = keys::find(&registry.database, &release.signer).await?;
    let is_owners = key.is_some_and(|key| key.account == owner);
    if is_owners { Ok(()) } else { Err(mirror::second_source(release, &owner, "owned").into()) }
}

pub async fn apply(
    registry: &Registry,
    origin: &Origin,
    info: ReleaseInfo,
) -> ApiResult<ReleaseInfo> {
    let mut contracts = Vec::new();
    for id in Vec::from_iter(info.standing.keys().cloned()) {
        contracts.push(registry.catalog.release(&id.into(), None).await?);
    }
    Ok(origin.apply(info, &contracts))
}
