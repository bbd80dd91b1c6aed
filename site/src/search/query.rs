//! What a query asks for, and how its matches rank. A server applies this to its tables and
//! [`find`](super::find) to a list. `templates/static/search.js` is the same for a browser.

use indexmap::IndexSet;

use super::terms::{Field, NOISE, term};
use super::words;

const MOST_WORDS: usize = 8;
/// What people put around the words that they mean.
const FILLER: [&str; 19] = [
    "any",
    "can",
    "do",
    "does",
    "find",
    "how",
    "i",
    "looking",
    "me",
    "my",
    "need",
    "some",
    "something",
    "there",
    "type",
    "types",
    "want",
    "what",
    "which",
];

pub(super) fn fillers() -> impl Iterator<Item = &'static str> {
    NOISE.into_iter().chain(FILLER)
}

/// The start that an English word shares with its other forms: `polic`, for `policies`.
///
/// Terms match by their start, so an index needs no stems of its own.
pub fn stem(word: &str) -> &str {
    let without = |ending: &str, shortest: usize| {
        word.strip_suffix(ending).filter(|start| start.len() >= shortest)
    };
    let ends_in = |start: &str, endings: &[&str]| endings.iter().any(|end| start.ends_with(end));
    let undoubled = |start: &str| match start.as_bytes() {
        [.., one, other] if one == other => &word[..start.len() - 1],
        _ => &word[..start.len()],
    };
    let start = without("ies", 4)
        .or(without("y", 5).filter(|start| !ends_in(start, &["a", "e", "o", "u"])))
        .or(without("es", 3).filter(|start| ends_in(start, &["ss", "x", "ch", "sh"])))
        .or(without("s", 3).filter(|start| !ends_in(start, &["s", "u", "i"])));
    let is_english = word.bytes().all(|letter| letter.is_ascii_lowercase());
    if !is_english {
        return word;
    }
    start.or_else(|| without("ing", 4).or(without("ed", 4)).map(undoubled)).unwrap_or(word)
}

/// The terms of one field that are `text`, or that start with it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Probe {
    pub field: Field,
    pub text: String,
    pub is_exact: bool,
}

impl Probe {
    /// One of several words. A word of a letter or two matches only itself.
    pub fn of_word(field: Field, stem: &str) -> Self {
        Self { field, text: stem.to_owned(), is_exact: stem.len() < 3 }
    }

    pub fn matches(&self, term: &str) -> bool {
        if self.is_exact { term == self.text } else { term.starts_with(&self.text) }
    }
}

pub struct Query {
    /// As it was typed, without a call's `$`.
    pub(super) typed: String,
    words: Vec<String>,
    /// The words that are no filler, or all if there is no other.
    telling: Vec<String>,
}

impl Query {
    /// What it costs in rank that only the name of an entry's release has a word.
    pub const IN_RELEASE_NAME: u32 = 4;
    pub const IN_DESCRIPTION: u32 = 8;
    /// Of the entries that have all words, so many are looked at for the words as a phrase.
    pub const PHRASES_SOUGHT: usize = 100;

    pub fn new(text: &str) -> Self {
        let typed = text.trim().trim_start_matches('$').to_owned();
        let words: Vec<String> = words(&term(&typed)).map(str::to_owned).collect();
        let is_telling = |word: &&String| fillers().all(|filler| filler != *word);
        let all_count = !words.iter().any(|word| is_telling(&word));
        let telling: IndexSet<&String> =
            words.iter().filter(|word| all_count || is_telling(word)).collect();
        Self { telling: telling.into_iter().take(MOST_WORDS).cloned().collect(), typed, words }
    }

    /// Whether one word says it all.
    fn is_single(&self) -> bool {
        matches!(&self.telling[..], [only] if self.words.len() == 1 || only.len() >= 3)
    }

