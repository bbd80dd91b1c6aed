//! The same edits, made to the community's profiles.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use tosca::yaml::{Node, emit};
use tosca::{Blob, LoadOptions, MemoryFiles, Origin, Program, Unit};

use super::{Random, Subject, Tally, error_lines, rounds, try_change};
use crate::support::{Profiles, corpus};

const ENTRY: &str = "profile.yaml";

/// The YAML files at any depth under `folder`, by their paths from `root`.
fn add_files(root: &Path, folder: &Path, files: &mut MemoryFiles) {
    for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.strip_prefix(root).unwrap().to_str().unwrap().replace('\\', "/");
        if path.is_dir() {
            add_files(root, &path, files);
        } else if tosca::path::is_yaml(&name) {
            files.0.insert(name, Blob::new(std::fs::read(&path).unwrap()));
        }
    }
}

struct Edited<'a> {
    profiles: &'a BTreeMap<String, Arc<Unit>>,
    files: &'a MemoryFiles,
    name: &'a str,
    path: String,
}

impl Edited<'_> {
    fn profiles_with(&self, file: &Node) -> Profiles {
        let (mut files, mut profiles) = (self.files.clone(), self.profiles.clone());
        files.write(&self.path, emit(file));
        let entry = &self.profiles[self.name].entry;
        profiles.insert(
            self.name.to_owned(),
            Arc::new(Unit::new(Origin::Sources, "", entry, Arc::new(files))),
        );
        Profiles(profiles)
    }
}

impl Subject for Edited<'_> {
    fn load(&self, file: &Node) -> Program {
        let profiles = self.profiles_with(file);
        Program::load(&profiles.0[self.name], &[], &profiles, &LoadOptions::default())
    }

    fn load_user(&self, file: &Node, service: &str) -> Program {
        let files = Arc::new(MemoryFiles::from_iter([("main.yaml", service.to_owned())]));
        let unit = Arc::new(Unit::new(Origin::Sources, "", "main.yaml", files));
        Program::load(&unit, &[], &self.profiles_with(file), &LoadOptions::default())
    }

    fn import(&self) -> String {
        self.name.to_owned()
    }
}

#[test]
fn on_the_corpus() {
    let Some(folder) = corpus().map(|corpus| corpus.join("community/profiles")) else { return };
    let mut files = MemoryFiles::default();
    add_files(&folder, &folder, &mut files);
    let shared = Arc::new(files.clone());
    let entries = files.0.keys().filter(|path| tosca::path::file_name(path) == ENTRY);
    let named = |entry: &String| {
        let unit = Unit::new(Origin::Sources, "", entry, shared.clone());
        let name = unit.document(entry, &Default::default()).unwrap().profile.as_ref()?.to_string();
        Some((name, Arc::new(unit)))
    };
    let profiles: BTreeMap<String, Arc<Unit>> = entries.filter_map(named).collect();
    let mut tally = Tally::default();
    for (name, unit) in &profiles {
        let program =
            Program::load(unit, &[], &Profiles(profiles.clone()), &LoadOptions::default());
        let size: usize = program.files().map(|file| program.document(file).yaml.text.len()).sum();
        if size > 200_000 || !error_lines(&program).is_empty() {
            continue;
        }
        let own: Vec<_> = program.files_of(program.root_unit()).collect();
        for seed in rounds(10) {
            let random = &mut Random::new(seed);
            let file = program.file(random.pick(&own));
            let subject =
                Edited { profiles: &profiles, files: &files, name, path: file.path.clone() };
            try_change(&subject, &file.document.yaml.root, random, &mut tally);
        }
    }
    assert!(tally.harmless > 10 && tally.refactorings > 5, "{tally:?}");
}
