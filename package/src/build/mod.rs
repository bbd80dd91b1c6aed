//! From sources to releases: check, gather, split if mixed, and write each manifest.

pub mod packable;
mod readme;

use std::collections::BTreeSet;
use std::sync::Arc;

use tosca::bind::{Bindings, Locations, as_bundle, implemented_contract};
use tosca::gather::{Scope, Snapshot, gather};
use tosca::program::TryResolver;
use tosca::split::{self, Names};
use tosca::{Files, LoadOptions, Origin, Program, Report, Unavailable, Unit};

use crate::archive::Listing;
use crate::meta::{self, Contents, Meta, Packaging};
use crate::{
    Digest, FileRecord, Limits, Manifest, PackageKind, PackageName, Processor, Refusal, Release,
    ReleaseId, Version, describe,
};

/// A resolver that answers with releases, and knows their bundles.
pub trait Dependencies<E>: TryResolver<E> {
    /// With no `processor`, the bundles are those of any.
    fn bundles(
        &self,
        contracts: &[ReleaseId],
        processor: Option<&Processor>,
    ) -> Result<Vec<Arc<Unit>>, E>;
}

#[derive(Clone, Debug)]
pub struct BuildOptions {
    pub name: Option<PackageName>,
    pub version: Option<Version>,
    /// For sources that give no version at all, where the release is never published.
    pub fallback_version: Option<Version>,
    pub processor: Option<Processor>,
    pub bundle_version: Option<Version>,
    pub scope: Scope,
    pub strict: bool,
    pub limits: Limits,
}

#[derive(Default)]
pub struct Built {
    /// A contract comes before its bundle.
    pub releases: Vec<Arc<Release>>,
    pub warnings: Report,
    /// The paths and URLs of the files that were copied in from outside the package's folder.
    pub embedded: BTreeSet<String>,
}

/// Loads `unit`, with its ancestors' bundles if an implementation may name one of their artifacts.
pub fn load<E>(
    unit: &Arc<Unit>,
    processor: Option<&Processor>,
    dependencies: &dyn Dependencies<E>,
    limits: &Limits,
) -> Result<Program, E> {
    let options = load_options(processor, limits);
    let program = Program::try_load(unit, &[], dependencies, &options)?;
    let entry = program.document(program.root());
    let declared = describe::declared_processor(entry).ok().flatten();
    let processor = declared.as_ref().or(processor);
    // A profile may learn its processor only when it is published.
    if processor.map_or(describe::declared_profile(entry).is_none(), Processor::is_portable) {
        return Ok(program);
    }
    let locations = Locations::new(&program, &Bindings::of(&program));
    let names_unknown_artifact = program.files_of(program.root_unit()).any(|file| {
        let mut bare = locations
            .in_file(file)
            .into_iter()
            .filter(|location| location.is_bare && location.is_local());
        bare.any(|location| locations.find(file, location.name).is_none())
    });
    if !names_unknown_artifact {
        return Ok(program);
    }
    let contracts: Vec<ReleaseId> =
        program.units().skip(1).filter_map(|unit| ReleaseId::of_unit(program.unit(unit))).collect();
    let own_name = program.unit_name(program.root_unit());
    let mut bundles = dependencies.bundles(&contracts, processor)?;
    // A bundle cannot use the artifacts of an earlier version of itself.
    bundles.retain(|bundle| {
        ReleaseId::of_unit(bundle).is_none_or(|id| Some(&*id.name) != own_name.split(':').next())
    });
    Program::try_load(unit, &bundles, dependencies, &options)
}

pub fn load_options(processor: Option<&Processor>, limits: &Limits) -> LoadOptions {
    LoadOptions { limits: limits.language, processor: processor.map(ToString::to_string) }
}

/// A large program is gathered on a second thread while it is checked. A small one gives no snapshot.
fn check_and_gather(program: &Program, scope: Scope) -> (Report, Option<Result<Snapshot, Report>>) {
    const WORTH_A_THREAD: usize = 100;
    if program.definition_count() < WORTH_A_THREAD {
        return (describe::check(program), None);
    }
    let mut snapshot = None;
    let report = rayon::in_place_scope(|threads| {
        threads.spawn(|_| snapshot = Some(gather(program, scope)));
        describe::check(program)
    });
    (report, snapshot)
}

