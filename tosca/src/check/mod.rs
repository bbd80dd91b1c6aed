//! The static checker. Each construct has its own file.
//!
//! Grammar is checked when a file is read. What needs other definitions is checked here, on their
//! [shapes](crate::shape). Where a type is not known, nothing is said of what depends on it.

mod assignment;
mod builtin_call;
mod call;
mod classes;
mod data_type;
mod evaluate;
mod imports;
mod interface;
mod path;
mod property;
mod query;
mod references;
mod relationship_kind;
mod requirement;
mod requirement_assignment;
mod service;
mod substitution;
mod target;
mod types;
mod value;
mod workflow;

use std::cell::LazyCell;
use std::rc::Rc;

use regex::Regex;
use rustc_hash::FxHashMap;

use crate::model::{Members, Name, Service};
use crate::shape::{Part, Shapes, SignatureShape, Site, Slots, Table, Typing};
use crate::yaml::{Span, Text};
use crate::{Code, DefId, Fault, FileId, Origin, Program, Report, closest};
use path::Entity;

/// Checks the root unit, with the files that it imports by URL.
///
/// Other profiles are not checked here: only what keeps them from loading is reported.
pub fn check(program: &Program) -> Report {
    // A bundle or a 1.x file often needs none.
    let build_shapes = || Shapes::new(program);
    let shapes = LazyCell::new(&build_shapes as _);
    let text_bytes: usize =
        program.files().map(|file| program.document(file).yaml.text.len()).sum();
    let mut checker = Checker {
        program,
        shapes: &shapes,
        file: program.root(),
        faults: program.load_faults().to_vec(),
        steps_left: Some(5_000_000 + 16 * text_bytes),
        suggestion_steps_left: 1_000_000,
        patterns: FxHashMap::default(),
        signatures: FxHashMap::default(),
    };
    for file in program.files() {
        checker.file = file;
        if is_checked(program, file) || !program.document(file).is_readable {
            checker.check_file();
        }
    }
    checker.file = program.root();
    checker.two_versions();
    checker.unused_clashes();
    checker.faults.extend(crate::bind::check(program));
    checker.drop_consequences_of_syntax_errors();
    checker.faults.into_iter().map(|(file, fault)| program.diagnose(file, fault)).collect()
}

/// Whether `file` is part of what is being checked, and not of a profile that it depends on.
pub fn is_checked(program: &Program, file: FileId) -> bool {
    program.file(file).unit == program.root_unit()
        || matches!(program.unit_of(file).origin, Origin::Remote(_))
}

struct Checker<'a, 'p> {
    program: &'p Program,
    shapes: &'a LazyCell<Shapes<'p>, &'a dyn Fn() -> Shapes<'p>>,
    /// The file that is being checked.
    file: FileId,
    faults: Vec<(FileId, Fault)>,
    /// Bounds the work that is a product of two sizes, such as values times clauses. `None` once spent.
    steps_left: Option<usize>,
    suggestion_steps_left: usize,
    /// `None` for one that the `regex` crate cannot read.
    patterns: FxHashMap<Text, Option<Regex>>,
    signatures: FxHashMap<DefId, Rc<[SignatureShape<'p>]>>,
}

/// What the functions in an expression refer to.
#[derive(Clone, Default)]
struct Scope<'p> {
    /// `SELF`, if it is known.
    this: Option<Rc<Entity<'p>>>,
    /// `$value`, in a validation clause.
    value: Option<Rc<Typing<'p>>>,
    service: Option<&'p Service>,
    inputs: Option<Rc<Slots<'p>>>,
    workflow_inputs: Option<Rc<Slots<'p>>>,
    /// Set while a constant is tried against a signature: the calls in it are checked elsewhere.
    is_trial: bool,
}

impl<'p> Scope<'p> {
    fn with_self(&self, this: Option<Entity<'p>>) -> Self {
        Self { this: this.map(Rc::new), ..self.clone() }
    }
}

