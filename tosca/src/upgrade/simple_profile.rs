//! What `org.oasis-open.simple:2.0` calls the normative types of 1.x, and where it differs from them.
//!
//! These are facts about a release, which never changes. So an upgrade does not need it at hand.

use crate::Kind;

pub const SIMPLE_PROFILE: &str = "org.oasis-open.simple:2.0";

/// Each family's prefix in 1.x, and the profile's types. `Old>New` is one that it renamed.
const FAMILIES: [(Kind, &str, &str); 8] = [
    (
        Kind::Node,
        "tosca.nodes.",
        "Root Abstract.Compute Compute SoftwareComponent WebServer WebApplication DBMS Database
         Abstract.Storage Storage.ObjectStorage Storage.BlockStorage Container.Runtime
         Container.Application LoadBalancer network.Network>Network network.Port>Port
         ObjectStorage>Storage.ObjectStorage BlockStorage>Storage.BlockStorage",
    ),
    (
        Kind::Relationship,
        "tosca.relationships.",
        "Root DependsOn HostedOn ConnectsTo AttachesTo RoutesTo network.LinksTo>LinksTo
         network.BindsTo>BindsTo",
    ),
    (
        Kind::Capability,
        "tosca.capabilities.",
        "Node Container Compute Network Endpoint Endpoint.Public Endpoint.Admin Endpoint.Database
         Attachment OperatingSystem Scalable network.Bindable>Bindable network.Linkable>Linkable",
    ),
    (
        Kind::Interface,
        "tosca.interfaces.",
        "node.lifecycle.Standard>Lifecycle.Standard relationship.Configure>Relationship.Configure",
    ),
    (
        Kind::Data,
        "tosca.datatypes.",
        "json xml Credential TimeInterval network.NetworkInfo>NetworkInfo
         network.PortInfo>PortInfo network.PortDef>PortDef network.PortSpec>PortSpec",
    ),
    (
        Kind::Artifact,
        "tosca.artifacts.",
        "Root File Deployment Deployment.Image Deployment.Image.VM Implementation
         Implementation.Bash Implementation.Python",
    ),
    (Kind::Group, "tosca.groups.", "Root"),
    (Kind::Policy, "tosca.policies.", "Placement Scaling Update Performance"),
];

/// A normative type's name without its family's prefix.
pub(super) fn short_name(kind: Kind, name: &str) -> &str {
    let mut own = FAMILIES.iter().filter(|family| family.0 == kind);
    own.find_map(|(_, prefix, _)| name.strip_prefix(prefix)).unwrap_or(name)
}

/// What the profile calls the normative type `name`, if it has it.
pub(super) fn name_of(kind: Kind, name: &str) -> Option<&'static str> {
    let (_, prefix, types) = FAMILIES.iter().find(|family| family.0 == kind)?;
    let short = name.strip_prefix(prefix)?;
    let mut pairs = types.split_whitespace().map(|it| it.split_once('>').unwrap_or((it, it)));
    pairs.find(|(old, _)| *old == short).map(|(_, new)| new)
}

/// How a member is in the profile, compared with 1.x.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Difference {
    /// A derived type can add it.
    Missing,
    /// A derived type can restore the default.
    OtherDefault,
    /// It needs a value, which no derived type can undo.
    Required,
    /// It has its 1.x default as a fixed value.
    Fixed,
    /// It is gone, and processors gave it its value.
    Dropped,
}

/// By the profile's name for the type. Several members share a line.
const DIFFERENCES: [(Kind, &str, &str, Difference); 14] = [
    (Kind::Node, "Abstract.Storage", "name", Difference::Missing),
    (Kind::Node, "Abstract.Storage", "size", Difference::OtherDefault),
    (Kind::Node, "Storage.BlockStorage", "name", Difference::Missing),
    (Kind::Node, "Storage.BlockStorage", "size", Difference::OtherDefault),
    (Kind::Node, "Storage.ObjectStorage", "size maxsize", Difference::Required),
    (Kind::Node, "Network", "dhcp_enabled", Difference::OtherDefault),
    (Kind::Node, "Database", "port", Difference::Required),
    (Kind::Node, "Container.Application", "storage network", Difference::Missing),
    (Kind::Node, "Root", "tosca_id tosca_name", Difference::Dropped),
    (Kind::Relationship, "Root", "tosca_id tosca_name state", Difference::Dropped),
    (Kind::Capability, "Network", "name", Difference::Missing),
    (Kind::Capability, "Compute", "name", Difference::Dropped),
    (Kind::Capability, "Endpoint.Admin", "secure", Difference::Fixed),
    (Kind::Capability, "Endpoint.Public", "network_name", Difference::Fixed),
];

pub(super) fn differences(
    kind: Kind,
    name: &'static str,
) -> impl Iterator<Item = (&'static str, Difference)> {
    let own = DIFFERENCES.iter().filter(move |each| (each.0, each.1) == (kind, name));
    own.flat_map(|(_, _, members, difference)| members.split(' ').map(|it| (it, *difference)))
}
