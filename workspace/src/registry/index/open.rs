//! Opens an index for a reader, who holds it against the one that was seen there before.

use package::api::follows_from;
use package::keys::PublicKey;

use super::Index;
use super::host::{self, Freshness};
use super::root::{self, Root};
use crate::home::SeenIndex;
use crate::registry::Address;
use crate::{Error, Home, Result};

impl Index {
    /// With its signer, who may be anyone. `None` if there is no index.
    pub fn read(
        address: &Address,
        freshness: Freshness,
        cache: Option<std::path::PathBuf>,
    ) -> Result<Option<(Self, PublicKey)>> {
        let bytes = host::read(address, root::PATH, root::LARGEST, freshness)?.unwrap_or_default();
        let verified = Root::verify(&bytes).map_err(|error| {
            let error = error.about(format_args!("{} of {address}", root::PATH));
            match bytes.contains(&b'\r') {
                true => error.hint("its line ends were changed: copy the folder byte for byte"),
                false => error,
            }
        })?;
        Ok(verified.map(|(root, signer)| (Self::new(address.clone(), root, cache), signer)))
    }

    /// `None` if there is no index, and none was seen before.
    pub fn open(address: &Address, home: &Home, first: Freshness) -> Result<Option<Self>> {
        let seen = home.seen_index(address)?;
        let cache = address.folder().is_none().then(|| home.path("cache/parts"));
        host::past_caches(address, first, |freshness| {
            let Some((index, signer)) = Self::read(address, freshness, cache.clone())? else {
                return seen.as_ref().map_or(Ok(None), |_| Err(vanished(address)));
            };
            let now = SeenIndex { signer: signer.fingerprint(), serial: index.root.serial };
            if let Some(seen) = &seen {
                index.require_signer(&signer, &seen.signer)?;
                if now.serial < seen.serial {
                    return Err(older(address, now.serial, seen.serial));
                }
            }
            if seen.as_ref() != Some(&now) {
                // As with the cache, a home folder that cannot be written does not stop a reader.
                home.saw_index(address, now).ok();
            }
            Ok(Some(index))
        })
    }

    /// `signer` must be the key with the fingerprint `trusted`, or follow from it by endorsements.
    pub fn require_signer(&self, signer: &PublicKey, trusted: &str) -> Result {
        let (address, own) = (&self.address, signer.fingerprint());
        if own == trusted || follows_from(signer, &self.key_chain(&own)?, &[trusted]) {
            return Ok(());
        }
        let message = format!(
            "the index of {address} has another signer, {own}, and no chain of keys leads to it"
        );
        Err(Error::input(message).details([format!("expected: {trusted}")]).hint(format!(
            "if its owner confirms that key, run `toscapkg key trust {own} --registry {address}`"
        )))
    }
}

fn forget_hint(address: &Address, condition: &str) -> String {
    format!("if {condition}, run `toscapkg key forget --registry {address}`")
}

/// A host must not get past the signature by claiming to be a server.
fn vanished(address: &Address) -> Error {
    host::stale(format!("{address} was a static registry, and has no signed {} now", root::PATH))
        .hint(forget_hint(address, "its owner says that it has gone or become a server"))
}

fn older(address: &Address, serial: u64, seen: u64) -> Error {
    host::stale(format!("the index of {address} is older than one that was seen there before"))
        .details([format!("its serial number is {serial}, and was {seen}")])
        .hint(forget_hint(address, "this lasts, and its owner has put an older copy back"))
}