/// What the sources say of their files. A file that is packed by itself has no say.
pub fn packaging(sources: &Unit, scope: Scope) -> Packaging<'_> {
    match scope {
        Scope::Folder => Packaging::of(&*sources.files, &sources.entry).labelled(&sources.label),
        Scope::Named => Packaging::none(&*sources.files),
    }
}

pub fn build<E: From<Report> + From<Refusal>>(
    sources: &Arc<Unit>,
    options: &BuildOptions,
    dependencies: &dyn Dependencies<E>,
) -> Result<Built, E> {
    let load =
        |unit: &Arc<Unit>| load(unit, options.processor.as_ref(), dependencies, &options.limits);
    let original = load(sources)?;
    let (mut warnings, snapshot) = check_and_gather(&original, options.scope);
    let packaging = packaging(sources, options.scope);
    warnings.extend(packaging.verify());
    if options.strict {
        warnings.make_strict();
    }
    if warnings.has_errors() {
        return Err(warnings.into());
    }
    describe::check_content(&original)?;
    let id = identity(&original, options)?;
    let mut snapshot = snapshot.unwrap_or_else(|| gather(&original, options.scope))?;
    if options.scope == Scope::Named {
        readme::add_linked_files(&mut snapshot.files, &*sources.files).map_err(|error| {
            let message = format!("cannot pack a file that the README links to: {error}");
            Refusal::new(message, "make it readable, or list it in a `.toscapkgignore`")
        })?;
    }
    packaging.add_listed(&mut snapshot.files, |path| sources.files.list(path))?;
    let embedded = snapshot.embedded.clone();
    // The settings stay out, or a new `bundle-version` would change the contract.
    snapshot.files.0.retain(|path, _| {
        ![Manifest::PATH, Manifest::SIGNATURE_PATH].contains(&path.as_str())
            && !path.eq_ignore_ascii_case("toscapkg.toml")
    });
    let mut gathered = snapshot.unit(Origin::Sources, &sources.label, &sources.entry);
    gathered.others = sources.others.clone();
    let program = load(&Arc::new(gathered))?;
    let (entry, dialect) = (&*sources.entry, program.document(program.root()).dialect);
    let contents = Contents { entry, dialect, ..Contents::default() };
    warnings.extend(packaging.install(&mut snapshot.files, &contents));
    let declared = describe::declared_processor(program.document(program.root()))?;
    let releases = match describe::kind(&program) {
        PackageKind::Contract if split::is_mixed(&program) => split_releases(
            &program,
            &snapshot,
            &id,
            &bundle_processor(&id, declared, options)?,
            options,
            dependencies,
        )?,
        PackageKind::Bundle if implemented_contract(program.document(program.root())).is_some() => {
            let processor = bundle_processor(&id, declared, options)?;
            snapshot.documents.remove(entry);
            snapshot.files.write(entry, as_bundle(&program, &id.to_string(), &processor));
            packaging.install(&mut snapshot.files, &contents);
            let unit = Arc::new(snapshot.unit(Origin::Sources, &sources.label, entry));
            let program = self::load(&unit, Some(&processor), dependencies, &options.limits)?;
            vec![release(id, Some(processor), snapshot, &program, &options.limits)?]
        }
        PackageKind::Bundle => vec![release(id, declared, snapshot, &program, &options.limits)?],
        _ => vec![release(id, None, snapshot, &program, &options.limits)?],
    };
    Ok(Built { releases, warnings, embedded })
}

