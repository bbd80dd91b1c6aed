//! `check` of many files that share their imports. The oracle checks each of them by itself.

use std::collections::BTreeSet;

use fastrand::Rng;

use crate::support::User;

const OLDER: &str = "tosca_simple_yaml_1_3";
const FOLDERS: [&str; 3] = ["a", "b", "b/c"];

/// The file, line, severity and message of each diagnostic, wherever it repeats.
fn findings(user: &User, paths: &[&str]) -> BTreeSet<String> {
    let report = user.run(&[&["check", "--offline", "--format", "json"], paths].concat()).json();
    let mut found = BTreeSet::new();
    for each in report["diagnostics"].as_array().unwrap_or_else(|| panic!("{report}")) {
        // The places of one missing file spell it in their own ways.
        let message = if each["code"] == "import-not-found" || each["code"] == "missing-artifact" {
            &each["code"]
        } else {
            &each["message"]
        };
        for place in each["also"].as_array().into_iter().flatten().chain([each]) {
            let (file, line) = (&place["file"], &place["line"]);
            found.insert(format!("{file}:{line}: {}: {message}", each["severity"]));
        }
    }
    found
}

/// One file of a tree. It may import the earlier `parts`, and may use any file's types.
fn file(random: &mut Rng, dialect: &str, path: &str, parts: &[String], number: usize) -> String {
    let (is_older, is_root) = (dialect.contains("simple"), path.contains("root"));
    let is_odd = |random: &mut Rng| random.usize(..14) == 0;
    let mut text = format!("tosca_definitions_version: {dialect}\n");
    if !is_root && is_odd(random) {
        text.clear();
    }
    let (mut known, mut imports) = (vec![format!("T{number}")], String::new());
    for (other, part) in parts.iter().enumerate() {
        if random.usize(..3) > 0 {
            continue;
        }
        let location = match random.usize(..24) {
            0 => tosca::path::file_name(part).to_owned(),
            1 => format!("/{}", tosca::path::file_name(part)),
            _ => tosca::path::relative(path, part),
        };
        let (key, prefix) =
            if is_older { ("file", "namespace_prefix") } else { ("url", "namespace") };
        if random.bool() {
            imports += &format!("- {{{key}: {location}, {prefix}: n{other}}}\n");
            known.push(format!("n{other}:T{other}"));
        } else {
            imports += &format!("- {location}\n");
            known.push(format!("T{other}"));
        }
    }
    if !imports.is_empty() {
        text += &format!("imports:\n{imports}");
    }
    let any = |random: &mut Rng| match is_odd(random) {
        true => format!("T{}", random.usize(..12)),
        false => random.choice(&known).unwrap().clone(),
    };
    text += &format!("capability_types:\n  C{number}: {{}}\nnode_types:\n  T{number}:\n");
    let parent = any(random);
    if parent != known[0] {
        text += &format!("    derived_from: {parent}\n");
    }
    let default = if is_odd(random) { "text" } else { "1" };
    text += &format!("    properties:\n      p{number}: {{type: integer, default: {default}}}\n");
    text += &format!("    capabilities: {{c{number}: C{number}}}\n");
    text += &format!("    requirements:\n    - r{number}: {{capability: C{number}}}\n");
    for odd in [
        "  Twin: {}\n".to_owned(),
        "  tosca.nodes.Compute: {}\n".to_owned(),
        "  Lost: {properties: [\n".to_owned(),
        format!(
            "  Late: {{derived_from: Lost, artifacts: {{a: {{type: A, file: {number}.sh}}}}}}\n"
        ),
        "  Vague: {properties: {v: {type: Undefined}}}\n".to_owned(),
    ] {
        if is_odd(random) {
            text += &odd;
        }
    }
    if is_root && random.bool() {
        let section = if is_older { "topology_template" } else { "service_template" };
        let (own, target, capability) = (&known[0], any(random), random.usize(..12));
        text += &format!(
            "{section}:\n  node_templates:\n    other: {{type: {}}}\n    one:\n      type: {own}
      requirements:\n      - r{number}: {{node: {target}, capability: c{capability}}}\n",
            any(random)
        );
    }
    text
}

