//! Service templates, and the templates in them.

use super::Reader;
use super::older::{keys, type_copies};
use super::property::Role;
use super::shapes::COMMON_KEYS;
use crate::model::{Name, RequirementAssignment, Service, Substitution, Template};
use crate::yaml::{Entry, Node};
use crate::{Code, Dialect, Fault, Kind};

/// What a [`Template`] is written as.
struct Form {
    noun: &'static str,
    kind: Kind,
    /// Whether `type` or `copy` must be there.
    is_typed: bool,
    keys: &'static [&'static str],
    /// Those of 1.x, if they differ.
    older_keys: Option<&'static [&'static str]>,
}

const NODE: Form = Form {
    noun: "a node template",
    kind: Kind::Node,
    is_typed: true,
    keys: &[
        "type",
        "directives",
        "properties",
        "attributes",
        "requirements",
        "capabilities",
        "interfaces",
        "artifacts",
        "count",
        "node_filter",
        "copy",
    ],
    older_keys: Some(keys::NODE_TEMPLATE),
};
const RELATIONSHIP: Form = Form {
    noun: "a relationship template",
    kind: Kind::Relationship,
    is_typed: true,
    keys: &["type", "properties", "attributes", "interfaces", "copy"],
    older_keys: None,
};
const GROUP: Form = Form {
    noun: "a group",
    kind: Kind::Group,
    is_typed: true,
    keys: &["type", "properties", "attributes", "members"],
    older_keys: Some(keys::GROUP),
};
const POLICY: Form = Form {
    noun: "a policy",
    kind: Kind::Policy,
    is_typed: true,
    keys: &["type", "properties", "targets", "triggers"],
    older_keys: None,
};
const CAPABILITY_ASSIGNMENT: Form = Form {
    noun: "a capability assignment",
    kind: Kind::Capability,
    is_typed: false,
    keys: &["properties", "attributes", "directives"],
    older_keys: Some(keys::CAPABILITY_ASSIGNMENT),
};
const RELATIONSHIP_ASSIGNMENT: Form = Form {
    noun: "a relationship assignment",
    kind: Kind::Relationship,
    is_typed: false,
    keys: &["type", "properties", "attributes", "interfaces"],
    older_keys: None,
};

const SCOPES: [&str; 2] = ["internal", "external"];

impl Reader {
    pub(super) fn service(&mut self, entry: &Entry) {
        const KEYS: [&str; 9] = [
            "inputs",
            "outputs",
            "node_templates",
            "relationship_templates",
            "groups",
            "policies",
            "substitution_mappings",
            "workflows",
            "functions",
        ];
        let (node, topology) = (&entry.value, &entry.value);
        let document = &self.document;
        let starts = (document.references.len(), document.calls.len(), document.faults.len());
        let nodes = node.get("node_templates").map_or(&[][..], Node::entries);
        self.node_templates = nodes.iter().map(|entry| entry.name().into()).collect();
        self.require(entry.key.span, "a service template", node, &["node_templates"]);
        let mut service = Service::default();
        // An importer skips these faults, so they must not crowd out the others.
        let quota = std::mem::take(&mut self.quota);
        self.is_in_template = true;
        let of =
            |form| move |reader: &mut Self, name, node: &Node| reader.template(form, name, node);
        for entry in self.map(node) {
            let node = &entry.value;
            match entry.name() {
                "inputs" => service.inputs = self.properties(node, Role::Parameter),
                "outputs" => service.outputs = self.properties(node, Role::Parameter),
                "node_templates" => service.nodes = self.members(node, of(&NODE)),
                "relationship_templates" => {
                    service.relationships = self.members(node, of(&RELATIONSHIP))
                }
                "groups" => service.groups = self.members(node, of(&GROUP)),
                "policies" => service.policies = self.listed_members(node, of(&POLICY)),
                "workflows" => {
                    self.since(&entry.key, Dialect::V1_1);
                    service.workflows = self.members(node, Self::workflow);
                }
                "substitution_mappings" => {
                    service.substitution = Some(self.substitution(entry, topology))
                }
                "functions" if self.is_v2() => {
                    service.functions = self.members(node, Self::function)
                }
                _ => self.other_key(entry, "a service template", self.keys(&KEYS, &KEYS[..8])),
            }
        }
        if !self.is_v2() {
            [&mut service.nodes, &mut service.relationships].into_iter().for_each(type_copies);
        }
        (self.quota, self.is_in_template) = (quota, false);
        service.references = starts.0..self.document.references.len();
        service.calls = starts.1..self.document.calls.len();
        service.faults = starts.2..self.document.faults.len();
        self.document.template = Some(node.clone());
        self.document.service = Some(Box::new(service));
    }

