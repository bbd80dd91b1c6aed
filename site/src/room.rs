//! Bounds on what one page shows. Inheritance and links repeat a publisher's text, so each has a limit.

use std::borrow::Cow;
use std::cell::Cell;

use tosca::yaml::Node;

use crate::html::Html;

/// The bytes that the lists of one page may still take.
pub struct Room(Cell<usize>);

impl Room {
    pub fn new(bytes: usize) -> Self {
        Self(Cell::new(bytes))
    }

    pub fn is_left(&self) -> bool {
        self.0.get() > 0
    }

    pub fn take(&self, bytes: usize) {
        self.0.update(|left| left.saturating_sub(bytes));
    }

    /// Takes about what a value needs in markup or as JSON, and stops counting when none is left.
    pub fn take_for(&self, node: &Node) {
        self.take(32 + node.text().map_or(0, str::len));
        let pairs = node.entries().iter().flat_map(|entry| [&entry.key, &entry.value]);
        let inner = node.items().iter().chain(pairs);
        inner.take_while(|_| self.is_left()).for_each(|inner| self.take_for(inner));
    }

    /// The markup of each of `items` for which there is room, and whether that is not all of them.
    pub fn fill<T>(
        &self,
        items: impl IntoIterator<Item = T>,
        mut write: impl FnMut(T) -> Html,
    ) -> (Vec<Html>, bool) {
        let mut written = Vec::new();
        for item in items {
            let before = self.0.get();
            if before == 0 {
                return (written, true);
            }
            // What `write` has taken for its parts is in the whole again.
            let html = write(item);
            self.0.set(before.saturating_sub(html.len()));
            written.push(html);
        }
        (written, false)
    }
}

/// `text`, or if it is longer than `most` bytes, its start and `…`.
pub fn cut(text: &str, most: usize) -> Cow<'_, str> {
    match text.len() > most {
        true => format!("{}…", &text[..text.floor_char_boundary(most)]).into(),
        false => text.into(),
    }
}

/// A name as pages show it. The source page has it whole.
pub fn short(name: &str) -> Cow<'_, str> {
    cut(name, 300)
}

/// `text`, or if it is longer than `most` bytes, its start and a hash that tells it from others.
pub fn abridged(text: &str, most: usize) -> Cow<'_, str> {
    if text.len() <= most {
        return text.into();
    }
    let hash = package::Digest::of(text).hex();
    format!("{}~{}", &text[..text.floor_char_boundary(most - 9)], &hash[..8]).into()
}
