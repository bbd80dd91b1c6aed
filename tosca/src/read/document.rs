//! From bytes to a [`Document`], and whether the file is TOSCA at all.

use std::borrow::Cow;
use std::sync::Arc;

use bytes::Bytes;
use bytestring::ByteString;

use super::Reader;
use crate::yaml::{self, Node, Span, Yaml};
use crate::{Code, Dialect, Document, Fault, Kind, Limits};

pub(super) const VERSION_KEY: &str = "tosca_definitions_version";

/// The top-level keys that no other sort of file has.
fn is_tosca_key(key: &str) -> bool {
    [VERSION_KEY, "service_template", "topology_template"].contains(&key)
        || Kind::of_section(key).is_some_and(Kind::is_type)
}

/// For a text that is not YAML: whether a line starts with a key that only TOSCA has.
fn has_tosca_line(text: &str) -> bool {
    text.lines().any(|line| {
        line.trim_start_matches([' ', '{', '"', '\'']).starts_with(VERSION_KEY)
            || line.split_once(':').is_some_and(|(key, _)| is_tosca_key(key))
    })
}

impl Document {
    pub fn parse(bytes: impl Into<Bytes>, limits: &Limits) -> Self {
        Self::parse_if(bytes.into(), limits, true, &|_| true).unwrap_or_default()
    }

    /// `admit` sees the YAML before the model is read, which takes far more memory.
    /// `recovers` says to read on past a syntax error, which takes many parses.
    pub(crate) fn parse_if(
        bytes: Bytes,
        limits: &Limits,
        recovers: bool,
        admit: &dyn Fn(&Yaml) -> bool,
    ) -> Option<Self> {
        if bytes.len() > limits.yaml_bytes {
            return Some(Self::too_large(limits));
        }
        let (text, fault) = yaml::decode(&bytes);
        let text = match text {
            Cow::Borrowed(text) => bytes.slice_ref(text.as_bytes()).try_into().unwrap_or_default(),
            Cow::Owned(text) => ByteString::from(text),
        };
        let mut faults = Vec::from_iter(fault);
        let yaml = yaml::parse(text, limits, &mut faults);
        let document = if yaml.root.is_null() && !faults.is_empty() {
            Self::from_broken_yaml(yaml, faults, recovers.then_some(limits), admit)?
        } else {
            admit(&yaml).then(|| Self::from_yaml(yaml, faults))?
        };
        Some(Self { bytes: Some(bytes), ..document })
    }

    fn from_yaml(yaml: Yaml, faults: Vec<Fault>) -> Self {
        if yaml.root.entries().iter().any(|entry| is_tosca_key(entry.name())) {
            return Self::read(yaml, faults, None);
        }
        // Other tools also have `imports`, `functions` and `repositories`, so those must be flawless.
        let is_flawless = |dialect| {
            let trial = Self::read(yaml.clone(), faults.clone(), Some(dialect));
            trial.faults.iter().all(|fault| fault.code == Code::InheritedDialect)
                && !(trial.imports.is_empty() && trial.definitions.is_empty())
        };
        // 1.x lets any key pass, so there the file must be nothing but imports.
        let is_index = yaml
            .root
            .entries()
            .iter()
            .all(|entry| matches!(entry.name(), "imports" | "description"));
        if is_flawless(Dialect::V2_0) || is_index && is_flawless(Dialect::V1_3) {
            return Self::read(yaml, faults, None);
        }
        let encoding = faults.into_iter().find(|fault| fault.code == Code::Encoding);
        let fault = encoding.unwrap_or_else(|| no_version(Span::default()));
        Self { yaml, faults: vec![fault], ..Self::default() }
    }

    fn from_broken_yaml(
        yaml: Yaml,
        mut faults: Vec<Fault>,
        recovery_limits: Option<&Limits>,
        admit: &dyn Fn(&Yaml) -> bool,
    ) -> Option<Self> {
        let is_tosca = has_tosca_line(&yaml.text);
        let error =
            faults.swap_remove(if faults[0].code == Code::Encoding { 0 } else { faults.len() - 1 });
        match (error.code, is_tosca) {
            (Code::YamlSyntax, true) if let Some(limits) = recovery_limits => {
                let (yaml, faults) = yaml::recover(yaml, error, limits);
                admit(&yaml).then(|| Self::read(yaml, faults, None))
            }
            // The parser's own message may quote the text.
            (Code::YamlSyntax, false) => {
                let fault =
                    Fault::new(error.code, error.span, "this is not a TOSCA file: it is not YAML");
                admit(&yaml).then(|| Self { yaml, faults: vec![fault], ..Self::default() })
            }
            _ => admit(&yaml).then(|| Self {
                yaml,
                is_tosca,
                faults: vec![error],
                ..Self::default()
            }),
        }
    }

    pub(crate) fn too_large(limits: &Limits) -> Self {
        Self::over_limit(format!(
            "this file is larger than the limit of {} bytes for YAML",
            limits.yaml_bytes
        ))
    }

    pub(crate) fn over_limit(message: String) -> Self {
        Self {
            faults: vec![Fault::new(Code::LimitExceeded, Span::default(), message)],
            ..Self::default()
        }
    }

    /// This file with `root` as its tree. The text stays, and so the spans of what is kept still hold.
    pub(crate) fn with_root(&self, root: Node) -> Self {
        let yaml = Yaml { text: self.yaml.text.clone(), root, ..Yaml::default() };
        Self::read(yaml, Vec::new(), Some(self.dialect))
    }

    /// This file as one in `dialect` imports it: if it names no dialect, it takes that one.
    pub(crate) fn imported_into(self: Arc<Self>, dialect: Dialect) -> Arc<Self> {
        if !self.is_tosca || !self.yaml.root.is_map() || self.yaml.root.get(VERSION_KEY).is_some() {
            return self;
        }
        let read = || {
            let of_yaml = |fault: &&Fault| {
                use Code::{ConflictingKey, Encoding, RepeatedKey, YamlSyntax};
                matches!(fault.code, Encoding | YamlSyntax | ConflictingKey | RepeatedKey)
            };
            let faults = self.faults.iter().filter(of_yaml).cloned().collect();
            let document = Self::read(self.yaml.clone(), faults, Some(dialect));
            Arc::new(Self { bytes: self.bytes.clone(), ..document })
        };
        self.readings[dialect as usize].get_or_init(read).clone()
    }

    /// `inherited` is the dialect of a file that names none.
    fn read(yaml: Yaml, faults: Vec<Fault>, inherited: Option<Dialect>) -> Self {
        let root = yaml.root.clone();
        let mut document = Self { yaml, faults, is_tosca: true, ..Self::default() };
        document.damaged = document.damaged_parts();
        let mut reader = Reader { document, ..Reader::default() };
        reader.file(&root, inherited);
        let mut document = reader.document;
        // A registry keeps documents for long.
        document.definitions.shrink_to_fit();
        document.references.shrink_to_fit();
        document.calls.shrink_to_fit();
        document.artifacts.shrink_to_fit();
        document.implementations.shrink_to_fit();
        document
    }
}

pub(super) fn no_version(span: Span) -> Fault {
    let message = format!("this is not a TOSCA file: it has no `{VERSION_KEY}`");
    Fault::new(Code::MissingKey, span, message)
        .help(format!("start the file with `{VERSION_KEY}: tosca_2_0`"))
}
