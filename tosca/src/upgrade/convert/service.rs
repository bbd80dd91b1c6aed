//! The topology template, which 2.0 calls the service template.

use super::entities::{Entity, NodeEntity};
use super::interfaces::Within;
use super::names::Use;
use super::properties::Role;
use super::{Converter, entries, key_span, listed, named_items};
use crate::Kind;
use crate::effective::{Properties, Source, TypeRef};
use crate::model::{Members, Property};
use crate::upgrade::keys;
use crate::yaml::{Entry, Node};

impl<'p> Converter<'p, '_> {
    pub(super) fn service(&mut self, body: &mut Node) {
        self.service = self.document.service.as_deref();
        let (service, nothing) = (self.service, &Entity::Unknown);
        self.inputs = self.parameters(service.map(|it| &it.inputs), Properties::default());
        let inputs = self.inputs.clone();
        self.definitions(body, "inputs", Some(&inputs), Role::Parameter, nothing);
        for Entry { key, value } in entries(body, "node_templates") {
            let node = key.text().and_then(|name| self.node_template(name));
            self.node(value, node.unwrap_or_default());
        }
        self.in_relationship_template = true;
        for Entry { key, value } in entries(body, "relationship_templates") {
            let all = service.map(|service| &service.relationships);
            let own = all.zip(key.text()).and_then(|(all, name)| Some((all, all.get(name)?)));
            let of = own.map(|(all, own)| self.template_type(Kind::Relationship, own, all));
            let this = &self
                .first_use(key)
                .unwrap_or(Entity::relationship_of_type(of.unwrap_or_default()));
            let table = of.and_then(|of| self.types.of_type(of)).map(|it| &it.interfaces);
            self.interfaces(value, table, Within::Template, this);
            self.template(value, Kind::Relationship, of, this);
        }
        self.in_relationship_template = false;
        for group in entries(body, "groups") {
            self.group_behaviour(&mut group.value);
            listed(&mut group.value, "members");
            self.template(&mut group.value, Kind::Group, None, nothing);
        }
        for policy in named_items(body, "policies") {
            listed(&mut policy.value, "targets");
            self.triggers(&mut policy.value);
            self.template(&mut policy.value, Kind::Policy, None, nothing);
        }
        for Entry { key, value } in entries(body, "workflows") {
            let workflow = service.zip(key.text()).and_then(|(it, name)| it.workflows.get(name));
            self.inputs = self.parameters(workflow.map(|it| &it.inputs), inputs.clone());
            self.definitions(value, "inputs", Some(&self.inputs.clone()), Role::Parameter, nothing);
            self.definitions(value, "outputs", None, Role::Mapped, nothing);
            value
                .get_mut("implementation")
                .into_iter()
                .for_each(|it| self.implementation(it, nothing));
            self.workflow(value);
        }
        self.inputs = inputs;
        let outputs = self.parameters(service.map(|it| &it.outputs), Properties::default());
        self.definitions(body, "outputs", Some(&outputs), Role::Output, nothing);
        self.substitution(body);
        if self.is_v1 {
            self.retype_inputs(body);
            self.map_outputs_of_templates(body);
            self.copies(body, "node_templates");
            self.copies(body, "relationship_templates");
        }
        if self.is_v1
            && body
                .get("node_templates")
                .is_none_or(|nodes| !nodes.is_map() && nodes.items().is_empty())
        {
            body.set("node_templates", Node::map([]));
        }
    }

    fn parameters(&self, written: Option<&Members<Property>>, table: Properties) -> Properties {
        let source = Source { file: self.file, owner: None };
        written.map_or(table.clone(), |written| self.types.properties(source, written, table))
    }

    /// The first relationship that the template `name` makes, which tells what its ends are.
    fn first_use(&self, name: &Node) -> Option<Entity<'p>> {
        // Only a path from one of the ends asks, and a search for each template would be quadratic.
        let span = self.service?.relationships.get(name.text()?)?.span;
        let text = self.document.yaml.text.get(span.range())?;
        (text.contains("SOURCE") || text.contains("TARGET")).then_some(())?;
        self.service?.nodes.iter().find_map(|(node, template)| {
            let assignment = template.requirements.iter().find(|each| {
                each.relationship.as_ref().and_then(|it| it.type_name.as_deref()) == name.text()
            })?;
            let source = self.node_template(node)?;
            let definition = self.types.of_type(source.of)?.requirements.get(&assignment.name)?;
            Some(self.relationship_entity(source, definition, Some(assignment)))
        })
    }

    /// What all templates have. `of` is its type, if that may be another than the one it names.
    fn template(&mut self, body: &mut Node, kind: Kind, of: Option<TypeRef>, this: &Entity<'p>) {
        let named = body.get("type").and_then(|name| self.resolve(name, kind));
        let effective = of.and_then(TypeRef::id).or(named).map(|id| self.types.of(id));
        self.assignments(body, "properties", effective.map(|it| &it.properties), this);
        for Entry { key, value } in
            entries(body, "attributes").iter_mut().filter(|_| self.is_v1).collect::<Vec<_>>()
        {
            let is_described = value.entries().len() == 2 && value.get("description").is_some();
            if let Some(given) = value.get("value").filter(|_| is_described).cloned() {
                self.note(
                    key.span,
                    "an assignment has no `description` in 2.0, so only its value stays",
                );
                *value = given;
            }
        }
        self.assignments(body, "attributes", effective.map(|it| &it.attributes), this);
        self.name_at(body, "type", kind, Use::Exact);
    }

    fn node(&mut self, body: &mut Node, node: NodeEntity<'p>) {
        let (this, effective) = (&Entity::Node(node), self.types.of_type(node.of));
        if let Some(template) = node.template.filter(|_| self.is_v1) {
            self.instance_of(node.of, template.name.span, |name| {
                template.properties.get(name).is_some_and(|it| !it.node.is_null())
                    || template.requirements.iter().any(|each| *each.name == *name)
            });
        }
        self.operation_outputs(body, None);
        self.template(body, Kind::Node, Some(node.of), this);
        for Entry { key, value } in entries(body, "capabilities") {
            let capability =
                effective.zip(key.text()).and_then(|(it, name)| it.capabilities.get(name));
            self.assignments(value, "properties", capability.map(|it| &it.properties), this);
            self.assignments(value, "attributes", capability.map(|it| &it.attributes), this);
        }
        self.requirement_assignments(body, node);
        self.interfaces(body, effective.map(|it| &it.interfaces), Within::Template, this);
        self.artifacts(body, effective.map(|it| &it.artifacts), this);
        self.node_filter(body, this);
        self.directives(body);
        keys::rename(body, "instance_count", "count");
        body.get_mut("count").into_iter().for_each(|count| self.value(count, None, this));
        self.occurrences_as_count(body);
    }

    fn directives(&mut self, body: &mut Node) {
        let (mut others, at) = (Vec::new(), key_span(body, "directives"));
        let mut all = listed(body, "directives").to_vec();
        all.retain_mut(|directive| {
            let standard = match directive.text() {
                Some("select" | "selectable") => "select",
                Some("substitute" | "substitutable") => "substitute",
                Some("create") => "create",
                _ if !self.is_v1 => return true,
                _ => {
                    others.push(directive.clone());
                    return false;
                }
            };
            *directive = directive.with_text(standard);
            true
        });
        // In 1.x, a filter by itself makes a node one that the processor selects.
        if self.is_v1 && all.is_empty() && body.get("node_filter").is_some() {
            all.push(Node::string("select"));
        }
        if !others.is_empty() {
            self.note(at, "directives that 2.0 does not have are now only in `metadata`");
            body.set("directives", Node::list(others));
            keys::move_to_metadata(body, "directives", "directives");
        }
        if !all.is_empty() {
            body.get_or_insert("directives").edit_items(|items| *items = all);
        }
    }
}
