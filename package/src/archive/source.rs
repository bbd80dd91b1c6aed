//! An archive's bytes, in memory or in a file, for any number of readers at once.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::Arc;

use bytes::Bytes;

#[derive(Clone)]
enum Backing {
    Memory(Bytes),
    File(Arc<File>),
}

/// Each clone reads from a position of its own.
#[derive(Clone)]
pub struct Source {
    backing: Backing,
    size: u64,
    position: u64,
}

impl From<Bytes> for Source {
    fn from(bytes: Bytes) -> Self {
        Self { size: bytes.len() as u64, backing: Backing::Memory(bytes), position: 0 }
    }
}

impl Source {
    /// The file must not change while it is read.
    pub fn file(file: File) -> io::Result<Self> {
        Ok(Self { size: file.metadata()?.len(), backing: Backing::File(file.into()), position: 0 })
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn in_memory(&self) -> Option<&Bytes> {
        match &self.backing {
            Backing::Memory(bytes) => Some(bytes),
            Backing::File(_) => None,
        }
    }

    /// Up to `length` bytes from `start` on.
    pub fn range(&self, start: u64, length: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(length.min(self.size.saturating_sub(start)) as usize);
        self.starting_at(start).take(length).read_to_end(&mut bytes).map(|_| bytes)
    }

    pub fn starting_at(&self, position: u64) -> Self {
        Self { position, ..self.clone() }
    }
}

impl Read for Source {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = match &self.backing {
            Backing::Memory(bytes) => {
                (&bytes[self.position.min(self.size) as usize..]).read(buffer)
            }
            #[cfg(unix)]
            Backing::File(file) => {
                std::os::unix::fs::FileExt::read_at(&**file, buffer, self.position)
            }
            #[cfg(windows)]
            Backing::File(file) => {
                std::os::windows::fs::FileExt::seek_read(&**file, buffer, self.position)
            }
        }?;
        self.position += length as u64;
        Ok(length)
    }
}

impl Seek for Source {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(offset) => self.size.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
