//! The checker and `diff`, on files held in memory.

mod analysis;
mod bug_reports;
mod check_cases;
mod diff_cases;
mod diff_oracle;
mod fuzz;
mod manual;
mod moved_data;
mod normative;
mod reading;
mod scale;
mod snapshots;
mod support;
