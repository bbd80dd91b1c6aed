//! Inputs that a layout could give another meaning, lose a file of, or blow up.

use crate::support::User;
use crate::support::profiles::template;

const PARTS: &str = "
capability_types: {Host: {}, Other: {}, spare: {}}
relationship_types: {Wire: {}}
artifact_types: {File: {}}
group_types: {Pool: {}}
policy_types: {Rule: {targets: [Pool]}}
node_types:
  Server: {capabilities: {Host: Other, real: Host}}
  App: {requirements: [{host: {capability: Host, relationship: Wire}}]}
";

/// Links `service/main.yaml`, which imports `parts` as `p`, and gives its flat file.
fn flat(user: &User, parts: &str, body: &str) -> String {
    let imports = "imports: [{profile: 'parts:1.0', namespace: p}]\n";
    user.profile("parts", "parts:1.0", parts);
    user.write("service/main.yaml", template(&format!("{imports}{body}")));
    user.sh("link service/main.yaml -I parts --processor portable --layout flat --out flat").ok();
    user.sh("check flat").ok();
    user.read("flat/main.yaml")
}

#[test]
fn a_type_never_takes_the_name_of_a_template_or_a_capability() {
    let body = "
node_types: {Pool: {}}
service_template:
  relationship_templates: {Wire: {type: p:Wire}}
  node_templates:
    Server: {type: p:Server}
    app:
      type: p:App
      requirements:
      - host: {node: p:Server, capability: p:Host, relationship: Wire}
";
    let flat = flat(&User::new(), PARTS, body);
    for expected in [
        "{node: parts.Server, capability: parts.Host, relationship: Wire}",
        "{Wire: {type: parts.Wire}}",
        "targets: [parts.Pool]",
    ] {
        assert!(flat.contains(expected), "`{expected}` is not in:\n{flat}");
    }
}

#[test]
fn data_that_shares_an_anchor_with_a_definition_stays_as_it_is() {
    let parts = "
data_types: {Id: {derived_from: string}}
artifact_types: {File: {}}
node_types:
  Box:
    artifacts: {notes: &notes {type: File, file: notes.txt}}
    properties:
      id: &id {type: Id, default: v}
      of_id: {type: map, entry_schema: string, default: *id}
      of_notes: {type: map, entry_schema: string, default: *notes}
";
    let user = User::new();
    user.write("parts/notes.txt", "");
    let flat = flat(&user, parts, "data_types: {Id: {derived_from: integer}}\n");
    let root = tosca::yaml::parse(flat, &Default::default(), &mut Vec::new()).root;
    let at = |keys: &str| {
        let keys = ["node_types", "Box"].into_iter().chain(keys.split(' '));
        keys.fold(&root, |node, key| node.get(key).unwrap()).text().unwrap()
    };
    assert_eq!([at("properties id type"), at("properties of_id default type")], ["parts.Id", "Id"]);
    assert_eq!(at("artifacts notes file"), "profiles/parts/1.0/notes.txt");
    assert_eq!(at("properties of_notes default file"), "notes.txt");
}

#[test]
fn an_artifact_that_is_tosca_stays_with_what_it_imports() {
    let user = User::new();
    let child = template("imports: [more.yaml]\nservice_template: {node_templates: {}}\n");
    user.write("parts/child.yaml", &child).write("parts/more.yaml", template(""));
    let artifact = "  Parent: {artifacts: {child: {type: File, file: child.yaml}}}\n";
    flat(&user, &format!("imports: [more.yaml]{PARTS}{artifact}"), "");
    assert_eq!(user.read("flat/profiles/parts/1.0/child.yaml"), child);
    assert!(user.path("flat/profiles/parts/1.0/more.yaml").exists());
    assert!(!user.path("flat/profiles/parts/1.0/profile.yaml").exists());
}

#[test]
fn a_tag_that_flat_would_lose_is_refused() {
    let user = User::new();
    user.profile("parts", "parts:1.0", "metadata: {password: !vault abc}\n");
    user.sh("link parts --processor portable --layout flat --out flat").exits(1).says("YAML tag");
}

