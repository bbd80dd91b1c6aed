//! Why something could not be done, and whose fault that is.

use std::path::Path;

use package::rules::Violation;
use package::{InvalidName, PackageError, Refusal};
use tosca::diagnostic::Record;
use tosca::{Report, Severity};

/// The numbers are the command's exit statuses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// The input has faults, or the registry refused.
    #[default]
    Faults = 1,
    Usage = 2,
    /// The network, the disk or the registry failed.
    Environment = 3,
}

#[derive(Clone, Debug)]
pub struct Error(Box<Cause>);

#[derive(Clone, Debug, Default)]
pub struct Cause {
    pub status: Status,
    pub message: String,
    pub details: Vec<String>,
    pub hint: Option<String>,
    pub report: Report,
    /// The registry's code for a refusal.
    pub code: Option<String>,
    /// The registry's diagnostics.
    pub records: Vec<Record>,
}

pub type Result<T = (), E = Error> = std::result::Result<T, E>;

impl std::ops::Deref for Error {
    type Target = Cause;

    fn deref(&self) -> &Cause {
        &self.0
    }
}

impl Error {
    pub fn new(status: Status, message: impl Into<String>) -> Self {
        Cause { status, message: message.into(), ..Cause::default() }.into()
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

    pub(crate) fn not_found(message: String) -> Self {
        Cause { message, code: Some("not-found".to_owned()), ..Cause::default() }.into()
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.0.hint = Some(hint.into());
        self
    }

    pub fn details(mut self, details: impl IntoIterator<Item = String>) -> Self {
        self.0.details.extend(details);
        self
    }

    /// Says what the error is about, such as a path or a release.
    pub fn about(mut self, subject: impl std::fmt::Display) -> Self {
        if !self.message.starts_with(&format!("{subject} ")) {
            self.0.message = format!("{subject}: {}", self.message);
        }
        self
    }

    /// Whether the release that was asked for never existed, or was removed.
    pub fn is_missing(&self) -> bool {
        self.code.as_deref() == Some("not-found") || self.is_removed()
    }

    /// Whether the registry's admin removed the release, or one that it needs.
    pub fn is_removed(&self) -> bool {
        self.code.as_deref() == Some("removed")
    }
}

impl From<Cause> for Error {
    fn from(cause: Cause) -> Self {
        Self(Box::new(cause))
    }
}

impl From<Report> for Error {
    fn from(report: Report) -> Self {
        let message = format!("stopped by {}", count(report.count(Severity::Error), "error"));
        Cause { message, report, ..Cause::default() }.into()
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        Self::input(refusal.message).hint(refusal.hint)
    }
}

impl From<Violation> for Error {
    fn from(Violation { rule, message, details, hint }: Violation) -> Self {
        let code = Some(rule.code().to_owned());
        Cause { message, details, hint: Some(hint), code, ..Cause::default() }.into()
    }
}

impl From<PackageError> for Error {
    fn from(error: PackageError) -> Self {
        Self::input(error.to_string())
    }
}

impl From<InvalidName> for Error {
    fn from(error: InvalidName) -> Self {
        Self::usage(error.to_string())
    }
}

/// Names the action and the path in an I/O error.
pub trait IoContext<T> {
    fn cannot(self, action: &str, path: &Path) -> Result<T>;
}

impl<T> IoContext<T> for std::io::Result<T> {
    fn cannot(self, action: &str, path: &Path) -> Result<T> {
        self.map_err(|error| {
            Error::environment(format!("cannot {action} `{}`: {error}", path.display()))
        })
    }
}

/// "1 file", "2 files".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
