//! `add`, `tree`, `outdated` and `update`.

mod releasing;

use std::time::Duration;

use serde_json::{Value, json};

use crate::support::link::Link;
use crate::support::profiles::{SHOP, template};
use crate::support::{Engine, Registry, User};

const NODES: &str = "service_template:\n  node_templates:\n    one: {type: c:Box}\n";

fn publish(user: &User, id: &str, body: &str) {
    let folder = id.replace(':', "-");
    user.profile(&folder, id, body).sh(&format!("publish {folder}")).ok();
}

/// `core` has 1.0, 1.1, 1.2 and the breaking 2.0. `web` 1.0 and 1.1 import the `core` of their version.
fn shelf() -> (Registry, User) {
    let registry = Registry::start(Engine::Sqlite);
    let admin = registry.admin();
    for (version, types) in [
        ("1.0", "Box: {}, Old: {}"),
        ("1.1", "Box: {}, Old: {}, Lid: {}"),
        ("1.2", "Box: {}, Old: {}, Lid: {}, Tag: {}"),
        ("2.0", "Box: {}"),
    ] {
        publish(&admin, &format!("core:{version}"), &format!("node_types: {{{types}}}\n"));
    }
    for version in ["1.0", "1.1"] {
        let imports = format!("imports: [{{profile: 'core:{version}', namespace: c}}]\n");
        publish(
            &admin,
            &format!("web:{version}"),
            &format!("{imports}node_types: {{Site: {{}}}}\n"),
        );
    }
    (registry, admin)
}

/// With a byte order mark, two kinds of line end, quotes and comments, all of which must stay.
fn service(core: &str, web: &str) -> String {
    let imports = format!(
        "imports:\r\n- profile:  \"core:{core}\"  # core:1.0\r\n  namespace: c\n- {{profile: 'web:{web}', namespace: w}}\n"
    );
    format!("\u{feff}{}", template(&format!("{imports}{NODES}")))
}

#[test]
fn add_writes_one_import() {
    let (registry, _) = shelf();
    let user = registry.visitor();
    let text = |imports| template(&format!("description: Mine  # kept\n{imports}{NODES}"));
    user.write("main.yaml", text(""));
    user.sh("add main.yaml core --namespace c --dry-run").ok();
    assert_eq!(user.read("main.yaml"), text(""));
    assert_eq!(
        user.sh("add main.yaml core:^1 --namespace c --format json").ok().json()["version"],
        "1.2"
    );
    user.sh("add web main.yaml").ok();
    let both = text("imports:\n  - profile: core:1.2\n    namespace: c\n  - profile: web:1.1\n");
    user.sh("add main.yaml web").ok().says("already");
    user.sh("add main.yaml web:1.0").exits(1).says("toscapkg update");
    user.sh("add main.yaml absent").exits(1).says("absent");
    assert_eq!(user.read("main.yaml"), both);
    user.sh("check main.yaml").ok();
}

#[test]
fn add_refuses_names_that_would_clash_and_gives_1_x_a_url() {
    let (registry, admin) = shelf();
    publish(&admin, "other:1.0", "node_types: {Box: {description: Another}}\n");
    let older = |body| format!("tosca_definitions_version: tosca_simple_yaml_1_3\n{body}");
    for (version, types) in [("1.0", "node_types: {A: {}}"), ("1.1", "node_types: {A: {}, B: {}}")]
    {
        admin.write("old/types.yaml", older(types));
        admin.sh(&format!("publish old --name old --version {version}")).ok();
    }
    let user = registry.visitor();
    user.write("main.yaml", template("imports: [{profile: 'core:1.0'}]\n"));
    user.sh("add main.yaml other").exits(1).says("--namespace");
    user.write("old.yaml", older("")).sh("add old.yaml core").exits(1).says("toscapkg upgrade");
    user.sh("add old.yaml old:1.0").ok();
    user.sh("update old.yaml").ok();
    assert!(user.read("old.yaml").contains("/import/portable/old/1.1/types.yaml"));

    admin.sh("upgrade old --out upgraded --name old --version 2.0").ok();
    admin.sh("publish upgraded").ok();
    user.sh("update old.yaml old:2.0").exits(1).says("old:2.0 is TOSCA 2.0");
    user.sh("update old.yaml --breaking").ok().says("old:2.0 is TOSCA 2.0");
    assert!(user.read("old.yaml").contains("/old/1.1/"));
    user.sh("upgrade old.yaml --out new").exits(1).says("move this import with `toscapkg update`");
    user.sh("update new old:2.0").ok();
    user.sh("check --strict new").ok();
}

