//! Libraries that have no entry file.

use super::{VERSION, compile, template, texts};
use crate::support::compilers::Compiler::{GoPuccini, ToscaParser, XOpera};
use crate::support::{Engine, Registry, User, corpus};

const KETTLE: &str = "nodetypes/home.nodes/Kettle";

/// The kettle and the socket name each other, and two playbooks have one name.
fn write_repository(user: &User) -> &User {
    let kettle = "node_types:
  home.nodes.Kettle:
    derived_from: tosca.nodes.Root
    properties:
      litres: {type: integer, default: 2}
    capabilities:
      plug: {type: home.capabilities.Plug, valid_source_types: [home.nodes.Socket]}
    artifacts:
      create: {type: home.artifacts.Playbook, file: main.yml}
      delete: {type: home.artifacts.Playbook, file: main.yml}
";
    let socket = "node_types:
  home.nodes.Socket:
    derived_from: tosca.nodes.Root
    requirements:
    - load: {capability: home.capabilities.Plug, node: home.nodes.Kettle, occurrences: [0, 1]}
";
    for (path, body) in [
        ("nodetypes/home.nodes/Kettle/NodeType", kettle),
        ("nodetypes/home.nodes/Socket/NodeType", socket),
        (
            "capabilitytypes/home.capabilities/Plug/CapabilityType",
            "capability_types:\n  home.capabilities.Plug: {derived_from: tosca.capabilities.Root}\n",
        ),
        (
            "artifacttypes/home.artifacts/Playbook/ArtifactType",
            "artifact_types:\n  home.artifacts.Playbook: {derived_from: tosca.artifacts.Root}\n",
        ),
        (
            "artifacttypes/tosca.artifacts/Root/ArtifactType",
            "artifact_types:\n  tosca.artifacts.Root: {description: A copy.}\n",
        ),
        (
            "servicetemplates/home/Kitchen/ServiceTemplate",
            "topology_template:\n  node_templates:\n    kettle: {type: home.nodes.Kettle}\n",
        ),
    ] {
        user.write(&format!("home/{path}.tosca"), format!("{VERSION}{body}"));
    }
    user.write(&format!("home/{KETTLE}/files/create/main.yml"), "- name: fill\n")
        .write(&format!("home/{KETTLE}/files/delete/main.yml"), "- name: empty\n")
}

#[test]
fn a_repository_is_checked_as_one() {
    let user = User::new();
    let file = format!("home/{KETTLE}/NodeType.tosca");
    for path in ["home", &file] {
        write_repository(&user)
            .run(&["check", path])
            .ok()
            .says("0 errors")
            .omits("missing-artifact");
    }
    user.write(&file, user.read(&file).replace("home.capabilities.Plug", "home.capabilities.Plog"));
    user.sh("check home").exits(1).says(&file).says("`home.capabilities.Plog`");
}

#[test]
fn a_repository_publishes_as_one_library_that_compilers_import() {
    let registry = Registry::start(Engine::Sqlite);
    let user = registry.admin();
    let before = texts(&write_repository(&user).path("home"));
    user.sh("publish home --name home --version 1.0").ok();
    assert_eq!(texts(&user.path("home")), before);
    user.write("home/toscapkg.toml", "name = 'home'\nversion = '1.0'\n");
    user.sh("publish home").ok().says("unchanged");
    let url = format!("{}/import/portable/home/1.0/toscapkg-library.yaml", registry.url);
    for (operation, task) in [("create", "fill"), ("delete", "empty")] {
        let playbook = format!(
            "{}/import/portable/home/1.0/{KETTLE}/files/{operation}/main.yml",
            registry.url
        );
        registry.get(&url).is(200).says(&playbook);
        registry.get(&playbook).is(200).says(task);
    }
    user.write("service.yaml", template(&url, "home.nodes.Kettle"));
    for compiler in [ToscaParser, GoPuccini] {
        compile(compiler, &user, "service.yaml").ok().says("orders");
    }
    user.sh("link service.yaml --processor portable --out tree").ok();
    compile(XOpera, &user, "tree").ok();
    user.sh("check service.yaml -I home --offline").ok();
}

#[test]
fn a_named_folder_of_separate_files_is_one_library() {
    let user = User::new();
    for name in ["Oven", "Hob"] {
        user.write(
            &format!("kitchen/{name}.yaml"),
            format!("{VERSION}node_types:\n  home.{name}: {{derived_from: tosca.nodes.Root}}\n"),
        );
    }
    user.sh("build kitchen --name home.kitchen --version 1.0 --out dist").ok();
    let entry = &texts(&user.path("dist/home.kitchen-1.0.csar"))["toscapkg-library.yaml"];
    assert!(entry.contains("home.Oven") && entry.contains("home.Hob"), "{entry}");
}

#[test]
fn a_template_of_the_repository_links_with_its_types() {
    let (user, entry) = (User::new(), "servicetemplates/home/Kitchen/ServiceTemplate.tosca");
    write_repository(&user).sh(&format!("link home/{entry} --processor portable --out tree")).ok();
    compile(XOpera, &user, "tree").ok();
    user.sh(&format!("build home/{entry} --name home.kitchen --version 1.0 --out dist")).ok();
    user.sh("link dist/home.kitchen-1.0.csar --processor portable --layout flat --out flat").ok();
    compile(XOpera, &user, "flat").ok();
}

#[test]
fn real_libraries_publish_unedited() {
    let (corpus, registry) = (corpus!("v1"), Registry::start(Engine::Sqlite));
    let user = registry.admin();
    for name in ["radon-particles", "unfurl-plugins"] {
        let path = format!("{corpus}/{name}");
        user.run(&["publish", &path, "--name", name, "--version", "1.0"]).ok();
        registry.get(&format!("/flat/portable/{name}/1.0.yaml")).is(200);
    }
    let url = format!("{}/import/portable/radon-particles/1.0/toscapkg-library.yaml", registry.url);
    registry.get(&url).is(200).says("/files/create/create.yml");
}
