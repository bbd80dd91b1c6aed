//! What the lock file remembers, and which changes it stops.

use std::fs;

use package::lock::Lock;
use serde_json::{Value, json};

use super::{Lie, fingerprint, liar};
use crate::support::profiles::{SHOP, template};
use crate::support::{Engine, Ran, Registry, User, repository};

pub fn link(user: &User, options: &str) -> Ran {
    user.sh(&format!("link shop --processor p --out out {options}"))
}

/// `shop:1.0`, and these versions of its bundle for `p`.
pub fn registry_with(versions: &[&str]) -> (Registry, User) {
    let registry = Registry::start(Engine::Sqlite);
    let author = registry.admin();
    author.profile("shop", "shop:1.0", SHOP).sh("publish shop").ok();
    for version in versions {
        author.bundle("b", &format!("shop.p:{version}"), "p", "shop:1.0", &["Store"]);
        author.sh("publish b").ok();
    }
    (registry, author)
}

fn in_resolutions(change: impl Fn(&mut Value) + Send + 'static) -> Lie {
    Box::new(move |path, body| {
        if !path.starts_with("/api/v1/resolve") {
            return body;
        }
        let mut resolution = serde_json::from_slice(&body).unwrap();
        change(&mut resolution);
        resolution.to_string().into_bytes()
    })
}

#[test]
fn a_lost_bundle_and_then_a_new_signer_each_need_accepting() {
    let (registry, author) = registry_with(&["1.0"]);
    let (user, other) =
        (registry.visitor(), registry.publisher("other", "--processor p --prefix io"));
    link(&user, "").ok();
    let lock = user.read("out/toscapkg.lock");
    author.sh("yank shop.p:1.0").ok();
    link(&user, "").exits(1).says("shop.p:1.0 is no longer chosen").says("--accept-change shop.p");
    assert_eq!(user.read("out/toscapkg.lock"), lock);
    link(&user, "--accept-change shop.p").ok();
    assert!(!user.read("out/toscapkg.lock").contains("shop.p"));

    other.bundle("b", "io.shop:1.0", "p", "shop:1.0", &["Store"]).sh("publish b").ok();
    link(&user, "").exits(1).says("no chain of keys");
    link(&user, &format!("--accept-signer {}", fingerprint(&other))).ok();
    link(&user, "").ok();
}

#[test]
fn linking_local_sources_does_not_forget_a_signer() {
    let ((registry, _), (impostor, _)) = (registry_with(&["1.0"]), registry_with(&["1.0"]));
    let user = registry.visitor();
    link(&user, "").ok();
    user.profile("own/shop", "shop:1.0", SHOP).bundle(
        "b",
        "shop.p:1.0",
        "p",
        "shop:1.0",
        &["Store"],
    );
    for options in ["", "--locked", ""] {
        user.sh(&format!("link shop:1.0 --processor p --out out -I own -I b {options}")).ok();
    }
    assert!(user.read("out/toscapkg.lock").contains("last_signer"));
    link(&user, &format!("--registry {}", impostor.url)).exits(1).says("signer of shop");
    link(&user, "").ok();
}

#[test]
fn an_older_version_needs_a_yank_or_the_users_word() {
    let (registry, author) = registry_with(&["1.0", "1.1"]);
    let (mock, lie) = liar(&registry);
    let user = User::new().with("TOSCAPKG_REGISTRY", &mock.url);
    link(&user, "").ok();
    let lock = user.read("out/toscapkg.lock");
    let older = registry.get("/api/v1/resolve?profile=shop&processor=p&bundle=shop.p:1.0").json();
    *lie.lock().unwrap() = in_resolutions(move |resolution| {
        if resolution["roots"].get("shop").is_some() {
            *resolution = older.clone();
        }
    });
    link(&user, "").exits(1).says("shop.p:1.0 is older than the locked shop.p:1.1");
    for options in ["--accept-change shop.p", "--bundle shop.p:1.0"] {
        link(user.write("out/toscapkg.lock", &lock), options).ok();
        assert!(user.read("out/toscapkg.lock").contains("shop.p:1.0"));
    }
    author.sh("yank shop.p:1.1").ok();
    link(user.write("out/toscapkg.lock", &lock), "").ok().says("shop.p:1.1 was yanked");
}

