//! The least that a template must write to use a definition. It passes `check` as it is.

use indexmap::IndexMap;
use tosca::check::Answer;
use tosca::effective::{EffectiveRequirement, Member, TypeRef, Typing};
use tosca::yaml::{Entry, Node};
use tosca::{DefId, Kind};

use super::Pages;
use super::placeholder::{Placeholders, emit_marked, marked};
use super::targets::targets;
use crate::neighbours::passes_check;

/// Past this many nodes, a snippet is no longer a help.
const MOST_NODES: usize = 30;
const TARGETS_COMPARED: usize = 12;
/// With more definitions than this, loading a program for each page would take too long.
const MOST_RELOADED: usize = 2000;

pub fn pair(key: &str, value: Node) -> Node {
    Node::map([Entry::new(key, value)])
}

/// `web_server`, for `example.nodes.WebServer`.
fn template_name(type_name: &str) -> String {
    let last = type_name.rsplit(['.', ':', '/']).next().unwrap_or(type_name);
    let name = crate::search::word_parts(&last[..last.floor_char_boundary(60)]).join("_");
    if name.is_empty() { "example".to_owned() } else { name }
}

/// `name`, with a number if it is taken.
pub(super) fn free_name<T>(name: &str, taken: &IndexMap<String, T>) -> String {
    let numbered = (2..).map(|number| format!("{name}_{number}"));
    let mut names = std::iter::once(name.to_owned()).chain(numbered);
    names.find(|name| !taken.contains_key(name)).unwrap_or_default()
}

fn set_filled(body: &mut Node, key: &str, value: Node) {
    if !value.entries().is_empty() || !value.items().is_empty() {
        body.set(key, value);
    }
}

/// The type of a node in a snippet: one of the profile's, or else a stand-in that the snippet defines.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum NodeType {
    Known(DefId),
    StandIn { parent: Option<DefId>, capability: Option<DefId> },
}

/// A file that is being written. Each step gives `None` if it grows too large.
struct Snippet<'a> {
    pages: &'a Pages<'a>,
    values: Placeholders<'a>,
    nodes: IndexMap<String, (NodeType, Node)>,
    /// The node types that it defines.
    own_types: IndexMap<NodeType, Entry>,
    may_stand_in: bool,
}

impl<'a> Snippet<'a> {
    fn new(pages: &'a Pages<'a>, may_stand_in: bool) -> Self {
        let (values, nodes) = (Placeholders::new(pages), IndexMap::new());
        Self { pages, values, nodes, own_types: IndexMap::new(), may_stand_in }
    }

    fn typed(&self, id: DefId) -> Option<Node> {
        Some(pair("type", Node::string(&self.pages.spelled(id)?)))
    }

    /// `type`, and the properties that need a value.
    fn template(&mut self, id: DefId) -> Option<Node> {
        let (mut body, of) = (self.typed(id)?, self.pages.program.types().of(id));
        let capabilities = of.capabilities.names().filter_map(|name| of.capabilities.get(name));
        let tables = capabilities.flat_map(|each| [&each.properties, &each.attributes]);
        self.values.declare_inputs(tables.chain([&of.attributes]))?;
        set_filled(&mut body, "properties", self.values.required(&of.properties)?);
        Some(body)
    }

    /// The name of the node type that it defines for `of`.
    fn own_type(&mut self, of: NodeType, body: Node) -> Node {
        let number = self.own_types.len() + 1;
        let name = if number == 1 { "Example".to_owned() } else { format!("Example{number}") };
        self.own_types.entry(of).or_insert(Entry::new(&name, body)).key.clone()
    }

