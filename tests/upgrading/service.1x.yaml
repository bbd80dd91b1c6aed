tosca_definitions_version: tosca_simple_yaml_1_3
node_types:
  Site:
    derived_from: tosca.nodes.WebServer
    properties:
      port: {type: integer, default: 80}
      motto: {type: string, required: false}
    attributes:
      address: {type: string}
# What is deployed.
topology_template:
  inputs:
    port:
      type: integer
      constraints: [{in_range: [1, 65535]}]
  substitution_mappings:
    node_type: Site
    attributes:
      address: [server, public_address]
    requirements:
      dependency: [site, dependency]
  node_templates:
    server:
      type: Compute
      capabilities:
        host: &size
          properties: {mem_size: 4gb, num_cpus: 2}
        os:
          properties: {version: 22.04}
    spare:
      type: tosca:Compute
      capabilities:
        host: *size
      node_filter:
        capabilities:
        - os:
            properties:
            - type: linux
    site:
      type: Site
      properties:
        port: {get_input: port}
        motto: $5 a month
      requirements:
        host:
          node_filter:
            capabilities:
            - host:
                properties:
                # Enough for the cache.
                - mem_size: [{greater_or_equal: 2GB}]
      interfaces:
        Standard:
          type: tosca.interfaces.node.lifecycle.Standard
          start:
            implementation: {primary: start.sh, operation_host: SELF}
            inputs:
              cores: {get_property: [server, host, num_cpus]}
    other:
      type: tosca.nodes.WebServer
  policies:
    - near:
        type: tosca.policies.Placement
        targets: [site]
        triggers:
          restart:
            event: failed
            condition: [{state: [{equal: error}]}]
            action: [{call_operation: Standard.start}]
  workflows:
    wake:
      preconditions:
      - target: server
        condition:
        - or:
          - assert: [{state: [{equal: started}]}]
          - assert: [{state: [{equal: configured}]}]
      steps:
        start:
          target: site
          filter: [{state: [{equal: stopped}]}]
          activities: [{call_operation: Standard.start}]
  outputs:
    url:
      value: {concat: ['http://', {get_attribute: [server, public_address]}, ':', 8080]}
