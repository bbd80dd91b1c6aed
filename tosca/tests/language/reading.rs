//! Files that are broken, or are not TOSCA at all.

use crate::support::{HEADER, cases, codes, load, records};

const SECRET: &str = "hunter2";

#[test]
fn nothing_is_shown_of_a_file_that_is_not_tosca() {
    for text in [
        "PASSWORD=hunter2",
        "password: hunter2",
        "hunter2: a\nhunter2: b",
        "password: [hunter2",
        "password: *hunter2",
        "a: !hunter2!x b",
        "hunter2\0",
        "<<: hunter2",
        "- hunter2",
        "a: 1\n---\nb: hunter2",
        "repositories:\n- {name: charts, password: hunter2}",
        "repositories:\n  charts: {url: u, hunter2: x}",
        "functions: {hunter2: {handler: h}}",
        "imports: [hunter2]\npassword: x",
        "description: hunter2\nprofile: [hunter2]",
        &format!("{}hunter2", "[".repeat(500)),
    ] {
        for version in ["tosca_2_0", "tosca_simple_yaml_1_3"] {
            let case =
                format!("tosca_definitions_version: {version}\nimports: [.env]\n#--- .env\n{text}");
            let program = load(&case);
            let report = tosca::check::check(&program);
            let shown = format!("{report:?}{:?}", records(&program));
            assert!(report.has_errors() && shown.contains(".env"), "{text}");
            assert!(!shown.contains(SECRET), "{shown}");
        }
    }
}

#[test]
fn an_imported_file_takes_its_importers_dialect() {
    let case = |version: &str| {
        format!(
            "tosca_definitions_version: {version}
imports: [index.yaml]
node_types: {{Leaf: {{derived_from: Machine}}}}
#--- index.yaml
imports: [types.yaml]
#--- types.yaml
node_types: {{Machine: {{derived_from: tosca.nodes.Compute}}}}"
        )
    };
    assert_eq!(codes(&case("tosca_simple_yaml_1_2")), ["inherited-dialect"; 2]);
    assert_eq!(
        codes(&case("tosca_2_0")),
        ["inherited-dialect", "inherited-dialect", "unknown-type"]
    );
    let older = case("tosca_simple_yaml_1_0").replace("[types.yaml]", "[{file: types.yaml}]");
    assert_eq!(codes(&older), ["inherited-dialect"; 2]);
    assert_eq!(codes("node_types: {A: {}}"), ["missing-key"]);
}

#[test]
fn a_syntax_error_hides_no_other_fault_and_causes_none() {
    for broken in [
        "      size: {type: integer",
        "      size: {type: \"integer}",
        "      size: [type: integer}",
        "      size: type: integer",
        "     size: {type: integer}",
        "\tsize: {type: integer}",
        "      size: *nowhere",
    ] {
        let case = format!(
            "{HEADER}node_types:
  Before: {{derived_from: Nothing}}
  Broken:
    properties:
      name: {{type: string, default: a}}
{broken}
  After: {{derived_from: Broken, properties: {{size: 3, on: {{type: boolean, default: 1}}}}}}
service_template:
  node_templates:
    a: {{type: After}}"
        );
        assert_eq!(codes(&case), ["unknown-type", "yaml-syntax", "type-mismatch"], "{broken}");
    }
}

#[test]
fn each_syntax_error_is_reported_and_a_lost_name_is_not() {
    let case = format!(
        "{HEADER}node_types:
  Lost: {{description: [}}
  Kept: {{derived_from: Lost}}
  Other: {{derived_from: Kept}}
  Gone: {{description: ]}}
  Last: {{derived_from: Never}}"
    );
    assert_eq!(codes(&case), ["yaml-syntax", "yaml-syntax", "unknown-type"]);
}

#[test]
fn a_broken_line_costs_at_most_its_own_definition() {
    for (name, case) in cases("cases") {
        let lines: Vec<&str> = case.lines().take_while(|line| !line.starts_with("#---")).collect();
        let whole = load(&lines.join("\n")).definition_count();
        for at in (0..lines.len()).filter(|at| lines[*at].starts_with("  ")).step_by(7) {
            let mut lines = lines.clone();
            let (indent, _) = lines[at].split_at(lines[at].len() - lines[at].trim_start().len());
            let broken = format!("{indent}oops: [{{");
            lines[at] = &broken;
            let program = load(&lines.join("\n"));
            assert!(program.definition_count() + 1 >= whole, "{name}:{}", at + 1);
        }
    }
}

#[test]
fn keys_are_compared_with_their_types() {
    let metadata = |entries: &str| codes(&format!("{HEADER}metadata: {{{entries}}}"));
    assert!(metadata("7: a, '7': b, true: a, 'true': b, !!str <<: c").is_empty());
    assert_eq!(metadata("16: a, 0x10: b"), ["conflicting-key"]);
}

#[test]
fn a_merge_key_may_have_its_tag() {
    let case = format!(
        "{HEADER}dsl_definitions: {{base: &base {{type: integer}}}}
node_types: {{A: {{properties: {{p: {{!!merge <<: *base, default: a}}}}}}}}"
    );
    assert_eq!(codes(&case), ["type-mismatch"]);
}

/// The paths of the files that `main.yaml` reaches with these imports.
fn reached(imports: &[&str]) -> Vec<String> {
    let program = load(&format!(
        "{HEADER}imports: [{}]
#--- left/repositories.yaml
{HEADER}repositories: {{shared: {{url: types}}}}
#--- right/repositories.yaml
{HEADER}repositories: {{shared: {{url: types}}}}
#--- left/types/deep/a.yaml
{HEADER}
#--- right/types/deep/a.yaml
{HEADER}imports: [b.yaml]
#--- right/types/deep/b.yaml
{HEADER}imports: [/c.yaml]
#--- right/types/c.yaml
{HEADER}
#--- c.yaml
{HEADER}",
        imports.join(", ")
    ));
    assert!(records(&program).is_empty(), "{:?}", records(&program));
    let paths = program.files().map(|file| program.file(file).path.clone());
    paths.filter(|path| path.contains("types/") || path == "c.yaml").collect()
}

#[test]
fn a_repository_is_imported_like_a_type_and_is_the_root_of_its_files() {
    let mut imports = [
        "{url: left/repositories.yaml, namespace: l}",
        "{url: right/repositories.yaml, namespace: r}",
        "{url: deep/a.yaml, repository: 'r:shared'}",
    ];
    for _ in 0..imports.len() {
        imports.rotate_left(1);
        let expected = ["right/types/deep/a.yaml", "right/types/deep/b.yaml", "right/types/c.yaml"];
        assert_eq!(reached(&imports), expected);
    }
}
