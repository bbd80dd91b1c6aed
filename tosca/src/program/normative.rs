//! The types that every TOSCA 1.x file has without importing them.
//!
//! A program has those of one version, as one more file, so that all of its files mean the same
//! `tosca.nodes.Root`. The non-normative types that 1.x tools have built in are among them.

use std::sync::{Arc, OnceLock};

use super::{DefId, FileId, Program};
use crate::yaml::Node;
use crate::{Dialect, Kind, MemoryFiles, Origin, Unit};

const TABLE: &str = include_str!("normative.txt");

/// A name that only some versions have, and the type that the others have in its place.
const RENAMED: [(&str, &str); 5] = [
    ("tosca.capabilities.Compute", OLDER_HOST),
    ("tosca.nodes.Abstract.Compute", "tosca.nodes.Compute"),
    ("tosca.nodes.Storage.BlockStorage", "tosca.nodes.BlockStorage"),
    ("tosca.nodes.Storage.ObjectStorage", "tosca.nodes.ObjectStorage"),
    ("tosca.nodes.ObjectStorage", "tosca.nodes.Storage.ObjectStorage"),
];

const OLDER_HOST: &str = "tosca.capabilities.Container";

/// The type of a host's `host` capability.
fn host_capability(version: Dialect) -> &'static str {
    if version < Dialect::V1_2 { OLDER_HOST } else { "tosca.capabilities.Compute" }
}

fn text_of(version: Dialect) -> String {
    let minor = (version as u8).to_string();
    let mut text = format!("tosca_definitions_version: {}\n", version.name());
    for line in TABLE.lines().filter(|line| !line.trim_start().starts_with('#')) {
        let (line, range) = line.split_once(" @").unwrap_or((line, "0-3"));
        if range.split_once('-').is_some_and(|(first, last)| (first..=last).contains(&&*minor)) {
            text.extend([line, "\n"]);
        }
    }
    text.replace("HOST", host_capability(version))
}

/// The built-in types of `version`, as a unit of one file. Those of 1.3 stand in for 2.0, which has none.
pub fn normative_unit(version: Dialect) -> &'static Arc<Unit> {
    static UNITS: [OnceLock<Arc<Unit>>; Dialect::COUNT] =
        [const { OnceLock::new() }; Dialect::COUNT];
    let version = version.min(Dialect::V1_3);
    UNITS[version as usize].get_or_init(|| {
        let entry = format!("normative types of {}", version.number());
        let files = MemoryFiles::from_iter([(entry.clone(), text_of(version))]);
        Arc::new(Unit::new(Origin::Normative, "", entry, Arc::new(files)))
    })
}

impl Program {
    /// The version whose types it needs: its root's, or under a 2.0 root the newest that it imports.
    pub(super) fn normative_version(&self) -> Option<Dialect> {
        let older = || {
            let documents = self.files().map(|file| self.document(file));
            documents.filter(|document| document.shares_names).map(|document| document.dialect)
        };
        if self.document(self.root()).shares_names { older().next() } else { older().max() }
    }

    /// The file that holds the built-in types of 1.x. `None` if no file is in 1.x.
    pub fn normative_file(&self) -> Option<FileId> {
        self.normative
    }

    /// Whether `id` is one of the built-in types of 1.x, normative or not.
    pub fn is_built_in(&self, id: DefId) -> bool {
        Some(self.file_of(id)) == self.normative
    }

    /// Whether `id` is a built-in type that the specification of `version` makes normative.
    pub fn is_normative_in(&self, id: DefId, version: Dialect) -> bool {
        let metadata = self.is_built_in(id).then(|| self.definition(id).node.get("metadata"));
        let Some(metadata) = metadata else { return false };
        let bound = |key| metadata?.get(key).and_then(Node::text).and_then(Dialect::named);
        metadata.is_none_or(|metadata| metadata.get("normative").is_none())
            && bound("since").is_none_or(|since| since <= version)
            && bound("until").is_none_or(|until| version <= until)
    }

    /// Whether `name`, which means the built-in type `id`, is normative only in other versions.
    pub fn is_of_other_version(&self, name: &str, id: DefId, version: Dialect) -> bool {
        let is_renamed = self.document(self.file_of(id)).dialect == version
            && *self.definition(id).name != *name
            && RENAMED.iter().any(|(absent, _)| *absent == name);
        is_renamed
            || !self.is_normative_in(id, version)
                && [Dialect::V1_0, Dialect::V1_3].iter().any(|it| self.is_normative_in(id, *it))
    }

    /// Whether `id` is a built-in data type whose values, as tools have it, may leave out any property.
    pub fn is_partial(&self, id: DefId) -> bool {
        let metadata = self.definition(id).node.get("metadata").filter(|_| self.is_built_in(id));
        metadata.is_some_and(|metadata| metadata.get("partial").is_some())
    }

    /// The full name of the built-in type that `name` stands for in a file of `version`. It may be
    /// a shorthand such as `Compute` or `tosca:Compute`, or the name that another version gives it.
    pub(super) fn built_in_name(&self, kind: Kind, name: &str, version: Dialect) -> Option<&str> {
        let short = name.strip_prefix("tosca:").unwrap_or(name);
        // ONAP writes `tosca.policies.placement`.
        let is_meant = |full: &str| {
            full.eq_ignore_ascii_case(short)
                || full.strip_suffix(short).is_some_and(|start| start.ends_with('.'))
        };
        let name = |id: DefId| &*self.definition(id).name;
        let meant = self.definitions_in(self.normative?);
        let meant = meant.filter(|id| self.kind(*id) == kind && is_meant(name(*id)));
        let best = meant.min_by_key(|id| (!self.is_normative_in(*id, version), name(*id).len()));
        let renamed = || RENAMED.iter().find(|(absent, _)| is_meant(absent)).map(|(_, now)| *now);
        best.map(name).or_else(renamed)
    }

    /// What the built-in type `id` is to a file of `version`. Until 1.1, `Container` had the
    /// properties of a host, which `Compute` has since.
    pub(super) fn as_meant_in(&self, id: DefId, version: Dialect) -> DefId {
        let is_older_host = self.is_built_in(id)
            && *self.definition(id).name == *OLDER_HOST
            && host_capability(version) == OLDER_HOST;
        let file = self.file_of(id);
        let host = || {
            let named = self.named(Kind::Capability, host_capability(self.document(file).dialect));
            named.iter().copied().find(|each| self.is_built_in(*each))
        };
        is_older_host.then(host).flatten().unwrap_or(id)
    }
}
