//! Workflows, triggers and their activities.

use std::sync::Arc;

use super::assignment::assigned;
use super::path::Entity;
use super::property::Group;
use super::rules::Rule;
use super::service::Copied;
use super::{Checker, Referent, Scope};
use crate::diagnostic::Reason;
use crate::effective::{EffectiveInterface, Properties, Refinable, Table, TypeRef};
use crate::model::{Action, Activity, Members, Name, Service, Step, Trigger, Workflow};
use crate::{Code, Fault, Kind};

/// What a step acts on.
struct Subject<'p> {
    of: TypeRef,
    interfaces: Table<EffectiveInterface>,
    /// `None` for a relationship, whose inputs may be assigned in several places.
    template: Option<Copied<'p>>,
}

impl<'p> Checker<'p> {
    pub(super) fn workflow(
        &mut self,
        workflow: &'p Workflow,
        service: &'p Service,
        scope: &Scope<'p>,
    ) {
        let inputs =
            Arc::new(self.types.properties(self.source(), &workflow.inputs, Properties::default()));
        let outputs =
            self.types.properties(self.source(), &workflow.outputs, Properties::default());
        let scope = &Scope { workflow_inputs: Some(inputs.clone()), ..scope.clone() };
        self.properties(Group::Parameters, &workflow.inputs, &inputs, scope);
        self.properties(Group::Parameters, &workflow.outputs, &outputs, scope);
        workflow.precondition.iter().for_each(|condition| self.condition(condition, scope));
        for step in workflow.preconditions.iter().chain(workflow.steps.values()) {
            for next in &step.next {
                match workflow.steps.get(&**next) {
                    Some(step) => self.refers(next.span, Referent::Step(step.name.span)),
                    None => self.absent(
                        Code::UnknownName,
                        "this workflow",
                        "step",
                        next,
                        names(&workflow.steps),
                    ),
                }
            }
            let (subject, this) = self.step_subject(step, service).unzip();
            let scope = &scope.with_self(this.flatten());
            step.tested.iter().for_each(|name| self.not_checked(name.span, Reason::Runtime));
            step.filters.iter().for_each(|filter| self.condition(filter, scope));
            step.activities
                .iter()
                .for_each(|activity| self.activity(activity, subject.as_ref(), scope));
        }
    }

    pub(super) fn trigger(&mut self, trigger: &'p Trigger, scope: &Scope<'p>) {
        self.may_refer(trigger.node.get("event").and_then(Name::of));
        trigger.tested.iter().for_each(|name| self.not_checked(name.span, Reason::Runtime));
        trigger.condition.iter().for_each(|condition| self.condition(condition, scope));
        trigger.activities.iter().for_each(|activity| self.activity(activity, None, scope));
    }

    fn step_subject(
        &mut self,
        step: &'p Step,
        service: &'p Service,
    ) -> Option<(Subject<'p>, Option<Entity>)> {
        let name = step.target.as_ref()?;
        if let Some(group) = service.groups.get(&**name) {
            self.refers(name.span, Referent::Template { kind: Kind::Group, span: group.name.span });
            return None;
        }
        let (template, of) = self.node_template(service, name)?;
        let (effective, node) = (self.types.of_type(of)?, self.entity(Kind::Node, template));
        let Some(name) = &step.target_relationship else {
            return Some((
                Subject { of, interfaces: effective.interfaces.clone(), template: Some(template) },
                node,
            ));
        };
        let requirement = self.member(
            Code::UnknownMember,
            (self.types.name(of), "requirement"),
            &effective.requirements,
            name,
        )?;
        // The assignment may choose a derived relationship type, with more interfaces.
        self.spend(template.both().map(|each| each.requirements.len()).sum(), name.span)?;
        let mut assignments =
            template.both().flat_map(|each| &each.requirements).filter(|each| *each.name == **name);
        let is_retyped = assignments
            .any(|each| each.relationship.as_ref().is_some_and(|own| own.type_name.is_some()));
        let subject = Subject {
            of: requirement.relationship,
            interfaces: requirement.interfaces.clone(),
            template: None,
        };
        (!is_retyped && subject.of.id().is_some())
            .then(|| (subject, Some(Entity::relationship(self.types, requirement, node))))
    }

    fn activity(
        &mut self,
        activity: &'p Activity,
        subject: Option<&Subject<'p>>,
        scope: &Scope<'p>,
    ) {
        self.may_refer(assigned(&activity.inputs).map(|(name, _)| name.clone()));
        let is_checked = match (activity.action, scope.service) {
            (Action::CallOperation, _) => self.call_operation(activity, subject, scope),
            (Action::Inline, Some(service)) => self.inline(activity, service, scope),
            _ => None,
        };
        if is_checked.is_none() {
            self.input_assignments(&activity.inputs, &[], scope);
        }
    }

