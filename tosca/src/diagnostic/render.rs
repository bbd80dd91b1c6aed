//! Diagnostics as text for people and as records for scripts.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use super::{Diagnostic, Severity};
use crate::yaml::Span;

/// Where each line of a text starts.
#[derive(Debug)]
pub struct Lines {
    starts: Vec<u32>,
    /// How many characters stand before each block of bytes, so that a column in a huge line is quick to find.
    characters: Vec<usize>,
}

const BLOCK_BYTES: usize = 4096;

fn characters(bytes: &[u8]) -> usize {
    if bytes.is_ascii() {
        bytes.len()
    } else {
        bytes.iter().filter(|byte| **byte & 0xc0 != 0x80).count()
    }
}

/// Both count from 1; columns count characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

impl Lines {
    pub fn new(text: &str) -> Self {
        let after_breaks = memchr::memchr_iter(b'\n', text.as_bytes())
            .map(|offset| Span::new(offset + 1, 0).start);
        let counts = text.as_bytes().chunks(BLOCK_BYTES).scan(0, |total, block| {
            *total += characters(block);
            Some(*total)
        });
        Self {
            starts: std::iter::once(0).chain(after_breaks).collect(),
            characters: std::iter::once(0).chain(counts).collect(),
        }
    }

    /// The line that holds `offset`, counted from 1.
    pub fn line(&self, offset: u32) -> usize {
        self.starts.partition_point(|start| *start <= offset)
    }

    pub fn position(&self, text: &str, offset: u32) -> Position {
        let line = self.line(offset);
        let before = |offset: u32| {
            let (offset, bytes) = (text.len().min(offset as usize), text.as_bytes());
            self.characters[offset / BLOCK_BYTES]
                + characters(&bytes[offset - offset % BLOCK_BYTES..offset])
        };
        Position { line, column: before(offset) - before(self.starts[line - 1]) + 1 }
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
    /// The text that would mend it, in place of that from `line` and `column` to the end.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fix: Option<String>,
    /// In how many places its cause shows.
    #[serde(default = "one")]
    pub count: usize,
    /// Those places, other than its own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub also: Vec<Place>,
}

fn one() -> usize {
    1
}

/// Where a diagnostic starts.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Place {
    pub file: String,
    pub line: usize,
    pub column: usize,
}

impl Diagnostic {
    pub fn place(&self) -> Place {
        let Position { line, column } = self.document.position(self.fault.span.start);
        Place { file: self.file.clone(), line, column }
    }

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
            fix: self.fix().map(str::to_owned),
            count: 1,
            also: Vec::new(),
        }
    }

    pub fn render(&self, colour: bool) -> String {
        let fault = &self.fault;
        let level = if self.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
        let related = fault
            .related
            .iter()
            .map(|(span, label)| self.snippet(AnnotationKind::Context, *span, Some(label)));
        let title = Group::with_title(level.primary_title(&fault.message).id(fault.code.name()));
        let main = if self.document.is_tosca {
            let primary = self.snippet(AnnotationKind::Primary, fault.span, fault.label.as_deref());
            title.element(primary).elements(related)
        } else {
            // An import can name any file, such as one with secrets.
            let Position { line, column } = self.document.position(fault.span.start);
            title.element(Origin::path(self.file.as_str()).line(line).char_column(column))
        };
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
        const WIDEST_SHOWN: usize = 300;
        let text = &self.document.yaml.text;
        let start = text.floor_char_boundary(span.start as usize);
        let number = self.document.lines().line(span.start);
        let line_start = self.document.lines().starts[number - 1] as usize;
        let line_start =
            text.floor_char_boundary(line_start.max(start.saturating_sub(WIDEST_SHOWN)));
        let line = text[line_start..text.floor_char_boundary(start + WIDEST_SHOWN)]
            .lines()
            .next()
            .unwrap_or_default();
        let within = |offset: usize| line.floor_char_boundary(offset.saturating_sub(line_start));
        Snippet::source(line)
            .line_start(number)
            .path(self.file.as_str())
            .fold(false)
            .annotation(kind.span(within(start)..within(start.max(span.end as usize))).label(label))
    }
}
