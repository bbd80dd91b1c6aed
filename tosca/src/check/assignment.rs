//! What a template assigns to properties, attributes, capabilities and interfaces.

use super::classes::Classes;
use super::rules::Rule;
use super::service::Copied;
use super::{Checker, Scope};
use crate::builtin::BuiltinType;
use crate::effective::{
    EffectiveCapability, EffectiveInterface, Properties, Table, TypeRef, Typing,
};
use crate::model::{Expr, Interface, Members, Name, Property, Template};

use crate::yaml::Span;
use crate::{Code, Dialect, Fault, Kind};

/// The names and values that a template gives.
pub(super) fn assigned(items: &Members<Property>) -> impl Iterator<Item = (&Name, &Expr)> {
    items.values().filter_map(|item| Some((&item.name, item.given()?)))
}

impl<'p> Checker<'p> {
    /// `what` names the template if it must give each required property a value.
    pub(super) fn assignments(
        &mut self,
        owner: &str,
        template: &Template,
        (properties, attributes): (&Properties, &Properties),
        what: Option<&str>,
        scope: &Scope<'p>,
    ) {
        self.misplaced_properties(template, properties);
        let mut is_misspelt = false;
        for (name, value) in assigned(&template.properties) {
            match self.member(Code::UnknownMember, (owner, "property"), properties, name) {
                Some(defined) => self.assign(name, value, defined, scope),
                None if properties.is_open() => {
                    self.value(value, &Typing::of(TypeRef::Unknown), scope)
                }
                None => is_misspelt = true,
            }
        }
        for (name, value) in assigned(&template.attributes) {
            // Each property is an attribute too.
            let is_reflected = properties.get(name).is_some() && attributes.get(name).is_none();
            let table = if is_reflected { properties } else { attributes };
            let Some(defined) = self.member(Code::UnknownMember, (owner, "attribute"), table, name)
            else {
                continue;
            };
            let part = |key| value.entries().iter().find(|(own, _)| own.literal() == Some(key));
            let parts = ["description", "value"].into_iter().filter_map(part).count();
            let is_described = (part("description").is_some() || parts == 1 && self.is_older())
                && value.entries().len() == parts
                && !self.classes(defined.typing.of).meets(Classes::MAP);
            if is_described {
                let message = "an attribute assignment with a `description` is TOSCA 1.x";
                let fault = Fault::new(Code::NonportableForm, value.span, message);
                self.breaks(Rule::BareAttributes, fault.help("give the value alone"));
            }
            let value =
                if is_described { part("value").map(|(_, value)| value) } else { Some(value) };
            value.into_iter().for_each(|value| self.property_value(value, defined, scope));
        }
        if let Some(what) = what.filter(|_| !is_misspelt) {
            let missing =
                properties.wanting().filter(|name| !template.properties.contains_key(*name));
            let at = template.name.span;
            self.requires_values(at, &["properties"], properties);
            // Tools for 1.x pass over a relationship that is only named.
            let is_implied = template.span == Span::default();
            self.under_if(is_implied, Rule::ImpliedValues, |checker| {
                checker.missing_values(at, what, "property", missing)
            });
            self.presets_in_force(
                at,
                properties,
                |name| template.properties.contains_key(name),
                scope,
            );
            self.presets_in_force(
                at,
                attributes,
                |name| template.attributes.contains_key(name),
                scope,
            );
        }
    }

    pub(super) fn capability_assignments(
        &mut self,
        owner: &str,
        node: Copied,
        table: &Table<EffectiveCapability>,
        scope: &Scope<'p>,
    ) {
        const MOST_REPORTED: usize = 10;
        let what = |name: &str| format!("the capability `{name}` of `{}`", node.own.name);
        let mut is_misspelt = false;
        for (name, own) in &node.own.capabilities {
            let Some(capability) =
                self.member(Code::UnknownMember, (owner, "capability"), table, &own.name)
            else {
                is_misspelt = true;
                continue;
            };
            let what = node.is_complete().then(|| what(name));
            let tables = (&capability.properties, &capability.attributes);
            self.assignments(self.types.name(capability.of), own, tables, what.as_deref(), scope);
        }
        if node.is_complete() && !is_misspelt {
            let unassigned =
                table.wanting().filter(|name| !node.own.capabilities.contains_key(*name));
            for name in unassigned.take(MOST_REPORTED) {
                if let Some(capability) = table.get(name) {
                    let path = ["capabilities", name, "properties"];
                    self.requires_values(node.own.name.span, &path, &capability.properties);
                }
                let missing = table
                    .get(name)
                    .into_iter()
                    .flat_map(|capability| capability.properties.wanting());
                self.under(Rule::ImpliedValues, |checker| {
                    checker.missing_values(node.own.name.span, &what(name), "property", missing)
                });
            }
            let at = node.own.name.span;
            let inherited = if self.types_read_service { table.members() } else { Vec::new() };
            for capability in inherited {
                if self.spend(1, at).is_some()
                    && !node.own.capabilities.contains_key(&*capability.name)
                {
                    self.presets_in_force(at, &capability.properties, |_| false, scope);
                    self.presets_in_force(at, &capability.attributes, |_| false, scope);
                }
            }
        }
    }

