//! Writes the bundle: what moved, with its names and paths as the bundle's file must spell them.

use std::sync::Arc;

use bytes::Bytes;
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::plan::{Move, Plan};
use super::{ANCHORS, BUILTINS, Names};
use crate::bind::{MemberPath, Runtime};
use crate::gather::Snapshot;
use crate::yaml::{self, Entry, Node, Span};
use crate::{
    Code, Dialect, Document, Fault, FileId, Kind, Limits, MemoryFiles, Report, edit, keys, path,
};

pub(super) fn write(
    plan: &Plan,
    files: MemoryFiles,
    names: &Names,
) -> Result<(Snapshot, String), Report> {
    let provided: Vec<&Node> =
        plan.provided_imports.iter().fold(Vec::new(), |mut distinct, each| {
            distinct.extend(Some(&each.import.node).filter(|node| !distinct.contains(node)));
            distinct
        });
    let contract = Node::map([Entry::new("profile", Node::string(names.contract))]);
    let root = Node::map([
        Entry::new("tosca_definitions_version", Node::string(Dialect::V2_0.name())),
        Entry::new("profile", Node::string(names.bundle)),
        Entry::new(
            "description",
            Node::string(&format!(
                "The implementations of {} for {}.",
                names.contract, names.processor
            )),
        ),
        Entry::new("metadata", metadata(plan, names)),
        Entry::new(
            "imports",
            Node::list(std::iter::once(contract).chain(provided.into_iter().cloned())),
        ),
        Entry::new("implementations", implementations(plan)?),
    ]);
    let numbered = (2..).map(|number| format!("profile-{number}.yaml"));
    let mut candidates = std::iter::once("profile.yaml".to_owned()).chain(numbered);
    let entry = candidates
        .find(|name| !files.0.keys().any(|path| path.eq_ignore_ascii_case(name)))
        .unwrap_or_default();
    let mut bundle = Snapshot { files, ..Snapshot::default() };
    let text = Bytes::from(yaml::emit(&root));
    bundle
        .documents
        .insert(entry.clone(), Arc::new(Document::parse(text.clone(), &Limits::lifted())));
    bundle.files.write(&entry, text);
    Ok((bundle, entry))
}

fn metadata(plan: &Plan, names: &Names) -> Node {
    let document = plan.program.document(plan.program.root());
    let mut metadata = Node::map([Entry::new(keys::PROCESSOR, Node::string(names.processor))]);
    let declared = document.metadata_list(keys::PROVIDED).filter_map(Node::text);
    let provided: indexmap::IndexSet<&str> = declared
        .chain(plan.provided_imports.iter().map(|each| &**each.import.location()))
        .collect();
    if !provided.is_empty() {
        metadata.set(keys::PROVIDED, Node::list(provided.into_iter().map(Node::string)));
    }
    let mut restore = Node::map([]);
    if let Some(written) = document.yaml.root.get("metadata") {
        let moved = written
            .entries()
            .iter()
            .filter(|entry| [keys::PROCESSOR, keys::PROVIDED].contains(&entry.name()));
        let moved = Node::map(moved.cloned());
        if written.entries().is_empty() || !moved.entries().is_empty() {
            restore.set("metadata", moved);
        }
    }
    if !plan.contract_needs_provided && !plan.provided_imports.is_empty() {
        let imports = plan.provided_imports.iter().map(|each| {
            Node::map([
                Entry::new("file", Node::string(&plan.program.file(each.file).path)),
                Entry::new("position", Node::plain(&each.position.to_string())),
                Entry::new("import", each.import.node.clone()),
            ])
        });
        restore.set("imports", Node::list(imports));
    }
    let has_root_path = |file: FileId| {
        rebased_paths(plan, file)
            .iter()
            .any(|(span, text)| text.starts_with("./") && plan.moved_spans.contains(&(file, *span)))
    };
    if plan.files().any(has_root_path) {
        restore.set(keys::ROOT_PATHS, Node::plain("true"));
    }
    let anchors = plan.files().filter_map(|file| {
        let moved = Node::map(plan.moved_anchors(file).into_iter().cloned());
        (!moved.entries().is_empty()).then(|| Entry::new(&plan.program.file(file).path, moved))
    });
    let anchors = Node::map(anchors);
    if !anchors.entries().is_empty() {
        restore.set(ANCHORS, anchors);
    }
    let is_builtin = |file: FileId| {
        plan.locations.in_file(file).iter().any(|location| {
            Runtime::of(location.name) == Ok(Runtime::Builtin)
                && plan.moved_spans.contains(&(file, location.name.span))
        })
    };
    if plan.files().any(is_builtin) {
        restore.set(BUILTINS, Node::plain("true"));
    }
    if !restore.entries().is_empty() {
        metadata.set(keys::RESTORE, restore);
    }
    metadata
}

