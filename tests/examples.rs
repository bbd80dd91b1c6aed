//! The examples that the README starts with.

use std::process::Command;

use crate::running::{can_build_plugins, equipped, tool};
use crate::support::compilers::python;
use crate::support::profiles::template;
use crate::support::{Ran, Registry, User, example};

#[test]
fn they_pass_a_strict_check() {
    User::new()
        .run(&["check", "--strict", &example("")])
        .ok()
        .says("5 files: 0 errors, 0 warnings");
}

#[test]
fn both_bundles_pass_the_cases_and_agree() {
    let user = equipped(User::new());
    for (own, other) in [("ubicity", "puccini"), ("puccini", "ubicity")] {
        user.run(&["test", &example(""), "--processor", own, "--generate", "--against", other])
            .ok()
            .says("20 passed, 0 failed\n")
            .omits("No case covers");
    }
}

/// Copies these files of an example to the user's folder `copy`, as a bundle for the processor `copy`.
fn copy_bundle(user: &User, processor: &str, files: &[&str]) {
    let read = |file| std::fs::read(example(&format!("text-{processor}/{file}"))).unwrap();
    let entry = String::from_utf8(read("profile.yaml")).unwrap();
    user.write("copy/profile.yaml", entry.replace(processor, "copy"));
    for file in files {
        user.write(&format!("copy/{file}"), read(file));
    }
}

#[test]
fn a_planted_difference_is_found_though_the_cases_pass() {
    let user = equipped(User::new());
    copy_bundle(
        &user,
        "ubicity",
        &["scripts/functions.py", "scripts/page.py", "scripts/remove_page.py"],
    );
    let code = user.read("copy/scripts/functions.py");
    user.write("copy/scripts/functions.py", code.replace("[A-Za-z0-9]+", "[A-Za-z0-9]{1,20}"));
    let test = ["test", "copy", "-I", &example(""), "--processor", "copy"];
    user.run(&test).ok();
    user.run(&[&test[..], &["--against", "puccini"]].concat())
        .exits(1)
        .says(&format!("slug(\"{}\")", "a".repeat(21)))
        .says(&format!("\"{}-a\"", "a".repeat(20)));
}

#[test]
fn the_plugin_does_what_its_source_says() {
    if !can_build_plugins() {
        return;
    }
    let user = equipped(User::new());
    copy_bundle(&user, "puccini", &[]);
    user.write("copy/text.wasm", std::fs::read(tool("text.wasm")).unwrap());
    user.run(&["test", "copy", "-I", &example(""), "--processor", "copy", "--against", "puccini"])
        .ok();
}

#[test]
fn floria_loads_the_plugin_and_computes_a_value() {
    let user = User::new();
    let service = "imports: [{profile: 'com.example.text:1.0', namespace: text}]
service_template:
  node_templates:
    site: {type: text:Site}
    home:
      type: text:Page
      properties:
        title: Home
        path: {$text:slug: ['Hello, World']}
        columns: {$text:clamp: [7, [1, 3]]}
      requirements: [{site: site}]
";
    user.write("service.yaml", template(service));
    user.run(&[
        "link",
        "service.yaml",
        "-I",
        &example(""),
        "--processor",
        "puccini",
        "--out",
        "linked",
    ])
    .ok();
    let mut floria = Command::new(tool("floria-driver"));
    floria.arg(user.path("linked/service.yaml")).arg("text");
    Ran::of(floria.arg(user.path("linked/profiles/com.example.text/1.0/text.wasm")))
        .ok()
        .says("home.path = \"hello-world\"\n")
        .says("home.columns = +3\n");
}

#[test]
fn the_python_operations_follow_the_communitys_convention() {
    let user = User::new();
    let run = |script: &str, inputs: &str| {
        user.write("inputs.json", inputs);
        let script = example(&format!("text-ubicity/scripts/{script}"));
        Ran::of(python(&user).arg(script).env("TOSCA_INPUTS", "inputs.json")).ok()
    };
    let created = run("page.py", r#"{"root": ".", "path": "home", "title": "A & B", "body": ""}"#);
    assert_eq!(created.json(), serde_json::json!({"file": "home.html"}));
    assert_eq!(user.read("home.html"), "<h1>A &amp; B</h1>\n<p></p>\n");
    run("remove_page.py", &created.stdout);
    assert!(!user.path("home.html").exists());
}

#[test]
fn the_service_links_for_either_processor_without_a_registry() {
    let user = User::new();
    for (processor, own, other) in
        [("ubicity", "scripts/functions.py", "text.wasm"), ("puccini", "text.wasm", ".py")]
    {
        user.run(&[
            "link",
            &example("service"),
            "-I",
            &example(""),
            "--processor",
            processor,
            "--out",
            processor,
        ])
        .ok();
        let contract =
            user.read(&format!("{processor}/profiles/com.example.text/1.0/profile.yaml"));
        assert!(contract.contains(own) && !contract.contains(other), "{contract}");
        assert!(user.path(&format!("{processor}/profiles/com.example.text/1.0/{own}")).exists());
        user.sh(&format!("check --strict --offline {processor}")).ok().says("0 errors, 0 warnings");
    }
}

#[test]
fn a_registry_that_has_earlier_examples_starts_and_keeps_them() {
    let user = User::new();
    let current = std::fs::read_to_string(example("text/profile.yaml")).unwrap();
    let earlier = current.replace("Removes the node.", "Takes the node away.");
    let folder = user.write("old/profile.yaml", earlier).path("old").display().to_string();
    let mut registry = Registry::start_as(user, &["--publish", &folder]);
    registry.restart(&["--publish", &example("")]);
    let log = registry.log();
    assert!(log.contains("skipped com.example.text:1.0") && !log.contains("error:"), "{log}");
    let service = example("service/service.yaml");
    registry.operator.run(&["link", &service, "--processor", "ubicity", "--out", "linked"]).ok();
}
