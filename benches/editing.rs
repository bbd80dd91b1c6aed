//! The language server: from a keystroke to its diagnostics, completion, and memory over many edits.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/editing/editor.rs"]
pub mod editor;

use std::path::PathBuf;

use editor::Editor;

use crate::measure::{quantile, seconds};
use crate::support::User;
use crate::table::Figure::{Mebibytes, Seconds};
use crate::table::Target::Within;
use crate::table::{compare, limit};
use crate::{Options, inputs};

/// A file, and what is typed into it before `anchor`.
struct Scene {
    title: String,
    folder: PathBuf,
    file: &'static str,
    text: String,
    anchor: &'static str,
    typed: String,
    most_seconds: f64,
}

/// Typing this passes through unclosed quotes and brackets, and keys with no colon yet.
const NEW_TYPE: &str = "  Typed:
    description: \"Typed in, a letter at a time.\"
    properties:
      port:
        type: integer
        validation: {$greater_than: [$value, 0]}
";

fn scenes(options: &Options, user: &User) -> ([Scene; 2], String) {
    let (name, folder, include, file, anchor) = match options.corpus("community/profiles") {
        Some(profiles) => {
            let folder = PathBuf::from(format!("{profiles}/io/kubernetes/1.35"));
            ("io.kubernetes:1.35", folder, profiles, "core.yaml", "capability_types:\n")
        }
        None => {
            let types = inputs::types(0..370_000 / inputs::TYPE_BYTES);
            let body = format!("{types}  Pod: {{}}\ngroup_types: {{}}\n");
            user.write("large/profile.yaml", inputs::profile("bench.large:1.0", &body));
            let folder = user.path("large");
            (
                "bench.large:1.0",
                folder.clone(),
                folder.display().to_string(),
                "profile.yaml",
                "group_types:",
            )
        }
    };
    let node = |number| {
        format!(
            "    pod{number}:\n      type: k8s:Pod\n      properties:\n        metadata: {{name: \"pod\"}}\n"
        )
    };
    let template = format!(
        "tosca_definitions_version: tosca_2_0\nimports:\n- profile: {name}\n  namespace: k8s\n\
         service_template:\n  node_templates:\n{}  outputs: {{}}\n",
        (1..=20).map(node).collect::<String>()
    );
    user.write("service/service.yaml", &template);
    let text = std::fs::read_to_string(folder.join(file)).unwrap();
    let in_template = Scene {
        title: format!("a template that imports `{name}`"),
        folder: user.path("service"),
        file: "service.yaml",
        text: template,
        anchor: "  outputs:",
        typed: node(0),
        most_seconds: 0.020,
    };
    // Near the end, a syntax error costs the most parsing.
    let title = format!("the end of that profile's largest file, of {} kB", text.len() / 1000);
    let typed = NEW_TYPE.to_owned();
    (
        [in_template, Scene { title, folder, file, text, anchor, typed, most_seconds: 0.050 }],
        include,
    )
}

impl Scene {
    fn open(&self, user: &User, include: &str) -> Editor {
        let mut editor = Editor::start_in(user, &self.folder, &["--offline", "-I", include]);
        editor.check(self.file, &self.text);
        editor
    }

    /// Types and deletes its text over and over. Gives the seconds until each keystroke's
    /// diagnostics, and those of a completion after each `stride`th.
    fn type_in(&self, editor: &mut Editor, keystrokes: usize, stride: usize) -> [Vec<f64>; 2] {
        let start = self.text.find(self.anchor).unwrap();
        let (mut checks, mut completions) = (Vec::new(), Vec::new());
        while checks.len() < keystrokes {
            editor.replace(self.file, start..start, "\n");
            for (at, letter) in self.typed.char_indices() {
                let cursor = start + at;
                checks.push(seconds(|| {
                    let version = editor.replace(self.file, cursor..cursor, &letter.to_string());
                    editor.wait(self.file, |published| published["version"] == version);
                }));
                if checks.len() % stride == 0 {
                    let at = editor.at(self.file, cursor + 1);
                    completions
                        .push(seconds(|| drop(editor.request("textDocument/completion", at))));
                }
            }
            editor.replace(self.file, start..start + self.typed.len() + 1, "");
        }
        [checks, completions]
    }
}

fn memory(editor: &Editor) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", editor.process.id())).unwrap();
    let line = status.lines().find(|line| line.starts_with("VmRSS")).unwrap();
    line.split_whitespace().nth(1).unwrap().parse::<f64>().unwrap() / 1024.0
}

pub fn run(options: &Options) {
    let user = User::new();
    let (scenes, include) = scenes(options, &user);
    for scene in &scenes {
        let mut editor = scene.open(&user, &include);
        let [checks, completions] = scene.type_in(&mut editor, options.scaled(1_000), 1);
        let most = Seconds(scene.most_seconds);
        limit(
            &format!("p99 from a keystroke to diagnostics, in {}", scene.title),
            Seconds(quantile(checks, 0.99)),
            most,
        );
        limit("p99 of completion there", Seconds(quantile(completions, 0.99)), most);
        let (before, edits) = (memory(&editor), options.scaled(10_000));
        scene.type_in(&mut editor, edits, 10);
        let work = format!("Language server's memory after {edits} more edits there");
        compare(&work, Mebibytes(memory(&editor)), ("before them", Mebibytes(before)), Within(1.1));
        editor.finish(&user);
    }
}
