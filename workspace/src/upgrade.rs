//! Upgrades all that is at a path to TOSCA 2.0, as the files of a new folder.

use std::collections::BTreeSet;
use std::collections::btree_map::Entry;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use package::build::packable;
use package::meta::{self, Contents, Packaging};
use package::{Limits, Manifest, archive};
use tosca::bind::{Bindings, Locations};
use tosca::gather::Scope;
pub use tosca::upgrade::Finding;
use tosca::upgrade::{Input, SIMPLE_PROFILE, common_folder};
use tosca::{Blob, Code, Dialect, MemoryFiles, Program, Severity, Unit, path};

use crate::sources::package_path;
use crate::{Error, IoContext, Result, Source, Target, Together, Workspace};

/// Each path is one in the new folder.
#[derive(Default)]
pub struct Upgrade {
    pub files: MemoryFiles,
    /// The TOSCA files that changed or are new. The rest are copies.
    pub rewritten: Vec<String>,
    /// The files from which a check reaches all the others, and each service template.
    pub entries: Vec<String>,
    /// The files whose originals only their owner may read.
    pub private: Vec<String>,
    pub hand_work: Vec<Finding>,
    pub notes: Vec<Finding>,
    pub imports_simple_profile: bool,
}

/// A loaded file, with the package that it is in.
struct Loaded<'w> {
    source: &'w Source,
    /// Of the package, among the originals.
    folder: String,
    program: Program,
}

impl Loaded<'_> {
    fn place(&self, file: &str) -> String {
        path::join(&format!("{}/", self.folder), file)
    }

    fn places(&self) -> impl Iterator<Item = String> {
        let own = self.program.files_of(self.program.root_unit());
        own.map(|file| self.place(&self.program.file(file).path))
    }
}

/// A canonical path, spelled from the root of its disk so that no import climbs out of it.
fn from_root(canonical: &Path) -> Result<String> {
    let root = canonical.ancestors().last().unwrap_or(canonical);
    package_path(root, canonical)
        .ok_or_else(|| Error::usage(format!("`{}` is not named in UTF-8", canonical.display())))
}

impl Workspace {
    /// `given` is the one path that the workspace was opened on. Nothing in `out` is read.
    pub fn upgrade(&self, given: &Path, out: &Path) -> Result<Upgrade> {
        let out = fs::canonicalize(out).ok();
        let (mut originals, top) = self.originals(given, out.as_deref())?;
        let loaded = self.load_everything(given, out.as_deref(), &originals)?;
        for each in &loaded {
            add_named_files(each, &mut originals)?;
            let source = &each.source;
            let has_settings = source.unit.files.locate("toscapkg.toml").is_some();
            if source.is_service() && source.settings.name.is_some() && !has_settings {
                self.sources.reporter.warning(
                    "a service template has no `profile:`, so give `--name` and `--version` to `publish`",
                );
            }
        }
        let inputs = loaded.iter().map(|each| {
            let Loaded { source, folder, program } = each;
            let is_entry = program.unit(program.root_unit()).entry == source.unit.entry;
            let version = source.version().map(|version| format!(":{version}")).unwrap_or_default();
            let profile = source.name().filter(|_| is_entry).map(|name| format!("{name}{version}"));
            Input { program, folder: folder.clone(), profile }
        });
        let upgraded = tosca::upgrade::upgrade(&inputs.collect::<Vec<_>>());
        let mut files = originals;
        upgraded.files.iter().for_each(|(path, text)| files.write(path, text.clone()));
        let mut notes = upgraded.notes;
        for each in
            loaded.iter().filter(|it| upgraded.files.contains_key(&it.place(&it.source.unit.entry)))
        {
            if each.program.unit(each.program.root_unit()).entry == each.source.unit.entry {
                notes.extend(repackage(each, &mut files));
            }
        }
        let has_template = |each: &Loaded| {
            let own = each.program.files_of(each.program.root_unit());
            let starts = own.filter(|file| {
                each.program.roots().contains(file)
                    || each.program.document(*file).template.is_some()
            });
            starts.map(|file| each.place(&each.program.file(file).path)).collect::<Vec<_>>()
        };
        let entries: BTreeSet<String> = loaded.iter().flat_map(has_template).collect();
        // An import may lead above the path that was given.
        let all: Vec<String> = files.0.keys().cloned().chain([format!("{top}/-")]).collect();
        let root = common_folder(&all);
        let inside = |path: &str| path[root.len()..].trim_start_matches('/').to_owned();
        let moved = |all: Vec<Finding>| {
            all.into_iter().map(|each| Finding { file: inside(&each.file), ..each }).collect()
        };
        let is_private = |path: &&String| {
            let metadata = fs::metadata(Path::new("/").join(path)).ok().filter(|_| !top.is_empty());
            metadata.is_some_and(|metadata| mode(&metadata) & 0o044 == 0)
        };
        Ok(Upgrade {
            private: files.0.keys().filter(is_private).map(|path| inside(path)).collect(),
            files: MemoryFiles(
                files.0.into_iter().map(|(path, blob)| (inside(&path), blob)).collect(),
            ),
            rewritten: upgraded.files.keys().map(|path| inside(path)).collect(),
            entries: entries.iter().map(|path| inside(path)).collect(),
            hand_work: moved(upgraded.hand_work),
            notes: moved(notes),
            imports_simple_profile: upgraded.imports_simple_profile,
        })
    }

