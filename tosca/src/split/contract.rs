//! Writes the contract: the profile's own text, less what moves.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::plan::Plan;
use crate::gather::Snapshot;
use crate::program::File;
use crate::yaml::{self, Entry, Node};
use crate::{Document, FileId, MemoryFiles, edit, keys};

/// The contract, and a stand-in for each file that changed.
pub(super) fn write(plan: &Plan, files: MemoryFiles) -> (Snapshot, Vec<(String, Arc<Document>)>) {
    let own: Vec<FileId> = plan.files().collect();
    let changes = own.par_iter().map(|&file| {
        let (document, root) = (plan.program.document(file), stripped(plan, file));
        (root != document.yaml.root).then(|| {
            rayon::join(
                || yaml::rewrite(&document.yaml, &root),
                || document.with_root(root.clone()),
            )
        })
    });
    let (mut contract, mut stand_ins) = (Snapshot { files, ..Snapshot::default() }, Vec::new());
    for (file, change) in own.iter().zip(changes.collect::<Vec<_>>()) {
        let File { path, document, .. } = plan.program.file(*file);
        if let Some((text, stand_in)) = change {
            contract.files.write(path, text);
            stand_ins.push((path.clone(), Arc::new(stand_in)));
        } else {
            contract.documents.insert(path.clone(), document.clone());
        }
    }
    (contract, stand_ins)
}

fn stripped(plan: &Plan, file: FileId) -> Node {
    let document = plan.program.document(file);
    let mut root = document.yaml.root.clone();
    edit::definitions(plan.program, &mut root, &plan.moves, file, |definition, body, moves| {
        let removals = moves.iter().map(|each| (&each.site.member, None));
        edit::bind((definition, document.dialect), body, removals);
    });
    let moved: FxHashSet<&str> = plan.moved_anchors(file).into_iter().map(Entry::name).collect();
    if !moved.is_empty() {
        let anchors = root.get_or_insert("dsl_definitions");
        anchors.edit_entries(|entries| entries.retain(|entry| !moved.contains(entry.name())));
        if anchors.entries().is_empty() {
            root.remove("dsl_definitions");
        }
    }
    let provided: Vec<_> = plan
        .provided_imports
        .iter()
        .filter(|each| each.file == file)
        .map(|each| each.import.node.span)
        .collect();
    if !plan.contract_needs_provided && !provided.is_empty() {
        let imports = root.get_or_insert("imports");
        imports.edit_items(|items| items.retain(|item| !provided.contains(&item.span)));
        if imports.items().is_empty() {
            root.remove("imports");
        }
    }
    if file == plan.program.root() {
        update_metadata(plan, &mut root);
    }
    root
}

fn update_metadata(plan: &Plan, root: &mut Node) {
    let declared = plan
        .program
        .document(plan.program.root())
        .metadata_list(keys::UNBOUND)
        .filter_map(Node::text)
        .map(str::to_owned);
    let moved = plan
        .definitions
        .iter()
        .flat_map(|id| &plan.moves[id])
        .filter(|each| each.site.member.is_operation());
    let unbound: indexmap::IndexSet<String> =
        declared.chain(moved.map(|each| each.site.to_string())).collect();
    if !unbound.is_empty() {
        edit::heading(root, "metadata")
            .set(keys::UNBOUND, Node::list(unbound.iter().map(|site| Node::string(site))));
    }
    edit::remove_metadata(root, keys::PROCESSOR);
    if !plan.contract_needs_provided {
        edit::remove_metadata(root, keys::PROVIDED);
    }
}
