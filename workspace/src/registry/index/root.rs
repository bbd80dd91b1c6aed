//! `index.json`: the one file of a static registry that is signed, and that changes under its name.
//!
//! Its first line holds the signature of all the other lines.

use std::collections::BTreeSet;

use package::Processor;
use package::keys::{PublicKey, SigningKey};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::table::Part;
use crate::{Result, SeenIndex};

pub const PATH: &str = "index.json";
pub const LARGEST: u64 = 32 << 20;
const FORMAT: u64 = 1;
const NAMESPACE: &str = "toscapkg-index";

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Root {
    /// Rises with every change. It is at least the time of that change, in milliseconds since 1970.
    pub serial: u64,
    /// The serial number of its first index, which tells it from its signer's other registries.
    #[serde(default)]
    pub created: u64,
    /// The fingerprints of the revoked keys that another had endorsed, and that could otherwise sign it.
    #[serde(default)]
    pub revoked: BTreeSet<String>,
    /// What the linked files' URLs start with. Without one, there are no linked files.
    pub public_url: Option<String>,
    /// The version of toscapkg that wrote the linked files and the pages.
    pub written_by: String,
    /// Those that some bundle is for.
    pub processors: BTreeSet<Processor>,
    pub parts: Vec<Part>,
}

#[derive(Deserialize)]
struct Envelope {
    signature: String,
    #[serde(rename = "format")]
    _format: u64,
}

impl Root {
    /// With its signer. `None` if these bytes are something else, such as a host's page for a missing file.
    pub fn verify(bytes: &[u8]) -> Result<Option<(Self, PublicKey)>> {
        let Ok(Envelope { signature, .. }) = serde_json::from_slice(bytes) else { return Ok(None) };
        let root = package::parse_versioned("the registry's index", bytes, FORMAT)?;
        // Otherwise a member could be put on the first line, where the signature does not reach.
        let signed = bytes.strip_prefix(first_line(&signature).as_bytes()).unwrap_or_default();
        Ok(Some((root, PublicKey::of_signature(NAMESPACE, signed, signature.as_bytes())?)))
    }

    /// What a reader keeps of it.
    pub fn seen(&self, signer: &PublicKey) -> SeenIndex {
        SeenIndex {
            signer: signer.fingerprint(),
            serial: self.serial,
            created: Some(self.created),
            public_url: self.public_url.clone(),
            revoked: self.revoked.clone(),
        }
    }

    /// Whether it is an index of the registry that was seen. One that was built afresh keeps its URL,
    /// and one that has moved keeps its age.
    pub fn is_of(&self, seen: &SeenIndex) -> bool {
        seen.created.is_none_or(|created| created == self.created)
            || seen.public_url == self.public_url
    }

    /// Each part has a line, so that a change shows as a small diff.
    pub fn sign(&self, key: &SigningKey) -> Result<String> {
        let Self { serial, created, revoked, public_url, written_by, processors, parts } = self;
        let parts: Vec<String> = parts.iter().map(|part| json!(part).to_string()).collect();
        let signed = format!(
            "\"format\": {FORMAT},\n\"serial\": {serial},\n\"created\": {created},\n\"revoked\": {},\n\
             \"public_url\": {},\n\"written_by\": {},\n\"processors\": {},\n\"parts\": [\n{}\n]}}\n",
            json!(revoked),
            json!(public_url),
            json!(written_by),
            json!(processors),
            parts.join(",\n"),
        );
        Ok(first_line(&key.sign(NAMESPACE, signed.as_bytes())?) + &signed)
    }
}

fn first_line(signature: &str) -> String {
    format!("{{\"signature\": {},\n", json!(signature))
}
