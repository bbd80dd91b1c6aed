use std::sync::{Arc, OnceLock};

use bytes::Bytes;

use super::{
    Artifact, Binding, Call, Definition, Dialect, Extension, Implementation, Kind, Name, Service,
};
use crate::Fault;
use crate::diagnostic::{Lines, Position};
use crate::weight::Size;
use crate::yaml::{Node, Span, Yaml};

/// One TOSCA file.
#[derive(Debug, Default)]
pub struct Document {
    /// The file as it was read.
    pub bytes: Option<Bytes>,
    pub yaml: Yaml,
    /// False for any other file that an import may name. Nothing of its text may then be shown.
    pub is_tosca: bool,
    /// False unless the whole file is YAML, and TOSCA in a dialect that we know.
    pub is_readable: bool,
    pub dialect: Dialect,
    pub extension: Option<Extension>,
    /// Tools for 1.x keep one table of names for all files, which starts with the normative types.
    pub shares_names: bool,
    pub profile: Option<Name>,
    pub imports: Vec<Import>,
    pub definitions: Vec<Definition>,
    /// The `service_template`, or in 1.x the `topology_template`.
    pub template: Option<Node>,
    /// What `template` says.
    pub service: Option<Box<Service>>,
    /// A bundle's `implementations`.
    pub bindings: Option<Vec<Binding>>,
    /// Every use of a type's or repository's name, wherever it stands.
    pub references: Vec<Reference>,
    /// Every function call, wherever it stands.
    pub calls: Vec<Arc<Call>>,
    /// Whether one of `calls` outside the service template reads an input.
    pub types_read_inputs: bool,
    /// The same for a property.
    pub types_read_properties: bool,
    /// Every artifact definition, named or inline, wherever it stands.
    pub artifacts: Vec<Artifact>,
    /// Every implementation, wherever it stands.
    pub implementations: Vec<Implementation>,
    /// What is wrong with the file by itself.
    pub faults: Vec<Fault>,
    /// The parts that lost lines to a syntax error.
    pub(crate) damaged: Vec<Span>,
    /// A file that names no dialect, as it reads in each dialect that imports it.
    pub(crate) readings: [OnceLock<Arc<Document>>; Dialect::COUNT],
    pub(crate) lines: OnceLock<Lines>,
    pub(crate) size: OnceLock<Size>,
}

impl Document {
    pub fn description(&self) -> Option<&str> {
        self.yaml.root.get("description")?.text()
    }

    /// The `tosca_definitions_version` that a file must have to be read as this one is.
    pub fn dialect_name(&self) -> &str {
        let written = self.extension.and_then(|_| self.yaml.root.get("tosca_definitions_version"));
        written.and_then(Node::text).unwrap_or(self.dialect.name())
    }

    pub fn metadata(&self, key: &str) -> Option<&Node> {
        self.yaml.root.get("metadata")?.get(key)
    }

    /// The texts in a metadata entry that is a list, or its one text.
    pub fn metadata_list(&self, key: &str) -> impl Iterator<Item = &Node> {
        let value = self.metadata(key);
        value
            .into_iter()
            .chain(value.into_iter().flat_map(Node::items))
            .filter(|node| node.text().is_some())
    }

    pub fn lines(&self) -> &Lines {
        self.lines.get_or_init(|| Lines::new(&self.yaml.text))
    }

    pub fn position(&self, offset: u32) -> Position {
        self.lines().position(&self.yaml.text, offset)
    }
}

#[derive(Clone, Debug)]
pub struct Import {
    /// The list item.
    pub node: Node,
    pub target: ImportTarget,
    pub namespace: Option<Name>,
}

#[derive(Clone, Debug)]
pub enum ImportTarget {
    Profile(Name),
    File { location: Name, repository: Option<Name> },
}

impl Import {
    pub fn location(&self) -> &Name {
        match &self.target {
            ImportTarget::Profile(name) | ImportTarget::File { location: name, .. } => name,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Reference {
    pub name: Name,
    pub kind: Kind,
    /// A second kind that would do, as for a policy's targets.
    pub or_kind: Option<Kind>,
    /// The name may instead be a template's or a member's, so it need not resolve.
    pub is_optional: bool,
    /// It only restricts what something accepts, as in a list of valid types.
    pub is_restriction: bool,
    pub if_undefined: IfUndefined,
}

/// What it means that a reference names no definition. Only tools for 1.x let that pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IfUndefined {
    Error,
    /// They do not look it up, or not until a value needs it.
    ToleratedUnlessMisspelt,
    /// The same, in a file that imports a topology. Such packages count on their processor's types.
    ToleratedAboveTopology,
    /// The same, in a Winery repository, which may count on the types of another.
    ToleratedInWinery,
    /// The same, and also in a library under a topology, which may not need what it lacks.
    ToleratedIfUnneeded,
}
