//! What an alias repeats as data stays as written when the code around it moves.

use std::sync::Arc;

use tosca::link::{Choice, Linker, Request};
use tosca::split::{Names, split};
use tosca::{Files, LoadOptions, MemoryFiles, Origin, Program, Unit};

use crate::support::{HEADER, Profiles};

const TYPES: &str = "\
artifact_types: {Bash: {properties: {label: {type: string}, size: {type: integer}}}}
functions:
  measure: {signatures: [{result: integer}]}
  run:
    signatures:
    - implementation:
        primary:
          version: &file run.sh
          properties: {label: &type Bash, size: {$measure: []}}
          type: *type
          file: *file
";

fn assert_says(files: &MemoryFiles, path: &str, phrases: &[&str]) {
    let text =
        String::from_utf8(files.read(path).unwrap().to_vec()).unwrap().replace(['"', '\''], "");
    assert!(phrases.iter().all(|phrase| text.contains(phrase)), "{phrases:?}\n{text}");
}

fn load(root: &Arc<Unit>, further: &[Arc<Unit>], contract: &Arc<Unit>) -> Program {
    let profiles = Profiles([("shop:1.0".to_owned(), contract.clone())].into());
    Program::load(root, further, &profiles, &LoadOptions::default())
}

#[test]
fn split_and_link_respell_only_names_and_paths() {
    let entry = format!(
        "{HEADER}profile: shop:1.0\nimports: [{{url: types/more.yaml, namespace: more}}]\n"
    );
    let files = MemoryFiles::from_iter([
        ("main.yaml", entry),
        ("types/more.yaml", format!("{HEADER}{TYPES}")),
        ("types/run.sh", String::new()),
    ]);
    let source = Arc::new(Unit::new(Origin::Sources, "", "main.yaml", Arc::new(files.clone())));
    let names = Names { contract: "shop:1.0", bundle: "shop.acme:1.0", processor: "acme" };
    let mut halves = split(&load(&source, &[], &source), &files, &names).unwrap();
    let moved = [
        "type: more:Bash",
        "file: types/run.sh",
        "$more:measure",
        "version: run.sh",
        "label: Bash",
    ];
    assert_says(&halves.bundle.files, &halves.bundle_entry, &moved);

    let bundle = format!(
        "{HEADER}profile: shop.acme:1.0
metadata: {{toscapkg.processor: acme}}
imports: [{{profile: 'shop:1.0'}}]
implementations:
  functions:
    more:run:
      signatures:
        '()': {{implementation: {{primary: {{type: &type more:Bash, file: types/run.sh, properties: {{label: *type, size: 1}}}}}}}}
"
    );
    halves.bundle.documents.clear();
    halves.bundle.files.write(&halves.bundle_entry, bundle);
    let contract = Arc::new(halves.contract.unit(Origin::Sources, "", "main.yaml"));
    let bundle = Arc::new(halves.bundle.unit(Origin::Sources, "bundle/", &halves.bundle_entry));
    let program = load(&contract, &[bundle], &contract);
    let bundle = program.files().find(|file| program.document(*file).bindings.is_some()).unwrap();
    let choice = Choice { bundle: program.file(bundle).unit, contract: program.root_unit() };
    let request = Request { choices: vec![choice], ..Request::default() };
    let valid = tosca::check::validate(&program).unwrap().0;
    let tree = Linker::new(valid, &request).tree().unwrap();
    assert_says(&tree.files, "types/more.yaml", &["type: Bash", "label: more:Bash"]);
}
