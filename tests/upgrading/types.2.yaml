# Types of a small shop.
tosca_definitions_version: tosca_2_0
description: Made by hand

imports:
  - profile: org.oasis-open.simple:2.0
    namespace: simple
  - url: tosca-1x-types.yaml
    namespace: v1

dsl_definitions:
  small: &small
    type: v1:scalar-unit.size
    default: 512 MB

data_types:
  Code:
    derived_from: string
    # Two letters or more.
    # as on the label
    validation:
      $and:
        - $greater_or_equal: [{$length: [$value]}, 2]
        - $matches: [$value, "^(?:[A-Z]+)$"]
  Price:
    properties:
      currency: {type: string, default: $$, required: false}
      since: {type: timestamp, default: "2020-01-05T08:30:00+02:00"}

capability_types:
  Shelf:
    valid_source_node_types: [ Till ]
    properties:
      rows: { type: integer, default: 3 }

relationship_types:
  Uses:
    derived_from: simple:DependsOn
    interfaces:
      Configure:
        operations:
          add_target:
            inputs:
              rows: { default: {$get_property: [SELF, TARGET, CAPABILITY, shelf, rows]} }

node_types:
  Store:
    derived_from: simple:SoftwareComponent
    version: "1.10"
    properties:
      cache: *small
      open:
        type: boolean
        default: true
        metadata:
          status: experimental
      tags:
        type: list
        entry_schema: string
        required: false
        validation: {$has_all_entries: [[food, tools], $value]}
    attributes:
      url:
        type: string
    capabilities:
      shelf: Shelf
    interfaces:
      Standard:
        # The first step.
        operations:
          create: create.sh  # quick

          # The second step.
          start:
            description: |
              Opens the doors.
                # This is text.
            implementation: start.sh
            inputs:
              address: { default: {$get_attribute: [SELF, RELATIONSHIP, host, TARGET, private_address]} }
            outputs:
              URL: [SELF, url]
    requirements:
      - host:
          count_range: [1, 1]

  Till:
    derived_from: simple:Root
    properties:
      rows:
        type: integer
        default: { $get_property: [ SELF, RELATIONSHIP, stock, CAPABILITY, rows ] }
    requirements:
      - stock:
          capability: Shelf
          relationship: simple:Root
          count_range: [1, 1]
    artifacts:
      setup:
        type: simple:Implementation.Bash
        file: create.sh
    metadata:
      x-icon: till.png

  NightStore:
    derived_from: Store
    properties:
      open:
        default: false

metadata:
  template_name: "2024"
