tosca_definitions_version: tosca_simple_profile_for_nfv_1_0_0
node_types:
  Socket:
    derived_from: tosca.nodes.nfv.CP
    properties:
      order: {type: integer, default: 0, constraints: [{at_least: 0}]} #~ unknown-key: no operator
topology_template:
  node_templates:
    link: {type: tosca.nodes.nfv.VL}
    theirs:
      type: tosca.nodes.nfv.CP
      requirements:
        - virtualLink: link
        - virtualBinding: {node: tosca.nodes.nfv.VDU}
        - virtualBinding: {node: machine} #~ unknown-name: `machine`
      interfaces: {Standard: {create: {inputs: {a: {get_input: nothing}}}}} #~ unknown-name: `nothing`
    ours:
      type: Socket
      requirements: [{virtualLink: lnk}] #~ unknown-name: did you mean `link`?
