use super::Reader;
use super::older::keys;
use super::property::property_name;
use crate::model::{Artifact, ArtifactUse, Expr, Implementation, Members, Name};
use crate::yaml::{Entry, Node};
use crate::{Code, Fault, Kind};

impl Reader {
    pub(super) fn implementation(&mut self, node: &Node) -> Implementation {
        let mut implementation = Implementation { node: node.clone(), ..Implementation::default() };
        self.not_empty(node, "an implementation");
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
                    self.keys(&["primary", "dependencies", "timeout"], keys::IMPLEMENTATION),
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

    fn computed_file(&mut self, node: &Node) -> Option<Box<Expr>> {
        let file = self.value(node);
        if file.call().is_none() {
            self.wrong_shape(node, "a name");
            return None;
        }
        let message = "an artifact's `file` is text, and only some tools compute it";
        let fault = Fault::new(Code::LooseDefinition, node.span, message);
        self.report(fault.label("the file that this names is not packed"));
        Some(file.into())
    }

    pub(super) fn artifacts(&mut self, node: &Node) -> Members<Artifact> {
        if self.is_v2() || node.items().is_empty() {
            return self.members(node, Self::artifact);
        }
        let message = "only some tools take `artifacts` as a list";
        let fault = Fault::new(Code::LooseDefinition, node.span, message);
        self.report(fault.help("remove the `-` before each entry"));
        // Alien4Cloud puts the other keynames beside `NAME: FILE`.
        let named = node.items().iter().filter_map(|item| item.entries().first());
        self.collect(Vec::from_iter(named).into_iter(), Self::artifact)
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
        let at = if artifact.name.is_empty() { node.span } else { artifact.name.span };
        if node.is_map() {
            let keys: &[&str] = if node.get("checksum").is_some() {
                &["file", "checksum_algorithm"]
            } else {
                &["file"]
            };
            self.require(at, "an artifact", node, keys);
        } else {
            artifact.file = self.name(node);
        }
        if self.is_v2()
            && node.get("type").is_none()
            && (node.text().is_some() || node.get("file").is_some())
        {
            let fault = Fault::new(Code::LegacyForm, at, "an artifact with no `type` is TOSCA 1.x");
            self.report(fault.help("write it with `type` and `file`"));
        }
        for entry in node.entries() {
            match entry.name() {
                "type" => artifact.type_name = self.reference(&entry.value, Kind::Artifact),
                "file" if !self.is_v2() && entry.value.is_map() => {
                    artifact.computed_file = self.computed_file(&entry.value)
                }
                "file" => artifact.file = self.name(&entry.value),
                "repository" => {
                    artifact.repository = self.reference(&entry.value, Kind::Repository)
                }
                "properties" => {
                    let entries = self.section(&entry.value).iter();
                    let assignment = |entry: &Entry| {
                        let name = Name::of(&entry.key)?;
                        let name = if self.is_v2() { property_name(name) } else { name };
                        Some((name, self.value(&entry.value)))
                    };
                    artifact.properties = entries.filter_map(assignment).collect();
                }
                "deploy_path" => self.legacy(&entry.key, "make it a property of the artifact type"),
                key if KEYS.contains(&key) => self.string(&entry.value),
                _ => self.other_key(entry, "an artifact", self.keys(&KEYS, keys::ARTIFACT)),
            }
        }
        self.document.artifacts.push(artifact.clone());
        artifact
    }
}
