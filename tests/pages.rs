//! The registry's pages, over HTTP.

mod access;
#[cfg(target_os = "linux")]
mod diagrams;
mod hosted;
mod normative;
mod origin;
mod portability;
mod services;
mod state;

use serde_json::json;
use tosca::path::url_encode_segment;

use crate::support::crawl::{assert_shows, crawl_registry, visible};
use crate::support::shelf::{
    BASE, DAIRY, ODD_NAMES, assert_inert, farm_registry, write_farm, write_odd,
};
use crate::support::{Engine, Registry, corpus, on_both};
use origin::{Origin, from_everywhere};

from_everywhere!(
    a_profile_shows_how_to_use_it,
    a_type_shows_its_relatives_in_other_profiles,
    the_api_gives_effective_definitions,
    pages_follow_yanks_and_deprecations,
    a_missing_page_suggests_others,
    nothing_that_a_publisher_wrote_runs,
    pictures_link_to_what_they_draw,
);

on_both!(
    an_empty_registry_says_how_to_publish,
    third_party_bundles_are_marked,
    links_stay_under_the_sub_path,
    a_private_registry_shows_pages_only_with_a_token,
    long_lists_are_paged,
    targets_in_other_profiles_are_those_that_check_accepts,
    a_definition_too_large_to_give_whole_is_refused,
    the_published_corpus_has_no_broken_link,
);

#[track_caller]
fn shows(registry: &Registry, path: &str, texts: &[&str]) {
    assert_shows(&registry.get(path).is(200).text(), texts);
}

fn an_empty_registry_says_how_to_publish(engine: Engine) {
    let registry = Registry::start(engine);
    shows(&registry, "/", &["Nothing is published yet", "toscapkg publish", &registry.url]);
    shows(&registry, "/api", &["GET /api/v1/resolve", "GET /api/v1/search", "DefinitionRecord"]);
    crawl_registry(&registry.url);
}

fn a_profile_shows_how_to_use_it(origin: Origin) {
    let (registry, _) = origin.farm();
    let release = registry.get("/api/v1/profiles/org.farm.base/1.0").json();
    let import = format!("{}/import/tractor/org.farm.base/1.0/profile.yaml", registry.url);
    let texts = [
        "profile: org.farm.base:1.0",
        &import,
        "toscapkg link org.farm.base:1.0 --processor tractor",
        "Used by org.farm.base.tractor:1.0 org.farm.dairy:1.0",
        "Incomplete on tractor",
        "The latest is 2.0",
        release["digest"].as_str().unwrap(),
        release["signer"].as_str().unwrap(),
    ];
    shows(&registry, "/profiles/org.farm.base/1.0", &texts);
    registry.get(&import).is(200);
    shows(&registry, "/profiles/org.farm.base", &["profile: org.farm.base:2.0"]);
    shows(
        &registry,
        "/profiles/org.farm.base.tractor",
        &["bundle for tractor", "weigh(string) org.farm.base:1.0 builtin://weigh not tested"],
    );
    let compared = registry.get("/profiles/org.farm.base/2.0/changes?since=1.0").is(303);
    shows(&registry, compared.header("location"), &["1 breaking", "Breaking Windmill"]);
    shows(&registry, "/", &["org.farm 3", "org.farm.dairy 1.0"]);
    crawl_registry(&registry.url);
}

fn a_type_shows_its_relatives_in_other_profiles(origin: Origin) {
    let (registry, admin) = origin.farm();
    let (base, parlour) = ("/profiles/org.farm.base/1.0", "MilkingParlour org.farm.dairy:1.0");
    shows(
        &registry,
        &format!("{base}/node_types/Building"),
        &[&format!("Known subtypes Windmill {parlour}")],
    );
    shows(
        &registry,
        &format!("{base}/node_types/Animal"),
        &[&format!("satisfied by Building, Windmill, {parlour}")],
    );
    shows(
        &registry,
        &format!("{base}/data_types/Acres"),
        &["Used by Building", "{$greater_than: [$value, 0]}"],
    );
    shows(
        &registry,
        &format!("{base}/functions/weigh"),
        &["weigh(string) → float", "tractor built in", "tractor missing"],
    );
    admin.sh("yank org.farm.dairy:1.0").ok();
    registry.get(&format!("{base}/node_types/Building")).omits("MilkingParlour");
}

