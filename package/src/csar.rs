//! The signed zip that carries a release.

use std::collections::BTreeMap;
use std::io::Read;
use std::sync::Arc;

use bytes::Bytes;
use rayon::prelude::*;
use tosca::{FileError, Files, Listed, MemoryFiles, Unit, path};

use crate::archive::{self, Source, Zipped};
use crate::keys::{self, PublicKey, SigningKey};
use crate::{Digest, FileRecord, Limits, Manifest, PackageError, Release};

/// Generous for the most files that a package may have.
const LARGEST_MANIFEST: u64 = 32 << 20;
const LARGEST_SIGNATURE: u64 = 16 << 10;

/// A release whose signature holds. Each of its files is checked against the manifest when it is read.
///
/// A client has its bytes in memory. A registry has a [`Source`], which may be a file.
#[derive(Clone)]
pub struct Csar<B = Bytes> {
    pub release: Arc<Release>,
    pub signer: PublicKey,
    pub bytes: B,
    contents: Arc<Contents>,
}

/// How far an archive is believed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Trust {
    None,
    /// These very bytes were verified before, so the signature's word is taken for its key.
    VerifiedBefore,
}

impl Csar {
    /// Checks the signature, and that the zip has just the manifest's files. It inflates none of those.
    pub fn open(bytes: Bytes, limits: &Limits) -> Result<Self, PackageError> {
        Self::read(bytes, limits, Trust::None, u64::MAX)
    }

    /// [`open`](Self::open), and then checks every file.
    pub fn verify(bytes: Bytes, limits: &Limits) -> Result<Self, PackageError> {
        let csar = Self::open(bytes, limits)?;
        csar.verify_files().map(|()| csar)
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

/// For a registry, which reads no file whole that is much larger than YAML may be.
impl Csar<Source> {
    /// As [`Csar::open`].
    pub fn open_source(source: Source, limits: &Limits) -> Result<Self, PackageError> {
        Self::read(source, limits, Trust::None, largest_read(limits))
    }

    /// For the very bytes that were accepted before, perhaps under higher limits.
    pub fn reopen(source: Source, limits: &Limits) -> Result<Self, PackageError> {
        Self::read(source, &Limits::for_stored(), Trust::VerifiedBefore, largest_read(limits))
    }

    /// A file of any size, piece by piece. It is not held against the manifest.
    /// It also gives where in the file the reader starts, which is `wanted` or before.
    pub fn reader(
        &self,
        path: &str,
        wanted: u64,
    ) -> Result<(u64, Box<dyn Read + Send>), PackageError> {
        let zipped = &self.contents.zipped;
        let missing = || PackageError::Invalid(format!("no file `{}`", path.escape_debug()));
        zipped.reader(zipped.members.get(path).ok_or_else(missing)?, wanted)
    }

    /// Each file's path and size.
    pub fn sizes(&self) -> impl Iterator<Item = (&str, u64)> {
        self.contents.zipped.members.iter().map(|(path, member)| (path.as_str(), member.size))
    }

    /// About how much memory it takes, with none of its files parsed.
    pub fn weight(&self) -> u64 {
        let in_memory = self.bytes.in_memory().map_or(0, Bytes::len);
        2000 + (in_memory + 6 * self.release.manifest_bytes.len()) as u64
            + self.contents.zipped.weight()
    }
}

fn largest_read(limits: &Limits) -> u64 {
    (limits.language.yaml_bytes as u64).max(32 << 20)
}

impl<B: Clone + Into<Source>> Csar<B> {
    fn read(
        bytes: B,
        limits: &Limits,
        trust: Trust,
        largest_read: u64,
    ) -> Result<Self, PackageError> {
        let source: Source = bytes.clone().into();
        limits.check_archive(source.size())?;
        if !source.range(0, 4).is_ok_and(|start| archive::is_zip(&start)) {
            return Err(PackageError::Invalid("this is not a zip archive".to_owned()));
        }
        // A manifest lists the dependencies, and the paths that the zip has twice. More is padding.
        let largest_manifest = match trust {
            Trust::None => LARGEST_MANIFEST.min((512 << 10) + 2 * source.size()),
            Trust::VerifiedBefore => LARGEST_MANIFEST,
        };
        let mut zipped = Zipped::open(source, limits)?;
        let mut take = |path: &str, largest: u64| match zipped.members.remove(path) {
            Some(member) if member.size <= largest => zipped.read(&member),
            Some(_) => Err(PackageError::TooLarge(format!(
                "`{path}` is larger than the limit of {largest} bytes"
            ))),
            None => {
                Err(PackageError::Invalid(format!("the archive is not signed: it has no `{path}`")))
            }
        };
        let manifest_bytes = take(Manifest::PATH, largest_manifest)?;
        let signature = take(Manifest::SIGNATURE_PATH, LARGEST_SIGNATURE)?;
        let signer = match trust {
            Trust::None => PublicKey::of_signature(keys::RELEASE, &manifest_bytes, &signature),
            Trust::VerifiedBefore => PublicKey::named_in(&signature),
        }?;
        let manifest = Manifest::parse(&manifest_bytes)?;
        let contents = Arc::new(Contents { zipped, records: manifest.files.clone(), largest_read });
        mismatches(contents.listing_mismatches())?;
        let unit =
            |origin, label: &str, entry: &str| Unit::new(origin, label, entry, contents.clone());
        let release = Arc::new(Release::new(manifest, manifest_bytes, unit));
        Ok(Self { release, signer, bytes, contents })
    }

    /// Holds every file against the manifest.
    pub fn verify_files(&self) -> Result<(), PackageError> {
        let Contents { zipped, records, .. } = &*self.contents;
        let pairs: Vec<_> = zipped.members.iter().zip(records.values()).collect();
        let changed = pairs.par_iter().with_min_len(32).filter_map(|((path, member), record)| {
            match zipped.digest(member) {
                Ok(digest) => (digest != record.sha256).then(|| format!("changed: {path}")),
                Err(error) => Some(format!("unreadable: {path} ({error})")),
            }
        });
        mismatches(changed.collect())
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
    /// The largest file that is read into memory whole.
    largest_read: u64,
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
        if member.size > self.largest_read {
            let limit = self.largest_read;
            return Err(FileError::Unreadable(format!("it is past the limit of {limit} bytes")));
        }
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
