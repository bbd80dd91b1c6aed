//! What is wrong, where, and what to do about it.

mod code;
mod render;

use std::sync::Arc;

pub use code::{Class, Code};
pub use render::{Lines, Position, Record};

use crate::Document;
use crate::yaml::Span;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Warning,
    Error,
}

/// A finding within one file, which it does not name: parsed files are shared between programs.
#[derive(Clone, Debug)]
pub struct Fault {
    pub code: Code,
    pub span: Span,
    pub message: String,
    pub label: Option<String>,
    /// Other places in the same file.
    pub related: Vec<(Span, String)>,
    pub notes: Vec<String>,
    pub help: Option<String>,
}

impl Fault {
    pub fn new(code: Code, span: Span, message: impl Into<String>) -> Self {
        Self {
            code,
            span,
            message: message.into(),
            label: None,
            related: Vec::new(),
            notes: Vec::new(),
            help: None,
        }
    }

    pub fn label(self, label: impl Into<String>) -> Self {
        Self { label: Some(label.into()), ..self }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Replaces the help with "did you mean" if there is a suggestion.
    pub fn suggest(self, suggestion: Option<impl AsRef<str>>) -> Self {
        match suggestion {
            Some(name) => self.help(format!("did you mean `{}`?", name.as_ref())),
            None => self,
        }
    }

    pub fn has_suggestion(&self) -> bool {
        self.help.as_ref().is_some_and(|help| help.starts_with("did you mean"))
    }

    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    pub fn also(mut self, span: Span, label: impl Into<String>) -> Self {
        self.related.push((span, label.into()));
        self
    }
}

/// A fault, with the file that it is in.
#[derive(Clone)]
pub struct Diagnostic {
    pub severity: Severity,
    /// The file's name as the user knows it.
    pub file: String,
    pub document: Arc<Document>,
    pub fault: Fault,
}

/// All the diagnostics of a run.
#[derive(Clone, Default)]
pub struct Report {
    pub diagnostics: Vec<Diagnostic>,
}

impl Report {
    pub fn count(&self, severity: Severity) -> usize {
        self.diagnostics.iter().filter(|diagnostic| diagnostic.severity == severity).count()
    }

    pub fn has_errors(&self) -> bool {
        self.count(Severity::Error) > 0
    }

    /// Makes an error of every diagnostic whose code `is_error` accepts.
    pub fn deny(&mut self, is_error: impl Fn(Code) -> bool) {
        for diagnostic in
            self.diagnostics.iter_mut().filter(|diagnostic| is_error(diagnostic.fault.code))
        {
            diagnostic.severity = Severity::Error;
        }
    }

    /// Makes an error of every tolerated form.
    pub fn make_strict(&mut self) {
        self.deny(|code| code.class() == Class::Tolerated);
    }

    /// Orders by file and position, and drops repeats, which aliases and shared files cause.
    pub fn tidy(&mut self) {
        fn key(diagnostic: &Diagnostic) -> (&str, Span, &str) {
            (&diagnostic.file, diagnostic.fault.span, &diagnostic.fault.message)
        }
        self.diagnostics.sort_by(|one, other| {
            key(one).cmp(&key(other)).then(other.severity.cmp(&one.severity))
        });
        self.diagnostics.dedup_by(|one, other| key(one) == key(other));
    }
}

impl FromIterator<Diagnostic> for Report {
    fn from_iter<I: IntoIterator<Item = Diagnostic>>(diagnostics: I) -> Self {
        let mut report = Self { diagnostics: diagnostics.into_iter().collect() };
        report.tidy();
        report
    }
}

impl std::fmt::Debug for Report {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.diagnostics
            .iter()
            .try_for_each(|diagnostic| writeln!(out, "{}", diagnostic.render(false)))
    }
}
