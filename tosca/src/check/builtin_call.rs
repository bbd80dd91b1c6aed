//! Calls of TOSCA's own functions, other than those that query the service.

use std::ops::RangeInclusive;

use super::Checker;
use super::classes::{Classes, Outcome};
use crate::model::Call;
use crate::shape::TypeRef;
use crate::yaml::Node;
use crate::{Code, Fault};

/// How many arguments a function takes, what each may be (the last repeats), and what it gives.
struct Rule {
    counts: RangeInclusive<usize>,
    arguments: Vec<Classes>,
    /// `None` is whatever the first argument is.
    result: Option<Classes>,
}

fn rule(name: &str) -> Option<Rule> {
    use Classes as C;
    const MANY: usize = usize::MAX;
    let (sequence, collection, amount) =
        (C::STRING | C::LIST, C::LIST | C::MAP, C::NUMBER | C::SCALAR);
    let test = Some(C::BOOLEAN);
    let (counts, arguments, result) = match name {
        "and" | "or" => (2..=MANY, vec![C::BOOLEAN], test),
        "not" => (1..=1, vec![C::BOOLEAN], test),
        "xor" => (2..=2, vec![C::BOOLEAN], test),
        "equal" => (2..=2, vec![C::ANY], test),
        "greater_than" | "greater_or_equal" | "less_than" | "less_or_equal" => {
            (2..=2, vec![amount | C::STRING | C::TIMESTAMP | C::VERSION], test)
        }
        "valid_values" => (2..=2, vec![C::ANY, C::LIST], test),
        "matches" => (2..=2, vec![C::STRING], test),
        "has_prefix" | "has_suffix" | "contains" => (2..=2, vec![sequence], test),
        "has_entry" => (2..=2, vec![collection, C::ANY], test),
        "has_key" => (2..=2, vec![C::MAP, C::STRING], test),
        "has_all_entries" | "has_any_entry" => (2..=2, vec![collection, C::LIST], test),
        "has_all_keys" | "has_any_key" => (2..=2, vec![C::MAP, C::LIST], test),
        "length" => (1..=1, vec![sequence | C::MAP | C::BYTES], Some(C::INTEGER)),
        "concat" => (1..=MANY, vec![sequence], None),
        "join" => (1..=2, vec![C::LIST, C::STRING], Some(C::TEXT)),
        "token" => (3..=3, vec![C::STRING, C::STRING, C::INTEGER], Some(C::TEXT)),
        "union" | "intersection" => (1..=MANY, vec![C::LIST], Some(C::LIST)),
        "sum" => (1..=MANY, vec![amount], None),
        "difference" => (2..=2, vec![amount], None),
        "product" => (1..=MANY, vec![amount, C::NUMBER], None),
        "quotient" => (2..=2, vec![amount, C::NUMBER], Some(C::FLOAT | C::SCALAR)),
        "remainder" => (2..=2, vec![C::INTEGER | C::SCALAR, C::INTEGER], None),
        "round" | "floor" | "ceil" => (1..=1, vec![C::NUMBER], Some(C::INTEGER)),
        "node_index" | "relationship_index" => (0..=0, Vec::new(), Some(C::INTEGER)),
        _ => return None,
    };
    Some(Rule { counts, arguments, result })
}

impl<'p> Checker<'_, 'p> {
    pub(super) fn builtin_call(&mut self, call: &Call, arguments: &[Outcome<'p>]) -> Outcome<'p> {
        let (name, nodes) = (&*call.name, call.argument_list());
        let Some(rule) = rule(name) else { return Outcome::UNKNOWN };
        if !rule.counts.contains(&arguments.len()) {
            self.wrong_count(call, &rule.counts);
            return rule.result.map_or(Outcome::UNKNOWN, Outcome::of);
        }
        let faults = self.faults.len();
        for (position, (node, found)) in nodes.iter().zip(arguments).enumerate() {
            let wanted = rule.arguments[position.min(rule.arguments.len() - 1)];
            if !found.classes.meets(wanted) {
                // Processors write any primitive out as text.
                let is_text = wanted.meets(Classes::STRING)
                    && found.classes.meets(Classes::TEXT | Classes::NUMBER | Classes::BOOLEAN)
                    && name != "length";
                let message = format!(
                    "`${name}` takes {} here, and this is {}",
                    wanted.describe(),
                    self.describe(found)
                );
                self.report(Fault::new(
                    if is_text { Code::LooseType } else { Code::InvalidCall },
                    node.span,
                    message,
                ));
            }
        }
        if self.faults.len() == faults {
            self.operands(name, nodes, arguments);
        }
        Outcome::of(rule.result.unwrap_or_else(|| match arguments[0].classes {
            Classes::ANY => Classes::ANY,
            Classes::LIST => Classes::LIST,
            _ if name == "concat" => Classes::TEXT,
            first if first.meets(Classes::SCALAR) => Classes::SCALAR,
            _ if arguments.iter().any(|each| each.classes == Classes::FLOAT) => Classes::FLOAT,
            _ => Classes::NUMBER,
        }))
    }

    fn wrong_count(&mut self, call: &Call, counts: &RangeInclusive<usize>) {
        let (least, most, given) = (*counts.start(), *counts.end(), call.argument_list().len());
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
            format!("`${}` takes {wanted} argument{plural}, and is given {given}", call.name),
        );
        if (least, given) == (2, 1) && most == 2 {
            fault = fault.help("in a validation clause, the first argument is `$value`");
        }
        self.report(fault);
    }

    /// The arguments that must be of one type.
    fn operands(&mut self, name: &str, nodes: &[Node], arguments: &[Outcome<'p>]) {
        match (name, nodes, arguments) {
            (
                "equal" | "greater_than" | "greater_or_equal" | "less_than" | "less_or_equal"
                | "has_prefix" | "has_suffix" | "contains",
                [first, second],
                [left, right],
            ) => {
                let (known, node, other) = if left.typing.is_some() || right.typing.is_none() {
                    (left, second, right)
                } else {
                    (right, first, left)
                };
                self.comparable(known, node, other);
            }
            ("valid_values", [_, list], [subject, _]) => {
                let faults = self.faults.len();
                for item in list.items().iter().filter(|item| Call::of(item).is_none()) {
                    if self.faults.len() == faults {
                        self.comparable(subject, item, &Outcome::of(Classes::of_literal(item)));
                    }
                }
            }
            _ => {}
        }
    }

    fn comparable(&mut self, known: &Outcome<'p>, node: &Node, other: &Outcome<'p>) {
        let of = known.typing.as_ref().map_or(TypeRef::Absent, |typing| typing.of);
        let is_text = node.as_str().is_some() && Call::of(node).is_none();
        // The specification's own examples compare scalars with bare numbers.
        let classes = if known.classes == Classes::SCALAR {
            Classes::SCALAR | Classes::NUMBER
        } else {
            known.classes.widened()
        };
        if !classes.meets(other.classes) {
            let message = format!(
                "{} cannot be compared with {}",
                self.describe(known),
                self.describe(other)
            );
            let fault = Fault::new(Code::TypeMismatch, node.span, message);
            // The specification's own examples compare a string with a number, and mean its length.
            let is_length =
                known.classes == Classes::STRING && other.classes.meets(Classes::NUMBER);
            self.report(if is_length {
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
