//! Writes an implementing file as an ordinary bundle, in which no signature goes by its position.

use rustc_hash::FxHashMap;

use super::{BINDABLE_SECTIONS, Bindings, MemberPath};
use crate::yaml::{self, Entry, Node};
use crate::{DefId, Document, Kind, Program, edit, keys};

pub(crate) const IMPLEMENTS: &str = "implements";

/// The `NAME:VERSION` that an implementing file binds. `None` for any other file.
pub fn implemented_contract(document: &Document) -> Option<&str> {
    document.bindings.as_ref().and(document.yaml.root.get(IMPLEMENTS))?.text()
}

/// The root of `program`, an implementing file that has passed its checks, as the bundle `id`.
pub fn as_bundle(program: &Program, id: &str, processor: &str) -> String {
    let document = program.document(program.root());
    let mut root = document.yaml.root.clone();
    let contract = Node::map([Entry::new("profile", root.remove(IMPLEMENTS).unwrap_or_default())]);
    let sections =
        BINDABLE_SECTIONS.iter().filter_map(|key| Some(Entry::new(key, root.remove(key)?)));
    let mut implementations = Node::map(sections);
    if let Some(functions) = implementations.get_mut(Kind::Function.section()) {
        key_signatures(program, functions);
    }
    *edit::heading(&mut root, "profile") = Node::string(id);
    edit::heading(&mut root, "metadata").set(keys::PROCESSOR, Node::string(processor));
    root.get_or_insert("imports").edit_items(|imports| imports.insert(0, contract));
    root.set("implementations", implementations);
    yaml::rewrite(&document.yaml, &root)
}

/// Turns each list of signatures into a map, from a signature's key to the code that it gets.
fn key_signatures(program: &Program, functions: &mut Node) {
    let mut bound: FxHashMap<DefId, Vec<Entry>> = FxHashMap::default();
    for binding in Bindings::of(program).all.iter().filter(|each| each.file == program.root()) {
        if let MemberPath::Signature(key) = &binding.member {
            let body = Node::map([Entry::new("implementation", binding.bound.node().clone())]);
            bound.entry(binding.definition).or_default().push(Entry::new(key, body));
        }
    }
    for function in functions.entries_mut() {
        let id = program.resolve(program.root(), Kind::Function, function.name());
        let signatures = id.and_then(|id| bound.remove(&id));
        if let Some(signatures) = signatures.filter(|_| function.value.get("signatures").is_some())
        {
            function.value.remove("implementation");
            function.value.set("signatures", Node::map(signatures));
        }
    }
}
