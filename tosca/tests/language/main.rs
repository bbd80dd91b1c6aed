//! The checker, `diff`, split, link and upgrade, on files held in memory.

mod analysis;
mod bug_reports;
mod check_cases;
mod diff_cases;
mod diff_oracle;
mod fuzz;
#[allow(dead_code, reason = "the other tests use the rest")]
#[path = "../../../tests/support/fuzzing.rs"]
mod fuzzing;
mod linking;
#[path = "../../../tests/support/long_notation.rs"]
mod long_notation;
mod manual;
mod moved_data;
mod normative;
mod reading;
mod scale;
mod snapshots;
mod splitting;
mod support;
