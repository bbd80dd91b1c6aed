//! Divides the files of a folder or archive among the packages that it holds.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use package::Limits;
use package::meta::{self, Meta};
use tosca::check::cases;
use tosca::gather::Scope;
use tosca::{Files, MemoryFiles, Origin, Parsed, Unit, path, threads};

use super::disk::Disk;
use super::parts::{Candidate, with_libraries, without_parts};
use super::unpacked::Unpacked;
use super::{Discovery, Given, Glance, Purpose, Settings, Source, library};
use crate::{Error, Result, home};

const SETTINGS: &str = "toscapkg.toml";

pub enum Storage {
    Disk(PathBuf),
    Memory(MemoryFiles),
}

/// What a `TOSCA.meta` or `toscapkg.toml` says of its folder.
#[derive(Clone, Default)]
pub struct Marker {
    pub entry: Option<String>,
    others: Vec<String>,
    settings: Settings,
    /// Why one of those files could not be read.
    fault: Option<Error>,
}

pub struct Tree<'l> {
    storage: Storage,
    pub paths: Vec<String>,
    /// The whole tree as one unit, for a first look at its files.
    pub survey: Unit,
    limits: &'l Limits,
    discovery: &'l Discovery,
    /// By folder, for the loose files in it. There may be thousands.
    opened: Mutex<HashMap<String, Arc<dyn Files>>>,
}

/// Whether a file of this name says something of its folder.
pub fn is_marker(name: &str) -> bool {
    name.eq_ignore_ascii_case(SETTINGS) || meta::is_meta(name)
}

pub fn may_be_tosca(path: &str) -> bool {
    path::is_yaml(path) && !cases::is_cases_file(path)
}

fn is_within(path: &str, folder: &str) -> bool {
    folder.is_empty() || path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
}

pub fn inside<'p>(path: &'p str, folder: &str) -> &'p str {
    path[folder.len()..].trim_start_matches('/')
}

/// The reverse of [`inside`]. It keeps `..`, so that a path which leaves the folder can be refused.
pub fn under(folder: &str, path: &str) -> String {
    if folder.is_empty() { path.to_owned() } else { format!("{folder}/{path}") }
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
                let own =
                    own.filter(|(path, _)| !nested.iter().any(|other| is_within(path, other)));
                Arc::new(Unpacked::new(MemoryFiles(own.collect())))
            }
        }
    }
}

impl<'l> Tree<'l> {
    pub fn new(
        storage: Storage,
        paths: Vec<String>,
        label: String,
        discovery: &'l Discovery,
    ) -> Self {
        let limits = &discovery.limits;
        let mut survey =
            Unit::new(Origin::Sources, label, "", storage.open("", Vec::new(), limits));
        survey.shared = Some(Parsed::default());
        if let Storage::Disk(root) = &storage {
            let named = survey.label.rsplit('/').skip(1).zip(root.iter().rev());
            let folders = Path::new(survey.label.trim_end_matches('/')).ancestors();
            let is_real = |((typed, real), folder): &((&str, &OsStr), &Path)| {
                typed == real && !folder.is_symlink()
            };
            survey.real_folders = named.zip(folders).take_while(is_real).count();
            survey.shared = Some(discovery.parsed.within(root));
        }
        Self { storage, paths, survey, limits, discovery, opened: Mutex::default() }
    }

    /// By folder.
    pub fn markers(&self) -> BTreeMap<String, Marker> {
        let mut markers: BTreeMap<String, Marker> = BTreeMap::new();
        for file in &self.paths {
            let (name, mut folder) = (path::file_name(file), path::folder(file));
            if !is_marker(name) {
                continue;
            }
            if meta::is_meta(&format!("{}/{name}", path::file_name(folder))) {
                folder = path::folder(folder);
            }
            let marker = markers.entry(folder.to_owned()).or_default();
            if let Err(fault) = self.read_marker(file, marker) {
                marker.fault = Some(fault);
            }
        }
        markers
    }

