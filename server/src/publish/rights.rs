//! Who may publish what, and with which key.

use std::collections::BTreeMap;

use package::api::{Access, Key, KeyState};
use package::keys::PublicKey;
use package::{Manifest, PackageKind, ReleaseId, ReleaseInfo, Standing};
use sqlx::{Acquire, Any};

use crate::Registry;
use crate::auth::Caller;
use crate::error::{ApiError, ApiResult, Code};
use crate::family::Family;
use crate::store::keys;

impl Registry {
    /// Whether the caller may publish under `name` at all, before the body is read.
    pub(crate) async fn may_upload(
        &self,
        caller: &Caller,
        name: &package::PackageName,
    ) -> ApiResult<()> {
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

    /// Whether the caller may yank or deprecate the release.
    pub(crate) async fn may_change(&self, caller: &Caller, release: &ReleaseInfo) -> ApiResult<()> {
        caller.require_scope(&release.name)?;
        let owns_processor = release
            .processor
            .as_ref()
            .is_some_and(|processor| caller.account.processors.contains(processor));
        let is_own_bundle = release.kind == PackageKind::Bundle
            && release.publisher == caller.account.name
            && !release.mirrored
            && owns_processor;
        if caller.account.admin || is_own_bundle || self.is_owner(caller, &release.name).await? {
            Ok(())
        } else {
            Err(not_owner(caller, &release.name))
        }
    }
}

fn not_owner(caller: &Caller, name: &package::PackageName) -> ApiError {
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

/// A processor's owner may also use `CONTRACT.PROCESSOR`, unless someone else has published under it.
pub async fn require_name(
    registry: &Registry,
    caller: &Caller,
    manifest: &Manifest,
    family: &Family,
) -> ApiResult<()> {
    let is_usual_name = |contract: ReleaseId| {
        manifest.processor.as_ref().and_then(|own| contract.name.bundle(own).ok()).as_ref()
            == Some(&manifest.name)
    };
    let is_unclaimed = family
        .releases
        .iter()
        .all(|release| release.publisher == caller.account.name && !release.mirrored);
    let is_own_bundle =
        owns_processor(caller, manifest) && is_unclaimed && manifest.contracts().any(is_usual_name);
    if caller.account.admin || is_own_bundle || registry.is_owner(caller, &manifest.name).await? {
        Ok(())
    } else {
        Err(not_owner(caller, &manifest.name))
    }
}

/// Fixed at publishing, like the overlaps that follow from it, so that no request has to guess.
pub async fn standing(
    registry: &Registry,
    caller: &Caller,
    manifest: &Manifest,
) -> ApiResult<BTreeMap<ReleaseId, Standing>> {
    let mut standing = BTreeMap::new();
    for id in manifest.contracts().collect::<Vec<_>>() {
        let contract = registry.catalog.release(&id.clone().into()).await?;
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
#[expect(
    clippy::manual_async_fn,
    reason = "an `async fn` over `Acquire` cannot be shown to be `Send`"
)]
pub fn signing_key<'a, 'c>(
    source: impl Acquire<'c, Database = Any> + Send + 'a,
    caller: &'a Caller,
    signer: &'a PublicKey,
) -> impl Future<Output = ApiResult<Option<Key>>> + Send + 'a {
    async move {
        let mut connection = source.acquire().await?;
        let (account, fingerprint) = (&caller.account.name, signer.fingerprint());
        let refusal = |reason: &str| {
            Code::UnknownKey
                .error(format!("the release is signed by {fingerprint}, which {reason}"))
        };
        match keys::find(&mut *connection, &fingerprint).await? {
            Some(key) if key.account != *account => {
                Err(refusal(&format!("is not a key of {account}")))
            }
            Some(key) if key.state != KeyState::Active => {
                Err(refusal("was revoked").hint("sign it with a present key"))
            }
            Some(_) => Ok(None),
            // A stolen publish token must publish nothing, even if its account is an admin's.
            None if caller.token.access == Access::Admin
                || (caller.account.admin
                    && keys::of_account(&mut *connection, account).await?.is_empty()) =>
            {
                Ok(Some(Key {
                    fingerprint,
                    key: signer.clone(),
                    account: account.clone(),
                    state: KeyState::Active,
                    endorsement: None,
                }))
            }
            None => Err(refusal(&format!("is not registered for {account}"))
                .hint("register it with `toscapkg key add`")),
        }
    }
}
