tosca_definitions_version: tosca_2_0
relationship_types:
  Root: {metadata: {relationship_kind: ASSOCIATION}}
  Inside: {derived_from: Root, metadata: {Relationship_Kind: containment}}
  Needs: {derived_from: Root, kind: DEPENDENCY} #~ draft-form
  Fixed: {properties: {kind: {type: string, value: dependency}}}
  Quiet: {derived_from: Inside}
  Same: {derived_from: Quiet, metadata: {relationship_kind: CONTAINMENT}}
  Loosened: {derived_from: Quiet, metadata: {relationship_kind: dependency}} #~ changed-kind: from containment to dependency
  Tightened: {derived_from: Fixed, metadata: {relationship_kind: containment}} #~ changed-kind
  Knows: {derived_from: Root}
  Grandchild: {derived_from: Knows, metadata: {relationship_kind: dependency}} #~ changed-kind
  Torn: {metadata: {relationship_kind: dependency}, properties: {kind: {type: string, value: containment}}} #~ changed-kind: two
  Strange: {metadata: {relationship_kind: friendship}} #~ unknown-kind
  Unrelated: {derived_from: Inside, properties: {kind: {type: string, value: copper}}}
