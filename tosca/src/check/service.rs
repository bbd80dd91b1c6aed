//! A service template: its parameters, templates, groups and policies.

use std::sync::Arc;

use super::assignment::assigned;
use super::path::Entity;
use super::property::Group;
use super::rules::Rule;
use super::{Checker, Referent, Scope};
use crate::diagnostic::Class;
use crate::effective::{Properties, TypeRef, Typing};
use crate::model::{Expr, Members, Name, Service, Template};
use crate::{Code, Fault, Kind};

/// A template, and the one that it copies.
#[derive(Clone, Copy)]
pub(super) struct Copied<'p> {
    pub own: &'p Template,
    pub source: Option<&'p Template>,
}

impl<'p> Copied<'p> {
    pub fn new(own: &'p Template, all: &'p Members<Template>) -> Self {
        Self { own, source: own.copy.as_ref().and_then(|name| all.get(&**name)) }
    }

    /// The node or relationship template that a path starts at.
    pub fn named(service: &'p Service, name: &str) -> Option<(Kind, Self)> {
        let sections = [(Kind::Node, &service.nodes), (Kind::Relationship, &service.relationships)];
        sections.into_iter().find_map(|(kind, all)| Some((kind, Self::new(all.get(name)?, all))))
    }

    pub fn both(self) -> impl Iterator<Item = &'p Template> + Clone {
        std::iter::once(self.own).chain(self.source)
    }

    pub fn is_selected(self) -> bool {
        self.both().any(|each| each.is_selected)
    }

    /// Whether it must give each required property a value. What a copy lacks, its source lacks.
    pub fn is_complete(self) -> bool {
        !self.own.is_selected && self.own.copy.is_none()
    }
}

impl<'p> Checker<'p> {
    pub(super) fn service(&mut self, service: &'p Service) {
        self.presets = Default::default();
        let inputs =
            Arc::new(self.types.properties(self.source(), &service.inputs, Properties::default()));
        let outputs = self.types.properties(self.source(), &service.outputs, Properties::default());
        let scope =
            &Scope { service: Some(service), inputs: Some(inputs.clone()), ..Scope::default() };
        self.properties(Group::Parameters, &service.inputs, &inputs, scope);
        self.properties(Group::Parameters, &service.outputs, &outputs, scope);
        service.functions.values().for_each(|function| self.function(function));
        for (kind, templates) in [
            (Kind::Node, &service.nodes),
            (Kind::Relationship, &service.relationships),
            (Kind::Group, &service.groups),
            (Kind::Policy, &service.policies),
        ] {
            for template in templates.values() {
                self.copy(kind, template, templates);
                self.template(kind, Copied::new(template, templates), service, scope);
            }
        }
        service.workflows.values().for_each(|workflow| self.workflow(workflow, service, scope));
        self.value_cycles(service);
        self.workflow_cycles(service);
        if let Some(substitution) = &service.substitution {
            self.substitution(substitution, service, (&inputs, &outputs), scope);
        }
    }

    pub(super) fn template_type(&self, kind: Kind, template: Copied) -> TypeRef {
        let name = template.both().find_map(|each| each.type_name.as_deref());
        self.types.type_ref(self.file, kind, name, TypeRef::Unknown)
    }

    /// The node template called `name`, with its type. If there is none, that is reported.
    pub(super) fn node_template(
        &mut self,
        service: &'p Service,
        name: &Name,
    ) -> Option<(Copied<'p>, TypeRef)> {
        let template = service.nodes.get(&**name).map(|own| Copied::new(own, &service.nodes));
        match template {
            Some(template) => self.refers_to_template(name, Kind::Node, template.own),
            None => self.no_template("node template", name, [&service.nodes]),
        }
        template.map(|template| (template, self.template_type(Kind::Node, template)))
    }

    fn refers_to_template(&mut self, name: &Name, kind: Kind, template: &Template) {
        self.refers(name.span, Referent::Template { kind, span: template.name.span });
    }

