use serde_json::json;

use super::editor::{Editor, apply};
use super::{service, shopkeeper};

/// The title of each fix for the first diagnostic of `text`, with the text after it.
fn fixes(editor: &mut Editor, text: &str) -> Vec<(String, String)> {
    let (diagnostic, uri) = (editor.check("new.yaml", text).remove(0), editor.uri("new.yaml"));
    let context = json!({"diagnostics": [diagnostic]});
    let params =
        json!({"textDocument": {"uri": uri}, "range": diagnostic["range"], "context": context});
    let actions = editor.request("textDocument/codeAction", params);
    let actions = actions.as_array().unwrap().iter();
    actions
        .map(|it| {
            (it["title"].as_str().unwrap().to_owned(), apply(text, &it["edit"]["changes"][&uri]))
        })
        .collect()
}

#[test]
fn a_misspelt_name_gets_the_suggested_one() {
    let user = shopkeeper();
    let mut editor = Editor::start(&user);
    let found = fixes(&mut editor, &service("    other: {type: shop:Machnie}\n"));
    assert_eq!(
        found,
        [("Change to `shop:Machine`".into(), service("    other: {type: shop:Machine}\n"))]
    );
    editor.finish(&user);
}

#[test]
fn an_unknown_type_gets_the_import_that_defines_it() {
    let user = shopkeeper();
    user.write("lib/own.yaml", "tosca_definitions_version: tosca_2_0\nnode_types:\n  Own: {}\n");
    let mut editor = Editor::start(&user);
    let file = |imports: &str, parent: &str| {
        format!(
            "tosca_definitions_version: tosca_2_0\n{imports}node_types:\n  # Mine.\n  Mine: {{derived_from: {parent}}}\n"
        )
    };
    for (parent, title) in [
        ("Web", "Import `com.example.shop:1.0`"),
        ("s:Web", "Import `com.example.shop:1.0`"),
        ("Own", "Import `lib/own.yaml`"),
    ] {
        let (found, text) = fixes(&mut editor, &file("", parent)).remove(0);
        assert_eq!(found, title);
        assert!(editor.check("new.yaml", &text).is_empty() && text.contains("# Mine."), "{text}");
    }
    editor.finish(&user);
}

#[test]
fn missing_required_properties_get_their_keys() {
    let user = shopkeeper();
    let mut editor = Editor::start(&user);
    for (before, after) in [
        (
            "    other:  # ours\n      type: shop:Database\n",
            "    other:  # ours\n      type: shop:Database\n      properties:\n        name:\n",
        ),
        (
            "      properties:\n        address:\n          scheme: http\n",
            "      properties:\n        address:\n          scheme: http\n          host:\n",
        ),
    ] {
        for line_end in ["\n", "\r\n"] {
            let text = |rest| service(rest).replace('\n', line_end);
            assert_eq!(fixes(&mut editor, &text(before)).remove(0).1, text(after));
        }
    }
    editor.finish(&user);
}

#[test]
fn a_form_of_1_x_gets_its_standard_one() {
    let user = shopkeeper();
    let mut editor = Editor::start(&user);
    let head = "tosca_definitions_version: tosca_2_0\n";
    let renamed = format!("{head}capability_types:\n  A:\n    valid_source_types: []\n");
    let constrained = format!(
        "{head}data_types:\n  # Ours.\n  Port:\n    derived_from: integer\n    constraints:\n    - greater_than: 0\n"
    );
    for (text, standard) in
        [(renamed, "valid_source_node_types: []"), (constrained, "$greater_than")]
    {
        let (_, mended) = fixes(&mut editor, &text).remove(0);
        assert!(
            mended.contains(standard) && editor.check("new.yaml", &mended).is_empty(),
            "{mended}"
        );
        assert_eq!(mended.contains("# Ours."), text.contains("# Ours."));
    }
    editor.finish(&user);
}

#[test]
fn no_fix_is_offered_that_would_break_the_file() {
    let user = shopkeeper();
    user.write(
        "own.yaml",
        "tosca_definitions_version: tosca_2_0\nnode_types: {Own: {}, Web: {}}\n",
    );
    let mut editor = Editor::start(&user);
    let clashing = "tosca_definitions_version: tosca_2_0
imports: [{profile: \"com.example.shop:1.0\"}]
node_types: {One: {derived_from: Own}, Other: {derived_from: Web}}\n";
    for text in [
        service("      properties: {nmae: a, name: b}\n"),
        service("    other:\n      type: >-\n        shop:Machnie\n      description: a\n"),
        clashing.to_owned(),
    ] {
        let found = fixes(&mut editor, &text);
        assert!(found.iter().all(|(title, _)| title == "Change to `One`"), "{found:?}");
    }
    editor.finish(&user);
}
