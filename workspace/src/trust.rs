//! Whether a release's signer is one that the user has accepted. The registry's word is never enough.

use package::api::follows_from;
use package::keys::PublicKey;
use package::lock::{LockedClosure, LockedPackage};
use package::{Csar, PackageName, ReleaseId};

use crate::{Error, Result, Workspace};

/// A release that came as an archive, from a registry or a folder.
#[derive(Clone)]
pub struct Received {
    pub id: ReleaseId,
    /// `None` if the archive is not signed.
    pub signer: Option<PublicKey>,
}

impl From<&Csar> for Received {
    fn from(csar: &Csar) -> Self {
        Self { id: csar.release.id(), signer: Some(csar.signer.clone()) }
    }
}

fn signers<'l>(packages: impl IntoIterator<Item = &'l LockedPackage>) -> Vec<&'l str> {
    packages.into_iter().filter_map(LockedPackage::trusted_signer).collect()
}

/// A published release never changes, whichever processor it was locked for.
pub fn check_digest<'l>(
    record: &LockedPackage,
    closures: impl IntoIterator<Item = &'l LockedClosure>,
) -> Result {
    let id = record.id();
    let mut entries = closures.into_iter().filter_map(|closure| closure.package(&id));
    let Some(locked) = entries.find(|old| old.signer.is_some() && old.digest != record.digest)
    else {
        return Ok(());
    };
    let (digest, locked) = (record.digest, locked.digest);
    Err(Error::input(format!("{id} has the digest {digest}, and the lock file pins {locked}"))
        .hint("a release never changes: find out why this one did before you remove its entry"))
}

impl Workspace {
    pub(crate) fn check_digest(&self, record: &LockedPackage) -> Result {
        check_digest(record, self.options.linking.lock.closures.values())
    }

    /// Holds the signer against the keys that are pinned and locked for the release's name.
    pub(crate) fn check_signer(&self, release: &Received) -> Result {
        let (name, linking) = (&release.id.name, &self.options.linking);
        self.require_pinned(release, name)?;
        let mut locked = signers(linking.previous().into_iter().flat_map(|own| own.versions(name)));
        if locked.is_empty() {
            locked = signers(linking.lock.closures.values().flat_map(|other| other.versions(name)));
        }
        self.require_locked(release, &locked)
    }

    /// A bundle that the user did not name could have any name, so it also answers to its
    /// contract's keys.
    pub(crate) fn check_choice(&self, bundle: &Received, contract: &ReleaseId) -> Result {
        if self.pins.keys_for(&bundle.id.name).is_empty() {
            self.require_pinned(bundle, &contract.name)?;
        }
        let Some(previous) = self.options.linking.previous() else { return Ok(()) };
        let contracts = previous.versions(&contract.name);
        let bundles: Vec<_> =
            contracts.iter().flat_map(|contract| previous.bundles(contract)).collect();
        if bundles.iter().any(|old| old.name == bundle.id.name && old.signer.is_some()) {
            return Ok(());
        }
        self.require_locked(bundle, &signers(bundles.into_iter().chain(contracts)))
    }

    fn require_pinned(&self, release: &Received, pinned_for: &PackageName) -> Result {
        let name = &release.id.name;
        self.require(release, &self.pins.keys_for(pinned_for), &format!("pinned for {pinned_for}"))
            .map_err(|error| match release.signer {
                Some(_) => error
                    .hint(format!("if that key is right, pin it: `toscapkg key pin {name} KEY`")),
                None => {
                    error.hint("get the signed release, or unpack this one to use it as sources")
                }
            })
    }

    fn require_locked(&self, release: &Received, locked: &[&str]) -> Result {
        let (name, linking) = (&release.id.name, &self.options.linking);
        let (is_accepted, hint) = match release.signer.as_ref().map(PublicKey::fingerprint) {
            Some(signer) => (
                linking.accepted_signers.contains(&signer),
                format!("if its publisher confirms that key, pass `--accept-signer {signer}`"),
            ),
            None => (
                linking.accepted_changes.contains(name),
                format!("if that is as it should be, pass `--accept-change {name}`"),
            ),
        };
        if is_accepted {
            return Ok(());
        }
        self.require(release, locked, "in the lock file").map_err(|error| error.hint(hint))
    }

    /// The signer must be one of `trusted`, or follow from one by endorsements. An empty list
    /// demands nothing.
    fn require(&self, release: &Received, trusted: &[&str], source: &str) -> Result {
        let id = &release.id;
        let message = match &release.signer {
            _ if trusted.is_empty() => return Ok(()),
            Some(signer) if self.follows_from(signer, trusted) => return Ok(()),
            Some(signer) => format!(
                "the signer of {id} is {}, and no chain of keys leads to it from the one {source}",
                signer.fingerprint()
            ),
            None => format!("the archive of {id} is not signed, and a key is {source}"),
        };
        Err(Error::input(message).details(trusted.iter().map(|key| format!("expected: {key}"))))
    }

    fn follows_from(&self, signer: &PublicKey, trusted: &[&str]) -> bool {
        let own = signer.fingerprint();
        trusted.contains(&own.as_str())
            || follows_from(signer, &self.downloads.key_chain(&own), trusted)
    }
}
