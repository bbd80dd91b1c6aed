//! Whether one set of clauses accepts all that another does. What cannot be proved does not hold.

use std::cmp::Ordering;
use std::sync::Arc;

use super::{Comparison, Impact};
use crate::builtin::{BuiltinType, Function};
use crate::effective::{EffectiveRequirement, SourcedExpr, TypeRef, Types, Typing};
use crate::evaluate::{Evaluator, Value, standard_form};
use crate::model::{Expr, Form};
use crate::yaml::{ScalarKind, emit_flow};
use crate::{FileId, Kind};

/// Equal but for notation. Floats must be written alike, since `1.1` and `1.10` may be versions.
pub(super) fn is_same(one: &Expr, other: &Expr) -> bool {
    let are_same = |one: &[Expr], other: &[Expr]| {
        one.len() == other.len() && one.iter().zip(other).all(|(one, other)| is_same(one, other))
    };
    match (&one.form, &other.form) {
        (Form::Call(one), Form::Call(other)) => {
            *one.name == *other.name && are_same(&one.arguments, &other.arguments)
        }
        (Form::List(one), Form::List(other)) => are_same(one, other),
        (Form::Map(one), Form::Map(other)) => {
            let [one, other] = [one, other].map(|entries| {
                let mut sorted: Vec<_> = entries.iter().collect();
                sorted.sort_by_key(|(key, _)| key.literal());
                sorted
                    .into_iter()
                    .flat_map(|(key, value)| [key.clone(), value.clone()])
                    .collect::<Vec<_>>()
            });
            are_same(&one, &other)
        }
        (Form::Scalar | Form::Escaped, Form::Scalar | Form::Escaped) => {
            one.node == other.node
                && (one.scalar_kind() != Some(ScalarKind::Float) || one.text() == other.text())
        }
        _ => false,
    }
}

/// A condition, as far as its meaning is known.
struct Test {
    written: Expr,
    meaning: Meaning,
}

enum Meaning {
    All(Vec<Test>),
    Any(Vec<Test>),
    Not(Box<Test>),
    /// The subject is one of the values.
    OneOf(Expr, Vec<Value>),
    /// The subject lies on this side of the value, or may equal it if the flag is set.
    Beyond(Expr, Ordering, Value, bool),
    Unknown,
}

/// Reads the clauses of one version.
struct Reader<'a, 'p> {
    types: Types<'p>,
    evaluator: &'a mut Evaluator<'p>,
    /// Of `$value`.
    typing: Option<&'a Arc<Typing>>,
}

