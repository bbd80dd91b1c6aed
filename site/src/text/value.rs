//! A YAML value, laid out afresh so that aliases are written out, with its names linked.

use tosca::yaml::{Node, Value, emit_flow};

use super::scalar_class;
use crate::html::Html;
use crate::room::cut;

const WIDEST_FLOW: usize = 72;
/// Of one value's markup. The source page has the rest.
const MOST_BYTES: usize = 128 << 10;

/// `href` tells where a scalar leads.
pub fn value(node: &Node, href: &dyn Fn(&Node) -> Option<String>) -> Html {
    let mut writer = Writer { html: Html::default(), href };
    writer.block(node, 0);
    if writer.is_full() {
        writer.html.markup(" …");
    }
    writer.html
}

struct Writer<'a> {
    html: Html,
    href: &'a dyn Fn(&Node) -> Option<String>,
}

/// The room that is left once `node` is on the line. It stops early, so long values cost no more.
fn room_after(node: &Node, room: usize) -> Option<usize> {
    let room = room.checked_sub(node.text().map_or(0, str::len) + 2)?;
    let pairs = node.entries().iter().flat_map(|entry| [&entry.key, &entry.value]);
    node.items().iter().chain(pairs).try_fold(room, |room, inner| room_after(inner, room))
}

fn is_inline(node: &Node, indent: usize) -> bool {
    (node.items().is_empty() && node.entries().is_empty())
        || room_after(node, WIDEST_FLOW.saturating_sub(indent)).is_some()
}

impl Writer<'_> {
    fn is_full(&self) -> bool {
        self.html.len() > MOST_BYTES
    }

    fn block(&mut self, node: &Node, indent: usize) {
        if is_inline(node, indent) {
            return self.flow(node, false);
        }
        for (position, item) in node.items().iter().enumerate() {
            if self.is_full() {
                return;
            }
            self.line(position > 0, indent).markup("- ");
            self.block(item, indent + 2);
        }
        for (position, entry) in node.entries().iter().enumerate() {
            if self.is_full() {
                return;
            }
            self.line(position > 0, indent);
            self.flow(&entry.key, true);
            let is_inline = is_inline(&entry.value, indent + entry.name().len() + 2);
            self.html.markup(if is_inline { ": " } else { ":" });
            self.line(!is_inline, indent + 2);
            self.block(&entry.value, indent + 2);
        }
    }

    fn line(&mut self, is_new: bool, indent: usize) -> &mut Html {
        if is_new { self.html.markup("\n").text(&" ".repeat(indent)) } else { &mut self.html }
    }

    fn flow(&mut self, node: &Node, is_key: bool) {
        let comma = |position| if position > 0 { ", " } else { "" };
        match &node.value {
            // Only a key that is a collection can be this long here.
            Value::List(_) | Value::Map(_) if !is_inline(node, 0) => drop(self.html.markup("…")),
            Value::Scalar(..) => {
                let (href, class) = ((self.href)(node), scalar_class(node, is_key));
                self.html.link(href.as_deref(), class, &cut(&emit_flow(node), MOST_BYTES));
            }
            Value::List(items) => {
                self.html.markup("[");
                for (position, item) in items.iter().enumerate() {
                    self.html.markup(comma(position));
                    self.flow(item, false);
                }
                self.html.markup("]");
            }
            Value::Map(entries) => {
                self.html.markup("{");
                for (position, entry) in entries.iter().enumerate() {
                    self.html.markup(comma(position));
                    self.flow(&entry.key, true);
                    self.html.markup(": ");
                    self.flow(&entry.value, false);
                }
                self.html.markup("}");
            }
        }
    }
}
