//! Requirement assignments: their counts, and the values in them.

use indexmap::IndexMap;

use super::assignment::assigned;
use super::classes::Classes;
use super::path::Entity;
use super::rules::Rule;
use super::service::Copied;
use super::{Checker, Scope};
use crate::effective::{EffectiveCapability, EffectiveRequirement, Properties, TypeRef, Typing};
use crate::model::{RequirementAssignment, Service, Template};
use crate::{Code, Fault};

impl<'p> Checker<'p> {
    pub(super) fn requirement_assignments(
        &mut self,
        node: Copied,
        of: TypeRef,
        service: &'p Service,
        scope: &Scope<'p>,
    ) {
        let Some(effective) = self.types.of_type(of) else { return };
        let mut by_name: IndexMap<&str, Vec<&RequirementAssignment>> = IndexMap::new();
        for item in &node.own.requirements {
            let owner = (self.types.name(of), "requirement");
            if let Some(definition) =
                self.member(Code::UnknownMember, owner, &effective.requirements, &item.name)
            {
                self.requirement_assignment(item, definition, of, service, scope);
                by_name.entry(&item.name).or_default().push(item);
            } else {
                self.any_target(item, service);
            }
        }
        if node.is_complete() {
            self.unassigned_presets(node.own, &effective.requirements, scope);
        }
        for (name, items) in by_name.iter().filter(|_| !node.is_selected()) {
            effective
                .requirements
                .get(name)
                .into_iter()
                .for_each(|definition| self.requirement_count(items, definition));
        }
    }

    fn requirement_count(
        &mut self,
        items: &[&RequirementAssignment],
        definition: &EffectiveRequirement,
    ) {
        // `None` for one that a function gives.
        let count = |item: &&RequirementAssignment| {
            item.count.as_ref().map_or(Some(1), |count| u64::try_from(count.as_integer()?).ok())
        };
        let total = items.iter().filter_map(count).fold(0, u64::saturating_add);
        let certain = items
            .iter()
            .filter(|item| !item.is_optional)
            .try_fold(0, |sum: u64, item| Some(sum.saturating_add(count(item)?)));
        let (name, (least, most)) = (&items[items.len() - 1].name, definition.count);
        let message = match certain {
            _ if most.is_some_and(|most| total > most) => {
                format!("`{name}` is assigned {total} times, which is too many")
            }
            Some(certain) if certain < least && certain == total => {
                format!("`{name}` is assigned {certain} of the {least} times that it must be")
            }
            Some(certain) if certain < least => format!(
                "`{name}` needs {least} assignments that are not optional, and has {certain}"
            ),
            _ => return,
        };
        let key = if self.is_older() { "`occurrences` are" } else { "`count_range` is" };
        let fault = Fault::new(Code::WrongCount, name.span, message)
            .label(format!("its {key} {}", definition.count_text()));
        let is_implied = !definition.has_count || total < least;
        self.under_if(is_implied, Rule::ImpliedCounts, |checker| checker.report(fault));
    }

