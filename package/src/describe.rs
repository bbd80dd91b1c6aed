//! What a manifest must say of some TOSCA. A build writes this, and a registry holds an upload against it.

use std::collections::BTreeMap;

use tosca::bind::{Bindings, Locations};
use tosca::model::{Import, ImportTarget, Service};
use tosca::{Code, Document, FileId, Program, Report, Severity, UnitId, keys, path};

use crate::meta::{self, Meta};
use crate::{Dependency, PackageKind, Processor, Refusal, Release, ReleaseId, Role};

pub fn kind(program: &Program) -> PackageKind {
    kind_of(program.document(program.root()))
}

/// The kind of the package whose entry is `entry`.
pub fn kind_of(entry: &Document) -> PackageKind {
    let has_topology =
        |service: &Service| !service.nodes.is_empty() || service.substitution.is_some();
    if entry.service.as_deref().is_some_and(has_topology) {
        PackageKind::Service
    } else if !entry.dialect.is_v2() {
        PackageKind::Library
    } else if entry.bindings.is_some() {
        PackageKind::Bundle
    } else if entry.template.is_some() {
        PackageKind::Service
    } else {
        PackageKind::Contract
    }
}

/// `NAME` or `NAME:VERSION`. In a 1.x file, `profile` is some vendor's key.
pub fn declared_profile(entry: &Document) -> Option<&str> {
    entry.profile.as_deref().filter(|_| entry.dialect.is_v2())
}

/// The processor that the entry's metadata names.
pub fn declared_processor(entry: &Document) -> Result<Option<Processor>, Refusal> {
    let Some(name) = entry.metadata(keys::PROCESSOR).and_then(|name| name.text()) else {
        return Ok(None);
    };
    let hint = format!("correct `{}` in the metadata", keys::PROCESSOR);
    match name.parse::<Processor>() {
        Ok(processor) if processor.is_portable() => {
            Err(Refusal::new("`portable` is reserved: it has no implementations", hint))
        }
        Ok(processor) => Ok(Some(processor)),
        Err(error) => Err(Refusal::new(error.to_string(), hint)),
    }
}

/// The root unit's imports that lead to another unit, each with the file there.
fn outside_imports(program: &Program) -> impl Iterator<Item = (&Import, FileId)> {
    program.files_of(program.root_unit()).flat_map(move |file| {
        let imports = program.document(file).imports.iter().zip(&program.file(file).imports);
        let found = imports.filter_map(|(import, imported)| Some((import, imported.file()?)));
        found.filter(|(_, target)| program.file(*target).unit != program.root_unit())
    })
}

/// Whether an import names a file of another release, and not a profile.
pub fn imports_release_file(program: &Program) -> bool {
    outside_imports(program).any(|(import, _)| matches!(import.target, ImportTarget::File { .. }))
}

pub fn dependencies(program: &Program) -> Vec<Dependency> {
    let mut found: BTreeMap<ReleaseId, (Role, bool)> = BTreeMap::new();
    let mut add = |unit: UnitId, role: Role, pinned: bool| {
        if let Some(id) =
            ReleaseId::of_unit(program.unit(unit)).filter(|_| unit != program.root_unit())
        {
            let known = found.entry(id).or_insert((role, pinned));
            *known = (known.0.max(role), known.1 || pinned);
        }
    };
    for (import, target) in outside_imports(program) {
        let is_pinned =
            matches!(&import.target, ImportTarget::Profile(name) if !name.contains(':'));
        add(program.file(target).unit, Role::Imports, is_pinned);
    }
    if kind(program) == PackageKind::Bundle {
        let bindings = Bindings::of(program);
        let locations = Locations::new(program, &bindings);
        for binding in bindings.all.iter().filter(|binding| binding.file == program.root()) {
            add(program.home(binding.definition), Role::Implements, false);
            let artifacts = binding
                .bare_names()
                .filter_map(|name| locations.artifact(binding.definition, name));
            for (file, _) in
                artifacts.filter(|(file, _)| program.document(*file).bindings.is_some())
            {
                add(program.file(file).unit, Role::Requires, false);
            }
        }
    }
    found
        .into_iter()
        .map(|(id, (role, pinned))| Dependency { name: id.name, version: id.version, role, pinned })
        .collect()
}

/// The checker's report, as it counts for a release.
pub fn check(program: &Program) -> Report {
    let mut report = tosca::check::check(program);
    require_artifacts(program, &mut report);
    report
}

