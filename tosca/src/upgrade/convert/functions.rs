//! Function calls and their paths. A path of 1.x does not say whether a step is a capability, a
//! requirement or a property, so each is looked up.

use std::sync::Arc;

use super::Converter;
use super::values::{escape, quote};
use crate::builtin::{BuiltinType, Function};
use crate::effective::{
    EffectiveProperty, EffectiveRequirement, Member, Properties, TypeRef, Typing,
};
use crate::model::{Expr, Members, RequirementAssignment, Template};
use crate::upgrade::paths;
use crate::upgrade::simple_profile::{Difference, SIMPLE_PROFILE};
use crate::upgrade::walk::call;
use crate::yaml::{Entry, Node, Style};
use crate::{Dialect, Kind};

#[derive(Clone, Copy, Default)]
pub(super) struct NodeEntity<'p> {
    pub of: TypeRef,
    pub template: Option<&'p Template>,
}

/// What `SELF` stands for.
#[derive(Clone, Copy)]
pub(super) enum Entity<'p> {
    Unknown,
    Node(NodeEntity<'p>),
    Relationship {
        of: TypeRef,
        source: NodeEntity<'p>,
        target: NodeEntity<'p>,
        capability: TypeRef,
    },
}

impl NodeEntity<'_> {
    pub fn of_type(of: TypeRef) -> Self {
        Self { of, template: None }
    }
}

impl Entity<'_> {
    pub fn relationship_of_type(of: TypeRef) -> Self {
        let unknown = NodeEntity::default();
        Self::Relationship { of, source: unknown, target: unknown, capability: TypeRef::Absent }
    }
}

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

fn word(text: &str) -> Node {
    Node::string(text)
}

