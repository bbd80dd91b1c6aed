use super::{Artifact, Implementation, Kind, Name};
use crate::yaml::Node;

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
    /// `interface` is `None` in an interface type.
    Operation {
        requirement: Option<Name>,
        interface: Option<Name>,
        is_notification: bool,
        name: Name,
    },
    Artifact(Name),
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
