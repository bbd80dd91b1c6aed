//! Inputs that a careless algorithm would take for ever on, or run out of stack with.

use tosca::diff::diff;

use crate::support::{HEADER, codes, load};

const DEPTH: usize = 5_000;

fn repeat(count: usize, line: impl Fn(usize) -> String) -> String {
    (1..=count).map(line).collect()
}

/// Each level refines one property, and adds a member of each sort.
fn chain(root_type: &str) -> String {
    let levels = repeat(DEPTH, |at| {
        format!(
            "  N{at}:
    derived_from: N{}
    properties: {{size: {{required: true}}, p{at}: {{type: string, required: false}}}}
    capabilities: {{own: {{type: C{at}}}, c{at}: C0}}
    requirements: [{{r{at}: {{capability: C0, relationship: R}}}}]\n",
            at - 1
        )
    });
    let capabilities = repeat(DEPTH, |at| format!("  C{at}: {{derived_from: C{}}}\n", at - 1));
    format!(
        "{HEADER}relationship_types: {{R: {{}}}}
capability_types:\n  C0: {{}}\n{capabilities}node_types:
  N0: {{properties: {{size: {{type: {root_type}}}}}, capabilities: {{own: C0}}}}\n{levels}"
    )
}

#[test]
fn a_deep_chain_is_checked_to_its_end() {
    let template = format!(
        "service_template:\n  node_templates:\n    leaf: {{type: N{DEPTH}, properties: {{size: big}}}}\n"
    );
    assert_eq!(codes(&(chain("integer") + &template)), ["type-mismatch"]);
}

#[test]
fn a_change_at_the_top_of_a_deep_chain_is_reported_once() {
    let changes = diff(&load(&chain("integer")), &load(&chain("float"))).changes;
    assert_eq!(changes.iter().map(|change| &*change.definition).collect::<Vec<_>>(), ["N0"]);
}

#[test]
fn clauses_times_values_stop_at_the_budget_and_say_so() {
    let options = repeat(4_000, |at| format!("v{at}, "));
    let case = format!(
        "{HEADER}data_types:
  Choice: {{derived_from: string, validation: {{$valid_values: [$value, [{options}]]}}}}
  Holder: {{properties: {{all: {{type: list, entry_schema: Choice, default: [{options}]}}}}}}"
    );
    assert_eq!(codes(&case), ["incomplete-check"]);
    let mut report = tosca::check::check(&load(&case));
    assert!(!report.has_errors() && report.unchecked.len() > 1_000);
    report.make_strict();
    assert!(report.has_errors());
}

#[test]
fn thousands_of_unknown_names_are_each_reported() {
    let types = repeat(DEPTH, |at| format!("  Type{at}: {{derived_from: Tipe{at}}}\n"));
    assert_eq!(codes(&format!("{HEADER}node_types:\n{types}")).len(), DEPTH);
}

#[test]
fn calls_nested_in_overloads_are_checked_once() {
    let call = (0..30).fold("1".to_owned(), |inner, _| format!("{{$f: [[{inner}]]}}"));
    let signatures = repeat(8, |_| {
        "    - {arguments: [{type: list, entry_schema: integer}], result: integer}\n".to_owned()
    });
    let case = format!(
        "{HEADER}functions:\n  f:\n    signatures:\n{signatures}node_types:\n  A: {{properties: {{p: {{type: boolean, default: {call}}}}}}}"
    );
    assert_eq!(codes(&case), ["type-mismatch"]);
}

#[test]
fn data_types_that_refine_each_other_in_place_need_no_stack() {
    let types = repeat(2 * DEPTH, |at| {
        let before = at - 1;
        format!(
            "  L{at}: {{derived_from: list, entry_schema: {{type: L{before}, entry_schema: {{}}}}}}
  R{at}: {{properties: {{p: {{type: R{before}, properties: {{p: {{}}}}}}}}}}\n"
        )
    });
    let first =
        "  L0: {derived_from: list, entry_schema: L0}\n  R0: {properties: {p: {type: R0}}}\n";
    let expected = [vec!["draft-form"; 1_000], vec!["too-many-diagnostics"]].concat();
    assert_eq!(codes(&format!("{HEADER}data_types:\n{first}{types}")), expected);
}

#[test]
fn a_flood_of_warnings_hides_no_error() {
    let types = repeat(2_000, |at| format!("  T{at}: {{description: 1}}\n"));
    let names = repeat(30_000, |_| "n,".to_owned());
    let found = codes(&format!(
        "{HEADER}node_types:\n{types}  Last: {{oops: 1}}
capability_types: {{C: {{valid_source_node_types: [{names}]}}}}"
    ));
    assert!(found.contains(&"unknown-key".to_owned()) && found.len() < 7_000);
    assert_eq!(found.iter().filter(|code| *code == "too-many-diagnostics").count(), 2);
}
