use super::Reader;
use super::property::Role;
use crate::model::{Interface, Name, Operation};
use crate::yaml::{Entry, Node};
use crate::{Code, Fault, Kind};

impl Reader {
    pub(super) fn interface_type(&mut self, name: Name, node: &Node) -> Interface {
        let entries = self
            .map(node)
            .iter()
            .filter(|entry| !matches!(entry.name(), "derived_from" | "version"));
        self.interface_body(name, node, entries)
    }

    pub(super) fn interface(&mut self, name: Name, node: &Node) -> Interface {
        let entries = self.map(node).iter().filter(|entry| entry.name() != "type");
        let type_name = node.get("type").and_then(|name| self.reference(name, Kind::Interface));
        Interface { type_name, ..self.interface_body(name, node, entries) }
    }

    fn interface_body<'n>(
        &mut self,
        name: Name,
        node: &Node,
        entries: impl Iterator<Item = &'n Entry>,
    ) -> Interface {
        let mut interface = Interface { name, node: node.clone(), ..Interface::default() };
        for entry in entries {
            match entry.name() {
                "inputs" => interface.inputs = self.properties(&entry.value, Role::Outgoing),
                "operations" => {
                    interface.operations.extend(self.members(&entry.value, Self::operation))
                }
                "notifications" => {
                    interface.notifications = self.members(&entry.value, Self::operation)
                }
                "description" | "metadata" => {}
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
                        .insert(name.text.clone(), self.operation(name, &entry.value));
                }
            }
        }
        interface
    }

    fn operation(&mut self, name: Name, node: &Node) -> Operation {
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
                "inputs" => operation.inputs = self.properties(&entry.value, Role::Outgoing),
                "outputs" => operation.outputs = self.properties(&entry.value, Role::Incoming),
                _ => {
                    self.other_key(entry, "an operation", &["implementation", "inputs", "outputs"])
                }
            }
        }
        operation
    }
}
