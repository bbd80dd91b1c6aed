//! Reads a tar as a stream, and holds no more of it than the limits allow.

use std::cell::Cell;
use std::io::Read;

use tosca::{Blob, MemoryFiles};

use super::{Listing, damaged, not_a_file};
use crate::{Limits, PackageError};

/// A stream that ends when its allowance is used up.
struct Metered<'a, R> {
    stream: R,
    allowance: &'a Cell<u64>,
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let length = self.stream.by_ref().take(self.allowance.get()).read(buffer)?;
        self.allowance.update(|left| left - length as u64);
        Ok(length)
    }
}

pub fn untar(stream: impl Read, limits: &Limits) -> Result<MemoryFiles, PackageError> {
    // The reader buffers long names itself, so all that is not a file's content has a cap of its own.
    let header_bytes = (limits.files as u64).saturating_mul(4096).saturating_add(1 << 20);
    let allowance = Cell::new(header_bytes);
    let files = read_tar(Metered { stream, allowance: &allowance }, &allowance, limits);
    if allowance.get() == 0 {
        return Err(PackageError::TooLarge(format!(
            "the archive's headers are larger than the limit of {header_bytes} bytes"
        )));
    }
    files
}

fn read_tar(
    stream: impl Read,
    allowance: &Cell<u64>,
    limits: &Limits,
) -> Result<MemoryFiles, PackageError> {
    let mut archive = tar::Archive::new(stream);
    let mut listing = Listing::new(limits);
    let mut files = MemoryFiles::default();
    for entry in archive.entries().map_err(damaged)? {
        let mut entry = entry.map_err(damaged)?;
        let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        match entry.header().entry_type() {
            tar::EntryType::Regular | tar::EntryType::Continuous => {}
            // tar stores a file that has two names once, and then links to it. Each copy counts.
            tar::EntryType::Link => {
                let target = entry.link_name_bytes().unwrap_or_default();
                let target = tosca::path::join("", &String::from_utf8_lossy(&target));
                let blob = files.0.get(&target).cloned().ok_or_else(|| not_a_file(&name))?;
                files.0.insert(listing.add(&name, blob.bytes.len() as u64)?, blob);
                continue;
            }
            tar::EntryType::Directory | tar::EntryType::XGlobalHeader => continue,
            _ => return Err(not_a_file(&name)),
        }
        let path = listing.add(&name, entry.size())?;
        allowance.update(|left| left.saturating_add(entry.size()));
        let mut bytes = Vec::new();
        if entry.read_to_end(&mut bytes).map_err(damaged)? as u64 != entry.size() {
            return Err(damaged(format!("it ends within `{path}`")));
        }
        let executable = entry.header().mode().is_ok_and(|mode| mode & 0o100 != 0);
        files.0.insert(path, Blob { bytes: bytes.into(), executable });
    }
    listing.finish().map(|()| files)
}