fn identity(program: &Program, options: &BuildOptions) -> Result<ReleaseId, Refusal> {
    fn settle<
        T: std::str::FromStr<Err = crate::InvalidName> + PartialEq + Clone + std::fmt::Display,
    >(
        declared: Option<&str>,
        given: Option<&T>,
        flag: &str,
    ) -> Result<Option<T>, Refusal> {
        let declared = declared
            .map(str::parse::<T>)
            .transpose()
            .map_err(|error| Refusal::new(error.to_string(), "correct `profile:`"))?;
        match (declared, given) {
            (Some(declared), Some(given)) if declared != *given => Err(Refusal::new(
                format!("the profile declares `{declared}`, and `--{flag}` says `{given}`"),
                format!("change `profile:` in the file, and drop `--{flag}`"),
            )),
            (declared, given) => Ok(declared.or(given.cloned())),
        }
    }
    let entry = program.document(program.root());
    let declared = describe::declared_profile(entry);
    let (name, version) = declared
        .and_then(|both| both.split_once(':'))
        .map_or((declared, None), |(name, version)| (Some(name), Some(version)));
    let of_metadata = || {
        entry
            .metadata("template_version")
            .or(entry.yaml.root.get("template_version"))?
            .text()?
            .parse()
            .ok()
    };
    let usual = usual_bundle_id(entry, options)?;
    let version = settle(version, options.version.as_ref(), "version")?
        .or_else(of_metadata)
        .or(usual.as_ref().map(|usual| usual.version.clone()))
        .or(options.fallback_version.clone());
    let name = settle(name, options.name.as_ref(), "name")?;
    let (lacks, flags) = match (name.or(usual.map(|usual| usual.name)), version) {
        (Some(name), Some(version)) => return Ok(ReleaseId { name, version }),
        (Some(_), None) => ("version", "`--version`"),
        (None, Some(_)) => ("name", "`--name`"),
        (None, None) => ("name or version", "`--name` and `--version`"),
    };
    let noun = match describe::kind(program) {
        PackageKind::Contract | PackageKind::Bundle => "profile",
        PackageKind::Library => "library",
        PackageKind::Service => "service template",
    };
    Err(Refusal::new(
        format!("this {noun} has no {lacks}"),
        format!("pass {flags}, or set the same in a `toscapkg.toml` beside it"),
    ))
}

/// An implementing file need not name itself. It is then called as a bundle split from its contract is.
fn usual_bundle_id(
    entry: &tosca::Document,
    options: &BuildOptions,
) -> Result<Option<ReleaseId>, Refusal> {
    let contract = implemented_contract(entry).and_then(|id| id.parse::<ReleaseId>().ok());
    let Some(contract) = contract else { return Ok(None) };
    let Some(processor) = describe::declared_processor(entry)?.or(options.processor.clone()) else {
        let message =
            format!("this file implements {contract}, and nothing says for which processor");
        return Err(Refusal::new(
            message,
            "pass `--processor NAME`, such as `--processor ubicity`",
        ));
    };
    let version = options.bundle_version.clone().unwrap_or(contract.version);
    Ok(contract.name.bundle(&processor).ok().map(|name| ReleaseId { name, version }))
}

fn bundle_processor(
    id: &ReleaseId,
    declared: Option<Processor>,
    options: &BuildOptions,
) -> Result<Processor, Refusal> {
    declared.or(options.processor.clone().filter(|processor| !processor.is_portable())).ok_or_else(
        || {
            Refusal::new(
                format!("{id} has implementations, and nothing says which processor they are for"),
                "pass `--processor NAME`, such as `--processor ubicity`, \
             to split it into a contract and a bundle",
            )
        },
    )
}

fn split_releases<E: From<Report> + From<Refusal>>(
    program: &Program,
    snapshot: &Snapshot,
    id: &ReleaseId,
    processor: &Processor,
    options: &BuildOptions,
    dependencies: &dyn Dependencies<E>,
) -> Result<Vec<Arc<Release>>, E> {
    let name = id
        .name
        .bundle(processor)
        .map_err(|error| Refusal::new(error.to_string(), "shorten the profile's name"))?;
    let bundle_id = ReleaseId {
        name,
        version: options.bundle_version.clone().unwrap_or_else(|| id.version.clone()),
    };
    let mut halves = split::split(
        program,
        &snapshot.files,
        &Names { contract: &id.to_string(), bundle: &bundle_id.to_string(), processor },
    )?;
    // What the contract's meta file lists stays with it, with the hashes of the files as they now are.
    let (entry, dialect) =
        (&*program.file(program.root()).path, program.document(program.root()).dialect);
    let packaging = Packaging::of(&snapshot.files, entry);
    packaging.add_listed(&mut halves.contract.files, |path| snapshot.files.list(path))?;
    packaging
        .install(&mut halves.contract.files, &Contents { entry, dialect, ..Contents::default() });
    let contract = release(id.clone(), None, halves.contract, program, &options.limits)?;
    let unit = Arc::new(halves.bundle.unit(
        Origin::Sources,
        &format!("{bundle_id}/"),
        &halves.bundle_entry,
    ));
    let others: Vec<Arc<Unit>> =
        program.roots()[1..].iter().map(|root| program.unit_of(*root).clone()).collect();
    let resolver = WithContract {
        id,
        contract: Arc::new(contract.unit.with_documents(halves.stand_ins)),
        others: dependencies,
    };
    let bundle_program =
        Program::try_load(&unit, &others, &resolver, &load_options(None, &options.limits))?;
    let report = describe::check(&bundle_program);
    if report.has_errors() {
        return Err(report.into());
    }
    let bundle = release(
        bundle_id,
        Some(processor.clone()),
        halves.bundle,
        &bundle_program,
        &options.limits,
    )?;
    Ok(vec![contract, bundle])
}

