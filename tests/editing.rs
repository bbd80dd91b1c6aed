//! The language server, through its protocol.

mod completion;
mod editor;
mod fixes;
mod messages;
mod navigation;
pub mod neovim;
mod registry;
mod renaming;
mod typing;

use editor::{Editor, range};
use serde_json::{Value, json};

use crate::support::User;

const SHOP: &str = "tosca_definitions_version: tosca_2_0
profile: com.example.shop:1.0
data_types:
  Size:
    derived_from: scalar
    data_type: integer
    units: {B: 1, kB: 1000}
  Address:
    properties:
      host: {type: string}
      scheme:
        type: string
        default: http
        validation: {$valid_values: [$value, [http, https]]}
capability_types:
  Storage: {}
  Hosting: {}
relationship_types:
  Uses: {}
node_types:
  Base:
    description: What every part of a shop has.
    properties:
      name: {type: string, description: Shown to *customers*.}
  Database:
    derived_from: Base
    capabilities:
      data: Storage
  Cluster:
    derived_from: Database
  Machine:
    capabilities:
      host: Hosting
  Web:
    derived_from: Base
    properties:
      name: {default: web}
      address: {type: Address, required: false}
      memory: {type: Size, required: false}
      public: {type: boolean, required: false}
    requirements:
    - store: {capability: Storage, relationship: Uses}
functions:
  slug:
    signatures:
    - arguments: [string]
      result: string
";

/// A template whose last lines are `rest`, in the node template `web`.
fn service(rest: &str) -> String {
    format!(
        "tosca_definitions_version: tosca_2_0
imports:
- profile: com.example.shop:1.0
  namespace: shop
service_template:
  inputs:
    title: {{type: string}}
  node_templates:
    db: {{type: shop:Database, properties: {{name: db}}}}
    box: {{type: shop:Machine}}
    web:
      type: shop:Web
{rest}"
    )
}

/// Someone who has the profile and a sound template on disk.
fn shopkeeper() -> User {
    let user = User::new();
    user.write("shop/profile.yaml", SHOP).write("service.yaml", service(""));
    user
}

/// The code of each diagnostic, and the text that it marks.
fn marked(text: &str, diagnostics: &[Value]) -> Vec<String> {
    let one = |it: &Value| {
        format!("{} {}", it["code"].as_str().unwrap(), &text[range(text, &it["range"])])
    };
    diagnostics.iter().map(one).collect()
}

#[test]
fn unsaved_text_is_checked_and_positions_hold_in_any_encoding() {
    let user = shopkeeper();
    let mut editor = Editor::start(&user);
    let plain = service("      properties: {name: \"🛒é\", pubilc: true}\n");
    for text in [plain.clone(), plain.replace('\n', "\r\n"), format!("\u{feff}{plain}")] {
        assert_eq!(marked(&text, &editor.check("service.yaml", &text)), ["unknown-member pubilc"]);
        let at = text.find("pubilc").unwrap();
        let version = editor.replace("service.yaml", at..at + 6, "public");
        assert_eq!(editor.wait("service.yaml", |it| it["version"] == version), [] as [Value; 0]);
    }
    let first_line = "\u{feff}tosca_definitions_version: tosca_9\n";
    assert_eq!(
        marked(first_line, &editor.check("new.yaml", first_line)),
        ["unknown-dialect tosca_9"]
    );
    editor.finish(&user);
}

#[test]
fn an_edit_shows_in_the_files_that_import_it_until_it_is_dropped() {
    let user = shopkeeper();
    let mut editor = Editor::start(&user);
    assert!(editor.check("shop/profile.yaml", SHOP).is_empty());
    editor.set("shop/profile.yaml", &SHOP.replace("  Machine:", "  Server:"));
    let found = editor.wait_for("service.yaml", &["unknown-type"]);
    assert_eq!(marked(&service(""), &found), ["unknown-type shop:Machine"]);
    editor.tell("didClose", "shop/profile.yaml");
    editor.wait_for("service.yaml", &[]);
    editor.finish(&user);
}

