//! TOSCA paths (10.3), followed through types and templates.

use std::rc::Rc;

use super::classes::Classes;
use super::{Checker, Scope};
use crate::model::{Call, Name};
use crate::shape::{RequirementShape, Shapes, Slots, TypeRef, Typing};
use crate::yaml::Node;
use crate::{Code, Fault, Kind};

/// A node, relationship or capability that a path can reach.
#[derive(Clone)]
pub(super) struct Entity<'p> {
    of: TypeRef<'p>,
    properties: Slots<'p>,
    attributes: Slots<'p>,
    /// It has just this type. Otherwise it may have a derived one, with more members.
    is_exact: bool,
    role: Role<'p>,
}

#[derive(Clone)]
enum Role<'p> {
    Node,
    Relationship { source: Option<Rc<Entity<'p>>>, target: TypeRef<'p>, capability: TypeRef<'p> },
    Capability,
}

impl<'p> Entity<'p> {
    pub fn of_type(shapes: &Shapes<'p>, of: TypeRef<'p>) -> Option<Self> {
        let shape = shapes.of_type(of)?;
        let role = match shapes.program.kind(of.id()?) {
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
            properties: shape.properties.clone(),
            attributes: shape.attributes.clone(),
            is_exact: false,
            role,
        })
    }

    pub fn exact(self, is_exact: bool) -> Self {
        Self { is_exact, ..self }
    }

    /// The relationship that fulfils `requirement`.
    pub fn relationship(
        shapes: &Shapes<'p>,
        requirement: &RequirementShape<'p>,
        source: Option<Self>,
    ) -> Self {
        let own = shapes.with_relationship(requirement.clone(), requirement.relationship);
        let capability =
            shapes.named_capability(requirement).map_or(own.capability, |each| each.of);
        Self {
            of: own.relationship,
            properties: own.properties,
            attributes: own.attributes,
            is_exact: false,
            role: Role::Relationship { source: source.map(Rc::new), target: own.node, capability },
        }
    }

    fn code(&self) -> Code {
        if self.is_exact { Code::UnknownMember } else { Code::UnresolvedPath }
    }
}

/// A step that is written out, not computed.
pub(super) fn word(node: &Node) -> Option<Name> {
    Name::of(node).filter(|_| Call::of(node).is_none())
}

/// Passes over an index. Returns it, and the steps after it.
fn skip_index(steps: &[Node]) -> (Option<&Node>, &[Node]) {
    match steps {
        [index, rest @ ..]
            if !rest.is_empty()
                && (index.as_integer().is_some()
                    || index.text() == Some("ALL")
                    || Call::of(index).is_some()) =>
        {
            (Some(index), rest)
        }
        _ => (None, steps),
    }
}

