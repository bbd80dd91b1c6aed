//! What the first release stored stays usable, though today's checker would refuse it.

use super::{VERSION, archive_texts, template};
use crate::support::storage::Storage;
use crate::support::{Engine, Registry, on_both, repository};

on_both!(a_faulty_library_is_served_linked_and_shown, a_template_stored_as_a_library_is_unchanged);

fn sample_registry(engine: Engine) -> (Storage, Registry) {
    let (storage, export) =
        (Storage::new(engine), repository().join("tests/samples/1-libraries/export"));
    storage.operator().run(&["admin", "import", export.to_str().unwrap()]).ok();
    let registry = storage.serve();
    (storage, registry)
}

fn a_faulty_library_is_served_linked_and_shown(engine: Engine) {
    let (_storage, registry) = sample_registry(engine);
    let user = registry.visitor();
    let files = archive_texts(&registry.get("/packages/org.sample.pumps/1.0.csar").is(200).body);
    user.write("main.yaml", &files["main.yaml"]).sh("check main.yaml").exits(1).says("several");

    let url = format!("{}/import/portable/org.sample.pumps/1.0/main.yaml", registry.url);
    for path in [&url, "/flat/portable/org.sample.pumps/1.0.yaml"] {
        registry.get(path).is(200).says("propertes").says("several").says("1.0/scripts/create.sh");
    }
    for layout in ["tree", "flat", "csars"] {
        user.sh(&format!(
            "link org.sample.pumps:1.0 --processor portable --layout {layout} --out {layout}"
        ))
        .ok();
    }
    assert_eq!(user.read("tree/profiles/org.sample.pumps/1.0/main.yaml"), files["main.yaml"]);
    let service = template(&url, "org.sample.Pump")
        + "      requirements: [{host: server}]\n    server: {type: tosca.nodes.Compute}\n";
    user.write("service.yaml", service)
        .sh("link service.yaml --processor portable --out service")
        .ok();

    let overview = registry.get("/profiles/org.sample.pumps/1.0").is(200).text();
    let link = regex::Regex::new(r#"href="[^"]*?(/profiles/[^"]*org\.sample\.Pump)""#).unwrap();
    registry.get(&link.captures(&overview).unwrap()[1]).is(200).says("stages").says("5 litres");
}

fn a_template_stored_as_a_library_is_unchanged(engine: Engine) {
    let (_storage, registry) = sample_registry(engine);
    let topology =
        "topology_template:\n  node_templates:\n    server: {type: tosca.nodes.Compute}\n";
    let user = registry.admin();
    user.write("plant/plant.yaml", format!("{VERSION}{topology}"));
    user.sh("publish plant --name org.sample.plant --version 1.0").ok().says("unchanged");
    user.sh("link org.sample.plant:1.0 --processor portable --out tree").ok();
    assert!(user.path("tree/profiles/org.sample.plant/1.0/plant.yaml").exists());
}