impl Reader<'_, '_> {
    /// The tests that must all hold.
    fn conjuncts<'c>(&mut self, clauses: impl Iterator<Item = &'c SourcedExpr>) -> Vec<Test> {
        let mut pending: Vec<Test> =
            clauses.map(|clause| self.test(clause.source.file, &clause.value)).collect();
        pending.reverse();
        let mut conjuncts = Vec::new();
        while let Some(test) = pending.pop() {
            match test.meaning {
                Meaning::All(terms) => pending.extend(terms.into_iter().rev()),
                _ => conjuncts.push(test),
            }
        }
        conjuncts
    }

    fn test(&mut self, file: FileId, expr: &Expr) -> Test {
        let call = expr
            .call()
            .filter(|call| self.types.program.resolve(file, Kind::Function, &call.name).is_none());
        if let Some(standard) = call.and_then(standard_form) {
            return self.test(file, &standard);
        }
        let meaning = call.and_then(|call| self.meaning(file, call.builtin?, &call.arguments));
        Test { written: expr.clone(), meaning: meaning.unwrap_or(Meaning::Unknown) }
    }

    fn meaning(&mut self, file: FileId, function: Function, arguments: &[Expr]) -> Option<Meaning> {
        let mut terms = || arguments.iter().map(|term| self.test(file, term)).collect::<Vec<_>>();
        let (subject, operand, is_flipped) = match (function, arguments) {
            (Function::And, _) => return Some(Meaning::All(terms())),
            (Function::Or, _) => return Some(Meaning::Any(terms())),
            (Function::Not, [_]) => {
                let term = terms().pop()?;
                return Some(self.opposite(&term).unwrap_or_else(|| Meaning::Not(term.into())));
            }
            (_, [left, right]) if left.call().is_some() => (left, right, false),
            (_, [left, right]) if function.compares() => (right, left, true),
            _ => return None,
        };
        let typing = self.typing_of(subject);
        let mut constant = |expr: &Expr| match &typing {
            Some(typing) => self.evaluator.value(file, expr, Some(typing)).ok(),
            // With no type, a text or a float could be a scalar or a version, which have orders of their own.
            None if expr.as_integer().is_some() => expr.as_integer().map(Value::Integer),
            None => Some(Value::List([Value::String(emit_flow(expr).into())].into()))
                .filter(|_| expr.literal().is_some()),
        };
        let (side, may_equal) = match function {
            Function::ValidValues if operand.is_list() => {
                let values = operand.items().iter().map(constant).collect::<Option<_>>()?;
                return Some(Meaning::OneOf(subject.clone(), values));
            }
            Function::Equal => {
                return Some(Meaning::OneOf(subject.clone(), vec![constant(operand)?]));
            }
            Function::GreaterThan => (Ordering::Greater, false),
            Function::GreaterOrEqual => (Ordering::Greater, true),
            Function::LessThan => (Ordering::Less, false),
            Function::LessOrEqual => (Ordering::Less, true),
            _ => return None,
        };
        let side = if is_flipped { side.reverse() } else { side };
        let bound = constant(operand)?;
        let is_whole =
            typing.is_some_and(|typing| self.types.base(typing.of) == Some(BuiltinType::Integer));
        // For integers, `> 0` is `>= 1`.
        let next = bound
            .as_integer()
            .filter(|_| is_whole && !may_equal)
            .and_then(|bound| bound.checked_add(side as i64));
        Some(Meaning::Beyond(
            subject.clone(),
            side,
            next.map_or(bound, Value::Integer),
            may_equal || next.is_some(),
        ))
    }

    /// An integer that fails a bound passes the opposite one. A float may be NaN, and fail both.
    fn opposite(&self, test: &Test) -> Option<Meaning> {
        let Meaning::Beyond(subject, side, Value::Integer(bound), true) = &test.meaning else {
            return None;
        };
        let next = Value::Integer(bound.checked_sub(*side as i64)?);
        (self.types.base(self.typing_of(subject)?.of) == Some(BuiltinType::Integer))
            .then(|| Meaning::Beyond(subject.clone(), side.reverse(), next, true))
    }

    /// For `$value`, a property of it, or a length. `None` unless it is of a built-in type in the end.
    fn typing_of(&self, subject: &Expr) -> Option<Arc<Typing>> {
        let call = subject.call()?;
        let typing = match call.builtin? {
            Function::Length => Typing::of(TypeRef::Builtin(BuiltinType::Integer)),
            Function::Value => {
                call.arguments.iter().try_fold(self.typing?.clone(), |whole, step| {
                    Some(self.types.fields_of(&whole).get(step.literal()?)?.typing.clone())
                })?
            }
            _ => return None,
        };
        self.types.base(typing.of).map(|_| typing)
    }
}

impl Comparison<'_, '_> {
    fn implies(&mut self, known: &Test, wanted: &Test) -> bool {
        use Meaning::{All, Any, Beyond, Not, OneOf};
        let passes = |value: &Value, side: &Ordering, bound: &Value, may_equal: bool| {
            value
                .partial_cmp(bound)
                .is_some_and(|order| order == *side || (may_equal && order.is_eq()))
        };
        self.spend(1)
            && (is_same(&known.written, &wanted.written)
                || match (&known.meaning, &wanted.meaning) {
                    (_, All(terms)) => terms.iter().all(|term| self.implies(known, term)),
                    (Any(terms), _) => terms.iter().all(|term| self.implies(term, wanted)),
                    (OneOf(subject, values), Any(_)) if values.len() > 1 => {
                        values.iter().all(|value| {
                            let meaning = OneOf(subject.clone(), vec![value.clone()]);
                            self.implies(&Test { written: known.written.clone(), meaning }, wanted)
                        })
                    }
                    (_, Any(terms)) => terms.iter().any(|term| self.implies(known, term)),
                    (All(terms), _) => terms.iter().any(|term| self.implies(term, wanted)),
                    (Not(known), Not(wanted)) => self.implies(wanted, known),
                    (OneOf(subject, known), OneOf(other, wanted)) => {
                        is_same(subject, other)
                            && self.spend(known.len() * wanted.len() / 8)
                            && known.iter().all(|each| wanted.contains(each))
                    }
                    (OneOf(subject, known), Beyond(other, side, bound, may_equal)) => {
                        is_same(subject, other)
                            && known.iter().all(|value| passes(value, side, bound, *may_equal))
                    }
                    (
                        Beyond(subject, known_side, known, is_reached),
                        Beyond(other, side, bound, may_equal),
                    ) => {
                        is_same(subject, other)
                            && known_side == side
                            && passes(known, side, bound, *may_equal || !is_reached)
                    }
                    _ => false,
                })
    }