impl<'p> Checker<'_, 'p> {
    fn check_file(&mut self) {
        let document = self.program.document(self.file);
        // An import takes a file's types and never its template, which counts only in a root.
        let is_root = self.program.roots().contains(&self.file);
        let (own, skipped) = (
            document.service.as_deref().filter(|_| is_root),
            document.service.as_deref().filter(|_| !is_root),
        );
        for fault in outside(&document.faults, skipped.map(|service| &service.faults)) {
            self.report(fault.clone());
        }
        self.references(outside(&document.references, skipped.map(|service| &service.references)));
        self.undeclared_functions(outside(&document.calls, skipped.map(|service| &service.calls)));
        if document.dialect.is_v2() {
            self.older_imports();
            self.shadowed_imports();
            self.program.definitions_in(self.file).for_each(|id| self.definition(id));
            own.into_iter().for_each(|service| self.service(service));
        }
    }

    /// What the lines lost to a syntax error seem to leave missing is no fault of its own.
    fn drop_consequences_of_syntax_errors(&mut self) {
        let program = self.program;
        let documents = program.files().map(|file| program.document(file));
        let damaged: Vec<_> =
            documents.filter(|each| !each.yaml.skipped.is_empty()).take(16).collect();
        if damaged.is_empty() {
            return;
        }
        self.faults.retain(|(file, fault)| {
            let document = program.document(*file);
            let written = document.yaml.text.get(fault.span.range()).unwrap_or_default();
            let name =
                written.trim_matches(['"', '\'', '$']).rsplit(':').next().unwrap_or_default();
            match fault.code {
                Code::YamlSyntax => true,
                _ if document.is_damaged(fault.span) => false,
                Code::UnknownType
                | Code::UndefinedType
                | Code::UnknownNamespace
                | Code::UnknownRepository
                | Code::UndeclaredFunction
                | Code::UnknownName => !damaged.iter().any(|each| each.may_have_lost(name)),
                _ => true,
            }
        });
    }

    fn site(&self) -> Site {
        Site { file: self.file, owner: None }
    }

    fn report(&mut self, fault: Fault) {
        self.faults.push((self.file, fault));
    }

    /// Takes `steps` from the budget. Returns `None` if the work at `span` must be left out.
    fn spend(&mut self, steps: usize, span: Span) -> Option<()> {
        self.steps_left = self.steps_left?.checked_sub(steps);
        if self.steps_left.is_none() {
            let message =
                "validation clauses and matching take too long, and are not checked from here on";
            self.report(Fault::new(Code::IncompleteCheck, span, message));
        }
        self.steps_left.map(drop)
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
        let mut known = known.into_iter();
        let first: Vec<&str> = known.by_ref().take(MOST_LISTED + 1).collect();
        let mut fault = Fault::new(code, name.span, format!("{owner} has no {noun} `{name}`"));
        if (1..=MOST_LISTED).contains(&first.len()) {
            fault = fault.help(format!("it has: {}", first.join(", ")));
        }
        let suggestion = self.suggestion(name, first.into_iter().chain(known));
        self.report(fault.suggest(suggestion));
    }

    /// Reports a refinement, one of `items`, of a member that `owner` does not have.
    fn refines_nothing<T: Part + Clone, M>(
        &mut self,
        (owner, noun): (&str, &str),
        table: &Table<'p, T>,
        items: &Members<M>,
        name: &Name,
    ) {
        const MOST_SEARCHED: usize = 200;
        let known = table.names().take(MOST_SEARCHED).filter(|known| {
            !items.contains_key(*known)
                || table.declared(known).is_some_and(|(_, before)| before.is_some())
        });
        self.absent(Code::UnknownMember, &format!("`{owner}`"), noun, name, known);
    }

    /// The member called `name`. If there is surely none, that is reported with `code`.
    fn member<'t, T: Part + Clone>(
        &mut self,
        code: Code,
        (owner, noun): (&str, &str),
        table: &'t Table<'p, T>,
        name: &Name,
    ) -> Option<&'t T> {
        let member = table.get(name);
        if member.is_none() && !table.is_open() {
            self.absent(code, &format!("`{owner}`"), noun, name, table.names());
        }
        member
    }
}

fn outside<'a, T>(
    all: &'a [T],
    skipped: Option<&std::ops::Range<usize>>,
) -> impl Iterator<Item = &'a T> + use<'a, T> {
    let skipped = skipped.cloned().unwrap_or_default();
    all[..skipped.start].iter().chain(&all[skipped.end..])
}
