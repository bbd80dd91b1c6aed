//! Puts a name that means nothing at the cursor, so that the checker says what it wanted there.
//!
//! The line under the cursor is seldom YAML yet, so its colon and its brackets are supplied.

use tosca::yaml::{Node, Span};

pub const MARKER: &str = "toscapkg_cursor";

/// The word that a completion replaces, in its line.
pub struct Word<'t> {
    text: &'t str,
    pub span: Span,
    /// The part of it before the cursor.
    pub typed: &'t str,
    /// The rest of the line on each side.
    before: &'t str,
    after: &'t str,
}

fn ends_word(letter: char) -> bool {
    letter.is_whitespace() || "[]{},\"'".contains(letter)
}

/// What would close each bracket or quote that `line` leaves open, the innermost last. `None` if
/// it ends in a comment.
fn open_brackets(line: &str) -> Option<Vec<char>> {
    let (mut open, mut previous) = (Vec::new(), ' ');
    for letter in line.chars() {
        let starts_word = ends_word(previous);
        match (letter, open.last()) {
            (_, Some(closing)) if letter == *closing && previous != '\\' => drop(open.pop()),
            (_, Some('"' | '\'')) => {}
            ('"' | '\'', _) if starts_word => open.push(letter),
            ('[', _) if starts_word => open.push(']'),
            ('{', _) if starts_word => open.push('}'),
            ('#', _) if previous.is_whitespace() => return None,
            _ => {}
        }
        previous = letter;
    }
    Some(open)
}

impl<'t> Word<'t> {
    pub fn at(text: &'t str, cursor: usize) -> Self {
        let line_start = text[..cursor].rfind(['\n', '\r']).map_or(0, |at| at + 1);
        let line_end = text[cursor..].find(['\n', '\r']).map_or(text.len(), |at| cursor + at);
        let typed = text[line_start..cursor].rsplit(ends_word).next().unwrap_or_default();
        let rest = text[cursor..line_end].split(ends_word).next().unwrap_or_default();
        let (start, end) = (cursor - typed.len(), cursor + rest.trim_end_matches(':').len());
        let (before, after) = (&text[line_start..start], &text[end..line_end]);
        Self { text, span: Span::new(start, end), typed, before, after }
    }

    pub fn is_quoted(&self) -> bool {
        self.before.ends_with(['"', '\''])
    }

    pub fn has_colon(&self) -> bool {
        self.after.trim_start_matches(['"', '\'']).trim_start().starts_with(':')
    }

    /// Whether it comes right after a `-`, and so may be a key or a whole item.
    pub fn starts_item(&self) -> bool {
        self.before.contains('-') && self.before.trim_start_matches([' ', '-']).is_empty()
    }

    /// The whole text with the marker as the key of a list's first item, whose `-` is not typed yet.
    pub fn as_first_item(&self) -> Option<String> {
        let is_alone = self.before.trim().is_empty() && self.after.trim().is_empty();
        is_alone.then(|| self.replaced(&format!("- {MARKER}:"), ""))
    }

    fn replaced(&self, marker: &str, ending: &str) -> String {
        let (start, line_end) =
            (self.span.start as usize, self.span.end as usize + self.after.len());
        [&self.text[..start], marker, self.after, ending, &self.text[line_end..]].concat()
    }

    /// The whole text with the marker in place of the word, in each way that it may be meant.
    pub fn readings(&self) -> Vec<String> {
        let Some(open) = open_brackets(self.before) else { return Vec::new() };
        let lead = self.before.trim_start_matches([' ', '-']);
        if lead.is_empty() && (self.after.trim().is_empty() || self.after.trim().starts_with('#')) {
            // A path is followed only if it has a second step.
            let item = self.starts_item().then(|| {
                let sibling = self.before.trim_end().strip_suffix('-').unwrap_or_default();
                self.replaced(MARKER, &format!("\n{}- x", " ".repeat(sibling.len())))
            });
            return [self.replaced(&format!("{MARKER}:"), "")].into_iter().chain(item).collect();
        }
        let is_item = open.last() == Some(&']') && self.before.trim_end().ends_with(['[', ',']);
        let marker = if is_item { format!("{MARKER}, x") } else { MARKER.to_owned() };
        let left_open = open_brackets(&[self.before, &marker, self.after].concat());
        let closing: String = left_open.unwrap_or_default().into_iter().rev().collect();
        let mut readings = vec![self.replaced(&marker, &closing)];
        // The brackets may be closed on a later line.
        readings.extend((!closing.is_empty()).then(|| self.replaced(&marker, "")));
        readings
    }
}

/// A scalar, and the map that it is a key of, if it is one.
pub struct Scalar<'n> {
    pub node: &'n Node,
    pub key_of: Option<&'n Node>,
}

/// The scalar that a cursor at `offset` touches.
pub fn scalar_at(node: &Node, offset: usize) -> Option<Scalar<'_>> {
    if !crate::text::touches(node.span, offset) || node.is_null() {
        return None;
    }
    if node.text().is_some() || node.style.is_alias() {
        return Some(Scalar { node, key_of: None });
    }
    // A block scalar's span reaches up to the next key, which comes first at its own start.
    let starting = node.entries().iter().find(|entry| entry.key.span.start as usize == offset);
    let in_entry = starting.into_iter().chain(node.entries()).find_map(|entry| {
        let key_of = entry.key.text().map(|_| node);
        let key = scalar_at(&entry.key, offset).map(|found| Scalar { key_of, ..found });
        key.or_else(|| scalar_at(&entry.value, offset))
    });
    in_entry.or_else(|| node.items().iter().find_map(|item| scalar_at(item, offset)))
}
