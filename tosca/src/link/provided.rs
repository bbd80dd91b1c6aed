//! Gives a linked file the imports that the processor provides, and what else a split took from it.

use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::Linker;
use super::layout::Placement;
use crate::program::Imported;
use crate::split::ANCHORS;
use crate::yaml::{Entry, Node, Span};
use crate::{FileId, Program, UnitId, builtin, edit, keys};

impl<'p> Linker<'p> {
    /// What a split noted in the bundle, for a link to undo it.
    pub(super) fn split_record(&self, bundle: UnitId) -> Option<&'p Node> {
        self.program.document(self.program.entry(bundle)?).metadata(keys::RESTORE)
    }

    /// Whether that record sets the flag `key`.
    pub(super) fn split_noted(&self, bundle: UnitId, key: &str) -> bool {
        self.split_record(bundle).and_then(|record| record.get(key)?.as_bool()) == Some(true)
    }

    /// Puts in the imports that the processor provides, and the metadata that says so.
    pub(super) fn add_provided(
        &self,
        file: FileId,
        providers: &IndexSet<FileId>,
        placement: Placement,
        root: &mut Node,
    ) {
        let program = self.program;
        let source = program.file(file);
        let restoring: Vec<UnitId> = self
            .bundles_of(source.unit)
            .filter(|bundle| self.split_record(*bundle).is_some())
            .collect();
        restoring.iter().for_each(|bundle| self.restore(file, *bundle, root));
        let mut names: IndexSet<&str> = IndexSet::new();
        let is_whole_package = matches!(placement, Placement::Packages);
        // Only a package has the files where these entries expect them.
        let records = restoring.iter().filter(|_| is_whole_package);
        let anchors = records.filter_map(|bundle| self.split_record(*bundle)?.get(ANCHORS));
        for moved in anchors.filter_map(|by_file| by_file.get(&source.path)) {
            add_absent(edit::heading(root, "dsl_definitions"), moved.entries().iter());
        }
        for bundle in providers
            .iter()
            .filter(|bundle| !is_whole_package || !restoring.contains(&program.file(**bundle).unit))
        {
            for import in provided_imports(program, *bundle) {
                if !root.get("imports").is_some_and(|imports| imports.items().contains(import)) {
                    edit::heading(root, "imports").edit_items(|items| {
                        items.push(Node { span: Span::default(), ..import.clone() })
                    });
                }
            }
            names.extend(
                program.document(*bundle).metadata_list(keys::PROVIDED).filter_map(Node::text),
            );
        }
        // Outside its package, a file no longer has its entry's metadata, so it gets a copy.
        let declaring = [Some(file), program.entry(source.unit).filter(|_| !is_whole_package)];
        let declared: Vec<&str> = declaring
            .into_iter()
            .flatten()
            .flat_map(|file| program.document(file).metadata_list(keys::PROVIDED))
            .filter_map(Node::text)
            .collect();
        names.retain(|name| !builtin::PROVIDED_PROFILES.contains(name));
        if !names.is_empty() || (!declared.is_empty() && !is_whole_package) {
            names.extend(declared);
            edit::heading(root, "metadata").set(keys::PROVIDED, provided_value(names));
        }
    }

    /// Undoes a split. A bundle can put back only provided imports and our own metadata, whatever it lists.
    fn restore(&self, file: FileId, bundle: UnitId, root: &mut Node) {
        let program = self.program;
        let (Some(restore), Some(entry)) = (self.split_record(bundle), program.entry(bundle))
        else {
            return;
        };
        let source = program.file(file);
        for record in restore.get("imports").map_or(&[][..], Node::items) {
            let import = record
                .get("import")
                .filter(|import| provided_imports(program, entry).any(|own| own == *import));
            let position = record
                .get("position")
                .and_then(Node::as_integer)
                .and_then(|position| usize::try_from(position).ok());
            if let (Some(import), Some(position)) = (import, position)
                && record.get("file").and_then(Node::text) == Some(&source.path)
            {
                let import = Node { span: Span::default(), ..import.clone() };
                edit::heading(root, "imports")
                    .edit_items(|items| items.insert(position.min(items.len()), import));
            }
        }
        if let Some(metadata) =
            restore.get("metadata").filter(|_| program.entry(source.unit) == Some(file))
        {
            let is_ours =
                |entry: &&Entry| [keys::PROCESSOR, keys::PROVIDED].contains(&entry.name());
            add_absent(edit::heading(root, "metadata"), metadata.entries().iter().filter(is_ours));
        }
    }
}

fn add_absent<'e>(map: &mut Node, entries: impl Iterator<Item = &'e Entry>) {
    let present: FxHashSet<&str> = map.entries().iter().map(Entry::name).collect();
    let absent: Vec<Entry> =
        entries.filter(|entry| !present.contains(entry.name())).cloned().collect();
    map.edit_entries(|entries| entries.extend(absent));
}

pub(super) fn provided_imports(program: &Program, file: FileId) -> impl Iterator<Item = &Node> {
    let imports = program.document(file).imports.iter().zip(&program.file(file).imports);
    imports.filter(|(_, imported)| **imported == Imported::Provided).map(|(import, _)| &import.node)
}

/// One name is written bare, since some compilers take only strings as metadata.
pub(super) fn provided_value(names: IndexSet<&str>) -> Node {
    match names.first() {
        Some(only) if names.len() == 1 => Node::string(only),
        _ => Node::list(names.into_iter().map(Node::string)),
    }
}
