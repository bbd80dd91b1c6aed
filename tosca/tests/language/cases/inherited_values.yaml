tosca_definitions_version: tosca_2_0
data_types:
  Even: {derived_from: integer, validation: {$equal: [{$remainder: [$value, 2]}, 0]}}
  Size: {properties: {width: {type: integer}, height: {type: integer, default: 9}}}
  Box: {derived_from: Size, properties: {depth: {type: integer}}}
  Flat: {derived_from: Size, validation: {$less_than: [{$value: [height]}, {$value: [width]}]}}
  Link: {properties: {$$ref: {type: string}, $id: {type: integer}}}
capability_types:
  Port: {properties: {number: {type: integer, default: 80}}}
  HighPort: {derived_from: Port, properties: {number: {default: 8080, validation: {$greater_than: [$value, 1024]}}}}
interface_types:
  Life: {operations: {start: {inputs: {tries: {type: integer, default: 1}}}}}
  Slip:
    inputs:
      description: Not an input. #~ wrong-shape: name of an input
      port: integer #~ loose-definition: type: integer
      region: north
    operations: {go: {inputs: {required: true}}} #~ wrong-shape
node_types:
  Base:
    properties:
      odd: {type: integer, default: 7}
      pinned: {type: integer, value: 7}
      list: {type: list, entry_schema: integer, default: [2, 3]}
      size: {type: Size, default: {width: 1}}
      wrong: {type: integer, default: a} #~ type-mismatch
      sum: {type: integer, default: {$sum: [3, 4]}}
    attributes: {seen: {type: integer, default: 7}}
    capabilities:
      port: {type: Port, properties: {number: {default: 443}}}
      plain: {type: Port, properties: {number: {description: Any.}}}
  Narrow:
    derived_from: Base
    properties:
      odd: {type: Even} #~ failed-validation: inherits the default 7
      pinned: {validation: {$less_than: [$value, 7]}} #~ failed-validation: fixed value
      list: {entry_schema: Even} #~ failed-validation
      size: {type: Box} #~ missing-value: `depth`
      wrong: {type: Even}
      sum: {type: Even} #~ failed-validation
    attributes: {seen: {type: Even}} #~ failed-validation
    capabilities:
      port: HighPort #~ failed-validation: 443
      plain: HighPort
    interfaces: {life: {type: Life, operations: {start: {inputs: {tries: {type: Even}}}}}} #~ failed-validation
  Mended: {derived_from: Base, properties: {odd: {type: Even, default: 8}}}
  Flattened: {derived_from: Base, properties: {size: {type: Flat}}} #~ failed-validation
  Added:
    capabilities:
      port:
        type: Port
        properties:
          name: {type: string} #~ loose-definition: adds one
          numbr: 1 #~ unknown-member: did you mean `number`?
  Forms:
    properties:
      escaped: {type: map, entry_schema: string, default: {$$a: $$b}, validation: {$and: [{$has_key: [$value, $$a]}, {$has_entry: [$value, $$b]}]}}
      link: {type: Link, default: {$$ref: a, $$id: 1}}
      inside: {type: range, constraints: [{in_range: [1, 10]}], default: [1, 10]} #~ legacy-form #~ legacy-form
      outside: {type: range, constraints: [{in_range: [1, 10]}], default: [2, UNBOUNDED]} #~ legacy-form #~ legacy-form #~ failed-validation
      backwards: {type: range, default: [3, 1]} #~ legacy-form #~ invalid-value
      older: {type: integer, default: 0, validation: {$in_range: [$value, [1, 9]]}} #~ legacy-form #~ failed-validation
      local: {type: timestamp, default: "2020-01-01T00:00:00", validation: {$greater_than: [$value, "2021-01-01T00:00:00Z"]}} #~ nonportable-form #~ failed-validation
      offset: {type: timestamp, default: "2020-01-01T00:00:00-25:00"} #~ invalid-value
      versions: {type: version, default: "1.10", validation: {$valid_values: [$value, [1.1, 1.2]]}} #~ loose-scalar #~ failed-validation
      sets: {type: list, entry_schema: integer, default: [1, 2], validation: {$equal: [{$intersection: [$value, [2, 3]]}, [3]]}} #~ failed-validation
  Stored: {artifacts: {a: {type: Schema, file: "https://example.com/a", properties: {$$id: x}}}} #~ type-mismatch
artifact_types: {Schema: {properties: {$$id: {type: integer}}}}
relationship_types:
  Holds: {metadata: {relationshipKind: containment}}
  Uses: {derived_from: Holds, metadata: {Relationship-Kind: dependency}} #~ changed-kind
service_template:
  node_templates:
    low: {type: Narrow, capabilities: {plain: {properties: {number: 22}}}} #~ failed-validation
    added: {type: Added, capabilities: {port: {properties: {name: 1}}}} #~ type-mismatch