#[test]
fn an_import_without_a_version_does_not_go_back_in_silence() {
    let (registry, author) = registry_with(&[]);
    let (ahead, behind) = (registry.visitor(), registry.visitor());
    let line = "link shop --processor portable --out out";
    behind.sh(line).ok();
    author.profile("shop", "shop:1.1", SHOP).sh("publish shop").ok();
    ahead.sh(line).ok();
    behind.write("out/toscapkg.lock", ahead.read("out/toscapkg.lock"));
    behind.sh(&format!("{line} --offline")).exits(1).says("older than the locked shop:1.1");
}

#[test]
fn a_compromise_counts_only_for_its_registry_and_only_until_it_is_taken_back() {
    let (honest, _) = registry_with(&["1.0"]);
    let (mock, lie) = liar(&honest);
    let (user, through_liar) = (honest.visitor(), format!("--registry {}", mock.url));
    link(&user, "").ok();
    *lie.lock().unwrap() =
        in_resolutions(|reply| reply["packages"][0]["compromised"] = json!(true));
    for options in ["", "--locked", "--locked --offline"] {
        link(&user, &format!("{through_liar} {options}")).exits(1).says("compromised");
        link(&user, options).ok();
    }
    *lie.lock().unwrap() = Box::new(|_, body| body);
    for options in ["--locked", "--locked --offline"] {
        link(&user, &format!("{through_liar} {options}")).ok();
    }
}

#[test]
fn one_lock_file_holds_every_processor() {
    let (user, processors) = (User::new(), ["a", "b", "c", "d"]);
    user.profile("lib/shop", "shop:1.0", SHOP);
    for name in processors {
        let author = User::new();
        author.bundle("b", &format!("shop.{name}:1.0"), name, "shop:1.0", &["Store"]);
        user.write(&format!("lib/{name}/profile.yaml"), author.read("b/profile.yaml"));
        user.write(&format!("lib/{name}/b.sh"), name);
    }
    let nodes = "service_template:\n  node_templates:\n    a: {type: Store}\n";
    user.write("app/main.yaml", template(&format!("imports:\n- profile: shop:1.0\n{nodes}")));
    let link = |processor: &str, options: &str| {
        user.sh(&format!("link app -I lib --processor {processor} --out {processor} {options}"))
    };
    link("portable", "").ok();
    user.write("app/toscapkg.lock", user.read("portable/toscapkg.lock").replace('\n', "\r\n"));
    link("a", "--locked").exits(1).says("is for portable, not a");
    std::thread::scope(|threads| {
        processors.map(|name| drop(threads.spawn(|| link(name, "").ok())))
    });

    let lock = user.read("app/toscapkg.lock");
    assert_eq!(Lock::parse(lock.as_bytes()).unwrap().closures.len(), 5, "{lock}");
    assert_eq!(lock.matches('\n').count(), lock.matches("\r\n").count());
    let edited = format!("\u{feff}# Reviewed.\r\n{lock}");
    user.write("app/toscapkg.lock", &edited);
    for name in processors {
        link(name, "--locked").ok();
        link(name, "").ok();
    }
    assert_eq!(user.read("app/toscapkg.lock"), edited);
    assert_eq!(fs::read_dir(user.path("app")).unwrap().count(), 2);
}

#[test]
fn a_format_1_lock_file_stays_until_it_changes_and_then_loses_nothing() {
    let (registry, samples) = (Registry::start(Engine::Sqlite), repository().join("tests/samples"));
    let sample = |path: &str| fs::read_to_string(samples.join(path)).unwrap();
    let user = registry.admin();
    user.run(&["mirror", "--from", samples.join("1/mirror").to_str().unwrap()]).ok();
    let link = |processor: &str, options: &str| {
        let line = "link org.sample.shop --out out --lock kept.lock --processor";
        user.sh(&format!("{line} {processor} {options}")).ok();
        user.read("kept.lock")
    };
    user.write("kept.lock", sample("1/linked/toscapkg.lock"));
    assert_eq!(link("engine", ""), sample("1/linked/toscapkg.lock"));
    assert_eq!(link("portable", ""), sample("2/toscapkg.lock"));
    for processor in ["engine", "portable"] {
        assert_eq!(link(processor, "--locked"), sample("2/toscapkg.lock"));
    }
}
