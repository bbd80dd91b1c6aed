//! Implementing files, which bind signatures by position.

use super::{CONTRACT, at};
use crate::support::profiles::unzip;
use crate::support::{Engine, Registry, User};

const BINDINGS: &str = "\
functions:
  clamp:
    implementation: a.py
    signatures:
    - {}
    - implementation: b.py
  greet: {implementation: c.py}
node_types:
  Store: {interfaces: {Standard: {operations: {create: c.py}}}}
";

fn write(user: &User, contract: &str, rest: &str) {
    let text = format!("tosca_definitions_version: tosca_2_0\nimplements: {contract}\n{rest}");
    user.profile("all/contract", "org.shop:1.0", CONTRACT).write("all/code/python.yaml", text);
    for name in ["a.py", "b.py", "c.py"] {
        user.write(&format!("all/code/{name}"), name);
    }
}

#[test]
fn it_links_as_a_bundle_of_the_given_processor() {
    let user = User::new();
    write(&user, "org.shop:1.0", BINDINGS);
    user.sh("check all").ok();
    for (out, how) in [("found", "-I all"), ("named", "-I all/contract --bundle all/code")] {
        user.sh(&format!("link org.shop:1.0 {how} --processor acme --out {out}"))
            .ok()
            .omits("unbound");
        let linked = user.read(&format!("{out}/profiles/org.shop/1.0/profile.yaml"));
        assert_eq!(at(&linked, "functions/clamp/signatures/0"), "a.py");
        assert_eq!(at(&linked, "functions/clamp/signatures/1"), "b.py");
        assert_eq!(at(&linked, "functions/greet/signatures/1"), "c.py");
        assert_eq!(at(&linked, "node_types/Store/interfaces/Standard/operations/create"), "c.py");
    }
}

#[test]
fn the_release_has_no_positions() {
    let registry = Registry::start(Engine::Sqlite);
    let user = registry.admin();
    write(&user, "org.shop:1.0", BINDINGS);
    user.sh("build all/code -I all --out built").exits(1).says("--processor");
    user.sh("publish all --processor acme").ok();
    let files = unzip(&registry.get("/packages/org.shop.acme/1.0.csar").is(200).body);
    let (_, _, entry) = files.iter().find(|(path, ..)| *path == "python.yaml").unwrap();
    let entry = String::from_utf8_lossy(entry);
    let bound = |key| at(&entry, &format!("implementations/functions/clamp/signatures/{key}"));
    assert_eq!(
        [bound("(integer, list<integer>)"), bound("(float, list<float>)")],
        ["a.py", "b.py"]
    );
    assert!(!entry.contains("implements:"), "{entry}");
}

#[test]
fn an_entry_with_a_name_goes_by_that() {
    let user = User::new();
    let entries = "functions: {clamp: {signatures: [{}, {name: whole, implementation: b.py}]}}\n";
    write(&user, "org.shop:1.0", entries);
    user.sh("link org.shop:1.0 -I all --processor acme --out linked").ok();
    let linked = user.read("linked/profiles/org.shop/1.0/profile.yaml");
    assert_eq!(at(&linked, "functions/clamp/signatures/0"), "b.py");
    assert_eq!(at(&linked, "functions/clamp/signatures/1"), "nothing");
}

#[test]
fn mistakes_are_named() {
    let mistakes = [
        ("functions: {clamp: {implementation: a.py, signatures: [{}, {}, {}]}}", "this is entry 3"),
        ("functions: {clamp: {signatures: [{}]}}", "is given no implementation"),
        ("functions: {clamb: {implementation: a.py}}", "did you mean `clamp`"),
        ("functions: {clamp: {signatures: [{name: x, implementation: a.py}]}}", "no signature `x`"),
        (
            "functions: {clamp: {signatures: [{arguments: [], implementation: a.py}]}}",
            "cannot set `arguments`",
        ),
        ("functions: {clamp: {implementation: a.py, signatures: {a: b}}}", "expected a list"),
        ("data_types: {Own: {}}", "cannot set `data_types`"),
        ("implementations: {}", "not both"),
    ];
    let user = User::new();
    for (rest, message) in mistakes {
        write(&user, "org.shop:1.0", rest);
        user.sh("check all").exits(1).says(message);
    }
    write(&user, "org.shop", BINDINGS);
    user.sh("check all").exits(1).says("exact version");
}

#[test]
fn the_contract_may_be_a_mixed_profile_that_is_not_split_yet() {
    let user = User::new();
    write(&user, "org.shop:1.0", "functions: {slug: {implementation: a.py}}");
    let mixed = "functions: {slug: {signatures: [{implementation: old.py}]}}";
    user.profile("all/contract", "org.shop:1.0", mixed).write("all/contract/old.py", "");
    user.sh("check all/code -I all/contract").ok();
    user.sh("link org.shop:1.0 -I all --processor acme --out linked").ok();
    assert_eq!(
        at(&user.read("linked/profiles/org.shop/1.0/profile.yaml"), "functions/slug/signatures/0"),
        "a.py"
    );
}
