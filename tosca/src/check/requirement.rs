//! Requirement definitions and refinements.

use super::path::Entity;
use super::property::Group;
use super::rules::Rule;
use super::{Checker, Scope};
use crate::effective::{EffectiveCapability, EffectiveRequirement, Member, TypeRef, ValidTypes};
use crate::model::{Name, Requirement};
use crate::program::Lookup;
use crate::yaml::Span;
use crate::{Code, DefId, Fault, Kind};

impl<'p> Checker<'p> {
    pub(super) fn requirement(&mut self, owner: DefId, item: &'p Requirement) {
        let table = &self.types.of(owner).requirements;
        self.declares(&item.name, table);
        let Some(now) = table.get(&item.name) else { return };
        let before = now.refined();
        let faults = self.log.faults.len();
        match before {
            Some(before) => {
                self.under(Rule::Narrowing, |it| it.requirement_refinement(item, now, before))
            }
            None if table.is_open() => {}
            None => self.new_requirement(item),
        }
        self.requirement_names(item, now);
        if self.log.faults.len() == faults {
            self.satisfiable(owner, item, now);
        }
        let source = Entity::of_type(self.types, TypeRef::Defined(owner));
        let scope =
            &Scope::default().with_self(Some(Entity::relationship(self.types, now, source)));
        if let Some(relationship) = &item.relationship {
            let of = self.types.name(now.relationship);
            self.properties(
                Group::Refinements(of, "property"),
                &relationship.properties,
                &now.properties,
                scope,
            );
            self.properties(
                Group::Refinements(of, "attribute"),
                &relationship.attributes,
                &now.attributes,
                scope,
            );
            self.interfaces(Some(of), &relationship.interfaces, &now.interfaces, scope);
        }
        item.node_filter.iter().for_each(|filter| self.condition(filter, scope));
    }

    fn requirement_names(&mut self, item: &Requirement, now: &EffectiveRequirement) {
        let is_gone = |kind, name: &&Name| {
            name.contains(':')
                && matches!(
                    self.program.lookup(self.file, kind, name),
                    Lookup::Missing | Lookup::UnknownNamespace(_)
                )
        };
        let node = item.node_type.as_ref().filter(|name| is_gone(Kind::Node, name));
        // Published profiles keep requirements on types that an imported profile has dropped.
        if let Some((node, capability)) =
            node.zip(item.capability.as_ref().filter(|name| is_gone(Kind::Capability, name)))
        {
            let message = format!(
                "no import has the node type `{node}` or the capability type `{capability}`"
            );
            let fault = Fault::new(Code::DanglingRequirement, node.span, message)
                .label(format!("`{}` is taken to accept any target", item.name))
                .help("name types that exist, or remove the requirement");
            return self.report(fault);
        }
        // In 1.x it is a reference like any other.
        if let (Some(name), TypeRef::Unknown, false) = (&item.node_type, now.node, self.is_older())
        {
            self.unresolved(Kind::Node, name, self.program.lookup(self.file, Kind::Node, name));
        }
        if let (Some(name), TypeRef::Unknown) = (&item.capability, now.capability) {
            self.under_if(self.is_winery, Rule::DefinedCapabilities, |it| {
                it.capability_name(name, now.node)
            });
        }
    }

    fn new_requirement(&mut self, item: &Requirement) {
        let errors = self.log.errors;
        self.needs_key(&item.name, &item.node, "requirement", "capability");
        match item.node.get("relationship") {
            Some(relationship)
                if relationship.is_map() && crate::read::lacks(relationship, "type") =>
            {
                self.breaks(
                    Rule::TypedMembers,
                    Fault::new(Code::MissingKey, relationship.span, "a relationship needs `type`"),
                );
            }
            None if item.node.is_map() && self.log.errors == errors => {
                let fault = Fault::new(
                    Code::LooseDefinition,
                    item.name.span,
                    format!("the requirement `{}` has no `relationship`", item.name),
                );
                self.breaks(
                    Rule::FullDefinitions,
                    fault.help("name the type of the relationship that fulfils it"),
                );
            }
            _ => {}
        }
    }

    fn requirement_refinement(
        &mut self,
        item: &Requirement,
        now: &EffectiveRequirement,
        before: &EffectiveRequirement,
    ) {
        self.refines_type(
            item.capability.as_ref(),
            self.types.wanted_capability(now),
            self.types.wanted_capability(before),
        );
        self.refines_type(item.node_type.as_ref(), now.node, before.node);
        let relationship = item.relationship.as_ref().and_then(|each| each.type_name.as_ref());
        self.refines_type(relationship, now.relationship, before.relationship);
        if let Some(own) =
            item.relationship.as_ref().filter(|_| now.relationship != before.relationship)
        {
            self.retyped_values(relationship, &own.properties, &now.properties, &before.properties);
        }
        if !now.counts_within(before) {
            let span = item.node.get("count_range").map_or(item.name.span, |node| node.span);
            let message = format!(
                "{} is not within the inherited count {}",
                now.count_text(),
                before.count_text()
            );
            self.report(
                Fault::new(Code::InvalidRefinement, span, message)
                    .help("a refinement may only narrow the range"),
            );
        }
    }

