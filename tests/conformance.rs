//! The OASIS test suite.

use std::path::Path;

use crate::support::{User, corpus};

/// `docs/diagnostics.md` quotes what each of these contradicts.
const AGAINST_THE_SPECIFICATION: [&str; 5] = [
    "namespaces/s36.yaml",
    "node-template/node-template-filter.yaml",
    "profiles/profiles-profile-tree.yaml",
    "schema-definition/schema-definition-map-bad-entry-schema-inv.yaml",
    "time/s70.yaml",
];

#[test]
fn each_case_gets_its_verdict() {
    let (suite, user) = (corpus!("conformance"), User::new());
    let verdicts = std::fs::read_to_string(format!("{suite}/cases.tsv")).unwrap();
    let mut disagreements = Vec::new();
    for (verdict, case) in verdicts.lines().map(|line| line.split_once('\t').unwrap()) {
        let path = format!("{suite}/{case}");
        let folder = Path::new(&path).parent().unwrap().to_str().unwrap();
        let ran = user.run(&["check", "--strict", "--offline", "-I", folder, &path]);
        assert!(matches!(ran.status, 0 | 1), "{ran:#?}");
        if (ran.status == 0) != (verdict == "valid") {
            disagreements.push(case);
        }
    }
    assert_eq!(disagreements, AGAINST_THE_SPECIFICATION);
}
