//! Bounds on what one page shows. Inheritance and links repeat a publisher's text, so each has a limit.

use std::borrow::Cow;
use std::cell::Cell;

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
