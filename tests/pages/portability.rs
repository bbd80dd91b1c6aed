//! What the pages say of each processor is what `link` does.

use std::collections::BTreeSet;

use regex::Regex;
use serde_json::json;

use crate::support::crawl::{assert_shows, visible};
use crate::support::profiles::ids;
use crate::support::{Engine, Registry, User, corpus, on_both};

on_both!(every_verdict_is_the_linkers, a_compromised_bundle_does_not_link);

/// For each column of a release's matrix: the options that link it, and whether the page says that works.
fn claims(registry: &Registry, id: &str) -> Vec<(String, bool)> {
    let page =
        registry.get(&format!("/profiles/{}/portability", id.replace(':', "/"))).is(200).text();
    let verdict =
        Regex::new(r#"(?s)<li class="\w+">\s*<div><strong>(.*?)</strong>(.*?)</li>"#).unwrap();
    let named = Regex::new("third party: ([^<]+)").unwrap();
    let mut named = named.captures_iter(&page);
    let claim = |found: regex::Captures| {
        let bundle = found[2].contains("third party").then(|| named.next().unwrap()[1].to_owned());
        let bundle = bundle.map(|name| format!(" --bundle {name}")).unwrap_or_default();
        (format!("--processor {}{bundle}", &found[1]), found[2].contains(">links<"))
    };
    verdict.captures_iter(&page).map(claim).collect()
}

/// Links `id` in every way that its pages speak of, and for the other `processors`. Gives how many failed.
fn hold_against_link(registry: &Registry, id: &str, processors: &[&str]) -> usize {
    let (user, path) = (registry.visitor(), format!("/profiles/{}", id.replace(':', "/")));
    let mut claims = claims(registry, id);
    let page = registry.get(&format!("{path}/portability")).text();
    let others_link = !page.contains("It links for no other processor");
    for options in processors.iter().map(|processor| format!("--processor {processor}")) {
        if claims.iter().all(|(own, _)| *own != options) {
            claims.push((options, others_link));
        }
    }
    for (number, (options, links)) in claims.iter().enumerate() {
        user.sh(&format!("link {id} {options} --out out{number}")).exits(i32::from(!links));
    }
    offers_work(registry, &user, &path);
    claims.iter().filter(|(_, links)| !links).count()
}

fn offers_work(registry: &Registry, user: &User, path: &str) {
    let overview = registry.get(path).is(200).text();
    let usages =
        overview.split_once("id=\"use\"").unwrap().1.split("id=\"readme\"").next().unwrap();
    let usages = visible(usages);
    for command in Regex::new("toscapkg (link .*? --registry \\S+)").unwrap().captures_iter(&usages)
    {
        user.sh(&command[1]).ok();
    }
    for url in Regex::new(r"http\S+/import/[^\s\x22]+").unwrap().find_iter(&usages) {
        registry.get(url.as_str()).is(200);
    }
}

const BASE: &str = "\
metadata:
  toscapkg.unbound: [node_types/Host/interfaces/Standard/operations/create]
interface_types:
  Standard: {operations: {create: {}}}
node_types:
  Host: {interfaces: {Standard: {type: Standard}}}
  Disk: {interfaces: {Standard: {type: Standard}}}
";

/// `org.app` has no code of its own. `whole` binds all of its import, and `half` one type of the two.
fn publish(engine: Engine) -> (Registry, User) {
    let registry = Registry::start(engine);
    let admin = registry.admin();
    let derived =
        "imports: [{profile: 'org.base:1.0'}]\nnode_types: {Server: {derived_from: Host}}\n";
    admin.profile("base", "org.base:1.0", BASE).profile("app", "org.app:1.0", derived);
    admin.bundle("whole", "org.base.whole:1.0", "whole", "org.base:1.0", &["Host", "Disk"]);
    admin.bundle("half", "org.base.half:1.0", "half", "org.base:1.0", &["Host"]);
    admin.sh("publish base app whole half").ok();
    (registry, admin)
}

fn every_verdict_is_the_linkers(engine: Engine) {
    let (registry, _) = publish(engine);
    let stranger = registry.publisher("stranger", "--prefix net.stranger");
    stranger.bundle("rest", "net.stranger.rest:1.0", "half", "org.base:1.0", &["Disk"]);
    stranger.bundle("own", "net.stranger.own:1.0", "own", "org.base:1.0", &["Disk"]);
    stranger.sh("publish rest own").ok();
    let expected = [
        ("--processor half", false),
        ("--processor whole", true),
        ("--processor own --bundle net.stranger.own", false),
        ("--processor half --bundle net.stranger.rest", true),
    ];
    assert_eq!(
        claims(&registry, "org.base:1.0"),
        expected.map(|(own, links)| (own.to_owned(), links))
    );
    assert_eq!(hold_against_link(&registry, "org.base:1.0", &["own"]), 3);
    assert_eq!(hold_against_link(&registry, "org.app:1.0", &["own"]), 2);
    for bundle in ["org.base.whole", "org.base.half", "net.stranger.rest", "net.stranger.own"] {
        offers_work(&registry, &registry.visitor(), &format!("/profiles/{bundle}"));
    }
    let shows = |path: &str, texts| assert_shows(&registry.get(path).text(), texts);
    shows("/profiles/org.app", &["Does not link for half. It lacks 1 operation of org.base:1.0."]);
    shows(
        "/profiles/org.app/1.0/portability",
        &["Disk.Standard.create org.base:1.0 missing bundled"],
    );
    shows("/profiles/org.app/1.0/node_types/Server", &["whole bundled whole.sh"]);
    shows("/profiles/net.stranger.rest", &["--processor half --bundle net.stranger.rest:1.0"]);
}

fn a_compromised_bundle_does_not_link(engine: Engine) {
    let (registry, _) = publish(engine);
    let maker = registry.publisher("maker", "--prefix net.maker --processor made");
    maker.bundle("made", "net.maker.made:1.0", "made", "org.base:1.0", &["Host", "Disk"]);
    maker.sh("publish made").ok();
    assert_eq!(hold_against_link(&registry, "org.app:1.0", &[]), 1);
    let signer = registry.get("/api/v1/profiles/net.maker.made/1.0").json()["signer"].clone();
    maker.run(&["key", "revoke", signer.as_str().unwrap(), "--compromised"]).ok();
    assert_eq!(hold_against_link(&registry, "org.app:1.0", &[]), 2);
    let page = registry.get("/profiles/org.app/1.0/portability").text();
    assert_shows(
        &page,
        &["net.maker.made:1.0 is signed by a compromised key", "compromised bundled"],
    );
}

#[test]
fn the_verdicts_on_the_corpus_are_the_linkers() {
    let (profiles, registry) = (corpus!("community/profiles"), Registry::start(Engine::Sqlite));
    let admin = registry.admin();
    // One community profile has a true fault.
    let arguments = ["publish", &profiles, "--processor", "ubicity", "--format", "json"];
    let published = admin.run(&arguments).exits(1).json();
    // A second processor binds all of one contract that imports others.
    let mut bound = json!({});
    for binding in registry.get("/api/v1/profiles/org.nginx.ubicity/1.0").json()["bindings"]
        .as_array()
        .unwrap()
    {
        let site = binding["site"].as_str().unwrap();
        if site.contains("/operations/") {
            *site.split('/').fold(&mut bound, |inner, key| &mut inner[key]) =
                "builtin://own".into();
        }
    }
    let head = "metadata: {toscapkg.processor: second}\nimports: [{profile: 'org.nginx:1.0'}]";
    admin.profile("second", "org.nginx.second:1.0", &format!("{head}\nimplementations: {bound}\n"));
    admin.sh("publish second").ok();
    let is_contract = |id: &String| !id.contains(".ubicity:");
    let contracts: BTreeSet<String> =
        ids(&published["packages"]).into_iter().filter(is_contract).collect();
    let refused =
        contracts.iter().map(|id| hold_against_link(&registry, id, &["ubicity", "second"]));
    assert!(refused.sum::<usize>() > 5 && contracts.len() > 15);
}

#[test]
fn a_function_is_merely_bound_or_has_passed_its_cases() {
    let registry = Registry::start(Engine::Sqlite);
    let admin = registry.admin();
    let signature =
        "{signatures: [{arguments: [integer], result: integer, implementation: code.py}]}";
    admin.profile(
        "sums",
        "org.sums:1.0",
        &format!("functions:\n  twice: {signature}\n  half: {signature}\n"),
    );
    admin.write(
        "sums/code.py",
        "def twice(args):\n    return 2 * args[0]\n\ndef half(args):\n    return args[0] // 2\n",
    );
    admin.write("sums/toscapkg-tests.yaml", "functions:\n  twice: [{arguments: [2], result: 4}]\n");
    admin.sh("publish sums --processor p").ok();
    let shows =
        |path: &str, texts| assert_shows(&registry.get(&format!("/profiles/{path}")).text(), texts);
    shows(
        "org.sums/1.0/portability",
        &["half(integer) bundled, not tested twice(integer) passed 1 case"],
    );
    shows("org.sums", &["1 of 2 bound signatures passed their cases, by their publisher's word"]);
    shows(
        "org.sums/1.0/functions/twice",
        &["passed 1 case code.py Python by its publisher's word"],
    );
    shows("org.sums.p", &["code.py Python not tested"]);
}
