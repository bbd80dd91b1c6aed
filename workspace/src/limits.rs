//! Says, without building, whether a package's files are within what a release may hold.

use std::collections::{BTreeMap, BTreeSet};

use package::build::check_files;
use package::meta::{self, Contents};
use package::{Limits, archive};
use tosca::Program;
use tosca::gather::{Scope, gather};

use crate::remote::local_artifacts;
use crate::sources::walk;
use crate::{Result, Source, Workspace};

impl Workspace {
    pub(crate) fn surely_fits(&self, source: &Source, program: &Program) -> bool {
        surely_fits(source, program, &packed_roots(source, program), &self.sources.limits)
    }

    /// Applies the limits on files, bytes and paths that publishing does. `program` is the loaded
    /// `source`.
    pub fn check_limits(&self, source: &Source, program: &Program) -> Result {
        let (limits, unit) = (&self.sources.limits, &source.unit);
        let roots = packed_roots(source, program);
        if source.csar.is_some() || surely_fits(source, program, &roots, limits) {
            return Ok(());
        }
        let mut files = match gather(program, source.scope) {
            Ok(snapshot) => snapshot.files,
            // A listing stops at a limit. Any other file that cannot be packed is for `build` to name.
            Err(_) if roots.iter().all(|root| unit.files.list(root).is_ok()) => return Ok(()),
            Err(report) => return Err(report.into()),
        };
        let dialect = program.document(program.root()).dialect;
        source
            .packaging()
            .install(&mut files, &Contents { entry: &unit.entry, dialect, ..Contents::default() });
        let sizes = files.0.iter().map(|(path, blob)| (path, blob.bytes.len() as u64));
        check_files(sizes.clone(), limits)?;
        if sizes.map(|(_, size)| size).sum::<u64>() > limits.archive_bytes {
            limits.check_archive(archive::zip(&files)?.len() as u64)?;
        }
        Ok(())
    }
}

/// The files and folders that may be packed beside the TOSCA. An empty path is the whole folder.
fn packed_roots(source: &Source, program: &Program) -> BTreeSet<String> {
    if source.scope == Scope::Folder {
        return [String::new()].into();
    }
    let mut roots = BTreeSet::new();
    for (file, location) in local_artifacts(program) {
        let found = source.unit.find(&program.file(file).path, &location);
        roots.extend(found.and_then(|path| Some(path.split('/').next()?.to_owned())));
    }
    roots.remove("..");
    roots
}

/// Goes by the sizes of all that might be packed, which spares reading any of it.
fn surely_fits(
    source: &Source,
    program: &Program,
    roots: &BTreeSet<String>,
    limits: &Limits,
) -> bool {
    let own = program.files_of(program.root_unit()).map(|file| program.file(file).path.clone());
    let mut paths: BTreeSet<String> = own.collect();
    for root in roots {
        match (&source.folder_paths, &source.folder) {
            (Some(known), _) => paths.extend(known.iter().cloned()),
            (None, Some(folder)) => {
                paths.extend(walk(folder, root).flatten().map(|(path, _)| path))
            }
            (None, None) => return false,
        }
    }
    let mut sizes = BTreeMap::from([(meta::PATH.to_owned(), 0)]);
    for path in paths {
        let size = match &source.folder {
            Some(folder) => match std::fs::metadata(folder.join(&path)) {
                // A link to a folder stands for any number of files.
                Ok(found) if found.is_dir() => return false,
                found => found.map_or(0, |found| found.len()),
            },
            None => source.unit.files.read(&path).map_or(0, |bytes| bytes.len() as u64),
        };
        sizes.insert(path.replace("../", "parent/"), size);
    }
    sizes.values().sum::<u64>() <= limits.archive_bytes && check_files(sizes, limits).is_ok()
}
