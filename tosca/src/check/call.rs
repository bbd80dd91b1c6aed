//! Expressions, and calls of declared functions against their signatures.

use std::rc::Rc;

use super::classes::{Classes, Outcome};
use super::{Checker, Scope};
use crate::diagnostic::Class;
use crate::model::Call;
use crate::shape::SignatureShape;
use crate::yaml::Node;
use crate::{Code, DefId, Fault, Kind};

impl<'p> Checker<'_, 'p> {
    pub(super) fn expression(&mut self, node: &Node, scope: &Scope<'p>) -> Outcome<'p> {
        if let Some(call) = Call::of(node) {
            return self.call(&call, scope);
        }
        // A call with keys beside it is reported when the file is read.
        if node
            .entries()
            .iter()
            .any(|entry| entry.key.text().is_some() && Call::of(&entry.key).is_some())
        {
            return Outcome::UNKNOWN;
        }
        self.calls_within(node, scope);
        Outcome::of(Classes::of_literal(node))
    }

    /// A validation clause, a filter or a precondition.
    pub(super) fn condition(&mut self, node: &Node, scope: &Scope<'p>) {
        let found = self.expression(node, scope);
        if !found.classes.meets(Classes::BOOLEAN) {
            let message = format!("expected a condition, but this gives {}", self.describe(&found));
            self.report(
                Fault::new(Code::TypeMismatch, node.span, message)
                    .help("write one call that gives a boolean, such as `$and: [...]`"),
            );
        }
    }

    pub(super) fn call(&mut self, call: &Call, scope: &Scope<'p>) -> Outcome<'p> {
        let is_refined =
            scope.service.is_some_and(|service| service.functions.contains_key(&*call.name));
        let declared = self.program.resolve(self.file, Kind::Function, &call.name);
        if declared.is_none()
            && !is_refined
            && let Some(found) = self.query(call, scope)
        {
            return found;
        }
        let arguments: Vec<Outcome> =
            call.argument_list().iter().map(|argument| self.expression(argument, scope)).collect();
        match declared {
            _ if is_refined => Outcome::UNKNOWN,
            Some(function) => self.declared_call(function, call, &arguments),
            None => self.builtin_call(call, &arguments),
        }
    }

    fn declared_call(
        &mut self,
        function: DefId,
        call: &Call,
        arguments: &[Outcome<'p>],
    ) -> Outcome<'p> {
        let shapes = self.shapes;
        let signatures = Rc::clone(
            self.signatures.entry(function).or_insert_with(|| shapes.signatures(function).into()),
        );
        let mut size = 0;
        call.arguments.iter().for_each(|arguments| arguments.walk(&mut |_| size += 1));
        if signatures.is_empty()
            || self.spend(signatures.len().saturating_mul(size + 1), call.name.span).is_none()
        {
            return Outcome::UNKNOWN;
        }
        let matching: Vec<&SignatureShape> = signatures
            .iter()
            .filter(|signature| self.accepts(signature, call, arguments))
            .collect();
        let Some(first) = matching.first() else {
            self.no_signature(function, call, arguments, &signatures);
            return Outcome::UNKNOWN;
        };
        // With arguments whose types are not known, any of them may be the one.
        let result_type = |signature: &SignatureShape<'p>| {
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
        signature: &SignatureShape<'p>,
        call: &Call,
        arguments: &[Outcome<'p>],
    ) -> bool {
        let trial = Scope { is_trial: true, ..Scope::default() };
        signature.counts().contains(&arguments.len())
            && call.argument_list().iter().zip(arguments).enumerate().all(
                |(position, (node, found))| {
                    let Some(wanted) = signature.argument(position) else { return true };
                    if Call::of(node).is_some() {
                        return self.can_be(found, wanted);
                    }
                    let faults = self.faults.len();
                    self.value(node, wanted, &trial);
                    let tried = self.faults.split_off(faults);
                    let fits = tried.iter().all(|(_, fault)| fault.code.class() != Class::Error);
                    self.faults.extend(
                        tried.into_iter().filter(|(_, fault)| fault.code == Code::IncompleteCheck),
                    );
                    fits
                },
            )
    }

    fn no_signature(
        &mut self,
        function: DefId,
        call: &Call,
        arguments: &[Outcome<'p>],
        signatures: &[SignatureShape<'p>],
    ) {
        // The one signature can say just what is wrong with a constant.
        if let [only] = signatures
            && only.counts().contains(&arguments.len())
        {
            let faults = self.faults.len();
            for (position, node) in call.argument_list().iter().enumerate() {
                only.argument(position).into_iter().for_each(|wanted| {
                    self.value(node, wanted, &Scope { is_trial: true, ..Scope::default() })
                });
            }
            if self.faults.len() > faults {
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
