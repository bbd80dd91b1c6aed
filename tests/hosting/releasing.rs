//! `publish --skip-existing`, services, `whoami` and `logout`.

use serde_json::Value;

use super::{importing, publish};
use crate::support::profiles::{SHOP, ids, template};
use crate::support::{Engine, Ran, Registry, User};

fn statuses(ran: &Ran) -> Vec<String> {
    let packages = &ran.json()["packages"];
    let status =
        |(id, each): (String, &Value)| format!("{} {id}", each["status"].as_str().unwrap());
    let mut all =
        Vec::from_iter(ids(packages).into_iter().zip(packages.as_array().unwrap()).map(status));
    all.sort();
    all
}

fn changed_profiles_are_skipped(user: &User, publish: impl Fn(&str) -> Ran) {
    user.profile("tree/shop", "shop:1.0", SHOP).profile(
        "tree/mall",
        "mall:1.0",
        &importing("shop:1.0"),
    );
    user.bundle("own", "shop.engine:1.0", "engine", "shop:1.0", &["Store"]);
    publish("tree own").ok();
    user.profile(
        "tree/shop",
        "shop:1.0",
        &format!("{SHOP}data_types:\n  Price: {{derived_from: float}}\n"),
    );
    user.profile("tree/town", "town:1.0", &importing("shop:1.0")).write("own/own.sh", "changed");
    publish("tree").exits(1).says("it needs shop:1.0");
    let skipping = "tree own --skip-existing --format json";
    assert_eq!(
        statuses(&publish(skipping).ok()),
        ["published town:1.0", "skipped shop.engine:1.0", "skipped shop:1.0", "unchanged mall:1.0"]
    );

    // What needs the unpublished change cannot go out.
    let derived = "data_types:\n  Fee: {derived_from: 'other:Price'}\n";
    user.profile("tree/town", "town:1.1", &(importing("shop:1.0") + derived));
    publish(skipping).exits(1).says("Price").says("what was skipped");
    user.profile("tree/shop", "shop:1.0", "node_types: {A: {derived_from: Absent}}");
    user.profile("tree/town", "town:1.1", &importing("shop:1.0"));
    assert!(statuses(&publish(skipping).ok()).contains(&"published town:1.1".to_owned()));
    publish("tree/shop --skip-existing").ok().says("skipped shop:1.0");
}

#[test]
fn changed_profiles_are_skipped_on_a_server_and_in_a_folder() {
    let (registry, user) = (Registry::start(Engine::Sqlite), User::new());
    let admin = registry.admin();
    changed_profiles_are_skipped(&admin, |arguments| admin.sh(&format!("publish {arguments}")));
    changed_profiles_are_skipped(&user, |arguments| publish(&user, arguments));
}

#[test]
fn a_service_is_published_and_pulled_with_its_artifacts() {
    let registry = Registry::start(Engine::Sqlite);
    let admin = registry.admin();
    let service = |node: &str| {
        let artifacts = "{notes: {type: 'other:Script', file: notes.sh}}";
        let nodes = format!("    {node}: {{type: 'other:Store', artifacts: {artifacts}}}\n");
        template(&format!("{}service_template:\n  node_templates:\n{nodes}", importing("shop:1.0")))
    };
    admin.profile("shop", "shop:1.0", SHOP).write("corner/notes.sh", "Open at nine.");
    for (place, reading) in
        [("", ""), ("--to public --public-url https://a.example", "--registry public")]
    {
        admin.sh(&format!("publish shop {place}")).ok();
        for (version, node) in [("1.0", "front"), ("1.1", "back")] {
            let line = format!("publish corner --name corner --version {version} {place}");
            admin.write("corner/main.yaml", service(node)).sh(&line).ok().says("(service)");
        }
        let out = format!("pulled{}", reading.len());
        admin.sh(&format!("pull corner:1.0 --out {out} {reading}")).ok().says("(service");
        assert_eq!(admin.read(&format!("{out}/main.yaml")), service("front"));
        assert_eq!(admin.read(&format!("{out}/notes.sh")), "Open at nine.");
        admin.sh(&format!("check {out} {reading}")).ok();
    }
}

#[test]
fn whoami_tells_the_account_until_logout() {
    let (registry, user) = (Registry::start(Engine::Sqlite), User::new());
    registry.admin().sh("admin account add acme --prefix com.acme").ok();
    let token = registry.token("acme");
    user.sh("logout").ok().says("No registry is set");
    user.sh(&format!("login {} --token {token}", registry.url)).ok();
    user.sh("whoami").ok().says("acme\n").says("com.acme").says(&registry.url).omits(&token);
    assert_eq!(user.sh("whoami --format json").ok().json()["account"]["name"], "acme");
    user.sh("logout https://other.example.com").ok().says("No token is stored");
    user.sh("logout").ok().says("Logged out");
    assert!(
        !std::fs::read_to_string(user.home().join("credentials.toml")).unwrap().contains(&token)
    );
    user.sh("whoami").exits(3).says("no registry is set");
    user.sh(&format!("whoami --registry {}", registry.url)).exits(1).says("needs a token");
}
