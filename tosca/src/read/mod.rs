//! Reads the YAML tree into the model, and reports what a file gets wrong by itself.

mod artifact;
mod bundle;
mod file;
mod function;
mod import;
mod interface;
mod property;
mod requirement;
mod template;
mod types;

pub(crate) use property::is_definition;

use crate::model::{Call, Members, Name, Reference};
use crate::yaml::{self, Entry, Node, Span, Yaml};
use crate::{Code, Document, Fault, Kind, Limits, closest};

impl Document {
    pub fn parse(bytes: &[u8], limits: &Limits) -> Self {
        if bytes.len() > limits.yaml_bytes {
            return Self::too_large(limits);
        }
        let (text, fault) = yaml::decode(bytes);
        let mut faults = Vec::from_iter(fault);
        let yaml = yaml::parse(text, limits, &mut faults);
        if yaml.root.is_null() && !faults.is_empty() {
            faults.truncate(1);
            return Self { yaml, faults, ..Self::default() };
        }
        Self::read(yaml, faults)
    }

    pub(crate) fn too_large(limits: &Limits) -> Self {
        let message =
            format!("this file is larger than the limit of {} bytes for YAML", limits.yaml_bytes);
        Self {
            faults: vec![Fault::new(Code::LimitExceeded, Span::default(), message)],
            ..Self::default()
        }
    }

    pub fn from_yaml(yaml: Yaml) -> Self {
        Self::read(yaml, Vec::new())
    }

    fn read(yaml: Yaml, faults: Vec<Fault>) -> Self {
        let root = yaml.root.clone();
        let mut reader = Reader { document: Self { yaml, faults, ..Self::default() } };
        reader.file(&root);
        reader.document
    }
}

struct Reader {
    document: Document,
}

impl Reader {
    fn is_v2(&self) -> bool {
        self.document.dialect.is_v2()
    }

    fn report(&mut self, fault: Fault) {
        self.document.faults.push(fault);
    }

    fn wrong_shape(&mut self, node: &Node, expected: &str) {
        self.report(Fault::new(
            Code::WrongShape,
            node.span,
            format!("expected {expected}, found {}", node.describe()),
        ));
    }

    /// Reports a 1.x form if this is a 2.0 file.
    fn legacy(&mut self, key: &Node, help: &str) {
        if self.is_v2() {
            let message = format!("`{}` is TOSCA 1.x", key.text().unwrap_or_default());
            self.report(Fault::new(Code::LegacyForm, key.span, message).help(help));
        }
    }

    /// Handles a key that its construct did not: the common ones pass, the rest are reported.
    fn other_key(&mut self, entry: &Entry, construct: &str, known: &[&str]) {
        const COMMON: [&str; 2] = ["description", "metadata"];
        // 1.x files come from many tools, each with keys of its own.
        if self.is_v2() && !COMMON.contains(&entry.name()) {
            let fault = Fault::new(
                Code::UnknownKey,
                entry.key.span,
                format!("{construct} has no key `{}`", entry.name()),
            )
            .help(format!("its keys are: {}", known.join(", ")))
            .suggest(closest(entry.name(), known.iter().chain(&COMMON).copied()));
            self.report(fault);
        }
    }

    fn map<'n>(&mut self, node: &'n Node) -> &'n [Entry] {
        if !node.is_map() && !node.is_null() {
            self.wrong_shape(node, "a map");
        }
        node.entries()
    }

    fn list<'n>(&mut self, node: &'n Node) -> &'n [Node] {
        if !node.is_list() && !node.is_null() {
            self.wrong_shape(node, "a list");
        }
        node.items()
    }

    fn name(&mut self, node: &Node) -> Option<Name> {
        let name = Name::of(node);
        if name.is_none() {
            self.wrong_shape(node, "a name");
        }
        name
    }

    fn boolean(&mut self, node: &Node) -> Option<bool> {
        let older =
            match node.text().filter(|_| !self.is_v2()).map(str::to_ascii_lowercase).as_deref() {
                Some("yes" | "on" | "true") => Some(true),
                Some("no" | "off" | "false") => Some(false),
                _ => None,
            };
        let value = node.as_bool().or(older);
        if value.is_none() {
            self.wrong_shape(node, "`true` or `false`");
        }
        value
    }

    fn members<T>(
        &mut self,
        node: &Node,
        mut read: impl FnMut(&mut Self, Name, &Node) -> T,
    ) -> Members<T> {
        let entries = self.map(node);
        let mut members = Members::with_capacity_and_hasher(entries.len(), Default::default());
        for entry in entries {
            if let Some(name) = self.name(&entry.key) {
                members.insert(name.text.clone(), read(self, name, &entry.value));
            }
        }
        members
    }

    fn refer(
        &mut self,
        node: &Node,
        kind: Kind,
        or_kind: Option<Kind>,
        is_optional: bool,
    ) -> Option<Name> {
        let name = self.name(node)?;
        self.document.references.push(Reference { name: name.clone(), kind, or_kind, is_optional });
        Some(name)
    }

    fn reference(&mut self, node: &Node, kind: Kind) -> Option<Name> {
        self.refer(node, kind, None, false)
    }

    fn references(&mut self, node: &Node, kind: Kind, or_kind: Option<Kind>) -> Option<Vec<Name>> {
        Some(
            self.list(node)
                .iter()
                .filter_map(|item| self.refer(item, kind, or_kind, false))
                .collect(),
        )
    }

    /// Takes a value or expression, noting the calls in it.
    fn value(&mut self, node: &Node) -> Node {
        if self.is_v2() {
            self.note_calls(node);
        }
        node.clone()
    }

    fn note_calls(&mut self, node: &Node) {
        if let Some(call) = Call::of(node) {
            let arguments = call.arguments.clone();
            self.document.calls.push(call);
            return arguments.iter().for_each(|arguments| self.note_calls(arguments));
        }
        node.items().iter().for_each(|item| self.note_calls(item));
        for entry in node.entries() {
            if entry.key.is_map() {
                self.note_calls(&entry.key);
            }
            self.note_calls(&entry.value);
        }
    }
}
