//! Turns what the linker writes into the files of the output folder.

use package::meta::{Contents, Packaging};
use package::{ReleaseId, archive};
use tosca::link::{LinkedFolder, Linker};
use tosca::model::ImportTarget;
use tosca::{MemoryFiles, Program, Report, UnitId, path};

use crate::failure::Outcome;

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Layout {
    /// A folder for each profile, with imports as relative paths
    #[default]
    Tree,
    /// A CSAR for each profile, with `profile:` imports kept. What is imported by URL goes inside
    Csars,
    /// One YAML file with no imports, beside its artifacts
    Flat,
}

pub struct Output {
    pub files: MemoryFiles,
    /// The file to hand to a compiler.
    pub entry: String,
    pub warnings: Report,
}

pub struct Writer<'a> {
    pub linker: &'a Linker<'a>,
    pub program: &'a Program,
    /// The root's, as it was before anything was rewritten.
    pub packaging: &'a Packaging<'a>,
}

impl Writer<'_> {
    pub fn write(&self, layout: Layout) -> Outcome<Output> {
        match layout {
            Layout::Tree => self.tree(),
            Layout::Flat => Ok(self.package(self.linker.flat()?)),
            // No catalogue resolves a file of another package, so the archive must hold it.
            Layout::Csars if self.imports_release_file() => {
                let (tree, entry) = (self.tree()?, self.archive_name(self.program.root_unit()));
                let files = MemoryFiles::from_iter([(entry.clone(), archive::zip(&tree.files)?)]);
                Ok(Output { files, entry, ..tree })
            }
            Layout::Csars => self.archives(),
        }
    }

    fn tree(&self) -> Outcome<Output> {
        let mut output = self.package(self.linker.tree()?);
        output.warnings.extend(self.linker.tree_warnings());
        Ok(output)
    }

    fn imports_release_file(&self) -> bool {
        let program = self.program;
        program.files().any(|file| {
            let mut imports =
                program.document(file).imports.iter().zip(&program.file(file).imports);
            imports.any(|(import, imported)| {
                matches!(import.target, ImportTarget::File { .. })
                    && imported
                        .file()
                        .is_some_and(|to| program.file(to).unit != program.file(file).unit)
            })
        })
    }

    fn packaging_of(&self, unit: UnitId) -> Packaging<'_> {
        let unit = self.program.unit(unit);
        Packaging::of(&*unit.files, &unit.entry).labelled(&unit.label)
    }

    /// Makes the folder one package, which says of itself what the root did.
    fn package(&self, linked: LinkedFolder) -> Output {
        let LinkedFolder { mut files, entry, others } = linked;
        let (program, mut warnings) = (self.program, Report::default());
        for unit in program.units().skip(1) {
            let (packaging, folder) = (self.packaging_of(unit), self.linker.folder(unit));
            if !folder.is_empty() && !packaging.paths().is_empty() {
                warnings.diagnostics.extend(packaging.refresh_within(&mut files, &folder));
            }
        }
        let old_paths = program.starts().map(|file| program.file(file).path.clone());
        let contents = Contents {
            entry: &entry,
            dialect: program.document(program.root()).dialect,
            others: Some(&others[..]).filter(|others| !others.is_empty()),
            folder: &self.linker.folder(program.root_unit()),
            moved: old_paths.zip(std::iter::once(&entry).chain(&others).cloned()).collect(),
            ..Contents::default()
        };
        warnings.extend(install(self.packaging, &mut files, contents));
        Output { files, entry, warnings }
    }

    fn archives(&self) -> Outcome<Output> {
        let (mut files, mut warnings) = (MemoryFiles::default(), Report::default());
        for mut package in self.linker.packages()? {
            let own =
                (package.unit != self.program.root_unit()).then(|| self.packaging_of(package.unit));
            let contents =
                Contents { entry: &package.entry, dialect: package.dialect, ..Contents::default() };
            warnings.extend(install(
                own.as_ref().unwrap_or(self.packaging),
                &mut package.files,
                contents,
            ));
            files.write(&self.archive_name(package.unit), archive::zip(&package.files)?);
        }
        Ok(Output { files, entry: self.archive_name(self.program.root_unit()), warnings })
    }

    fn archive_name(&self, unit: UnitId) -> String {
        let unit = self.program.unit(unit);
        let stem =
            path::file_name(&unit.entry).rsplit_once('.').map_or("service", |(stem, _)| stem);
        ReleaseId::of_unit(unit).map_or_else(|| format!("{stem}.csar"), |id| id.file_name())
    }
}

fn install(packaging: &Packaging, files: &mut MemoryFiles, contents: Contents) -> Report {
    packaging.install(files, &Contents { is_linked: true, ..contents })
}
