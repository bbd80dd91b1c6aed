use package::ReleaseInfo;
use package::api::{Access, Key, KeyState};
use package::mirror::{MirrorRecord, MirrorStatus};

use super::State;
use crate::auth::Caller;
use crate::error::{ApiResult, Code};
use crate::http::Json;
use crate::store::audit::{self, Change};
use crate::store::keys;
use crate::{family, publish};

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
    caller.require(Access::Admin)?;
    publish::origin::require_well_formed(&record.origin)?;
    require_chain(&record)?;
    let mut write = registry.database.write().await?;
    registry.catalog.sync_before(write.generation).await?;
    let family = registry.catalog.cached_family(&record.id.name).await?;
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
            return Ok(Json(MirrorStatus::Local));
        }
    }
    let (mut changes, mut touched) = (Vec::new(), Vec::new());
    for key in &record.keys {
        if keys::save_mirrored(&mut write, key).await? {
            changes.push(format!("the key {}", key.fingerprint));
            touched
                .extend((key.state == KeyState::Compromised).then(|| audit::EVERYTHING.to_owned()));
        }
    }
    let mut status = MirrorStatus::Missing;
    if let Some(old) = old {
        let state = |release: &ReleaseInfo| {
            (release.yanked, release.deprecated.clone(), release.compromised)
        };
        let is_key_compromised =
            record.keys.first().is_some_and(|key| key.state == KeyState::Compromised);
        let keeps_own_message = old.deprecated.is_some()
            && old.deprecated != record.origin.deprecated
            && audit::was_deprecated_here(&mut write, &record.id).await?;
        let message = if keeps_own_message { &old.deprecated } else { &record.origin.deprecated };
        let new = ReleaseInfo {
            yanked: record.origin.yanked
                || (old.yanked && audit::was_yanked_here(&mut write, &record.id).await?),
            deprecated: message.clone(),
            // An older copy of the source must not lift it.
            compromised: old.compromised || record.origin.compromised || is_key_compromised,
            ..ReleaseInfo::clone(old)
        };
        status = MirrorStatus::Unchanged;
        if state(&new) != state(old) {
            super::profiles::save_status(&registry, &mut write, old, &new).await?;
            changes.push(format!(
                "yanked: {}, deprecated: {}, compromised: {}",
                new.yanked,
                new.deprecated.is_some(),
                new.compromised
            ));
            touched.extend(family::touched(&new));
            status = MirrorStatus::Updated;
        }
    }
    if !changes.is_empty() {
        let (subject, detail) = (record.id.to_string(), changes.join(", "));
        write
            .commit(Change {
                account: &caller.account.name,
                action: "mirror-update",
                subject,
                detail,
                touched,
            })
            .await?;
        registry.catalog.follow_write().await;
    }
    Ok(Json(status))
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
