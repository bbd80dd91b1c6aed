//! Reads archives as people make them: zip, tar or tar.gz, told apart by content.

mod listing;
mod source;
mod tarred;
mod write;
mod zipped;

use bytes::Bytes;
pub use listing::Listing;
pub use source::Source;
use tarred::untar;
use tosca::{MemoryFiles, path};
pub use write::zip;
pub(crate) use zipped::Zipped;

use crate::{Limits, PackageError};

fn damaged(error: impl std::fmt::Display) -> PackageError {
    PackageError::Invalid(format!("the archive is damaged: {error}"))
}

fn not_a_file(name: &str) -> PackageError {
    PackageError::Invalid(format!(
        "`{}` is a link or a device, and a package holds only files",
        name.escape_debug()
    ))
}

pub fn is_zip(start: &[u8]) -> bool {
    start.starts_with(b"PK\x03\x04") || start.starts_with(b"PK\x05\x06")
}

fn is_gzip(start: &[u8]) -> bool {
    start.starts_with(&[0x1f, 0x8b])
}

/// Whether a file that starts with these 512 bytes is an archive.
pub fn is_archive(start: &[u8]) -> bool {
    is_zip(start) || is_gzip(start) || start.get(257..262) == Some(b"ustar")
}

/// Whether the archive claims to be a signed release, which it must then prove.
pub fn is_signed(bytes: &Bytes, limits: &Limits) -> bool {
    is_zip(bytes)
        && Zipped::open(bytes.clone().into(), limits)
            .is_ok_and(|zipped| zipped.members.contains_key(crate::Manifest::PATH))
}

/// What desktops add to a folder or archive unasked.
pub fn is_litter(path: &str) -> bool {
    let name = path::file_name(path);
    path.split('/').any(|segment| segment == "__MACOSX")
        || name.starts_with("._")
        || [".DS_Store", "Thumbs.db", "desktop.ini"]
            .iter()
            .any(|litter| name.eq_ignore_ascii_case(litter))
}

/// The archive's files, without desktop litter and without a folder that wraps them all.
pub fn unpack(bytes: &Bytes, limits: &Limits) -> Result<MemoryFiles, PackageError> {
    limits.check_archive(bytes.len() as u64)?;
    let mut files = if is_zip(bytes) {
        Zipped::open(bytes.clone().into(), limits)?.unpack()?
    } else if is_gzip(bytes) {
        untar(flate2::read::MultiGzDecoder::new(&bytes[..]), limits)?
    } else {
        untar(&bytes[..], limits)?
    };
    files.0.retain(|path, _| !is_litter(path));
    while let Some(wrapper) = wrapper(&files) {
        files.0 =
            files.0.into_iter().map(|(path, blob)| (path[wrapper..].to_owned(), blob)).collect();
    }
    Ok(files)
}

/// The length of the first folder, with its slash, if every file is in it.
fn wrapper(files: &MemoryFiles) -> Option<usize> {
    let (first, _) = files.0.first_key_value()?;
    let folder = &first[..=first.find('/')?];
    files.0.keys().all(|path| path.starts_with(folder)).then_some(folder.len())
}
