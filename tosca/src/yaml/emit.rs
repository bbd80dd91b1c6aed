//! Writes a tree as text that YAML 1.1 and 1.2 parsers read alike.

use std::fmt::Write;
use std::sync::LazyLock;

use regex::Regex;

use super::{Entry, Node, ScalarKind, Style, Value};

const WIDEST_FLOW: usize = 100;
/// YAML looks no further than 1024 characters for the `:` after a key.
const LONGEST_IMPLICIT_KEY: usize = 1000;

impl Node {
    /// This scalar with another text, which stays a string to a YAML 1.1 reader too.
    pub(crate) fn with_text(&self, text: &str) -> Self {
        let style = if has_type_in_1_1(text) { Style::Flow } else { self.style };
        Self { span: self.span, style, ..Self::string(text) }
    }
}

/// A whole document, in block style.
pub fn emit(node: &Node) -> String {
    let mut out = String::new();
    if is_block(node) {
        block(node, 0, &mut out);
    } else {
        flow(node, &mut out);
    }
    out.push('\n');
    out
}

/// The node on one line.
pub fn emit_flow(node: &Node) -> String {
    let mut out = String::new();
    flow(node, &mut out);
    out
}

pub(super) fn is_block(node: &Node) -> bool {
    let filled = !node.entries().is_empty() || !node.items().is_empty();
    filled && (node.style != Style::Flow || node.span.range().len() > WIDEST_FLOW)
}

/// Writes a collection whose first line is already indented to `indent`. No line break follows.
fn block(node: &Node, indent: usize, out: &mut String) {
    for (position, each) in node.entries().iter().enumerate() {
        if position > 0 {
            new_line(indent, out);
        }
        entry(each, indent, out);
    }
    for (position, each) in node.items().iter().enumerate() {
        if position > 0 {
            new_line(indent, out);
        }
        item(each, indent, out);
    }
}

pub(super) fn entry(entry: &Entry, indent: usize, out: &mut String) {
    if key(&entry.key, false, out) {
        new_line(indent, out);
    }
    out.push(':');
    if is_block(&entry.value) {
        let indent = if entry.value.is_list() { indent } else { indent + 2 };
        new_line(indent, out);
        block(&entry.value, indent, out);
    } else if let Some(text) = entry.value.as_str().filter(|text| fits_literal(text)) {
        out.push_str(if text.ends_with('\n') { " |" } else { " |-" });
        for line in text.lines() {
            new_line(if line.is_empty() { 0 } else { indent + 2 }, out);
            out.push_str(line);
        }
    } else if !entry.value.is_null() || entry.value.span.start != entry.value.span.end {
        out.push(' ');
        inline(&entry.value, false, out);
    }
}

/// Returns whether the key is so long that it needs the explicit form, `? key`.
fn key(key: &Node, in_brackets: bool, out: &mut String) -> bool {
    let start = out.len();
    inline(key, in_brackets, out);
    let is_explicit = out.len() - start > LONGEST_IMPLICIT_KEY;
    if is_explicit {
        out.insert_str(start, "? ");
    }
    is_explicit
}

pub(super) fn item(item: &Node, indent: usize, out: &mut String) {
    out.push_str("- ");
    if is_block(item) { block(item, indent + 2, out) } else { inline(item, false, out) }
}

pub(super) fn new_line(indent: usize, out: &mut String) {
    out.push('\n');
    out.extend(std::iter::repeat_n(' ', indent));
}

fn flow(node: &Node, out: &mut String) {
    inline(node, true, out);
}

pub(super) fn inline(node: &Node, in_brackets: bool, out: &mut String) {
    match &node.value {
        Value::Scalar(ScalarKind::Null, _) => out.push_str("null"),
        Value::Scalar(ScalarKind::String, text) if needs_quotes(node, text, in_brackets) => {
            quote(text, out)
        }
        Value::Scalar(ScalarKind::String, text) => out.push_str(text),
        Value::Scalar(kind, text) if ScalarKind::of_plain(text) == *kind => out.push_str(text),
        Value::Scalar(kind, text) => {
            out.push_str(match kind {
                ScalarKind::Boolean => "!!bool ",
                ScalarKind::Integer => "!!int ",
                _ => "!!float ",
            });
            quote(text, out);
        }
        Value::List(items) => {
            out.push('[');
            for (position, item) in items.iter().enumerate() {
                out.push_str(if position > 0 { ", " } else { "" });
                flow(item, out);
            }
            out.push(']');
        }
        Value::Map(entries) => {
            out.push('{');
            for (position, entry) in entries.iter().enumerate() {
                out.push_str(if position > 0 { ", " } else { "" });
                key(&entry.key, true, out);
                out.push_str(": ");
                flow(&entry.value, out);
            }
            out.push('}');
        }
    }
}

fn is_printable(letter: char) -> bool {
    !letter.is_control()
        && !matches!(letter, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

fn fits_literal(text: &str) -> bool {
    let body = text.strip_suffix('\n').unwrap_or(text);
    body.contains('\n')
        && !body.starts_with([' ', '\n'])
        && !body.ends_with([' ', '\n'])
        && body.chars().all(|letter| letter == '\n' || is_printable(letter))
}

/// Whether YAML 1.1 reads this text, without quotes, as a boolean, a number or a time.
fn has_type_in_1_1(text: &str) -> bool {
    static NUMBER_OR_TIME: LazyLock<Regex> = LazyLock::new(|| {
        let digits = r"[0-9][0-9_]*(:[0-5]?[0-9])*(\.[0-9_]*)?|\.[0-9_]+";
        let number = format!("[-+]?(0b[01_]+|0x[0-9a-fA-F_]+|({digits})([eE][-+]?[0-9]+)?)");
        let time = "([Tt]| +)[0-9][0-9]?:[0-9:.]+ *(Z|[-+][0-9:]+)?";
        let date = "[0-9]{4}-[0-9][0-9]?-[0-9][0-9]?";
        Regex::new(&format!("^({number}|{date}({time})?)$")).expect("the pattern is constant")
    });
    ["y", "n", "yes", "no", "on", "off"].iter().any(|word| text.eq_ignore_ascii_case(word))
        || (text.starts_with(|first: char| first.is_ascii_digit() || "+-.".contains(first))
            && !text.contains('/')
            && NUMBER_OR_TIME.is_match(text))
}

fn needs_quotes(node: &Node, text: &str, in_brackets: bool) -> bool {
    if ScalarKind::of_plain(text) != ScalarKind::String {
        return true;
    }
    let was_plain = node.style == Style::Plain && node.span.start != node.span.end;
    // YAML 1.1 reads `no` and `"no"` differently, so each stays as its author wrote it.
    if has_type_in_1_1(text) {
        return !was_plain && node.style != Style::PlainAlias;
    }
    (!was_plain && text.starts_with(|first: char| first.is_ascii_digit()))
        || text.starts_with(|first: char| "-?:,[]{}#&*!|>'\"%@`<= ".contains(first))
        || text.starts_with("...")
        || text.ends_with([' ', ':'])
        || text.contains(": ")
        || text.contains(" #")
        || (in_brackets && text.contains([',', '[', ']', '{', '}', ':', '?']))
        || !text.chars().all(is_printable)
}

fn quote(text: &str, out: &mut String) {
    out.push('"');
    for letter in text.chars() {
        match letter {
            '"' | '\\' => out.extend(['\\', letter]),
            '\n' => out.push_str("\\n"),
            _ if is_printable(letter) => out.push(letter),
            _ => drop(write!(out, "\\u{:04x}", u32::from(letter))),
        }
    }
    out.push('"');
}
