//! Signed releases made in the test itself, which is quick and can sign what `build` would refuse.

use std::sync::LazyLock;

use package::keys::{self, SigningKey};
use package::{Digest, FileRecord, Manifest, PackageKind, ReleaseId};

use super::profiles::{Entries, profile, zip};

static KEY: LazyLock<SigningKey> = LazyLock::new(|| SigningKey::generate().unwrap());

/// A contract's files, with `body` in its entry, and then its manifest and signature.
pub fn signed_entries(id: &str, body: &str, others: &[(&str, &[u8])]) -> Entries {
    let meta = "CSAR-Version: 2.0\nCreated-By: tests\nEntry-Definitions: profile.yaml\n";
    let entry = profile(id, body);
    let own = [("profile.yaml", entry.as_bytes()), (package::meta::PATH, meta.as_bytes())];
    let files = || own.iter().chain(others).copied();
    let record = |bytes| FileRecord { sha256: Digest::of(bytes), executable: false };
    let ReleaseId { name, version } = id.parse().unwrap();
    let manifest = Manifest {
        format: 1,
        name,
        version,
        kind: PackageKind::Contract,
        processor: None,
        entry: "profile.yaml".to_owned(),
        dependencies: Vec::new(),
        files: files().map(|(path, bytes)| (path.to_owned(), record(bytes))).collect(),
    };
    with_signature(
        files().map(|(path, bytes)| (path.to_owned(), 0o644, bytes.to_vec())).collect(),
        manifest.to_bytes(),
    )
}

pub fn with_signature(mut entries: Entries, manifest: Vec<u8>) -> Entries {
    let signature = KEY.sign(keys::RELEASE, &manifest).unwrap();
    entries.push((Manifest::PATH.to_owned(), 0o644, manifest));
    entries.push((Manifest::SIGNATURE_PATH.to_owned(), 0o644, signature.into()));
    entries
}

pub struct Upload {
    pub id: String,
    pub path: String,
    pub bytes: Vec<u8>,
}

impl Upload {
    pub fn new(id: &str, body: &str) -> Self {
        Self::with_files(id, body, &[])
    }

    pub fn with_files(id: &str, body: &str, others: &[(&str, &[u8])]) -> Self {
        let path = format!("/packages/{}.csar", id.replace(':', "/"));
        Self { id: id.to_owned(), path, bytes: zip(&signed_entries(id, body, others)) }
    }

    pub fn small(id: &str) -> Self {
        Self::new(id, "node_types:\n  Store: {}\n")
    }
}
