//! The pages of services, and of the types that they substitute for.

use crate::support::crawl::{assert_shows, crawl_registry};
use crate::support::shelf::{HERD, farm_registry};
use crate::support::{Engine, on_both};

on_both!(a_service_shows_its_parameters_and_topology);

fn a_service_shows_its_parameters_and_topology(engine: Engine) {
    let (registry, admin) = farm_registry(engine);
    admin.write("herd/main.yaml", HERD).sh("publish herd --name org.farm.herd --version 1.0").ok();
    let page =
        registry.get("/profiles/org.farm.herd").is(200).says("<title>containment</title>").text();
    let texts = [
        "toscapkg pull org.farm.herd:1.0",
        "It can substitute for a node of the type Animal org.farm.base:1.0",
        "cow.home → barn Within org.farm.base:1.0 containment",
        "size Acres required How large the barn is.",
        "Outputs paint",
    ];
    assert_shows(&page, &texts);
    let animal = || registry.get("/profiles/org.farm.base/1.0/node_types/Animal");
    assert_shows(&animal().text(), &["Templates that can substitute for it org.farm.herd:1.0"]);
    crawl_registry(&registry.url);
    admin.sh("yank org.farm.herd:1.0").ok();
    animal().omits("org.farm.herd");
}
