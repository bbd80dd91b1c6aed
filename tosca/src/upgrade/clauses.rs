//! The constraints and operators of TOSCA 1.x, as validation clauses.

use super::walk::{self, call};
use crate::Kind;
use crate::builtin::OLDER_OPERATORS;
use crate::read::constraint_clause;
use crate::yaml::{Entry, Node};

pub(super) fn rewrite(root: &mut Node) {
    let functions = root.get(Kind::Function.section());
    let mut operators = OLDER_OPERATORS.to_vec();
    operators.retain(|name| functions.is_none_or(|declared| declared.get(name).is_none()));
    walk::schemas(root, &mut |schema| {
        schema.get_mut("validation").into_iter().for_each(|each| replace_calls(each, &operators));
        replace_constraints(schema);
    });
}

fn replace_constraints(schema: &mut Node) {
    let mut named = ["type", "derived_from"].iter().filter_map(|key| schema.get(key)?.text());
    let is_range = named.any(|name| name == "range");
    let convert = |constraint: &Node| match constraint.entries() {
        // A range is in another if both of its ends are.
        [only] if is_range && only.name() == "in_range" => {
            let end = |index| {
                constraint_clause("in_range", call("value", [Node::plain(index)]), &only.value)
            };
            Some(call("and", [end("0")?, end("1")?]))
        }
        [only] => constraint_clause(only.name(), Node::string("$value"), &only.value),
        _ => None,
    };
    let Some(constraints) = schema.get("constraints") else { return };
    let Some(mut clauses) = constraints.items().iter().map(convert).collect::<Option<Vec<_>>>()
    else {
        return;
    };
    schema.remove("constraints");
    clauses.extend(schema.remove("validation"));
    match clauses.len() {
        0 => {}
        1 => schema.set("validation", clauses.remove(0)),
        _ => schema.set("validation", call("and", clauses)),
    }
}

fn replace_calls(node: &mut Node, operators: &[&str]) {
    let [Entry { key, value: arguments }] = node.entries_mut() else { return };
    let Some(name) = key.text().and_then(|key| key.strip_prefix('$')) else { return };
    if ["and", "or", "not", "xor"].contains(&name) {
        arguments.items_mut().iter_mut().for_each(|each| replace_calls(each, operators));
    } else if let [subject, bound] = arguments.items()
        && operators.contains(&name)
        && let Some(standard) = constraint_clause(name, subject.clone(), bound)
    {
        *node = standard;
    }
}
