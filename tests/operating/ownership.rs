//! A namespace's owner has the last word on its names and its contracts.

use crate::support::csars::Upload;
use crate::support::profiles::{SHOP, ids};
use crate::support::{Engine, Registry, User, on_both};

on_both!(
    the_owner_takes_back_a_name_from_a_processors_owner,
    a_guest_cannot_undo_the_owners_yank,
    a_new_owner_can_yank_the_former_owners_bundle,
    a_longer_grant_takes_a_name_from_the_contracts_owner,
    others_bundles_never_fill_the_owners_room,
    the_owners_bundle_displaces_one_that_came_first,
    a_mirror_takes_no_name_in_a_local_prefix,
    an_import_url_links_the_bundle_that_was_named,
    a_path_that_windows_cannot_create_is_refused,
);

const CONTRACT: &str = "com.acme.shop:1.0";

/// A registry with the contract, its owner, and the owner of the processor `db`.
fn shop(engine: Engine) -> (Registry, User, User) {
    let registry = Registry::start(engine);
    let acme = registry.publisher("acme", "--prefix com.acme");
    let maker = registry.publisher("maker", "--processor db --prefix io.maker");
    acme.profile("shop", CONTRACT, SHOP).sh("publish shop").ok();
    (registry, acme, maker)
}

fn publish_bundle(user: &User, folder: &str, id: &str) -> crate::support::Ran {
    user.bundle(folder, id, "db", CONTRACT, &["Store"]).sh(&format!("publish {folder}"))
}

fn closure(registry: &Registry, profile: &str) -> Vec<String> {
    let path = format!("/api/v1/resolve?profile={profile}&processor=db");
    ids(&registry.get(&path).is(200).json()["packages"])
}

fn the_owner_takes_back_a_name_from_a_processors_owner(engine: Engine) {
    let (registry, acme, maker) = shop(engine);
    publish_bundle(&maker, "guest", "com.acme.shop.db:99.0").ok();
    acme.profile("db", "com.acme.shop.db:1.0", SHOP).sh("publish db").ok();
    assert_eq!(closure(&registry, "com.acme.shop.db"), ["com.acme.shop.db:1.0"]);
    assert_eq!(closure(&registry, CONTRACT), [CONTRACT]);
    registry.admin().sh("admin audit").says("yanking com.acme.shop.db:99.0");
    registry.get("/api/v1/search?q=Till").says("com.acme.shop.db");

    // The guest's release is still there for lock files, and it can add nothing.
    registry.get("/packages/com.acme.shop.db/99.0.csar").is(200);
    maker.sh("publish guest").ok().says("unchanged");
    maker.sh("yank com.acme.shop.db:99.0 --undo").exits(1).says("last word");
    publish_bundle(&maker, "guest", "com.acme.shop.db:100.0").exits(1).says("does not own");
    acme.profile("db", "com.acme.shop.db:1.1", SHOP).sh("publish db").ok();
    publish_bundle(&acme, "own", "com.acme.shop.db:2.0").exits(1).says("is a contract");
}

fn a_guest_cannot_undo_the_owners_yank(engine: Engine) {
    let (registry, acme, maker) = shop(engine);
    publish_bundle(&maker, "guest", "com.acme.shop.db:1.0").ok();
    for line in ["yank com.acme.shop.db:1.0", "yank com.acme.shop.db:1.0 --undo"] {
        maker.sh(line).ok();
    }
    acme.sh("yank com.acme.shop.db:1.0").ok();
    maker.sh("yank com.acme.shop.db:1.0").ok();
    maker.sh("yank com.acme.shop.db:1.0 --undo").exits(1).says("acme did that");
    publish_bundle(&maker, "guest", "com.acme.shop.db:1.1").exits(1).says("does not own");
    assert_eq!(closure(&registry, CONTRACT), [CONTRACT]);
    registry.admin().sh("admin remove com.acme.shop.db:1.0").ok();
    maker.sh("publish guest").exits(1).says("does not own");
}

fn a_new_owner_can_yank_the_former_owners_bundle(engine: Engine) {
    let (registry, acme, maker) = shop(engine);
    registry.admin().sh("admin grant acme --prefix org.acme").ok();
    publish_bundle(&acme, "old", "org.acme.shop:1.0").ok();
    maker.sh("yank org.acme.shop:1.0").exits(1).says("does not own");
    let buyer = registry.publisher("buyer", "--prefix com.acme.shop");
    buyer.sh("yank org.acme.shop:1.0").ok();
    publish_bundle(&buyer, "new", "com.acme.shop.db:1.0").ok();
    acme.sh("yank org.acme.shop:1.0 --undo").exits(1).says("overlaps");
}

