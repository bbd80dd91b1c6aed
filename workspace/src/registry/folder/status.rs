//! What can change in a folder once it is published: yanks, deprecations and keys.

use package::api::{Deprecation, Key, KeyState, PublishStatus};
use package::keys::PublicKey;
use package::tested::SignedResults;
use package::{PackageName, ReleaseId, ReleaseInfo, rules};

use super::{ACCOUNT, Folder};
use crate::registry::index::Record;
use crate::{Error, Result};

impl Folder {
    /// Applies `change` to a release's record, and gives the release as it is then.
    pub(super) fn change(
        &mut self,
        id: &ReleaseId,
        change: impl FnOnce(&mut Record),
    ) -> Result<ReleaseInfo> {
        let old = self.index.require_record(id)?;
        let mut new = old.clone();
        change(&mut new);
        if old.release.yanked && !new.release.yanked {
            self.require_fit(&new.release)?;
        }
        if !new.release.has_state_of(&old.release) || new.kept != old.kept {
            self.index.update(&new);
            self.changed.insert(id.clone());
        }
        Ok(new.release)
    }

    pub fn yank(&mut self, id: &ReleaseId, yanked: bool) -> Result<ReleaseInfo> {
        self.change(id, |record| (record.release.yanked, record.kept.yank) = (yanked, yanked))
    }

    pub fn deprecate(
        &mut self,
        name: &PackageName,
        Deprecation { versions, message }: Deprecation,
    ) -> Result<Vec<ReleaseInfo>> {
        rules::check_message(Some(&message))?;
        let message = Some(message).filter(|message| !message.is_empty());
        let deprecate = |version| {
            self.change(&ReleaseId { name: name.clone(), version }, |record| {
                record.kept.deprecation = message.is_some();
                record.release.deprecated.clone_from(&message);
            })
        };
        versions.into_iter().map(deprecate).collect()
    }

    /// Replaces the results that a bundle has.
    pub fn add_results(
        &mut self,
        id: &ReleaseId,
        results: &SignedResults,
    ) -> Result<PublishStatus> {
        let bundle = self.index.require_record(id)?.release;
        if bundle.tested.as_ref() == Some(results) {
            return Ok(PublishStatus::Unchanged);
        }
        let contract = |id: &ReleaseId| self.stored(&*self.index.release(&id.clone().into())?);
        let contracts: Vec<_> = bundle.standing.keys().map(contract).collect::<Result<_>>()?;
        rules::check_results(results, &bundle, &contracts)?;
        self.change(id, |record| record.release.tested = Some(results.clone()))?;
        Ok(PublishStatus::Published)
    }

    pub(super) fn require_unrevoked(&self, signer: &PublicKey) -> Result {
        let fingerprint = signer.fingerprint();
        if self.index.key(&fingerprint)?.is_none_or(|key| key.state == KeyState::Active) {
            return Ok(());
        }
        Err(Error::input(format!("the release is signed by {fingerprint}, which was revoked"))
            .hint("sign it with a present key"))
    }

    pub(super) fn note_key(&mut self, key: &PublicKey) -> Result {
        self.add_key(key.clone(), None).map(drop)
    }

    /// A key that the index's signer has endorsed may sign the index from then on.
    pub fn add_key(&mut self, key: PublicKey, endorsement: Option<String>) -> Result<Key> {
        let (fingerprint, account) = (key.fingerprint(), ACCOUNT.to_owned());
        self.merge_key(Key { fingerprint, key, account, state: KeyState::Active, endorsement })
    }

    pub fn revoke_key(&mut self, fingerprint: &str, is_compromised: bool) -> Result<Key> {
        let unknown =
            || Error::input(format!("`{}` has no key {fingerprint}", self.path.display()));
        let key = self.index.key(fingerprint)?.ok_or_else(unknown)?;
        let state = if is_compromised { KeyState::Compromised } else { KeyState::Retired };
        self.merge_key(Key { state, ..key })
    }

    /// A revocation is never undone, and a compromised key flags its releases.
    pub(super) fn merge_key(&mut self, given: Key) -> Result<Key> {
        let old = self.index.key(&given.fingerprint)?;
        let mut new = old.clone().unwrap_or_else(|| given.clone());
        new.state = new.state.max(given.state);
        new.endorsement = new.endorsement.or(given.endorsement);
        if old.is_some_and(|old| old.state == new.state && old.endorsement == new.endorsement) {
            return Ok(new);
        }
        self.index.set_key(&new);
        if new.state != KeyState::Active && new.endorsement.is_some() {
            self.index.root.revoked.insert(new.key.fingerprint());
        }
        if new.state == KeyState::Compromised {
            self.list_changed()?;
            for release in self.index.all_releases()? {
                if release.signer == new.fingerprint {
                    self.change(&release.id(), |record| record.release.compromised = true)?;
                }
            }
        }
        Ok(new)
    }
}
