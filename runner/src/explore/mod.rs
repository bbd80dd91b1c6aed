//! Calls functions with generated arguments, to find a broken promise or a difference between processors.

mod generate;
mod pattern;
mod shrink;

use std::mem::discriminant;
use std::time::{Duration, Instant};

use package::Digest;
use tosca::check::cases::Cases;
use tosca::yaml::Node;

use crate::row::show_all;
use crate::verdict::Judge;
use crate::{Caller, Obstacle, Outcome, Remedy, Row, RowKind, Signature, Status};
use generate::Generator;

/// How often each processor must repeat its own result before a difference counts.
const REPEATS: usize = 12;
const SHRINKING_CALLS: usize = 2_000;
/// A fault may cost a new process or a whole time limit, so shrinking has a limit in time too.
const SHRINKING_TIME: Duration = Duration::from_secs(20);

pub struct Explorer<'c, 'p> {
    judge: Judge<'c, 'p>,
    cases: Option<&'c Cases>,
    seed: u64,
    count: usize,
}

impl<'c, 'p> Explorer<'c, 'p> {
    /// Each signature gets `count` lists of arguments, which depend only on it and on `seed`.
    pub fn new(caller: &'c Caller<'p>, cases: Option<&'c Cases>, seed: u64, count: usize) -> Self {
        Self { judge: Judge::new(caller), cases, seed, count }
    }

    /// The arguments of the signature's cases, and then the generated ones.
    pub fn arguments(&mut self, signature: Signature) -> Vec<Vec<Node>> {
        let program = self.judge.caller.program;
        let own_seed =
            u64::from_str_radix(&Digest::of(signature.title(program)).hex()[..16], 16).unwrap_or(0);
        let listed = self.cases.iter().flat_map(|cases| &cases.calls);
        let listed = listed.filter(|case| {
            (case.function, case.signature) == (signature.function, signature.position)
        });
        let mut calls: Vec<Vec<Node>> = listed.map(|case| case.arguments.clone()).collect();
        let mut generator = Generator::new(&mut self.judge, self.cases, self.seed ^ own_seed);
        calls.extend(generator.calls(signature.effective(program), self.count));
        calls
    }

    /// Passes if no call crashes or breaks the signature, and the function takes some of `calls`.
    pub fn probe(&mut self, signature: Signature, calls: &[Vec<Node>]) -> Row {
        let caller = self.judge.caller;
        let written = &caller.program.definition(signature.function).signatures[signature.position];
        let promised =
            written.result.as_ref().map_or("any result".to_owned(), |each| each.notation());
        let row = signature.row(caller.program, RowKind::Generated, promised);
        let (mut refused, mut first_refusal, mut doubt) = (0, None, None);
        for (tried, (arguments, outcome)) in
            (1..).zip(calls.iter().zip(caller.call_each(signature, calls)))
        {
            match (self.defect(signature, &outcome), outcome) {
                (_, outcome @ Outcome::NotRun(_)) => return row.stopped_by(outcome),
                (Ok(Some(defect)), first) => {
                    let (input, got) =
                        self.shrink(signature, arguments, defect, |this, arguments| {
                            let outcome = caller.call_once(signature, arguments);
                            let is_alike = discriminant(&outcome) == discriminant(&first);
                            this.defect(signature, &outcome).ok()?.filter(|_| is_alike)
                        });
                    return Row { input: Some(input), tried, ..row.got(Status::Failed, got) };
                }
                (_, Outcome::Error(reason)) => {
                    refused += 1;
                    first_refusal
                        .get_or_insert_with(|| format!("({}): {reason}", show_all(arguments)));
                }
                (Err(trouble @ Outcome::Fault(_)), _) => {
                    let input = Some(Node::list(arguments.iter().cloned()));
                    return Row { input, tried, ..row.stopped_by(trouble) };
                }
                (Err(trouble), _) => doubt = Some(trouble),
                (Ok(None), _) => {}
            }
        }
        let row = Row { tried: calls.len(), ..row };
        let results = workspace::count(calls.len() - refused, "valid result");
        match (doubt, first_refusal) {
            _ if calls.is_empty() => row.stopped_by(no_arguments()),
            (Some(trouble), _) => row.stopped_by(trouble),
            (None, Some(first)) if refused == calls.len() => {
                row.got(Status::Failed, format!("an error for every call, such as {first}"))
            }
            (None, Some(first)) => {
                let errors = workspace::count(refused, "error");
                row.got(Status::Passed, format!("{results}; {errors}, such as {first}"))
            }
            (None, None) => row.got(Status::Passed, results),
        }
    }

    /// What no valid arguments may lead to.
    fn defect(
        &mut self,
        signature: Signature,
        outcome: &Outcome,
    ) -> Result<Option<String>, Outcome> {
        match outcome {
            Outcome::Result(result) => self.judge.breach(signature, result),
            Outcome::Fault(_) => Ok(Some(outcome.to_string())),
            Outcome::Error(_) | Outcome::NotRun(_) => Ok(None),
        }
    }

