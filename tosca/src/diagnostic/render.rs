//! Diagnostics as text for people and as records for scripts.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::{Diagnostic, Severity};
use crate::yaml::Span;

/// Where each line of a text starts.
#[derive(Debug)]
pub struct Lines(Vec<u32>);

/// Both count from 1; columns count characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

impl Lines {
    pub fn new(text: &str) -> Self {
        let after_breaks =
            text.match_indices('\n').map(|(offset, _)| Span::new(offset + 1, 0).start);
        Self(std::iter::once(0).chain(after_breaks).collect())
    }

    /// The line that holds `offset`, counted from 1.
    pub fn line(&self, offset: u32) -> usize {
        self.0.partition_point(|start| *start <= offset)
    }

    pub fn position(&self, text: &str, offset: u32) -> Position {
        let line = self.line(offset);
        let before = text.get(self.0[line - 1] as usize..offset as usize).unwrap_or_default();
        Position { line, column: before.chars().count() + 1 }
    }
}

/// A diagnostic in JSON.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Record {
    pub severity: Severity,
    pub code: String,
    pub message: String,
    pub file: String,
    pub line: usize,
    pub column: usize,
    pub end_line: usize,
    pub end_column: usize,
    pub notes: Vec<String>,
    pub help: Option<String>,
}

impl Diagnostic {
    pub fn record(&self) -> Record {
        let (start, end) = (
            self.document.position(self.fault.span.start),
            self.document.position(self.fault.span.end),
        );
        Record {
            severity: self.severity,
            code: self.fault.code.name().to_owned(),
            message: self.fault.message.clone(),
            file: self.file.clone(),
            line: start.line,
            column: start.column,
            end_line: end.line,
            end_column: end.column,
            notes: self.fault.label.iter().chain(&self.fault.notes).cloned().collect(),
            help: self.fault.help.clone(),
        }
    }

    pub fn render(&self, colour: bool) -> String {
        let fault = &self.fault;
        let level = if self.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
        let related = fault
            .related
            .iter()
            .map(|(span, label)| self.snippet(AnnotationKind::Context, *span, Some(label)));
        let main = level
            .primary_title(&fault.message)
            .id(fault.code.name())
            .element(self.snippet(AnnotationKind::Primary, fault.span, fault.label.as_deref()))
            .elements(related);
        // Primary titles have their control characters escaped, and these quote the user's text.
        let notes =
            fault.notes.iter().map(|note| Group::with_title(Level::NOTE.primary_title(note)));
        let help = fault.help.iter().map(|help| Group::with_title(Level::HELP.primary_title(help)));
        let groups: Vec<Group> = std::iter::once(main).chain(notes).chain(help).collect();
        if colour { Renderer::styled() } else { Renderer::plain() }.render(&groups)
    }

    /// Only the span's first line, so that rendering costs the same in a file of any size.
    fn snippet<'a>(
        &'a self,
        kind: AnnotationKind,
        span: Span,
        label: Option<&'a str>,
    ) -> Snippet<'a, annotate_snippets::Annotation<'a>> {
        let text = &self.document.yaml.text;
        let start = text.floor_char_boundary(span.start as usize);
        let line_start = text[..start].rfind('\n').map_or(0, |end| end + 1);
        let line = text[line_start..].lines().next().unwrap_or_default();
        let within = |offset: usize| line.floor_char_boundary(offset.saturating_sub(line_start));
        Snippet::source(line)
            .line_start(self.document.lines().line(span.start))
            .path(self.file.as_str())
            .fold(false)
            .annotation(kind.span(within(start)..within(start.max(span.end as usize))).label(label))
    }
}
