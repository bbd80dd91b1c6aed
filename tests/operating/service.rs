//! Shutdown, sub-paths, logs and metrics.

use std::net::TcpStream;
use std::process::Command;

use serde_json::Value;

use crate::support::csars::Upload;
use crate::support::storage::{Storage, eventually};
use crate::support::wire::Connection;
use crate::support::{Engine, Registry, example, on_both};

on_both!(
    a_shutdown_finishes_what_is_under_way,
    it_serves_under_a_sub_path,
    a_sub_path_may_be_named_like_a_route,
    each_logged_request_has_its_id,
    metrics_count_requests,
    a_token_that_cannot_be_printed_is_revoked,
);

fn a_shutdown_finishes_what_is_under_way(engine: Engine) {
    let storage = Storage::new(engine);
    let (mut registry, upload) = (storage.serve(), Upload::small("shop:1.0"));
    let mut idle = Connection::to(&registry);
    idle.send(b"GET /healthz HTTP/1.1\r\nhost: test\r\n\r\n");
    idle.expect(200, "ok");
    let mut under_way = Connection::admitted(&registry, &upload.path, upload.bytes.len());

    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -TERM {}", registry.pid())])
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(idle.receive().0, "");
    assert!(TcpStream::connect(registry.url.trim_start_matches("http://")).is_err());
    under_way.send(&upload.bytes);
    under_way.expect(201, "published");
    assert!(registry.wait().success());
    assert!(upload.is_on(&storage.serve()));
}

fn it_serves_under_a_sub_path(engine: Engine) {
    let mut registry = Registry::start(engine);
    let base = format!("{}/tools/tosca", registry.url);
    registry.restart(&["--public-url", &format!("{base}/")]);
    let admin = registry.admin().with("TOSCAPKG_REGISTRY", &base);
    admin
        .run(&["publish", &example("")])
        .ok()
        .says(&format!("{base}/profiles/com.example.text/1.0"));
    admin.sh("link com.example.blog:1.0 --processor ubicity --out linked").ok();

    // A proxy may pass the sub-path on, or take it off.
    for start in [&base, &registry.url] {
        registry.get(&format!("{start}/readyz")).is(200);
        let closure = registry
            .get(&format!("{start}/api/v1/resolve?profile=com.example.blog&processor=ubicity"))
            .is(200)
            .json();
        for url in closure["packages"]
            .as_array()
            .unwrap()
            .iter()
            .flat_map(|package| [&package["url"], &package["import_url"]])
        {
            assert!(url.as_str().unwrap().starts_with(&base), "{url}");
            registry.get(url.as_str().unwrap()).is(200);
        }
    }
    registry
        .get(&format!("{base}/import/ubicity/com.example.blog/1.0/profile.yaml"))
        .says(&format!("{base}/import/ubicity/com.example.text/"));
    assert_eq!(
        registry.get(&format!("{base}/api/v1/openapi.json")).json()["servers"][0]["url"],
        base
    );
    registry.get(&format!("{base}-other/readyz")).is(404);
}

fn a_sub_path_may_be_named_like_a_route(engine: Engine) {
    let mut registry = Registry::start(engine);
    let upload = Upload::small("shop:1.0");
    upload.send(&registry).is(201);
    for sub_path in ["/profiles", "/packages", "/api"] {
        registry.restart(&["--public-url", &format!("{}{sub_path}", registry.url)]);
        for passed_on in ["", sub_path] {
            registry.get(&format!("{passed_on}/profiles/shop/1.0")).is(200).says("Store");
            registry.get(&format!("{passed_on}/profiles")).is(200).says("shop");
            registry.get(&format!("{passed_on}/api/v1/profiles/shop")).is(200);
            registry.get(&format!("{passed_on}{}", upload.path)).is(200);
        }
    }
}

fn each_logged_request_has_its_id(engine: Engine) {
    let storage = Storage::new(engine);
    let (registry, upload) = (storage.serve(), Upload::small("shop:1.0"));
    let logged = |id: &str| {
        let find = || {
            let log = registry.log();
            log.lines()
                .filter_map(|line| serde_json::from_str::<Value>(line).ok())
                .find(|line| line["request_id"] == id)
        };
        eventually(|| find().is_some());
        find().unwrap()
    };
    let line = logged(upload.send(&registry).is(201).header("x-request-id"));
    assert_eq!(
        (&line["method"], &line["path"], &line["status"]),
        (&"PUT".into(), &upload.path.as_str().into(), &201.into())
    );

    let with_id = |id| registry.request("GET", "/api/v1/resolve", &[("x-request-id", id)], &[]);
    assert_eq!(with_id("from-the-proxy").header("x-request-id"), "from-the-proxy");
    assert_eq!(logged("from-the-proxy")["status"], 400);
    assert!(!with_id("a\"b").header("x-request-id").contains('"'));

    // The log has the cause of a failure, and the reply does not.
    std::fs::remove_dir_all(storage.data().join("packages")).unwrap();
    let failed = registry
        .get(&upload.path)
        .is(500)
        .says("admin fsck")
        .omits(storage.data().to_str().unwrap());
    let line = logged(failed.header("x-request-id"));
    assert!(line["cause"].as_str().unwrap().contains("not found"), "{line}");
    assert_eq!(line["level"], "ERROR");
}

fn metrics_count_requests(engine: Engine) {
    let registry = Registry::start(engine);
    Upload::small("shop:1.0").send(&registry).is(201);
    for profile in ["shop", "shop", "shop", "absent"] {
        registry.get(&format!("/api/v1/resolve?profile={profile}"));
    }
    let metrics = registry.get("/metrics").is(200).omits("shop");
    assert!(metrics.header("content-type").starts_with("application/openmetrics-text"));
    metrics
        .says("toscapkg_http_requests_total{route=\"resolve\",status=\"2xx\"} 3\n")
        .says("toscapkg_http_requests_total{route=\"resolve\",status=\"4xx\"} 1\n")
        .says("toscapkg_http_request_duration_seconds_count{route=\"resolve\"} 4\n")
        .says("toscapkg_releases_published_total 1\n")
        .says("# EOF\n");
}

fn a_token_that_cannot_be_printed_is_revoked(engine: Engine) {
    let Ok(full) = std::fs::File::options().write(true).open("/dev/full") else { return };
    let registry = Registry::start(engine);
    let admin = registry.admin();
    let mut create = admin.command(&["admin", "token", "create", "admin", "--access", "read"]);
    crate::support::Ran::of(create.stdout(full)).exits(3).says("the token was revoked");
    let tokens = admin.sh("admin token list --format json").ok().json();
    let created = tokens.as_array().unwrap().iter().find(|token| token["access"] == "read");
    assert_eq!(created.unwrap()["revoked"], true);
}
