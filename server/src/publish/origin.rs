//! How far the word of another registry is taken.

use std::collections::BTreeMap;

use package::family::Family;
use package::mirror::Origin;
use package::{ReleaseId, ReleaseInfo, Standing};

use crate::Registry;
use crate::auth::Caller;
use crate::error::{ApiResult, Code};
use crate::store::{accounts, keys, status};

pub fn require_well_formed(origin: &Origin) -> ApiResult<()> {
    if !accounts::is_name(&origin.publisher)
        || origin.published_at.parse::<jiff::Timestamp>().is_err()
    {
        return Err(Code::BadRequest
            .error("a mirrored release needs its publisher's account name, and an RFC 3339 time"));
    }
    status::require_message(origin.deprecated.as_deref())
}

/// Or another registry's `com.acme.db:9` would become the latest version of this one's own.
pub async fn require_foreign_name(
    registry: &Registry,
    caller: &Caller,
    release: &ReleaseInfo,
    family: &Family,
) -> ApiResult<()> {
    let refusal = |owner: &str, verb: &str| {
        Err(Code::Conflict
            .error(format!("`{}` is {verb} here by {owner}, with another key", release.name))
            .hint("a name has one source: leave this profile out of the mirror"))
    };
    let local = || family.releases.iter().filter(|other| !other.mirrored);
    if let Some(own) = local().next().filter(|_| local().all(|own| own.signer != release.signer)) {
        return refusal(&own.publisher, "published");
    }
    if package::rules::has_usual_name(release) {
        return Ok(());
    }
    let owner = accounts::owner(&registry.database, &release.name).await?;
    let Some(owner) = owner.filter(|owner| *owner != caller.account.name) else { return Ok(()) };
    let key = keys::find(&registry.database, &release.signer).await?;
    if key.is_some_and(|key| key.account == owner) { Ok(()) } else { refusal(&owner, "owned") }
}

/// Accounts of two registries are unrelated, so only a shared key ties a bundle to a contract that was published here.
async fn standing(
    registry: &Registry,
    bundle: &ReleaseInfo,
    origin: &Origin,
) -> ApiResult<BTreeMap<ReleaseId, Standing>> {
    let mut standing = BTreeMap::new();
    for id in Vec::from_iter(bundle.standing.keys().cloned()) {
        let contract = registry.catalog.release(&id.clone().into(), None).await?;
        let carries_over = contract.mirrored || contract.signer == bundle.signer;
        let kept = origin.standing.get(&id).copied().filter(|_| carries_over);
        standing.insert(id, kept.unwrap_or(Standing::ThirdParty));
    }
    Ok(standing)
}

pub async fn apply(
    registry: &Registry,
    origin: &Origin,
    info: ReleaseInfo,
) -> ApiResult<ReleaseInfo> {
    Ok(ReleaseInfo {
        publisher: origin.publisher.clone(),
        published_at: origin.published_at.clone(),
        standing: standing(registry, &info, origin).await?,
        allowed_breaking: origin.allowed_breaking,
        mirrored: true,
        yanked: origin.yanked,
        deprecated: origin.deprecated.clone(),
        compromised: origin.compromised,
        ..info
    })
}
