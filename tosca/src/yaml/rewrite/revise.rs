//! Writes a changed tree in the text of the old one, for files that people go on editing.
//!
//! An entry is known by the span of its key, so it keeps its text and comments when it is renamed or
//! moved. Brackets keep their spacing, and an alias stays while it still says the right thing.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Layout, comment_lines, with_line_ends};
use crate::Limits;
use crate::yaml::{Entry, Node, Span, Style, Yaml, emit, parse};

/// The text of `old`, changed to say `new`. `None` if its layout cannot be kept.
pub fn revise(old: &Yaml, new: &Node) -> Option<String> {
    // A lone CR ends a line too. The spans still hold, since the length stays.
    let lines: Vec<String> = old.text.split("\r\n").map(|line| line.replace('\r', "\n")).collect();
    let text = lines.join("\r\n");
    [true, false].into_iter().find_map(|keeps_aliases| {
        let (range, body) = Writer::new(old, &text, new, keeps_aliases).node(&old.root, new)?;
        let whole = [text.get(..range.start)?, &body, text.get(range.end..)?].concat();
        let whole = with_line_ends(&text, whole);
        (parse(whole.clone(), &Limits::lifted(), &mut Vec::new()).root == *new).then_some(whole)
    })
}

/// An entry of a block map, where it was.
#[derive(Clone)]
struct Block<'a> {
    entry: &'a Entry,
    indent: usize,
    /// From the end of the entry before it to its key.
    lead: Range<usize>,
    end: usize,
}

/// A part of the old text, and what takes its place.
type Replacement = (Range<usize>, String);

struct Writer<'a> {
    text: &'a str,
    layout: Layout<'a>,
    /// By the span of their keys.
    blocks: FxHashMap<Span, Block<'a>>,
    /// The spans of all that the new tree has.
    surviving: FxHashSet<Span>,
    /// What was last written for each entry of a map, by the span of its key.
    written: FxHashMap<Span, Entry>,
    /// The span of each alias's anchor. Empty if aliases are written out.
    aliases: FxHashMap<Span, Span>,
    /// What each anchor says now, once it has been written.
    anchors: FxHashMap<Span, Option<Node>>,
}

/// The entries or items of a block collection, whose first line is indented already.
struct Lines {
    text: String,
    indent: usize,
    /// The comments and empty lines that go before the next one.
    pending: Vec<String>,
}

impl Lines {
    fn new(indent: usize) -> Self {
        Self { text: String::new(), indent, pending: Vec::new() }
    }

    fn comments(&mut self, comments: Vec<&str>) {
        let indent = self.indent;
        self.pending.extend(comments.iter().map(|comment| format!("{:indent$}{comment}", "")));
    }

    fn push(&mut self, body: &str) {
        if self.text.is_empty() {
            let comments = self.pending.iter().map(|line| line.trim());
            let comments: Vec<&str> = comments.filter(|line| !line.is_empty()).collect();
            self.text = comment_lines(&comments, self.indent);
            self.pending.clear();
        } else {
            self.flush();
            emit::new_line(self.indent, &mut self.text);
        }
        self.text.push_str(body);
    }

    fn flush(&mut self) {
        self.pending.drain(..).for_each(|line| self.text.extend(["\n", &line]));
    }

    fn finish(mut self) -> String {
        self.flush();
        self.text
    }
}

/// `line`, moved sideways from the column `from` to the column `to`.
fn shifted(line: &str, from: usize, to: usize) -> String {
    let spaces = line.len() - line.trim_start_matches(' ').len();
    if from == to || line.trim_end_matches('\r').is_empty() {
        return line.to_owned();
    }
    " ".repeat((spaces + to).saturating_sub(from)) + &line[spaces..]
}

