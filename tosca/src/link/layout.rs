//! Where linked files go, and so how they name one another.

use rustc_hash::FxHashMap;

use super::Linker;
use super::budget::Budget;
use crate::{FileId, Origin, UnitId, keys, path, portable};

/// How a linked file spells its imports, and its artifacts' paths.
#[derive(Clone, Copy)]
pub(super) enum Placement<'a> {
    /// Each release in `profiles/NAME/VERSION/`, the user's own files at the top.
    Tree,
    /// Each package by itself, with `profile:` imports kept.
    Packages,
    /// Each release's files at `BASE/NAME/VERSION/`.
    Urls { base: &'a str },
    /// Imports as in a tree, artifacts as URLs: the first stage of a flat file that is served.
    TreeWithUrls { base: &'a str },
}

/// For a bundle and a contract, the folder within the contract's that gets the bundle's files.
/// It is empty unless they would collide.
pub(super) type BundleFolders = FxHashMap<(UnitId, UnitId), String>;

/// One output that is being written: its placement, and what all of its files share.
pub(super) struct Layout<'a> {
    pub placement: Placement<'a>,
    pub budget: Budget<'a>,
    /// Empty for placements that keep a bundle's files under the bundle's own name.
    pub bundle_folders: BundleFolders,
}

impl Linker<'_> {
    pub(super) fn layout<'a>(&'a self, placement: Placement<'a>) -> Layout<'a> {
        Layout {
            placement,
            budget: Budget::new(self.program),
            bundle_folders: BundleFolders::default(),
        }
    }

    pub(super) fn bundle_folder(&self, bundle: UnitId) -> String {
        let id = self.program.unit_name(bundle);
        format!("bundles/{}/", portable::path(id.split(':').next().unwrap_or_default()))
    }

    /// `NAME/VERSION/` for a release, and nothing for the user's own files.
    fn release_folder(&self, unit: UnitId) -> String {
        match &self.program.unit(unit).origin {
            Origin::Release { name, version } => format!("{name}/{version}/"),
            _ => String::new(),
        }
    }

    /// Where a tree has the files of `unit`: `profiles/NAME/VERSION/`, or the top.
    pub fn folder(&self, unit: UnitId) -> String {
        let own = self.release_folder(unit);
        if own.is_empty() || (self.request.is_service && unit == self.program.root_unit()) {
            return String::new();
        }
        format!("profiles/{}", portable::path(&own))
    }

    pub(super) fn tree_path(&self, file: FileId) -> String {
        format!("{}{}", self.folder(self.program.file(file).unit), self.program.file(file).path)
    }

    fn url(&self, base: &str, unit: UnitId, path: &str) -> String {
        format!("{base}/{}", path::url_encode(&format!("{}{path}", self.release_folder(unit))))
    }

    /// The path or URL by which `from` imports `to`. `None`: by its profile's name, or as it is written.
    pub(super) fn import_location(
        &self,
        from: FileId,
        to: FileId,
        layout: &Layout,
    ) -> Option<String> {
        let (source, target) = (self.program.file(from), self.program.file(to));
        match layout.placement {
            Placement::Urls { base } => Some(self.url(base, target.unit, &target.path)),
            Placement::Packages => (source.unit != target.unit && self.is_bundle(target.unit))
                .then(|| {
                    path::relative(
                        &source.path,
                        &format!("{}{}", self.bundle_folder(target.unit), target.path),
                    )
                }),
            _ => Some(self.tree_import((source.unit, &source.path), to)),
        }
    }

    /// The path by which the file `from` of a unit imports `to` in a tree.
    pub(super) fn tree_import(&self, (unit, from): (UnitId, &str), to: FileId) -> String {
        let target = self.tree_path(to);
        // Some compilers key files by the import as written, so a profile's files always spell
        // one another through `NAME/VERSION/`.
        match target.strip_prefix("profiles/").filter(|_| !self.folder(unit).is_empty()) {
            Some(target) => "../".repeat(2 + from.matches('/').count()) + target,
            None => path::relative(from, &target),
        }
    }

    /// How `from` spells the file `path` of `unit`, which is its own or a bundle's. It keeps `written` if that leads there.
    pub(super) fn artifact_location(
        &self,
        from: FileId,
        (unit, path): (UnitId, &str),
        written: &str,
        layout: &Layout,
    ) -> String {
        let source = self.program.file(from);
        if let Placement::Urls { base } | Placement::TreeWithUrls { base } = layout.placement {
            return self.url(base, unit, path);
        }
        let target = format!(
            "{}{path}",
            layout.bundle_folders.get(&(unit, source.unit)).map_or("", String::as_str)
        );
        let is_package = matches!(layout.placement, Placement::Packages);
        let leads_there = |from: &str, text: &str| {
            let is_target = |text: &str| path::join(from, text) == target;
            // A package keeps paths from its root and escaped ones. A tree needs plain relative ones.
            if is_package {
                is_target(text) || is_target(&path::url_decode(text))
            } else {
                !text.starts_with('/') && !text.contains('\\') && is_target(text)
            }
        };
        let from_root = if unit == source.unit {
            Some(written)
        } else {
            written
                .strip_prefix("./")
                .filter(|_| source.path.contains('/') && self.split_noted(unit, keys::ROOT_PATHS))
        };
        let unprefixed = written
            .strip_prefix(path::folder(&source.path))
            .and_then(|rest| rest.strip_prefix('/'));
        let from_file = || {
            [Some(written), unprefixed]
                .into_iter()
                .flatten()
                .find(|text| leads_there(&source.path, text))
        };
        from_root
            .filter(|text| is_package && leads_there("", text))
            .or_else(from_file)
            .map_or_else(|| path::relative(&source.path, &target), str::to_owned)
    }
}
