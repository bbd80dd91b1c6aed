//! The built-in types of TOSCA 1.x, and the types that derive from them.

use std::collections::BTreeMap;

use crate::support::compilers::python;
use crate::support::crawl::{assert_shows, crawl_registry, snippet};
use crate::support::{Engine, Ran, Registry, User, corpus, on_both};

on_both!(inherited_members_are_shown_and_linked);

const LIBRARY: &str = "\
tosca_definitions_version: tosca_simple_yaml_VERSION
data_types:
  old.Login: {derived_from: tosca.datatypes.Credential}
capability_types:
  old.Socket: {derived_from: tosca.capabilities.Endpoint}
relationship_types:
  old.Mounts: {derived_from: tosca.relationships.AttachesTo}
interface_types:
  old.Care: {derived_from: tosca.interfaces.Root}
artifact_types:
  old.Image: {derived_from: tosca.artifacts.Deployment}
group_types:
  old.Fleet: {derived_from: tosca.groups.Root}
policy_types:
  old.Spread: {derived_from: tosca.policies.Placement}
node_types:
  old.Disk: {derived_from: tosca.nodes.BlockStorage}
  old.Server: {derived_from: tosca.nodes.Compute}
  old.Shop: {derived_from: tosca.nodes.WebApplication}
  old.Stock: {derived_from: tosca.nodes.Database}
  old.Plug: {derived_from: tosca.nodes.network.Port}
";

fn publish(registry: &Registry, version: &str) -> User {
    let (admin, name) = (registry.admin(), format!("org.old{version}"));
    admin.write("old/types.yaml", LIBRARY.replace("VERSION", version));
    admin.sh(&format!("publish old --name {name} --version 1.0")).ok();
    admin
}

fn inherited_members_are_shown_and_linked(engine: Engine) {
    let registry = Registry::start(engine);
    publish(&registry, "1_0");
    let (disk, parent) = (
        "org.old1_0/1.0/node_types/old.Disk",
        "tosca_simple_yaml/1.0/node_types/tosca.nodes.BlockStorage",
    );
    let page = registry
        .get(&format!("/profiles/{disk}"))
        .says(&format!("/profiles/{parent}#property.size"));
    assert_shows(&page.text(), &["size scalar-unit.size required from tosca.nodes.BlockStorage"]);
    for path in [disk, parent] {
        let size = &registry.get(&format!("/api/v1/profiles/{path}")).is(200).json()["members"]["properties"]
            ["size"];
        assert_eq!(size["required"], true);
        assert_eq!(size["defined_by"]["profile"], "tosca_simple_yaml:1.0");
    }
    assert!(crawl_registry(&registry.url).len() > 60);
}

/// Prints each of the files that tosca-parser refuses, with the reason.
const PARSE_ALL: &str = "\
import sys
from toscaparser.tosca_template import ToscaTemplate
for path in sys.argv[1:]:
    try:
        ToscaTemplate(path)
    except BaseException as error:
        print('REFUSED', path, [line for line in str(error).splitlines() if line.strip()][1:2] or error)
";

/// Holds the snippets of the pages under `/profiles/NAME`, for each of `names`, against both checkers.
fn compile_snippets(registry: &Registry, names: &[&str]) -> usize {
    let (user, mut snippets) = (registry.visitor(), BTreeMap::new());
    for (url, page) in crawl_registry(&registry.url) {
        let segments = Vec::from_iter(url.path().split('/').skip(2));
        let is_wanted =
            segments.len() == 4 && segments[2].ends_with("_types") && names.contains(&segments[0]);
        if is_wanted && !page.contains("This type is not normative") {
            let text = snippet(&page).unwrap_or_else(|| panic!("{url} has no snippet"));
            snippets.insert(format!("{}.yaml", segments.join("-")), text);
        }
    }
    snippets.iter().for_each(|(path, text)| _ = user.write(path, text));
    let paths = Vec::from_iter(snippets.keys().map(String::as_str));
    user.run(&[&["check"], &paths[..]].concat()).ok();
    Ran::of(python(&user).args(["-c", PARSE_ALL]).args(&paths)).ok().omits("REFUSED");
    paths.len()
}

#[test]
fn snippets_compile_in_tosca_parser_and_pass_check() {
    let registry = Registry::start(Engine::Sqlite);
    for version in ["1_0", "1_2", "1_3"] {
        publish(&registry, version);
    }
    assert_eq!(compile_snippets(&registry, &["org.old1_0", "org.old1_2", "org.old1_3"]), 36);
}

#[test]
fn the_snippets_of_a_corpus_library_compile() {
    let (library, registry) = (corpus!("v1/indigo"), Registry::start(Engine::Sqlite));
    registry.admin().run(&["publish", &library, "--name", "indigo", "--version", "1.0"]).ok();
    assert!(compile_snippets(&registry, &["indigo"]) > 30);
}

#[test]
fn diff_sees_through_to_the_built_in_types() {
    let user = User::new();
    let diff = |old: &str, new: &str| {
        for (folder, body) in [("old", old), ("new", new)] {
            let head = "tosca_definitions_version: tosca_simple_yaml_1_3\nnode_types:\n  Disk:";
            user.write(
                &format!("{folder}/types.yaml"),
                format!("{head} {{derived_from: {body}}}\n"),
            );
        }
        user.sh("diff old new")
    };
    let storage = "tosca.nodes.Storage.BlockStorage";
    diff(storage, "BlockStorage, description: A disk.").ok();
    let restated =
        format!("{storage}, properties: {{volume_id: {{type: string, required: false}}}}");
    diff(&restated, storage).ok().omits("removed");
    diff(storage, &restated.replace("false", "true")).exits(1).says("volume_id");
    diff("tosca.nodes.Root", "tosca.nodes.Database").exits(1).says("properties.name");
}
