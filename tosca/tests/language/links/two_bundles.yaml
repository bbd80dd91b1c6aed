tosca_definitions_version: tosca_2_0
# The files of a second bundle make way for those of the first.
imports:
- profile: shop:1.0
service_template:
  node_templates:
    a: {type: Store}
#--- shop:1.0/main.yaml
tosca_definitions_version: tosca_2_0
profile: shop:1.0
interface_types:
  Standard:
    operations: {create: {}, delete: {}}
artifact_types:
  Script: {}
node_types:
  Store:
    interfaces:
      Standard: {type: Standard}
  Till:
    interfaces:
      Standard: {type: Standard}
  Kiosk: {derived_from: Till}
#--- shop.acme:1.0/main.yaml
tosca_definitions_version: tosca_2_0
profile: shop.acme:1.0
metadata: {toscapkg.processor: acme}
imports:
- profile: shop:1.0
implementations:
  node_types:
    Store: {interfaces: {Standard: {operations: {create: run.sh}}}}
#--- shop.acme:1.0/run.sh
shop.acme:1.0
#--- shop.more:1.0/main.yaml
tosca_definitions_version: tosca_2_0
profile: shop.more:1.0
metadata: {toscapkg.processor: acme}
imports:
- profile: shop:1.0
implementations:
  node_types:
    Till: {interfaces: {Standard: {operations: {create: run.sh}}}}
#--- shop.more:1.0/run.sh
shop.more:1.0
