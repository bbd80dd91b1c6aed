//! What `diff` and `publish` make of a bundle's new version.

use crate::support::{Engine, Registry, User};

const TYPES: &str = "\
interface_types:
  Standard: {operations: {create: {}}}
node_types:
  Store: {interfaces: {Standard: {type: Standard}}}
";
const KIOSK: &str = "  Kiosk: {derived_from: Store}\n";

fn write_contracts(user: &User) {
    user.profile("shop/1", "org.shop:1.0", &format!("{TYPES}{KIOSK}"));
    user.profile("shop/2", "org.shop:2.0", TYPES);
}

#[test]
fn bindings_are_added_dropped_and_changed() {
    let user = User::new();
    write_contracts(&user);
    let diff = |contract: &str, old: &[&str], new: &[&str]| {
        user.bundle("old", "org.shop.acme:1.0", "acme", "org.shop:1.0", old);
        user.bundle("new", "org.shop.acme:1.1", "acme", contract, new);
        let entry = user.read("new/profile.yaml").replace("new.sh", "old.sh");
        user.write("new/profile.yaml", entry).write("new/old.sh", user.read("old/old.sh"));
        user.sh("diff old new -I shop")
    };
    diff("org.shop:1.0", &["Store", "Kiosk"], &["Store"]).exits(1).says(
        "breaking    node type `Kiosk`, interfaces.Standard.operations.create: the binding was dropped",
    );
    diff("org.shop:1.0", &["Store"], &["Store", "Kiosk"]).ok().says("the binding was added");
    diff("org.shop:2.0", &["Store", "Kiosk"], &["Store"])
        .ok()
        .says("org.shop:2.0 does not need it");
    diff("org.shop:1.0", &["Store"], &["Store"]).ok().omits("cosmetic");
    user.write("new/old.sh", "exit 0");
    user.sh("diff old new -I shop").ok().says("the bound file `old.sh` changed");
    user.bundle("new", "org.shop.acme:1.1", "acme", "org.shop:1.0", &["Store"]);
    user.sh("diff old new -I shop").ok().says("changed from `old.sh` to `new.sh`");
    user.bundle("new", "org.shop.acme:1.1", "other", "org.shop:1.0", &["Store"]);
    user.sh("diff old new -I shop").exits(1).says("no longer for acme");
}

#[test]
fn publish_refuses_a_bundle_that_drops_a_binding() {
    let registry = Registry::start(Engine::Sqlite);
    let user = registry.admin();
    write_contracts(&user);
    user.bundle("old", "org.shop.acme:1.0", "acme", "org.shop:1.0", &["Store", "Kiosk"]);
    user.bundle("new", "org.shop.acme:1.1", "acme", "org.shop:1.0", &["Store"]);
    user.sh("publish shop/1 old").ok();
    user.sh("publish new").exits(1).says("the binding was dropped").says("publish it as 2.0");
    user.sh("publish new --allow-breaking").ok();
}
