//! What imports bring together: two dialects, two definitions of a name, two versions of a profile.

use rustc_hash::FxHashSet;

use super::Checker;
use crate::program::Imported;
use crate::yaml::Span;
use crate::{Code, DefId, Fault, FileId};

impl Checker<'_> {
    pub(super) fn older_imports(&mut self) {
        let file = self.program.file(self.file);
        for (import, imported) in file.document.imports.iter().zip(&file.imports) {
            let Imported::File(target) = imported else { continue };
            let dialect = self.program.document(*target).dialect;
            if !dialect.is_v2() {
                let message = format!("`{}` is written in {}", import.location(), dialect.name());
                let fault = Fault::new(Code::LegacyForm, import.location().span, message);
                self.report(fault.help("a TOSCA 2.0 processor need not read 1.x"));
            }
        }
    }

    pub(super) fn shadowed_imports(&mut self) {
        let (program, file) = (self.program, self.file);
        let has_own_names = !program.document(file).shares_names;
        if has_own_names && program.scope(file).nth(1).is_none() {
            return;
        }
        let is_normative = |id| program.is_normative_in(id, program.document(file).dialect);
        // Libraries of 1.x often hold copies of each other's types.
        let is_hidden = |id: DefId, other: DefId| match (
            has_own_names,
            program.sees(file, program.file_of(other)),
        ) {
            (true, is_imported) => is_imported,
            (false, true) => program.definition(id).node != program.definition(other).node,
            // Whoever defines the root of the family as well has a copy of the Simple Profile.
            (false, false) => {
                is_normative(other)
                    && program.lineage(other).last().is_some_and(|root| {
                        program.named(program.kind(root), &program.definition(root).name).len() == 1
                    })
            }
        };
        let is_profile = |file: FileId| {
            let entry = program.entry(program.file(file).unit).unwrap_or(file);
            [file, entry].iter().any(|file| program.document(*file).profile.is_some())
        };
        for id in program.definitions_in(file) {
            let definition = program.definition(id);
            let namesakes = program.named(definition.kind, &definition.name);
            if self.spend(namesakes.len() - 1, definition.name.span).is_none() {
                return;
            }
            let Some(&other) =
                namesakes.iter().find(|other| **other != id && is_hidden(id, **other))
            else {
                continue;
            };
            // Among a service's own files, the OASIS test suite accepts it.
            let code = if is_profile(file) || is_profile(program.file_of(other)) {
                Code::ShadowedImport
            } else {
                Code::NonportableForm
            };
            let (name, noun) = (&definition.name, definition.kind.noun());
            let (message, note, help) = if is_normative(other) {
                let note =
                    format!("the other is defined by {}", program.unit_name(program.home(other)));
                (format!("`{name}` hides a normative {noun} of the same name"), note, "rename it")
            } else {
                let message = format!("`{name}` hides an imported {noun} of the same name");
                let note = format!("the other is defined {}", self.place(other));
                (message, note, "rename it, or give the import a `namespace`")
            };
            let fault =
                Fault::new(code, name.span, message).label("this one wins").note(note).help(help);
            if has_own_names { self.report(fault) } else { self.report_sparingly("hidden", fault) }
        }
    }

    /// Names that two imports of the root define. Those that are used have been reported there.
    pub(super) fn unused_clashes(&mut self) {
        let (program, root) = (self.program, self.file);
        let has_own_names = !program.document(root).shares_names;
        let reported: FxHashSet<String> = self
            .log
            .faults
            .iter()
            .filter(|(_, fault)| fault.code == Code::NameClash)
            .map(|(_, fault)| fault.message.clone())
            .collect();
        for candidates in program.clashes(root) {
            let span = self.import_leading_to(program.file_of(candidates[candidates.len() - 1]));
            // A bundle exports no names, and two versions of one profile have their own warning.
            let profile = |id: &DefId| {
                program.unit_name(program.home(*id)).split(':').next().map(str::to_owned)
            };
            let are_versions = program.home(candidates[0]) != program.home(candidates[1])
                && profile(&candidates[0]) == profile(&candidates[1]);
            let code =
                if !has_own_names || are_versions || program.document(root).bindings.is_some() {
                    Code::ShadowedImport
                } else {
                    Code::NameClash
                };
            let fault = self.clash(code, span, &candidates);
            let differs =
                |id: &DefId| program.definition(*id).node != program.definition(candidates[0]).node;
            if !has_own_names && candidates.iter().any(differs) {
                self.report_sparingly("clash", fault.label("the last import wins"));
            } else if has_own_names && !reported.contains(&fault.message) {
                self.report(fault);
            }
        }
    }

    pub(super) fn two_versions(&mut self) {
        let program = self.program;
        for [(first, name, first_version), (file, _, version)] in program.second_versions() {
            if self.spend(program.files().count(), Span::default()).is_some() {
                let chain = |file: FileId| {
                    let steps: Vec<String> = program
                        .import_chain(file)
                        .into_iter()
                        .map(|step| self.origin(step))
                        .collect();
                    steps.join(" -> ")
                };
                let message =
                    format!("versions {first_version} and {version} of `{name}` are both in use");
                let fault = Fault::new(Code::TwoVersions, self.import_leading_to(file), message)
                    .label("the types of one version do not match those of the other")
                    .note(chain(first))
                    .note(chain(file))
                    .help("use profiles that import the same version");
                self.report(fault);
            }
        }
    }

    /// The import of the root through which `file` was reached.
    fn import_leading_to(&self, file: FileId) -> Span {
        let root = self.program.file(self.program.root());
        let step = self.program.import_chain(file).get(1).copied().map(Imported::File);
        let mut imports = root.document.imports.iter().zip(&root.imports);
        imports
            .find(|(_, imported)| Some(**imported) == step)
            .map_or_else(Span::default, |(import, _)| import.location().span)
    }
}