    /// The files of the folder or archive that `given` is or stands for, and the folder that holds them.
    fn originals(&self, given: &Path, out: Option<&Path>) -> Result<(MemoryFiles, String)> {
        let (canonical, limits) =
            (fs::canonicalize(given).cannot("open", given)?, &self.sources.limits);
        let first = self.sources.subjects().first();
        let folder = match first.map(|source| (source.folder.clone(), source.scope)) {
            _ if canonical.is_dir() => canonical,
            Some((Some(folder), Scope::Folder)) => folder,
            Some((Some(_), _)) => {
                let parent = given.parent().filter(|parent| !parent.as_os_str().is_empty());
                let parent =
                    fs::canonicalize(parent.unwrap_or(Path::new("."))).cannot("open", given)?;
                return Ok((MemoryFiles::default(), from_root(&parent)?));
            }
            _ => {
                let bytes = fs::read(given).cannot("read", given)?;
                let files = archive::unpack(&bytes.into(), limits)?;
                return Ok((files, String::new()));
            }
        };
        if out == Some(&folder) {
            let message =
                format!("`--out` is the folder of `{}`, which is never changed", given.display());
            return Err(Error::usage(message).hint("name a new folder"));
        }
        Ok((self.read_folder(&folder, out, limits)?, from_root(&folder)?))
    }

    /// Ignore files do not count here: they keep files out of a release, and this is no release.
    fn read_folder(&self, root: &Path, out: Option<&Path>, limits: &Limits) -> Result<MemoryFiles> {
        let out = out.map(Path::to_owned);
        let is_wanted = move |entry: &ignore::DirEntry| {
            !packable::is_tooling(&entry.file_name().to_string_lossy())
                && Some(entry.path()) != out.as_deref()
        };
        let (mut files, mut size) = (MemoryFiles::default(), 0);
        for entry in
            ignore::WalkBuilder::new(root).standard_filters(false).filter_entry(is_wanted).build()
        {
            let entry = entry.map_err(|error| Error::environment(error.to_string()))?;
            if entry.file_type().is_some_and(|kind| kind.is_dir()) {
                continue;
            }
            let file = entry.path();
            let real = fs::canonicalize(file).ok().filter(|real| real.starts_with(root));
            let Some(metadata) =
                real.and_then(|real| fs::metadata(real).ok()).filter(fs::Metadata::is_file)
            else {
                let message =
                    format!("`{}` is not copied: it is no file of this folder", file.display());
                self.sources.reporter.warning(&message);
                continue;
            };
            size += metadata.len();
            limits.check_contents(files.0.len() + 1, size)?;
            let bytes = fs::read(file).cannot("read", file)?.into();
            files
                .0
                .insert(from_root(file)?, Blob { bytes, executable: mode(&metadata) & 0o100 != 0 });
        }
        Ok(files)
    }

