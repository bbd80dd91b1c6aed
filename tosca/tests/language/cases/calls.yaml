tosca_definitions_version: tosca_2_0
functions:
  twice:
    signatures:
      - {arguments: [integer], result: integer}
      - {arguments: [string], optional_arguments: [string], result: string}
  total: {signatures: [{arguments: [float], variadic: true, result: float}]}
  anything: {signatures: [{variadic: true}]}
  root: {signatures: [{arguments: [{type: integer, validation: {$greater_than: [$value, 0]}}], result: float}]}
data_types:
  Pair: {properties: {left: {type: integer}}, validation: {$equal: [{$value: [lefty]}, 1]}} #~ unresolved-path: `left`
node_types:
  Declared:
    properties:
      a: {type: integer, default: {$twice: [2]}}
      b: {type: string, default: {$twice: [a, b]}}
      c: {type: integer, default: {$twice: [a]}} #~ type-mismatch: this gives `string`
      d: {type: integer, default: {$twice: [true]}} #~ invalid-call: (integer) or (string, string?)
      e: {type: integer, default: $twice} #~ invalid-call
      f: {type: float, default: {$total: [1, 2.5, {$twice: [1]}]}}
      g: {type: float, default: {$total: [1, two]}} #~ type-mismatch
      h: {type: boolean, default: {$anything: [1, [a]]}}
      i: {type: float, default: {$root: [-1]}} #~ failed-validation
      j: {type: string, default: {$twice: [$anything]}}
  Builtin:
    properties:
      a: {type: integer, validation: {$greater_than: [0]}} #~ invalid-call: the first argument is `$value`
      b: {type: integer, validation: {$and: [{$less_than: [$value, 1]}]}} #~ loose-type
      c: {type: integer, validation: {$length: [abc]}} #~ type-mismatch: expected a condition
      d: {type: integer, validation: {less_than: 1}} #~ type-mismatch
      e: {type: integer, validation: {$less_than: [$value, 9], $greater_than: [$value, 1]}} #~ invalid-call: `$and`
      f: {type: string, validation: {$less_than: [$value, 9]}} #~ loose-type: $length
      g: {type: integer, validation: {$valid_values: [$value, [1, two]]}} #~ type-mismatch
      h: {type: integer, validation: {$valid_values: [$value, 1]}} #~ invalid-call: a list
      i: {type: integer, validation: {$not: [{$length: [$value]}]}} #~ invalid-call: `$length` takes #~ invalid-call: `$not` takes
      j: {type: string, default: {$concat: [port, 80]}} #~ loose-type
      k: {type: string, default: $value} #~ invalid-call: only in a validation clause
      l: {type: list, default: {$concat: [[a], [b]]}} #~ nonportable-form
      m: {type: integer, default: {$quotient: [4, 2]}} #~ type-mismatch
      n: {type: string, default: {$get_property: [SELF]}} #~ invalid-call
      o: {type: string, default: {$get_property: [SELF, nope]}} #~ unresolved-path
      p: {type: string, default: {$get_property: [server, name]}} #~ unresolved-path: cannot know
      q: {type: string, default: {$get_property: [TARGET, name]}} #~ legacy-form
      r: {type: string, default: {$get_artifact: [SELF, split-away]}}
