tosca_definitions_version: tosca_simple_yaml_1_3
node_types:
  Shop:
    derived_from: tosca.nodes.SoftwareComponent
    properties:
      port: {type: PortDef, default: 80}
      opened: {type: timestamp, default: 2020-1-2 3:04:05.6 -5}
      is_open: {type: boolean, default: True}
      release: {type: version, default: 1.10}
      label: {type: string, required: false}
    attributes:
      address: {type: string, default: {get_attribute: [SELF, host, private_address]}}
      slip: {type: string, default: {get_property: [SELF, lable]}} #~ unknown-member: did you mean `label`?
      later: {type: string, default: {get_property: [SELF, subtitle]}} #~ unresolved-path
  Stall: {derived_from: tosca.nodes.Root, requirements: [{host: {capability: Compute, relationship: HostedOn}}]}
topology_template:
  inputs:
    cores: {type: integer, default: 0, constraints: [{in_range: [1, 8]}]} #~ failed-validation: in_range: [1, 8]
    word: {type: string}
    words: {type: list}
  node_templates:
    server:
      type: Compute
      attributes: {public_address: {description: Its address., value: 192.0.2.1}}
      capabilities:
        host:
          properties:
            num_cpus: {get_input: word} #~ loose-type
            mem_size: 4 GBB #~ invalid-value: did you mean `GB`?
            disk_size: {get_input: words} #~ type-mismatch
            cpu_frequency: 10 MHz #~ failed-validation: 0.1 GHz
        endpoint: {properties: {ports: {a: {source_range: [1, 70000]}}}} #~ failed-validation
      requirements:
        - local_storage: disk #~ loose-assignment: `location`
      interfaces: {Standard: {start: {inputs: {a: {get_attribute: [HOST, state]}}}}} #~ unknown-name: has no host
    disk: {type: tosca.nodes.Storage.BlockStorage} #~ missing-value: `name`
    shop:
      type: Shop
      properties:
        port: {get_input: prot} #~ unknown-name
        is_open: 'yes' #~ loose-scalar
        colour: red #~ unknown-member
      requirements:
        - host: server
        - dependency: sever #~ unknown-name: did you mean `server`?
        - dependency: {node: server, relationship: ConnectsTo} #~ loose-assignment: needs a #~ loose-assignment: does not accept
        - dependency:
            node: tosca.nodes.Compute
            node_filter:
              capabilities:
                - host:
                    properties:
                      - num_cpus: {in_range: [1, {get_input: cores}]}
                      - mem_size: [{greater_than: 1 GC}] #~ invalid-value: no unit
                      - disk_sise: 1 GB #~ unknown-member: did you mean `disk_size`?
      interfaces:
        tosca.interfaces.node.lifecycle.Standard:
          create:
            inputs:
              a: {get_property: [HOST, host, num_cpus]}
              b: {get_attribute: [HOST, nothing]} #~ unknown-member
              c: {get_property: [SELF, host, mem_size]}
              d: {get_attribute: [server, endpoint, ip_address]}
              e: {get_property: [server, hots, num_cpus]} #~ unknown-member: did you mean `host`?
              f: {get_artifact: [SELF, image]} #~ unknown-member: no artifact
              g: {get_operation_output: [server, Standard, crate, id]} #~ unknown-member
              h: {concat: ['http://', {get_property: [SELF, port]}, 8]}
              i: {get_property: [nobody, port]} #~ unknown-name
              j: {type: integer, default: many} #~ type-mismatch
          polish: {} #~ unknown-member
    unhosted: {type: Shop, properties: {label: {get_attribute: [HOST, pubilc_address]}}} #~ unknown-member
    wired:
      type: Compute
      requirements:
        - local_storage: {node: disk, relationship: {properties: {location: {get_property: [TARGET, path]}}}} #~ unknown-member
    misplaced: {type: Shop, requirements: [{host: disk}]} #~ unsuitable-target
    stall: {type: Stall, requirements: [{host: server}]} #~ loose-assignment: does not accept `Stall`
  groups:
    all: {type: tosca.groups.Root, members: [server, nobody]} #~ unknown-name
  policies:
    - grow:
        type: tosca.policies.Scaling
        targets: [all]
        triggers:
          busy: {event: load, condition: [{load: [{greater_then: 1}]}], action: [{inline: nothing}]} #~ unknown-key #~ unknown-name: workflow
  workflows:
    stop:
      preconditions: [{target: sever}] #~ unknown-name
      steps:
        first:
          target: shop
          activities: [{call_operation: Standard.halt}, {set_state: stopped}] #~ unknown-member
          on_success: [second] #~ unknown-name
          on_failur: [first] #~ unknown-key
  substitution_mappings:
    node_type: Shop
    properties:
      label: [word]
      port: 0 #~ failed-validation
      release: {mapping: [nothing]} #~ unknown-name
    attributes: {address: [server, public_address]}
    capabilities: {feature: [server, features]} #~ unknown-member
    requirements: {host: [shop, host], dependency: []}
