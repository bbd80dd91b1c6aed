//! The static checker. Each construct has its own file.
//!
//! Grammar is checked when a file is read. What needs other definitions is checked here, on the
//! [effective types](crate::effective). Where a type is not known, nothing is said of what depends on it.

mod analysis;
mod assignment;
mod builtin_call;
mod call;
pub mod cases;
mod classes;
mod cycles;
mod data_type;
pub mod editor;
mod imports;
mod interface;
mod log;
mod older;
mod path;
mod presets;
mod probe;
mod property;
mod query;
mod references;
mod relationship_kind;
mod requirement;
mod requirement_assignment;
mod rules;
mod service;
mod substitution;
mod target;
mod together;
mod types;
mod validation;
mod value;
mod workflow;

use std::sync::Arc;

pub use analysis::{Analysis, Referent, Valid, analyze, validate};
pub use probe::{Answer, Fulfilment, Probe};
use rustc_hash::FxHashMap;
pub use together::{Apart, check_together};

use crate::diagnostic::Reason;
use crate::effective::{Member, Properties, Refinable, Source, Table, Types, Typing};
use crate::evaluate::{DeclaredFunctions, Evaluator};
use crate::model::{Extension, Members, Name, Service};
use crate::yaml::Span;
use crate::{Code, Fault, FileId, Origin, Program, Report, closest, keys};
use path::Entity;

/// Checks the root unit, with the files that it imports by URL.
///
/// Other profiles are not checked here: only what keeps them from loading is reported.
pub fn check(program: &Program) -> Report {
    let mut checker = Checker::new(program, None);
    checker.check_program();
    checker.into_report()
}

/// Whether `file` is part of what is being checked, and not of a profile that it depends on.
pub fn is_checked(program: &Program, file: FileId) -> bool {
    program.file(file).unit == program.root_unit()
        || matches!(program.unit_of(file).origin, Origin::Remote(_))
}

struct Checker<'p> {
    program: &'p Program,
    types: Types<'p>,
    evaluator: Evaluator<'p>,
    /// The file that is being checked.
    file: FileId,
    log: log::Log,
    /// `None` if only the report is wanted.
    findings: Option<analysis::Findings>,
    /// For each form that is reported sparingly: how often a file has it, and the faults held back.
    repeats: FxHashMap<(FileId, &'static str), (usize, Vec<Fault>)>,
    out_of_budget_at: Option<(FileId, Span)>,
    suggestion_steps_left: usize,
    /// Few do, and otherwise no template need look at the values that it inherits.
    types_read_service: bool,
    /// Whether any call reads a property or an attribute, once that is known.
    reads_values: Option<bool>,
    /// The entry was made for a repository whose files import nothing, as Winery's do.
    is_winery: bool,
    presets: presets::Presets,
}

/// What the functions in an expression refer to.
#[derive(Clone, Default)]
struct Scope<'p> {
    /// `SELF`, if it is known.
    this: Option<Arc<Entity>>,
    /// `$value`, in a validation clause.
    value: Option<Arc<Typing>>,
    service: Option<&'p Service>,
    inputs: Option<Arc<Properties>>,
    workflow_inputs: Option<Arc<Properties>>,
    /// Set while a value is tried against a second type: the calls in it are checked elsewhere.
    is_trial: bool,
    /// Its complex values are merged into others, and so need not be whole.
    is_merged: bool,
    /// The value is a type's, and is read as if the template at hand had written it.
    is_inherited: bool,
}

impl Scope<'_> {
    const TRIAL: Self = Self {
        this: None,
        value: None,
        service: None,
        inputs: None,
        workflow_inputs: None,
        is_trial: true,
        is_merged: false,
        is_inherited: false,
    };

    /// Whether it is outside any service template.
    fn is_in_type(&self) -> bool {
        self.service.is_none()
    }

    fn with_self(&self, this: Option<Entity>) -> Self {
        Self { this: this.map(Arc::new), ..self.clone() }
    }
}

impl<'p> Checker<'p> {
    fn new(program: &'p Program, functions: Option<&'p dyn DeclaredFunctions>) -> Self {
        Self {
            program,
            types: program.types(),
            evaluator: Evaluator::new(program, functions),
            file: program.root(),
            log: Default::default(),
            findings: None,
            repeats: FxHashMap::default(),
            out_of_budget_at: None,
            suggestion_steps_left: 1_000_000,
            types_read_service: program.files().map(|file| program.document(file)).any(|each| {
                each.types_read_inputs || each.types_read_properties && !each.dialect.is_v2()
            }),
            reads_values: None,
            is_winery: program.document(program.root()).metadata(keys::GENERATED).is_some(),
            presets: Default::default(),
        }
    }

    fn check_program(&mut self) {
        self.check_files(self.program.files());
        self.file = self.program.root();
        self.two_versions();
        self.unused_clashes();
        self.report_all(import_and_artifact_faults(self.program));
    }

    fn check_files(&mut self, files: impl Iterator<Item = FileId>) {
        let program = self.program;
        for file in files {
            self.file = file;
            if (is_checked(program, file) || !program.document(file).is_readable)
                && self.is_in_focus()
            {
                self.check_file();
            }
        }
    }

