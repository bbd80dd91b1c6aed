//! The effective model of a file, as facts that read the same in TOSCA 1.x and in 2.0.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use tosca::builtin::BuiltinType;
use tosca::effective::{EffectiveInterface, Member, Properties, Refinable, Table, TypeRef, Typing};
use tosca::model::{Expr, Interface, Members, Property, Template};
use tosca::{DefId, FileId, Kind, Program};

/// By a path such as `Server.properties.port`.
pub type Facts = BTreeMap<String, String>;

/// The facts of one type or template.
pub struct Subject {
    pub facts: Facts,
    /// Where it and each of its ancestors is written.
    pub places: Vec<(String, RangeInclusive<usize>)>,
}

struct Writer<'p> {
    program: &'p Program,
    facts: Facts,
}

/// The types and templates of `file`, by kind and name.
pub fn subjects(program: &Program, file: FileId) -> BTreeMap<(Kind, String), Subject> {
    let place = |file: FileId, start, end| {
        let lines = program.document(file).lines();
        (program.file(file).path.clone(), lines.line(start)..=lines.line(end))
    };
    let lineage = |id: DefId| {
        let spans =
            program.lineage(id).map(|id| (program.file_of(id), program.definition(id).span()));
        spans.map(|(file, span)| place(file, span.start, span.end)).collect::<Vec<_>>()
    };
    let mut all = BTreeMap::new();
    for id in program.definitions_in(file).filter(|id| program.kind(*id).is_type()) {
        let mut writer = Writer { program, facts: Facts::new() };
        writer.definition(id);
        let subject = Subject { facts: writer.facts, places: lineage(id) };
        all.insert((program.kind(id), program.definition(id).name.to_string()), subject);
    }
    let Some(service) = &program.document(file).service else { return all };
    for (kind, templates) in [
        (Kind::Node, &service.nodes),
        (Kind::Relationship, &service.relationships),
        (Kind::Group, &service.groups),
        (Kind::Policy, &service.policies),
    ] {
        for template in templates.values() {
            let mut writer = Writer { program, facts: Facts::new() };
            let of = template.type_name.as_ref().and_then(|name| program.resolve(file, kind, name));
            writer.template(file, template, of);
            let mut places = of.map(lineage).unwrap_or_default();
            places.push(place(file, template.name.span.start, template.span.end));
            all.insert(
                (kind, format!("template {}", template.name)),
                Subject { facts: writer.facts, places },
            );
        }
    }
    let mut writer = Writer { program, facts: Facts::new() };
    let source = tosca::effective::Source { file, owner: None };
    for (name, written) in [("inputs", &service.inputs), ("outputs", &service.outputs)] {
        writer
            .properties(name, &program.types().properties(source, written, Properties::default()));
    }
    let span = program.document(file).template.as_ref().unwrap().span;
    let places = vec![place(file, span.start, span.end)];
    all.insert((Kind::Data, "the parameters".to_owned()), Subject { facts: writer.facts, places });
    all
}

