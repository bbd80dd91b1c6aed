//! The corpus's 1.x files: how many need no hand work, and whether each still means the same.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use serde_json::Value;
use tosca::{Code, LoadOptions, MemoryFiles, Origin, Program, Resolver, Unavailable, Unit};

use super::model;
use crate::support::{Engine, Registry, User, corpus};

const SIMPLE: &str = "community/profiles/org/oasis-open/simple/2.0";
const GENERATED_ENTRY: &str = "toscapkg-library.yaml";

fn read_folder(root: &Path) -> MemoryFiles {
    let (mut files, mut pending) = (MemoryFiles::default(), vec![root.to_owned()]);
    while let Some(path) = pending.pop() {
        match std::fs::read_dir(&path) {
            Ok(entries) => pending.extend(entries.map(|entry| entry.unwrap().path())),
            Err(_) => {
                let name = path.strip_prefix(root).unwrap().to_str().unwrap();
                files.write(name, std::fs::read(&path).unwrap());
            }
        }
    }
    files
}

struct Simple(Arc<Unit>);

impl Resolver for Simple {
    fn profiles(&self, names: &[&str]) -> Vec<Result<Arc<Unit>, Unavailable>> {
        names.iter().map(|_| Ok(self.0.clone())).collect()
    }
}

fn unit(files: MemoryFiles, entry: &str) -> Unit {
    Unit::new(Origin::Sources, "", entry, Arc::new(files))
}

fn comments(text: &[u8]) -> Vec<String> {
    let text = String::from_utf8_lossy(text);
    text.lines().map(str::trim).filter(|line| line.starts_with('#')).map(str::to_owned).collect()
}

#[derive(Default)]
struct Tally {
    sound: usize,
    by_hand: Vec<String>,
    facts: usize,
    /// Those that differ where a note says so.
    noted: usize,
    silent: Vec<String>,
}

/// The files of `program` that `check` refuses, or that name a type which is defined nowhere.
fn unsound(program: &Program) -> BTreeSet<String> {
    let report = tosca::check::check(program);
    let faulty = report.diagnostics.into_iter().filter(|each| {
        each.severity == tosca::Severity::Error || each.fault.code == Code::UndefinedType
    });
    faulty.map(|each| each.file).collect()
}

fn places(findings: &Value) -> Vec<(String, usize)> {
    let place = |it: &Value| {
        let file = it["file"].as_str().unwrap().strip_prefix("out/").unwrap();
        (file.to_owned(), it["line"].as_u64().unwrap() as usize)
    };
    findings.as_array().unwrap().iter().map(place).collect()
}

/// Each file is read through `entry`, as its tools do, or else by itself.
fn tally(folder: &str, entry: Option<&str>, simple: &str, tally: &mut Tally) {
    let user = User::new();
    let result = user
        .run(&["upgrade", folder, "--out", "out", "--offline", "-I", simple, "--format", "json"])
        .json();
    let (hand_work, notes) = (places(&result["hand_work"]), places(&result["notes"]));
    let (mut before, after) = (read_folder(Path::new(folder)), read_folder(&user.path("out")));
    assert!(before.0.keys().all(|path| after.0.contains_key(path)), "{folder} lost a file");
    for (path, blob) in before.0.iter().filter(|(path, _)| tosca::path::is_yaml(path)) {
        let kept = comments(&after.0[path].bytes);
        assert_eq!(comments(&blob.bytes).iter().find(|it| !kept.contains(it)), None, "{path}");
    }
    let originals: Vec<String> =
        before.0.keys().filter(|it| tosca::path::is_yaml(it)).cloned().collect();
    if let Some(generated) = after.0.get(GENERATED_ENTRY) {
        let text =
            String::from_utf8_lossy(&generated.bytes).replace("tosca_2_0", "tosca_simple_yaml_1_3");
        before.write(GENERATED_ENTRY, text);
    }
    let (before, after) = (unit(before, ""), unit(after, ""));
    let simple = Simple(Arc::new(unit(read_folder(Path::new(simple)), "profile.yaml")));
    let load = |unit: &Unit, entry: &str| {
        Program::load(
            &Arc::new(unit.with_entry(entry.to_owned())),
            &[],
            &simple,
            &LoadOptions::default(),
        )
    };
    let open = |entry: &str| {
        let old = load(&before, entry);
        (unsound(&old), old, load(&after, entry))
    };
    let whole = entry.map(open);
    for path in &originals {
        let is_reached = |(_, old, _): &&(_, Program, _)| {
            old.file_at(path).is_some_and(|file| old.document(file).template.is_none())
        };
        let alone = whole.as_ref().filter(is_reached).is_none().then(|| open(path));
        let (unsound, old, new) = alone.as_ref().or(whole.as_ref()).unwrap();
        let file = old.file_at(path).unwrap();
        let document = old.document(file);
        // The OASIS suite marks its faulty cases.
        let is_faulty = document.yaml.text.contains("tags.errors");
        if is_faulty
            || !document.is_readable
            || document.extension.is_some()
            || unsound.contains(path)
        {
            continue;
        }
        tally.sound += 1;
        if hand_work.iter().any(|(own, _)| own == path) {
            tally.by_hand.push(path.clone());
            continue;
        }
        let (old, new) =
            (model::subjects(old, file), model::subjects(new, new.file_at(path).unwrap()));
        for (name, old) in &old {
            let new = new.get(name).unwrap_or_else(|| panic!("{path} has lost {name:?}"));
            let is_noted = notes.iter().chain(&hand_work).any(|(file, line)| {
                new.places.iter().any(|(own, lines)| own == file && lines.contains(line))
            });
            for key in old.facts.keys().chain(new.facts.keys()).collect::<BTreeSet<_>>() {
                let (old, new) = (old.facts.get(key), new.facts.get(key));
                tally.facts += 1;
                if old != new && is_noted {
                    tally.noted += 1;
                } else if old != new {
                    tally.silent.push(format!("{path}: {} {key}: {old:?} became {new:?}", name.1));
                }
            }
        }
    }
}

