//! Substitution mappings, which each version of 1.x, and each tool, writes in its own way.

use crate::Dialect;
use crate::model::{Name, Substitution};
use crate::read::Reader;
use crate::yaml::{Entry, Node};

impl Reader {
    /// Reads one key of the mappings in `topology`. Returns whether it was a keyname.
    pub(in crate::read) fn older_mappings(
        &mut self,
        into: &mut Substitution,
        entry: &Entry,
        topology: &Node,
    ) -> bool {
        let node = &entry.value;
        match entry.name() {
            "substitution_filter" => {
                self.since(&entry.key, Dialect::V1_3);
                into.filter = Some(self.node_filter(node, "SELF").into());
            }
            "capabilities" => into.capabilities = self.member_mappings(node),
            "requirements" => into.requirements = self.member_mappings(node),
            "properties" => into.properties = self.value_mappings(into, entry, topology),
            "attributes" => into.attributes = self.value_mappings(into, entry, topology),
            // Puccini maps a whole interface to that of a node template.
            "interfaces" => {
                let entries = self.section(node).iter();
                into.interfaces = entries.filter(|each| each.value.is_map()).cloned().collect();
            }
            _ => return false,
        }
        true
    }

    /// Those that lead to a member of a node template. An empty one maps to nothing.
    fn member_mappings(&mut self, node: &Node) -> Vec<Entry> {
        let mut mappings = Vec::new();
        for entry in self.named_items(node) {
            for key in entry.value.entries() {
                self.other_key(key, "a mapping", &["mapping", "properties", "attributes"]);
            }
            let target = entry.value.get("mapping").unwrap_or(&entry.value);
            if !target.items().is_empty() {
                mappings.push(Entry { key: entry.key.clone(), value: target.clone() });
            }
        }
        mappings
    }

    /// Those that name an input or an output. The others give a value, which goes to `into`.
    fn value_mappings(
        &mut self,
        into: &mut Substitution,
        section: &Entry,
        topology: &Node,
    ) -> Vec<Entry> {
        let is_attribute = section.name() == "attributes";
        let parameters = topology.get(if is_attribute { "outputs" } else { "inputs" });
        let parameters: rustc_hash::FxHashSet<&str> =
            parameters.into_iter().flat_map(Node::entries).map(Entry::name).collect();
        let mut mappings = Vec::new();
        for entry in self.section(&section.value) {
            let target = entry.value.get("mapping").unwrap_or(&entry.value);
            let value = match target.items() {
                [_] => None,
                [] if target.text().is_some_and(|name| parameters.contains(name)) => None,
                [first, ..] if first.text().is_some_and(|it| self.node_templates.contains(it)) => {
                    let function = if is_attribute { "get_attribute" } else { "get_property" };
                    let key = Node { span: target.span, ..Node::string(function) };
                    let call = Node::map([Entry { key, value: target.clone() }]);
                    Some(Node { span: target.span, ..call })
                }
                _ => Some(target.get("value").unwrap_or(target).clone()),
            };
            match value.zip(Name::of(&entry.key)) {
                Some((value, name)) => into.values.push((name, self.value(&value))),
                None => mappings.push(Entry { key: entry.key.clone(), value: target.clone() }),
            }
        }
        mappings
    }
}
