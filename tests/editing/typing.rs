//! Types whole files a character at a time, and asks for everything on the way.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::editor::{Editor, offset, range};
use super::{SHOP, service};
use crate::support::fuzzing::rounds;
use crate::support::profiles::template;
use crate::support::{User, corpus};

/// Each range in a reply about the file itself must be one that its text has.
fn assert_ranges(text: &str, reply: &Value) {
    match reply {
        Value::Object(_) if reply.get("start").is_some() => {
            assert!(text.get(range(text, reply)).is_some())
        }
        Value::Object(entries) => entries.values().for_each(|value| assert_ranges(text, value)),
        Value::Array(items) => items.iter().for_each(|item| assert_ranges(text, item)),
        _ => {}
    }
}

fn ask_something(editor: &mut Editor, file: &str, cursor: usize, random: &mut fastrand::Rng) {
    let methods =
        ["completion", "hover", "codeAction", "documentSymbol", "definition", "references"];
    let (method, mut at) = (random.choice(methods).unwrap(), editor.at(file, cursor));
    at["range"] = json!({"start": {"line": 0, "character": 0}, "end": at["position"]});
    let reply = editor.request(&format!("textDocument/{method}"), at);
    if methods[..4].contains(&method) {
        assert_ranges(&editor.texts[file], &reply);
    }
}

/// Types `text` with slips that are then taken back. In the end, the diagnostics must be those of
/// `toscapkg check`, which reads the finished file by itself.
fn type_in(text: &str, include: &[&str], seed: u64) {
    let (user, mut random, file) = (User::new(), fastrand::Rng::with_seed(seed), "typed.yaml");
    user.write("shop/profile.yaml", SHOP);
    let options = [&["--offline"], include].concat();
    let mut editor = Editor::start_in(&user, &user.path(""), &options);
    editor.set(file, "");
    for (end, letter) in text.char_indices() {
        let version = editor.replace(file, end..end, letter.encode_utf8(&mut [0; 4]));
        let typed = &text[..end + letter.len_utf8()];
        if typed.ends_with('\r') {
            continue;
        }
        if typed.contains("\ntosca_definitions_version")
            || typed.starts_with("tosca_definitions_version")
        {
            assert_ranges(
                typed,
                &json!(editor.wait(file, |published| published["version"] == version)),
            );
        }
        if random.u8(..8) == 0 {
            ask_something(&mut editor, file, typed.len(), &mut random);
        }
        let at = typed.floor_char_boundary(random.usize(..=typed.len()));
        if random.u8(..24) == 0 && !typed[..at].ends_with('\r') {
            let slip = random
                .choice(["\"", "[", "{", ": ", "\t", "\n", "- ", "🛒", "*a", "&", "|", "#", "$"])
                .unwrap();
            editor.replace(file, at..at, slip);
            ask_something(&mut editor, file, at + slip.len(), &mut random);
            editor.replace(file, at..at + slip.len(), "");
        }
    }
    let version = editor.replace(file, 0..0, "");
    let found = editor.wait(file, |published| published["version"] == version);
    let line =
        |it: &Value| text[..offset(text, &it["range"]["start"])].matches('\n').count() as u64 + 1;
    let found: BTreeSet<_> = found.iter().map(|it| (line(it), it["code"].to_string())).collect();
    editor.finish(&user);
    let checked = user
        .write(file, text)
        .run(&[&["check", file, "-I", "shop", "--format", "json"], &options[..]].concat())
        .json();
    let own = checked["diagnostics"].as_array().unwrap().iter().filter(|it| it["file"] == file);
    let expected = own.flat_map(|it| {
        let places = [it].into_iter().chain(it["also"].as_array().into_iter().flatten());
        places.map(|place| (place["line"].as_u64().unwrap(), it["code"].to_string()))
    });
    assert_eq!(found, expected.collect(), "seed {seed}:\n{text}");
}

#[test]
fn a_template_typed_in_ends_as_check_finds_it() {
    let rest = "      properties: {name: \"🛒\", adress: {host: a}}\n      requirements:\n      - store: box\n";
    type_in(&service(rest).replace('\n', "\r\n"), &[], 1);
}

fn small_files(folder: &Path, found: &mut Vec<PathBuf>) {
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            small_files(&path, found);
        } else if std::fs::read_to_string(&path).is_ok_and(|text| {
            (400..1200).contains(&text.len()) && text.starts_with("tosca_definitions_version")
        }) {
            found.push(path);
        }
    }
}

#[test]
fn corpus_files_typed_in_end_as_check_finds_them() {
    let (profiles, mut random) =
        (corpus!("community/profiles/community"), fastrand::Rng::with_seed(17));
    for part in ["community", "conformance", "v1"] {
        let mut files = Vec::new();
        small_files(Path::new(&corpus!(part)), &mut files);
        files.sort();
        for _ in rounds(1) {
            let text = std::fs::read_to_string(random.choice(&files).unwrap()).unwrap();
            type_in(&text, &["-I", &profiles], random.u64(..));
        }
    }
}

#[test]
fn a_closed_example_in_a_package_shows_what_an_edit_breaks() {
    let user = User::new();
    let library = |name: &str| template(&format!("node_types: {{{name}: {{}}}}\n"));
    let example = "imports: [../main.yaml]\nservice_template: {node_templates: {n: {type: A}}}\n";
    user.write("main.yaml", library("A")).write("toscapkg.toml", "entry = 'main.yaml'");
    user.write("examples/one.yaml", template(example))
        .write("examples/two.yaml", template(example));
    let mut editor = Editor::start(&user);
    for (name, codes) in [("B", &["unknown-type"][..]), ("A", &[])] {
        editor.check("main.yaml", &library(name));
        editor.wait_for("examples/one.yaml", codes);
        editor.wait_for("examples/two.yaml", codes);
    }
}
