tosca_definitions_version: tosca_simple_unfurl_1_0_0
imports: [{repository: unfurl, file: plugins.yaml}]
node_types:
  Mixin: {properties: {size: {type: integer}}}
  Tool:
    derived_from: [tosca.nodes.Root, Mixin]
    properties:
      extra: {type: any, default: [1]}
      count: {type: integer, default: {eval: '.::size', vars: {a: 1}}}
      port: {type: integer, default: '{{ SELF.size }}'}
      wrong: {type: integer, default: many} #~ type-mismatch
  Installer:
    derived_from: tosca.nodes.Root
    interfaces:
      Install: {operations: {check: some.python.Class}}
      Standrad: {} #~ missing-key: did you mean `Standard`?
  Slip: {derived_from: Instaler} #~ unknown-type: did you mean `Installer`?
topology_template:
  node_templates:
    tool: {type: Tool, properties: {size: 1}}
    theirs: {type: unfurl.nodes.Installer, properties: {a: {get_input: nothing}}} #~ unknown-name
