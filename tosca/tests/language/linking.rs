//! A case in `links/` is `main.yaml`, with more files after lines `#--- PATH`. Those of a release are at
//! `NAME:VERSION/PATH`. It is linked for [`PROCESSOR`], with each of the bundles that are for that.

use std::collections::BTreeMap;
use std::sync::Arc;

use tosca::bind::{Bindings, SiteNames};
use tosca::link::{BoundElsewhere, Choice, Linker, Request};
use tosca::{LoadOptions, MemoryFiles, Origin, Program, Report, Unit, keys, path};

use crate::snapshots::assert_snapshot;
use crate::support::{Profiles, cases};

pub const PROCESSOR: &str = "acme";

pub fn files(case: &str) -> MemoryFiles {
    let case = format!("\n#--- main.yaml\n{}", case.trim_end_matches('\n'));
    let file = |section: &str| {
        let (path, text) = section.split_once('\n').unwrap_or((section, ""));
        (path.to_owned(), if text.is_empty() { String::new() } else { format!("{text}\n") })
    };
    case.split("\n#--- ").skip(1).map(file).collect()
}

/// Each path, and the text of each YAML file.
pub fn listing(folder: &str, files: &MemoryFiles) -> String {
    let file = |(path, blob): (&String, &tosca::Blob)| {
        let text = if path::is_yaml(path) { str::from_utf8(&blob.bytes).unwrap() } else { "" };
        format!("#--- {folder}/{path}\n{text}")
    };
    files.0.iter().map(file).collect()
}

/// A release if `id` is `NAME:VERSION`, and sources if it is empty.
pub fn unit(id: &str, entry: &str, files: MemoryFiles) -> Arc<Unit> {
    let (origin, label) =
        id.split_once(':').map_or((Origin::Sources, String::new()), |(name, version)| {
            (Origin::Release { name: name.into(), version: version.into() }, format!("{id}/"))
        });
    Arc::new(Unit::new(origin, label, entry, Arc::new(files)))
}

pub fn load(
    root: &Arc<Unit>,
    bundles: &[Arc<Unit>],
    releases: BTreeMap<String, Arc<Unit>>,
) -> Program {
    let options = LoadOptions { processor: Some(PROCESSOR.into()), ..LoadOptions::default() };
    Program::load(root, bundles, &Profiles(releases), &options)
}

/// What a registry would say, if the contracts' owners had published all of the program's bundles.
pub fn request(program: &Program) -> Request {
    let mut request = Request { processor: Some(PROCESSOR.into()), ..Request::default() };
    let mut names = SiteNames::new(program);
    for binding in Bindings::of(program).all {
        let (bundle, contract) =
            (program.file(binding.file).unit, program.home(binding.definition));
        let declared = program.document(binding.file).metadata(keys::PROCESSOR);
        let choice = Choice { bundle, contract };
        match declared.and_then(|node| node.text()).filter(|own| *own != PROCESSOR) {
            None if request.choices.contains(&choice) => {}
            None => request.choices.push(choice),
            Some(other) => {
                let site = names.site(binding.definition, binding.member);
                let processors = vec![other.to_owned()];
                let entry = |site| BoundElsewhere { contract, site, processors, required: true };
                request.elsewhere.extend(site.map(entry));
            }
        }
    }
    request
}

/// The `tree` and `flat` layouts, each with what `check` says of it.
pub fn layouts(linker: &Linker) -> Result<[(MemoryFiles, Report); 2], Report> {
    Ok([linker.tree()?, linker.flat()?].map(|linked| {
        let program = load(&unit("", &linked.entry, linked.files.clone()), &[], BTreeMap::new());
        (linked.files, tosca::check::check(&program))
    }))
}

/// The warnings, and then the layouts.
pub fn link(case: &str) -> Result<String, Report> {
    let mut packages = BTreeMap::<String, MemoryFiles>::new();
    for (path, blob) in files(case).0 {
        let release = path.split_once('/').filter(|(id, _)| id.contains(':'));
        let (id, path) = release.unwrap_or(("", &path));
        packages.entry(id.to_owned()).or_default().0.insert(path.to_owned(), blob);
    }
    let units = packages.into_iter().map(|(id, files)| (id.clone(), unit(&id, "main.yaml", files)));
    let units: BTreeMap<_, _> = units.collect();
    let is_bundle = |unit: &&Arc<Unit>| {
        unit.document(&unit.entry, &Default::default()).is_ok_and(|entry| entry.bindings.is_some())
    };
    let bundles = Vec::from_iter(units.values().filter(is_bundle).cloned());
    let program = load(&units[""], &bundles, units.clone());
    let request = request(&program);
    let linker = Linker::new(tosca::check::validate(&program)?.0, &request);
    let report = linker.report();
    if report.has_errors() {
        return Err(report);
    }
    let layouts = ["tree", "flat"].into_iter().zip(layouts(&linker)?);
    let layouts =
        layouts.map(|(name, (files, report))| format!("{}{report:?}", listing(name, &files)));
    Ok(format!("{report:?}{}", String::from_iter(layouts)))
}

#[test]
fn links_read_as_recorded() {
    for (name, case) in cases("links") {
        let output = link(&case).unwrap_or_else(|report| format!("{report:?}"));
        assert_snapshot(&format!("link_{name}"), &output);
    }
}
