//! `check --processor`: decides the validation clauses that call declared functions, by running them.

use std::collections::HashSet;
use std::path::PathBuf;

use indexmap::IndexSet;
use package::Processor;
use package::describe::declared_processor;
use runner::{Caller, Outcome as Called};
use tosca::check::{analyze, check};
use tosca::diagnostic::Reason;
use tosca::{Kind, Origin, Program, Report, UnitId};
use workspace::Target;

use super::code::{Finder, Search, default_settings};
use crate::failure::Outcome;
use crate::options::{Global, Identity, Imports};
use crate::output;

pub struct Functions<'a> {
    search: Search<'a>,
    allow_run: bool,
    /// Opened when the first value needs a function.
    finder: Option<Finder>,
    /// The names of the units whose code has been looked for.
    searched: HashSet<String>,
    notes: IndexSet<String>,
    hints: IndexSet<String>,
}

impl<'a> Functions<'a> {
    pub fn new(
        global: &'a Global,
        imports: &'a Imports,
        paths: &[PathBuf],
        identity: &'a Identity,
        processor: Processor,
        allow_run: bool,
    ) -> Self {
        Self {
            search: Search { global, imports, identity, paths: paths.to_vec(), processor },
            allow_run,
            finder: None,
            searched: HashSet::new(),
            notes: IndexSet::new(),
            hints: IndexSet::new(),
        }
    }

    /// As [`check`], with each function run that may be.
    pub fn check(&mut self, program: &Program) -> Report {
        let report = check(program);
        let needs_functions =
            report.unchecked.iter().any(|each| matches!(each.reason, Reason::Function(_)));
        if !needs_functions || self.search.processor.is_portable() {
            return report;
        }
        for unit in program.units() {
            let has_functions =
                program.definitions_of(unit).any(|id| program.kind(id) == Kind::Function);
            if has_functions
                && self.searched.insert(program.unit_name(unit))
                && let Err(failure) = self.find_code(program, unit)
            {
                let name = program.unit_name(unit);
                self.notes.insert(format!("the code of {name} was not found: {}", failure.message));
                self.hints.extend(failure.hint.clone());
            }
        }
        let Some(finder) = &self.finder else { return report };
        let caller = Caller::new(program, &finder.processor);
        let report = analyze(program, Some(&caller)).report;
        for (function, trouble) in caller.take_troubles() {
            let name = &program.definition(function).name;
            self.notes.insert(match &trouble {
                Called::NotRun(obstacle) => format!("`{name}` was not run: {}", obstacle.reason),
                other => format!("`{name}` gave {other}"),
            });
            if let Called::NotRun(obstacle) = trouble {
                self.hints.extend(obstacle.hint);
            }
        }
        report
    }

    fn find_code(&mut self, program: &Program, unit: UnitId) -> Outcome {
        let finder = match &mut self.finder {
            Some(finder) => finder,
            none => {
                let workspace = self.search.open(&self.search.processor, Vec::new())?;
                let settings = default_settings(self.search.global, self.allow_run);
                none.insert(Finder::new(
                    &self.search,
                    workspace,
                    runner::Processor::new(&self.search.processor, settings),
                ))
            }
        };
        let Some(entry) = program.entry(unit).map(|file| program.document(file)) else {
            return Ok(());
        };
        let (name, origin) = (program.unit_name(unit), &program.unit(unit).origin);
        let is_named = matches!(origin, Origin::Release { .. })
            || *origin == Origin::Sources && entry.profile.is_some();
        let found =
            is_named.then(|| finder.add(&Target::Published(name.parse()?), false)).transpose();
        let implementations = &mut finder.processor.implementations;
        if let Ok(Some(contract)) = &found {
            implementations.alias(&name, &contract.unit_name(contract.root_unit()));
            return Ok(());
        }
        // Sources that make no release, such as a template's own functions, may still have code.
        let declared = declared_processor(entry).ok().flatten();
        if *origin == Origin::Sources
            && declared.is_none_or(|declared| declared == self.search.processor)
        {
            implementations.add_mixed(program, unit);
        }
        if implementations.bundles_of(&name).is_empty() { found.map(drop) } else { Ok(()) }
    }

    /// Says why functions were not run, and what to do about it.
    pub fn print_hints(&self) {
        const SHOWN: usize = 10;
        self.notes.iter().take(SHOWN).for_each(|note| output::line(format_args!("note: {note}")));
        self.hints.iter().take(SHOWN).for_each(output::hint);
    }
}
