//! Finds the packages at a path: a file, a profile's folder, a tree of profiles, or an archive of those.

use std::collections::HashMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use bytes::Bytes;
use package::{Csar, Limits, archive, meta};
use tosca::{Parsed, Unit, path};

use super::disk;
use super::tree::{Marker, Storage, Tree, is_marker, may_be_tosca};
use super::{Glance, Source, library};
use crate::{Error, IoContext, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// What a command works on. A file that another imports by URL is part of that one.
    Subjects,
    /// What imports may name: packages, and signed CSARs.
    Imports,
    /// What imports may name, even a profile that lies unmarked within another package's folder.
    Everything,
}

/// What the command line says of the package at a path.
#[derive(Clone, Copy, Default)]
pub struct Given<'a> {
    pub entry: Option<&'a str>,
    /// It was given a name, so the path is meant as one package.
    pub is_named: bool,
    /// See [`SourceOptions::loose_files`](super::SourceOptions::loose_files).
    pub loose_files: bool,
}

/// What the searches of one command share, as a shell may give it thousands of paths.
pub struct Discovery {
    pub limits: Limits,
    pub parsed: Parsed,
    markers: Mutex<HashMap<PathBuf, Vec<String>>>,
    /// Each folder or archive of subjects, with the paths in it.
    surveyed: Mutex<Vec<(Unit, Vec<String>)>>,
}

impl Discovery {
    pub fn new(limits: Limits) -> Self {
        Self {
            limits,
            parsed: Parsed::default(),
            markers: Mutex::default(),
            surveyed: Mutex::default(),
        }
    }

    pub fn at(&self, given: &Path, options: Given, purpose: Purpose) -> Result<Vec<Source>> {
        let limits = &self.limits;
        let missing = |error| Error::usage(format!("cannot open `{}`: {error}", given.display()));
        let canonical = std::fs::canonicalize(given).map_err(missing)?;
        let label = format!("{}/", given.display().to_string().trim_end_matches('/'));
        let label = label.strip_prefix("./").unwrap_or(&label).to_owned();
        let tree = if canonical.is_dir() {
            let paths = all_paths(&canonical);
            Tree::new(Storage::Disk(canonical), paths, label, self)
        } else if let Some(bytes) = read_archive(given, limits)? {
            let about = |error| Error::from(error).about(given.display());
            if archive::is_signed(&bytes, limits) {
                let csar = Csar::verify(bytes, limits).map_err(about)?;
                let source = Source::new(csar.release.unit.clone(), limits);
                return Ok(vec![Source { csar: Some(csar), ..source }]);
            }
            let files = archive::unpack(&bytes, limits).map_err(about)?;
            let paths = files.0.keys().cloned().collect();
            Tree::new(Storage::Memory(files), paths, label, self)
        } else {
            return self.single_file(given).map(|source| vec![source]);
        };
        let sources = tree.packages(options, purpose);
        if sources.is_empty() && purpose == Purpose::Subjects {
            let hint =
                "a TOSCA file ends in .yaml, .yml or .tosca, and has a `tosca_definitions_version`";
            return Err(
                Error::input(format!("`{}` holds no TOSCA file", given.display())).hint(hint)
            );
        }
        if purpose == Purpose::Subjects {
            crate::lock(&self.surveyed).push((tree.survey, tree.paths));
        }
        Ok(sources)
    }

    /// The names of the TOSCA files in the subjects' folders and archives that are `wanted`.
    pub fn tosca_files(&self, mut wanted: impl FnMut(&str) -> bool) -> Vec<String> {
        let mut names = Vec::new();
        for (survey, paths) in crate::lock(&self.surveyed).iter() {
            for path in paths.iter().filter(|path| may_be_tosca(path)) {
                let name = survey.name_of(path);
                if wanted(&name) && Glance::at(survey, path, &self.limits.language).is_tosca {
                    names.push(name);
                }
            }
        }
        names
    }

