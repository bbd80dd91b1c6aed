use package::ReleaseInfo;
use package::api::{Key, KeyState};
use package::mirror::{MirrorRecord, MirrorStatus};

use super::State;
use crate::auth::Caller;
use crate::error::{ApiResult, Code};
use crate::http::Json;
use crate::store::status::{self, ChangedBy};
use crate::store::{Event, keys};
use crate::{Registry, catalog, publish};

/// Takes over a release's state and its signer's keys from another registry.
///
/// If the release is `missing`, publish its CSAR with `origin`.
#[utoipa::path(
    patch, path = "/api/v1/admin/mirror", tag = "Publishing", security(("token" = [])), request_body = MirrorRecord,
    responses((status = 200, description = "What this registry has of the release.", body = MirrorStatus))
)]
pub async fn follow(
    registry: State,
    caller: Caller,
    Json(record): Json<MirrorRecord>,
) -> ApiResult<Json<MirrorStatus>> {
    publish::origin::require_well_formed(&record.origin)?;
    require_chain(&record)?;
    registry.with_memory(|| take_over(&registry, &caller, &record)).await.map(Json)
}

async fn take_over(
    registry: &Registry,
    caller: &Caller,
    record: &MirrorRecord,
) -> ApiResult<MirrorStatus> {
    let mut change = registry.catalog.change().await?;
    let family = registry.catalog.cached_family(&record.id.name).await?;
    if family.has_removed(&record.id.version) {
        return Err(catalog::removed(&record.id));
    }
    let old = family.pick(&record.id.clone().into());
    if let Some(old) = old {
        if old.digest != record.digest || (old.mirrored && old.signer != record.signer) {
            return Err(Code::Conflict
                .error(format!(
                    "{} is here already, with other content or another signer",
                    record.id
                ))
                .hint("a release never changes: leave this one out of the mirror"));
        }
        if !old.mirrored {
            return Ok(MirrorStatus::Local);
        }
    }
    let mut new_keys = Vec::new();
    for key in &record.keys {
        if keys::save_mirrored(&mut change, key).await? {
            new_keys.push(key);
        }
    }
    let mut updated = None;
    if let Some(old) = old {
        let by = status::changed_by_of(&mut change, old).await?;
        let new = followed(old, &by, record);
        if state(&new) != state(old) {
            registry.save_status(&mut change, &new, &by).await?;
            updated = Some(new);
        }
    }
    if updated.is_some() || !new_keys.is_empty() {
        let event =
            Event::MirrorUpdated { id: &record.id, keys: &new_keys, release: updated.as_ref() };
        change.commit(&caller.account.name, event).await?;
    }
    Ok(match (old, updated) {
        (None, _) => MirrorStatus::Missing,
        (_, None) => MirrorStatus::Unchanged,
        _ => MirrorStatus::Updated,
    })
}

fn state(release: &ReleaseInfo) -> (bool, Option<&String>, bool) {
    (release.yanked, release.deprecated.as_ref(), release.compromised)
}

/// The release with its source's state. A yank or deprecation that was made here stays.
fn followed(old: &ReleaseInfo, by: &ChangedBy, record: &MirrorRecord) -> ReleaseInfo {
    let origin = &record.origin;
    let message = if by.deprecated_by.is_some() { &old.deprecated } else { &origin.deprecated };
    let is_key_compromised =
        record.keys.first().is_some_and(|key| key.state == KeyState::Compromised);
    ReleaseInfo {
        yanked: origin.yanked || by.yanked_by.is_some(),
        deprecated: message.clone(),
        // An older copy of the source must not lift it.
        compromised: old.compromised || origin.compromised || is_key_compromised,
        ..old.clone()
    }
}

fn require_chain(record: &MirrorRecord) -> ApiResult<()> {
    let is_sound = |key: &Key| {
        key.fingerprint == key.key.fingerprint()
            && crate::store::accounts::is_name(&key.account)
            && key
                .endorsement
                .as_deref()
                .is_none_or(|endorsement| key.key.endorser(endorsement).is_ok())
    };
    let holds = record.keys.first().is_none_or(|key| key.fingerprint == record.signer)
        && record.keys.iter().all(is_sound)
        && record.keys.windows(2).all(|pair| pair[0].endorser().as_ref() == Some(&pair[1].key));
    if holds {
        return Ok(());
    }
    Err(Code::BadRequest
        .error(format!("the keys that come with {} are not a chain from its signer", record.id))
        .hint("mirror it again from its registry"))
}
