//! Prints what a test found, and gives its exit status.

use indexmap::IndexSet;
use package::{Processor, ReleaseId};
use runner::{Obstacle, Remedy, Row, Status};
use serde_json::json;

use crate::failure::{Failure, Outcome};
use crate::output::{self, Format};

/// In a longer table, the rows that passed would bury the others.
const LONGEST_FULL_TABLE: usize = 100;

#[derive(serde::Serialize)]
pub struct Tested {
    pub contract: ReleaseId,
    /// Those that bind the contract's functions.
    pub bundles: Vec<String>,
    pub results: Vec<Row>,
    /// The signatures that no case calls.
    pub uncovered: Vec<String>,
}

/// On one line, and of a width that leaves room for the other columns.
fn clipped(text: &str, width: usize) -> String {
    let mut letters = text.chars().map(|letter| if letter.is_control() { ' ' } else { letter });
    let start = String::from_iter(letters.by_ref().take(width));
    if letters.next().is_some() { start + "..." } else { start }
}

pub fn cells(row: &Row) -> [String; 4] {
    let status = match row.status {
        Status::Passed => "ok",
        Status::Failed => "FAILED",
        Status::NotRun => "not run",
        Status::Varies => "varies",
    };
    [
        status.to_owned(),
        clipped(&row.title(), 70),
        clipped(&row.expected, 70),
        clipped(&row.got, 300),
    ]
}

pub fn obstacles<'r>(
    rows: impl IntoIterator<Item = &'r Row>,
) -> impl Iterator<Item = &'r Obstacle> {
    rows.into_iter().filter_map(|row| row.obstacle.as_ref())
}

fn print(tested: &Tested, processor: &str) {
    let bundles = match tested.bundles.join(", ") {
        none if none.is_empty() => "no bundle".to_owned(),
        names => names,
    };
    output::data(format_args!("{} on {processor} ({bundles})", tested.contract));
    let is_short = tested.results.len() <= LONGEST_FULL_TABLE;
    let shown = tested.results.iter().filter(|row| is_short || row.status != Status::Passed);
    let rows = Vec::from_iter(shown.map(cells));
    if !rows.is_empty() {
        output::table([["", "CASE", "EXPECTED", "GOT"].map(str::to_owned)].into_iter().chain(rows));
    }
    if !tested.uncovered.is_empty() {
        output::data("No case covers:");
        tested.uncovered.iter().for_each(|title| output::data(format_args!("  {title}")));
    }
}

pub fn finish(
    tested: &[Tested],
    processor: &runner::Processor,
    against: Option<&Processor>,
    format: Format,
) -> Outcome {
    let rows = || tested.iter().flat_map(|each| &each.results);
    let [passed, failed, not_run, varies] =
        [Status::Passed, Status::Failed, Status::NotRun, Status::Varies]
            .map(|status| rows().filter(|row| row.status == status).count());
    let mut summary = format!("{passed} passed, {failed} failed");
    for (count, what) in
        [(not_run, "not run"), (varies, "left out")].iter().filter(|each| each.0 > 0)
    {
        summary += &format!(", {count} {what}");
    }
    let lacks = |remedy| obstacles(rows()).any(|obstacle| obstacle.remedy == remedy);
    let mut compared = rows().filter(|row| row.kind == runner::RowKind::Compared).peekable();
    let has_compared_nothing =
        compared.peek().is_some() && compared.all(|row| row.status == Status::NotRun);
    let failure = if failed > 0 {
        Some(Failure::input(summary.clone()))
    } else if lacks(Remedy::Environment) {
        Some(Failure::environment(format!("not all could be tested: {summary}")))
    } else if lacks(Remedy::Consent) {
        Some(Failure::input(format!("not all was allowed to run: {summary}")))
    } else if rows().next().is_none() {
        let hint = "write cases in a `toscapkg-tests.yaml` beside the contract's entry, or pass `--generate`";
        Some(Failure::input("nothing was tested").hint(hint))
    } else if has_compared_nothing {
        Some(Failure::input(format!("nothing was compared: {summary}")))
    } else if not_run > 0 && !processor.was_called() {
        // Cases of data types pass on any processor, even one whose name is misspelt.
        Some(Failure::input(format!("nothing was tested on {}: {summary}", processor.name)))
    } else {
        (passed == 0).then(|| Failure::input(format!("nothing was tested: {summary}")))
    };
    if format == Format::Json {
        output::json(&json!({
            "ok": failure.is_none(), "processor": processor.name, "against": against,
            "passed": passed, "failed": failed, "not_run": not_run, "varies": varies,
            "contracts": tested,
        }));
    } else {
        tested.iter().for_each(|each| print(each, &processor.name));
    }
    let hints: IndexSet<&String> =
        obstacles(rows()).filter_map(|each| each.hint.as_ref()).collect();
    hints.into_iter().for_each(output::hint);
    match failure {
        Some(failure) => Err(failure.after_output()),
        None => {
            output::status("Tested", summary);
            Ok(())
        }
    }
}
