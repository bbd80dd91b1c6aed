//! Assembles the files of a linked tree, or of linked packages.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::budget::Budget;
use super::layout::{BundleFolders, Layout, Placement};
use super::render::Rendered;
use super::{Choice, Linker};
use crate::program::Imported;
use crate::split::describes_package;
use crate::{Code, Dialect, Fault, FileError, FileId, MemoryFiles, Report, UnitId, path};

/// One package of the `csars` layout.
pub struct LinkedPackage {
    pub unit: UnitId,
    pub entry: String,
    pub dialect: Dialect,
    pub files: MemoryFiles,
}

/// The `tree` or `flat` layout, which needs no registry.
pub struct LinkedFolder {
    pub files: MemoryFiles,
    pub entry: String,
    /// The substitution templates.
    pub others: Vec<String>,
}

impl Linker<'_> {
    /// One file, with each import and artifact path as an absolute URL under `base`.
    pub fn served_file(&self, file: FileId, base: &str) -> Result<String, Report> {
        let layout = self.layout(Placement::Urls { base });
        Ok(self.render(file, &layout, &mut FxHashMap::default())?.text(self.program))
    }

    pub fn tree(&self) -> Result<LinkedFolder, Report> {
        Ok(self.rendered_tree()?.0)
    }

    pub(super) fn rendered_tree(&self) -> Result<(LinkedFolder, Vec<Rendered>), Report> {
        let mut tree = MemoryFiles::default();
        let (units, rendered) = self.linked_units(Placement::Tree)?;
        for (unit, mut files) in units {
            let folder = self.folder(unit);
            self.link_shipped(unit, &mut files);
            // Only the tree as a whole is a package.
            for (path, blob) in files.0.into_iter().filter(|(path, _)| !is_packaging(path)) {
                if tree.0.insert(format!("{folder}{path}"), blob).is_some() {
                    return Err(self.written_twice(&format!("{folder}{path}")));
                }
            }
        }
        let entry = self.tree_path(self.program.root());
        let others = self.program.starts().skip(1).map(|file| self.tree_path(file)).collect();
        Ok((LinkedFolder { files: tree, entry, others }, rendered))
    }

    /// One package for each profile, dependencies first.
    pub fn packages(&self) -> Result<Vec<LinkedPackage>, Report> {
        let package = |(unit, files): (UnitId, MemoryFiles)| {
            let dialect = self.program.document(self.program.entry(unit)?).dialect;
            Some(LinkedPackage {
                unit,
                entry: self.program.unit(unit).entry.clone(),
                dialect,
                files,
            })
        };
        let (units, _) = self.linked_units(Placement::Packages)?;
        Ok(units.into_iter().rev().filter_map(package).collect())
    }

    pub(super) fn refusal(&self, code: Code, message: String) -> Report {
        let fault = Fault::new(code, Default::default(), message);
        Report::from_iter([self.program.diagnose(self.program.root(), fault)])
    }

    pub(super) fn written_twice(&self, path: &str) -> Report {
        self.refusal(Code::CannotLink, format!("two files would be written to `{path}`"))
    }

    pub(super) fn over_budget(&self, budget: &Budget) -> Report {
        self.refusal(Code::LimitExceeded, budget.refusal())
    }

    /// The files that the root leads to, as they are written.
    pub(super) fn reached_files(&self) -> Vec<FileId> {
        let mut reached: Vec<FileId> = self.program.starts().collect();
        let mut seen = FxHashSet::from_iter(reached.iter().copied());
        let mut next = 0;
        while let Some(file) = reached.get(next) {
            let imported = self.program.file(*file).imports.iter();
            let new: Vec<FileId> =
                imported.filter_map(Imported::file).filter(|target| seen.insert(*target)).collect();
            reached.extend(new);
            next += 1;
        }
        reached
    }

    fn linked_units(
        &self,
        placement: Placement,
    ) -> Result<(BTreeMap<UnitId, MemoryFiles>, Vec<Rendered>), Report> {
        let unreadable = |error: FileError| {
            self.refusal(Code::CannotLink, format!("cannot read a package's file: {error}"))
        };
        let (mut contents, bundle_folders) = self.merged_contents().map_err(unreadable)?;
        let mut linked = BTreeMap::new();
        let rendered = self.render_all(&Layout { bundle_folders, ..self.layout(placement) })?;
        for each in &rendered {
            let (source, holder) = (self.program.file(each.file), each.holder);
            if let std::collections::btree_map::Entry::Vacant(slot) = linked.entry(holder) {
                let files = match contents.remove(&holder) {
                    Some(files) => files,
                    None if self.is_bundle(holder) => MemoryFiles::default(),
                    None => MemoryFiles::copy_of(&*self.program.unit(holder).files)
                        .map_err(unreadable)?,
                };
                slot.insert(files);
            }
            let folder =
                if source.unit == holder { String::new() } else { self.bundle_folder(source.unit) };
            let path = format!("{folder}{}", source.path);
            linked.entry(holder).or_default().write(&path, each.text(self.program));
        }
        Ok((linked, rendered))
    }

    /// Each contract's files with its bundles' among them, so that scripts find what lay beside them.
    fn merged_contents(
        &self,
    ) -> Result<(FxHashMap<UnitId, MemoryFiles>, BundleFolders), FileError> {
        let (mut contents, mut bundle_folders) =
            (FxHashMap::<UnitId, MemoryFiles>::default(), FxHashMap::default());
        for &Choice { bundle, contract } in &self.request.choices {
            let mut files = match contents.remove(&contract) {
                Some(files) => files,
                None => MemoryFiles::copy_of(&*self.program.unit(contract).files)?,
            };
            let (payload, notices) = self.bundle_files(bundle)?;
            let folder =
                if collides(&payload, &files) { self.bundle_folder(bundle) } else { String::new() };
            files.0.extend(
                payload.0.into_iter().map(|(path, blob)| (format!("{folder}{path}"), blob)),
            );
            files.0.extend(
                notices
                    .0
                    .into_iter()
                    .map(|(path, blob)| (format!("{}{path}", self.bundle_folder(bundle)), blob)),
            );
            bundle_folders.insert((bundle, contract), folder);
            contents.insert(contract, files);
        }
        Ok((contents, bundle_folders))
    }

    /// A bundle's code, and its documentation and licences. Its TOSCA files are in neither.
    fn bundle_files(&self, bundle: UnitId) -> Result<(MemoryFiles, MemoryFiles), FileError> {
        let mut files = MemoryFiles::copy_of(&*self.program.unit(bundle).files)?;
        for file in self.program.files_of(bundle) {
            files.0.remove(&self.program.file(file).path);
        }
        files.0.retain(|path, _| !is_packaging(path));
        let is_named =
            self.locations.named_paths(&self.program.files_of(bundle).collect::<Vec<_>>());
        let notices =
            files.0.extract_if(.., |path, _| describes_package(path) && !is_named(path)).collect();
        Ok((files, MemoryFiles(notices)))
    }
}

/// Whether `added` would replace one of `files` or need a folder in its place, on any file system.
fn collides(added: &MemoryFiles, files: &MemoryFiles) -> bool {
    let taken: BTreeMap<String, ()> =
        files.0.keys().map(|path| (path.to_lowercase(), ())).collect();
    added.0.iter().any(|(path, blob)| {
        let lower = path.to_lowercase();
        (path::locate_in(&taken, &lower).is_some() && files.0.get(path) != Some(blob))
            || path::folders_above(&lower).any(|folder| taken.contains_key(folder))
    })
}

fn is_packaging(path: &str) -> bool {
    ["TOSCA.meta", "TOSCA-Metadata/TOSCA.meta", "toscapkg.toml"]
        .iter()
        .any(|name| path.eq_ignore_ascii_case(name))
}
