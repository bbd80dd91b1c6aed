tosca_definitions_version: tosca_2_0
profile: shop:1.0
# An anchor moves with its code, unless the contract uses it too.
dsl_definitions:
  code: &code {primary: {type: Bash, file: code.sh}, timeout: &seconds 30}
  path: &path path.sh
  both: &both {type: Bash, file: both.sh}
  port: &port 80
artifact_types: {Bash: {}}
interface_types:
  Life: {operations: {a: {}, b: {}, c: {}}}
node_types:
  Store:
    properties:
      port: {type: integer, default: *port}
      patience: {type: integer, default: *seconds}
      helper: {type: string, default: {$get_artifact: [SELF, helper]}}
    artifacts: {helper: *both}
    interfaces:
      Life:
        type: Life
        operations: {a: {implementation: *code}, b: *path, c: {implementation: {primary: *both}}}
#--- code.sh
#--- path.sh
#--- both.sh