impl<'p> Converter<'p, '_> {
    /// The type of a template, which it may have from the one that it copies.
    pub(super) fn template_type(
        &self,
        kind: Kind,
        own: &Template,
        all: &Members<Template>,
    ) -> TypeRef {
        let copies = std::iter::successors(Some(own), |each| all.get(&**each.copy.as_ref()?));
        let name = copies.take(16).find_map(|each| each.type_name.as_deref());
        self.types.type_ref(self.file, kind, name, TypeRef::Unknown)
    }

    pub(super) fn node_template(&self, name: &str) -> Option<NodeEntity<'p>> {
        let all = &self.service?.nodes;
        let template = all.get(name)?;
        Some(NodeEntity {
            of: self.template_type(Kind::Node, template, all),
            template: Some(template),
        })
    }

    fn relationship_template(&self, name: &str) -> Option<TypeRef> {
        let all = &self.service?.relationships;
        Some(self.template_type(Kind::Relationship, all.get(name)?, all))
    }

    /// The relationship that fulfils a requirement of `source`.
    pub(super) fn relationship_entity(
        &self,
        source: NodeEntity<'p>,
        definition: &EffectiveRequirement,
        assignment: Option<&RequirementAssignment>,
    ) -> Entity<'p> {
        let named = |kind, name, of| self.types.type_ref(self.file, kind, name, of);
        let node = assignment.and_then(|it| it.node.as_deref());
        let target = node.and_then(|name| self.node_template(name));
        let target =
            target.unwrap_or(NodeEntity::of_type(named(Kind::Node, node, definition.node)));
        let relationship = assignment.and_then(|it| it.relationship.as_ref()?.type_name.as_deref());
        let of = relationship.and_then(|name| self.relationship_template(name));
        let of = of.unwrap_or(named(Kind::Relationship, relationship, definition.relationship));
        Entity::Relationship {
            of,
            source,
            target,
            capability: self.types.wanted_capability(definition),
        }
    }

    pub(super) fn is_call(&self, node: &Node, typing: Option<&Arc<Typing>>) -> bool {
        let [Entry { key, value }] = node.entries() else { return false };
        let reads_as_call = |dialect| {
            let bare = Node::map([Entry { key: key.clone(), value: Node::default() }]);
            Expr::new(&bare, dialect).call().is_some()
        };
        // A credential may have nothing but its `token`.
        let is_field = |typing: &Arc<Typing>| {
            !value.is_list()
                && self.types.fields_of(typing).get(key.text().unwrap_or_default()).is_some()
        };
        if self.is_v1 {
            return reads_as_call(self.document.dialect) && !typing.is_some_and(is_field);
        }
        let is_no_map =
            typing.and_then(|it| self.base(it)).is_some_and(|it| it != BuiltinType::Map);
        reads_as_call(Dialect::V2_0) || (is_no_map && reads_as_call(Dialect::V1_3))
    }

    /// Gives the type of the result, if that is a defined one.
    pub(super) fn call(&mut self, node: &mut Node, this: &Entity<'p>) -> Option<Arc<Typing>> {
        if let Some(text) = self.without_function(node, this) {
            *node = Node { span: node.span, ..text };
            return Some(Typing::of(TypeRef::Builtin(BuiltinType::String)));
        }
        let [Entry { key, value: arguments }] = node.entries_mut() else { return None };
        let written = key.text()?.to_owned();
        let (name, is_older) =
            written.strip_prefix('$').map_or((&*written, true), |it| (it, false));
        *key = key.with_text(&format!("${name}"));
        let function = Function::named(name);
        if matches!(function, Some(Function::Concat | Function::Join | Function::Token)) && is_older
        {
            self.text_function(node, function?, this);
            return None;
        }
        if !matches!(function, Some(Function::GetProperty | Function::GetAttribute))
            || !arguments.is_list()
        {
            self.value(arguments, None, this);
        } else {
            arguments.items_mut().iter_mut().for_each(|step| self.value(step, None, this));
        }
        match function {
            Some(Function::GetInput) => {
                let steps = if arguments.is_list() {
                    arguments.items()
                } else {
                    std::slice::from_ref(&*arguments)
                };
                let input = self.inputs.get(steps.first()?.text()?)?;
                self.part(&input.typing, &steps[1..])
            }
            Some(Function::GetProperty) => self.path(arguments, false, this),
            Some(Function::GetAttribute) => self.path(arguments, true, this),
            Some(Function::GetArtifact) if is_older => {
                let is_local = |step: &Node| step.text() == Some("LOCAL_FILE");
                if arguments.items().len() == 3 && is_local(&arguments.items()[2]) {
                    arguments.edit_items(|steps| steps.truncate(2));
                }
                if arguments.items().len() > 2 || arguments.items().first()?.text() == Some("HOST")
                {
                    self.ask(key.span, "`$get_artifact` takes only a path and a name in 2.0");
                }
                paths::path(arguments);
                None
            }
            None if is_older => {
                let advice = match name {
                    "get_operation_output" => "map the output to an attribute, and read that",
                    _ => "declare a function under `functions`, or write the value",
                };
                self.ask(key.span, format!("2.0 has no function `{name}`: {advice}"));
                None
            }
            _ => None,
        }
    }

    /// Another way to the text that a call of 1.x gives, where 2.0 has no such call.
    fn without_function(&mut self, node: &Node, this: &Entity<'p>) -> Option<Node> {
        self.is_v1.then_some(())?;
        if let Some(arguments) = node.get("get_operation_output") {
            return self.read_output(arguments, this);
        }
        let [start, attribute] = node.get("get_attribute")?.items() else { return None };
        let attribute = attribute.text().filter(|it| *it == "tosca_name")?;
        let owner = self.only_node(start.text()?, this)?;
        self.difference(self.types.of_type(owner.of)?.attributes.get(attribute)?)?;
        let mut name = Node::string(&owner.template?.name);
        escape(&mut name);
        self.note(node.span, "2.0 has no `tosca_name`, so this is the template's name");
        Some(name)
    }

    /// Whether a result of that type is written out as text by 1.x, and is no string in 2.0.
    pub(super) fn needs_text(&self, found: Option<&Arc<Typing>>) -> bool {
        use BuiltinType::{List, Map, Range, String};
        let base = found.and_then(|found| self.base(found)).filter(|_| self.is_v1);
        base.is_some_and(|base| !matches!(base, String | List | Map | Range))
    }

    /// Makes `node` the text of `parts`, of which some are no strings.
    pub(super) fn join(&mut self, node: &mut Node, parts: Vec<Node>) {
        let reason = "2.0 has no function that turns a value into text, so this relies on `$join`";
        self.note(node.span, reason);
        *node = Node { span: node.span, style: Style::Plain, ..call("join", [Node::list(parts)]) };
    }

    fn text_function(&mut self, node: &mut Node, function: Function, this: &Entity<'p>) {
        let (mut is_text, arguments) = (true, &mut node.entries_mut()[0].value);
        for (position, argument) in arguments.items_mut().iter_mut().enumerate() {
            if self.is_call(argument, None) {
                let found = self.call(argument, this);
                is_text &= !self.needs_text(found.as_ref());
                continue;
            }
            self.value(argument, None, this);
            argument.items_mut().iter_mut().for_each(quote);
            if (function, position) != (Function::Token, 2) {
                quote(argument);
            }
        }
        if function == Function::Concat && !is_text {
            let parts = arguments.items().to_vec();
            self.join(node, parts);
        }
    }

    /// The type of the part of a value that `steps` select.
    fn part(&self, typing: &Arc<Typing>, steps: &[Node]) -> Option<Arc<Typing>> {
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
            node.edit_items(|items| items.insert(0, word("SELF")));
            return self.path(node, is_attribute, this);
        }
        let unknown = NodeEntity::default();
        let (own, lead) = match (start, *this) {
            ("SOURCE", Entity::Relationship { source, .. }) => {
                (source, vec![word("SELF"), first.clone()])
            }
            ("TARGET", Entity::Relationship { target, .. }) => {
                (target, vec![word("SELF"), first.clone()])
            }
            ("SOURCE" | "TARGET", _) if template.is_none() => {
                (unknown, vec![word("SELF"), first.clone()])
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
                (source, vec![first.clone(), word("SOURCE")])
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
            return [&[word("CAPABILITY")], steps].concat();
        }
        if effective.is_some_and(|it| it.requirements.get(name).is_some()) {
            self.note(
                path.span,
                "no type in sight has what this path names, so it is taken to be the target's",
            );
            let (index, rest) = split_index(rest);
            return [&[word("RELATIONSHIP"), first.clone()], index, &[word("TARGET")], rest]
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
            lead.extend([word("RELATIONSHIP"), word(&host.name), word("TARGET")]);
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
            Some(route.after([word("CAPABILITY"), first.clone()]))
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
                Some(route.after([&[word("RELATIONSHIP"), first.clone()], index].concat()))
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
            .map(|route| route.after([word("CAPABILITY")]))
            .or_else(|| Some(self.route(target, steps, search)?.after([word("TARGET")])))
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
