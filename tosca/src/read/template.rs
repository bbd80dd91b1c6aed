use super::Reader;
use crate::Kind;
use crate::yaml::Node;

impl Reader {
    pub(super) fn template(&mut self, node: &Node) {
        self.document.template = Some(node.clone());
        for (section, kind) in [
            ("node_templates", Kind::Node),
            ("relationship_templates", Kind::Relationship),
            ("groups", Kind::Group),
        ] {
            for template in node.get(section).map_or(&[][..], Node::entries) {
                if let Some(name) = template.value.get("type") {
                    self.reference(name, kind);
                }
                if let Some(artifacts) = template.value.get("artifacts") {
                    self.members(artifacts, Self::artifact);
                }
            }
        }
    }
}
