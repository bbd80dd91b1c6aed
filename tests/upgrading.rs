//! `upgrade`: TOSCA 1.x becomes 2.0, and what cannot is listed.

mod corpus;
mod loose;
mod model;

use crate::support::profiles::{template, zip};
use crate::support::{User, find_corpus};

/// Each file, and what it becomes.
const CASES: [(&str, &str); 2] = [
    (include_str!("upgrading/types.1x.yaml"), include_str!("upgrading/types.2.yaml")),
    (include_str!("upgrading/service.1x.yaml"), include_str!("upgrading/service.2.yaml")),
];

fn older(body: &str) -> String {
    format!("tosca_definitions_version: tosca_simple_yaml_1_3\n{body}")
}

/// A Winery repository: a file for each type, no imports, and playbooks under `files/`.
fn write_library(user: &User) {
    let site = "node_types:
  Site:
    derived_from: tosca.nodes.Root
    properties:
      cache: {type: scalar-unit.size, constraints: [{greater_than: 1MB}]}
    interfaces:
      Standard: {operations: {create: {implementation: {primary: create}}}}
    artifacts:
      create: {type: Playbook, file: create.yml}
";
    let playbook = "artifact_types:\n  Playbook: {derived_from: tosca.artifacts.Implementation}\n";
    user.write("library/nodetypes/acme/Site/NodeType.tosca", older(site))
        .write("library/nodetypes/acme/Site/files/create/create.yml", "- hosts: all\n")
        .write("library/artifacttypes/acme/Playbook/ArtifactType.tosca", older(playbook));
}

#[test]
fn each_form_is_rewritten_in_its_place() {
    for (old, new) in CASES {
        for line_end in ["\n", "\r\n"] {
            let (user, old) = (User::new(), old.replace('\n', line_end));
            user.write("main.yaml", &old).write("start.sh", "echo").write("unrelated.txt", "");
            user.sh("upgrade main.yaml --out new").ok();
            assert_eq!(user.read("new/main.yaml"), new.replace('\n', line_end));
            assert_eq!((user.read("main.yaml"), user.read("new/start.sh")), (old, "echo".into()));
            assert!(!user.path("new/unrelated.txt").exists());
            if let Some(corpus) = find_corpus() {
                let simple = corpus.join("community/profiles/org/oasis-open/simple");
                user.run(&["check", "--strict", "new", "-I", simple.to_str().unwrap()]).ok();
            }
            user.sh("upgrade new --out again").ok().says("is TOSCA 2.0 already");
        }
    }
}

#[test]
fn without_the_simple_profile_it_says_where_that_is_and_what_was_not_checked() {
    let user = User::new();
    user.write("main.yaml", older("node_types: {Box: {derived_from: tosca.nodes.Compute}}\n"));
    user.sh("upgrade main.yaml --out a")
        .ok()
        .says("not checked")
        .says("tosca-community-contributions");
    assert_eq!(user.sh("upgrade main.yaml --out b --format json").ok().json()["checked"], false);
    user.write(
        "plain.yaml",
        older("capability_types: {Plug: {derived_from: tosca.capabilities.Root}}\n"),
    );
    user.sh("upgrade plain.yaml --out c").ok().omits("not checked");
    user.sh("check --strict --offline c").ok();
}

#[test]
fn a_constraint_refuses_the_same_values() {
    let user = User::new();
    let properties = [
        ("type: string, constraints: [{pattern: 'a|bc'}]", "bc", "abc"),
        ("type: string, constraints: [{valid_values: [$a, 1]}]", "$$a", "b"),
        ("type: string, constraints: [{length: 2}]", "ab", "a"),
        ("type: integer, constraints: [{in_range: [1, UNBOUNDED]}]", "1", "0"),
        ("type: range, constraints: [{in_range: [1, 9]}]", "[1, 9]", "[2, 10]"),
        ("type: scalar-unit.time, constraints: [{less_than: 2M}]", "119 s", "1 h"),
        (
            "type: list, entry_schema: string, constraints: [{valid_values: [a, b]}]",
            "[b]",
            "[a, c]",
        ),
    ];
    for (position, (definition, valid, invalid)) in properties.into_iter().enumerate() {
        user.write(
            "types.yaml",
            older(&format!("node_types: {{Box: {{properties: {{p: {{{definition}}}}}}}}}\n")),
        );
        user.sh(&format!("upgrade types.yaml --out {position}")).ok();
        for (value, status) in [(valid, 0), (invalid, 1)] {
            let nodes =
                format!("{{node_templates: {{box: {{type: Box, properties: {{p: {value}}}}}}}}}");
            user.write(
                "main.yaml",
                template(&format!("imports: [{position}/types.yaml]\nservice_template: {nodes}\n")),
            );
            user.sh("check main.yaml").exits(status);
        }
    }
}