    fn read_marker(&self, file: &str, marker: &mut Marker) -> Result {
        let shown = format!("{}{file}", self.survey.label);
        let bytes = (self.survey.files.read(file))
            .map_err(|error| Error::environment(format!("cannot read `{shown}`: {error}")))?;
        if !meta::is_meta(path::file_name(file)) {
            marker.settings = home::parse_toml(&bytes).map_err(|error| error.about(&shown))?;
            let entry = marker.settings.entry.as_deref().map(|entry| path::join("", entry));
            if entry.as_ref().is_some_and(String::is_empty) {
                return Err(Error::input(format!("{shown}: `entry` names no file")));
            }
            marker.entry = entry.or(marker.entry.take());
            return Ok(());
        }
        let meta = Meta::parse(&bytes);
        if marker.settings.entry.is_none() && marker.entry.is_some() && meta.entry != marker.entry {
            let message = format!("`{shown}` and a second TOSCA.meta name different entries");
            return Err(Error::input(message).hint("remove one of them"));
        }
        (marker.entry, marker.others) = (marker.entry.take().or(meta.entry), meta.others);
        Ok(())
    }

    pub fn packages(&self, given: Given, purpose: Purpose) -> Vec<Source> {
        let mut markers = self.markers();
        if let Some(entry) = given.entry {
            markers.entry(String::new()).or_default().entry = Some(path::join("", entry));
        }
        let mut candidates: Vec<Candidate> = markers
            .iter()
            .filter_map(|(folder, marker)| Some((folder, under(folder, marker.entry.as_ref()?))))
            .map(|(folder, entry)| Candidate {
                folder: folder.clone(),
                entry,
                is_loose: false,
                generated: None,
            })
            .collect();
        let unmarked = self.unmarked(&markers, &candidates, purpose);
        candidates.extend(unmarked);
        if purpose == Purpose::Subjects && candidates.len() > 1 {
            let is_package = !given.loose_files || given.is_named || self.is_marked(&markers);
            candidates = without_parts(candidates, is_package, &self.survey, &self.limits.language);
        }
        let is_named = |folder: &str| {
            (folder.is_empty() && given.is_named)
                || markers.get(folder).is_some_and(|marker| marker.settings.name.is_some())
        };
        let candidates = with_libraries(candidates, is_named, &self.survey, &self.limits.language);
        let mut folders: BTreeMap<String, usize> = BTreeMap::new();
        candidates
            .iter()
            .filter(|each| !each.is_loose)
            .for_each(|each| *folders.entry(each.folder.clone()).or_default() += 1);
        let paths: BTreeMap<String, ()> =
            self.paths.iter().map(|path| (path.clone(), ())).collect();
        let is_alone = candidates.len() == 1;
        let mut sources: Vec<Source> = Vec::new();
        let mut untold: BTreeMap<&str, &Error> = markers
            .iter()
            .filter_map(|(folder, marker)| Some((&**folder, marker.fault.as_ref()?)))
            .collect();
        for Candidate { folder, entry, is_loose, generated } in candidates {
            // Settings that cannot be read might have been meant for any entry below them.
            let nearest =
                path::folders_above(&entry).find_map(|above| markers.get_key_value(above));
            let fault = nearest.and_then(|(above, marker)| {
                untold.remove(&**above);
                marker.fault.clone()
            });
            let marker = markers.get(&folder).filter(|marker| {
                marker.entry.as_ref().is_none_or(|own| own == inside(&entry, &folder))
                    && !(is_loose && generated.is_some())
            });
            let owns_folder = marker.is_some_and(|marker| marker.entry.is_some())
                || is_alone
                || (!is_loose && folders.get(&folder) == Some(&1));
            let nested = path::below(&folders, &folder)
                .map(|(other, _)| inside(other, &folder).to_owned())
                .filter(|other| !other.is_empty());
            let scope = if owns_folder { Scope::Folder } else { Scope::Named };
            let mut source = self.source(
                &folder,
                &entry,
                marker.cloned().unwrap_or_default(),
                scope,
                nested.collect(),
                is_loose && marker.is_none(),
            );
            if let Some(text) = generated {
                source.add_generated_entry(text);
            }
            let is_loose = is_loose && source.settings.name.is_none();
            let within =
                path::below(&paths, &folder).map(|(path, ())| inside(path, &folder).to_owned());
            let folder_paths = owns_folder.then(|| within.collect());
            sources.push(Source { is_loose, fault, folder_paths, ..source });
        }
        // Beside sources, CSARs are old output. Alone, they are what is published.
        if sources.is_empty() || purpose != Purpose::Subjects {
            sources.extend(self.archives(purpose));
        }
        for (folder, fault) in untold {
            let source = self.file(folder, folder, Marker::default());
            sources.push(Source { fault: Some(fault.clone()), ..source });
        }
        sources
    }

