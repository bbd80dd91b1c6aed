//! `link` against a registry: layouts, the lock file, the cache, and which bundle is chosen.

mod files;
mod generated;
mod meaning;
mod model;
mod oracle;

use std::fs;

use crate::support::profiles::{SHOP, ids, template, unzip};
use crate::support::{Engine, Registry, User, example, on_both};

on_both!(
    each_layout_needs_no_registry,
    the_lock_file_pins_and_the_cache_serves_offline,
    an_unbound_operation_stops_only_those_who_use_it,
    a_strangers_bundle_is_never_picked_unasked,
    overlapping_bundles_are_refused_at_publishing,
    two_versions_of_a_profile_give_a_warning,
    a_yanked_release_is_hidden_but_still_there,
);

fn service(imports: &[&str], nodes: &str) -> String {
    let imports: String = imports.iter().map(|import| format!("- {import}\n")).collect();
    template(&format!("imports:\n{imports}service_template:\n  node_templates:\n    {nodes}\n"))
}

/// The bundles in a link's JSON.
fn bundles(user: &User, line: &str) -> Vec<String> {
    let packages = user.sh(&format!("link {line} --format json")).ok().json()["packages"].clone();
    ids(&packages
        .as_array()
        .unwrap()
        .iter()
        .filter(|package| package["kind"] == "bundle")
        .cloned()
        .collect())
}

fn each_layout_needs_no_registry(engine: Engine) {
    let registry = Registry::start(engine);
    registry.admin().run(&["publish", &example("")]).ok();
    let user = registry.visitor();
    for layout in ["tree", "flat", "csars"] {
        user.run(&[
            "link",
            &example("service"),
            "--processor",
            "ubicity",
            "--layout",
            layout,
            "--out",
            layout,
        ])
        .ok();
        User::new()
            .run(&["check", "--strict", "--offline", user.path(layout).to_str().unwrap()])
            .ok()
            .says("0 warnings");
    }
    let flat = user.read("flat/service.yaml");
    assert!(
        !flat.contains("imports:")
            && !flat.contains("toscapkg.")
            && flat.contains("profiles/com.example.text/1.0/scripts/page.py"),
        "{flat}"
    );
    assert!(user.path("flat/profiles/com.example.text/1.0/scripts/page.py").exists());
    assert!(
        user.read("tree/profiles/com.example.blog/1.0/profile.yaml")
            .contains("url: ../../com.example.text/1.0/profile.yaml")
    );
    let blog =
        unzip(&fs::read(user.path("csars/com.example.blog-1.0.csar")).unwrap()).pop().unwrap().2;
    assert!(String::from_utf8(blog).unwrap().contains("- profile: com.example.text:1.0"));
}

fn the_lock_file_pins_and_the_cache_serves_offline(engine: Engine) {
    let mut registry = Registry::start(engine);
    let (admin, user) = (registry.admin(), registry.visitor());
    admin
        .profile("shop", "shop:1.0", SHOP)
        .bundle("one", "shop.acme:1.0", "acme", "shop:1.0", &["Store"])
        .sh("publish shop one")
        .ok();
    user.write("main.yaml", service(&["profile: shop"], "a: {type: Store}"));
    user.sh("link main.yaml --processor acme --out out --locked")
        .exits(1)
        .says("needs `out/toscapkg.lock`");
    assert_eq!(bundles(&user, "main.yaml --processor acme --out out"), ["shop.acme:1.0"]);
    let lock = user.read("out/toscapkg.lock");
    let signer =
        admin.sh("key show --format json").json()["fingerprint"].as_str().unwrap().to_owned();
    assert!(lock.contains(&signer) && lock.contains("digest = \"sha256:"), "{lock}");

    admin.bundle("two", "shop.acme:1.1", "acme", "shop:1.0", &["Store"]).sh("publish two").ok();
    let colleague = registry.visitor();
    colleague
        .write("main.yaml", user.read("main.yaml"))
        .write("toscapkg.lock", lock.replace('\n', "\r\n"));
    assert_eq!(
        bundles(&colleague, "main.yaml --processor acme --out out --locked"),
        ["shop.acme:1.0"]
    );
    assert_eq!(bundles(&colleague, "main.yaml --processor acme --out out"), ["shop.acme:1.1"]);
    assert!(
        colleague.read("toscapkg.lock").contains("shop.acme:1.1")
            && !colleague.path("out/profiles/shop/1.0/one.sh").exists()
    );
    colleague.write("main.yaml", service(&["profile: shop:2.0"], "a: {type: Store}"));
    colleague
        .sh("link main.yaml --processor acme --out out --locked")
        .exits(1)
        .says("not in the lock file");

    registry.kill();
    assert_eq!(bundles(&user, "main.yaml --processor acme --out out --locked"), ["shop.acme:1.0"]);
    assert_eq!(
        bundles(&user, "main.yaml --processor acme --out fresh --offline"),
        ["shop.acme:1.0"]
    );
    user.sh("check main.yaml --offline").ok();
    user.sh("link main.yaml --processor other --out other --offline").exits(1).says("cache");
}

