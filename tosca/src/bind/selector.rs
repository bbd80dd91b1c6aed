//! Picks signatures by name or by argument types, never by position.

use crate::model::{Definition, Signature};

/// What tells a signature from the others of its function: its argument types, or where those repeat, its name.
pub fn signature_key(function: &Definition, signature: &Signature) -> String {
    let types = signature.argument_types();
    let repeats = || {
        function.signatures.iter().filter(|other| other.argument_types() == types).nth(1).is_some()
    };
    signature.name.as_ref().filter(|_| repeats()).map_or_else(|| types.clone(), ToString::to_string)
}

/// A signature's name and argument types.
type Selectable<'a> = (Option<&'a str>, String);

/// The positions of the signatures that `selector` means.
///
/// Spaces never count. If nothing matches as written, neither do namespaces nor the marks `?` and `...`.
pub fn select_signatures(selector: &str, signatures: &[Selectable]) -> Vec<usize> {
    let positions = |matches: &dyn Fn(&Selectable) -> bool| -> Vec<usize> {
        (0..signatures.len()).filter(|position| matches(&signatures[*position])).collect()
    };
    let selector = selector.trim();
    let inner = selector
        .strip_prefix('(')
        .and_then(|rest| rest.strip_suffix(')'))
        .unwrap_or(selector)
        .trim();
    let by_types = |form: fn(&str) -> String| {
        positions(&|(_, types)| selector.starts_with('(') && form(types) == form(selector))
    };
    [by_types(without_spaces), by_types(bare_types), positions(&|(name, _)| *name == Some(inner))]
        .into_iter()
        .find(|found| !found.is_empty())
        .unwrap_or_default()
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
