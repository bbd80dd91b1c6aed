//! Picks signatures by name or by argument types, never by position.

use rustc_hash::FxHashMap;

use crate::model::{Definition, Signature};

/// What tells each signature from the others: its argument types, or where those repeat, its name.
pub fn signature_keys(function: &Definition) -> Vec<String> {
    let types: Vec<String> = function.signatures.iter().map(Signature::argument_types).collect();
    let mut counts: FxHashMap<&str, usize> = FxHashMap::default();
    types.iter().for_each(|each| *counts.entry(each).or_default() += 1);
    let key = |(signature, types): (&Signature, &String)| match &signature.name {
        Some(name) if counts[types.as_str()] > 1 => name.to_string(),
        _ => types.clone(),
    };
    function.signatures.iter().zip(&types).map(key).collect()
}

type Positions = FxHashMap<String, Vec<usize>>;

/// The positions of a function's signatures, by each way to write them.
#[derive(Default)]
pub struct Selectors {
    by_types: Positions,
    by_bare_types: Positions,
    by_name: Positions,
}

impl Selectors {
    /// Takes each signature's name and argument types.
    pub fn new<'a>(signatures: impl IntoIterator<Item = (Option<&'a str>, &'a str)>) -> Self {
        let mut selectors = Self::default();
        for (position, (name, types)) in signatures.into_iter().enumerate() {
            selectors.by_types.entry(without_spaces(types)).or_default().push(position);
            selectors.by_bare_types.entry(bare_types(types)).or_default().push(position);
            if let Some(name) = name {
                selectors.by_name.entry(name.to_owned()).or_default().push(position);
            }
        }
        selectors
    }

    /// Spaces never count. If nothing matches as written, neither do namespaces, `?` or `...`.
    pub fn select(&self, selector: &str) -> &[usize] {
        let selector = selector.trim();
        let inner = selector.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
        (self.by_types.get(&without_spaces(selector)))
            .or_else(|| self.by_bare_types.get(&bare_types(selector)))
            .or_else(|| self.by_name.get(inner.unwrap_or(selector).trim()))
            .map_or(&[], Vec::as_slice)
    }
}

fn without_spaces(types: &str) -> String {
    types.split_whitespace().collect()
}

fn bare_types(types: &str) -> String {
    let unmarked = without_spaces(types).replace(",...", "").replace("...", "").replace('?', "");
    let unprefixed = unmarked
        .split_inclusive(['(', ',', '<'])
        .map(|part| part.rsplit(':').next().unwrap_or(part));
    unprefixed.collect::<String>().replace("map<string,", "map<")
}