#[test]
fn a_part_of_a_library_is_checked_with_what_its_importer_brings() {
    let user = User::new();
    let head = "tosca_definitions_version: tosca_simple_yaml_1_3\n";
    let part = "node_types:\n  my.Web:\n    derived_from: my.Base\n";
    user.write("all.yaml", format!("{head}imports: [base.yaml, web.yaml]\n"))
        .write(
            "base.yaml",
            format!("{head}node_types:\n  my.Base: {{derived_from: tosca.nodes.Root}}\n"),
        )
        .write("web.yaml", format!("{head}{part}"));
    let mut editor = Editor::start(&user);
    let text = format!("{head}{part}");
    assert_eq!(marked(&text, &editor.check("web.yaml", &text)), ["missing-import my.Base"]);
    let text = text.replace("my.Base", "my.Bsae");
    assert_eq!(marked(&text, &editor.check("web.yaml", &text)), ["unknown-type my.Bsae"]);
    editor.finish(&user);
}

#[test]
fn a_file_that_appears_on_disk_mends_its_import() {
    let user = User::new();
    let mut editor = Editor::start(&user);
    editor.set("a.yaml", "tosca_definitions_version: tosca_2_0\nimports: [b.yaml]\n");
    editor.wait_for("a.yaml", &["import-not-found"]);
    user.write("b.yaml", "tosca_definitions_version: tosca_2_0\n");
    editor.notify("workspace/didChangeWatchedFiles", json!({"changes": []}));
    editor.wait_for("a.yaml", &[]);
    editor.finish(&user);
}

#[test]
fn other_yaml_gets_no_word() {
    let user = shopkeeper();
    let mut editor = Editor::start(&user);
    let others = [
        "apiVersion: v1\nkind: Pod\nspec: ‸{containers: [}\n",
        "data_types:\n  ‸int: 4\n",
        "kind: ConfigMap\ndata:\n  ‸file: |\n    tosca_definitions_version: tosca_2_0\n",
        "‸",
    ];
    for (number, text) in others.iter().enumerate() {
        for method in ["completion", "hover", "definition", "documentSymbol"] {
            assert_eq!(editor.ask(method, &format!("{number}.yaml"), text), Value::Null, "{text}");
        }
    }
    editor.check("service.yaml", &service(""));
    let uri = editor.uri("service.yaml");
    assert_eq!(Vec::from_iter(editor.finish(&user).into_keys()), [uri]);
}

#[test]
fn a_bad_message_costs_only_its_own_answer() {
    let user = shopkeeper();
    let mut editor = Editor::start(&user);
    editor.set("service.yaml", &service(""));
    editor.send_bytes(b"{not json");
    assert_eq!(editor.try_request("no/such", json!({}))["error"]["code"], -32601);
    assert_eq!(
        editor.try_request("textDocument/hover", json!({"position": 1}))["error"]["code"],
        -32602
    );
    let far = json!({"line": 900, "character": 900});
    let document = json!({"uri": editor.uri("service.yaml"), "version": 99});
    assert_eq!(
        editor.request("textDocument/hover", json!({"textDocument": document, "position": far})),
        Value::Null
    );
    // Half of an emoji is still an edit, and must be applied.
    let change = json!({"range": {"start": far, "end": far}, "text": "      HALF: 1\n"});
    let params = json!({"textDocument": document, "contentChanges": [change]});
    let message = json!({"method": "textDocument/didChange", "params": params}).to_string();
    editor.send_bytes(message.replace("HALF", "\\ud83d").as_bytes());
    editor.wait_for("service.yaml", &["unknown-key"]);
    editor.finish(&user);
    user.sh("lsp").exits(1).says("without a `shutdown`");
    user.sh("lsp -I nowhere").exits(2);
}
