//! Working from the API's page, and from the pages of a private registry.

use regex::Regex;

use super::origin::{Origin, from_everywhere};
use super::shows;
use crate::support::crawl::{assert_shows, visible};
use crate::support::shelf::{BASE, farm_registry, write_farm};
use crate::support::{Engine, Registry, example, on_both};

from_everywhere!(lists_take_any_namespace_and_name_a_bad_page,);

on_both!(
    the_examples_of_reads_work,
    latest_stands_for_a_version_and_follows_it,
    a_private_registry_says_how_to_use_a_token,
);

fn the_examples_of_reads_work(engine: Engine) {
    let registry = Registry::start(engine);
    registry.admin().run(&["publish", &example("")]).ok();
    let page = visible(&registry.get("/api").text());
    let reads = Regex::new(r"curl (?:-O )?'(http[^']+)'").unwrap();
    let urls = reads.captures_iter(&page).map(|found| found[1].to_owned());
    let urls = Vec::from_iter(urls.filter(|url| !url.contains(char::is_uppercase)));
    for url in &urls {
        let allowed = if url.ends_with("/metrics") { None } else { Some("*") };
        let answer = registry.get(url).is(200);
        assert_eq!(
            answer.headers.get("access-control-allow-origin").map(|own| own.to_str().unwrap()),
            allowed
        );
    }
    assert!(urls.len() >= 10, "{urls:?}");
    for (method, status) in [("GET", 204), ("PUT", 405)] {
        let asked = [("access-control-request-method", method)];
        let answer = registry.request("OPTIONS", "/api/v1/search", &asked, &[]).is(status);
        assert_eq!(answer.header("access-control-allow-origin") == "*", method == "GET");
    }
    shows(
        &registry,
        "/api",
        &[&format!("Base URL {}", registry.url), "cannot-link 422", "map<map<MemberRecord>>"],
    );
}

fn latest_stands_for_a_version_and_follows_it(engine: Engine) {
    let (registry, admin) = farm_registry(engine);
    let paths = [
        "/packages/org.farm.base/V.csar",
        "/import/portable/org.farm.base/V/profile.yaml",
        "/flat/portable/org.farm.base/V.yaml",
        "/api/v1/profiles/org.farm.base/V",
        "/api/v1/profiles/org.farm.base/V/node_types/Building",
        "/profiles/org.farm.base/V/raw/profile.yaml",
    ];
    let is_as = |version: &str| {
        for path in paths {
            let latest = registry.get(&path.replace('V', "latest")).is(200);
            assert_eq!(latest.header("cache-control"), "no-cache", "{path}");
            assert!(latest.body == registry.get(&path.replace('V', version)).body, "{path}");
        }
    };
    is_as("2.0");
    let resolved = registry.get("/api/v1/resolve?profile=org.farm.base:latest").is(200).json();
    assert_eq!(resolved["packages"][0]["version"], "2.0");
    let which = |version: &str| {
        registry
            .get(&format!("/api/v1/which?reference=org.farm.base:{version}/weigh(string)"))
            .is(200)
            .body
    };
    assert_eq!(which("latest"), which("2.0"));
    for path in ["changes/latest", "changes?since=latest"] {
        let answer = registry.get(&format!("/profiles/org.farm.base/1.0/{path}")).is(303);
        assert!(answer.header("location").ends_with("/1.0/changes/2.0"));
    }
    admin.write("next/profile.yaml", BASE.replace("base:1.0", "base:3.0")).sh("publish next").ok();
    is_as("3.0");
}

fn a_private_registry_says_how_to_use_a_token(engine: Engine) {
    let registry = Registry::start_as(engine.operator(), &["--private"]);
    let admin = registry.admin();
    write_farm(&admin);
    admin.sh("publish farm").ok();
    let token = registry.token("admin --access read");
    for path in ["/", "/profiles/org.farm.base", "/api"] {
        let answer = registry.get(&format!("/t/{token}{path}")).is(200);
        assert!(!visible(&answer.text()).contains(&token), "{path}");
        assert!(!answer.headers.contains_key("access-control-allow-origin"));
    }
    let overview = registry.get(&format!("/t/{token}/profiles/org.farm.base")).text();
    let url = format!("{}/t/TOKEN/import/portable/org.farm.base/2.0/profile.yaml", registry.url);
    assert_shows(&overview, &[&url, "put a read token in place of TOKEN"]);
    registry.get(&url.replace("TOKEN", &token)).is(200);
    registry.get("/static/site.css").is(200);
    let limited = registry.token("admin --access read --prefix org.farm");
    for (token, status) in [("wrong", 401), (limited.as_str(), 403)] {
        let answer =
            registry.request("GET", &format!("/t/{token}/"), &[("accept", "text/html")], &[]);
        assert_shows(&answer.is(status).omits(token).text(), &["Not allowed", "/t/TOKEN/"]);
    }
}

fn lists_take_any_namespace_and_name_a_bad_page(origin: Origin) {
    let (registry, _) = origin.farm();
    for (namespace, count) in [("org", 3), ("org.farm.base", 2), ("or", 0), ("o_g", 0)] {
        shows(
            &registry,
            &format!("/profiles?namespace={namespace}"),
            &[&format!("{namespace} {count}")],
        );
    }
    for path in ["/profiles?page=0", "/search?q=a&page=x"] {
        assert_shows(
            &registry.get(path).is(400).omits("deserial").text(),
            &["page is a number from 1 on"],
        );
    }
}