#[test]
fn each_root_gets_the_diagnostics_that_it_has_by_itself() {
    let rounds = std::env::var("ORACLE_ROUNDS").map_or(40, |rounds| rounds.parse().unwrap());
    let mut compared = 0;
    for seed in 0..rounds {
        let (user, random) = (User::new(), &mut Rng::with_seed(seed));
        let usual = if random.bool() { OLDER } else { "tosca_2_0" };
        let (mut parts, mut roots) = (Vec::new(), Vec::new());
        for number in 0..12 {
            let kind = if number < 5 { "part" } else { "root" };
            let path = format!("tree/{}/{kind}{number}.yaml", random.choice(FOLDERS).unwrap());
            let odd = ["tosca_simple_yaml_1_0", OLDER, "tosca_2_0"].get(random.usize(..40));
            user.write(&path, file(random, odd.unwrap_or(&usual), &path, &parts, number));
            user.write(&format!("tree/{}/{number}.sh", random.choice(FOLDERS).unwrap()), "");
            if number < 5 { parts.push(path) } else { roots.push(path) }
        }
        let roots: Vec<&str> = roots.iter().map(String::as_str).collect();
        let alone: BTreeSet<String> =
            roots.iter().flat_map(|root| findings(&user, &[root])).collect();
        let together = findings(&user, &roots);
        let differences = Vec::from_iter(alone.symmetric_difference(&together));
        assert!(differences.is_empty(), "seed {seed}: {differences:#?}\nalone: {alone:#?}");
        compared += alone.len();
    }
    assert!(compared as u64 > 3 * rounds, "only {compared} diagnostics were compared");
}

/// `count` roots, each in a folder of its own, that import a hub, which imports `count` parts.
fn hub(dialect: &str, count: usize) -> User {
    let (user, head) = (User::new(), format!("tosca_definitions_version: {dialect}\n"));
    let imports: String = (0..count).map(|part| format!("- part{part}.yaml\n")).collect();
    user.write("tree/types/hub.yaml", format!("{head}imports:\n{imports}"));
    for number in 0..count {
        let part = format!("{head}node_types:\n  Part{number}: {{}}\n");
        user.write(&format!("tree/types/part{number}.yaml"), part);
        let body = format!("node_types:\n  Own: {{derived_from: Part{number}}}\n");
        let root = format!("{head}imports: [../types/hub.yaml]\n{body}");
        user.write(&format!("tree/use{number}/root.yaml"), root);
    }
    user
}

#[test]
fn a_shared_file_is_counted_and_reported_once_under_its_own_name() {
    for dialect in ["tosca_2_0", OLDER] {
        let user = hub(dialect, 100);
        user.sh("check tree").ok().says("Checked 201 files: 0 errors, 0 warnings");
        user.sh("check tree --processor any").ok().says("Checked 201 files: 0 errors");
        let faulty = user.read("tree/types/part7.yaml").replace("{}", "{propertes: {}}");
        user.write("tree/types/part7.yaml", faulty);
        let ran = user.sh("check tree --format short").exits(1).says("201 files: 1 error,");
        assert!(ran.stdout.starts_with("tree/types/part7.yaml:3:11: error"), "{}", ran.stdout);
    }
}

#[test]
fn a_limit_is_for_each_root_and_not_for_their_sum() {
    let user = User::new().with("TOSCAPKG_MAX_YAML_ENTRIES", "100");
    let types = |count| {
        let types: String = (0..count).map(|number| format!("  T{number}: {{}}\n")).collect();
        format!("tosca_definitions_version: tosca_2_0\nnode_types:\n{types}")
    };
    (0..8).for_each(|number| _ = user.write(&format!("tree/{number}.yaml"), types(30)));
    user.sh("check tree").ok().says("Checked 8 files: 0 errors");
    user.write("tree/3.yaml", types(120));
    let ran = user.sh("check tree --format short").exits(1).says("8 files: 1 error,");
    assert!(ran.stdout.starts_with("tree/3.yaml:1:1: error[limit-exceeded]"), "{}", ran.stdout);
}

/// Writes `files` under `tree/`, and holds the check of all that are named `root…` against the oracle.
fn agrees(user: &User, dialect: &str, files: &[(String, String)]) -> BTreeSet<String> {
    let mut roots = Vec::new();
    for (path, body) in files {
        let path = format!("tree/{path}.yaml");
        user.write(&path, format!("tosca_definitions_version: {dialect}\n{body}\n"));
        roots.extend(path.contains("root").then_some(path));
    }
    let roots: Vec<&str> = roots.iter().map(String::as_str).collect();
    let alone: BTreeSet<String> = roots.iter().flat_map(|root| findings(user, &[root])).collect();
    assert_eq!(findings(user, &roots), alone);
    alone
}

fn files<const N: usize>(files: [(&str, &str); N]) -> Vec<(String, String)> {
    files.map(|(path, body)| (path.to_owned(), body.to_owned())).into()
}

#[test]
fn one_roots_many_faults_hide_none_of_anothers() {
    let faulty = |count| {
        let each =
            |number| format!("  T{number}: {{properties: {{p: {{type: integer, default: x}}}}}}\n");
        format!("node_types:\n{}", String::from_iter((0..count).map(each)))
    };
    let tree = files([("root1", &faulty(4000)), ("root2", &faulty(4000)), ("root3", &faulty(1))]);
    assert_eq!(agrees(&User::new(), "tosca_2_0", &tree).len(), 8001);
}

