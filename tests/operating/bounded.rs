//! Small uploads that expand, and the requests that would make the server hold what they expand to.

use std::thread;

use crate::support::csars::Upload;
use crate::support::profiles::{SHOP, ids};
use crate::support::storage::{Storage, eventually};
use crate::support::wire::Connection;
use crate::support::{Engine, Registry, on_both};

on_both!(
    check_and_publish_weigh_the_whole_closure,
    a_file_is_weighed_whatever_its_ending,
    a_large_file_is_streamed,
    a_large_upload_is_compared_with_the_version_before,
    a_query_string_makes_no_new_page,
    requests_take_turns_when_memory_is_short,
    an_unread_reply_is_counted_and_then_dropped,
    third_parties_bundles_are_not_read_to_resolve,
);

const RESERVED: &str = "toscapkg_memory_reserved_bytes";

/// About 10 to the power of `levels` nodes, in a few lines.
fn aliases(levels: usize) -> String {
    let level =
        |at: usize| format!("  a{at}: &a{at} [{}]\n", vec![format!("*a{}", at - 1); 10].join(", "));
    let anchors: String = (1..=levels).map(level).collect();
    format!(
        "dsl_definitions:\n  a0: &a0 text\n{anchors}node_types:\n  Store:\n    metadata: {{all: *a{levels}}}\n"
    )
}

fn types(count: usize) -> String {
    format!("node_types:\n{}", String::from_iter((0..count).map(|at| format!("  T{at}: {{}}\n"))))
}

/// By how many MiB the server's peak memory rises during `work`.
fn growth(registry: &Registry, work: impl FnOnce()) -> f64 {
    let before = registry.memory("VmHWM").unwrap_or_default();
    work();
    registry.memory("VmHWM").unwrap_or_default() - before
}

fn check_and_publish_weigh_the_whole_closure(engine: Engine) {
    let mut registry = Registry::start(engine);
    let admin = registry.admin();
    let import = |at| format!("- {{profile: 'part{at}:1.0', namespace: p{at}}}\n");
    for at in 0..4 {
        Upload::new(&format!("part{at}:1.0"), &aliases(4)).send(&registry).is(201);
    }
    let imports = format!("imports:\n{}", String::from_iter((0..4).map(import)));
    admin.profile("top", "top:1.0", &imports).sh("build top --out dist").ok();
    let top = std::fs::read(admin.path("dist/top-1.0.csar")).unwrap();

    let (lower, refusal) = (["--max-model", "12MiB"], "limit of 12 MiB of memory");
    admin.sh("check top --max-model 12MiB").exits(1).says(refusal);
    registry.restart(&lower);
    registry.put("/packages/top/1.0.csar", &top).is(422).says(refusal);
    registry.get("/flat/portable/part0/1.0.yaml").is(200);

    // What was stored under a higher limit can still be resolved and downloaded.
    registry.restart(&[]);
    registry.put("/packages/top/1.0.csar", &top).is(201);
    registry.restart(&lower);
    for path in [
        "/flat/portable/top/1.0.yaml",
        "/import/portable/top/1.0/profile.yaml",
        "/profiles/top/1.0",
    ] {
        registry.get(path).is(413).says(refusal);
    }
    registry.get("/api/v1/profiles/top/1.0").is(200);
    admin.sh("link top:1.0 --processor portable --out linked").ok();
    admin
        .profile("top", "top:1.1", "")
        .sh("publish top")
        .exits(1)
        .says("cannot be compared with 1.0");
}

fn a_file_is_weighed_whatever_its_ending(engine: Engine) {
    let mut registry = Registry::start(engine);
    let text = format!("tosca_definitions_version: tosca_2_0\n{}", types(10_000));
    let upload =
        Upload::with_files("shop:1.0", "imports: [types.txt]", &[("types.txt", text.as_bytes())]);
    upload.send(&registry).is(201);
    registry.restart(&[]);
    registry.get("/import/portable/shop/1.0/profile.yaml").is(200);
    assert!(registry.metric(RESERVED) > 10 << 20);
}

/// Here an upload is large from 10 MiB on.
fn a_large_upload_is_compared_with_the_version_before(engine: Engine) {
    let arguments = ["--max-model", "32MiB", "--cache-size", "32MiB"];
    let registry = Registry::start_as(engine.operator(), &arguments);
    let send = |version: &str, count: usize, own: &str| {
        let text = format!("tosca_definitions_version: tosca_2_0\n{}", types(count));
        let body = format!("imports: [types.yaml]\nnode_types: {{{own}: {{}}}}");
        Upload::with_files(&format!("shop:{version}"), &body, &[("types.yaml", text.as_bytes())])
            .send(&registry)
    };
    send("1.0", 16_000, "Store").is(201);
    send("1.1", 16_000, "Till").is(409).says("Store").omits("T15999");
    send("1.1", 8_000, "Store").is(409).says("breaks users of 1.0");
    send("1.1", 16_001, "Store").is(201).says("T16000").omits("T15999");
}

fn a_large_file_is_streamed(engine: Engine) {
    let (registry, mut image) = (Registry::start(engine), vec![0; 96 << 20]);
    image[50 << 20] = 1;
    let files = [("disk.img", &image[..]), ("README.md", &image[..])];
    let upload = Upload::with_files("shop:1.0", "", &files);
    let read = || {
        upload.send(&registry).is(201);
        registry.get("/profiles/shop/1.0").is(200);
        registry.get("/profiles/shop/1.0/source/disk.img").is(200);
        for path in ["/profiles/shop/1.0/raw/disk.img", "/import/portable/shop/1.0/disk.img"] {
            for number in 0..4 {
                let head = registry.request("HEAD", &format!("{path}?{number}"), &[], &[]).is(200);
                assert_eq!(head.header("content-length"), image.len().to_string());
            }
            let answer = registry.get(path).is(200);
            assert!(answer.body == image);
            registry.request("GET", path, &[("if-none-match", answer.header("etag"))], &[]).is(304);
        }
    };
    assert!(growth(&registry, read) < 48.0);
}

