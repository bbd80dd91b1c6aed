//! Finds the packages at a path: a file, a profile's folder, a tree of profiles, or an archive of those.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use package::meta::{self, Meta};
use package::{Csar, Limits, archive};
use tosca::gather::Scope;
use tosca::model::ImportTarget;
use tosca::{Files, MemoryFiles, Origin, Unit, path};

use super::disk::{self, Disk};
use super::{Settings, Source, declared_profile};
use crate::failure::{Failure, IoContext, Outcome};
use crate::home;

const SETTINGS: &str = "toscapkg.toml";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// What a command works on. A file that another imports by URL is part of that one.
    Subjects,
    /// What imports may name: packages, and signed CSARs.
    Imports,
    /// What imports may name, even a profile that lies unmarked within another package's folder.
    Everything,
}

pub fn discover(
    given: &Path,
    entry: Option<&str>,
    purpose: Purpose,
    limits: &Limits,
) -> Outcome<Vec<Source>> {
    let missing = |error| Failure::usage(format!("cannot open `{}`: {error}", given.display()));
    let canonical = std::fs::canonicalize(given).map_err(missing)?;
    let label = format!("{}/", given.display().to_string().trim_end_matches('/'));
    let label = label.strip_prefix("./").unwrap_or(&label).to_owned();
    let tree = if canonical.is_dir() {
        let paths =
            disk::walk(&canonical, "").filter_map(Result::ok).map(|(path, _)| path).collect();
        Tree::new(Storage::Disk(canonical), paths, label, limits)
    } else if let Some(bytes) = read_archive(given, limits)? {
        let about = |error| Failure::from(error).about(given.display());
        if archive::is_signed(&bytes, limits) {
            return Ok(vec![signed(Csar::verify(bytes, limits).map_err(about)?)]);
        }
        let files = archive::unpack(&bytes, limits).map_err(about)?;
        let paths = files.0.keys().cloned().collect();
        Tree::new(Storage::Memory(files), paths, label, limits)
    } else {
        return single_file(given, limits).map(|source| vec![source]);
    };
    let sources = tree.packages(entry, purpose)?;
    if sources.is_empty() && purpose == Purpose::Subjects {
        let hint =
            "a TOSCA file ends in .yaml, .yml or .tosca, and has a `tosca_definitions_version`";
        return Err(Failure::input(format!("`{}` holds no TOSCA file", given.display())).hint(hint));
    }
    Ok(sources)
}

/// `None` if the file is no archive, and is not named like one.
fn read_archive(file: &Path, limits: &Limits) -> Outcome<Option<Bytes>> {
    let mut start = Vec::new();
    let mut opened = std::fs::File::open(file).cannot("read", file)?;
    opened.by_ref().take(512).read_to_end(&mut start).cannot("read", file)?;
    if !archive::is_archive(&start) {
        let is_named_so = ["csar", "zip", "tar", "gz", "tgz"]
            .contains(&path::extension(&file.to_string_lossy()).as_str());
        let damaged = || {
            Failure::input(format!(
                "`{}` is not a zip, tar or tar.gz archive, or is damaged",
                file.display()
            ))
        };
        return if is_named_so { Err(damaged()) } else { Ok(None) };
    }
    limits
        .check_archive(opened.metadata().cannot("read", file)?.len())
        .map_err(|error| Failure::from(error).about(file.display()))?;
    opened.read_to_end(&mut start).cannot("read", file).map(|_| Some(start.into()))
}

fn signed(csar: Csar) -> Source {
    let unit = csar.release.unit.clone();
    let (settings, declared) = (Settings::default(), OnceCell::new());
    Source {
        unit,
        scope: Scope::Folder,
        settings,
        folder: None,
        csar: Some(csar),
        others: Vec::new(),
        is_loose: false,
        declared,
    }
}

