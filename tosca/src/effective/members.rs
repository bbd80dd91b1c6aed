//! Effective capabilities, requirements and interfaces.

use std::sync::Arc;

use rpds::ListSync;

use super::typing::refined_over;
use super::{
    Member, Properties, Refinable, Source, Sourced, SourcedExpr, Table, TypeRef, Types, ValidTypes,
};
use crate::Kind;
use crate::model::{
    Artifact, Capability, Implementation, Interface, Members, Name, Operation, Requirement,
};

#[derive(Clone, Default)]
pub struct EffectiveCapability {
    pub of: TypeRef,
    pub type_name: Option<Sourced<Name>>,
    pub properties: Properties,
    pub attributes: Properties,
    /// The definition's own lists, which take the place of its type's.
    own_source_types: Option<Arc<ValidTypes>>,
    own_relationship_types: Option<Arc<ValidTypes>>,
    pub source_types: Option<Arc<ValidTypes>>,
    pub relationship_types: Option<Arc<ValidTypes>>,
}

#[derive(Clone, Default)]
pub struct EffectiveRequirement {
    /// `Unknown` also where it is the name of a capability of the target.
    pub capability: TypeRef,
    pub capability_name: Option<Arc<Sourced<Name>>>,
    pub node: TypeRef,
    pub node_name: Option<Arc<Sourced<Name>>>,
    pub relationship: TypeRef,
    pub relationship_name: Option<Arc<Sourced<Name>>>,
    /// The relationship's members.
    pub properties: Properties,
    pub attributes: Properties,
    pub interfaces: Table<EffectiveInterface>,
    pub filters: ListSync<SourcedExpr>,
    /// The least and the most; no most is `UNBOUNDED`.
    pub count: (u64, Option<u64>),
    /// Whether a definition gives the range.
    pub has_count: bool,
}

#[derive(Clone, Default)]
pub struct EffectiveInterface {
    pub of: TypeRef,
    pub type_name: Option<Sourced<Name>>,
    pub inputs: Properties,
    pub operations: Table<EffectiveOperation>,
    pub notifications: Table<EffectiveOperation>,
}

#[derive(Clone, Default)]
pub struct EffectiveOperation {
    pub inputs: Properties,
    pub outputs: Properties,
    pub implementation: Option<Arc<Sourced<Implementation>>>,
}

impl Refinable for EffectiveCapability {
    fn wants_value(&self) -> bool {
        self.properties.wanting().next().is_some()
    }
}

impl Refinable for EffectiveRequirement {}
impl Refinable for Artifact {}
impl Refinable for () {}

impl Refinable for EffectiveInterface {
    fn to_refine(&self) -> Self {
        Self::default().rebased(None, self)
    }

    fn rebased(&self, old: Option<&Self>, new: &Self) -> Self {
        let is_retyped = self.of != old.map_or(TypeRef::Absent, |old| old.of);
        let typed = if is_retyped { self } else { new };
        Self {
            of: typed.of,
            type_name: typed.type_name.clone(),
            inputs: self.inputs.over(Some(&new.inputs)),
            operations: self.operations.over(Some(&new.operations)),
            notifications: self.notifications.over(Some(&new.notifications)),
        }
    }
}

impl Refinable for EffectiveOperation {
    fn to_refine(&self) -> Self {
        Self::default().rebased(None, self)
    }

    fn rebased(&self, old: Option<&Self>, new: &Self) -> Self {
        Self {
            inputs: self.inputs.over(Some(&new.inputs)),
            outputs: self.outputs.over(Some(&new.outputs)),
            implementation: refined_over((self, old, new), |each| &each.implementation),
        }
    }
}

impl EffectiveRequirement {
    pub fn count_text(&self) -> String {
        let most = self.count.1.map_or_else(|| "UNBOUNDED".to_owned(), |most| most.to_string());
        format!("[{}, {most}]", self.count.0)
    }

    /// Whether every count that this allows is allowed by `outer`.
    pub fn counts_within(&self, outer: &Self) -> bool {
        self.count.0 >= outer.count.0
            && self.count.1.unwrap_or(u64::MAX) <= outer.count.1.unwrap_or(u64::MAX)
    }

    /// The name that it gives for `capability`, if that is no type's.
    pub fn target_capability(&self) -> Option<&str> {
        let name = self.capability_name.as_ref().filter(|_| self.capability == TypeRef::Unknown)?;
        Some(&name.value)
    }
}

impl EffectiveInterface {
    pub(super) fn open(self, is_open: bool) -> Self {
        Self {
            inputs: self.inputs.open(is_open),
            operations: self.operations.open(is_open),
            notifications: self.notifications.open(is_open),
            ..self
        }
    }
}