    /// A file that is the entry of the package around it stands for that package.
    pub fn single_file(&self, given: &Path) -> Result<Source> {
        const LEVELS: usize = 3;
        let parent = given.parent().filter(|parent| !parent.as_os_str().is_empty());
        let folder = std::fs::canonicalize(parent.unwrap_or(Path::new(".")))
            .cannot("open the folder of", given)?;
        let file = folder.join(given.file_name().unwrap_or_default());
        let open = |levels_up: usize, root: &Path| {
            let entry = disk::package_path(root, &file).ok_or_else(|| {
                Error::usage(format!("`{}` is not named in UTF-8", given.display()))
            })?;
            let typed = given.to_string_lossy();
            let label =
                typed.strip_prefix("./").unwrap_or(&typed).strip_suffix(&entry).map_or_else(
                    || {
                        format!(
                            "{}/{}",
                            parent.unwrap_or(Path::new(".")).display(),
                            "../".repeat(levels_up)
                        )
                    },
                    str::to_owned,
                );
            let paths = self.markers_in(root);
            Result::<_>::Ok((Tree::new(Storage::Disk(root.to_owned()), paths, label, self), entry))
        };
        // A file of a Winery repository needs the others, so it stands for them all.
        if library::winery_root(&file.to_string_lossy().replace('\\', "/")).is_some()
            && let Some(root) = folder.ancestors().nth(3)
        {
            let (mut tree, entry) = open(3, root)?;
            tree.paths = all_paths(root);
            let mut packages = tree.packages(Given::default(), Purpose::Subjects).into_iter();
            let is_service = path::file_name(&entry) == "ServiceTemplate.tosca";
            let is_own = |source: &Source| {
                if is_service { source.unit.entry == entry } else { source.is_generated }
            };
            if let Some(own) = packages.find(is_own) {
                return Ok(own);
            }
        }
        for (levels_up, root) in folder.ancestors().take(LEVELS).enumerate() {
            let (mut tree, entry) = open(levels_up, root)?;
            if tree.markers().get("").is_some_and(|marker| marker.entry.as_ref() == Some(&entry)) {
                tree.paths = all_paths(root);
                let mut packages = tree.packages(Given::default(), Purpose::Subjects);
                if let Some(own) =
                    packages.iter().position(|source| source.folder.as_deref() == Some(root))
                {
                    return Ok(packages.swap_remove(own));
                }
            } else if root.join(meta::PATH).exists() {
                return Ok(tree.file("", &entry, Marker::default()));
            }
        }
        let (tree, entry) = open(0, &folder)?;
        let marker =
            tree.markers().remove("").filter(|marker| marker.entry.is_none()).unwrap_or_default();
        Ok(tree.file("", &entry, marker))
    }

    /// The paths of the files that say something of `folder`.
    fn markers_in(&self, folder: &Path) -> Vec<String> {
        let within = |inner: &'static str| {
            let entries = std::fs::read_dir(folder.join(inner)).into_iter().flatten().flatten();
            let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
            names.filter(|name| is_marker(name)).map(move |name| super::tree::under(inner, &name))
        };
        let list = || within("").chain(within(path::folder(meta::PATH))).collect();
        crate::lock(&self.markers).entry(folder.to_owned()).or_insert_with(list).clone()
    }
}

fn all_paths(root: &Path) -> Vec<String> {
    disk::walk(root, "").filter_map(Result::ok).map(|(path, _)| path).collect()
}

/// `None` if the file is no archive, and is not named like one.
fn read_archive(file: &Path, limits: &Limits) -> Result<Option<Bytes>> {
    let mut start = Vec::new();
    let mut opened = std::fs::File::open(file).cannot("read", file)?;
    opened.by_ref().take(512).read_to_end(&mut start).cannot("read", file)?;
    if !archive::is_archive(&start) {
        let is_named_so = ["csar", "zip", "tar", "gz", "tgz"]
            .contains(&path::extension(&file.to_string_lossy()).as_str());
        let damaged = || {
            Error::input(format!(
                "`{}` is not a zip, tar or tar.gz archive, or is damaged",
                file.display()
            ))
        };
        return if is_named_so { Err(damaged()) } else { Ok(None) };
    }
    limits
        .check_archive(opened.metadata().cannot("read", file)?.len())
        .map_err(|error| Error::from(error).about(file.display()))?;
    opened.read_to_end(&mut start).cannot("read", file).map(|_| Some(start.into()))
}
