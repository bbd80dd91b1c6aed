//! What a manifest must say of some TOSCA. A build writes this, and a registry holds an upload against it.

use std::collections::BTreeMap;

use tosca::bind::{Bindings, Locations};
use tosca::model::ImportTarget;
use tosca::{Code, Program, Report, UnitId, keys};

use crate::meta::{self, Meta};
use crate::{Dependency, PackageKind, Processor, Refusal, Release, ReleaseId, Role};

pub fn kind(program: &Program) -> PackageKind {
    let entry = program.document(program.root());
    match (entry.dialect.is_v2(), entry.bindings.is_some()) {
        (false, _) => PackageKind::Library,
        (true, true) => PackageKind::Bundle,
        (true, false) => PackageKind::Contract,
    }
}

/// The processor that the entry's metadata names.
pub fn declared_processor(entry: &tosca::Document) -> Result<Option<Processor>, Refusal> {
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
    for file in program.files_of(program.root_unit()) {
        for (import, imported) in
            program.document(file).imports.iter().zip(&program.file(file).imports)
        {
            if let (ImportTarget::Profile(name), Some(target)) = (&import.target, imported.file()) {
                add(program.file(target).unit, Role::Imports, !name.contains(':'));
            }
        }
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

/// The checker's report, as it counts for a release: a 2.0 package must hold every file that it names.
pub fn check(program: &Program) -> Report {
    let mut report = tosca::check::check(program);
    if kind(program) != PackageKind::Library {
        report.deny(|code| code == Code::MissingArtifact);
    }
    report
}

/// What keeps checked TOSCA from being a release at all.
pub fn check_content(program: &Program) -> Result<(), Refusal> {
    let entry = program.document(program.root());
    if kind(program) != PackageKind::Library && entry.template.is_some() {
        return Err(Refusal::new(
            "this is a service template, not a profile",
            "`toscapkg link` makes it ready to deploy",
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
    let declared = entry.profile.as_deref().filter(|_| entry.dialect.is_v2());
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
    let untrue = if manifest.kind != kind(program) {
        format!("its entry file is a {}, not a {}", kind(program), manifest.kind)
    } else if declared
        .is_some_and(|name| name != &*manifest.name && name != manifest.id().to_string())
    {
        format!("its entry file declares `{}`", declared.unwrap_or_default())
    } else if manifest.kind == PackageKind::Contract && tosca::split::is_mixed(program) {
        "a contract holds no implementation, and this one does".to_owned()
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
