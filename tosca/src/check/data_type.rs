//! Data types: what each may hold, given the built-in type that it derives from.

use super::{Checker, Scope};
use crate::builtin::BuiltinType;
use crate::effective::{TypeRef, Typing, Units};
use crate::model::{Definition, Expr};
use crate::yaml::{Entry, Node, Span, Text};
use crate::{Code, DefId, Dialect, Fault};

const SCALAR_KEYS: [&str; 4] = ["units", "prefixes", "canonical_unit", "data_type"];

impl<'p> Checker<'p> {
    pub(super) fn data_type(&mut self, id: DefId) {
        let (definition, effective) = (self.program.definition(id), self.types.of(id));
        let (name, body) = (&definition.name, &definition.node);
        if let Some(typing) = &effective.typing {
            let own = typing.retyped(TypeRef::Defined(id));
            let inherited = self.types.inherited(id).typing.as_deref();
            self.schema(&definition.schema, &own, inherited, &Scope::default());
        }
        if let Some(parent) = &definition.parent {
            let of = self.types.type_ref(self.file, definition.kind, Some(parent), TypeRef::Absent);
            self.needs_entry_schema(parent, of, &definition.schema);
        }
        if let Some((base, entry)) = self.program.builtin_base(id).zip(body.entry("properties")) {
            let message =
                format!("`{name}` derives from `{}`, so it cannot have properties", base.name());
            self.invalid(
                entry.key.span,
                message,
                "remove `derived_from` to make it a complex type",
            );
        }
        let scalar_key = body.entries().iter().find(|entry| SCALAR_KEYS.contains(&entry.name()));
        match (&effective.units, scalar_key) {
            (Some(units), _) => {
                self.scalar_type(definition, units, self.types.inherited(id).units.as_deref())
            }
            _ if self.program.is_open(id) || self.is_older() => {}
            (None, Some(entry)) => {
                let message = format!("only a scalar type can have `{}`", entry.name());
                self.invalid(entry.key.span, message, "derive the type from `scalar`");
            }
            (None, None) => {
                let is_empty = body.is_null()
                    || (body.is_map()
                        && body
                            .get("properties")
                            .is_none_or(|each| each.is_map() && each.entries().is_empty()));
                if is_empty && body.get("derived_from").is_none() {
                    let fault = Fault::new(
                        Code::LooseDefinition,
                        name.span,
                        format!("`{name}` has neither a parent nor a property"),
                    );
                    self.report(
                        fault
                            .label("any value is taken to fit it")
                            .help("add `derived_from` or `properties`"),
                    );
                }
            }
        }
    }

    fn invalid(&mut self, span: Span, message: impl Into<String>, help: &str) {
        self.report(Fault::new(Code::InvalidDefinition, span, message).help(help));
    }

    fn scalar_type(
        &mut self,
        definition: &'p Definition,
        units: &Units,
        inherited: Option<&Units>,
    ) {
        let body = &definition.node;
        let errors = self.log.errors;
        if let Some(node) =
            body.get("data_type").filter(|_| !matches!(units.number, TypeRef::Unknown))
        {
            let is_number = [BuiltinType::Integer, BuiltinType::Float]
                .map(TypeRef::Builtin)
                .iter()
                .any(|base| self.types.may_derive(units.number, *base));
            if !is_number {
                return self.invalid(
                    node.span,
                    "the number of a scalar must be an integer or a float",
                    "name one of them, or a type derived from one",
                );
            }
            if inherited.is_some_and(|inherited| inherited.number != units.number) {
                return self.cannot_change(node, "the `data_type`");
            }
        }
        for (key, before) in [
            ("units", inherited.map(|each| &each.units)),
            ("prefixes", inherited.map(|each| &each.prefixes)),
        ] {
            for entry in body.get(key).map_or(&[][..], Node::entries) {
                self.multiplier(key, entry, units);
                let before = before.and_then(|before| before.get(entry.name()));
                if before.zip(entry.value.as_number()).is_some_and(|(before, now)| *before != now) {
                    self.cannot_change(&entry.value, "a multiplier");
                }
            }
        }
        let is_misshapen =
            |key| body.get(key).is_some_and(|node| !node.is_map() && !node.is_null());
        if self.log.errors > errors || is_misshapen("units") || is_misshapen("prefixes") {
            return;
        }
        match (
            inherited.filter(|inherited| !inherited.units.is_empty()),
            body.get("canonical_unit"),
        ) {
            (Some(inherited), Some(node)) if inherited.canonical != units.canonical => {
                self.cannot_change(node, "the canonical unit")
            }
            (Some(_), _) => {}
            (None, _) => self.canonical_unit(definition, units),
        }
        if let Some(entry) = body.entry("prefixes").filter(|_| units.units.size() > 1) {
            let fault = Fault::new(
                Code::LooseDefinition,
                entry.key.span,
                "a scalar type with prefixes can have only one unit",
            );
            self.report(
                fault
                    .label("each prefix is taken to go with each unit")
                    .help("list the prefixed units under `units`"),
            );
        }
    }

    fn cannot_change(&mut self, node: &Node, what: &str) {
        let message = format!("a derived scalar type cannot change {what}");
        self.report(
            Fault::new(Code::InvalidRefinement, node.span, message)
                .help("it may only add units and prefixes"),
        );
    }

    fn multiplier(&mut self, key: &str, entry: &'p Entry, units: &Units) {
        if entry.name().contains(char::is_whitespace) || (key == "units" && entry.name().is_empty())
        {
            self.invalid(entry.key.span, "a unit is one word", "remove the spaces");
        }
        match entry.value.as_number() {
            Some(_) => self.value(
                &Expr::new(&entry.value, Dialect::V2_0),
                &Typing::of(units.number),
                &Scope::default(),
            ),
            None => self.invalid(
                entry.value.span,
                format!("expected a multiplier, found {}", entry.value.describe()),
                "write a number",
            ),
        }
    }

    /// The rules for the type that first gives the units.
    fn canonical_unit(&mut self, definition: &'p Definition, units: &Units) {
        let body = &definition.node;
        let at = |key| body.entry(key).map_or(definition.name.span, |entry| entry.key.span);
        let ones = |table: &rpds::RedBlackTreeMapSync<Text, f64>| {
            table.values().filter(|multiplier| **multiplier == 1.0).count()
        };
        if units.units.is_empty() {
            let message = format!("the scalar type `{}` needs `units`", definition.name);
            self.report(Fault::new(Code::MissingKey, at("units"), message));
        } else if ones(&units.units) == 0 {
            self.invalid(
                at("units"),
                "no unit has the multiplier 1",
                "add the unit that the others are multiples of",
            );
        } else if !units.prefixes.is_empty() && ones(&units.prefixes) == 0 {
            self.invalid(at("prefixes"), "no prefix has the multiplier 1", "add `\"\": 1`");
        } else if let Some((unit, node)) = units.canonical.as_ref().zip(body.get("canonical_unit"))
        {
            match units.multiplier(unit) {
                Some(1.0) => {}
                Some(_) => self.invalid(
                    node.span,
                    format!("the multiplier of `{unit}` is not 1"),
                    "name a unit whose multiplier is 1",
                ),
                None => self.invalid(
                    node.span,
                    format!("`{unit}` is not a unit of this type"),
                    "name a unit whose multiplier is 1",
                ),
            }
        } else if ones(&units.units) > 1 || ones(&units.prefixes) > 1 {
            self.invalid(
                at("units"),
                "more than one unit has the multiplier 1",
                "choose one of them with `canonical_unit`",
            );
        }
    }
}
