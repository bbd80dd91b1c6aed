//! A release's state shows wherever it is named, and its neighbours are the right ones.

use super::origin::{Origin, from_everywhere};
use super::shows;
use crate::support::shelf::{BASE, DAIRY, farm_registry, write_farm};
use crate::support::{Engine, Registry, on_both};

from_everywhere!(a_deprecated_release_is_marked_wherever_it_is_named,);

on_both!(
    nothing_recommends_a_compromised_release,
    a_backport_hides_no_dependent,
    what_changed_has_the_base_that_publish_had,
    a_version_that_came_first_is_compared_too,
    a_mirrored_release_has_the_same_pages,
);

fn a_deprecated_release_is_marked_wherever_it_is_named(origin: Origin) {
    let (registry, admin) = origin.farm();
    for id in ["org.farm.base:1.0", "org.farm.base:2.0", "org.farm.dairy:1.0"] {
        admin.run(&["deprecate", id, "--message", "Sold."]).ok();
    }
    let base = "/profiles/org.farm.base/1.0";
    let imported = [
        "It depends on org.farm.base:1.0 deprecated: Sold.",
        "Depends on org.farm.base:1.0 deprecated",
    ];
    shows(&registry, "/profiles/org.farm.dairy", &imported);
    registry.get("/profiles/org.farm.dairy").says(">1.0, deprecated</tspan>");
    registry
        .get(&format!("{base}/node_types/Building"))
        .says(">org.farm.dairy, deprecated</tspan>");
    shows(&registry, base, &["The latest is 2.0. deprecated", "2.0 deprecated 1.0 deprecated"]);
    shows(&registry, &format!("{base}/dependents"), &["org.farm.dairy:1.0 deprecated"]);
    shows(
        &registry,
        &format!("{base}/node_types/Building"),
        &["MilkingParlour org.farm.dairy:1.0 deprecated"],
    );
    shows(&registry, "/search?q=milking", &["MilkingParlour node type deprecated"]);
    assert_eq!(registry.get("/api/v1/search?q=milking").json()["results"][0]["deprecated"], true);
    registry.get("/").omits("imports");
}

fn nothing_recommends_a_compromised_release(engine: Engine) {
    let (registry, _) = farm_registry(engine);
    let stranger = registry.publisher("stranger", "--prefix net.stranger");
    stranger.write("dairy/profile.yaml", DAIRY.replace("org.farm.dairy", "net.stranger.dairy"));
    stranger.sh("publish dairy").ok();
    shows(&registry, "/", &["profile: net.stranger.dairy:1.0"]);
    let signer = registry.get("/api/v1/profiles/net.stranger.dairy/1.0").json()["signer"].clone();
    stranger.run(&["key", "revoke", signer.as_str().unwrap(), "--compromised"]).ok();
    for path in [
        "/",
        "/profiles/net.stranger.dairy",
        "/profiles/net.stranger.dairy/1.0/node_types/MilkingParlour",
    ] {
        let text = crate::support::crawl::visible(&registry.get(path).is(200).text());
        assert!(
            !text.contains("profile: net.stranger") && !text.contains("link net.stranger"),
            "{text}"
        );
    }
    shows(
        &registry,
        "/profiles/org.farm.base/1.0/dependents",
        &["net.stranger.dairy:1.0 compromised key"],
    );
    shows(&registry, "/search?q=stranger", &["compromised key"]);
}

fn a_backport_hides_no_dependent(engine: Engine) {
    let (registry, admin) = farm_registry(engine);
    for version in ["1.1", "1.0.1"] {
        let text = DAIRY.replace("dairy:1.0", &format!("dairy:{version}"));
        admin.write("next/profile.yaml", text).sh("publish next").ok();
    }
    let dependents = "org.farm.base.tractor:1.0 bundle org.farm.dairy:1.1";
    shows(&registry, "/profiles/org.farm.base/1.0/dependents", &[dependents]);
}

fn what_changed_has_the_base_that_publish_had(engine: Engine) {
    let (registry, admin) = farm_registry(engine);
    let publish = |version: &str, last_type: &str| {
        let text =
            BASE.replace("base:1.0", &format!("base:{version}")).replace("Windmill", last_type);
        admin.write("next/profile.yaml", text).sh("publish next --allow-breaking").ok();
    };
    publish("2.1.0-rc.1", "Pump");
    publish("2.1", "Pump");
    publish("2.2", "Pump");
    let page = crate::support::crawl::visible(
        &registry.get("/profiles/org.farm.base/2.2/versions").text(),
    );
    let rows = regex::Regex::new(r"(\S+)( breaking)? \S+ admin What changed since (\S+)").unwrap();
    let rows = Vec::from_iter(
        rows.captures_iter(&page)
            .map(|row| format!("{} {} {}", &row[1], row.get(2).is_some(), &row[3])),
    );
    assert_eq!(
        rows,
        ["2.2 false 2.1", "2.1 true 2.0", "2.1.0-rc.1 true 2.0", "2.0 true 1.0"],
        "{page}"
    );
}

fn a_version_that_came_first_is_compared_too(engine: Engine) {
    let registry = Registry::start(engine);
    let admin = registry.admin();
    admin.profile("new", "org.late:1.1", "node_types: {B: {}}").sh("publish new").ok();
    admin.profile("old", "org.late:1.0", "node_types: {A: {}}").sh("publish old").ok();
    shows(
        &registry,
        "/profiles/org.late/1.1/versions",
        &["1.1 breaking", "What changed since 1.0"],
    );
}

fn a_mirrored_release_has_the_same_pages(engine: Engine) {
    let (source, mirror) = (Registry::start(Engine::Sqlite), Registry::start(engine));
    let admin = source.admin();
    write_farm(&admin);
    admin.sh("publish farm").ok();
    mirror
        .admin()
        .sh(&format!(
            "mirror org.farm.dairy org.farm.base:2.0 --from {} --to {}",
            source.url, mirror.url
        ))
        .ok();
    for page in [
        "org.farm.base/1.0/portability",
        "org.farm.base/1.0/node_types/Building",
        "org.farm.base/2.0/changes/1.0",
    ] {
        let [there, here] =
            [&source, &mirror].map(|each| each.get(&format!("/profiles/{page}")).is(200).text());
        assert_eq!(here, there, "{page}");
    }
    shows(&mirror, "/profiles/org.farm.dairy", &["on another registry"]);
    crate::support::crawl::crawl_registry(&mirror.url);
}
