//! Turns a change of a tree into the smallest change of its text, so comments and layout survive.
//!
//! Its output is part of the releases that a split makes, so it must not change. See [`revise`] for a
//! writer that also follows renamed and moved entries.

mod layout;
mod revise;

use layout::Layout;
pub use revise::revise;
use rustc_hash::{FxHashMap, FxHashSet};

use super::excerpt::{Edit, Excerpt};
use super::{Entry, Node, Span, Style, Yaml, emit, parse};
use crate::Limits;

/// The text of `old`, changed to say `new`. If edits cannot achieve that, the file is written afresh.
pub fn rewrite(old: &Yaml, new: &Node) -> String {
    let with_line_ends = |text| with_line_ends(&old.text, text);
    let proven = |edits: Vec<Edit>| {
        let excerpt = Excerpt::new(old, &edits, new)?;
        let text = with_line_ends(apply(&old.text, &excerpt.edits)?);
        (parse(text, &Limits::lifted(), &mut Vec::new()).root == excerpt.root).then_some(())?;
        apply(&old.text, &edits)
    };
    with_line_ends(edits(old, new).and_then(proven).unwrap_or_else(|| emit(new)))
}

/// `text`, with the line ends that `model` has.
fn with_line_ends(model: &str, text: String) -> String {
    if model.contains("\r\n") { text.replace("\r\n", "\n").replace('\n', "\r\n") } else { text }
}

fn apply(text: &str, edits: &[Edit]) -> Option<String> {
    let added: usize = edits.iter().map(|(_, replacement)| replacement.len()).sum();
    let mut out = String::with_capacity(text.len() + added);
    let mut copied = 0;
    for (range, replacement) in edits {
        out.push_str(text.get(copied..range.start)?);
        out.push_str(replacement);
        copied = range.end;
    }
    out.push_str(text.get(copied..)?);
    Some(out)
}

fn edits(old: &Yaml, new: &Node) -> Option<Vec<Edit>> {
    const ROUNDS: usize = 8;
    let mut editor =
        Editor { old, layout: Layout(&old.text), edits: Vec::new(), stale_aliases: Vec::new() };
    // An edit under an anchor leaves its aliases stale. Writing those out may touch further anchors.
    for _ in 0..ROUNDS {
        editor.edits.clear();
        editor.in_place(&old.root, new)?;
        editor.edits.sort_by_key(|(range, _)| (range.start, range.end));
        let stale: Vec<Span> = old
            .aliases
            .iter()
            .filter(|alias| editor.touches(alias.anchored))
            .map(|alias| alias.at)
            .collect();
        if stale.len() == editor.stale_aliases.len() {
            return Some(editor.edits);
        }
        editor.stale_aliases = stale;
    }
    None
}

struct Editor<'a> {
    old: &'a Yaml,
    layout: Layout<'a>,
    edits: Vec<Edit>,
    /// In the order of the text.
    stale_aliases: Vec<Span>,
}

/// Comments, each followed by a new line at `indent`.
fn comment_lines(comments: &[&str], indent: usize) -> String {
    let mut text = String::new();
    for comment in comments {
        text.push_str(comment);
        emit::new_line(indent, &mut text);
    }
    text
}

