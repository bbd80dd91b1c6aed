//! Publishing: tokens, immutability, trees, and what the server checks for itself.

use std::fs;

use crate::support::profiles::{SHOP, ids, unzip, zip};
use crate::support::registry::ADMIN_TOKEN;
use crate::support::{Engine, Registry, User, corpus, example, on_both};

on_both!(
    the_versions_in_a_tree_are_published_in_ascending_order,
    the_community_profiles_publish_resolve_and_link,
    publishing_needs_a_valid_token,
    a_release_never_changes,
    near_names_and_versions_cannot_both_be_published,
    a_tree_goes_on_past_a_faulty_profile_and_can_be_run_again,
    the_server_trusts_nothing_in_an_upload,
    a_breaking_release_needs_a_new_major_version,
    a_dry_run_changes_nothing,
    releases_survive_a_restart,
);

fn the_community_profiles_publish_resolve_and_link(engine: Engine) {
    let (profiles, services) = (corpus!("community/profiles"), corpus!("community/services"));
    let registry = Registry::start(engine);
    let (admin, visitor) = (registry.admin(), registry.visitor());
    let ran = admin
        .run(&["publish", &profiles, "--processor", "ubicity", "--format", "json"])
        .exits(1)
        .says("did you mean `core:Port`?");
    let result = ran.json();
    assert_eq!(
        result["packages"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|package| package["kind"] == "contract")
            .count(),
        22
    );
    assert_eq!(result["failed"].as_array().unwrap().len(), 1);
    assert_eq!(result["failed"][0]["package"], "community.tosca.technology.kubernetes:0.1");

    let closure =
        registry.get("/api/v1/resolve?profile=org.wordpress:1.0&processor=ubicity").is(200).json();
    let contracts =
        ["com.ubicity.core:2.5", "com.ubicity:2.5", "org.nginx:1.0", "org.wordpress:1.0"]
            .map(str::to_owned);
    assert_eq!(
        ids(&closure["packages"]),
        [contracts.clone(), contracts.map(|id| id.replace(':', ".ubicity:"))].concat()
    );

    for service in ["online_boutique", "microservice", "kubernetes_clusters"] {
        visitor
            .run(&[
                "link",
                &format!("{services}/{service}/main.yaml"),
                "--processor",
                "portable",
                "--out",
                service,
            ])
            .ok();
        User::new().run(&["check", "--offline", visitor.path(service).to_str().unwrap()]).ok();
    }
    // Its implementation names an artifact that it inherits from `com.ubicity`.
    let proxmox = registry.get("/api/v1/profiles/com.proxmox.ve.ubicity/2.5").is(200).json();
    assert!(ids(&proxmox["dependencies"]).contains(&"com.ubicity.ubicity:2.5".to_owned()));
    for id in ids(&result["packages"])
        .iter()
        .filter(|id| !id.contains(".ubicity:") || *id == "com.ubicity:2.5")
    {
        for layout in ["tree", "flat"] {
            let out = format!("{layout}-{id}");
            visitor
                .sh(&format!("link {id} --processor ubicity --layout {layout} --out {out}"))
                .ok();
            visitor.sh(&format!("check --offline {out}")).ok().omits("missing-artifact");
        }
    }
    let again = admin
        .run(&["publish", &profiles, "--processor", "ubicity", "--format", "json"])
        .exits(1)
        .json();
    assert!(
        again["packages"]
            .as_array()
            .unwrap()
            .iter()
            .all(|package| package["status"] == "unchanged")
    );
}

fn publishing_needs_a_valid_token(engine: Engine) {
    let registry = Registry::start(engine);
    registry
        .visitor()
        .run(&["publish", &example("text")])
        .exits(1)
        .says("needs a token")
        .says("toscapkg login");
    registry
        .visitor()
        .with("TOSCAPKG_TOKEN", "wrong")
        .run(&["publish", &example("text")])
        .exits(1)
        .says("not valid");
    registry.get("/api/v1/resolve?profile=com.example.text").is(404);
    registry
        .admin()
        .run(&["publish", &example("text")])
        .ok()
        .says("Created the signing key")
        .says("published com.example.text:1.0");
}