/// Whether one release may hold files of these paths and sizes.
pub fn check_files(
    files: impl IntoIterator<Item = (impl AsRef<str>, u64)>,
    limits: &Limits,
) -> Result<(), Refusal> {
    let refuse = |message: String| {
        Refusal::new(message, "rename or remove files, or list them in a `.toscapkgignore`")
    };
    let mut listing = Listing::new(limits);
    // The manifest and its signature count as well.
    let signature = [Manifest::PATH, Manifest::SIGNATURE_PATH];
    for path in signature {
        listing.add(path, 0).map_err(|error| refuse(error.to_string()))?;
    }
    for (path, size) in files.into_iter().filter(|(path, _)| !signature.contains(&path.as_ref())) {
        let path = path.as_ref();
        if let Some(fault) = tosca::portable::fault(path) {
            return Err(refuse(format!("`{}` {fault}", path.escape_debug())));
        }
        listing.add(path, size).map_err(|error| refuse(error.to_string()))?;
    }
    listing.finish().map_err(|error| refuse(error.to_string()))
}

/// `program` has the snapshot's TOSCA as its root, or the profile that it was split from.
fn release(
    id: ReleaseId,
    processor: Option<Processor>,
    mut snapshot: Snapshot,
    program: &Program,
    limits: &Limits,
) -> Result<Arc<Release>, Refusal> {
    let entry = program.file(program.root()).path.clone();
    // A bundle that was split off has none yet.
    if !snapshot.files.0.contains_key(meta::PATH) {
        let meta = Meta { entry: Some(entry.clone()), ..Meta::default() };
        snapshot.files.write(meta::PATH, meta.render(program.document(program.root()).dialect));
    }
    check_files(
        snapshot.files.0.iter().map(|(path, blob)| (path, blob.bytes.len() as u64)),
        limits,
    )?;
    let record = |blob: &tosca::Blob| FileRecord {
        sha256: Digest::of(&blob.bytes),
        executable: blob.executable,
    };
    let kind = describe::kind(program);
    let manifest = Manifest {
        format: Manifest::earliest_format(kind, describe::imports_release_file(program)),
        name: id.name,
        version: id.version,
        kind,
        processor,
        entry,
        dependencies: describe::dependencies(program),
        files: snapshot.files.0.iter().map(|(path, blob)| (path.clone(), record(blob))).collect(),
    };
    let bytes = manifest.to_bytes().into();
    let unit = |origin, label: &str, entry: &str| snapshot.unit(origin, label, entry);
    Ok(Arc::new(Release::new(manifest, bytes, unit)))
}

/// Answers with the contract that was just split off, which no resolver has yet.
struct WithContract<'a, E> {
    id: &'a ReleaseId,
    contract: Arc<Unit>,
    others: &'a dyn Dependencies<E>,
}

impl<E> TryResolver<E> for WithContract<'_, E> {
    fn try_profiles(&self, names: &[&str]) -> Result<Vec<Result<Arc<Unit>, Unavailable>>, E> {
        let own = self.id.to_string();
        let mut units = Vec::new();
        for name in names {
            if *name == own {
                units.push(Ok(self.contract.clone()));
            } else {
                units.extend(self.others.try_profiles(&[name])?);
            }
        }
        Ok(units)
    }
}
