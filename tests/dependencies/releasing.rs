//! `bump`, and `diff` of a whole tree.

use std::process::Command;

use crate::support::profiles::{SHOP, template};
use crate::support::{Engine, Ran, Registry, User, corpus};

/// A contract, a bundle and a profile that import it, a profile that does not, and a template.
fn write_tree(user: &User) {
    user.profile("repo/shop", "shop:1.0", SHOP)
        .profile(
            "repo/mall",
            "mall:1.0",
            "imports:\n- {profile: 'shop:1.0', namespace: s}  # shop:1.0\n",
        )
        .profile("repo/park", "park:1.0", "node_types: {Tree: {}}\n")
        .write(
            "repo/samples/main.yaml",
            template("imports:\n- profile: mall:1.0\nservice_template: {node_templates: {}}\n"),
        );
    let bindings = "implementations: {node_types: {Store: {interfaces: {Standard: {operations: {create: run.sh}}}}}}\n";
    let body = format!(
        "metadata: {{toscapkg.processor: acme}}\nimports: [{{profile: 'shop:1.0'}}]\n{bindings}"
    );
    user.profile("repo/code", "shop.acme:1.0", &body).write("repo/code/run.sh", "");
}

fn raised(ran: Ran) -> Vec<String> {
    let all = ran.ok().json()["raised"].as_array().unwrap().clone();
    let mut all: Vec<String> = all
        .iter()
        .map(|it| format!("{}:{}", it["name"].as_str().unwrap(), it["to"].as_str().unwrap()))
        .collect();
    all.sort();
    all
}

#[test]
fn a_version_is_carried_to_every_import() {
    let user = User::new();
    write_tree(&user);
    let mall = user.read("repo/mall/profile.yaml");
    user.sh("bump repo/shop --version 1.1 --dry-run")
        .ok()
        .says("repo/mall/profile.yaml:4: shop:1.0 -> shop:1.1");
    user.sh("bump repo/shop --version 0.9").exits(1).says("past 0.9");
    user.sh("bump repo/shop").says("--version");
    user.sh("bump repo/samples --version 2.0").exits(1).says("no package");
    assert_eq!(user.read("repo/mall/profile.yaml"), mall);
    user.sh("bump repo/shop --version 1.1").ok().says("mall:1.0 changes");
    assert_eq!(user.read("repo/mall/profile.yaml"), mall.replace("'shop:1.0'", "'shop:1.1'"));
    user.sh("bump repo --version 2.0").ok();
    assert!(user.read("repo/samples/main.yaml").contains("mall:2.0"));
    user.sh("check --offline repo").ok().says("0 warnings");
    user.sh("bump repo --version 2.0").ok().says("0 lines");
}

#[test]
fn a_version_in_the_settings_is_raised_there() {
    let user = User::new();
    let settings = |own, bundle| {
        format!("name = 'lib'\nversion = '{own}' # ours\nbundle-version = \"{bundle}\"\n")
    };
    user.write("lib/types.yaml", template("")).write("lib/toscapkg.toml", settings("1.0", "3.1"));
    user.sh("bump lib --version 1.1").ok();
    assert_eq!(user.read("lib/toscapkg.toml"), settings("1.1", "3.2"));
}

#[test]
fn each_profile_gets_what_its_changes_call_for() {
    let registry = Registry::start(Engine::Sqlite);
    let user = registry.admin();
    write_tree(&user);
    user.sh("diff repo").ok().says("shop 1.0: new");
    user.sh("publish repo").ok();
    assert_eq!(raised(user.sh("bump repo --format json")), [""; 0]);

    user.write("repo/park/README.md", "Green.");
    assert_eq!(raised(user.sh("bump repo --format json")), ["park:1.0.1"]);
    user.sh("publish repo").ok();

    user.profile("repo/shop", "shop:1.0", &SHOP.replace("Till", "Desk"));
    user.sh("diff repo").exits(1).says("shop 1.0: breaking, calls for 2.0, which it does not have");
    let all = raised(user.sh("bump repo/shop --format json"));
    assert_eq!(
        all.iter().map(|id| id.split(':').next().unwrap()).collect::<Vec<_>>(),
        ["mall", "shop.acme", "shop"]
    );
    assert_eq!(all[2], "shop:2.0");
    user.sh("diff repo").ok().says("shop 1.0 -> 2.0: breaking");
    user.sh("publish repo").ok();
    user.sh("link repo/samples/main.yaml --processor acme --out out --format json")
        .ok()
        .says("shop.acme");
}

#[test]
fn a_mixed_profile_is_raised_only_if_it_or_its_code_changed() {
    let registry = Registry::start(Engine::Sqlite);
    let user = registry.admin();
    let body = "metadata: {toscapkg.processor: acme}\nfunctions:\n  f:\n    signatures: [{implementation: f.py}]\n";
    user.profile("text", "text:1.0", body).write("text/f.py", "one").sh("publish text").ok();
    user.sh("diff text").ok().says("no definition changed");
    assert_eq!(raised(user.sh("bump text --format json")), [""; 0]);
    user.write("text/f.py", "two");
    assert_eq!(raised(user.sh("bump text --format json")), ["text:1.0.1"]);
    user.sh("publish text").ok();
}