fn a_release_never_changes(engine: Engine) {
    let registry = Registry::start(engine);
    let admin = registry.admin();
    admin.profile("shop", "com.acme.shop:1.0", SHOP).write("shop/NOTES.md", "one");
    admin.sh("publish shop").ok();
    let stored = registry.get("/packages/com.acme.shop/1.0.csar").is(200).body;
    admin.sh("publish shop").ok().says("unchanged com.acme.shop:1.0");
    admin.write("shop/NOTES.md", "two").write("shop/README.md", "new");
    admin
        .sh("publish shop")
        .exits(1)
        .says("changed: NOTES.md")
        .says("added: README.md")
        .says("1.0.1");
    assert_eq!(registry.get("/packages/com.acme.shop/1.0.csar").body, stored);
}

fn near_names_and_versions_cannot_both_be_published(engine: Engine) {
    let registry = Registry::start(engine);
    let admin = registry.admin();
    admin.profile("a", "com.acme.shop:0.1", SHOP).sh("publish a").ok();
    admin
        .profile("a", "com.acme.shop:0.1.0", SHOP)
        .sh("publish a")
        .exits(1)
        .says("the same version");
    admin.profile("a", "com.acme.Shop:0.2", SHOP).sh("publish a").exits(1).says("letter case");
    registry
        .get("/api/v1/resolve?profile=com.acme.shop:0.1.0")
        .is(404)
        .says("its versions are: 0.1");
    registry
        .get("/api/v1/resolve?profile=com.acme.Shop:0.1")
        .is(404)
        .says("did you mean `com.acme.shop`?");
}

fn a_tree_goes_on_past_a_faulty_profile_and_can_be_run_again(engine: Engine) {
    let registry = Registry::start(engine);
    let admin = registry.admin();
    admin
        .profile("tree/a", "top:1.0", "imports:\n- profile: middle:1.0\n")
        .profile("tree/c", "base:1.0", SHOP);
    admin.profile(
        "tree/b",
        "middle:1.0",
        "imports:\n- profile: base:1.0\nnode_types:\n  Kiosk: {derived_from: Stor}\n",
    );
    let first =
        admin.sh("publish tree --format json").exits(1).says("did you mean `Store`?").json();
    assert_eq!(ids(&first["packages"]), ["base:1.0"]);
    admin
        .write("tree/b/profile.yaml", admin.read("tree/b/profile.yaml").replace("Stor}", "Store}"));
    let second = admin.sh("publish tree --format json").ok().json();
    assert_eq!(ids(&second["packages"]), ["base:1.0", "middle:1.0", "top:1.0"]);
    assert_eq!(
        [&second["packages"][0]["status"], &second["packages"][2]["status"]],
        ["unchanged", "published"]
    );
}

/// Signs a release that `build` would never make.
fn forged(user: &User, csar: &str, change: impl Fn(&str, String) -> String) -> Vec<u8> {
    let mut entries = unzip(&fs::read(user.path(csar)).unwrap());
    let manifest_at =
        entries.iter().position(|(name, ..)| name == package::Manifest::PATH).unwrap();
    let mut manifest = package::Manifest::parse(
        change("manifest", String::from_utf8(entries[manifest_at].2.clone()).unwrap()).as_bytes(),
    )
    .unwrap();
    for (name, _, bytes) in &mut entries {
        if let Some(record) = manifest.files.get_mut(name) {
            *bytes = change(name, String::from_utf8(bytes.clone()).unwrap()).into_bytes();
            record.sha256 = package::Digest::of(&bytes);
        }
    }
    entries[manifest_at].2 = manifest.to_bytes();
    let key = package::keys::SigningKey::generate().unwrap();
    entries[manifest_at + 1].2 =
        key.sign(package::keys::RELEASE, &manifest.to_bytes()).unwrap().into_bytes();
    zip(&entries)
}

