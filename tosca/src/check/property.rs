//! Definitions and refinements of properties, attributes and parameters, and their schemas.

use std::sync::Arc;

use super::rules::Rule;
use super::{Checker, Scope};
use crate::builtin::BuiltinType;
use crate::effective::{EffectiveProperty, Properties, SourcedExpr, TypeRef, Typing};
use crate::model::{Expr, Members, Name, Property, Schema};

use crate::{Code, Fault};

/// What a map of definitions is, which decides what a new member needs.
#[derive(Clone, Copy)]
pub(super) enum Group<'a> {
    Properties,
    /// With the properties beside them, each of which is an attribute too.
    Attributes(&'a Properties),
    /// They need no type.
    Parameters,
    /// Of the members of the named type, to which none can be added. With their noun.
    Refinements(&'a str, &'static str),
    /// The same in a capability definition, where real profiles do add some.
    Capability(&'a str, &'static str),
}

impl<'p> Checker<'p> {
    pub(super) fn properties(
        &mut self,
        group: Group,
        items: &'p Members<Property>,
        table: &Properties,
        scope: &Scope<'p>,
    ) {
        for (name, item) in items {
            self.declares(&item.name, table);
            let Some(now) = table.get(name) else { continue };
            let before = now.refined();
            match (before, group) {
                (Some(before), _) => {
                    self.refers_to_member(&item.name, before);
                    self.under(Rule::Narrowing, |it| it.refinement(group, item, now, before));
                }
                _ if table.is_open() => {}
                (None, Group::Capability(owner, noun)) if item.schema.type_name.is_some() => {
                    let message = format!("`{owner}` has no {noun} `{name}`, so this adds one");
                    let fault = Fault::new(Code::LooseDefinition, item.name.span, message);
                    self.report(fault.help("derive a capability type that has it, and use that"));
                }
                (None, Group::Refinements(owner, noun) | Group::Capability(owner, noun)) => {
                    self.under(Rule::KnownRefinements, |checker| {
                        checker.refines_nothing((owner, noun), table, items, &item.name)
                    });
                }
                (None, _)
                    if now.typing.of != TypeRef::Absent || item.node.get("type").is_some() => {}
                (None, Group::Attributes(properties)) if properties.get(name).is_some() => {}
                (None, Group::Properties | Group::Attributes(_)) => self.untyped(item, table),
                (None, Group::Parameters) => {}
            }
            if item.required == Some(false)
                && item.default.is_some()
                && self.has_rule(Rule::PlainDefinitions)
            {
                let message = format!("`{name}` is optional, and has a default");
                let fault = Fault::new(Code::NonportableForm, item.name.span, message);
                self.report_sparingly(
                    "optional default",
                    fault.help("remove `required: false` (9.3)"),
                );
            }
            self.property(item, now, before.map(|before| &**before), scope);
        }
    }

    fn untyped(&mut self, item: &Property, table: &Properties) {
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
        let is_extended = self.program.extension().is_some();
        self.under_if(is_extended, Rule::TypedMembers, |checker| checker.report(fault));
    }

    fn refinement(
        &mut self,
        group: Group,
        item: &Property,
        now: &EffectiveProperty,
        before: &EffectiveProperty,
    ) {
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
        if item.given().is_none_or(|own| item.is_short && own.is_null()) {
            self.inherited_value(name.span, name, now, before);
        }
        let mut is_changed = |own: &Option<Box<Expr>>, fixed: &Option<SourcedExpr>| {
            let both = own.as_deref().zip(fixed.as_ref());
            both.is_some_and(|(own, fixed)| !self.is_same_value(own, fixed, &now.typing))
        };
        if (is_changed(&item.value, &before.value)
            || is_changed(&item.default, &before.value)
            || is_changed(&item.mapping, &before.mapping))
            && self.has_rule(Rule::FixedValues)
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
        now: &EffectiveProperty,
        before: Option<&EffectiveProperty>,
        scope: &Scope<'p>,
    ) {
        self.schema(&item.schema, &now.typing, before.map(|before| &*before.typing), scope);
        for node in
            item.default.iter().chain(&item.value).filter(|node| !(item.is_short && node.is_null()))
        {
            self.property_value(node, now, scope);
        }
        if let Some(mapping) = item.mapping.as_deref().filter(|mapping| !mapping.is_null()) {
            self.mapping(mapping, &now.typing, scope);
            if item.value.is_some() {
                let message = format!("`{}` has either `value` or `mapping`, not both", item.name);
                self.report(Fault::new(Code::InvalidDefinition, item.name.span, message));
            }
        }
        if let Some((fields, table)) = item.properties.as_ref().zip(now.typing.fields.as_ref()) {
            let owner = self.types.name(now.typing.of);
            self.properties(Group::Refinements(owner, "property"), fields, table, scope);
        }
    }

