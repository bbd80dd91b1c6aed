tosca_definitions_version: tosca_2_0
capability_types:
  Tap: {properties: {flow: {type: integer, default: 1}}}
  Drain: {}
relationship_types:
  Pipe: {}
interface_types:
  Use: {operations: {open: {}}}
node_types:
  Kitchen:
    properties: {name: {type: string}, tiles: {type: list, required: false}} #~ nonportable-form
    attributes: {wet: {type: boolean}}
    capabilities: {tap: Tap, spare: Tap, other: Tap}
    requirements:
      - drain: {capability: Drain, relationship: Pipe, count_range: [0, 4]}
      - supply: {capability: Tap, relationship: Pipe}
    interfaces: {use: {type: Use}}
  Sink:
    capabilities: {tap: Tap, hole: Drain}
    requirements:
      - out: {capability: Drain, relationship: Pipe}
service_template:
  inputs:
    name: {type: string}
    flow: {type: integer}
  outputs:
    wet: {type: boolean, value: true}
  node_templates:
    sink: {type: Sink}
    sewer: {type: Sink, directives: [select]}
  workflows:
    run: {steps: {}}
  substitution_mappings:
    node_type: Kitchen
    substitution_filter: {$has_prefix: [{$get_property: [SELF, name]}, big]}
    properties:
      name: name
      [CAPABILITY, tap, flow]: flow
      [CAPABILITY, tap, flaw]: flow #~ unknown-member
      [CAPABILITY, spare, flow]: rate #~ unknown-name
      tiles: flow #~ type-mismatch
    attributes:
      wet: wet
      dry: wet #~ unknown-member
    capabilities:
      tap: [sink, tap]
      spare: [sink, hole] #~ unsuitable-target
      other: sink #~ wrong-shape
    requirements:
      - drain: [sink, out]
      - drain: [[sink, out], sewer]
      - [drain, 2]: [sink, in] #~ unknown-member
      - drain: sewer #~ wrong-count
      - supply: sink #~ unsuitable-target: not a selectable node
      - [supply, UNBOUNDED]: [sink, out] #~ unmatched-requirement
      - gas: [sink, out] #~ unknown-member
    interfaces:
      use: {open: run, close: walk} #~ unknown-member #~ unknown-name