#[test]
fn a_prefix_means_what_the_own_root_says() {
    let root =
        |own| format!("imports:\n- {{file: {own}.yaml, namespace_prefix: p}}\n- shared.yaml");
    let tree = files([
        ("root1", &root("one")),
        ("root2", &root("two")),
        ("one", "node_types: {T: {}}"),
        ("two", "node_types: {T: {description: another}}"),
        ("shared", "node_types: {U: {derived_from: p.T}}"),
    ]);
    assert!(agrees(&User::new(), OLDER, &tree).iter().all(|each| !each.contains("error")));
}

#[test]
fn copies_of_a_type_in_other_roots_change_nothing() {
    let mut tree = Vec::new();
    for number in 0..20 {
        let service = "topology_template:
  node_templates:
    host: {type: Big}
    app: {type: App, requirements: [{on: host}]}";
        let big = "capability_types: {C: {}}
node_types: {Host: {capabilities: {c: C}}, Big: {derived_from: Host}}";
        let app = "capability_types: {C: {}}
node_types: {Host: {capabilities: {c: C}}, App: {requirements: [{on: {capability: C, node: Host}}]}}";
        tree.extend(files([
            (
                &format!("root{number}"),
                &format!("imports: [big{number}.yaml, app{number}.yaml]\n{service}"),
            ),
            (&format!("big{number}"), big),
            (&format!("app{number}"), app),
        ]));
    }
    assert!(agrees(&User::new(), OLDER, &tree).iter().all(|each| !each.contains("error")));
}

#[test]
fn each_of_many_syntax_errors_is_the_only_fault_of_its_file() {
    let body = "node_types:\n  A: {derived_from: Lost}\n  Lost: {properties: [";
    let tree =
        Vec::from_iter((0..20).map(|number| {
            (format!("root{number}"), body.replace("Lost", &format!("Lost{number}")))
        }));
    assert_eq!(agrees(&User::new(), "tosca_2_0", &tree).len(), 20);
}

#[test]
fn a_bad_module_is_a_fault_of_each_file_that_names_it() {
    let user = User::new();
    user.write("tree/code.wasm", "no module");
    let body =
        "artifact_types: {A: {}}\nnode_types: {T: {artifacts: {a: {type: A, file: code.wasm}}}}";
    assert_eq!(agrees(&user, "tosca_2_0", &files([("root1", body), ("root2", body)])).len(), 2);
}

#[test]
fn a_cycle_is_reported_at_one_place_from_wherever_it_is_entered() {
    let tree = files([
        ("root1", "imports: [a.yaml]"),
        ("root2", "imports: [b.yaml]"),
        ("a", "imports: [b.yaml]\nnode_types: {A: {derived_from: B}}"),
        ("b", "imports: [a.yaml]\nnode_types: {B: {derived_from: A}}"),
    ]);
    assert_eq!(agrees(&User::new(), "tosca_2_0", &tree).len(), 1);
}

#[cfg(unix)]
#[test]
fn a_link_out_of_the_tree_leads_where_it_does_for_one_root() {
    let (user, root) =
        (User::new(), "imports: [../link/types.yaml]\nnode_types: {T: {derived_from: Base}}");
    user.write("tree/base.yaml", "tosca_definitions_version: tosca_2_0\n");
    std::os::unix::fs::symlink("../outside/inner", user.path("tree/link")).unwrap();
    let tree = files([
        ("a/root", root),
        ("b/root", root),
        ("../outside/inner/types", "imports: [../base.yaml]"),
        ("../outside/base", "node_types: {Base: {}}"),
    ]);
    assert_eq!(agrees(&user, "tosca_2_0", &tree), BTreeSet::new());
}

#[cfg(unix)]
#[test]
fn a_file_above_a_linked_folder_is_named_by_a_path_that_leads_to_it() {
    let user = User::new();
    user.write(
        "real/app/root.yaml",
        "tosca_definitions_version: tosca_2_0\nimports: [../base.yaml]\n",
    );
    user.write("real/base.yaml", "tosca_definitions_version: tosca_2_0\nnode_typs: {}\n");
    std::os::unix::fs::symlink("real/app", user.path("app")).unwrap();
    user.sh("check ./app/root.yaml --format short").exits(1).says("app/../base.yaml:2:1");
}

#[test]
fn the_template_of_an_imported_file_counts_as_not_checked_unless_it_is_named() {
    let (user, head) = (User::new(), "tosca_definitions_version: tosca_2_0\n");
    let nodes = "service_template: {node_templates: {one: {type: Site}}}\n";
    user.write("c/part.yaml", format!("{head}node_types: {{Site: {{}}}}\n{nodes}"));
    user.write("c/main.yaml", format!("{head}imports: [part.yaml]\n{nodes}"));
    user.sh("check c")
        .ok()
        .says("c/part.yaml:3:1: `service_template` was not checked")
        .says("1 not checked");
    user.sh("check c c/part.yaml").ok().omits("not checked");
}
