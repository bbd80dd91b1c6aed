//! A zip that every reader would read alike, whose files are inflated only when asked for.

use std::collections::BTreeMap;
use std::io::{self, BufReader, Read};

use bytes::Bytes;
use memchr::memmem;
use tosca::{Blob, MemoryFiles};
use zip::{CompressionMethod, ZipArchive};

use super::{Listing, Source, damaged, not_a_file};
use crate::{Digest, Limits, PackageError};

pub struct Member {
    index: usize,
    pub size: u64,
    pub executable: bool,
    /// The zip spells its path in the standard way, with no `\` or `./`.
    pub is_standard: bool,
}

pub struct Zipped {
    source: Source,
    archive: ZipArchive<Source>,
    pub members: BTreeMap<String, Member>,
}

fn ambiguous(reason: &str) -> PackageError {
    PackageError::Invalid(format!("two programs could read this zip differently: {reason}"))
}

/// The most entries that any Zip64 end record announces. Without one, a zip has under 65,536.
fn announced_entries(zip: &Source) -> io::Result<usize> {
    const LONGEST_END: u64 = 66 << 10;
    const WINDOW: u64 = 1 << 20;
    const COUNTS: [usize; 2] = [24, 32];
    const RECORD: u64 = 40;
    let end = zip.range(zip.size().saturating_sub(LONGEST_END), LONGEST_END)?;
    if memmem::find(&end, b"PK\x06\x07").is_none() {
        return Ok(0);
    }
    let mut most = 0;
    for start in (0..zip.size()).step_by(WINDOW as usize) {
        let window = zip.range(start, WINDOW + RECORD)?;
        let records = memmem::find_iter(&window, b"PK\x06\x06");
        let fields = records.flat_map(|record| COUNTS.map(|field| record + field));
        let counts =
            fields.filter_map(|at| Some(u64::from_le_bytes(*window.get(at..)?.first_chunk()?)));
        // A count that the zip has no room for is some file's content, which only looks like a record.
        most = counts.filter(|count| *count < zip.size()).fold(most, u64::max);
    }
    Ok(usize::try_from(most).unwrap_or(usize::MAX))
}

impl Zipped {
    pub fn open(source: Source, limits: &Limits) -> Result<Self, PackageError> {
        // The reader holds the whole directory in memory before it tells how long that is.
        limits.check_contents(announced_entries(&source).map_err(damaged)? / 2, 0)?;
        let mut archive = ZipArchive::new(source.clone()).map_err(damaged)?;
        // Folder entries are not counted as files, but they too must have a bound.
        limits.check_contents(archive.len() / 2, 0)?;
        if archive.has_duplicate_names() {
            return Err(ambiguous("a name is in it twice"));
        }
        let mut listing = Listing::new(limits);
        let mut members = BTreeMap::new();
        for index in 0..archive.len() {
            let entry = archive.by_index_data(index).map_err(damaged)?;
            // Most tools write UTF-8 names, and many do not set the flag that says so.
            let name = match std::str::from_utf8(entry.name_raw()) {
                Ok(name) => name.to_owned(),
                Err(_) => entry.name().map_err(damaged)?.into_owned(),
            };
            let mode = entry.unix_mode().unwrap_or_default();
            if name.ends_with(['/', '\\']) && entry.size() == 0 {
                let is_safe = !name.starts_with(['/', '\\'])
                    && name.split(['/', '\\']).all(|segment| segment != "..");
                if is_safe {
                    continue;
                }
            } else if !matches!(mode & 0o170_000, 0 | 0o100_000) {
                return Err(not_a_file(&name));
            }
            let path = listing.add(&name, entry.size())?;
            let member = Member {
                index,
                size: entry.size(),
                executable: mode & 0o100 != 0,
                is_standard: path == name,
            };
            members.insert(path, member);
        }
        listing.finish()?;
        if archive.offset() != 0 {
            return Err(ambiguous("other data stands before it"));
        }
        archive.validate_header_consistency().map_err(|error| ambiguous(&error.to_string()))?;
        if archive.has_overlapping_entries().map_err(damaged)? {
            return Err(ambiguous("its entries overlap"));
        }
        Ok(Self { source, archive, members })
    }

    /// Gives `consume` the member's bytes, and no more of them than the zip declares.
    fn stream<T>(
        &self,
        member: &Member,
        consume: impl FnOnce(&mut dyn Read) -> std::io::Result<T>,
    ) -> Result<T, PackageError> {
        let mut archive = self.archive.clone();
        let mut capped = archive.by_index(member.index).map_err(damaged)?.take(member.size + 1);
        let result = consume(&mut capped).map_err(damaged)?;
        if capped.limit() == 1 {
            Ok(result)
        } else {
            Err(damaged("a file's size is not the one that the zip declares"))
        }
    }

    /// Inflates the member as it is read, and checks nothing of it. It also gives where in the member it
    /// starts: at `wanted`, or at 0 if the member is deflated.
    pub fn reader(
        &self,
        member: &Member,
        wanted: u64,
    ) -> Result<(u64, Box<dyn Read + Send>), PackageError> {
        let mut archive = self.archive.clone();
        let entry = archive.by_index_raw(member.index).map_err(damaged)?;
        let start = entry.data_start().ok_or_else(|| damaged("a file has no start"))?;
        let size = entry.compressed_size();
        let packed = |from| BufReader::new(self.source.starting_at(start + from).take(size - from));
        Ok(match entry.compression() {
            CompressionMethod::Stored if wanted <= size => (wanted, Box::new(packed(wanted))),
            CompressionMethod::Stored => return Err(damaged("a file is cut short")),
            _ => (0, Box::new(flate2::bufread::DeflateDecoder::new(packed(0)).take(member.size))),
        })
    }

    /// About how much memory the zip's directory takes.
    pub fn weight(&self) -> u64 {
        self.archive.central_directory_start().abs_diff(self.source.size()) * 4
            + 400 * self.archive.len() as u64
    }

    pub fn read(&self, member: &Member) -> Result<Bytes, PackageError> {
        let mut bytes = Vec::with_capacity(usize::try_from(member.size).unwrap_or_default());
        self.stream(member, |reader| reader.read_to_end(&mut bytes)).map(|_| bytes.into())
    }

    pub fn digest(&self, member: &Member) -> Result<Digest, PackageError> {
        self.stream(member, |reader| Digest::of_reader(reader))
    }

    pub(super) fn unpack(&self) -> Result<MemoryFiles, PackageError> {
        let blob = |member: &Member| {
            self.read(member).map(|bytes| Blob { bytes, executable: member.executable })
        };
        self.members
            .iter()
            .map(|(path, member)| Ok((path.clone(), blob(member)?)))
            .collect::<Result<_, _>>()
            .map(MemoryFiles)
    }
}