#[test]
fn sound_files_need_no_hand_work_and_keep_their_model() {
    let (simple, mut total) = (corpus!(SIMPLE), Tally::default());
    for (folder, entry) in [
        ("conformance-1.0", None),
        ("etsi-sol001", Some("Definitions/Node.yaml")),
        ("indigo", None),
        ("oasis-non-normative-1.3", Some("profile.yaml")),
        ("oasis-simple-1.0", Some("profile.yaml")),
        ("oasis-simple-1.1", Some("profile.yaml")),
        ("oasis-simple-1.2", Some("profile.yaml")),
        ("oasis-simple-1.3", Some("profile.yaml")),
        ("puccini-examples", None),
        ("radon-particles", Some(GENERATED_ENTRY)),
        ("radon-winery", Some("_definitions/steIgeneral__seperate_function.tosca")),
    ] {
        tally(&corpus!(format!("v1/{folder}")), entry, &simple, &mut total);
    }
    let Tally { sound, by_hand, facts, noted, silent } = total;
    println!(
        "{} of {sound} sound files need no hand work; the others: {by_hand:#?}",
        sound - by_hand.len()
    );
    println!("{noted} of {facts} facts differ, each with a note");
    assert!(silent.is_empty(), "{} changes with no note:\n{}", silent.len(), silent.join("\n"));
    assert!(sound > 200 && by_hand.len() * 20 <= sound);
    assert!(noted * 50 <= facts);
}

#[test]
fn an_upgraded_library_publishes_as_a_contract_and_a_bundle() {
    let (simple, registry) = (corpus!(SIMPLE), Registry::start(Engine::Sqlite));
    let user = registry.admin();
    super::write_library(&user);
    user.run(&["publish", &simple]).ok();
    user.sh("upgrade library --out new --name acme.web --version 2.0").ok().omits("not at hand");
    user.sh("check --strict new").ok();
    user.sh("split new --processor opera --out parts").ok().says("parts/bundle");
    let published = user.sh("publish new --processor opera --format json").ok();
    published.says("\"contract\"").says("\"bundle\"");
    let nodes =
        "service_template:\n  node_templates:\n    site: {type: Site, properties: {cache: 1 GB}}\n";
    user.write(
        "main.yaml",
        crate::support::profiles::template(&format!(
            "imports: [{{profile: 'acme.web:2.0'}}]\n{nodes}"
        )),
    );
    for layout in ["tree", "flat"] {
        user.sh(&format!("link main.yaml --processor opera --layout {layout} --out {layout}")).ok();
        user.sh(&format!("check --offline {layout}/main.yaml")).ok();
    }
    assert!(user.read("flat/main.yaml").contains("create.yml"));
}

#[test]
fn a_type_that_the_profile_has_differently_keeps_its_members() {
    let (simple, user) = (corpus!(SIMPLE), User::new());
    let body = "
node_types:
  Cloud: {derived_from: Root, capabilities: {host: Container}}
  Bucket:
    derived_from: SoftwareComponent
    requirements: [{host: {capability: Container, node: Cloud}}]
topology_template:
  node_templates:
    cloud: {type: Cloud}
    bucket: {type: Bucket, requirements: [{host: cloud}], properties: {component_version: 2}}
    net: {type: tosca.nodes.network.Network}
    disk: {type: tosca.nodes.Storage.BlockStorage, properties: {name: data}}
    server:
      type: Compute
      capabilities: {endpoint: {properties: {secure: true}}}
      requirements:
      - local_storage: {node: disk, relationship: {type: AttachesTo, properties: {location: /data}}}
    dbms: {type: DBMS, requirements: [{host: server}]}
    db: {type: Database, properties: {name: shop}, requirements: [{host: dbms}]}
";
    user.write("old/main.yaml", super::older(body));
    let mut total = Tally::default();
    tally(user.path("old").to_str().unwrap(), None, &simple, &mut total);
    assert_eq!((total.sound, total.by_hand, total.silent), (1, Vec::new(), Vec::new()));
}
