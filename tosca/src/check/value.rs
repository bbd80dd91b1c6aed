//! Values against their types.

use std::rc::Rc;

use base64::Engine;
use rustc_hash::FxHashSet;

use super::classes::Classes;
use super::{Checker, Scope};
use crate::builtin::BuiltinType;
use crate::model::{Call, Name};
use crate::shape::literal::{self, Version};
use crate::shape::{Slot, TypeRef, Typing};
use crate::yaml::{Node, ScalarKind, Span, Style};
use crate::{Code, Fault};

impl<'p> Checker<'_, 'p> {
    /// Checks an assignment to `slot`.
    pub(super) fn assign(&mut self, name: &Name, node: &Node, slot: &Slot<'p>, scope: &Scope<'p>) {
        if slot.value.is_some() {
            self.fixed(Code::FixedValue, name);
        } else {
            self.slot_value(node, slot, scope);
        }
    }

    pub(super) fn slot_value(&mut self, node: &Node, slot: &Slot<'p>, scope: &Scope<'p>) {
        if node.is_null()
            && !slot.is_required
            && !self.classes(slot.typing.of).meets(Classes::of_literal(node))
        {
            let message = format!("null is not a value of `{}`", self.shapes.name(slot.typing.of));
            self.report(
                Fault::new(Code::LooseType, node.span, message)
                    .help("leave the key out to give no value"),
            );
        } else {
            self.value(node, &slot.typing, scope);
        }
    }

    pub(super) fn value(&mut self, node: &Node, typing: &Rc<Typing<'p>>, scope: &Scope<'p>) {
        let faults = self.faults.len();
        match Call::of(node) {
            Some(_) if scope.is_trial => return,
            Some(call) => {
                let found = self.call(&call, scope);
                self.expect(node.span, &found, typing);
            }
            None => self.literal(node, typing, scope),
        }
        if self.faults.len() == faults {
            self.validate(node, typing);
        }
    }

    fn literal(&mut self, node: &Node, typing: &Rc<Typing<'p>>, scope: &Scope<'p>) {
        let classes = self.classes(typing.of);
        if classes == Classes::ANY {
            return self.calls_within(node, scope);
        }
        let base = self.shapes.base(typing.of);
        let is_bare_version =
            base == Some(BuiltinType::Version) && node.scalar_kind() == Some(ScalarKind::Float);
        if !classes.meets(Classes::of_literal(node)) && !is_bare_version {
            return self.mismatch(node, typing);
        }
        let text = node.text().unwrap_or_default();
        let invalid = |what: &str, help: &str| {
            Fault::new(Code::InvalidValue, node.span, format!("this is not {what}")).help(help)
        };
        let fault = match base {
            None => return self.record(node, typing, scope),
            Some(BuiltinType::List | BuiltinType::Map) => {
                return self.collection(node, typing, scope);
            }
            Some(base) if base.has_unit() => {
                let number = self
                    .scalar(node, typing.of)
                    .filter(|(_, of)| Classes::NUMBER.meets(self.classes(*of)));
                return number
                    .into_iter()
                    .for_each(|(number, of)| self.value(&number, &Typing::of(of), scope));
            }
            Some(BuiltinType::Boolean) => literal::capital_boolean(node),
            Some(BuiltinType::Integer) if node.as_integer().is_none() => {
                Some(invalid("a 64-bit integer", "use a float or a string"))
            }
            Some(BuiltinType::Bytes) if node.style == Style::Tagged || !is_base64(text) => {
                Some(invalid(
                    "a string in Base64",
                    "write bytes as plain Base64 text, with no `!!binary` tag",
                ))
            }
            Some(BuiltinType::Timestamp)
                if node.style == Style::Tagged || literal::timestamp(text).is_none() =>
            {
                Some(invalid(
                    "an RFC 3339 timestamp",
                    "write it as a string such as \"2024-05-01T12:30:00Z\"",
                ))
            }
            Some(BuiltinType::Version) if Version::parse(text).is_none() => {
                Some(Version::fault(node))
            }
            Some(BuiltinType::Version) if is_bare_version => Some(
                Fault::new(Code::LooseScalar, node.span, "expected a version, found a float")
                    .help("put it in quotes"),
            ),
            Some(BuiltinType::Range) if node.items().len() != 2 => {
                Some(invalid("a range", "write its two ends, such as `[1, 4]`"))
            }
            _ => None,
        };
        self.faults.extend(fault.map(|fault| (self.file, fault)));
    }

    fn mismatch(&mut self, node: &Node, typing: &Typing<'p>) {
        let (name, base) = (self.shapes.name(typing.of), self.shapes.base(typing.of));
        let mut fault = Fault::new(
            Code::TypeMismatch,
            node.span,
            format!("expected `{name}`, found {}", node.describe()),
        );
        if typing.of.id().is_some() {
            fault = fault.label(format!("`{name}` is {}", self.classes(typing.of).describe()));
        }
        self.report(match base {
            Some(BuiltinType::String) if node.text().is_some() => fault.help("put it in quotes"),
            _ if node.as_str().is_some_and(|text| {
                self.classes(typing.of).meets(Classes::of_literal(&Node::plain(text)))
            }) =>
            {
                fault.help("remove the quotes")
            }
            Some(BuiltinType::Boolean) => fault.help("write `true` or `false`"),
            Some(base) if base.has_unit() && node.as_number().is_some() => fault.help("add a unit"),
            _ => fault,
        });
    }

    /// Checks the calls in a value that has no type.
    pub(super) fn calls_within(&mut self, node: &Node, scope: &Scope<'p>) {
        if !scope.is_trial {
            let keys = node.entries().iter().map(|entry| &entry.key).filter(|key| key.is_map());
            for inner in node
                .items()
                .iter()
                .chain(keys)
                .chain(node.entries().iter().map(|entry| &entry.value))
            {
                self.expression(inner, scope);
            }
        }
    }

    fn collection(&mut self, node: &Node, typing: &Typing<'p>, scope: &Scope<'p>) {
        let or = |own: Option<&Rc<Typing<'p>>>, of| own.cloned().unwrap_or_else(|| Typing::of(of));
        let key = or(self.shapes.key_of(typing), TypeRef::Builtin(BuiltinType::String));
        let entry = or(self.shapes.entry_of(typing), TypeRef::Absent);
        node.items().iter().for_each(|item| self.value(item, &entry, scope));
        for each in node.entries() {
            // A string that starts with `$` is no call when it is a key.
            if each.key.as_str().is_none_or(|text| !text.starts_with('$')) {
                self.value(&each.key, &key, scope);
            }
            self.value(&each.value, &entry, scope);
        }
    }

    fn record(&mut self, node: &Node, typing: &Typing<'p>, scope: &Scope<'p>) {
        let (fields, owner) = (self.shapes.fields_of(typing), self.shapes.name(typing.of));
        let mut has_unknown = false;
        for entry in node.entries() {
            let Some(name) = Name::of(&entry.key) else { return self.calls_within(node, scope) };
            match self.member(Code::UnknownMember, (owner, "property"), &fields, &name) {
                Some(slot) if slot.value == Some(&entry.value) => {}
                Some(slot) => self.assign(&name, &entry.value, slot, scope),
                None => has_unknown = true,
            }
        }
        if !has_unknown {
            let given: FxHashSet<&str> = node.entries().iter().map(|entry| entry.name()).collect();
            self.missing_values(
                node.span,
                &format!("this `{owner}`"),
                "property",
                fields.wanting().filter(|name| !given.contains(name)),
            );
        }
    }

    /// Reports that `what` lacks the required values `names`, if there are any.
    pub(super) fn missing_values<'n>(
        &mut self,
        at: Span,
        what: &str,
        noun: &str,
        names: impl Iterator<Item = &'n str>,
    ) {
        const MOST_LISTED: usize = 6;
        let mut names: Vec<String> =
            names.take(MOST_LISTED + 1).map(|name| format!("`{name}`")).collect();
        if let Some(last) = names.get_mut(MOST_LISTED) {
            *last = "...".to_owned();
        }
        let message = match &names[..] {
            [] => return,
            [only] => format!("{what} has no value for the required {noun} {only}"),
            _ => format!("{what} has no value for each required {noun}: {}", names.join(", ")),
        };
        self.report(
            Fault::new(Code::MissingValue, at, message)
                .help("assign a value, or give the definition a `default`"),
        );
    }

    /// A scalar, version or timestamp that a value of type `of` is compared with. It need not be valid itself.
    pub(super) fn operand(&mut self, node: &Node, of: TypeRef<'p>) {
        match self.shapes.base(of) {
            Some(base) if base.has_unit() => drop(self.scalar(node, of)),
            _ => self.literal(node, &Typing::of(of), &Scope::default()),
        }
    }

    /// Checks the unit. Returns the number, if it has a type to be checked against.
    fn scalar(&mut self, node: &Node, of: TypeRef<'p>) -> Option<(Node, TypeRef<'p>)> {
        let (shapes, name) = (self.shapes, self.shapes.name(of));
        let units = shapes.of_type(of).and_then(|shape| shape.units.as_deref());
        // A type with no units is reported where it is defined.
        if shapes.base(of) == Some(BuiltinType::Scalar)
            && units.is_none_or(|units| units.units.is_empty())
        {
            return None;
        }
        let Some((number, unit)) = shapes.split_scalar(of, node.text().unwrap_or_default()) else {
            let example = units
                .and_then(|units| units.units.keys().next())
                .map_or_else(String::new, |unit| format!(", such as `2 {unit}`"));
            let fault =
                Fault::new(Code::InvalidValue, node.span, format!("this is not a `{name}`"));
            self.report(fault.help(format!("write a number, a space and a unit{example}")));
            return None;
        };
        if shapes.multiplier(of, unit).is_none() {
            let known: Vec<String> =
                units.into_iter().flat_map(|units| units.spellings()).take(100).collect();
            let unit = Name { text: unit.into(), span: node.span };
            self.absent(
                Code::InvalidValue,
                &format!("`{name}`"),
                "unit",
                &unit,
                known.iter().map(String::as_str),
            );
            return None;
        }
        Some((Node { span: node.span, ..number }, units?.number))
    }
}

fn is_base64(text: &str) -> bool {
    let compact: String = text.split_whitespace().collect();
    base64::engine::general_purpose::STANDARD.decode(compact).is_ok()
}
