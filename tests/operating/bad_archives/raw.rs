//! Writes archives byte by byte, since no library would write these.

use std::io::Write;

use flate2::write::{DeflateEncoder, GzEncoder};
use flate2::{Compression, Crc};

use crate::support::profiles::Entries;

const MIB: usize = 1 << 20;

#[derive(Clone, Default)]
pub struct Entry {
    pub name: String,
    /// The name before its data, if that is not the one in the directory.
    pub local_name: Option<String>,
    pub mode: u32,
    pub method: u16,
    pub flags: u16,
    pub crc: u32,
    pub size: u32,
    pub data: Vec<u8>,
    /// It has data, and the directory leaves it out.
    pub is_hidden: bool,
    /// It has no data of its own, and points at the first entry's.
    pub is_alias: bool,
}

fn crc(bytes: &[u8]) -> Crc {
    let mut crc = Crc::new();
    crc.update(bytes);
    crc
}

impl Entry {
    pub fn stored(name: &str, bytes: &[u8]) -> Self {
        let (name, size) = (name.to_owned(), bytes.len() as u32);
        Self {
            name,
            mode: 0o100_644,
            crc: crc(bytes).sum(),
            size,
            data: bytes.to_vec(),
            ..Self::default()
        }
    }

    /// One deflated block, many times over.
    pub fn zeros(name: &str, mebibytes: usize) -> Self {
        let mut encoder = DeflateEncoder::new(Vec::new(), Compression::default());
        encoder.write_all(&vec![0; MIB]).and_then(|()| encoder.flush()).unwrap();
        let (one, mut whole) = (crc(&vec![0; MIB]), Crc::new());
        (0..mebibytes).for_each(|_| whole.combine(&one));
        const LAST_BLOCK: [u8; 2] = [3, 0];
        let data = [&encoder.get_ref().repeat(mebibytes)[..], &LAST_BLOCK].concat();
        Self {
            method: 8,
            crc: whole.sum(),
            size: (mebibytes * MIB) as u32,
            data,
            ..Self::stored(name, b"")
        }
    }

    /// The fields that its two headers share.
    fn fields(&self, name: &str) -> Vec<u8> {
        let short = [20, self.flags, self.method, 0, 33].map(u16::to_le_bytes).concat();
        let long = [self.crc, self.data.len() as u32, self.size, name.len() as u32]
            .map(u32::to_le_bytes)
            .concat();
        [short, long].concat()
    }

    fn listing(&self, offset: usize) -> Vec<u8> {
        let place = [self.mode << 16, offset as u32].map(u32::to_le_bytes).concat();
        [b"PK\x01\x02\x14\x03", &self.fields(&self.name)[..], &[0; 6], &place, self.name.as_bytes()]
            .concat()
    }
}

pub fn stored(entries: Entries) -> Vec<Entry> {
    entries.iter().map(|(name, _, bytes)| Entry::stored(name, bytes)).collect()
}

pub fn zip(entries: &[Entry]) -> Vec<u8> {
    let (mut body, mut directory, mut count) = (Vec::new(), Vec::new(), 0);
    for entry in entries {
        if !entry.is_hidden {
            directory.extend(entry.listing(if entry.is_alias { 0 } else { body.len() }));
            count += 1;
        }
        if !entry.is_alias {
            let name = entry.local_name.as_ref().unwrap_or(&entry.name);
            body.extend(
                [b"PK\x03\x04", &entry.fields(name)[..], name.as_bytes(), &entry.data].concat(),
            );
        }
    }
    finish(body, &directory, count)
}

/// A directory of `count` entries, all for one empty file.
pub fn endless_directory(count: usize) -> Vec<u8> {
    let entry = Entry::stored("0000000", b"");
    let listing = entry.listing(0);
    let mut directory = Vec::new();
    for number in 0..count {
        directory.extend_from_slice(&listing[..listing.len() - entry.name.len()]);
        write!(directory, "{number:07}").unwrap();
    }
    finish(
        [b"PK\x03\x04", &entry.fields(&entry.name)[..], entry.name.as_bytes()].concat(),
        &directory,
        count,
    )
}

fn finish(mut bytes: Vec<u8>, directory: &[u8], count: usize) -> Vec<u8> {
    let (start, length) = (bytes.len() as u64, directory.len() as u64);
    bytes.extend_from_slice(directory);
    let short_count = u16::try_from(count).unwrap_or_else(|_| {
        let sizes = [0, count as u64, count as u64, length, start].map(u64::to_le_bytes).concat();
        bytes.extend([&b"PK\x06\x06"[..], &44_u64.to_le_bytes(), &[45, 0, 45, 0], &sizes].concat());
        bytes.extend(
            [&b"PK\x06\x07\0\0\0\0"[..], &(start + length).to_le_bytes(), &[1, 0, 0, 0]].concat(),
        );
        u16::MAX
    });
    let counts = [0, 0, short_count, short_count].map(u16::to_le_bytes).concat();
    let place = [length as u32, start as u32].map(u32::to_le_bytes).concat();
    bytes.extend([b"PK\x05\x06", &counts[..], &place, &[0, 0]].concat());
    bytes
}

pub fn tar_header(name: &str, kind: tar::EntryType, size: u64) -> Vec<u8> {
    let mut header = tar::Header::new_gnu();
    header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
    header.set_entry_type(kind);
    header.set_size(size);
    header.set_cksum();
    header.as_bytes().to_vec()
}

/// `start` and then many zeros, gzipped.
pub fn gzip_with_zeros(start: &[u8], mebibytes: usize) -> Vec<u8> {
    let gzip = |bytes: &[u8]| {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
        encoder.write_all(bytes).and_then(|()| encoder.finish()).unwrap()
    };
    [gzip(start), gzip(&vec![0; MIB]).repeat(mebibytes)].concat()
}
