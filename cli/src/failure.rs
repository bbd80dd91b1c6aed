//! Why a command stopped, and the exit status that says so.

use std::path::Path;

use package::build::BuildError;
use package::{InvalidName, PackageError, Refusal};
use serde_json::json;
use tosca::diagnostic::Record;
use tosca::{Report, Severity};

use crate::output::{self, Format};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// The input has faults, or the registry refused.
    Faults = 1,
    Usage = 2,
    Environment = 3,
}

#[derive(Clone, Debug)]
pub struct Failure(Box<Cause>);

#[derive(Clone, Debug)]
pub struct Cause {
    pub status: Status,
    pub message: String,
    pub details: Vec<String>,
    pub hint: Option<String>,
    pub report: Report,
    /// The registry's code for a refusal, and its diagnostics.
    pub code: Option<String>,
    pub records: Vec<Record>,
    /// The command has printed its result already, so only the status and message are left.
    pub has_printed: bool,
    /// The message has been printed too, so only the status is left.
    pub is_reported: bool,
}

pub type Outcome<T = ()> = Result<T, Failure>;

impl std::ops::Deref for Failure {
    type Target = Cause;

    fn deref(&self) -> &Cause {
        &self.0
    }
}

impl std::ops::DerefMut for Failure {
    fn deref_mut(&mut self) -> &mut Cause {
        &mut self.0
    }
}

impl Failure {
    pub fn new(status: Status, message: impl Into<String>) -> Self {
        let (message, report) = (message.into(), Report::default());
        Self(Box::new(Cause {
            status,
            message,
            details: Vec::new(),
            hint: None,
            report,
            code: None,
            records: Vec::new(),
            has_printed: false,
            is_reported: false,
        }))
    }

    pub fn input(message: impl Into<String>) -> Self {
        Self::new(Status::Faults, message)
    }

    pub fn usage(message: impl Into<String>) -> Self {
        Self::new(Status::Usage, message)
    }

    pub fn environment(message: impl Into<String>) -> Self {
        Self::new(Status::Environment, message)
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    pub fn details(mut self, details: impl IntoIterator<Item = String>) -> Self {
        self.details.extend(details);
        self
    }

    /// Says what the failure is about, such as a path or a release.
    pub fn about(mut self, subject: impl std::fmt::Display) -> Self {
        if !self.message.starts_with(&format!("{subject} ")) {
            self.message = format!("{subject}: {}", self.message);
        }
        self
    }

    pub fn after_output(mut self) -> Self {
        self.has_printed = true;
        self
    }

    pub fn json(&self) -> serde_json::Value {
        let records: Vec<Record> =
            output::records(&self.report).into_iter().chain(self.records.iter().cloned()).collect();
        json!({"code": self.code, "message": self.message, "details": self.details, "hint": self.hint, "diagnostics": records})
    }

    pub fn print(&self) {
        output::diagnostics(&self.report);
        for record in &self.records {
            output::line(format_args!(
                "{}:{}:{}: [{}] {}",
                record.file, record.line, record.column, record.code, record.message
            ));
        }
        output::error(&self.message);
        self.details.iter().for_each(|detail| output::line(format_args!("  {detail}")));
        self.hint.iter().for_each(output::hint);
    }

    pub fn exit(self, format: Format) -> ! {
        if format == Format::Json && !self.has_printed {
            output::json(&json!({"error": self.json()}));
        }
        if !self.is_reported {
            self.print();
        }
        std::process::exit(self.status as i32)
    }
}

impl From<Report> for Failure {
    fn from(report: Report) -> Self {
        let mut failure = Self::input(format!(
            "stopped by {}",
            output::count(report.count(Severity::Error), "error")
        ));
        failure.report = report;
        failure
    }
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        Self::input(refusal.message).hint(refusal.hint)
    }
}

impl From<BuildError> for Failure {
    fn from(error: BuildError) -> Self {
        match error {
            BuildError::Faults(report) => report.into(),
            BuildError::Refused(refusal) => refusal.into(),
        }
    }
}

impl From<PackageError> for Failure {
    fn from(error: PackageError) -> Self {
        Self::input(error.to_string())
    }
}

impl From<InvalidName> for Failure {
    fn from(error: InvalidName) -> Self {
        Self::usage(error.to_string())
    }
}

/// Names the action and the path in an I/O error.
pub trait IoContext<T> {
    fn cannot(self, action: &str, path: &Path) -> Outcome<T>;
}

impl<T> IoContext<T> for std::io::Result<T> {
    fn cannot(self, action: &str, path: &Path) -> Outcome<T> {
        self.map_err(|error| {
            Failure::environment(format!("cannot {action} `{}`: {error}", path.display()))
        })
    }
}
