//! What `check` gives CI, and what `show` prints.

use serde_json::{Value, json};

use crate::editing::neovim::installed;
use crate::support::profiles::profile;
use crate::support::{Engine, Ran, Registry, User};

const HEAD: &str = "tosca_definitions_version: tosca_2_0\n";

fn faulty() -> String {
    format!("{HEAD}node_types:\n  🛒: {{derived_from: Bsae}}\n  Base:\n    properties:\n")
}

#[test]
fn short_and_github_give_a_line_for_each_diagnostic() {
    let user = User::new();
    user.write("a, b.yaml", faulty());
    assert_eq!(
        user.sh("check . --format short").exits(1).stdout,
        "a, b.yaml:3:21: error[unknown-type]: no node type `Bsae`\n\
         a, b.yaml:5:15: warning[empty-key]: expected a map, found nothing\n"
    );
    let whole = user.path("").canonicalize().unwrap().display().to_string();
    assert_eq!(
        user.run(&["check", &whole, "--format", "github"]).exits(1).stdout.lines().next().unwrap(),
        "::error file=a%2C b.yaml,line=3,endLine=3,col=21,endColumn=25,title=unknown-type::\
         no node type `Bsae`%0Ahelp: did you mean `Base`?"
    );
    // A file's text starts no line, and so no workflow command, of its own.
    user.write("a, b.yaml", format!("{HEAD}\"x\\n::warning::100%\": 1\n"));
    for format in ["short", "github"] {
        assert_eq!(
            user.sh(&format!("check . --format {format}")).exits(1).stdout.lines().count(),
            1
        );
    }
    user.sh("search x --format sarif").exits(2).says("only `check`");
}

#[test]
fn sarif_is_valid_against_its_schema() {
    let user = User::new();
    let missing = format!("{HEAD}imports: [gone.yaml]\n");
    user.write("bad/a b.yaml", faulty())
        .write("bad/c.yaml", &missing)
        .write("bad/d.yaml", &missing);
    user.write("bad/e/toscapkg.toml", "what").write("good.yaml", HEAD);
    let logs = [
        user.sh("check bad --format sarif").exits(1),
        user.sh("check good.yaml --format sarif").ok(),
    ];
    let logs = logs.map(|ran| ran.json());
    let run = &logs[0]["runs"][0];
    let place = json!({
        "artifactLocation": {"uri": "bad/a%20b.yaml"},
        "region": {"startLine": 3, "startColumn": 21, "endLine": 3, "endColumn": 25},
    });
    assert_eq!(run["results"][0]["locations"][0]["physicalLocation"], place);
    assert_eq!(run["results"][2]["occurrenceCount"], 2);
    assert_eq!(run["invocations"][0]["executionSuccessful"], false);
    let Some(schema) = installed("sarif/schema.json") else { return };
    let schema: Value = serde_json::from_slice(&std::fs::read(schema).unwrap()).unwrap();
    let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
    compiler.enable_format_assertions();
    compiler.add_resource("urn:sarif", schema).unwrap();
    let index = compiler.compile("urn:sarif", &mut schemas).unwrap();
    for mut log in logs {
        schemas.validate(&log, index).unwrap_or_else(|error| panic!("{error:#}"));
        log["runs"][0]["columnKind"] = json!("bytes");
        assert!(schemas.validate(&log, index).is_err());
    }
}

#[test]
fn one_missing_file_is_one_diagnostic_with_a_count() {
    let user = User::new();
    for number in 0..30 {
        let (folder, up) = [("a", "../"), ("b/c", "../../")][number % 2];
        user.write(
            &format!("lib/{folder}/{number}.yaml"),
            format!("{HEAD}imports: [{up}gone.yaml]\n"),
        );
    }
    user.write("lib/a/other.yaml", format!("{HEAD}imports: [gone.yaml]\n"));
    let ran = user.sh("check lib").exits(1).says("shows in 30 places").says("31 files: 2 errors");
    assert_eq!(ran.stderr.matches("error[import-not-found]").count(), 2);
    let found = user.sh("check lib --format json").json()["diagnostics"].take();
    assert_eq!((&found[0]["count"], &found[1]["count"]), (&json!(30), &json!(1)));
    assert_eq!(found[0]["also"].as_array().unwrap().len(), 29);
}

