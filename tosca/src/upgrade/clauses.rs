//! The constraints and operators of TOSCA 1.x, as validation clauses.

use super::keys;
use super::walk::{self, call};
use crate::builtin::{BuiltinType, OLDER_OPERATORS};
use crate::read::constraint_clause;
use crate::yaml::{Entry, Node};
use crate::{Dialect, Kind};

pub(super) fn rewrite(root: &mut Node) {
    let functions = root.get(Kind::Function.section());
    let mut operators = OLDER_OPERATORS.to_vec();
    operators.retain(|name| functions.is_none_or(|declared| declared.get(name).is_none()));
    walk::schemas(root, &mut |schema| {
        schema.get_mut("validation").into_iter().for_each(|each| replace_calls(each, &operators));
        let mut named = ["type", "derived_from"].iter().filter_map(|key| schema.get(key)?.text());
        let base = named.find_map(|name| BuiltinType::named(name, Dialect::default()));
        replace_constraints(schema, base);
    });
}

/// The clause that says of `subject`, whose type derives from `base`, what `constraint` does.
pub(super) fn clause(
    subject: &Node,
    base: Option<BuiltinType>,
    constraint: &Entry,
) -> Option<Node> {
    let (operator, bound) = (constraint.name(), &constraint.value);
    match (base, operator) {
        // A range is in another if both of its ends are.
        (Some(BuiltinType::Range), "in_range") if subject.text().is_some() => {
            let end =
                |index| constraint_clause(operator, call("value", [Node::plain(index)]), bound);
            all_of(vec![end("0")?, end("1")?])
        }
        // Single values cannot be those of a whole list, so they are those of its entries.
        (Some(BuiltinType::List), "valid_values") if !bound.items().iter().any(Node::is_list) => {
            Some(call("has_all_entries", [bound.clone(), subject.clone()]))
        }
        _ => constraint_clause(operator, subject.clone(), bound),
    }
}

/// `None` if there is no clause.
pub(super) fn all_of(mut clauses: Vec<Node>) -> Option<Node> {
    if clauses.len() > 1 { Some(call("and", clauses)) } else { clauses.pop() }
}

/// Leaves them all if there is one that 2.0 cannot say.
pub(super) fn replace_constraints(schema: &mut Node, base: Option<BuiltinType>) {
    let convert = |constraint: &Node| match constraint.entries() {
        [only] => clause(&Node::string("$value"), base, only),
        _ => None,
    };
    let Some(constraints) = schema.get("constraints") else { return };
    let Some(mut clauses) = constraints.items().iter().map(convert).collect::<Option<Vec<_>>>()
    else {
        return;
    };
    clauses.extend(schema.remove("validation"));
    match all_of(clauses) {
        Some(validation) => {
            keys::rename(schema, "constraints", "validation");
            schema.set("validation", validation);
        }
        None => drop(schema.remove("constraints")),
    }
}

pub(super) fn replace_calls(node: &mut Node, operators: &[&str]) {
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
