//! TOSCA's own functions (10.2), on constants.

use std::cmp::Ordering;

use rustc_hash::FxHashSet;

use super::{Evaluated, Evaluator, Undecided, Value};
use crate::builtin::Function;

impl Evaluator<'_> {
    /// `is_range` says that the first argument is a `range` of TOSCA 1.x.
    pub(super) fn builtin(
        &mut self,
        function: Function,
        arguments: &[Value],
        is_range: bool,
    ) -> Evaluated {
        let lengths = arguments.iter().map(|each| 1 + each.contents().count());
        let pairs = match function {
            Function::Union | Function::Intersection => lengths.sum::<usize>().saturating_pow(2),
            _ => lengths.take(2).fold(1, usize::saturating_mul),
        };
        self.spend(pairs.saturating_add(arguments.iter().map(Value::weight).sum()))?;
        let result = match (function, arguments) {
            (Function::Matches, [text, pattern]) => {
                let (text, pattern) = text.text().zip(pattern.text()).ok_or(Undecided::IllTyped)?;
                Some(Value::Boolean(self.matches(text, pattern)?))
            }
            (Function::Quotient | Function::Remainder, [_, divisor])
                if divisor.amount() == Some(0.0) =>
            {
                return Err(Undecided::Impossible("it divides by zero".to_owned()));
            }
            (
                Function::Token,
                [Value::String(text), Value::String(separators), Value::Integer(index)],
            ) => {
                let separators: FxHashSet<char> = separators.chars().collect();
                let mut tokens = text.split(|letter| separators.contains(&letter));
                let token = usize::try_from(*index).ok().and_then(|index| tokens.nth(index));
                let missing = || Undecided::Impossible(format!("there is no token {index}"));
                Some(Value::String(token.ok_or_else(missing)?.into()))
            }
            (Function::Join, [list, delimiter]) => {
                self.spend(pairs.saturating_mul(delimiter.text().map_or(0, str::len)))?;
                delimiter.text().and_then(|delimiter| join(list, delimiter))
            }
            // A range is within a bound if both of its ends are.
            (_, [Value::List(ends), bound]) if is_range && bound.amount().is_some() => {
                let tests = ends.iter().map(|end| test(function, end, bound));
                tests
                    .collect::<Option<Vec<bool>>>()
                    .map(|all| Value::Boolean(!all.contains(&false)))
            }
            (_, [left, right]) if let Some(result) = test(function, left, right) => {
                Some(Value::Boolean(result))
            }
            _ => compute(function, arguments),
        };
        result.ok_or(Undecided::IllTyped)
    }
}

/// The functions that give a boolean for two arguments.
fn test(function: Function, left: &Value, right: &Value) -> Option<bool> {
    use Function as F;
    // What has no order, such as NaN, passes no bound.
    let order = |is_wanted: fn(Ordering) -> bool| {
        left.is_like(right).then(|| left.partial_cmp(right).is_some_and(is_wanted))
    };
    let (lists, texts) = (left.items().zip(right.items()), left.text().zip(right.text()));
    let collection = left.items().map(drop).or(left.entries().map(drop));
    let has_entry = |wanted: &Value| left.contents().any(|entry| entry == wanted);
    let has_key =
        |wanted: &Value| left.entries().unwrap_or_default().iter().any(|(key, _)| key == wanted);
    Some(match (function, lists) {
        (F::Equal, _) => order(Ordering::is_eq)?,
        (F::GreaterThan, None) => order(Ordering::is_gt)?,
        (F::GreaterOrEqual, None) => order(Ordering::is_ge)?,
        (F::LessThan, None) => order(Ordering::is_lt)?,
        (F::LessOrEqual, None) => order(Ordering::is_le)?,
        (F::ValidValues, Some((_, valid))) if valid.iter().any(|each| each.items().is_none()) => {
            return None;
        }
        (F::ValidValues, _) => right.items()?.contains(left),
        (F::Xor, _) => left.as_bool()? != right.as_bool()?,
        (F::HasPrefix, Some((list, run))) => list.starts_with(run),
        (F::HasSuffix, Some((list, run))) => list.ends_with(run),
        (F::Contains, Some((list, run))) => {
            run.is_empty() || list.windows(run.len()).any(|each| each == run)
        }
        (F::HasPrefix, None) => texts?.0.starts_with(texts?.1),
        (F::HasSuffix, None) => texts?.0.ends_with(texts?.1),
        (F::Contains, None) => texts?.0.contains(texts?.1),
        (F::HasEntry, _) => collection.map(|()| has_entry(right))?,
        (F::HasAllEntries, _) => collection.and(right.items())?.iter().all(has_entry),
        (F::HasAnyEntry, _) => collection.and(right.items())?.iter().any(has_entry),
        (F::HasKey, _) => left.entries().map(|_| has_key(right))?,
        (F::HasAllKeys, _) => left.entries().and(right.items())?.iter().all(has_key),
        (F::HasAnyKey, _) => left.entries().and(right.items())?.iter().any(has_key),
        _ => return None,
    })
}

