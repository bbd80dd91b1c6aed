tosca_definitions_version: tosca_2_0
# It stops no template that lacks it, is substituted, or has its own code.
imports:
- profile: shop:1.0
service_template:
  node_templates:
    a: {type: Store}
    b: {type: Kiosk, directives: [substitute]}
    c: {type: Kiosk, interfaces: {Standard: {operations: {create: own.sh}}}}
#--- own.sh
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
#--- shop.full:1.0/main.yaml
tosca_definitions_version: tosca_2_0
profile: shop.full:1.0
metadata: {toscapkg.processor: full}
imports:
- profile: shop:1.0
implementations:
  node_types:
    Store: {interfaces: {Standard: {operations: {create: run.sh}}}}
    Till: {interfaces: {Standard: {operations: {create: run.sh}}}}
#--- shop.full:1.0/run.sh
shop.full:1.0