impl<'p> Types<'p> {
    pub(super) fn capabilities(
        self,
        source: Source,
        members: &Members<Capability>,
        table: Table<EffectiveCapability>,
    ) -> Table<EffectiveCapability> {
        table.refine(source, members, |item, before| {
            let before = before.cloned().unwrap_or_default();
            let of =
                self.type_ref(source.file, Kind::Capability, item.type_name.as_deref(), before.of);
            let base = self.of_type(of);
            let properties = before.properties.over(base.map(|base| &base.properties));
            let attributes = before.attributes.over(base.map(|base| &base.attributes));
            let sources = self.valid_types(source, &item.valid_source_node_types, &[Kind::Node]);
            let sources = sources.or(before.own_source_types);
            let relationships =
                self.valid_types(source, &item.valid_relationship_types, &[Kind::Relationship]);
            let relationships = relationships.or(before.own_relationship_types);
            EffectiveCapability {
                of,
                type_name: item.type_name.as_ref().map(|name| source.of(name)).or(before.type_name),
                properties: self.properties(source, &item.properties, properties),
                attributes: self.properties(source, &item.attributes, attributes),
                source_types: sources.clone().or_else(|| base?.source_types.clone()),
                relationship_types: relationships
                    .clone()
                    .or_else(|| base?.relationship_types.clone()),
                own_source_types: sources,
                own_relationship_types: relationships,
            }
        })
    }

    pub(super) fn requirements(
        self,
        source: Source,
        members: &Members<Requirement>,
        table: Table<EffectiveRequirement>,
    ) -> Table<EffectiveRequirement> {
        let named =
            |kind, name: &Option<Name>, of: TypeRef, written: Option<Arc<Sourced<Name>>>| {
                let own = name.as_ref().map(|name| Arc::new(source.of(name)));
                (self.type_ref(source.file, kind, name.as_deref(), of), own.or(written))
            };
        table.refine(source, members, |item, before| {
            let first =
                || EffectiveRequirement { count: item.implied_count(), ..Default::default() };
            let mut now = before.cloned().unwrap_or_else(first);
            now.count = item.count_range.unwrap_or(now.count);
            now.has_count |= item.count_range.is_some();
            (now.capability, now.capability_name) =
                named(Kind::Capability, &item.capability, now.capability, now.capability_name);
            (now.node, now.node_name) = named(Kind::Node, &item.node_type, now.node, now.node_name);
            if let Some(filter) = item.node_filter.as_deref() {
                now.filters.push_front_mut(Arc::new(source.of(filter)));
            }
            if let Some(own) = &item.relationship {
                (now.relationship, now.relationship_name) = named(
                    Kind::Relationship,
                    &own.type_name,
                    now.relationship,
                    now.relationship_name,
                );
                now = self.with_relationship(&now, now.relationship);
                now.properties = self.properties(source, &own.properties, now.properties);
                now.attributes = self.properties(source, &own.attributes, now.attributes);
                now.interfaces = self.interfaces(source, &own.interfaces, now.interfaces);
            }
            now
        })
    }

    /// The capability of the target node type, if the requirement gives its name.
    pub fn named_capability(
        self,
        requirement: &EffectiveRequirement,
    ) -> Option<&'p Member<EffectiveCapability>> {
        let name = requirement.target_capability()?;
        self.of_type(requirement.node)?.capabilities.get(name)
    }

    /// The type of the capability, also where the requirement gives its name.
    pub fn wanted_capability(self, requirement: &EffectiveRequirement) -> TypeRef {
        self.named_capability(requirement).map_or(requirement.capability, |named| named.of)
    }

    /// The requirement as it is when its relationship has the type `of`.
    pub fn with_relationship(
        self,
        requirement: &EffectiveRequirement,
        of: TypeRef,
    ) -> EffectiveRequirement {
        let base = self.of_type(of);
        EffectiveRequirement {
            relationship: of,
            properties: requirement.properties.over(base.map(|base| &base.properties)),
            attributes: requirement.attributes.over(base.map(|base| &base.attributes)),
            interfaces: requirement.interfaces.over(base.map(|base| &base.interfaces)),
            ..requirement.clone()
        }
    }

    pub fn interfaces(
        self,
        source: Source,
        members: &Members<Interface>,
        table: Table<EffectiveInterface>,
    ) -> Table<EffectiveInterface> {
        table.refine(source, members, |item, before| {
            let before = before.cloned().unwrap_or_default();
            let of =
                self.type_ref(source.file, Kind::Interface, item.type_name.as_deref(), before.of);
            let base = self.of_type(of).and_then(|of| of.interface.as_deref());
            let inherited = EffectiveInterface {
                of,
                type_name: item.type_name.as_ref().map(|name| source.of(name)).or(before.type_name),
                inputs: before.inputs.over_bottom(base.map(|base| &base.inputs)),
                operations: before.operations.over_bottom(base.map(|base| &base.operations)),
                notifications: before
                    .notifications
                    .over_bottom(base.map(|base| &base.notifications)),
            };
            self.interface_body(source, item, inherited)
        })
    }

    pub(super) fn interface_body(
        self,
        source: Source,
        item: &Interface,
        inherited: EffectiveInterface,
    ) -> EffectiveInterface {
        let operation = |item: &Operation, before: Option<&EffectiveOperation>| {
            let before = before.cloned().unwrap_or_default();
            let implementation = item.implementation.as_ref().map(|own| Arc::new(source.of(own)));
            EffectiveOperation {
                inputs: self.properties(source, &item.inputs, before.inputs),
                outputs: self.properties(source, &item.outputs, before.outputs),
                implementation: implementation.or(before.implementation),
            }
        };
        EffectiveInterface {
            inputs: self.properties(source, &item.inputs, inherited.inputs),
            operations: inherited.operations.refine(source, &item.operations, operation),
            notifications: inherited.notifications.refine(source, &item.notifications, operation),
            ..inherited
        }
    }
}
