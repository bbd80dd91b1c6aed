tosca_definitions_version: tosca_2_0
imports:
  - profile: org.oasis-open.simple:2.0
    namespace: simple
node_types:
  Site:
    derived_from: simple:WebServer
    properties:
      port: {type: integer, default: 80}
      motto: {type: string, required: false}
    attributes:
      address: {type: string}
    requirements:
      - host:
          count_range: [1, 1]
# What is deployed.
service_template:
  inputs:
    port:
      type: integer
      validation:
        $and:
          - $greater_or_equal: [$value, 1]
          - $less_or_equal: [$value, 65535]
  substitution_mappings:
    node_type: Site
    attributes:
      address: address
    requirements:
      - dependency: [site, dependency]
    properties:
      port: port
  node_templates:
    server:
      type: simple:Compute
      capabilities:
        host: &size
          properties: {mem_size: 4 GB, num_cpus: 2}
        os:
          properties: {version: "22.04"}
    spare:
      type: simple:Compute
      capabilities:
        host: *size
      node_filter:
        $equal: [{$get_property: [SELF, CAPABILITY, os, type]}, linux]
      directives: [select]
    site:
      type: Site
      properties:
        port: {$get_input: port}
        motto: $$5 a month
      requirements:
        - host:
            node_filter:
              # Enough for the cache.
              $greater_or_equal:
                - $get_property: [SELF, TARGET, CAPABILITY, host, mem_size]
                - 2 GB
      interfaces:
        Standard:
          operations:
            start:
              implementation: {primary: start.sh}
              inputs:
                cores: {$get_property: [server, CAPABILITY, host, num_cpus]}
    other:
      type: simple:WebServer
      requirements:
        - host:
            count: 1
  policies:
    - near:
        type: simple:Placement
        targets: [site]
        triggers:
          restart:
            event: failed
            condition: {$equal: [{$get_attribute: [SELF, state]}, error]}
            action: [{call_operation: Standard.start}]
  workflows:
    wake:
      precondition:
        $or:
          - $equal: [{$get_attribute: [server, state]}, started]
          - $equal: [{$get_attribute: [server, state]}, configured]
      steps:
        start:
          target: site
          filter: [{$equal: [{$get_attribute: [SELF, state]}, stopped]}]
          activities: [{call_operation: Standard.start}]
  outputs:
    url:
      value: {$concat: ['http://', {$get_attribute: [server, public_address]}, ':', "8080"]}
    address:
      value: {$get_attribute: [server, public_address]}
