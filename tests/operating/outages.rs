//! The database or the network goes away for a while.

use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

use crate::support::csars::Upload;
use crate::support::postgres::{Postgres, sql};
use crate::support::profiles::SHOP;
use crate::support::storage::{Storage, eventually};
use crate::support::wire::{Mishap, Proxy};
use crate::support::{Engine, Registry, on_both};

on_both!(the_client_retries_only_what_is_safe);

#[test]
fn postgres_restarts_under_load() {
    const WANTED_AFTER: usize = 20;
    let postgres = Postgres::start("");
    let storage = Storage::on(Some(postgres.create_database()));
    let registry = storage.serve();
    let (published, refused, last) =
        (AtomicUsize::new(0), AtomicUsize::new(0), AtomicUsize::new(usize::MAX));
    let publish = |publisher: usize| {
        let mut own = Vec::new();
        while published.load(Relaxed) < last.load(Relaxed) {
            let upload = Upload::small(&format!("p{publisher}.n{}:1.0", own.len()));
            let answer = upload.send(&registry);
            let is_acknowledged = answer.status == 201;
            if !is_acknowledged {
                answer.is(503).says("cannot reach its database");
            }
            if is_acknowledged { &published } else { &refused }.fetch_add(1, Relaxed);
            own.push((upload, is_acknowledged));
        }
        own
    };
    let attempts: Vec<_> = thread::scope(|scope| {
        let publishers: Vec<_> =
            (0..4).map(|publisher| scope.spawn(move || publish(publisher))).collect();
        let outages = scope.spawn(|| {
            for mode in ["immediate", "fast"] {
                let (before, refused_before) = (published.load(Relaxed), refused.load(Relaxed));
                eventually(|| published.load(Relaxed) > before + WANTED_AFTER);
                postgres.control(&["stop", "-m", mode]);
                eventually(|| registry.get("/readyz").status == 503);
                registry
                    .get("/api/v1/resolve?profile=p0.n0")
                    .is(503)
                    .says("cannot reach its database");
                registry.get("/healthz").is(200);
                eventually(|| refused.load(Relaxed) > refused_before);
                postgres.control(&["restart"]);
                eventually(|| registry.get("/readyz").status == 200);
            }
        });
        let outcome = outages.join();
        last.store(
            if outcome.is_ok() { published.load(Relaxed) + WANTED_AFTER } else { 0 },
            Relaxed,
        );
        outcome.unwrap();
        publishers.into_iter().flat_map(|publisher| publisher.join().unwrap()).collect()
    });
    let mut shown = 0;
    for (upload, is_acknowledged) in &attempts {
        let is_shown = upload.is_on(&registry);
        assert!(is_shown || !is_acknowledged, "{} was acknowledged, and is lost", upload.id);
        shown += usize::from(is_shown);
    }
    assert_eq!(storage.verified_releases(), shown);
}

fn the_client_retries_only_what_is_safe(engine: Engine) {
    let registry = Registry::start(engine);
    let through = |mishaps: &[Mishap], line: &str| {
        let (proxy, admin) = (Proxy::before(&registry, mishaps), registry.admin());
        let ran =
            admin.profile("shop", "shop:1.0", SHOP).sh(&format!("{line} --registry {}", proxy.url));
        (ran, proxy)
    };
    let (ran, proxy) =
        through(&[Mishap::Refuse(503), Mishap::Refuse(429), Mishap::LoseReply], "publish shop");
    ran.ok().says("shop:1.0");
    assert_eq!(proxy.saw("PUT /packages"), 4);

    let (ran, proxy) = through(&[Mishap::Refuse(502); 9], "yank shop:1.0");
    ran.exits(3).says("502").omits("check the registry's URL");
    assert_eq!(proxy.saw("PATCH /"), 6);

    // A second attempt would make a second token.
    let (ran, proxy) = through(&[Mishap::LoseReply], "admin token create admin");
    ran.exits(3);
    assert_eq!(proxy.saw("POST /"), 1);
}

/// As after a failover: the old connections are neither closed nor answered, and new ones work.
#[test]
fn connections_that_hang_are_given_up() {
    let postgres = Postgres::start("");
    let url = postgres.create_database();
    let storage = Storage::on(Some(url.clone()));
    let registry = storage.serve();
    let others = "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND backend_type = 'client backend' AND pid <> pg_backend_pid()";
    let backends = sql(&url, others).replace('\n', " ");
    let signal = |name: &str| {
        Command::new("sh").args(["-c", &format!("kill -{name} {backends}")]).status().unwrap()
    };
    signal("STOP");
    let recovery = thread::scope(|scope| {
        let watch =
            || [503, 200].map(|status| eventually(|| registry.get("/readyz").status == status));
        scope.spawn(watch).join()
    });
    signal("CONT");
    recovery.unwrap();
}