#[test]
fn what_needs_a_person_is_listed_at_its_new_place() {
    let user = User::new();
    let body = "node_types:
  Box:
    properties:
      size: {type: scalar-unit.size}
      shape: {type: string, constraints: [{schema: box.xsd}]}
topology_template:
  node_templates:
    box:
      type: Box
      properties: {size: 1 GB, shape: square}
      artifacts:
        lid: {type: tosca.artifacts.File, file: lid.txt, deploy_path: /opt}
  outputs:
    all: {value: {get_nodes_of_type: Box}}
";
    user.write("main.yaml", older(body));
    let result = user.sh("upgrade main.yaml --out new --format json").exits(1).json();
    let text = user.read("new/main.yaml");
    let lines = result["hand_work"].as_array().unwrap().iter().map(|place| {
        assert_eq!(place["file"], "new/main.yaml");
        let line = text.lines().nth(place["line"].as_u64().unwrap() as usize - 1).unwrap();
        line[place["column"].as_u64().unwrap() as usize - 1..].split(':').next().unwrap()
    });
    assert_eq!(lines.collect::<Vec<_>>(), ["constraints", "deploy_path", "$get_nodes_of_type"]);
}

#[test]
fn a_file_that_cannot_be_read_whole_is_copied_as_it_is() {
    let user = User::new();
    let latin = [older("description: caf").as_bytes(), b"\xe9\n"].concat();
    for (position, bytes) in
        [latin, older("description: a\ndescription: b\n").into(), older("a: [\n").into()]
            .iter()
            .enumerate()
    {
        user.write("main.yaml", bytes);
        user.sh(&format!("upgrade main.yaml --out {position}"))
            .exits(1)
            .says("this file is not upgraded");
        assert_eq!(&std::fs::read(user.path(&format!("{position}/main.yaml"))).unwrap(), bytes);
    }
}

#[test]
fn each_file_imports_what_it_names() {
    let user = User::new();
    let imports =
        "imports:\n- base: {file: ../lib/base.yaml, namespace_prefix: b}\n- ../lib/more.yaml\n";
    let nodes =
        "topology_template:\n  node_templates:\n    one: {type: b.Base}\n    two: {type: More}\n";
    user.write("app/main.yaml", older(&format!("{imports}{nodes}")))
        .write("lib/base.yaml", older("node_types: {Base: {}}\n"))
        .write("lib/more.yaml", older("node_types: {More: {derived_from: Base}}\n"));
    user.sh("upgrade app/main.yaml --out new").ok();
    user.sh("check --strict new/app/main.yaml").ok();
    user.sh("check --strict new/lib/more.yaml").ok();
    assert!(user.read("new/app/main.yaml").contains("b:Base"));
}

#[test]
fn an_import_by_url_becomes_an_upgraded_copy() {
    let user = User::new();
    user.write("remote/types.yaml", older("node_types: {Far: {artifacts: {x: {type: Code, file: x.sh}}}}\nartifact_types: {Code: {}}\n"));
    user.write("app/main.yaml", older("imports: [https://example.com/lib/types.yaml]\n"));
    user.sh("upgrade app/main.yaml --out new --offline --map https://example.com/lib/=remote").ok();
    user.sh("check --strict --offline new/main.yaml").ok();
    assert!(
        user.read("new/imported/example.com/lib/types.yaml")
            .contains("https://example.com/lib/x.sh")
    );
}