    pub(super) fn no_template<const N: usize>(
        &mut self,
        noun: &str,
        name: &Name,
        among: [&'p Members<Template>; N],
    ) {
        let known =
            among.into_iter().flat_map(|templates| templates.keys().map(|name| name.as_str()));
        self.absent(Code::UnknownName, "the service template", noun, name, known);
    }

    /// What a path that starts at `name` starts at.
    pub(super) fn template_entity(
        &mut self,
        service: &'p Service,
        name: &Name,
        index: Option<&Expr>,
    ) -> Option<Entity> {
        match Copied::named(service, name) {
            Some((kind, template)) => {
                self.refers_to_template(name, kind, template.own);
                index
                    .into_iter()
                    .filter(|_| kind == Kind::Node)
                    .for_each(|index| self.index(index, template));
                self.entity(kind, template)
            }
            None if service.groups.contains_key(&**name)
                || service.policies.contains_key(&**name) =>
            {
                None
            }
            None => {
                self.no_template(
                    "node or relationship template",
                    name,
                    [&service.nodes, &service.relationships],
                );
                None
            }
        }
    }

    pub(super) fn entity(&self, kind: Kind, template: Copied<'p>) -> Option<Entity> {
        let of = Some(self.template_type(kind, template))
            .filter(|_| matches!(kind, Kind::Node | Kind::Relationship));
        Some(Entity::of_type(self.types, of?)?.of_template(template))
    }

    fn copy(&mut self, kind: Kind, template: &Template, all: &'p Members<Template>) {
        let Some(name) = &template.copy else { return };
        let Some(source) = all.get(&**name) else {
            return self.no_template("template", name, [all]);
        };
        self.refers_to_template(name, kind, source);
        if let Some(further) = &source.copy {
            let fault = Fault::new(
                Code::InvalidDefinition,
                name.span,
                format!("`{name}` is itself a copy, and cannot be copied"),
            );
            self.breaks(
                Rule::SingleCopies,
                fault
                    .also(further.span, "it copies this")
                    .help("copy a template that is written out in full"),
            );
        }
    }

    /// A copy with a type of its own must be able to take all that it copies.
    fn retyped_copy(
        &mut self,
        kind: Kind,
        Copied { own, source }: Copied<'p>,
        service: &'p Service,
        scope: &Scope<'p>,
    ) {
        let Some((name, source)) =
            own.copy.as_ref().zip(source).filter(|(_, source)| source.copy.is_none())
        else {
            return;
        };
        let original = Copied { own: source, source: None };
        let of = self.template_type(kind, Copied { own, source: Some(source) });
        if of == self.template_type(kind, original)
            || self.spend(source.span.range().len(), name.span).is_none()
        {
            return;
        }
        let merged = source.overridden_by(own);
        let outside = |fault: &Fault| {
            fault.code.class() == Class::Error && !own.span.contains(fault.span)
                || fault.span == own.name.span
        };
        let trial = self.trial(|checker| {
            checker.assignments_of(kind, Copied { own: &merged, source: None }, service, scope)
        });
        if let Some((_, cause)) = trial.faults.into_iter().find(|(_, fault)| outside(fault)) {
            let message = format!("a `{}` cannot be a copy of `{name}`", self.types.name(of));
            self.report(Fault::new(cause.code, name.span, message).label(cause.message));
        }
    }

    fn template(
        &mut self,
        kind: Kind,
        template: Copied<'p>,
        service: &'p Service,
        scope: &Scope<'p>,
    ) {
        let (own, of) = (template.own, self.template_type(kind, template));
        // Puccini merges the complex values of a copy into those of its source.
        let is_merged = own.copy.is_some() && self.is_older();
        let scope = &Scope { is_merged, ..scope.with_self(self.entity(kind, template)) };
        own.artifacts.values().for_each(|artifact| self.artifact(artifact, scope));
        own.count.iter().for_each(|count| self.count(count, scope));
        own.node_filter.iter().for_each(|filter| self.condition(filter, scope));
        own.triggers.values().for_each(|trigger| self.trigger(trigger, scope));
        self.applies_to(kind, own, of, service);
        self.assignments_of(kind, template, service, scope);
        self.retyped_copy(kind, template, service, scope);
    }

    fn assignments_of(
        &mut self,
        kind: Kind,
        template: Copied,
        service: &'p Service,
        scope: &Scope<'p>,
    ) {
        let (own, of) = (template.own, self.template_type(kind, template));
        let Some(effective) = self.types.of_type(of) else {
            let unknown = Typing::of(TypeRef::Unknown);
            // A processor's own types are common in 1.x, so there the calls are checked all the same.
            let scope = if self.is_older() { scope } else { &Scope::TRIAL };
            own.requirements.iter().for_each(|item| self.any_target(item, service));
            own.interfaces.values().for_each(|item| self.any_interface(item, scope));
            let parts = own.capabilities.values().filter(|_| self.is_older());
            let parts = Vec::from_iter(std::iter::once(own).chain(parts));
            let values = parts.into_iter().flat_map(|part| assigned(&part.properties));
            return values.for_each(|(_, value)| self.value(value, &unknown, scope));
        };
        let owner = self.types.name(of);
        let what = template.is_complete().then(|| format!("`{}`", own.name));
        self.assignments(
            owner,
            own,
            (&effective.properties, &effective.attributes),
            what.as_deref(),
            scope,
        );
        // The grammar of relationship templates is "underspecified" (7.4), and its example does this.
        let is_loose = kind == Kind::Relationship && effective.interfaces.is_empty();
        self.interface_assignments(
            if is_loose { Code::NonportableForm } else { Code::UnknownMember },
            owner,
            own,
            &effective.interfaces,
            scope,
        );
        if template.is_complete() {
            self.operation_presets(own, &effective.interfaces, scope);
            self.artifact_presets(own, &effective.artifacts, scope);
        }
        self.capability_assignments(owner, template, &effective.capabilities, scope);
        self.requirement_assignments(template, of, service, scope);
    }

    /// The members of a group, or the targets of a policy.
    fn applies_to(
        &mut self,
        kind: Kind,
        template: &'p Template,
        of: TypeRef,
        service: &'p Service,
    ) {
        let allowed = self.types.of_type(of).and_then(|effective| effective.applies_to.as_deref());
        for name in &template.applies_to {
            let mut sections =
                [(Kind::Node, &service.nodes), (Kind::Group, &service.groups)].into_iter();
            let Some((found_kind, found)) =
                sections.find_map(|(kind, all)| Some((kind, Copied::new(all.get(&**name)?, all))))
            else {
                self.no_template("node template or group", name, [&service.nodes, &service.groups]);
                continue;
            };
            self.refers_to_template(name, found_kind, found.own);
            let used = self.template_type(found_kind, found);
            // A group type lists node types only, and so says nothing of a group within the group.
            if let Some((allowed, id)) = allowed.zip(used.id()).filter(|_| found_kind != kind)
                && !allowed.admits(self.program, id)
            {
                self.not_admitted(Code::UnsuitableTarget, name.span, of, allowed, used);
            }
        }
    }
}
