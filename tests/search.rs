//! Search, through the API and the command line.

mod agreement;

use tosca::path::url_encode_segment;

use crate::support::shelf::{BASE, farm_registry, write_odd};
use crate::support::{Engine, Registry, on_both};

on_both!(
    names_rank_before_descriptions,
    every_word_must_match,
    no_character_is_special,
    only_the_latest_version_is_found,
    pages_hold_each_result_once,
    the_command_prints_results,
);

fn names(registry: &Registry, query: &str, more: &str) -> Vec<String> {
    let found = registry
        .get(&format!("/api/v1/search?q={}{more}", url_encode_segment(query)))
        .is(200)
        .json();
    found["results"]
        .as_array()
        .unwrap()
        .iter()
        .map(|hit| hit["name"].as_str().unwrap().to_owned())
        .collect()
}

fn with_types(engine: Engine, types: &str) -> Registry {
    let registry = Registry::start(engine);
    let header = "tosca_definitions_version: tosca_2_0\nprofile: org.cloud:1.0\n";
    registry
        .admin()
        .write("cloud/profile.yaml", format!("{header}{types}"))
        .sh("publish cloud")
        .ok();
    registry
}

fn names_rank_before_descriptions(engine: Engine) {
    let registry = with_types(
        engine,
        "node_types:\n  Agent: {description: Deploys things.}\n  AutoDeployer: {}\n  Deployment: {}\n  Redeploy: {}\n\
         data_types:\n  DeploymentSpec: {}\n  deploy: {}\n",
    );
    assert_eq!(
        names(&registry, "Deploy", ""),
        ["deploy", "Deployment", "DeploymentSpec", "AutoDeployer", "Agent"]
    );
    assert_eq!(names(&registry, "deploy", "&kind=data_types"), ["deploy", "DeploymentSpec"]);
    assert_eq!(names(&registry, "cloud", "&kind=profiles"), ["org.cloud"]);
    let hit = &registry.get("/api/v1/search?q=agent").json()["results"][0];
    registry.get(hit["url"].as_str().unwrap()).is(200).says("Deploys things.");
    registry.get("/api/v1/search?q=deploy&kind=nonsense").is(400).says("node_types");
}

fn every_word_must_match(engine: Engine) {
    let (registry, _) = farm_registry(engine);
    for query in [
        "milking parlour",
        "parlour milk",
        "cows twice a day",
        "dairy:MilkingParlour",
        "org.farm.dairy cows",
    ] {
        assert_eq!(names(&registry, query, ""), ["MilkingParlour"], "{query}");
    }
    assert_eq!(names(&registry, "org.farm.base:2.0", "")[0], "org.farm.base");
    assert!(names(&registry, "cows roof", "").is_empty());
    assert!(names(&registry, "cows twice", "&kind=functions").is_empty());
}

fn no_character_is_special(engine: Engine) {
    let (registry, admin) = farm_registry(engine);
    write_odd(&admin);
    admin.sh("publish odd").ok();
    for query in
        ["", "%", "_", "*", "\0", "'", "\"", "\\", "Sil_", "%ilo", "' OR 'q'='q", &"x".repeat(5000)]
    {
        let expected: &[&str] = if query == "Sil_" { &["Silo"] } else { &[] };
        assert_eq!(names(&registry, query, ""), expected, "{query}");
    }
    for (query, name) in [
        ("x.y:z", "x.y:z"),
        ("50%", "50% <b>off</b>?"),
        ("GRÖ", "Größe"),
        ("case", "case"),
        ("Case", "Case"),
    ] {
        assert_eq!(names(&registry, query, "")[0], name);
    }
}

fn only_the_latest_version_is_found(engine: Engine) {
    let (registry, admin) = farm_registry(engine);
    let found = || ["Windmill", "Silo", "Building"].map(|name| names(&registry, name, "").len());
    assert_eq!(found(), [0, 1, 1]);
    admin.write("fix/profile.yaml", BASE.replace("base:1.0", "base:1.1")).sh("publish fix").ok();
    assert_eq!(found(), [0, 1, 1]);
    admin.sh("yank org.farm.base:2.0").ok();
    assert_eq!(found(), [1, 0, 1]);
    admin.sh("yank org.farm.base:1.1").ok();
    admin.sh("yank org.farm.base:1.0").ok();
    assert_eq!(found(), [0, 0, 0]);
    admin.sh("yank org.farm.base:2.0 --undo").ok();
    assert_eq!(found(), [0, 1, 1]);
}

fn pages_hold_each_result_once(engine: Engine) {
    let types = (0..45).map(|number| {
        let name = if number < 30 { "DiskOfDisk" } else { "Drive" };
        format!("  {name}{number}: {{description: A fast disk for disks.}}\n")
    });
    let registry = with_types(engine, &format!("node_types:\n{}", types.collect::<String>()));
    for query in ["disk", "fast disk"] {
        let pages = [1, 2, 3].map(|page| names(&registry, query, &format!("&page={page}")));
        assert_eq!(pages.each_ref().map(Vec::len), [20, 20, 5]);
        assert_eq!(pages.concat().iter().collect::<std::collections::BTreeSet<_>>().len(), 45);
    }
    registry.get("/search?q=disk&page=2").says("rel=\"next\"").says("rel=\"prev\"");
    registry.get("/search?q=disk&page=3").omits("rel=\"next\"");
    registry.get("/api/v1/search?q=disk&page=0").is(400);
}

fn the_command_prints_results(engine: Engine) {
    let (registry, _) = farm_registry(engine);
    let visitor = registry.visitor();
    visitor
        .sh("search milking cows")
        .ok()
        .says("MilkingParlour  node type  org.farm.dairy:1.0  Where cows");
    assert_eq!(
        visitor.sh("search w --kind function --format json").ok().json()["results"][0]["name"],
        "weigh"
    );
    visitor.sh("search unicorn").ok().says("Nothing matches");
    visitor.sh("search cows --kind nonsense").exits(2);
}
