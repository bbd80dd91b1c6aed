//! Whether one set of clauses accepts all that another does. What cannot be proved does not hold.

use std::cmp::Ordering;

use rpds::List;

use super::{Comparison, Impact};
use crate::DefId;
use crate::shape::{Clause, Shapes, TypeRef};
use crate::yaml::{Node, emit_flow};

/// A proof looks at no more of the clauses, or of the terms of one clause, than this.
const MOST_TERMS: usize = 64;

fn call(node: &Node) -> Option<(&str, &[Node])> {
    let [only] = node.entries() else { return None };
    let arguments =
        if only.value.is_list() { only.value.items() } else { std::slice::from_ref(&only.value) };
    Some((only.name().strip_prefix('$')?, arguments))
}

fn is_value(node: &Node) -> bool {
    node.as_str() == Some("$value") || matches!(call(node), Some(("value", [])))
}

fn is_constant(node: &Node) -> bool {
    node.text().is_some_and(|text| !text.starts_with('$'))
}

/// Equal but for the notation of calls.
fn is_same(one: &Node, other: &Node) -> bool {
    match (call(one), call(other)) {
        _ if is_value(one) => is_value(other),
        (Some(one), Some(other)) => {
            one.0 == other.0
                && one.1.len() == other.1.len()
                && one.1.iter().zip(other.1).all(|(one, other)| is_same(one, other))
        }
        _ => one == other,
    }
}

fn add_conjuncts<'n>(node: &'n Node, conjuncts: &mut Vec<&'n Node>) {
    match call(node) {
        Some(("and", terms)) => terms.iter().for_each(|term| add_conjuncts(term, conjuncts)),
        _ => conjuncts.push(node),
    }
}

fn conjuncts<'n>(clauses: impl Iterator<Item = &'n Clause>) -> Vec<&'n Node> {
    let mut conjuncts = Vec::new();
    clauses.for_each(|clause| add_conjuncts(&clause.node, &mut conjuncts));
    conjuncts
}

/// What a test says of its subject.
enum Test<'n> {
    OneOf(&'n [Node]),
    /// It lies on this side of the constant, or may equal it if the flag is set.
    Beyond(Ordering, &'n Node, bool),
}

fn test(node: &Node) -> Option<(&Node, Test<'_>)> {
    let (name, [subject, operand]) = call(node)? else { return None };
    let test = match name {
        "valid_values" if operand.is_list() && operand.items().iter().all(is_constant) => {
            Test::OneOf(operand.items())
        }
        _ if !is_constant(operand) => return None,
        "equal" => Test::OneOf(std::slice::from_ref(operand)),
        "greater_than" | "greater_or_equal" => {
            Test::Beyond(Ordering::Greater, operand, name.ends_with("equal"))
        }
        "less_than" | "less_or_equal" => {
            Test::Beyond(Ordering::Less, operand, name.ends_with("equal"))
        }
        _ => return None,
    };
    Some((subject, test))
}

struct Prover<'a, 'p> {
    shapes: &'a Shapes<'p>,
    /// The type of `$value`.
    subject: TypeRef<'a>,
    steps_left: usize,
}

impl Prover<'_, '_> {
    fn implies(&mut self, known: &Node, wanted: &Node) -> bool {
        if is_same(known, wanted) {
            return true;
        }
        let Some(left) = self.steps_left.checked_sub(1) else { return false };
        self.steps_left = left;
        match (call(known), call(wanted)) {
            (_, Some(("and", terms))) => terms.iter().all(|term| self.implies(known, term)),
            (Some(("or", terms)), _) => terms.iter().all(|term| self.implies(term, wanted)),
            (_, Some(("or", terms))) => terms.iter().any(|term| self.implies(known, term)),
            (Some(("and", terms)), _) => terms.iter().any(|term| self.implies(term, wanted)),
            (Some(("not", [known])), Some(("not", [wanted]))) => self.implies(wanted, known),
            _ => test(known).zip(test(wanted)).is_some_and(|(known, wanted)| {
                is_same(known.0, wanted.0) && self.test_implies(known.0, known.1, wanted.1)
            }),
        }
    }

    fn test_implies(&self, subject: &Node, known: Test, wanted: Test) -> bool {
        let of = if is_value(subject) { self.subject } else { TypeRef::Absent };
        // Without its type, a text could be a scalar or a version, which have orders of their own.
        let order = |one: &Node, other: &Node| {
            (of != TypeRef::Absent || one.as_number().is_some())
                .then(|| self.shapes.compare(of, one, other))?
        };
        let passes = |value: &Node, side: Ordering, bound: &Node, may_equal: bool| {
            order(value, bound).is_some_and(|order| order == side || (may_equal && order.is_eq()))
        };
        match (known, wanted) {
            (Test::OneOf(known), Test::OneOf(wanted)) => {
                let wanted: rustc_hash::FxHashSet<_> =
                    wanted.iter().map(|each| (each.scalar_kind(), each.text())).collect();
                known.iter().all(|each| wanted.contains(&(each.scalar_kind(), each.text())))
            }
            (Test::OneOf(known), Test::Beyond(side, bound, may_equal)) => {
                known.iter().all(|value| passes(value, side, bound, may_equal))
            }
            (Test::Beyond(known_side, known, is_reached), Test::Beyond(side, bound, may_equal)) => {
                known_side == side && passes(known, side, bound, may_equal || !is_reached)
            }
            (Test::Beyond(..), Test::OneOf(_)) => false,
        }
    }

    /// The first test that `owner` itself writes in `wanted` and that does not follow from `known`.
    fn unproved<'n>(
        &mut self,
        known: &List<Clause>,
        wanted: &'n List<Clause>,
        owner: DefId,
    ) -> Option<&'n Node> {
        let own = conjuncts(wanted.iter().take_while(|clause| clause.site.owner == Some(owner)));
        let known = conjuncts(known.iter().take(MOST_TERMS.max(own.len())));
        let mut unmatched = own
            .into_iter()
            .enumerate()
            .filter(|(at, wanted)| !known.get(*at).is_some_and(|known| is_same(known, wanted)));
        let is_unproved = |(_, wanted): &(usize, &Node)| {
            !known.iter().take(MOST_TERMS).any(|known| self.implies(known, wanted))
        };
        unmatched.find(is_unproved).map(|(_, wanted)| wanted)
    }
}

impl Comparison<'_, '_> {
    pub(super) fn clauses(
        &mut self,
        member: &str,
        what: &str,
        subject: TypeRef,
        old: &List<Clause>,
        new: &List<Clause>,
    ) {
        let mut prover = Prover { shapes: self.new, subject, steps_left: MOST_TERMS * MOST_TERMS };
        let (impact, reason) = if let Some(test) = prover.unproved(old, new, self.new_id) {
            (Impact::Breaking, format!("the {what} may refuse what it accepted: {}", brief(test)))
        } else if let Some(test) = prover.unproved(new, old, self.old_id) {
            (Impact::Compatible, format!("the {what} no longer demands {}", brief(test)))
        } else {
            return;
        };
        self.note(impact, member, reason);
    }
}

fn brief(test: &Node) -> String {
    let text = emit_flow(test);
    let shown = &text[..text.floor_char_boundary(100)];
    format!("`{shown}{}`", if shown.len() < text.len() { "..." } else { "" })
}
