;; The source of text.wasm: `wasm-tools parse text.wat -o text.wasm`.
;; A string is an offset and a length in `memory`.
(module
  (import "host" "write_file" (func $write_file (param i32 i32 i32 i32)))
  (import "host" "remove_file" (func $remove_file (param i32 i32)))
  (memory (export "memory") 1)

  ;; Rewrites the text in place, and returns its new length.
  (func (export "slug") (param $text i32) (param $length i32) (result i32)
    (local $read i32) (local $written i32) (local $byte i32) (local $gap i32)
    (block $done
      (loop $next
        (br_if $done (i32.ge_u (local.get $read) (local.get $length)))
        (local.set $byte (i32.load8_u (i32.add (local.get $text) (local.get $read))))
        (local.set $read (i32.add (local.get $read) (i32.const 1)))
        ;; A to Z become a to z.
        (if (i32.lt_u (i32.sub (local.get $byte) (i32.const 65)) (i32.const 26))
          (then (local.set $byte (i32.add (local.get $byte) (i32.const 32)))))
        (if (i32.or
              (i32.lt_u (i32.sub (local.get $byte) (i32.const 97)) (i32.const 26))
              (i32.lt_u (i32.sub (local.get $byte) (i32.const 48)) (i32.const 10)))
          (then
            (if (local.get $gap)
              (then
                (i32.store8 (i32.add (local.get $text) (local.get $written)) (i32.const 45))
                (local.set $written (i32.add (local.get $written) (i32.const 1)))))
            (i32.store8 (i32.add (local.get $text) (local.get $written)) (local.get $byte))
            (local.set $written (i32.add (local.get $written) (i32.const 1)))
            (local.set $gap (i32.const 0)))
          (else (local.set $gap (local.get $written))))
        (br $next)))
    (local.get $written))

  (func (export "clamp_integer") (param $value i64) (param $least i64) (param $most i64) (result i64)
    (local.set $value (select (local.get $most) (local.get $value) (i64.gt_s (local.get $value) (local.get $most))))
    (select (local.get $least) (local.get $value) (i64.lt_s (local.get $value) (local.get $least))))

  (func (export "clamp_float") (param $value f64) (param $least f64) (param $most f64) (result f64)
    (f64.max (local.get $least) (f64.min (local.get $value) (local.get $most))))

  (func (export "create") (param $path i32) (param $path_length i32) (param $body i32) (param $body_length i32)
    (call $write_file (local.get $path) (local.get $path_length) (local.get $body) (local.get $body_length)))

  (func (export "delete") (param $path i32) (param $path_length i32)
    (call $remove_file (local.get $path) (local.get $path_length))))
