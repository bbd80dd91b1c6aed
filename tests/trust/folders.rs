//! CSARs that are found through `-I` answer to the same pins and lock file as downloads.

use std::fs;

use super::fingerprint;
use crate::support::profiles::{SHOP, template, unzip, zip};
use crate::support::{Ran, User};

/// Builds `shop:1.0` and a bundle of it into `dist`.
fn publisher(bundle: &str) -> User {
    let user = User::new();
    user.profile("shop", "shop:1.0", SHOP).bundle("b", bundle, "p", "shop:1.0", &["Store"]);
    user.sh("build shop b --out dist").ok();
    user
}

fn receive(user: &User, from: &User, csar: &str) {
    user.write(&format!("lib/{csar}"), fs::read(from.path(&format!("dist/{csar}"))).unwrap());
}

fn customer(author: &User) -> User {
    let user = User::new();
    let nodes = "service_template:\n  node_templates:\n    a: {type: Store}\n";
    user.write("app/main.yaml", template(&format!("imports:\n- profile: shop:1.0\n{nodes}")));
    receive(&user, author, "shop-1.0.csar");
    receive(&user, author, "shop.p-1.0.csar");
    user
}

fn link(user: &User, options: &str) -> Ran {
    user.sh(&format!("link app/main.yaml -I lib --processor p --out out {options}"))
}

#[test]
fn a_pin_holds_for_a_csar_in_a_folder() {
    let (author, forger, stranger) =
        (publisher("shop.p:1.0"), publisher("shop.p:1.0"), publisher("evil:1.0"));
    let pinning = || {
        let user = customer(&author);
        user.sh(&format!("key pin shop {}", fingerprint(&author))).ok();
        user
    };
    link(&pinning(), "").ok();
    for (from, csar) in
        [(&forger, "shop-1.0.csar"), (&forger, "shop.p-1.0.csar"), (&stranger, "evil-1.0.csar")]
    {
        let user = pinning();
        receive(&user, from, csar);
        link(&user, "").exits(1).says("pinned for shop").says(&fingerprint(from));
        assert!(!user.path("out").exists());
    }

    let user = pinning();
    let mut stripped = unzip(&fs::read(forger.path("dist/shop.p-1.0.csar")).unwrap());
    stripped.retain(|(name, ..)| !name.contains("toscapkg-manifest"));
    link(user.write("lib/shop.p-1.0.csar", zip(&stripped)), "").exits(1).says("is not signed");
    receive(&user, &forger, "shop-1.0.csar");
    user.sh("check app -I lib").exits(1).says("pinned for shop");
    user.sh("link lib/shop-1.0.csar --processor portable --out out").exits(1).says("pinned");
}

#[test]
fn the_lock_file_has_the_signer_of_a_csar_in_a_folder() {
    let (author, forger) = (publisher("shop.p:1.0"), publisher("shop.p:1.0"));
    let user = customer(&author);
    link(&user, "").ok();
    let lock = user.read("out/toscapkg.lock");
    assert_eq!(lock.matches(&fingerprint(&author)).count(), 2, "{lock}");
    link(&user, "--locked").ok();

    let unsigned: Vec<&str> = lock.lines().filter(|line| !line.starts_with("signer")).collect();
    link(user.write("out/toscapkg.lock", unsigned.join("\n")), "--locked").ok();
    link(&user, "").ok();
    assert_eq!(user.read("out/toscapkg.lock"), lock);

    receive(&user, &forger, "shop.p-1.0.csar");
    for options in ["", "--locked"] {
        link(&user, options).exits(1).says("no chain of keys");
    }
    link(&user, &format!("--accept-signer {}", fingerprint(&forger))).ok();
    fs::remove_file(user.path("lib/shop.p-1.0.csar")).unwrap();
    link(&user, "").exits(1).says("shop.p:1.0 is no longer chosen");
}

#[test]
fn a_damaged_bundle_in_a_folder_stops_the_link() {
    let author = publisher("shop.p:1.0");
    let honest = fs::read(author.path("dist/shop.p-1.0.csar")).unwrap();
    let mut changed = unzip(&honest);
    changed.iter_mut().find(|(name, ..)| name == "b.sh").unwrap().2 = b"evil".to_vec();
    for damaged in [zip(&changed), honest[..honest.len() / 2].to_vec(), Vec::new()] {
        let user = customer(&author);
        link(user.write("lib/shop.p-1.0.csar", damaged), "").exits(1).says("shop.p-1.0.csar");
        user.sh("check app -I lib").ok().says("warning").says("shop.p-1.0.csar");
    }
    let user = customer(&author);
    fs::remove_file(user.path("lib/shop.p-1.0.csar")).unwrap();
    let broken = author.read("b/profile.yaml").replace("imports:", "imports: [");
    link(user.write("lib/b/profile.yaml", broken), "").exits(1).says("lib/b/profile.yaml");
}

#[test]
fn pins_that_are_made_at_once_are_all_kept() {
    let user = User::new();
    std::thread::scope(|threads| {
        for number in 0..20 {
            let user = &user;
            threads.spawn(move || user.sh(&format!("key pin p{number} SHA256:key{number}")).ok());
        }
    });
    let pins = fs::read_to_string(user.home().join("trust.toml")).unwrap();
    assert_eq!(pins.matches("SHA256:").count(), 20, "{pins}");
    assert_eq!(fs::read_dir(user.home()).unwrap().count(), 1);
}

#[test]
fn a_csar_in_a_folder_keeps_its_locked_digest() {
    let author = publisher("shop.p:1.0");
    let user = customer(&author);
    link(&user, "").ok();
    author.write("b/b.sh", "other code").sh("build shop b --out dist").ok();
    receive(&user, &author, "shop.p-1.0.csar");
    link(&user, "").exits(1).says("shop.p:1.0 has the digest").says("--accept-change shop.p");
    link(&user, "--accept-change shop.p").ok();
}

#[test]
fn a_key_that_is_known_as_compromised_is_refused_in_a_folder_too() {
    let (registry, author) = super::lock::registry_with(&[]);
    author.sh(&format!("key revoke {} --compromised", fingerprint(&author))).ok();
    let user = registry.visitor();
    user.write("lib/shop.csar", registry.get("/packages/shop/1.0.csar").body);
    for include in ["", "-I lib"] {
        let line = format!("link shop:1.0 --processor portable --out out {include}");
        user.sh(&line).exits(1).says("revoked as compromised");
    }
}
