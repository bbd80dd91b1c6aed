//! Validated names. They appear in URLs, file names and queries, so each has a small alphabet.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use crate::{Version, VersionQuery};

#[derive(Clone, Debug, thiserror::Error)]
#[error("`{}` is not a valid {what}: {rule}", text.escape_debug())]
pub struct InvalidName {
    text: String,
    what: &'static str,
    rule: &'static str,
}

impl InvalidName {
    pub(crate) fn new(text: &str, what: &'static str, rule: &'static str) -> Self {
        Self { text: text.chars().take(240).collect(), what, rule }
    }
}

macro_rules! name {
    ($(#[$doc:meta])* $name:ident, $what:literal, $rule:expr, $is_valid:expr) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(Arc<str>);

        impl FromStr for $name {
            type Err = InvalidName;

            fn from_str(text: &str) -> Result<Self, InvalidName> {
                let name = $is_valid(text).then(|| Self(text.into()));
                name.ok_or_else(|| InvalidName::new(text, $what, $rule))
            }
        }

        impl std::ops::Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                out.pad(&self.0)
            }
        }
    };
}

const DOTTED: &str = "use up to 160 letters, digits, `-` and `_`, \
    in parts joined by dots, such as `com.example.text`";

const WORD: &str = "use up to 40 lower-case letters, digits, `-` and `_`, starting with a letter";

fn is_dotted(text: &str) -> bool {
    let is_label = |label: &str| {
        !label.is_empty()
            && label.chars().all(|letter| letter.is_alphanumeric() || "-_".contains(letter))
    };
    text.len() <= 160 && text.starts_with(char::is_alphanumeric) && text.split('.').all(is_label)
}

fn is_word(text: &str) -> bool {
    text.len() <= 40
        && text.starts_with(|first: char| first.is_ascii_lowercase())
        && text
            .bytes()
            .all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"-_".contains(&byte))
}

name! {
    /// Such as `com.example.text`.
    PackageName, "profile name", DOTTED, is_dotted
}

name! {
    /// The first whole labels of some names, such as `com.example`.
    Prefix, "name prefix", DOTTED, is_dotted
}

name! {
    /// Such as `puccini`.
    Processor, "processor name", WORD, is_word
}

impl PackageName {
    /// Two names with the same key cannot both be published.
    pub fn key(&self) -> String {
        self.to_lowercase()
    }

    /// `NAME.PROCESSOR`, the name of a contract's own bundle.
    pub fn bundle(&self, processor: &Processor) -> Result<Self, InvalidName> {
        format!("{self}.{processor}").parse()
    }
}

impl Prefix {
    pub fn covers(&self, name: &str) -> bool {
        name.to_lowercase()
            .strip_prefix(&self.to_lowercase())
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    }
}

impl Processor {
    pub fn portable() -> Self {
        Self("portable".into())
    }

    /// The reserved name that binds nothing.
    pub fn is_portable(&self) -> bool {
        &**self == "portable"
    }
}

/// `NAME:VERSION`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ReleaseId {
    pub name: PackageName,
    pub version: Version,
}

impl ReleaseId {
    pub fn new(name: &str, version: &str) -> Result<Self, InvalidName> {
        Ok(Self { name: name.parse()?, version: version.parse()? })
    }

    /// `NAME/VERSION`, as it stands in a URL.
    pub fn url_path(&self) -> String {
        tosca::path::url_encode(&format!("{}/{}", self.name, self.version))
    }

    pub fn file_name(&self) -> String {
        tosca::portable::path(&format!("{}-{}.csar", self.name, self.version)).into_owned()
    }

    /// The release that a unit is, if it is one.
    pub fn of_unit(unit: &tosca::Unit) -> Option<Self> {
        match &unit.origin {
            tosca::Origin::Release { name, version } => Self::new(name, version).ok(),
            _ => None,
        }
    }
}

impl FromStr for ReleaseId {
    type Err = InvalidName;

    fn from_str(text: &str) -> Result<Self, InvalidName> {
        let (name, version) = text
            .split_once(':')
            .ok_or_else(|| InvalidName::new(text, "release", "write NAME:VERSION"))?;
        Self::new(name, version)
    }
}

impl fmt::Display for ReleaseId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}", self.name, self.version)
    }
}

/// `NAME`, `NAME:VERSION` or `NAME:RANGE`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Query {
    pub name: PackageName,
    pub version: VersionQuery,
}

impl Query {
    pub fn exact(&self) -> Option<ReleaseId> {
        match &self.version {
            VersionQuery::Exact(version) => {
                Some(ReleaseId { name: self.name.clone(), version: version.clone() })
            }
            _ => None,
        }
    }
}

impl From<ReleaseId> for Query {
    fn from(id: ReleaseId) -> Self {
        Self { name: id.name, version: VersionQuery::Exact(id.version) }
    }
}

impl From<PackageName> for Query {
    fn from(name: PackageName) -> Self {
        Self { name, version: VersionQuery::Latest }
    }
}

impl FromStr for Query {
    type Err = InvalidName;

    fn from_str(text: &str) -> Result<Self, InvalidName> {
        Ok(match text.split_once(':') {
            Some((name, version)) => Self { name: name.parse()?, version: version.parse()? },
            None => text.parse::<PackageName>()?.into(),
        })
    }
}

impl fmt::Display for Query {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.version {
            VersionQuery::Latest => write!(out, "{}", self.name),
            VersionQuery::Exact(version) => write!(out, "{}:{version}", self.name),
            VersionQuery::Range(range) => write!(out, "{}:{range}", self.name),
        }
    }
}