    /// Each package, and then each TOSCA file that none of them imports.
    fn load_everything(
        &self,
        given: &Path,
        out: Option<&Path>,
        originals: &MemoryFiles,
    ) -> Result<Vec<Loaded<'_>>> {
        let mut loaded = Vec::new();
        for source in self.sources.subjects() {
            source.check_settings()?;
            let folder = match &source.folder {
                Some(folder)
                    if out.is_some_and(|out| {
                        folder.starts_with(out) && !given_is_within(given, out)
                    }) =>
                {
                    continue;
                }
                Some(folder) => from_root(folder)?,
                None if given.is_dir() => {
                    let message = format!("`{}` holds only archives", given.display());
                    return Err(Error::usage(message).hint("name one of them"));
                }
                None => folder_in_archive(source, originals),
            };
            loaded.push(Loaded { source, folder, program: self.load(&source.unit)? });
        }
        let packages = loaded.len();
        let mut reached: BTreeSet<String> = loaded.iter().flat_map(Loaded::places).collect();
        for (file, blob) in originals.0.iter().filter(|(file, _)| path::is_yaml(file)) {
            if reached.contains(file)
                || !tosca::yaml::decode(&blob.bytes).0.contains("tosca_definitions_version")
            {
                continue;
            }
            let holds =
                |each: &&Loaded| path::folders_above(file).any(|above| above == each.folder);
            let nearest = loaded[..packages].iter().filter(holds).max_by_key(|it| it.folder.len());
            let Some(Loaded { source, folder, .. }) = nearest.or(loaded.first()) else {
                continue;
            };
            let entry = path::relative(&format!("{folder}/-"), file);
            let document = source.unit.document(&entry, &self.sources.limits.language);
            let Some(document) = document.ok().filter(|it| it.is_tosca) else { continue };
            // A template in a Winery repository uses its types without importing them.
            let unit: Unit = match source.has_generated_entry() && document.template.is_some() {
                true => source.unit.with_others(vec![entry]),
                false => source.unit.with_entry(entry),
            };
            let each =
                Loaded { source, folder: folder.clone(), program: self.load(&Arc::new(unit))? };
            reached.extend(each.places());
            loaded.push(each);
        }
        Ok(loaded)
    }

    /// Whether an import of the Simple Profile can be answered.
    pub fn has_simple_profile(&self) -> bool {
        SIMPLE_PROFILE.parse().is_ok_and(|query| self.unit(&Target::Published(query)).is_ok())
    }

    /// What `check --strict` refuses in the subjects, apart from a Simple Profile that is not at hand.
    pub fn strict_errors(&self) -> Result<Vec<Finding>> {
        let mut errors = BTreeSet::new();
        let Together { checked, alone } =
            self.check_together(&Vec::from_iter(self.sources.subjects()))?;
        let alone = alone.iter().map(|source| {
            let check = if source.name().is_some() {
                package::describe::check
            } else {
                tosca::check::check
            };
            self.load(&source.unit).map(|program| check(&program))
        });
        for report in checked.into_iter().map(|(_, report)| Ok(report)).chain(alone) {
            let mut report = report?;
            report.make_strict();
            for diagnostic in report.diagnostics.iter().filter(|it| it.severity == Severity::Error)
            {
                let written = diagnostic.document.yaml.text.get(diagnostic.fault.span.range());
                let is_profile = written.is_some_and(|text| text.contains(SIMPLE_PROFILE));
                if diagnostic.fault.code == Code::ImportNotFound && is_profile {
                    continue;
                }
                let record = diagnostic.record();
                let help = record.help.map(|help| format!(": {help}")).unwrap_or_default();
                let file: PathBuf = Path::new(&record.file).components().collect();
                errors.insert(Finding {
                    file: file.display().to_string(),
                    line: record.line,
                    column: record.column,
                    reason: format!("{}{help}", record.message),
                });
            }
        }
        Ok(errors.into_iter().collect())
    }
}

