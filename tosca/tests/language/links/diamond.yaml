tosca_definitions_version: tosca_2_0
# Two paths to one release give one set of types.
imports:
- {profile: 'left:1.0', namespace: l}
- {profile: 'right:1.0', namespace: r}
service_template:
  node_templates:
    a: {type: r:base:Store}
#--- left:1.0/main.yaml
tosca_definitions_version: tosca_2_0
profile: left:1.0
imports:
- {profile: 'base:1.0', namespace: base}
node_types:
  Left: {derived_from: base:Store}
#--- right:1.0/main.yaml
tosca_definitions_version: tosca_2_0
profile: right:1.0
imports:
- {profile: 'base:1.0', namespace: base}
node_types:
  Right: {derived_from: base:Store}
#--- base:1.0/main.yaml
tosca_definitions_version: tosca_2_0
profile: base:1.0
node_types:
  Store: {}
