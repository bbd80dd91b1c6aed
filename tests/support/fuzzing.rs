//! Seeded edits of text and JSON. `FUZZ_FACTOR=N` makes every test that uses them N times as long.

use fastrand::Rng;
use serde_json::{Value, json};

const WORDS: &str = "[] {} null ~ '' 0 -1 1.5 .nan 1e999 99999999999999999999 true $ $$ $value $and $not \
    $concat SELF HOST TARGET SOURCE CAPABILITY RELATIONSHIP ALL UNBOUNDED list map scalar version timestamp \
    range copy type derived_from entry_schema key_schema data_type units properties default value mapping \
    constraints get_input get_property concat host Compute tosca.nodes.Root occurrences operations \
    node_filter *a &a << !!binary : - ? [ ] { } , \" | # é \t \r \u{feff}";

/// A generator for each round, so that a longer run begins with the usual one.
pub fn rounds(usual: u64) -> impl Iterator<Item = Rng> {
    let factor = std::env::var("FUZZ_FACTOR").map_or(1, |factor| factor.parse().unwrap());
    (0..usual * factor).map(Rng::with_seed)
}

/// Runs `test`, and shows its input if it panics.
pub fn with_input(input: &str, test: impl FnOnce()) {
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(test));
    assert!(outcome.is_ok(), "on this input:\n{input}");
}

/// Up to `most` edits.
pub fn edit_text(text: &str, most: u8, random: &mut Rng) -> String {
    (0..random.u8(1..=most)).fold(text.to_owned(), |text, _| edit_once(&text, random))
}

/// Most edits swap one word for another of the same text, which keeps its syntax and so reaches further.
fn edit_once(text: &str, random: &mut Rng) -> String {
    let is_word = |letter: char| letter.is_alphanumeric() || "$_.".contains(letter);
    let words = Vec::from_iter(text.split(|it| !is_word(it)).filter(|word| !word.is_empty()));
    let Some(word) = random.choice(&words) else { return text.to_owned() };
    let mut lines = Vec::from_iter(text.lines());
    let (line, other) = (random.usize(..lines.len()), random.usize(..lines.len()));
    let replacement = match random.u8(..12) {
        0 => return [&lines[..line], &lines[line + 1..]].concat().join("\n"),
        1 => {
            lines.insert(line, lines[other]);
            return lines.join("\n");
        }
        2..=5 => random.choice(Vec::from_iter(WORDS.split(' '))).unwrap(),
        _ => random.choice(&words).unwrap(),
    };
    let start = word.as_ptr().addr() - text.as_ptr().addr();
    format!("{}{replacement}{}", &text[..start], &text[start + word.len()..])
}

fn pointers(value: &Value, own: String, all: &mut Vec<String>) {
    for (key, below) in value.as_object().into_iter().flatten() {
        pointers(below, format!("{own}/{}", key.replace('~', "~0").replace('/', "~1")), all);
    }
    for (index, below) in value.as_array().into_iter().flatten().enumerate() {
        pointers(below, format!("{own}/{index}"), all);
    }
    all.push(own);
}

/// Changes one or two values, most often for another of their type, which a parser lets through.
pub fn edit_json(value: &Value, random: &mut Rng) -> Value {
    let odd = json!([
        null, true, false, 0, 1, -1, 1.5, 999, u32::MAX, u64::MAX, "", "..", "é🛒", "a:b:c", "\0\n",
        "9".repeat(300), [], [[]], [null], {}, {"": {}}
    ]);
    let mut value = value.clone();
    for _ in 0..random.u8(1..3) {
        let mut all = Vec::new();
        pointers(&value, String::new(), &mut all);
        let at = random.choice(&all).unwrap();
        let sort = random.bool().then(|| std::mem::discriminant(value.pointer(at).unwrap()));
        let own = all.iter().map(|pointer| value.pointer(pointer).unwrap());
        let others = own.chain(odd.as_array().unwrap());
        let fitting =
            others.filter(|it| sort.is_none_or(|sort| std::mem::discriminant(*it) == sort));
        let new = random.choice(Vec::from_iter(fitting)).unwrap().clone();
        match value.pointer_mut(at).unwrap() {
            Value::Object(entries) if random.bool() => entries.retain(|_, _| random.u8(..4) > 0),
            Value::Array(items) if random.bool() => items.extend(items.clone()),
            old => *old = new,
        }
    }
    value
}

/// JSON that [`edit_json`] has changed, or now and then text that is no JSON.
pub fn edit_json_text(value: &Value, random: &mut Rng) -> String {
    let mut text = edit_json(value, random).to_string();
    if random.u8(..8) == 0 {
        text.truncate(text.floor_char_boundary(random.usize(..text.len())));
    }
    text
}
