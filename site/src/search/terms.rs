//! The terms under which an entry is indexed. A query matches the start of a term.

use super::{word_parts, words};

const LONGEST_TERM: usize = 240;
const MOST_NAME_PARTS: usize = 16;
const MOST_DESCRIPTION_WORDS: usize = 400;

/// Where a term stands. An earlier field ranks higher.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Field {
    Name = 0,
    /// A word of the name from any of its parts on, such as `loadbalancer` in `HttpLoadBalancer`.
    NamePart = 1,
    Description = 2,
}

impl Field {
    pub const ALL: [Self; 3] = [Self::Name, Self::NamePart, Self::Description];
}

/// Postgres holds no NUL in text.
pub fn storable(text: &str) -> String {
    text.replace('\0', "\u{FFFD}")
}

pub(super) fn term(text: &str) -> String {
    let mut term = storable(text).to_lowercase();
    term.truncate(term.floor_char_boundary(LONGEST_TERM));
    term
}

/// Too common to tell descriptions apart.
pub(super) const NOISE: [&str; 22] = [
    "a", "an", "and", "are", "as", "at", "be", "by", "for", "from", "in", "is", "it", "of", "on",
    "or", "s", "that", "the", "this", "to", "with",
];

pub(super) fn described(description: &str) -> impl Iterator<Item = String> {
    let telling = words(description).map(term).filter(|word| !NOISE.contains(&word.as_str()));
    telling.take(MOST_DESCRIPTION_WORDS)
}

pub fn terms(name: &str, description: &str) -> Vec<(String, Field)> {
    let whole = term(name);
    let endings = words(name).flat_map(|word| {
        let parts = word_parts(word);
        (0..parts.len().min(MOST_NAME_PARTS)).map(move |first| term(&parts[first..].concat()))
    });
    let endings = endings.take(MOST_NAME_PARTS).filter(|ending| *ending != whole);
    std::iter::once((whole.clone(), Field::Name))
        .chain(endings.map(|ending| (ending, Field::NamePart)))
        .chain(described(description).map(|word| (word, Field::Description)))
        .collect()
}
