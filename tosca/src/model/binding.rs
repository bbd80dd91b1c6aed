use std::sync::Arc;

use super::{Artifact, Implementation, Kind, Name};
use crate::yaml::{Node, Span};

/// One entry of a bundle's `implementations`, as written.
#[derive(Clone, Debug)]
pub struct Binding {
    pub kind: Kind,
    /// The contract's type or function, as the bundle names it.
    pub definition: Name,
    pub member: BoundMember,
    pub bound: Bound,
}

/// What a binding names within its definition.
#[derive(Clone, Debug)]
pub enum BoundMember {
    /// By name or by argument types; `None` is every signature.
    Signature(Option<Name>),
    /// In an implementing file: the entry at `own`, or with `None` every signature that no entry implements.
    Listed {
        entries: Arc<[SignatureEntry]>,
        own: Option<usize>,
    },
    /// `interface` is `None` in an interface type.
    Operation {
        requirement: Option<Name>,
        interface: Option<Name>,
        is_notification: bool,
        name: Name,
    },
    Artifact(Name),
}

/// An item of an implementing file's `signatures`. With no name, it goes by its position.
#[derive(Clone, Debug)]
pub struct SignatureEntry {
    pub span: Span,
    pub name: Option<Name>,
    pub is_implemented: bool,
}

#[derive(Clone, Debug)]
pub enum Bound {
    Implementation(Implementation),
    Artifact(Artifact),
}

impl Bound {
    pub fn node(&self) -> &Node {
        match self {
            Self::Implementation(implementation) => &implementation.node,
            Self::Artifact(artifact) => &artifact.node,
        }
    }
}