/// Whether a collection that is written afresh reads best on one line: a short call, or a few scalars.
fn fits_a_line(node: &Node) -> bool {
    const WIDEST: usize = 72;
    let is_call = matches!(node.entries(), [only] if only.name().starts_with('$'));
    let is_flat = node.is_list() && node.items().iter().all(|item| item.scalar_kind().is_some());
    !emit::is_block(node) || ((is_call || is_flat) && emit::emit_flow(node).len() <= WIDEST)
}

impl<'a> Writer<'a> {
    fn new(old: &'a Yaml, text: &'a str, new: &Node, keeps_aliases: bool) -> Self {
        let aliases = old.aliases.iter().filter(|_| keeps_aliases);
        let mut writer = Self {
            text,
            layout: Layout(text),
            blocks: FxHashMap::default(),
            surviving: FxHashSet::default(),
            written: FxHashMap::default(),
            aliases: aliases.map(|alias| (alias.at, alias.anchored)).collect(),
            anchors: old.anchors.iter().map(|anchor| (*anchor, None)).collect(),
        };
        new.walk(&mut |node| writer.surviving.extend([node.span]));
        writer.find_blocks(&old.root);
        writer
    }

    fn find_blocks(&mut self, node: &'a Node) {
        if node.style.is_alias() || self.is_in_brackets(node) {
            return;
        }
        node.items().iter().for_each(|item| self.find_blocks(item));
        let (mut previous, mut indent) = (node.span.start as usize, None);
        for entry in node.entries().iter().filter(|entry| node.span.contains(entry.key.span)) {
            let start = entry.key.span.start as usize;
            let Some(column) = indent.or_else(|| self.layout.indent(start)) else { return };
            let end = self.layout.block_end(entry.span(), column);
            let lead = previous.min(start)..start;
            self.blocks.insert(entry.key.span, Block { entry, indent: column, lead, end });
            self.find_blocks(&entry.value);
            (previous, indent) = (end, Some(column));
        }
    }

    fn is_in_brackets(&self, node: &Node) -> bool {
        let starts_so = || self.slice(node.span.range()).starts_with('{');
        node.style == Style::Flow || (node.style == Style::Merged && starts_so())
    }