#[test]
fn standard_input_stands_for_a_file() {
    let user = User::new();
    user.write("lib/base.yaml", format!("{HEAD}node_types:\n  Base: {{}}\n"))
        .write("lib/a.yaml", "saved: [");
    user.write(
        "input",
        format!("{HEAD}imports: [base.yaml]\nnode_types:\n  A: {{derived_from: Base}}\n"),
    );
    let check = |arguments: &[&str]| {
        let input = std::fs::File::open(user.path("input")).unwrap();
        Ran::of(user.command(&[&["check", "--format", "short"], arguments].concat()).stdin(input))
    };
    check(&["-"]).exits(1).says("<stdin>:2:11: error[import-not-found]");
    check(&["-", "--stdin-filename", "lib/a.yaml"]).ok().says("Checked 2 files");
    check(&["-", "--stdin-filename", "lib/new.yaml"]).ok();
    check(&["lib", "--stdin-filename", "lib/a.yaml"]).exits(2);
}

#[test]
fn excluded_files_are_left_out_and_counted_if_imported() {
    let user = User::new();
    user.write("src/a/good.yaml", HEAD).write("src/vendor/old/bad.yaml", faulty());
    for pattern in ["vendor", "vendor/old/", "./src/vendor", "**/bad.yaml", "b*.yaml"] {
        user.sh(&format!("check src --exclude {pattern}"))
            .ok()
            .says("Checked 1 file: 0 errors, 0 warnings\n");
    }
    user.sh("check src --exclude a").exits(1);
    user.sh("check src --exclude [z-a]").exits(2);
    user.write("src/a/good.yaml", format!("{HEAD}imports: [../vendor/old/bad.yaml]\n"));
    user.sh("check src --exclude vendor")
        .ok()
        .says("1 file: 0 errors, 0 warnings, 2 in excluded files");
}

#[test]
fn a_baseline_in_a_package_is_not_part_of_its_release() {
    let user = User::new();
    user.write("a/profile.yaml", profile("com.example.a:1.0", ""));
    user.sh("key new").ok();
    user.sh("build a --out before").ok();
    user.sh("check a --baseline a/toscapkg-baseline.json --update-baseline").ok();
    user.sh("build a --out after").ok();
    let archive = |out| std::fs::read(user.path(out).join("com.example.a-1.0.csar")).unwrap();
    assert_eq!(archive("before"), archive("after"));
}

#[test]
fn a_baseline_passes_old_faults_only_and_no_release() {
    let user = User::new();
    let text = |types: &str| profile("com.example.a:1.0", &format!("node_types:\n{types}"));
    let old = "  Old: {derived_from: Gone}\n";
    user.write("a/profile.yaml", text(old)).write("b/b.yaml", faulty());
    user.sh("check . --baseline known.json").exits(2).says("--update-baseline");
    user.sh("check . --baseline known.json --update-baseline").ok().says("3 in the baseline");

    user.write("a/profile.yaml", text(&format!("  Above: {{}}\n{old}")).replace('\n', "\r\n"));
    user.write("known.json", format!("\u{feff}{}", user.read("known.json").replace('\n', "\r\n")));
    Ran::of(
        user.command(&["check", ".", "--baseline", "../known.json"]).current_dir(user.path("a")),
    )
    .ok();
    user.sh("key new").ok();
    user.sh("build a --out out").exits(1).says("no node type `Gone`");
    user.sh("build a --out out --baseline known.json").exits(2);

    // The same fault in a new place is new, even if the old one has gone.
    user.write("a/profile.yaml", text("  New: {derived_from: Gone}\n"));
    user.sh("check . --baseline known.json")
        .exits(1)
        .says("1 error")
        .says("1 fault that no longer");
    user.sh("check a --baseline known.json --update-baseline").ok();
    user.sh("check . --baseline known.json").ok().omits("no longer");
    user.write("known.json", "<<<<<<<")
        .sh("check . --baseline known.json")
        .exits(1)
        .says("not a baseline");
}

#[test]
fn a_baseline_does_not_pass_what_was_never_listed() {
    let user = User::new();
    let keys: String = (0..1100).map(|number| format!("key{number}: 1\n")).collect();
    user.write("a.yaml", format!("{HEAD}{keys}"));
    user.sh("check . --baseline known.json --update-baseline")
        .exits(1)
        .says("error[too-many-diagnostics]");
}

