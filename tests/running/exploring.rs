//! `--generate` and `--against`.

use serde_json::json;

use super::{assert_rows, equipped, rows};
use crate::support::User;

fn function(name: &str, arguments: &str, result: &str) -> String {
    format!("  {name}: {{signatures: [{{arguments: [{arguments}], result: {result}}}]}}\n")
}

#[test]
fn generated_arguments_find_broken_promises_and_shrink_them() {
    let user = equipped(User::new());
    let functions = [
        function("upper", "string", "string"),
        function("large", "integer", "integer"),
        function("total", "{type: list, entry_schema: integer}", "integer"),
        function("never", "string", "string"),
        function("picky", "integer", "integer"),
    ];
    let code = "\
import os
def upper(arguments):
    return arguments[0].upper() or None
def large(arguments):
    return arguments[0] if arguments[0] < 1234 else 'many'
def total(arguments):
    return os._exit(1) if len(arguments[0]) > 2 else 0
def never(text):
    return text.upper()
def picky(arguments):
    return 6 // arguments[0]
";
    user.contract(&format!("functions:\n{}", functions.concat()), "");
    user.python("p", &["upper", "large", "total", "never", "picky"], code);
    let ran = user.sh("test . --processor p --generate --format json").exits(1);
    assert_rows(
        &ran,
        &[
            ("failed", "null, which breaks the signature"),
            ("failed", "\"many\", which breaks"),
            ("failed", "crashed"),
            ("failed", "an error for every call"),
            ("passed", "such as (0): ZeroDivisionError"),
        ],
    );
    let inputs = Vec::from_iter(rows(&ran).iter().take(2).map(|row| row["input"].clone()));
    assert_eq!(inputs, [json!([""]), json!([1234])]);
    assert_eq!(rows(&ran)[2]["input"][0].as_array().unwrap().len(), 3);
}

/// Python states each type's rules again, and gives nothing for a value that breaks them.
#[test]
fn generated_arguments_are_valid_varied_and_seeded() {
    let user = equipped(User::new());
    let contract = r#"
data_types:
  Port: {derived_from: integer, validation: {$and: [{$greater_than: [$value, 1023]}, {$less_than: [$value, 1100]}]}}
  Code: {derived_from: string, validation: {$matches: [$value, '^[A-F]{2}-\d{3}(/x+)?$']}}
  Size: {derived_from: scalar, units: {B: 1, kB: 1000}}
  Tree:
    properties:
      code: {type: Code}
      weight: {type: float, default: 1}
      kids: {type: list, entry_schema: Tree, required: false}
functions:
  look:
    signatures:
    - arguments: [Port, Tree, Size, timestamp, version, bytes, {type: map, entry_schema: boolean}]
      optional_arguments: [nil]
      variadic: true
      result: boolean
"#;
    let code = format!(
        r#"
import base64, datetime, re
def is_tree(tree):
    return re.fullmatch(r"[A-F]{{2}}-\d{{3}}(/x+)?", tree["code"]) and type(tree["weight"]) is float and all(map(is_tree, tree.get("kids", [])))
def look(arguments):
    print(arguments, file=open({:?}, "a"))
    port, tree, size, time, version, data, flags, *rest = arguments
    try:
        datetime.datetime.strptime(time[:19], "%Y-%m-%dT%H:%M:%S")
        base64.b64decode(data, validate=True)
        assert 1023 < port < 1100 and is_tree(tree) and re.fullmatch(r"\d+ k?B", size) and re.match(r"\d+\.\d+", version)
        assert all(type(flag) is bool for flag in flags.values()) and all(each is None for each in rest)
    except Exception:
        return None
    return True
"#,
        user.path("seen.txt")
    );
    user.contract(contract, "").python("p", &["look"], &code);
    let seen = |seed: u32| {
        user.write("seen.txt", "");
        user.sh(&format!("test f p --processor p --generate --seed {seed}"))
            .ok()
            .says("300 valid results");
        user.read("seen.txt")
    };
    let first = seen(0);
    assert!(first == seen(0) && first != seen(1));
    assert!(std::collections::BTreeSet::from_iter(first.lines()).len() > 250);
    for part in ["[1024,", "[1099,", "/xx", "'kids': [{", "None, None"] {
        assert!(first.contains(part), "{part}");
    }
}

#[test]
fn a_comparison_shows_differences_and_leaves_out_what_varies() {
    let user = equipped(User::new());
    let functions = [
        function("nearest", "float", "integer"),
        function("chance", "", "float"),
        function("span", "integer", "Length"),
        function("strict", "string", "string"),
    ];
    let types = "data_types: {Length: {derived_from: scalar, units: {m: 1, km: 1000}}}\n";
    user.contract(&format!("{types}functions:\n{}", functions.concat()), "");
    let names = ["nearest", "chance", "span", "strict"];
    let code = |nearest: &str, span: &str, strict: &str| {
        format!(
            "import math, random\nnearest = lambda a: {nearest} if abs(a[0]) < 99 else 0\n\
             chance = lambda a: random.random()\nspan = lambda a: {span}\nstrict = lambda a: {strict}\n"
        )
    };
    user.python("p", &names, &code("round(a[0])", "'2 km'", "a[0][:1]"));
    user.python("q", &names, &code("math.floor(a[0] + 0.5)", "'2000 m'", "a[0][0]"));
    let ran = user.sh("test . --processor p --against q --format json").exits(1);
    assert_rows(
        &ran,
        &[
            ("failed", "0"),
            ("varies", "vary on p"),
            ("passed", "no difference"),
            ("failed", "\"\""),
        ],
    );
    let rows = rows(&ran);
    assert_eq!((&rows[0]["input"], &rows[0]["expected"]), (&json!([0.5]), &json!("as on q, 1")));
    assert!(rows[3]["expected"].as_str().unwrap().contains("IndexError"));
}

#[test]
fn two_processors_that_are_wrong_alike_do_not_pass() {
    let user = equipped(User::new());
    let functions = [function("empty", "string", "string"), function("never", "string", "string")];
    user.contract(&format!("functions:\n{}", functions.concat()), "");
    let code = "empty = lambda a: a[0] or None\nnever = lambda a: a.text\n";
    user.python("p", &["empty", "never"], code).python("q", &["empty", "never"], code);
    assert_rows(
        &user.sh("test . --processor p --against q --format json").exits(1),
        &[
            ("failed", "breaks the signature"),
            ("passed", "no difference"),
            ("not-run", "both give an error for every call"),
        ],
    );
}
