//! Rate limits, time limits and the bound on uploads.

use crate::support::csars::Upload;
use crate::support::profiles::SHOP;
use crate::support::registry::ADMIN_TOKEN;
use crate::support::storage::eventually;
use crate::support::wire::Connection;
use crate::support::{Engine, Registry, on_both};

on_both!(
    publishing_is_limited_for_each_account,
    wrong_tokens_are_limited_for_each_address,
    a_client_that_stalls_is_dropped,
    uploads_wait_for_a_slot,
    trickling_uploads_hold_up_no_other_account,
    a_revoked_token_locks_nobody_out,
    reads_are_answered_while_a_large_upload_is_checked,
);

fn publishing_is_limited_for_each_account(engine: Engine) {
    let registry = Registry::start_as(engine.operator(), &["--publish-rate", "2"]);
    let other = registry.publisher("other", "--prefix other");
    registry.admin().sh("admin account add acme --prefix acme").ok();
    let token = format!("Bearer {}", registry.token("acme"));
    let put = || {
        registry.request("PUT", "/packages/acme/1.0.csar", &[("authorization", &token)], b"junk")
    };
    put().is(422);
    put().is(422);
    let refused = put().is(429).says("limit of publishes");
    assert!((1..=31).contains(&refused.header("retry-after").parse::<u32>().unwrap()));
    other.profile("shop", "other.shop:1.0", SHOP).sh("publish shop").ok();
    (1..5).for_each(|major| drop(Upload::small(&format!("own:{major}.0")).send(&registry).is(201)));
}

fn wrong_tokens_are_limited_for_each_address(engine: Engine) {
    let mut registry = Registry::start_as(engine.operator(), &["--login-rate", "2"]);
    let me = |registry: &Registry, token: &str, forwarded: &str| {
        let headers =
            [("authorization", &*format!("Bearer {token}")), ("x-forwarded-for", forwarded)];
        registry.request("GET", "/api/v1/me", &headers, &[]).status
    };
    let unused = registry.token("admin");
    // Without `--behind-proxy`, the header is only the client's word.
    assert_eq!(
        ["192.0.2.1", "192.0.2.2", "192.0.2.3"].map(|address| me(&registry, "wrong", address)),
        [401, 401, 429]
    );
    assert_eq!(me(&registry, &unused, ""), 429, "a lucky guess must look like a wrong one");
    assert_eq!(me(&registry, ADMIN_TOKEN, ""), 200, "a token that is in use keeps working");

    registry.restart(&["--login-rate", "2", "--behind-proxy"]);
    let forged =
        ["192.0.2.7, 192.0.2.1", "192.0.2.8, 192.0.2.1", "192.0.2.9, 192.0.2.1", "192.0.2.2"];
    assert_eq!(forged.map(|address| me(&registry, "wrong", address)), [401, 401, 429, 401]);
    let ports = ["192.0.2.20:1", "192.0.2.20:2", "192.0.2.20", "192.0.2.21:1", "[2001:db8:5::1]:1"];
    assert_eq!(ports.map(|address| me(&registry, "wrong", address)), [401, 401, 429, 401, 401]);
    let one_network = ["2001:db8::1", "2001:db8::2", "2001:db8::3", "2001:db8:0:1::1"];
    assert_eq!(one_network.map(|address| me(&registry, "wrong", address)), [401, 401, 429, 401]);
}

fn a_client_that_stalls_is_dropped(engine: Engine) {
    let registry = Registry::start_as(engine.operator(), &["--timeout", "1"]);
    let [mut silent, mut half_head, mut half_json] = [(); 3].map(|()| Connection::to(&registry));
    half_head.send(b"GET /healthz HTTP/1.1\r\nhost:");
    let head = format!(
        "POST /api/v1/admin/accounts HTTP/1.1\r\nhost: test\r\nauthorization: Bearer {ADMIN_TOKEN}\r\ncontent-type: application/json\r\ncontent-length: 99\r\n\r\n{{"
    );
    half_json.send(head.as_bytes());
    let mut half_upload = Connection::admitted(&registry, "/packages/shop/1.0.csar", 99);
    half_upload.send(b"PK");
    half_upload.expect(408, "the upload paused");
    half_json.expect(503, "longer than the limit of 1 second");
    assert_eq!([silent.receive().0, half_head.receive().0], ["", ""]);
}

