use super::Reader;
use crate::model::{Members, Name, Property, Schema};
use crate::yaml::{Entry, Node};
use crate::{Code, Fault, Kind};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Property,
    Attribute,
    /// A parameter that is given a value.
    Outgoing,
    /// A parameter that is mapped to an attribute.
    Incoming,
}

const SCHEMA_KEYS: [&str; 4] = ["type", "validation", "key_schema", "entry_schema"];
const KEYS: [&str; 8] =
    ["type", "required", "default", "value", "mapping", "validation", "key_schema", "entry_schema"];
const OTHER_KEYS: [&str; 5] = ["description", "metadata", "constraints", "status", "properties"];

/// A map is a definition if it names a type or has keynames only. Anything else is a bare value.
pub(crate) fn is_definition(node: &Node) -> bool {
    let is_keyname =
        |entry: &Entry| KEYS.contains(&entry.name()) || OTHER_KEYS.contains(&entry.name());
    node.is_map() && (node.get("type").is_some() || node.entries().iter().all(is_keyname))
}

impl Reader {
    pub(super) fn properties(&mut self, node: &Node, role: Role) -> Members<Property> {
        self.members(node, |reader, name, node| reader.property(name, node, role))
    }

    fn property(&mut self, name: Name, node: &Node, role: Role) -> Property {
        let mut property = Property {
            name,
            node: node.clone(),
            is_short: !is_definition(node),
            ..Property::default()
        };
        if property.is_short {
            let slot = match role {
                Role::Incoming => &mut property.mapping,
                Role::Attribute => &mut property.default,
                Role::Property | Role::Outgoing => &mut property.value,
            };
            *slot = Some(self.value(node));
            return property;
        }
        for entry in node.entries() {
            match entry.name() {
                "required" => property.required = self.boolean(&entry.value),
                "default" => property.default = Some(self.value(&entry.value)),
                "value" => property.value = Some(self.value(&entry.value)),
                "mapping" => property.mapping = Some(self.value(&entry.value)),
                "status" => self.legacy(&entry.key, "move it into `metadata`"),
                "properties" if self.is_v2() => {
                    let fault = Fault::new(
                        Code::DraftForm,
                        entry.key.span,
                        "a property cannot refine its type's `properties`",
                    );
                    self.report(fault.help("derive a data type that refines them, and use that"));
                    property.properties =
                        Some(Box::new(self.properties(&entry.value, Role::Property)));
                }
                _ if self.schema_key(&mut property.schema, entry) => {}
                _ => self.other_key(entry, "a property", &KEYS),
            }
        }
        property
    }

    pub(super) fn schema(&mut self, node: &Node) -> Schema {
        let mut schema = Schema::default();
        if !node.is_map() {
            schema.type_name = self.reference(node, Kind::Data);
        }
        for entry in node.entries() {
            if !self.schema_key(&mut schema, entry) {
                self.other_key(entry, "a schema", &SCHEMA_KEYS);
            }
        }
        schema
    }

    /// Whether `entry` was one of a schema's keys.
    pub(super) fn schema_key(&mut self, schema: &mut Schema, entry: &Entry) -> bool {
        let node = &entry.value;
        match entry.name() {
            "type" => schema.type_name = self.reference(node, Kind::Data),
            "description" => schema.description = Some(node.clone()),
            "validation" => schema.validation = Some(self.value(node)),
            "key_schema" => schema.key_schema = Some(Box::new(self.schema(node))),
            "entry_schema" => schema.entry_schema = Some(Box::new(self.schema(node))),
            "constraints" => {
                self.legacy(&entry.key, "write a `validation` clause");
                schema.constraints = Some(node.clone());
            }
            _ => return false,
        }
        true
    }
}