impl Editor<'_> {
    fn touches(&self, span: Span) -> bool {
        let first = self.edits.partition_point(|(range, _)| range.end <= span.start as usize);
        // An addition at the end of a collection sits just past its span, at the end of that line.
        self.edits
            .get(first)
            .is_some_and(|(range, _)| range.start <= self.layout.line_end(span.end as usize))
    }

    fn is_current(&self, old: &Node, new: &Node) -> bool {
        let first = self.stale_aliases.partition_point(|alias| alias.start < old.span.start);
        self.stale_aliases.get(first).is_none_or(|alias| !old.span.contains(*alias)) && old == new
    }

    /// Edits within the node's own text. `None`: its parent has to write it afresh.
    fn in_place(&mut self, old: &Node, new: &Node) -> Option<()> {
        if self.is_current(old, new) {
            return Some(());
        }
        let written = self.old.text.get(old.span.range())?;
        let is_scalar =
            old.scalar_kind().is_some() && !written.is_empty() && old.style != Style::Literal;
        let is_short = new.entries().is_empty() && new.items().is_empty();
        let is_bracketed = old.style == Style::Flow && written.starts_with(['[', '{']);
        if is_bracketed && !self.layout.comments(old.span.range(), &[old]).is_empty() {
            return None;
        }
        if is_bracketed || (is_short && (is_scalar || old.style.is_alias())) {
            let mut text = String::new();
            emit::inline(new, false, &mut text);
            self.edits.push((old.span.range(), text));
            return Some(());
        }
        if old.style != Style::Plain || is_short {
            return None;
        }
        let before = self.edits.len();
        let done = match (old.is_map() && new.is_map(), old.is_list() && new.is_list()) {
            (true, _) => self.block_map(old.entries(), new.entries()),
            (_, true) => self.block_list(old.items(), new.items()),
            _ => None,
        };
        if done.is_none() {
            self.edits.truncate(before);
        }
        done
    }

    fn block_map(&mut self, old: &[Entry], new: &[Entry]) -> Option<()> {
        let indent = self.layout.indent(old.first()?.key.span.start as usize)?;
        let wanted: FxHashMap<&str, &Entry> =
            new.iter().map(|entry| (entry.name(), entry)).collect();
        if wanted.len() != new.len() {
            return None;
        }
        let first =
            old.iter().find(|entry| wanted.contains_key(entry.name()))?.key.span.start as usize;
        let mut kept: FxHashMap<&str, usize> = FxHashMap::default();
        for entry in old {
            let start = entry.key.span.start as usize;
            let end = self.layout.block_end(entry.span(), indent);
            let comments =
                |editor: &Self| editor.layout.comments(start..end, &[&entry.key, &entry.value]);
            let Some(new) = wanted.get(entry.name()) else {
                // The comments of a whole section leave with it.
                let comments = if indent == 0 { Vec::new() } else { comments(self) };
                self.remove_lines(start, end, &comments)?;
                continue;
            };
            kept.insert(entry.name(), end);
            if self.in_place(&entry.value, &new.value).is_none() {
                let mut text = comment_lines(&comments(self), indent);
                emit::entry(new, indent, &mut text);
                self.edits.push((start..end, text));
            }
        }
        let mut previous_end = None;
        for entry in new {
            match kept.get(entry.name()) {
                Some(end) => previous_end = Some(*end),
                None => self
                    .insert(previous_end, first, indent, |text| emit::entry(entry, indent, text)),
            }
        }
        Some(())
    }

    fn block_list(&mut self, old: &[Node], new: &[Node]) -> Option<()> {
        let dashes =
            old.iter().map(|item| self.layout.dash_before(item)).collect::<Option<Vec<usize>>>()?;
        let indent = self.layout.indent(*dashes.first()?)?;
        let by_span: FxHashSet<Span> = new.iter().map(|item| item.span).collect();
        let mut upcoming = new.iter().peekable();
        let mut previous_end = None;
        // An item that came from `old` still has its span, whatever was changed inside it.
        for (item, dash) in old.iter().zip(dashes) {
            let end = self.layout.block_end(item.span, indent);
            if !by_span.contains(&item.span) {
                self.remove_lines(dash, end, &self.layout.comments(dash..end, &[item]))?;
                continue;
            }
            while let Some(added) = upcoming.next_if(|next| next.span != item.span) {
                self.insert(previous_end, dash, indent, |text| emit::item(added, indent, text));
            }
            let new = upcoming.next()?;
            if self.in_place(item, new).is_none() {
                let mut text = comment_lines(&self.layout.comments(dash..end, &[item]), indent);
                emit::item(new, indent, &mut text);
                self.edits.push((dash..end, text));
            }
            previous_end = Some(end);
        }
        for added in upcoming {
            self.insert(Some(previous_end?), 0, indent, |text| emit::item(added, indent, text));
        }
        Some(())
    }

    /// Adds an entry or item after the one that ends at `after`, or else before the one at `first`.
    fn insert(
        &mut self,
        after: Option<usize>,
        first: usize,
        indent: usize,
        write: impl Fn(&mut String),
    ) {
        let mut text = String::new();
        if after.is_some() {
            emit::new_line(indent, &mut text);
        }
        write(&mut text);
        if after.is_none() {
            emit::new_line(indent, &mut text);
        }
        let at = after.unwrap_or(first);
        self.edits.push((at..at, text));
    }

    fn remove_lines(&mut self, start: usize, end: usize, kept: &[&str]) -> Option<()> {
        let line_start = start - self.layout.column(start);
        let alone = self.old.text[line_start..start].trim().is_empty();
        let next_line =
            self.old.text[end..].find('\n').map_or(self.old.text.len(), |at| end + at + 1);
        let indent = &self.old.text[line_start..start];
        let kept = kept.iter().map(|comment| format!("{indent}{comment}\n")).collect();
        alone.then(|| self.edits.push((line_start..next_line, kept)))
    }
}
