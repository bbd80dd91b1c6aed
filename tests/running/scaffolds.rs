//! `init --implements`.

use std::process::Command;

use super::{assert_rows, can_build_plugins, equipped, tool};
use crate::support::profiles::SHOP;
use crate::support::{Ran, User, repository};

/// With names that are no identifiers, and a description that would end a comment or a string.
const CONTRACT: &str = r#"
functions:
  to-upper:
    description: "Ends \"\"\" and \\ here.\nraise SystemExit\rraise SystemExit"
    signatures: [{arguments: [string], result: string}]
  match: {signatures: [{result: boolean}]}
  lambda: {signatures: [{result: {type: list, entry_schema: string}}]}
"#;
const CASES: &str = "functions: {to-upper: [{arguments: [a], fails: true}], match: [{fails: true}], lambda: [{fails: true}]}";
const UNWRITTEN: [(&str, &str); 3] = [("failed", "is not written yet"); 3];

#[test]
fn python_stubs_are_found_by_their_names_and_pass_no_case() {
    let user = equipped(User::new());
    user.contract(CONTRACT, CASES).sh("init p --implements acme.f:1.0 --processor p -I f").ok();
    user.sh("check p -I f --strict").ok().says("0 warnings");
    assert_rows(&user.sh("test f p --processor p --format json").exits(1), &UNWRITTEN);
    assert!(user.read("p/functions/match.py").contains("def match(arguments: list[Any]) -> bool:"));
}

#[test]
fn operation_stubs_read_their_inputs_and_fail() {
    let user = User::new();
    user.profile("shop", "shop:1.0", SHOP).write("empty", "").write("empty.json", "{}");
    for (kind, program, ending, inputs) in [
        ("bash", "bash".into(), "sh", "./empty"),
        ("python", tool("venv/bin/python"), "py", "empty.json"),
    ] {
        user.sh(&format!(
            "init {kind} --implements shop:1.0 --processor p -I shop --operations {kind}"
        ))
        .ok();
        let mut script = Command::new(program);
        script
            .arg(format!("{kind}/operations/till.standard.create.{ending}"))
            .env("TOSCA_INPUTS", inputs);
        Ran::of(script.current_dir(user.path("")))
            .exits(1)
            .says("Till.Standard.create is not written yet");
    }
}

#[test]
fn an_existing_bundle_gains_only_what_it_lacks() {
    let user = User::new();
    let bundle = "metadata: {toscapkg.processor: p}\nimports:\n- {profile: 'shop:1.0', namespace: s}\n\
        implementations:\n  # Ours.\n  functions:\n    s:total:\n      signatures:\n        \
        (integer): {implementation: functions/total.py}\n";
    user.profile("shop", "shop:1.0", SHOP)
        .profile("p", "mine:3.0", bundle)
        .write("p/functions/total.py", "mine");
    let init = "init p --implements shop:1.0 -I shop --processor";
    user.sh(&format!("{init} q")).exits(1).says("no `implementations` for q");
    user.sh(&format!("{init} p")).ok().says("Added 5 bindings");
    let entry = user.read("p/profile.yaml");
    for part in [
        "mine:3.0",
        "# Ours.",
        "(integer): {implementation: functions/total.py}",
        "total_2.py",
        "s:Till",
    ] {
        assert!(entry.contains(part), "{part} in {entry}");
    }
    assert_eq!(user.read("p/functions/total.py"), "mine");
    user.sh("check p -I shop --strict").ok().says("0 warnings");
    user.sh(&format!("{init} p")).ok().says("Unchanged");
    assert_eq!(user.read("p/profile.yaml"), entry);
}

#[test]
fn the_plugin_crate_builds_and_grows() {
    if !can_build_plugins() {
        return;
    }
    let user = equipped(User::new());
    let init = "init puccini --implements acme.f:1.0 --processor puccini -I f";
    user.contract(CONTRACT.split("  match").next().unwrap(), "").sh(init).ok();
    user.contract(CONTRACT, CASES).sh(init).ok().says("Added 2 bindings");
    let lock = std::fs::read(repository().join("examples/text-puccini/plugin/Cargo.lock")).unwrap();
    user.write("puccini/plugin/Cargo.lock", lock);
    let mut build = Command::new(repository().join("scripts/build-plugin"));
    Ran::of(build.args(["puccini/plugin", "puccini/plugin.wasm"]).current_dir(user.path("")))
        .ok()
        .omits("warning");
    user.sh("check puccini -I f --strict").ok().says("0 warnings");
    assert_rows(&user.sh("test f puccini --processor puccini --format json").exits(1), &UNWRITTEN);
}
