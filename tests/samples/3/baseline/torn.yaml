tosca_definitions_version: tosca_2_0
profile: org.sample.torn:1.0
node_types: [
