tosca_definitions_version: tosca_2_0
data_types:
  Early: {properties: {at: {type: Point, properties: {tag: {required: true}}, default: {x: 1, y: 2}}}} #~ draft-form #~ missing-value: `tag`
  Point: {properties: {x: {type: float}, y: {type: float}, z: {type: float, default: 0}, tag: {type: string, required: false}}}
  Span:
    properties: {from: {type: version}, to: {type: version}}
    validation: {$less_than: [{$value: [from]}, {$value: [to]}]}
  Code: {derived_from: string, validation: {$matches: [$value, "^[a-z]+$"]}}
  ShortCode: {derived_from: Code, validation: {$less_than: [{$length: $value}, 4]}}
  Primitives:
    properties:
      a: {type: string, default: 1.0} #~ type-mismatch: quotes
      b: {type: string, default: $$HOME}
      c: {type: integer, default: 1.0} #~ type-mismatch
      quoted: {type: integer, default: "1"} #~ type-mismatch: remove the quotes
      wrapped: {type: bytes, default: "aGVs\nbG8="}
      d: {type: integer, default: 9223372036854775808} #~ invalid-value: 64-bit
      e: {type: float, default: 3}
      f: {type: boolean, default: yes} #~ type-mismatch
      g: {type: boolean, default: FALSE} #~ loose-scalar
      h: {type: bytes, default: aGk=}
      i: {type: bytes, default: not base64!} #~ invalid-value
      j: {type: bytes, default: !!binary aGk=} #~ invalid-value
      k: {type: nil, default: null}
      l: {type: nil, default: 0} #~ type-mismatch
      m: {type: string, default: null} #~ type-mismatch
      n: {type: string, required: false, default: null} #~ loose-type #~ nonportable-form
  Times:
    properties:
      date: {type: timestamp, default: 2024-02-29} #~ nonportable-form
      leap: {type: timestamp, default: "2016-12-31t23:59:60.5z"}
      fine: {type: timestamp, default: "2024-01-01T10:00:00.123456789012Z"}
      spaced: {type: timestamp, default: "2024-01-01 10:00:00Z"} #~ invalid-value
      unreal: {type: timestamp, default: "2023-02-29T10:00:00Z"} #~ invalid-value
      zones: {type: timestamp, default: "2024-01-01T12:00:00+02:00", validation: {$less_than: [$value, "2024-01-01T11:00:00Z"]}}
      late: {type: timestamp, default: "2024-01-01T12:00:00-02:00", validation: {$less_than: [$value, "2024-01-01T13:00:00Z"]}} #~ failed-validation
      full: {type: version, default: 1.0.0.beta-2, validation: {$less_than: [$value, "1.0"]}}
      bare: {type: version, default: 1.10} #~ loose-scalar
      major: {type: version, default: "1"} #~ invalid-value
  Collections:
    properties:
      any: {type: list, default: [1, a]} #~ nonportable-form
      deep: {type: map, entry_schema: {type: list, entry_schema: Code}, default: {a: [ok, NO]}} #~ failed-validation
      keys: {type: map, key_schema: Code, entry_schema: integer, default: {ok: 1, NO: 2}} #~ failed-validation
      numbered: {type: map, entry_schema: integer, default: {1: 1}} #~ type-mismatch
      point: {type: Point, default: {x: 1, y: 2}}
      partial: {type: Point, default: {x: 1}} #~ missing-value: `y`
      misspelt: {type: Point, default: {x: 1, yy: 2}} #~ unknown-member
      flat: {type: Point, default: here} #~ type-mismatch
      refined: {type: Point, properties: {y: {default: 0}}, default: {x: 1}} #~ draft-form
      forward: {type: Span, default: {from: "1.9", to: "1.10"}}
      backward: {type: Span, default: {from: "1.10", to: "1.9"}} #~ failed-validation
  Clauses:
    properties:
      inherited: {type: ShortCode, default: AB} #~ failed-validation: $matches
      own: {type: ShortCode, default: abcd} #~ failed-validation: $less_than
      folded: {type: ShortCode, default: {$concat: [ab, cd]}} #~ failed-validation
      runes: {type: string, default: äöü, validation: {$equal: [{$length: [$value]}, 3]}}
      either: {type: integer, default: 5, validation: {$or: [{$equal: [$value, 1]}, {$not: [{$less_than: [$value, 5]}]}]}}
      sum: {type: integer, default: 7, validation: {$equal: [{$remainder: [{$sum: [$value, 1]}, 3]}, 0]}} #~ failed-validation
      half: {type: float, default: 3.5, validation: {$equal: [{$round: [$value]}, 3]}}
      zero: {type: integer, default: 0, validation: {$equal: [{$remainder: [1, $value]}, 0]}} #~ failed-validation: divides by zero
      entries: {type: list, default: [a, b], validation: {$has_all_entries: [$value, [b, c]]}} #~ failed-validation #~ nonportable-form
      token: {type: string, default: "a:b", validation: {$valid_values: [{$token: [$value, ":", 1]}, [b]]}}
      partly: {type: integer, default: 0, validation: {$and: [{$equal: [$value, {$get_input: n}]}, {$greater_than: [$value, 0]}]}} #~ failed-validation
      later: {type: list, default: [{$get_input: n}], validation: {$has_entry: [$value, 1]}} #~ nonportable-form
      lookahead: {type: string, default: a, validation: {$matches: [$value, "(?=b)"]}}
      older: {type: integer, default: 9, constraints: [{in_range: [1, 5]}]} #~ legacy-form #~ failed-validation
