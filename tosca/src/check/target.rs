//! Whether the node, capability and relationship that an assignment names can fulfil its requirement.

use super::rules::Rule;
use super::service::Copied;
use super::{Checker, Referent};
use crate::effective::{EffectiveCapability, EffectiveRequirement, Member, TypeRef, ValidTypes};
use crate::model::{Name, RequirementAssignment, Service};
use crate::program::Lookup;
use crate::yaml::Span;
use crate::{Code, Fault, Kind};

/// The node at the far end of a relationship.
#[derive(Clone, Copy)]
pub(super) struct Target {
    pub of: TypeRef,
    /// It has just this type, and not one derived from it.
    pub is_exact: bool,
    pub span: Span,
}

impl<'p> Checker<'p> {
    pub(super) fn target(
        &mut self,
        item: &RequirementAssignment,
        definition: &EffectiveRequirement,
        service: &'p Service,
    ) -> Target {
        let Some(name) = &item.node else {
            return Target { of: definition.node, is_exact: false, span: item.name.span };
        };
        let lookup = self.program.lookup(self.file, Kind::Node, name);
        let is_template = service.nodes.contains_key(&**name)
            || item.index.is_some()
            || lookup == Lookup::Missing;
        let (of, is_exact) = if is_template {
            self.node_template(service, name).map_or((TypeRef::Unknown, false), |(template, of)| {
                item.index.iter().for_each(|index| self.index(index, template));
                (of, !template.is_selected())
            })
        } else {
            let of = lookup.found().map_or(TypeRef::Unknown, TypeRef::Defined);
            self.unresolved(Kind::Node, name, lookup);
            (of, false)
        };
        self.suits(&item.name, name, of, definition.node);
        Target { of, is_exact, span: name.span }
    }

    /// Reports a `given` type that is not the `wanted` one, or derived from it.
    pub(super) fn suits(
        &mut self,
        requirement: &Name,
        name: &Name,
        given: TypeRef,
        wanted: TypeRef,
    ) {
        if !self.types.may_derive(given, wanted) {
            let message = format!(
                "`{requirement}` needs a `{}`, and `{name}` is not one",
                self.types.name(wanted)
            );
            let fault = Fault::new(Code::UnsuitableTarget, name.span, message)
                .label(format!("this is a `{}`", self.types.name(given)));
            self.report(self.tell_apart(fault, given, wanted));
        }
    }

    /// The type of the relationship, and whether a relationship template gives it.
    pub(super) fn relationship_type(
        &mut self,
        item: &RequirementAssignment,
        definition: &EffectiveRequirement,
        service: &'p Service,
    ) -> (TypeRef, bool) {
        let Some(name) = item.relationship.as_ref().and_then(|each| each.type_name.as_ref()) else {
            return (definition.relationship, false);
        };
        let found = match (
            self.program.lookup(self.file, Kind::Relationship, name),
            service.relationships.get(&**name),
        ) {
            (Lookup::Found(id), _) => (TypeRef::Defined(id), false),
            (_, Some(template)) => {
                self.refers(
                    name.span,
                    Referent::Template { kind: Kind::Relationship, span: template.name.span },
                );
                let template = Copied::new(template, &service.relationships);
                (self.template_type(Kind::Relationship, template), true)
            }
            (lookup, None) => {
                self.unresolved(Kind::Relationship, name, lookup);
                (TypeRef::Unknown, false)
            }
        };
        self.under(Rule::ValidEnds, |it| {
            it.suits(&item.name, name, found.0, definition.relationship)
        });
        found
    }

