//! The nodes and relationships that a path can start from.

use super::Converter;
use crate::Kind;
use crate::effective::{EffectiveRequirement, TypeRef};
use crate::model::{Members, RequirementAssignment, Template};

#[derive(Clone, Copy, Default)]
pub(super) struct NodeEntity<'p> {
    pub of: TypeRef,
    pub template: Option<&'p Template>,
}

/// What `SELF` stands for.
#[derive(Clone, Copy)]
pub(super) enum Entity<'p> {
    Unknown,
    Node(NodeEntity<'p>),
    Relationship {
        of: TypeRef,
        source: NodeEntity<'p>,
        target: NodeEntity<'p>,
        capability: TypeRef,
    },
}

impl NodeEntity<'_> {
    pub fn of_type(of: TypeRef) -> Self {
        Self { of, template: None }
    }
}

impl Entity<'_> {
    pub fn relationship_of_type(of: TypeRef) -> Self {
        let unknown = NodeEntity::default();
        Self::Relationship { of, source: unknown, target: unknown, capability: TypeRef::Absent }
    }
}

impl<'p> Converter<'p, '_> {
    /// The type of a template, which it may have from the one that it copies.
    pub(super) fn template_type(
        &self,
        kind: Kind,
        own: &Template,
        all: &Members<Template>,
    ) -> TypeRef {
        let copies = std::iter::successors(Some(own), |each| all.get(&**each.copy.as_ref()?));
        let name = copies.take(16).find_map(|each| each.type_name.as_deref());
        self.types.type_ref(self.file, kind, name, TypeRef::Unknown)
    }

    pub(super) fn node_template(&self, name: &str) -> Option<NodeEntity<'p>> {
        let all = &self.service?.nodes;
        let template = all.get(name)?;
        Some(NodeEntity {
            of: self.template_type(Kind::Node, template, all),
            template: Some(template),
        })
    }

    pub(super) fn relationship_template(&self, name: &str) -> Option<TypeRef> {
        let all = &self.service?.relationships;
        Some(self.template_type(Kind::Relationship, all.get(name)?, all))
    }

    /// The relationship that fulfils a requirement of `source`.
    pub(super) fn relationship_entity(
        &self,
        source: NodeEntity<'p>,
        definition: &EffectiveRequirement,
        assignment: Option<&RequirementAssignment>,
    ) -> Entity<'p> {
        let named = |kind, name, of| self.types.type_ref(self.file, kind, name, of);
        let node = assignment.and_then(|it| it.node.as_deref());
        let target = node.and_then(|name| self.node_template(name));
        let target =
            target.unwrap_or(NodeEntity::of_type(named(Kind::Node, node, definition.node)));
        let relationship = assignment.and_then(|it| it.relationship.as_ref()?.type_name.as_deref());
        let of = relationship.and_then(|name| self.relationship_template(name));
        let of = of.unwrap_or(named(Kind::Relationship, relationship, definition.relationship));
        Entity::Relationship {
            of,
            source,
            target,
            capability: self.types.wanted_capability(definition),
        }
    }
}
