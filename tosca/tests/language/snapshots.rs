//! The whole output for each case. `UPDATE_SNAPSHOTS=1` rewrites the files under `snapshots/`.

use std::path::Path;

use crate::diff_cases::version;
use crate::support::{cases, load};

pub fn assert_snapshot(case: &str, output: &str) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/language/snapshots");
    let path = folder.join(case).with_extension("txt");
    if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
        std::fs::write(&path, output).unwrap();
    }
    assert_eq!(std::fs::read_to_string(&path).unwrap(), output, "{}", path.display());
}

#[test]
fn diagnostics_read_as_recorded() {
    for (name, case) in cases("cases") {
        let lines = case.lines().map(|line| line.split(" #~ ").next().unwrap_or_default());
        let program = load(&lines.collect::<Vec<_>>().join("\n"));
        assert_snapshot(&name, &format!("{:?}", tosca::check::check(&program)));
    }
}

#[test]
fn changes_read_as_recorded() {
    for (name, case) in cases("changes") {
        let diff = tosca::diff::diff(&load(&version(&case, '-')), &load(&version(&case, '+')));
        let lines = diff.changes.iter().map(|change| serde_json::to_string(change).unwrap() + "\n");
        assert_snapshot(&name, &lines.collect::<String>());
    }
}