#[test]
fn a_tree_is_compared_with_another_and_with_a_revision() {
    let user = User::new().with("PATH", &std::env::var("PATH").unwrap());
    write_tree(&user);
    let git = |arguments: &str| {
        let mut command = Command::new("git");
        command.args(["-c", "user.name=Test", "-c", "user.email=test@example.com"]);
        command.env("GIT_CONFIG_GLOBAL", "/dev/null").current_dir(user.path(""));
        Ran::of(command.args(arguments.split(' '))).ok().stdout
    };
    for arguments in ["init -q", "add .", "commit -qm First"] {
        git(arguments);
    }
    Ran::of(Command::new("cp").args(["-r", "repo", "old"]).current_dir(user.path(""))).ok();
    user.sh("diff repo --git HEAD").ok().says("park 1.0: no definition changed");
    user.profile("repo/park", "park:1.0", "node_types: {Bush: {}}\n")
        .profile("repo/zoo", "zoo:1.0", "");
    let status = git("status --short");
    for command in ["diff old repo", "diff repo --git HEAD"] {
        user.sh(command).exits(1).says("node type `Tree`").says("zoo 1.0: new");
    }
    assert_eq!(git("status --short"), status);
    user.sh("diff repo/zoo --git HEAD").ok();
    user.sh("diff repo --git nowhere").exits(2).says("no revision `nowhere`");
    user.sh("bump repo/park --version 2.0 --within repo").ok();
    user.sh("diff repo --git HEAD").ok();
    std::fs::remove_dir_all(user.path("repo/park")).unwrap();
    let result = user.sh("diff old repo --format json").exits(1).json();
    assert_eq!(result["packages"].as_array().unwrap().last().unwrap()["status"], "removed");
}

#[test]
fn one_bump_moves_the_community_profiles() {
    let (community, registry) = (corpus!("community"), Registry::start(Engine::Sqlite));
    let user = registry.admin();
    Ran::of(
        Command::new("cp").args(["-r", "--no-preserve=mode", &community]).arg(user.path("repo")),
    )
    .ok();
    // This one has a fault of its own.
    std::fs::remove_dir_all(user.path("repo/profiles/community/tosca/technology/kubernetes"))
        .unwrap();
    let publish = "publish repo/profiles/community repo/profiles/io/kubernetes --processor ubicity";
    user.sh(publish).ok();
    assert_eq!(raised(user.sh("bump repo/profiles/community --format json")), [""; 0]);
    let all = raised(user.sh("bump repo/profiles/community --version 0.2 --format json"));
    assert_eq!(
        all.iter().filter(|id| id.starts_with("community.tosca.") && id.ends_with(":0.2")).count(),
        8
    );
    assert_eq!(all.iter().filter(|id| id.starts_with("io.kubernetes:")).count(), 1);
    let old = Ran::of(
        Command::new("grep")
            .args(["-rE", "profile: community.*:0.1", "repo"])
            .current_dir(user.path("")),
    );
    old.exits(1);
    user.sh(publish).ok();
    user.sh("link repo/services/microservice/main.yaml --processor portable --out out").ok();
}

const TO_FOLDER: &str = "--to public --public-url https://tosca.example.com";

#[test]
fn a_mixed_profile_that_names_no_processor_is_raised_when_its_code_changes() {
    let user = User::new();
    let body = "functions:\n  f:\n    signatures: [{implementation: f.py}]\n";
    user.profile("text", "text:1.0", body).write("text/f.py", "one");
    user.sh(&format!("publish text --processor acme {TO_FOLDER}")).ok();
    let bump = "bump text --registry public --format json";
    assert_eq!(raised(user.sh(bump)), [""; 0]);
    user.write("text/f.py", "two");
    assert_eq!(raised(user.sh(bump)), ["text:1.0.1"]);
}

#[test]
fn a_folder_is_asked_offline_too() {
    let user = User::new();
    write_tree(&user);
    user.sh(&format!("publish repo {TO_FOLDER}")).ok();
    let offline = |line: &str| user.sh(&format!("{line} --registry public --offline"));
    offline("tree repo/samples/main.yaml").ok().says("shop.acme:1.0");
    offline("doc shop:1.0 --out site --format json").ok().says("shop.acme");
    user.profile("repo/park", "park:1.0", "node_types: {Bush: {}}\n");
    offline("diff repo").exits(1).says("park 1.0: breaking");
    assert_eq!(raised(offline("bump repo --format json")), ["park:2.0"]);
}

#[test]
fn a_copy_whose_import_moves_is_raised_too() {
    let user = User::new();
    write_tree(&user);
    user.sh(&format!("publish repo {TO_FOLDER}")).ok();
    user.write("vendor/mall/profile.yaml", user.read("repo/mall/profile.yaml"));
    user.sh("bump repo/shop --version 1.1 --registry public").ok();
    assert_eq!(user.read("vendor/mall/profile.yaml"), user.read("repo/mall/profile.yaml"));
}

#[test]
fn an_earlier_version_does_not_stand_for_one_that_is_gone() {
    let user = User::new();
    user.profile("old/one", "park:1.0", "").profile("old/two", "park:2.0", "");
    user.profile("earlier/one", "park:1.0", "").profile("later/three", "park:3.0", "");
    user.sh("diff old earlier").exits(1).says("park 2.0: removed");
    user.sh("diff old later").ok();
}