/// A file that is the entry of the package around it stands for that package.
fn single_file(given: &Path, limits: &Limits) -> Outcome<Source> {
    const LEVELS: usize = 3;
    let parent = given.parent().filter(|parent| !parent.as_os_str().is_empty());
    let folder = std::fs::canonicalize(parent.unwrap_or(Path::new(".")))
        .cannot("open the folder of", given)?;
    let file = folder.join(given.file_name().unwrap_or_default());
    let open = |levels_up: usize, root: &Path| {
        let entry = disk::package_path(root, &file).ok_or_else(|| {
            Failure::usage(format!("`{}` is not named in UTF-8", given.display()))
        })?;
        let typed = given.to_string_lossy();
        let label = typed.strip_suffix(&entry).map_or_else(
            || {
                format!(
                    "{}/{}",
                    parent.unwrap_or(Path::new(".")).display(),
                    "../".repeat(levels_up)
                )
            },
            str::to_owned,
        );
        let disk = Disk::new(root.to_owned(), Vec::new(), limits);
        let paths = disk
            .neighbours("")
            .into_iter()
            .chain(disk.neighbours(path::folder(meta::PATH)))
            .collect();
        Outcome::Ok((Tree::new(Storage::Disk(root.to_owned()), paths, label, limits), entry))
    };
    for (levels_up, root) in folder.ancestors().take(LEVELS).enumerate() {
        let (tree, entry) = open(levels_up, root)?;
        if tree.marks().is_ok_and(|marks| {
            marks.get("").is_some_and(|mark| mark.entry.as_ref() == Some(&entry))
        }) {
            let paths = disk::walk(root, "").filter_map(Result::ok).map(|(path, _)| path).collect();
            let mut packages = Tree { paths, ..tree }.packages(None, Purpose::Subjects)?;
            if let Some(own) =
                packages.iter().position(|source| source.folder.as_deref() == Some(root))
            {
                return Ok(packages.swap_remove(own));
            }
        } else if root.join(meta::PATH).exists() {
            return Ok(tree.source("", &entry, Mark::default(), Scope::Named, Vec::new()));
        }
    }
    let (tree, entry) = open(0, &folder)?;
    let mark = tree.marks()?.remove("").filter(|mark| mark.entry.is_none()).unwrap_or_default();
    Ok(tree.source("", &entry, mark, Scope::Named, Vec::new()))
}

enum Storage {
    Disk(PathBuf),
    Memory(MemoryFiles),
}

/// What a `TOSCA.meta` or `toscapkg.toml` says of its folder.
#[derive(Clone, Default)]
struct Mark {
    entry: Option<String>,
    others: Vec<String>,
    settings: Settings,
}

struct Tree<'l> {
    storage: Storage,
    paths: Vec<String>,
    /// The whole tree as one unit, for a first look at its files.
    survey: Unit,
    limits: &'l Limits,
}

/// A package's folder and its entry file, both from the top of the tree.
#[derive(Clone)]
struct Candidate {
    folder: String,
    entry: String,
    is_loose: bool,
}

fn is_within(path: &str, folder: &str) -> bool {
    folder.is_empty() || path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
}

fn inside<'p>(path: &'p str, folder: &str) -> &'p str {
    path[folder.len()..].trim_start_matches('/')
}

impl Storage {
    fn open(&self, folder: &str, nested: Vec<String>, limits: &Limits) -> Arc<dyn Files> {
        match self {
            Self::Disk(root) => {
                Arc::new(Disk::new(root.join(folder).components().collect(), nested, limits))
            }
            Self::Memory(files) => {
                let own = path::below(&files.0, folder)
                    .map(|(path, blob)| (inside(path, folder).to_owned(), blob.clone()));
                Arc::new(MemoryFiles(
                    own.filter(|(path, _)| !nested.iter().any(|other| is_within(path, other)))
                        .collect(),
                ))
            }
        }
    }
}

impl<'l> Tree<'l> {
    fn new(storage: Storage, paths: Vec<String>, label: String, limits: &'l Limits) -> Self {
        let survey = Unit::new(Origin::Sources, label, "", storage.open("", Vec::new(), limits));
        Self { storage, paths, survey, limits }
    }

    fn marks(&self) -> Outcome<BTreeMap<String, Mark>> {
        let mut marks: BTreeMap<String, Mark> = BTreeMap::new();
        for file in &self.paths {
            let (name, folder) = (path::file_name(file), path::folder(file));
            let shown = format!("{}{file}", self.survey.label);
            let read = || {
                self.survey.files.read(file).map_err(|error| {
                    Failure::environment(format!("cannot read `{shown}`: {error}"))
                })
            };
            if name.eq_ignore_ascii_case(SETTINGS) {
                let settings: Settings =
                    home::parse_toml(&read()?).map_err(|failure| failure.about(&shown))?;
                let mark = marks.entry(folder.to_owned()).or_default();
                mark.entry = settings
                    .entry
                    .as_deref()
                    .map(|entry| path::join("", entry))
                    .or(mark.entry.take());
                mark.settings = settings;
            } else if meta::is_meta(name) {
                let is_tucked = meta::is_meta(&format!("{}/{name}", path::file_name(folder)));
                let (meta, mark) = (
                    Meta::parse(&read()?),
                    marks
                        .entry(if is_tucked { path::folder(folder) } else { folder }.to_owned())
                        .or_default(),
                );
                if mark.settings.entry.is_none() && mark.entry.is_some() && meta.entry != mark.entry
                {
                    return Err(Failure::input(format!(
                        "`{shown}` and a second TOSCA.meta name different entries"
                    ))
                    .hint("remove one of them"));
                }
                (mark.entry, mark.others) = (mark.entry.take().or(meta.entry), meta.others);
            }
        }
        Ok(marks)
    }