    /// The best first. Within one, matches rank by their term and then by their kind.
    pub fn probes(&self) -> IndexSet<Probe> {
        let probe = |field, text: &str, is_exact| Probe { field, text: text.to_owned(), is_exact };
        let (whole, joined) = (term(&self.typed), self.words.concat());
        let mut probes = IndexSet::new();
        let Some((last, first)) = self.telling.split_last() else {
            probes.extend((!whole.is_empty()).then(|| probe(Field::Name, &whole, false)));
            return probes;
        };
        let stemmed = Some(first.concat() + stem(last)).filter(|own| own.len() >= 3);
        let stemmed = stemmed.as_ref().unwrap_or(&joined);
        let spellings = [&whole, &joined, &self.words.join("_")];
        if *stemmed != joined {
            // `databases` means `Database` before `DatabaseServer`.
            probes.extend(spellings.map(|text| probe(Field::Name, text, true)));
            for text in [&joined, &self.telling.concat(), stemmed] {
                probes.extend([Field::Name, Field::NamePart].map(|field| probe(field, text, true)));
            }
        }
        probes.extend(spellings.map(|text| probe(Field::Name, text, false)));
        probes.insert(probe(Field::NamePart, &joined, false));
        probes.extend([Field::Name, Field::NamePart].map(|field| probe(field, stemmed, false)));
        probes.extend(self.is_single().then(|| probe(Field::Description, stemmed, false)));
        probes
    }

    /// What follows the probes' matches: the entries that have all of these. It may be empty.
    pub fn stems(&self) -> Vec<&str> {
        self.telling.iter().filter(|_| !self.is_single()).map(|word| stem(word)).collect()
    }

    /// What it costs in rank that a stem matches `term`.
    pub fn cost(wanted: &str, term: &str, field: Field) -> u32 {
        let place =
            if field == Field::Description { Self::IN_DESCRIPTION } else { 2 * field as u32 };
        place + u32::from(stem(term) != wanted)
    }

    /// `cost`, or less if `summary` has the words side by side.
    pub fn with_phrase(&self, cost: u32, summary: &str) -> u32 {
        let (stems, summary) = (self.stems(), term(summary));
        let said: Vec<&str> =
            words(&summary).filter(|word| fillers().all(|own| own != *word)).collect();
        let is_phrase =
            |run: &[&str]| run.iter().zip(&stems).all(|(word, stem)| word.starts_with(stem));
        match said.windows(stems.len().max(1)).any(is_phrase) {
            true if said.len() == stems.len() => 0,
            true => cost.min(4),
            false => cost,
        }
    }

    /// The words that may have a typo, each with every word that is one slip away from it.
    pub fn suspects(&self) -> impl Iterator<Item = (&str, Vec<String>)> {
        let is_suspect = |word: &&String| {
            (4..=20).contains(&word.len()) && word.bytes().all(|letter| letter.is_ascii_lowercase())
        };
        self.telling.iter().filter(is_suspect).map(|word| {
            let forms: IndexSet<&str> = [word.as_str(), stem(word)].into();
            (
                word.as_str(),
                forms.into_iter().filter(|form| form.len() >= 4).flat_map(slips).collect(),
            )
        })
    }

    /// The text of this query with `meant` in place of the word `typo`.
    pub fn corrected(&self, typo: &str, meant: &str) -> String {
        let words = self.words.iter().map(|word| if word == typo { meant } else { word });
        words.collect::<Vec<_>>().join(" ")
    }
}

/// An ASCII word with one letter added, dropped or replaced, or two swapped.
fn slips(word: &str) -> Vec<String> {
    let mut slips = Vec::new();
    for at in 0..=word.len() {
        let (start, rest) = word.split_at(at);
        let after = rest.get(1..);
        for letter in 'a'..='z' {
            slips.extend(
                [Some(rest), after].iter().flatten().map(|end| format!("{start}{letter}{end}")),
            );
        }
        slips.extend(after.map(|after| format!("{start}{after}")));
        slips.extend(rest.get(2..).map(|end| format!("{start}{}{}{end}", &rest[1..2], &rest[..1])));
    }
    slips
}
