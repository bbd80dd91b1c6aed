//! Opens an index for a reader, who holds it against the one that was seen there before.

use package::api::{Key, follows_from};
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
            let mut now = index.root.seen(&signer);
            if let Some(seen) = &seen {
                index.require_signer(&signer, seen)?;
                if !index.root.is_of(seen) {
                    return Err(another(address, &now));
                }
                if now.serial < seen.serial {
                    return Err(older(address, now.serial, seen.serial));
                }
                now.revoked.extend(seen.revoked.iter().cloned());
            }
            if seen.as_ref() != Some(&now) {
                // As with the cache, a home folder that cannot be written does not stop a reader.
                home.saw_index(address, now).ok();
            }
            Ok(Some(index))
        })
    }

    /// `signer` must be the one that was seen, or follow from it by keys that were not revoked then.
    pub fn require_signer(&self, signer: &PublicKey, seen: &SeenIndex) -> Result {
        let (address, own, trusted) = (&self.address, signer.fingerprint(), &*seen.signer);
        if own == trusted {
            return Ok(());
        }
        // Each link's key is taken from the signature before it, not from what the index says of it.
        let (mut chain, mut key) = (self.key_chain(&own)?, Some(signer.clone()));
        let counts = |link: &&Key| {
            let Some(current) = key.take() else { return false };
            key = link.endorsement.as_deref().and_then(|text| current.endorser(text).ok());
            !seen.revoked.contains(&current.fingerprint())
        };
        let counting = chain.iter().take_while(counts).count();
        chain.iter_mut().skip(counting).for_each(|link| link.endorsement = None);
        if follows_from(signer, &chain, &[trusted]) {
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

fn another(address: &Address, found: &SeenIndex) -> Error {
    host::stale(format!("the index of {address} is that of another registry of the same signer"))
        .details(found.public_url.iter().map(|url| format!("it is for {url}")))
        .hint(forget_hint(address, "its owner has put that one in its place"))
}

fn older(address: &Address, serial: u64, seen: u64) -> Error {
    host::stale(format!("the index of {address} is older than one that was seen there before"))
        .details([format!("its serial number is {serial}, and was {seen}")])
        .hint(forget_hint(address, "this lasts, and its owner has put an older copy back"))
}
