//! Leaves out of an edited file what no edit comes near, so that proving the edits right costs little.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{Entry, Node, Style, Yaml};

pub(super) type Edit = (Range<usize>, String);

pub(super) struct Excerpt {
    /// The given edits, and those that remove what is left out. In order.
    pub edits: Vec<Edit>,
    /// What the text must then say.
    pub root: Node,
}

impl Excerpt {
    /// `edits` are in order, and meant to make `old` say `new`. `None` if they cannot.
    pub fn new(old: &Yaml, edits: &[Edit], new: &Node) -> Option<Self> {
        let mut excerpt = Self { edits: edits.to_vec(), root: new.clone() };
        // An alias reaches across entries.
        if !old.aliases.is_empty() || old.root.style != Style::Plain {
            return Some(excerpt);
        }
        let sections: FxHashMap<&str, &Node> =
            old.root.entries().iter().map(|section| (section.name(), &section.value)).collect();
        for Entry { key, value } in excerpt.root.entries_mut() {
            let Some(section) = key.text().and_then(|name| sections.get(name)) else { continue };
            let mut left_out = FxHashMap::default();
            for (entry, lines) in remote_entries(&old.text, section, edits) {
                left_out.insert(entry.name(), entry);
                excerpt.edits.push((lines, String::new()));
            }
            if !left_out.is_empty() {
                let is_kept =
                    |new: &Entry, old: &Entry| new.key == old.key && new.value == old.value;
                let mut rest = Vec::new();
                for entry in value.entries() {
                    match left_out.remove(entry.name()) {
                        Some(old) => is_kept(entry, old).then_some(())?,
                        None => rest.push(entry.clone()),
                    }
                }
                *value = left_out.is_empty().then(|| Node::map(rest))?;
            }
        }
        excerpt.edits.sort_by_key(|(range, _)| (range.start, range.end));
        Some(excerpt)
    }
}

/// The entries that no edit touches, nor their two neighbours, each with its lines.
/// If the neighbours still read as they did, then so does the entry.
fn remote_entries<'a>(
    text: &'a str,
    section: &'a Node,
    edits: &'a [Edit],
) -> impl Iterator<Item = (&'a Entry, Range<usize>)> {
    let line_start = |entry: &Entry| {
        let before = text.get(..entry.key.span.start as usize)?.trim_end_matches(' ');
        (before.ends_with('\n') && entry.key.text().is_some()).then_some(before.len())
    };
    let entries = if section.style == Style::Plain { section.entries() } else { &[] };
    entries.array_windows().filter_map(move |window: &[Entry; 4]| {
        let [before, own, next, end] = window.each_ref().map(line_start);
        let (near, lines) = (before?..end?, own?..next?);
        let first = edits.partition_point(|(range, _)| range.end < near.start);
        let is_remote = edits.get(first).is_none_or(|(range, _)| range.start > near.end);
        is_remote.then_some((&window[1], lines))
    })
}
