//! The `constraints` of TOSCA 1.x, as validation clauses.

use crate::yaml::{Entry, Node};

pub(super) fn as_clauses(constraints: &Node) -> impl Iterator<Item = Node> {
    constraints.items().iter().flat_map(Node::entries).flat_map(|constraint| {
        let call = |name: &str, arguments: Vec<Node>| Node {
            span: constraint.span(),
            ..Node::map([Entry::new(&format!("${name}"), Node::list(arguments))])
        };
        let (value, operand) = (Node::string("$value"), constraint.value.clone());
        let length = || call("length", vec![value.clone()]);
        match constraint.name() {
            "length" => vec![call("equal", vec![length(), operand])],
            "min_length" => vec![call("greater_or_equal", vec![length(), operand])],
            "max_length" => vec![call("less_or_equal", vec![length(), operand])],
            "pattern" => {
                let whole = format!("^(?:{})$", operand.text().unwrap_or_default());
                vec![call("matches", vec![value, Node::string(&whole)])]
            }
            "in_range" => ["greater_or_equal", "less_or_equal"]
                .into_iter()
                .zip(operand.items())
                .filter(|(_, bound)| bound.text() != Some("UNBOUNDED"))
                .map(|(name, bound)| call(name, vec![value.clone(), bound.clone()]))
                .collect(),
            name => vec![call(name, vec![value, operand])],
        }
    })
}