    /// The capabilities of the target that can fulfil the requirement, as far as they are known.
    pub(super) fn fitting_capabilities(
        &mut self,
        item: &RequirementAssignment,
        definition: &EffectiveRequirement,
        (source, relationship, target): (TypeRef, TypeRef, Target),
    ) -> Vec<&'p Member<EffectiveCapability>> {
        let faults = self.log.faults.len();
        let mut capabilities = self.target_capabilities(item, definition, target);
        if self.log.faults.len() == faults {
            self.under(Rule::ValidEnds, |checker| {
                checker.valid_ends(source, relationship, target, &mut capabilities)
            });
        }
        capabilities
    }

    /// An assignment must single out one capability of its target (8.5).
    pub(super) fn one_capability(
        &mut self,
        item: &RequirementAssignment,
        wanted: TypeRef,
        target: Target,
        capabilities: &[&Member<EffectiveCapability>],
    ) {
        let known = capabilities.iter().filter(|each| !self.types.is_uncertain(each.of));
        let names: Vec<&str> = known.map(|each| each.name.as_str()).take(8).collect();
        if names.len() > 1 && item.node.is_some() && wanted.id().is_some() {
            let message = format!(
                "more than one capability of `{}` can fulfil `{}`",
                self.types.name(target.of),
                item.name
            );
            let help = format!("choose one with `capability`: {}", names.join(", "));
            let fault = Fault::new(Code::AmbiguousTarget, target.span, message);
            self.breaks(Rule::OneCapability, fault.help(help));
        }
    }

    /// Those that have the name or the type which the definition and the assignment ask for.
    fn target_capabilities(
        &mut self,
        item: &RequirementAssignment,
        definition: &EffectiveRequirement,
        target: Target,
    ) -> Vec<&'p Member<EffectiveCapability>> {
        let types = self.types;
        let by_name = |name: &str| types.of_type(target.of)?.capabilities.get(name);
        let mut wanted = self.types.wanted_capability(definition);
        if let Some(name) = &item.capability {
            // With no node named, the processor may choose one of a derived type.
            let chosen = target.of.id().filter(|_| item.node.is_none());
            let subtypes = chosen.map_or(&[][..], |id| types.program.subtree(id)).iter();
            let mut offered = subtypes
                .take_while(|_| self.spend(1, name.span).is_some())
                .filter_map(|id| Some((*id, types.of(*id).capabilities.get(name)?)));
            let offered = offered.find(|(_, each)| types.may_derive(each.of, wanted));
            if offered.is_some_and(|(id, _)| Some(id) != chosen) {
                types.program.file(self.file).note_leaning();
            }
            let named = offered.map(|(_, each)| each).or_else(|| by_name(name));
            let given = named.map_or_else(
                || types.type_ref(self.file, Kind::Capability, Some(name), wanted),
                |each| each.of,
            );
            named.into_iter().for_each(|named| self.refers_to_member(name, named));
            if named.is_none() && given.id().is_none() && target.of != TypeRef::Absent {
                self.capability_name(name, target.of);
            }
            self.under(Rule::ValidEnds, |it| it.suits(&item.name, name, given, wanted));
            if named.is_some() || !types.may_derive(given, wanted) {
                return Vec::from_iter(named);
            }
            wanted = given;
        }
        if let Some(name) = definition.target_capability() {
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
                types.name(target.of),
                types.name(wanted)
            );
            let fault =
                Fault::new(code, target.span, message).label(format!("`{}` needs one", item.name));
            let all = self.offered(target.of, TypeRef::Absent, target.span).unwrap_or_default();
            let namesake =
                all.iter().map(|each| each.of).find(|of| types.name(*of) == types.name(wanted));
            self.report(self.tell_apart(fault, wanted, namesake.unwrap_or_default()));
        }
        offered.unwrap_or_default()
    }

    /// Keeps the `capabilities` that the lists of valid types admit, and reports if none is left.
    fn valid_ends(
        &mut self,
        source: TypeRef,
        relationship: TypeRef,
        target: Target,
        capabilities: &mut Vec<&'p Member<EffectiveCapability>>,
    ) {
        let (types, program) = (self.types, self.program);
        let refusal = |holder, allowed: Option<&'p ValidTypes>, used: TypeRef| {
            allowed
                .filter(|allowed| used.id().is_some_and(|id| !allowed.admits(program, id)))
                .map(|allowed| (holder, allowed, used))
        };
        let link = types.of_type(relationship);
        let mut last_refusal = None;
        capabilities.retain(|capability| {
            let of = capability.of;
            let refused =
                refusal(relationship, link.and_then(|link| link.capability_types.as_deref()), of)
                    .or_else(|| refusal(of, capability.source_types.as_deref(), source))
                    .or_else(|| {
                        refusal(of, capability.relationship_types.as_deref(), relationship)
                    });
            last_refusal = refused.or(last_refusal);
            refused.is_none()
        });
        let refused =
            refusal(relationship, link.and_then(|link| link.source_types.as_deref()), source)
                .or_else(|| refusal(relationship, link?.target_types.as_deref(), target.of))
                .or(last_refusal.filter(|_| capabilities.is_empty()));
        if let Some((holder, allowed, used)) = refused {
            let code =
                if target.is_exact { Code::UnsuitableTarget } else { Code::UnmatchedRequirement };
            self.not_admitted(code, target.span, holder, allowed, used);
        }
    }
}
