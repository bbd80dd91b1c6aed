//! Values against their types.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::classes::Classes;
use super::rules::Rule;
use super::{Checker, Scope};
use crate::builtin::{BuiltinType, Function};
use crate::diagnostic::{Reason, UPGRADE};
use crate::effective::{EffectiveProperty, Member, TypeRef, Typing, legacy_units};
use crate::evaluate::keeps_type;
use crate::literal::{self, Version};
use crate::model::{Expr, Name};
use crate::read::older_function;
use crate::yaml::{Node, ScalarKind, Span, Style};
use crate::{Code, Dialect, Fault, Kind};

impl<'p> Checker<'p> {
    /// Checks an assignment to `defined`.
    pub(super) fn assign(
        &mut self,
        name: &Name,
        node: &Expr,
        defined: &Member<EffectiveProperty>,
        scope: &Scope<'p>,
    ) {
        self.refers_to_member(name, defined);
        if defined.value.is_some() && self.has_rule(Rule::FixedValues) {
            self.fixed(Code::FixedValue, name);
        } else {
            self.property_value(node, defined, scope);
        }
    }

    pub(super) fn property_value(
        &mut self,
        node: &Expr,
        defined: &EffectiveProperty,
        scope: &Scope<'p>,
    ) {
        if node.is_null()
            && (!defined.is_required || self.is_older())
            && !self.classes(defined.typing.of).meets(Classes::of_literal(node))
        {
            let message =
                format!("null is not a value of `{}`", self.types.name(defined.typing.of));
            self.report(
                Fault::new(Code::LooseType, node.span, message)
                    .help("leave the key out to give no value"),
            );
        } else {
            self.value(node, &defined.typing, scope);
        }
    }

    pub(super) fn value(&mut self, node: &Expr, typing: &Arc<Typing>, scope: &Scope<'p>) {
        let errors = self.log.errors;
        self.has_typing(node.span, typing);
        match node.call() {
            Some(_) if scope.is_trial => {}
            Some(call) => {
                let found = self.call(call, scope);
                self.under_if(scope.is_in_type(), Rule::SoundPresets, |checker| {
                    checker.expect(node.span, &found, typing)
                });
                self.input_default(call, typing, scope);
            }
            None => self.literal(node, typing, scope),
        }
        if self.log.errors == errors {
            self.ingredients(node, typing);
        }
        if self.log.errors == errors {
            self.validate(node, typing);
        }
    }

    /// The constants that a call makes its result of, which must fit `typing` as the result does.
    fn ingredients(&mut self, node: &Expr, typing: &Arc<Typing>) {
        use Function as F;
        let Some(call) = node.call() else { return };
        let is_declared = self.program.resolve(self.file, Kind::Function, &call.name).is_some();
        let Some(function) = call.builtin.filter(|_| !is_declared) else { return };
        let base = self.types.base(typing.of);
        let adds_numbers = matches!(function, F::Sum | F::Difference)
            && matches!(base, Some(BuiltinType::Integer | BuiltinType::Float));
        // An intersection may drop any of its entries.
        if function == F::Intersection || !(adds_numbers || keeps_type(function, base)) {
            return;
        }
        for argument in &call.arguments {
            if argument.call().is_some() {
                self.ingredients(argument, typing);
            } else if base == Some(BuiltinType::List) {
                self.collection(argument, typing, &Scope::TRIAL);
            } else if argument.as_str().is_some() {
                self.operand(argument, typing.of);
            }
        }
    }

