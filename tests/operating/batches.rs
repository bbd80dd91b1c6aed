//! Many releases take few round trips, and each is judged as if it came alone.

use std::time::Duration;

use serde_json::{Value, json};

use crate::support::csars::Upload;
use crate::support::link::Link;
use crate::support::profiles::SHOP;
use crate::support::registry::{ADMIN_TOKEN, Answer};
use crate::support::wire::{Mishap, Proxy};
use crate::support::{Engine, Registry, User, example, on_both};

on_both!(a_refusal_stops_only_what_needs_it, a_batch_is_judged_request_by_request);

const WIDTH: usize = 8;

fn importing(id: &str) -> String {
    format!("imports:\n- {{profile: '{id}', namespace: other}}\n")
}

/// `WIDTH` contracts, each with a bundle and with a profile that imports it.
fn write_tree(user: &User) -> Vec<String> {
    let mut ids = Vec::new();
    for number in 0..WIDTH {
        let [base, bundle, top] =
            ["", ".engine", ".top"].map(|end| format!("shop{number}{end}:1.0"));
        user.profile(&format!("tree/{number}a"), &base, SHOP)
            .bundle("engine", &bundle, "engine", &base, &["Store"])
            .profile(&format!("tree/{number}c"), &top, &importing(&base));
        std::fs::rename(user.path("engine"), user.path(&format!("tree/{number}b"))).unwrap();
        ids.extend([base, bundle, top]);
    }
    ids
}

/// The first two words of each line.
fn verdicts(stdout: &str) -> Vec<String> {
    stdout.lines().map(|line| Vec::from_iter(line.split(' ').take(2)).join(" ")).collect()
}

fn all(verb: &str, ids: &[String]) -> Vec<String> {
    ids.iter().map(|id| format!("{verb} {id}")).collect()
}

#[test]
fn round_trips_do_not_grow_with_the_number_of_releases() {
    let (source, target) = (Registry::start(Engine::Sqlite), Registry::start(Engine::Sqlite));
    let [from, to] = [&source, &target].map(|own| Link::to(&own.url, Duration::ZERO));
    let admin =
        source.admin().with("TOSCAPKG_REGISTRY", &from.url).with("TOSCAPKG_TO_TOKEN", ADMIN_TOKEN);
    let ids = write_tree(&admin);
    let run =
        |line: &str| (verdicts(&admin.sh(line).ok().stdout), from.round_trips(), to.round_trips());

    // One bundle is looked up alone, then the others, and then all is sent.
    assert_eq!(run("publish tree"), (all("published", &ids), 3, 0));
    assert_eq!(run("publish tree"), (all("unchanged", &ids), 3, 0));
    assert_eq!(run("publish tree --skip-existing"), (all("unchanged", &ids), 5, 0));

    // Names, their end, versions, releases, keys and archives; the token, the offers and the uploads.
    let mirror = format!("mirror --to {}", to.url);
    assert_eq!(run(&mirror), (all("copied", &ids), 6, 3));
    assert_eq!(run(&mirror), (all("unchanged", &ids), 5, 2));
    assert_eq!(run("mirror --to copy"), (all("copied", &ids), 6, 0));
}

#[test]
fn the_published_imports_of_a_tree_are_fetched_together() {
    let registry = Registry::start(Engine::Sqlite);
    let (proxy, admin) = (Proxy::before(&registry, &[]), registry.admin());
    write_tree(&admin);
    admin.sh("publish tree").ok();
    for number in 0..WIDTH {
        admin.profile(&format!("tree/{number}a"), &format!("shop{number}:1.0"), "");
    }
    admin.sh(&format!("publish tree --skip-existing --registry {}", proxy.url)).ok();
    assert_eq!(proxy.saw("GET /api/v1/resolve"), 1);
}