#[test]
fn a_yank_or_a_second_version_further_down_is_shown() {
    let (registry, admin) = shelf();
    admin.sh("yank core:1.1").ok();
    let user = registry.visitor();
    user.write("main.yaml", template("imports: [{profile: 'core:1.0', namespace: c}]\n"));
    user.sh("add main.yaml web --dry-run")
        .ok()
        .says("with web:1.1, core:1.1 is yanked")
        .says("are both in use");
    user.sh("add main.yaml web:1.0 --dry-run").ok().omits("warning");
    user.sh("add main.yaml core:1.0 --namespace other").exits(1).says("write `namespace`");

    user.write("main.yaml", template("imports: [{profile: 'web:1.1'}]\n"));
    user.sh("tree main.yaml").ok().says("core:1.1 (yanked)  (imported at");
    user.sh("link main.yaml --processor portable --out out --lock toscapkg.lock").ok();
    user.sh("outdated main.yaml").ok().says("1.1 (yanked)").says("toscapkg.lock");
    admin.sh("yank core:1.1 --undo").ok();
    user.sh("outdated main.yaml").ok().says("no newer version");
}

#[test]
fn outdated_says_which_versions_break() {
    let (registry, admin) = shelf();
    admin.sh("yank core:1.1").ok();
    let user = registry.visitor();
    user.write("main.yaml", service("1.0", "1.1"));
    let newer = json!([
        {"version": "1.2", "breaking": false, "impact": "compatible"},
        {"version": "2.0", "breaking": true, "impact": "breaking"},
    ]);
    let expected = json!([
        {"name": "core", "version": "1.0", "yanked": false, "newer": newer, "places": ["main.yaml:3"]},
    ]);
    assert_eq!(user.sh("outdated main.yaml --format json").ok().json()["outdated"], expected);
    user.sh("outdated main.yaml --offline").ok().says("no registry was asked");
    user.write("other.yaml", service("1.0", "1.1"))
        .sh("outdated .")
        .ok()
        .says("main.yaml:3 and 1 more");
}

#[test]
fn update_keeps_the_closure_on_one_version_of_each_profile() {
    let (registry, admin) = shelf();
    let user = registry.visitor();
    user.write("main.yaml", service("1.0", "1.0"));
    user.sh("link main.yaml --processor portable --out out --lock toscapkg.lock").ok();
    user.sh("update main.yaml --dry-run").ok().says("core:1.0 -> core:1.1");
    assert_eq!(user.read("main.yaml"), service("1.0", "1.0"));
    // `core` follows the one that was named, and no further.
    user.sh("update main.yaml web").ok();
    assert_eq!(user.read("main.yaml"), service("1.1", "1.1"));
    user.sh("link main.yaml --processor portable --out out --locked").ok();
    user.sh("update main.yaml").ok().says("core at 1.1");
    assert_eq!(user.read("main.yaml"), service("1.1", "1.1"));

    publish(&admin, "web:2.0", "imports: [{profile: 'core:2.0', namespace: c}]\n");
    user.sh("update main.yaml").ok().says("--breaking");
    assert_eq!(user.read("main.yaml"), service("1.1", "1.1"));
    user.sh("update main.yaml --breaking").ok().says("is breaking");
    assert_eq!(user.read("main.yaml"), service("2.0", "2.0"));
    user.sh("update main.yaml web:1.0").ok().says("no newer versions give");
    user.sh("update main.yaml cor").exits(1).says("did you mean `core`");
    user.sh("update main.yaml core:9.0").exits(1).says("no release");
}

