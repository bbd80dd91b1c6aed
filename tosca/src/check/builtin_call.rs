//! Calls of TOSCA's own functions, other than those that query the service.

use std::ops::RangeInclusive;

use super::classes::{Classes, Outcome};
use super::{Checker, rules};
use crate::builtin::{BuiltinType, Function as F};
use crate::effective::TypeRef;
use crate::model::{Call, Expr};
use crate::yaml::ScalarKind;
use crate::{Code, Fault};

/// How many arguments a function takes, what each may be (the last repeats), and what it gives.
struct Rule {
    counts: RangeInclusive<usize>,
    arguments: Vec<Classes>,
    /// `None` is whatever the first argument is.
    result: Option<Classes>,
}

fn rule(function: F) -> Option<Rule> {
    use Classes as C;
    const MANY: usize = usize::MAX;
    let (sequence, collection, amount) =
        (C::STRING | C::LIST, C::LIST | C::MAP, C::NUMBER | C::SCALAR);
    let test = Some(C::BOOLEAN);
    let (counts, arguments, result) = match function {
        F::And | F::Or => (2..=MANY, vec![C::BOOLEAN], test),
        F::Not => (1..=1, vec![C::BOOLEAN], test),
        F::Xor => (2..=2, vec![C::BOOLEAN], test),
        F::Equal => (2..=2, vec![C::ANY], test),
        F::GreaterThan | F::GreaterOrEqual | F::LessThan | F::LessOrEqual => {
            (2..=2, vec![amount | C::STRING | C::TIMESTAMP | C::VERSION], test)
        }
        F::ValidValues => (2..=2, vec![C::ANY, C::LIST], test),
        F::Matches => (2..=2, vec![C::STRING], test),
        F::HasPrefix | F::HasSuffix | F::Contains => (2..=2, vec![sequence], test),
        F::HasEntry => (2..=2, vec![collection, C::ANY], test),
        F::HasKey => (2..=2, vec![C::MAP, C::STRING], test),
        F::HasAllEntries | F::HasAnyEntry => (2..=2, vec![collection, C::LIST], test),
        F::HasAllKeys | F::HasAnyKey => (2..=2, vec![C::MAP, C::LIST], test),
        F::Length => (1..=1, vec![sequence | C::MAP | C::BYTES], Some(C::INTEGER)),
        F::Concat => (1..=MANY, vec![sequence], None),
        F::Join => (1..=2, vec![C::LIST, C::STRING], Some(C::TEXT)),
        F::Token => (3..=3, vec![C::STRING, C::STRING, C::INTEGER], Some(C::TEXT)),
        F::Union | F::Intersection => (1..=MANY, vec![C::LIST], Some(C::LIST)),
        F::Sum => (1..=MANY, vec![amount], None),
        F::Difference => (2..=2, vec![amount], None),
        F::Product => (1..=MANY, vec![amount, C::NUMBER], None),
        F::Quotient => (2..=2, vec![amount, C::NUMBER], None),
        F::Remainder => (2..=2, vec![C::INTEGER | C::SCALAR, C::INTEGER], None),
        F::Round | F::Floor | F::Ceil => (1..=1, vec![C::NUMBER], Some(C::INTEGER)),
        F::NodeIndex | F::RelationshipIndex => (0..=0, Vec::new(), Some(C::INTEGER)),
        _ => return None,
    };
    Some(Rule { counts, arguments, result })
}

/// Whether an amount has a unit. `None` if it may be either a scalar or a number.
fn is_scalar(classes: Classes) -> Option<bool> {
    Some(classes.meets(Classes::SCALAR)).filter(|is| *is != classes.meets(Classes::NUMBER))
}

impl<'p> Checker<'p> {
    pub(super) fn builtin_call(&mut self, call: &Call, arguments: &[Outcome]) -> Outcome {
        let (name, nodes) = (&*call.name, &call.arguments);
        let Some((function, rule)) =
            call.builtin.and_then(|function| Some((function, rule(function)?)))
        else {
            return Outcome::UNKNOWN;
        };
        if !rule.counts.contains(&arguments.len()) {
            self.wrong_count(call, &rule.counts);
            return rule.result.map_or(Outcome::UNKNOWN, Outcome::of);
        }
        // A range of 1.x is within a bound if both of its ends are.
        let subject = arguments.first().and_then(|subject| subject.typing.as_ref());
        let is_range = subject.and_then(|it| self.types.base(it.of)) == Some(BuiltinType::Range);
        if is_range && function.compares() && self.is_older() {
            return Outcome::of(Classes::BOOLEAN);
        }
        let mut all_fit = true;
        for (position, (node, found)) in nodes.iter().zip(arguments).enumerate() {
            let wanted = rule.arguments[position.min(rule.arguments.len() - 1)];
            if !found.classes.meets(wanted) {
                all_fit = false;
                // Processors write any primitive out as text.
                let is_text = wanted.meets(Classes::STRING)
                    && found.classes.meets(Classes::TEXT | Classes::NUMBER | Classes::BOOLEAN)
                    && function != F::Length;
                let message = format!(
                    "`{}` takes {} here, and this is {}",
                    self.function_name(name),
                    wanted.describe(),
                    self.describe(found)
                );
                let code = if is_text { Code::LooseType } else { Code::InvalidCall };
                // A pattern on a number is a slip in 1.x too.
                self.under_if(
                    is_text && function != F::Matches,
                    rules::Rule::TextArguments,
                    |it| it.report(Fault::new(code, node.span, message)),
                );
            }
        }
        if all_fit {
            self.operands(function, nodes, arguments);
        }
        Outcome::of(rule.result.unwrap_or_else(|| match arguments[0].classes {
            first if function == F::Quotient => match is_scalar(first) {
                Some(true) => Classes::SCALAR,
                Some(false) => Classes::FLOAT,
                None => Classes::FLOAT | Classes::SCALAR,
            },
            Classes::ANY => Classes::ANY,
            Classes::LIST => Classes::LIST,
            _ if function == F::Concat => Classes::TEXT,
            first if is_scalar(first).is_none() => Classes::NUMBER | Classes::SCALAR,
            first if first.meets(Classes::SCALAR) => Classes::SCALAR,
            _ if arguments.iter().any(|each| each.classes == Classes::FLOAT) => Classes::FLOAT,
            _ => Classes::NUMBER,
        }))
    }

