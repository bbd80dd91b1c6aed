tosca_definitions_version: tosca_2_0
data_types:
  Login: {properties: {user: {type: string, default: {$get_input: user}}}}
capability_types:
  Port: {properties: {number: {type: integer, default: {$get_input: port}}}}
artifact_types:
  Image: {properties: {tag: {type: string, default: {$get_input: tag}}}}
relationship_types:
  Wire: {properties: {gauge: {type: integer, default: {$get_input: gauge}}}}
interface_types:
  Life: {inputs: {tries: {type: integer}}, operations: {start: {}}}
node_types:
  Named: {properties: {name: {type: string, default: {$concat: [a, {$get_input: nope}]}}}}
  Sized: {properties: {size: {type: integer, value: {$get_input: size}}}}
  Flagged: {attributes: {flag: {type: boolean, default: {$get_input: size}}}}
  Guarded: {properties: {login: {type: Login, default: {}}}}
  Open: {capabilities: {port: Port}}
  Wired: {requirements: [{wire: {capability: Port, relationship: Wire}}]}
  Forced: {requirements: [{wire: {capability: Port, relationship: Wire, count_range: [1, 1]}}]}
  Started:
    interfaces: {life: {type: Life, operations: {start: {inputs: {tries: {type: string, default: {$get_input: tries}}}}}}}
service_template:
  inputs: {size: {type: integer}}
  node_templates:
    unnamed: {type: Named} #~ unknown-name: the default of `name`
    named: {type: Named, properties: {name: a}}
    copied: {copy: named}
    selected: {type: Named, directives: [select]}
    sized: {type: Sized, attributes: {size: 1}}
    flagged: {type: Flagged} #~ type-mismatch: the default of `flag`
    guarded: {type: Guarded} #~ unknown-name: no input `user`
    empty: {type: Guarded, properties: {login: {}}} #~ unknown-name: no input `user`
    given: {type: Guarded, properties: {login: {user: a}}}
    open: {type: Open} #~ unknown-name: no input `port`
    numbered: {type: Open, capabilities: {port: {properties: {number: 1}}}}
    wired: {type: Wired, requirements: [{wire: numbered}]} #~ unknown-name: no input `gauge`
    forced: {type: Forced} #~ unknown-name: no input `gauge`
    pictured: {type: Sized, artifacts: {image: {type: Image, file: 'https://example.com/a'}}} #~ unknown-name: no input `tag`
    tagged: {type: Sized, artifacts: {image: {type: Image, file: 'https://example.com/a', properties: {tag: a}}}}
    started: {type: Started}
    told: {type: Started, interfaces: {life: {operations: {start: {inputs: {tries: many}}}}}}