fn compute(function: Function, arguments: &[Value]) -> Option<Value> {
    use Function as F;
    let lists = || arguments.iter().map(Value::items).collect::<Option<Vec<&[Value]>>>();
    let count = |count: usize| i64::try_from(count).ok().map(Value::Integer);
    let whole =
        |number: f64| (number.abs() < i64::MAX as f64).then_some(Value::Integer(number as i64));
    match (function, arguments) {
        (F::Not, [only]) => Some(Value::Boolean(!only.as_bool()?)),
        (F::Length, [Value::Bytes(bytes)]) => count(bytes.len()),
        (F::Length, [only @ (Value::List(_) | Value::Map(_))]) => count(only.contents().count()),
        (F::Length, [only]) => count(only.text()?.chars().count()),
        (F::Floor | F::Ceil | F::Round, [only @ Value::Integer(_)]) => Some(only.clone()),
        (F::Floor, [Value::Float(number)]) => whole(number.floor()),
        (F::Ceil, [Value::Float(number)]) => whole(number.ceil()),
        // A half rounds down (10.2.5.6).
        (F::Round, [Value::Float(number)]) => whole((number - 0.5).ceil()),
        (F::Join, [list]) => join(list, ""),
        (F::Concat, [Value::List(_), ..]) => Some(Value::List(lists()?.concat().into())),
        (F::Concat, _) => {
            Some(Value::String(arguments.iter().map(Value::text).collect::<Option<_>>()?))
        }
        (F::Union | F::Intersection, _) => {
            let (lists, mut set) = (lists()?, Vec::new());
            for item in lists.iter().copied().flatten() {
                let is_in = function == F::Union || lists.iter().all(|list| list.contains(item));
                if is_in && !set.contains(item) {
                    set.push(item.clone());
                }
            }
            Some(Value::List(set.into()))
        }
        (F::Sum, _) => arithmetic(arguments, i64::checked_add, |one, other| one + other),
        (F::Product, _) => arithmetic(arguments, i64::checked_mul, |one, other| one * other),
        (F::Difference, [_, _]) => {
            arithmetic(arguments, i64::checked_sub, |one, other| one - other)
        }
        (F::Remainder, [_, _]) => arithmetic(arguments, i64::checked_rem, |one, other| one % other),
        (F::Quotient, [Value::Integer(whole), divisor]) => {
            Some(Value::Float(*whole as f64 / divisor.amount()?))
        }
        (F::Quotient, [_, _]) => arithmetic(arguments, i64::checked_div, |one, other| one / other),
        _ => None,
    }
}

/// The result is a scalar if any argument is, and an integer if all are.
fn arithmetic(
    arguments: &[Value],
    whole: fn(i64, i64) -> Option<i64>,
    real: fn(f64, f64) -> f64,
) -> Option<Value> {
    let (first, rest) = arguments.split_first().filter(|(first, _)| first.amount().is_some())?;
    rest.iter().try_fold(first.clone(), |total, next| {
        let amount = real(total.amount()?, next.amount()?);
        Some(match (&total, next) {
            (Value::Integer(total), Value::Integer(next)) => Value::Integer(whole(*total, *next)?),
            (Value::Scalar(..), _) | (_, Value::Scalar(..)) => Value::Scalar(amount, None),
            _ => Value::Float(amount),
        })
    })
}

fn join(list: &Value, delimiter: &str) -> Option<Value> {
    let texts: Vec<&str> = list.items()?.iter().map(Value::text).collect::<Option<_>>()?;
    Some(Value::String(texts.join(delimiter).into()))
}
