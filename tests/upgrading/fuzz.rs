//! No input makes an upgrade panic, and a rewritten file keeps its comments and reads as YAML.

use std::sync::Arc;

use tosca::program::NoImports;
use tosca::upgrade::{Input, upgrade};
use tosca::{Document, LoadOptions, MemoryFiles, Origin, Program, Unit};

const WORDS: &str = "[] {} null ~ '' 0 -1 1.5 true $ $$ SELF HOST TARGET SOURCE UNBOUNDED list map range \
    copy type derived_from constraints default value get_input get_property concat host Compute \
    tosca.nodes.Root occurrences operations node_filter *a &a << : - ? [ ] { } , \" | # é \t \r";

/// Most edits swap one word for another, which keeps the file YAML and so reaches the rewrites.
fn mutate(text: &str, random: &mut fastrand::Rng) -> String {
    let is_word = |letter: char| letter.is_alphanumeric() || "$_.".contains(letter);
    let words: Vec<&str> = text.split(|it| !is_word(it)).filter(|it| !it.is_empty()).collect();
    let mut lines: Vec<&str> = text.lines().collect();
    let (line, other) = (random.usize(1..lines.len()), random.usize(1..lines.len()));
    let replacement = match random.u8(..10) {
        0 => return [&lines[..line], &lines[line + 1..]].concat().join("\n"),
        1 => {
            lines.insert(line, lines[other]);
            return lines.join("\n");
        }
        2..=5 => random.choice(WORDS.split(' ').collect::<Vec<_>>()).unwrap(),
        _ => random.choice(&words).unwrap(),
    };
    let word = random.choice(&words[2..]).unwrap();
    let start = word.as_ptr().addr() - text.as_ptr().addr();
    format!("{}{replacement}{}", &text[..start], &text[start + word.len()..])
}

/// `FUZZ_ROUNDS` makes the run longer.
#[test]
fn edited_files() {
    let rounds = std::env::var("FUZZ_ROUNDS").map_or(150, |rounds| rounds.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..rounds {
        let seed = random.choice(super::CASES).unwrap().0.to_owned();
        let text = (0..random.u8(1..5)).fold(seed, |text, _| mutate(&text, &mut random));
        let files = Arc::new(MemoryFiles::from_iter([("main.yaml", text.clone())]));
        let unit = Arc::new(Unit::new(Origin::Sources, "", "main.yaml", files));
        let program = &Program::load(&unit, &[], &NoImports, &LoadOptions::default());
        let upgraded = upgrade(&[Input { program, folder: String::new(), profile: None }]);
        let Some(new) = upgraded.files.get("main.yaml") else { continue };
        assert!(Document::parse(new.clone(), &Default::default()).is_readable, "{text}");
        let is_listed = upgraded.hand_work.iter().any(|it| it.reason.contains("afresh"));
        let comments = text.lines().map(str::trim).filter(|line| line.starts_with("# "));
        let lost = comments.filter(|comment| !new.contains(comment)).collect::<Vec<_>>();
        assert!(lost.is_empty() || is_listed, "{lost:?} is lost from:\n{text}\nin:\n{new}");
    }
}
