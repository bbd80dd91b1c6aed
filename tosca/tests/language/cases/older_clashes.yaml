tosca_definitions_version: tosca_simple_yaml_1_2
imports:
- left.yaml
- right.yaml #~ shadowed-import: `Valve`
node_types:
  Pipe: {description: Another.} #~ nonportable-form: left.yaml
  tosca.nodes.Database: {} #~ nonportable-form: Simple Profile
#--- left.yaml
tosca_definitions_version: tosca_simple_yaml_1_2
node_types: {Valve: {description: Left.}, Pipe: {}, Copied: {}}
#--- right.yaml
tosca_definitions_version: tosca_simple_yaml_1_2
node_types: {Valve: {description: Right.}, Copied: {}}
