//! A bundle's `implementations`: paths into its contracts, each ending in an implementation or artifact.

mod implementing;

use super::Reader;
use crate::bind::{BINDABLE_SECTIONS, MOST_SITE_BYTES, too_many_sites};
use crate::model::{Binding, Bound, BoundMember, Name};
use crate::yaml::{Entry, Node};
use crate::{Code, Fault, Kind};

impl Reader {
    pub(super) fn bindings(&mut self, node: &Node) {
        self.document.bindings.get_or_insert_default();
        for section in self.map(node) {
            self.section_bindings(section, Self::function_bindings);
        }
    }

    fn section_bindings(&mut self, section: &Entry, of_function: fn(&mut Self, &Name, &Node)) {
        let kind = Kind::of_section(section.name());
        let Some(kind) = kind.filter(|_| BINDABLE_SECTIONS.contains(&section.name())) else {
            return self.not_bindable(section, &BINDABLE_SECTIONS);
        };
        for (name, body) in self.named(&section.value) {
            match kind {
                Kind::Function => of_function(self, &name, body),
                Kind::Interface => self.interface_bindings((kind, &name), None, None, body),
                _ => self.type_bindings((kind, &name), body),
            }
        }
    }

    fn named<'n>(&mut self, node: &'n Node) -> Vec<(Name, &'n Node)> {
        self.map(node)
            .iter()
            .filter_map(|entry| Some((self.name(&entry.key)?, &entry.value)))
            .collect()
    }

    fn not_bindable(&mut self, entry: &Entry, allowed: &[&str]) {
        if entry.name() != "description" {
            let fault = Fault::new(
                Code::InvalidBundle,
                entry.key.span,
                format!("a bundle cannot set `{}`", entry.name()),
            )
            .label("a bundle changes nothing but implementations")
            .help(format!("here it may have: {}", allowed.join(", ")))
            .suggest(crate::closest(entry.name(), allowed.iter().copied()));
            self.report(fault);
        }
    }

    fn bind(&mut self, (kind, definition): (Kind, &Name), member: BoundMember, bound: Bound) {
        let mut names = definition.len();
        if let BoundMember::Operation { requirement, interface, .. } = &member {
            names += requirement.iter().chain(interface).map(|name| name.len()).sum::<usize>();
        }
        // Each binding has its own copy of the names that lead to it.
        let was_within = self.binding_bytes <= MOST_SITE_BYTES;
        self.binding_bytes += names;
        if self.binding_bytes > MOST_SITE_BYTES {
            return self
                .document
                .faults
                .extend(was_within.then(|| too_many_sites(definition.span)));
        }
        self.document.bindings.get_or_insert_default().push(Binding {
            kind,
            definition: definition.clone(),
            member,
            bound,
        });
    }

    /// Binds `member` to a body that is `{implementation: ...}` or the short form of that.
    fn bind_implementation(
        &mut self,
        owner: (Kind, &Name),
        member: BoundMember,
        name: &Name,
        body: &Node,
    ) {
        let Some(node) =
            body.get("implementation").or(body.text().map(|_| body)).filter(|node| !node.is_null())
        else {
            let fault = Fault::new(
                Code::InvalidBundle,
                name.span,
                format!("`{name}` is given no implementation"),
            );
            return self.report(fault.help("add `implementation:`, or remove the entry"));
        };
        for entry in body.entries().iter().filter(|entry| entry.name() != "implementation") {
            self.not_bindable(entry, &["implementation"]);
        }
        let implementation = self.implementation(node);
        self.bind(owner, member, Bound::Implementation(implementation));
    }

    fn function_bindings(&mut self, function: &Name, body: &Node) {
        let owner = (Kind::Function, function);
        let Some(signatures) = body.get("signatures") else {
            return self.bind_implementation(owner, BoundMember::Signature(None), function, body);
        };
        for entry in body.entries().iter().filter(|entry| entry.name() != "signatures") {
            if entry.name() == "implementation" {
                let message = format!("`{function}` is bound both as a whole and by signature");
                self.report(
                    Fault::new(Code::DuplicateBinding, entry.key.span, message)
                        .help("keep one: there is no precedence"),
                );
            } else {
                self.not_bindable(entry, &["signatures"]);
            }
        }
        if signatures.is_list() {
            let fault = Fault::new(
                Code::InvalidBundle,
                signatures.span,
                "a signature is never bound by its position",
            );
            return self.report(fault.help("write a map whose keys are signature names, or argument types such as `(string, integer)`"));
        }
        for (selector, body) in self.named(signatures) {
            self.bind_implementation(
                owner,
                BoundMember::Signature(Some(selector.clone())),
                &selector,
                body,
            );
        }
    }

    fn type_bindings(&mut self, owner: (Kind, &Name), body: &Node) {
        for entry in self.map(body) {
            match entry.name() {
                "interfaces" => self.interfaces_bindings(owner, None, &entry.value),
                "artifacts" => {
                    for (name, body) in self.named(&entry.value) {
                        let artifact = self.artifact(name.clone(), body);
                        self.bind(owner, BoundMember::Artifact(name), Bound::Artifact(artifact));
                    }
                }
                // The list form is how the type itself writes its requirements.
                "requirements" if entry.value.is_list() => {
                    entry
                        .value
                        .items()
                        .iter()
                        .for_each(|item| self.requirement_bindings(owner, item));
                }
                "requirements" => self.requirement_bindings(owner, &entry.value),
                _ => self.not_bindable(entry, &["interfaces", "requirements", "artifacts"]),
            }
        }
    }

    fn requirement_bindings(&mut self, owner: (Kind, &Name), node: &Node) {
        for (requirement, body) in self.named(node) {
            let interfaces = self
                .only(body, "relationship")
                .and_then(|relationship| self.only(relationship, "interfaces"));
            if let Some(interfaces) = interfaces {
                self.interfaces_bindings(owner, Some(&requirement), interfaces);
            }
        }
    }

    fn only<'n>(&mut self, node: &'n Node, key: &str) -> Option<&'n Node> {
        for entry in self.map(node).iter().filter(|entry| entry.name() != key) {
            self.not_bindable(entry, &[key]);
        }
        node.get(key)
    }

    fn interfaces_bindings(
        &mut self,
        owner: (Kind, &Name),
        requirement: Option<&Name>,
        node: &Node,
    ) {
        for (interface, body) in self.named(node) {
            self.interface_bindings(owner, requirement, Some(&interface), body);
        }
    }

    fn interface_bindings(
        &mut self,
        owner: (Kind, &Name),
        requirement: Option<&Name>,
        interface: Option<&Name>,
        body: &Node,
    ) {
        const KEYS: [&str; 2] = ["operations", "notifications"];
        for entry in self.map(body) {
            if !KEYS.contains(&entry.name()) {
                self.not_bindable(entry, &KEYS);
                continue;
            }
            for (name, body) in self.named(&entry.value) {
                let member = BoundMember::Operation {
                    requirement: requirement.cloned(),
                    interface: interface.cloned(),
                    is_notification: entry.name() == "notifications",
                    name: name.clone(),
                };
                self.bind_implementation(owner, member, &name, body);
            }
        }
    }
}
