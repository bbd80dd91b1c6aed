//! A release's terms, as the index stores them.

use std::fmt::Write;

use rustc_hash::FxHashMap;
use site::search::{Field, terms};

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
        for (term, field) in terms(name, description) {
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
