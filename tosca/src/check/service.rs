//! A service template: its parameters, templates, groups and policies.

use std::rc::Rc;

use super::path::Entity;
use super::property::Group;
use super::{Checker, Scope};
use crate::model::{Members, Name, Service, Template};
use crate::shape::{Slots, TypeRef};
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

impl<'p> Checker<'_, 'p> {
    pub(super) fn service(&mut self, service: &'p Service) {
        let inputs = Rc::new(self.shapes.slots(self.site(), &service.inputs, Slots::default()));
        let outputs = self.shapes.slots(self.site(), &service.outputs, Slots::default());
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
                self.copy(template, templates);
                self.template(kind, Copied::new(template, templates), service, scope);
            }
        }
        service.workflows.values().for_each(|workflow| self.workflow(workflow, service, scope));
        if let Some(substitution) = &service.substitution {
            self.substitution(substitution, service, (&inputs, &outputs), scope);
        }
    }

    pub(super) fn template_type(&self, kind: Kind, template: Copied<'p>) -> TypeRef<'p> {
        let name = template.both().find_map(|each| each.type_name.as_deref());
        self.shapes.type_ref(self.file, kind, name, TypeRef::Unknown(&template.own.name))
    }

    /// The node template called `name`, with its type. If there is none, that is reported.
    pub(super) fn node_template(
        &mut self,
        service: &'p Service,
        name: &Name,
    ) -> Option<(Copied<'p>, TypeRef<'p>)> {
        let template = service.nodes.get(&**name).map(|own| Copied::new(own, &service.nodes));
        if template.is_none() {
            self.no_template("node template", name, [&service.nodes]);
        }
        template.map(|template| (template, self.template_type(Kind::Node, template)))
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
    ) -> Option<Entity<'p>> {
        let mut sections =
            [(Kind::Node, &service.nodes), (Kind::Relationship, &service.relationships)]
                .into_iter();
        match sections.find_map(|(kind, all)| Some((kind, Copied::new(all.get(&**name)?, all)))) {
            Some((kind, template)) => self.entity(kind, template),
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

    pub(super) fn entity(&self, kind: Kind, template: Copied<'p>) -> Option<Entity<'p>> {
        let of = Some(self.template_type(kind, template))
            .filter(|_| matches!(kind, Kind::Node | Kind::Relationship));
        Some(Entity::of_type(self.shapes, of?)?.exact(!template.is_selected()))
    }

    fn copy(&mut self, template: &Template, all: &'p Members<Template>) {
        let Some(name) = &template.copy else { return };
        match all.get(&**name).map(|source| &source.copy) {
            None => self.no_template("template", name, [all]),
            Some(Some(further)) => {
                let fault = Fault::new(
                    Code::InvalidDefinition,
                    name.span,
                    format!("`{name}` is itself a copy, and cannot be copied"),
                );
                self.report(
                    fault
                        .also(further.span, "it copies this")
                        .help("copy a template that is written out in full"),
                );
            }
            Some(None) => {}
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
        let scope = &scope.with_self(self.entity(kind, template));
        own.artifacts.values().for_each(|artifact| self.artifact(artifact, scope));
        own.count.iter().for_each(|count| self.count(count, scope));
        own.node_filter.iter().for_each(|filter| self.condition(filter, scope));
        own.triggers.values().for_each(|trigger| self.trigger(trigger, scope));
        self.applies_to(kind, own, of, service);
        let Some(shape) = self.shapes.of_type(of) else { return };
        let owner = self.shapes.name(of);
        let what = template.is_complete().then(|| format!("`{}`", own.name));
        self.assignments(
            owner,
            own,
            (&shape.properties, &shape.attributes),
            what.as_deref(),
            scope,
        );
        // The grammar of relationship templates is "underspecified" (7.4), and its example does this.
        let is_loose = kind == Kind::Relationship && shape.interfaces.is_empty();
        self.interface_assignments(
            if is_loose { Code::NonportableForm } else { Code::UnknownMember },
            owner,
            own,
            &shape.interfaces,
            scope,
        );
        self.capability_assignments(owner, template, &shape.capabilities, scope);
        self.requirement_assignments(template, of, service, scope);
    }

    /// The members of a group, or the targets of a policy.
    fn applies_to(
        &mut self,
        kind: Kind,
        template: &'p Template,
        of: TypeRef<'p>,
        service: &'p Service,
    ) {
        let allowed = self.shapes.of_type(of).and_then(|shape| shape.applies_to.as_ref());
        for name in &template.applies_to {
            let mut sections =
                [(Kind::Node, &service.nodes), (Kind::Group, &service.groups)].into_iter();
            let Some((found_kind, found)) =
                sections.find_map(|(kind, all)| Some((kind, Copied::new(all.get(&**name)?, all))))
            else {
                self.no_template("node template or group", name, [&service.nodes, &service.groups]);
                continue;
            };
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