    fn packages(&self, entry: Option<&str>, purpose: Purpose) -> Outcome<Vec<Source>> {
        let mut marks = self.marks()?;
        if let Some(entry) = entry {
            marks.entry(String::new()).or_default().entry = Some(path::join("", entry));
        }
        let mut candidates: Vec<Candidate> = marks
            .iter()
            .filter_map(|(folder, mark)| {
                Some((folder, path::join(&format!("{folder}/"), mark.entry.as_ref()?)))
            })
            .map(|(folder, entry)| Candidate { folder: folder.clone(), entry, is_loose: false })
            .collect();
        let unmarked = self.unmarked(&marks, &candidates, purpose);
        candidates.extend(unmarked);
        if purpose == Purpose::Subjects && candidates.len() > 1 {
            candidates = self.without_parts(candidates);
        }
        let mut folders: BTreeMap<String, usize> = BTreeMap::new();
        candidates
            .iter()
            .filter(|each| !each.is_loose)
            .for_each(|each| *folders.entry(each.folder.clone()).or_default() += 1);
        let is_alone = candidates.len() == 1;
        let mut sources: Vec<Source> = Vec::new();
        for Candidate { folder, entry, is_loose } in candidates {
            let mark = marks.get(&folder).filter(|mark| {
                mark.entry.as_ref().is_none_or(|own| own == inside(&entry, &folder))
            });
            let owns_folder = mark.is_some_and(|mark| mark.entry.is_some())
                || is_alone
                || (!is_loose && folders.get(&folder) == Some(&1));
            let nested = path::below(&folders, &folder)
                .map(|(other, _)| inside(other, &folder).to_owned())
                .filter(|other| !other.is_empty());
            let scope = if owns_folder { Scope::Folder } else { Scope::Named };
            let source = self.source(
                &folder,
                &entry,
                mark.cloned().unwrap_or_default(),
                scope,
                nested.collect(),
            );
            sources.push(Source { is_loose: is_loose && source.settings.name.is_none(), ..source });
        }
        sources.extend(self.signed_archives(purpose, sources.is_empty())?);
        Ok(sources)
    }

    /// A folder of built CSARs serves imports, and is itself published. Beside sources, they are old output.
    fn signed_archives(&self, purpose: Purpose, has_no_sources: bool) -> Outcome<Vec<Source>> {
        let Storage::Disk(root) = &self.storage else { return Ok(Vec::new()) };
        let archives = self.paths.iter().filter(|file| {
            path::extension(file) == "csar" && (has_no_sources || purpose != Purpose::Subjects)
        });
        let found = archives.map(|file| discover(&root.join(file), None, purpose, self.limits));
        // An archive that is merely near the imports is not the user's concern.
        let found: Vec<Vec<Source>> = if purpose == Purpose::Subjects {
            found.collect::<Outcome<_>>()?
        } else {
            found.flatten().collect()
        };
        Ok(found.into_iter().flatten().collect())
    }

    /// The TOSCA files that no `TOSCA.meta` accounts for.
    fn unmarked(
        &self,
        marks: &BTreeMap<String, Mark>,
        marked: &[Candidate],
        purpose: Purpose,
    ) -> Vec<Candidate> {
        let entries: BTreeSet<&str> = marked.iter().map(|each| each.entry.as_str()).collect();
        let nearest_mark = |file: &str| {
            let folders = std::iter::successors(Some(path::folder(file)), |folder| {
                (!folder.is_empty()).then(|| path::folder(folder))
            });
            folders.filter_map(|folder| marks.get_key_value(folder)).next()
        };
        let files = self
            .paths
            .iter()
            .filter(|file| path::is_yaml(file) && !entries.contains(file.as_str()));
        let candidate = |file: &String| {
            let mark = nearest_mark(file);
            if mark.is_some_and(|(_, mark)| mark.entry.is_some()) && purpose != Purpose::Everything
            {
                return None;
            }
            let is_profile = declared_profile(&self.survey, file, &self.limits.language).is_some();
            let is_configured = mark
                .is_some_and(|(folder, mark)| folder == path::folder(file) && mark.entry.is_none());
            let is_tosca = || {
                self.survey.files.read(file).is_ok_and(|bytes| {
                    tosca::yaml::decode(&bytes).0.contains("tosca_definitions_version")
                })
            };
            (is_profile || ((purpose == Purpose::Subjects || is_configured) && is_tosca())).then(
                || Candidate {
                    folder: path::folder(file).to_owned(),
                    entry: file.clone(),
                    is_loose: !is_profile,
                },
            )
        };
        let found: Vec<Candidate> = files.filter_map(candidate).collect();
        // Which file of a library is its entry shows only in the imports.
        let (loose, profiles): (Vec<_>, Vec<_>) =
            found.into_iter().partition(|each| each.is_loose && purpose != Purpose::Subjects);
        profiles.into_iter().chain(self.without_parts(loose)).collect()
    }

