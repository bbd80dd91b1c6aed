//! A definition's page says what a template must write, and what the contract's cases are.

use crate::support::User;
use crate::support::crawl::{assert_shows, crawl_folder};
use crate::support::shelf::{farm_registry, write_farm};

const PODS: &str = "\
imports: [{profile: 'org.base:1.0', namespace: base}]
data_types:
  Meta:
    properties:
      labels: {type: map, entry_schema: string, required: false}
      zone: {type: string, default: north}
  Port: {derived_from: integer, validation: {$less_than: [$value, 65536]}}
relationship_types: {RunsOn: {}}
node_types:
  Resource:
    properties: {metadata: {type: Meta}}
    requirements:
    - cluster: {capability: base:Host, node: base:Cluster, relationship: RunsOn}
  Pod:
    derived_from: Resource
    properties:
      metadata: {properties: {labels: {required: true}}}
functions:
  slug: {signatures: [{arguments: [string], result: string, implementation: slug.py}]}
";

const CASES: &str = "\
functions:
  slug:
  - {arguments: ['<b>, World'], result: b-world}
  - {arguments: [''], fails: true}
data_types:
  Port: {valid: [0], invalid: [65536]}
";

#[test]
fn pages_show_fields_faults_and_cases() {
    let user = User::new();
    user.profile("pods", "org.pods:1.0", PODS)
        .write("pods/slug.py", "")
        .write("pods/toscapkg-tests.yaml", CASES);
    user.profile("base", "org.base:1.0", "");
    user.sh("doc pods -I base --processor acme --out site").ok();
    crawl_folder(&user.path("site"));
    let page = |path: &str| user.read(&format!("site/profiles/org.pods/1.0/{path}.html"));
    let fields =
        ["labels map<string> required refined by Pod", "zone string required, has a default north"];
    assert_shows(&page("node_types/Pod"), &fields);
    assert_shows(&page("node_types/Resource"), &["labels map<string> optional"]);
    assert_shows(
        &page("node_types/Pod"),
        &["It names what nothing defines: base:Cluster.", "node base:Cluster not defined"],
    );
    assert_shows(&page("relationship_types/RunsOn"), &["no declared kind"]);
    assert_shows(
        &page("functions/slug"),
        &["$slug: [\"<b>, World\"] → b-world", "$slug: [\"\"] fails"],
    );
    assert_shows(&page("data_types/Port"), &["0 is valid 65536 is invalid"]);
    assert!(page("source/profile.yaml").contains("node_types/Pod.html\" class=\"name\">Pod</a>"));
    user.sh("split pods -I base --processor acme --out halves").ok();
    assert_eq!(user.read("halves/contract/toscapkg-tests.yaml"), CASES);
    assert!(!user.path("halves/bundle/toscapkg-tests.yaml").exists());
}

#[test]
fn the_version_menu_keeps_the_type() {
    let user = User::new();
    write_farm(&user);
    user.sh("doc farm --out site").ok();
    let page = |name| user.read(&format!("site/profiles/org.farm.base/1.0/node_types/{name}.html"));
    assert!(page("Building").contains("org.farm.base/2.0/node_types/Building.html"));
    assert!(page("Windmill").contains("org.farm.base/2.0/index.html"));
}

#[test]
fn a_published_release_is_documented_by_its_name() {
    let (registry, _) = farm_registry(crate::support::Engine::Sqlite);
    let user = registry.visitor();
    user.sh("doc org.farm.dairy:1.0 --out site").ok().says("Documented 2 releases");
    crawl_folder(&user.path("site"));
    user.sh("doc org.farm.dairy:7.0 --out site").exits(1).says("7.0");
}