fn the_api_gives_effective_definitions(origin: Origin) {
    let (registry, _) = origin.farm();
    let dairy = "/api/v1/profiles/org.farm.dairy/1.0";
    let stalled = registry.get(&format!("{dairy}/relationship_types/StalledIn")).is(200).json();
    assert_eq!(stalled["relationship_kind"], "containment");
    assert_eq!(stalled["parents"], json!([{"name": "Within", "profile": "org.farm.base:1.0"}]));
    let parlour = registry.get(&format!("{dairy}/node_types/MilkingParlour")).is(200).json();
    let colour = json!({
        "type": "string", "required": true, "default": "white",
        "defined_by": {"name": "Building", "profile": "org.farm.base:1.0"},
        "refined_by": [{"name": "MilkingParlour", "profile": "org.farm.dairy:1.0"}],
    });
    assert_eq!(parlour["members"]["properties"]["colour"], colour);
    assert_eq!(
        registry.get(&format!("{dairy}/node_types/Barn")).is(404).json()["code"],
        "not-found"
    );
}

fn pages_follow_yanks_and_deprecations(origin: Origin) {
    let (registry, admin) = origin.farm();
    shows(&registry, "/profiles/org.farm.base", &["Silo"]);
    admin.sh("yank org.farm.base:2.0").ok();
    shows(&registry, "/profiles/org.farm.base", &["Windmill"]);
    shows(&registry, "/profiles/org.farm.base/2.0/node_types/Silo", &["This version is yanked"]);
    let silo = visible(&registry.get("/profiles/org.farm.base/2.0/node_types/Silo").text());
    assert!(!silo.contains("profile: org.farm.base"), "{silo}");
    admin.run(&["deprecate", "org.farm.base:1.0", "--message", "Use <b>barns</b>"]).ok();
    shows(&registry, "/profiles/org.farm.base", &["Deprecated. Use <b>barns</b>"]);
}

fn third_party_bundles_are_marked(engine: Engine) {
    let (registry, admin) = farm_registry(engine);
    let neighbour = registry.publisher("neighbour", "--prefix net.neighbour");
    let bundle = admin
        .read("farm/scales/profile.yaml")
        .replace("org.farm.base.tractor", "net.neighbour.scales");
    neighbour
        .write("scales/profile.yaml", bundle.replace("(string)", "(integer)"))
        .sh("publish scales")
        .ok();
    let matrix = ["third party: net.neighbour.scales", "weigh(integer) missing built in"];
    shows(&registry, "/profiles/org.farm.base/1.0/portability", &matrix);
    shows(
        &registry,
        "/profiles/net.neighbour.scales",
        &["A third-party bundle", "--bundle net.neighbour.scales:1.0"],
    );
}

fn a_missing_page_suggests_others(origin: Origin) {
    let (registry, _) = origin.farm();
    for (path, text) in [
        ("/profiles/org.farm.base/1.0/node_types/Bilding", "The node type Building"),
        ("/profiles/org.farm.base/1.0/node_types/Acres", "The data type Acres"),
        ("/profiles/org.farm.base/1.0/node_types-2", "The overview of org.farm.base:1.0"),
        ("/profiles/org.farm.base/1.0/source/%00", "has no file"),
        ("/profiles/org.farm.base/1.0/changes/7.0", "Not found"),
        ("/profiles/org.farm.base/3.0", "org.farm.base:2.0"),
        ("/profiles/org.farm.diary", "org.farm.dairy:1.0"),
        ("/profiles/%00%3Cb%3E/x", "No profile is called"),
        ("/nowhere", "Browse all profiles"),
    ] {
        let answer = registry.get(path).is(404);
        assert!(answer.header("content-type").starts_with("text/html"), "{path}");
        assert_shows(&answer.text(), &[text]);
        assert_inert(&answer.text());
    }
    assert_eq!(registry.get("/api/v1/nowhere").is(404).json()["code"], "not-found");
}

