//! The checker's answers to questions about a template that nobody has written.

use std::sync::Arc;

use super::target::Target;
use super::{Checker, Scope};
use crate::effective::{TypeRef, Typing};
use crate::model::{Expr, Name, RequirementAssignment};
use crate::yaml::{Node, Span, Text};
use crate::{DefId, FileId, Program};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Yes,
    No,
    /// `check` would report no error, but it cannot see all that decides.
    Unknown,
}

pub struct Fulfilment {
    pub answer: Answer,
    /// The target's capabilities that will do. If there are several, an assignment must name one.
    pub capabilities: Vec<Text>,
}

/// Make one for many questions: they share its compiled patterns and its budget.
pub struct Probe<'p>(Checker<'p>);

impl<'p> Probe<'p> {
    pub fn new(program: &'p Program) -> Self {
        Self(Checker::new(program, None))
    }

    /// For values that are written in `file`.
    pub fn in_file(program: &'p Program, file: FileId) -> Self {
        Self(Checker { file, ..Checker::new(program, None) })
    }

    /// Whether a node template of type `target` fulfils the `requirement` of one of type `source`.
    pub fn fulfils(&mut self, source: DefId, requirement: &str, target: DefId) -> Fulfilment {
        let types = self.0.types;
        let Some(definition) = types.of(source).requirements.get(requirement) else {
            return Fulfilment { answer: Answer::No, capabilities: Vec::new() };
        };
        let name = Name { text: requirement.into(), span: Span::default() };
        let item = RequirementAssignment { node: Some(name.clone()), name, ..Default::default() };
        let (source, of) = (TypeRef::Defined(source), TypeRef::Defined(target));
        let mut capabilities = Vec::new();
        let trial = self.0.trial(|checker| {
            checker.suits(&item.name, &item.name, of, definition.node);
            let target = Target { of, is_exact: true, span: Span::default() };
            capabilities = checker.fitting_capabilities(
                &item,
                definition,
                (source, definition.relationship, target),
            );
        });
        let ends = [
            source,
            of,
            definition.node,
            definition.relationship,
            types.wanted_capability(definition),
        ];
        let mut involved = ends.into_iter().chain(capabilities.iter().map(|each| each.of));
        let is_certain = definition.filters.is_empty()
            && !capabilities.is_empty()
            && !involved.any(|of| types.is_uncertain(of));
        let answer = match (trial.has_errors(), is_certain) {
            (true, _) => return Fulfilment { answer: Answer::No, capabilities: Vec::new() },
            (false, true) => Answer::Yes,
            (false, false) => Answer::Unknown,
        };
        Fulfilment {
            answer,
            capabilities: capabilities.iter().map(|each| each.name.clone()).collect(),
        }
    }

    /// Whether `value` is valid for `typing`. It is `Yes` only if `check` would say nothing at all.
    pub fn accepts(&mut self, value: &Node, typing: &Arc<Typing>) -> Answer {
        let value = Expr::new(value, self.0.program.document(self.0.file).dialect);
        let trial = self.0.trial(|checker| checker.value(&value, typing, &Scope::TRIAL));
        let mut has_call = false;
        value.walk(&mut |each| has_call |= each.call().is_some());
        if trial.has_errors() {
            Answer::No
        } else if has_call || !trial.faults.is_empty() || !trial.unchecked.is_empty() {
            Answer::Unknown
        } else {
            Answer::Yes
        }
    }
}