    fn wrong_count(&mut self, call: &Call, counts: &RangeInclusive<usize>) {
        let (least, most, given) = (*counts.start(), *counts.end(), call.arguments.len());
        let wanted = match most {
            usize::MAX => format!("at least {least}"),
            _ if most == least => least.to_string(),
            _ => format!("{least} or {most}"),
        };
        let plural = if least == 1 && most != 2 { "" } else { "s" };
        // `$and` or `$or` of one test is that test.
        let code =
            if given == 1 && most == usize::MAX { Code::LooseType } else { Code::InvalidCall };
        let mut fault = Fault::new(
            code,
            call.name.span,
            format!(
                "`{}` takes {wanted} argument{plural}, and is given {given}",
                self.function_name(&call.name)
            ),
        );
        if (least, given) == (2, 1) && most == 2 {
            fault = fault.help("in a validation clause, the first argument is `$value`");
        }
        self.report(fault);
    }

    /// The arguments that must be of one type, and a divisor.
    fn operands(&mut self, function: F, nodes: &[Expr], arguments: &[Outcome]) {
        match (function, nodes, arguments) {
            (F::Quotient | F::Remainder, [_, divisor], [dividend, _]) => {
                let value = self.evaluator.value(self.file, divisor, dividend.typing.as_ref());
                if value.is_ok_and(|value| value.amount() == Some(0.0)) {
                    self.report(Fault::new(
                        Code::InvalidValue,
                        divisor.span,
                        "this divides by zero",
                    ));
                }
            }
            (_, [first, second], [left, right])
                if function.compares()
                    || matches!(function, F::HasPrefix | F::HasSuffix | F::Contains) =>
            {
                let (known, node, other) = if left.typing.is_some() || right.typing.is_none() {
                    (left, second, right)
                } else {
                    (right, first, left)
                };
                self.comparable(known, node, other);
            }
            (F::Sum | F::Difference, ..) => {
                let sorts = nodes.iter().zip(arguments);
                let mut sorts =
                    sorts.filter_map(|(node, found)| Some((node, is_scalar(found.classes)?)));
                let first = sorts.next().map(|(_, sort)| sort);
                if let Some((node, _)) = sorts.find(|(_, sort)| Some(*sort) != first) {
                    let message = "these must all be numbers, or all be scalars with a unit";
                    self.report(Fault::new(Code::TypeMismatch, node.span, message));
                }
            }
            (F::ValidValues, [_, list], [subject, _]) => {
                let faults = self.log.faults.len();
                for item in list.items().iter().filter(|item| item.call().is_none()) {
                    if self.log.faults.len() == faults {
                        self.comparable(subject, item, &Outcome::of(Classes::of_literal(item)));
                    }
                }
            }
            _ => {}
        }
    }

    fn comparable(&mut self, known: &Outcome, node: &Expr, other: &Outcome) {
        let of = known.typing.as_ref().map_or(TypeRef::Absent, |typing| typing.of);
        let is_text = node.as_str().is_some() && node.call().is_none();
        // The specification's own examples compare scalars with bare numbers.
        let classes = if known.classes == Classes::SCALAR {
            Classes::SCALAR | Classes::NUMBER
        } else {
            known.classes.widened()
        };
        if self.is_older_literal(node, self.types.base(of)) {
            return;
        }
        if known.classes == Classes::VERSION && node.scalar_kind() == Some(ScalarKind::Float) {
            self.operand(node, of);
        } else if !classes.meets(other.classes) {
            let message = format!(
                "{} cannot be compared with {}",
                self.describe(known),
                self.describe(other)
            );
            let fault = Fault::new(Code::TypeMismatch, node.span, message);
            // The specification's own examples compare a string with a number, and mean its length.
            let is_length =
                known.classes == Classes::STRING && other.classes.meets(Classes::NUMBER);
            // Tools for 1.x read a bare `true` among strings as text.
            let is_bare = known.classes == Classes::STRING && node.as_bool().is_some();
            self.report(if (is_length || is_bare) && self.is_older() {
                Fault { code: Code::LooseType, ..fault }.quote(node)
            } else if is_length {
                Fault { code: Code::LooseType, ..fault }
                    .help("put the number in quotes, or compare it with `{$length: [$value]}`")
            } else {
                fault
            });
        } else if is_text
            && known.typing.is_some()
            && [Classes::SCALAR, Classes::VERSION, Classes::TIMESTAMP].contains(&known.classes)
        {
            self.operand(node, of);
        }
    }
}
