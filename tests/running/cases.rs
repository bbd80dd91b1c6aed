//! A contract's cases: how `check` holds them, and how `test` judges what comes back.

use serde_json::json;

use super::{assert_rows, equipped};
use crate::support::User;

const CONTRACT: &str = "\
data_types:
  Small: {derived_from: integer, validation: {$less_than: [$value, 10]}}
  Even: {derived_from: integer, validation: {$is_even: [$value]}}
functions:
  half:
    signatures:
    - {arguments: [integer], result: Small}
    - {arguments: [float], result: float}
  is_even: {signatures: [{arguments: [integer], result: boolean}]}
";

const CODE: &str = "\
def half(arguments):
    (number,) = arguments
    if number < 0:
        raise ValueError('negative')
    return number // 2 if isinstance(number, int) else number / 2

def is_even(arguments):
    return arguments[0] % 2 == 0
";

#[test]
fn check_holds_cases_against_their_contract() {
    let user = User::new();
    for (cases, code, words) in [
        ("functions: {halff: []}", "invalid-case", "did you mean `half`?"),
        ("function: {}", "unknown-key", "did you mean `functions`?"),
        ("functions: {half: {arguments: [1]}}", "wrong-shape", "expected a list"),
        (
            "functions: {half: [{arguments: [a], result: 1}]}",
            "invalid-call",
            "(integer) or (float)",
        ),
        (
            "functions: {is_even: [{arguments: [a], result: true}]}",
            "type-mismatch",
            "expected `integer`",
        ),
        (
            "functions: {is_even: [{arguments: [1, 2], result: true}]}",
            "invalid-call",
            "no signature",
        ),
        ("functions: {half: [{arguments: [40], result: 20}]}", "failed-validation", "$less_than"),
        ("functions: {half: [{arguments: [4]}]}", "invalid-case", "exactly one of"),
        (
            "functions: {half: [{arguments: [4], result: 2, fails: true}]}",
            "invalid-case",
            "exactly one",
        ),
        ("functions: {half: [{arguments: [4], fails: false}]}", "invalid-case", "only be `true`"),
        (
            "functions: {half: [{arguments: [4], validation: {$nope: [1]}}]}",
            "invalid-call",
            "$nope",
        ),
        ("functions: {half: [{arguments: [4], validation: 3}]}", "type-mismatch", "a condition"),
        (
            "functions: {half: [{signature: (string), fails: true}]}",
            "invalid-call",
            "no such signature",
        ),
        ("data_types: {Small: {valid: [10]}}", "failed-validation", "$less_than"),
        ("data_types: {Small: {invalid: [9]}}", "invalid-case", "it is a valid `Small`"),
        ("functions: [", "yaml-syntax", ""),
    ] {
        let ran = user.contract(CONTRACT, cases).sh("check f").exits(1);
        ran.says(&format!("error[{code}]")).says(words).says("f/toscapkg-tests.yaml:");
    }
    user.sh("build f --out dist").exits(1).says("yaml-syntax");
    let saved_on_windows = "\u{feff}data_types:\r\n  Even: {valid: [2], invalid: [3, a]}\r\n";
    user.contract(CONTRACT, saved_on_windows).sh("check f").ok().says("0 warnings, 2 not checked");
}

#[test]
fn each_case_gets_its_own_verdict() {
    let user = equipped(User::new());
    let cases = "\
functions:
  half:
  - {arguments: [4], result: 2}
  - {arguments: [4], result: 3}
  - {arguments: [-1], fails: true}
  - {arguments: [-1], result: 0}
  - {arguments: [2], fails: true}
  - {arguments: [40], validation: {$greater_than: [$value, 0]}}
  - {arguments: [6], validation: {$is_even: [$value]}}
  - {arguments: [3], signature: (float), result: 1.5}
data_types:
  Even: {valid: [2, 3], invalid: [5, 6]}
";
    user.contract(CONTRACT, cases).python("p", &["half", "is_even"], CODE);
    let ran = user.sh("test f p --processor p --format json").exits(1);
    assert_rows(
        &ran,
        &[
            ("passed", "2"),
            ("failed", "2"),
            ("passed", "ValueError: negative"),
            ("failed", "ValueError: negative"),
            ("failed", "1"),
            ("failed", "20, which breaks the signature"),
            ("failed", "3"),
            ("passed", "1.5"),
            ("passed", "valid"),
            ("failed", "invalid"),
            ("passed", "invalid"),
            ("failed", "valid"),
        ],
    );
    assert_eq!(ran.json()["contracts"][0]["uncovered"], json!(["is_even(integer)"]));

    user.write(
        "own.yaml",
        "functions: {half: [{arguments: [4], result: 2}, {arguments: [1.0], result: 1}]}",
    );
    assert_eq!(
        user.sh("test p -I f --processor p --cases own.yaml").exits(1).stdout,
        "\
acme.f:1.0 on p (acme.f.p:1.0)
        CASE       EXPECTED  GOT
ok      half(4)    2         2
FAILED  half(1.0)  1         0.5
No case covers:
  is_even(integer)
"
    );
}

