//! Says, without building, whether a package's files are within what a release may hold.

use package::build::check_files;
use package::{Limits, meta};
use tosca::Program;
use tosca::gather::{Scope, gather};

use crate::remote::local_artifacts;
use crate::sources::survey;
use crate::{Result, Source, Workspace};

impl Workspace {
    /// Applies the limits on files, bytes and paths that publishing does. `program` is the loaded `source`.
    pub fn check_limits(&self, source: &Source, program: &Program) -> Result {
        let limits = &self.sources.limits;
        if source.csar.is_some() || surely_fits(source, program, limits) {
            return Ok(());
        }
        let mut files = gather(program, source.scope)?.files;
        meta::Meta::install(
            &mut files,
            &source.unit.entry,
            program.document(program.root()).dialect,
        );
        let sizes = files.0.iter().map(|(path, blob)| (path, blob.bytes.len() as u64));
        check_files(sizes.clone(), limits)?;
        if sizes.map(|(_, size)| size).sum::<u64>() > limits.archive_bytes {
            limits.check_archive(package::archive::zip(&files)?.len() as u64)?;
        }
        Ok(())
    }
}

/// Goes by the sizes of all that might be packed, which spares reading any of it.
fn surely_fits(source: &Source, program: &Program, limits: &Limits) -> bool {
    let own = || program.files_of(program.root_unit());
    let size = |path: &str| source.unit.files.size(path).unwrap_or_default();
    let mut files = match &source.folder {
        Some(folder)
            if source.scope == Scope::Folder || !local_artifacts(program, own()).is_empty() =>
        {
            let Some(files) = survey(folder, limits.files) else { return false };
            files
        }
        Some(_) => Default::default(),
        None => {
            let listed = source.unit.files.list("").unwrap_or_default().into_iter();
            listed.map(|file| (file.path.clone(), size(&file.path))).collect()
        }
    };
    for path in own().map(|file| &program.file(file).path) {
        files.insert(path.replace("../", "parent/"), size(path));
    }
    files.entry(meta::PATH.to_owned()).or_default();
    files.values().sum::<u64>() <= limits.archive_bytes && check_files(files, limits).is_ok()
}