fn nothing_that_a_publisher_wrote_runs(origin: Origin) {
    let (registry, _) = origin.holding(write_odd, "odd");
    crawl_registry(&registry.url).values().for_each(|page| assert_inert(page));
    assert_inert(&registry.get("/search?q=%3Cb%3Eoff%22%3E%3Cscript%3E").is(200).text());
    for name in ODD_NAMES.into_iter().filter(|name| *name != "..") {
        let path = format!("/profiles/org.odd/1.0/node_types/{}", url_encode_segment(name));
        shows(
            &registry,
            &path,
            &[&format!("node type {name} source"), "<script>window.ran = 1</script>"],
        );
        assert_eq!(registry.get(&format!("/api/v1{path}")).is(200).json()["name"], name);
    }
    shows(
        &registry,
        "/profiles/org.odd/1.0/node_types/Twin~3",
        &["The other twin", "defines that name in profile.yaml"],
    );
    registry
        .get("/profiles/org.odd")
        .says("raw/images/dot%20one.png")
        .says("A --&gt; B")
        .omits("pixel.png");
    for (file, media_type) in [("page.html", "text/plain"), ("logo.svg", "image/svg+xml")] {
        let answer = registry.get(&format!("/profiles/org.odd/1.0/raw/{file}")).is(200);
        assert!(answer.header("content-type").starts_with(media_type));
        assert!(answer.header("content-security-policy").contains("sandbox"));
        assert_eq!(answer.header("x-content-type-options"), "nosniff");
    }
}

fn links_stay_under_the_sub_path(engine: Engine) {
    let arguments = ["--public-url", "https://tosca.example.com/registry"];
    let registry = Registry::start_as(engine.operator(), &arguments);
    let admin = registry.admin();
    write_farm(&admin);
    admin.sh("publish farm").ok();
    assert!(crawl_registry(&format!("{}/registry/", registry.url)).len() > 30);
    shows(
        &registry,
        "/registry/profiles/org.farm.base",
        &["https://tosca.example.com/registry/import/portable/"],
    );
}

fn a_private_registry_shows_pages_only_with_a_token(engine: Engine) {
    let registry = Registry::start_as(engine.operator(), &["--private"]);
    let admin = registry.admin();
    write_farm(&admin);
    admin.sh("publish farm").ok();
    let root = format!("/t/{}/", registry.token("admin --access read"));
    let pages = crawl_registry(&format!("{}{root}", registry.url));
    assert!(pages.len() > 30);
    let paths = pages.keys().map(|url| url.path().replacen(&root, "/", 1));
    for path in paths.chain(["/search?q=milk", "/api/v1/search?q=milk"].map(str::to_owned)) {
        registry.get(&path).is(401).omits("farm");
    }
}

fn pictures_link_to_what_they_draw(origin: Origin) {
    let (registry, _) = origin.farm();
    let (base, dairy) = ("/profiles/org.farm.base/1.0", "/profiles/org.farm.dairy/1.0");
    for (page, drawn) in [
        (dairy.to_owned(), base.to_owned()),
        (format!("{base}/node_types/Building"), format!("{dairy}/node_types/MilkingParlour")),
        (format!("{base}/node_types/Animal"), format!("{base}/capability_types/Shelter")),
        (format!("{dairy}/relationships"), format!("{base}/relationship_types/Within")),
    ] {
        registry.get(&page).is(200).says(&format!("<a href=\"{drawn}\"><g"));
    }
    shows(
        &registry,
        &format!("{dairy}/relationships"),
        &["Deleting the target deletes the source"],
    );
}

