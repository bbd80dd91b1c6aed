//! `toscapkg mirror`.

use std::fs;

use package::mirror::MirrorRecord;
use serde_json::{Value, json};

use crate::support::csars::Upload;
use crate::support::profiles::{SHOP, ids};
use crate::support::registry::ADMIN_TOKEN;
use crate::support::wire::Proxy;
use crate::support::{Engine, Ran, Registry, User, example, on_both};

on_both!(
    a_closure_is_copied_with_its_bundles_and_state,
    the_targets_own_deprecations_stay,
    a_folder_carries_it_across_an_air_gap,
    mirroring_makes_no_bundle_eligible,
    key_chains_and_compromises_carry_over,
    each_token_goes_only_to_its_registry,
    the_target_checks_everything,
);

fn mirror(from: &str, to: &str, arguments: &str) -> Ran {
    User::new()
        .with("TOSCAPKG_TO_TOKEN", ADMIN_TOKEN)
        .sh(&format!("mirror --from {from} --to {to} {arguments}"))
}

fn detail(registry: &Registry, id: &str) -> Value {
    registry.get(&format!("/api/v1/profiles/{}", id.replace(':', "/"))).is(200).json()
}

fn chosen(registry: &Registry, profile: &str, processor: &str) -> Vec<String> {
    ids(&registry
        .get(&format!("/api/v1/resolve?profile={profile}&processor={processor}"))
        .is(200)
        .json()["packages"])
}

/// A source on which `acme` has published the examples.
fn source() -> (Registry, User) {
    let registry = Registry::start(Engine::Sqlite);
    let acme = registry.publisher("acme", "--prefix com.example --prefix shop");
    acme.run(&["publish", &example("")]).ok();
    (registry, acme)
}

#[track_caller]
fn assert_mirrored(source: &Registry, target: &Registry, id: &str) {
    let mut expected = detail(source, id);
    expected["mirrored"] = true.into();
    assert_eq!(detail(target, id), expected);
    let path = format!("/packages/{}.csar", id.replace(':', "/"));
    assert!(target.get(&path).body == source.get(&path).body);
}

fn a_closure_is_copied_with_its_bundles_and_state(engine: Engine) {
    let ((source, acme), target) = (source(), Registry::start(engine));
    let run = |arguments: &str| mirror(&source.url, &target.url, arguments);
    let narrow = run("com.example.blog:1.0 --processor puccini --format json").ok().json();
    assert_eq!(
        ids(&narrow["packages"]),
        ["com.example.text:1.0", "com.example.blog:1.0", "com.example.text.puccini:1.0"]
    );
    run("com.example.blog")
        .ok()
        .says("copied com.example.text.ubicity:1.0")
        .says("unchanged com.example.blog:1.0");
    chosen(&source, "com.example.blog", "ubicity")
        .iter()
        .for_each(|id| assert_mirrored(&source, &target, id));
    target.visitor().sh("link com.example.blog:1.0 --processor ubicity --out linked").ok();
    target.visitor().sh("search slug").ok().says("com.example.text");

    // The second bundle has room only because the first was yanked.
    acme.profile("shop", "shop:1.0", SHOP)
        .bundle("old", "shop.old:1.0", "engine", "shop:1.0", &["Store"])
        .sh("publish shop old")
        .ok();
    run("shop").ok();
    acme.sh("yank shop.old:1.0").ok();
    acme.bundle("new", "shop.new:1.0", "engine", "shop:1.0", &["Store"]).sh("publish new").ok();
    acme.profile("shop", "shop:1.1", "").sh("publish shop --allow-breaking").ok();
    acme.sh("yank shop:1.1").ok();
    acme.sh("deprecate shop:1.0 --message Closed").ok();
    run("shop").ok().says("updated shop.old:1.0").says("updated shop:1.0");
    ["shop:1.0", "shop:1.1", "shop.old:1.0", "shop.new:1.0"]
        .iter()
        .for_each(|id| assert_mirrored(&source, &target, id));
    assert_eq!(chosen(&target, "shop", "engine"), ["shop:1.0", "shop.new:1.0"]);

    let audit = || target.admin().sh("admin audit").ok().stdout;
    let before = audit();
    run("shop com.example.blog").ok().omits("copied").omits("updated");
    assert_eq!(audit(), before);

    acme.sh("yank shop:1.1 --undo").ok();
    target.admin().sh("yank shop:1.0").ok();
    target.admin().sh("yank shop.old:1.0").ok();
    acme.sh("yank shop.new:1.0").ok();
    acme.sh("yank shop.old:1.0 --undo").ok();
    run("shop")
        .ok()
        .says("updated shop:1.1")
        .says("unchanged shop:1.0")
        .says("unchanged shop.old:1.0");
    assert_eq!(
        ["shop:1.0", "shop:1.1"].map(|id| detail(&target, id)["yanked"].clone()),
        [true, false]
    );
    run("shop:3.0").exits(1).says("no release that matches");
    run("").ok().says("unchanged shop.new:1.0").says("unchanged com.example.blog:1.0");
}

