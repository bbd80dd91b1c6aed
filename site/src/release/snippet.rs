//! The least that a template must write to use a definition.

use tosca::builtin::BuiltinType;
use tosca::program::Member;
use tosca::yaml::{Entry as Pair, Node, emit, emit_flow};
use tosca::{DefId, Kind};

use super::Pages;
use crate::effective::{Entry, Group, TypeName};

/// Past this many values, a snippet is no longer a help.
const MOST_VALUES: usize = 100;
const DEEPEST: usize = 4;

pub fn pair(key: &str, value: Node) -> Node {
    Node::map([Pair::new(key, value)])
}

fn entries<'g, 'p>(groups: &'g [Group<'p>], key: &'g str) -> impl Iterator<Item = &'g Entry<'p>> {
    groups.iter().filter(move |group| group.key == key).flat_map(|group| &group.entries)
}

/// `web_server`, for `example.nodes.WebServer`.
fn template_name(type_name: &str) -> String {
    let last = type_name.rsplit(['.', ':', '/']).next().unwrap_or(type_name);
    let name = crate::search::word_parts(last).join("_");
    if name.is_empty() { "example".to_owned() } else { name }
}

impl Pages<'_> {
    pub(super) fn snippet(&self, id: DefId, groups: &[Group]) -> Option<String> {
        let program = self.program;
        let spelled = program.spell(program.root(), &self.index.prefixes, id)?;
        let dialect = program.document(program.root()).dialect;
        let spelled = if dialect.is_v2() {
            format!("{}:{spelled}", self.namespace())
        } else {
            spelled.to_string()
        };
        let mut room = MOST_VALUES;
        let mut body = pair("type", Node::string(&spelled));
        let section = match program.kind(id) {
            Kind::Node => "node_templates",
            Kind::Relationship => "relationship_templates",
            Kind::Group => "groups",
            Kind::Policy => "policies",
            Kind::Data => "inputs",
            Kind::Function => return self.call(id, &spelled),
            _ => return None,
        };
        let properties = self.required_values(groups, &mut room);
        if !properties.entries().is_empty() {
            body.set(if section == "inputs" { "default" } else { "properties" }, properties);
        }
        for capability in entries(groups, "capabilities") {
            let properties = self.required_values(&capability.groups, &mut room);
            if !properties.entries().is_empty() {
                body.get_or_insert("capabilities")
                    .set(capability.name, pair("properties", properties));
            }
        }
        let needed = entries(groups, "requirements")
            .filter(|entry| entry.need.as_ref().is_some_and(|need| need.count_range.0 > 0))
            .map(|entry| pair(entry.name, Node::string("TARGET")));
        let needed = Node::list(needed.take(MOST_VALUES));
        if !needed.items().is_empty() {
            body.set("requirements", needed);
        }
        let named = pair(&template_name(self.name(id)), body);
        let named = if section == "policies" { Node::list([named]) } else { named };
        let template = if dialect.is_v2() { "service_template" } else { "topology_template" };
        let mut file = pair("tosca_definitions_version", Node::string(dialect.name()));
        file.set("imports", Node::list([self.import()]));
        file.set(template, pair(section, named));
        Some(emit(&file))
    }

    /// The import that a template writes: by name, or by URL in TOSCA 1.x, which has no profiles.
    pub(super) fn import(&self) -> Node {
        if self.program.document(self.program.root()).dialect.is_v2() {
            return self.namespaced("profile", Node::string(&self.id.to_string()));
        }
        Node::string(
            &self.import_url("portable").unwrap_or_else(|| self.release.manifest.entry.clone()),
        )
    }

    /// Rust Puccini refuses an import that has no namespace.
    pub(super) fn namespaced(&self, key: &str, target: Node) -> Node {
        Node::map([Pair::new(key, target), Pair::new("namespace", Node::string(self.namespace()))])
    }

    fn namespace(&self) -> &str {
        self.id.name.rsplit('.').next().unwrap_or_default()
    }

    pub(super) fn import_url(&self, processor: &str) -> Option<String> {
        let entry = tosca::path::url_encode(&self.release.manifest.entry);
        Some(format!(
            "{}/import/{processor}/{}/{entry}",
            self.links.public_url()?,
            self.id.url_path()
        ))
    }

    fn call(&self, id: DefId, spelled: &str) -> Option<String> {
        let (file, mut room) = (self.program.file_of(id), MOST_VALUES);
        let arguments = self.program.definition(id).signatures.first()?.arguments.iter();
        let arguments = arguments.map(|schema| {
            self.placeholder(&TypeName::of_schema(self.program, file, schema), 0, &mut room)
        });
        Some(emit_flow(&pair(&format!("${spelled}"), Node::list(arguments))))
    }

    fn required_values(&self, groups: &[Group], room: &mut usize) -> Node {
        let required = entries(groups, "properties").filter(|entry| {
            entry.is_required == Some(true)
                && !entry.has_fact("default")
                && !entry.has_fact("value")
        });
        Node::map(required.map_while(|entry| {
            *room = room.checked_sub(1)?;
            let value = entry.type_name.as_ref().map(|name| self.placeholder(name, 1, room));
            Some(Pair::new(entry.name, value.unwrap_or_else(|| Node::string(""))))
        }))
    }

    /// A value of the right shape, to be replaced.
    fn placeholder(&self, name: &TypeName, depth: usize, room: &mut usize) -> Node {
        let program = self.program;
        let builtin = match name.definition {
            Some(id) => program.builtin_base(id),
            None => BuiltinType::ALL
                .iter()
                .find(|(own, _)| *own == name.written)
                .map(|(_, builtin)| *builtin),
        };
        match (builtin, name.definition) {
            (Some(BuiltinType::Integer), _) => Node::plain("0"),
            (Some(BuiltinType::Float), _) => Node::plain("0.0"),
            (Some(BuiltinType::Boolean), _) => Node::plain("false"),
            (Some(BuiltinType::List), _) => Node::list([]),
            (Some(BuiltinType::Map), _) => Node::map([]),
            (None, Some(_)) if depth >= DEEPEST => Node::map([]),
            (None, Some(id)) => {
                let mut required = program.members(id, Member::PROPERTIES);
                required.retain(|stack| {
                    stack.is_required()
                        && stack
                            .field(|own| own.default.as_deref().or(own.value.as_deref()))
                            .is_none()
                });
                Node::map(required.iter().map_while(|stack| {
                    *room = room.checked_sub(1)?;
                    let typed =
                        stack.field(|own| own.schema.type_name.as_ref().map(|_| &own.schema))?;
                    let name = TypeName::of_schema(program, typed.file, typed.item);
                    Some(Pair::new(stack.name, self.placeholder(&name, depth + 1, room)))
                }))
            }
            _ => Node::string(""),
        }
    }
}
