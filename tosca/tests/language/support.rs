//! A case is one text. A line `#--- PATH` starts another file of it, and `#--- profile` a profile
//! that can be imported by its name.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use tosca::diagnostic::Record;
use tosca::{LoadOptions, MemoryFiles, Origin, Program, Resolver, Unavailable, Unit};

pub const HEADER: &str = "tosca_definitions_version: tosca_2_0\n";

pub struct Profiles(pub BTreeMap<String, Arc<Unit>>);

impl Resolver for Profiles {
    fn profiles(&self, names: &[&str]) -> Vec<Result<Arc<Unit>, Unavailable>> {
        let missing =
            |name: &str| Unavailable::new(format!("no profile `{name}`"), "add it to the case");
        names.iter().map(|name| self.0.get(*name).cloned().ok_or_else(|| missing(name))).collect()
    }
}

fn unit(label: &str, files: Vec<(String, Vec<u8>)>) -> Arc<Unit> {
    Arc::new(Unit::new(
        Origin::Sources,
        label,
        "main.yaml",
        Arc::new(MemoryFiles::from_iter(files)),
    ))
}

/// Each file is padded with empty lines, so that its line numbers are those of the case.
pub fn load(case: &str) -> Program {
    let mut sections = vec![("main.yaml", String::new())];
    for (number, line) in case.lines().enumerate() {
        match line.strip_prefix("#--- ") {
            Some(path) => sections.push((path, "\n".repeat(number + 1))),
            None => sections.last_mut().unwrap().1.extend([line, "\n"]),
        }
    }
    let (profiles, files): (Vec<_>, Vec<_>) =
        sections.into_iter().partition(|(path, _)| *path == "profile");
    let profiles = profiles.into_iter().map(|(_, text)| {
        let name = text
            .lines()
            .find_map(|line| line.strip_prefix("profile: "))
            .unwrap_or_default()
            .to_owned();
        let unit = unit(&format!("{name}/"), vec![("main.yaml".to_owned(), text.into_bytes())]);
        (name, unit)
    });
    let root = unit(
        "",
        files.into_iter().map(|(path, text)| (path.to_owned(), text.into_bytes())).collect(),
    );
    Program::load(&root, &[], &Profiles(profiles.collect()), &LoadOptions::default())
}

pub fn load_bytes(bytes: &[u8]) -> Program {
    let root = unit("", vec![("main.yaml".to_owned(), bytes.to_vec())]);
    Program::load(&root, &[], &Profiles(BTreeMap::new()), &LoadOptions::default())
}

pub fn records(program: &Program) -> Vec<Record> {
    tosca::check::check(program).diagnostics.iter().map(|diagnostic| diagnostic.record()).collect()
}

pub fn codes(case: &str) -> Vec<String> {
    records(&load(case)).into_iter().map(|record| record.code).collect()
}

/// The message, the notes and the help.
pub fn wording(record: &Record) -> String {
    let parts = std::iter::once(&record.message).chain(&record.notes).chain(&record.help);
    parts.cloned().collect::<Vec<_>>().join("\n")
}

/// The name and text of each file in a folder of cases.
pub fn cases(folder: &str) -> Vec<(String, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/language").join(folder);
    let mut paths: Vec<_> =
        std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    assert!(!paths.is_empty());
    let read = |path: std::path::PathBuf| {
        (path.file_name().unwrap().display().to_string(), std::fs::read_to_string(path).unwrap())
    };
    paths.into_iter().map(read).collect()
}

/// The corpus of real files, which is not part of the repository. Without it, CI fails.
pub fn corpus() -> Option<std::path::PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/corpus");
    if !folder.is_dir() {
        assert!(std::env::var_os("CI").is_none(), "the corpus is missing");
        std::io::Write::write_all(&mut std::io::stderr(), b"skipped: there is no corpus\n")
            .unwrap();
    }
    folder.is_dir().then_some(folder)
}
