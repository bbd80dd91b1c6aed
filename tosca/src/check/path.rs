//! TOSCA paths (10.3), followed through types and templates.

use std::sync::Arc;

use super::classes::Classes;
use super::service::Copied;
use super::{Checker, Scope};
use crate::effective::{
    EffectiveCapability, EffectiveRequirement, Properties, TypeRef, Types, Typing,
};
use crate::model::Expr;
use crate::yaml::Text;
use crate::{Code, Fault, Kind};

/// A node, relationship or capability that a path can reach.
#[derive(Clone)]
pub(super) struct Entity {
    pub of: TypeRef,
    pub properties: Properties,
    pub attributes: Properties,
    /// It has just this type. Otherwise it may have a derived one, with more members.
    pub is_exact: bool,
    pub role: Role,
    /// It is a relationship to a node of just the type that its role gives.
    pub has_exact_target: bool,
    /// The name of the template that it is.
    pub template: Option<Text>,
}

#[derive(Clone)]
pub(super) enum Role {
    Node,
    Relationship { source: Option<Arc<Entity>>, target: TypeRef, capability: TypeRef },
    Capability,
}

impl Entity {
    pub fn of_type(types: Types, of: TypeRef) -> Option<Self> {
        let effective = types.of_type(of)?;
        let role = match types.program.kind(of.id()?) {
            Kind::Node => Role::Node,
            Kind::Capability => Role::Capability,
            _ => Role::Relationship {
                source: None,
                target: TypeRef::Absent,
                capability: TypeRef::Absent,
            },
        };
        Some(Self {
            of,
            properties: effective.properties.clone(),
            attributes: effective.attributes.clone(),
            is_exact: false,
            role,
            has_exact_target: false,
            template: None,
        })
    }

    pub fn exact(self, is_exact: bool) -> Self {
        Self { is_exact, ..self }
    }

    /// The relationship that fulfils `requirement`.
    pub fn relationship(
        types: Types,
        requirement: &EffectiveRequirement,
        source: Option<Self>,
    ) -> Self {
        let own = types.with_relationship(requirement, requirement.relationship);
        let capability = types.wanted_capability(requirement);
        Self {
            of: own.relationship,
            properties: own.properties,
            attributes: own.attributes,
            is_exact: false,
            role: Role::Relationship { source: source.map(Arc::new), target: own.node, capability },
            has_exact_target: false,
            template: None,
        }
    }

    pub fn of_template(self, template: Copied) -> Self {
        Self {
            template: Some(template.own.name.text.clone()),
            ..self.exact(!template.is_selected())
        }
    }

    /// One of this node's capabilities.
    pub fn capability(&self, capability: &EffectiveCapability) -> Self {
        Self {
            of: capability.of,
            properties: capability.properties.clone(),
            attributes: capability.attributes.clone(),
            is_exact: self.is_exact,
            role: Role::Capability,
            has_exact_target: false,
            template: None,
        }
    }

    pub fn code(&self) -> Code {
        if self.is_exact { Code::UnknownMember } else { Code::UnresolvedPath }
    }
}

/// Passes over an index. Returns it, and the steps after it.
fn skip_index(steps: &[Expr]) -> (Option<&Expr>, &[Expr]) {
    match steps {
        [index, rest @ ..]
            if !rest.is_empty()
                && (index.as_integer().is_some()
                    || index.text() == Some("ALL")
                    || index.call().is_some()) =>
        {
            (Some(index), rest)
        }
        _ => (None, steps),
    }
}

impl<'p> Checker<'p> {
    /// Checks the attribute that an output of type `typing` is stored in.
    pub(super) fn mapping(&mut self, node: &Expr, typing: &Arc<Typing>, scope: &Scope<'p>) {
        if node.items().len() < 2 {
            let message = format!("expected a path to an attribute, found {}", node.describe());
            return self.report(
                Fault::new(Code::WrongShape, node.span, message)
                    .help("write it as `[SELF, attribute]`"),
            );
        }
        self.calls_within(node, scope);
        self.may_refer(node.items().iter().filter_map(|step| step.name()));
        if let Some(attribute) = self.member_at(node.items(), true, scope) {
            self.expect(node.span, &self.outcome(Some(typing)), &attribute);
        }
    }

    /// The type of the property or attribute at the end of a path.
    pub(super) fn member_at(
        &mut self,
        steps: &[Expr],
        is_attribute: bool,
        scope: &Scope<'p>,
    ) -> Option<Arc<Typing>> {
        if self.is_older() {
            return self.older_member_at(steps, is_attribute, scope);
        }
        let (entity, steps, is_single) = self.follow(steps, scope)?;
        self.member_of(&entity, steps, is_attribute).filter(|_| is_single)
    }

