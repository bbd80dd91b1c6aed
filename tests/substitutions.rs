//! `link` of a template that ships substitution templates, under `Other-Definitions`.

use crate::support::User;
use crate::support::profiles::{SHOP, template};

/// An app whose entry imports nothing, and whose `parts/part.yaml` creates a node of `shop`.
fn app(node_type: &str) -> User {
    let user = User::new();
    user.profile("lib/shop", "shop:1.0", SHOP);
    user.bundle("half", "shop.half:1.0", "half", "shop:1.0", &["Store"]);
    user.bundle("full", "shop.full:1.0", "full", "shop:1.0", &["Store", "Till"]);
    user.write("app/types.yaml", template("node_types: {Outlet: {}}\n"));
    let outlet = "outlet: {type: Outlet, directives: [substitute]}";
    let entry =
        format!("imports: [types.yaml]\nservice_template:\n  node_templates: {{{outlet}}}\n");
    user.write("app/service.yaml", template(&entry));
    let part = format!(
        "imports:
- ../types.yaml
- profile: shop:1.0
service_template:
  substitution_mappings: {{node_type: Outlet}}
  node_templates:
    inner:
      type: {node_type}
      artifacts: {{own: {{type: Script, file: part.py}}}}
"
    );
    user.write("app/parts/part.yaml", template(&part)).write("app/parts/part.py", "");
    list(&user, "parts/part.yaml");
    user
}

fn list(user: &User, others: &str) {
    let meta = format!("Entry-Definitions: service.yaml\r\nOther-Definitions: {others}\r\n");
    user.write("app/TOSCA.meta", meta);
}

fn link(layout: &str) -> String {
    format!(
        "link app -I lib -I half -I full --offline --processor half --layout {layout} --out out"
    )
}

#[test]
fn each_layout_holds_all_that_they_need() {
    for layout in ["tree", "flat", "csars"] {
        let user = app("Store");
        user.sh(&link(layout)).ok().says("2 packages");
        assert!(user.read("out/toscapkg.lock").contains("shop.half"));
        user.sh("check --strict --offline out").ok().says("0 errors, 0 warnings");
        if layout == "csars" {
            user.sh("check --offline out/service.csar -I out").ok().says("3 files: 0 errors");
            continue;
        }
        let (path, said) = match layout {
            "tree" => ("parts/part.yaml", "url: ../profiles/shop/1.0/profile.yaml"),
            _ => ("parts-part.yaml", "profiles/shop/1.0/half.sh"),
        };
        let (meta, part) =
            (user.read("out/TOSCA-Metadata/TOSCA.meta"), user.read(&format!("out/{path}")));
        assert!(meta.contains(&format!("Other-Definitions: {path}\n")), "{meta}");
        assert!(part.contains(said) && !part.contains("profile: shop"), "{part}");
        assert!(user.path("out/profiles/shop/1.0/half.sh").exists());
    }
}

#[test]
fn their_faults_and_unbound_operations_stop_the_link() {
    app("Till").sh(&link("tree")).exits(1).says("`Till.Standard.create` of shop:1.0 is unbound");
    app("Typo").sh(&link("tree")).exits(1).says("unknown-type").says("parts/part.yaml");
}

#[test]
fn one_that_is_listed_twice_or_is_the_entry_counts_once() {
    let user = app("Store");
    list(&user, "parts/part.yaml ./parts/part.yaml service.yaml");
    user.sh(&link("flat")).ok();
    let meta = user.read("out/TOSCA-Metadata/TOSCA.meta");
    assert!(meta.ends_with("Other-Definitions: parts-part.yaml\n"), "{meta}");
}

#[test]
fn two_flat_files_never_share_a_name() {
    let user = app("Store");
    user.write("app/parts-part.yaml", user.read("app/service.yaml"));
    list(&user, "parts/part.yaml parts-part.yaml");
    user.sh(&link("flat")).exits(1).says("two files would be written to `parts-part.yaml`");
}

#[test]
fn one_that_is_not_there_is_a_warning_in_check_and_stops_the_link() {
    let user = app("Store");
    list(&user, "parts/gone.yaml");
    user.sh("check app").ok().says("`app/parts/gone.yaml` is under `Other-Definitions`");
    user.sh(&link("tree")).exits(1).says("app/parts/gone.yaml");
}