    /// Passes if `other`, a caller for the same program, agrees on each of `calls`.
    pub fn compare(
        &mut self,
        signature: Signature,
        calls: &[Vec<Node>],
        other: &Caller<'p>,
    ) -> Row {
        let own = self.judge.caller;
        let name = &other.processor.name;
        let row = signature.row(own.program, RowKind::Compared, format!("the same as {name}"));
        let (mut refused, mut first_refusal) = (0, None);
        let outcomes = own.call_each(signature, calls).zip(other.call_each(signature, calls));
        for (tried, (arguments, pair)) in (1..).zip(calls.iter().zip(outcomes)) {
            if let (outcome @ Outcome::NotRun(_), _) | (_, outcome @ Outcome::NotRun(_)) = pair {
                return row.stopped_by(outcome);
            }
            if self.agree(signature, &pair.0, &pair.1) {
                if let Outcome::Error(reason) = pair.0 {
                    refused += 1;
                    first_refusal.get_or_insert(reason);
                }
                continue;
            }
            let varying = [(own, &pair.0), (other, &pair.1)]
                .into_iter()
                .find(|(caller, first)| self.varies(signature, caller, arguments, first));
            if let Some((caller, _)) = varying {
                let got = format!("left out: its results vary on {}", caller.processor.name);
                return Row { tried, ..row.got(Status::Varies, got) };
            }
            let (input, (ours, theirs)) =
                self.shrink(signature, arguments, pair, |this, arguments| {
                    let pair = (
                        own.call_once(signature, arguments),
                        other.call_once(signature, arguments),
                    );
                    let has_run =
                        !matches!(pair, (Outcome::NotRun(_), _) | (_, Outcome::NotRun(_)));
                    (has_run && !this.agree(signature, &pair.0, &pair.1)).then_some(pair)
                });
            let row = Row {
                input: Some(input),
                tried,
                expected: format!("as on {name}, {theirs}"),
                ..row
            };
            return row.got(Status::Failed, ours.to_string());
        }
        if calls.is_empty() {
            return row.stopped_by(no_arguments());
        }
        let mut got = format!("no difference in {}", workspace::count(calls.len(), "call"));
        match first_refusal {
            // Two functions that never work would agree so too.
            Some(first) if refused == calls.len() => {
                let reason = format!("both give an error for every call, such as {first}");
                let hint = "give the function a case with a result";
                return row.stopped_by(Obstacle::new(Remedy::None, reason).hint(hint).into());
            }
            Some(_) => got += &format!("; both refuse {refused}"),
            None => {}
        }
        Row { tried: calls.len(), ..row.got(Status::Passed, got) }
    }

    /// Each processor words its errors in its own way. Two crashes are no agreement.
    fn agree(&mut self, signature: Signature, one: &Outcome, other: &Outcome) -> bool {
        match (one, other) {
            (Outcome::Result(one), Outcome::Result(other)) => {
                self.judge.are_same(signature, one, other)
            }
            (Outcome::Error(_), Outcome::Error(_)) => true,
            _ => false,
        }
    }

    fn varies(
        &mut self,
        signature: Signature,
        caller: &Caller,
        arguments: &[Node],
        first: &Outcome,
    ) -> bool {
        let repeats = vec![arguments.to_vec(); REPEATS];
        !matches!(first, Outcome::Fault(_))
            && caller
                .call_each(signature, &repeats)
                .any(|again| !self.agree(signature, first, &again))
    }

    /// The simplest valid arguments for which `reproduce` still finds something, and what it finds.
    fn shrink<T>(
        &mut self,
        signature: Signature,
        arguments: &[Node],
        finding: T,
        reproduce: impl Fn(&mut Self, &[Node]) -> Option<T>,
    ) -> (Node, T) {
        let effective = signature.effective(self.judge.caller.program);
        let (start, mut calls) = (Instant::now(), 0..SHRINKING_CALLS);
        let mut best = (Node::list(arguments.iter().cloned()), finding);
        'simpler: loop {
            for candidate in shrink::simpler(&best.0) {
                if calls.next().is_none() || start.elapsed() > SHRINKING_TIME {
                    return best;
                }
                let is_valid = effective.counts().contains(&candidate.items().len())
                    && candidate.items().iter().enumerate().all(|(at, argument)| {
                        let typing = effective.argument(at);
                        typing.is_none_or(|typing| self.judge.validator.accepts(argument, typing))
                    });
                if is_valid && let Some(finding) = reproduce(self, candidate.items()) {
                    best = (candidate, finding);
                    continue 'simpler;
                }
            }
            return best;
        }
    }
}

fn no_arguments() -> Outcome {
    let hint = "give the function a case, or list valid values of its arguments' data types";
    Obstacle::new(Remedy::None, "no arguments were found that are known to be valid")
        .hint(hint)
        .into()
}
