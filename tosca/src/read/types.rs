use super::property::Role;
use super::{Reader, older};
use crate::model::{Capability, Definition, Extension, Name};
use crate::yaml::{Entry, Node};
use crate::{Code, Fault, Kind};

fn keys(kind: Kind) -> &'static [&'static str] {
    match kind {
        Kind::Node => {
            &["properties", "attributes", "capabilities", "requirements", "interfaces", "artifacts"]
        }
        Kind::Relationship => &[
            "properties",
            "attributes",
            "interfaces",
            "valid_capability_types",
            "valid_target_node_types",
            "valid_source_node_types",
        ],
        Kind::Capability => {
            &["properties", "attributes", "valid_source_node_types", "valid_relationship_types"]
        }
        Kind::Data => &[
            "properties",
            "validation",
            "key_schema",
            "entry_schema",
            "data_type",
            "units",
            "canonical_unit",
            "prefixes",
        ],
        Kind::Artifact => &["properties", "mime_type", "file_ext"],
        Kind::Group => &["properties", "attributes", "members"],
        Kind::Policy => &["properties", "targets", "triggers"],
        Kind::Interface | Kind::Function | Kind::Repository => &[],
    }
}

impl Reader {
    pub(super) fn type_definition(&mut self, kind: Kind, name: Name, node: &Node) -> Definition {
        let mut definition = Definition { kind, name, node: node.clone(), ..Definition::default() };
        if let Some(parent) = node.get("derived_from") {
            let has_several =
                parent.is_list() && self.document.extension == Some(Extension::Unfurl);
            let parents = if has_several { parent.items() } else { std::slice::from_ref(parent) };
            let names: Vec<Name> =
                parents.iter().filter_map(|parent| self.reference(parent, kind)).collect();
            definition.has_other_parents = names.len() > 1;
            definition.parent = names.into_iter().next();
        }
        if let Some(version) = node.get("version") {
            self.version(version);
        }
        self.expects_keys(node, &["derived_from", "version"]);
        if kind == Kind::Interface {
            definition.interface =
                Some(Box::new(self.interface_type(definition.name.clone(), node)));
            return definition;
        }
        for entry in self.map(node) {
            if !matches!(entry.name(), "derived_from" | "version") {
                self.type_key(&mut definition, entry);
            }
        }
        definition
    }

    fn type_key(&mut self, definition: &mut Definition, entry: &Entry) {
        let (kind, node) = (definition.kind, &entry.value);
        let known = self.keys(keys(kind), older::keys::of_type(kind));
        let key = match (kind, entry.name()) {
            (Kind::Relationship, "valid_target_types") => {
                self.renamed(entry, "valid_capability_types")
            }
            (Kind::Capability, "valid_source_types") => {
                self.renamed(entry, "valid_source_node_types")
            }
            (Kind::Relationship, "kind") if self.is_v2() => {
                let fault = Fault::new(
                    Code::DraftForm,
                    entry.key.span,
                    "`kind` is not a standard key of a relationship type",
                );
                return self.report(fault.help("write it as `metadata: {relationship_kind: ...}`"));
            }
            (Kind::Data, "constraints") => "constraints",
            (_, key) if known.contains(&key) => key,
            _ if self.common_key(entry) => return,
            _ => {
                let known = [known, self.keys(&[], &["derived_from", "version"])].concat();
                return self.other_key(entry, &format!("this {}", kind.noun()), &known);
            }
        };
        match key {
            "properties" => definition.properties = self.properties(node, Role::Property),
            "attributes" => definition.attributes = self.properties(node, Role::Attribute),
            "capabilities" => definition.capabilities = self.members(node, Self::capability),
            "requirements" => definition.requirements = self.requirements(node),
            "interfaces" => definition.interfaces = self.members(node, Self::interface),
            "artifacts" => definition.artifacts = self.artifacts(node),
            "valid_capability_types" => {
                // 1.x libraries often list node types here.
                let or_kind = (!self.is_v2()).then_some(Kind::Node);
                definition.valid_capability_types =
                    self.references(node, Kind::Capability, or_kind);
            }
            "valid_relationship_types" => {
                definition.valid_relationship_types =
                    self.references(node, Kind::Relationship, None)
            }
            "valid_source_node_types" => {
                definition.valid_source_node_types = self.references(node, Kind::Node, None)
            }
            "valid_target_node_types" => {
                definition.valid_target_node_types = self.references(node, Kind::Node, None)
            }
            "members" => definition.applies_to = self.references(node, Kind::Node, None),
            "targets" => {
                definition.applies_to = self.references(node, Kind::Node, Some(Kind::Group))
            }
            "data_type" => drop(self.reference(node, Kind::Data)),
            "triggers" => definition.triggers = self.triggers(node),
            "mime_type" | "canonical_unit" => self.string(node),
            "file_ext" if self.is_v2() => drop(self.names(node)),
            "units" | "prefixes" if self.is_v2() => drop(self.section(node)),
            _ => drop(self.schema_key(&mut definition.schema, entry)),
        }
    }

    /// Reports a 1.x key that 2.0 spells as `standard`, and reads it as that.
    pub(super) fn renamed(&mut self, entry: &Entry, standard: &'static str) -> &'static str {
        if self.is_v2() {
            let message = format!("`{}` is TOSCA 1.x", entry.name());
            let fault = Fault::new(Code::LegacyForm, entry.key.span, message);
            self.report(fault.help(format!("write `{standard}`")).fix(standard));
        }
        standard
    }

    fn capability(&mut self, name: Name, node: &Node) -> Capability {
        const KEYS: [&str; 5] = [
            "type",
            "properties",
            "attributes",
            "valid_source_node_types",
            "valid_relationship_types",
        ];
        let mut capability = Capability { name, node: node.clone(), ..Capability::default() };
        if node.text().is_some() {
            capability.type_name = self.reference(node, Kind::Capability);
            return capability;
        }
        for entry in self.map(node) {
            let node = &entry.value;
            let key = if entry.name() == "valid_source_types" {
                self.renamed(entry, KEYS[3])
            } else {
                entry.name()
            };
            match key {
                "type" => capability.type_name = self.reference(node, Kind::Capability),
                "properties" => capability.properties = self.properties(node, Role::Property),
                "attributes" => capability.attributes = self.properties(node, Role::Attribute),
                "valid_source_node_types" => {
                    capability.valid_source_node_types = self.references(node, Kind::Node, None)
                }
                "valid_relationship_types" => {
                    capability.valid_relationship_types =
                        self.references(node, Kind::Relationship, None);
                }
                "occurrences" => self.legacy(
                    &entry.key,
                    "remove it: a capability takes any number of relationships",
                ),
                _ => {
                    self.other_key(entry, "a capability", self.keys(&KEYS, older::keys::CAPABILITY))
                }
            }
        }
        capability
    }
}
