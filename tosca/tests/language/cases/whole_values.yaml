tosca_definitions_version: tosca_2_0
data_types:
  Pair: {properties: {a: {type: integer}, b: {type: integer, default: 1}}}
  Outer: {properties: {pair: {type: Pair, default: {a: 2}}}}
  Endless: {properties: {next: {type: Endless, default: {}}}}
  Live: {properties: {a: {type: integer}, b: {type: integer, default: {$get_attribute: [SELF, b]}}}}
node_types:
  Whole:
    properties:
      short: {type: Pair, default: {a: 1}, validation: {$valid_values: [$value, [{a: 1, b: 1}]]}}
      long: {type: Pair, default: {a: 1, b: 1}, validation: {$equal: [{a: 1}, $value]}}
      other: {type: Pair, default: {a: 1}, validation: {$equal: [$value, {a: 1, b: 2}]}} #~ failed-validation
      banned: {type: Pair, default: {a: 1}, validation: {$not: [{$equal: [$value, {a: 1, b: 1}]}]}} #~ failed-validation
      among: {type: Pair, default: {a: 1}, validation: {$has_entry: [[{a: 1}], $value]}}
      keyed: {type: Pair, default: {a: 1}, validation: {$has_key: [$value, b]}}
      deep: {type: Outer, default: {}, validation: {$equal: [$value, {pair: {a: 2, b: 1}}]}}
      listed: {type: list, entry_schema: Pair, default: [{a: 1}], validation: {$has_entry: [$value, {a: 1, b: 1}]}}
      mapped: {type: map, entry_schema: Pair, default: {k: {a: 1, b: 1}}, validation: {$has_all_entries: [$value, [{a: 1}]]}}
      endless: {type: Endless, default: {}, validation: {$equal: [$value, {}]}}
      live: {type: Live, default: {a: 1}, validation: {$equal: [$value, {a: 1, b: 1}]}}
      counted: {type: list, entry_schema: Live, default: [{a: 1}], validation: {$equal: [{$length: [$value]}, 2]}} #~ failed-validation
      fixed: {type: Pair, value: {a: 1}}
  Restated: {derived_from: Whole, properties: {fixed: {value: {a: 1, b: 1}}}}
  Changed: {derived_from: Whole, properties: {fixed: {value: {a: 1, b: 2}}}} #~ fixed-value