#[test]
fn an_archive_becomes_a_folder_with_all_its_files() {
    let user = User::new();
    let meta = "TOSCA-Meta-File-Version: 1.0\nCSAR-Version: 1.1\nCreated-By: Acme\nEntry-Definitions: Definitions/main.yaml\n";
    let entries = [
        ("TOSCA-Metadata/TOSCA.meta", 0o644, meta.to_owned()),
        ("Definitions/main.yaml", 0o644, older("imports: [Definitions/types.yaml]\n")),
        ("Definitions/types.yaml", 0o644, older("node_types: {Box: {}}\n")),
        ("Samples/alone.yaml", 0o644, older("")),
        ("Scripts/run.sh", 0o755, "echo".to_owned()),
    ];
    user.write(
        "old.csar",
        zip(&entries.map(|(name, mode, text)| (name.to_owned(), mode, text.into())).to_vec()),
    );
    user.sh("upgrade old.csar --out new").ok();
    user.sh("check --strict new").ok();
    let meta = user.read("new/TOSCA-Metadata/TOSCA.meta");
    assert!(meta.contains("CSAR-Version: 2.0") && meta.contains("Created-By: Acme"), "{meta}");
    assert!(user.read("new/Definitions/main.yaml").contains("[types.yaml]"));
    assert_eq!(user.read("new/Samples/alone.yaml"), template(""));
    let mode = std::fs::metadata(user.path("new/Scripts/run.sh")).unwrap().permissions();
    assert_ne!(std::os::unix::fs::PermissionsExt::mode(&mode) & 0o100, 0);
}

#[test]
fn neither_the_input_nor_an_edited_output_is_overwritten() {
    let user = User::new();
    write_library(&user);
    user.sh("upgrade library --out library").exits(2).says("never changed");
    user.sh("upgrade library --out library/v2").ok();
    user.sh("upgrade library --out library/v2").ok();
    let site = "library/v2/nodetypes/acme/Site/NodeType.tosca";
    assert!(user.read(site).contains("file: files/create/create.yml"));
    user.write(site, "edited")
        .sh("upgrade library --out library/v2")
        .exits(1)
        .says("nothing was written");
    assert_eq!(user.read(site), "edited");
}

#[test]
fn a_private_file_stays_private() {
    use std::os::unix::fs::PermissionsExt;
    let user = User::new();
    user.write("old/main.yaml", older("")).write("old/key.pem", "secret");
    std::fs::set_permissions(user.path("old/key.pem"), PermissionsExt::from_mode(0o600)).unwrap();
    user.sh("upgrade old --out new").ok();
    let mode = |path| std::fs::metadata(user.path(path)).unwrap().permissions().mode();
    assert_eq!(
        ["new/key.pem", "new/main.yaml", "new"].map(mode),
        ["old/key.pem", "old/main.yaml", "old"].map(mode)
    );
}

#[test]
fn what_only_yaml_1_1_or_older_tools_let_pass_becomes_strict() {
    let user = User::new();
    let body = "dsl_definitions: {unused: 1}
interface_types:
  Life: {description: True, operations: {start: {outputs: {pid: [SELF, pid]}}}}
node_types:
  Box:
    properties: {n: {type: integer, required: FALSE}}
    attributes: {pid: {type: integer}}
    interfaces: {life: {type: Life}}
topology_template:
  node_templates: {box: {type: Box}}
  substitution_mappings: {node_type: Box, interfaces: {life: [box, life]}}
";
    user.write("main.yaml", older(body)).sh("upgrade main.yaml --out new").ok();
    user.sh("check --strict new").ok();
    let text = user.read("new/main.yaml");
    for kept in [
        "\"True\"",
        "required: false",
        "unused: 1",
        "pid: [SELF, pid]",
        "call_operation: life.start",
    ] {
        assert!(text.contains(kept), "`{kept}` is not in:\n{text}");
    }
}

#[test]
fn older_forms_in_a_2_0_file_are_rewritten_too() {
    let user = User::new();
    let body = |constraint: &str, input: &str| {
        format!(
            "node_types:\n  Box:\n    properties:\n      n:\n        type: integer\n        {constraint}\n      \
             fixed: {{type: string, value: $$5}}\nservice_template:\n  inputs: {{n: {{type: integer}}}}\n  \
             node_templates:\n    box: {{type: Box, properties: {{n: {{{input}: n}}}}}}\n"
        )
    };
    user.write("main.yaml", template(&body("constraints: [{less_than: 3}]", "get_input")));
    user.sh("upgrade main.yaml --out new").ok();
    assert_eq!(
        user.read("new/main.yaml"),
        template(&body("validation: {$less_than: [$value, 3]}", "$get_input"))
    );
}
