//! The functions that query the service: `$get_input`, `$get_property` and the like.

use super::classes::{Classes, Outcome};
use super::path::word;
use super::{Checker, Scope};
use crate::model::Call;
use crate::shape::Slots;
use crate::yaml::{Node, Span};
use crate::{Code, Fault};

impl<'p> Checker<'_, 'p> {
    /// The result of `call`, if it is one of the functions that query the service.
    pub(super) fn query(&mut self, call: &Call, scope: &Scope<'p>) -> Option<Outcome<'p>> {
        let (name, steps) = (&*call.name, call.argument_list());
        let least = match name {
            "value" => 0,
            "get_input" => 1,
            "get_property" | "get_attribute" | "get_artifact" | "available_allocation" => 2,
            _ => return None,
        };
        let faults = self.faults.len();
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
            self.report(Fault::new(
                Code::InvalidCall,
                call.name.span,
                format!("`${name}` takes {wanted}"),
            ));
        }
        Some(match name {
            _ if self.faults.len() > faults => Outcome::UNKNOWN,
            "value" => self.own_value(call.name.span, steps, scope),
            "get_input" => self.input(steps, scope).unwrap_or(Outcome::UNKNOWN),
            // A contract has lost the artifacts that implement it, so the name is not looked up.
            "get_artifact" => {
                self.follow(steps, scope);
                Outcome::UNKNOWN
            }
            _ => {
                let typing = self.member_at(steps, name == "get_attribute", scope);
                self.outcome(typing.as_ref())
            }
        })
    }

    fn own_value(&mut self, span: Span, steps: &[Node], scope: &Scope<'p>) -> Outcome<'p> {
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

    fn input(&mut self, steps: &[Node], scope: &Scope<'p>) -> Option<Outcome<'p>> {
        let (name, inputs) = (word(steps.first()?)?, scope.inputs.as_ref()?);
        let local = scope.workflow_inputs.as_deref();
        let Some(slot) = local.and_then(|local| local.get(&name)).or(inputs.get(&name)) else {
            // Whoever starts a workflow may give it more inputs.
            let code = if local.is_some() { Code::UnresolvedPath } else { Code::UnknownName };
            self.absent(
                code,
                "the service template",
                "input",
                &name,
                local.into_iter().flat_map(Slots::names).chain(inputs.names()),
            );
            return None;
        };
        let typing = self.descend(slot.typing.clone(), &steps[1..], Code::UnknownMember);
        Some(Outcome {
            is_optional: !slot.is_required && slot.default.is_none(),
            ..self.outcome(typing.as_ref())
        })
    }
}