impl Writer<'_> {
    fn fact(&mut self, path: &str, key: &str, fact: String) {
        self.facts.insert(format!("{path}.{key}"), fact);
    }

    /// Whether it is a normative type, in the form of either version.
    fn is_standard(&self, id: DefId) -> bool {
        self.program.home(id) != self.program.root_unit()
            || self.program.file(self.program.file_of(id)).path.ends_with("tosca-1x-types.yaml")
    }

    /// The names of the normative types differ between the versions in all but their last part.
    fn name(&self, of: TypeRef) -> String {
        let name = self.program.types().name(of);
        match of.id().filter(|id| self.is_standard(*id) && !name.starts_with("scalar-unit.")) {
            // In 1.0 and 1.1, a host's capability is called `Container`.
            Some(id)
                if name.ends_with(".Container")
                    && !self.program.types().of(id).properties.is_empty() =>
            {
                "Compute".to_owned()
            }
            Some(_) => name.rsplit('.').next().unwrap().to_owned(),
            None => name.to_owned(),
        }
    }

    /// Those that the file's author wrote or refined. The others are the normative types' business.
    fn own<'t, T: Refinable>(&self, table: &'t Table<T>) -> Vec<&'t Member<T>> {
        let mut all = table.members();
        all.retain(|it| it.declaration.source.owner.is_none_or(|owner| !self.is_standard(owner)));
        all
    }

    fn value(&self, value: &Expr, typing: Option<&Arc<Typing>>) -> String {
        let types = self.program.types();
        let list = |parts: Vec<String>| format!("[{}]", parts.join(", "));
        if let Some(call) = value.call() {
            let is_marker = |step: &&Expr| {
                matches!(
                    step.text(),
                    Some("SELF" | "CAPABILITY" | "RELATIONSHIP" | "TARGET" | "HOST" | "host")
                )
            };
            let is_path = matches!(&*call.name, "get_property" | "get_attribute");
            let is_test = call.builtin.is_some_and(|it| it.compares())
                || ["and", "valid_values"].contains(&&*call.name);
            let arguments = call.arguments.iter().filter(|step| !is_path || !is_marker(step));
            let arguments = arguments.map(|each| self.value(each, typing.filter(|_| is_test)));
            return format!("{}{}", &*call.name, list(arguments.collect()));
        }
        let base = typing.and_then(|typing| types.base(typing.of));
        if let Some(text) = value.literal() {
            let amount = typing.filter(|_| base.is_some_and(BuiltinType::has_unit));
            return match (base, amount.and_then(|typing| types.magnitude(typing.of, text))) {
                (_, Some(amount)) => amount.to_string(),
                (Some(BuiltinType::Boolean), _) => {
                    ["true", "yes"].contains(&&*text.to_lowercase()).to_string()
                }
                (Some(BuiltinType::Timestamp), _) => text.chars().take(10).collect(),
                (Some(BuiltinType::Version), _) => text.trim_end_matches(".0").to_owned(),
                _ => text.to_owned(),
            };
        }
        let entry = typing.and_then(|typing| types.entry_of(typing)).or(typing);
        let fields = typing.map(|typing| types.fields_of(typing));
        let pairs =
            value.entries().iter().filter(|(_, value)| !value.is_null()).map(|(key, value)| {
                let field = fields.as_ref().and_then(|fields| fields.get(key.literal()?));
                format!(
                    "{}: {}",
                    self.value(key, None),
                    self.value(value, field.map(|it| &it.typing).or(entry))
                )
            });
        list(value.items().iter().map(|item| self.value(item, entry)).chain(pairs).collect())
    }

    fn typing(&mut self, path: &str, typing: &Arc<Typing>) {
        fn conjuncts<'e>(clause: &'e Expr, all: &mut Vec<&'e Expr>) {
            match clause.call().filter(|call| &*call.name == "and") {
                Some(call) => call.arguments.iter().for_each(|each| conjuncts(each, all)),
                None => all.push(clause),
            }
        }
        self.fact(path, "type", self.name(typing.of));
        let mut all = Vec::new();
        let own = typing
            .clauses
            .iter()
            .filter(|it| it.source.owner.is_none_or(|id| !self.is_standard(id)));
        own.for_each(|clause| conjuncts(&clause.value, &mut all));
        // A range has a clause for each end, so only the bounds are compared, each once.
        let is_range = self.name(typing.of) == "range";
        let text = |clause: &&Expr| match clause.call().and_then(|call| call.arguments.last()) {
            Some(bound) if is_range => self.value(bound, None),
            _ => self.value(clause, Some(typing)),
        };
        let clauses: std::collections::BTreeSet<String> = all.iter().map(text).collect();
        self.fact(path, "clauses", format!("{clauses:?}"));
        for (key, inner) in [("key", &typing.key), ("entry", &typing.entry)] {
            inner.iter().for_each(|inner| self.typing(&format!("{path}.{key}"), inner));
        }
    }

    fn properties(&mut self, path: &str, table: &Properties) {
        for property in self.own(table) {
            let path = &format!("{path}.{}", property.name);
            self.typing(path, &property.typing);
            if !path.contains("attributes.") {
                self.fact(path, "needs a value", property.wants_value().to_string());
            }
            for (key, given) in [
                ("default", &property.default),
                ("value", &property.value),
                ("mapping", &property.mapping),
            ] {
                if let Some(given) = given.as_ref().filter(|given| !given.value.is_null()) {
                    let text = self.value(&given.value, Some(&property.typing));
                    // In 1.x, an input's `value` is a default too.
                    let key =
                        if key == "value" && path.contains("inputs.") { "default" } else { key };
                    self.fact(
                        path,
                        key,
                        if key == "mapping" { last_step(&given.value) } else { text },
                    );
                }
            }
        }
    }

    fn interface(&mut self, path: &str, interface: &EffectiveInterface) {
        self.fact(path, "type", self.name(interface.of));
        self.properties(&format!("{path}.inputs"), &interface.inputs);
        for operation in
            self.own(&interface.operations).into_iter().chain(self.own(&interface.notifications))
        {
            let path = &format!("{path}.{}", operation.name);
            self.properties(&format!("{path}.inputs"), &operation.inputs);
            self.properties(&format!("{path}.outputs"), &operation.outputs);
            let code = operation.implementation.as_ref().map(|it| file_names(&it.value.node));
            self.fact(path, "implementation", format!("{code:?}"));
        }
    }

    fn definition(&mut self, id: DefId) {
        let (program, effective) = (self.program, self.program.types().of(id));
        let ancestors = program.lineage(id).skip(1).map(|id| self.name(TypeRef::Defined(id)));
        let mut ancestors: Vec<String> =
            ancestors.filter(|name| name != "Root" && !name.starts_with("scalar-unit.")).collect();
        ancestors.dedup();
        self.fact("", "parent", ancestors.first().cloned().unwrap_or_default());
        self.fact(
            "",
            "description",
            program.definition(id).description().unwrap_or_default().into(),
        );
        self.fact("", "base", format!("{:?}", program.builtin_base(id).map(BuiltinType::has_unit)));
        let mut names: Vec<&str> =
            effective.properties.names().chain(effective.capabilities.names()).collect();
        names.extend(effective.requirements.names().chain(effective.interfaces.names()));
        // The profile's `Compute` capability has no `name`.
        names.retain(|name| *name != "name" || program.kind(id) != Kind::Capability);
        // Until 1.2 each group had this interface, which no type of the profile has.
        names.retain(|name| *name != "Standard" || program.kind(id) != Kind::Group);
        names.sort_unstable();
        self.fact("", "members", names.join(" "));
        self.properties("properties", &effective.properties);
        self.properties("attributes", &effective.attributes);
        if let Some(typing) = &effective.typing {
            self.typing("values", &typing.retyped(TypeRef::Defined(id)));
        }
        for capability in self.own(&effective.capabilities) {
            let path = &format!("capabilities.{}", capability.name);
            self.fact(path, "type", self.name(capability.of));
            self.properties(path, &capability.properties);
        }
        for requirement in effective.requirements.members() {
            let path = &format!("requirements.{}", requirement.name);
            let relationship =
                Some(self.name(requirement.relationship)).filter(|it| !it.ends_with("Root"));
            let ends = (self.name(requirement.capability), self.name(requirement.node));
            self.fact(
                path,
                "types",
                format!("{ends:?} {}", relationship.as_deref().unwrap_or("any")),
            );
            self.fact(path, "count", requirement.count_text());
        }
        for interface in self.own(&effective.interfaces) {
            self.interface(&format!("interfaces.{}", interface.name), interface);
        }
        effective.interface.iter().for_each(|body| self.interface("interface", body));
        for artifact in self.own(&effective.artifacts) {
            let file = artifact.file.as_deref().map(tosca::path::file_name);
            self.fact("artifacts", &artifact.name, format!("{file:?}"));
        }
        let lists = [
            &effective.capability_types,
            &effective.target_types,
            &effective.source_types,
            &effective.applies_to,
        ];
        let valid = lists.into_iter().flatten().flat_map(|list| list.types.iter().flatten());
        let valid: Vec<String> =
            valid.map(|id| self.name(TypeRef::Defined(*id))).filter(|it| it != "Root").collect();
        self.fact("", "valid types", valid.join(" "));
    }

    fn assigned(&mut self, path: &str, values: &Members<Property>, table: Option<&Properties>) {
        for (name, property) in values {
            let typing = table.and_then(|table| table.get(name)).map(|it| &it.typing);
            if let Some(value) = property.given().filter(|value| !value.is_null()) {
                self.fact(path, name, self.value(value, typing));
            }
        }
    }

    fn assigned_interfaces(&mut self, interfaces: &Members<Interface>) {
        for (name, interface) in interfaces {
            self.assigned(name, &interface.inputs, None);
            for (operation, body) in &interface.operations {
                let path = &format!("{name}.{operation}");
                self.assigned(path, &body.inputs, None);
                let code = body.implementation.as_ref().map(|it| file_names(&it.node));
                self.fact(path, "implementation", format!("{code:?}"));
            }
        }
    }

    fn template(&mut self, file: FileId, template: &Template, of: Option<DefId>) {
        let effective = of.map(|id| self.program.types().of(id));
        self.fact("", "type", self.name(of.map_or(TypeRef::Absent, TypeRef::Defined)));
        // A value that is left out is its default, which must be the same in both.
        for property in effective.into_iter().flat_map(|it| it.properties.members()) {
            if let Some(preset) = property.preset() {
                self.fact(
                    "properties",
                    &property.name,
                    self.value(&preset.value, Some(&property.typing)),
                );
            }
        }
        self.assigned("properties", &template.properties, effective.map(|it| &it.properties));
        self.assigned("attributes", &template.attributes, effective.map(|it| &it.attributes));
        for (name, capability) in &template.capabilities {
            let table = effective.and_then(|it| it.capabilities.get(name)).map(|it| &it.properties);
            for property in table.into_iter().flat_map(Table::members) {
                let preset = property.preset().filter(|_| property.name != "default_instances");
                preset.iter().for_each(|it| {
                    self.fact(name, &property.name, self.value(&it.value, Some(&property.typing)))
                });
            }
            self.assigned(name, &capability.properties, table);
        }
        for requirement in effective.into_iter().flat_map(|it| it.requirements.members()) {
            let own = template.requirements.iter().filter(|it| *it.name == *requirement.name);
            let least = (own.count() as u64).max(requirement.count.0);
            self.fact("fulfils", &requirement.name, least.to_string());
        }
        self.facts.retain(|path, fact| !path.starts_with("fulfils.") || fact != "0");
        for (position, assignment) in template.requirements.iter().enumerate() {
            if let Some(node) = &assignment.node {
                let of = self.program.resolve(file, Kind::Node, node).map(TypeRef::Defined);
                let target = of.map_or(node.to_string(), |of| self.name(of));
                self.fact(
                    "requirements",
                    &position.to_string(),
                    format!("{} {target}", assignment.name),
                );
            }
        }
        self.assigned_interfaces(&template.interfaces);
        let members: Vec<&str> = template.applies_to.iter().map(|name| &**name).collect();
        self.fact("", "applies to", members.join(" "));
    }
}

fn last_step(path: &Expr) -> String {
    path.items().last().and_then(|step| step.text()).unwrap_or_default().to_owned()
}

fn file_names(implementation: &tosca::yaml::Node) -> Vec<String> {
    let parts = [Some(implementation), implementation.get("primary")].into_iter().flatten();
    let dependencies = implementation.get("dependencies").into_iter().flat_map(|it| it.items());
    let names = parts.chain(dependencies).filter_map(|it| it.get("file").unwrap_or(it).text());
    names.map(|name| tosca::path::file_name(name).to_owned()).collect()
}