    fn requirement_assignment(
        &mut self,
        item: &RequirementAssignment,
        definition: &EffectiveRequirement,
        source: TypeRef,
        service: &'p Service,
        scope: &Scope<'p>,
    ) {
        self.expects_target(item, definition, source, service);
        let errors = self.log.errors;
        let target = self.target(item, definition, service);
        let (relationship, is_template) = self.relationship_type(item, definition, service);
        let capabilities = if self.log.errors == errors {
            self.fitting_capabilities(item, definition, (source, relationship, target))
        } else {
            Vec::new()
        };
        self.one_capability(item, self.types.wanted_capability(definition), target, &capabilities);
        let mut own = self.types.with_relationship(definition, relationship);
        own.node = target.of;
        if let [only] = capabilities[..] {
            own.capability = only.of;
        }
        item.count.iter().for_each(|count| self.count(count, scope));
        item.index.iter().for_each(|index| self.count(index, scope));
        let this = Entity::relationship(self.types, &own, scope.this.as_deref().cloned());
        let scope = &scope.with_self(Some(Entity { has_exact_target: target.is_exact, ..this }));
        item.node_filter.iter().for_each(|filter| self.condition(filter, scope));
        let only = capabilities.first().filter(|_| capabilities.len() == 1);
        self.allocation(item, only.map(|only| &***only), scope);
        let (owner, what) =
            (self.types.name(relationship), format!("the relationship of `{}`", item.name));
        let none = Template { name: item.name.clone(), ..Template::default() };
        if !is_template {
            self.operation_presets(
                item.relationship.as_deref().unwrap_or(&none),
                &own.interfaces,
                scope,
            );
        }
        match &item.relationship {
            Some(assigned) => {
                if is_template {
                    self.template_values(assigned, &own, service);
                } else if relationship != definition.relationship {
                    self.retyped_values(
                        assigned.type_name.as_ref(),
                        &assigned.properties,
                        &own.properties,
                        &definition.properties,
                    );
                }
                let tables = (&own.properties, &own.attributes);
                self.assignments(
                    owner,
                    assigned,
                    tables,
                    Some(&*what).filter(|_| !is_template),
                    scope,
                );
                self.interface_assignments(
                    Code::UnknownMember,
                    owner,
                    assigned,
                    &own.interfaces,
                    scope,
                );
            }
            None => {
                self.requires_values(
                    item.name.span,
                    &["relationship", "properties"],
                    &own.properties,
                );
                self.under(Rule::ImpliedValues, |checker| {
                    checker.missing_values(
                        item.name.span,
                        &what,
                        "property",
                        own.properties.wanting(),
                    )
                });
                self.presets_in_force(item.name.span, &own.properties, |_| false, scope);
                self.presets_in_force(item.name.span, &own.attributes, |_| false, scope);
            }
        }
    }

    /// The values of the relationship template that `item` names, against what `requirement` refines.
    fn template_values(
        &mut self,
        item: &Template,
        requirement: &EffectiveRequirement,
        service: &'p Service,
    ) {
        let Some(at) = &item.type_name else { return };
        let Some(template) = service.relationships.get(&**at) else { return };
        let template = Copied::new(template, &service.relationships);
        let of_type = self.types.of_type(requirement.relationship).map(|of| &of.properties);
        for name in
            requirement.properties.own_names().filter(|name| !item.properties.contains_key(*name))
        {
            if self.spend(4, at.span).is_none() {
                return;
            }
            let given = template.both().find_map(|each| each.properties.get(name));
            let Some((name, value)) = given.and_then(|own| Some((&own.name, own.given()?))) else {
                continue;
            };
            let mut refusal = |table: &Properties| {
                let defined = table.get(name)?;
                self.refusal(value, |checker| checker.assign(name, value, defined, &Scope::TRIAL))
            };
            // A value that its own type refuses is reported where it is written.
            if let Some(cause) = refusal(&requirement.properties)
                && of_type.and_then(refusal).is_none()
            {
                let message = format!("the `{name}` of `{at}` is not valid for this requirement");
                let mut fault =
                    Fault::new(cause.code, at.span, message).also(cause.span, cause.message);
                fault.notes.extend(cause.notes);
                self.report(fault);
            }
        }
    }

    fn allocation(
        &mut self,
        item: &RequirementAssignment,
        capability: Option<&EffectiveCapability>,
        scope: &Scope<'p>,
    ) {
        for (name, value) in assigned(&item.allocation) {
            // The specification's own example allocates what the capability does not have.
            let defined = capability.and_then(|capability| {
                self.member(
                    Code::UnmatchedRequirement,
                    (self.types.name(capability.of), "property"),
                    &capability.properties,
                    name,
                )
            });
            match defined {
                Some(defined)
                    if !self
                        .classes(defined.typing.of)
                        .meets(Classes::NUMBER | Classes::SCALAR) =>
                {
                    let message = format!(
                        "`{}` is not a number or a scalar, so it cannot be allocated",
                        name
                    );
                    self.report(Fault::new(Code::TypeMismatch, name.span, message));
                }
                Some(defined) => self.value(value, &Typing::of(defined.typing.of), scope),
                None => drop(self.expression(value, scope)),
            }
        }
    }
}