fn given_is_within(given: &Path, out: &Path) -> bool {
    fs::canonicalize(given).is_ok_and(|given| given.starts_with(out))
}

fn mode(metadata: &fs::Metadata) -> u32 {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::mode(metadata);
    #[cfg(not(unix))]
    return 0o644;
}

/// A unit's label ends with its folder.
fn folder_in_archive(source: &Source, files: &MemoryFiles) -> String {
    let label = source.unit.label.trim_end_matches('/');
    let endings = label.match_indices('/').map(|(at, _)| &label[at + 1..]);
    let mut folders = endings.filter(|folder| path::below(&files.0, folder).next().is_some());
    folders.next().unwrap_or_default().to_owned()
}

/// Adds what a program imports or names as an artifact, which may lie outside the folder.
fn add_named_files(loaded: &Loaded, files: &mut MemoryFiles) -> Result {
    let program = &loaded.program;
    let unit = program.unit(program.root_unit());
    let locations = &Locations::new(program, &Bindings::of(program));
    let artifacts = program.files_of(program.root_unit()).flat_map(|file| {
        let local = locations.in_file(file).into_iter().filter(|location| location.is_local());
        local.filter_map(move |location| locations.find(file, location.name))
    });
    let artifacts =
        artifacts.flat_map(|path| unit.files.list_even_ignored(&path).unwrap_or_default());
    let imported =
        program.files_of(program.root_unit()).map(|file| program.file(file).path.clone());
    for (path, executable) in
        imported.map(|it| (it, false)).chain(artifacts.map(|it| (it.path, it.executable)))
    {
        if let Entry::Vacant(place) = files.0.entry(loaded.place(&path)) {
            let unreadable =
                |error| Error::input(format!("cannot read `{}{path}`: {error}", unit.label));
            let bytes = unit.read(&path).map_err(unreadable)?;
            place.insert(Blob { bytes, executable });
        }
    }
    Ok(())
}

/// Brings a package's `TOSCA.meta` and its hashes up to date, and drops a signature that no longer holds.
fn repackage(loaded: &Loaded, files: &mut MemoryFiles) -> Vec<Finding> {
    let (unit, folder) = (&loaded.source.unit, &loaded.folder);
    if loaded.source.scope != Scope::Folder {
        return Vec::new();
    }
    let inside = |path: &str| path[folder.len()..].trim_start_matches('/').to_owned();
    let own = path::below(&files.0, folder).map(|(path, blob)| (inside(path), blob.clone()));
    let mut own = MemoryFiles(own.collect());
    let old_meta = own.0.keys().find(|path| meta::is_meta(path)).cloned();
    if old_meta.is_none() && !loaded.source.has_generated_entry() {
        return Vec::new();
    }
    own.0.keys().for_each(|path| drop(files.0.remove(&loaded.place(path))));
    own.0.retain(|path, _| ![Manifest::PATH, Manifest::SIGNATURE_PATH].contains(&path.as_str()));
    let contents = Contents {
        entry: &unit.entry,
        dialect: Dialect::V2_0,
        renew_versions: true,
        ..Contents::default()
    };
    let report = Packaging::of(&*unit.files, &unit.entry).install(&mut own, &contents);
    if let Some(place) = old_meta {
        let meta = own.0.remove(meta::PATH);
        own.0.extend(meta.map(|blob| (place, blob)));
    }
    files.0.extend(own.0.into_iter().map(|(path, blob)| (loaded.place(&path), blob)));
    let note = |diagnostic: &tosca::Diagnostic| {
        let record = diagnostic.record();
        Finding {
            file: loaded.place(&record.file),
            line: record.line,
            column: record.column,
            reason: record.message,
        }
    };
    report.diagnostics.iter().map(note).collect()
}
