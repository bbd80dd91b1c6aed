tosca_definitions_version: tosca_2_0
data_types:
  Small: {derived_from: integer, validation: {$less_than: [$value, 5]}}
  Smalls: {derived_from: list, entry_schema: Small}
  Numbers: {derived_from: list, entry_schema: integer}
  Digits: {derived_from: Numbers, entry_schema: {type: integer, validation: {$less_than: [$value, 10]}}}
  Short: {derived_from: scalar, units: {m: 1, km: 1000}, validation: {$less_than: [$value, 2 km]}}
  Pair: {derived_from: list, entry_schema: string, validation: {$less_than: [{$length: [$value]}, 3]}}
capability_types:
  Port: {}
  Named: {derived_from: Port, properties: {slots: {type: string, default: a}}}
  Counted: {derived_from: Port, properties: {slots: {type: integer, default: 1}}}
relationship_types:
  Wire: {properties: {gauge: {type: integer, default: 1}}}
  Thin: {derived_from: Wire, properties: {gauge: {type: Small}}}
interface_types:
  Life: {operations: {start: {inputs: {tries: {type: integer}}}}}
  Brief: {derived_from: Life, operations: {start: {inputs: {tries: {type: Small}}}}}
node_types:
  Computed:
    properties:
      joined: {type: Smalls, default: {$concat: [[1], [2]]}}
      large: {type: Smalls, default: {$concat: [[1], {$union: [[2], [9]]}]}} #~ failed-validation
      words: {type: Smalls, default: {$union: [[1], [two]]}} #~ type-mismatch
      dropped: {type: Smalls, default: {$intersection: [[1, 9], [1]]}}
      versions:
        type: list
        entry_schema: version
        default: {$concat: [["1.0"], ["2.0"]]}
        validation: {$has_entry: [$value, "1.0.0"]}
      near: {type: Short, default: {$sum: [1 km, {$product: [2 m, 3]}]}}
      far: {type: Short, default: {$sum: [1 km, {$product: [500 m, 3]}]}} #~ failed-validation
      heavy: {type: Short, default: {$sum: [1 m, 2 kg]}} #~ invalid-value: `kg`
      spelt: {type: integer, default: {$sum: [1, two]}} #~ type-mismatch
      huge: {type: integer, default: {$sum: [9223372036854775807, 1]}}
  Table:
    properties:
      positive: {type: Numbers, entry_schema: {type: integer, validation: {$greater_than: [$value, 0]}}}
      plain: {type: list, entry_schema: integer}
    interfaces: {life: {type: Life, operations: {start: {inputs: {tries: {type: integer, default: 9}}}}}}
  Narrow:
    derived_from: Table
    properties: {positive: {type: Digits, default: [1]}, plain: {type: Smalls, default: [1]}}
  Overfull:
    derived_from: Table
    properties:
      positive: {type: Digits, default: [0, 10]} #~ failed-validation: greater_than #~ failed-validation: less_than
      plain: {type: Smalls, default: [9]} #~ failed-validation
    interfaces: {life: {type: Brief}} #~ failed-validation: inherits the default 9
  Switch: {capabilities: {named: Named, counted: Counted}}
  Box:
    properties: {names: {type: Pair, required: false}}
    interfaces: {life: {type: Life}}
    requirements:
    - wire:
        capability: Port
        relationship: {type: Wire, properties: {gauge: {default: 7, validation: {$less_than: [$value, 8]}}}}
service_template:
  inputs: {name: {type: string}}
  relationship_templates:
    fine: {type: Wire, properties: {gauge: 2}}
    coarse: {type: Wire, properties: {gauge: 9}}
    wrong: {type: Wire, properties: {gauge: wide}} #~ type-mismatch
  node_templates:
    switch: {type: Switch}
    none: {type: Switch, count: {$difference: [1, 2]}} #~ invalid-value: negative
    partly: {type: Box, properties: {names: [a, b, {$get_input: name}]}}
    shared: {type: Box, interfaces: {life: {inputs: {tries: many, other: 1}}}} #~ type-mismatch: `start`
    overridden: {type: Box, interfaces: {life: {inputs: {tries: many}, operations: {start: {inputs: {tries: 1}}}}}}
    wired:
      type: Box
      requirements:
      - wire: {node: switch, capability: named, relationship: fine}
      - wire: {node: switch, capability: named, relationship: coarse} #~ failed-validation: `gauge` of `coarse`
      - wire: {node: switch, capability: named, relationship: wrong}
      - wire: {node: switch, capability: named, relationship: Thin} #~ failed-validation: inherits the default 7
      - wire: {node: switch, capability: named, relationship: {type: Thin, properties: {gauge: 1}}}
      - wire: {node: switch, allocation: {slots: 1}} #~ ambiguous-target