    fn template(&mut self, form: &Form, name: Name, node: &Node) -> Template {
        if form.is_typed && node.get("copy").is_none() {
            self.require_always(name.span, form.noun, node, &["type"]);
        }
        let known = self.keys(form.keys, form.older_keys.unwrap_or(form.keys));
        let mut template = Template { name, span: node.span, ..Template::default() };
        for entry in self.map(node) {
            let node = &entry.value;
            match if known.contains(&entry.name()) { entry.name() } else { "" } {
                // A relationship assignment may name a relationship template instead.
                "type" => template.type_name = self.refer(node, form.kind, None, !form.is_typed),
                "copy" => template.copy = self.name(node),
                "directives" if form.kind == Kind::Node => {
                    let directives = self.directives(node, &["create", "select", "substitute"]);
                    template.is_selected |=
                        directives.iter().any(|each| each.starts_with("select"));
                }
                "directives" => drop(self.directives(node, &SCOPES)),
                "properties" => template.properties = self.properties(node, Role::Assigned),
                "attributes" => template.attributes = self.properties(node, Role::Assigned),
                "capabilities" => {
                    template.capabilities = self.members(node, |reader, name, node| {
                        reader.template(&CAPABILITY_ASSIGNMENT, name, node)
                    });
                }
                "requirements" => {
                    let entries = self.named_items(node).into_iter();
                    template.requirements =
                        entries.filter_map(|entry| self.requirement_assignment(entry)).collect();
                }
                "interfaces" => {
                    template.interfaces = self.members(node, Self::interface_assignment)
                }
                "artifacts" => template.artifacts = self.artifacts(node),
                "count" => template.count = Some(self.value(node).into()),
                "node_filter" => {
                    // In 1.x, a filter is enough to make a node selectable.
                    template.is_selected |= !self.is_v2();
                    template.node_filter = Some(self.node_filter(node, "SELF").into());
                }
                "members" | "targets" => template.applies_to = self.names(node),
                "triggers" => template.triggers = self.triggers(node),
                _ => {
                    self.other_key(entry, form.noun, known);
                    if !self.is_v2()
                        && !known.contains(&entry.name())
                        && !COMMON_KEYS.contains(&entry.name())
                    {
                        template.other_keys.extend(Name::of(&entry.key));
                    }
                }
            }
        }
        template
    }

    fn directives(&mut self, node: &Node, known: &[&str]) -> Vec<Name> {
        let directives = self.names(node);
        directives.iter().for_each(|directive| self.expects(directive.span, known));
        let is_v2 = self.is_v2();
        for directive in directives.iter().filter(|_| !is_v2) {
            if let Some(meant) = keys::meant(directive, keys::DIRECTIVES) {
                let message = format!("`{directive}` is not a directive");
                self.report(
                    Fault::new(Code::InvalidValue, directive.span, message).suggest(Some(meant)),
                );
            }
        }
        for directive in
            directives.iter().filter(|directive| is_v2 && !known.contains(&&***directive))
        {
            // The specification's own examples still use these spellings of 1.x.
            let is_older = matches!(&**directive, "substitutable" | "selectable");
            let code = if is_older { Code::NonportableForm } else { Code::InvalidValue };
            let fault =
                Fault::new(code, directive.span, format!("`{directive}` is not a directive"));
            self.report(fault.help(format!("the directives here are: {}", known.join(", "))));
        }
        directives
    }

