//! Definitions and refinements of properties, attributes and parameters, and their schemas.

use std::rc::Rc;

use super::{Checker, Scope};
use crate::builtin::BuiltinType;
use crate::model::{Members, Name, Property, Schema};
use crate::shape::{Slot, Slots, TypeRef, Typing};
use crate::yaml::Node;
use crate::{Code, Fault};

/// What a map of definitions is, which decides what a new member needs.
#[derive(Clone, Copy)]
pub(super) enum Group<'a, 'p> {
    Properties,
    /// With the properties beside them, each of which is an attribute too.
    Attributes(&'a Slots<'p>),
    /// They need no type.
    Parameters,
    /// Of the members of the named type, to which none can be added. With their noun.
    Refinements(&'a str, &'static str),
}

impl<'p> Checker<'_, 'p> {
    pub(super) fn properties(
        &mut self,
        group: Group<'_, 'p>,
        items: &'p Members<Property>,
        table: &Slots<'p>,
        scope: &Scope<'p>,
    ) {
        for (name, item) in items {
            let Some((now, before)) = table.declared(name) else { continue };
            match (before, group) {
                (Some(before), _) => self.refinement(group, item, now, before),
                _ if table.is_open() => {}
                (None, Group::Refinements(owner, noun)) => {
                    self.refines_nothing((owner, noun), table, items, &item.name);
                }
                (None, _)
                    if now.typing.of != TypeRef::Absent || item.node.get("type").is_some() => {}
                (None, Group::Attributes(properties)) if properties.get(name).is_some() => {}
                (None, Group::Properties | Group::Attributes(_)) => self.untyped(item, table),
                (None, Group::Parameters) => {}
            }
            self.property(item, now, before, scope);
        }
    }

    fn untyped(&mut self, item: &Property, table: &Slots<'p>) {
        let mut fault =
            Fault::new(Code::MissingKey, item.name.span, format!("`{}` needs `type`", item.name))
                .label("no parent type has a definition of this name to refine");
        if let Some(key) =
            crate::closest("type", item.node.entries().iter().map(|entry| entry.name()))
        {
            fault = fault.help(format!("write `type` for `{key}`"));
        } else if let Some(text) =
            item.node.as_str().filter(|text| BuiltinType::named(text, Default::default()).is_some())
        {
            fault = fault.help(format!("write `{}: {{type: {text}}}`", item.name));
        } else {
            fault = fault.suggest(self.suggestion(&item.name, table.names()));
        }
        self.report(fault);
    }

    fn refinement(&mut self, group: Group, item: &Property, now: &Slot<'p>, before: &Slot<'p>) {
        let name = &item.name;
        if before.is_required && !now.is_required && !matches!(group, Group::Attributes(_)) {
            let span = item.node.get("required").map_or(name.span, |node| node.span);
            let fault = Fault::new(
                Code::InvalidRefinement,
                span,
                format!("`{name}` is required, and a refinement cannot make it optional"),
            );
            self.report(
                fault.help("give it a `default`, or make it optional where it is first defined"),
            );
        }
        let is_changed = |own: &Option<Box<Node>>, fixed: Option<&Node>| {
            own.as_deref().zip(fixed).is_some_and(|(own, fixed)| own != fixed)
        };
        if is_changed(&item.value, before.value)
            || is_changed(&item.default, before.value)
            || is_changed(&item.mapping, before.mapping)
        {
            // A new implementation often needs other inputs, and processors let the last one win.
            let code = if matches!(group, Group::Parameters) {
                Code::LooseRefinement
            } else {
                Code::FixedValue
            };
            self.fixed(code, name);
        }
    }

    pub(super) fn fixed(&mut self, code: Code, name: &Name) {
        let fault = Fault::new(
            code,
            name.span,
            format!("`{name}` is fixed by its definition, and cannot be changed"),
        );
        self.report(fault.help("remove this, or have the definition give a `default`"));
    }

    fn property(
        &mut self,
        item: &'p Property,
        now: &Slot<'p>,
        before: Option<&Slot<'p>>,
        scope: &Scope<'p>,
    ) {
        self.schema(&item.schema, &now.typing, before.map(|before| &*before.typing), scope);
        for node in
            item.default.iter().chain(&item.value).filter(|node| !(item.is_short && node.is_null()))
        {
            self.slot_value(node, now, scope);
        }
        if let Some(mapping) = item.mapping.as_deref().filter(|mapping| !mapping.is_null()) {
            self.mapping(mapping, &now.typing, scope);
            if item.value.is_some() {
                let message = format!("`{}` has either `value` or `mapping`, not both", item.name);
                self.report(Fault::new(Code::InvalidDefinition, item.name.span, message));
            }
        }
        if let Some(fields) = &item.properties {
            let owner = self.shapes.name(now.typing.of);
            self.properties(
                Group::Refinements(owner, "property"),
                fields,
                &now.typing.fields,
                scope,
            );
        }
    }

    /// Checks what `schema` adds to `before`, which gave `now`.
    pub(super) fn schema(
        &mut self,
        schema: &'p Schema,
        now: &Rc<Typing<'p>>,
        before: Option<&Typing<'p>>,
        scope: &Scope<'p>,
    ) {
        if let Some(name) =
            schema.type_name.as_ref().filter(|_| now.of == TypeRef::Builtin(BuiltinType::Scalar))
        {
            let fault = Fault::new(
                Code::InvalidDefinition,
                name.span,
                "`scalar` is abstract, and has no units",
            );
            self.report(fault.help("derive a data type from it, and use that"));
        }
        if let Some(before) = before {
            self.refines_type(schema.type_name.as_ref(), now.of, before.of);
        }
        let (shapes, data) =
            (self.shapes, self.shapes.data_typing(now).filter(|_| schema.type_name.is_some()));
        if let Some((schema, key)) = schema.key_schema.as_deref().zip(now.key.as_ref()) {
            let inherited =
                before.and_then(|before| shapes.key_of(before)).or_else(|| data?.key.as_ref());
            let string = TypeRef::Builtin(BuiltinType::String);
            if let Some(name) =
                schema.type_name.as_ref().filter(|_| !shapes.may_derive(key.of, string))
            {
                let message = format!(
                    "the keys of a map are strings, and `{name}` does not derive from `string`"
                );
                self.report(Fault::new(Code::InvalidDefinition, name.span, message));
            } else if self.holds(now, "key_schema", schema, &[BuiltinType::Map]) {
                self.nested_schema(
                    schema,
                    key,
                    Some(inherited.unwrap_or(&Typing::of(string))),
                    scope,
                );
            }
        }
        if let Some((schema, entry)) = schema.entry_schema.as_deref().zip(now.entry.as_ref())
            && self.holds(now, "entry_schema", schema, &[BuiltinType::List, BuiltinType::Map])
        {
            let inherited =
                before.and_then(|before| shapes.entry_of(before)).or_else(|| data?.entry.as_ref());
            self.nested_schema(schema, entry, inherited.map(Rc::as_ref), scope);
        }
        if let Some(clause) = schema.validation.as_deref().filter(|clause| !clause.is_null()) {
            self.condition(clause, &Scope { value: Some(now.clone()), ..scope.clone() });
        }
    }

    /// A schema that stands by itself, and so needs a type unless it refines another.
    pub(super) fn nested_schema(
        &mut self,
        schema: &'p Schema,
        now: &Rc<Typing<'p>>,
        before: Option<&Typing<'p>>,
        scope: &Scope<'p>,
    ) {
        if now.of == TypeRef::Absent && before.is_none() && schema.is_untyped {
            self.report(Fault::new(Code::MissingKey, schema.span, "a schema needs `type`"));
        }
        self.schema(schema, now, before, scope);
    }

    /// Whether the type is one of the `collections` that can have `key`.
    fn holds(
        &mut self,
        typing: &Typing<'p>,
        key: &str,
        schema: &Schema,
        collections: &[BuiltinType],
    ) -> bool {
        let holds = collections
            .iter()
            .any(|each| self.shapes.may_derive(typing.of, TypeRef::Builtin(*each)));
        if !holds {
            let names: Vec<&str> = collections.iter().map(|each| each.name()).collect();
            let message = format!(
                "`{}` is not a {}, so it cannot have `{key}`",
                self.shapes.name(typing.of),
                names.join(" or ")
            );
            self.report(Fault::new(Code::InvalidDefinition, schema.span, message));
        }
        holds
    }
}
