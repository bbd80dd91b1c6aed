tosca_definitions_version: tosca_2_0
profile: org.sample.faulty:1.0
node_types:
  Store: {derived_from: Missing}
