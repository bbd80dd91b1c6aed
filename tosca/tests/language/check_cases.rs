//! In `cases/`, a line that must get a diagnostic ends in `#~ CODE`, or `#~ CODE: some of its words`.
//! No other line may get one.

use crate::support::{cases, codes, load, load_bytes, records, wording};

#[test]
fn each_case_gets_just_its_diagnostics() {
    let mut problems = Vec::new();
    for (name, case) in cases("cases") {
        let mut found = records(&load(&case));
        for (line, text) in (1..).zip(case.lines()) {
            for expected in text.split("#~ ").skip(1).map(str::trim) {
                let (code, words) = expected.split_once(": ").unwrap_or((expected, ""));
                match found.iter().position(|each| {
                    each.line == line && each.code == code && wording(each).contains(words)
                }) {
                    Some(position) => drop(found.remove(position)),
                    None => problems.push(format!("{name}:{line}: no {expected}")),
                }
            }
        }
        problems.extend(found.iter().map(|each| {
            format!("{name}:{}: unexpected {}: {:?}", each.line, each.code, wording(each))
        }));
    }
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}

#[test]
fn strictness_makes_errors_of_tolerated_forms_only() {
    let case = "tosca_definitions_version: tosca_2_0
data_types:
  Old: {derived_from: integer, constraints: [{less_than: 3}]}
  Odd: {derived_from: integer, validation: {$is_odd: [$value]}}
";
    let mut report = tosca::check::check(&load(case));
    assert!(!report.has_errors());
    report.make_strict();
    let severities: Vec<_> =
        report.diagnostics.iter().map(|each| (each.fault.code.name(), each.severity)).collect();
    assert_eq!(
        severities,
        [
            ("legacy-form", tosca::Severity::Error),
            ("undeclared-function", tosca::Severity::Warning)
        ]
    );
}

#[test]
fn the_way_a_file_is_saved_changes_nothing() {
    let case = "tosca_definitions_version: tosca_2_0
metadata: {template_version: 1.10}
dsl_definitions:
  text: &text {type: string, required: false}
node_types:
  Bücherei:
    properties:
      名前: {<<: *text, description: Its name.}
      größe: {type: integer, default: groß}
";
    let summary = |bytes: &[u8]| -> Vec<_> {
        records(&load_bytes(bytes))
            .into_iter()
            .map(|each| (each.code, each.column, each.message))
            .collect()
    };
    assert_eq!(codes(case), ["type-mismatch"]);
    let marked = format!("\u{feff}{case}");
    for (form, bytes) in [
        ("a byte order mark", marked.clone().into_bytes()),
        ("UTF-16LE", marked.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("UTF-16BE", marked.encode_utf16().flat_map(u16::to_be_bytes).collect()),
        ("CRLF", case.replace('\n', "\r\n").into_bytes()),
        ("document markers", format!("%YAML 1.2\n---\n{case}...\n").into_bytes()),
        ("no last newline", case.trim_end().as_bytes().to_vec()),
    ] {
        assert_eq!(summary(&bytes), summary(case.as_bytes()), "{form}");
    }
    let program = load(case);
    let version = program.document(program.root()).metadata("template_version");
    assert_eq!(version.unwrap().text(), Some("1.10"));
}

#[test]
fn a_no_break_space_is_named() {
    let found = records(&load("tosca_definitions_version:\u{a0}tosca_2_0\nprofile: a"));
    assert!(wording(&found[0]).contains("no-break space"));
}

#[test]
fn a_relative_file_url_stays_in_the_package() {
    let case = "tosca_definitions_version: tosca_2_0
repositories: {near: {url: 'file:types/'}}
imports: ['file:../types/a.yaml', {url: a.yaml, repository: near}, ../types/a.yaml]
#--- types/a.yaml
tosca_definitions_version: tosca_2_0";
    let found = records(&load(case));
    assert_eq!(
        found.iter().map(|each| (&*each.code, each.column)).collect::<Vec<_>>(),
        [("import-not-found", 68)]
    );
}

#[test]
fn what_a_caller_may_give_is_not_checked_if_the_inputs_do_not_suit_its_default() {
    let case = "tosca_definitions_version: tosca_2_0
artifact_types: {Image: {properties: {tag: {type: string}}}}
capability_types: {Port: {}}
interface_types:
  Alarm: {notifications: {ring: {inputs: {loud: {type: string, default: {$get_input: word}}}}}}
relationship_types: {Wire: {interfaces: {alarm: {type: Alarm}}}}
node_types:
  Bell: {capabilities: {port: Port}, interfaces: {alarm: {type: Alarm}}}
  Wired: {requirements: [{wire: {capability: Port, relationship: Wire}}]}
  Framed:
    artifacts: {image: {type: Image, file: 'https://example.com/a', properties: {tag: {$get_input: word}}}}
service_template:
  inputs: {INPUT: {type: string}}
  node_templates:
    bell: {type: Bell}
    wired: {type: Wired, requirements: [{wire: bell}]}
    framed: {type: Framed}
";
    for (input, lines) in [("word", &[][..]), ("other", &[15, 16, 17])] {
        let report = tosca::check::check(&load(&case.replace("INPUT", input)));
        assert!(report.diagnostics.is_empty(), "{report:?}");
        assert_eq!(Vec::from_iter(report.unchecked.iter().map(|each| each.record().line)), lines);
    }
}