    /// Adds a node template, and those that its requirements need. Gives its name.
    fn node(&mut self, of: NodeType, name: &str) -> Option<String> {
        (self.nodes.len() < MOST_NODES).then_some(())?;
        let name = free_name(&template_name(name), &self.nodes);
        self.nodes.insert(name.clone(), (of, Node::default()));
        let body = match of {
            NodeType::Known(id) => self.node_body(id, &name)?,
            NodeType::StandIn { parent, capability } => {
                let (mut definition, mut body) = (Node::map([]), Node::map([]));
                if let Some(id) = parent {
                    body = self.node_body(id, &name)?;
                    definition.set("derived_from", body.get("type")?.clone());
                }
                if let Some(id) = capability {
                    let mut assigned = self.template(id)?;
                    definition.set(
                        "capabilities",
                        pair("example", pair("type", assigned.remove("type")?)),
                    );
                    if !assigned.entries().is_empty() {
                        body.get_or_insert("capabilities").set("example", assigned);
                    }
                }
                body.remove("type");
                let of = Entry::new("type", marked(self.own_type(of, definition)));
                Node::map([of].into_iter().chain(body.entries().iter().cloned()))
            }
        };
        self.nodes[&name].1 = body;
        Some(name)
    }

    fn node_body(&mut self, id: DefId, own_name: &str) -> Option<Node> {
        let (mut body, of) = (self.template(id)?, self.pages.program.types().of(id));
        let mut capabilities = Vec::new();
        for name in of.capabilities.wanting() {
            let values = self.values.required(&of.capabilities.get(name)?.properties)?;
            capabilities.push(Entry::new(self.values.counted(name)?, pair("properties", values)));
        }
        set_filled(&mut body, "capabilities", Node::map(capabilities));
        let mut assignments = Vec::new();
        for requirement in of.requirements.members() {
            let mut used = vec![own_name.to_owned()];
            for _ in 0..requirement.count.0 {
                let name = self.values.counted(&requirement.name)?;
                assignments.push(pair(name, self.assignment(id, requirement, &mut used)?));
            }
        }
        set_filled(&mut body, "requirements", Node::list(assignments));
        Some(body)
    }

    /// The name of a node of this type that is not among `used`.
    fn existing(&self, of: NodeType, used: &[String]) -> Option<String> {
        let mut nodes = self.nodes.iter();
        nodes
            .find(|(name, (own, _))| *own == of && !used.contains(name))
            .map(|(name, _)| name.clone())
    }

    /// Its target is a node that is not among `used`. With none, the orchestrator must find one.
    fn assignment(
        &mut self,
        source: DefId,
        requirement: &Member<EffectiveRequirement>,
        used: &mut Vec<String>,
    ) -> Option<Node> {
        let (pages, types, name) = (self.pages, self.pages.program.types(), &*requirement.name);
        let found = targets((pages.program, pages.index), &mut self.values.probe, source, name);
        let found =
            found.flatten().filter(|(id, _)| pages.spelled(*id).is_some() && !pages.is_extra(*id));
        let found: Vec<_> = found.take(TARGETS_COMPARED).collect();
        let best = found.iter().min_by_key(|(id, found)| {
            let own = types.of(*id).requirements.members();
            let is_new = self.existing(NodeType::Known(*id), used).is_none();
            (found.answer != Answer::Yes, is_new, own.iter().filter(|own| own.count.0 > 0).count())
        });
        let (parent, capability) =
            (requirement.node.id(), types.wanted_capability(requirement).id());
        let target = match best {
            Some((id, _)) => Some((NodeType::Known(*id), pages.name(*id))),
            None => self.may_stand_in.then_some((NodeType::StandIn { parent, capability }, name)),
        };
        let mut assignment = Node::map([]);
        if let Some((of, name)) = target {
            let target = self.existing(of, used).or_else(|| self.node(of, name))?;
            assignment.set("node", Node::string(&target));
            used.push(target);
        }
        if let Some([first, _, ..]) = best.map(|(_, found)| &found.capabilities[..]) {
            assignment.set("capability", Node::string(self.values.counted(first)?));
        }
        self.values.declare_inputs([&requirement.attributes])?;
        let properties = self.values.required(&requirement.properties)?;
        if !properties.entries().is_empty() {
            let typed = requirement.relationship.id().and_then(|id| self.typed(id));
            assignment.set("relationship", typed.unwrap_or_default());
            assignment.get_or_insert("relationship").set("properties", properties);
        }
        Some(match assignment.entries() {
            [] => marked(assignment),
            [only] if only.name() == "node" => only.value.clone(),
            _ => assignment,
        })
    }

