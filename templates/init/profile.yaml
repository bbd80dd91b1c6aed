tosca_definitions_version: tosca_2_0

profile: NAME:VERSION

description: Say in a sentence what these types describe.

data_types:
  Port:
    description: A TCP or UDP port.
    derived_from: integer
    validation:
      $and:
      - $greater_or_equal: [$value, 1]
      - $less_or_equal: [$value, 65535]

interface_types:
  Lifecycle:
    operations:
      create:
        description: Brings the node into being.
      delete:
        description: Removes the node.

node_types:
  Service:
    description: A service that listens on a port.
    properties:
      port:
        type: Port
        default: 8080
    interfaces:
      Lifecycle:
        type: Lifecycle
