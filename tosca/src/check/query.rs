//! The functions that query the service: `$get_input`, `$get_property` and the like.

use super::classes::{Classes, Outcome};
use super::rules::Rule;
use super::{Checker, Scope};
use crate::builtin::Function;
use crate::effective::Properties;
use crate::model::{Call, Expr};
use crate::yaml::Span;
use crate::{Code, Fault};

impl<'p> Checker<'p> {
    /// The result of `call`, if it is one of the functions that query the service.
    pub(super) fn query(&mut self, call: &Call, scope: &Scope<'p>) -> Option<Outcome> {
        let (name, steps) = (&*call.name, &call.arguments[..]);
        let function = call.builtin?;
        let least = match function {
            Function::Value => 0,
            Function::GetInput => 1,
            Function::GetProperty
            | Function::GetAttribute
            | Function::GetArtifact
            | Function::AvailableAllocation => 2,
            _ => return None,
        };
        let errors = self.log.errors;
        for step in steps {
            if !self
                .expression(step, scope)
                .classes
                .meets(Classes::TEXT | Classes::NUMBER | Classes::BOOLEAN)
            {
                let message = format!(
                    "a step of a path is a name or an index, and this is {}",
                    step.describe()
                );
                self.report(Fault::new(Code::InvalidCall, step.span, message));
            }
        }
        if steps.len() < least {
            let wanted = if least == 1 {
                "the name of an input"
            } else {
                "a path and a name, such as `[SELF, port]`"
            };
            let message = format!("`{}` takes {wanted}", self.function_name(name));
            self.under_if(scope.is_in_type(), Rule::SoundPresets, |checker| {
                checker.report(Fault::new(Code::InvalidCall, call.name.span, message))
            });
            return Some(Outcome::UNKNOWN);
        }
        Some(match function {
            _ if self.log.errors > errors => Outcome::UNKNOWN,
            Function::Value => self.own_value(call.name.span, steps, scope),
            Function::GetInput => self.input(steps, scope).unwrap_or(Outcome::UNKNOWN),
            // Processors of 1.x keep attributes and artifacts that no type defines.
            Function::GetAttribute | Function::GetArtifact if scope.is_inherited => {
                Outcome::UNKNOWN
            }
            Function::GetArtifact if self.is_older() => {
                self.artifact_at(steps, scope);
                Outcome::UNKNOWN
            }
            // A contract has lost the artifacts that implement it, so the name is not looked up.
            Function::GetArtifact => {
                self.follow(steps, scope);
                Outcome::UNKNOWN
            }
            _ => {
                let typing = self.member_at(steps, function == Function::GetAttribute, scope);
                self.outcome(typing.as_ref())
            }
        })
    }

    fn own_value(&mut self, span: Span, steps: &[Expr], scope: &Scope<'p>) -> Outcome {
        if scope.value.is_none() {
            let fault = Fault::new(
                Code::InvalidCall,
                span,
                "`$value` has a meaning only in a validation clause",
            );
            self.report(fault.help("use `$get_property`, or write `$$value` for that text"));
        }
        let typing = scope
            .value
            .clone()
            .and_then(|typing| self.descend(typing, steps, Code::UnresolvedPath));
        self.outcome(typing.as_ref())
    }

    fn input(&mut self, steps: &[Expr], scope: &Scope<'p>) -> Option<Outcome> {
        let (name, inputs) = (steps.first()?.name()?, scope.inputs.as_ref()?);
        let local = scope.workflow_inputs.as_deref();
        let Some(defined) = local.and_then(|local| local.get(&name)).or(inputs.get(&name)) else {
            // Whoever starts a workflow may give it more inputs.
            let code = if local.is_some() { Code::UnresolvedPath } else { Code::UnknownName };
            self.absent(
                code,
                "the service template",
                "input",
                &name,
                local.into_iter().flat_map(Properties::names).chain(inputs.names()),
            );
            return None;
        };
        self.refers_to_member(&name, defined);
        let typing = self.descend(defined.typing.clone(), &steps[1..], Code::UnknownMember);
        Some(Outcome {
            is_optional: !defined.is_required && defined.default.is_none(),
            ..self.outcome(typing.as_ref())
        })
    }
}
