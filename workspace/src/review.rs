//! What `check` says beyond the language: of a package's listed files, and of the releases that it imports.

use std::collections::HashSet;
use std::sync::Arc;

use package::ReleaseId;
use tosca::model::Import;
use tosca::{Code, Diagnostic, Fault, FileId, Program, Report, Unit, UnitId};

use crate::{Download, Source, Workspace};

/// The root unit's import through which `file` was first reached, and the file that has it.
fn leading_import(program: &Program, file: FileId) -> Option<(FileId, &Import, FileId)> {
    let chain = program.import_chain(file);
    let last_own =
        chain.iter().rposition(|each| program.file(*each).unit == program.root_unit())?;
    let (from, to) = (chain[last_own], *chain.get(last_own + 1)?);
    let position = program.file(from).imports.iter().position(|each| each.file() == Some(to))?;
    Some((from, &program.document(from).imports[position], to))
}

/// What is to be said of a release, at the import that leads to it.
pub(crate) struct Remark {
    pub of: UnitId,
    diagnostic: Diagnostic,
}

impl Workspace {
    /// `program` is the loaded `source`.
    pub fn review(&self, source: &Source, program: &Program) -> Report {
        let mut report = source.packaging().verify();
        report.diagnostics.extend(self.remarks(source, program).map(|remark| remark.diagnostic));
        report
    }

    pub(crate) fn remarks(
        &self,
        source: &Source,
        program: &Program,
    ) -> impl Iterator<Item = Remark> + use<> {
        let (mut remarks, mut seen) = (Vec::new(), HashSet::new());
        for file in program.files().filter(|file| seen.insert(program.file(*file).unit)) {
            let Some((from, import, target)) = leading_import(program, file) else { continue };
            let unit = program.file(file).unit;
            let mut faults = self.notices(program, file, import);
            if target == file {
                faults.extend(self.sibling(source, &program.unit_name(unit), import));
            } else {
                let through =
                    format!("{} leads to it", program.unit_name(program.file(target).unit));
                faults = faults.into_iter().map(|fault| fault.note(&through)).collect();
            }
            let remark = |fault| Remark { of: unit, diagnostic: program.diagnose(from, fault) };
            remarks.extend(faults.into_iter().map(remark));
        }
        remarks.into_iter()
    }

    /// `None` for a local package, also if the registry has one of the same name and version.
    pub(crate) fn download_of(&self, unit: &Arc<Unit>) -> Option<Arc<Download>> {
        let download = self.downloaded(&ReleaseId::of_unit(unit)?.into())?;
        Arc::ptr_eq(&download.csar.release.unit, unit).then_some(download)
    }

    /// What the registry has said of the release that holds `file`.
    fn notices(&self, program: &Program, file: FileId, import: &Import) -> Vec<Fault> {
        let Some(download) = self.download_of(program.unit_of(file)) else { return Vec::new() };
        let (id, notices, span) = (download.record.id(), &download.notices, import.location().span);
        let compromised = notices.compromised.then(|| {
            let message = format!("{id} is signed by a key that was revoked as compromised");
            Fault::new(Code::CompromisedImport, span, message)
                .help("`link` refuses it: move to a release that its publisher has signed since")
        });
        let yanked = notices.yanked.then(|| {
            Fault::new(Code::YankedImport, span, format!("{id} is yanked"))
                .help("move to another version")
        });
        let deprecated = notices.deprecated.as_ref().map(|reason| {
            Fault::new(Code::DeprecatedImport, span, format!("{id} is deprecated: {reason}"))
        });
        [compromised, yanked, deprecated].into_iter().flatten().collect()
    }

    /// `imported` is the `NAME:VERSION` that `import` led to.
    fn sibling(&self, source: &Source, imported: &str, import: &Import) -> Option<Fault> {
        let (name, version) =
            imported.split_once(':').filter(|(name, _)| source.name() != Some(name))?;
        let beside: Vec<&Source> = self.sources.subjects_named(name).collect();
        let sibling =
            beside.last().filter(|_| beside.iter().all(|each| each.version() != Some(version)))?;
        let (own, location) = (sibling.version()?, import.location());
        let message = format!("this imports {imported}, and the one beside it is {own}");
        let fault = Fault::new(Code::SiblingVersion, location.span, message)
            .note(format!("`{}` is not used", sibling.label()));
        Some(match **location == *imported {
            true => fault.suggest(Some(format!("{name}:{own}"))),
            false => fault.help(format!("import version {own}")),
        })
    }
}
