tosca_definitions_version: tosca_simple_yaml_1_3
# A location that is no file of the package stays as it is written.
node_types:
  Cache:
    artifacts:
      image: {type: tosca.artifacts.File, file: library/redis}
      settings: {type: tosca.artifacts.File, file: /etc/redis.conf}
