//! Constants, each as what its type makes of it.

use std::cmp::Ordering;
use std::sync::Arc;

use crate::builtin::BuiltinType;
use crate::effective::{TypeRef, Types};
use crate::literal::{self, Version};
use crate::yaml::{Node, ScalarKind, Text};

/// Values are equal as TOSCA has it: `1` is `1.0`, `1 km` is `1000 m`, and NaN is not itself.
#[derive(Clone, Debug)]
pub enum Value {
    Null,
    Boolean(bool),
    Integer(i64),
    Float(f64),
    String(Text),
    Bytes(Arc<[u8]>),
    /// These three keep the text that they were written as. A scalar that is computed has none.
    Timestamp(jiff::Timestamp, Text),
    Version(Arc<Version>, Text),
    /// The amount is in the canonical unit.
    Scalar(f64, Option<Text>),
    List(Arc<[Value]>),
    Map(Arc<[(Value, Value)]>),
}

impl Value {
    /// The scalar `node`, which says `text`, as a value of `of`. If it is none, YAML decides its type.
    pub(super) fn of_scalar(types: Types, of: TypeRef, node: &Node, text: &str) -> Self {
        Self::of_text(types, of, text).unwrap_or_else(|| match node.scalar_kind() {
            None | Some(ScalarKind::Null) => Self::Null,
            Some(ScalarKind::String) if let Some(value) = Self::of_quoted(types, of, text) => value,
            _ => {
                let number =
                    node.as_integer().map(Self::Integer).or(node.as_number().map(Self::Float));
                number
                    .or(node.as_bool().map(Self::Boolean))
                    .unwrap_or_else(|| Self::String(text.into()))
            }
        })
    }

    /// Tools for 1.x read a number or a boolean out of text, if the type asks for one.
    fn of_quoted(types: Types, of: TypeRef, text: &str) -> Option<Self> {
        match types.base(of)? {
            BuiltinType::Integer => Node::plain(text).as_integer().map(Self::Integer),
            BuiltinType::Float => Node::plain(text).as_number().map(Self::Float),
            BuiltinType::Boolean => literal::older_boolean(text).map(Self::Boolean),
            _ => None,
        }
    }

    /// For the types whose values are written as text, other than strings.
    pub(super) fn of_text(types: Types, of: TypeRef, text: &str) -> Option<Self> {
        Some(match types.base(of)? {
            BuiltinType::Version => Self::Version(Version::parse(text)?.into(), text.into()),
            BuiltinType::Timestamp => {
                let instant = literal::timestamp(text).map(|(instant, _)| instant);
                Self::Timestamp(instant.or_else(|| literal::older_timestamp(text))?, text.into())
            }
            BuiltinType::Bytes => Self::Bytes(literal::bytes(text)?.into()),
            BuiltinType::Range if text == "UNBOUNDED" => Self::Float(f64::INFINITY),
            base if base.has_unit() => Self::Scalar(types.magnitude(of, text)?, Some(text.into())),
            _ => return None,
        })
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let Self::Boolean(value) = self { Some(*value) } else { None }
    }

    pub fn as_integer(&self) -> Option<i64> {
        if let Self::Integer(value) = self { Some(*value) } else { None }
    }

    /// A number, or a scalar's amount.
    pub fn amount(&self) -> Option<f64> {
        match self {
            Self::Integer(whole) => Some(*whole as f64),
            Self::Float(amount) | Self::Scalar(amount, _) => Some(*amount),
            _ => None,
        }
    }

    pub fn text(&self) -> Option<&str> {
        match self {
            Self::String(text) | Self::Timestamp(_, text) | Self::Version(_, text) => Some(text),
            Self::Scalar(_, text) => text.as_deref(),
            _ => None,
        }
    }

    pub fn items(&self) -> Option<&[Self]> {
        if let Self::List(items) = self { Some(items) } else { None }
    }

    pub fn entries(&self) -> Option<&[(Self, Self)]> {
        if let Self::Map(entries) = self { Some(entries) } else { None }
    }

    /// The items of a list, or the values of a map.
    pub fn contents(&self) -> impl Iterator<Item = &Self> {
        let values = self.entries().unwrap_or_default().iter().map(|(_, value)| value);
        self.items().unwrap_or_default().iter().chain(values)
    }

    /// About how many steps it takes to read through it.
    pub(super) fn weight(&self) -> usize {
        1 + self.text().map_or(0, str::len) / 16 + self.contents().map(Self::weight).sum::<usize>()
    }

    /// Whether the two are of one sort, so that it means something to compare them.
    pub fn is_like(&self, other: &Self) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(other)
            || self.amount().is_some() && other.amount().is_some()
    }
}

impl PartialOrd for Value {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Integer(left), Self::Integer(right)) => Some(left.cmp(right)),
            (Self::String(left), Self::String(right)) => Some(left.cmp(right)),
            (Self::Timestamp(left, _), Self::Timestamp(right, _)) => Some(left.cmp(right)),
            (Self::Version(left, _), Self::Version(right, _)) => left.compare(right),
            (Self::Scalar(..), _) | (_, Self::Scalar(..)) => {
                let (left, right) = (self.amount()?, other.amount()?);
                // Converting units rounds: 0.3 m must equal 30 cm.
                let is_same = (left - right).abs() <= left.abs().min(right.abs()) * 1e-14;
                if is_same { Some(Ordering::Equal) } else { left.partial_cmp(&right) }
            }
            (Self::Null, Self::Null) => Some(Ordering::Equal),
            (Self::Boolean(left), Self::Boolean(right)) => {
                (left == right).then_some(Ordering::Equal)
            }
            (Self::Bytes(left), Self::Bytes(right)) => (left == right).then_some(Ordering::Equal),
            (Self::List(left), Self::List(right)) => (left == right).then_some(Ordering::Equal),
            (Self::Map(left), Self::Map(right)) => {
                same_entries(left, right).then_some(Ordering::Equal)
            }
            _ => self.amount()?.partial_cmp(&other.amount()?),
        }
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

/// The order of a map's keys does not count.
fn same_entries(left: &[(Value, Value)], right: &[(Value, Value)]) -> bool {
    fn by_key(entries: &[(Value, Value)]) -> Vec<&(Value, Value)> {
        let mut sorted: Vec<_> = entries.iter().collect();
        sorted.sort_by_key(|(key, _)| (key.text(), key.as_integer(), key.as_bool()));
        sorted
    }
    left.len() == right.len() && by_key(left) == by_key(right)
}
