//! Assembles the files of a linked tree, or of linked packages.

use std::collections::{BTreeMap, VecDeque};

use rustc_hash::{FxHashMap, FxHashSet};

use super::layout::{Layout, Shelves};
use super::{Choice, Linker, Placement};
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
    pub fn served(&self, file: FileId, base: &str) -> String {
        self.render(file, &Layout::unshelved(Placement::Urls { base }))
            .text(self.program.document(file))
    }

    pub fn tree(&self) -> Result<LinkedFolder, Report> {
        let mut tree = MemoryFiles::default();
        for (unit, files) in self.linked_units(Placement::Tree)? {
            let folder = self.folder(unit);
            // Only the tree as a whole is a package.
            for (path, blob) in files.0.into_iter().filter(|(path, _)| !is_packaging(path)) {
                if tree.0.insert(format!("{folder}{path}"), blob).is_some() {
                    return Err(
                        self.cannot_link(format!("two files would be written to `{folder}{path}`"))
                    );
                }
            }
        }
        let others = self.program.starts().skip(1).map(|file| self.tree_path(file)).collect();
        Ok(LinkedFolder { files: tree, entry: self.tree_path(self.program.root()), others })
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
        Ok(self.linked_units(Placement::Packages)?.into_iter().rev().filter_map(package).collect())
    }

    pub(super) fn cannot_link(&self, message: String) -> Report {
        Report::from_iter([self.program.diagnose(
            self.program.root(),
            Fault::new(Code::CannotLink, Default::default(), message),
        )])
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

    /// Each file that the linked root leads to, with its text and the unit whose package holds it.
    pub(super) fn rendered(&self, layout: &Layout) -> Vec<(UnitId, FileId, String)> {
        let mut pending: VecDeque<_> =
            self.program.starts().map(|file| (self.program.root_unit(), file)).collect();
        let mut seen = FxHashSet::from_iter(pending.iter().copied());
        let mut texts = Vec::new();
        while let Some((holder, file)) = pending.pop_front() {
            let rendered = self.render(file, layout);
            for target in &rendered.imports {
                let unit = self.program.file(*target).unit;
                let is_guest =
                    matches!(layout.placement, Placement::Packages) && self.is_bundle(unit);
                pending.extend(
                    Some((if is_guest { holder } else { unit }, *target))
                        .filter(|next| seen.insert(*next)),
                );
            }
            texts.push((holder, file, rendered.text(self.program.document(file))));
        }
        texts
    }

    fn linked_units(&self, placement: Placement) -> Result<BTreeMap<UnitId, MemoryFiles>, Report> {
        let unreadable =
            |error: FileError| self.cannot_link(format!("cannot read a package's file: {error}"));
        let (mut contents, shelves) = self.merged_contents().map_err(unreadable)?;
        let mut linked = BTreeMap::new();
        for (holder, file, text) in self.rendered(&Layout::new(placement, shelves)) {
            let source = self.program.file(file);
            if let std::collections::btree_map::Entry::Vacant(slot) = linked.entry(holder) {
                let files = match contents.remove(&holder) {
                    Some(files) => files,
                    None if self.is_bundle(holder) => MemoryFiles::default(),
                    None => MemoryFiles::copy_of(&*self.program.unit(holder).files)
                        .map_err(unreadable)?,
                };
                slot.insert(files);
            }
            let shelf = if source.unit == holder { String::new() } else { self.shelf(source.unit) };
            linked.entry(holder).or_default().write(&format!("{shelf}{}", source.path), text);
        }
        Ok(linked)
    }

    /// Each contract's files with its bundles' among them, so that scripts find what lay beside them.
    fn merged_contents(&self) -> Result<(FxHashMap<UnitId, MemoryFiles>, Shelves), FileError> {
        let (mut contents, mut shelves) =
            (FxHashMap::<UnitId, MemoryFiles>::default(), FxHashMap::default());
        for &Choice { bundle, contract } in &self.request.choices {
            let mut files = match contents.remove(&contract) {
                Some(files) => files,
                None => MemoryFiles::copy_of(&*self.program.unit(contract).files)?,
            };
            let (payload, notices) = self.bundle_files(bundle)?;
            let shelf = if collides(&payload, &files) { self.shelf(bundle) } else { String::new() };
            files
                .0
                .extend(payload.0.into_iter().map(|(path, blob)| (format!("{shelf}{path}"), blob)));
            files.0.extend(
                notices
                    .0
                    .into_iter()
                    .map(|(path, blob)| (format!("{}{path}", self.shelf(bundle)), blob)),
            );
            shelves.insert((bundle, contract), shelf);
            contents.insert(contract, files);
        }
        Ok((contents, shelves))
    }

    /// A bundle's code, and its documentation and licences. Its TOSCA files are in neither.
    fn bundle_files(&self, bundle: UnitId) -> Result<(MemoryFiles, MemoryFiles), FileError> {
        let mut files = MemoryFiles::copy_of(&*self.program.unit(bundle).files)?;
        let mut named = FxHashSet::default();
        for file in self.program.files_of(bundle) {
            files.0.remove(&self.program.file(file).path);
            named.extend(
                self.locations
                    .in_file(file)
                    .iter()
                    .filter_map(|location| self.locations.find(file, location.name)),
            );
        }
        files.0.retain(|path, _| !is_packaging(path));
        let is_named = |path: &str| {
            named.contains(path)
                || path.match_indices('/').any(|(end, _)| named.contains(&path[..end]))
        };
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