    pub(super) fn member_of(
        &mut self,
        entity: &Entity,
        steps: &[Expr],
        is_attribute: bool,
    ) -> Option<Arc<Typing>> {
        let name = steps.first()?.name()?;
        let (attribute, property) = (entity.attributes.get(&name), entity.properties.get(&name));
        let Some(defined) = attribute.filter(|_| is_attribute).or(property) else {
            let owner = format!("`{}`", self.types.name(entity.of));
            let known =
                entity.properties.names().chain(entity.attributes.names().filter(|_| is_attribute));
            if attribute.is_some() {
                let fault = Fault::new(
                    entity.code(),
                    name.span,
                    format!("`{name}` is an attribute of {owner}, not a property"),
                );
                self.report(fault.help(format!("use `{}`", self.function_name("get_attribute"))));
            } else if !entity.properties.is_open() {
                self.absent(
                    entity.code(),
                    &owner,
                    if is_attribute { "attribute" } else { "property" },
                    &name,
                    known,
                );
            }
            return None;
        };
        self.refers_to_member(&name, defined);
        self.descend(defined.typing.clone(), &steps[1..], entity.code())
    }

    /// Follows a path as far as it leads through the graph. Gives what it reaches, the steps that are
    /// left, and whether it reaches just one.
    pub(super) fn follow<'n>(
        &mut self,
        steps: &'n [Expr],
        scope: &Scope<'p>,
    ) -> Option<(Entity, &'n [Expr], bool)> {
        self.expects_step(steps, scope);
        let (start, mut steps) = (steps.first()?.name()?, &steps[1..]);
        let mut is_single = true;
        let mut entity = match (&*start, scope.service) {
            ("SELF", _) => Entity::clone(scope.this.as_ref()?),
            ("SOURCE" | "TARGET" | "HOST", service)
                if service.is_none_or(|own| !own.nodes.contains_key(&*start)) =>
            {
                let fault = Fault::new(
                    Code::LegacyForm,
                    start.span,
                    format!("a path that starts at `{start}` is TOSCA 1.x"),
                );
                self.report(fault.help("start it at `SELF`, such as `[SELF, TARGET, name]`"));
                return None;
            }
            (_, Some(service)) => {
                let index;
                (index, steps) = skip_index(steps);
                is_single = index.is_none_or(|index| index.text() != Some("ALL"));
                self.template_entity(service, &start, index)?
            }
            (_, None) => {
                let fault = Fault::new(
                    Code::UnresolvedPath,
                    start.span,
                    format!("a type cannot know a template called `{start}`"),
                );
                self.report(fault.help("start the path at `SELF`"));
                return None;
            }
        };
        loop {
            let (types, code, owner) = (self.types, entity.code(), self.types.name(entity.of));
            (entity, steps) = match (&entity.role, steps.first().and_then(Expr::literal), steps) {
                (Role::Node, Some("RELATIONSHIP"), [_, name, rest @ ..]) => {
                    let table = &types.of_type(entity.of)?.requirements;
                    let requirement =
                        self.member(code, (owner, "requirement"), table, &name.name()?)?;
                    let (index, rest) = skip_index(rest);
                    // With no index the specification takes the first, and some processors all.
                    is_single &= index.map_or(requirement.count.1 == Some(1), |index| {
                        index.text() != Some("ALL")
                    });
                    // Its source would chain every entity on the path to the one before.
                    (
                        Entity::relationship(types, requirement, Entity::of_type(types, entity.of)),
                        rest,
                    )
                }
                (Role::Node, Some("CAPABILITY"), [_, name, rest @ ..]) => {
                    let table = &types.of_type(entity.of)?.capabilities;
                    let capability =
                        self.member(code, (owner, "capability"), table, &name.name()?)?;
                    (entity.capability(capability), rest)
                }
                (Role::Relationship { source, .. }, Some("SOURCE"), [_, rest @ ..]) => {
                    (Entity::clone(source.as_ref()?), rest)
                }
                (Role::Relationship { target, .. }, Some("TARGET"), [_, rest @ ..]) => {
                    (Entity::of_type(types, *target)?, rest)
                }
                (Role::Relationship { capability, .. }, Some("CAPABILITY"), [_, rest @ ..]) => {
                    (Entity::of_type(types, *capability)?, rest)
                }
                // Any relationship may lead to a capability.
                (Role::Capability, Some("RELATIONSHIP"), _) => return None,
                (_, None, []) => {
                    self.report(Fault::new(
                        Code::InvalidCall,
                        start.span,
                        "this path ends without the name of a property or attribute",
                    ));
                    return None;
                }
                _ => return Some((entity, steps, is_single)),
            };
        }
    }

    /// The type of the part of a value that `steps` select.
    pub(super) fn descend(
        &mut self,
        typing: Arc<Typing>,
        steps: &[Expr],
        code: Code,
    ) -> Option<Arc<Typing>> {
        steps.iter().try_fold(typing, |typing, step| {
            let (classes, owner) = (self.classes(typing.of), self.types.name(typing.of));
            match self.types.base(typing.of) {
                _ if classes == Classes::ANY || step.text() == Some("ALL") => None,
                None => {
                    let fields = self.types.fields_of(&typing);
                    self.member(code, (owner, "property"), &fields, &step.name()?)
                        .map(|defined| defined.typing.clone())
                }
                Some(_)
                    if classes == Classes::MAP
                        || (classes == Classes::LIST
                            && (step.as_integer().is_some() || step.name().is_none())) =>
                {
                    self.selects_entry(step.span);
                    self.types.entry_of(&typing).cloned()
                }
                Some(_) => {
                    let message = format!("a `{owner}` has no part `{}`", step.name()?);
                    self.report(Fault::new(code, step.span, message));
                    None
                }
            }
        })
    }
}
