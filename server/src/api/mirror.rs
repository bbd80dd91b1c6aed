use package::mirror::{Kept, MirrorRecord, MirrorStatus};

use super::State;
use crate::auth::Caller;
use crate::error::ApiResult;
use crate::http::Json;
use crate::store::status;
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
    record.check_chain()?;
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
        record.check_same(old)?;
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
        let kept = Kept { yank: by.yanked_by.is_some(), deprecation: by.deprecated_by.is_some() };
        let new = record.followed(old, kept);
        if !new.has_state_of(old) {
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
