//! No text may make reading, checking, rendering or `diff` panic.
//!
//! `FUZZ_ROUNDS` makes the run longer, and `FUZZ_SEEDS` names a folder with more files to start from.

use std::path::Path;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};
use tosca::Program;

use crate::diff_cases::version;
use crate::support::{cases, load, load_bytes};

const WORDS: &str = "[] {} null ~ '' 0 -1 1.5 .nan 1e999 99999999999999999999 true $ $$ $value $and $not $concat SELF TARGET \
    SOURCE CAPABILITY RELATIONSHIP ALL UNBOUNDED list map scalar version timestamp range copy type derived_from entry_schema \
    key_schema data_type units properties default value mapping *a &a << !!binary : - ? [ ] { } , \" # é \t \r \u{feff}";

fn add_files(folder: &Path, seeds: &mut Vec<String>) {
    for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            add_files(&path, seeds);
        } else {
            seeds.extend(
                std::fs::read_to_string(path)
                    .ok()
                    .filter(|text| text.starts_with("tosca_") && text.len() < 20_000),
            );
        }
    }
}

static SEEDS: std::sync::LazyLock<Vec<String>> = std::sync::LazyLock::new(|| {
    let changes = cases("changes").into_iter().map(|(_, case)| version(&case, '+'));
    let mut seeds: Vec<String> =
        cases("cases").into_iter().map(|(_, case)| case).chain(changes).collect();
    if let Some(folder) = std::env::var_os("FUZZ_SEEDS") {
        add_files(Path::new(&folder), &mut seeds);
    }
    seeds
});

/// Most edits swap one word for another of the same file, which keeps it YAML and so reaches the checker.
fn mutate(text: &str, (sort, at, from): &(u8, Index, Index)) -> String {
    let is_word = |letter: char| letter.is_alphanumeric() || "$_.".contains(letter);
    let words: Vec<&str> =
        text.split(|letter| !is_word(letter)).filter(|word| !word.is_empty()).collect();
    let mut lines: Vec<&str> = text.lines().collect();
    if words.is_empty() {
        return text.to_owned();
    }
    let (line, other) = (at.index(lines.len()), *from.get(&lines));
    let replacement = match sort {
        0 => {
            lines.remove(line);
            return lines.join("\n");
        }
        1 => {
            lines.insert(line, other);
            return lines.join("\n");
        }
        2..=4 => *from.get(&WORDS.split(' ').collect::<Vec<_>>()),
        _ => *from.get(&words),
    };
    let word = at.get(&words);
    let start = word.as_ptr() as usize - text.as_ptr() as usize;
    format!("{}{replacement}{}", &text[..start], &text[start + word.len()..])
}

fn exercise(old: &Program, new: &Program) {
    for diagnostic in tosca::check::check(new).diagnostics {
        assert!(diagnostic.record().line >= 1);
        assert!(diagnostic.render(false).contains(diagnostic.fault.code.name()));
    }
    tosca::diff::diff(old, new);
    assert_eq!(tosca::diff::diff(new, new).changes, []);
}

fn config() -> Config {
    let cases = std::env::var("FUZZ_ROUNDS").map_or(200, |rounds| rounds.parse().unwrap());
    Config { cases, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn edited_cases(seed: Index, edits in prop::collection::vec((0..12_u8, any::<Index>(), any::<Index>()), 1..10)) {
        let seed = seed.get(&SEEDS);
        let text = edits.iter().fold(seed.clone(), |text, edit| mutate(&text, edit));
        exercise(&load(seed), &load(&text));
    }

    #[test]
    fn damaged_bytes(seed: Index, length: Index, damage in prop::collection::vec(any::<(Index, u8)>(), 0..4)) {
        let mut bytes = seed.get(&SEEDS).clone().into_bytes();
        for (at, byte) in damage {
            *at.get_mut(&mut bytes) = byte;
        }
        let program = load_bytes(&bytes[..length.index(bytes.len())]);
        exercise(&program, &program);
    }
}
