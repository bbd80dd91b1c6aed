//! What sort of value an expression gives, as far as that can be known before it runs.

use std::ops::BitOr;
use std::sync::Arc;

use super::Checker;
use super::rules::Rule;
use crate::builtin::BuiltinType;
use crate::effective::{TypeRef, Typing};
use crate::yaml::{Node, ScalarKind, Span};
use crate::{Code, Fault};

/// A set of sorts of value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Classes(u16);

impl Classes {
    pub const STRING: Self = Self(1);
    pub const INTEGER: Self = Self(1 << 1);
    pub const FLOAT: Self = Self(1 << 2);
    pub const BOOLEAN: Self = Self(1 << 3);
    pub const LIST: Self = Self(1 << 4);
    pub const MAP: Self = Self(1 << 5);
    pub const SCALAR: Self = Self(1 << 6);
    pub const TIMESTAMP: Self = Self(1 << 7);
    pub const VERSION: Self = Self(1 << 8);
    pub const BYTES: Self = Self(1 << 9);
    const NIL: Self = Self(1 << 10);
    pub const ANY: Self = Self(u16::MAX);
    /// All that is written as a YAML string.
    pub const TEXT: Self =
        Self(Self::STRING.0 | Self::SCALAR.0 | Self::TIMESTAMP.0 | Self::VERSION.0 | Self::BYTES.0);
    pub const NUMBER: Self = Self(Self::INTEGER.0 | Self::FLOAT.0);
    const NOUNS: [&str; 11] = [
        "a string",
        "an integer",
        "a float",
        "a boolean",
        "a list",
        "a map",
        "a scalar",
        "a timestamp",
        "a version",
        "bytes",
        "null",
    ];

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// With integers and floats counted as one.
    pub fn widened(self) -> Self {
        if self.meets(Self::NUMBER) { self | Self::NUMBER } else { self }
    }

    pub fn of_literal(node: &Node) -> Self {
        match node.scalar_kind() {
            Some(ScalarKind::String) => Self::TEXT,
            Some(ScalarKind::Integer) => Self::NUMBER,
            Some(ScalarKind::Float) => Self::FLOAT,
            Some(ScalarKind::Boolean) => Self::BOOLEAN,
            Some(ScalarKind::Null) => Self::NIL,
            None if node.is_list() => Self::LIST,
            None => Self::MAP,
        }
    }

    pub fn describe(self) -> String {
        let nouns = Self::NOUNS.iter().enumerate().filter(|(bit, _)| self.0 & (1 << bit) != 0);
        nouns.map(|(_, noun)| *noun).collect::<Vec<_>>().join(" or ")
    }
}

impl BitOr for Classes {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// What is known of the result of an expression.
#[derive(Clone)]
pub(super) struct Outcome {
    pub classes: Classes,
    pub typing: Option<Arc<Typing>>,
    /// It is an input that may be left out.
    pub is_optional: bool,
}

impl Outcome {
    pub const UNKNOWN: Self = Self::of(Classes::ANY);

    pub const fn of(classes: Classes) -> Self {
        Self { classes, typing: None, is_optional: false }
    }
}

impl<'p> Checker<'p> {
    pub(super) fn classes(&self, of: TypeRef) -> Classes {
        match self.types.base(of) {
            Some(BuiltinType::String) => Classes::STRING,
            Some(BuiltinType::Integer) => Classes::INTEGER,
            Some(BuiltinType::Float) => Classes::FLOAT,
            Some(BuiltinType::Boolean) => Classes::BOOLEAN,
            Some(BuiltinType::Bytes) => Classes::BYTES,
            Some(BuiltinType::Nil) => Classes::NIL,
            Some(BuiltinType::Timestamp) => Classes::TIMESTAMP,
            Some(BuiltinType::Version) => Classes::VERSION,
            Some(BuiltinType::List | BuiltinType::Range) => Classes::LIST,
            Some(BuiltinType::Map) => Classes::MAP,
            Some(_) => Classes::SCALAR,
            None if self
                .types
                .of_type(of)
                .is_some_and(|effective| !effective.properties.is_empty()) =>
            {
                Classes::MAP
            }
            None => Classes::ANY,
        }
    }