    fn report_all(&mut self, faults: impl Iterator<Item = (FileId, Fault)>) {
        faults.for_each(|(file, fault)| self.report_in(file, fault));
    }

    fn check_file(&mut self) {
        let document = self.program.document(self.file);
        // An import takes a file's types and never its template, which counts only in a root.
        let is_root = self.program.file(self.file).is_root;
        let (own, skipped) = (
            document.service.as_deref().filter(|_| is_root),
            document.service.as_deref().filter(|_| !is_root),
        );
        for fault in outside(&document.faults, skipped.map(|service| &service.faults)) {
            self.report(fault.clone());
        }
        let mut top = document.yaml.root.entries().iter().filter(|_| skipped.is_some());
        if let Some(entry) =
            top.find(|it| ["service_template", "topology_template"].contains(&it.name()))
            && self.program.file(self.file).unit == self.program.root_unit()
        {
            self.not_checked(entry.key.span, Reason::Imported);
        }
        self.references(outside(&document.references, skipped.map(|service| &service.references)));
        self.shadowed_imports();
        if !self.is_older() {
            let skipped = skipped.map(|service| &service.calls);
            self.undeclared_functions(outside(&document.calls, skipped));
            self.older_imports();
        }
        self.program.definitions_in(self.file).for_each(|id| self.definition(id));
        own.into_iter().for_each(|service| self.service(service));
    }

    fn source(&self) -> Source {
        Source { file: self.file, owner: None }
    }

    /// The likeliest of `candidates`. A run with thousands of faults stops looking.
    fn suggestion<'c>(
        &mut self,
        wrong: &str,
        candidates: impl IntoIterator<Item = &'c str>,
    ) -> Option<&'c str> {
        let left = &mut self.suggestion_steps_left;
        let affordable = candidates.into_iter().take_while(|_| {
            *left = left.saturating_sub(1);
            *left > 0
        });
        closest(wrong, affordable)
    }

    /// Reports that `owner` has no `noun` called `name`.
    fn absent<'c>(
        &mut self,
        code: Code,
        owner: &str,
        noun: &str,
        name: &Name,
        known: impl IntoIterator<Item = &'c str>,
    ) {
        const MOST_LISTED: usize = 8;
        let Some(known) = self.expects_name(name, noun, known) else { return };
        let mut known = known.into_iter();
        let first: Vec<&str> = known.by_ref().take(MOST_LISTED + 1).collect();
        let mut fault = Fault::new(code, name.span, format!("{owner} has no {noun} `{name}`"));
        if (1..=MOST_LISTED).contains(&first.len()) {
            fault = fault.help(format!("it has: {}", first.join(", ")));
        }
        let suggestion = self.suggestion(name, first.into_iter().chain(known));
        // A unit, or an operation after its interface, is only a part of its scalar.
        let written = self.program.document(self.file).yaml.text.get(name.span.range());
        let written = written.unwrap_or_default().trim_matches(['"', '\'']);
        let (before, after) = written.rsplit_once(&**name).unwrap_or_default();
        self.report(fault.suggest_within(suggestion, |near| format!("{before}{near}{after}")));
    }

    /// Reports a refinement, one of `items`, of a member that `owner` does not have.
    fn refines_nothing<T: Refinable, M>(
        &mut self,
        (owner, noun): (&str, &str),
        table: &Table<T>,
        items: &Members<M>,
        name: &Name,
    ) {
        const MOST_SEARCHED: usize = 200;
        let known = table.names().take(MOST_SEARCHED).filter(|known| {
            !items.contains_key(*known)
                || table.get(known).is_some_and(|member| member.refined().is_some())
        });
        self.absent(Code::UnknownMember, &format!("`{owner}`"), noun, name, known);
    }

    /// The member called `name`. If there is surely none, that is reported with `code`.
    fn member<'t, T: editor::Described>(
        &mut self,
        code: Code,
        (owner, noun): (&str, &str),
        table: &'t Table<T>,
        name: &Name,
    ) -> Option<&'t Member<T>> {
        self.expects_member(name, table);
        let member = table.get(name);
        match member {
            Some(member) => self.refers_to_member(name, member),
            None if table.is_open() => {}
            None => self.absent(code, &format!("`{owner}`"), noun, name, table.names()),
        }
        member
    }
}

fn import_and_artifact_faults(program: &Program) -> impl Iterator<Item = (FileId, Fault)> {
    let all = program.load_faults().iter().cloned().chain(crate::bind::check(program));
    all.filter(|(file, fault)| {
        // Unfurl also takes the name of a command or a class for an artifact.
        let is_unfurl = program.document(*file).extension == Some(Extension::Unfurl);
        !(is_unfurl && fault.code == Code::MissingArtifact && fault.fix.is_none())
    })
}

fn outside<'a, T>(
    all: &'a [T],
    skipped: Option<&std::ops::Range<usize>>,
) -> impl Iterator<Item = &'a T> + use<'a, T> {
    let skipped = skipped.cloned().unwrap_or_default();
    all[..skipped.start].iter().chain(&all[skipped.end..])
}
