//! One line for each diagnostic: for compilers' error parsers, and for GitHub Actions.

use tosca::Severity;
use tosca::diagnostic::{Cause, Record};

use super::paths::from_here;
use crate::failure::Failure;

pub fn level(severity: Severity) -> &'static str {
    if severity == Severity::Error { "error" } else { "warning" }
}

/// The message, and under it the notes, the count and the help.
pub fn full_message(cause: &Cause) -> String {
    let fault = &cause.first.fault;
    let notes = fault.label.iter().chain(&fault.notes).cloned().chain(cause.count_note());
    let help = fault.help.iter().map(|help| format!("help: {help}"));
    Vec::from_iter([fault.message.clone()].into_iter().chain(notes).chain(help)).join("\n")
}

/// The message of a fault that has no place, with its details and its hint.
pub fn failure_message(failure: &Failure) -> String {
    let hint = failure.hint.iter().map(|hint| format!("hint: {hint}"));
    let lines = [failure.message.clone()].into_iter().chain(failure.details.clone()).chain(hint);
    Vec::from_iter(lines).join("\n")
}

fn one_line(text: String) -> String {
    text.replace(['\r', '\n'], " ")
}

pub fn short(cause: &Cause) -> String {
    let Record { file, line, column, severity, code, message, .. } = cause.first.record();
    let count = cause.count_note().map(|note| format!(" ({note})")).unwrap_or_default();
    one_line(format!("{file}:{line}:{column}: {}[{code}]: {message}{count}", level(severity)))
}

pub fn short_failure(failure: &Failure) -> String {
    one_line(format!("error: {}", failure.message))
}

/// A line break would let a file's text start a workflow command of its own.
fn escaped(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

pub fn github(cause: &Cause) -> String {
    let Record { file, line, column, end_line, end_column, severity, code, .. } =
        cause.first.record();
    let file = escaped(&from_here(&file)).replace(':', "%3A").replace(',', "%2C");
    // GitHub takes columns only within one line.
    let columns = if line == end_line {
        format!(",col={column},endColumn={end_column}")
    } else {
        String::new()
    };
    format!(
        "::{} file={file},line={line},endLine={end_line}{columns},title={code}::{}",
        level(severity),
        escaped(&full_message(cause))
    )
}

pub fn github_failure(failure: &Failure) -> String {
    format!("::error::{}", escaped(&failure_message(failure)))
}
