//! Which files lead to which, through imports of any depth.

use fixedbitset::FixedBitSet;

use super::{FileId, Imported, Program};

impl Program {
    /// Tells whether a file is among `targets`, or imports one at any depth.
    pub(crate) fn leading_to(&self, mut targets: Vec<FileId>) -> impl Fn(FileId) -> bool + use<> {
        let mut importers = vec![Vec::new(); self.files.len()];
        for file in self.files() {
            let imported = self.file(file).imports.iter().filter_map(Imported::file);
            imported.for_each(|target| importers[target.0].push(file));
        }
        let mut found = FixedBitSet::with_capacity(self.files.len());
        while let Some(file) = targets.pop() {
            if !found.put(file.0) {
                targets.append(&mut importers[file.0]);
            }
        }
        move |file| found.contains(file.0)
    }
}
