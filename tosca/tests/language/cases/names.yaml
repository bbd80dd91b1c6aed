tosca_definitions_version: tosca_2_0
profile: org.names:1.0
imports:
  - {profile: "org.base:1.0", namespace: base}
  - {profile: "org.middle:1.0", namespace: middle} #~ two-versions: org.names:1.0 -> org.middle:1.0 -> org.base:2.0
  - left.yaml
  - right.yaml #~ name-clash: defines the data type `Idle`
  - {url: old.yaml, namespace: old} #~ legacy-form: tosca_simple_yaml_1_3
  - {url: absent.yaml, namespace: absent} #~ import-not-found
  - {url: left.yaml, profile: "org.base:1.0"} #~ invalid-import
data_types:
  Hidden: {derived_from: string} #~ shadowed-import: left.yaml
  Case: {derived_from: "base:port"} #~ unknown-type: `base` is org.base:1.0
  Near: {derived_from: "base:Prot"} #~ unknown-type: did you mean `base:Port`?
  Bare: {derived_from: Port} #~ unknown-type: did you mean `base:Port`?
  Typo: {derived_from: strng} #~ unknown-type: did you mean `string`?
  Prefix: {derived_from: "bass:Port"} #~ unknown-namespace: did you mean `base:Port`?
  Kind: {derived_from: "base:Socket"} #~ unknown-type: under `capability_types`
  Nested: {derived_from: "middle:inner:Port"}
  Lost: {derived_from: "absent:Anything"}
  Both: {derived_from: Twice} #~ name-clash: right.yaml
  Ring: {derived_from: Round}
  Round: {derived_from: Ring} #~ derivation-cycle
  Even: {derived_from: integer, validation: {$is_even: [$value]}} #~ undeclared-function
  Again: {derived_from: integer, validation: {$is_even: [$value]}}
  Misspelt: {derived_from: integer, validation: {$less_then: [$value, 1]}} #~ undeclared-function: `less_than`
  Ranged: {derived_from: integer, validation: {$in_range: [$value, [1, 2]]}} #~ legacy-form
relationship_types:
  Link: {}
node_types:
  Stale:
    requirements:
      - gone: {node: "base:Rack", capability: "base:Slot", relationship: Link} #~ dangling-requirement
      - half: {node: "base:Rack", capability: "base:Socket", relationship: Link} #~ unknown-type: `base:Rack`
    artifacts:
      image: {type: "old:Image", file: disk.img, repository: store} #~ unknown-repository
#--- left.yaml
tosca_definitions_version: tosca_2_0
data_types:
  Hidden: {derived_from: integer}
  Twice: {derived_from: string}
  Idle: {derived_from: string}
  Borrowed: {derived_from: Rightward} #~ unknown-type: which this file does not import
#--- right.yaml
tosca_definitions_version: tosca_2_0
data_types:
  Twice: {derived_from: string}
  Idle: {derived_from: string}
  Rightward: {derived_from: string}
#--- old.yaml
tosca_definitions_version: tosca_simple_yaml_1_3
artifact_types:
  Image: {derived_from: tosca.artifacts.Root}
#--- profile
tosca_definitions_version: tosca_2_0
profile: org.base:1.0
data_types:
  Port: {derived_from: integer}
  Faulty: {derived_from: NotOurConcern}
capability_types:
  Socket: {}
#--- profile
tosca_definitions_version: tosca_2_0
profile: org.base:2.0
data_types:
  Port: {derived_from: integer}
#--- profile
tosca_definitions_version: tosca_2_0
profile: org.middle:1.0
imports:
  - {profile: "org.base:2.0", namespace: inner}
