tosca_definitions_version: tosca_2_0
imports: [types.yaml]
node_types:
  Spare: {properties: {size: {type: scalar-unit.size, default: 1 GB}}} #~ nonportable-form: hides #~ nonportable-form: TOSCA 1.x
service_template:
  functions:
    local: {signatures: [{result: string}]}
  inputs:
    name: {type: string}
    ports: {type: list, entry_schema: integer}
    size: {type: integer, default: large} #~ type-mismatch
  node_templates:
    host:
      type: Host
      count: {$get_input: size}
      capabilities:
        room: {properties: {seats: 4}, directives: [internal]}
    empty: {type: Host} #~ missing-value: the capability `room` of `empty`
    found: {type: Host, directives: [select], node_filter: {$equal: [{$get_property: [SELF, rack]}, 1]}} #~ unresolved-path
    spare: {type: Spare, directives: [sleep], count: -1} #~ invalid-value: directive #~ invalid-value: negative
    untyped: {properties: {a: 1}} #~ missing-key
    unknown: {type: Hots, properties: {a: 1}} #~ unknown-type
    app:
      type: App
      properties: {name: $local, port: {$get_input: [ports, $node_index]}}
      attributes: {address: here, port: 1}
      requirements:
        - host: host
        - peer: {node: [app, 0], relationship: cable}
        - peer: {node: App, capability: door, optional: true, relationship: {type: Cable, properties: {metres: 2}}}
      interfaces:
        life: {operations: {start: {inputs: {wait: 1, more: {type: any}}, outputs: {ip: [SELF, address]}}}}
    twin: {copy: app, properties: {port: 81}}
    triplet: {copy: twin} #~ invalid-definition: itself a copy
    ouroboros: {copy: ouroboros} #~ invalid-definition
    stray: {copy: ap} #~ unknown-name: did you mean `app`?
    bare: {type: App} #~ missing-value: `name`
    values:
      type: App
      properties:
        nmae: x #~ unknown-member: did you mean `name`?
        port: {$get_input: name} #~ type-mismatch
        vendor: other #~ fixed-value
      attributes:
        address: {$get_input: nam} #~ unknown-name
        port: {description: Older., value: 1} #~ nonportable-form
      capabilities: {dor: {}} #~ unknown-member
      interfaces:
        death: {} #~ unknown-member
        life: {operations: {jump: {}, start: {inputs: {wait: soon}}}} #~ unknown-member #~ type-mismatch
    targets:
      copy: app
      requirements:
        - hots: host #~ unknown-member
        - peer: hots #~ unknown-name: did you mean `host`?
        - peer: host #~ unsuitable-target: needs a `App`
        - any: spare #~ unsuitable-target: no capability of type `Room`
        - any: Spare #~ unmatched-requirement
        - any: {node: host, capability: rom} #~ unknown-type: did you mean `room`?
        - any: {node: host, relationship: {type: Cable, properties: {metres: 1}}} #~ unsuitable-target: does not accept `Room`
        - any: {node: host, relationship: Rope} #~ unknown-type
        - any: {node: host, allocation: {seats: two, beds: 1}} #~ type-mismatch #~ unmatched-requirement
        - any: {node: host, node_filter: {$less_than: [{$get_property: [SELF, CAPABILITY, seats]}, many]}} #~ type-mismatch
        - peer: {node: app, relationship: Cable} #~ missing-value: `metres`
        - host: {node: host, relationship: cable} #~ unsuitable-target
    many: {copy: app, requirements: [{host: host}, {host: {count: 2}}]} #~ wrong-count: too many
    maybe: {copy: app, requirements: [{host: {optional: true}}]} #~ wrong-count: not optional
    open: {copy: app, requirements: [{host: {count: {$get_input: size}}}]}
  relationship_templates:
    cable: {type: Cable, properties: {metres: 1}}
    short: {type: Cable} #~ missing-value
  groups:
    apps: {type: Apps, members: [app, twin]}
    mixed: {type: Apps, members: [host, nobody]} #~ unsuitable-target #~ unknown-name
  policies:
    - keep: {type: Keep, targets: [apps, host], properties: {days: 1}}
    - drop: {type: Keep, targets: [app]} #~ unsuitable-target #~ missing-value
  outputs:
    seats: {type: integer, value: {$get_property: [host, 0, CAPABILITY, room, seats]}}
    all: {type: list, value: {$get_attribute: [app, ALL, address]}} #~ nonportable-form
    far: {type: boolean, value: {$get_property: [app, RELATIONSHIP, host, CAPABILITY, seats]}} #~ type-mismatch
    state: {$get_property: [app, address]} #~ unknown-member: use `$get_attribute`
    part: {$get_property: [app, port, low]} #~ unknown-member: no part
    nobody: {$get_attribute: [ghost, address]} #~ unknown-name
    cut: {$get_property: [app, CAPABILITY, door]} #~ invalid-call
  workflows:
    boot:
      inputs: {wait: {type: integer}, maybe: {type: integer, required: false}}
      steps:
        first:
          target: host
          activities: [{set_state: up}, {delegate: deploy}, {inline: rest}]
          on_success: second
        second:
          target: twin
          activities:
            - call_operation: life.start
          on_failure: [thrid] #~ unknown-name: did you mean `third`?
        third:
          target: bare
          activities:
            - call_operation: {operation: life.start, inputs: {wait: {$get_input: wait}}}
            - call_operation: life.start #~ missing-value: `wait`
            - call_operation: {operation: life.start, inputs: {wait: {$get_input: maybe}}} #~ missing-value: optional
            - call_operation: {operation: life.start, inputs: {wiat: 1}} #~ unknown-member
            - call_operation: {operation: life.start, inputs: {wait: {$get_input: later}}} #~ unresolved-path
            - call_operation: life.fly #~ unknown-member
            - call_operation: start #~ invalid-value
            - inline: nap #~ unknown-name
            - sleep: 1 #~ unknown-key
        lost: {target: ghost, activities: []} #~ unknown-name
        idle: {target: apps} #~ missing-key
    rest: {steps: {}, implementation: "https://example.com/rest.bpmn"} #~ invalid-definition
#--- types.yaml
tosca_definitions_version: tosca_2_0
capability_types:
  Room: {properties: {seats: {type: integer}}}
  Door: {}
relationship_types:
  In: {}
  Link: {}
  Cable: {derived_from: Link, valid_capability_types: [Door], properties: {metres: {type: integer}}}
interface_types:
  Life: {operations: {start: {inputs: {wait: {type: integer}}}}}
node_types:
  Spare: {}
  Host: {capabilities: {room: Room}}
  App:
    properties: {name: {type: string}, port: {type: integer, default: 80}, vendor: {type: string, value: us}}
    attributes: {address: {type: string}}
    capabilities: {door: Door}
    requirements:
      - host: {capability: Room, relationship: In, count_range: [1, 1]}
      - peer: {capability: Door, node: App, relationship: Link}
      - any: Room
    interfaces: {life: {type: Life}}
group_types:
  Apps: {members: [App]}
policy_types:
  Keep: {targets: [Apps, Host], properties: {days: {type: integer}}}