fn long_lists_are_paged(engine: Engine) {
    let registry = Registry::start(engine);
    let admin = registry.admin();
    let chain = (1..=450).map(|number| {
        let padding = "    # padding\n".repeat(20);
        format!("  Pen{number:03}:\n{padding}    derived_from: Pen{:03}\n    properties: {{p{number}: {{type: string}}}}\n", number - 1)
    });
    let pens = format!("node_types:\n  Pen000: {{}}\n{}", chain.collect::<String>());
    admin.write("farm/base/profile.yaml", BASE.replace("node_types:\n", &pens));
    for number in 0..51 {
        admin.write(
            &format!("farm/{number}/profile.yaml"),
            DAIRY.replace("dairy", &format!("dairy{number:02}")),
        );
    }
    admin.sh("publish farm").ok();
    let base = "/profiles/org.farm.base/1.0";
    registry.get(&format!("{base}/node_types")).says("node_types-2").omits("Pen450");
    registry.get(&format!("{base}/node_types-2")).says("Pen450");
    let deepest =
        registry.get(&format!("{base}/node_types/Pen450")).says("id=\"property.p1\"").text();
    let (_, line) = deepest.split_once("source-2/profile.yaml#").unwrap();
    let line = format!("id=\"{}\"", line.split('"').next().unwrap());
    let source = registry.get(&format!("{base}/source-2/profile.yaml")).text();
    assert!(
        visible(source.split_once(&line).unwrap().1.lines().next().unwrap()).ends_with("Pen450:")
    );
    registry.get("/profiles").says("dairy48").omits("dairy49");
    registry.get("/profiles?namespace=org.farm&page=2").says("dairy50");
    registry.get("/profiles?page=3").is(404);
    shows(&registry, base, &["See all 51"]);
}

fn the_published_corpus_has_no_broken_link(engine: Engine) {
    let profiles = corpus!("community/profiles");
    let registry = Registry::start(engine);
    // One community profile has a true fault.
    registry.admin().run(&["publish", &profiles, "--processor", "ubicity"]).exits(1);
    assert!(crawl_registry(&registry.url).len() > 1000);
    shows(
        &registry,
        "/profiles/io.kubernetes/1.35/node_types/Deployment",
        &["derived from", "WorkloadController"],
    );
    let found = registry.get("/api/v1/search?q=io.kubernetes:1.35/deploy").json();
    assert_eq!(
        (&found["results"][0]["name"], &found["results"][0]["profile"]),
        (&json!("Deployment"), &json!("io.kubernetes"))
    );
}

fn targets_in_other_profiles_are_those_that_check_accepts(engine: Engine) {
    let registry = Registry::start(engine);
    let (admin, base) = (registry.admin(), "imports: [{profile: 'base:1.0'}]\nnode_types:\n");
    let roots =
        "capability_types: {Host: {}}\nrelationship_types: {On: {}}\nnode_types: {Pet: {}}\n";
    admin.profile("all/base", "base:1.0", roots);
    let app = "  App: {requirements: [{host: {capability: Host, relationship: 'On'}}]}\n";
    admin.profile("all/apps", "apps:1.0", &format!("{base}{app}"));
    let hosts = "  Server: {capabilities: {host: Host}}\n  Rack: {derived_from: Server}\n  \
                 Kennel: {capabilities: {host: {type: Host, valid_source_node_types: [Pet]}}}\n";
    admin.profile("all/hosts", "hosts:1.0", &format!("{base}{hosts}")).sh("publish all").ok();
    let (server, rack) = ("Server hosts:1.0", "Rack hosts:1.0");
    let page = registry.get("/profiles/apps/1.0/node_types/App").is(200).omits("Kennel");
    assert_shows(&page.text(), &[&format!("satisfied by {server}, {rack} In a template")]);
    let offered = format!("Offered by {server} {rack} Kennel hosts:1.0");
    shows(&registry, "/profiles/base/1.0/capability_types/Host", &[&offered]);
}

fn a_definition_too_large_to_give_whole_is_refused(engine: Engine) {
    let registry = Registry::start(engine);
    let numbered = |line: &str| (0..200).map(|at| line.replace('N', &at.to_string())).collect();
    let [properties, capabilities]: [String; 2] =
        ["pN: {type: string}, ", "cN: Wide, "].map(numbered);
    let body = format!(
        "capability_types: {{Wide: {{properties: {{{properties}}}}}}}\n\
         node_types: {{Many: {{capabilities: {{{capabilities}}}}}}}\n"
    );
    registry.admin().profile("wide", "wide:1.0", &body).sh("publish wide").ok();
    registry.get("/api/v1/profiles/wide/1.0/node_types/Many").says("limit of 8 MiB");
    let page = registry.get("/profiles/wide/1.0/node_types/Many").is(200).says("no room here");
    assert!(page.text().len() < 5 << 20);
}