#[test]
fn nothing_tested_is_no_success() {
    let user = equipped(User::new());
    user.contract(CONTRACT, "").python("p", &["half"], CODE);
    user.sh("test . --processor p").exits(1).says("nothing was tested").says("half(float)");
    user.contract(CONTRACT, "functions: {half: [{arguments: [4], result: 2}]}");
    user.sh("test . --processor p").ok();
    user.sh("test . --processor q").exits(1).says("no bundle for q binds it");
    user.sh("test . --processor p --against q").exits(1).says("nothing was compared");
    user.sh("test . --processor p --against p").exits(2);
}

#[test]
fn a_wrong_processor_is_no_success() {
    let user = equipped(User::new());
    let contract = "data_types: {Name: {derived_from: string}}\n\
                    functions: {same: {signatures: [{arguments: [string], result: string}]}}\n";
    let cases =
        "functions: {same: [{arguments: [a], result: a}]}\ndata_types: {Name: {valid: [a]}}";
    user.contract(contract, cases);
    for processor in ["p", "q"] {
        user.python(processor, &["same"], "same = lambda arguments: arguments[0]\n");
    }
    user.sh("test . --processor p").ok().says("2 passed");
    user.sh("test . --processor pp").exits(1).says("nothing was tested on pp");
    user.sh("test p -I . --processor q").exits(1).says("acme.f.p:1.0 is a bundle for p");
}

#[test]
fn a_mixed_profile_is_tested_as_it_is_and_keeps_its_cases_when_split() {
    let user = equipped(User::new());
    let mixed = CONTRACT.replace("result: boolean}", "result: boolean, implementation: code.py}");
    let cases = "data_types: {Even: {valid: [2], invalid: [3]}}";
    user.contract(&mixed, cases).write("f/code.py", CODE);
    for path in ["f", "f/profile.yaml"] {
        user.sh(&format!("test {path} --processor p")).ok().says("2 passed");
    }
    assert!(!user.path("f/__pycache__").exists());
    user.sh("test f --processor p --against q").exits(1).says("would run the same code");

    // A bundle takes the place of the profile's own code, which another processor can then stand for.
    user.sh("split f --processor p --out halves").ok();
    assert_eq!(user.read("halves/contract/toscapkg-tests.yaml"), cases);
    user.python("q", &["is_even"], "def is_even(arguments):\n    return arguments[0] == 2\n");
    user.sh("test f q --processor q --against p").exits(1).says("is_even(0)").says("as on p, true");
}

#[test]
fn the_bundle_that_is_given_is_the_one_that_runs() {
    let user = equipped(User::new());
    user.contract(CONTRACT, "functions: {half: [{arguments: [4], result: 2}]}");
    user.python("p", &["half"], CODE).write("mine/code.py", "half = lambda arguments: 3\n");
    for id in ["acme.f.p:1.0", "acme.f.p:0.1", "mine:1.0"] {
        user.write("mine/profile.yaml", user.read("p/profile.yaml").replace("acme.f.p:1.0", id));
        let ran = user.sh("test mine -I f -I p --processor p --allow-run --format json");
        assert_rows(&ran.exits(1), &[("failed", "3")]);
    }
    user.sh("test f p mine --processor p").exits(1).says("both bind `half(integer)`");
}

#[test]
fn an_implementing_file_is_tested_by_position_and_against_a_mixed_profile() {
    let user = equipped(User::new());
    let mixed = CONTRACT.replace("result: float}", "result: float, implementation: code.py}");
    user.contract(
        &mixed,
        "functions: {half: [{arguments: [4], result: 2}, {arguments: [3.0], result: 1.5}]}",
    );
    let file = "implements: acme.f:1.0\nfunctions:\n  half:\n    implementation: whole.py\n    \
        signatures: [{}, {implementation: wrong.py}]\n";
    user.write("f/code.py", CODE)
        .write("mine/profile.yaml", crate::support::profiles::template(file));
    user.write("mine/whole.py", CODE).write("mine/wrong.py", "half = lambda arguments: 9.0\n");
    for paths in ["mine -I f", "mine f"] {
        let ran = user.sh(&format!("test {paths} --processor p --format json")).exits(1);
        assert_rows(&ran, &[("passed", "2"), ("failed", "9.0")]);
        user.sh(&format!("test {paths} --processor p --against q --allow-run"))
            .says("as on q, 0.0");
    }
}