    /// The sections of the service template that use `id`, other than the nodes in `self`.
    fn sections(&mut self, id: DefId) -> Option<Node> {
        let (pages, plain) = (self.pages, NodeType::StandIn { parent: None, capability: None });
        let named = |body| pair(&template_name(pages.name(id)), body);
        Some(match pages.program.kind(id) {
            Kind::Node => {
                self.node(NodeType::Known(id), pages.name(id)).map(|_| Node::default())?
            }
            Kind::Relationship => pair("relationship_templates", named(self.template(id)?)),
            Kind::Group => pair("groups", named(self.template(id)?)),
            Kind::Policy => pair("policies", Node::list([named(self.template(id)?)])),
            Kind::Capability => {
                let of = NodeType::StandIn { parent: None, capability: Some(id) };
                self.node(of, "example").map(|_| Node::default())?
            }
            Kind::Interface => {
                self.own_type(plain, pair("interfaces", named(self.typed(id)?)));
                self.node(plain, "example").map(|_| Node::default())?
            }
            Kind::Artifact => {
                let (mut artifact, node) = (self.template(id)?, self.node(plain, "example")?);
                artifact.set("file", marked(Node::string("https://example.com/artifact")));
                self.nodes[&node].1.set("artifacts", named(artifact));
                Node::default()
            }
            Kind::Data => {
                // tosca-parser takes a data type as a property's type, and not as an input's.
                let name = template_name(pages.name(id));
                let value = self.values.value(&name, &Typing::of(TypeRef::Defined(id)), 0)?;
                self.own_type(plain, pair("properties", named(self.typed(id)?)));
                let node = self.node(plain, "example")?;
                self.nodes[&node].1.set("properties", named(value));
                Node::default()
            }
            Kind::Function => {
                let signature = pages.program.types().of(id).signatures.first()?;
                let arguments = signature.arguments.iter().take(signature.required);
                let arguments = arguments.map(|each| self.values.value("argument", each, 0));
                let arguments = Node::list(arguments.collect::<Option<Vec<_>>>()?);
                let call = pair(&format!("${}", pages.spelled(id)?), arguments);
                pair("outputs", named(pair("value", call)))
            }
            Kind::Repository => return None,
        })
    }

    fn text(&mut self, id: DefId) -> Option<String> {
        let (sections, program) = (self.sections(id)?, self.pages.program);
        let entry = program.document(program.root());
        let mut file = pair("tosca_definitions_version", Node::string(entry.dialect_name()));
        let import = (!self.pages.is_normative()).then(|| self.pages.import());
        set_filled(&mut file, "imports", Node::list(import));
        set_filled(&mut file, "node_types", Node::map(self.own_types.values().cloned()));
        let template = file.get_or_insert(entry.dialect.keynames().template);
        set_filled(template, "inputs", self.values.inputs());
        let nodes = self.nodes.iter().map(|(name, (_, body))| Entry::new(name, body.clone()));
        template.set("node_templates", Node::map(nodes));
        sections.entries().iter().for_each(|each| template.set(each.name(), each.value.clone()));
        Some(emit_marked(&file))
    }
}

impl<'a> Pages<'a> {
    /// A snippet with an import that needs no registry. toscapkg reads one by name in 1.x too.
    fn importing_by_name(&self, snippet: &str) -> String {
        if !self.is_imported_by_url() {
            return snippet.to_owned();
        }
        let mut file = crate::text::source::parse(snippet).root;
        file.set("imports", Node::list([pair("profile", Node::string(&self.id.to_string()))]));
        tosca::yaml::emit(&file)
    }

    pub(crate) fn snippet(&'a self, id: DefId) -> Option<String> {
        let (program, entry) = (self.program, self.program.document(self.program.root()));
        // A template never imports a bundle.
        entry.bindings.is_none().then_some(())?;
        let mut snippet = Snippet::new(self, true);
        // Lists of valid types may refuse a stand-in, which only checking the whole file can tell.
        let text = snippet.text(id).filter(|text| {
            let is_plain =
                |of: &NodeType| *of == NodeType::StandIn { parent: None, capability: None };
            let is_checkable = program.definition_count() <= MOST_RELOADED;
            program.kind(id) != Kind::Node
                || snippet.own_types.keys().all(is_plain)
                || (is_checkable && passes_check(&self.importing_by_name(text), program))
        });
        text.or_else(|| Snippet::new(self, false).text(id))
    }
}
