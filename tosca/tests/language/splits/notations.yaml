tosca_definitions_version: tosca_2_0
profile: shop:1.0

# The head comment.
dsl_definitions:
  shared: &shared {type: Bash, file: shared.sh}

imports:
  - url: types/more.yaml   # a neighbour
    namespace: more

artifact_types:
  Bash: {}
  Data: {}

capability_types:
  Shelf: {}

interface_types:
  Standard:
    operations: {short: {}, long: {}, named: {}, flow: {}, anchored: {}, aliased: {}, legacy_op: {}}
    notifications: {done: {}}

relationship_types:
  Holds:
    interfaces:
      Configure: {type: Standard}

node_types:
  Store:
    description: |
      Stays as it is.
    artifacts:
      script: {type: Bash, file: scripts/named.sh}
      unused: {type: Bash, file: scripts/unused.sh}
      fetched: {type: Bash, file: scripts/fetched.sh}
      catalogue: {type: Data, file: data/catalogue.csv}
    requirements:
      - shelf:
          capability: Shelf
          relationship:
            type: Holds
            interfaces:
              Configure:
                operations:
                  named:
                    implementation: script
    interfaces:
      Standard:
        type: Standard
        operations:
          short: scripts/short.sh  # goes with its line
          long:
            description: >
              Folded text.
            implementation:
              primary: scripts/long.sh
              # About the dependencies.
              dependencies:
                - script
                - {type: Bash, file: ./scripts/dependency.sh}
            inputs:
              helper: {$get_artifact: [SELF, fetched]}
          named: {implementation: script, inputs: {level: 1}}
          anchored:
            implementation: &code
              primary: *shared
          aliased:
            implementation: *code
        notifications:
          done: scripts/short.sh
  Kiosk:
    derived_from: Store
    interfaces:
      Standard:
        legacy_op: script

functions:
  total:
    signatures:
      - implementation: shared.sh
        arguments: [integer]
      - {arguments: [float], implementation: scripts/long.sh}
#--- types/more.yaml
tosca_definitions_version: tosca_2_0
artifact_types:
  Python: {}
functions:
  tax:
    signatures:
    - implementation:
        primary: {type: Python, file: ../scripts/tax.py}
        dependencies: [./near.py]
#--- scripts/named.sh
scripts/named.sh
#--- scripts/unused.sh
scripts/unused.sh
#--- scripts/fetched.sh
scripts/fetched.sh
#--- scripts/short.sh
scripts/short.sh
#--- scripts/long.sh
scripts/long.sh
#--- scripts/dependency.sh
scripts/dependency.sh
#--- scripts/common_lib.sh
scripts/common_lib.sh
#--- scripts/tax.py
scripts/tax.py
#--- shared.sh
shared.sh
#--- types/near.py
types/near.py
#--- data/catalogue.csv
data/catalogue.csv
#--- README.md
README.md
#--- LICENSE
LICENSE
#--- images/a.png
images/a.png
