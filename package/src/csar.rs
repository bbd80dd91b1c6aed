//! The signed zip that carries a release.

use std::collections::BTreeMap;
use std::sync::Arc;

use bytes::Bytes;
use rayon::prelude::*;
use tosca::{FileError, Files, Listed, MemoryFiles, Unit, path};

use crate::archive::{self, Zipped};
use crate::keys::{self, PublicKey, SigningKey};
use crate::{Digest, FileRecord, Limits, Manifest, PackageError, Release};

/// Generous for the most files that a package may have.
const LARGEST_MANIFEST: u64 = 32 << 20;
const LARGEST_SIGNATURE: u64 = 16 << 10;

/// A release whose signature holds. Each of its files is checked against the manifest when it is read.
#[derive(Clone)]
pub struct Csar {
    pub release: Arc<Release>,
    pub signer: PublicKey,
    pub bytes: Bytes,
    /// The size of its TOSCA files, unpacked.
    pub yaml_bytes: u64,
    contents: Arc<Contents>,
}

impl Csar {
    /// Checks the signature, and that the zip has just the manifest's files. It inflates none of those.
    pub fn open(bytes: Bytes, limits: &Limits) -> Result<Self, PackageError> {
        Self::read(bytes, limits, |manifest, signature| {
            PublicKey::of_signature(keys::RELEASE, manifest, signature)
        })
    }

    /// For the very bytes that have been verified before. It takes the signature's word for its key.
    pub fn reopen(bytes: Bytes, limits: &Limits) -> Result<Self, PackageError> {
        Self::read(bytes, limits, |_, signature| PublicKey::named_in(signature))
    }

    fn read(
        bytes: Bytes,
        limits: &Limits,
        signer_of: fn(&[u8], &[u8]) -> Result<PublicKey, PackageError>,
    ) -> Result<Self, PackageError> {
        limits.check_archive(bytes.len() as u64)?;
        if !archive::is_zip(&bytes) {
            return Err(PackageError::Invalid("this is not a zip archive".to_owned()));
        }
        let mut zipped = Zipped::open(bytes.clone(), limits)?;
        let mut take = |path: &str, largest: u64| match zipped.members.remove(path) {
            Some(member) if member.size <= largest => zipped.read(&member),
            Some(_) => Err(PackageError::TooLarge(format!(
                "`{path}` is larger than the limit of {largest} bytes"
            ))),
            None => {
                Err(PackageError::Invalid(format!("the archive is not signed: it has no `{path}`")))
            }
        };
        let manifest_bytes = take(Manifest::PATH, LARGEST_MANIFEST)?;
        let signature = take(Manifest::SIGNATURE_PATH, LARGEST_SIGNATURE)?;
        let signer = signer_of(&manifest_bytes, &signature)?;
        let manifest = Manifest::parse(&manifest_bytes)?;
        let contents = Arc::new(Contents { zipped, records: manifest.files.clone() });
        mismatches(contents.listing_mismatches())?;
        let yaml = contents.zipped.members.iter().filter(|(path, _)| path::is_yaml(path));
        let yaml_bytes = yaml.map(|(_, member)| member.size).sum();
        let unit =
            |origin, label: &str, entry: &str| Unit::new(origin, label, entry, contents.clone());
        Ok(Self {
            release: Arc::new(Release::new(manifest, manifest_bytes, unit)),
            signer,
            bytes,
            yaml_bytes,
            contents,
        })
    }

    /// [`open`](Self::open), and then checks every file.
    pub fn verify(bytes: Bytes, limits: &Limits) -> Result<Self, PackageError> {
        let csar = Self::open(bytes, limits)?;
        let Contents { zipped, records } = &*csar.contents;
        let pairs: Vec<_> = zipped.members.iter().zip(records.values()).collect();
        let changed = pairs.par_iter().with_min_len(32).filter_map(|((path, member), record)| {
            match zipped.digest(member) {
                Ok(digest) => (digest != record.sha256).then(|| format!("changed: {path}")),
                Err(error) => Some(format!("unreadable: {path} ({error})")),
            }
        });
        mismatches(changed.collect()).map(|()| csar)
    }

    /// The same release and key always give the same bytes.
    pub fn pack(release: &Release, key: &SigningKey) -> Result<Bytes, PackageError> {
        let failed = |error: &dyn std::fmt::Display| {
            PackageError::Invalid(format!("cannot write the archive: {error}"))
        };
        let mut files =
            MemoryFiles::copy_of(&*release.unit.files).map_err(|error| failed(&error))?;
        files.write(Manifest::PATH, release.manifest_bytes.clone());
        files.write(Manifest::SIGNATURE_PATH, key.sign(keys::RELEASE, &release.manifest_bytes)?);
        archive::zip(&files)
    }
}

fn mismatches(found: Vec<String>) -> Result<(), PackageError> {
    const SHOWN: usize = 20;
    if found.is_empty() {
        return Ok(());
    }
    let more = if found.len() > SHOWN {
        format!(", and {} more", found.len() - SHOWN)
    } else {
        String::new()
    };
    let shown = found[..found.len().min(SHOWN)].join(", ");
    Err(PackageError::Invalid(format!("the files are not those that were signed ({shown}{more})")))
}

struct Contents {
    zipped: Zipped,
    records: BTreeMap<String, FileRecord>,
}

impl Contents {
    fn listing_mismatches(&self) -> Vec<String> {
        let removed = self.records.keys().filter(|path| !self.zipped.members.contains_key(*path));
        let present =
            self.zipped.members.iter().filter_map(|(path, member)| match self.records.get(path) {
                None => Some(format!("added: {path}")),
                Some(_) if !member.is_standard => Some(format!("renamed: {path}")),
                Some(record) => (record.executable != member.executable)
                    .then(|| format!("run bit changed: {path}")),
            });
        removed.map(|path| format!("removed: {}", path.escape_debug())).chain(present).collect()
    }
}

impl Files for Contents {
    fn read(&self, path: &str) -> Result<Bytes, FileError> {
        let (member, record) =
            self.zipped.members.get(path).zip(self.records.get(path)).ok_or(FileError::Missing)?;
        let bytes =
            self.zipped.read(member).map_err(|error| FileError::Unreadable(error.to_string()))?;
        let is_intact = Digest::of(&bytes) == record.sha256;
        is_intact
            .then_some(bytes)
            .ok_or_else(|| FileError::Unreadable("it is not the file that was signed".to_owned()))
    }

    fn size(&self, path: &str) -> Option<u64> {
        self.zipped.members.get(path).map(|member| member.size)
    }

    fn locate(&self, path: &str) -> Option<String> {
        path::locate_in(&self.records, path)
    }

    fn neighbours(&self, folder: &str) -> Vec<String> {
        path::neighbours_in(&self.records, folder)
    }

    fn list(&self, path: &str) -> Result<Vec<Listed>, FileError> {
        let found =
            self.records.get_key_value(path).into_iter().chain(path::below(&self.records, path));
        Ok(found
            .map(|(path, record)| Listed { path: path.clone(), executable: record.executable })
            .collect())
    }
}