    fn requirement_assignment(&mut self, entry: &Entry) -> Option<RequirementAssignment> {
        const KEYS: [&str; 8] = [
            "node",
            "capability",
            "relationship",
            "allocation",
            "count",
            "node_filter",
            "directives",
            "optional",
        ];
        let mut assignment =
            RequirementAssignment { name: self.name(&entry.key)?, ..Default::default() };
        if !entry.value.is_map() && !entry.value.is_null() {
            self.requirement_target(&mut assignment, &entry.value);
        }
        for entry in entry.value.entries() {
            let node = &entry.value;
            let known = self.keys(&KEYS, keys::REQUIREMENT);
            match if known.contains(&entry.name()) { entry.name() } else { "" } {
                "node" => self.requirement_target(&mut assignment, node),
                "capability" => {
                    assignment.capability = self.refer(node, Kind::Capability, None, true)
                }
                "relationship" => {
                    let name = Name { span: entry.key.span, ..assignment.name.clone() };
                    assignment.relationship = Some(Box::new(if node.is_map() {
                        self.template(&RELATIONSHIP_ASSIGNMENT, name, node)
                    } else {
                        let type_name = self.refer(node, Kind::Relationship, None, true);
                        Template { name, type_name, ..Template::default() }
                    }));
                }
                "allocation" => assignment.allocation = self.properties(node, Role::Assigned),
                // 1.3 gives a range in its table, and a count in its grammar.
                "occurrences" if node.as_integer().is_none() && !node.is_map() => {
                    self.count_range(node);
                }
                "count" => assignment.count = Some(self.value(node).into()),
                "node_filter" => {
                    assignment.node_filter = Some(self.node_filter(node, "TARGET").into())
                }
                "directives" => drop(self.directives(node, &SCOPES)),
                "optional" => assignment.is_optional = self.boolean(node).unwrap_or_default(),
                _ => self.other_key(entry, "a requirement assignment", known),
            }
        }
        Some(assignment)
    }

    fn requirement_target(&mut self, assignment: &mut RequirementAssignment, node: &Node) {
        assignment.node = match node.items() {
            [template, index] => {
                assignment.index = Some(self.value(index).into());
                self.name(template)
            }
            _ if node.text().is_some_and(|name| self.node_templates.contains(name)) => {
                self.name(node)
            }
            _ => self.refer(node, Kind::Node, None, true),
        };
    }

    fn substitution(&mut self, entry: &Entry, topology: &Node) -> Substitution {
        const KEYS: [&str; 7] = [
            "node_type",
            "substitution_filter",
            "properties",
            "attributes",
            "capabilities",
            "requirements",
            "interfaces",
        ];
        let mut substitution = Substitution { span: entry.key.span, ..Substitution::default() };
        self.require(entry.key.span, "a substitution mapping", &entry.value, &["node_type"]);
        for entry in self.map(&entry.value) {
            let node = &entry.value;
            match entry.name() {
                "node_type" => substitution.node_type = self.loose_reference(node, Kind::Node),
                _ if !self.is_v2() && self.older_mappings(&mut substitution, entry, topology) => {}
                "substitution_filter" => substitution.filter = Some(self.value(node).into()),
                "properties" => substitution.properties = self.section(node).to_vec(),
                "attributes" => substitution.attributes = self.section(node).to_vec(),
                "capabilities" => substitution.capabilities = self.section(node).to_vec(),
                "interfaces" => substitution.interfaces = self.section(node).to_vec(),
                "requirements" => {
                    substitution.requirements =
                        self.named_items(node).into_iter().cloned().collect()
                }
                _ => self.other_key(entry, "a substitution mapping", &KEYS),
            }
        }
        substitution
    }
}
