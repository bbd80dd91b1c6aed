//! Mistakes that users have reported against other TOSCA tools.

use tosca::Kind;

use crate::support::{HEADER, codes, load, records, wording};

#[test]
fn a_file_imported_twice_is_loaded_once() {
    let program = load(&format!(
        "{HEADER}imports: [shared.yaml, parts/left.yaml, ./shared.yaml]
node_types:
  Leaf: {{derived_from: Base}}
#--- parts/left.yaml
{HEADER}imports: [../shared.yaml]
#--- shared.yaml
{HEADER}node_types:
  Base: {{}}"
    ));
    assert_eq!(program.files().count(), 3);
    assert_eq!(program.named(Kind::Node, "Base").len(), 1);
    assert!(records(&program).is_empty());
}

#[test]
fn a_2_0_file_gets_no_simple_profile_types() {
    let types = "node_types:\n  Machine: {derived_from: tosca.nodes.Compute}\n";
    let older = format!("tosca_definitions_version: tosca_simple_yaml_1_3\n{types}");
    assert!(codes(&older).is_empty());
    let found = records(&load(&format!("{HEADER}{types}")));
    assert_eq!(found.len(), 1);
    assert!(wording(&found[0]).contains("no implicit Simple Profile types"));
    // Not even when a 1.x file has brought them into the program.
    let mixed = format!(
        "{HEADER}imports: [{{url: old.yaml, namespace: old}}]\n{types}#--- old.yaml\n{older}"
    );
    assert_eq!(codes(&mixed), ["legacy-form", "unknown-type"]);
}

#[test]
fn an_undeclared_prefix_is_named() {
    let found = records(&load(&format!(
        "{HEADER}node_types:\n  A: {{derived_from: 'net:Router'}}\n  B: {{derived_from: 'net:Switch'}}"
    )));
    assert_eq!(found.len(), 1);
    assert_eq!((&*found[0].code, &*found[0].message), ("unknown-namespace", "no namespace `net`"));
}

#[test]
fn a_clash_names_both_origins() {
    let found = records(&load(&format!(
        "{HEADER}imports: [local.yaml, {{profile: 'org.disks:1.0'}}]
node_types:
  Fast: {{derived_from: Disk}}
#--- local.yaml
{HEADER}node_types: {{Disk: {{}}}}
#--- profile
{HEADER}profile: org.disks:1.0
node_types: {{Disk: {{}}}}"
    )));
    assert_eq!(found.len(), 1);
    assert_eq!(found[0].code, "name-clash");
    assert_eq!(
        found[0].notes,
        [
            "it is defined at local.yaml:7",
            "it is defined by org.disks:1.0 at org.disks:1.0/main.yaml:11"
        ]
    );
}

#[test]
fn metadata_may_be_any_yaml() {
    let metadata = "{text: a, whole: 1, real: 1.5, flag: true, none: null, list: [1, [2]], map: {$a: {b: c}, d: $e}}";
    let case = format!(
        "{HEADER}metadata: {metadata}\nnode_types:\n  A:\n    metadata: {metadata}\n    properties:\n      p: {{type: string, metadata: {metadata}}}"
    );
    assert!(codes(&case).is_empty());
}

#[test]
fn an_imported_service_template_is_never_merged() {
    let found = records(&load(&format!(
        "{HEADER}imports: [other.yaml]
service_template:
  node_templates:
    same: {{type: Box}}
  outputs:
    theirs: {{value: {{$get_property: [only-there, size]}}}}
#--- other.yaml
{HEADER}node_types:
  Box: {{}}
service_template:
  node_templates:
    same: {{type: NoSuchType}}
    only-there: {{type: Box}}"
    )));
    assert_eq!(found.len(), 1);
    assert!(found[0].message.contains("no node or relationship template `only-there`"));
}
