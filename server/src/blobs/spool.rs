//! Receives an archive: in memory if it is small, and else in a file that has no name.

use std::io;
use std::path::PathBuf;

use bytes::Bytes;
use package::archive::Source;
use tokio::io::AsyncWriteExt;

/// The largest archive that is held in memory.
pub const SMALL: u64 = 128 << 10;

pub struct Spool {
    folder: PathBuf,
    start: Vec<u8>,
    file: Option<tokio::fs::File>,
    size: u64,
}

impl Spool {
    pub(super) fn new(folder: PathBuf) -> Self {
        Self { folder, start: Vec::new(), file: None, size: 0 }
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    pub async fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.size += bytes.len() as u64;
        if self.size <= SMALL {
            self.start.extend_from_slice(bytes);
            return Ok(());
        }
        let file = match &mut self.file {
            Some(file) => file,
            None => {
                let file = self.file.insert(tempfile::tempfile_in(&self.folder)?.into());
                file.write_all(&std::mem::take(&mut self.start)).await?;
                file
            }
        };
        file.write_all(bytes).await
    }

    pub async fn finish(self) -> io::Result<Source> {
        let Some(mut file) = self.file else { return Ok(Bytes::from(self.start).into()) };
        file.flush().await?;
        Source::file(file.into_std().await)
    }
}
