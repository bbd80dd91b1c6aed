tosca_definitions_version: tosca_2_0
data_types:
  Positive: {derived_from: integer, validation: {$greater_than: [$value, 0]}}
  Length: {derived_from: scalar, units: {m: 1}, prefixes: {"": 1, c: 0.01, k: 1000}}
  Short: {derived_from: Length, prefixes: {m: 0.001}, validation: {$less_or_equal: [$value, 30 cm]}}
  Eggs: {derived_from: scalar, data_type: Positive, units: {egg: 1, eggs: 1, dozen: 12}, canonical_unit: eggs}
  Unitless: {derived_from: scalar} #~ missing-key
  NoOne: {derived_from: scalar, units: {pair: 2}} #~ invalid-definition: no unit
  NoBare: {derived_from: scalar, units: {g: 1}, prefixes: {k: 1000}} #~ invalid-definition: no prefix
  TwoOnes: {derived_from: scalar, units: {a: 1, b: 1.0}} #~ invalid-definition: canonical_unit
  Large: {derived_from: scalar, units: {a: 1, b: 2}, canonical_unit: b} #~ invalid-definition: is not 1
  Alien: {derived_from: scalar, units: {a: 1}, canonical_unit: z} #~ invalid-definition: not a unit
  Wordy: {derived_from: scalar, data_type: string, units: {a: 1}} #~ invalid-definition
  Itself: {derived_from: scalar, data_type: Itself, units: {a: 1}} #~ invalid-definition
  Halves: {derived_from: scalar, data_type: integer, units: {a: 1, b: 0.5}} #~ type-mismatch
  Spaced: {derived_from: scalar, units: {a: 1, b c: 2, d: x}} #~ invalid-definition: one word #~ invalid-definition: multiplier
  Crossed: {derived_from: scalar, units: {b: 1, B: 8}, prefixes: {"": 1, k: 1000}} #~ loose-definition
  Whole: {derived_from: Length, data_type: integer} #~ invalid-refinement
  Stretched: {derived_from: Length, prefixes: {k: 1024}} #~ invalid-refinement
  Renamed: {derived_from: Eggs, canonical_unit: egg} #~ invalid-refinement
  Stray: {derived_from: float, units: {a: 1}} #~ invalid-definition: only a scalar
  Values:
    properties:
      converted: {type: Short, default: 0.3 m}
      added: {type: Short, default: 0x10 mm}
      long: {type: Short, default: 0.31 m} #~ failed-validation: main.yaml:5
      case: {type: Length, default: 2 Km} #~ invalid-value: did you mean `km`?
      joined: {type: Length, default: 2m} #~ invalid-value: a space
      number: {type: Length, default: 2} #~ type-mismatch: add a unit
      broken: {type: Eggs, default: 1.5 dozen} #~ type-mismatch
      none: {type: Eggs, default: 0 eggs} #~ failed-validation
      bound: {type: Eggs, validation: {$greater_than: [$value, 0 eggs]}}
      unit: {type: Length, validation: {$less_than: [$value, 3 kg]}} #~ invalid-value
      itself: {type: Itself, default: 1 a}
      older: {type: scalar-unit.size, default: 2GiB, validation: {$less_than: [$value, 2100 MB]}} #~ legacy-form #~ failed-validation
