//! A site is a place in a contract that a bundle can bind.

use std::fmt;

use rustc_hash::FxHashMap;

use super::signature_keys;
use crate::model::{Definition, Implementation, Interface, Operation};
use crate::yaml::Text;
use crate::{DefId, Document, FileId, Kind, Program, UnitId, keys};

/// What a bundle can bind within one definition.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum MemberPath {
    /// By its [key](signature_keys).
    Signature(String),
    /// `interface` is `None` in an interface type.
    Operation {
        requirement: Option<Text>,
        interface: Option<Text>,
        is_notification: bool,
        name: Text,
    },
    Artifact(Text),
}

/// Written as its path of keys, such as `node_types/Page/interfaces/Standard/operations/create`.
#[derive(
    Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
#[serde(into = "String", try_from = "String")]
pub struct Site {
    pub kind: Kind,
    /// The definition's name, as the contract's entry file spells it.
    pub definition: String,
    pub member: MemberPath,
}

impl MemberPath {
    pub fn is_operation(&self) -> bool {
        matches!(self, Self::Operation { .. })
    }

    pub(crate) fn keys(&self) -> Vec<&str> {
        match self {
            Self::Signature(key) => vec!["signatures", key],
            Self::Artifact(name) => vec!["artifacts", name],
            Self::Operation { requirement, interface, is_notification, name } => {
                let requirement = requirement.iter().flat_map(|name| ["requirements", name]);
                let interface = interface.iter().flat_map(|name| ["interfaces", name]);
                requirement
                    .chain(interface)
                    .chain([if *is_notification { "notifications" } else { "operations" }, name])
                    .collect()
            }
        }
    }
}

impl Site {
    /// For people: `Page.Standard.create`, or `clamp(float, list<float>)`.
    pub fn title(&self) -> String {
        match &self.member {
            MemberPath::Signature(key) if key.starts_with('(') => {
                format!("{}{key}", self.definition)
            }
            MemberPath::Signature(name) => format!("{}({name})", self.definition),
            member => member
                .keys()
                .chunks(2)
                .fold(self.definition.clone(), |title, pair| format!("{title}.{}", pair[1])),
        }
    }

    /// The keys that lead to it under a bundle's `implementations`.
    pub fn bundle_keys(&self) -> Vec<&str> {
        let mut keys = vec![self.kind.section(), &self.definition];
        keys.extend(self.member.keys());
        if matches!(self.member, MemberPath::Operation { requirement: Some(_), .. }) {
            keys.insert(4, "relationship");
        }
        keys
    }
}

impl fmt::Display for Site {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.kind.section())?;
        let mut keys = std::iter::once(self.definition.as_str()).chain(self.member.keys());
        keys.try_for_each(|key| write!(out, "/{}", key.replace('%', "%25").replace('/', "%2F")))
    }
}

impl From<Site> for String {
    fn from(site: Site) -> Self {
        site.to_string()
    }
}

impl TryFrom<String> for Site {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let keys: Vec<String> = text.split('/').map(crate::path::url_decode).collect();
        let keys: Vec<&str> = keys.iter().map(String::as_str).collect();
        let invalid = || {
            format!(
                "`{text}` is not a path such as \
                 `node_types/Page/interfaces/Standard/operations/create`"
            )
        };
        let [section, definition, rest @ ..] = &keys[..] else { return Err(invalid()) };
        let operation =
            |requirement: Option<&&str>, interface: Option<&&str>, group: &str, name: &str| {
                matches!(group, "operations" | "notifications").then(|| MemberPath::Operation {
                    requirement: requirement.map(Text::new),
                    interface: interface.map(Text::new),
                    is_notification: group == "notifications",
                    name: name.into(),
                })
            };
        let member = match rest {
            ["signatures", key] => Some(MemberPath::Signature((*key).to_owned())),
            ["artifacts", name] => Some(MemberPath::Artifact(Text::new(name))),
            [group, name] => operation(None, None, group, name),
            ["interfaces", interface, group, name] => operation(None, Some(interface), group, name),
            ["requirements", requirement, "interfaces", interface, group, name] => {
                operation(Some(requirement), Some(interface), group, name)
            }
            _ => None,
        };
        let (kind, member) = Kind::of_section(section).zip(member).ok_or_else(invalid)?;
        Ok(Self { kind, definition: (*definition).to_owned(), member })
    }
}

