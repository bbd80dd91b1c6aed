//! `check` sees what `link` will.

use super::{META, VERSION};
use crate::support::profiles::template;
use crate::support::{Engine, Registry, User};

const GAUGE: &str = "node_types:\n  Gauge: {}\n";

fn write_service<'u>(user: &'u User, import: &str) -> &'u User {
    let nodes = "service_template:\n  node_templates:\n    gauge: {type: Gauge}\n";
    user.write("service.yaml", template(&format!("imports:\n- profile: {import}\n{nodes}")))
}

#[test]
fn the_lock_file_says_what_a_name_means() {
    let mut registry = Registry::start(Engine::Sqlite);
    let (admin, user) = (registry.admin(), registry.visitor());
    admin.profile("old", "acme.meters:1.0", GAUGE).sh("publish old").ok();
    write_service(&user, "acme.meters").sh("link service.yaml --processor portable --out out").ok();
    admin.profile("new", "acme.meters:2.0", "node_types:\n  Dial: {}\n").sh("publish new").ok();
    user.sh("check service.yaml").exits(1).says("no node type `Gauge`");
    user.sh("check service.yaml --lock out/toscapkg.lock").ok();
    let lock = user.read("out/toscapkg.lock");
    user.write("toscapkg.lock", &lock).sh("check service.yaml").ok();

    let digest = regex::Regex::new("sha256:[0-9a-f]{8}").unwrap();
    user.write("toscapkg.lock", &*digest.replace(&lock, "sha256:00000000"));
    user.sh("check service.yaml").exits(1).says("the lock file pins");

    registry.kill();
    user.write("toscapkg.lock", &lock)
        .sh("link service.yaml --processor portable --out out --locked")
        .ok();
    user.sh("check service.yaml").ok().says("taken from the cache");
}

#[test]
fn a_withdrawn_release_is_a_warning_at_the_import_that_leads_to_it() {
    let registry = Registry::start(Engine::Sqlite);
    let (publisher, user) = (registry.publisher("acme", "--prefix acme"), registry.visitor());
    publisher.profile("all/meters", "acme.meters:1.0", GAUGE);
    publisher
        .profile("all/plant", "acme.plant:1.0", "imports:\n- profile: acme.meters:1.0\n")
        .sh("publish all")
        .ok();
    write_service(&user, "acme.plant:1.0").sh("check service.yaml").ok().says("0 warnings");
    publisher.sh("yank acme.meters:1.0").ok();
    publisher.run(&["deprecate", "acme.plant:1.0", "--message", "Use acme.works."]).ok();
    let checked = user.sh("check service.yaml").ok().says("2 warnings").says("service.yaml:3:12");
    checked
        .says("acme.meters:1.0 is yanked")
        .says("acme.plant:1.0 leads to it")
        .says("Use acme.works.");
    let signer = registry.get("/api/v1/profiles/acme.plant/1.0").json()["signer"]
        .as_str()
        .unwrap()
        .to_owned();
    publisher.run(&["key", "revoke", &signer, "--compromised"]).ok();
    user.sh("check service.yaml").ok().says("compromised-import");
}

#[test]
fn a_sibling_of_another_version_is_a_warning() {
    let registry = Registry::start(Engine::Sqlite);
    let user = registry.admin();
    user.profile("tree/meters", "acme.meters:1.0", GAUGE);
    user.profile("tree/plant", "acme.plant:1.0", "imports:\n- profile: acme.meters:1.0\n");
    user.sh("publish tree").ok();
    user.sh("check tree").ok().says("0 warnings");
    user.profile("tree/meters", "acme.meters:1.1", GAUGE);
    user.sh("check tree")
        .ok()
        .says("sibling-version")
        .says("tree/plant/profile.yaml:4")
        .says("`acme.meters:1.1`");
    user.sh("check tree/plant").ok().says("0 warnings");
}

#[test]
fn a_wrong_hash_fails_the_check() {
    let user = User::new();
    let meta = "Entry-Definitions: top.yaml\n\nName: top.yaml\nAlgorithm: SHA-256\nHash: 00\n";
    user.write("vnf/top.yaml", VERSION).write(&format!("vnf/{META}"), meta);
    user.sh("check vnf").exits(1).says("wrong-hash").says("TOSCA.meta:5:7");
}