#[test]
fn a_bundle_follows_its_signatures_to_their_new_places() {
    let registry = Registry::start(Engine::Sqlite);
    let user = registry.admin();
    let contract = |types: &[&str]| {
        let each = types.iter().map(|it| format!("    - {{arguments: [{it}], result: string}}\n"));
        format!("functions:\n  show:\n    signatures:\n{}", each.collect::<String>())
    };
    publish(&user, "text:1.0", &contract(&["integer", "string"]));
    publish(&user, "text:2.0", &contract(&["boolean", "string", "integer"]));
    publish(&user, "text:3.0", &contract(&["boolean", "string"]));
    let listed = "metadata: {toscapkg.processor: acme}
implements: text:1.0
functions:
  show:
    signatures:
    - implementation: integer.py  # whole numbers
    - implementation: string.py
";
    let keyed = "metadata: {toscapkg.processor: acme}
imports: [{profile: 'text:1.0'}]
implementations:
  functions:
    show:
      signatures: {(integer): integer.py, (string): string.py}
";
    for (folder, body) in [("listed", listed), ("keyed", keyed)] {
        user.profile(folder, "text.acme:1.0", body);
        user.write(&format!("{folder}/integer.py"), "").write(&format!("{folder}/string.py"), "");
        let before = user.read(&format!("{folder}/profile.yaml"));
        user.sh(&format!("update {folder} text:3.0")).exits(1).says("(integer)");
        assert_eq!(user.read(&format!("{folder}/profile.yaml")), before);
        user.sh(&format!("update {folder}")).ok().says("text:1.0 -> text:2.0");
        user.sh(&format!(
            "link text:2.0 --processor acme --bundle {folder} --layout flat --out {folder}-out"
        ))
        .ok();
        let flat = tosca::yaml::parse(
            user.read(&format!("{folder}-out/profile.yaml")),
            &Default::default(),
            &mut Vec::new(),
        );
        let signatures = ["functions", "show", "signatures"]
            .iter()
            .fold(&flat.root, |it, key| it.get(key).unwrap());
        let code = |it: &tosca::yaml::Node| {
            Some(tosca::path::file_name(it.get("implementation")?.text()?).to_owned())
        };
        let bound: Vec<Option<String>> = signatures.items().iter().map(code).collect();
        assert_eq!(bound, [None, Some("string.py".into()), Some("integer.py".into())]);
    }
    assert!(user.read("listed/profile.yaml").contains("integer.py  # whole numbers"));
}