fn a_query_string_makes_no_new_page(engine: Engine) {
    let (registry, readme) = (Registry::start(engine), "* word\n".repeat(20_000));
    Upload::with_files("shop:1.0", "", &[("README.md", readme.as_bytes())]).send(&registry).is(201);
    let page = registry.get("/profiles/shop/1.0").is(200).body.len() as u64;
    let before = registry.metric(RESERVED);
    for number in 0..24 {
        registry.request("HEAD", &format!("/profiles/shop/1.0?{number}"), &[], &[]).is(200);
    }
    assert!(registry.metric(RESERVED) < before + page);
}

/// The budget is 160 MiB. Each of these programs weighs about 22, and 110 while it is flattened.
fn requests_take_turns_when_memory_is_short(engine: Engine) {
    let arguments = ["--max-model", "32MiB", "--cache-size", "32MiB", "--timeout", "300"];
    let registry = Registry::start_as(engine.operator(), &arguments);
    for at in 0..6 {
        Upload::new(&format!("p{at}:1.0"), &types(15_000)).send(&registry).is(201);
    }
    thread::scope(|scope| {
        let flat =
            |at| registry.get(&format!("/flat/portable/p{at}/1.0.yaml")).is(200).says("T14999");
        let readers: Vec<_> = (0..6).map(|at| scope.spawn(move || drop(flat(at)))).collect();
        while readers.iter().any(|reader| !reader.is_finished()) {
            assert!(registry.metric(RESERVED) <= 160 << 20);
            thread::sleep(std::time::Duration::from_millis(20));
        }
    });
}

fn an_unread_reply_is_counted_and_then_dropped(engine: Engine) {
    let mut registry = Registry::start(engine);
    let text = format!("description: {}\n", "x".repeat(15 << 20));
    Upload::new("shop:1.0", &text).send(&registry).is(201);
    // No cache keeps the reply, so only the connection does.
    registry.restart(&["--cache-size", "1MiB", "--timeout", "10"]);
    let path = "/import/portable/shop/1.0/profile.yaml";
    eventually(|| registry.get(path).status == 200);
    let mut connection = Connection::to(&registry);
    connection.send(format!("GET {path} HTTP/1.1\r\nhost: test\r\n\r\n").as_bytes());
    eventually(|| connection.has_reply());
    let held = registry.metric(RESERVED);
    eventually(|| registry.metric(RESERVED) <= held - (15 << 20));
    let mut received = Vec::new();
    std::io::Read::read_to_end(&mut connection.0, &mut received).ok();
    assert!(received.len() < 15 << 20, "the connection was kept");
}

fn third_parties_bundles_are_not_read_to_resolve(engine: Engine) {
    let storage = Storage::new(engine);
    let mut registry = storage.serve();
    let author = registry.publisher("author", "--prefix shop");
    author.profile("shop", "shop:1.0", SHOP).bundle(
        "own",
        "shop.p:1.0",
        "p",
        "shop:1.0",
        &["Store"],
    );
    author.sh("publish shop own").ok();
    let stranger = registry.publisher("stranger", "--prefix other");
    for at in 10..30 {
        stranger.bundle(
            &format!("all/b{at}"),
            &format!("other.b{at}:1.0"),
            "p",
            "shop:1.0",
            &["Till"],
        );
        stranger.write(&format!("all/b{at}/all/b{at}.sh"), "");
    }
    stranger.sh("publish all").ok();
    stranger.sh("yank other.b10:1.0").ok();
    registry.get("/profiles/shop/1.0").says("other.b11").omits("other.b10").omits("other.b29");

    // A record that cannot be read fails any request that reads it.
    storage.execute("UPDATE releases SET info = '' WHERE name = 'other.b10' OR name > 'other.b22' AND name < 'p'");
    registry.restart(&[]);
    registry.get("/profiles/shop/1.0").is(200);
    storage.execute("UPDATE releases SET info = '' WHERE publisher = 'stranger'");
    registry.restart(&[]);
    let closure = registry.get("/api/v1/resolve?profile=shop&processor=p").is(200).json();
    assert_eq!(ids(&closure["packages"]), ["shop:1.0", "shop.p:1.0"]);
    let release = registry.get("/api/v1/profiles/shop/1.0").is(200).json();
    assert_eq!(release["bundles"].as_array().unwrap().len(), 21);
}

#[test]
fn long_namespaces_along_a_chain_of_imports_are_weighed() {
    let (user, namespace) = (crate::support::User::new(), "n".repeat(1000));
    let import = |at| format!("imports: [{{url: {at}.yaml, namespace: {namespace}}}]\n");
    for at in 0..2000 {
        let text = format!("tosca_definitions_version: tosca_2_0\n{}{}", import(at + 1), types(1));
        user.write(&format!("shop/{at}.yaml"), text);
    }
    user.write("shop/2000.yaml", "tosca_definitions_version: tosca_2_0\n");
    user.profile("shop", "shop:1.0", &import(0));
    user.sh("check shop/profile.yaml").exits(1).says("MiB of memory");
    user.profile("shop", "shop:1.0", &import(1950)).sh("check shop/profile.yaml").ok();
}