fn implementations(plan: &Plan) -> Result<Node, Report> {
    let program = plan.program;
    let prefixes = program.prefixes(program.root());
    let mut sections: IndexMap<Kind, Vec<Entry>> = IndexMap::new();
    let mut faults = Vec::new();
    for ids in
        plan.definitions.chunk_by(|one, other| program.file_of(*one) == program.file_of(*other))
    {
        let file = program.file_of(ids[0]);
        let uses = edit::name_uses(program, file);
        let paths = rebased_paths(plan, file);
        let mut translate = |span: Span, written: &str| {
            let Some((each, id)) =
                uses.get(&span).and_then(|each| Some((each, each.lookup.found()?)))
            else {
                return paths.get(&span).cloned();
            };
            // The file's own spelling behind the file's prefix is what a link can undo exactly.
            let prefixed =
                format!("{}{}", prefixes.get(&file).map_or("", String::as_str), each.name);
            let name = Some(prefixed)
                .filter(|name| program.resolve(program.root(), each.kind, name) == Some(id));
            let name = name.or_else(|| program.spell(program.root(), &prefixes, id));
            if name.is_none() {
                let message = format!(
                    "a bundle cannot name `{}`, which another definition shadows",
                    each.name
                );
                faults.push(program.diagnose(
                    file,
                    Fault::new(Code::CannotSplit, span, message).help("rename one of the two"),
                ));
            }
            name.map(|name| each.renamed(written, &name))
        };
        for id in ids {
            let moves = &plan.moves[id];
            let leaves = moves.iter().map(|Move { site, node }| {
                let is_code = !matches!(site.member, MemberPath::Artifact(_));
                let mut keys = site.bundle_keys().split_off(2);
                keys.extend(is_code.then_some("implementation"));
                (keys, edit::respelled_code(node, &mut translate))
            });
            let body = nested(leaves.collect(), 0);
            sections
                .entry(program.kind(*id))
                .or_default()
                .push(Entry::new(&moves[0].site.definition, body));
        }
    }
    if !faults.is_empty() {
        return Err(faults.into_iter().collect());
    }
    Ok(Node::map(
        sections.into_iter().map(|(kind, entries)| Entry::new(kind.section(), Node::map(entries))),
    ))
}

/// The tree that has each node at the end of its keys, from the key at `depth` on.
fn nested(mut leaves: Vec<(Vec<&str>, Node)>, depth: usize) -> Node {
    if let Some((_, node)) = leaves.pop_if(|(keys, _)| keys.len() == depth) {
        return node;
    }
    let mut groups: IndexMap<&str, Vec<_>> = IndexMap::new();
    leaves.into_iter().for_each(|leaf| groups.entry(leaf.0[depth]).or_default().push(leaf));
    Node::map(groups.into_iter().map(|(key, leaves)| Entry::new(key, nested(leaves, depth + 1))))
}

/// The paths that `file` writes, as the bundle's entry, which is at the root, must write them.
fn rebased_paths(plan: &Plan, file: FileId) -> FxHashMap<Span, String> {
    let from = &plan.program.file(file).path;
    let locations = plan
        .locations
        .in_file(file)
        .into_iter()
        .filter(|location| location.is_local() && from.contains('/'));
    let rebased = locations.filter_map(|location| {
        let (written, target) = (&**location.name, plan.locations.find(file, location.name)?);
        let leads_there = |text: &str| path::join(from, text) == target;
        // Each spelling is kept in a form from which a link can get it back.
        let text = if written.starts_with(['/', '\\']) {
            return None;
        } else if path::relative(from, &target) == written {
            target
        } else if leads_there(written) || leads_there(&path::url_decode(written)) {
            format!("{}/{written}", path::folder(from))
        } else {
            format!("./{written}")
        };
        Some((location.name.span, text))
    });
    rebased.collect()
}
