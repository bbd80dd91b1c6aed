//! Which parts of a file lost lines to a syntax error.

use crate::Document;
use crate::yaml::{Entry, Span};

/// The sections whose entries are sections themselves.
const NESTED_SECTIONS: [&str; 2] = ["service_template", "topology_template"];

impl Document {
    /// Each definition, template or section that a skipped line was part of.
    pub(super) fn damaged_parts(&self) -> Vec<Span> {
        let root = self.yaml.root.entries();
        let part = |skipped: &Span| {
            let section = self.entry_around(root, *skipped)?;
            let depth = if NESTED_SECTIONS.contains(&section.name()) { 3 } else { 2 };
            let part = std::iter::successors(Some(section), |entry| {
                self.entry_around(entry.value.entries(), *skipped)
            });
            let part = part.take(depth).enumerate().last()?;
            // A line that was an entry of its own harms no other.
            let end = if part.0 + 1 == depth || !part.1.value.is_map() {
                part.1.span().end.max(skipped.end)
            } else {
                part.1.key.span.end
            };
            Some(Span { start: part.1.key.span.start, end })
        };
        self.yaml.skipped.iter().filter_map(part).collect()
    }

    /// The entry that the `skipped` lines stood under.
    fn entry_around<'e>(&self, entries: &'e [Entry], skipped: Span) -> Option<&'e Entry> {
        let entry = entries.iter().rfind(|entry| entry.key.span.start < skipped.start)?;
        let column = |span: Span| self.position(span.start).column;
        let line = &self.yaml.text[skipped.range()];
        let has_tab = self.yaml.text[..skipped.start as usize].ends_with('\t');
        let is_item = line.starts_with('-') && column(entry.key.span) == column(skipped);
        (column(entry.key.span) < column(skipped) || has_tab || is_item).then_some(entry)
    }

    /// Whether `span` is in a part that lost lines, so that what seems missing there may not be.
    pub fn is_damaged(&self, span: Span) -> bool {
        self.damaged.iter().any(|part| part.contains(span))
    }

    /// Whether a skipped line may have defined `name`, or imported it.
    pub fn may_have_lost(&self, name: &str) -> bool {
        let imports = self.yaml.root.entry("imports");
        imports.is_some_and(|imports| self.is_damaged(imports.key.span))
            || self.yaml.skipped.iter().any(|skipped| {
                let text = &self.yaml.text[skipped.range()];
                text.starts_with("imports") || text.contains(name)
            })
    }
}
