//! What a template assigns to properties, attributes, capabilities and interfaces.

use super::classes::Classes;
use super::service::Copied;
use super::{Checker, Scope};
use crate::builtin::BuiltinType;
use crate::model::{Members, Property, Template};
use crate::shape::{CapabilityShape, InterfaceShape, Slots, Table, TypeRef, Typing};
use crate::yaml::Node;
use crate::{Code, Fault};

impl<'p> Checker<'_, 'p> {
    /// `what` names the template if it must give each required property a value.
    pub(super) fn assignments(
        &mut self,
        owner: &str,
        template: &'p Template,
        (properties, attributes): (&Slots<'p>, &Slots<'p>),
        what: Option<&str>,
        scope: &Scope<'p>,
    ) {
        let mut is_misspelt = false;
        for item in template.properties.values() {
            match self.member(Code::UnknownMember, (owner, "property"), properties, &item.name) {
                Some(slot) => self.assign(&item.name, &item.node, slot, scope),
                None => is_misspelt = true,
            }
        }
        for item in template.attributes.values() {
            // Each property is an attribute too.
            let reflected =
                properties.get(&item.name).filter(|_| attributes.get(&item.name).is_none());
            let Some(slot) = reflected.or_else(|| {
                self.member(Code::UnknownMember, (owner, "attribute"), attributes, &item.name)
            }) else {
                continue;
            };
            let is_described = item.node.get("description").is_some()
                && item
                    .node
                    .entries()
                    .iter()
                    .all(|entry| matches!(entry.name(), "description" | "value"))
                && !self.classes(slot.typing.of).meets(Classes::MAP);
            if is_described {
                let fault = Fault::new(
                    Code::NonportableForm,
                    item.node.span,
                    "an attribute assignment with a `description` is TOSCA 1.x",
                );
                self.report(fault.help("give the value alone"));
            }
            let value = if is_described { item.node.get("value") } else { Some(&item.node) };
            value.into_iter().for_each(|value| self.slot_value(value, slot, scope));
        }
        if let Some(what) = what.filter(|_| !is_misspelt) {
            let missing =
                properties.wanting().filter(|name| !template.properties.contains_key(*name));
            self.missing_values(template.name.span, what, "property", missing);
        }
    }

    pub(super) fn capability_assignments(
        &mut self,
        owner: &str,
        node: Copied<'p>,
        table: &Table<'p, CapabilityShape<'p>>,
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
            self.assignments(self.shapes.name(capability.of), own, tables, what.as_deref(), scope);
        }
        if node.is_complete() && !is_misspelt {
            let unassigned =
                table.wanting().filter(|name| !node.own.capabilities.contains_key(*name));
            for name in unassigned.take(MOST_REPORTED) {
                let missing = table
                    .get(name)
                    .into_iter()
                    .flat_map(|capability| capability.properties.wanting());
                self.missing_values(node.own.name.span, &what(name), "property", missing);
            }
        }
    }

    /// `code` is that of an interface which `owner` does not have.
    pub(super) fn interface_assignments(
        &mut self,
        code: Code,
        owner: &str,
        template: &'p Template,
        table: &Table<'p, InterfaceShape<'p>>,
        scope: &Scope<'p>,
    ) {
        for item in template.interfaces.values() {
            let Some(interface) = self.member(code, (owner, "interface"), table, &item.name) else {
                continue;
            };
            let of = self.shapes.name(interface.of);
            self.input_assignments(&item.inputs, &[&interface.inputs], scope);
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

    /// A template may assign inputs that no definition has.
    pub(super) fn input_assignments(
        &mut self,
        items: &'p Members<Property>,
        tables: &[&Slots<'p>],
        scope: &Scope<'p>,
    ) {
        for item in items.values() {
            match tables.iter().find_map(|table| table.get(&item.name)) {
                Some(slot) => self.assign(&item.name, &item.node, slot, scope),
                None => drop(self.expression(&item.node, scope)),
            }
        }
    }

    fn output_assignments(
        &mut self,
        items: &'p Members<Property>,
        table: &Slots<'p>,
        scope: &Scope<'p>,
    ) {
        for item in items.values() {
            match (table.get(&item.name), item.mapping.as_deref()) {
                (Some(slot), _) if slot.mapping.is_some() => {
                    self.fixed(Code::FixedValue, &item.name)
                }
                (slot, mapping) => {
                    let typing = slot
                        .map_or_else(|| Typing::of(TypeRef::Absent), |slot| slot.typing.clone());
                    self.mapping(mapping.unwrap_or(&item.node), &typing, scope);
                }
            }
        }
    }

    /// A `count` or an index.
    pub(super) fn count(&mut self, node: &Node, scope: &Scope<'p>) {
        self.value(node, &Typing::of(TypeRef::Builtin(BuiltinType::Integer)), scope);
        if node.as_integer().is_some_and(i64::is_negative) {
            self.report(Fault::new(Code::InvalidValue, node.span, "this cannot be negative"));
        }
    }
}