    /// The workflow called `name`. If there is none, that is reported.
    pub(super) fn named_workflow(
        &mut self,
        service: &'p Service,
        name: &Name,
    ) -> Option<&'p Workflow> {
        let (workflow, known) = (service.workflows.get(&**name), names(&service.workflows));
        match workflow {
            Some(workflow) => self.refers(name.span, Referent::Workflow(workflow.name.span)),
            None => self.absent(Code::UnknownName, "the service template", "workflow", name, known),
        }
        workflow
    }

    /// `None` if the inputs are left to check.
    fn inline(
        &mut self,
        activity: &'p Activity,
        service: &'p Service,
        scope: &Scope<'p>,
    ) -> Option<()> {
        let workflow = self.named_workflow(service, &activity.name)?;
        self.spend(16 * workflow.inputs.len(), activity.name.span)?;
        let inputs = self.types.properties(self.source(), &workflow.inputs, Properties::default());
        self.call_inputs(activity, &[&inputs], |_| false, scope);
        // An inlined workflow may also see the inputs of the one around it.
        let is_given = |name: &&str| {
            activity.inputs.contains_key(*name)
                || scope.workflow_inputs.as_ref().is_some_and(|outer| outer.get(name).is_some())
        };
        self.missing_values(
            activity.name.span,
            "this activity",
            "input",
            inputs.wanting().filter(|name| !is_given(name)),
        );
        Some(())
    }

    /// `None` if the inputs are left to check.
    fn call_operation(
        &mut self,
        activity: &'p Activity,
        subject: Option<&Subject<'p>>,
        scope: &Scope<'p>,
    ) -> Option<()> {
        let span = activity.name.span;
        self.may_refer([activity.name.clone()]);
        subject.into_iter().for_each(|subject| self.expects_operation(span, &subject.interfaces));
        let Some((interface_name, name)) = activity.name.rsplit_once('.') else {
            let fault = Fault::new(
                Code::InvalidValue,
                span,
                format!("`{}` does not name an interface", activity.name),
            );
            // A trigger of 1.x may name an operation of its processor.
            self.under_if(subject.is_none(), Rule::ImpliedValues, |checker| {
                checker.report(fault.help("write INTERFACE.OPERATION, such as `standard.start`"))
            });
            return None;
        };
        let (subject, named) = (subject?, |text: &str| Name { text: text.into(), span });
        let owner = (self.types.name(subject.of), "interface");
        let interface =
            self.interface_by_type(&subject.interfaces, interface_name).or_else(|| {
                self.member(Code::UnknownMember, owner, &subject.interfaces, &named(interface_name))
            })?;
        if interface.name.as_str() == interface_name {
            self.starts_with_member(span, interface);
        }
        let owner = (self.types.name(interface.of), "operation");
        let operation =
            self.member(Code::UnknownMember, owner, &interface.operations, &named(name))?;
        let of_type = self
            .types
            .of_type(interface.of)
            .and_then(|effective| effective.interface.as_ref()?.operations.get(name));
        let is_assigned = |input: &str| {
            let mut interfaces = subject
                .template
                .into_iter()
                .flat_map(Copied::both)
                .filter_map(|each| each.interfaces.get(interface_name));
            interfaces.any(|own| {
                own.inputs.contains_key(input)
                    || own.operations.get(name).is_some_and(|own| own.inputs.contains_key(input))
            })
        };
        let tables = [&operation.inputs, &interface.inputs, &of_type.unwrap_or(operation).inputs];
        if self.call_inputs(activity, &tables, is_assigned, scope)
            && subject.template.is_some()
            && self.out_of_budget_at.is_none()
        {
            self.spend(operation.inputs.names().chain(interface.inputs.names()).count(), span);
            let shared =
                interface.inputs.wanting().filter(|input| operation.inputs.get(input).is_none());
            let missing = operation
                .inputs
                .wanting()
                .chain(shared)
                .filter(|input| !activity.inputs.contains_key(*input) && !is_assigned(input));
            self.under(Rule::GivenInputs, |it| {
                it.missing_values(span, "this call", "input", missing)
            });
        }
        Some(())
    }

    /// Returns whether each input of the activity is one that `tables` define, or that is known otherwise.
    fn call_inputs(
        &mut self,
        activity: &'p Activity,
        tables: &[&Properties],
        is_known: impl Fn(&str) -> bool,
        scope: &Scope<'p>,
    ) -> bool {
        let mut are_known = true;
        for (name, value) in assigned(&activity.inputs) {
            match (tables.iter().find_map(|table| table.get(name)), value.call()) {
                (Some(defined), Some(call)) if defined.value.is_none() => {
                    self.refers_to_member(name, defined);
                    let found = self.call(call, scope);
                    if self.expect(value.span, &found, &defined.typing)
                        && found.is_optional
                        && defined.wants_value()
                    {
                        let message = format!("`{name}` is required, and this input is optional");
                        self.breaks(
                            Rule::GivenInputs,
                            Fault::new(Code::MissingValue, value.span, message)
                                .help("make the input required, or give it a `default`"),
                        );
                    }
                }
                (Some(defined), _) => self.assign(name, value, defined, scope),
                (None, _) if is_known(name) || tables.iter().any(|table| table.is_open()) => {
                    drop(self.expression(value, scope))
                }
                (None, _) => {
                    let known = tables.iter().take(2).flat_map(|table| table.names());
                    self.absent(
                        Code::UnknownMember,
                        &format!("`{}`", activity.name),
                        "input",
                        name,
                        known,
                    );
                    are_known = false;
                }
            }
        }
        are_known
    }
}

fn names<T>(members: &Members<T>) -> impl Iterator<Item = &str> {
    members.keys().map(|name| name.as_str())
}
