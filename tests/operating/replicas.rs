//! Several servers on one Postgres and one bucket.

use std::thread;
use std::time::Duration;

use crate::support::csars::Upload;
use crate::support::profiles::ids;
use crate::support::s3::S3;
use crate::support::storage::Storage;
use crate::support::{Engine, Registry, example, on_both};

on_both!(servers_can_start_and_migrate_at_the_same_moment);

/// The longest that a change may take to show on every replica.
const LAG: Duration = Duration::from_secs(1);

fn at_once<const COUNT: usize>(start: impl Fn() -> Registry + Sync) -> [Registry; COUNT] {
    thread::scope(|scope| {
        [(); COUNT].map(|()| scope.spawn(&start)).map(|starting| starting.join().unwrap())
    })
}

fn servers_can_start_and_migrate_at_the_same_moment(engine: Engine) {
    for _ in 0..3 {
        let storage = Storage::new(engine);
        for registry in at_once::<4>(|| storage.serve()) {
            let audit = registry.admin().sh("admin audit --format json").ok().json();
            assert_eq!(audit.as_array().unwrap().len(), 1, "there must be one first admin");
        }
    }
}

#[test]
fn two_replicas_on_one_bucket_stay_fresh() {
    let Some(s3) = S3::start() else { return };
    let storage = Storage::new(Engine::Postgres);
    let operator = || s3.configure(storage.operator());
    let [one, other] = at_once(|| Registry::start_as(operator(), &[]));

    // Each is asked for first, so that a remembered miss would show.
    for (minor, [writer, reader]) in
        (0..10).zip([[&one, &other], [&other, &one]].into_iter().cycle())
    {
        let upload = Upload::small(&format!("shop:1.{minor}"));
        assert!(!upload.is_on(reader));
        upload.send(writer).is(201);
        assert!(upload.is_on(reader));
    }
    one.admin().run(&["publish", &example("")]).ok();
    other.visitor().sh("link com.example.blog:1.0 --processor ubicity --out linked").ok();
    super::crashes::assert_one_of_32_wins(&[&one, &other]);

    let latest = || ids(&other.get("/api/v1/resolve?profile=shop").is(200).json()["packages"]);
    let reader = other.visitor().with("TOSCAPKG_TOKEN", &one.token("admin --access admin"));
    let tokens = reader.sh("admin token list --format json").ok().json();
    thread::sleep(LAG);
    assert_eq!(latest(), ["shop:1.9"]);
    Upload::small("shop:2.0").send(&one).is(201);
    thread::sleep(LAG);
    assert_eq!(latest(), ["shop:2.0"]);
    one.admin().sh("yank shop:2.0").ok();
    thread::sleep(LAG);
    assert_eq!(latest(), ["shop:1.9"]);
    let first = one
        .request(
            "GET",
            "/api/v1/me",
            &[("authorization", &format!("Bearer {}", crate::support::registry::ADMIN_TOKEN))],
            &[],
        )
        .json();
    let second = tokens
        .as_array()
        .unwrap()
        .iter()
        .find(|token| token["id"] != first["token"]["id"])
        .unwrap();
    reader.sh("admin token list").ok();
    one.admin().sh(&format!("admin token revoke {}", second["id"].as_str().unwrap())).ok();
    thread::sleep(LAG);
    reader.sh("admin token list").exits(1).says("revoked");

    assert!(!storage.data().join("packages").exists());
    let keeper = operator();
    keeper.sh("admin fsck").ok().says("17 releases");
    keeper.sh("admin export backup").ok();
    Storage::new(Engine::Sqlite)
        .operator()
        .run(&["admin", "import", keeper.path("backup").to_str().unwrap()])
        .ok();
    operator()
        .sh("serve --listen 127.0.0.1:0 --packages-url s3://absent/registry")
        .exits(3)
        .says("cannot write to the bucket");

    drop(s3);
    let stranded = Upload::small("stranded:1.0");
    stranded.send(&one).is(503).says("package storage");
    assert!(!stranded.is_on(&other));
    keeper.sh("admin fsck").exits(3).omits("damaged");
}
