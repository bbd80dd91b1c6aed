//! Sorts the files of a `check` into groups that can be loaded as one program.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::path::Path;

use indexmap::IndexMap;
use package::lock::Lock;
use rayon::prelude::*;
use tosca::check::{Apart, check_together};
use tosca::model::ImportTarget;
use tosca::{Document, FileId, Kind, Program, Report, keys, path};

use crate::remote::local_artifacts;
use crate::{Result, Source, Workspace};

/// What came of checking sources together.
#[derive(Default)]
pub struct Together<'w> {
    pub checked: Vec<(Program, Report)>,
    /// These are not checked yet, and each needs a program of its own.
    pub alone: Vec<&'w Source>,
}

fn groups<'w, K: std::hash::Hash + Eq>(
    sources: impl IntoIterator<Item = (K, &'w Source)>,
) -> impl Iterator<Item = Vec<&'w Source>> {
    let mut groups: IndexMap<K, Vec<&Source>> = IndexMap::new();
    sources.into_iter().for_each(|(key, source)| groups.entry(key).or_default().push(source));
    groups.into_values()
}

fn is_one_folder(group: &[&Source]) -> bool {
    group.iter().all(|each| each.unit.label == group[0].unit.label)
}

impl Workspace {
    /// Checks those of `sources` that are no release, with each file that they share checked once.
    pub fn check_together<'w>(&self, sources: &[&'w Source]) -> Result<Together<'w>> {
        let mut together = Together::default();
        if sources.len() < 2 {
            together.alone = sources.to_vec();
            return Ok(together);
        }
        let keys: Vec<_> = sources.par_iter().map(|source| group_key(source)).collect();
        let keys = keys.into_iter().enumerate().map(|(position, key)| key.ok_or(position));
        let mut pending: Vec<_> = groups(keys.zip(sources.iter().copied())).collect();
        while let Some(group) = pending.pop() {
            if group.len() < 2 {
                together.alone.extend(group);
                continue;
            }
            match self.check_group(&group)? {
                Ok(checked) => together.checked.push(checked),
                Err(Apart::TooLarge) => {
                    pending.extend(group.chunks(group.len().div_ceil(2)).map(<[_]>::to_vec));
                }
                Err(Apart::Roots(flags)) => {
                    let with = |flag| {
                        let all = group.iter().zip(&flags);
                        all.filter(move |(_, own)| **own == flag).map(|(source, _)| *source)
                    };
                    if is_one_folder(&group) {
                        together.alone.extend(with(true));
                    } else {
                        pending.extend(groups(with(true).map(|it| (&it.unit.label, it))));
                    }
                    pending.push(with(false).collect());
                }
            }
        }
        together.alone.sort_by_key(|source| source.id);
        Ok(together)
    }

    fn check_group(&self, group: &[&Source]) -> Result<Result<(Program, Report), Apart>> {
        let source = Source::joined(group, &self.sources.limits);
        let program = self.load(&source.unit)?;
        let has_limits = group.iter().any(|each| each.is_package());
        if has_limits && !self.surely_fits(&source, &program) {
            return Ok(Err(Apart::TooLarge));
        }
        // A remark is made at the import of each root that leads to its release.
        let remarked = self.remarks(&source, &program);
        let mut special: Vec<FileId> = remarked.flat_map(|it| program.files_of(it.of)).collect();
        if !is_one_folder(group) {
            special.extend(self.depending_on_folder(&program, &source, group));
        }
        if self.options.processor.is_some() {
            special.extend(program.files().filter(|file| needs_bundles(program.document(*file))));
        }
        special.sort_unstable();
        let report = check_together(&program, |file| special.binary_search(&file).is_ok());
        Ok(report.map(|report| (program, report)))
    }

    /// The files that write a path which may be found from the root's folder, and not beside them.
    fn depending_on_folder(
        &self,
        program: &Program,
        joined: &Source,
        group: &[&Source],
    ) -> Vec<FileId> {
        let files = &joined.unit.files;
        let folders: HashSet<&Path> =
            group.iter().chain([&joined]).filter_map(|each| each.folder.as_deref()).collect();
        let known = RefCell::new(HashMap::new());
        let is_nowhere = |location: &str| {
            let look = || !folders.iter().any(|it| it.join(path::join("", location)).exists());
            !location.contains('%')
                && *known.borrow_mut().entry(location.to_owned()).or_insert_with(look)
        };
        let is_plain = |file: FileId, location: &str| match path::scheme(location) {
            Some(scheme) => {
                scheme != "file" && location.parse().is_ok_and(|url| !self.remotes.is_mapped(&url))
            }
            None if location.starts_with(['/', '\\']) => false,
            None => {
                let beside = path::join(&program.file(file).path, location);
                match files.locate(&beside) {
                    Some(_) => !files.passes_link(&beside),
                    None => is_nowhere(location),
                }
            }
        };
        let importers = program.files_of(program.root_unit()).filter(|file| {
            program.document(*file).imports.iter().any(|import| {
                matches!(import.target, ImportTarget::File { .. })
                    && !is_plain(*file, import.location())
            })
        });
        let artifacts = local_artifacts(program).into_iter();
        let users = artifacts.filter(|(file, location)| !is_plain(*file, location));
        importers.chain(users.map(|(file, _)| file)).collect()
    }
}

/// Whether it may use a bundle's artifacts or functions. Each root has its own choice of bundles.
fn needs_bundles(document: &Document) -> bool {
    !document.implementations.is_empty()
        || document.definitions.iter().any(|each| each.kind == Kind::Function)
        || document.calls.iter().any(|call| call.builtin.is_none())
}

/// What sources must have in common to be checked together. `None` for one that never is.
fn group_key(source: &Source) -> Option<impl std::hash::Hash + Eq + Send> {
    let is_plain = source.is_plain_file();
    let entry = is_plain.then(|| source.entry())??;
    let speaks_for_all = [keys::PROCESSOR, keys::PROVIDED, keys::GENERATED]
        .iter()
        .any(|key| entry.metadata(key).is_some());
    if speaks_for_all || !entry.is_tosca {
        return None;
    }
    let has_lock = |folder: &Path| folder.join(Lock::FILE_NAME).exists();
    let folder = source.folder.as_deref();
    let place = match source.anchor() {
        Some(anchor) if !source.is_package() && !folder.is_some_and(has_lock) => Ok(anchor),
        _ => Err((folder, &source.unit.label)),
    };
    Some((entry.dialect as u8, entry.shares_names, place))
}
