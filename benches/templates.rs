//! The subjects of `wide` that are no profiles: service templates, and libraries of TOSCA 1.3.

use crate::inputs::{self, VERSION_2};
use crate::shapes::{Files, repeat};

const VERSION_1: &str = "tosca_definitions_version: tosca_simple_yaml_1_3\n";

fn package(entry: String) -> Files {
    vec![("main.yaml".to_owned(), entry), (inputs::SCRIPT.to_owned(), "#!/bin/sh\n".to_owned())]
}

/// `text` for each number `#` from 1 to `count`, in which `<` is the number before and `%` its half.
fn numbered(count: usize, text: &str) -> String {
    repeat(count, |before| {
        let [own, half, before] = [before + 1, before.div_ceil(2), before].map(|it| it.to_string());
        text.replace('#', &own).replace('%', &half).replace('<', &before)
    })
}

/// Each node has an input, an output, a group, a policy and a step, and needs the node before it.
pub fn service(size: usize) -> Files {
    let inputs = numbered(size, "    port#: {type: integer, default: #}\n");
    let nodes = numbered(
        size,
        "    node#:
      type: Top
      properties: {port: {$get_input: port#}, peer: {$get_property: [node%, port]}}
      requirements:
      - uses: node<
      interfaces: {Standard: {operations: {create: run.sh}}}
",
    );
    let groups = numbered(size, "    group#: {type: Tier, members: [node#, node<]}\n");
    let policies = numbered(size, "  - policy#: {type: Scaling, targets: [group#]}\n");
    let steps = numbered(
        size,
        "        step<: {target: node<, activities: [call_operation: Standard.create], on_success: [step#]}\n",
    );
    let outputs = numbered(size, "    address#: {value: {$get_attribute: [node#, address]}}\n");
    package(format!(
        "{VERSION_2}capability_types: {{Feature: {{}}}}
relationship_types: {{Uses: {{}}}}
interface_types: {{Standard: {{operations: {{create: {{}}}}}}}}
group_types: {{Tier: {{}}}}
policy_types: {{Scaling: {{}}}}
node_types:
  Heir: {{derived_from: Top}}
  Top:
    properties:
      port: {{type: integer, default: 80}}
      peer: {{type: integer, required: false}}
    attributes: {{address: {{type: string}}}}
    capabilities: {{feature: Feature}}
    requirements:
    - uses: {{capability: Feature, relationship: Uses, count_range: [0, 1]}}
    interfaces: {{Standard: {{type: Standard}}}}
service_template:
  inputs:
{inputs}  node_templates:
    node0: {{type: Top}}
{nodes}  groups:
{groups}  policies:
{policies}  workflows:
    deploy:
      steps:
{steps}        step{size}: {{target: node{size}, activities: [set_state: started]}}
  outputs:
{outputs}"
    ))
}

/// Follows `node_types:`.
const OLDER_TOP: &str = "  Heir: {derived_from: Top}
  Top:
    derived_from: tosca.nodes.SoftwareComponent
    properties:
      port: {type: integer, default: 80, constraints: [in_range: [1, 65535]]}
      cache: {type: scalar-unit.size, default: 4gb}
    interfaces:
      Standard: {operations: {create: run.sh}}
";

/// Half of the nodes are hosts, and the others use the forms that `upgrade` must look up.
pub fn older_service(size: usize) -> Files {
    let inputs = numbered(size / 2, "    port#: {type: integer, default: #}\n");
    let nodes = numbered(
        size / 2,
        "    host#:
      type: tosca.nodes.Compute
      capabilities: {host: {properties: {num_cpus: 1, mem_size: 2 GB}}}
    node#:
      type: Top
      properties: {port: {get_input: port#}}
      requirements:
      - host: host#
      - dependency: node<
      interfaces:
        Standard:
          operations:
            configure:
              implementation: run.sh
              inputs: {address: {get_attribute: [HOST, private_address]}}
",
    );
    let outputs = numbered(
        size / 2,
        "    url#: {value: {get_operation_output: [node#, Standard, configure, url]}}\n",
    );
    package(format!(
        "{VERSION_1}node_types:\n{OLDER_TOP}topology_template:\n  inputs:\n{inputs}  node_templates:\n    \
         node0: {{type: tosca.nodes.Compute}}\n{nodes}  outputs:\n{outputs}"
    ))
}

/// Besides the plain types, a fifth as many have operations that their interface's type lacks.
pub fn older_library(size: usize) -> Files {
    let loose = numbered(
        size / 5,
        "  Loose#:
    derived_from: Top
    properties: {port: 8080}
    requirements:
    - store: {capability: tosca.capabilities.Endpoint, node: Top, occurrences: [0, 2]}
    interfaces:
      Standard: {operations: {backup#: run.sh}}
",
    );
    package(format!("{}{loose}{OLDER_TOP}", inputs::library(0..size)))
}

/// Each template imports the whole library, and uses one of its types.
pub fn older_examples(size: usize) -> Files {
    let mut files = older_library(size);
    files.extend((0..size).map(|number| {
        let nodes =
            format!("topology_template:\n  node_templates:\n    one: {{type: Service{number}}}\n");
        (
            format!("examples/example{number}.yaml"),
            format!("{VERSION_1}imports: [../main.yaml]\n{nodes}"),
        )
    }));
    files
}

/// A file for each type, which imports its parent's. The entry imports them all.
pub fn older_files(size: usize) -> Files {
    let imports = numbered(size, "- types/type#.yaml\n");
    let mut files = package(format!("{VERSION_1}imports:\n{imports}node_types:\n{OLDER_TOP}"));
    files.extend((1..=size).map(|number| {
        let (imports, parent) = match number / 2 {
            0 => (String::new(), "tosca.nodes.Compute".to_owned()),
            half => (format!("imports:\n- type{half}.yaml\n"), format!("Type{half}")),
        };
        let text = format!(
            "{VERSION_1}{imports}node_types:\n  Type{number}:\n    derived_from: {parent}\n    properties:\n      \
             size{number}: {{type: integer, default: 1, constraints: [greater_than: 0]}}\n"
        );
        (format!("types/type{number}.yaml"), text)
    }));
    files
}
