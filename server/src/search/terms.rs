//! The terms under which an entry is indexed. A query matches the start of a term.

use std::fmt::Write;

use rustc_hash::FxHashMap;
use site::search::{word_parts, words};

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

pub fn term(text: &str) -> String {
    let mut term = storable(text).to_lowercase();
    term.truncate(term.floor_char_boundary(LONGEST_TERM));
    term
}

/// Too common to tell descriptions apart.
pub fn is_noise(term: &str) -> bool {
    const WORDS: [&str; 22] = [
        "a", "an", "and", "are", "as", "at", "be", "by", "for", "from", "in", "is", "it", "of",
        "on", "or", "s", "that", "the", "this", "to", "with",
    ];
    WORDS.contains(&term)
}

pub struct Posting {
    pub term: String,
    pub field: Field,
    pub kind: i64,
    pub ordinals: String,
}

/// For each term, field and kind: the last ordinal, and all of them as they are stored.
#[derive(Default)]
pub struct Postings(FxHashMap<(String, Field, i64), (Option<usize>, String)>);

impl Postings {
    /// Entries are added in the order of their ordinals.
    pub fn add(&mut self, ordinal: usize, kind: i64, name: &str, description: &str) {
        let whole = term(name);
        let endings = words(name).flat_map(|word| {
            let parts = word_parts(word);
            (0..parts.len().min(MOST_NAME_PARTS)).map(move |first| term(&parts[first..].concat()))
        });
        let endings = endings.take(MOST_NAME_PARTS).filter(|ending| *ending != whole);
        let described = words(description).map(term).filter(|word| !is_noise(word));
        let terms = std::iter::once((whole.clone(), Field::Name))
            .chain(endings.map(|ending| (ending, Field::NamePart)))
            .chain(described.take(MOST_DESCRIPTION_WORDS).map(|word| (word, Field::Description)));
        for (term, field) in terms {
            let (last, ordinals) = self.0.entry((term, field, kind)).or_default();
            if last.replace(ordinal) != Some(ordinal) {
                write!(ordinals, "{ordinal} ").ok();
            }
        }
    }

    /// In the order of the table's key, which is the cheapest to insert in.
    pub fn finish(self) -> Vec<Posting> {
        let mut sorted: Vec<_> = self.0.into_iter().collect();
        sorted.sort_unstable_by(|one, other| one.0.cmp(&other.0));
        let posting =
            |((term, field, kind), (_, ordinals))| Posting { term, field, kind, ordinals };
        sorted.into_iter().map(posting).collect()
    }
}

/// The whole ordinals in a stored list, which may have been cut short.
pub fn ordinals(stored: &str) -> impl Iterator<Item = i64> {
    stored.split_inclusive(' ').filter_map(|ordinal| ordinal.strip_suffix(' ')?.parse().ok())
}