fn the_server_trusts_nothing_in_an_upload(engine: Engine) {
    let (registry, user) = (Registry::start(engine), User::new());
    user.profile("shop", "shop:1.0", SHOP).sh("build shop --out dist").ok();
    let (url, csar) = ("/packages/shop/1.0.csar", "dist/shop-1.0.csar");
    let honest = fs::read(user.path(csar)).unwrap();
    let edit = |file: &'static str, from: &'static str, to: &'static str| {
        forged(
            &user,
            csar,
            move |name, text| if name == file { text.replacen(from, to, 1) } else { text },
        )
    };

    registry.put(url, b"not a zip").is(422).says("not a zip");
    registry.put(url, &honest[..honest.len() / 2]).is(422).says("damaged");
    registry.put("/packages/shop/2.0.csar", &honest).is(422).says("was sent as shop:2.0");
    let mut tampered = unzip(&honest);
    tampered.last_mut().unwrap().2.push(b'\n');
    registry.put(url, &zip(&tampered)).is(422).says("changed: profile.yaml");
    registry
        .put(url, &edit("profile.yaml", "type: Standard", "type: Missing"))
        .is(422)
        .says("unknown-type");
    registry
        .put(url, &edit("profile.yaml", "shop:1.0", "other:1.0"))
        .is(422)
        .says("declares `other:1.0`");
    registry
        .put(
            url,
            &edit(
                "profile.yaml",
                "result: integer",
                "result: integer, implementation: 'builtin://sum'",
            ),
        )
        .is(422)
        .says("holds no implementation");
    registry.put(url, &edit("manifest", "contract", "library")).is(422).says("not a library");
    registry
        .put(url, &edit("TOSCA-Metadata/TOSCA.meta", "profile.yaml", "other.yaml"))
        .is(422)
        .says("TOSCA.meta");
    // The address is the registry's own, so a fetch would show in its log.
    let import =
        format!("imports: [{}/flat/portable/shop/9.yaml]\nnode_types:", registry.url).leak();
    registry
        .put(url, &edit("profile.yaml", "node_types:", import))
        .is(422)
        .says("outside the package");
    assert!(!registry.log().contains(r#""route":"flat""#));

    registry.get(url).is(404);
    registry.put(url, &honest).is(201);
    registry.put(url, &honest).is(200).says("unchanged");
}

fn a_breaking_release_needs_a_new_major_version(engine: Engine) {
    let registry = Registry::start(engine);
    let admin = registry.admin();
    let broken = SHOP.replace("  Till:", "  Register:");
    admin.profile("shop", "shop:0.1", SHOP).sh("publish shop").ok();
    admin.profile("shop", "shop:0.2", &broken).sh("publish shop").ok().says("breaking since 0.1");
    admin.profile("shop", "shop:1.0", SHOP).sh("publish shop").ok();
    admin
        .profile("shop", "shop:1.1", &broken)
        .sh("publish shop")
        .exits(1)
        .says("node type `Till`")
        .says("publish it as 2.0");
    registry.get("/packages/shop/1.1.csar").is(404);
    admin.profile("shop", "shop:2.0", &broken).sh("publish shop").ok();
    // A fix for the old line is held against 1.0, not against 2.0.
    admin.profile("shop", "shop:1.0.1", SHOP).sh("publish shop").ok();
    admin.profile("shop", "shop:2.1", SHOP).sh("publish shop --allow-breaking").ok();
    admin.sh("info shop:2.1").ok().says("--allow-breaking");
    admin.sh("info shop:2.0").ok().omits("--allow-breaking");
    admin.sh("admin audit").ok().says("with --allow-breaking");
    admin.sh("diff shop:1.0 shop:2.0").exits(1).says("Till").says("version 2.0");
    admin.sh("diff shop:1.0 shop").ok();
}

fn the_versions_in_a_tree_are_published_in_ascending_order(engine: Engine) {
    let registry = Registry::start(engine);
    let admin = registry.admin();
    admin
        .profile("tree/a", "mall:1.0", "imports:\n- profile: shop:1.10\n")
        .profile("tree/b", "shop:1.10", &SHOP.replace("  Till:", "  Register:"))
        .profile("tree/c", "shop:1.9", SHOP);
    admin.sh("publish tree").exits(1).says("shop:1.10 breaks users of 1.9");
    registry.get("/packages/shop/1.9.csar").is(200);
    registry.get("/packages/shop/1.10.csar").is(404);
    admin.sh("publish tree --allow-breaking").ok();
    registry.get("/packages/mall/1.0.csar").is(200);
}

fn a_dry_run_changes_nothing(engine: Engine) {
    let registry = Registry::start(engine);
    let admin = registry.admin();
    admin.profile("shop", "shop:1.0", SHOP).sh("publish shop").ok();
    let audit = || {
        registry
            .request(
                "GET",
                "/api/v1/admin/audit",
                &[("authorization", &format!("Bearer {ADMIN_TOKEN}"))],
                &[],
            )
            .is(200)
            .text()
    };
    let before = audit();
    // With no token the verdict is worked out by the client.
    for user in [&admin, &registry.visitor()] {
        user.profile("next", "shop:1.1", &SHOP.replace("  Till:", "  Register:"))
            .sh("publish next --dry-run")
            .exits(1)
            .says("breaks users of 1.0");
        user.profile("next", "shop:1.1", &format!("{SHOP}policy_types:\n  Audit: {{}}\n"))
            .sh("publish next --dry-run")
            .ok()
            .says("compatible since 1.0");
        user.run(&["publish", &example(""), "--dry-run"])
            .ok()
            .says("would publish com.example.blog:1.0");
    }
    assert_eq!(audit(), before);
    registry.get("/packages/shop/1.1.csar").is(404);
}

fn releases_survive_a_restart(engine: Engine) {
    let mut registry = Registry::start(engine);
    registry.admin().run(&["publish", &example("")]).ok();
    let before =
        registry.get("/api/v1/resolve?profile=com.example.blog&processor=puccini").is(200).text();
    registry.restart(&[]);
    assert_eq!(
        registry.get("/api/v1/resolve?profile=com.example.blog&processor=puccini").text(),
        before
    );
    registry.get("/packages/com.example.text.puccini/1.0.csar").is(200);
}

#[test]
fn a_first_start_needs_no_settings_and_logs_the_user_in() {
    let mut registry = Registry::start_as(User::new(), &["--publish", &example("")]);
    assert!(
        registry.log().contains("link") && registry.log().contains("service.yaml"),
        "{}",
        registry.log()
    );
    registry
        .operator
        .run(&[
            "link",
            &example("service/service.yaml"),
            "--processor",
            "ubicity",
            "--out",
            "linked",
        ])
        .ok();
    registry.operator.sh("init com.example.shop").ok();
    registry.operator.sh("publish com.example.shop").ok();
    registry.restart(&["--publish", &example("")]);
    assert!(registry.log().contains("unchanged com.example.text:1.0"), "{}", registry.log());
}

#[test]
fn an_unreachable_registry_is_named_and_leaves_nothing() {
    let url = format!("http://127.0.0.1:{}", crate::support::postgres::free_port());
    let user = User::new().with("TOSCAPKG_REGISTRY", &url).with("TOSCAPKG_TOKEN", "any");
    user.run(&["publish", &example("text")]).exits(3).says(&url);
    user.run(&["link", &example("service"), "--processor", "ubicity", "--out", "linked"])
        .exits(3)
        .says(&url);
    assert_eq!(fs::read_dir(user.path("")).unwrap().count(), 0);
}
