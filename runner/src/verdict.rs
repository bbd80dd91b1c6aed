//! Holds what a function gives against its signature, and against another result.

use std::sync::Arc;

use tosca::check::cases::{Validator, Validity};
use tosca::effective::Typing;
use tosca::yaml::Node;

use crate::protocol::{json_of_node, node_of_value};
use crate::row::show;
use crate::{Caller, Obstacle, Outcome, Remedy, Signature};

/// Validates with the processor's own functions.
pub(crate) struct Judge<'c, 'p> {
    pub caller: &'c Caller<'p>,
    pub validator: Validator<'c>,
}

impl<'c, 'p> Judge<'c, 'p> {
    pub fn new(caller: &'c Caller<'p>) -> Self {
        Self { caller, validator: Validator::new(caller.program, Some(caller)) }
    }

    /// What is wrong with `value`, if anything. The error is why that cannot be told.
    pub fn flaw(&mut self, value: &Node, typing: &Arc<Typing>) -> Result<Option<String>, Outcome> {
        self.caller.take_troubles();
        match self.validator.validate(value, typing) {
            Validity::Valid => Ok(None),
            Validity::Invalid(fault) => {
                Ok(Some([&[fault.message][..], &fault.notes].concat().join(": ")))
            }
            Validity::Unknown(reason) => Err(self.trouble(reason.name())),
        }
    }

    /// Why a clause was not decided: what a function in it met with, or else `reason`.
    pub fn trouble(&self, reason: &str) -> Outcome {
        match self.caller.take_troubles().pop() {
            Some((function, Outcome::Fault(fault))) => Outcome::Fault(format!(
                "`{}`: {fault}",
                self.caller.program.definition(function).name
            )),
            Some((_, other)) => other,
            None => {
                Obstacle::new(Remedy::None, format!("it cannot be validated ({reason})")).into()
            }
        }
    }

    /// Says how `result` breaks `signature`, if it does.
    pub fn breach(
        &mut self,
        signature: Signature,
        result: &Node,
    ) -> Result<Option<String>, Outcome> {
        let Some(typing) = &signature.effective(self.caller.program).result else {
            return Ok(None);
        };
        let flaw = self.flaw(result, typing)?;
        Ok(flaw.map(|flaw| format!("{}, which breaks the signature: {flaw}", show(result))))
    }

    /// Equal as TOSCA has it, so `1 km` is `1000 m`, except that NaN is equal to itself.
    pub fn are_same(&mut self, signature: Signature, one: &Node, other: &Node) -> bool {
        let (types, typing) =
            (self.caller.program.types(), signature.effective(self.caller.program).result.as_ref());
        if one == other {
            return true;
        }
        let [Ok(one), Ok(other)] = [one, other].map(|each| self.validator.value(each, typing))
        else {
            return false;
        };
        let written = |value| node_of_value(types, value, typing).as_ref().map(json_of_node);
        one == other || written(&one).is_some_and(|one| Some(one) == written(&other))
    }
}
