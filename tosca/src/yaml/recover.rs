//! Reads what is left of a file with syntax errors, by blanking the lines that are at fault.
//!
//! Blanks take the place of the text byte for byte, so every span still holds in the original.

use std::ops::Range;

use super::{Span, Yaml, parse};
use crate::{Code, Fault, Limits};

/// A parser often notices an unclosed quote or bracket only some lines later.
const LINES_TRIED: usize = 4;
const MOST_PARSES: usize = 48;
const MOST_BYTES_PARSED: usize = 16 << 20;

/// One parse of the text with some lines blanked.
struct Attempt {
    yaml: Yaml,
    faults: Vec<Fault>,
    /// The end of the last blanked lines, or of the line with the error that they were blanked for.
    resumed_at: usize,
}

impl Attempt {
    /// The fault that stopped the parser, if one did.
    fn error(&self) -> Option<&Fault> {
        self.faults.last().filter(|_| self.yaml.root.is_null())
    }

    /// How far the parser got.
    fn reach(&self) -> usize {
        self.error().map_or(usize::MAX, |error| error.span.start as usize)
    }

    /// An error right after the skipped lines is most likely the same one again.
    fn is_past_skipped_lines(&self) -> bool {
        let text = &self.yaml.text;

        let between = text.get(self.resumed_at..line_start(text, self.reach()));
        self.error().is_none() || between.is_some_and(|lines| lines.lines().any(has_content))
    }

    fn without(&self, lines: Range<usize>, limits: &Limits) -> Self {
        let old = &*self.yaml.text;
        let blank = |byte| if matches!(byte, b'\n' | b'\r') { byte as char } else { ' ' };
        let mut text = old[..lines.start].to_owned();
        text.extend(old[lines.clone()].bytes().map(blank));
        text.push_str(&old[lines.end..]);
        let mut faults = Vec::new();
        let mut yaml = parse(text, limits, &mut faults);
        yaml.skipped.clone_from(&self.yaml.skipped);
        yaml.skipped.push(Span::new(lines.start + indentation(&old[lines.start..]), lines.end));
        let error_line = line_start(old, self.reach());
        let error_end = old[error_line..].find('\n').map_or(old.len(), |end| error_line + end);
        Self { yaml, faults, resumed_at: lines.end.max(error_end) }
    }
}

/// `broken` is the result of [`parse`], which stopped at `error`.
pub fn recover(broken: Yaml, error: Fault, limits: &Limits) -> (Yaml, Vec<Fault>) {
    let text = broken.text.clone();
    let parses = (MOST_BYTES_PARSED / text.len().max(1)).min(MOST_PARSES);
    let mut errors = vec![error.clone()];
    let mut current = Attempt { yaml: broken, faults: vec![error], resumed_at: 0 };
    for _ in 0..parses / LINES_TRIED {
        let Some(next) = skip_one_error(&current, limits) else { break };
        current = next;
        errors.extend(current.error().filter(|_| current.is_past_skipped_lines()).cloned());
    }
    if current.error().is_some() {
        let start =
            suspect_lines(&current.yaml.text, current.reach()).into_iter().min().unwrap_or(0);
        current = current.without(start..text.len(), limits);
    }
    if current.error().is_none() {
        errors.extend(current.faults);
    }
    (Yaml { text, ..current.yaml }, errors)
}

/// Blanks the first suspect line whose loss gets the parser past the error, or else furthest.
fn skip_one_error(current: &Attempt, limits: &Limits) -> Option<Attempt> {
    current.error().filter(|error| error.code == Code::YamlSyntax)?;
    let text = &*current.yaml.text;
    let mut best: Option<Attempt> = None;
    for start in suspect_lines(text, current.reach()) {
        let attempt = current.without(start..block_end(text, start), limits);
        if attempt.reach() > current.reach() && attempt.is_past_skipped_lines() {
            return Some(attempt);
        }
        if attempt.reach() > best.as_ref().unwrap_or(current).reach() {
            best = Some(attempt);
        }
    }
    best
}

/// The starts of the line at `offset`, of one before it with a bracket that is still open, and of
/// the lines just before it.
fn suspect_lines(text: &str, offset: usize) -> Vec<usize> {
    const LINES_SEARCHED: usize = 100;
    let line = |start: usize| text[start..].lines().next().unwrap_or_default();
    let previous = |start: &usize| Some(line_start(text, start.checked_sub(1)?));
    let starts = std::iter::successors(Some(line_start(text, offset)), previous)
        .filter(|start| has_content(line(*start)));
    let mut open = 0;
    let unclosed = starts.clone().skip(1).take(LINES_SEARCHED).find(|start| {
        open += line(*start).matches(['[', '{']).count() as isize;
        open -= line(*start).matches([']', '}']).count() as isize;
        open > 0
    });
    let before = starts.clone().skip(1).filter(|start| Some(*start) != unclosed);
    starts.take(1).chain(unclosed).chain(before).take(LINES_TRIED).collect()
}

fn line_start(text: &str, offset: usize) -> usize {
    memchr::memrchr(b'\n', &text.as_bytes()[..offset.min(text.len())]).map_or(0, |end| end + 1)
}

/// The end of the line at `start`, and of the lines that are indented under it.
fn block_end(text: &str, start: usize) -> usize {
    let mut lines = text[start..].split_inclusive('\n');
    let first = lines.next().unwrap_or_default();
    // A tab may stand for any indentation.
    let has_tab = first.trim_start_matches(' ').starts_with('\t');
    let is_under = |line: &&str| !has_content(line) || indentation(line) > indentation(first);
    let below = lines.take_while(|line| !has_tab && is_under(line));
    start + first.len() + below.map(str::len).sum::<usize>()
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

fn has_content(line: &str) -> bool {
    line.trim_start().starts_with(|first| first != '#')
}
