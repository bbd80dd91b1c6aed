tosca_definitions_version: tosca_2_0
imports: [old.yaml] #~ legacy-form: `toscapkg upgrade`
service_template:
  inputs: {size: {type: integer}}
  node_templates:
    small: {type: Disk, properties: {size: 1 kB}} #~ failed-validation: greater_or_equal: 1 MB
    bare: {type: Disk} #~ missing-value: `size`
    asked: {type: Disk, properties: {size: 1 GB, volume_id: {get_input: size}}} #~ type-mismatch: write `$get_input`; `toscapkg upgrade`
#--- old.yaml
tosca_definitions_version: tosca_simple_yaml_1_0
node_types:
  Disk: {derived_from: tosca.nodes.BlockStorage}
