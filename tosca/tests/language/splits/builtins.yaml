tosca_definitions_version: tosca_2_0
profile: shop:1.0
# A builtin comes back, and never uncovers the code that it overrides.
interface_types:
  Life: {operations: {go: {}, halt: halt.sh, wait: {}}}
relationship_types:
  Uses: {interfaces: {Life: {type: Life, operations: {go: run.sh}}}}
capability_types: {Any: {}}
node_types:
  Parent: {interfaces: {Life: {type: Life, operations: {go: run.sh}}}}
  Child:
    derived_from: Parent
    interfaces:
      Life: {operations: {go: 'builtin://a', halt: 'builtin://b', wait: 'builtin://c'}}
    requirements:
    - peer:
        capability: Any
        relationship: {type: Uses, interfaces: {Life: {operations: {go: 'builtin://d'}}}}
#--- run.sh
#--- halt.sh
