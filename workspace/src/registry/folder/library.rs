//! Opens a folder's archives, and loads releases with what they import.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use package::resolve::{BundleChoice, Planned};
use package::{Closure, Csar, Limits, PackageKind, Processor, Release, ReleaseId, ReleaseInfo};
use tosca::{LoadOptions, Program, Unit};

use super::Folder;
use crate::{Result, lock};

/// Of the archives that stay open. Their parsed files take some tens of times more.
const MOST_BYTES: u64 = 16 << 20;

/// A release, and the unit that shares its parsed files between programs.
type Opened = (Arc<Release>, Arc<Unit>);

#[derive(Default)]
pub struct Library {
    /// With the size of their archives.
    open: Mutex<(HashMap<ReleaseId, Opened>, u64)>,
    /// What a rehearsal has taken in, and so is on no disk.
    pub unwritten: HashMap<ReleaseId, Arc<Release>>,
}

impl Folder {
    fn open_release(&self, info: &ReleaseInfo) -> Result<Opened> {
        let id = info.id();
        if let Some(opened) = lock(&self.library.open).0.get(&id) {
            return Ok(opened.clone());
        }
        let release = match self.library.unwritten.get(&id) {
            Some(release) => release.clone(),
            None => Csar::open(self.index.archive(info)?, &Limits::for_stored())?.release,
        };
        let (unit, mut open) = (Arc::new(release.unit.as_stored()), lock(&self.library.open));
        if open.1 > MOST_BYTES {
            *open = Default::default();
        }
        open.1 += info.size;
        Ok(open.0.entry(id).or_insert((release, unit)).clone())
    }

    pub(super) fn stored(&self, info: &ReleaseInfo) -> Result<Arc<Release>> {
        Ok(self.open_release(info)?.0)
    }

    /// The bundles among `others` become further roots.
    pub(super) fn load_unit<'o>(
        &self,
        root: &Arc<Unit>,
        others: impl IntoIterator<Item = &'o Arc<ReleaseInfo>>,
        limits: tosca::Limits,
    ) -> Result<Program> {
        let (mut units, mut bundles) = (vec![root.clone()], Vec::new());
        for other in others {
            let unit = self.open_release(other)?.1;
            bundles.extend((other.kind == PackageKind::Bundle).then(|| unit.clone()));
            units.push(unit);
        }
        let options = LoadOptions { limits, processor: None };
        Ok(Program::load(root, &bundles, &Closure::from_iter(units), &options))
    }

    /// A stored release among `closure`.
    pub(super) fn load_among<'c>(
        &self,
        root: &ReleaseInfo,
        closure: impl IntoIterator<Item = &'c Arc<ReleaseInfo>>,
    ) -> Result<(Arc<Release>, Program)> {
        let (release, unit) = self.open_release(root)?;
        let others = closure.into_iter().filter(|other| other.digest != root.digest);
        let limits = tosca::Limits { yaml_entries: usize::MAX, ..self.limits.language };
        Ok((release, self.load_unit(&unit, others, limits)?))
    }

    /// With the bundles of `processor`, or else only those that it requires.
    pub(super) fn closure(
        &self,
        root: &Arc<ReleaseInfo>,
        processor: Option<&Processor>,
    ) -> Result<Vec<Planned>> {
        let choice = BundleChoice { processor, ..BundleChoice::default() };
        self.index.closure(std::slice::from_ref(root), choice)
    }

    /// A stored release with its imports.
    pub(super) fn load(&self, root: &Arc<ReleaseInfo>) -> Result<(Arc<Release>, Program)> {
        self.load_among(root, self.closure(root, None)?.iter().map(|planned| &planned.release))
    }
}
