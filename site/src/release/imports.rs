//! How a template imports a release, and names its definitions.

use tosca::DefId;
use tosca::yaml::{Entry, Node};

use super::Pages;
use crate::html::Html;

impl Pages<'_> {
    /// TOSCA 1.x has no profiles to import by name.
    pub(super) fn is_imported_by_url(&self) -> bool {
        !self.program.document(self.program.root()).dialect.is_v2()
    }

    /// Empty unless the registry is private.
    pub(super) fn token_hint(&self) -> Html {
        let mut html = Html::default();
        if let Some(url) = self.links.public_url().filter(|_| self.links.is_private()) {
            html.markup("<p class=\"notice\">This registry is private. For toscapkg, run <code>toscapkg login ");
            html.text(url)
                .markup("</code> once. A compiler cannot log in, so in a URL, put a read token ");
            html.markup("in place of <code>TOKEN</code> in <code>/t/TOKEN/</code>.</p>");
        }
        html
    }

    /// How a template with the snippet's import names `id`, unless that is too long to be of use.
    pub(super) fn spelled(&self, id: DefId) -> Option<String> {
        const LONGEST: usize = 900;
        let program = self.program;
        let name = program
            .spell(program.root(), &self.index.prefixes, id)
            .filter(|name| name.len() <= LONGEST)?;
        Some(if self.is_imported_by_url() { name } else { format!("{}:{name}", self.namespace()) })
    }

    /// The import that a template writes: by name, or else by URL.
    pub(super) fn import(&self) -> Node {
        if !self.is_imported_by_url() {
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
            self.links.compilers_url()?,
            self.id.url_path()
        ))
    }
}