#[test]
fn an_idle_connection_outlasts_the_time_limit() {
    let registry = Registry::start_as(Engine::Sqlite.operator(), &["--timeout", "2"]);
    let mut connection = Connection::to(&registry);
    // By default the limit is 30 seconds, and proxies keep a connection for twice that.
    for pause in [0, 4] {
        std::thread::sleep(std::time::Duration::from_secs(pause));
        connection.send(b"GET /healthz HTTP/1.1\r\nhost: test\r\n\r\n");
        connection.expect(200, "ok");
    }
}

fn uploads_wait_for_a_slot(engine: Engine) {
    let registry = Registry::start_as(engine.operator(), &["--max-uploads", "1", "--timeout", "2"]);
    let upload = Upload::small("shop:1.0");
    let mut slow = Connection::admitted(&registry, "/packages/slow/1.0.csar", 100_000);
    std::thread::scope(|scope| {
        let second = scope.spawn(|| upload.send(&registry));
        while !second.is_finished() {
            slow.send(b"0");
            registry.get("/readyz").is(200);
            std::thread::sleep(std::time::Duration::from_millis(50));
        }
        let refused = second.join().unwrap().is(503).says("limit of concurrent uploads");
        assert_eq!(refused.header("retry-after"), "1");
    });
    drop(slow);
    upload.send(&registry).is(201);
}

fn trickling_uploads_hold_up_no_other_account(engine: Engine) {
    let registry = Registry::start(engine);
    let other = registry.publisher("other", "--prefix other");
    let mut slow =
        [(); 4].map(|()| Connection::admitted(&registry, "/packages/slow/1.0.csar", 100 << 20));
    slow.iter_mut().for_each(|connection| assert!(connection.send(b"P")));
    other.profile("shop", "other.shop:1.0", SHOP).sh("publish shop").ok();
    for connection in slow {
        assert!(!connection.has_reply(), "the other account waited for them to time out");
    }
}

fn a_revoked_token_locks_nobody_out(engine: Engine) {
    let registry = Registry::start_as(engine.operator(), &["--login-rate", "2"]);
    let me = |token: &str| {
        registry.request("GET", "/api/v1/me", &[("authorization", &format!("Bearer {token}"))], &[])
    };
    let [old, new] = [(); 2].map(|()| registry.token("admin"));
    registry.admin().sh(&format!("admin token revoke {old}")).ok();
    (0..10).for_each(|_| drop(me(&old).is(401).says("revoked")));
    me(&new).is(200);
}

fn large_upload() -> Upload {
    let types: String = (0..12_000).map(|number| format!("  T{number}: {{properties: {{a: {{type: string}}, b: {{type: integer, default: 1}}, c: {{type: float}}}}}}\n")).collect();
    Upload::new("large:1.0", &format!("node_types:\n{types}"))
}

#[test]
fn the_memory_of_a_large_upload_is_given_back() {
    let registry = Registry::start(Engine::Postgres);
    let Some(idle) = registry.memory("VmRSS") else { return };
    large_upload().send(&registry).is(201);
    let growth = |field| registry.memory(field).unwrap() - idle;
    eventually(|| growth("VmRSS") < growth("VmHWM") / 2.0);
}

fn reads_are_answered_while_a_large_upload_is_checked(engine: Engine) {
    let registry = Registry::start(engine);
    let small = Upload::small("shop:1.0");
    small.send(&registry).is(201);
    let large = large_upload();
    let mut upload = Connection::admitted(&registry, &large.path, large.bytes.len());
    upload.send(&large.bytes);
    // Each URL is new, so the reply cache answers none.
    for number in 0..20 {
        registry.get(&format!("/t/{number}/flat/portable/shop/1.0.yaml")).is(200).says("Store");
    }
    assert!(!upload.has_reply(), "the reads waited for the upload");
    upload.expect(201, "published");
}