/// A 2.0 package must hold every file that it names.
pub fn require_artifacts(program: &Program, report: &mut Report) {
    if !program.document(program.root()).dialect.is_v2() {
        return;
    }
    let is_service = kind(program) == PackageKind::Service;
    for each in
        report.diagnostics.iter_mut().filter(|each| each.fault.code == Code::MissingArtifact)
    {
        let written = each.document.yaml.text.get(each.fault.span.range()).unwrap_or_default();
        if !is_service || !may_be_image(written) {
            each.severity = Severity::Error;
            if let Some(help) = each.fault.help.as_mut().filter(|_| each.fault.fix.is_none()) {
                *help += "; add it, or give the artifact a `repository`";
            }
        }
    }
}

/// A service's artifact may be a name such as `nginx:1.25` or `ubuntu-24.04`, which is no file.
fn may_be_image(location: &str) -> bool {
    location.contains([':', '@']) || !path::extension(location).starts_with(char::is_alphabetic)
}

/// What keeps checked TOSCA from being a release at all.
pub fn check_content(program: &Program) -> Result<(), Refusal> {
    let entry = program.document(program.root());
    if kind(program) == PackageKind::Service && declared_profile(entry).is_some() {
        return Err(Refusal::new(
            "this file is both a profile and a service template",
            "move the template to a file of its own, which imports the profile",
        ));
    }
    let is_service = |(import, target): &(&Import, FileId)| {
        matches!(import.target, ImportTarget::Profile(_))
            && kind_of(program.document(*target)) == PackageKind::Service
    };
    if let Some((import, _)) = outside_imports(program).find(is_service) {
        return Err(Refusal::new(
            format!("{} is a service, and is imported as a profile", import.location()),
            "import the profile that defines its types",
        ));
    }
    if entry.bindings.as_ref().is_some_and(Vec::is_empty) {
        return Err(Refusal::new(
            "this bundle binds nothing",
            "add a binding under `implementations`",
        ));
    }
    let imports_bundle =
        program.files_of(program.root_unit()).flat_map(|file| &program.file(file).imports);
    match imports_bundle
        .filter_map(|imported| imported.file())
        .find(|file| program.document(*file).bindings.is_some())
    {
        Some(file) => {
            let message = format!(
                "{} is a bundle, and is imported",
                program.unit_name(program.file(file).unit)
            );
            Err(Refusal::new(message, "import its contract: `--processor` chooses the bundle"))
        }
        None => Ok(()),
    }
}

/// Whether the manifest of `release`, which is the root of `program`, tells the truth.
pub fn check_manifest(release: &Release, program: &Program) -> Result<(), Refusal> {
    check_content(program)?;
    let (manifest, entry) = (&release.manifest, program.document(program.root()));
    let declared = declared_profile(entry);
    let processor =
        if manifest.kind == PackageKind::Bundle { declared_processor(entry)? } else { None };
    let metas: Vec<&String> = manifest.files.keys().filter(|path| meta::is_meta(path)).collect();
    let meta_entry = release
        .unit
        .files
        .read(meta::PATH)
        .ok()
        .filter(|_| metas.len() == 1)
        .and_then(|bytes| Meta::parse(&bytes).entry);
    // Format 1 held a 1.x template as a library.
    let is_older_service =
        (manifest.format, manifest.kind) == (1, PackageKind::Library) && !entry.dialect.is_v2();
    let untrue = if manifest.kind != kind(program) && !is_older_service {
        format!("its entry file is a {}, not a {}", kind(program), manifest.kind)
    } else if declared
        .is_some_and(|name| name != &*manifest.name && name != manifest.id().to_string())
    {
        format!("its entry file declares `{}`", declared.unwrap_or_default())
    } else if manifest.kind == PackageKind::Contract && tosca::split::is_mixed(program) {
        "a contract holds no implementation, and this one does".to_owned()
    } else if tosca::bind::implemented_contract(entry).is_some() {
        "a bundle binds no signature by position, and its entry is an implementing file".to_owned()
    } else if manifest.processor != processor {
        "its entry file names another processor".to_owned()
    } else if manifest.dependencies != dependencies(program) {
        "its files have other dependencies".to_owned()
    } else if meta_entry.as_ref() != Some(&manifest.entry) {
        format!("it needs one `{}`, which names `{}`", meta::PATH, manifest.entry)
    } else {
        return Ok(());
    };
    Err(Refusal::new(
        format!("the manifest of {} does not match the package: {untrue}", manifest.id()),
        "make it with `toscapkg build`",
    ))
}
