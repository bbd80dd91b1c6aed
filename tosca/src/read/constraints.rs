//! The constraints of TOSCA 1.x, as validation clauses.

use crate::Dialect;
use crate::model::Expr;
use crate::yaml::{Entry, Node};

fn call(function: &str, arguments: impl IntoIterator<Item = Node>) -> Node {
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

/// An operator that 2.0 cannot say, such as `schema`, becomes a call of an unknown function.
pub(super) fn clauses(constraints: &Node, dialect: Dialect) -> Box<[Expr]> {
    let clause = |constraint: &Entry| {
        let (operator, subject) = (constraint.name(), || Node::string("$value"));
        let bound =
            if dialect.is_v2() { constraint.value.clone() } else { escaped(&constraint.value) };
        let node = constraint_clause(operator, subject(), &bound)
            .unwrap_or_else(|| call(operator, [subject(), bound]));
        Expr::new(&Node { span: constraint.span(), ..node }, Dialect::V2_0)
    };
    constraints.items().iter().flat_map(Node::entries).map(clause).collect()
}

/// In 1.x, a leading `$` is plain text.
fn escaped(bound: &Node) -> Node {
    match bound.as_str() {
        Some(text) if text.starts_with('$') => {
            Node { span: bound.span, ..Node::string(&format!("${text}")) }
        }
        _ if bound.is_list() => Node::list(bound.items().iter().map(escaped)),
        _ => bound.clone(),
    }
}
