//! What tools for 1.x let pass, and 2.0 wants declared or written out.

use super::older;
use crate::support::{User, find_corpus};

/// The new text, on one line. It needs no hand work, and passes `check --strict`.
fn upgraded(body: &str) -> (User, String) {
    let user = User::new();
    user.write("main.yaml", older(body)).write("run.sh", "echo");
    user.sh("upgrade main.yaml --out new").ok();
    if let Some(corpus) = find_corpus() {
        let simple = corpus.join("community/profiles/org/oasis-open/simple");
        user.run(&["check", "--strict", "new/main.yaml", "-I", simple.to_str().unwrap()]).ok();
    }
    let text = one_line(&user.read("new/main.yaml"));
    (user, text)
}

fn one_line(text: &str) -> String {
    text.replace(['"', '{', '}'], "").split_whitespace().collect::<Vec<_>>().join(" ")
}

fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}

#[test]
fn an_output_that_is_read_goes_to_an_attribute() {
    let (_, text) = upgraded(
        "node_types:
  Job:
    derived_from: Root
    interfaces:
      Standard:
        create: run.sh
        start: {inputs: {id: {type: string, default: {get_operation_output: [SELF, Standard, create, id]}}}}
topology_template:
  node_templates:
    keys:
      type: Root
      interfaces: {Standard: {create: run.sh}}
  outputs:
    key: {value: {get_operation_output: [keys, Standard, create, key]}}
",
    );
    assert_has(
        &text,
        &[
            "$get_attribute: [SELF, Standard_create_id]",
            "id: [SELF, Standard_create_id]",
            "$get_attribute: [keys, Standard_create_key]",
            "key: [SELF, Standard_create_key]",
            "type: Root.keys",
        ],
    );
}

#[test]
fn an_interface_gets_a_type_with_its_operations() {
    let (_, text) = upgraded(
        "node_types:
  Store:
    derived_from: Root
    interfaces:
      Standard: {create: run.sh}
      Care: {backup: run.sh}
  Cache:
    derived_from: Store
    interfaces:
      Standard: {type: tosca.interfaces.node.lifecycle.Standard, flush: run.sh}
      Care: {trim: run.sh}
",
    );
    assert_has(
        &text,
        &[
            "Store.Standard: derived_from: simple:Lifecycle.Standard operations: flush:",
            "Store.Care: operations: backup: trim:",
        ],
    );
}

#[test]
fn a_name_is_written_out_only_where_it_is_one_templates() {
    let nodes = "topology_template:
  node_templates:
    web:
      type: Root
      interfaces: {Standard: {create: {inputs: {me: {get_attribute: [SELF, tosca_name]}}}}}
";
    let (user, text) = upgraded(nodes);
    assert_has(&text, &["me: web"]);
    user.write("main.yaml", older(&format!("{nodes}    twin: {{copy: web}}\n")));
    user.sh("upgrade main.yaml --out copied").exits(1).says("tosca_name");
}

#[test]
fn values_keep_their_meaning() {
    let (_, text) = upgraded(
        "metadata: draft
node_types:
  Box:
    properties:
      mode: {type: integer, default: 0644}
      code: {type: string, default: 0644, entry_schema: string}
      release: {type: version}
      room: {type: scalar-unit.size}
      tags: {type: list, entry_schema: string, default: [a], constraints: [{pattern: a}]}
topology_template:
  inputs:
    release: {type: string, default: '1.2'}
    room: {type: string, default: 1gb}
  node_templates:
    box: {type: Box, properties: {release: {get_input: release}, room: {get_input: room}}}
",
    );
    assert_has(
        &text,
        &[
            "value: draft",
            "integer, default: 420",
            "string, default: 0644",
            "release: type: version, default",
            "default: 1 GB",
            "entry_schema: type: string, validation",
        ],
    );
}

#[test]
fn an_entry_schema_admits_what_a_derived_type_lists() {
    let (_, text) = upgraded(
        "node_types:
  Any:
    properties:
      managers: {type: list, entry_schema: {type: string, constraints: [{pattern: 'v[0-9]'}]}}
  Own:
    derived_from: Any
    properties:
      managers:
        type: list
        entry_schema: {type: string, constraints: [{valid_values: [mine]}]}
        default: [mine]
",
    );
    assert_has(&text, &["$or"]);
}

#[test]
fn a_copy_of_a_copy_is_written_out() {
    let (_, text) = upgraded(
        "data_types:
  Size: {properties: {w: {type: integer}, h: {type: integer}}}
node_types:
  Box: {properties: {size: {type: Size}, name: {type: string}}}
topology_template:
  node_templates:
    a: {type: Box, properties: {name: a, size: {w: 1, h: 2}}}
    b: {copy: a, properties: {name: b, size: {w: 3}}}
    c: {copy: b, properties: {size: {h: 4}}}
",
    );
    assert_has(&text, &["size: w: 3, h: 2", "c: copy: a, properties: size: h: 4, w: 3, name: b"]);
}

#[test]
fn a_host_that_replaces_a_member_still_hosts_software() {
    let (user, text) = upgraded(
        "node_types:
  Open:
    derived_from: Compute
    capabilities: {endpoint: {type: tosca.capabilities.Endpoint}}
  Many:
    derived_from: Compute
    attributes: {public_address: {type: list, entry_schema: string}}
topology_template:
  node_templates:
    open: {type: Open, capabilities: {endpoint: {properties: {secure: false}}}}
    many: {type: Many, capabilities: {endpoint: {properties: {port: 22}}}}
    plain: {type: Compute}
    web: {type: WebServer, requirements: [{host: open}]}
    app: {type: WebApplication, requirements: [{host: web}]}
    tool: {type: SoftwareComponent, requirements: [{host: many}]}
    dbms: {type: DBMS, requirements: [{host: plain}]}
",
    );
    assert_has(&text, &["v1:Compute.no_capability_endpoint", "v1:Compute.no_public_address"]);
    assert_has(&one_line(&user.read("new/tosca-1x-types.yaml")), &["node: Base.Compute"]);
}

#[test]
fn a_path_to_what_some_hosts_replace_is_kept_with_a_note() {
    let body = "node_types:
  App:
    derived_from: SoftwareComponent
    interfaces:
      Standard: {inputs: {ip: {type: string, value: {get_attribute: [HOST, private_address]}}}}
  Many:
    derived_from: Compute
    attributes: {private_address: {type: list, entry_schema: string}}
";
    let (user, text) = upgraded(body);
    assert_has(&text, &["[SELF, RELATIONSHIP, host, TARGET, private_address]"]);
    user.sh("upgrade main.yaml --out again").ok().says("some hosts give `private_address` another");
    user.write("main.yaml", older(&body.replace("{private_address", "{public_address")));
    user.sh("upgrade main.yaml --out other").ok().omits("some hosts");
}
