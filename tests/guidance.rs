//! After a common slip, the command says what happened and what to do, and that advice works.

mod network;

use crate::support::profiles::SHOP;
use crate::support::{Engine, Registry, User};

/// A mixed profile with one warning.
fn write_mixed(user: &User, name: &str) {
    let body = "\
interface_types:
  Standard: {operations: {create: {}}}
node_types:
  Store:
    properties:
      open: {type: boolean, required: False}
    interfaces:
      Standard: {type: Standard, operations: {create: scripts/create.sh}}
";
    user.profile(&format!("tree/{name}"), &format!("com.acme.{name}:1.0"), body)
        .write(&format!("tree/{name}/scripts/create.sh"), "echo open\n");
}

#[test]
fn one_fixed_script_in_a_tree_needs_only_a_new_bundle() {
    let registry = Registry::start(Engine::Sqlite);
    let (admin, visitor) = (registry.admin(), registry.visitor());
    for user in [&admin, &visitor] {
        write_mixed(user, "shop");
        write_mixed(user, "stall");
    }
    let publish = "publish tree --processor acme";
    admin.sh(publish).ok().says("warning[loose-scalar]");
    admin.sh(publish).ok().says("unchanged").omits("warning");

    for (user, option) in [(&admin, ""), (&visitor, "--dry-run")] {
        user.write("tree/shop/scripts/create.sh", "echo fixed\n")
            .sh(&format!("{publish} {option}"))
            .exits(1)
            .says("put `bundle-version = \"1.0.1\"` in a `toscapkg.toml`")
            .says("could not publish 1 package\n  com.acme.shop.acme:1.0 is published already");
    }
    admin
        .sh(&format!("{publish} --bundle-version 1.0.1 --dry-run"))
        .says("gives 2 bundles the version 1.0.1");
    admin
        .write("tree/shop/toscapkg.toml", "bundle-version = \"1.0.1\"\n")
        .sh(publish)
        .ok()
        .says("unchanged com.acme.shop:1.0")
        .says("published com.acme.shop.acme:1.0.1")
        .says("unchanged com.acme.stall.acme:1.0");
}

#[test]
fn a_new_account_is_told_each_next_step() {
    let registry = Registry::start(Engine::Sqlite);
    let admin = registry.admin();
    admin.sh("admin account add acme").ok().says("admin grant acme").says("token create acme");
    let user = registry.visitor().with("TOSCAPKG_TOKEN", &registry.token("acme"));
    user.sh("login").ok().says("`toscapkg key new`");
    user.sh("key list").ok().says("no key yet");
    user.sh("key new").ok().says("`toscapkg key add`");
    user.sh("key add").ok();
    user.sh("login").ok().omits("key new");

    user.profile("shop", "com.acme.shop:1.0", SHOP);
    user.sh("publish shop").exits(1).says("no name prefix yet").omits("could not publish");
    admin.sh("admin grant acme --prefix org.acme").ok();
    user.sh("publish shop").exits(1).says("its names start with org.acme");
    admin.sh("admin grant acme --prefix com.acme.shop").ok();
    user.sh("publish shop").ok();

    user.sh("init bundle --implements com.acme.shop:1.0 --processor acme").ok();
    user.write("bundle/operations/store.standard.create.sh", "echo open\n")
        .sh("publish bundle --bundle-version 1.1")
        .exits(1)
        .says("`--bundle-version` has no effect")
        .says("`operations/store.standard.delete.sh` has a stub that is not written yet")
        .omits("store.standard.create.sh");
}

#[test]
fn a_key_that_ci_has_mangled_is_explained_and_never_shown() {
    let owner = User::new();
    owner.sh("key new --out ci").ok().says("`toscapkg key add ci.pub`");
    let private = owner.read("ci");
    let secret = private.lines().nth(3).unwrap();
    for (text, reason) in [
        (owner.read("ci.pub"), "this is a public key"),
        (private.replace('\n', " "), "has lost its line breaks"),
        (secret.to_owned(), "not an OpenSSH private key"),
    ] {
        User::new().with("TOSCAPKG_KEY", &text).sh("key show").exits(1).says(reason).omits(secret);
    }
}

#[test]
fn an_empty_registry_variable_counts_as_unset() {
    let user = User::new().with("TOSCAPKG_REGISTRY", "");
    user.profile("shop", "com.acme.shop:1.0", SHOP).sh("check shop").ok();
    user.sh("search shop").exits(3).says("no registry is set");
}

#[test]
fn other_package_managers_commands_lead_to_ours() {
    let user = User::new();
    user.sh("unpublish com.acme.shop:1.0").exits(2).says("'yank'").omits("'publish'");
    user.sh("install com.acme.shop:1.0").exits(2).says("'link'");
}

#[test]
fn a_registry_names_its_storage_as_it_starts() {
    for (engine, name) in [(Engine::Sqlite, "SQLite"), (Engine::Postgres, "Postgres")] {
        let log = Registry::start(engine).log();
        assert!(log.contains(&format!("Using {name}, with the packages in ")), "{log}");
    }
}

#[test]
fn check_says_what_it_did_not_check() {
    let user = User::new();
    let body = "functions:\n  even: {signatures: [{arguments: [integer], result: boolean}]}\n\
        node_types:\n  A:\n    properties:\n      n: {type: integer, default: 3, validation: {$even: [$value]}}\n";
    user.profile("shop", "shop:1.0", body);
    user.sh("check shop").ok().says("note: shop/profile.yaml:8").says("0 warnings, 1 not checked");
    assert_eq!(user.sh("check shop --format json").ok().json()["not_checked"][0]["line"], 8);
    user.profile("shop", "shop:1.0", SHOP).sh("check shop").ok().omits("not checked");
}