#[test]
fn a_template_inside_a_profile_imports_by_path_in_a_tree() {
    let user = User::new();
    let inner = |import: &str| {
        let nodes = "service_template: {node_templates: {server: {type: Server}}}";
        template(&format!("imports:\n- profile: {import}  # why\n{nodes}\n"))
    };
    user.profile("parts", "parts:1.0", PARTS).write("parts/samples/own.yaml", inner("parts"));
    user.write("parts/samples/other.yaml", inner("elsewhere:1.0"));
    user.sh("link parts --processor portable --out out").ok();
    let linked = user.read("out/profiles/parts/1.0/samples/own.yaml");
    assert!(linked.contains("- url: ../../../parts/1.0/profile.yaml"), "{linked}");
    user.sh("check --offline out/profiles/parts/1.0/samples/own.yaml").ok();
    assert_eq!(user.read("out/profiles/parts/1.0/samples/other.yaml"), inner("elsewhere:1.0"));
}

#[test]
fn a_profile_named_like_a_windows_device_gets_another_folder() {
    let user = User::new();
    user.profile("aux", "aux.tools:1.0", PARTS);
    user.profile("top", "top:1.0", "imports: [{profile: 'aux.tools:1.0'}]\n");
    user.sh("link top -I aux --processor portable --out out").ok();
    assert!(user.path("out/profiles/aux~.tools/1.0/profile.yaml").exists());
    user.sh("check --offline out").ok();
}

#[test]
fn a_name_too_long_for_a_plain_key_is_written_as_an_explicit_one() {
    let name = "N".repeat(2000);
    let body = format!("node_types:\n  ? {name}\n  : {{description: long}}\n");
    assert!(flat(&User::new(), &body, "").contains(&name));
}

#[test]
fn output_that_would_dwarf_its_input_is_refused() {
    let user = User::new();
    let signatures: String = (0..400).map(|at| format!("    - {{name: s{at}}}\n")).collect();
    user.profile(
        "all/wide",
        "wide:1.0",
        &format!("functions:\n  f:\n    signatures:\n{signatures}"),
    );
    let code = format!("{{primary: f.py, description: {}}}", "x".repeat(100_000));
    let bundle = format!(
        "metadata: {{toscapkg.processor: acme}}\nimports: [{{profile: 'wide:1.0'}}]\n\
         implementations: {{functions: {{f: {{implementation: {code}}}}}}}\n"
    );
    user.profile("all/code", "wide.acme:1.0", &bundle).write("all/code/f.py", "");
    user.sh("link wide:1.0 -I all --processor acme --out out").exits(1).says("limit-exceeded");

    let deep = format!("{}\"{}\"{}", "{a: ".repeat(120), "a\\n".repeat(200_000), "}".repeat(120));
    user.profile("deep", "deep:1.0", &format!("metadata: {deep}\n"));
    let ran = user.sh("link deep --processor portable --layout flat --out out --format json");
    ran.exits(1).says("more than its input takes");

    let name = "f".repeat(100_000);
    let body = format!("functions:\n  ? {name}\n  : signatures:\n{signatures}");
    user.profile("long", "long:1.0", &body)
        .sh("check long --format json")
        .exits(1)
        .says("paths of");
}

#[test]
fn a_large_profile_that_only_grows_by_its_aliases_is_linked() {
    let (user, items) = (User::new(), "1,".repeat(1000));
    let copies = "*list,".repeat(600);
    user.profile("big", "big:1.0", &format!("metadata: {{a: &list [{items}], b: [{copies}]}}\n"));
    user.sh("link big --processor portable --layout flat --out out").ok();
}

#[test]
fn a_type_that_a_1_x_query_or_filter_names_loses_its_prefix_too() {
    let (user, head) = (User::new(), "tosca_definitions_version: tosca_simple_yaml_1_3\n");
    let types = "capability_types: {Plug: {}}\nnode_types: {Box: {capabilities: {plug: Plug}}}\n";
    let body = "imports: [{file: types.yaml, namespace_prefix: old}]
topology_template:
  node_templates:
    box: {type: 'old:Box', node_filter: {capabilities: [{'old:Plug': {}}]}}
  outputs: {all: {value: {get_nodes_of_type: 'old:Box'}}}
";
    user.write("types.yaml", format!("{head}{types}")).write("main.yaml", format!("{head}{body}"));
    user.sh("link main.yaml --processor portable --layout flat --out flat").ok();
    let flat = user.read("flat/main.yaml");
    assert!(flat.contains("get_nodes_of_type: Box") && !flat.contains("old:"), "{flat}");
}
