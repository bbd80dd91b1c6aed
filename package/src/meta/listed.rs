//! The files that a `TOSCA.meta` or an ETSI manifest names, and their hashes.

use sha2::{Digest, Sha224, Sha256, Sha384, Sha512};
use tosca::path;

use super::fields::{Field, Fields};

/// One mention of a file or folder.
pub struct Listed<'f> {
    pub name: &'f Field,
    pub algorithm: Option<&'f Field>,
    pub hash: Option<&'f Field>,
    pub has_signature: bool,
}

impl Listed<'_> {
    pub fn path(&self) -> String {
        path::join("", self.name.unquoted())
    }

    /// The hash that `bytes` have by its algorithm. `None` if that is not one of SOL004's.
    pub fn hash_of(&self, bytes: &[u8]) -> Option<String> {
        let algorithm = self.algorithm?.unquoted().to_ascii_lowercase().replace(['-', '_'], "");
        Some(match algorithm.as_str() {
            "sha224" => hex::encode(Sha224::digest(bytes)),
            "sha256" => hex::encode(Sha256::digest(bytes)),
            "sha384" => hex::encode(Sha384::digest(bytes)),
            "sha512" => hex::encode(Sha512::digest(bytes)),
            _ => return None,
        })
    }

    /// Whether its hash is that of `bytes`. `None` if it has none that can be computed.
    pub fn matches(&self, bytes: &[u8]) -> Option<bool> {
        let written = self.hash?.unquoted();
        Some(self.hash_of(bytes)?.eq_ignore_ascii_case(written))
    }
}

fn is_subject(field: &Field) -> bool {
    ["name", "source"].contains(&field.key.as_str())
}

/// Such as `ETSI-Entry-Licenses`, or the `Certificate` of one file.
fn names_other_file(field: &Field) -> bool {
    let key = field.key.trim_start_matches("etsi-");
    ["signature", "certificate"].contains(&key)
        || (key.starts_with("entry-") && !key.starts_with("entry-definition"))
}

/// All that `fields` name within the package. A URL is not.
pub fn listed(fields: &Fields) -> Vec<Listed<'_>> {
    let mut found = Vec::new();
    for mut rest in fields.all.chunk_by(|one, other| one.block == other.block) {
        // Some writers leave out the empty line between two files.
        while let Some(first) = rest.iter().position(is_subject) {
            let next = rest[first + 1..].iter().position(is_subject);
            let own;
            (own, rest) = rest.split_at(next.map_or(rest.len(), |next| first + 1 + next));
            let get = |key: &str| own.iter().find(|field| field.key == key);
            let (algorithm, hash, has_signature) =
                (get("algorithm"), get("hash"), get("signature").is_some());
            found.push(Listed { name: &own[first], algorithm, hash, has_signature });
        }
    }
    let others = fields.all.iter().filter(|field| names_other_file(field));
    found.extend(others.map(|name| Listed {
        name,
        algorithm: None,
        hash: None,
        has_signature: false,
    }));
    found.retain(|each| path::scheme(each.name.unquoted()).is_none() && !each.path().is_empty());
    found
}
