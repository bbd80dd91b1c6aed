//! The types that every TOSCA 1.x file has without importing them: names and parents only.
//!
//! The non-normative types of the specification are here too, since 1.x tools have them built in.

use std::sync::{Arc, LazyLock};

use crate::{Kind, MemoryFiles, Origin, Unit};

/// `Name` derives from its family's `Root`, and `Name<Parent` from `Parent`.
const FAMILIES: [(Kind, &str, &str); 8] = [
    (
        Kind::Node,
        "tosca.nodes.",
        "Root Abstract.Compute Compute<Abstract.Compute SoftwareComponent
         WebServer<SoftwareComponent WebApplication DBMS<SoftwareComponent Database
         Abstract.Storage Storage.ObjectStorage<Abstract.Storage
         Storage.BlockStorage<Abstract.Storage ObjectStorage BlockStorage
         Container.Runtime<SoftwareComponent Container.Application LoadBalancer network.Network
         network.Port Database.MySQL<Database DBMS.MySQL<DBMS WebServer.Apache<WebServer
         WebServer.Nodejs<WebServer WebApplication.WordPress<WebApplication
         Container.Runtime.Docker<Container.Runtime
         Container.Application.Docker<Container.Application",
    ),
    (
        Kind::Relationship,
        "tosca.relationships.",
        "Root DependsOn HostedOn ConnectsTo AttachesTo RoutesTo<ConnectsTo
         network.LinksTo<DependsOn network.BindsTo<DependsOn",
    ),
    (
        Kind::Capability,
        "tosca.capabilities.",
        "Root Node Container Compute<Container Network Storage Endpoint Endpoint.Public<Endpoint
         Endpoint.Admin<Endpoint Endpoint.Database<Endpoint Attachment OperatingSystem Scalable
         network.Bindable<Node network.Linkable<Node Container.Docker<Container",
    ),
    (Kind::Interface, "tosca.interfaces.", "Root node.lifecycle.Standard relationship.Configure"),
    (
        Kind::Data,
        "tosca.datatypes.",
        "Root json<string xml<string Credential TimeInterval network.NetworkInfo network.PortInfo
         network.PortDef<integer network.PortSpec",
    ),
    (
        Kind::Artifact,
        "tosca.artifacts.",
        "Root File Deployment Deployment.Image<Deployment Deployment.Image.VM<Deployment.Image
         Implementation Implementation.Bash<Implementation Implementation.Python<Implementation
         template Deployment.Image.Container.Docker<Deployment.Image
         Deployment.Image.VM.ISO<Deployment.Image.VM
         Deployment.Image.VM.QCOW2<Deployment.Image.VM",
    ),
    (Kind::Group, "tosca.groups.", "Root"),
    (Kind::Policy, "tosca.policies.", "Root Placement Scaling Update Performance"),
];

struct NormativeType {
    kind: Kind,
    name: String,
    parent: Option<String>,
}

static TYPES: LazyLock<Vec<NormativeType>> = LazyLock::new(|| {
    let family = |(kind, prefix, members): (Kind, &'static str, &'static str)| {
        members.split_whitespace().map(move |member| {
            let (name, parent) = member.split_once('<').unwrap_or((member, "Root"));
            let parent_prefix = if parent.starts_with(char::is_lowercase) { "" } else { prefix };
            let parent = (name != "Root").then(|| format!("{parent_prefix}{parent}"));
            NormativeType { kind, name: format!("{prefix}{name}"), parent }
        })
    };
    FAMILIES.into_iter().flat_map(family).collect()
});

pub(super) fn unit() -> &'static Arc<Unit> {
    static UNIT: LazyLock<Arc<Unit>> = LazyLock::new(|| {
        let mut text = String::from("tosca_definitions_version: tosca_simple_yaml_1_3\n");
        for family in TYPES.chunk_by(|one, other| one.kind == other.kind) {
            text += &format!("{}:\n", family[0].kind.section());
            for each in family {
                let parent = each
                    .parent
                    .as_ref()
                    .map_or_else(String::new, |parent| format!("derived_from: {parent}"));
                text += &format!("  {}: {{{parent}}}\n", each.name);
            }
        }
        const ENTRY: &str = "normative types";
        Arc::new(Unit::new(
            Origin::Normative,
            "",
            ENTRY,
            Arc::new(MemoryFiles::from_iter([(ENTRY, text)])),
        ))
    });
    &UNIT
}

/// The normative type that a shorthand such as `Compute` or `tosca:Compute` stands for.
pub(super) fn full_name(kind: Kind, shorthand: &str) -> Option<&'static str> {
    let shorthand = shorthand.strip_prefix("tosca:").unwrap_or(shorthand);
    let names = TYPES.iter().filter(|each| each.kind == kind).map(|each| each.name.as_str());
    names
        // ONAP writes `tosca.policies.placement`.
        .filter(|name| {
            name.eq_ignore_ascii_case(shorthand)
                || name.strip_suffix(shorthand).is_some_and(|start| start.ends_with('.'))
        })
        .min_by_key(|name| name.len())
}
