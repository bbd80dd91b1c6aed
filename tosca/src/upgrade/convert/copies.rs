//! Templates that copy another. In 1.x a copy is merged at every depth, and may itself be copied. In
//! 2.0 it replaces whole members of a template that is written out.

use super::{Converter, entries};
use crate::yaml::{Entry, Node, Span};

const LONGEST_CHAIN: usize = 16;

/// Without the spans that would give it the text and comments of its original.
pub(super) fn detached(node: &Node) -> Node {
    let mut node = Node { span: Span::default(), ..node.clone() };
    node.items_mut().iter_mut().for_each(|item| *item = detached(item));
    for Entry { key, value } in node.entries_mut() {
        (*key, *value) = (detached(key), detached(value));
    }
    node
}

/// Adds what `own` leaves out of `source`, from `depth` levels below them.
fn fill(own: &mut Node, source: &Node, depth: usize) {
    let is_call = |node: &Node| matches!(node.entries(), [only] if only.name().starts_with('$'));
    if !own.is_map() || is_call(own) || is_call(source) {
        return;
    }
    for entry in source.entries() {
        match own.get_mut(entry.name()) {
            Some(part) => fill(part, &entry.value, depth.saturating_sub(1)),
            None if depth == 0 => own.set(entry.name(), detached(&entry.value)),
            None => {}
        }
    }
}

impl Converter<'_, '_> {
    /// The templates under `section` are 2.0 in all else.
    pub(super) fn copies(&mut self, service: &mut Node, section: &str) {
        let all = service.get(section).cloned().unwrap_or_default();
        for Entry { key, value } in entries(service, section) {
            let before = value.clone();
            let mut name = before.get("copy");
            for _ in 0..LONGEST_CHAIN {
                let Some((written, source)) = name.and_then(|it| Some((it, all.get(it.text()?)?)))
                else {
                    break;
                };
                name = source.get("copy");
                // The members that it leaves out still come from the last of the chain.
                fill(value, source, if name.is_some() { 0 } else { 2 });
                if name.is_none() && before.get("copy") != Some(written) {
                    value.set("copy", detached(written));
                }
            }
            if *value != before {
                self.note(
                    key.span,
                    "2.0 copies only whole members, and no copy, so more is written out",
                );
            }
        }
    }
}
