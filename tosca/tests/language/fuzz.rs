//! No text, in TOSCA 2.0 or 1.x, may make the language panic.
//!
//! `FUZZ_SEEDS` names a folder with more files to start from.

use std::path::Path;
use std::sync::LazyLock;

use tosca::check::cases::Cases;
use tosca::upgrade::{Input, upgrade};
use tosca::{Document, Program};

use crate::diff_cases::version;
use crate::fuzzing::{edit_text, rounds, with_input};
use crate::support::{cases, load, load_bytes};
use crate::{linking, splitting};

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

fn texts(folder: &str) -> Vec<String> {
    cases(folder).into_iter().map(|(_, case)| case).collect()
}

static SEEDS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let mut seeds = texts("cases");
    seeds.extend(texts("changes").iter().map(|case| version(case, '+')));
    seeds.push(include_str!("../../../tests/upgrading/types.1x.yaml").to_owned());
    seeds.push(include_str!("../../../tests/upgrading/service.1x.yaml").to_owned());
    if let Some(folder) = std::env::var_os("FUZZ_SEEDS") {
        add_files(Path::new(&folder), &mut seeds);
    }
    seeds
});

/// Gives `test` one of `seeds` and an edit of it, in each round.
fn fuzz(seeds: &[impl AsRef<str>], (usual, most_edits): (u64, u8), test: impl Fn(&str, &str)) {
    for mut random in rounds(usual) {
        let seed = random.choice(seeds).unwrap().as_ref();
        let text = edit_text(seed, most_edits, &mut random);
        with_input(&text, || test(seed, &text));
    }
}

fn exercise(old: &Program, new: &Program) {
    for diagnostic in tosca::check::check(new).diagnostics {
        assert!(diagnostic.record().line >= 1);
        assert!(diagnostic.render(false).contains(diagnostic.fault.code.name()));
    }
    tosca::diff::diff(old, new);
    assert_eq!(tosca::diff::diff(new, new).changes, []);
}

#[test]
fn edited_files_are_checked_and_compared() {
    fuzz(&SEEDS, (200, 9), |seed, text| exercise(&load(seed), &load(text)));
}

#[test]
fn damaged_bytes_are_checked() {
    for mut random in rounds(200) {
        let mut bytes = random.choice(&*SEEDS).unwrap().clone().into_bytes();
        for _ in 0..random.u8(..4) {
            let at = random.usize(..bytes.len());
            bytes[at] = random.u8(..);
        }
        bytes.truncate(random.usize(..bytes.len()));
        with_input(&bytes.escape_ascii().to_string(), || {
            let program = load_bytes(&bytes);
            exercise(&program, &program);
        });
    }
}

#[test]
fn an_upgraded_file_keeps_its_comments_and_reads_as_yaml() {
    let is_older = |seed: &&String| seed.contains("tosca_simple") && !seed.contains("#--- ");
    fuzz(&Vec::from_iter(SEEDS.iter().filter(is_older)), (60, 4), |_, text| {
        let program = &load_bytes(text.as_bytes());
        let upgraded = upgrade(&[Input { program, folder: String::new(), profile: None }]);
        let Some(new) = upgraded.files.get("main.yaml") else { return };
        assert!(Document::parse(new.clone(), &Default::default()).is_readable, "{new}");
        let is_listed = upgraded.hand_work.iter().any(|it| it.reason.contains("afresh"));
        let comments = text.lines().map(str::trim).filter(|line| line.starts_with("# "));
        let lost = Vec::from_iter(comments.filter(|comment| !new.contains(comment)));
        assert!(lost.is_empty() || is_listed, "{lost:?} is lost in:\n{new}");
    });
}

#[test]
fn edited_profiles_are_refused_or_come_back_whole() {
    fuzz(&texts("splits"), (200, 2), |_, text| {
        let source = linking::files(text);
        let Ok(trip) = splitting::split_and_link(&source) else { return };
        // Where an implementation names a TOSCA file, the halves' files collide and are kept apart.
        if !trip.linked.0.keys().any(|path| path.starts_with("bundles/")) {
            splitting::assert_same(&source, &trip.linked);
        }
    });
}

#[test]
fn edited_closures_are_linked() {
    fuzz(&texts("links"), (200, 2), |_, text| drop(linking::link(text)));
}

#[test]
fn edited_cases_of_functions_are_read() {
    let contract = load(include_str!("../../../examples/text/profile.yaml"));
    let seed = include_str!("../../../examples/text/toscapkg-tests.yaml");
    let clause = "  - {arguments: [5, [0, 1]], signature: '(float, list<float>)', \
        validation: {$less_than: [$value, 2.0]}}";
    let seed = seed.replace("  clamp:", &format!("  clamp:\n{clause}"));
    fuzz(&[seed], (200, 4), |_, text| {
        let cases =
            Cases::parse(&contract, contract.root(), "cases.yaml".into(), text.to_owned().into());
        assert!(
            cases
                .calls
                .iter()
                .all(|case| cases.line(case.span) <= text.split(['\n', '\r']).count())
        );
        for diagnostic in cases.report.diagnostics {
            assert!(diagnostic.render(false).contains("cases.yaml"));
        }
    });
}
