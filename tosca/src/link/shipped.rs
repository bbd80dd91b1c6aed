//! TOSCA files that a profile ships but does not import, such as templates that substitute its types.

use std::cell::LazyCell;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Linker;
use crate::check::cases;
use crate::diagnostic::Diagnostic;
use crate::model::{Import, ImportTarget};
use crate::{
    Code, Document, Fault, FileId, Limits, MemoryFiles, Origin, Report, Severity, UnitId, builtin,
    edit, keys, path, yaml,
};

impl Linker<'_> {
    /// The shipped files that may import a profile. One that an artifact names is data, and is not among them.
    fn shipped(&self, unit: UnitId) -> Vec<(String, Arc<Document>)> {
        let (program, package) = (self.program, self.program.unit(unit));
        if self.folder(unit).is_empty() || self.is_bundle(unit) {
            return Vec::new();
        }
        let own: Vec<FileId> = program.files_of(unit).collect();
        let imported: FxHashSet<&str> = own.iter().map(|file| &*program.file(*file).path).collect();
        let is_named = LazyCell::new(|| self.locations.named_paths(&own));
        let paths = package.files.list("").unwrap_or_default().into_iter().map(|each| each.path);
        let paths = paths.filter(|path| {
            path::is_yaml(path) && !cases::is_cases_file(path) && !imported.contains(&**path)
        });
        let read = |path: String| {
            let bytes = package.files.read(&path).ok()?;
            let may_import = yaml::decode(&bytes).0.contains("profile");
            let document = may_import.then(|| Document::parse(bytes, &Limits::default()))?;
            profile_imports(&document).next()?;
            Some((path, Arc::new(document)))
        };
        paths.filter(|path| !is_named(path)).filter_map(read).collect()
    }

    /// The entry of the one linked profile that `name`, with or without a version, means in `unit`.
    fn linked_profile(&self, unit: UnitId, name: &str, linked: &[UnitId]) -> Option<FileId> {
        let pinned = self.program.unit(unit).pins.get(name).map(|version| (name, &**version));
        let wanted = name.split_once(':').or(pinned);
        let mut matching = linked.iter().filter(|each| match &self.program.unit(**each).origin {
            Origin::Release { name: own, version } => {
                wanted.map_or(own == name, |wanted| wanted == (own, version))
            }
            _ => false,
        });
        self.program.entry(*matching.next().filter(|_| matching.next().is_none())?)
    }

    /// Turns their `profile:` imports into paths in the tree. `files` are those of `unit`.
    pub(super) fn link_shipped(&self, unit: UnitId, files: &mut MemoryFiles) {
        let linked = LazyCell::new(|| self.imported_units());
        for (path, document) in self.shipped(unit) {
            let mut root = document.yaml.root.clone();
            for import in profile_imports(&document) {
                if let Some(entry) = self.linked_profile(unit, import.location(), &linked) {
                    let location = self.tree_import((unit, &path), entry);
                    edit::retarget_import(&mut root, import, &location, document.dialect);
                }
            }
            if root != document.yaml.root {
                files.write(&path, yaml::rewrite(&document.yaml, &root));
            }
        }
    }

    /// A warning for each import of a shipped file that the [`tree`](Self::tree) cannot resolve.
    pub fn tree_warnings(&self) -> Report {
        let (linked, mut warnings) = (self.imported_units(), Vec::new());
        for &unit in &linked {
            for (path, document) in self.shipped(unit) {
                for name in profile_imports(&document).map(Import::location) {
                    if self.linked_profile(unit, name, &linked).is_some()
                        || self.request.processor.as_deref() == Some(name)
                    {
                        continue;
                    }
                    let message = format!("`{name}` is not linked, so this import stays as it is");
                    let fault = Fault::new(Code::ImportNotFound, name.span, message)
                        .help("to deploy this file, link it by itself");
                    let file = format!("{}{path}", self.program.unit(unit).label);
                    let (severity, document) = (Severity::Warning, document.clone());
                    warnings.push(Diagnostic { severity, file, document, fault });
                }
            }
        }
        warnings.into_iter().collect()
    }
}

/// The `profile:` imports, except those that the processor provides.
fn profile_imports(document: &Document) -> impl Iterator<Item = &Import> {
    document.imports.iter().filter(|import| match &import.target {
        ImportTarget::Profile(name) => {
            !builtin::PROVIDED_PROFILES.contains(&&**name)
                && !document.metadata_list(keys::PROVIDED).any(|each| each.text() == Some(name))
        }
        ImportTarget::File { .. } => false,
    })
}
