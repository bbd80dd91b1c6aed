//! Whether the node, capability and relationship that an assignment names can fulfil its requirement.

use super::Checker;
use super::service::Copied;
use crate::model::{Name, RequirementAssignment, Service};
use crate::program::Lookup;
use crate::shape::{Allowed, CapabilityShape, RequirementShape, TypeRef};
use crate::yaml::Span;
use crate::{Code, Fault, Kind};

/// The node at the far end of a relationship.
#[derive(Clone, Copy)]
pub(super) struct Target<'p> {
    pub of: TypeRef<'p>,
    /// It has just this type, and not one derived from it.
    is_exact: bool,
    span: Span,
}

impl<'a, 'p> Checker<'a, 'p> {
    pub(super) fn target(
        &mut self,
        item: &'p RequirementAssignment,
        definition: &RequirementShape<'p>,
        service: &'p Service,
    ) -> Target<'p> {
        let Some(name) = &item.node else {
            return Target { of: definition.node, is_exact: false, span: item.name.span };
        };
        let lookup = self.program.lookup(self.file, Kind::Node, name);
        let is_template = service.nodes.contains_key(&**name)
            || item.index.is_some()
            || lookup == Lookup::Missing;
        let (of, is_exact) = if is_template {
            self.node_template(service, name)
                .map_or((TypeRef::Unknown(name), false), |(template, of)| {
                    (of, !template.is_selected())
                })
        } else {
            let of = lookup.found().map_or(TypeRef::Unknown(name), TypeRef::Defined);
            self.unresolved(Kind::Node, name, lookup);
            (of, false)
        };
        self.suits(&item.name, name, of, definition.node);
        Target { of, is_exact, span: name.span }
    }

    /// Reports a `given` type that is not the `wanted` one, or derived from it.
    fn suits(&mut self, requirement: &Name, name: &Name, given: TypeRef<'p>, wanted: TypeRef<'p>) {
        if !self.shapes.may_derive(given, wanted) {
            let message = format!(
                "`{requirement}` needs a `{}`, and `{name}` is not one",
                self.shapes.name(wanted)
            );
            let fault = Fault::new(Code::UnsuitableTarget, name.span, message)
                .label(format!("this is a `{}`", self.shapes.name(given)));
            self.report(self.tell_apart(fault, given, wanted));
        }
    }

    /// The type of the relationship, and whether a relationship template gives it.
    pub(super) fn relationship_type(
        &mut self,
        item: &'p RequirementAssignment,
        definition: &RequirementShape<'p>,
        service: &'p Service,
    ) -> (TypeRef<'p>, bool) {
        let Some(name) = item.relationship.as_ref().and_then(|each| each.type_name.as_ref()) else {
            return (definition.relationship, false);
        };
        let found = match (
            self.program.lookup(self.file, Kind::Relationship, name),
            service.relationships.get(&**name),
        ) {
            (Lookup::Found(id), _) => (TypeRef::Defined(id), false),
            (_, Some(template)) => (
                self.template_type(
                    Kind::Relationship,
                    Copied::new(template, &service.relationships),
                ),
                true,
            ),
            (lookup, None) => {
                self.unresolved(Kind::Relationship, name, lookup);
                (TypeRef::Unknown(name), false)
            }
        };
        self.suits(&item.name, name, found.0, definition.relationship);
        found
    }

    /// The capabilities of the target that can fulfil the requirement, as far as they are known.
    pub(super) fn target_capabilities(
        &mut self,
        item: &'p RequirementAssignment,
        definition: &RequirementShape<'p>,
        target: Target<'p>,
    ) -> Vec<&'a CapabilityShape<'p>> {
        let shapes = self.shapes;
        let by_name = |name: &str| shapes.of_type(target.of)?.capabilities.get(name);
        let mut wanted = self.wanted_capability(definition);
        if let Some(name) = &item.capability {
            let named = by_name(name);
            let given = named.map_or_else(
                || shapes.type_ref(self.file, Kind::Capability, Some(name), wanted),
                |each| each.of,
            );
            if named.is_none() && given.id().is_none() && target.of != TypeRef::Absent {
                self.capability_name(name, target.of);
            }
            self.suits(&item.name, name, given, wanted);
            if named.is_some() || !shapes.may_derive(given, wanted) {
                return Vec::from_iter(named);
            }
            wanted = given;
        }
        if let TypeRef::Unknown(name) = definition.capability {
            return Vec::from_iter(by_name(name));
        }
        let offered = self.offered(target.of, wanted, target.span);
        if offered.as_ref().is_some_and(Vec::is_empty)
            && item.node.is_some()
            && wanted.id().is_some()
        {
            let code =
                if target.is_exact { Code::UnsuitableTarget } else { Code::UnmatchedRequirement };
            let message = format!(
                "`{}` has no capability of type `{}`",
                shapes.name(target.of),
                shapes.name(wanted)
            );
            let fault =
                Fault::new(code, target.span, message).label(format!("`{}` needs one", item.name));
            let all = self.offered(target.of, TypeRef::Absent, target.span).unwrap_or_default();
            let namesake =
                all.iter().map(|each| each.of).find(|of| shapes.name(*of) == shapes.name(wanted));
            self.report(self.tell_apart(fault, wanted, namesake.unwrap_or_default()));
        }
        offered.unwrap_or_default()
    }

    /// The lists of valid types, on the relationship type and on the capability.
    pub(super) fn valid_ends(
        &mut self,
        source: TypeRef<'p>,
        relationship: TypeRef<'p>,
        target: Target<'p>,
        capabilities: &[&'a CapabilityShape<'p>],
    ) {
        let (shapes, program) = (self.shapes, self.program);
        let refusal = |holder, allowed: Option<&'a Allowed<'p>>, used: TypeRef<'p>| {
            allowed
                .filter(|allowed| used.id().is_some_and(|id| !allowed.admits(program, id)))
                .map(|allowed| (holder, allowed, used))
        };
        let link = shapes.of_type(relationship);
        let by_capability = |capability: &&'a CapabilityShape<'p>| {
            let of = shapes.of_type(capability.of);
            let relationships =
                capability.relationship_types.as_ref().or_else(|| of?.relationship_types.as_ref());
            refusal(
                relationship,
                link.and_then(|link| link.capability_types.as_ref()),
                capability.of,
            )
            .or_else(|| {
                refusal(
                    capability.of,
                    capability.source_types.as_ref().or_else(|| of?.source_types.as_ref()),
                    source,
                )
            })
            .or_else(|| refusal(capability.of, relationships, relationship))
        };
        let refused =
            refusal(relationship, link.and_then(|link| link.source_types.as_ref()), source)
                .or_else(|| refusal(relationship, link?.target_types.as_ref(), target.of))
                .or_else(|| {
                    capabilities.iter().map(by_capability).collect::<Option<Vec<_>>>()?.pop()
                });
        if let Some((holder, allowed, used)) = refused {
            let code =
                if target.is_exact { Code::UnsuitableTarget } else { Code::UnmatchedRequirement };
            self.not_admitted(code, target.span, holder, allowed, used);
        }
    }
}