    fn literal(&mut self, node: &Expr, typing: &Arc<Typing>, scope: &Scope<'p>) {
        let classes = self.classes(typing.of);
        if classes == Classes::ANY {
            if self.types.is_uncertain(typing.of) {
                self.not_checked(node.span, Reason::UnknownType);
            }
            return self.calls_within(node, scope);
        }
        let base = self.types.base(typing.of);
        if self.is_older_literal(node, base) {
            return;
        }
        if let Some(name) = older_function(node).filter(|_| self.is_older_call(node, typing)) {
            let fault = Fault::new(
                Code::TypeMismatch,
                node.span,
                format!("`{name}` with no `$` is TOSCA 1.x"),
            );
            return self.report(fault.help(format!("write `${name}`; {UPGRADE}")));
        }
        let is_bare_version =
            base == Some(BuiltinType::Version) && node.scalar_kind() == Some(ScalarKind::Float);
        if !classes.meets(Classes::of_literal(node)) && !is_bare_version {
            let is_text = base == Some(BuiltinType::String) && node.text().is_some();
            // Winery writes `""` for a default that was left blank.
            let is_loose = (is_text || node.as_str() == Some("")) && scope.is_in_type();
            return self
                .under_if(is_loose, Rule::SoundPresets, |checker| checker.mismatch(node, typing));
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
                return number.into_iter().for_each(|(number, of)| {
                    self.value(&Expr::new(&number, Dialect::V2_0), &Typing::of(of), scope)
                });
            }
            Some(BuiltinType::Timestamp)
                if !self.has_rule(Rule::ExactLiterals)
                    && literal::older_timestamp(text).is_some() =>
            {
                None
            }
            Some(BuiltinType::Boolean) => literal::capital_boolean(node),
            Some(BuiltinType::Integer) if node.as_integer().is_none() => {
                Some(invalid("a 64-bit integer", "use a float or a string"))
            }
            Some(BuiltinType::Bytes)
                if node.style == Style::Tagged || literal::bytes(text).is_none() =>
            {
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
            Some(BuiltinType::Timestamp)
                if literal::timestamp(text).is_some_and(|(_, is_whole)| !is_whole) =>
            {
                let message = "this timestamp has no offset, and is taken to be in UTC";
                let whole =
                    format!("\"{text}{}\"", if text.contains(':') { "Z" } else { "T00:00:00Z" });
                Some(
                    Fault::new(Code::NonportableForm, node.span, message)
                        .help(format!("RFC 3339 demands a time and an offset: write {whole}"))
                        .fix(whole),
                )
            }
            Some(BuiltinType::Version) if Version::parse(text).is_none() => {
                Some(Version::fault(node))
            }
            Some(BuiltinType::Version) if is_bare_version => Some(
                Fault::new(Code::LooseScalar, node.span, "expected a version, found a float")
                    .quote(node),
            ),
            Some(BuiltinType::Range) if !is_range(node) => {
                Some(invalid("a range", "write its two ends in order, such as `[1, 4]`"))
            }
            _ => None,
        };
        if let Some(fault) = fault {
            let is_loose = fault.code == Code::LooseScalar;
            self.under_if(is_loose, Rule::ExactLiterals, |checker| checker.report(fault));
        }
    }

    /// Whether `node`, which is written like a call of 1.x, can be nothing else in this 2.0 file.
    fn is_older_call(&self, node: &Expr, typing: &Typing) -> bool {
        let is_field = |name| self.types.fields_of(typing).get(name).is_some();
        !self.is_older()
            && self.types.base(typing.of) != Some(BuiltinType::Map)
            && !older_function(node).is_some_and(is_field)
    }

    fn mismatch(&mut self, node: &Expr, typing: &Typing) {
        let (name, base) = (self.types.name(typing.of), self.types.base(typing.of));
        let mut fault = Fault::new(
            Code::TypeMismatch,
            node.span,
            format!("expected `{name}`, found {}", node.describe()),
        );
        if typing.of.id().is_some() {
            fault = fault.label(format!("`{name}` is {}", self.classes(typing.of).describe()));
        }
        self.report(match base {
            Some(BuiltinType::String) if node.text().is_some() => fault.quote(node),
            _ if node.as_str().is_some_and(|text| {
                self.classes(typing.of).meets(Classes::of_literal(&Node::plain(text)))
            }) =>
            {
                fault.help("remove the quotes").fix(node.text().unwrap_or_default())
            }
            Some(BuiltinType::Boolean) => fault.help("write `true` or `false`"),
            Some(base) if base.has_unit() && node.as_number().is_some() => fault.help("add a unit"),
            _ => fault,
        });
    }

    /// Checks the calls in a value that has no type.
    pub(super) fn calls_within(&mut self, node: &Expr, scope: &Scope<'p>) {
        if !scope.is_trial {
            let keys = node.entries().iter().map(|(key, _)| key).filter(|key| key.is_map());
            let values = node.entries().iter().map(|(_, value)| value);
            for inner in node.items().iter().chain(keys).chain(values) {
                self.expression(inner, scope);
            }
        }
    }

    fn collection(&mut self, node: &Expr, typing: &Typing, scope: &Scope<'p>) {
        let or = |own: Option<&Arc<Typing>>, of| own.cloned().unwrap_or_else(|| Typing::of(of));
        let key = or(self.types.key_of(typing), TypeRef::Builtin(BuiltinType::String));
        let entry = or(self.types.entry_of(typing), TypeRef::Absent);
        node.items().iter().for_each(|item| self.value(item, &entry, scope));
        for (own_key, value) in node.entries() {
            // A call among other keys is reported when the file is read.
            if own_key.call().is_none() || own_key.is_map() {
                // To tosca-parser any scalar is a key, such as the number of a port.
                let is_bare = own_key.text().is_some()
                    && own_key.as_str().is_none()
                    && self.types.key_of(typing).is_none();
                self.under_if(is_bare, Rule::TextKeys, |it| it.value(own_key, &key, scope));
            }
            self.value(value, &entry, scope);
        }
    }

