//! Several files as one source, whose roots they all are.

use std::path::Path;
use std::sync::Arc;

use package::Limits;
use tosca::gather::Scope;
use tosca::{Origin, Unit};

use super::Source;
use super::disk::Disk;

impl Source {
    /// Whether it is a file with no name, and with nothing beside it that a check would look at.
    pub(crate) fn is_plain_file(&self) -> bool {
        let has_more = self.is_generated || !self.others.is_empty() || !self.unit.others.is_empty();
        self.scope == Scope::Named && self.fault.is_none() && !has_more && self.name().is_none()
    }

    /// The highest folder that its label names, with that folder's label.
    pub(crate) fn anchor(&self) -> Option<(&Path, &str)> {
        let levels = self.unit.real_folders;
        Some((self.folder.as_ref()?.ancestors().nth(levels)?, self.unit.label_above(levels)))
    }

    /// `group` has plain files, of one folder or one anchor.
    pub(crate) fn joined(group: &[&Self], limits: &Limits) -> Self {
        let (first, own) = (group[0], &group[0].unit);
        let holds_all = |levels: &usize| {
            group.iter().all(|each| each.unit.label.starts_with(own.label_above(*levels)))
        };
        let levels = (0..own.real_folders).find(holds_all).unwrap_or(own.real_folders);
        let label = own.label_above(levels);
        let folder = first.folder.as_ref().and_then(|folder| folder.ancestors().nth(levels));
        let mut unit = match folder.filter(|_| group.iter().any(|it| it.unit.label != own.label)) {
            Some(folder) => {
                let disk = Arc::new(Disk::new(folder.to_owned(), Vec::new(), limits));
                let mut unit = Unit::new(Origin::Sources, label, "", disk);
                unit.real_folders = own.real_folders - levels;
                unit.shared = own.shared.as_ref().map(|shared| shared.within(folder));
                unit
            }
            None => own.with_documents(Vec::new()),
        };
        let path = |each: &&Self| each.label().strip_prefix(label).map(str::to_owned);
        let mut paths = group.iter().filter_map(path);
        unit.entry = paths.next().unwrap_or_default();
        unit.others = paths.collect();
        let folder = folder.map(Path::to_owned);
        Self { scope: Scope::Named, folder, ..Self::new(Arc::new(unit), limits) }
    }
}