fn the_targets_own_deprecations_stay(engine: Engine) {
    let ((source, acme), target) = (source(), Registry::start(engine));
    let ids = ["shop:1.0", "shop:1.1", "shop:1.10", "shop:2.0"];
    ids.iter().for_each(|id| drop(acme.profile("shop", id, SHOP).sh("publish shop").ok()));
    let messages = || {
        mirror(&source.url, &target.url, "shop").ok();
        json!(ids.map(|id| detail(&target, id)["deprecated"].clone()))
    };
    acme.sh("deprecate shop --message Theirs").ok();
    assert_eq!(messages(), json!(["Theirs", "Theirs", "Theirs", "Theirs"]));

    target.admin().sh("deprecate shop:>=1.2 --message Ours").ok();
    target.admin().sh("deprecate shop:1.0 --message Theirs").ok();
    acme.sh("deprecate shop --undo").ok();
    assert_eq!(messages(), json!(["Theirs", null, "Ours", "Ours"]));

    target.admin().sh("deprecate shop:2.0 --undo").ok();
    acme.sh("deprecate shop --message Later").ok();
    assert_eq!(messages(), json!(["Theirs", "Later", "Ours", "Later"]));
    acme.sh("deprecate shop --undo").ok();
    assert_eq!(messages(), json!(["Theirs", null, "Ours", null]));
}

fn a_folder_carries_it_across_an_air_gap(engine: Engine) {
    let ((source, acme), target) = (source(), Registry::start(engine));
    let folder = acme.path("usb").display().to_string();
    mirror(&source.url, &folder, "com.example.text --processor portable").ok().says("1 release");
    mirror(&source.url, &folder, "com.example.blog").ok().says("unchanged com.example.text:1.0");

    let archive = |name: &str| acme.path(&format!("usb/packages/{name}/1.0.csar"));
    fs::copy(archive("com.example.blog"), archive("com.example.text")).unwrap();
    mirror(&folder, &target.url, "")
        .exits(1)
        .says("is not the file that its signed index lists")
        .says("it needs com.example.text:1.0");
    target.get("/packages/com.example.text/1.0.csar").is(404);

    mirror(&source.url, &folder, "com.example.blog").ok().says("copied com.example.text:1.0");
    target.admin().sh(&format!("mirror --from {folder}")).ok().says("4 releases");
    chosen(&source, "com.example.blog", "puccini")
        .iter()
        .for_each(|id| assert_mirrored(&source, &target, id));
    mirror("absent", &target.url, "").exits(1).says("is not a registry");
}

fn mirroring_makes_no_bundle_eligible(engine: Engine) {
    let ((source, acme), target) = (source(), Registry::start(engine));
    acme.profile("shop", "shop:1.0", SHOP)
        .bundle("own", "shop.engine:1.0", "engine", "shop:1.0", &["Store"])
        .sh("publish shop own")
        .ok();
    let stranger = source.publisher("stranger", "--prefix org.stranger");
    stranger
        .bundle("odd", "org.stranger.odd:1.0", "engine", "shop:1.0", &["Till"])
        .sh("publish odd")
        .ok();
    mirror(&source.url, &target.url, "shop").ok().says("copied org.stranger.odd:1.0");
    assert_eq!(chosen(&target, "shop", "engine"), ["shop:1.0", "shop.engine:1.0"]);

    // Here the same contract is someone else's, though their account has the same name.
    let other = Registry::start(engine);
    other
        .publisher("acme", "--prefix shop")
        .profile("shop", "shop:1.0", SHOP)
        .sh("publish shop")
        .ok();
    acme.sh("yank shop:1.0").ok();
    acme.profile("shop", "shop:9.0", SHOP).sh("publish shop").ok();
    mirror(&source.url, &other.url, "shop")
        .exits(1)
        .says("local shop:1.0")
        .says("shop:9.0: `shop` is published here by acme");
    assert_eq!(detail(&other, "shop.engine:1.0")["standing"], json!({"shop:1.0": "third_party"}));
    assert_eq!(chosen(&other, "shop", "engine"), ["shop:1.0"]);
}

