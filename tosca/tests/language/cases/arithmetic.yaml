tosca_definitions_version: tosca_2_0
data_types:
  Length: {derived_from: scalar, units: {m: 1, km: 1000}}
functions:
  any: {signatures: [{}]}
node_types:
  Amounts:
    properties:
      half: {type: Length, default: {$quotient: [1 km, 2]}}
      ratio: {type: float, default: {$quotient: [1, 2]}}
      unknown: {type: float, default: {$sum: [{$quotient: [{$any: []}, 2]}, 1]}}
      bare: {type: Length, default: {$quotient: [1, 2]}} #~ type-mismatch
      summed: {type: Length, default: {$sum: [1, 2]}} #~ type-mismatch
      mixed: {type: Length, default: {$difference: [1 km, {$quotient: [1, 2]}]}} #~ type-mismatch: all be scalars
      measured: {type: float, default: {$quotient: [1 km, 2]}} #~ type-mismatch
      when: {type: timestamp, default: {$sum: [1, 2]}} #~ type-mismatch