#[test]
fn tree_shows_each_bundle_and_why_it_is_there() {
    let registry = Registry::start(Engine::Sqlite);
    let admin = registry.admin();
    publish(&admin, "shop:1.0", SHOP);
    publish(&admin, "mall:1.0", "imports: [{profile: 'shop:1.0', namespace: s}]\n");
    admin.bundle("code", "shop.acme:1.0", "acme", "shop:1.0", &["Store"]).sh("publish code").ok();
    let user = registry.visitor();
    user.write("main.yaml", template("imports:\n- profile: mall:1.0\n- profile: shop:1.0\n"));
    let expected = "\
main.yaml
├── mall:1.0  (imported at main.yaml:3)
│   └── shop:1.0  (imported at profile.yaml:3)
│       └── shop.acme:1.0  (bundle for acme, from the contract's owner)
└── shop:1.0  (imported at main.yaml:4) (*)
";
    assert_eq!(user.sh("tree main.yaml").ok().stdout, expected);
    let json: Value = user.sh("tree main.yaml --processor portable --format json").ok().json();
    let shop = &json["trees"][0]["dependencies"][1];
    assert_eq!((&shop["kind"], &shop["dependencies"]), (&json!("contract"), &json!([])));
    user.write("main.yaml", template("imports: [{profile: 'absent:1.0'}]\n"));
    user.sh("tree main.yaml").exits(1).says("import-not-found");
    user.write("sound.yaml", template("imports: [{profile: 'mall:1.0'}]\n"));
    user.sh("tree .").exits(1).says("import-not-found").says("└── mall:1.0");
}

#[test]
fn tree_does_not_credit_the_owner_with_a_bundle_that_another_signed() {
    let (owner, maker) = (User::new(), User::new());
    let publish = "--to public --public-url https://example.com";
    owner.sh("key new").ok();
    owner.profile("shop", "shop:1.0", SHOP).sh(&format!("publish shop {publish}")).ok();
    maker.sh("key new").ok();
    maker.bundle("code", "shop.acme:1.0", "acme", "shop:1.0", &["Store"]);
    let (shop, sent) = (owner.path("shop"), owner.path("sent"));
    maker.sh(&format!("build code -I {} --out {}", shop.display(), sent.display())).ok();
    owner.sh(&format!("publish sent/shop.acme-1.0.csar {publish}")).ok();
    owner.write("main.yaml", template("imports: [{profile: 'shop:1.0'}]\n"));
    owner.sh("tree main.yaml --registry public").ok().says("signed by another key");
}

#[test]
fn tree_works_with_a_token_for_one_prefix() {
    let registry = Registry::start_as(Engine::Sqlite.operator(), &["--private"]);
    publish(&registry.admin(), "shop:1.0", SHOP);
    let token = registry.token("admin --access read --prefix shop");
    let user = registry.visitor().with("TOSCAPKG_TOKEN", &token);
    user.write("main.yaml", template("imports: [{profile: 'shop:1.0'}]\n"));
    user.sh("tree main.yaml").ok().says("└── shop:1.0").says("pass `--processor`");
}

#[test]
fn add_keeps_each_line_end_and_json_and_drops_nothing() {
    let user = User::new();
    user.profile("lib/core", "core:1.0", "").profile("lib/web", "web:1.0", "");
    let add = |text: &str| user.write("main.yaml", text).sh("add main.yaml core -I lib");
    let mixed = |more| template(&format!("imports:\r\n- profile: web:1.0\r\n{more}# end\n"));
    add(&mixed("")).ok();
    assert_eq!(user.read("main.yaml"), mixed("- profile: core:1.0\r\n"));

    add(&template("imports: types.yaml\n")).exits(1);
    assert!(user.read("main.yaml").contains("types.yaml"));

    for imports in ["", r#", "imports": []"#, r#", "imports": [{"profile": "web:1.0"}]"#] {
        add(&format!("{{\"tosca_definitions_version\": \"tosca_2_0\"{imports}}}\n")).ok();
        let written: Value = serde_json::from_str(&user.read("main.yaml")).unwrap();
        assert_eq!(written["imports"].as_array().unwrap().last().unwrap()["profile"], "core:1.0");
    }
}

#[test]
fn the_lock_file_that_link_wrote_can_be_named() {
    let (registry, admin) = shelf();
    let user = registry.visitor();
    user.write(
        "main.yaml",
        template(&format!("imports: [{{profile: core, namespace: c}}]\n{NODES}")),
    );
    user.sh("link main.yaml --processor portable --out out").ok();
    publish(&admin, "core:2.1", "node_types: {Box: {}, New: {}}\n");
    let locked = |command: &str| user.sh(&format!("{command} main.yaml --lock out/toscapkg.lock"));
    locked("tree").ok().says("core:2.0");
    locked("outdated").ok().says("2.1");
    locked("update").ok().says("1 lock");
    locked("tree").ok().says("core:2.1");
    user.sh("tree main.yaml --lock absent.lock").exits(2).says("no lock file");
    user.write("main.yaml", template("imports: [{profile: 'cor:1.0'}]\n"));
    user.sh("outdated main.yaml").ok().says("cor:1.0 is not checked");
}

#[test]
fn reordering_signatures_does_not_lose_the_files_other_changes() {
    let user = User::new();
    let (text, number) = ("{arguments: [string]}", "{arguments: [integer]}");
    for (version, first, second) in [("1.0", text, number), ("1.1", number, text)] {
        let functions = format!("functions: {{f: {{signatures: [{first}, {second}]}}}}\n");
        user.profile(&format!("lib/sums-{version}"), &format!("sums:{version}"), &functions);
        user.profile(&format!("lib/core-{version}"), &format!("core:{version}"), "");
    }
    let code = |version, first, second| {
        template(&format!(
            "implements: sums:{version}\nmetadata: {{toscapkg.processor: acme}}\n\
             imports:\n- profile: core:{version}\nfunctions:\n  f:\n    signatures:\n    \
             - implementation: {first}\n    - implementation: {second}\n"
        ))
    };
    user.write("code/text.py", "").write("code/number.py", "");
    user.write("code/main.yaml", code("1.0", "text.py", "number.py"));
    user.sh("update code -I lib --breaking").ok();
    assert_eq!(user.read("code/main.yaml"), code("1.1", "number.py", "text.py"));
}

#[test]
fn round_trips_do_not_grow_with_the_number_of_packages() {
    let registry = Registry::start(Engine::Sqlite);
    let (admin, mut imports) = (registry.admin(), String::new());
    for number in 0..12 {
        let (id, folder) = (format!("shop{number}:1.0"), format!("code{number}"));
        admin.profile(&format!("old/{number}"), &id, SHOP);
        admin.profile(&format!("new/{number}"), &format!("shop{number}:1.1"), SHOP);
        admin.bundle(&folder, &format!("shop{number}.acme:1.0"), "acme", &id, &["Store"]);
        imports += &format!("- {{profile: '{id}', namespace: s{number}}}\n");
    }
    admin.sh("publish .").ok();
    admin.write(
        "app/main.yaml",
        template(&format!("imports:\n{imports}service_template: {{node_templates: {{}}}}\n")),
    );
    // Downloads run side by side, in no fixed order, so the count is of a run that has them all.
    let link = Link::to(&registry.url, Duration::ZERO);
    let round_trips = |line: &str| {
        let counts = [(); 2].map(|()| {
            admin.sh(&format!("{line} --registry {}", link.url)).ok();
            link.round_trips()
        });
        counts[1]
    };
    let lines =
        ["diff old", "bump new --dry-run", "outdated app", "update app --dry-run", "tree app"];
    assert_eq!(lines.map(round_trips), [3, 3, 3, 3, 4]);
}
