//! How a command ends when it fails: what is printed, and the exit status.

use package::rules::Violation;
use package::{InvalidName, PackageError, Refusal};
use serde_json::json;
use tosca::Report;
use tosca::diagnostic::Record;
use workspace::Error;
pub use workspace::{IoContext, Status};

use crate::output::{self, Format};

#[derive(Clone, Debug)]
pub struct Failure {
    error: Error,
    printed: Printed,
}

/// How much the command has printed itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Printed {
    Nothing,
    Result,
    ResultAndError,
}

pub type Outcome<T = ()> = Result<T, Failure>;

impl std::ops::Deref for Failure {
    type Target = Error;

    fn deref(&self) -> &Error {
        &self.error
    }
}

macro_rules! failure_from {
    ($($source:ty),*) => {$(
        impl From<$source> for Failure {
            fn from(source: $source) -> Self {
                Self { error: source.into(), printed: Printed::Nothing }
            }
        }
    )*};
}

failure_from!(Error, Report, Refusal, Violation, PackageError, InvalidName);

impl Failure {
    pub fn new(status: Status, message: impl Into<String>) -> Self {
        Error::new(status, message).into()
    }

    pub fn input(message: impl Into<String>) -> Self {
        Error::input(message).into()
    }

    pub fn usage(message: impl Into<String>) -> Self {
        Error::usage(message).into()
    }

    pub fn environment(message: impl Into<String>) -> Self {
        Error::environment(message).into()
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { error: self.error.hint(hint), ..self }
    }

    pub fn details(self, details: impl IntoIterator<Item = String>) -> Self {
        Self { error: self.error.details(details), ..self }
    }

    pub fn about(self, subject: impl std::fmt::Display) -> Self {
        Self { error: self.error.about(subject), ..self }
    }

    /// The command has printed its result, so no JSON error may follow on stdout.
    pub fn after_output(self) -> Self {
        Self { printed: Printed::Result, ..self }
    }

    /// The command has printed the error too, so only the status is left.
    pub fn silently(self) -> Self {
        Self { printed: Printed::ResultAndError, ..self }
    }

    pub fn json(&self) -> serde_json::Value {
        let records: Vec<Record> =
            output::records(&self.report).into_iter().chain(self.records.iter().cloned()).collect();
        json!({
            "code": self.code, "message": self.message, "details": self.details, "hint": self.hint,
            "diagnostics": records,
        })
    }

    pub fn print(&self) {
        output::diagnostics(&self.report);
        for Record { file, line, column, code, message, .. } in &self.records {
            output::line(format_args!("{file}:{line}:{column}: [{code}] {message}"));
        }
        output::error(&self.message);
        self.details.iter().for_each(|detail| output::line(format_args!("  {detail}")));
        self.hint.iter().for_each(output::hint);
    }

    /// Prints what is left to print, and gives the exit status.
    pub fn report(self, format: Format) -> Status {
        if format == Format::Json && self.printed == Printed::Nothing {
            output::json(&json!({"error": self.json()}));
        }
        if self.printed != Printed::ResultAndError {
            self.print();
        }
        self.status
    }
}
