//! Who may publish what, and with which key.

use std::collections::BTreeMap;
use std::sync::Arc;

use package::api::{Access, Key, KeyState};
use package::family::Family;
use package::keys::PublicKey;
use package::{
    Manifest, PackageKind, PackageName, Release, ReleaseId, ReleaseInfo, Standing, rules,
};

use crate::Registry;
use crate::auth::Caller;
use crate::error::{ApiError, ApiResult, Code};
use crate::store::{On, keys, status};

/// By what right an account publishes under a name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Claim {
    /// It holds the name's prefix.
    Owner,
    Admin,
    /// It owns a processor, and uses `CONTRACT.PROCESSOR` for as long as the name's owner lets it.
    Guest,
}

impl Registry {
    /// Whether the caller may publish under `name` at all, before the body is read.
    pub(crate) async fn may_upload(&self, caller: &Caller, name: &PackageName) -> ApiResult<()> {
        caller.require_scope(name)?;
        let may_be_own_bundle = caller
            .account
            .processors
            .iter()
            .any(|processor| name.ends_with(&format!(".{processor}")));
        if caller.account.admin || may_be_own_bundle || self.is_owner(caller, name).await? {
            Ok(())
        } else {
            Err(not_owner(caller, name))
        }
    }

    /// Refuses a caller who may not yank or deprecate these releases. Tells whether it may only as a guest.
    pub(crate) async fn require_may_change(
        &self,
        caller: &Caller,
        name: &PackageName,
        releases: &[Arc<ReleaseInfo>],
    ) -> ApiResult<bool> {
        if caller.account.admin || self.is_owner(caller, name).await? {
            return Ok(false);
        }
        let is_own_bundle = |release: &Arc<ReleaseInfo>| {
            release.kind == PackageKind::Bundle
                && release.publisher == caller.account.name
                && !release.mirrored
                && release.processor.iter().any(|own| caller.account.processors.contains(own))
        };
        if releases.iter().all(is_own_bundle) {
            return Ok(true);
        }
        // A former owner's bundle still stands as the owner's, so the present owner must be able to yank it.
        for release in releases {
            let mut is_for_own_contract = false;
            for (contract, standing) in &release.standing {
                is_for_own_contract |= *standing == Standing::ContractOwner
                    && self.is_owner(caller, &contract.name).await?;
            }
            if !is_for_own_contract {
                return Err(not_owner(caller, name));
            }
        }
        Ok(false)
    }
}

fn not_owner(caller: &Caller, name: &PackageName) -> ApiError {
    let account = &caller.account.name;
    let prefixes: Vec<String> = caller.account.prefixes.iter().map(ToString::to_string).collect();
    let owned = if prefixes.is_empty() {
        "it has no name prefix yet".to_owned()
    } else {
        format!("its names start with {}", prefixes.join(", "))
    };
    Code::Forbidden
        .error(format!("the account {account} does not own the name `{name}`"))
        .hint(format!("{owned}; an admin can run `toscapkg admin grant {account} --prefix {name}`"))
}

fn owns_processor(caller: &Caller, manifest: &Manifest) -> bool {
    manifest
        .processor
        .as_ref()
        .is_some_and(|processor| caller.account.processors.contains(processor))
}

pub async fn claim(
    registry: &Registry,
    caller: &Caller,
    release: &Release,
    family: &Family,
) -> ApiResult<Claim> {
    let (manifest, account) = (&release.manifest, &caller.account.name);
    if registry.is_owner(caller, &manifest.name).await? {
        return Ok(Claim::Owner);
    } else if caller.account.admin {
        return Ok(Claim::Admin);
    }
    let has_usual_name =
        rules::is_usual_name(&manifest.name, manifest.processor.as_ref(), manifest.contracts());
    if !owns_processor(caller, manifest) || !has_usual_name {
        return Err(not_owner(caller, &manifest.name));
    }
    // The name's owner ends a guest's stay by publishing under the name, or by yanking what the guest did.
    let changed_by = status::changed_by(&registry.database, &manifest.name).await?;
    let is_welcome =
        family.releases.iter().all(|other| other.publisher == *account && !other.mirrored)
            && changed_by.values().flat_map(|by| &by.yanked_by).all(|by| by == account);
    // A removal leaves no trace of whose release it was, so it must not free the name.
    let is_welcome = is_welcome && (family.removed.is_empty() || !family.releases.is_empty());
    let is_repeat = family.releases.iter().any(|other| release.is_same_as(other.digest));
    if is_welcome || is_repeat { Ok(Claim::Guest) } else { Err(not_owner(caller, &manifest.name)) }
}

/// Fixed at publishing, like the overlaps that follow from it, so that no request has to guess.
pub async fn standing(
    registry: &Registry,
    caller: &Caller,
    manifest: &Manifest,
) -> ApiResult<BTreeMap<ReleaseId, Standing>> {
    let mut standing = BTreeMap::new();
    for id in manifest.contracts().collect::<Vec<_>>() {
        let contract = registry.catalog.release(&id.clone().into(), None).await?;
        let is_admins_own =
            caller.account.admin && contract.publisher == caller.account.name && !contract.mirrored;
        let own = if is_admins_own || registry.is_owner(caller, &id.name).await? {
            Standing::ContractOwner
        } else if caller.account.admin || owns_processor(caller, manifest) {
            Standing::ProcessorOwner
        } else {
            Standing::ThirdParty
        };
        standing.insert(id, own);
    }
    Ok(standing)
}

/// Refuses a key that is not the caller's. An admin's new key is given back, to be registered.
pub async fn signing_key(
    on: On<'_>,
    caller: &Caller,
    signer: &PublicKey,
) -> ApiResult<Option<Key>> {
    let (account, fingerprint) = (&caller.account.name, signer.fingerprint());
    let refusal = |reason: &str| {
        Code::UnknownKey.error(format!("the release is signed by {fingerprint}, which {reason}"))
    };
    let known = keys::of_account_or_with(on, account, &fingerprint).await?;
    match known.iter().find(|key| key.fingerprint == fingerprint) {
        Some(key) if key.account != *account => Err(refusal(&format!("is not a key of {account}"))),
        Some(key) if key.state != KeyState::Active => {
            Err(refusal("was revoked").hint("sign it with a present key"))
        }
        Some(_) => Ok(None),
        // A stolen publish token must publish nothing, even if its account is an admin's.
        None if caller.token.access == Access::Admin
            || (caller.account.admin && known.is_empty()) =>
        {
            let (key, account, state) = (signer.clone(), account.clone(), KeyState::Active);
            Ok(Some(Key { fingerprint, key, account, state, endorsement: None }))
        }
        None => Err(refusal(&format!("is not registered for {account}"))
            .hint("register it with `toscapkg key add`")),
    }
}
