//! Paths to members. One of 1.x does not say whether a step is a capability, a requirement or a
//! property, so each is looked up.

use std::sync::Arc;

use super::Converter;
use super::entities::{Entity, NodeEntity};
use crate::Kind;
use crate::effective::{
    EffectiveProperty, EffectiveRequirement, Member, Properties, TypeRef, Typing,
};
use crate::upgrade::paths;
use crate::upgrade::simple_profile::{Difference, SIMPLE_PROFILE};
use crate::yaml::Node;

/// The steps of a 2.0 path that lead to a member, and that member.
struct Route<'p> {
    steps: Vec<Node>,
    member: &'p Member<EffectiveProperty>,
    /// The steps into the member's value.
    rest: Vec<Node>,
}

impl Route<'_> {
    fn after(mut self, steps: impl IntoIterator<Item = Node>) -> Self {
        self.steps.splice(0..0, steps);
        self
    }
}

struct Search {
    is_attribute: bool,
    /// Whether a node may turn out to be of a derived type.
    tries_subtypes: bool,
    visits_left: usize,
}

/// Of one search, in which subtypes multiply with each step.
const MOST_VISITS: usize = 5_000;

impl<'p> Converter<'p, '_> {
    /// The type of the part of a value that `steps` select.
    pub(super) fn part(&self, typing: &Arc<Typing>, steps: &[Node]) -> Option<Arc<Typing>> {
        steps.iter().try_fold(typing.clone(), |typing, step| match self.base(&typing) {
            None => Some(self.types.fields_of(&typing).get(step.text()?)?.typing.clone()),
            Some(_) => self.types.entry_of(&typing).cloned(),
        })
    }

    /// Rewrites a path to a property or attribute, and gives the type of what it selects.
    pub(super) fn path(
        &mut self,
        node: &mut Node,
        is_attribute: bool,
        this: &Entity<'p>,
    ) -> Option<Arc<Typing>> {
        let written = node.clone();
        let (first, steps) = written.items().split_first()?;
        let (start, template) = (first.text()?, self.node_template(first.text()?));
        let is_keyword = |step: &Node| {
            matches!(step.text(), Some("CAPABILITY" | "RELATIONSHIP" | "SOURCE" | "TARGET"))
        };
        if !self.is_v1
            && (!["SOURCE", "TARGET", "HOST"].contains(&start)
                || template.is_some()
                || steps.iter().any(is_keyword))
        {
            template.is_none().then(|| paths::path(node));
            return None;
        }
        if steps.is_empty() && self.is_own_member(first, is_attribute, this) {
            self.note(
                written.span,
                "this path does not say where it starts, so it starts at `SELF`",
            );
            node.edit_items(|items| items.insert(0, Node::string("SELF")));
            return self.path(node, is_attribute, this);
        }
        let unknown = NodeEntity::default();
        let (own, lead) = match (start, *this) {
            ("SOURCE", Entity::Relationship { source, .. }) => {
                (source, vec![Node::string("SELF"), first.clone()])
            }
            ("TARGET", Entity::Relationship { target, .. }) => {
                (target, vec![Node::string("SELF"), first.clone()])
            }
            ("SOURCE" | "TARGET", _) if template.is_none() => {
                (unknown, vec![Node::string("SELF"), first.clone()])
            }
            ("SELF" | "HOST", Entity::Node(own)) => (own, vec![first.with_text("SELF")]),
            // Within a requirement, some tools take `SELF` for the node that has it.
            ("SELF", Entity::Relationship { of, source, .. }) => {
                let search =
                    &mut Search { is_attribute, tries_subtypes: false, visits_left: MOST_VISITS };
                let tables = self.types.of_type(of).map(|it| (&it.properties, &it.attributes));
                let is_own =
                    tables.is_some_and(|tables| member(tables, steps, is_attribute).is_some());
                if is_own || self.route(source, steps, search).is_none() {
                    return self.member_of(of, steps, is_attribute);
                }
                (source, vec![first.clone(), Node::string("SOURCE")])
            }
            _ if let Some(of) =
                self.relationship_template(start).filter(|_| template.is_none()) =>
            {
                return self.member_of(of, steps, is_attribute);
            }
            _ => (template.unwrap_or(unknown), vec![first.clone()]),
        };
        let is_host = start == "HOST" && template.is_none();
        let route = [false, true].into_iter().find_map(|tries_subtypes| {
            let search = &mut Search { is_attribute, tries_subtypes, visits_left: MOST_VISITS };
            if is_host {
                self.through_hosts(own, steps, search)
            } else {
                self.route(own, steps, search)
            }
        });
        let (steps, typing) = match route {
            Some(route) => {
                self.reads(route.member, &written);
                if own.template.is_none() && route.steps.len() > 1 {
                    self.reads_of_host(route.member, &written);
                }
                let typing = self.part(&route.member.typing, &route.rest);
                ([route.steps, route.rest].concat(), typing)
            }
            None if is_host => {
                self.ask(written.span, "2.0 has no `HOST`, and no host that is known here has this: write the path to it");
                return None;
            }
            None => (self.likely_steps(own, steps, &written), None),
        };
        node.edit_items(|items| *items = [lead, steps].concat());
        typing
    }

    fn is_own_member(&self, name: &Node, is_attribute: bool, this: &Entity) -> bool {
        let Entity::Node(node) = this else { return false };
        let tables = self.types.of_type(node.of).map(|it| (&it.properties, &it.attributes));
        tables.is_some_and(|tables| {
            member(tables, std::slice::from_ref(name), is_attribute).is_some()
        })
    }

    fn reads(&mut self, member: &Member<EffectiveProperty>, path: &Node) {
        if self.difference(member) == Some(Difference::Dropped) {
            let name = &member.name;
            self.ask(
                path.span,
                format!("`{SIMPLE_PROFILE}` has no `{name}`: define it, and give it a value"),
            );
        }
    }

    fn member_of(
        &mut self,
        of: TypeRef,
        steps: &[Node],
        is_attribute: bool,
    ) -> Option<Arc<Typing>> {
        let effective = self.types.of_type(of)?;
        let route = member((&effective.properties, &effective.attributes), steps, is_attribute)?;
        self.reads(route.member, &steps[0]);
        self.part(&route.member.typing, &route.rest)
    }

    /// For a path to a member that no type in sight has.
    fn likely_steps(&mut self, node: NodeEntity, steps: &[Node], path: &Node) -> Vec<Node> {
        let ([first, rest @ ..], true) = (steps, steps.len() > 1) else { return steps.to_vec() };
        let (effective, name) = (self.types.of_type(node.of), first.text().unwrap_or_default());
        if effective.is_some_and(|it| it.capabilities.get(name).is_some()) {
            return [&[Node::string("CAPABILITY")], steps].concat();
        }
        if effective.is_some_and(|it| it.requirements.get(name).is_some()) {
            self.note(
                path.span,
                "no type in sight has what this path names, so it is taken to be the target's",
            );
            let (index, rest) = split_index(rest);
            return [
                &[Node::string("RELATIONSHIP"), first.clone()],
                index,
                &[Node::string("TARGET")],
                rest,
            ]
            .concat();
        }
        let reason = format!(
            "`{name}` may be a property, a capability or a requirement: in 2.0 the last two need `CAPABILITY` or `RELATIONSHIP` before them"
        );
        self.ask(path.span, reason);
        steps.to_vec()
    }

    /// `HOST` is the nearest node below `node` that has the member.
    fn through_hosts(
        &self,
        node: NodeEntity<'p>,
        steps: &[Node],
        search: &mut Search,
    ) -> Option<Route<'p>> {
        const TALLEST_STACK: usize = 16;
        let (mut node, mut lead) = (node, Vec::new());
        let is_hosting = |of: TypeRef| {
            let mut lineage = of.id().into_iter().flat_map(|id| self.program.lineage(id));
            lineage.any(|id| self.program.definition(id).name.ends_with("HostedOn"))
        };
        for _ in 0..TALLEST_STACK {
            let all = self.types.of_type(node.of)?.requirements.members();
            let host = all.iter().find(|it| is_hosting(it.relationship));
            let host = host.or(all.iter().find(|it| it.name == "host"))?;
            let Entity::Relationship { target, .. } = self.fulfilment(node, host) else { break };
            lead.extend([
                Node::string("RELATIONSHIP"),
                Node::string(&host.name),
                Node::string("TARGET"),
            ]);
            if let Some(route) = self.route(target, steps, search) {
                return Some(route.after(lead));
            }
            node = target;
        }
        None
    }

    fn fulfilment(
        &self,
        node: NodeEntity<'p>,
        requirement: &Member<EffectiveRequirement>,
    ) -> Entity<'p> {
        let mut assignments = node.template.into_iter().flat_map(|it| &it.requirements);
        self.relationship_entity(
            node,
            requirement,
            assignments.find(|it| *it.name == *requirement.name),
        )
    }

    fn route(
        &self,
        node: NodeEntity<'p>,
        steps: &[Node],
        search: &mut Search,
    ) -> Option<Route<'p>> {
        let exact = self.exact_route(node, steps, search);
        if exact.is_some() || !search.tries_subtypes || node.template.is_some() {
            return exact;
        }
        let all = node.of.id().map_or(self.program.parents_first(), |id| self.program.subtree(id));
        let nodes = all.iter().filter(|id| self.program.kind(**id) == Kind::Node);
        let nodes =
            nodes.take(search.visits_left).map(|id| NodeEntity::of_type(TypeRef::Defined(*id)));
        // A path through a requirement fits far more types by chance than a direct one.
        nodes
            .filter_map(|node| self.exact_route(node, steps, search))
            .min_by_key(|route| route.steps.len())
    }

    fn exact_route(
        &self,
        node: NodeEntity<'p>,
        steps: &[Node],
        search: &mut Search,
    ) -> Option<Route<'p>> {
        search.visits_left = search.visits_left.checked_sub(1)?;
        let (effective, (first, rest)) = (self.types.of_type(node.of)?, steps.split_first()?);
        let (name, is_attribute) = (first.text()?, search.is_attribute);
        let in_capability = effective.capabilities.get(name).and_then(|capability| {
            let route =
                member((&capability.properties, &capability.attributes), rest, is_attribute)?;
            Some(route.after([Node::string("CAPABILITY"), first.clone()]))
        });
        // A node often has a capability and a requirement of one name.
        let (dropped, in_capability) = match in_capability {
            Some(route)
                if self.difference(route.member).is_some_and(|it| it == Difference::Dropped) =>
            {
                (Some(route), None)
            }
            other => (None, other),
        };
        in_capability
            .or_else(|| {
                const MOST_STEPS: usize = 32;
                let requirement =
                    effective.requirements.get(name).filter(|_| steps.len() < MOST_STEPS)?;
                let (index, rest) = split_index(rest);
                let route = self.beyond(self.fulfilment(node, requirement), rest, search)?;
                Some(route.after([&[Node::string("RELATIONSHIP"), first.clone()], index].concat()))
            })
            .or(dropped)
            .or_else(|| member((&effective.properties, &effective.attributes), steps, is_attribute))
    }

    /// After a requirement comes a member of the capability that fulfils it, of its node, or of the relationship.
    fn beyond(
        &self,
        relationship: Entity<'p>,
        steps: &[Node],
        search: &mut Search,
    ) -> Option<Route<'p>> {
        let Entity::Relationship { of, target, capability, .. } = relationship else { return None };
        let (types, is_attribute) = (self.types, search.is_attribute);
        let of_type = |of| {
            let effective = types.of_type(of)?;
            member((&effective.properties, &effective.attributes), steps, is_attribute)
        };
        let offered = types.of_type(target.of).filter(|_| capability.id().is_some());
        let offered = offered.map(|it| it.capabilities.members()).unwrap_or_default();
        let mut fitting = offered.into_iter().filter(|it| types.may_derive(it.of, capability));
        let in_capability = of_type(capability)
            .or_else(|| {
                fitting.find_map(|it| member((&it.properties, &it.attributes), steps, is_attribute))
            })
            .filter(|route| self.difference(route.member) != Some(Difference::Dropped));
        in_capability
            .map(|route| route.after([Node::string("CAPABILITY")]))
            .or_else(|| Some(self.route(target, steps, search)?.after([Node::string("TARGET")])))
            .or_else(|| of_type(of))
    }
}

/// The property or attribute that the first of `steps` names.
fn member<'p>(
    (properties, attributes): (&'p Properties, &'p Properties),
    steps: &[Node],
    is_attribute: bool,
) -> Option<Route<'p>> {
    let (first, rest) = steps.split_first()?;
    let (property, attribute) = (properties.get(first.text()?), attributes.get(first.text()?));
    let member = if is_attribute { attribute.or(property) } else { property.or(attribute) }?;
    Some(Route { steps: vec![first.clone()], member, rest: rest.to_vec() })
}

/// The index of a relationship, if the steps start with one, and the steps after it.
fn split_index(steps: &[Node]) -> (&[Node], &[Node]) {
    steps.split_at(usize::from(steps.len() > 1 && steps[0].as_integer().is_some()))
}
