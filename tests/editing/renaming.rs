//! Renames whose harm `check` would not see.

use serde_json::json;

use super::completion::labels;
use super::editor::{CURSOR, Editor, apply};
use crate::support::User;

const TEXT: &str = "tosca_definitions_version: tosca_2_0
interface_types:
  Life:
    operations: {start: {}, stop: {}}
relationship_types:
  Uses:
    properties:
      to: {type: string, default: {$get_property: [SELF, TARGET, address]}}
group_types:
  Team: {}
node_types:
  Base:
    properties:
      address: {type: string, default: a}
      owner: {type: string, default: a}
      labels: {type: map, entry_schema: string, default: {}}
    interfaces:
      life: {type: Life}
  Web:
    derived_from: Base
    properties:
      title: {type: string, default: {$get_property: [SELF, labels, title]}}
functions:
  glue:
    signatures: [{arguments: [string, string], result: string}]
service_template:
  inputs:
    region: {type: string}
  node_templates:
    web: {type: Web, properties: {owner: {$concat: [a, b]}}}
  groups:
    crew: {type: Team}
  workflows:
    deploy:
      inputs:
        zone: {type: string}
      steps:
        one:
          target: web
          filter: [{$equal: [{$get_input: region}, a]}]
          activities:
          - call_operation: life.start
        two:
          target: crew
          activities:
          - set_state: started
";

/// The text after the first `old` in it is renamed, or the refusal.
fn renamed(text: &str, old: &str, new: &str) -> Result<String, String> {
    let user = User::new();
    user.write("a.yaml", text);
    let mut editor = Editor::start(&user);
    let mut at = editor.set("a.yaml", &text.replacen(old, &format!("{CURSOR}{old}"), 1));
    at["newName"] = json!(new);
    let (reply, uri) = (editor.try_request("textDocument/rename", at), editor.uri("a.yaml"));
    editor.finish(&user);
    match reply["error"]["message"].as_str() {
        Some(message) => Err(message.to_owned()),
        None => Ok(apply(text, &reply["result"]["changes"][&uri])),
    }
}

#[test]
fn a_rename_reaches_into_workflows_and_spares_the_keys_of_maps() {
    for old in ["life", "crew", "region"] {
        assert_eq!(renamed(TEXT, old, "fresh"), Ok(TEXT.replace(old, "fresh")));
    }
    assert_eq!(renamed(TEXT, "life.start", "x"), Ok(TEXT.replace("life", "x")));
    let expected = TEXT.replace("start:", "go:").replace(".start", ".go");
    assert_eq!(renamed(TEXT, "start", "go"), Ok(expected));
    assert_eq!(renamed(TEXT, "title", "heading"), Ok(TEXT.replace("title:", "heading:")));
}

#[test]
fn a_rename_is_refused_beside_a_name_that_cannot_be_followed() {
    let for_group = TEXT.replace("set_state: started", "call_operation: life.stop");
    let aliased = TEXT.replace("target: web", "target: &it web") + "description: *it\n";
    for (text, old, line) in
        [(TEXT, "address: {", 8), (&for_group, "stop", 46), (&aliased, "web", 47)]
    {
        let message = renamed(text, old, "fresh").unwrap_err();
        assert!(message.contains(&format!("at a.yaml:{line} is this one")), "{message}");
    }
}

#[test]
fn a_rename_is_refused_if_another_name_would_change_its_meaning() {
    let plain = TEXT.replace("{$get_property: [SELF, labels, title]}", "a");
    for (old, new, line) in [("region", "zone", 40), ("title", "owner", 22), ("glue", "concat", 30)]
    {
        let message = format!("that would change what the name at a.yaml:{line} means");
        assert_eq!(renamed(&plain, old, new), Err(message));
    }
}

#[test]
fn a_function_is_renamed_in_its_test_cases() {
    let user = super::shopkeeper();
    let cases = "functions:\n  slug:\n  - {arguments: [slug], validation: {$equal: [$value, {$slug: [a]}]}}\n";
    user.write("shop/toscapkg-tests.yaml", cases);
    let mut editor = Editor::start(&user);
    let mut at = editor.set("shop/profile.yaml", &super::SHOP.replace("slug", "sl‸ug"));
    at["newName"] = json!("fresh");
    let changes = editor.request("textDocument/rename", at)["changes"].take();
    assert_eq!(
        apply(cases, &changes[&editor.uri("shop/toscapkg-tests.yaml")]),
        cases.replace("slug:", "fresh:")
    );
    editor.finish(&user);
}

#[test]
fn a_step_is_offered_the_operations_of_its_target() {
    let user = User::new();
    let mut editor = Editor::start(&user);
    for typed in ["‸", "life.‸"] {
        let list = editor.ask("completion", "a.yaml", &TEXT.replace("life.start", typed));
        assert_eq!(labels(&list), "life.start life.stop");
    }
    editor.finish(&user);
}

#[test]
fn a_name_after_a_block_scalar_is_found_from_its_first_letter() {
    let text = TEXT.replace("  Web:", "    description: >\n      Shared.\n\n  Web:");
    assert_eq!(renamed(&text, "Web", "Site"), Ok(text.replace("Web", "Site")));
}
