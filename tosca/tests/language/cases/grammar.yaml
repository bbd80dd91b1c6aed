description: 7 #~ loose-scalar: quotes
tosca_definitions_version: tosca_2_0 #~ misplaced-key: first key
profile: org.grammar:1.0
metadata:
  template_name: 12 #~ loose-scalar
  template_version: 1.10
imports: #~ empty-key
topology_template: {} #~ unknown-key: write `service_template`
node_typs: {} #~ unknown-key: did you mean `node_types`?
dsl_definitions:
  used: &used {type: string}
  nested: {inner: &inner 1}
  idle: 1 #~ missing-anchor
repositories:
  short: https://example.com/a
  bare: {description: Nowhere.} #~ missing-key: needs `url`
  locked: {url: "https://example.com/b", credential: {token: x}} #~ nonportable-form
data_types:
  string: {derived_from: integer} #~ invalid-definition: built-in
  "": {derived_from: integer} #~ wrong-shape: cannot be empty
  Dated: {derived_from: string, version: 1.0} #~ loose-scalar
  Odd: {derived_from: string, version: one.two} #~ invalid-value: not a version
  Told: {derived_from: string, description: [a]} #~ wrong-shape
  Noted: {derived_from: string, metadata: [a]} #~ wrong-shape
artifact_types:
  Script: {mime_type: [text], file_ext: sh} #~ wrong-shape: a string #~ wrong-shape: a list
capability_types:
  Plug: {}
relationship_types:
  Wire: {valid_target_types: [Plug]} #~ legacy-form: valid_capability_types
interface_types:
  Life:
    start: {} #~ legacy-form: operations:
    operation: {stop: {}} #~ unknown-key: did you mean `operations`?
    notifications:
      died: watch.sh #~ draft-form: cannot have an implementation #~ missing-artifact
functions:
  none: {description: No signatures.} #~ missing-key
  empty: {signatures: []} #~ missing-key: at least one
  $marked: {signatures: [{}]} #~ invalid-definition
  named: {signatures: [{name: first, variadic: maybe}]} #~ draft-form #~ wrong-shape
node_types:
  Empty:
  Listed:
    properties: [{a: *used}] #~ wrong-shape: remove the `-`
    requirements: {power: Plug} #~ wrong-shape: put a `-`
  Lamp:
    properties:
      a: {type: string, required: True} #~ loose-scalar: write `true`
      b: {type: string, requierd: false} #~ unknown-key: did you mean `required`?
      c: {type: string, status: supported} #~ legacy-form
      d: {type: string, type: string} #~ repeated-key
      e: {type: string, type: integer} #~ conflicting-key
      f: {type: scalar-unit.size} #~ legacy-form
    attributes:
      g: {type: string, required: false} #~ draft-form
    requirements:
      - power: Plug
      - power: Plug #~ duplicate-name
      - spare:
        capability: Plug #~ wrong-shape: indent
      - many: {capability: Plug, relationship: Wire, count_range: [3, 1]} #~ invalid-value
      - half: {capability: Plug, relationship: Wire, count_range: [0.5, 1]} #~ wrong-shape
    artifacts:
      nowhere: {type: Script} #~ missing-key: `file`
      summed: {type: Script, file: "https://example.com/a.sh", checksum: ab} #~ missing-key: checksum_algorithm
      plain: https://example.com/a.sh #~ legacy-form
service_template: #~ invalid-definition: a profile cannot have
  node_templates: {}