    /// Checks what `schema` adds to `before`, which gave `now`.
    pub(super) fn schema(
        &mut self,
        schema: &'p Schema,
        now: &Arc<Typing>,
        before: Option<&Typing>,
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
        if let Some(name) = schema.type_name.as_ref().filter(|_| now.entry.is_none()) {
            self.needs_entry_schema(name, now.of, schema);
        }
        let (types, data) =
            (self.types, self.types.data_typing(now).filter(|_| schema.type_name.is_some()));
        if let Some((schema, key)) = schema.key_schema.as_deref().zip(now.key.as_ref()) {
            let inherited =
                before.and_then(|before| types.key_of(before)).or_else(|| data?.key.as_ref());
            let string = TypeRef::Builtin(BuiltinType::String);
            if let Some(name) =
                schema.type_name.as_ref().filter(|_| !types.may_derive(key.of, string))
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
                before.and_then(|before| types.entry_of(before)).or_else(|| data?.entry.as_ref());
            self.nested_schema(schema, entry, inherited.map(Arc::as_ref), scope);
        }
        if let Some(clause) = schema.validation.as_deref().filter(|clause| !clause.is_null()) {
            self.condition(clause, &Scope { value: Some(now.clone()), ..scope.clone() });
        }
        self.constraints(schema, now, scope);
    }

    /// `name`, which means `of`, is the type or the parent of `schema`.
    pub(super) fn needs_entry_schema(&mut self, name: &Name, of: TypeRef, schema: &Schema) {
        let is_collection = matches!(of, TypeRef::Builtin(BuiltinType::List | BuiltinType::Map));
        if is_collection && schema.entry_schema.is_none() && self.has_rule(Rule::PlainDefinitions) {
            let message =
                format!("this {name} has no `entry_schema`, which the specification demands");
            let fault = Fault::new(Code::NonportableForm, name.span, message);
            self.report_sparingly("no entry schema", fault.label("its entries may be anything"));
        }
    }

    /// An entry schema or the like, which needs a type unless it refines another.
    pub(super) fn nested_schema(
        &mut self,
        schema: &'p Schema,
        now: &Arc<Typing>,
        before: Option<&Typing>,
        scope: &Scope<'p>,
    ) {
        if now.of == TypeRef::Absent && before.is_none() && schema.is_untyped {
            let fault = Fault::new(Code::MissingKey, schema.span, "a schema needs `type`");
            self.breaks(Rule::TypedMembers, fault);
        }
        self.schema(schema, now, before, scope);
    }

    /// Whether the type is one of the `collections` that can have `key`.
    fn holds(
        &mut self,
        typing: &Typing,
        key: &str,
        schema: &Schema,
        collections: &[BuiltinType],
    ) -> bool {
        let holds = collections
            .iter()
            .any(|each| self.types.may_derive(typing.of, TypeRef::Builtin(*each)));
        if !holds {
            let names: Vec<&str> = collections.iter().map(|each| each.name()).collect();
            let message = format!(
                "`{}` is not a {}, so it cannot have `{key}`",
                self.types.name(typing.of),
                names.join(" or ")
            );
            let fault = Fault::new(Code::InvalidDefinition, schema.span, message);
            self.breaks(Rule::ApplicableSchemas, fault);
        }
        holds
    }
}
