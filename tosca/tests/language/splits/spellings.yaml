tosca_definitions_version: tosca_2_0
profile: shop:1.0
# Each spelling of a path, and each comment, survives.
imports: [types/store.yaml]
#--- types/store.yaml
tosca_definitions_version: tosca_2_0
interface_types:
  Life:
    operations: {a: {}, b: {}, c: {}, d: {}, e: {}}
node_types:
  Store:
    interfaces:
      Life:
        type: Life
        operations:
          a: # on the key
            # above
            implementation: scripts/run.sh # after
          b:
            description: |
              # no comment
            implementation:
              # within
              primary: ../scripts/run.sh
              dependencies: ['odd #name.sh']
          c: /scripts/run.sh
          d: {
            # in brackets
            implementation: my%20file.sh }
          e: ./near.sh
#--- scripts/run.sh
#--- types/my file.sh
#--- types/near.sh
#--- types/odd #name.sh
