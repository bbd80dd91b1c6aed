//! Containment, dependency or association: whether what befalls a target affects its source.

use crate::model::Definition;
use crate::yaml::Node;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum RelationshipKind {
    Containment,
    Dependency,
    Association,
}

impl RelationshipKind {
    pub const ALL: [Self; 3] = [Self::Containment, Self::Dependency, Self::Association];

    pub fn name(self) -> &'static str {
        match self {
            Self::Containment => "containment",
            Self::Dependency => "dependency",
            Self::Association => "association",
        }
    }

    pub fn of(node: &Node) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|kind| node.text().is_some_and(|text| text.eq_ignore_ascii_case(kind.name())))
    }

    /// What a relationship type itself says of its kind, in each of the three conventions.
    pub fn declarations(definition: &Definition) -> impl Iterator<Item = &Node> {
        let in_metadata = definition.node.get("metadata").and_then(|metadata| {
            metadata.entries().iter().find(|entry| {
                // Profiles part the two words with `_`, with `-` or with a capital.
                entry.name().replace(['_', '-'], "").eq_ignore_ascii_case("relationshipkind")
            })
        });
        // A property called `kind` may well mean something else.
        let fixed =
            definition.properties.get("kind").and_then(|property| property.value.as_deref());
        let fixed = fixed.map(|value| &value.node).filter(|value| Self::of(value).is_some());
        in_metadata
            .map(|entry| &entry.value)
            .into_iter()
            .chain(definition.node.get("kind"))
            .chain(fixed)
    }
}