    fn record(&mut self, node: &Expr, typing: &Typing, scope: &Scope<'p>) {
        let (fields, owner) = (self.types.fields_of(typing), self.types.name(typing.of));
        let mut has_unknown = false;
        for (key, value) in node.entries() {
            let Some(name) = key.name() else { return self.calls_within(node, scope) };
            match self.member(Code::UnknownMember, (owner, "property"), &fields, &name) {
                Some(field)
                    if field
                        .value
                        .as_ref()
                        .is_some_and(|fixed| self.is_same_value(value, fixed, &field.typing)) => {}
                Some(field) => self.assign(&name, value, field, scope),
                None => has_unknown = true,
            }
        }
        if !has_unknown && !scope.is_merged {
            self.requires_values(node.span, &[], &fields);
            let given: FxHashSet<&str> =
                node.entries().iter().filter_map(|(key, _)| key.literal()).collect();
            let missing = fields.wanting().filter(|name| !given.contains(name));
            let is_partial = typing.of.id().is_some_and(|id| self.program.is_partial(id));
            self.under_if(is_partial, Rule::ImpliedValues, |checker| {
                checker.missing_values(node.span, &format!("this `{owner}`"), "property", missing)
            });
            self.presets_in_force(node.span, &fields, |name| given.contains(name), scope);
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
        const MOST_PARTS: usize = 64;
        let fault = |message: String| {
            Fault::new(Code::MissingValue, at, message)
                .help("assign a value, or give the definition a `default`")
        };
        let single =
            |name: &&str| fault(format!("{what} has no value for the required {noun} `{name}`"));
        let names = Vec::from_iter(names.take(MOST_PARTS));
        if names.len() < 2 {
            return names.iter().for_each(|only| self.report(single(only)));
        }
        let listed = names.iter().take(MOST_LISTED).map(|name| format!("`{name}`"));
        let more = (names.len() > MOST_LISTED).then(|| "...".to_owned());
        let listed = Vec::from_iter(listed.chain(more)).join(", ");
        let whole = fault(format!("{what} has no value for each required {noun}: {listed}"));
        // A full log would only drop them.
        let parts = names.iter().filter(|_| !self.log.is_cut_short).map(single).collect();
        self.report(Fault { parts, ..whole });
    }

    /// A scalar, version or timestamp that a value of type `of` is compared with. It need not be valid itself.
    pub(super) fn operand(&mut self, node: &Expr, of: TypeRef) {
        match self.types.base(of) {
            Some(base) if base.has_unit() => drop(self.scalar(node, of)),
            _ => self.literal(node, &Typing::of(of), &Scope::default()),
        }
    }

    /// Checks the unit. Returns the number, if it has a type to be checked against.
    fn scalar(&mut self, node: &Expr, of: TypeRef) -> Option<(Node, TypeRef)> {
        let (types, name) = (self.types, self.types.name(of));
        let units = types.of_type(of).and_then(|effective| effective.units.as_deref());
        // A type with no units is reported where it is defined.
        if types.base(of) == Some(BuiltinType::Scalar)
            && units.is_none_or(|units| units.units.is_empty())
        {
            return None;
        }
        let Some((number, unit)) = types.split_scalar(of, node.text().unwrap_or_default()) else {
            let example = units
                .and_then(|units| units.units.keys().next().map(|unit| unit.as_str()))
                .or_else(|| legacy_units(types.base(of)?).next())
                .map_or_else(String::new, |unit| format!(", such as `2 {unit}`"));
            let fault =
                Fault::new(Code::InvalidValue, node.span, format!("this is not a `{name}`"));
            self.report(fault.help(format!("write a number, a space and a unit{example}")));
            return None;
        };
        if types.multiplier(of, unit).is_none() {
            let older = types.base(of).into_iter().flat_map(legacy_units).map(str::to_owned);
            let known: Vec<String> = units
                .into_iter()
                .flat_map(|units| units.spellings())
                .chain(older)
                .take(100)
                .collect();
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

/// Two whole numbers in order, of which the second may be `UNBOUNDED`. A call may give either.
fn is_range(node: &Expr) -> bool {
    let [least, most] = node.items() else { return false };
    let is_end = |end: &Expr| end.call().is_some() || end.as_integer().is_some();
    let is_ordered =
        least.as_integer().zip(most.as_integer()).is_none_or(|(least, most)| least <= most);
    is_end(least) && (is_end(most) || most.literal() == Some("UNBOUNDED")) && is_ordered
}
