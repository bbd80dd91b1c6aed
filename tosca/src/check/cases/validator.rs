//! Holds plain data against types, by the checker's own rules.

use std::sync::Arc;

use crate::check::{Checker, Scope};
use crate::diagnostic::Reason;
use crate::effective::{EffectiveSignature, Typing};
use crate::evaluate::{DeclaredFunctions, Evaluated, Undecided, Value};
use crate::model::{Expr, Form};
use crate::yaml::{self, Node};
use crate::{Dialect, Fault, FileId, Program};

#[derive(Clone, Debug)]
pub enum Validity {
    Valid,
    Invalid(Box<Fault>),
    Unknown(Reason),
}

impl Validity {
    pub fn is_invalid(&self) -> bool {
        matches!(self, Self::Invalid(_))
    }
}

/// For any number of values: each has a whole budget of steps.
pub struct Validator<'p> {
    checker: Checker<'p>,
    functions: Option<&'p dyn DeclaredFunctions>,
}

/// `node` as an expression in which nothing is a call.
fn constant(node: &Node) -> Expr {
    let form = match &node.value {
        yaml::Value::Scalar(..) => Form::Scalar,
        yaml::Value::List(items) => Form::List(items.iter().map(constant).collect()),
        yaml::Value::Map(entries) => Form::Map(
            entries.iter().map(|entry| (constant(&entry.key), constant(&entry.value))).collect(),
        ),
    };
    Expr { node: node.clone(), form }
}

impl Checker<'_> {
    pub(super) fn validity(&mut self, value: &Node, typing: &Arc<Typing>) -> Validity {
        let trial = self.trial(|checker| checker.value(&constant(value), typing, &Scope::TRIAL));
        let unknown = trial.unchecked.first().map(|(_, _, reason)| reason.clone());
        match (trial.first_error(), unknown) {
            (Some(fault), _) => Validity::Invalid(fault.into()),
            (None, Some(reason)) => Validity::Unknown(reason),
            (None, None) => Validity::Valid,
        }
    }

    /// Whether nothing is known to keep `signature` from taking `arguments`.
    pub(super) fn takes(&mut self, signature: &EffectiveSignature, arguments: &[Node]) -> bool {
        signature.counts().contains(&arguments.len())
            && arguments.iter().enumerate().all(|(position, argument)| {
                let typing = signature.argument(position);
                typing.is_none_or(|typing| !self.validity(argument, typing).is_invalid())
            })
    }
}

impl<'p> Validator<'p> {
    /// `functions` runs the declared functions that validation clauses call.
    pub fn new(program: &'p Program, functions: Option<&'p dyn DeclaredFunctions>) -> Self {
        Self { checker: Checker::new(program, functions), functions }
    }

    /// Asks again with a new budget if the old one ran out.
    fn ask<T>(&mut self, question: impl Fn(&mut Checker<'p>) -> T) -> T {
        let answer = question(&mut self.checker);
        if self.checker.evaluator.spend(0).is_ok() {
            return answer;
        }
        self.checker = Checker::new(self.checker.program, self.functions);
        question(&mut self.checker)
    }

    pub fn validate(&mut self, value: &Node, typing: &Arc<Typing>) -> Validity {
        self.ask(|checker| checker.validity(value, typing))
    }

    /// Whether `check` would say nothing at all of `value`, not even a warning.
    pub fn accepts(&mut self, value: &Node, typing: &Arc<Typing>) -> bool {
        self.ask(|checker| {
            let trial = checker.trial(|each| each.value(&constant(value), typing, &Scope::TRIAL));
            trial.faults.is_empty() && trial.unchecked.is_empty()
        })
    }

    /// Whether nothing is known to keep `signature` from taking `arguments`.
    pub fn takes(&mut self, signature: &EffectiveSignature, arguments: &[Node]) -> bool {
        self.ask(|checker| checker.takes(signature, arguments))
    }

    /// What `typing` makes of `value`, with the defaults of the properties that it leaves out.
    pub fn value(&mut self, value: &Node, typing: Option<&Arc<Typing>>) -> Evaluated {
        self.ask(|checker| {
            let value = checker.evaluator.value(checker.file, &constant(value), typing)?;
            match typing.map(|typing| checker.evaluator.completed(&value, typing)) {
                Some(Ok(whole)) => Ok(whole),
                Some(Err(Undecided::Budget)) => Err(Undecided::Budget),
                // A default that only a running service has stays left out.
                Some(Err(_)) | None => Ok(value),
            }
        })
    }

    /// Whether `value` passes `clause`, whose names are those of `file`.
    pub fn passes(
        &mut self,
        (value, typing): (&Value, &Arc<Typing>),
        file: FileId,
        clause: &Node,
    ) -> Evaluated<bool> {
        let clause = Expr::new(clause, Dialect::V2_0);
        self.ask(|checker| checker.evaluator.passes(value, typing, file, &clause))
    }
}
