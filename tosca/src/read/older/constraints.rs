//! The constraints of TOSCA 1.x, as validation clauses.

use super::keys::OPERATORS;
use crate::model::Expr;
use crate::read::Reader;
use crate::read::older_function;
use crate::yaml::{Entry, Node, Span};
use crate::{Code, Dialect, Fault, closest};

pub(super) fn call(function: &str, arguments: impl IntoIterator<Item = Node>) -> Node {
    Node::map([Entry::new(&format!("${function}"), Node::list(arguments))])
}

/// The clause that says of `subject` what a 1.x constraint does, if 2.0 can say it.
pub(crate) fn constraint_clause(operator: &str, subject: Node, bound: &Node) -> Option<Node> {
    let compare = |function, bound: &Node| call(function, [subject.clone(), bound.clone()]);
    let length = |function| call(function, [call("length", [subject.clone()]), bound.clone()]);
    Some(match (operator, bound.items()) {
        (
            "equal" | "greater_than" | "greater_or_equal" | "less_than" | "less_or_equal"
            | "valid_values",
            _,
        ) => compare(operator, bound),
        ("in_range", [least, most]) if most.text() == Some("UNBOUNDED") => {
            compare("greater_or_equal", least)
        }
        ("in_range", [least, most]) if least.text() == Some("UNBOUNDED") => {
            compare("less_or_equal", most)
        }
        ("in_range", [least, most]) => {
            call("and", [compare("greater_or_equal", least), compare("less_or_equal", most)])
        }
        ("length", _) => length("equal"),
        ("min_length", _) => length("greater_or_equal"),
        ("max_length", _) => length("less_or_equal"),
        // `pattern` must match the whole value, and `$matches` any part of it.
        ("pattern", _) => compare("matches", &Node::string(&format!("^(?:{})$", bound.text()?))),
        _ => return None,
    })
}

impl Reader {
    pub(in crate::read) fn constraints(&mut self, node: &Node) -> Box<[Expr]> {
        let constraints = if self.is_v2() {
            node.items().iter().flat_map(Node::entries).collect()
        } else {
            self.named_items(node)
        };
        let clause = |constraint| {
            Expr::new(&self.constraint(constraint, Node::string("$value")), Dialect::V2_0)
        };
        constraints.into_iter().map(clause).collect()
    }

    /// An operator that 2.0 cannot say, such as `schema`, becomes a call of an unknown function.
    pub(super) fn constraint(&mut self, constraint: &Entry, subject: Node) -> Node {
        let (operator, written) = (constraint.name(), &constraint.value);
        let bound = if self.is_v2() { written.clone() } else { as_v2(written) };
        let is_sound = self.is_v2() || self.is_sound_constraint(constraint);
        let mut clause = constraint_clause(operator, subject.clone(), &bound)
            .filter(|_| is_sound)
            .unwrap_or_else(|| {
                call(if is_sound { operator } else { "constraint" }, [subject, bound])
            });
        place(&mut clause, constraint.span());
        clause
    }

    /// Reports what is wrong with `constraint`, whatever it constrains.
    pub(super) fn is_sound_constraint(&mut self, constraint: &Entry) -> bool {
        let (operator, bound) = (constraint.name(), &constraint.value);
        self.expects(constraint.key.span, OPERATORS);
        // Winery writes numbers in quotes.
        let number = |node: &Node| Node::plain(node.text()?).as_number();
        let is_count = number(bound).is_some_and(|count| count >= 0.0 && count.fract() == 0.0);
        let expected = match (operator, bound.items()) {
            ("in_range", [least, most])
                if number(least).zip(number(most)).is_some_and(|(least, most)| least > most)
                    // The versions 1.9 and 1.10 look like floats that are out of order.
                    && !most.text().is_some_and(|most| most.contains('.')) =>
            {
                "the lower bound first"
            }
            ("in_range", [_, _]) => return true,
            ("in_range", _) => "two bounds, such as `[1, 4]`",
            ("valid_values", _) if !bound.is_list() && !bound.is_map() => "a list",
            ("length" | "min_length" | "max_length", _) if !is_count && !bound.is_map() => {
                "a whole number that is not negative"
            }
            ("pattern", _) if bound.text().is_none() => "a regular expression",
            ("schema", _) => {
                self.since(&constraint.key, Dialect::V1_2);
                return true;
            }
            _ if OPERATORS.contains(&operator) => return true,
            _ => {
                let meant = closest(operator, OPERATORS.iter().copied());
                let message = format!("a constraint has no operator `{operator}`");
                let fault = Fault::new(Code::UnknownKey, constraint.key.span, message)
                    .help(format!("the operators are: {}", OPERATORS.join(", ")));
                self.report(fault.suggest(meant));
                return false;
            }
        };
        let message = format!("`{operator}` takes {expected}");
        self.report(Fault::new(Code::InvalidValue, bound.span, message));
        false
    }
}

/// Gives `span` to the nodes that were made for a clause, and so are nowhere in the text.
pub(super) fn place(node: &mut Node, span: Span) {
    if node.span == Span::default() {
        node.span = span;
        node.items_mut().iter_mut().for_each(|item| place(item, span));
        for entry in node.entries_mut() {
            place(&mut entry.key, span);
            place(&mut entry.value, span);
        }
    }
}

/// A value of 1.x as 2.0 writes it: a function has a `$`, and a leading `$` in text is doubled.
fn as_v2(value: &Node) -> Node {
    let marked = |text: &str, span| Node { span, ..Node::string(&format!("${text}")) };
    match (value.as_str(), value.entries()) {
        (Some(text), _) if text.starts_with('$') => marked(text, value.span),
        (_, [only]) if older_function(value).is_some() => {
            let call = Entry { key: marked(only.name(), only.key.span), value: as_v2(&only.value) };
            Node { span: value.span, ..Node::map([call]) }
        }
        _ if value.is_list() => {
            Node { span: value.span, ..Node::list(value.items().iter().map(as_v2)) }
        }
        _ => value.clone(),
    }
}
