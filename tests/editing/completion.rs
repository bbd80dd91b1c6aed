use serde_json::Value;

use super::editor::{Editor, apply};
use super::{SHOP, service, shopkeeper};
use crate::support::User;

/// In the order offered, without the functions.
pub fn labels(list: &Value) -> String {
    let items = list["items"].as_array().into_iter().flatten().filter(|item| item["kind"] != 3);
    Vec::from_iter(items.map(|item| item["label"].as_str().unwrap())).join(" ")
}

/// The file after the item with this label is taken.
fn accept(editor: &mut Editor, text: &str, label: &str) -> String {
    let list = editor.ask("completion", "service.yaml", text);
    let item = list["items"].as_array().unwrap().iter().find(|item| item["label"] == label);
    let item = item.unwrap_or_else(|| panic!("no `{label}` in {list}"));
    apply(&editor.texts["service.yaml"], &Value::Array(vec![item["textEdit"].clone()]))
}

#[test]
fn a_template_is_offered_what_fits_each_place() {
    let user = shopkeeper();
    let mut editor = Editor::start(&user);
    let cases = [
        (
            "      ‸",
            "directives properties attributes requirements capabilities interfaces artifacts \
             count node_filter copy description metadata",
        ),
        ("      directives: [‸", "create select substitute"),
        ("      properties:\n        ‸", "name address memory public"),
        ("      properties:\n        name: x\n        me‸\n        public: true", "address memory"),
        ("      properties: {address: {‸", "host scheme"),
        ("      properties:\n        address:\n          scheme: ‸", "http https"),
        ("      properties:\n        public: ‸", "true false"),
        ("      properties:\n        memory: 10 ‸", "B kB"),
        ("      requirements:\n      - ‸", "store"),
        ("      requirements:\n      - store: ‸", "db shop:Database shop:Cluster"),
        ("      requirements:\n      - store: {node: db, capability: ‸}", "data shop:Storage"),
        ("      requirements:\n      - store:\n          relationship: ‸", "shop:Uses"),
        (
            "    other:\n      type: shop:‸",
            "shop:Base shop:Database shop:Cluster shop:Machine shop:Web",
        ),
        ("    other:\n      type: shop:Cluster\n      capabilities:\n        ‸", "data"),
        ("      properties:\n        name: {$get_input: ‸}", "title"),
        ("      properties:\n        name: {$get_property: [‸", "SELF db box web"),
        (
            "      properties:\n        name: {$get_property: [db, ‸]}",
            "RELATIONSHIP CAPABILITY name",
        ),
        ("      properties:\n        name: {$get_property: [SELF, RELATIONSHIP, ‸]}", "store"),
        ("      properties:\n        name: {$get_property: [SELF, address, ‸]}", "host scheme"),
        (
            "      properties:\n        name:\n          $get_property:\n          - ‸",
            "SELF db box web",
        ),
        ("      description: a sentence ‸", ""),
        ("      # a comment ‸", ""),
    ];
    let wrong: Vec<String> = cases
        .iter()
        .flat_map(|case| [(case, "\n"), (case, "\r\n")])
        .filter_map(|((rest, expected), line_end)| {
            let text = service(&format!("{rest}\n")).replace('\n', line_end);
            let found = labels(&editor.ask("completion", "service.yaml", &text));
            (found != *expected).then(|| format!("{rest}\n  gave `{found}`, not `{expected}`"))
        })
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    editor.finish(&user);
}