    /// Drops each file that another imports by URL, and loose files within another's folder.
    fn without_parts(&self, mut candidates: Vec<Candidate>) -> Vec<Candidate> {
        let mut imports: BTreeMap<String, Vec<String>> = BTreeMap::new();
        let mut pending: Vec<String> = candidates.iter().map(|each| each.entry.clone()).collect();
        while !pending.is_empty() {
            use rayon::prelude::*;
            let (survey, limits) = (&self.survey, &self.limits.language);
            let found: Vec<_> = pending
                .par_drain(..)
                .map(|file| (imported_files(survey, &file, limits), file))
                .collect();
            let targets: BTreeSet<String> =
                found.iter().flat_map(|(targets, _)| targets.clone()).collect();
            imports.extend(found.into_iter().map(|(targets, file)| (file, targets)));
            pending.extend(targets.into_iter().filter(|target| !imports.contains_key(target)));
        }
        let imported: BTreeSet<&String> = imports.values().flatten().collect();
        // Those that nothing imports claim their files first. What is left is a cycle, and its first file claims it.
        candidates.sort_by_key(|each| (imported.contains(&each.entry), each.is_loose));
        let mut claimed: BTreeSet<&str> = BTreeSet::new();
        candidates.retain(|each| {
            let Some((entry, _)) = imports
                .get_key_value(&each.entry)
                .filter(|_| !claimed.contains(each.entry.as_str()))
            else {
                return false;
            };
            let mut pending = vec![entry];
            while let Some(file) = pending.pop() {
                pending.extend(
                    imports.get(file).into_iter().flatten().filter(|target| claimed.insert(target)),
                );
            }
            true
        });
        let folders: BTreeSet<String> = candidates
            .iter()
            .filter(|each| !each.is_loose || each.folder.is_empty())
            .map(|each| each.folder.clone())
            .collect();
        let has_profiles = candidates.iter().any(|each| !each.is_loose);
        candidates.retain(|each| {
            let is_in_package = |folder: &String| {
                *folder != each.folder
                    && is_within(&each.entry, folder)
                    && (!has_profiles || !folder.is_empty())
            };
            !each.is_loose || !folders.iter().any(is_in_package)
        });
        candidates.sort_by(|one, other| one.entry.cmp(&other.entry));
        candidates
    }

    fn source(
        &self,
        folder: &str,
        entry: &str,
        mark: Mark,
        scope: Scope,
        nested: Vec<String>,
    ) -> Source {
        let label =
            format!("{}{folder}{}", self.survey.label, if folder.is_empty() { "" } else { "/" });
        let unit = Unit::new(
            Origin::Sources,
            label,
            entry.strip_prefix(folder).unwrap_or(entry).trim_start_matches('/'),
            self.storage.open(folder, nested, self.limits),
        );
        for (path, document) in self.survey.parsed_within(folder) {
            unit.remember(inside(&path, folder), document);
        }
        let folder = match &self.storage {
            Storage::Disk(root) => Some(root.join(folder).components().collect()),
            Storage::Memory(_) => None,
        };
        let Mark { settings, others, .. } = mark;
        Source {
            unit: Arc::new(unit),
            scope,
            settings,
            folder,
            csar: None,
            others,
            is_loose: false,
            declared: OnceCell::new(),
        }
    }
}

fn imported_files(survey: &Unit, file: &str, limits: &tosca::Limits) -> Vec<String> {
    let Ok(document) = survey.document(file, limits) else { return Vec::new() };
    let locations =
        document.imports.iter().filter(|import| matches!(import.target, ImportTarget::File { .. }));
    locations
        .filter_map(|import| survey.find(file, import.location()))
        .filter(|target| target != file)
        .collect()
}
