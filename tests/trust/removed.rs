//! What the client makes of a release that was removed, or that had to give way.

use super::lock::{link, registry_with};
use crate::support::profiles::SHOP;
use crate::support::{Engine, Registry};

#[test]
fn a_removed_release_explains_an_older_one_and_is_a_fault_of_its_import() {
    let (registry, admin) = registry_with(&["1.0", "1.1"]);
    let (user, colleague) = (registry.visitor(), registry.visitor());
    link(&user, "").ok();
    colleague.write("out/toscapkg.lock", user.read("out/toscapkg.lock"));
    admin.sh("admin remove shop.p:1.1").ok();
    link(&colleague, "--locked").exits(1).says("has removed shop.p:1.1");
    link(&user, "").ok().says("shop.p:1.1 was yanked or removed");

    admin.sh("admin remove shop:1.0").ok();
    user.profile("top", "top:1.0", "imports:\n- profile: shop:1.0\n");
    user.sh("check top").exits(1).says("top/profile.yaml:4").says("has removed shop:1.0");
}

#[test]
fn a_dry_run_without_a_token_has_the_registrys_answer() {
    let (registry, admin) = registry_with(&[]);
    let importing = format!("imports:\n- {{profile: 'base:1.0', namespace: b}}\n{SHOP}");
    admin.profile("t/base", "base:1.0", "").profile("t/top", "top:1.0", &importing);
    admin.sh("publish t").ok();
    admin.sh("admin remove base:1.0").ok();
    for (id, body, status, answer) in [
        ("shop:1.0", SHOP, 0, "unchanged"),
        ("shop:1.1", SHOP, 0, "would publish"),
        ("shop:1.0", "", 1, "is published already"),
        ("shop:1.0.0", SHOP, 1, "is the same version"),
        ("shop:1.1", "", 1, "--allow-breaking"),
        ("base:1.0", "", 1, "cannot be published again"),
        ("top:1.1", SHOP, 1, "cannot be compared with 1.0"),
    ] {
        for user in [&admin, &registry.visitor()] {
            user.profile("new", id, body).sh("publish new --dry-run").exits(status).says(answer);
        }
    }
}

#[test]
fn a_mirror_skips_what_either_side_has_removed() {
    let ((source, admin), target) = (registry_with(&["1.0"]), Registry::start(Engine::Sqlite));
    admin.profile("top", "top:1.0", "imports:\n- profile: shop:1.0\n").sh("publish top").ok();
    admin.profile("other", "other:1.0", "").sh("publish other").ok();
    let (operator, line) = (target.admin(), format!("mirror top other --from {}", source.url));
    operator.sh(&line).ok();
    operator.sh("admin remove other:1.0").ok();
    operator.sh(&line).ok().says("other:1.0 is skipped").says("unchanged top:1.0");
    admin.profile("new/a", "near:1.0", "imports:\n- profile: other:1.0\n");
    admin.profile("new/b", "far:1.0", "imports:\n- profile: near:1.0\n").sh("publish new").ok();
    operator
        .sh(&format!("{line} far"))
        .ok()
        .says("near:1.0 is skipped: it needs other:1.0")
        .says("far:1.0 is skipped: it needs near:1.0");

    admin.sh("admin remove shop:1.0").ok();
    operator.sh(&format!("{line} --to usb")).ok().says("top:1.0 is skipped").says("copied other");
}

#[test]
fn publishing_names_the_releases_that_it_yanks() {
    let registry = Registry::start(Engine::Sqlite);
    let owner = registry.publisher("owner", "--prefix com.shop");
    owner.profile("shop", "com.shop:1.0", SHOP).sh("publish shop").ok();
    let guest = registry.publisher("guest", "--processor db");
    guest.bundle("b", "com.shop.db:9.0", "db", "com.shop:1.0", &["Store"]).sh("publish b").ok();
    owner.profile("db", "com.shop.db:1.0", "");
    owner.sh("publish db --dry-run").ok().says("Would yank com.shop.db:9.0");
    owner.sh("publish db").ok().says("Yanked com.shop.db:9.0");
}