    /// Whether it shows itself to be one package: as an archive, or by settings or an ETSI manifest at its top.
    fn is_marked(&self, markers: &BTreeMap<String, Marker>) -> bool {
        let is_manifest = |file: &String| !file.contains('/') && path::extension(file) == "mf";
        matches!(self.storage, Storage::Memory(_))
            || markers.contains_key("")
            || self.paths.iter().any(is_manifest)
    }

    /// The packages in the tree's CSARs. A damaged CSAR is one package, which has only its fault.
    fn archives(&self, purpose: Purpose) -> Vec<Source> {
        let Storage::Disk(root) = &self.storage else { return Vec::new() };
        let open = |file: &String| {
            self.discovery.at(&root.join(file), Given::default(), purpose).unwrap_or_else(|fault| {
                let files = Arc::new(MemoryFiles::default());
                let unit = Unit::new(Origin::Sources, &self.survey.label, file, files);
                vec![Source { fault: Some(fault), ..Source::new(Arc::new(unit), self.limits) }]
            })
        };
        self.paths.iter().filter(|file| path::extension(file) == "csar").flat_map(open).collect()
    }

    /// The TOSCA files that no `TOSCA.meta` accounts for.
    fn unmarked(
        &self,
        markers: &BTreeMap<String, Marker>,
        marked: &[Candidate],
        purpose: Purpose,
    ) -> Vec<Candidate> {
        let entries: BTreeSet<&str> = marked.iter().map(|each| each.entry.as_str()).collect();
        let files =
            self.paths.iter().filter(|file| may_be_tosca(file) && !entries.contains(file.as_str()));
        let candidate = |file: &String| {
            let marker = path::folders_above(file).find_map(|folder| markers.get_key_value(folder));
            if marker.is_some_and(|(_, marker)| marker.entry.is_some())
                && purpose != Purpose::Everything
            {
                return None;
            }
            let glance = Glance::at(&self.survey, file, &self.limits.language);
            let is_profile = glance.profile.is_some() || glance.is_implementing;
            let is_configured = marker.is_some_and(|(folder, marker)| {
                [Some(path::folder(file)), library::winery_root(file)].contains(&Some(folder))
                    && marker.entry.is_none()
            });
            (is_profile || ((purpose == Purpose::Subjects || is_configured) && glance.is_tosca))
                .then(|| Candidate {
                    folder: path::folder(file).to_owned(),
                    entry: file.clone(),
                    is_loose: !is_profile,
                    generated: None,
                })
        };
        let found = threads::map(&Vec::from_iter(files), 100, |file| candidate(file));
        // Which file of a library is its entry shows only in the imports.
        let (loose, profiles): (Vec<_>, Vec<_>) = found
            .into_iter()
            .flatten()
            .partition(|each| each.is_loose && purpose != Purpose::Subjects);
        profiles
            .into_iter()
            .chain(without_parts(loose, true, &self.survey, &self.limits.language))
            .collect()
    }

    /// A source that is one file, with all that it names.
    pub fn file(&self, folder: &str, entry: &str, marker: Marker) -> Source {
        self.source(folder, entry, marker, Scope::Named, Vec::new(), false)
    }

    fn source(
        &self,
        folder: &str,
        entry: &str,
        marker: Marker,
        scope: Scope,
        nested: Vec<String>,
        is_loose: bool,
    ) -> Source {
        let label = format!("{}{}", self.survey.label, under(folder, ""));
        let open = || self.storage.open(folder, nested, self.limits);
        let files = match is_loose {
            true => crate::lock(&self.opened).entry(folder.to_owned()).or_insert_with(open).clone(),
            false => open(),
        };
        let entry = entry.strip_prefix(folder).unwrap_or(entry).trim_start_matches('/');
        let mut unit = Unit::new(Origin::Sources, label, entry, files);
        unit.shared = self.survey.shared.as_ref().map(|shared| shared.within(folder));
        unit.real_folders = self.survey.real_folders + folder.split_terminator('/').count();
        let folder = match &self.storage {
            Storage::Disk(root) => Some(root.join(folder).components().collect()),
            Storage::Memory(_) => None,
        };
        let Marker { settings, others, fault, .. } = marker;
        Source {
            scope,
            settings,
            folder,
            others,
            fault,
            ..Source::new(Arc::new(unit), self.limits)
        }
    }
}