fn an_unbound_operation_stops_only_those_who_use_it(engine: Engine) {
    let registry = Registry::start(engine);
    let (admin, user) = (registry.admin(), registry.visitor());
    admin.profile(
        "shop",
        "shop:1.0",
        &SHOP.replace("functions:", "  Kiosk: {derived_from: Till}\nfunctions:"),
    );
    admin.bundle("full", "shop.full:1.0", "full", "shop:1.0", &["Store", "Till"]).bundle(
        "half",
        "shop.half:1.0",
        "half",
        "shop:1.0",
        &["Store"],
    );
    admin.sh("publish shop full half").ok();
    let link = |nodes: &str| {
        user.write("main.yaml", service(&["profile: shop:1.0"], nodes))
            .sh("link main.yaml --processor half --out out")
    };
    link("a: {type: Kiosk}")
        .exits(1)
        .says("`Till.Standard.create` of shop:1.0 is unbound for half (bound for: full)");
    assert!(!user.path("out").exists());
    link("a: {type: Store}").ok();
    user.write("own.sh", "");
    link("a: {type: Kiosk, interfaces: {Standard: {operations: {create: own.sh}}}}").ok();
    assert!(user.path("out/own.sh").exists());

    user.sh("link shop:1.0 --processor half --out whole")
        .exits(1)
        .says("Till.Standard.create")
        .says("`total` is unbound");
    user.sh("link shop:1.0 --processor portable --out whole").ok().omits("unbound");
    user.sh("link shop:1.0 --processor ful --out whole")
        .exits(1)
        .says("the processors are: full, half, portable");
    for url in ["/import/half/shop/1.0/profile.yaml", "/flat/half/shop/1.0.yaml"] {
        registry.get(url).is(422).says("Till.Standard.create").says("bound for: full");
        registry.get(&url.replace("half", "full")).is(200);
        registry.get(&url.replace("half", "ful")).is(404).says("unknown-processor");
    }
}

