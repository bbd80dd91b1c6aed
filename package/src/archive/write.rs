use std::io::Cursor;

use bytes::Bytes;
use flate2::Compression;
use flate2::bufread::DeflateEncoder;
use rayon::prelude::*;
use tosca::{Blob, MemoryFiles, path};
use zip::write::{PreparedZipFile, SimpleFileOptions};
use zip::{CompressionMethod, DateTime, System, ZipWriter};

use crate::PackageError;

const LEVEL: u8 = 2;

fn is_worth_deflating(path: &str, bytes: &[u8]) -> bool {
    const PACKED_ALREADY: [&str; 12] =
        ["png", "jpg", "jpeg", "gif", "webp", "zip", "csar", "jar", "gz", "tgz", "xz", "zst"];
    // Setting up to deflate, and later to inflate, costs more than so few bytes do.
    const TINY: usize = 640;
    const LARGE: usize = 2 << 20;
    bytes.len() > TINY
        && !PACKED_ALREADY.contains(&path::extension(path).as_str())
        && (bytes.len() < LARGE || samples_shrink(bytes))
}

/// Deflating what is packed already, such as a disk image, is slow and gains nothing.
fn samples_shrink(bytes: &[u8]) -> bool {
    const SAMPLES: usize = 64;
    const SAMPLE_BYTES: usize = 4 << 10;
    let parts = bytes.chunks(bytes.len().div_ceil(SAMPLES));
    let samples: Vec<u8> = parts.flat_map(|part| part.iter().take(SAMPLE_BYTES)).copied().collect();
    let mut deflated = DeflateEncoder::new(&samples[..], Compression::new(LEVEL.into()));
    let size = std::io::copy(&mut deflated, &mut std::io::sink()).unwrap_or_default();
    size * 100 < samples.len() as u64 * 99
}

/// A zip with no time or host in it, so that the same files give the same bytes.
pub fn zip(files: &MemoryFiles) -> Result<Bytes, PackageError> {
    const WORTH_THREADS: usize = 64 << 10;
    let files: Vec<_> = files.0.iter().collect();
    let compress = |(path, blob): &(&String, &Blob)| {
        let options = SimpleFileOptions::DEFAULT
            .last_modified_time(DateTime::DEFAULT)
            .system(System::Unix)
            .unix_permissions(if blob.executable { 0o755 } else { 0o644 });
        let options = if is_worth_deflating(path, &blob.bytes) {
            options
                .compression_method(CompressionMethod::Deflated)
                .compression_level(Some(LEVEL.into()))
        } else {
            options.compression_method(CompressionMethod::Stored)
        };
        PreparedZipFile::from_data(path, options, &blob.bytes)
    };
    let bytes: usize = files.iter().map(|(_, blob)| blob.bytes.len()).sum();
    let compressed: Result<_, _> = if bytes < WORTH_THREADS {
        files.iter().map(compress).collect()
    } else {
        files.par_iter().with_max_len(1).map(compress).collect()
    };
    let write = |compressed: Vec<_>| {
        let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
        writer.add_prepared_files(compressed)?;
        writer.finish()
    };
    let archive = compressed
        .and_then(write)
        .map_err(|error| PackageError::Invalid(format!("cannot write the archive: {error}")))?;
    Ok(archive.into_inner().into())
}
