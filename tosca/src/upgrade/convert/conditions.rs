//! Node filters, preconditions and triggers, each of which is one boolean expression in 2.0.

use std::sync::Arc;

use super::entities::Entity;
use super::{Converter, entries, key_span, listed, named_items};
use crate::Kind;
use crate::effective::{Properties, TypeRef, Typing};
use crate::upgrade::clauses::{self, all_of};
use crate::upgrade::keys;
use crate::upgrade::walk::call;
use crate::yaml::{Entry, Node};

/// The entries of a map, or of a list of maps.
fn all_entries(node: &Node) -> impl Iterator<Item = &Entry> {
    node.items().iter().chain([node]).flat_map(Node::entries)
}

fn words<'w>(steps: impl IntoIterator<Item = &'w str>) -> Vec<Node> {
    steps.into_iter().map(Node::string).collect()
}

impl<'p> Converter<'p, '_> {
    /// Puts `clauses` under `key`. `None` is what could not be converted, and no clause is always true.
    pub(super) fn set_condition(
        &mut self,
        owner: &mut Node,
        key: &str,
        clauses: Option<Vec<Node>>,
    ) {
        match clauses.map(all_of) {
            Some(Some(condition)) => owner.set(key, condition),
            Some(None) => drop(owner.remove(key)),
            None => self.ask(key_span(owner, key), "write this as one boolean expression"),
        }
    }

    pub(super) fn node_filter(&mut self, owner: &mut Node, this: &Entity<'p>) {
        if let Some(filter) = owner.get("node_filter").filter(|_| self.is_v1) {
            let clauses = self.filter(filter, this);
            self.set_condition(owner, "node_filter", clauses);
        }
    }

    pub(super) fn filter(&mut self, filter: &Node, this: &Entity<'p>) -> Option<Vec<Node>> {
        let (node, start, wanted) = match *this {
            Entity::Node(node) => (node, &["SELF"][..], TypeRef::Absent),
            Entity::Relationship { target, capability, .. } => {
                (target, &["SELF", "TARGET"][..], capability)
            }
            Entity::Unknown => return None,
        };
        let (types, mut clauses) = (self.types, Vec::new());
        let effective = types.of_type(node.of);
        for Entry { key, value } in all_entries(filter) {
            if key.text()? == "properties" {
                clauses.extend(self.tests(value, start, effective.map(|it| &it.properties))?);
                continue;
            }
            (key.text()? == "capabilities").then_some(())?;
            for tested in all_entries(value) {
                let offered = effective.map(|it| it.capabilities.members()).unwrap_or_default();
                let of = self.resolve(&tested.key, Kind::Capability).map(TypeRef::Defined);
                let named = offered.iter().find(|it| it.name == tested.name());
                let typed =
                    || offered.iter().find(|it| of.is_some_and(|of| types.may_derive(it.of, of)));
                let (path, table) = match (named.or_else(typed), of) {
                    (Some(own), _) => {
                        ([start, &["CAPABILITY", &own.name]].concat(), Some(&own.properties))
                    }
                    (None, None) => ([start, &["CAPABILITY", tested.name()]].concat(), None),
                    // 2.0 reaches a capability by its type only if it is the one that is asked for.
                    (None, Some(of)) => {
                        (wanted.id().is_some() && types.may_derive(of, wanted)).then_some(())?;
                        (vec!["SELF", "CAPABILITY"], types.of_type(of).map(|it| &it.properties))
                    }
                };
                for group in all_entries(&tested.value) {
                    (group.name() == "properties").then_some(())?;
                    clauses.extend(self.tests(&group.value, &path, table)?);
                }
            }
        }
        Some(clauses)
    }

    /// The constraints that a filter puts on the properties of what `path` leads to.
    fn tests(
        &mut self,
        tests: &Node,
        path: &[&str],
        table: Option<&Properties>,
    ) -> Option<Vec<Node>> {
        let mut clauses = Vec::new();
        for test in all_entries(tests) {
            let subject = call("get_property", words([path, &[test.name()]].concat()));
            let typing = table.and_then(|table| table.get(test.name())).map(|it| &it.typing);
            clauses.extend(self.constraints(&subject, typing, &test.value)?);
        }
        Some(clauses)
    }

    /// One constraint, a list of them, or a value that `subject` must equal.
    pub(super) fn constraints(
        &mut self,
        subject: &Node,
        typing: Option<&Arc<Typing>>,
        written: &Node,
    ) -> Option<Vec<Node>> {
        let mut all: Vec<Entry> = all_entries(written).cloned().collect();
        if all.is_empty() || self.is_call(written, typing) {
            all = vec![Entry::new("equal", written.clone())];
        }
        let base = typing.and_then(|typing| self.base(typing));
        let convert = |mut constraint: Entry| {
            self.bounds(&mut constraint, typing);
            clauses::clause(subject, base, &constraint)
        };
        all.into_iter().map(convert).collect()
    }

    /// The condition clauses of a workflow or trigger, on the attributes of what `path` leads to.
    fn clauses(&mut self, written: &Node, path: &[&str], of: TypeRef) -> Option<Vec<Node>> {
        let mut clauses = Vec::new();
        for Entry { key, value } in all_entries(written) {
            match key.text()? {
                "and" | "assert" => clauses.extend(all_of(self.clauses(value, path, of)?)),
                name @ ("or" | "not") => {
                    let mut any = self.clauses(value, path, of)?;
                    let any = if any.len() > 1 { call("or", any) } else { any.pop()? };
                    clauses.push(if name == "not" { call("not", [any]) } else { any });
                }
                name => {
                    let subject = call("get_attribute", words([path, &[name]].concat()));
                    let member = self.types.of_type(of).and_then(|it| it.attributes.get(name));
                    let typing = member.map(|member| &member.typing);
                    clauses.extend(all_of(self.constraints(&subject, typing, value)?));
                }
            }
        }
        Some(clauses)
    }

    /// The node that a step or precondition is about. `Unknown` if it is a relationship or a group.
    fn target_type(&self, owner: &Node) -> TypeRef {
        let name = owner.get("target").filter(|_| owner.get("target_relationship").is_none());
        name.and_then(|name| self.node_template(name.text()?)).map_or(TypeRef::Unknown, |it| it.of)
    }

    pub(super) fn workflow(&mut self, body: &mut Node) {
        if let Some(all) = body.get("preconditions").filter(|_| self.is_v1) {
            let convert = |each: &Node| {
                let target =
                    each.get("target")?.text().filter(|it| self.node_template(it).is_some())?;
                let relationship = each.get("target_relationship").and_then(Node::text);
                let path = relationship.map_or(vec![target], |it| vec![target, "RELATIONSHIP", it]);
                let of = self.target_type(each);
                self.clauses(each.get("condition").unwrap_or(&Node::default()), &path, of)
            };
            let clauses: Option<Vec<_>> = all.items().iter().map(convert).collect();
            keys::rename(body, "preconditions", "precondition");
            self.set_condition(body, "precondition", clauses.map(|all| all.concat()));
        }
        for Entry { value: step, .. } in entries(body, "steps") {
            let of = self.target_type(step);
            if let Some(filter) = step.get("filter").filter(|_| self.is_v1) {
                match self.clauses(filter, &["SELF"], of) {
                    Some(clauses) => step.set("filter", Node::list(clauses)),
                    None => self.set_condition(step, "filter", None),
                }
            }
            let target = step.get("target").and_then(|name| self.node_template(name.text()?));
            let this = target.filter(|_| of.id().is_some()).map_or(Entity::Unknown, Entity::Node);
            self.activities(step, "activities", &this);
        }
    }

    fn activities(&mut self, owner: &mut Node, key: &str, this: &Entity<'p>) {
        for activity in named_items(owner, key) {
            self.assignments(&mut activity.value, "inputs", None, this);
        }
    }

    pub(super) fn triggers(&mut self, owner: &mut Node) {
        for Entry { value: body, .. } in
            entries(owner, "triggers").iter_mut().filter(|_| self.is_v1).collect::<Vec<_>>()
        {
            keys::rename(body, "event_type", "event");
            if let Some(name) = body.get("event").and_then(|event| event.get("type")).cloned() {
                body.set("event", name);
            }
            // 1.x may put the condition beside its period, and 2.0 has no period.
            let extended = body.get("condition").filter(|it| it.get("constraint").is_some());
            if let Some(mut timing) = extended.cloned() {
                body.set("condition", timing.remove("constraint").unwrap_or_default());
                body.edit_entries(|entries| entries.extend_from_slice(timing.entries()));
            }
            if let Some(condition) = body.get("condition") {
                let clauses = self.clauses(condition, &["SELF"], TypeRef::Unknown);
                let clauses = clauses.filter(|_| condition.text().is_none());
                self.set_condition(body, "condition", clauses);
            }
            listed(body, "action");
            self.activities(body, "action", &Entity::Unknown);
        }
    }
}
