//! The values that the checker could not judge.

use std::sync::Arc;

use super::Position;
use crate::Document;
use crate::yaml::{Span, Text};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reason {
    /// It or its validation calls this function, which is not TOSCA's own.
    Function(Text),
    /// Its validation has this pattern, which could not be read.
    Pattern(Text),
    Budget,
    /// Its validation, or a part of it that is validated with the rest, queries the running service.
    Runtime,
    /// It or its validation gives a function arguments from which no result can be computed.
    Clause,
    UnknownType,
    /// It names a type that the processor of its dialect has built in.
    Provided,
    /// It is the service template of an imported file.
    Imported,
    /// It is a whole file in a package's folder, which nothing imports.
    NotImported,
}

impl Reason {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Function(_) => "function",
            Self::Pattern(_) => "pattern",
            Self::Budget => "budget",
            Self::Runtime => "runtime",
            Self::Clause => "clause",
            Self::UnknownType => "unknown-type",
            Self::Provided => "provided",
            Self::Imported => "imported",
            Self::NotImported => "not-imported",
        }
    }

    fn explanation(&self) -> String {
        match self {
            Self::Function(name) => format!("that takes running the function `{}`", clip(name)),
            Self::Pattern(pattern) => format!("the pattern `{}` cannot be read", clip(pattern)),
            Self::Budget => "the budget of steps was spent".to_owned(),
            Self::Runtime => "validating it takes the running service".to_owned(),
            Self::Clause => {
                "a function in it or in its validation cannot be computed on these arguments"
                    .to_owned()
            }
            Self::UnknownType => "its type is not known".to_owned(),
            Self::Provided => "the processor provides this type".to_owned(),
            Self::Imported => {
                "an import takes only the types, so name this file to check the rest".to_owned()
            }
            Self::NotImported => "nothing imports it, so give it as a PATH".to_owned(),
        }
    }
}

/// On one line, and short.
fn clip(text: &str) -> String {
    let shown: String = text.chars().take(60).take_while(|letter| !letter.is_control()).collect();
    if shown.len() < text.len() { shown + "..." } else { shown }
}

/// A value that is neither known to be valid nor known to be wrong.
#[derive(Clone)]
pub struct Unchecked {
    /// The file's name as the user knows it.
    pub file: Arc<str>,
    pub document: Arc<Document>,
    pub span: Span,
    pub reason: Reason,
}

/// An [`Unchecked`] in JSON.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct UncheckedRecord {
    pub file: String,
    pub line: usize,
    pub column: usize,
    pub reason: String,
    pub message: String,
}

impl Unchecked {
    /// The file is not read for this.
    pub fn not_imported(file: &str) -> Self {
        let document = Arc::new(Document::parse("", &crate::Limits::default()));
        Self { file: file.into(), document, span: Span::default(), reason: Reason::NotImported }
    }

    pub fn record(&self) -> UncheckedRecord {
        let Position { line, column } = self.document.position(self.span.start);
        let written = clip(self.document.yaml.text.get(self.span.range()).unwrap_or_default());
        let subject = match self.reason {
            Reason::NotImported => "this file".to_owned(),
            _ => format!("`{written}`"),
        };
        UncheckedRecord {
            file: self.file.to_string(),
            line,
            column,
            reason: self.reason.name().to_owned(),
            message: format!("{subject} was not checked: {}", self.reason.explanation()),
        }
    }

    pub fn render(&self) -> String {
        let UncheckedRecord { file, line, column, message, .. } = self.record();
        format!("{file}:{line}:{column}: {message}")
    }
}
