//! How a template imports a release, and names its definitions.

use tosca::DefId;
use tosca::yaml::{Entry, Node};

use super::Pages;

impl Pages<'_> {
    /// How a template with the snippet's import names `id`, unless that is too long to be of use.
    pub(super) fn spelled(&self, id: DefId) -> Option<String> {
        const LONGEST: usize = 900;
        let program = self.program;
        let name = program
            .spell(program.root(), &self.index.prefixes, id)
            .filter(|name| name.len() <= LONGEST)?;
        let is_v2 = program.document(program.root()).dialect.is_v2();
        Some(if is_v2 { format!("{}:{name}", self.namespace()) } else { name })
    }

    /// The import that a template writes: by name, or by URL in TOSCA 1.x, which has no profiles.
    pub(super) fn import(&self) -> Node {
        if self.program.document(self.program.root()).dialect.is_v2() {
            return self.namespaced("profile", Node::string(&self.id.to_string()));
        }
        Node::string(
            &self.import_url("portable").unwrap_or_else(|| self.release.manifest.entry.clone()),
        )
    }

    /// Rust Puccini refuses an import that has no namespace.
    pub(super) fn namespaced(&self, key: &str, target: Node) -> Node {
        Node::map([
            Entry::new(key, target),
            Entry::new("namespace", Node::string(&self.namespace())),
        ])
    }

    /// `acme_core`, for `com.acme.core`. The last label alone would be that of many profiles.
    fn namespace(&self) -> String {
        self.id.name.split_once('.').map_or(&*self.id.name, |(_, rest)| rest).replace('.', "_")
    }

    pub(super) fn import_url(&self, processor: &str) -> Option<String> {
        let entry = tosca::path::url_encode(&self.release.manifest.entry);
        Some(format!(
            "{}/import/{processor}/{}/{entry}",
            self.links.public_url()?,
            self.id.url_path()
        ))
    }
}
