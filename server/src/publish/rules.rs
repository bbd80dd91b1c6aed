//! What a new release must not contradict.

use package::verdict::{Verdict, new_version_hint};
use package::{PackageKind, Release, ReleaseId, ReleaseInfo};

use crate::Registry;
use crate::error::{ApiResult, Code};
use crate::family::Family;

/// Whether this very release is there already. Anything else that takes its place is refused.
pub async fn is_repeat(registry: &Registry, release: &Release, family: &Family) -> ApiResult<bool> {
    let (id, manifest) = (release.id(), &release.manifest);
    let Some(sibling) = family.releases.first() else { return Ok(false) };
    if sibling.name != id.name {
        return Err(Code::Conflict.error(format!(
            "`{}` is published, and differs from `{}` only in letter case",
            sibling.name, id.name
        )));
    }
    let key = id.version.key();
    let error = match family.releases.iter().find(|present| present.version.key() == key) {
        Some(present) if present.digest == release.digest => return Ok(true),
        Some(present) if present.version != id.version => Code::Conflict.error(format!(
            "{} is published, and {} is the same version",
            present.id(),
            id.version
        )),
        Some(present) => {
            let stored = registry.library.archive(present).await?;
            Code::Conflict
                .error(format!("{id} is published already, with other content"))
                .details(stored.release.manifest.differences(manifest))
        }
        None if sibling.processor == manifest.processor => return Ok(false),
        None => {
            let purpose = sibling
                .processor
                .as_ref()
                .map_or_else(String::new, |processor| format!(" for {processor}"));
            return Err(Code::Conflict
                .error(format!(
                    "`{}` is a {}{purpose}, and every version must be",
                    id.name, sibling.kind
                ))
                .hint("use another name"));
        }
    };
    let newest = &family.releases.last().unwrap_or(sibling).version;
    Err(error.hint(new_version_hint(manifest.kind, newest)))
}

/// The release whose users this one must not break.
pub fn baseline(release: &ReleaseInfo, family: &Family) -> Option<ReleaseId> {
    let unyanked = family
        .releases
        .iter()
        .filter(|other| !other.yanked && release.kind != PackageKind::Bundle)
        .map(|other| &other.version);
    Verdict::baseline(&release.version, unyanked)
        .map(|version| ReleaseId { name: release.name.clone(), version: version.clone() })
}

/// Every unyanked version counts, since yanking the newest brings back the one before.
pub async fn require_no_overlap(registry: &Registry, bundle: &ReleaseInfo) -> ApiResult<()> {
    if bundle.yanked {
        return Ok(());
    }
    for contract in
        bundle.standing.keys().filter(|contract| bundle.is_eligible(contract)).collect::<Vec<_>>()
    {
        let family = registry.catalog.cached_family(&contract.name).await?;
        let is_rival = |other: &ReleaseInfo| {
            other.name != bundle.name
                && other.processor == bundle.processor
                && !other.yanked
                && other.is_eligible(contract)
        };
        for other in family.bundles(contract).iter().filter(|other| is_rival(other)) {
            let shared = bundle.overlap(other, contract);
            if !shared.is_empty() {
                return Err(Code::BundleOverlap
                    .error(format!(
                        "{} overlaps {}: both would be chosen for {contract}, and both bind",
                        bundle.id(),
                        other.id()
                    ))
                    .details(shared.into_iter().map(|site| site.title()))
                    .hint(format!("leave those bindings out, or have {} yanked", other.id())));
            }
        }
    }
    Ok(())
}
