//! Lets `site` look releases up in a folder, and writes the pages that it makes.

use std::sync::Arc;

use package::family::Family;
use package::{PackageName, Release, ReleaseId, ReleaseInfo};
use tosca::Program;

use super::Folder;
use super::disk::Disk;
use crate::{Error, Result};

impl site::Hosted for Folder {
    type Error = Error;

    fn family(&self, name: &PackageName) -> Result<Arc<Family>> {
        self.index.family(name)
    }

    fn dependents(&self, id: &ReleaseId, most: usize) -> Result<Vec<ReleaseId>> {
        self.index.dependents(id, most)
    }

    fn load(
        &self,
        root: &ReleaseInfo,
        closure: &[Arc<ReleaseInfo>],
    ) -> Result<(Arc<Release>, Program)> {
        self.load_among(root, closure)
    }

    fn read(&self, path: &str) -> Option<Vec<u8>> {
        std::fs::read(self.path.join(path)).ok()
    }
}

impl Folder {
    pub(super) fn write_pages(&self, disk: &Disk, changed: &[ReleaseId]) -> Result {
        site::static_registry(self.public_url(), self, changed, &|path, bytes| {
            disk.write(path, bytes)
        })
    }
}