fn key_chains_and_compromises_carry_over(engine: Engine) {
    let ((source, acme), target) = (source(), Registry::start(engine));
    acme.sh("key new --out next").ok();
    acme.sh("key add next.pub").ok();
    acme.profile("shop", "shop:1.0", SHOP).sh("publish shop --key next").ok();
    acme.profile("shop", "shop:1.1", SHOP).sh("publish shop --key next").ok();
    let signer = |id| detail(&source, id)["signer"].as_str().unwrap().to_owned();
    let stale = acme.path("stale").display().to_string();
    mirror(&source.url, &stale, "shop").ok();
    mirror(&stale, &target.url, "").ok();
    let user = target.visitor();
    user.sh(&format!("key pin shop {}", signer("com.example.text:1.0"))).ok();
    user.sh("link shop:1.0 --processor portable --out linked").ok();

    // A mirrored key signs nothing here, even for an account of its owner's name.
    target.admin().sh("admin account add acme --prefix shop").ok();
    acme.profile("shop", "shop:1.2", SHOP).sh("build shop --key next --out dist").ok();
    let namesake = target.visitor().with("TOSCAPKG_TOKEN", &target.token("acme"));
    namesake
        .run(&["publish", acme.path("dist/shop-1.2.csar").to_str().unwrap()])
        .exits(1)
        .says("not registered");

    acme.sh(&format!("key revoke {} --compromised", signer("shop:1.0"))).ok();
    mirror(&source.url, &target.url, "shop:1.1").ok();
    mirror(&stale, &target.url, "").ok();
    for id in ["shop:1.0", "shop:1.1"] {
        user.sh(&format!("link {id} --processor portable --out again"))
            .exits(1)
            .says("compromised");
    }
}

fn each_token_goes_only_to_its_registry(engine: Engine) {
    let (source, target) =
        (Registry::start_as(Engine::Sqlite.operator(), &["--private"]), Registry::start(engine));
    Upload::small("shop:1.0").send(&source).is(201);
    let (reader, writer) =
        (source.token("admin --access read"), target.token("admin --access admin"));
    let (from, to) = (Proxy::before(&source, &[]), Proxy::before(&target, &[]));
    let line = format!("mirror shop --from {} --to {}", from.url, to.url);

    let user = User::new().with("TOSCAPKG_REGISTRY", &from.url).with("TOSCAPKG_TOKEN", &reader);
    user.sh(&line).exits(1).says("needs an admin token");
    user.with("TOSCAPKG_TO_TOKEN", &writer).sh(&line).ok().says("copied");
    let user = User::new();
    user.sh(&format!("login {} --token {writer}", to.url)).ok();
    user.sh(&line).exits(1).says("needs a token");
    user.sh(&format!("login {} --token {reader}", from.url)).ok();
    user.sh(&line).ok().says("unchanged");
    assert_eq!((from.saw(&writer), to.saw(&reader)), (0, 0));
    assert!(from.saw(&reader) > 0 && to.saw(&writer) > 0);
}

fn the_target_checks_everything(engine: Engine) {
    let target = Registry::start(engine);
    let origin = |publisher: &str| {
        let origin = json!({"publisher": publisher, "published_at": "2026-01-01T00:00:00Z", "standing": {}, "allowed_breaking": false, "yanked": false, "compromised": false});
        format!(
            "/packages/shop/1.0.csar?origin={}",
            url::form_urlencoded::byte_serialize(origin.to_string().as_bytes()).collect::<String>()
        )
    };
    let (sound, faulty) =
        (Upload::small("shop:1.0"), Upload::new("shop:1.0", "node_types: {A: {derived_from: B}}"));
    let publisher = format!("Bearer {}", target.token("admin --access publish"));
    target.request("PUT", &origin("acme"), &[("authorization", &publisher)], &sound.bytes).is(403);
    target.put(&origin("<b>"), &sound.bytes).is(400);
    target.put(&origin("acme"), &faulty.bytes).is(422).says("unknown-type");
    target.put(&origin("acme"), &sound.bytes).is(201);

    let source = Registry::start(Engine::Sqlite);
    Upload::new("shop:1.0", "").send(&source).is(201);
    mirror(&source.url, &target.url, "shop").exits(1).says("with other content");
    assert!(sound.is_on(&target));

    let release = serde_json::from_value(detail(&source, "shop:1.0")).unwrap();
    let keys = source.admin().sh("key list --format json").ok().json();
    let mut record = MirrorRecord::new(release, serde_json::from_value(keys).unwrap());
    record.keys[0].key = package::keys::SigningKey::generate().unwrap().public();
    let headers = [
        ("authorization", &*format!("Bearer {ADMIN_TOKEN}")),
        ("content-type", "application/json"),
    ];
    target
        .request("PATCH", "/api/v1/admin/mirror", &headers, json!(record).to_string().as_bytes())
        .is(400)
        .says("not a chain from its signer");
}
