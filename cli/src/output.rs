//! Data goes to stdout, and everything else to stderr. A closed pipe is not an error.

use std::fmt::Display;
use std::io::{ErrorKind, IsTerminal, Write};
use std::sync::{Mutex, PoisonError};

use anstyle::{AnsiColor, Style};
use indexmap::IndexMap;
use tosca::diagnostic::{Cause, Record};
use tosca::{Code, Report, Severity};
pub use workspace::count;

use crate::failure::{Failure, Outcome};

const SAME_WARNINGS_SHOWN: usize = 3;

/// The first failed write to stdout that has not been reported.
static WRITE_ERROR: Mutex<Option<std::io::Error>> = Mutex::new(None);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    /// For `check`: one line for each diagnostic
    Short,
    /// For `check`: SARIF 2.1.0, for code scanning
    Sarif,
    /// For `check`: annotations for GitHub Actions
    Github,
}

impl Format {
    /// Fails on the formats that only `check` writes.
    pub fn refuse_reports(self) -> Outcome {
        if matches!(self, Self::Text | Self::Json) {
            return Ok(());
        }
        Err(Failure::usage("only `check` has this `--format`").hint("use `text` or `json`"))
    }

    /// Prints `value` as JSON, or else what `text` makes of it.
    pub fn print<T: serde::Serialize>(self, value: &T, text: impl FnOnce(&T)) {
        if self == Self::Json { json(value) } else { text(value) }
    }
}

/// Text from packages and registries must not steer the terminal.
fn harmless(text: impl Display) -> String {
    text.to_string()
        .replace(|letter: char| letter.is_control() && letter != '\n' && letter != '\t', "\u{fffd}")
}

pub fn data(text: impl Display) {
    note_write(writeln!(std::io::stdout(), "{}", harmless(text)));
}

pub fn json(value: &impl serde::Serialize) {
    let text = serde_json::to_string_pretty(value).unwrap_or_default();
    note_write(writeln!(std::io::stdout(), "{text}"));
}

/// Prints the help, the version or a usage error, and gives the exit status.
pub fn usage(message: &clap::Error) -> u8 {
    let written = message.print();
    if !message.use_stderr() {
        note_write(written);
    }
    message.exit_code() as u8
}

fn note_write(result: std::io::Result<()>) {
    if let Some(error) = result.err().filter(|error| error.kind() != ErrorKind::BrokenPipe) {
        WRITE_ERROR.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(error);
    }
}

/// Fails if anything that was printed since the last call did not reach stdout.
pub fn flush() -> Outcome {
    note_write(std::io::stdout().flush());
    match WRITE_ERROR.lock().unwrap_or_else(PoisonError::into_inner).take() {
        Some(error) => Err(Failure::environment(format!("cannot write to stdout: {error}"))),
        None => Ok(()),
    }
}

/// Rows in aligned columns.
pub fn table<const COLUMNS: usize>(rows: impl IntoIterator<Item = [String; COLUMNS]>) {
    let rows: Vec<[String; COLUMNS]> = rows.into_iter().collect();
    let widths: [usize; COLUMNS] = std::array::from_fn(|column| {
        rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0)
    });
    for row in &rows {
        data(
            row.iter()
                .zip(widths)
                .map(|(cell, width)| format!("{cell:width$}  "))
                .collect::<String>()
                .trim_end(),
        );
    }
}

/// As [`table`], with headings on a terminal. A script gets only the rows.
pub fn headed_table<const COLUMNS: usize>(
    headings: [&str; COLUMNS],
    rows: impl IntoIterator<Item = [String; COLUMNS]>,
) {
    let headings = std::io::stdout().is_terminal().then(|| headings.map(str::to_uppercase));
    table(headings.into_iter().chain(rows));
}

pub fn line(text: impl Display) {
    writeln!(std::io::stderr(), "{}", harmless(text)).ok();
}

fn labelled(label: &str, colour: AnsiColor, text: impl Display) {
    let style = Style::new().bold().fg_color(Some(colour.into()));
    anstream::stderr()
        .write_all(format!("{style}{label}{style:#} {}\n", harmless(text)).as_bytes())
        .ok();
}

pub fn error(text: impl Display) {
    labelled("error:", AnsiColor::Red, text);
}

pub fn warning(text: impl Display) {
    labelled("warning:", AnsiColor::Yellow, text);
}

pub fn hint(text: impl Display) {
    labelled("hint:", AnsiColor::Cyan, text);
}

/// A step that is done, such as `Checked 3 files`.
pub fn status(verb: &str, text: impl Display) {
    labelled(verb, AnsiColor::Green, text);
}

pub fn diagnostics(report: &Report) {
    if report.diagnostics.is_empty() {
        return;
    }
    let colour = anstream::AutoStream::choice(&std::io::stderr()) != anstream::ColorChoice::Never;
    let mut out = std::io::BufWriter::new(std::io::stderr().lock());
    // A generated profile can repeat one warning hundreds of times, which would bury the rest.
    let mut repeats: IndexMap<(Code, &str), usize> = IndexMap::new();
    for cause in report.causes() {
        let diagnostic = cause.first;
        let seen = (diagnostic.severity == Severity::Warning).then(|| {
            repeats.entry((diagnostic.fault.code, &diagnostic.fault.message)).or_default()
        });
        if seen.is_none_or(|seen| std::mem::replace(seen, *seen + 1) < SAME_WARNINGS_SHOWN) {
            writeln!(out, "{}\n", cause.render(colour)).ok();
        }
    }
    for ((code, message), count) in
        repeats.into_iter().filter(|(_, count)| *count > SAME_WARNINGS_SHOWN)
    {
        let more = count - SAME_WARNINGS_SHOWN;
        writeln!(
            out,
            "warning[{}]: {}, in {} (`check --format json` lists all)\n",
            code.name(),
            harmless(message),
            workspace::count(more, "more place")
        )
        .ok();
    }
}

pub fn records(report: &Report) -> Vec<Record> {
    report.causes().iter().map(Cause::record).collect()
}

/// Names each file that was copied into a package from outside its folder.
pub fn embedded<'f>(files: impl IntoIterator<Item = &'f String>, package: impl Display) {
    for file in files {
        status("Embedding", format_args!("{file} in {package}"));
    }
}

/// Shows what a workspace reports.
pub struct Terminal;

impl workspace::Reporter for Terminal {
    fn warning(&self, message: &str) {
        warning(message);
    }

    fn progress(&self, verb: &'static str, steps: usize) -> Box<dyn Fn() + Sync> {
        let bar = progress(verb, steps);
        Box::new(move || bar.inc(1))
    }
}

/// Shown only on a terminal, and gone when it is dropped.
pub fn progress(verb: &'static str, steps: usize) -> indicatif::ProgressBar {
    let style = indicatif::ProgressStyle::with_template(
        "{prefix:.cyan.bold} [{bar:24}] {pos}/{len} {wide_msg}",
    );
    let style =
        style.unwrap_or_else(|_| indicatif::ProgressStyle::default_bar()).progress_chars("=> ");
    indicatif::ProgressBar::new(steps as u64)
        .with_style(style)
        .with_prefix(verb)
        .with_finish(indicatif::ProgressFinish::AndClear)
}
