//! How far the word of another registry is taken.

use std::collections::BTreeMap;

use package::mirror::Origin;
use package::{Csar, ReleaseId, ReleaseInfo, Standing};

use crate::Registry;
use crate::error::{ApiResult, Code};
use crate::family::Family;
use crate::store::{accounts, releases};

pub fn require_well_formed(origin: &Origin) -> ApiResult<()> {
    if !accounts::is_name(&origin.publisher)
        || origin.published_at.parse::<jiff::Timestamp>().is_err()
    {
        return Err(Code::BadRequest
            .error("a mirrored release needs its publisher's account name, and an RFC 3339 time"));
    }
    releases::require_message(origin.deprecated.as_deref())
}

/// Or another registry's `com.acme.db:9` would become the latest version of this one's own.
pub fn require_foreign_name(csar: &Csar, family: &Family) -> ApiResult<()> {
    let signer = csar.signer.fingerprint();
    let mut local = family.releases.iter().filter(|release| !release.mirrored);
    match local.clone().next().filter(|_| !local.any(|release| release.signer == signer)) {
        Some(own) => Err(Code::Conflict
            .error(format!(
                "`{}` is published here by {}, with another key",
                own.name, own.publisher
            ))
            .hint("a name has one source: leave this profile out of the mirror")),
        None => Ok(()),
    }
}

/// Accounts of two registries are unrelated, so only a shared key ties a bundle to a contract that was published here.
async fn standing(
    registry: &Registry,
    csar: &Csar,
    origin: &Origin,
) -> ApiResult<BTreeMap<ReleaseId, Standing>> {
    let mut standing = BTreeMap::new();
    for id in csar.release.manifest.contracts().collect::<Vec<_>>() {
        let contract = registry.catalog.release(&id.clone().into()).await?;
        let carries_over = contract.mirrored || contract.signer == csar.signer.fingerprint();
        let kept = origin.standing.get(&id).copied().filter(|_| carries_over);
        standing.insert(id, kept.unwrap_or(Standing::ThirdParty));
    }
    Ok(standing)
}

pub async fn apply(
    registry: &Registry,
    csar: &Csar,
    origin: &Origin,
    info: ReleaseInfo,
) -> ApiResult<ReleaseInfo> {
    Ok(ReleaseInfo {
        publisher: origin.publisher.clone(),
        published_at: origin.published_at.clone(),
        standing: standing(registry, csar, origin).await?,
        allowed_breaking: origin.allowed_breaking,
        mirrored: true,
        yanked: origin.yanked,
        deprecated: origin.deprecated.clone(),
        compromised: origin.compromised,
        ..info
    })
}
