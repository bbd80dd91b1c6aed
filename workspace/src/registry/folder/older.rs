//! Reads the folder of an earlier toscapkg: the archives, and an unsigned `mirror.json` that lists them.

use std::collections::BTreeMap;
use std::path::Path;

use package::mirror::MirrorRecord;
use package::{Csar, Limits, ReleaseId};

use super::Folder;
use crate::registry::index::{Index, stored_archive_path};
use crate::{Error, IoContext, Result};

pub const PATH: &str = "mirror.json";
const FORMAT: u64 = 1;

#[derive(serde::Deserialize)]
struct Listed {
    releases: Vec<MirrorRecord>,
}

/// The index that such a folder would have, in memory. `None` if it is no such folder.
pub fn open_older(path: &Path) -> Result<Option<Index>> {
    if !path.join(PATH).is_file() {
        return Ok(None);
    }
    let mut folder = Folder::rehearse(path, Limits::default())?;
    folder.list_changed().map(|()| Some(folder.index))
}

impl Folder {
    /// Whatever it lists stays, even if today's rules would refuse it.
    pub(super) fn adopt_older(&mut self) -> Result {
        let file = self.path.join(PATH);
        let bytes = std::fs::read(&file).cannot("read", &file)?;
        let Listed { releases } = package::parse_versioned("the mirror folder", &bytes, FORMAT)?;
        let mut waiting: BTreeMap<ReleaseId, MirrorRecord> =
            releases.into_iter().map(|record| (record.id.clone(), record)).collect();
        let mut started: Vec<MirrorRecord> = Vec::new();
        while let Some(record) = started.pop().or_else(|| Some(waiting.pop_first()?.1)) {
            match record.dependencies.iter().find_map(|id| waiting.remove(id)) {
                Some(dependency) => started.extend([record, dependency]),
                None => self.adopt(&record).map_err(|error| {
                    let error = error.about(&record.id).about(self.path.display());
                    error.hint("run `toscapkg mirror --to DIR` again with a new folder")
                })?,
            }
        }
        Ok(())
    }

    fn adopt(&mut self, source: &MirrorRecord) -> Result {
        source.check_chain()?;
        let path = self.path.join(stored_archive_path(&self.path, &source.id));
        let bytes = std::fs::read(&path).cannot("read", &path)?;
        let csar = Csar::verify(bytes.into(), &Limits::for_stored())?;
        if !source.describes(&csar) {
            return Err(Error::input(format!("its archive is not the one that {PATH} lists")));
        }
        let record = self.mirrored(source, &csar)?;
        self.insert(&record, &csar)
    }
}
