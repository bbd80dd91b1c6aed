//! The built-in types of 1.x, held against the files that OASIS publishes.

use std::collections::BTreeMap;

use tosca::yaml::{Entry, Node, emit_flow};
use tosca::{Dialect, Document, Kind, Limits};

use crate::support::{codes, corpus, load};

const VERSIONS: [Dialect; 4] = [Dialect::V1_0, Dialect::V1_1, Dialect::V1_2, Dialect::V1_3];

fn header(version: Dialect) -> String {
    format!("tosca_definitions_version: {}\n", version.name())
}

/// Without prose, and in one notation.
fn facts(key: &str, node: &Node) -> Node {
    let is_fact = |entry: &&Entry| {
        !matches!(entry.name(), "description" | "metadata")
            && (entry.name(), entry.value.as_bool()) != ("required", Some(true))
    };
    let fact = |entry: &Entry| match (key, entry.name()) {
        (_, "operations") => facts("", &entry.value).entries().to_vec(),
        ("capabilities", name) if entry.value.text().is_some() => {
            vec![Entry::new(name, Node::map([Entry::new("type", entry.value.clone())]))]
        }
        (_, name) => vec![Entry::new(name, facts(name, &entry.value))],
    };
    match node {
        _ if node.is_map() => Node::map(node.entries().iter().filter(is_fact).flat_map(fact)),
        _ if node.is_list() => Node::list(node.items().iter().map(|item| facts(key, item))),
        _ => node.clone(),
    }
}

#[test]
fn each_version_has_the_types_of_oasis() {
    let Some(corpus) = corpus() else { return };
    for version in VERSIONS {
        let mut published = BTreeMap::new();
        let folder = corpus.join(format!("v1/oasis-simple-{}", version.number()));
        for file in std::fs::read_dir(folder).unwrap() {
            let mut text = std::fs::read_to_string(file.unwrap().path()).unwrap();
            if version == Dialect::V1_2 {
                // Its `local_storage` names a type that 1.2 renamed.
                text = text.replace("tosca.nodes.BlockStorage", "tosca.nodes.Storage.BlockStorage");
            }
            for each in Document::parse(text, &Limits::default()).definitions {
                published.insert(each.name.to_string(), facts("", &each.node));
            }
        }
        let program = load(&header(version));
        let ours = program.definitions().filter(|id| program.is_normative_in(*id, version));
        let ours: BTreeMap<String, Node> = (ours.map(|id| program.definition(id)))
            .map(|each| (each.name.to_string(), facts("", &each.node)))
            .collect();
        assert_eq!(Vec::from_iter(ours.keys()), Vec::from_iter(published.keys()), "{version:?}");
        for (name, ours) in &ours {
            let theirs = &published[name];
            assert!(
                ours == theirs,
                "{version:?} {name}\n{}\n{}",
                emit_flow(ours),
                emit_flow(theirs)
            );
        }
    }
}

#[test]
fn the_built_in_types_pass_the_checker() {
    for version in VERSIONS {
        let unit = tosca::program::normative_unit(version);
        let text = String::from_utf8(unit.read(&unit.entry).unwrap().to_vec()).unwrap();
        let found = codes(&text);
        let is_expected = |code: &String| {
            ["loose-refinement", "other-version", "unmatched-requirement"].contains(&&**code)
        };
        assert!(found.iter().all(is_expected), "{version:?}: {found:?}");
    }
}

#[test]
fn block_storage_has_the_members_of_its_version() {
    for (version, name, required) in [
        (Dialect::V1_0, "BlockStorage", "size"),
        (Dialect::V1_0, "tosca.nodes.Storage.BlockStorage", "size"),
        (Dialect::V1_3, "tosca.nodes.BlockStorage", "size"),
        (Dialect::V1_3, "tosca:BlockStorage", "name"),
    ] {
        let program = load(&header(version));
        let id = program.resolve(program.root(), Kind::Node, name).unwrap();
        assert_eq!(Vec::from_iter(program.types().of(id).properties.wanting()), [required]);
    }
}

#[test]
fn only_a_program_with_a_file_of_1_x_loads_them() {
    assert!(load(&header(Dialect::V2_0)).normative_file().is_none());
    let mixed = format!("{}imports: [old.yaml]\n#--- old.yaml\n", header(Dialect::V2_0));
    let program = load(&(mixed + &header(Dialect::V1_1)));
    assert_eq!(program.document(program.normative_file().unwrap()).dialect, Dialect::V1_1);
}