fn a_refusal_stops_only_what_needs_it(engine: Engine) {
    let registry = Registry::start(engine);
    let acme = registry.publisher("acme", "--prefix shop");
    acme.profile("tree/1", "theirs:1.0", SHOP)
        .profile("tree/2", "shop.needy:1.0", &importing("theirs:1.0"))
        .profile("tree/3", "shop.needier:1.0", &importing("shop.needy:1.0"))
        .profile("tree/4", "shop:1.0", SHOP)
        .profile("tree/5", "shop:1.1", "")
        .profile("tree/6", "shop.free:1.0", &importing("shop:1.0"));
    // Its dependents would be taken, if they were run.
    registry.admin().profile("own", "theirs:1.0", SHOP).sh("publish own").ok();
    let told = acme.sh("publish tree --format json").exits(1).json();
    let failed = told["failed"].as_array().unwrap().iter();
    assert_eq!(
        json!(Vec::from_iter(failed.map(|own| [&own["package"], &own["error"]["code"]]))),
        json!([
            ["theirs:1.0", "forbidden"],
            ["shop.needy:1.0", null],
            ["shop.needier:1.0", null],
            ["shop:1.1", "breaking-change"]
        ])
    );
    assert_eq!(
        told["failed"][2]["error"]["message"],
        "it needs shop.needy:1.0, which was not published"
    );
    assert_eq!(registry.get("/api/v1/profiles").json(), json!(["shop", "shop.free", "theirs"]));
}

#[test]
fn a_dry_run_holds_each_version_against_the_one_before_it_in_the_tree() {
    let registry = Registry::start(Engine::Sqlite);
    let admin = registry.admin();
    admin.profile("first", "shop:1.0", "").sh("publish first").ok();
    let runs = [(admin, "--dry-run"), (registry.visitor(), "--dry-run"), (registry.admin(), "")];
    for (user, flag) in runs {
        user.profile("t/a", "shop:1.1", SHOP).profile("t/b", "shop:1.2", SHOP);
        user.profile("t/c", "shop:1.3", "")
            .sh(format!("publish t {flag}").trim())
            .exits(1)
            .says("shop:1.2 (contract, no change of definitions since 1.1)")
            .says("shop:1.3 breaks users of 1.2");
    }
}

#[test]
fn a_server_or_a_proxy_without_batches_gets_each_release_alone() {
    let registry = Registry::start(Engine::Sqlite);
    let (proxy, admin) = (Proxy::before(&registry, &[Mishap::Refuse(413)]), registry.admin());
    let ids = ["a:1.0", "b:1.0", "c:1.0"].map(str::to_owned);
    ids.iter().for_each(|id| _ = admin.profile(&format!("tree/{}", &id[..1]), id, SHOP));
    let ran = admin.sh(&format!("publish tree --registry {}", proxy.url)).ok();
    assert_eq!(verdicts(&ran.stdout), all("published", &ids));
    assert_eq!((proxy.saw("PUT /api/v1/batch"), proxy.saw("PUT /packages/a/")), (2, 1));
}

#[test]
fn each_release_of_a_batch_counts_towards_the_rate() {
    let registry = Registry::start_as(Engine::Sqlite.operator(), &["--publish-rate", "2"]);
    registry.publisher("acme", "--prefix shop");
    let uploads = ["shop.a:1.0", "shop.b:1.0", "shop.c:1.0", "shop.d:1.0"].map(Upload::small);
    let reply = send(&registry, "PUT", &registry.token("acme"), &uploads.each_ref().map(put));
    // The account does not have their key.
    assert_eq!(statuses(reply), [403, 403, 429]);
}

#[test]
fn results_and_large_archives_keep_their_place() {
    let (source, target) = (Registry::start(Engine::Sqlite), Registry::start(Engine::Sqlite));
    let hashes = (0..40_000_u32).map(|number| package::Digest::of(number.to_le_bytes()).hex());
    let large =
        Upload::with_files("large:1.0", "", &[("noise.txt", String::from_iter(hashes).as_bytes())]);
    assert!(large.bytes.len() as u64 > package::batch::LARGEST_PART);
    for upload in [&large, &Upload::small("small:1.0")] {
        upload.send(&source).is(201);
    }
    source.admin().run(&["publish", &example("")]).ok();
    target.admin().sh(&format!("mirror --from {}", source.url)).ok().says("6 releases");
    assert!(large.is_on(&target));
    let tested = |own: &Registry| {
        own.get("/api/v1/profiles/com.example.text.ubicity/1.0").json()["tested"].clone()
    };
    assert_eq!(tested(&target), tested(&source));
}