    fn slice(&self, range: Range<usize>) -> &'a str {
        self.text.get(range).unwrap_or_default()
    }

    /// `None`: its parent has to write it afresh.
    fn node(&mut self, old: &'a Node, new: &Node) -> Option<Replacement> {
        // The span of a `|` scalar takes in the space after it.
        let (start, written) = (old.span.start as usize, self.slice(old.span.range()).trim_end());
        let as_it_is = || (start..start + written.len(), written.to_owned());
        if old.style.is_alias() {
            let anchored = self.anchors.get(self.aliases.get(&old.span)?)?;
            return (anchored.as_ref() == Some(new)).then(as_it_is);
        }
        let changed = match old.scalar_kind() {
            Some(_) if old == new && old.text() == new.text() => None,
            Some(_) => self.scalar(old, new),
            None if self.is_in_brackets(old) => self.brackets(old, new),
            None if old.is_map() => self.block_map(old, new),
            None => self.block_list(old, new),
        };
        let replacement = changed.or_else(|| (old == new).then(as_it_is))?;
        if let Some(anchor) = self.anchors.get_mut(&old.span) {
            *anchor = Some(new.clone());
        }
        Some(replacement)
    }

    fn scalar(&self, old: &Node, new: &Node) -> Option<Replacement> {
        let written = self.slice(old.span.range());
        if written.is_empty() || old.style == Style::Literal || !fits_a_line(new) {
            return None;
        }
        let mut text = String::new();
        let is_simple =
            |text: &&str| !text.contains(|c: char| c.is_control() || "'\"\\".contains(c));
        match (written.chars().next(), new.as_str().filter(is_simple)) {
            (Some(quote @ ('"' | '\'')), Some(simple)) => text = format!("{quote}{simple}{quote}"),
            _ => emit::inline(new, false, &mut text),
        }
        Some((old.span.range(), text))
    }

    /// A child of a collection in brackets.
    fn inner(&mut self, old: &'a Node, new: &Node) -> String {
        let kept = self.node(old, new).map(|(_, text)| text);
        // A scalar that was changed may have lost the quotes that brackets need.
        let is_safe = |text: &String| {
            old == new || new.text().is_none() || text.starts_with(['"', '\'', '*'])
        };
        kept.filter(is_safe).unwrap_or_else(|| emit::emit_flow(new))
    }

    fn brackets(&mut self, old: &'a Node, new: &Node) -> Option<Replacement> {
        fn children(node: &Node) -> Vec<&Node> {
            let entries = node.entries().iter().flat_map(|entry| [&entry.key, &entry.value]);
            entries.chain(node.items()).collect()
        }
        let (before, after) = (children(old), children(new));
        if old.is_map() != new.is_map() || new.scalar_kind().is_some() {
            return None;
        }
        let is_aligned = before.len() == after.len()
            && old.style != Style::Merged
            && before
                .iter()
                .zip(&after)
                .all(|(old, new)| !old.span.range().is_empty() || new.is_null());
        let (mut text, mut copied) = (String::new(), old.span.start as usize);
        if is_aligned {
            for (old, new) in before.into_iter().zip(after) {
                text += self.text.get(copied..old.span.start as usize)?;
                text += &self.inner(old, new);
                copied = old.span.end as usize;
            }
            return Some((old.span.range(), text + self.text.get(copied..old.span.end as usize)?));
        }
        let written = self.slice(old.span.range());
        if !written.starts_with(['[', '{']) || !self.orphans(old.span.range(), &[old]).is_empty() {
            return None;
        }
        let padding = if written[1..].starts_with(' ') && !after.is_empty() { " " } else { "" };
        let by_span: FxHashMap<Span, &Node> = before.iter().map(|old| (old.span, *old)).collect();
        for (position, child) in after.into_iter().enumerate() {
            text += match position {
                0 => "",
                _ if new.is_map() && position % 2 == 1 => ": ",
                _ => ", ",
            };
            text += &match by_span.get(&child.span).filter(|_| old.span.contains(child.span)) {
                Some(old) => self.inner(old, child),
                None => emit::emit_flow(child),
            };
        }
        let (open, close) = if new.is_map() { ('{', '}') } else { ('[', ']') };
        Some((old.span.range(), format!("{open}{padding}{text}{padding}{close}")))
    }

    fn block_map(&mut self, old: &'a Node, new: &Node) -> Option<Replacement> {
        let (own, merged): (Vec<&Entry>, Vec<&Entry>) =
            old.entries().iter().partition(|entry| old.span.contains(entry.key.span));
        let own = own.iter().map(|entry| self.blocks.get(&entry.key.span).cloned());
        let own: Vec<Block> = own.collect::<Option<_>>()?;
        let start = old.span.start as usize;
        let indent = self.layout.indent(start)?;
        let range = start..self.layout.block_end(old.span, indent);
        new.entries().first()?;
        let mut lines = Lines::new(indent);
        // A `<<` stays if each entry that it brings is still wanted, or is overridden.
        let is_merged = |entry: &Entry| {
            let now = self.written.get(&entry.key.span);
            now.is_some_and(|now| new.entry(now.name()).is_some())
        };
        let keeps_merge = !self.aliases.is_empty() && merged.iter().all(|entry| is_merged(entry));
        let mut brought = FxHashMap::default();
        if keeps_merge && !merged.is_empty() {
            let now = merged.iter().filter_map(|entry| self.written.get(&entry.key.span));
            brought.extend(now.map(|now| (now.name().to_owned(), now.value.clone())));
            let gaps = own.iter().map(|block| block.lead.clone());
            let gaps =
                gaps.chain(std::iter::once(own.last().map_or(start, |last| last.end)..range.end));
            let gaps = gaps.flat_map(|gap| self.slice(gap).lines().map(str::trim));
            gaps.filter(|line| line.starts_with("<<")).for_each(|line| lines.push(line));
        }
        // The comments of a removed entry go before the next one that stays.
        let (mut orphans, mut before) = (Vec::new(), FxHashMap::default());
        for Block { entry, lead, end, .. } in &own {
            if self.surviving.contains(&entry.key.span) {
                before.insert(entry.key.span, std::mem::take(&mut orphans));
            } else {
                orphans.extend(self.orphans(lead.start..*end, &[&entry.key, &entry.value]));
            }
        }
        if before.is_empty() {
            lines.comments(std::mem::take(&mut orphans));
        }
        // A new section is set apart if the others are.
        let is_spaced = indent == 0
            && own.iter().any(|block| self.lead(block.lead.clone()).any(|it| it.trim().is_empty()));
        for entry in new.entries() {
            if is_spaced && !self.blocks.contains_key(&entry.key.span) {
                lines.pending.push(String::new());
            }
            lines.comments(before.remove(&entry.key.span).unwrap_or_default());
            if old.span.contains(entry.key.span) || brought.get(entry.name()) != Some(&entry.value)
            {
                self.entry(entry, &mut lines);
            }
        }
        let mut moved_away: Vec<_> = before.into_iter().collect();
        moved_away.sort();
        lines.comments(moved_away.into_iter().flat_map(|(_, all)| all).chain(orphans).collect());
        Some((range, lines.finish()))
    }

    /// Adds an entry, in its old text if it has one.
    fn entry(&mut self, new: &Entry, lines: &mut Lines) {
        let block = self.blocks.get(&new.key.span).cloned();
        let block = block.filter(|_| !self.written.contains_key(&new.key.span));
        let Some(Block { entry: old, indent, lead, end }) = block else {
            return lines.push(&self.fresh_entry(new, lines.indent));
        };
        self.written.insert(new.key.span, new.clone());
        let lead = self.lead(lead).map(|line| shifted(line, indent, lines.indent));
        lines.pending.extend(lead.collect::<Vec<_>>());
        let kept = self.node(&old.key, &new.key).and_then(|(key, key_text)| {
            let (value, value_text) = self.node(&old.value, &new.value)?;
            let between = self.text.get(key.end..value.start)?;
            Some([&key_text, between, &value_text, self.slice(value.end..end)].concat())
        });
        let Some(text) = kept else {
            let range = old.key.span.start as usize..end;
            lines.comments(self.orphans(range, &[&old.key, &old.value]));
            return lines.push(&self.fresh_entry(new, lines.indent));
        };
        if indent == lines.indent {
            return lines.push(&text);
        }
        let mut parts = text.split('\n');
        let first = parts.next().unwrap_or_default().to_owned();
        let rest = parts.map(|line| shifted(line, indent, lines.indent));
        lines.push(&std::iter::once(first).chain(rest).collect::<Vec<_>>().join("\n"));
    }

    /// The comments and empty lines between two entries or items.
    fn lead(&self, range: Range<usize>) -> impl Iterator<Item = &'a str> + use<'a> {
        let mut lines = self.slice(range).split('\n').skip(1).collect::<Vec<_>>();
        lines.pop();
        lines.into_iter().filter(|line| line.trim().is_empty() || line.trim().starts_with('#'))
    }

    fn block_list(&mut self, old: &'a Node, new: &Node) -> Option<Replacement> {
        new.items().first()?;
        let dashes = old.items().iter().map(|item| self.dash_before(item));
        let dashes: Vec<usize> = dashes.collect::<Option<_>>()?;
        let start = *dashes.first()?;
        let mut lines = Lines::new(self.layout.indent(start)?);
        let wanted: FxHashSet<Span> = new.items().iter().map(|item| item.span).collect();
        let (mut upcoming, mut previous) = (new.items().iter().peekable(), start);
        for (item, dash) in old.items().iter().zip(dashes) {
            let end = self.layout.block_end(item.span, lines.indent);
            let is_wanted = wanted.contains(&item.span);
            while let Some(added) = upcoming.next_if(|next| is_wanted && next.span != item.span) {
                lines.push(&self.fresh_item(added, lines.indent));
            }
            lines.pending.extend(self.lead(previous..dash).map(str::to_owned));
            previous = end;
            let new = if is_wanted { upcoming.next() } else { None };
            if let Some((range, text)) = new.and_then(|new| self.node(item, new)) {
                let (head, tail) = (self.slice(dash..range.start), self.slice(range.end..end));
                lines.push(&[head, &text, tail].concat());
                continue;
            }
            lines.comments(self.orphans(dash..end, &[item]));
            new.into_iter().for_each(|new| lines.push(&self.fresh_item(new, lines.indent)));
        }
        upcoming.for_each(|added| lines.push(&self.fresh_item(added, lines.indent)));
        Some((start..previous, lines.finish()))
    }

    /// The dash of an item, which an anchor, a comment or a line break may follow.
    fn dash_before(&self, item: &Node) -> Option<usize> {
        let mut end = item.span.start as usize;
        let adjacent = self.layout.dash_before(item).filter(|_| item.style != Style::Literal);
        adjacent.or_else(|| {
            loop {
                let start = end - self.layout.column(end);
                let line = self.slice(start..end).trim_start();
                if line.starts_with('-') {
                    return Some(end - line.len());
                }
                end = start.checked_sub(1)?;
            }
        })
    }

    /// The comments in `range`, the text of `nodes`, that no surviving entry takes along.
    fn orphans(&self, range: Range<usize>, nodes: &[&Node]) -> Vec<&'a str> {
        let mut taken: Vec<Range<usize>> = Vec::new();
        for node in nodes {
            node.walk(&mut |each| {
                let keys = each.entries().iter().map(|entry| entry.key.span);
                let keys = keys.filter(|key| self.surviving.contains(key));
                let blocks = keys.filter_map(|key| self.blocks.get(&key));
                taken.extend(blocks.map(|block| block.lead.start..block.end));
            });
        }
        let mut comments = self.layout.comments(range, nodes);
        comments.retain(|comment| {
            let offset = comment.as_ptr().addr() - self.text.as_ptr().addr();
            !taken.iter().any(|block| block.contains(&offset))
        });
        comments
    }

    fn fresh_entry(&mut self, entry: &Entry, indent: usize) -> String {
        let mut text = String::new();
        if fits_a_line(&entry.value)
            || (entry.name().starts_with('$') && fits_a_line(&Node::map([entry.clone()])))
        {
            let value = Node { style: Style::Flow, span: Span::default(), ..entry.value.clone() };
            let value = if value.scalar_kind().is_some() { entry.value.clone() } else { value };
            emit::entry(&Entry { key: entry.key.clone(), value }, indent, &mut text);
            return text;
        }
        emit::entry(&Entry { key: entry.key.clone(), value: Node::default() }, indent, &mut text);
        emit::new_line(indent + 2, &mut text);
        text + &self.fresh_block(&entry.value, indent + 2)
    }

    fn fresh_item(&mut self, item: &Node, indent: usize) -> String {
        let mut text = String::from("- ");
        match item.entries() {
            _ if !fits_a_line(item) => text += &self.fresh_block(item, indent + 2),
            [only] => text += &self.fresh_entry(only, indent + 2),
            _ => emit::inline(item, false, &mut text),
        }
        text
    }

    fn fresh_block(&mut self, node: &Node, indent: usize) -> String {
        let mut lines = Lines::new(indent);
        node.entries().iter().for_each(|entry| self.entry(entry, &mut lines));
        node.items().iter().for_each(|item| lines.push(&self.fresh_item(item, indent)));
        lines.finish()
    }
}
