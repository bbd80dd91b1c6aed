//! Expressions, and calls of declared functions against their signatures.

use super::classes::{Classes, Outcome};
use super::{Checker, Referent, Scope};
use crate::effective::EffectiveSignature;
use crate::model::{Call, Expr};
use crate::{Code, DefId, Fault, Kind};

impl<'p> Checker<'p> {
    pub(super) fn expression(&mut self, node: &Expr, scope: &Scope<'p>) -> Outcome {
        if let Some(call) = node.call() {
            return self.call(call, scope);
        }
        // A call with keys beside it is reported when the file is read.
        if node.stray_call().is_some() {
            return Outcome::UNKNOWN;
        }
        self.calls_within(node, scope);
        Outcome::of(Classes::of_literal(node))
    }

    /// A validation clause, a filter or a precondition.
    pub(super) fn condition(&mut self, node: &Expr, scope: &Scope<'p>) {
        let found = self.expression(node, scope);
        if !found.classes.meets(Classes::BOOLEAN) {
            let message = format!("expected a condition, but this gives {}", self.describe(&found));
            self.report(
                Fault::new(Code::TypeMismatch, node.span, message)
                    .help("write one call that gives a boolean, such as `$and: [...]`"),
            );
        }
    }

    pub(super) fn call(&mut self, call: &Call, scope: &Scope<'p>) -> Outcome {
        let is_refined =
            scope.service.is_some_and(|service| service.functions.contains_key(&*call.name));
        let declared = self.program.resolve(self.file, Kind::Function, &call.name);
        if let Some(function) = declared {
            self.refers(call.name.span, Referent::Definition(function));
        }
        if declared.is_none()
            && !is_refined
            && let Some(found) = self.query(call, scope)
        {
            return found;
        }
        let arguments: Vec<Outcome> =
            call.arguments.iter().map(|argument| self.expression(argument, scope)).collect();
        if &*call.name == "get_operation_output" && self.is_older() && !scope.is_inherited {
            self.operation_output(call, scope);
        }
        match declared {
            _ if is_refined => Outcome::UNKNOWN,
            Some(function) => self.declared_call(function, call, &arguments),
            None => self.builtin_call(call, &arguments),
        }
    }

    /// As the file at hand writes it.
    pub(super) fn function_name(&self, name: &str) -> String {
        format!("{}{name}", self.dialect().keynames().call_prefix)
    }

    fn declared_call(&mut self, function: DefId, call: &Call, arguments: &[Outcome]) -> Outcome {
        let signatures = &self.types.of(function).signatures;
        let size: usize = call.arguments.iter().map(Expr::size).sum();
        if signatures.is_empty()
            || self.spend(signatures.len().saturating_mul(size + 1), call.name.span).is_none()
        {
            return Outcome::UNKNOWN;
        }
        let matching: Vec<&EffectiveSignature> = signatures
            .iter()
            .filter(|signature| self.accepts(signature, call, arguments))
            .collect();
        let Some(first) = matching.first() else {
            self.no_signature(function, call, arguments, signatures);
            return Outcome::UNKNOWN;
        };
        // With arguments whose types are not known, any of them may be the one.
        let result_type = |signature: &EffectiveSignature| {
            signature
                .result
                .as_ref()
                .map(|result| (result.of, result.entry.as_ref().map(|entry| entry.of)))
        };
        let is_certain = matching.iter().all(|other| result_type(other) == result_type(first));
        self.outcome(first.result.as_ref().filter(|_| is_certain))
    }

    fn accepts(
        &mut self,
        signature: &EffectiveSignature,
        call: &Call,
        arguments: &[Outcome],
    ) -> bool {
        if !signature.counts().contains(&arguments.len()) {
            return false;
        }
        let mut fits = true;
        let trial = self.trial(|checker| {
            for (position, (node, found)) in call.arguments.iter().zip(arguments).enumerate() {
                match signature.argument(position) {
                    Some(wanted) if node.call().is_some() => fits &= checker.can_be(found, wanted),
                    Some(wanted) => checker.value(node, wanted, &Scope::TRIAL),
                    None => {}
                }
            }
        });
        fits &= !trial.has_errors();
        self.log.unchecked.extend(trial.unchecked.into_iter().filter(|_| fits));
        fits
    }

    fn no_signature(
        &mut self,
        function: DefId,
        call: &Call,
        arguments: &[Outcome],
        signatures: &[EffectiveSignature],
    ) {
        // The one signature can say just what is wrong with a constant.
        if let [only] = signatures
            && only.counts().contains(&arguments.len())
        {
            let errors = self.log.errors;
            for (position, node) in call.arguments.iter().enumerate() {
                only.argument(position)
                    .into_iter()
                    .for_each(|wanted| self.value(node, wanted, &Scope::TRIAL));
            }
            if self.log.errors > errors {
                return;
            }
        }
        let given: Vec<String> =
            arguments.iter().take(10).map(|found| self.describe(found)).collect();
        let declared = self.program.definition(function).signatures.iter().take(10);
        let declared: Vec<String> = declared.map(|signature| signature.argument_types()).collect();
        let message = format!("no signature of `{}` takes ({})", call.name, given.join(", "));
        self.report(
            Fault::new(Code::InvalidCall, call.name.span, message)
                .help(format!("it takes {}", declared.join(" or "))),
        );
    }
}