impl<'p> Checker<'_, 'p> {
    /// Checks the attribute that an output of type `typing` is stored in.
    pub(super) fn mapping(&mut self, node: &Node, typing: &Rc<Typing<'p>>, scope: &Scope<'p>) {
        if node.items().len() < 2 {
            let message = format!("expected a path to an attribute, found {}", node.describe());
            return self.report(
                Fault::new(Code::WrongShape, node.span, message)
                    .help("write it as `[SELF, attribute]`"),
            );
        }
        self.calls_within(node, scope);
        if let Some(attribute) = self.member_at(node.items(), true, scope) {
            self.expect(node.span, &self.outcome(Some(typing)), &attribute);
        }
    }

    /// The type of the property or attribute at the end of a path.
    pub(super) fn member_at(
        &mut self,
        steps: &[Node],
        is_attribute: bool,
        scope: &Scope<'p>,
    ) -> Option<Rc<Typing<'p>>> {
        let (entity, steps, is_single) = self.follow(steps, scope)?;
        self.member_of(&entity, steps, is_attribute).filter(|_| is_single)
    }

    fn member_of(
        &mut self,
        entity: &Entity<'p>,
        steps: &[Node],
        is_attribute: bool,
    ) -> Option<Rc<Typing<'p>>> {
        let name = word(steps.first()?)?;
        let (attribute, property) = (entity.attributes.get(&name), entity.properties.get(&name));
        let Some(slot) = attribute.filter(|_| is_attribute).or(property) else {
            let owner = format!("`{}`", self.shapes.name(entity.of));
            let known =
                entity.properties.names().chain(entity.attributes.names().filter(|_| is_attribute));
            if attribute.is_some() {
                let fault = Fault::new(
                    entity.code(),
                    name.span,
                    format!("`{name}` is an attribute of {owner}, not a property"),
                );
                self.report(fault.help("use `$get_attribute`"));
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
        self.descend(slot.typing.clone(), &steps[1..], entity.code())
    }

    /// Follows a path as far as it leads through the graph. Gives what it reaches, the steps that are
    /// left, and whether it reaches just one.
    pub(super) fn follow<'n>(
        &mut self,
        steps: &'n [Node],
        scope: &Scope<'p>,
    ) -> Option<(Entity<'p>, &'n [Node], bool)> {
        let (start, mut steps) = (word(steps.first()?)?, &steps[1..]);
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
                self.template_entity(service, &start)?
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
            let (shapes, code, owner) = (self.shapes, entity.code(), self.shapes.name(entity.of));
            (entity, steps) = match (&entity.role, steps.first().and_then(Node::text), steps) {
                (Role::Node, Some("RELATIONSHIP"), [_, name, rest @ ..]) => {
                    let table = &shapes.of_type(entity.of)?.requirements;
                    let requirement =
                        self.member(code, (owner, "requirement"), table, &word(name)?)?;
                    let (index, rest) = skip_index(rest);
                    // With no index the specification takes the first, and some processors all.
                    is_single &= index.map_or(requirement.count.1 == Some(1), |index| {
                        index.text() != Some("ALL")
                    });
                    // Its source would chain every entity on the path to the one before.
                    (
                        Entity::relationship(
                            shapes,
                            requirement,
                            Entity::of_type(shapes, entity.of),
                        ),
                        rest,
                    )
                }
                (Role::Node, Some("CAPABILITY"), [_, name, rest @ ..]) => {
                    let table = &shapes.of_type(entity.of)?.capabilities;
                    let capability =
                        self.member(code, (owner, "capability"), table, &word(name)?)?.clone();
                    let (properties, attributes) = (capability.properties, capability.attributes);
                    (
                        Entity {
                            of: capability.of,
                            properties,
                            attributes,
                            role: Role::Capability,
                            ..entity
                        },
                        rest,
                    )
                }
                (Role::Relationship { source, .. }, Some("SOURCE"), [_, rest @ ..]) => {
                    (Entity::clone(source.as_ref()?), rest)
                }
                (Role::Relationship { target, .. }, Some("TARGET"), [_, rest @ ..]) => {
                    (Entity::of_type(shapes, *target)?, rest)
                }
                (Role::Relationship { capability, .. }, Some("CAPABILITY"), [_, rest @ ..]) => {
                    (Entity::of_type(shapes, *capability)?, rest)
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
        typing: Rc<Typing<'p>>,
        steps: &[Node],
        code: Code,
    ) -> Option<Rc<Typing<'p>>> {
        steps.iter().try_fold(typing, |typing, step| {
            let (classes, owner) = (self.classes(typing.of), self.shapes.name(typing.of));
            match self.shapes.base(typing.of) {
                _ if classes == Classes::ANY || step.text() == Some("ALL") => None,
                None => {
                    let fields = self.shapes.fields_of(&typing);
                    self.member(code, (owner, "property"), &fields, &word(step)?)
                        .map(|slot| slot.typing.clone())
                }
                Some(_)
                    if classes == Classes::MAP
                        || (classes == Classes::LIST
                            && (step.as_integer().is_some() || word(step).is_none())) =>
                {
                    self.shapes.entry_of(&typing).cloned()
                }
                Some(_) => {
                    let message = format!("a `{owner}` has no part `{}`", word(step)?);
                    self.report(Fault::new(code, step.span, message));
                    None
                }
            }
        })
    }
}