fn a_longer_grant_takes_a_name_from_the_contracts_owner(engine: Engine) {
    let (registry, acme, _) = shop(engine);
    publish_bundle(&acme, "own", "com.acme.shop.db:1.0").ok();
    let team = registry.publisher("team", "--prefix com.acme.shop.db");
    team.profile("db", "com.acme.shop.db:2.0", SHOP)
        .sh("publish db")
        .ok()
        .says("com.acme.shop.db:1.0");
    team.profile("db", "com.acme.shop.db:2.1", SHOP)
        .sh("publish db")
        .ok()
        .omits("com.acme.shop.db:1.0");
}

fn others_bundles_never_fill_the_owners_room(engine: Engine) {
    let (mut registry, acme, maker) = shop(engine);
    registry.restart(&["--max-model", "16MiB", "--cache-size", "16MiB"]);
    let publish = |user: &User, id: &str| {
        let location = format!("https://example.com/{}", "a".repeat(1 << 20));
        let body = format!(
            "metadata: {{toscapkg.processor: db}}\nimports: [{{profile: '{CONTRACT}'}}]\nimplementations:\n  node_types:\n    Store: {{interfaces: {{Standard: {{operations: {{create: '{location}'}}}}}}}}\n"
        );
        user.profile("long", id, &body).sh("publish long")
    };
    publish(&maker, "io.maker.shop:1.0").ok();
    publish(&maker, "io.maker.shop:1.1").ok();
    publish(&maker, "io.maker.shop:1.2").exits(1).says("would pass the limit");
    publish(&acme, "com.acme.shop.db:1.0").ok();
}

fn the_owners_bundle_displaces_one_that_came_first(engine: Engine) {
    let (registry, acme, maker) = shop(engine);
    publish_bundle(&maker, "makers", "io.maker.shop:1.0").ok();
    assert_eq!(closure(&registry, CONTRACT), [CONTRACT, "io.maker.shop:1.0"]);
    publish_bundle(&acme, "own", "com.acme.shop.db:1.0").ok();
    assert_eq!(closure(&registry, CONTRACT), [CONTRACT, "com.acme.shop.db:1.0"]);
    registry.get("/import/db/com.acme.shop/1.0/profile.yaml").says("own.sh").omits("makers.sh");
    acme.sh("yank com.acme.shop.db:1.0").ok();
    assert_eq!(closure(&registry, CONTRACT), [CONTRACT, "io.maker.shop:1.0"]);
    acme.sh("yank com.acme.shop.db:1.0 --undo").ok();
}

fn a_mirror_takes_no_name_in_a_local_prefix(engine: Engine) {
    let ((registry, ..), source) = (shop(engine), Registry::start(Engine::Sqlite));
    let mirror = |name| registry.admin().sh(&format!("mirror {name} --from {}", source.url));
    for id in ["com.acme.till:9.0", "org.later.till:9.0"] {
        Upload::small(id).send(&source).is(201);
    }
    mirror("com.acme.till").exits(1).says("owned here by acme");
    registry.get("/packages/com.acme.till/9.0.csar").is(404);

    // A prefix that is granted afterwards takes its names back.
    mirror("org.later.till").ok();
    let later = registry.publisher("later", "--prefix org.later");
    later.profile("till", "org.later.till:1.0", SHOP).sh("publish till").ok();
    mirror("org.later.till").ok();
    let latest = registry.get("/api/v1/profiles/org.later.till").json();
    assert_eq!(latest["latest"], "1.0");
}

fn an_import_url_links_the_bundle_that_was_named(engine: Engine) {
    let (registry, acme, _) = shop(engine);
    publish_bundle(&acme, "own", "com.acme.shop.db:1.0").ok();
    let other = registry.publisher("other", "--prefix org.other");
    publish_bundle(&other, "theirs", "org.other.shop:2.0").ok();
    acme.profile("top", "com.acme.top:1.0", &format!("imports: [{{profile: '{CONTRACT}'}}]"));
    acme.sh("publish top").ok();

    let resolved =
        registry.get("/api/v1/resolve?profile=com.acme.top&processor=db&bundle=org.other.shop");
    let packages = &resolved.json()["packages"];
    assert_eq!(ids(packages), [CONTRACT, "com.acme.top:1.0", "org.other.shop:2.0"]);
    let [contract, top] = [0, 1].map(|at| packages[at]["import_url"].as_str().unwrap());
    registry.get(top).is(200).says(contract);
    let linked = registry.get(contract).is(200).omits("own.sh").text();
    let script = regex::Regex::new(r"http://\S+theirs\.sh").unwrap().find(&linked).unwrap();
    registry.get(script.as_str()).is(200).says("echo org.other.shop:2.0");
    registry.get("/flat/db~org.other.shop~2.0/com.acme.top/1.0.yaml").is(200).says("theirs.sh");
    registry.get("/import/db~org.other.shop/com.acme.top/1.0/profile.yaml").is(404);
}

fn a_path_that_windows_cannot_create_is_refused(engine: Engine) {
    let registry = Registry::start(engine);
    for path in ["scripts/aux.sh", "what?.md", "notes."] {
        Upload::with_files("shop:1.0", "", &[(path, b"")]).send(&registry).is(422).says("Windows");
    }
}
