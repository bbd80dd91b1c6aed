//! Whether a release's signer is one that the user has accepted. The registry's word is never enough.

use package::api::KeyState;
use package::lock::Lock;
use package::{PackageName, ReleaseId};

use super::{Download, Downloads};
use crate::failure::{Failure, Outcome};
use crate::home::{Home, Pins};

pub struct Trust {
    pins: Pins,
    /// The lock file of the link before.
    pub previous: Option<Lock>,
    /// Signers that the user accepts although no chain leads to them.
    pub accepted: Vec<String>,
}

impl Trust {
    pub fn new() -> Outcome<Self> {
        Ok(Self { pins: Home::locate()?.pins()?, previous: None, accepted: Vec::new() })
    }

    /// The keys pinned for the longest prefix of `name` that has any.
    fn pinned(&self, name: &PackageName) -> Vec<&str> {
        let longest = self
            .pins
            .pins
            .iter()
            .filter(|(prefix, _)| prefix.covers(name))
            .max_by_key(|(prefix, _)| prefix.len());
        longest.into_iter().flat_map(|(_, keys)| keys).map(String::as_str).collect()
    }

    fn locked(&self, is_wanted: impl Fn(&package::lock::LockedPackage) -> bool) -> Vec<&str> {
        let packages = self.previous.iter().flat_map(|lock| &lock.packages);
        packages
            .filter(|package| is_wanted(package))
            .filter_map(|package| package.signer.as_deref())
            .collect()
    }

    pub fn check(&self, download: &Download, downloads: &Downloads) -> Outcome {
        let id = download.record.id();
        if let Some(before) = self
            .previous
            .as_ref()
            .and_then(|lock| lock.package(&id))
            .filter(|before| before.signer.is_some())
            && before.digest != download.record.digest
        {
            let message = format!(
                "{id} has the digest {}, and the lock file pins {}",
                download.record.digest, before.digest
            );
            return Err(Failure::input(message).hint(
                "a release never changes: find out why this one did before you remove its entry",
            ));
        }
        require(
            download,
            &self.pinned(&id.name),
            downloads,
            "pinned for its name",
            "if that key is right, add it with `toscapkg key pin`",
        )?;
        self.require_as_locked(download, &self.locked(|package| package.name == id.name), downloads)
    }

    /// A bundle that the registry chose could have any name, so it answers to its contract's pins as well.
    pub fn check_choice(
        &self,
        bundle: &Download,
        contract: &ReleaseId,
        downloads: &Downloads,
    ) -> Outcome {
        let name = &bundle.record.name;
        if self.pinned(name).is_empty() {
            let hint =
                format!("if that key is right, pin it: `toscapkg key pin {name} FINGERPRINT`");
            require(
                bundle,
                &self.pinned(&contract.name),
                downloads,
                &format!("pinned for {contract}"),
                &hint,
            )?;
        }
        let before = self
            .previous
            .iter()
            .flat_map(|lock| &lock.packages)
            .filter(|package| package.name == contract.name);
        let earlier: Vec<&ReleaseId> = before.flat_map(|package| &package.bundles).collect();
        let same_processor =
            self.previous.as_ref().is_some_and(|lock| lock.processor == downloads.processor);
        if !same_processor || earlier.is_empty() || earlier.iter().any(|id| id.name == *name) {
            return Ok(());
        }
        let signers = self
            .locked(|package| package.name == contract.name || earlier.contains(&&package.id()));
        self.require_as_locked(bundle, &signers, downloads)
    }

    fn require_as_locked(
        &self,
        download: &Download,
        signers: &[&str],
        downloads: &Downloads,
    ) -> Outcome {
        let signer = download.csar.signer.fingerprint();
        if self.accepted.contains(&signer) {
            return Ok(());
        }
        require(
            download,
            signers,
            downloads,
            "in the lock file",
            &format!("if its publisher confirms that key, pass `--accept-signer {signer}`"),
        )
    }
}

/// The signer must be one of `trusted`, or follow from one by endorsements. No `trusted` is no demand.
fn require(
    download: &Download,
    trusted: &[&str],
    downloads: &Downloads,
    whence: &str,
    hint: &str,
) -> Outcome {
    let signer = download.csar.signer.fingerprint();
    if trusted.is_empty() || trusted.contains(&signer.as_str()) {
        return Ok(());
    }
    // A chain that cannot be had proves nothing.
    let chain = downloads.key_chain(&signer).unwrap_or_default();
    let mut current = download.csar.signer.clone();
    for (position, link) in chain.iter().enumerate() {
        let endorser =
            link.endorsement.as_deref().and_then(|endorsement| current.endorser(endorsement).ok());
        let Some(endorser) = endorser.filter(|_| {
            chain.get(position + 1).is_none_or(|next| next.state != KeyState::Compromised)
        }) else {
            break;
        };
        if trusted.contains(&endorser.fingerprint().as_str()) {
            return Ok(());
        }
        current = endorser;
    }
    let message = format!(
        "the signer of {} is {signer}, and no chain of keys leads to it from the one {whence}",
        download.record.id()
    );
    Err(Failure::input(message)
        .details(trusted.iter().map(|key| format!("expected: {key}")))
        .hint(hint))
}
