tosca_definitions_version: tosca_simple_yaml_1_3
imports: [old.yaml]
topology_template:
  node_templates:
    server: {type: Server, capabilities: {host: {properties: {num_cpus: 2}}}}
    app: {type: App, requirements: [{host: server}]}
    store: {type: Store, properties: {name: a}}
#--- old.yaml
tosca_definitions_version: tosca_simple_yaml_1_0
node_types:
  Server:
    derived_from: tosca.nodes.Compute
    capabilities: {host: {type: tosca.capabilities.Container, properties: {mem_size: 1 GB}}}
  App:
    derived_from: tosca.nodes.SoftwareComponent
    requirements: [{host: {capability: tosca.capabilities.Container}}]
  Store: {derived_from: tosca.nodes.ObjectStorage}
  Later: {derived_from: tosca.nodes.Abstract.Storage} #~ other-version
