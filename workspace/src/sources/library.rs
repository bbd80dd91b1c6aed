//! A 1.x library whose files have no common entry, such as a Winery repository. It is given one.

use std::sync::Arc;

use bytes::Bytes;
use tosca::program::normative_unit;
use tosca::yaml::{self, Entry, Node};
use tosca::{Document, FileError, Files, Limits, Listed, keys, path};

pub const ENTRY: &str = "toscapkg-library.yaml";

/// The top of the Winery repository in which `file` is `nodetypes/NAMESPACE/NAME/NodeType.tosca` or the like.
pub fn winery_root(file: &str) -> Option<&str> {
    let kind = path::file_name(file).strip_suffix(".tosca")?;
    let section = path::folders_above(file).nth(2)?;
    let is_section = path::file_name(section).eq_ignore_ascii_case(&format!("{kind}s"));
    is_section.then(|| path::folder(section))
}

/// Winery keeps the normative types as files too. Every processor has them already.
fn only_repeats_normative_types(document: &Document) -> bool {
    let unit = normative_unit(document.dialect);
    let Ok(normative) = unit.document(&unit.entry, &Limits::default()) else { return false };
    !document.definitions.is_empty()
        && document.definitions.iter().all(|own| {
            normative
                .definitions
                .iter()
                .any(|each| each.kind == own.kind && *each.name == *own.name)
        })
}

/// The text of an entry that imports `members`, which are paths from the library's folder.
pub fn entry_text(members: &[(&str, Arc<Document>)]) -> String {
    let documents = members.iter().map(|(_, document)| document);
    let newest =
        documents.max_by_key(|each| (each.is_readable, each.extension.is_some(), each.dialect));
    let dialect = newest
        .filter(|each| each.is_readable)
        .map_or("tosca_simple_yaml_1_3", |each| each.dialect_name());
    let imported = members.iter().filter(|(_, document)| !only_repeats_normative_types(document));
    yaml::emit(&Node::map([
        Entry::new("tosca_definitions_version", Node::string(dialect)),
        Entry::new("metadata", Node::map([Entry::new(keys::GENERATED, Node::string("library"))])),
        Entry::new("imports", Node::list(imported.map(|(path, _)| Node::string(path)))),
    ]))
}

/// The library's files, with its entry among them.
pub struct WithEntry {
    pub files: Arc<dyn Files>,
    pub entry: Bytes,
}

impl WithEntry {
    fn listed(
        path: &str,
        list: impl FnOnce() -> Result<Vec<Listed>, FileError>,
    ) -> Result<Vec<Listed>, FileError> {
        let mut listed = if path == ENTRY { Vec::new() } else { list()? };
        if path == ENTRY || path.is_empty() {
            listed.push(Listed { path: ENTRY.to_owned(), executable: false });
        }
        Ok(listed)
    }
}

impl Files for WithEntry {
    fn read(&self, path: &str) -> Result<Bytes, FileError> {
        if path == ENTRY { Ok(self.entry.clone()) } else { self.files.read(path) }
    }

    fn size(&self, path: &str) -> Option<u64> {
        if path == ENTRY { Some(self.entry.len() as u64) } else { self.files.size(path) }
    }

    fn locate(&self, path: &str) -> Option<String> {
        if path == ENTRY { Some(ENTRY.to_owned()) } else { self.files.locate(path) }
    }

    fn neighbours(&self, folder: &str) -> Vec<String> {
        self.files.neighbours(folder)
    }

    fn list(&self, path: &str) -> Result<Vec<Listed>, FileError> {
        Self::listed(path, || self.files.list(path))
    }

    fn list_even_ignored(&self, path: &str) -> Result<Vec<Listed>, FileError> {
        Self::listed(path, || self.files.list_even_ignored(path))
    }
}
