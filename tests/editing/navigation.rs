use serde_json::{Value, json};

use super::editor::{Editor, apply, path_of, range};
use super::{SHOP, service, shopkeeper};
use crate::support::User;

/// `FILE:LINE text` for each location, read from disk.
pub fn places(locations: &Value) -> Vec<String> {
    let place = |location: &Value| {
        let path = path_of(&location["uri"]);
        let text = std::fs::read_to_string(&path).unwrap();
        let line = location["range"]["start"]["line"].as_u64().unwrap() + 1;
        format!(
            "{}:{line} {}",
            path.file_name().unwrap().display(),
            &text[range(&text, &location["range"])]
        )
    };
    locations.as_array().unwrap().iter().map(place).collect()
}

const USES: &str = "      properties:
        name: {$shop:slug: [{$get_input: title}]}
        address: {host: {$get_property: [db, name]}}
      requirements:
      - store: db
";

fn with_cursor(text: &str, marked: &str) -> String {
    assert!(text.contains(&marked.replace('‸', "")), "{marked}");
    text.replacen(&marked.replace('‸', ""), marked, 1)
}

fn user() -> (User, String) {
    let user = shopkeeper();
    user.write("service.yaml", service(USES));
    (user, service(USES))
}

#[test]
fn a_hover_gives_the_effective_definition_and_its_origin() {
    let (user, text) = user();
    let mut editor = Editor::start(&user);
    let mut hover = |marked| {
        let reply = editor.ask("hover", "service.yaml", &with_cursor(&text, marked));
        reply["contents"]["value"].as_str().unwrap().to_owned()
    };
    assert_eq!(
        hover("na‸me: {$shop"),
        "```yaml\nname:\n  type: string\n  required: true\n  default: web\n```\n\n\
         Shown to \\*customers\\*.\n\n\
         Defined by **Base** (com.example.shop:1.0, profile.yaml:24)\n\n\
         Refined by **Web** (com.example.shop:1.0, profile.yaml:37)"
    );
    let database = "node type **Database** (com.example.shop:1.0, profile.yaml:25)\n\n```yaml
Database:
  derived_from:
  - Base
  properties:
    name:
      type: string
      required: true
      defined_by: Base
  capabilities:
    data:
      type: Storage
```";
    assert_eq!(hover("shop:Data‸base"), database);
    assert_eq!(hover("store: d‸b"), database);
    assert!(hover("$shop:sl‸ug").contains("arguments: [string]"));
    editor.finish(&user);
}

#[test]
fn each_kind_of_name_leads_to_its_definition() {
    let (user, text) = user();
    let mut editor = Editor::start(&user);
    for (marked, expected) in [
        ("shop:W‸eb", "profile.yaml:34 Web"),
        ("na‸me: {$shop", "profile.yaml:37 name"),
        ("[db, na‸me]", "profile.yaml:24 name"),
        ("ho‸st: {", "profile.yaml:10 host"),
        ("$shop:sl‸ug", "profile.yaml:44 slug"),
        ("sto‸re", "profile.yaml:42 store"),
        ("store: d‸b", "service.yaml:9 db"),
        ("input: ti‸tle", "service.yaml:7 title"),
        ("com.exa‸mple", "profile.yaml:1 "),
    ] {
        assert_eq!(
            places(&editor.ask("definition", "service.yaml", &with_cursor(&text, marked))),
            [expected]
        );
    }
    editor.finish(&user);
}

#[test]
fn references_and_symbols_cover_files_that_are_not_open() {
    let (user, _) = user();
    // No package holds this one.
    user.write("shop/samples/one.yaml", service("      properties: {name: one}\n"));
    let mut editor = Editor::start(&user);
    let found = editor.ask("references", "shop/profile.yaml", &with_cursor(SHOP, "na‸me: {type"));
    assert_eq!(
        places(&found).join(", "),
        "service.yaml:9 name, service.yaml:14 name, service.yaml:15 name, \
         profile.yaml:24 name, profile.yaml:37 name, one.yaml:9 name, one.yaml:13 name"
    );
    let found = editor.request("workspace/symbol", json!({"query": "clus"}));
    assert_eq!(places(&json!([found[0]["location"]])), ["profile.yaml:29 Cluster"]);
    let outline = editor.ask("documentSymbol", "shop/profile.yaml", SHOP);
    let names = |all: &Value| {
        Vec::from_iter(all.as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap()))
            .join(" ")
    };
    assert_eq!(
        names(&outline),
        "Size Address Storage Hosting Uses Base Database Cluster Machine Web slug"
    );
    assert_eq!(names(&outline[9]["children"]), "name address memory public store");
    editor.finish(&user);
}

#[test]
fn a_rename_changes_every_use_and_nothing_else() {
    for (file, marked, old) in [
        ("service.yaml", "shop:Data‸base", "Database"),
        ("service.yaml", "[db, na‸me]", "name"),
        ("service.yaml", "$shop:sl‸ug", "slug"),
        ("service.yaml", "input: ti‸tle", "title"),
        ("shop/profile.yaml", "- sto‸re", "store"),
    ] {
        let (user, _) = user();
        let mut editor = Editor::start(&user);
        let mut at = editor.set(file, &with_cursor(&user.read(file), marked));
        assert_eq!(editor.request("textDocument/prepareRename", at.clone())["placeholder"], old);
        at["newName"] = json!("fresh");
        let changes = editor.request("textDocument/rename", at)["changes"].take();
        for file in ["service.yaml", "shop/profile.yaml"] {
            let (text, edits) = (user.read(file), changes.get(editor.uri(file)).cloned());
            let word = regex::Regex::new(&format!(r"\b{old}\b")).unwrap();
            assert_eq!(apply(&text, &edits.unwrap_or(json!([]))), word.replace_all(&text, "fresh"));
        }
        editor.finish(&user);
    }
}

#[test]
fn a_rename_that_would_break_something_is_refused() {
    let (user, text) = user();
    let mut editor = Editor::start(&user);
    let mut refusal = |text: &str, new: &str| {
        let mut at = editor.set("service.yaml", &with_cursor(text, "shop:Data‸base"));
        at["newName"] = json!(new);
        editor.try_request("textDocument/rename", at)["error"]["message"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    assert!(refusal(&text, "Machine").starts_with("that would break"));
    assert_eq!(refusal(&text, "a: b"), "`a: b` is not a plain name");
    assert!(refusal(&format!("{text}    x: [\n"), "Fresh").contains("may hide a use"));
    assert!(editor.check("service.yaml", &text).is_empty());
    editor.finish(&user);
}