type Part = (Value, Vec<u8>);

fn put(upload: &Upload) -> Part {
    (
        json!({"method": "PUT", "path": upload.path, "length": upload.bytes.len()}),
        upload.bytes.clone(),
    )
}

fn get(path: &str) -> Part {
    (json!({"method": "GET", "path": path}), Vec::new())
}

fn send(registry: &Registry, method: &str, token: &str, parts: &[Part]) -> Answer {
    let mut body =
        format!("{}\n", json!(Vec::from_iter(parts.iter().map(|part| &part.0)))).into_bytes();
    parts.iter().for_each(|part| body.extend(&part.1));
    registry.request(
        method,
        "/api/v1/batch",
        &[("authorization", &format!("Bearer {token}"))],
        &body,
    )
}

fn statuses(reply: Answer) -> Vec<u64> {
    let heads: Vec<Value> =
        serde_json::from_str(reply.is(200).text().lines().next().unwrap()).unwrap();
    heads.iter().map(|head| head["status"].as_u64().unwrap()).collect()
}

fn a_batch_is_judged_request_by_request(engine: Engine) {
    let registry = Registry::start_as(engine.operator(), &["--private"]);
    let write = |parts: &[Part]| send(&registry, "PUT", ADMIN_TOKEN, parts);
    let [shop, other, late] =
        ["shop:1.0", "other:1.0", "late:1.0"].map(|id| put(&Upload::small(id)));
    let faulty = put(&Upload::new("faulty:1.0", "node_types: {A: {derived_from: B}}"));
    let with = |(mut head, body): Part, key: &str, value: Value| {
        head[key] = value;
        (head, body)
    };
    let needing = |part: &Part, position: usize| with(part.clone(), "needs", json!([position]));
    let nested = with(get("/api/v1/batch"), "method", json!("PUT"));
    let parts = [shop.clone(), faulty, needing(&late, 1), needing(&other, 0), shop.clone(), nested];
    assert_eq!(statuses(write(&parts)), [201, 422, 424, 201, 200, 400]);

    write(&[late.clone(), needing(&shop, 1)]).is(400).says("not before it");
    write(&[late.clone(), with(shop.clone(), "length", json!(1))]).is(400).says("do not add up");
    write(&[with(shop.clone(), "length", json!(u64::MAX))]).is(413);
    write(&[with(shop.clone(), "path", json!("packages"))]).is(400);
    write(&[get("/healthz")]).is(400);
    send(&registry, "POST", ADMIN_TOKEN, std::slice::from_ref(&late)).is(400);
    send(&registry, "POST", ADMIN_TOKEN, &vec![get("/healthz"); 1001]).is(413);
    send(&registry, "POST", ADMIN_TOKEN, &[get(&"/long".repeat(30_000))]).is(413);

    let reads = ["shop", "other", "late"].map(|name| get(&format!("/packages/{name}/1.0.csar")));
    assert_eq!(statuses(send(&registry, "POST", ADMIN_TOKEN, &reads)), [200, 200, 404]);
    let confined = registry.token("admin --access read --prefix shop");
    assert_eq!(statuses(send(&registry, "POST", &confined, &reads)), [200, 403, 403]);
    let body = format!("{}\n", json!([reads[0].0, reads[1].0]));
    let in_path = format!("/t/{confined}/api/v1/batch");
    assert_eq!(statuses(registry.request("POST", &in_path, &[], body.as_bytes())), [200, 403]);
    send(&registry, "PUT", &confined, &[late]).is(403);
    send(&registry, "POST", "unknown", &reads).is(401);
}
