use super::Reader;
use super::older::keys;
use super::property::{Role, is_keyname};
use crate::builtin::BuiltinType;
use crate::model::{Interface, Members, Name, Operation, Property};
use crate::yaml::{Entry, Node};
use crate::{Code, Dialect, Fault, Kind, closest};

const KEYS: [&str; 3] = ["inputs", "operations", "notifications"];

/// Where an interface is written.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Within {
    InterfaceType,
    Type,
    Template,
}

impl Within {
    fn input_role(self) -> Role {
        if self == Self::Template { Role::AssignedInput } else { Role::Outgoing }
    }
}

impl Reader {
    pub(super) fn interface_type(&mut self, name: Name, node: &Node) -> Interface {
        let entries = self
            .map(node)
            .iter()
            .filter(|entry| !matches!(entry.name(), "derived_from" | "version"));
        self.interface_body(Within::InterfaceType, name, node, entries)
    }

    pub(super) fn interface(&mut self, name: Name, node: &Node) -> Interface {
        self.expects_keys(node, &["type"]);
        self.typed_interface(Within::Type, name, node)
    }

    pub(super) fn interface_assignment(&mut self, name: Name, node: &Node) -> Interface {
        if let Some(entry) = node.entry("type") {
            self.legacy(
                &entry.key,
                "remove it: the interface has the type that its definition gives",
            );
        }
        self.typed_interface(Within::Template, name, node)
    }

    fn typed_interface(&mut self, within: Within, name: Name, node: &Node) -> Interface {
        let entries = self.map(node).iter().filter(|entry| entry.name() != "type");
        let type_name = node.get("type").and_then(|name| self.reference(name, Kind::Interface));
        Interface { type_name, ..self.interface_body(within, name, node, entries) }
    }

    fn interface_body<'n>(
        &mut self,
        within: Within,
        name: Name,
        node: &Node,
        entries: impl Iterator<Item = &'n Entry>,
    ) -> Interface {
        self.expects_keys(node, &KEYS);
        let mut interface = Interface { name, node: node.clone(), ..Interface::default() };
        let operation = |reader: &mut Self, name, node: &Node| reader.operation(within, name, node);
        for entry in entries {
            if matches!(entry.name(), "operations" | "notifications") {
                self.since(&entry.key, Dialect::V1_3);
            }
            match entry.name() {
                "inputs" => {
                    interface.inputs = self.parameters(within, &entry.value, within.input_role())
                }
                "operations" => interface.operations.extend(self.members(&entry.value, operation)),
                "notifications" => interface.notifications = self.members(&entry.value, operation),
                _ if self.common_key(entry) => {}
                _ if !self.is_v2() && self.is_interface_key(entry) => {
                    self.other_key(entry, "an interface", keys::INTERFACE)
                }
                key if self.is_v2()
                    && (!entry.value.is_null() && closest(key, KEYS).is_some()
                        || entry.value.is_list()) =>
                {
                    self.other_key(entry, "an interface", &KEYS);
                }
                _ => {
                    let Some(name) = self.name(&entry.key) else { continue };
                    if self.is_v2() {
                        let fault = Fault::new(
                            Code::LegacyForm,
                            name.span,
                            format!("`{name}` is read as an operation"),
                        );
                        self.report(fault.help("put operations under an `operations:` key"));
                    }
                    interface
                        .operations
                        .insert(name.text.clone(), operation(self, name, &entry.value));
                }
            }
        }
        interface
    }

    /// In an interface type, a bare value is far more often a slip than a fixed value.
    fn parameters(&mut self, within: Within, node: &Node, role: Role) -> Members<Property> {
        let parameters = self.properties(node, role);
        if within != Within::InterfaceType {
            return parameters;
        }
        for Property { name, node, .. } in parameters.values().filter(|each| each.is_short) {
            let fixed = format!("or `{name}: {{value: ...}}` to fix an input's value");
            if is_keyname(name) && !node.is_null() {
                let message = format!("`{name}` stands where the name of an input belongs");
                let help = format!("put it under an input's name, {fixed}");
                // The OASIS test suite for 1.0 asks only for a warning.
                let code = if self.is_v2() { Code::WrongShape } else { Code::NonportableForm };
                self.report(Fault::new(code, name.span, message).help(help));
            } else if let Some(of) =
                node.as_str().and_then(|text| BuiltinType::named(text, Dialect::V2_0))
                && self.is_v2()
            {
                let (message, typed) = (
                    format!("this fixes `{name}` to the text `{}`", of.name()),
                    format!("{{type: {}}}", of.name()),
                );
                let fault = Fault::new(Code::LooseDefinition, node.span, message);
                self.report(fault.help(format!("write `{name}: {typed}`, {fixed}")).fix(typed));
            }
        }
        parameters
    }

    fn operation(&mut self, within: Within, name: Name, node: &Node) -> Operation {
        let implementation = node.get("implementation").or(node.text().map(|_| node));
        if let Some(implementation) = implementation.filter(|_| within == Within::InterfaceType) {
            let fault = Fault::new(
                if self.is_v2() { Code::DraftForm } else { Code::NonportableForm },
                implementation.span,
                "an interface type cannot have an implementation",
            );
            self.report(
                fault.help("give it in the node or relationship types that use the interface"),
            );
        }
        let mut operation = Operation { name, node: node.clone(), ..Operation::default() };
        if node.text().is_some() {
            operation.implementation = Some(self.implementation(node));
            return operation;
        }
        for entry in self.map(node) {
            match entry.name() {
                "implementation" => {
                    operation.implementation = Some(self.implementation(&entry.value))
                }
                "inputs" => {
                    operation.inputs = self.parameters(within, &entry.value, within.input_role())
                }
                "outputs" => operation.outputs = self.properties(&entry.value, Role::Incoming),
                _ => self.other_key(entry, "an operation", keys::OPERATION),
            }
        }
        operation
    }
}
