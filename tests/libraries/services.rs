//! A service template is a package of its own kind.

use super::{META, texts};
use crate::support::profiles::{SHOP, ids, template};
use crate::support::{Engine, Registry, User};

const IMPORT: &str = "imports:\n- profile: acme.shop:1.0\n";

fn write_tree(user: &User) -> &User {
    let store = "service_template:
  node_templates:
    store:
      type: Store
      artifacts:
        stock: {type: Script, file: data/stock.sh}
        image: {type: Script, file: 'nginx:1.25'}
";
    let till = "service_template:\n  node_templates:\n    till: {type: Till}\n";
    let meta = "CSAR-Version: 2.0\nCreated-By: Acme\nEntry-Definitions: main.yaml\n\
                Other-Definitions: till.yaml\n";
    user.profile("tree/shop", "acme.shop:1.0", SHOP)
        .profile("tree/units", "acme.units:1.0", "data_types:\n  Count: {derived_from: integer}\n")
        .bundle("engine", "acme.shop.engine:1.0", "engine", "acme.shop:1.0", &["Store", "Till"])
        .write("tree/town/main.yaml", template(&format!("{IMPORT}{store}")))
        .write(
            "tree/town/till.yaml",
            template(&format!("{IMPORT}- profile: acme.units:1.0\n{till}")),
        )
        .write("tree/town/TOSCA.meta", meta)
        .write("tree/town/toscapkg.toml", "name = 'acme.town'\nversion = '2.0'\n")
        .write("tree/town/data/stock.sh", "echo stock\n")
}

#[test]
fn a_tree_takes_services_only_when_asked() {
    let user = User::new();
    let built = |line: &str| {
        ids(
            &write_tree(&user).sh(&format!("build {line} --out dist --format json")).ok().json()["packages"],
        )
    };
    assert_eq!(built("tree"), ["acme.shop:1.0", "acme.units:1.0"]);
    assert!(built("tree --services").contains(&"acme.town:2.0".to_owned()));
    assert_eq!(built("tree/town -I tree"), ["acme.town:2.0"]);
    assert_eq!(
        built("tree/town/till.yaml -I tree --name acme.till --version 0.1"),
        ["acme.till:0.1"]
    );
    user.sh("build tree/town/till.yaml -I tree --out dist")
        .exits(1)
        .says("`--name` and `--version`");
    std::fs::remove_file(user.path("tree/town/data/stock.sh")).unwrap();
    user.sh("build tree/town -I tree --out dist").exits(1).says("no file `data/stock.sh`");
}

#[test]
fn a_published_service_links_as_its_sources_do() {
    let registry = Registry::start(Engine::Sqlite);
    let admin = registry.admin();
    write_tree(&admin).sh("publish tree engine --services").ok();
    let release = registry.get("/api/v1/profiles/acme.town/2.0").is(200).json();
    assert_eq!(release["kind"], "service");
    assert_eq!(ids(&release["dependencies"]), ["acme.shop:1.0", "acme.units:1.0"]);
    for layout in ["tree", "flat"] {
        let link = |target: &str, out: &str| {
            admin
                .sh(&format!("link {target} --processor engine --layout {layout} --out {out}"))
                .ok();
            let mut files = texts(&admin.path(out));
            files.retain(|path, _| !path.contains("toscapkg"));
            files
        };
        let published = link("acme.town:2.0", "published");
        assert_eq!(published, link("tree/town", "local"));
        assert!(published[META].contains("Other-Definitions: till.yaml"));
        assert!(
            published.contains_key("data/stock.sh")
                && published.contains_key("profiles/acme.shop/1.0/engine.sh")
        );
        assert!(admin.read("published/toscapkg.lock").contains("kind = \"service\""));
    }
    admin.profile("user", "acme.user:1.0", "imports:\n- profile: acme.town:2.0\n");
    admin.sh("publish user").exits(1).says("is a service");
}
