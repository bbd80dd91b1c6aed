//! Interfaces, their operations, and artifacts.

use super::entities::Entity;
use super::names::Use;
use super::properties::Role;
use super::{Converter, entries, listed, prepend};
use crate::effective::{EffectiveInterface, Member, Properties, Table};
use crate::model::Artifact;
use crate::upgrade::{keys, walk};
use crate::yaml::{Entry, Node};
use crate::{Kind, edit, path};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Within {
    Type,
    Template,
}

impl<'p> Converter<'p, '_> {
    pub(super) fn interfaces(
        &mut self,
        owner: &mut Node,
        table: Option<&Table<EffectiveInterface>>,
        within: Within,
        this: &Entity<'p>,
    ) {
        let written = owner.get("interfaces").cloned().unwrap_or_default();
        for Entry { key, value: body } in entries(owner, "interfaces") {
            let mut effective = table.zip(key.text()).and_then(|(table, name)| table.get(name));
            // 1.x also names an interface by its type.
            let named_type = self.resolve(key, Kind::Interface).filter(|_| self.is_v1);
            if effective.is_none() {
                let mut all = table.map(Table::members).unwrap_or_default().into_iter();
                effective = all.find(|each| named_type.is_some() && each.of.id() == named_type);
                if let Some(own) = effective.filter(|own| written.get(&own.name).is_none()) {
                    *key = key.with_text(&own.name);
                }
            }
            if let Some(effective) = effective.filter(|_| within == Within::Type && self.is_v1) {
                self.put_in_mappings(body, effective);
            }
            self.interface(body, effective.map(|it| &**it), within, this);
            let is_new = effective.is_some_and(|it| it.refined().is_none());
            let given = body.get("type").and_then(|name| self.resolve(name, Kind::Interface));
            let defined = effective.and_then(|it| it.of.id());
            match (within, defined.or(named_type)) {
                (Within::Template, _) if given == defined => drop(body.remove("type")),
                (Within::Type, Some(id)) if is_new && body.get("type").is_none() => {
                    prepend(body, "type", self.name_of(id, Use::Exact))
                }
                _ => self.name_at(body, "type", Kind::Interface, Use::Exact),
            }
        }
    }

    pub(super) fn interface(
        &mut self,
        body: &mut Node,
        effective: Option<&EffectiveInterface>,
        within: Within,
        this: &Entity<'p>,
    ) {
        keys::group_operations(body);
        let shared = effective.map(|it| &it.inputs);
        self.operation_inputs(body, [shared, None], within, this);
        for (group, table) in [
            ("operations", effective.map(|it| &it.operations)),
            ("notifications", effective.map(|it| &it.notifications)),
        ] {
            for Entry { key, value: body } in entries(body, group) {
                let operation = table.zip(key.text()).and_then(|(table, name)| table.get(name));
                self.operation_inputs(body, [operation.map(|it| &it.inputs), shared], within, this);
                self.definitions(
                    body,
                    "outputs",
                    operation.map(|it| &it.outputs),
                    Role::Mapped,
                    this,
                );
                body.get_mut("implementation")
                    .into_iter()
                    .for_each(|it| self.implementation(it, this));
            }
        }
    }

    /// In 2.0, only the types that use an interface can map its outputs to their attributes.
    pub(super) fn take_out_mappings(&mut self, interface_type: &mut Node) {
        if !self.is_v1 {
            return;
        }
        keys::group_operations(interface_type);
        walk::operations(interface_type, &mut |operation| {
            for Entry { key, value } in
                entries(operation, "outputs").iter_mut().filter(|it| it.value.is_list())
            {
                *value = Node::map([]);
                self.note(
                    key.span,
                    "an interface type cannot map an output, so each type that uses it now does",
                );
            }
        });
    }

    /// The counterpart of [`take_out_mappings`](Self::take_out_mappings), where an interface gets its type.
    fn put_in_mappings(&mut self, body: &mut Node, interface: &Member<EffectiveInterface>) {
        let is_retyped = interface.refined().is_none_or(|before| before.of != interface.of);
        let groups =
            [("operations", &interface.operations), ("notifications", &interface.notifications)];
        for (group, table) in groups.into_iter().filter(|_| is_retyped) {
            for operation in table.members() {
                for output in operation.outputs.members() {
                    let is_of_type = |owner| self.program.kind(owner) == Kind::Interface;
                    let mapping = output
                        .mapping
                        .as_ref()
                        .filter(|it| it.source.owner.is_some_and(is_of_type));
                    let Some(mapping) = mapping.filter(|mapping| mapping.value.is_list()) else {
                        continue;
                    };
                    // Its spans are those of another place, and perhaps of another file.
                    let steps =
                        mapping.value.node.items().iter().map(|step| Node::new(step.value.clone()));
                    keys::group_operations(body);
                    let own = body.get_or_insert(group).get_or_insert(&operation.name);
                    let outputs =
                        edit::in_long_form(own, "implementation").get_or_insert("outputs");
                    outputs.set(&output.name, Node::list(steps));
                }
            }
        }
    }

    /// An attribute that reads an operation's output becomes what that output is mapped to. `key` is
    /// where an attribute's definition has its value.
    pub(super) fn operation_outputs(&mut self, owner: &mut Node, key: Option<&str>) {
        for attribute in owner.get("attributes").cloned().unwrap_or_default().entries() {
            let value = key.map_or(Some(&attribute.value), |key| attribute.value.get(key));
            let read =
                value.and_then(|value| value.get("get_operation_output")).filter(|_| self.is_v1);
            let steps: Vec<&str> =
                read.into_iter().flat_map(Node::items).filter_map(Node::text).collect();
            let ["SELF", interface, operation, output] = steps[..] else { continue };
            let interface = owner.get_or_insert("interfaces").get_or_insert(interface);
            keys::group_operations(interface);
            let operation = interface.get_or_insert("operations").get_or_insert(operation);
            let outputs = edit::in_long_form(operation, "implementation").get_or_insert("outputs");
            if outputs.get(output).is_some() {
                continue;
            }
            outputs.set(output, Node::list(["SELF", attribute.name()].map(Node::string)));
            let attributes = owner.get_or_insert("attributes");
            match key {
                Some(key) => attributes.get_or_insert(attribute.name()).remove(key),
                None => attributes.remove(attribute.name()),
            };
        }
    }

    /// `tables` may define them: the operation's own, and then its interface's.
    fn operation_inputs(
        &mut self,
        owner: &mut Node,
        tables: [Option<&Properties>; 2],
        within: Within,
        this: &Entity<'p>,
    ) {
        if within == Within::Type {
            return self.definitions(owner, "inputs", tables[0], Role::Parameter, this);
        }
        let Some(inputs) = owner.get_mut("inputs").filter(|it| it.is_map()) else { return };
        inputs.edit_entries(|all| {
            all.retain_mut(|Entry { key, value }| {
                // Tools for 1.x also write an assignment as a definition.
                if self.is_v1 && value.get("type").is_some() && crate::read::is_definition(value) {
                    let Some(given) = value.get("value").or(value.get("default")).cloned() else {
                        self.note(key.span, "this input has no value to assign, and is left out");
                        return false;
                    };
                    self.note(
                        key.span,
                        "a template cannot define an input, so only its value stays",
                    );
                    *value = given;
                }
                let defined = tables.iter().flatten().find_map(|table| table.get(key.text()?));
                self.value(value, defined.map(|defined| &defined.typing), this);
                true
            })
        });
    }

    pub(super) fn implementation(&mut self, body: &mut Node, this: &Entity<'p>) {
        if let Some(primary) = body.get_mut("primary").filter(|it| it.is_map()) {
            self.artifact(primary, this);
        }
        for dependency in listed(body, "dependencies").iter_mut().filter(|it| it.is_map()) {
            self.artifact(dependency, this);
        }
        // It is where a node's operation runs anyway.
        if matches!(this, Entity::Node(_))
            && body.get("operation_host").and_then(Node::text) == Some("SELF")
        {
            body.remove("operation_host");
        }
    }

    /// `inherited` are the artifacts of a template's type, which 1.x lets it refine.
    pub(super) fn artifacts(
        &mut self,
        owner: &mut Node,
        inherited: Option<&Table<Artifact>>,
        this: &Entity<'p>,
    ) {
        if let Some(list) = owner.get_mut("artifacts").filter(|it| it.is_list()) {
            *list = Node::map(list.items().iter().flat_map(Node::entries).cloned());
        }
        for Entry { key, value: body } in entries(owner, "artifacts") {
            let refined = inherited.zip(key.text()).and_then(|(table, name)| table.get(name));
            let is_partial = body.is_map() && body.get("file").is_none();
            // Another file's names and paths would not mean the same here.
            if let Some(refined) = refined.filter(|it| it.declaration.source.file == self.file)
                && is_partial
            {
                let missing =
                    refined.node.entries().iter().filter(|it| body.get(it.name()).is_none());
                let missing: Vec<Entry> =
                    missing.map(|it| Entry::new(it.name(), it.value.clone())).collect();
                body.edit_entries(|entries| drop(entries.splice(0..0, missing)));
            }
            self.artifact(body, this);
        }
    }

    fn artifact(&mut self, body: &mut Node, this: &Entity<'p>) {
        edit::in_long_form(body, "file");
        let of = body.get("type").and_then(|name| self.resolve(name, Kind::Artifact));
        self.assignments(body, "properties", of.map(|id| &self.types.of(id).properties), this);
        self.name_at(body, "type", Kind::Artifact, Use::Exact);
        self.name_at(body, "repository", Kind::Repository, Use::Exact);
        let file = body.get("file").and_then(Node::text).filter(|_| body.get("type").is_none());
        let Some(ending) = file.map(path::extension) else { return };
        // 1.x tells the type by the file's ending.
        let takes_ending = |id: &crate::DefId| {
            let endings = self.program.definition(*id).node.get("file_ext");
            self.program.kind(*id) == Kind::Artifact
                && endings
                    .is_some_and(|all| all.items().iter().any(|it| it.text() == Some(&ending)))
        };
        let name = match self.program.definitions().find(takes_ending).filter(|_| self.is_v1) {
            Some(id) => self.name_of(id, Use::Exact),
            None => self.implied_name(Kind::Artifact, "tosca.artifacts.File", Use::Exact),
        };
        prepend(body, "type", name);
    }
}
