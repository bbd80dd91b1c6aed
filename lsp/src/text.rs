//! Between byte offsets and the protocol's lines and UTF-16 columns, and edits of text.

use serde_json::{Value, json};
use tosca::yaml::{Node, Span, emit_flow};

use crate::protocol::{Position, Range};

pub struct Positions<'t> {
    text: &'t str,
    /// Of each line. A line ends at LF, CRLF or a lone CR.
    starts: Vec<usize>,
    /// The columns of the first line that come before `text`.
    lead: usize,
}

impl<'t> Positions<'t> {
    pub fn new(text: &'t str) -> Self {
        let bytes = text.as_bytes();
        let breaks = memchr::memchr2_iter(b'\n', b'\r', bytes);
        let ends = breaks.filter(|at| !bytes[*at..].starts_with(b"\r\n")).map(|at| at + 1);
        Self { text, starts: std::iter::once(0).chain(ends).collect(), lead: 0 }
    }

    /// For text that follows a byte order mark which the editor counts, and the parser does not.
    pub fn after_mark(self, has_mark: bool) -> Self {
        Self { lead: usize::from(has_mark), ..self }
    }

    fn lead(&self, line: usize) -> usize {
        if line == 0 { self.lead } else { 0 }
    }

    pub fn position(&self, offset: usize) -> Position {
        let offset = self.text.floor_char_boundary(offset);
        let line = self.starts.partition_point(|start| *start <= offset) - 1;
        let before = &self.text[self.starts[line]..offset];
        let units = if before.is_ascii() { before.len() } else { before.encode_utf16().count() };
        Position { line, character: self.lead(line) + units }
    }

    pub fn range(&self, span: Span) -> Range {
        Range { start: self.position(span.start as usize), end: self.position(span.end as usize) }
    }

    /// A position past the end of its line, or of the text, means that end.
    pub fn offset(&self, position: Position) -> usize {
        let Some(&start) = self.starts.get(position.line) else { return self.text.len() };
        let mut left = position.character.saturating_sub(self.lead(position.line));
        let stop = self.text[start..].char_indices().find(|(_, letter)| {
            let is_there = left < letter.len_utf16() || matches!(letter, '\r' | '\n');
            left = left.saturating_sub(letter.len_utf16());
            is_there
        });
        stop.map_or(self.text.len(), |(at, _)| start + at)
    }

    pub fn span(&self, range: Range) -> Span {
        let (start, end) = (self.offset(range.start), self.offset(range.end));
        Span::new(start.min(end), start.max(end))
    }
}

#[derive(Clone)]
pub struct Edit {
    pub span: Span,
    pub text: String,
}

impl Edit {
    /// The one edit that makes `new` of `old`. It splits no character and no CRLF.
    pub fn between(old: &str, new: &str) -> Self {
        let is_edge = |at: &usize| old.is_char_boundary(*at) && !old[..*at].ends_with('\r');
        let same_start =
            old.bytes().zip(new.bytes()).take_while(|(one, other)| one == other).count();
        let start = (0..=same_start).rfind(is_edge).unwrap_or(0);
        let ends = old[start..].bytes().rev().zip(new[start..].bytes().rev());
        let same_end = ends.take_while(|(one, other)| one == other).count();
        let end = (old.len() - same_end..old.len()).find(is_edge).unwrap_or(old.len());
        Self {
            span: Span::new(start, end),
            text: new[start..new.len() - (old.len() - end)].to_owned(),
        }
    }

    pub fn json(&self, positions: &Positions) -> Value {
        json!({"range": positions.range(self.span), "newText": self.text})
    }
}

/// `edits` are in order, and do not overlap.
pub fn edited(text: &str, edits: &[Edit]) -> String {
    let mut text = text.to_owned();
    edits.iter().rev().for_each(|edit| text.replace_range(edit.span.range(), &edit.text));
    text
}

/// Whether a cursor at `offset` is in `span`, or at either end of it.
pub fn touches(span: Span, offset: usize) -> bool {
    (span.start as usize..=span.end as usize).contains(&offset)
}

/// A name as YAML. Unlike a file that must suit every parser, an author writes a namespace's colon
/// and a function's `$` without quotes.
pub fn scalar(name: &str) -> String {
    let rest = name.replace([':', '$'], "_");
    let is_plain =
        !name.starts_with(':') && !name.ends_with(':') && emit_flow(&Node::string(&rest)) == rest;
    if is_plain
        && Node::plain(name).as_str().is_some()
        && !name.starts_with(|first: char| first.is_ascii_digit())
    {
        return name.to_owned();
    }
    emit_flow(&Node::string(name))
}