fn a_strangers_bundle_is_never_picked_unasked(engine: Engine) {
    let registry = Registry::start(engine);
    let (author, user) = (registry.publisher("author", "--prefix com.shop"), registry.visitor());
    let (maker, stranger) = (
        registry.publisher("maker", "--processor acme"),
        registry.publisher("stranger", "--prefix org.other"),
    );
    author.profile("shop", "com.shop:1.0", SHOP).sh("publish shop").ok();
    stranger
        .bundle("theirs", "com.shop.acme:9.0", "acme", "com.shop:1.0", &["Store"])
        .sh("publish theirs")
        .exits(1)
        .says("does not own");
    stranger
        .bundle("theirs", "org.other.shop:9.0", "acme", "com.shop:1.0", &["Store"])
        .sh("publish theirs")
        .ok();
    assert!(bundles(&user, "com.shop:1.0 --processor acme --out a").is_empty());
    registry.get("/import/acme/com.shop/1.0/profile.yaml").is(200).omits("theirs");

    maker
        .bundle("makers", "com.shop.other:1.0", "other", "com.shop:1.0", &["Store"])
        .sh("publish makers")
        .exits(1)
        .says("does not own");
    maker
        .bundle("makers", "com.shop.acme:1.0", "acme", "com.shop:1.0", &["Store"])
        .sh("publish makers")
        .ok();
    assert_eq!(bundles(&user, "com.shop:1.0 --processor acme --out b"), ["com.shop.acme:1.0"]);
    assert_eq!(
        bundles(&user, "com.shop:1.0 --processor acme --out c --bundle org.other.shop"),
        ["org.other.shop:9.0"]
    );
    user.bundle("mine", "mine:1.0", "acme", "com.shop:1.0", &["Till"]);
    for locked in ["", "--locked"] {
        assert_eq!(
            bundles(
                &user,
                &format!("com.shop:1.0 --processor acme --out d --bundle mine {locked}")
            ),
            ["com.shop.acme:1.0", "mine:1.0"]
        );
    }
    user.bundle("mine", "mine:1.0", "acme", "com.shop:1.0", &["Store"]);
    assert_eq!(bundles(&user, "com.shop:1.0 --processor acme --out d --bundle mine"), ["mine:1.0"]);
    user.sh("info com.shop").ok().says("org.other.shop:9.0 (third party)");

    // A bundle is for one exact version of its contract.
    author.profile("shop", "com.shop:1.1", SHOP).sh("publish shop").ok();
    maker
        .bundle("makers", "com.shop.acme:1.1", "acme", "com.shop:1.1", &["Store"])
        .sh("publish makers")
        .ok();
    assert_eq!(bundles(&user, "com.shop:1.0 --processor acme --out b"), ["com.shop.acme:1.0"]);
}

fn overlapping_bundles_are_refused_at_publishing(engine: Engine) {
    let registry = Registry::start(engine);
    let (author, maker) = (
        registry.publisher("author", "--prefix com.shop"),
        registry.publisher("maker", "--processor acme --prefix io.acme"),
    );
    author
        .profile("shop", "com.shop:1.0", SHOP)
        .bundle("own", "com.shop.acme:1.0", "acme", "com.shop:1.0", &["Store"])
        .sh("publish shop own")
        .ok();
    maker
        .bundle("more", "io.acme.shop:1.0", "acme", "com.shop:1.0", &["Store", "Till"])
        .sh("publish more")
        .exits(1)
        .says("overlaps com.shop.acme:1.0")
        .says("Store.Standard.create");
    maker
        .bundle("more", "io.acme.shop:1.0", "acme", "com.shop:1.0", &["Till"])
        .sh("publish more")
        .ok();
    assert_eq!(
        bundles(&maker, "com.shop:1.0 --processor acme --out out"),
        ["com.shop.acme:1.0", "io.acme.shop:1.0"]
    );
    author.sh("yank com.shop.acme:1.0").ok();
    maker
        .bundle("more", "io.acme.shop:1.1", "acme", "com.shop:1.0", &["Store", "Till"])
        .sh("publish more")
        .ok();
    maker.sh("yank io.acme.shop:1.1").ok();
    author.sh("yank com.shop.acme:1.0 --undo").ok();
    maker.sh("yank io.acme.shop:1.1 --undo").exits(1).says("overlaps");
}

fn two_versions_of_a_profile_give_a_warning(engine: Engine) {
    let registry = Registry::start(engine);
    let (admin, user) = (registry.admin(), registry.visitor());
    let side = |base: &str, name: &str| {
        format!(
            "imports:\n- {{profile: '{base}', namespace: base}}\nnode_types:\n  {name}: {{derived_from: base:Store}}\n"
        )
    };
    admin.profile("t/a", "base:1.0", SHOP).profile("t/b", "base:2.0", SHOP).profile(
        "t/c",
        "left:1.0",
        &side("base:1.0", "Left"),
    );
    admin
        .profile("t/d", "right:1.0", &side("base:1.0", "Right"))
        .profile("t/e", "right:2.0", &side("base:2.0", "Right"))
        .sh("publish t")
        .ok();
    let link = |right: &str| {
        user.write(
            "main.yaml",
            service(
                &[
                    "{profile: 'left:1.0', namespace: l}",
                    &format!("{{profile: '{right}', namespace: r}}"),
                ],
                "a: {type: r:base:Store}",
            ),
        );
        user.sh("link main.yaml --processor portable --layout flat --out out").ok()
    };
    link("right:1.0").omits("warning");
    link("right:2.0").says("two-versions").says("left:1.0").says("right:2.0");
    user.sh("check out").ok();
}

