use package::api::{Access, Key, KeyRevocation, KeyState, NewKey};

use super::State;
use crate::auth::Caller;
use crate::error::{ApiResult, Code};
use crate::http::{Json, Parameters, Viewer};
use crate::store::{Event, accounts, keys, releases};

/// The signing keys of the caller's account.
#[utoipa::path(
    get, path = "/api/v1/keys", operation_id = "list_keys", tag = "Keys", security(("token" = [])),
    responses((status = 200, description = "Revoked ones too.", body = Vec<Key>))
)]
pub async fn list(registry: State, caller: Caller) -> ApiResult<Json<Vec<Key>>> {
    keys::of_account(&registry.database, &caller.account.name).await.map(Json)
}

/// Registers a key. Any but an account's first needs a present key's endorsement, or an admin.
#[utoipa::path(
    post, path = "/api/v1/keys", operation_id = "add_key", tag = "Keys", security(("token" = [])), request_body = NewKey,
    responses((status = 200, description = "The key, which may sign releases now.", body = Key))
)]
pub async fn add(registry: State, caller: Caller, Json(new): Json<NewKey>) -> ApiResult<Json<Key>> {
    let name = new.account.as_ref().unwrap_or(&caller.account.name);
    if *name != caller.account.name {
        caller.require(Access::Admin)?;
    }
    let mut change = registry.catalog.change().await?;
    let (account, fingerprint) =
        (accounts::get(&mut *change, name).await?.name, new.key.fingerprint());
    if let Some(key) = keys::find(&mut *change, &fingerprint).await? {
        let is_repeat = key.account == account && key.state == KeyState::Active;
        let taken = Code::Conflict
            .error(format!("{fingerprint} was revoked, or belongs to another account"))
            .hint("make a new key with `toscapkg key new --out FILE`");
        return if is_repeat { Ok(Json(key)) } else { Err(taken) };
    }
    let present = keys::of_account(&mut *change, &account).await?;
    let endorser =
        new.endorsement.as_deref().and_then(|endorsement| new.key.endorser(endorsement).ok());
    let endorser = endorser.and_then(|endorser| {
        present.iter().find(|key| key.key == endorser && key.state == KeyState::Active)
    });
    if endorser.is_none() && !present.is_empty() && caller.token.access != Access::Admin {
        let hint = format!(
            "run `toscapkg key add NEW.pub --key PRESENT_KEY`, or ask an admin for `toscapkg key add NEW.pub --account {account}`"
        );
        return Err(Code::Forbidden
            .error(format!(
                "{account} has a key already, so a present key must vouch for a further one"
            ))
            .hint(hint));
    }
    let key = Key {
        fingerprint,
        key: new.key,
        account,
        state: KeyState::Active,
        endorsement: new.endorsement.filter(|_| endorser.is_some()),
    };
    keys::insert(&mut change, &key).await?;
    change.commit(&caller.account.name, Event::KeyAdded(&key)).await?;
    Ok(Json(key))
}

/// Stops a key from signing. If it is compromised, its releases are flagged too.
#[utoipa::path(
    post, path = "/api/v1/keys/revoke", operation_id = "revoke_key", tag = "Keys", security(("token" = [])),
    request_body = KeyRevocation,
    responses((status = 200, description = "The key as it is now.", body = Key))
)]
pub async fn revoke(
    registry: State,
    caller: Caller,
    Json(revocation): Json<KeyRevocation>,
) -> ApiResult<Json<Key>> {
    if caller.token.prefix.is_some() {
        return Err(Code::Forbidden
            .error("a token that is confined to a prefix may not revoke its account's keys"));
    }
    let mut change = registry.catalog.change().await?;
    let key = keys::find(&mut *change, &revocation.fingerprint).await?;
    let mut key = key.ok_or_else(|| {
        Code::NotFound.error("no key has that fingerprint").hint("see `toscapkg key list`")
    })?;
    if key.account != caller.account.name {
        caller.require(Access::Admin)?;
    }
    let is_compromised = revocation.compromised || key.state == KeyState::Compromised;
    key.state = if is_compromised { KeyState::Compromised } else { KeyState::Retired };
    keys::save_state(&mut change, &key).await?;
    change.commit(&caller.account.name, Event::KeyRevoked(&key)).await?;
    Ok(Json(key))
}

#[derive(serde::Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Start {
    /// Such as `SHA256:...`.
    fingerprint: String,
}

/// A key, the key that endorsed it, and so on. A client verifies each endorsement itself.
#[utoipa::path(
    get, path = "/api/v1/keys/chain", tag = "Keys", params(Start),
    responses((status = 200, description = "Empty if the key is not registered.", body = Vec<Key>))
)]
pub async fn chain(
    registry: State,
    viewer: Viewer,
    Parameters(start): Parameters<Start>,
) -> ApiResult<Json<Vec<Key>>> {
    // A key names its account, which a confined token may know only as a signer of what it reads.
    if let Some(reach) = &viewer.reach
        && !releases::is_signer_under(&registry.database, reach, &start.fingerprint).await?
    {
        return Ok(Json(Vec::new()));
    }
    let (mut chain, mut next) = (Vec::<Key>::new(), Some(start.fingerprint));
    let mut at_hand = rustc_hash::FxHashMap::default();
    while let Some(fingerprint) =
        next.take().filter(|next| chain.iter().all(|key| key.fingerprint != *next))
    {
        if !at_hand.contains_key(&fingerprint) {
            at_hand = keys::with_siblings(&registry.database, &fingerprint).await?;
        }
        if let Some(key) = at_hand.remove(&fingerprint) {
            next = key.endorser().map(|endorser| endorser.fingerprint());
            chain.push(key);
        }
    }
    Ok(Json(chain))
}