#[test]
fn show_prints_a_definition_in_effect_with_a_snippet_that_passes() {
    let registry = Registry::start(Engine::Sqlite);
    let publisher = registry.publisher("acme", "--prefix com.acme");
    let base = "node_types:\n  Base:\n    properties:\n      port: {type: integer, description: To listen on.}\n";
    let web = "imports:\n- profile: com.acme.base:1.0\nnode_types:\n  Web: {derived_from: Base}\n  Both: {}\ndata_types:\n  Both: {derived_from: string}\n";
    publisher.write("base/profile.yaml", profile("com.acme.base:1.0", base));
    publisher.write("web/profile.yaml", profile("com.acme.web:1.0", web));
    let local = publisher.sh("show com.acme.web/Web -I .").ok().stdout;
    publisher.sh("publish .").ok();

    let user = registry.visitor();
    let shown = user.sh("show com.acme.web/Web").ok().stdout;
    let (definition, snippet) = shown.split_once("---\n").unwrap();
    assert_eq!(
        definition,
        "# The node type of com.acme.web:1.0, with all that it inherits
Web:
  derived_from:
  - Base (com.acme.base:1.0)
  properties:
    port:
      type: integer
      description: To listen on.
      required: true
      defined_by: Base (com.acme.base:1.0)
"
    );
    user.write("service.yaml", snippet).sh("check service.yaml --strict").ok();
    assert_eq!(user.sh("show com.acme.web:1.0/Web --offline").ok().stdout, shown);
    assert_eq!(local, shown);

    let mut record = user.sh("show com.acme.web:1.0/Web --format json").ok().json();
    let own_snippet = record.as_object_mut().unwrap().remove("snippet").unwrap();
    assert!(snippet.ends_with(own_snippet.as_str().unwrap()));
    assert_eq!(record, registry.get("/api/v1/profiles/com.acme.web/1.0/node_types/Web").json());

    user.sh("show com.acme.web/Base").ok().says("node type of com.acme.base:1.0");
    user.sh("show com.acme.web/Both").exits(1).says("com.acme.web:1.0/data_types/Both");
    user.sh("show com.acme.web/data_types/Both").ok();
    user.sh("show com.acme.web/Wbe").exits(1).says("did you mean `Web`?");
    user.sh("show com.acme.nothing/Web").exits(1);
    user.sh("show com.acme.web").exits(2).says("`info` shows a release");
}

#[test]
fn a_baseline_tells_apart_the_faults_that_one_diagnostic_sums_up() {
    let typed = |count: usize, of: &str| {
        let properties: String =
            (0..count).map(|number| format!("      p{number}: {{type: {of}}}\n")).collect();
        format!("{HEAD}node_types:\n  A:\n    properties:\n{properties}")
    };
    let user = User::new();
    user.write("a.yaml", typed(5, "list"));
    user.sh("check . --baseline known.json --update-baseline").ok().says("5 in the baseline");
    user.write("a.yaml", typed(6, "list"));
    user.sh("check . --baseline known.json").says("a.yaml:10:").says("5 in the baseline");

    let used =
        |count| typed(count, "string") + "service_template: {node_templates: {a: {type: A}}}\n";
    user.write("a.yaml", used(9)).sh("check . --baseline known.json --update-baseline").ok();
    user.write("a.yaml", used(10)).sh("check . --baseline known.json").exits(1).says("`p9`");
    user.write("a.yaml", used(2)).sh("check . --baseline known.json").ok();
}

#[test]
fn a_file_that_cannot_be_read_is_known_only_while_it_is_unchanged() {
    let (user, text) = (User::new(), "tosca_definitions_version: tosca_9\nnode_types:\n  A: {}\n");
    user.write("a.yaml", text).sh("check a.yaml --baseline known.json --update-baseline").ok();
    user.write("a.yaml", format!("# Old.\n\n{text}").replace('\n', "\r\n"));
    user.sh("check a.yaml --baseline known.json").ok();
    user.write("a.yaml", format!("{text}  B: {{derived_from: Gone}}\n"));
    user.sh("check a.yaml --baseline known.json").exits(1).says("unknown-dialect");

    user.write("a.yaml", format!("{HEAD}imports: [gone.yaml]\n"));
    user.sh("check a.yaml --baseline known.json --update-baseline").ok().says("are not checked");
}

#[test]
fn the_faults_of_an_excluded_file_do_not_crowd_out_others() {
    let types: String = (0..5100).map(|at| format!("  T{at}: {{derived_from: Gone}}\n")).collect();
    let user = User::new();
    user.write("a.yaml", format!("{HEAD}imports: [vendor/old.yaml, z.yaml]\n"));
    user.write("vendor/old.yaml", format!("{HEAD}node_types:\n{types}"));
    user.write("z.yaml", format!("{HEAD}node_types:\n  Z: {{derived_from: Lost}}\n"));
    user.sh("check a.yaml --exclude vendor").exits(1).says("error[too-many-diagnostics]");
}
