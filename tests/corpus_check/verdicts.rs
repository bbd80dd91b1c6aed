//! What `check` says, and keeps to itself, through the binary.

use crate::support::User;

const HEADER: &str = "tosca_definitions_version: tosca_2_0\n";

#[test]
fn no_command_prints_an_imported_file_that_is_not_tosca() {
    let user = User::new();
    user.write(
        "shop/profile.yaml",
        format!("{HEADER}profile: com.acme.shop:1.0\nimports: [../.env]"),
    );
    for secret in ["TOKEN=hunter2", "token: hunter2", "token: 'hunter2"] {
        user.write(".env", secret);
        for command in [
            "check shop",
            "check shop --format json",
            "diff shop shop",
            "doc shop --out pages",
            "link shop --processor portable --out linked",
        ] {
            user.sh(&format!("{command} --offline")).exits(1).says(".env").omits("hunter2");
        }
    }
}

#[test]
fn the_last_line_counts_what_was_not_checked() {
    let user = User::new();
    let types = "functions: {is_prime: {signatures: [{arguments: [integer], result: boolean}]}}
node_types:
  Key: {properties: {factor: {type: integer, default: 91, validation: {$is_prime: $value}}}}";
    user.write("main.yaml", format!("{HEADER}{types}"));
    user.sh("check main.yaml --strict")
        .ok()
        .says("0 errors, 0 warnings, 1 not checked")
        .says("`91`");
    let report = user.sh("check main.yaml --format json").ok().json();
    assert_eq!(report["not_checked"][0]["reason"], "function");
    assert_eq!(report["not_checked"][0]["line"], 4);
}

#[test]
fn a_repository_s_files_and_those_with_no_version_survive_a_link() {
    let user = User::new();
    let main = "repositories: {shared: 'https://example.com/tosca/'}
imports: [{url: nodes/web.yaml, repository: shared}]
service_template: {node_templates: {web: {type: Web, properties: {port: 80}}}}";
    user.write("app/main.yaml", format!("{HEADER}{main}"))
        .write(
            "site/tosca/nodes/web.yaml",
            format!("{HEADER}imports: [/base.yaml]\nnode_types: {{Web: {{derived_from: Base}}}}"),
        )
        .write("site/tosca/base.yaml", "node_types: {Base: {properties: {port: {type: integer}}}}");
    for layout in ["tree", "flat"] {
        let options =
            format!("--offline --map https://example.com/=site --layout {layout} --out {layout}");
        user.sh(&format!("link app/main.yaml --processor portable {options}")).ok();
        user.sh(&format!("check --offline {layout}")).ok().says("0 errors");
    }
}
