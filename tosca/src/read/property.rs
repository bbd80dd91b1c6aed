use super::older::keys;
use super::{Reader, lacks};
use crate::builtin::BuiltinType;
use crate::model::{Members, Name, Property, Schema};
use crate::yaml::{Entry, Node};
use crate::{Code, Dialect, Fault, Kind};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Property,
    Attribute,
    /// A parameter that is given a value.
    Outgoing,
    /// The same, of a service template or a workflow.
    Parameter,
    /// A parameter that is mapped to an attribute.
    Incoming,
    /// A value in a template, whatever keys it has.
    Assigned,
    /// The same for an input, which tools for 1.x also write as a definition.
    AssignedInput,
}

const SCHEMA_KEYS: [&str; 4] = ["type", "validation", "key_schema", "entry_schema"];
const KEYS: [&str; 8] =
    ["type", "default", "validation", "key_schema", "entry_schema", "required", "value", "mapping"];
const OTHER_KEYS: [&str; 5] = ["description", "metadata", "constraints", "status", "properties"];

/// In 2.0, `$$ref` is the property `$ref` wherever it is written, as among the keys of a value (10.1).
pub(super) fn property_name(mut name: Name) -> Name {
    if name.starts_with("$$") {
        name.text.remove(0);
    }
    name
}

/// Whether `name` is a keyname of a definition, and an unlikely name for a parameter.
pub(super) fn is_keyname(name: &str) -> bool {
    KEYS[..6].contains(&name) || OTHER_KEYS[..2].contains(&name)
}

fn has_keynames_only(node: &Node) -> bool {
    node.entries()
        .iter()
        .all(|entry| KEYS.contains(&entry.name()) || OTHER_KEYS.contains(&entry.name()))
}

/// A map is a definition if it names a type or has keynames only. Anything else is a bare value.
pub(crate) fn is_definition(node: &Node) -> bool {
    node.is_map() && (node.get("type").is_some() || has_keynames_only(node))
}

/// In 1.x, a definition may also have a vendor's keys, and a misspelt keyname must not hide one.
fn is_older_definition(node: &Node, role: Role) -> bool {
    let is_exact = |key: &str| KEYS.contains(&key) || OTHER_KEYS.contains(&key);
    let is_near = |key: &str| is_exact(key) || keys::meant(key, keys::PROPERTY).is_some();
    let names = || node.entries().iter().map(Entry::name);
    let is_typed = |key: &str| key == "type" || keys::meant(key, &["type"]) == Some("type");
    match role {
        Role::AssignedInput => node.get("type").is_some() && names().all(is_near),
        _ if is_definition(node) => true,
        Role::Outgoing | Role::Incoming => {
            let names_type = |entry: &Entry| {
                let named = entry.value.text().and_then(|it| BuiltinType::named(it, Dialect::V1_3));
                is_typed(entry.name()) && named.is_some()
            };
            (names().any(is_exact) || node.entries().iter().any(names_type)) && names().all(is_near)
        }
        Role::Parameter => names().any(is_near),
        _ => {
            names().any(|key| is_exact(key) || is_typed(key))
                || node.is_map() && names().all(is_near)
        }
    }
}

impl Role {
    fn keys(self) -> &'static [&'static str] {
        match self {
            Self::Attribute => &KEYS[..5],
            Self::Property => &KEYS[..7],
            _ => &KEYS,
        }
    }
}

impl Reader {
    pub(super) fn properties(&mut self, node: &Node, role: Role) -> Members<Property> {
        let all = self.members(node, |reader, name, node| reader.property(name, node, role));
        if !self.is_v2() || !all.keys().any(|name| name.starts_with("$$")) {
            return all;
        }
        let unescaped = |mut property: Property| {
            property.name = property_name(property.name);
            (property.name.text.clone(), property)
        };
        all.into_values().map(unescaped).collect()
    }

    fn property(&mut self, name: Name, node: &Node, role: Role) -> Property {
        if !matches!(role, Role::Assigned | Role::AssignedInput) {
            self.expects_keys(node, self.keys(role.keys(), keys::PROPERTY));
            self.expects_keys(node, &OTHER_KEYS[..2]);
        }
        let is_short = match role {
            Role::Assigned => true,
            _ if !self.is_v2() => !is_older_definition(node, role),
            Role::AssignedInput => true,
            _ => !is_definition(node),
        };
        let mut property = Property { name, node: node.clone(), is_short, ..Property::default() };
        if property.is_short {
            let field = match role {
                Role::Incoming => &mut property.mapping,
                Role::Attribute => &mut property.default,
                // In 1.x a bare value is a default, which a template may replace.
                Role::Property | Role::Outgoing | Role::Parameter if !self.is_v2() => {
                    &mut property.default
                }

                _ => &mut property.value,
            };
            *field = Some(self.value(node).into());
            return property;
        }
        for entry in node.entries() {
            match entry.name() {
                key @ ("required" | "value") if role == Role::Attribute && self.is_v2() => {
                    let fault = Fault::new(
                        Code::DraftForm,
                        entry.key.span,
                        format!("an attribute has no key `{key}`"),
                    );
                    self.report(fault.help(if key == "value" {
                        "write `default`"
                    } else {
                        "remove it"
                    }));
                    if key == "value" {
                        property.default = Some(self.value(&entry.value).into());
                    }
                }
                "required" => property.required = self.boolean(&entry.value),
                "default" if entry.value.is_null() && !self.is_v2() => {
                    property.has_no_default = true
                }
                "default" => property.default = Some(self.value(&entry.value).into()),
                "value" => property.value = Some(self.value(&entry.value).into()),
                "mapping" if role != Role::Property && role != Role::Attribute => {
                    property.mapping = Some(self.value(&entry.value).into())
                }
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
                _ => {
                    self.other_key(entry, "this definition", self.keys(role.keys(), keys::PROPERTY))
                }
            }
        }
        property
    }

    pub(super) fn schema(&mut self, node: &Node) -> Schema {
        let is_untyped = node.is_map() && lacks(node, "type");
        let description = node.get("description").cloned().map(Box::new);
        let mut schema = Schema { span: node.span, is_untyped, description, ..Schema::default() };
        if !node.is_map() {
            schema.type_name = self.loose_reference(node, Kind::Data);
        }
        for entry in node.entries() {
            if !self.schema_key(&mut schema, entry) {
                self.other_key(entry, "a schema", self.keys(&SCHEMA_KEYS, keys::SCHEMA));
            }
        }
        schema
    }

    /// Whether `entry` was one of a schema's keys.
    pub(super) fn schema_key(&mut self, schema: &mut Schema, entry: &Entry) -> bool {
        let node = &entry.value;
        match entry.name() {
            "type" => schema.type_name = self.loose_reference(node, Kind::Data),
            "description" => return self.common_key(entry),
            "validation" if self.is_v2() => {
                self.not_empty(node, "a condition");
                schema.validation = Some(self.value(node).into());
            }
            "key_schema" => {
                self.since(&entry.key, Dialect::V1_3);
                schema.key_schema = Some(Box::new(self.schema(node)));
            }
            "entry_schema" => schema.entry_schema = Some(Box::new(self.schema(node))),
            "constraints" => {
                self.legacy(&entry.key, "write a `validation` clause");
                schema.constraints = self.constraints(node);
            }
            key if !self.is_v2() && key != "schema" && keys::OPERATORS.contains(&key) => {
                let message = format!("`{key}` constrains nothing here");
                let fault = Fault::new(Code::LooseDefinition, entry.key.span, message);
                self.report(fault.help("make it an item of `constraints`"));
            }
            _ => return false,
        }
        true
    }
}
