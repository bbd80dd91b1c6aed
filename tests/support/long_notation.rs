//! Compares a profile with what comes back from split and link.

use tosca::yaml::{Entry, Node};

/// The YAML data, with each operation in long notation, and the name of each artifact as a string.
pub fn data(bytes: &[u8]) -> Node {
    fn lengthen(node: &mut Node, holder: &str) {
        let holds_operations = matches!(holder, "operations" | "notifications");
        for Entry { key, value } in node.entries_mut() {
            if (holds_operations || key.text() == Some("legacy_op")) && value.text().is_some() {
                *value = Node::map([Entry::new("implementation", value.clone())]);
            }
            let name = key.text().unwrap_or_default();
            lengthen(value, name);
            if holder == "artifacts" {
                *key = Node::string(name);
            }
        }
        node.items_mut().iter_mut().for_each(|item| lengthen(item, ""));
    }
    let mut root = tosca::yaml::parse(
        tosca::yaml::decode(bytes).0.into_owned(),
        &tosca::Limits::default(),
        &mut Vec::new(),
    )
    .root;
    lengthen(&mut root, "");
    root
}
