//! All that checking finds out: the diagnostics, what each name refers to, and the type of each value.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Checker;
use super::editor::Notes;
use crate::effective::Typing;
use crate::evaluate::DeclaredFunctions;
use crate::yaml::Span;
use crate::{DefId, FileId, Kind, Origin, Program, Report};

/// What a name refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Referent {
    /// A type, function or repository.
    Definition(DefId),
    /// A member of a type, by the name in its last declaration.
    Member {
        owner: DefId,
        file: FileId,
        span: Span,
    },
    /// The rest are in the same file. Each span is that of the name where it is defined.
    Template {
        kind: Kind,
        span: Span,
    },
    /// An input or output of the service template or of a workflow.
    Parameter(Span),
    Workflow(Span),
    Step(Span),
}

impl Referent {
    /// Where its name is defined. `file` is the one that refers to it.
    pub fn place(self, program: &Program, file: FileId) -> (FileId, Span) {
        match self {
            Self::Definition(id) => (program.file_of(id), program.definition(id).name.span),
            Self::Member { file, span, .. } => (file, span),
            Self::Template { span, .. }
            | Self::Parameter(span)
            | Self::Workflow(span)
            | Self::Step(span) => (file, span),
        }
    }
}

#[derive(Default)]
pub(super) struct Findings {
    pub referents: BTreeMap<(FileId, Span), Referent>,
    pub typings: BTreeMap<(FileId, Span), Arc<Typing>>,
    pub notes: Option<Box<Notes>>,
}

impl Findings {
    pub fn for_editor(notes: Notes) -> Self {
        Self { notes: Some(Box::new(notes)), ..Self::default() }
    }
}

/// Of the files that are [checked](super::is_checked).
pub struct Analysis {
    pub report: Report,
    findings: Findings,
}

/// As [`check`](super::check), and keeps what it learns. `functions` runs the declared functions.
pub fn analyze<'p>(program: &'p Program, functions: Option<&'p dyn DeclaredFunctions>) -> Analysis {
    let mut checker = Checker::new(program, functions);
    checker.findings = Some(Findings::default());
    checker.check_program();
    checker.into_analysis()
}

impl Analysis {
    /// What the name whose scalar is at `span` refers to.
    pub fn referent(&self, file: FileId, span: Span) -> Option<Referent> {
        self.findings.referents.get(&(file, span)).copied()
    }

    /// Every name that refers to something, in the order of the text.
    pub fn references(&self) -> impl Iterator<Item = (FileId, Span, Referent)> {
        self.findings.referents.iter().map(|((file, span), referent)| (*file, *span, *referent))
    }

    /// The type that the value at `span` must have.
    pub fn typing_of(&self, file: FileId, span: Span) -> Option<&Arc<Typing>> {
        self.findings.typings.get(&(file, span))
    }

    /// The type that the innermost value around `offset` must have.
    pub fn typing_at(&self, file: FileId, offset: u32) -> Option<&Arc<Typing>> {
        let last = Span { start: offset, end: u32::MAX };
        let before = self.findings.typings.range((file, Span::default())..=(file, last));
        let around = before.filter(|((_, span), _)| offset < span.end);
        around.min_by_key(|((_, span), _)| span.range().len()).map(|(_, typing)| typing)
    }
}

/// A program that has no errors.
#[derive(Clone, Copy)]
pub struct Valid<'p>(&'p Program);

/// The proof that `program` passes, with its warnings. Otherwise the report, which has errors.
pub fn validate(program: &Program) -> Result<(Valid<'_>, Report), Report> {
    let report = super::check(program);
    if report.has_errors() { Err(report) } else { Ok((Valid(program), report)) }
}

impl<'p> Valid<'p> {
    /// A release passed when it was built, and stands even if today's checker would refuse it.
    pub fn released(program: &'p Program) -> Option<Self> {
        let origin = &program.unit(program.root_unit()).origin;
        matches!(origin, Origin::Release { .. }).then_some(Self(program))
    }

    /// `copy` has the files that [`gather`](crate::gather) made of this program, which mean the same.
    pub fn gathered(self, copy: &Program) -> Valid<'_> {
        Valid(copy)
    }

    pub fn program(self) -> &'p Program {
        self.0
    }
}

impl std::ops::Deref for Valid<'_> {
    type Target = Program;

    fn deref(&self) -> &Program {
        self.0
    }
}

impl Checker<'_> {
    pub(super) fn into_analysis(mut self) -> Analysis {
        Analysis { findings: self.findings.take().unwrap_or_default(), report: self.into_report() }
    }

    /// Notes what the name at `span` refers to.
    pub(super) fn refers(&mut self, span: Span, referent: Referent) {
        if let Some(findings) = &mut self.findings {
            findings.referents.insert((self.file, span), referent);
        }
    }

    /// Notes the type that the value at `span` must have. The number in a scalar does not replace it.
    pub(super) fn has_typing(&mut self, span: Span, typing: &Arc<Typing>) {
        if let Some(findings) = &mut self.findings {
            findings.typings.entry((self.file, span)).or_insert_with(|| typing.clone());
        }
    }
}
