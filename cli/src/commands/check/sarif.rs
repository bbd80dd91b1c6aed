//! Diagnostics in SARIF 2.1.0, the format of code scanning tools.

use std::path::Path;

use indexmap::IndexSet;
use serde_json::{Value, json};
use tosca::Diagnostic;
use tosca::diagnostic::{Cause, Record};
use url::Url;

use super::annotations::{failure_message, full_message, level};
use super::paths::from_here;
use crate::failure::Failure;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
/// Viewers refuse a result with very many.
const MOST_RELATED: usize = 100;

pub fn log(causes: &[Cause], failures: &[Failure]) -> Value {
    let rules: IndexSet<&str> = causes.iter().map(|cause| cause.first.fault.code.name()).collect();
    let notice = |failure| json!({"level": "error", "message": message(&failure_message(failure))});
    json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "toscapkg",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": Vec::from_iter(rules.iter().map(|id| json!({"id": id}))),
            }},
            // These have no line of TOSCA, and code scanning refuses a result without a place.
            "invocations": [{
                "executionSuccessful": failures.is_empty(),
                "toolExecutionNotifications": Vec::from_iter(failures.iter().map(notice)),
            }],
            "columnKind": "unicodeCodePoints",
            "results": Vec::from_iter(causes.iter().map(result)),
        }],
    })
}

/// In SARIF, brackets would make a link.
fn message(text: &str) -> Value {
    json!({"text": text.replace("](", "\\](")})
}

fn uri(file: &str) -> String {
    let file = from_here(file);
    let url = if Path::new(&file).is_absolute() {
        Url::from_file_path(&file).ok()
    } else {
        Url::parse(&file).ok().filter(Url::has_host)
    };
    url.map_or_else(|| tosca::path::url_encode(&file).replace(':', "%3A"), String::from)
}

fn location(diagnostic: &Diagnostic) -> Value {
    let Record { file, line, column, end_line, end_column, .. } = diagnostic.record();
    json!({
        "artifactLocation": {"uri": uri(&file)},
        "region": {
            "startLine": line, "startColumn": column, "endLine": end_line, "endColumn": end_column,
        },
    })
}

fn result(cause: &Cause) -> Value {
    let (fault, place) = (&cause.first.fault, location(cause.first));
    let related = cause.repeats.iter().take(MOST_RELATED).enumerate();
    let related = related.map(|(id, each)| json!({"id": id, "physicalLocation": location(each)}));
    let fixes = cause.first.fix().into_iter().map(|fix| {
        json!({"artifactChanges": [{
            "artifactLocation": place["artifactLocation"],
            "replacements": [{"deletedRegion": place["region"], "insertedContent": {"text": fix}}],
        }]})
    });
    json!({
        "ruleId": fault.code.name(),
        "level": level(cause.first.severity),
        "message": message(&full_message(cause)),
        "locations": [{"physicalLocation": place}],
        "occurrenceCount": cause.repeats.len() + 1,
        "relatedLocations": Vec::from_iter(related),
        "fixes": Vec::from_iter(fixes),
    })
}
