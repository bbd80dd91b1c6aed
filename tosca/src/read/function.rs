use super::Reader;
use crate::model::{Definition, Name, Schema, Signature};
use crate::yaml::Node;
use crate::{Code, Fault, Kind};

impl Reader {
    pub(super) fn function(&mut self, name: Name, node: &Node) -> Definition {
        self.require(name.span, "a function", node, &["signatures"]);
        if name.contains('$') {
            let fault =
                Fault::new(Code::InvalidDefinition, name.span, "a function's name cannot hold `$`");
            self.report(fault.help("the `$` is written only in a call"));
        }
        let mut function =
            Definition { kind: Kind::Function, name, node: node.clone(), ..Definition::default() };
        for entry in self.map(node) {
            match entry.name() {
                "signatures" if entry.value.is_null() || entry.value == Node::list([]) => {
                    let message = "a function needs at least one signature";
                    self.report(Fault::new(Code::MissingKey, entry.key.span, message));
                }
                "signatures" => {
                    function.signatures =
                        self.list(&entry.value).iter().map(|item| self.signature(item)).collect()
                }
                _ => self.other_key(entry, "a function", &["signatures"]),
            }
        }
        function
    }

    fn signature(&mut self, node: &Node) -> Signature {
        const KEYS: [&str; 5] =
            ["arguments", "optional_arguments", "variadic", "result", "implementation"];
        let mut signature = Signature { node: node.clone(), ..Signature::default() };
        for entry in self.map(node) {
            match entry.name() {
                "arguments" => signature.arguments = self.schemas(&entry.value),
                "optional_arguments" => signature.optional_arguments = self.schemas(&entry.value),
                "variadic" => signature.variadic = self.boolean(&entry.value).unwrap_or_default(),
                "result" => signature.result = Some(self.schema(&entry.value)),
                "implementation" => {
                    signature.implementation = Some(self.implementation(&entry.value))
                }
                "name" => {
                    let fault = Fault::new(
                        Code::DraftForm,
                        entry.key.span,
                        "`name` is not a standard key of a signature",
                    );
                    self.report(
                        fault
                            .help("remove it: a bundle can bind a signature by its argument types"),
                    );
                    signature.name = self.name(&entry.value);
                }
                _ => self.other_key(entry, "a signature", &KEYS),
            }
        }
        signature
    }

    fn schemas(&mut self, node: &Node) -> Vec<Schema> {
        self.list(node).iter().map(|item| self.schema(item)).collect()
    }
}