#[test]
fn a_type_is_offered_what_fits_each_place() {
    let user = shopkeeper();
    user.write("shop/more.yaml", "tosca_definitions_version: tosca_2_0\n");
    let mut editor = Editor::start(&user);
    let mut offered = |from: &str, to: &str| {
        labels(&editor.ask("completion", "shop/profile.yaml", &SHOP.replacen(from, to, 1)))
    };
    // Neither itself nor a type that derives from it.
    assert_eq!(offered("derived_from: Base", "derived_from: ‸"), "Base Machine Web");
    assert_eq!(offered("data: Storage", "data: ‸"), "Storage Hosting");
    assert_eq!(offered("name: {default: web}", "name: {type: ‸}"), "string");
    assert_eq!(offered("name: {default: web}", "‸"), "name");
    let refined = "derived_from: Database\n    capabilities:\n      data: {type: ‸}";
    assert_eq!(offered("derived_from: Database", refined), "Storage");
    assert_eq!(
        offered("host: {type: string}", "host:\n        ‸"),
        "type default validation key_schema entry_schema required value description metadata"
    );
    assert!(offered("  Uses: {}", "  Uses:\n    ‸").starts_with("derived_from version properties"));
    assert_eq!(offered("data_types:", "imports:\n- url: ‸\ndata_types:"), "more.yaml");
    editor.finish(&user);
}

#[test]
fn what_is_inserted_is_sound_also_beside_a_syntax_error() {
    let user = shopkeeper();
    let mut editor = Editor::start(&user);
    let cases = [
        ("      requirements:\n        ‸", "store", "      requirements:\n        - store: "),
        ("      prop‸", "properties", "      properties: "),
        (
            "      properties: {name: \"🛒\", pu‸bl: true}",
            "public",
            "      properties: {name: \"🛒\", public: true}",
        ),
        ("      properties: {memory: 20‸}", "kB", "      properties: {memory: 20 kB}"),
        (
            "      properties: {name: $sh‸}",
            "$shop:slug",
            "      properties: {name: {$shop:slug: []}}",
        ),
        ("      properties: {name: {‸}}", "$concat", "      properties: {name: {$concat: }}"),
        ("    other: {type: \"sh‸\"}", "shop:Web", "    other: {type: \"shop:Web\"}"),
    ];
    for (before, label, after) in cases {
        for broken in ["    title: {type: string}", "    title: {type: [string}"] {
            let text =
                |rest| service(&format!("{rest}\n")).replace("    title: {type: string}", broken);
            assert_eq!(accept(&mut editor, &text(before), label), text(after));
        }
    }
    editor.finish(&user);
}

#[test]
fn older_tosca_has_its_own_keynames_types_and_functions() {
    let user = User::new();
    let mut editor = Editor::start(&user);
    let mut offered = |rest: &str| {
        let head = "tosca_definitions_version: tosca_simple_yaml_1_3\ntopology_template:\n  node_templates:
    box: {type: tosca.nodes.Compute}\n    disk: {type: tosca.nodes.Storage.BlockStorage}\n    app:\n";
        editor.ask("completion", "a.yaml", &format!("{head}{rest}\n"))
    };
    let has = |list: Value, label: &str| {
        list["items"].as_array().unwrap().iter().any(|it| it["label"] == label)
    };
    assert!(has(offered("      type: tosca.nodes.‸"), "tosca.nodes.WebServer"));
    let targets =
        labels(&offered("      type: tosca.nodes.WebServer\n      requirements:\n      - host: ‸"));
    assert!(targets.starts_with("box tosca.") && !targets.contains("disk"), "{targets}");
    let path = "      type: tosca.nodes.WebServer\n      requirements:\n      - host: box
      properties:\n        component_version: {get_property: [";
    assert_eq!(labels(&offered(&format!("{path}‸]}}"))), "SELF HOST box disk app");
    let steps = labels(&offered(&format!("{path}box, ‸]}}")));
    assert!(steps.contains(" host ") && !steps.contains("CAPABILITY"), "{steps}");
    let host = "      type: tosca.nodes.Compute\n      capabilities:\n        host:\n          properties:\n";
    assert!(has(offered(&format!("{host}            ‸")), "num_cpus"));
    assert!(has(offered(&format!("{host}            mem_size: 4 ‸")), "GiB"));
    assert!(has(offered(&format!("{host}            num_cpus: {{‸}}")), "get_input"));
    assert!(!has(offered(&format!("{host}            num_cpus: {{‸}}")), "$get_input"));
    editor.finish(&user);
}