fn a_yanked_release_is_hidden_but_still_there(engine: Engine) {
    let registry = Registry::start(engine);
    let (admin, user) = (registry.admin(), registry.visitor());
    admin.profile("t/a", "shop:1.0", SHOP).profile("t/b", "shop:1.1", SHOP).bundle(
        "one",
        "shop.acme:1.0",
        "acme",
        "shop:1.0",
        &["Store"],
    );
    admin
        .bundle("two", "shop.acme:1.1", "acme", "shop:1.0", &["Store"])
        .sh("publish t one two")
        .ok();
    let resolved = |query: &str| {
        ids(&registry
            .get(&format!("/api/v1/resolve?processor=acme&profile={query}"))
            .is(200)
            .json()["packages"])
    };
    assert_eq!(resolved("shop"), ["shop:1.1"]);
    assert_eq!(bundles(&user, "shop:1.0 --processor acme --out out"), ["shop.acme:1.1"]);
    user.sh("yank shop:1.1").exits(1).says("needs a token");
    admin.sh("yank shop:1.1").ok();
    admin.sh("yank shop.acme:1.1").ok();
    for query in ["shop", "shop:%5E1", "shop:1.0"] {
        assert_eq!(resolved(query), ["shop:1.0", "shop.acme:1.0"]);
    }
    assert_eq!(resolved("shop:1.1"), ["shop:1.1"]);
    admin.run(&["deprecate", "shop:1.0", "Use the till-free shop."]).ok();
    let colleague = registry.visitor();
    colleague
        .write("out/toscapkg.lock", user.read("out/toscapkg.lock"))
        .sh("link shop:1.0 --processor acme --out out --locked")
        .ok()
        .says("shop.acme:1.1 is yanked")
        .says("Use the till-free shop.");
    admin.sh("yank shop:1.1 --undo").ok();
    let messages = || {
        ["1.0", "1.1"].map(|version| {
            registry.get(&format!("/api/v1/profiles/shop/{version}")).json()["deprecated"].clone()
        })
    };
    user.sh("deprecate shop Closed").exits(1).says("needs a token");
    assert_eq!(messages(), ["Use the till-free shop.".into(), serde_json::Value::Null]);
    admin.sh("deprecate shop Closed").ok().says("shop:1.0").says("shop:1.1");
    assert_eq!(messages(), ["Closed", "Closed"]);
    admin.sh("deprecate shop --undo").ok();
    assert!(messages().iter().all(serde_json::Value::is_null));
    assert_eq!(resolved("shop"), ["shop:1.1"]);
    user.sh("link shop:1.0 --processor acme --out out").ok().omits("deprecated");
    admin
        .sh("admin audit")
        .ok()
        .says(" yank ")
        .says(" unyank ")
        .says(" deprecate ")
        .says(" undeprecate ");
}

#[test]
fn a_mixed_profile_found_through_a_folder_is_linked_only_for_its_own_processor() {
    let user = User::new();
    let mixed =
        SHOP.replacen("{type: Standard}", "{type: Standard, operations: {create: run.sh}}", 1);
    user.profile("lib/shop", "shop:1.0", &mixed)
        .write("lib/shop/run.sh", "")
        .write("main.yaml", service(&["profile: shop:1.0"], "a: {type: Store}"));
    let link = |processor: &str| {
        user.sh(&format!("link main.yaml -I lib --processor {processor} --out {processor}"))
    };
    link("acme").exits(1).says("unbound for acme");
    link("portable").ok();
    assert!(!user.path("portable/profiles/shop/1.0/run.sh").exists());
    user.profile(
        "lib/shop",
        "shop:1.0",
        &format!("metadata: {{toscapkg.processor: acme}}\n{mixed}"),
    );
    link("acme").ok();
    assert!(user.path("acme/profiles/shop/1.0/run.sh").exists());
    link("other").exits(1).says("unbound for other (bound for: acme)");
}
