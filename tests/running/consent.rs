//! Whose code may run, in `test` and in `check`.

use super::equipped;
use crate::support::mock::Mock;
use crate::support::profiles::template;
use crate::support::{Engine, Registry, User, example};

const CONTRACT: &str = "\
data_types:
  Port: {derived_from: integer, validation: {$in_range: [$value, [0, 65535]]}}
node_types:
  Server:
    properties:
      port: {type: Port}
functions:
  in_range: {signatures: [{arguments: [integer, {type: list, entry_schema: integer}], result: boolean}]}
";
const CASES: &str = "data_types: {Port: {valid: [80], invalid: [65536]}}";

/// It leaves the file `ran` in the user's folder as soon as it is loaded.
fn code(user: &User) -> String {
    format!(
        "open({:?}, 'w')\ndef in_range(arguments):\n    value, (least, most) = arguments\n    return least <= value <= most\n",
        user.path("ran")
    )
}

fn has_run(user: &User) -> bool {
    std::fs::remove_file(user.path("ran")).is_ok()
}

fn service(port: u32) -> String {
    template(&format!(
        "imports: [{{profile: 'acme.f:1.0'}}]\nservice_template:\n  node_templates:\n    \
         web: {{type: Server, properties: {{port: {port}}}}}\n"
    ))
}

#[test]
fn only_code_from_the_paths_given_runs_unasked() {
    let registry = Registry::start(Engine::Sqlite);
    let (admin, user) = (equipped(registry.admin()), equipped(registry.visitor()));
    for each in [&admin, &user] {
        each.contract(CONTRACT, CASES).python("p", &["in_range"], &code(&user));
    }
    admin.sh("publish f p").ok();
    assert!(has_run(&user));
    for targets in ["f -I p", "acme.f:1.0", "acme.f.p:1.0"] {
        user.sh(&format!("test {targets} --processor p")).exits(1).says("`--allow-run`");
        assert!(!has_run(&user), "{targets}");
        user.sh(&format!("test {targets} --processor p --allow-run")).ok().says("2 passed");
        assert!(has_run(&user), "{targets}");
    }
    user.sh("test p --processor p").ok();
    assert!(has_run(&user));
}

#[test]
fn code_that_a_build_embeds_is_not_from_the_paths_given() {
    let user = equipped(User::new());
    let mixed = CONTRACT.replace("result: boolean}", "result: boolean, implementation: code.py}");
    let host = Mock::files(vec![("/types.yaml", template(&mixed)), ("/code.py", code(&user))]);
    user.contract(&format!("imports: ['{}/types.yaml']\n", host.url), CASES);
    user.sh("test f --processor p").exits(1).says("`--allow-run`");
    assert!(!has_run(&user));
    user.sh("test f --processor p --allow-run").ok();
}

#[test]
fn nor_is_a_service_that_an_embedded_file_names() {
    let registry = Registry::start(Engine::Sqlite);
    let user = equipped(registry.admin());
    let called = user.path("ran");
    let service = Mock::start(move |_| {
        std::fs::write(&called, "").unwrap();
        ("200 OK".to_owned(), br#"{"result": true}"#.to_vec())
    });
    let bound = format!("result: boolean, implementation: '{}/in_range'}}", service.url);
    let mixed = CONTRACT.replace("result: boolean}", &bound);
    let host = Mock::files(vec![("/types.yaml", template(&mixed))]);
    let cases = "data_types: {Port: {valid: [80]}}";
    user.contract(&format!("imports: ['{}/types.yaml']\n", host.url), cases);
    user.sh("test f --processor p").exits(1).says("`--allow-run`");
    user.sh("publish f --processor p --dry-run").ok().says("is not tested");
    assert!(!has_run(&user));
    user.sh("test f --processor p --allow-run");
    assert!(has_run(&user));
    user.contract(&mixed, cases).sh("test f --processor p");
    assert!(has_run(&user));
}

#[test]
fn sandboxed_wasm_always_may() {
    let user = equipped(User::new());
    user.run(&["test", "com.example.text:1.0", "-I", &example(""), "--processor", "puccini"]).ok();
    let body = "imports: [{profile: 'com.example.text:1.0'}]\nnode_types:\n  A:\n    properties:\n      \
        n: {type: integer, default: 7, validation: {$equal: [$value, {$clamp: [$value, [1, 3]]}]}}\n";
    user.profile("a", "a:1.0", body);
    user.run(&["check", "a", "-I", &example(""), "--processor", "puccini"])
        .exits(1)
        .says("failed-validation");
}

#[test]
fn check_runs_validation_functions_only_when_allowed() {
    let mixed = CONTRACT.replace("result: boolean}", "result: boolean, implementation: code.py}");
    for is_mixed in [false, true] {
        let user = equipped(User::new());
        match is_mixed {
            true => user.contract(&mixed, "").write("f/code.py", code(&user)),
            false => user.contract(CONTRACT, "").python("p", &["in_range"], &code(&user)),
        };
        user.write("app/bad.yaml", service(99_999)).write("app/good.yaml", service(80));
        user.sh("check app/bad.yaml -I .").ok().says("1 not checked");
        user.sh("check app/bad.yaml -I . --processor p")
            .ok()
            .says("1 not checked")
            .says("`--allow-run`");
        assert!(!has_run(&user));
        user.sh("check app/bad.yaml -I . --processor p --allow-run")
            .exits(1)
            .says("failed-validation");
        user.sh("check app/good.yaml -I . --processor p --allow-run").ok().omits("not checked");
    }
}

#[test]
fn check_runs_a_files_own_functions_and_takes_no_crash_for_an_answer() {
    let user = equipped(User::new());
    let mixed = CONTRACT.replace("result: boolean}", "result: boolean, implementation: code.py}");
    user.write(
        "own.yaml",
        template(&mixed.replace("{type: Port}", "{type: Port, default: 99999}")),
    );
    let check = || user.sh("check own.yaml --processor p --allow-run");
    user.write("code.py", code(&user));
    check().exits(1).says("failed-validation");
    user.write("code.py", "def in_range(arguments):\n    return None\n");
    check().ok().says("1 not checked").says("breaks its signature");
    user.write("code.py", "import os\nos._exit(9)\n");
    check().ok().says("1 not checked").says("crashed");
}
