tosca_definitions_version: tosca_simple_yaml_1_3
imports: [library.yaml]
data_types:
  Sizing: {properties: {cores: {type: integer}}}
group_types:
  Rack: {properties: {row: {type: integer}}}
  Shelf: {members: [Crate]} #~ unknown-type: `Crate`
policy_types:
  acme.Limit: {properties: {most: {type: integer}}}
node_types:
  Plain:
    derived_from: tosca.nodes.Root
    properties:
      login: {type: tosca.datatypes.Credential, required: false}
      ports: {type: map, required: false, entry_schema: integer}
      level: {type: integer, default: 1, constraints: [{in_range: [1, 4]}]}
      bytes: {type: integer, default: 1_000} #~ loose-scalar: `1000`
      blank: {type: integer, default: ""} #~ loose-type
      word: {type: string, required: false, min_length: 3} #~ loose-definition: constrains nothing
      mode: {type: string, required: false, constraints: [{valid_values: [true, auto]}]} #~ loose-type
    capabilities:
      sizing: {type: Sizing} #~ undefined-type
      other: {type: Colouring} #~ unknown-type
    artifacts:
      - {image: {type: tosca.artifacts.File, file: 'https://example.org/a'}} #~ loose-definition: as a list
  Scripted:
    derived_from: tosca.nodes.Root
    interfaces:
      Standard:
        inputs:
          zone: {type: string, value: {get_input: region}}
          user: {type: string, value: {get_property: [SELF, owner]}} #~ unresolved-path
          peer: {type: string, value: {get_property: [cache, level]}}
          seen: {type: string, value: {get_attribute: [cache, address]}}
          most: {type: integer, value: {get_property: [acme.Limit, most]}}
          slip: {typee: string} #~ unknown-key: did you mean `type`?
  Owned: {derived_from: Scripted, properties: {owner: {type: string, default: root}}}
topology_template:
  inputs:
    high: {type: integer, default: 9}
    low: {type: integer, default: 2}
  node_templates:
    secret: {type: Plain, properties: {login: {token: abc}, level: {get_input: low}}}
    mapped: {type: Plain, properties: {ports: {80: 8080}}} #~ loose-scalar
    loud: {type: Plain, properties: {level: {get_input: high}}} #~ failed-validation: the default of `high`
    flat: {type: Plain, level: 2, colour: red} #~ unknown-key: `level` is a property
    server:
      type: Compute
      directives: [selct] #~ invalid-value: did you mean `select`?
      capabilities: {host: {num_cpus: 2}} #~ unknown-key: `num_cpus` is a property
      requirements: [{dependency: {node: secret, occurrences: often}}] #~ wrong-shape
    bare: {type: Scripted} #~ unknown-name: input `region` #~ unknown-member: `owner` #~ unknown-name: `cache`
    owned:
      type: Owned
      interfaces: {Standard: {inputs: {zone: north, peer: none}}}
  groups:
    rack: {type: Rack, members: [secret]} #~ missing-value: `row`
  outputs:
    address: {value: {get_atribute: [server, public_address]}} #~ invalid-call: did you mean `get_attribute`?
    words: {value: [{tokens: [a, b]}, {set_property: a}]}
  substitution_mappings:
    node_type: tosca.nodes.Root
    requirements:
      uplink: [secret, dependency] #~ loose-assignment: `uplink`
      dependancy: [secret, dependency] #~ unknown-member: did you mean `dependency`?
      downlink: [nobody, dependency] #~ loose-assignment: `downlink` #~ unknown-name: `nobody`
#--- library.yaml
tosca_definitions_version: tosca_simple_yaml_1_3
node_types:
  Shipper:
    requirements: [{sink: {capability: Node, node: Warehouse}}] #~ undefined-type