    /// `code` is that of an interface which `owner` does not have.
    pub(super) fn interface_assignments(
        &mut self,
        code: Code,
        owner: &str,
        template: &Template,
        table: &Table<EffectiveInterface>,
        scope: &Scope<'p>,
    ) {
        for item in template.interfaces.values() {
            // In 1.x, a template may add an interface by naming its type.
            let named = item.type_name.as_deref().filter(|_| self.is_older());
            let of = self.types.type_ref(self.file, Kind::Interface, named, TypeRef::Absent);
            let added = (of != TypeRef::Absent).then(|| {
                let one = Members::from_iter([(item.name.text.clone(), item.typed_only())]);
                self.types.interfaces(self.source(), &one, table.clone())
            });
            let table = added.as_ref().unwrap_or(table);
            let Some(interface) = (self.interface_by_type(table, &item.name))
                .or_else(|| self.member(code, (owner, "interface"), table, &item.name))
            else {
                self.any_interface(item, scope);
                continue;
            };
            let of = self.types.name(interface.of);
            self.input_assignments(&item.inputs, &[&interface.inputs], scope);
            self.shared_inputs(item, interface);
            for (noun, items, table) in [
                ("operation", &item.operations, &interface.operations),
                ("notification", &item.notifications, &interface.notifications),
            ] {
                for item in items.values() {
                    let Some(operation) =
                        self.member(Code::UnknownMember, (of, noun), table, &item.name)
                    else {
                        continue;
                    };
                    self.input_assignments(
                        &item.inputs,
                        &[&operation.inputs, &interface.inputs],
                        scope,
                    );
                    self.output_assignments(&item.outputs, &operation.outputs, scope);
                    self.implementation(item.implementation.as_ref(), scope);
                }
            }
        }
    }

    /// An input of an interface goes to each operation (11.3), which may be the one that defines it.
    fn shared_inputs(&mut self, item: &Interface, interface: &EffectiveInterface) {
        let undefined =
            assigned(&item.inputs).filter(|(name, _)| interface.inputs.get(name).is_none());
        for (name, value) in undefined {
            for operation in interface.operations.names() {
                if self.spend(1, name.span).is_none() {
                    return;
                }
                let has_own = item
                    .operations
                    .get(operation)
                    .is_some_and(|own| own.inputs.contains_key(&**name));
                let defined =
                    interface.operations.get(operation).and_then(|each| each.inputs.get(name));
                let Some(defined) = defined.filter(|_| !has_own) else { continue };
                if let Some(cause) = self
                    .refusal(value, |checker| checker.property_value(value, defined, &Scope::TRIAL))
                {
                    let note = format!("it is an input of the operation `{operation}`");
                    self.report(cause.note(note));
                    break;
                }
            }
        }
    }

    /// The first error that `check` finds in `value`, which it holds against a second definition.
    pub(super) fn refusal(&mut self, value: &Expr, check: impl FnOnce(&mut Self)) -> Option<Fault> {
        self.spend(value.size(), value.span)?;
        let mut trial = self.trial(check);
        self.log.unchecked.append(&mut trial.unchecked);
        trial.first_error()
    }

    /// A template may assign inputs that no definition has.
    pub(super) fn input_assignments(
        &mut self,
        items: &Members<Property>,
        tables: &[&Properties],
        scope: &Scope<'p>,
    ) {
        // In 1.x, one may be written as a definition, whose own type then holds too.
        for item in items.values().filter(|item| !item.is_short) {
            let typing = self.types.typing(self.source(), &item.schema, None);
            let constant = item.given().filter(|value| value.call().is_none());
            constant.into_iter().for_each(|value| self.value(value, &typing, &Scope::TRIAL));
        }
        for (name, value) in assigned(items) {
            match tables.iter().find_map(|table| table.get(name)) {
                Some(defined) => self.assign(name, value, defined, scope),
                None => drop(self.expression(value, scope)),
            }
        }
    }

    fn output_assignments(
        &mut self,
        items: &Members<Property>,
        table: &Properties,
        scope: &Scope<'p>,
    ) {
        for item in items.values() {
            match (table.get(&item.name), item.mapping.as_deref()) {
                (Some(defined), _)
                    if defined.mapping.is_some() && self.has_rule(Rule::FixedValues) =>
                {
                    self.fixed(Code::FixedValue, &item.name)
                }
                // In 1.x, it may be a definition.
                (_, None) if self.is_older() => {}
                (defined, mapping) => {
                    let typing = defined.map_or_else(
                        || Typing::of(TypeRef::Absent),
                        |defined| defined.typing.clone(),
                    );
                    let whole = || Expr::new(&item.node, Dialect::V2_0);
                    self.mapping(&mapping.cloned().unwrap_or_else(whole), &typing, scope);
                }
            }
        }
    }

    /// An `index` into the representations of `template`.
    pub(super) fn index(&mut self, index: &Expr, template: Copied) {
        let count = template.both().find_map(|each| each.count.as_deref());
        let count = count.map_or(Some(1), |count| count.as_integer());
        if let Some((position, count)) =
            index.as_integer().zip(count).filter(|(position, count)| position >= count)
        {
            let message =
                format!("`{}` has no representation with the index {position}", template.own.name);
            let fault = Fault::new(Code::InvalidValue, index.span, message);
            self.report(fault.label(format!("its `count` is {count}, and indexes start at 0")));
        }
    }

    /// A `count` or an index.
    pub(super) fn count(&mut self, node: &Expr, scope: &Scope<'p>) {
        self.value(node, &Typing::of(TypeRef::Builtin(BuiltinType::Integer)), scope);
        let computed = || self.evaluator.value(self.file, node, None).ok()?.as_integer();
        if node.as_integer().or_else(computed).is_some_and(i64::is_negative) {
            self.report(Fault::new(Code::InvalidValue, node.span, "this cannot be negative"));
        }
    }
}