    pub(super) fn outcome(&self, typing: Option<&Arc<Typing>>) -> Outcome {
        let classes = typing.map_or(Classes::ANY, |typing| self.classes(typing.of));
        Outcome { typing: typing.cloned(), ..Outcome::of(classes) }
    }

    /// Such as "`Port`" or "a string".
    pub(super) fn describe(&self, found: &Outcome) -> String {
        match &found.typing {
            Some(typing) => format!("`{}`", self.notation(typing)),
            None if found.classes.meets(Classes::STRING) => "a string".to_owned(),
            None if found.classes == Classes::NUMBER => "a number".to_owned(),
            None => found.classes.describe(),
        }
    }

    fn notation(&self, typing: &Typing) -> String {
        let written = typing.type_name.as_ref().filter(|_| typing.of == TypeRef::Unknown);
        let name = written.map_or(self.types.name(typing.of), |name| &name.value);
        typing
            .entry
            .as_ref()
            .map_or_else(|| name.to_owned(), |entry| format!("{name}<{}>", self.notation(entry)))
    }

    /// Whether a result can be a value of `wanted`.
    pub(super) fn can_be(&self, found: &Outcome, wanted: &Typing) -> bool {
        // Collection types may hold themselves.
        const DEEPEST: usize = 8;
        let (mut found, mut wanted) = (found.clone(), wanted);
        for _ in 0..DEEPEST {
            let classes = self.classes(wanted.of);
            if !found.classes.meets(if classes == Classes::FLOAT {
                Classes::NUMBER
            } else {
                classes
            }) {
                return false;
            }
            let Some(typing) = &found.typing else { break };
            let is_complex = |of| self.types.base(of).is_none() && self.classes(of) == Classes::MAP;
            if (is_complex(typing.of) && is_complex(wanted.of))
                || (classes == Classes::SCALAR && found.classes == classes)
            {
                let is_older = [typing.of, wanted.of]
                    .iter()
                    .any(|of| self.types.base(*of).is_some_and(BuiltinType::is_legacy));
                return is_older
                    || self.types.may_derive(typing.of, wanted.of)
                    || self.types.may_derive(wanted.of, typing.of);
            }
            let Some(entry) = self.types.entry_of(wanted) else { break };
            (found, wanted) = (self.outcome(self.types.entry_of(typing)), entry);
        }
        true
    }

    /// Reports a result that cannot be a value of `wanted`. Returns whether it can.
    pub(super) fn expect(&mut self, span: Span, found: &Outcome, wanted: &Typing) -> bool {
        if self.can_be(found, wanted) {
            return true;
        }
        // Processors write any primitive out as text, but that gives it no unit and no date.
        let classes = self.classes(wanted.of);
        let is_text = classes.meets(Classes::TEXT)
            && found.classes.meets(if classes.meets(Classes::SCALAR | Classes::TIMESTAMP) {
                Classes::TEXT
            } else {
                Classes::TEXT | Classes::NUMBER | Classes::BOOLEAN
            });
        let code = if is_text { Code::LooseType } else { Code::TypeMismatch };
        let message = format!(
            "expected `{}`, but this gives {}",
            self.notation(wanted),
            self.describe(found)
        );
        let fault = self.tell_apart(
            Fault::new(code, span, message),
            found.typing.as_ref().map_or(TypeRef::Absent, |each| each.of),
            wanted.of,
        );
        let is_primitive = |classes: Classes| !classes.meets(Classes::LIST | Classes::MAP);
        let are_primitives = is_primitive(classes) && is_primitive(found.classes);
        self.under_if(are_primitives, Rule::ExactResults, |checker| checker.report(fault));
        false
    }
}
