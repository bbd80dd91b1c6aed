//! Effective capabilities, requirements and interfaces.

use rpds::List;

use super::table::Part;
use super::{Allowed, Clause, Shapes, Site, Slots, Table, TypeRef};
use crate::Kind;
use crate::model::{Capability, Interface, Members, Operation, Requirement};
use crate::yaml::Node;

#[derive(Clone, Default)]
pub struct CapabilityShape<'p> {
    pub of: TypeRef<'p>,
    pub properties: Slots<'p>,
    pub attributes: Slots<'p>,
    /// The definition's own lists. Those of its type apply too.
    pub source_types: Option<Allowed<'p>>,
    pub relationship_types: Option<Allowed<'p>>,
}

#[derive(Clone, Default)]
pub struct RequirementShape<'p> {
    /// `Unknown` also where it is the name of a capability of the target.
    pub capability: TypeRef<'p>,
    pub node: TypeRef<'p>,
    pub relationship: TypeRef<'p>,
    /// The relationship's members.
    pub properties: Slots<'p>,
    pub attributes: Slots<'p>,
    pub interfaces: Table<'p, InterfaceShape<'p>>,
    pub filters: List<Clause>,
    /// The least and the most; no most is `UNBOUNDED`.
    pub count: (u64, Option<u64>),
}

#[derive(Clone, Default)]
pub struct InterfaceShape<'p> {
    pub of: TypeRef<'p>,
    pub inputs: Slots<'p>,
    pub operations: Table<'p, OperationShape<'p>>,
    pub notifications: Table<'p, OperationShape<'p>>,
}

#[derive(Clone, Default)]
pub struct OperationShape<'p> {
    pub inputs: Slots<'p>,
    pub outputs: Slots<'p>,
    pub implementation: Option<&'p Node>,
}

impl Part for CapabilityShape<'_> {
    fn wants_value(&self) -> bool {
        self.properties.wanting().next().is_some()
    }
}

impl Part for RequirementShape<'_> {}
impl Part for InterfaceShape<'_> {}
impl Part for OperationShape<'_> {}
impl Part for &Node {}

impl RequirementShape<'_> {
    pub fn count_text(&self) -> String {
        let most = self.count.1.map_or_else(|| "UNBOUNDED".to_owned(), |most| most.to_string());
        format!("[{}, {most}]", self.count.0)
    }

    /// Whether every count that this allows is allowed by `outer`.
    pub fn counts_within(&self, outer: &Self) -> bool {
        self.count.0 >= outer.count.0
            && self.count.1.unwrap_or(u64::MAX) <= outer.count.1.unwrap_or(u64::MAX)
    }
}

impl InterfaceShape<'_> {
    pub(super) fn open(self, is_open: bool) -> Self {
        Self {
            inputs: self.inputs.open(is_open),
            operations: self.operations.open(is_open),
            notifications: self.notifications.open(is_open),
            ..self
        }
    }
}

