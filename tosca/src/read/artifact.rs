use super::Reader;
use crate::Kind;
use crate::model::{Artifact, ArtifactUse, Implementation, Name};
use crate::yaml::Node;

impl Reader {
    pub(super) fn implementation(&mut self, node: &Node) -> Implementation {
        let mut implementation = Implementation { node: node.clone(), ..Implementation::default() };
        if !node.is_map() && !node.is_null() {
            implementation.primary = self.artifact_use(node);
        }
        for entry in node.entries() {
            match entry.name() {
                "primary" => implementation.primary = self.artifact_use(&entry.value),
                "dependencies" => {
                    let items = self.list(&entry.value);
                    implementation.dependencies =
                        items.iter().filter_map(|item| self.artifact_use(item)).collect();
                }
                "timeout" => {}
                _ => self.other_key(
                    entry,
                    "an implementation",
                    &["primary", "dependencies", "timeout"],
                ),
            }
        }
        self.document.implementations.push(implementation.clone());
        implementation
    }

    fn artifact_use(&mut self, node: &Node) -> Option<ArtifactUse> {
        if node.is_map() {
            Some(ArtifactUse::Inline(Box::new(self.artifact(Name::default(), node))))
        } else {
            self.name(node).map(ArtifactUse::Bare)
        }
    }

    pub(super) fn artifact(&mut self, name: Name, node: &Node) -> Artifact {
        const KEYS: [&str; 8] = [
            "type",
            "file",
            "repository",
            "properties",
            "artifact_version",
            "version",
            "checksum",
            "checksum_algorithm",
        ];
        let mut artifact = Artifact { name, node: node.clone(), ..Artifact::default() };
        if !node.is_map() {
            artifact.file = self.name(node);
        }
        for entry in node.entries() {
            match entry.name() {
                "type" => artifact.type_name = self.reference(&entry.value, Kind::Artifact),
                "file" => artifact.file = self.name(&entry.value),
                "repository" => {
                    artifact.repository = self.reference(&entry.value, Kind::Repository)
                }
                "properties" => drop(self.value(&entry.value)),
                key if KEYS.contains(&key) => {}
                _ => self.other_key(entry, "an artifact", &KEYS),
            }
        }
        self.document.artifacts.push(artifact.clone());
        artifact
    }
}
