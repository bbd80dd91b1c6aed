# Types of a small shop.
description: Made by hand
tosca_definitions_version: tosca_simple_yaml_1_0
template_name: 2024

dsl_definitions:
  small: &small
    type: scalar-unit.size
    default: 512mb

data_types:
  Code:
    derived_from: string
    constraints:
      # Two letters or more.
      - min_length: 2
      - pattern: '[A-Z]+'  # as on the label
  Price:
    derived_from: tosca.datatypes.Root
    properties:
      currency: {type: string, default: $, required: no}
      since: {type: timestamp, default: 2020-1-5 8:30:00 +2}

capability_types:
  Shelf:
    derived_from: tosca.capabilities.Root
    valid_source_types: [ Till ]
    properties:
      rows: { type: integer, default: 3 }

relationship_types:
  Uses:
    derived_from: tosca.relationships.DependsOn
    interfaces:
      Configure:
        add_target:
          inputs:
            rows: { get_property: [ TARGET, shelf, rows ] }

node_types:
  Store:
    derived_from: tosca.nodes.SoftwareComponent
    version: 1.10
    properties:
      cache: *small
      open:
        type: boolean
        default: yes
        status: experimental
      tags:
        type: list
        entry_schema: string
        required: false
        constraints: [ valid_values: [ food, tools ] ]
    attributes:
      url:
        type: string
        default: { get_operation_output: [ SELF, Standard, start, URL ] }
    capabilities:
      shelf: Shelf
    interfaces:
      Standard:
        # The first step.
        create: create.sh  # quick

        # The second step.
        start:
          description: |
            Opens the doors.
              # This is text.
          implementation: start.sh
          inputs:
            address: { get_attribute: [ HOST, private_address ] }

  Till:
    derived_from: Root
    x-icon: till.png
    properties:
      rows:
        type: integer
        default: { get_property: [ SELF, stock, rows ] }
    requirements:
      - stock: Shelf
    artifacts:
      setup: create.sh

  NightStore:
    derived_from: Store
    properties:
      open: false
