tosca_definitions_version: tosca_simple_yaml_1_2
vendor_key: anything
imports:
  - library: {file: library.yaml, namespace_prefix: lib}
node_types:
  acme.Web:
    derived_from: tosca.nodes.Container.Application.Docker
    tags: {icon: web.png}
    properties:
      size: {type: scalar-unit.size, required: no, default: anything} #~ invalid-value: `2 MB`
      port: {type: PortDef, constraints: [{in_range: [1, 9]}]}
      typo: {type: strang} #~ unknown-type
    attributes: ""
    requirements:
      - host: {capability: tosca.capabilities.Container, occurrences: ["0", unbounded]} #~ loose-refinement: does not derive #~ loose-refinement: [0, UNBOUNDED]
      - peer: {capability: tosca.capabilities.Node, node: acme.Peer} #~ unknown-type
    interfaces:
      Standard: {create: [], delete: {implementation: ""}}
  acme.Listed:
    properties: [a, b] #~ wrong-shape
policy_types:
  acme.Near: {derived_from: tosca.policies.placement}
topology_template:
  inputs:
    where: {type: acme.Place} #~ undefined-type
  node_templates:
    web:
      type: lib.Base
      properties: {undeclared: {get_input: where}} #~ unknown-member
      requirements:
        - host: {node: elsewhere, relationship: con_0} #~ unknown-name: `elsewhere` #~ unknown-type: `con_0`
    lost: {type: acme.Wbe} #~ unknown-type: did you mean `acme.Web`?
  policies:
    scale: {type: acme.Scale} #~ unknown-type
  substitution_mappings:
    node_type: acme.Outer #~ undefined-type
    requirements: {host: [web, host]}
#--- library.yaml
tosca_definitions_version: tosca_simple_yaml_1_2
node_types:
  Base: {derived_from: acme.Web} #~ missing-import
topology_template:
  node_templates:
    unchecked: {type: acme.Nowhere}