    /// The first of the `wanted` tests that does not follow from the `known` ones.
    fn unproved(&mut self, known: [&[Test]; 2], wanted: &[Test]) -> Option<String> {
        let is_unproved = |(at, wanted): &(usize, &Test)| {
            // Most often it has not even moved.
            let mut candidates = known[0].get(*at).into_iter().chain(known.into_iter().flatten());
            !candidates.any(|known| self.implies(known, wanted))
        };
        let text = emit_flow(&wanted.iter().enumerate().find(is_unproved)?.1.written);
        let shown = &text[..text.floor_char_boundary(100)];
        Some(format!("`{shown}{}`", if shown.len() < text.len() { "..." } else { "" }))
    }

    pub(super) fn validation(&mut self, member: &str, old: &Arc<Typing>, new: &Arc<Typing>) {
        let sides = [(self.old, old), (self.new, new)].map(|(types, typing)| Clauses {
            own: typing.clauses.iter().collect(),
            of_type: types.data_typing(typing).filter(|_| !member.is_empty()),
            typing: Some(typing),
        });
        self.clauses(member, "validation", sides);
    }

    pub(super) fn filters(
        &mut self,
        member: &str,
        old: &EffectiveRequirement,
        new: &EffectiveRequirement,
    ) {
        let sides = [old, new].map(|each| Clauses {
            own: each.filters.iter().collect(),
            of_type: None,
            typing: None,
        });
        self.clauses(member, "node filter", sides);
    }

    fn clauses(&mut self, member: &str, what: &str, [old, new]: [Clauses; 2]) {
        let size =
            |clauses: &[&SourcedExpr]| clauses.iter().map(|each| each.value.size()).sum::<usize>();
        let is_unchanged =
            |(old, new): (&&SourcedExpr, &&SourcedExpr)| is_same(&old.value, &new.value);
        if !self.spend(size(&old.own) + size(&new.own))
            || old.own.len() == new.own.len() && old.own.iter().zip(&new.own).all(is_unchanged)
        {
            return;
        }
        let read = |types, evaluator: &mut _, side: Clauses| {
            let mut reader = Reader { types, evaluator, typing: side.typing };
            let of_type = side.of_type.into_iter().flat_map(|data| &data.clauses);
            (reader.conjuncts(side.own.into_iter()), reader.conjuncts(of_type))
        };
        let (old, old_of_type) = read(self.old, &mut self.shared.old_evaluator, old);
        let (new, new_of_type) = read(self.new, &mut self.shared.new_evaluator, new);
        if let Some(test) = self.unproved([&old, &old_of_type], &new) {
            self.note(
                Impact::Breaking,
                member,
                format!("the {what} may refuse what it accepted: {test}"),
            );
        } else if let Some(test) = self.unproved([&new, &new_of_type], &old) {
            self.note(Impact::Compatible, member, format!("the {what} no longer demands {test}"));
        }
    }
}

/// One version's clauses. Those of the data type are compared there, and only help a proof here.
struct Clauses<'a> {
    own: Vec<&'a SourcedExpr>,
    of_type: Option<&'a Arc<Typing>>,
    typing: Option<&'a Arc<Typing>>,
}