/// Translates between definitions and the sites of the units that hold them.
pub struct SiteNames<'p> {
    program: &'p Program,
    prefixes: FxHashMap<UnitId, FxHashMap<FileId, String>>,
}

impl<'p> SiteNames<'p> {
    pub fn new(program: &'p Program) -> Self {
        Self { program, prefixes: FxHashMap::default() }
    }

    /// `None` if the unit's entry cannot name the definition, because another shadows it.
    pub fn site(&mut self, id: DefId, member: MemberPath) -> Option<Site> {
        let unit = self.program.home(id);
        let entry = self.program.entry(unit)?;
        let prefixes = self.prefixes.entry(unit).or_insert_with(|| self.program.prefixes(entry));
        Some(Site {
            kind: self.program.kind(id),
            definition: self.program.spell(entry, prefixes, id)?,
            member,
        })
    }

    pub fn definition(&self, unit: UnitId, site: &Site) -> Option<DefId> {
        self.program.resolve(self.program.entry(unit)?, site.kind, &site.definition)
    }
}

/// The operations that a contract's entry says must have an implementation.
pub fn unbound_sites(entry: &Document) -> impl Iterator<Item = Site> {
    let listed = entry.metadata_list(keys::UNBOUND);
    listed.filter_map(|site| Site::try_from(site.text()?.to_owned()).ok())
}

/// The operations and notifications that a definition itself writes.
pub fn operations_of(definition: &Definition) -> impl Iterator<Item = (MemberPath, &Operation)> {
    fn within<'d>(
        requirement: Option<&'d Text>,
        name: Option<&'d Text>,
        interface: &'d Interface,
    ) -> impl Iterator<Item = (MemberPath, &'d Operation)> {
        let groups = [(false, &interface.operations), (true, &interface.notifications)];
        groups.into_iter().flat_map(move |(is_notification, operations)| {
            operations.iter().map(move |(own, operation)| {
                let (requirement, interface) = (requirement.cloned(), name.cloned());
                (
                    MemberPath::Operation {
                        requirement,
                        interface,
                        is_notification,
                        name: own.clone(),
                    },
                    operation,
                )
            })
        })
    }
    let of_requirements = definition.requirements.iter().flat_map(|(requirement, body)| {
        let interfaces = body.relationship.iter().flat_map(|relationship| &relationship.interfaces);
        interfaces
            .flat_map(move |(name, interface)| within(Some(requirement), Some(name), interface))
    });
    let of_interfaces = definition
        .interfaces
        .iter()
        .flat_map(|(name, interface)| within(None, Some(name), interface));
    definition
        .interface
        .iter()
        .flat_map(|body| within(None, None, body))
        .chain(of_interfaces)
        .chain(of_requirements)
}

/// The operation that a definition itself writes at `member`.
pub fn operation_at<'d>(definition: &'d Definition, member: &MemberPath) -> Option<&'d Operation> {
    let MemberPath::Operation { requirement, interface, is_notification, name } = member else {
        return None;
    };
    let body = match (requirement, interface) {
        (Some(requirement), Some(name)) => {
            definition.requirements.get(requirement)?.relationship.as_ref()?.interfaces.get(name)
        }
        (None, Some(name)) => definition.interfaces.get(name),
        (_, None) => definition.interface.as_deref(),
    }?;
    if *is_notification { &body.notifications } else { &body.operations }.get(name)
}

/// The implementations that a definition itself writes.
pub fn implementations_in(
    definition: &Definition,
) -> impl Iterator<Item = (MemberPath, &Implementation)> {
    let of_signatures = definition.signatures.iter().zip(signature_keys(definition));
    let of_signatures = of_signatures.filter_map(|(signature, key)| {
        Some((MemberPath::Signature(key), signature.implementation.as_ref()?))
    });
    let of_operations = operations_of(definition)
        .filter_map(|(member, operation)| Some((member, operation.implementation.as_ref()?)));
    of_signatures.chain(of_operations).filter(|(_, implementation)| !implementation.node.is_null())
}
