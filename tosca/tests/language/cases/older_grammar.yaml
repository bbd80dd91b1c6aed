tosca_definitions_version: tosca_simple_yaml_1_2
metadata: {template_version: latest} #~ loose-scalar: not a version
node_type: {} #~ unknown-key: did you mean `node_types`?
service_template: {} #~ unknown-key: TOSCA 2.0
x-vendor: {propertes: 1}
repositories:
  nowhere: {description: No address.} #~ missing-key: `url`
data_types:
  Name:
    derived_from: string
    constraints:
      - min_lenght: 1 #~ unknown-key: did you mean `min_length`?
      - briefly: 3 #~ unknown-key: the operators are
      - max_length: many #~ invalid-value: a whole number
      - valid_values: one #~ invalid-value: a list
  Level:
    derived_form: integer #~ unknown-key: did you mean `derived_from`?
  Count:
    derived_from: integer
    constraints:
      - in_range: [9, 1] #~ invalid-value: the lower bound first
      - in_range: [1] #~ invalid-value: two bounds
      - greater_than: few #~ type-mismatch
      - min_length: 1 #~ invalid-call: `length` takes
node_types:
  Kiln:
    derived_from: tosca.nodes.Root
    propertes: {} #~ unknown-key: did you mean `properties`?
    tags: [hot]
    properties:
      heat: {type: integer, requried: false, title: Heat} #~ unknown-key: did you mean `required`?
      fuel: {type: Fuel} #~ undefined-type
      fuels: {type: list, entry_schema: Fuel, constraints: [{valid_values: [gas]}]} #~ undefined-type #~ loose-definition: suits the entries
      names: {type: list, entry_schema: Nmae} #~ unknown-type: did you mean `Name`?
      room: {type: scalar-unit.size, constraints: [{less_than: 2 GX}]} #~ invalid-value: no unit `GX`
      keys: {type: map, key_schema: string} #~ other-version: 1.3
      mark: {type: string, default: 7} #~ loose-type
      cone: {type: integer, default: '7', constraints: [{less_than: 5}]} #~ loose-scalar #~ failed-validation: less_than: 5
    requirements:
      - gas: {capability: Node, node: Tank, relationship: Feeds} #~ unknown-type: `Tank` #~ unknown-type: `Feeds`
      - air: {capability: Pipe} #~ unknown-type: `Pipe`
    interfaces:
      Standard:
        input: {a: 1} #~ unknown-key: did you mean `inputs`?
        craete: {} #~ unknown-member: did you mean `create`?
        fire: {} #~ loose-definition: no operation `fire`
        start: {inputs: {a: {tpye: string, default: b}, b: {values: [1]}}} #~ unknown-key: did you mean `type`?
    artifacts:
      glaze: {type: tosca.artifacts.File, file: {get_property: [SELF, mark]}} #~ loose-definition: only some tools
  Disk: {derived_from: tosca.nodes.BlockStorage} #~ other-version
topology_template:
  outputs:
    done: {valeu: 1} #~ unknown-key: did you mean `value`?
  node_templates:
    bare: {description: No type.} #~ missing-key: `type`
    lost: {type: acme.Nowhere} #~ unknown-type
