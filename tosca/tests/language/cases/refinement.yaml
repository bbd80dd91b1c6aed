tosca_definitions_version: tosca_2_0
data_types:
  Name: {derived_from: string}
  Names: {derived_from: list, entry_schema: Name}
  Numbers: {derived_from: Names, entry_schema: integer} #~ invalid-refinement
  Nothing: {description: No parent and no property.} #~ loose-definition
  Mixed: {derived_from: string, properties: {a: {type: string}}} #~ invalid-definition
  Flat: {derived_from: string, entry_schema: string} #~ invalid-definition: not a list or map
  ByNumber: {derived_from: map, key_schema: integer, entry_schema: string} #~ invalid-definition: keys of a map
  Keyed: {derived_from: list, key_schema: string} #~ invalid-definition: not a map #~ nonportable-form
  Vague: {derived_from: list, entry_schema: {description: No type.}} #~ missing-key
  Tree: {properties: {children: {type: list, entry_schema: Tree, default: []}}}
  Nest: {derived_from: list, entry_schema: Nest}
capability_types:
  Power: {properties: {volts: {type: integer, default: 230}}, valid_source_node_types: [Device]}
  Mains: {derived_from: Power}
  Water: {}
  Shared: {derived_from: Power, valid_source_node_types: [Device, Wall]} #~ invalid-refinement: `Wall` widens
relationship_types:
  Feeds: {valid_capability_types: [Power], properties: {length: {type: float, default: 1}}}
  Cable: {derived_from: Feeds, valid_capability_types: [Mains]}
  Hose: {derived_from: Feeds, valid_capability_types: [Water]} #~ invalid-refinement
  Pipe: {}
interface_types:
  Switch:
    operations:
      on: {inputs: {level: {type: integer}}}
      off: {outputs: {state: [SELF, state]}} #~ invalid-definition
  Other: {}
artifact_types:
  Script: {properties: {shell: {type: string}}}
  Blob: {}
group_types:
  Room: {members: [Device]}
  Hall: {derived_from: Room, members: [Wall]} #~ invalid-refinement
policy_types:
  Timer:
    targets: [Device, Room]
    triggers:
      dusk: {event: dark, action: [{set_state: lit}]}
  Late:
    derived_from: Timer
    targets: [Room]
    triggers:
      dusk: {event: midnight, action: [{set_state: lit}]} #~ invalid-refinement
      dawn: {event: light} #~ missing-key: `action`
node_types:
  Wall:
    capabilities:
      outlet: Mains
      untyped: {description: No type.} #~ missing-key
      tuned: {type: Power, properties: {volts: 110, amps: 2}} #~ unknown-member: `Power` has no property `amps`
  Device:
    properties:
      label: {type: string}
      serial: {type: string, value: fixed}
      nick: {type: Name, required: false}
      tags: {type: list, entry_schema: string}
    attributes:
      state: {type: string}
    capabilities:
      through: Mains
    requirements:
      - power: {capability: Mains, node: Wall, relationship: Cable, count_range: [1, 2]}
      - named: {capability: outlet, node: Wall, relationship: Cable}
    interfaces:
      switch: {type: Switch}
  Good:
    derived_from: Device
    properties:
      label: {type: Name, default: lamp}
      serial: fixed
      nick: {required: true}
      tags: {entry_schema: Name}
    attributes:
      label: {description: A property is an attribute too.}
    requirements:
      - power: {count_range: [1, 1], relationship: {properties: {length: 2.5}}}
    interfaces:
      switch: {operations: {on: {inputs: {level: 3, extra: {$get_property: [SELF, label]}}, outputs: {now: [SELF, state]}}}}
  Bad:
    derived_from: Device
    properties:
      label: {required: false} #~ invalid-refinement: optional
      serial: other #~ fixed-value
      nick: {type: string} #~ invalid-refinement: does not derive from `Name`
      tags: {entry_schema: integer} #~ invalid-refinement
      lable: red #~ missing-key: did you mean `label`?
      colour: string #~ missing-key: {type: string}
      weight: {type: scalar} #~ invalid-definition: abstract
    capabilities:
      through: Power #~ invalid-refinement
    requirements:
      - power:
          capability: Power #~ invalid-refinement
          node: Device #~ invalid-refinement
          relationship: Feeds #~ invalid-refinement
          count_range: [0, 2] #~ invalid-refinement: not within
      - blank: {relationship: Pipe} #~ missing-key: `capability`
      - loose: {capability: Water} #~ loose-definition
      - typo: {capability: outlett, node: Wall, relationship: Cable} #~ unknown-type: did you mean `outlet`?
      - dry: {capability: Water, node: Device, relationship: Pipe} #~ unmatched-requirement: no capability of type
      - odd: {capability: Water, relationship: Feeds} #~ unmatched-requirement: does not accept
      - long: {capability: Power, relationship: {type: Feeds, properties: {width: 1}}} #~ unknown-member
    interfaces:
      switch:
        operations:
          on: {inputs: {level: high}} #~ type-mismatch
          of: {} #~ unknown-member: did you mean
          off: {outputs: {gone: [SELF, stat], odd: state}} #~ unresolved-path #~ wrong-shape
      extra: {inputs: {}} #~ missing-key
    artifacts:
      bare: {type: Script, file: "https://example.com/a"} #~ missing-value: `shell`
      wrong: {type: Script, file: "https://example.com/a", properties: {shell: sh, user: me}} #~ unknown-member
      free: {type: Blob, file: "https://example.com/a", properties: {user: me}} #~ nonportable-form
  Refixed:
    derived_from: Good
    interfaces:
      switch: {operations: {on: {inputs: {level: 4}}}} #~ loose-refinement
  Retyped:
    derived_from: Device
    interfaces:
      switch: {type: Other} #~ invalid-refinement
  Orphan:
    derived_from: Missing #~ unknown-type
    properties: {inherited: 1}
    capabilities: {inherited: {properties: {any: 1}}}
    interfaces: {inherited: {operations: {any: {}}}}
