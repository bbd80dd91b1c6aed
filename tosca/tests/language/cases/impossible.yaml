tosca_definitions_version: tosca_2_0
capability_types:
  Port: {properties: {number: {type: integer, required: false}}}
  Fast: {derived_from: Port}
relationship_types:
  Wire: {}
  FastWire: {valid_capability_types: [Fast]}
node_types:
  Switch: {capabilities: {uplink: Fast, downlink: Port}}
  Box:
    properties:
      left: {type: string, required: false}
      right: {type: string, required: false}
      ratio: {type: float, required: false, validation: {$greater_or_equal: [$value, 0]}}
      parts: {type: map, entry_schema: string, required: false}
    capabilities: {port: Port}
    requirements:
    - wire: {capability: Port, relationship: Wire}
    - fast: {capability: Port, relationship: FastWire}
  FastBox: {derived_from: Box, capabilities: {port: Fast}}
  Racer: {requirements: [{box: {capability: Fast, node: Box, relationship: Wire}}]} #~ unmatched-requirement
  Mirror:
    properties:
      one: {type: string, default: {$get_property: [SELF, other]}}
      other: {type: string, default: {$get_property: [SELF, one]}}
  Dated: {properties: {since: {type: version, default: {$concat: ["1.", x]}}}} #~ invalid-value: `1.x`
  Crate: {derived_from: Box}
  Sealed: {derived_from: Box, properties: {seal: {type: string}}}
service_template:
  inputs:
    echo: {type: string, default: {$get_input: echo}} #~ circular-reference
  node_templates:
    switch: {type: Switch, count: 2}
    own: {type: Box, properties: {left: {$concat: [a, {$get_property: [SELF, left]}]}}} #~ circular-reference
    ping: {type: Box, properties: {left: {$get_property: [pong, right]}}}
    pong: {type: Box, properties: {right: {$get_property: [ping, left]}}} #~ circular-reference
    chain: {type: Box, properties: {left: {$get_property: [SELF, right]}, right: a}}
    parts: {type: Box, properties: {parts: {a: x, b: {$get_property: [SELF, parts, a]}}}}
    port: {type: Box, capabilities: {port: {properties: {number: {$get_property: [SELF, CAPABILITY, port, number]}}}}} #~ circular-reference
    mirror: {type: Mirror} #~ circular-reference
    broken-mirror: {type: Mirror, properties: {one: a}}
    reflected: {type: Box, properties: {left: {$get_attribute: [SELF, left]}}} #~ circular-reference
    token: {type: Box, properties: {left: {$token: [a.b, ., 2]}, right: {$token: [a.b, ., 1]}}} #~ invalid-value: no token 2
    nan: {type: Box, properties: {ratio: .NaN}} #~ failed-validation
    zero: {type: Box, capabilities: {port: {properties: {number: {$remainder: [7, {$difference: [2, 2]}]}}}}} #~ invalid-value: divides by zero
    last: {type: Box, requirements: [{wire: {node: [switch, 1], capability: uplink}}]}
    beyond: {type: Box, requirements: [{wire: {node: [switch, 2], capability: uplink}}]} #~ invalid-value: index 2
    path: {type: Box, properties: {left: {$get_property: [chain, 1, right]}}} #~ invalid-value: index 1
    either: {type: Box, requirements: [{wire: switch}]} #~ ambiguous-target: uplink, downlink
    by-type: {type: Box, requirements: [{wire: {node: switch, capability: Fast}}]}
    by-relationship: {type: Box, requirements: [{fast: switch}]}
    of-a-subtype: {type: Racer, requirements: [{box: {capability: port}}]}
    derived-copy: {type: Crate, copy: chain}
    foreign-copy: {type: Switch, copy: chain} #~ unknown-member: cannot be a copy
    short-copy: {type: Sealed, copy: chain} #~ missing-value: `seal`
    full-copy: {type: Sealed, copy: chain, properties: {seal: wax}}
  workflows:
    first: {steps: {s: {target: switch, activities: [{set_state: started}, {inline: second}]}}}
    second: {steps: {s: {target: switch, activities: [{inline: first}]}}} #~ circular-reference
    third: {steps: {s: {target: switch, activities: [{inline: first}, {inline: second}]}}}
