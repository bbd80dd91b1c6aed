use super::Reader;
use super::older::keys;
use super::property::Role;
use crate::model::{Members, Name, Relationship, Requirement};
use crate::yaml::Node;
use crate::{Code, Fault, Kind};

impl Reader {
    pub(super) fn requirements(&mut self, node: &Node) -> Members<Requirement> {
        self.listed_members(node, Self::requirement)
    }

    fn requirement(&mut self, name: Name, node: &Node) -> Requirement {
        const KEYS: [&str; 5] =
            ["capability", "node", "relationship", "node_filter", "count_range"];
        let mut requirement = Requirement {
            name,
            node: node.clone(),
            is_single_by_default: !self.is_v2(),
            ..Requirement::default()
        };
        if node.text().is_some() {
            requirement.capability = self.reference(node, Kind::Capability);
            return requirement;
        }
        for entry in self.map(node) {
            let value = &entry.value;
            match if entry.name() == "occurrences" {
                self.renamed(entry, "count_range")
            } else {
                entry.name()
            } {
                "capability" => {
                    requirement.capability = self.refer(value, Kind::Capability, None, true)
                }
                // The checker looks it up together with the capability.
                "node" => {
                    requirement.node_type = self.restriction(value, Kind::Node, None, self.is_v2())
                }
                "relationship" => requirement.relationship = Some(self.relationship(value)),
                "node_filter" => {
                    requirement.node_filter = Some(self.node_filter(value, "TARGET").into())
                }
                "count_range" => requirement.count_range = self.count_range(value),
                _ => self.other_key(entry, "a requirement", self.keys(&KEYS, keys::REQUIREMENT)),
            }
        }
        requirement
    }

    pub(super) fn count_range(&mut self, node: &Node) -> Option<(u64, Option<u64>)> {
        let is_v2 = self.is_v2();
        let count = |node: &Node| match node.as_integer() {
            Some(count) => u64::try_from(count).ok(),
            None => node.text().filter(|_| !is_v2)?.parse().ok(),
        };
        let is_unbounded = |text: &str| text == "UNBOUNDED" || (!is_v2 && text == "unbounded");
        let range = match node.items() {
            [least, most] if most.text().is_some_and(is_unbounded) => {
                count(least).map(|least| (least, None))
            }
            [least, most] => count(least).zip(count(most)).map(|(least, most)| (least, Some(most))),
            _ => None,
        };
        if range.is_none() {
            self.wrong_shape(node, "two counts, such as `[1, UNBOUNDED]`");
        }
        if range.is_some_and(|(least, most)| most.is_some_and(|most| most < least)) {
            self.report(Fault::new(
                Code::InvalidValue,
                node.span,
                "this range ends before it starts",
            ));
            return None;
        }
        range
    }

    fn relationship(&mut self, node: &Node) -> Relationship {
        let mut relationship = Relationship::default();
        if !node.is_map() {
            relationship.type_name = self.loose_reference(node, Kind::Relationship);
        }
        for entry in node.entries() {
            match entry.name() {
                "type" => {
                    relationship.type_name = self.loose_reference(&entry.value, Kind::Relationship)
                }
                "properties" => {
                    relationship.properties = self.properties(&entry.value, Role::Property)
                }
                "attributes" => {
                    relationship.attributes = self.properties(&entry.value, Role::Attribute)
                }
                "interfaces" => {
                    relationship.interfaces = self.members(&entry.value, Self::interface)
                }
                _ => self.other_key(
                    entry,
                    "a relationship",
                    &["type", "properties", "attributes", "interfaces"],
                ),
            }
        }
        relationship
    }
}
