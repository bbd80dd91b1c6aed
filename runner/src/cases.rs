//! Runs a contract's cases.

use tosca::check::cases::{CallCase, Cases, Expected, ValueCase};
use tosca::effective::{TypeRef, Typing};
use tosca::evaluate::Undecided;
use tosca::yaml::{Node, emit_flow};

use crate::row::show;
use crate::verdict::Judge;
use crate::{Caller, Outcome, Row, RowKind, Signature, Status};

/// A row for each case: the functions' in their order, and then the data types'.
pub fn run_cases(caller: &Caller, cases: &Cases) -> Vec<Row> {
    let (mut judge, mut rows) = (Judge::new(caller), Vec::new());
    let signature =
        |case: &CallCase| Signature { function: case.function, position: case.signature };
    for run in cases.calls.chunk_by(|one, next| signature(one) == signature(next)) {
        let (signature, calls) =
            (signature(&run[0]), Vec::from_iter(run.iter().map(|case| case.arguments.clone())));
        let blank = signature.row(caller.program, RowKind::Call, "");
        for (case, outcome) in run.iter().zip(caller.call_each(signature, &calls)) {
            let expected = match &case.expected {
                Expected::Result(result) => show(result),
                Expected::Fails => "an error".to_owned(),
                Expected::Validation(clause) => emit_flow(clause),
            };
            let input = Some(Node::list(case.arguments.iter().cloned()));
            let row = Row { input, expected, line: Some(cases.line(case.span)), ..blank.clone() };
            rows.push(match (outcome, &case.expected) {
                (outcome @ Outcome::Error(_), Expected::Fails) => {
                    row.got(Status::Passed, outcome.to_string())
                }
                (Outcome::Result(result), _) => {
                    match judge.result(cases, signature, &case.expected, &result) {
                        Ok((status, got)) => row.got(status, got),
                        Err(outcome) => row.stopped_by(outcome),
                    }
                }
                (outcome, _) => row.stopped_by(outcome),
            });
        }
    }
    rows.extend(cases.values.iter().map(|case| judge.value(cases, case)));
    rows
}

fn status(has_passed: bool) -> Status {
    if has_passed { Status::Passed } else { Status::Failed }
}

impl Judge<'_, '_> {
    fn result(
        &mut self,
        cases: &Cases,
        signature: Signature,
        expected: &Expected,
        result: &Node,
    ) -> Result<(Status, String), Outcome> {
        let (got, doubt) = match self.breach(signature, result) {
            Ok(Some(breach)) => return Ok((Status::Failed, breach)),
            Ok(None) => (show(result), None),
            Err(outcome) => (format!("{} (not validated: {outcome})", show(result)), Some(outcome)),
        };
        let has_passed = match expected {
            // The contract itself says that this very value is a result, so no doubt counts.
            Expected::Result(wanted) => self.are_same(signature, wanted, result),
            Expected::Fails => false,
            Expected::Validation(clause) => {
                let typing =
                    signature.effective(self.caller.program).result.clone().unwrap_or_default();
                let passes = self.validator.value(result, Some(&typing)).and_then(|value| {
                    self.validator.passes((&value, &typing), cases.scope, clause)
                });
                match passes {
                    Ok(true) => doubt.map_or(Ok(true), Err)?,
                    Ok(false)
                    | Err(Undecided::Absent | Undecided::IllTyped | Undecided::Impossible(_)) => {
                        false
                    }
                    Err(_) => return Err(self.trouble("clause")),
                }
            }
        };
        Ok((status(has_passed), got))
    }

    fn value(&mut self, cases: &Cases, case: &ValueCase) -> Row {
        let word = |is_valid| if is_valid { "valid" } else { "invalid" };
        let name = self.caller.program.definition(case.data_type).name.to_string();
        let (input, line) = (Some(case.value.clone()), Some(cases.line(case.value.span)));
        let row = Row { input, line, ..Row::new(RowKind::Value, name, word(case.is_valid)) };
        match self.flaw(&case.value, &Typing::of(TypeRef::Defined(case.data_type))) {
            Ok(Some(flaw)) if case.is_valid => row.got(Status::Failed, format!("invalid: {flaw}")),
            Ok(flaw) => row.got(status(flaw.is_none() == case.is_valid), word(flaw.is_none())),
            Err(outcome) => row.stopped_by(outcome),
        }
    }
}
