//! An implementing file: `implements` names a contract, and the sections that would declare bind instead.

use std::sync::Arc;

use crate::bind::IMPLEMENTS;
use crate::model::{Bound, BoundMember, Import, ImportTarget, Name, SignatureEntry};
use crate::read::Reader;
use crate::yaml::{Entry, Node};
use crate::{Code, Fault, Kind};

fn code_in(body: &Node) -> Option<&Node> {
    body.get("implementation").filter(|node| !node.is_null())
}

impl Reader {
    /// Reads a top-level key, if this is an implementing file and the key means something else there.
    pub(in crate::read) fn implementing_key(&mut self, root: &Node, entry: &Entry) -> bool {
        let kind = Kind::of_section(entry.name());
        let is_affected = kind.is_some_and(|kind| kind != Kind::Repository)
            || matches!(entry.name(), IMPLEMENTS | "implementations");
        if !is_affected || !self.is_v2() || root.get(IMPLEMENTS).is_none() {
            return false;
        }
        self.document.bindings.get_or_insert_default();
        match entry.name() {
            IMPLEMENTS => self.implemented_contract(&entry.value),
            "implementations" => {
                let message = "a file has either `implements` or `implementations`, not both";
                let help = "import the contract in place of `implements`";
                self.report(Fault::new(Code::InvalidBundle, entry.key.span, message).help(help));
            }
            _ => self.section_bindings(entry, Self::listed_bindings),
        }
        true
    }

    fn implemented_contract(&mut self, node: &Node) {
        let Some(name) = self.name(node) else { return };
        if !name.contains(':') {
            let message = "`implements` needs the contract's exact version";
            let help = format!("write `{name}:VERSION`, since signatures go by their position");
            self.report(Fault::new(Code::InvalidBundle, name.span, message).help(help));
        }
        let target = ImportTarget::Profile(name);
        self.document.imports.push(Import { node: node.clone(), target, namespace: None });
    }

    fn listed_bindings(&mut self, function: &Name, body: &Node) {
        let owner = (Kind::Function, function);
        let signatures = body.get("signatures");
        let items = signatures.map_or(&[][..], |signatures| self.list(signatures));
        if signatures.is_none() || items.iter().chain([body]).all(|each| code_in(each).is_none()) {
            return self.bind_implementation(owner, BoundMember::Signature(None), function, body);
        }
        self.allow_only(body, &["implementation", "signatures"]);
        let entry = |item: &Node| {
            self.allow_only(item, &["implementation", "name"]);
            let name = item.get("name").and_then(|name| self.name(name));
            SignatureEntry { span: item.span, name, is_implemented: code_in(item).is_some() }
        };
        let entries: Arc<[SignatureEntry]> = items.iter().map(entry).collect();
        let numbered = items.iter().enumerate().map(|(position, item)| (Some(position), item));
        for (own, holder) in numbered.chain([(None, body)]) {
            if let Some(code) = code_in(holder) {
                let bound = Bound::Implementation(self.implementation(code));
                self.bind(owner, BoundMember::Listed { entries: entries.clone(), own }, bound);
            }
        }
    }

    fn allow_only(&mut self, body: &Node, allowed: &[&str]) {
        for entry in self.map(body).iter().filter(|entry| !allowed.contains(&entry.name())) {
            self.not_bindable(entry, allowed);
        }
    }
}