    /// Checks a `name` that is no capability type, and so must be a capability of `target`.
    pub(super) fn capability_name(&mut self, name: &Name, target: TypeRef) {
        let lookup = self.program.lookup(self.file, Kind::Capability, name);
        let capabilities = self.types.of_type(target).map(|effective| &effective.capabilities);
        if let Some(capability) = capabilities.and_then(|table| table.get(name)) {
            return self.refers_to_member(name, capability);
        }
        if target == TypeRef::Unknown || capabilities.is_some_and(|table| table.is_open()) {
            return;
        }
        let trial = self.trial(|checker| checker.unresolved(Kind::Capability, name, lookup));
        for (_, mut fault) in trial.faults {
            if let Some(capabilities) = capabilities {
                let note =
                    format!("nor has `{}` a capability of that name", self.types.name(target));
                fault = fault.note(note).suggest(self.suggestion(name, capabilities.names()));
            }
            self.report(fault);
        }
    }

    /// The capabilities of `node` whose type is, or derives from, `wanted`. `None` if they cannot be known.
    pub(super) fn offered(
        &mut self,
        node: TypeRef,
        wanted: TypeRef,
        at: Span,
    ) -> Option<Vec<&'p Member<EffectiveCapability>>> {
        let types = self.types;
        let table = &types
            .of_type(node)
            .filter(|effective| !effective.capabilities.is_open())?
            .capabilities;
        self.spend(1, at)?;
        let all = table.members();
        self.spend(4 * all.len(), at)?;
        Some(all.into_iter().filter(|capability| types.may_derive(capability.of, wanted)).collect())
    }

    /// Warns of a requirement that the types in sight cannot fulfil. A derived type still might.
    fn satisfiable(&mut self, owner: DefId, item: &Requirement, now: &EffectiveRequirement) {
        if item.capability.is_none()
            && item.node_type.is_none()
            && item.relationship.as_ref().is_none_or(|each| each.type_name.is_none())
        {
            return;
        }
        let (types, capability, at) =
            (self.types, self.types.wanted_capability(now), item.name.span);
        if self.offered(now.node, capability, at).is_some_and(|offered| offered.is_empty()) {
            let message = format!(
                "`{}` has no capability of type `{}`",
                types.name(now.node),
                types.name(capability)
            );
            let fault = Fault::new(
                Code::UnmatchedRequirement,
                item.node_type.as_ref().map_or(at, |name| name.span),
                message,
            );
            return self.report(
                fault.label("only a derived type that adds one can fulfil the requirement"),
            );
        }
        let (relationship, offer) = (types.of_type(now.relationship), types.of_type(capability));
        let lists: [(TypeRef, Option<&ValidTypes>, TypeRef); 5] = [
            (
                now.relationship,
                relationship.and_then(|each| each.capability_types.as_deref()),
                capability,
            ),
            (
                now.relationship,
                relationship.and_then(|each| each.target_types.as_deref()),
                now.node,
            ),
            (
                now.relationship,
                relationship.and_then(|each| each.source_types.as_deref()),
                TypeRef::Defined(owner),
            ),
            (
                capability,
                offer.and_then(|each| each.relationship_types.as_deref()),
                now.relationship,
            ),
            (
                capability,
                offer.and_then(|each| each.source_types.as_deref()),
                TypeRef::Defined(owner),
            ),
        ];
        for (holder, allowed, used) in lists {
            let Some((allowed, id)) = allowed.zip(used.id()) else { continue };
            if !allowed.admits(self.program, id) && !allowed.has_subtype_of(self.program, id) {
                return self.not_admitted(Code::UnmatchedRequirement, at, holder, allowed, used);
            }
        }
    }

    pub(super) fn not_admitted(
        &mut self,
        code: Code,
        at: Span,
        holder: TypeRef,
        allowed: &ValidTypes,
        used: TypeRef,
    ) {
        let message =
            format!("`{}` does not accept `{}`", self.types.name(holder), self.types.name(used));
        let fault = Fault::new(code, at, message)
            .help(format!("it accepts these, and types derived from them: {}", allowed.listing()));
        let namesake = allowed
            .types
            .iter()
            .take(20)
            .flatten()
            .find(|id| *self.program.definition(**id).name == *self.types.name(used));
        let fault = self.tell_apart(
            fault,
            used,
            namesake.map_or(TypeRef::Absent, |id| TypeRef::Defined(*id)),
        );
        self.report(fault);
    }
}