impl<'p> Shapes<'p> {
    pub(super) fn capability(
        &self,
        site: Site,
        item: &'p Capability,
        before: Option<&CapabilityShape<'p>>,
    ) -> CapabilityShape<'p> {
        let before = before.cloned().unwrap_or_default();
        let of = self.type_ref(site.file, Kind::Capability, item.type_name.as_deref(), before.of);
        let base = self.of_type(of);
        let properties = before.properties.over(base.map(|base| &base.properties));
        let attributes = before.attributes.over(base.map(|base| &base.attributes));
        CapabilityShape {
            of,
            properties: self.slots(site, &item.properties, properties),
            attributes: self.slots(site, &item.attributes, attributes),
            source_types: self
                .allowed(site.file, &item.valid_source_node_types, &[Kind::Node])
                .or(before.source_types),
            relationship_types: self
                .allowed(site.file, &item.valid_relationship_types, &[Kind::Relationship])
                .or(before.relationship_types),
        }
    }

    pub(super) fn requirement(
        &self,
        site: Site,
        item: &'p Requirement,
        before: Option<&RequirementShape<'p>>,
    ) -> RequirementShape<'p> {
        let is_v2 = self.program.document(site.file).dialect.is_v2();
        let count = if is_v2 { (0, None) } else { (1, Some(1)) };
        let mut shape = before.cloned().unwrap_or(RequirementShape { count, ..Default::default() });
        shape.count = item.count_range.unwrap_or(shape.count);
        shape.capability = self.type_ref(
            site.file,
            Kind::Capability,
            item.capability.as_deref(),
            shape.capability,
        );
        shape.node = self.type_ref(site.file, Kind::Node, item.node_type.as_deref(), shape.node);
        if let Some(node) = &item.node_filter {
            shape.filters.push_front_mut(Clause { site, node: node.clone() });
        }
        if let Some(relationship) = &item.relationship {
            let name = relationship.type_name.as_deref();
            let of = self.type_ref(site.file, Kind::Relationship, name, shape.relationship);
            shape = self.with_relationship(shape, of);
            shape.properties = self.slots(site, &relationship.properties, shape.properties);
            shape.attributes = self.slots(site, &relationship.attributes, shape.attributes);
            shape.interfaces = self.interfaces(site, &relationship.interfaces, shape.interfaces);
        }
        shape
    }

    /// The capability of the target node type, if the requirement gives its name.
    pub fn named_capability(
        &self,
        requirement: &RequirementShape<'p>,
    ) -> Option<&CapabilityShape<'p>> {
        let TypeRef::Unknown(name) = requirement.capability else { return None };
        self.of_type(requirement.node)?.capabilities.get(name)
    }

    /// The requirement as it is when its relationship has the type `of`.
    pub fn with_relationship(
        &self,
        shape: RequirementShape<'p>,
        of: TypeRef<'p>,
    ) -> RequirementShape<'p> {
        let base = self.of_type(of);
        RequirementShape {
            relationship: of,
            properties: shape.properties.over(base.map(|base| &base.properties)),
            attributes: shape.attributes.over(base.map(|base| &base.attributes)),
            interfaces: shape.interfaces.over(base.map(|base| &base.interfaces)),
            ..shape
        }
    }

    pub(super) fn interfaces(
        &self,
        site: Site,
        members: &'p Members<Interface>,
        table: Table<'p, InterfaceShape<'p>>,
    ) -> Table<'p, InterfaceShape<'p>> {
        table.refine(members, |item, before| {
            let before = before.cloned().unwrap_or_default();
            let of =
                self.type_ref(site.file, Kind::Interface, item.type_name.as_deref(), before.of);
            let base = self.of_type(of).and_then(|shape| shape.interface.as_deref());
            let inherited = InterfaceShape {
                of,
                inputs: before.inputs.over(base.map(|base| &base.inputs)),
                operations: before.operations.over(base.map(|base| &base.operations)),
                notifications: before.notifications.over(base.map(|base| &base.notifications)),
            };
            self.interface_body(site, item, inherited)
        })
    }

    pub(super) fn interface_body(
        &self,
        site: Site,
        item: &'p Interface,
        inherited: InterfaceShape<'p>,
    ) -> InterfaceShape<'p> {
        let operation = |item: &'p Operation, before: Option<&OperationShape<'p>>| {
            let before = before.cloned().unwrap_or_default();
            let implementation = item.implementation.as_ref().map(|own| &own.node);
            OperationShape {
                inputs: self.slots(site, &item.inputs, before.inputs),
                outputs: self.slots(site, &item.outputs, before.outputs),
                implementation: implementation.or(before.implementation),
            }
        };
        InterfaceShape {
            of: inherited.of,
            inputs: self.slots(site, &item.inputs, inherited.inputs),
            operations: inherited.operations.refine(&item.operations, operation),
            notifications: inherited.notifications.refine(&item.notifications, operation),
        }
    }
}
