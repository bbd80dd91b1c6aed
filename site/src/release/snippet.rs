//! The least that a template must write to use a definition. It passes `check` as it is.

use indexmap::IndexMap;
use tosca::check::Answer;
use tosca::effective::EffectiveRequirement;
use tosca::yaml::{Entry, Node};
use tosca::{DefId, Kind};

use super::Pages;
use super::placeholder::{Placeholders, emit_marked, marked};
use super::targets::{subject, targets};

/// Past this many nodes, a snippet is no longer a help.
const MOST_NODES: usize = 30;
const TARGETS_COMPARED: usize = 12;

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

/// A service template that is being written. Each step gives `None` if it grows too large.
struct Snippet<'a> {
    pages: &'a Pages<'a>,
    values: Placeholders<'a>,
    /// One that has no type here is an `Example`, which the snippet defines.
    nodes: IndexMap<String, (Option<DefId>, Node)>,
}

impl Snippet<'_> {
    /// `type`, and the properties that need a value.
    fn template(&mut self, id: DefId) -> Option<Node> {
        let mut body = pair("type", Node::string(&self.pages.spelled(id)?));
        let properties = &self.pages.program.types().of(id).properties;
        set_filled(&mut body, "properties", self.values.required(properties)?);
        Some(body)
    }

    /// Adds a node template, and those that its requirements need. Gives its name.
    fn node(&mut self, id: DefId) -> Option<String> {
        (self.nodes.len() < MOST_NODES).then_some(())?;
        let name = free_name(&template_name(self.pages.name(id)), &self.nodes);
        self.nodes.insert(name.clone(), (Some(id), Node::default()));
        let (mut body, of) = (self.template(id)?, self.pages.program.types().of(id));
        let mut capabilities = Vec::new();
        for name in of.capabilities.wanting() {
            let values = self.values.required(&of.capabilities.get(name)?.properties)?;
            capabilities.push(Entry::new(self.values.counted(name)?, pair("properties", values)));
        }
        set_filled(&mut body, "capabilities", Node::map(capabilities));
        let mut assignments = Vec::new();
        for requirement in of.requirements.members() {
            let mut used = vec![name.clone()];
            for _ in 0..requirement.count.0 {
                let assignment = self.assignment(id, &requirement.name, requirement, &mut used)?;
                assignments.push(pair(self.values.counted(&requirement.name)?, assignment));
            }
        }
        set_filled(&mut body, "requirements", Node::list(assignments));
        self.nodes[&name].1 = body;
        Some(name)
    }

    /// Its target is a node that is not among `used`. With no type in sight, the orchestrator must find one.
    fn assignment(
        &mut self,
        source: DefId,
        name: &str,
        requirement: &EffectiveRequirement,
        used: &mut Vec<String>,
    ) -> Option<Node> {
        let (pages, types) = (self.pages, self.pages.program.types());
        let found =
            targets((pages.program, pages.index), &mut self.values.probe, source, name).flatten();
        let found = found.filter(|(id, _)| pages.spelled(*id).is_some()).take(TARGETS_COMPARED);
        let existing = |id| {
            self.nodes.iter().find(|(name, (own, _))| *own == Some(id) && !used.contains(name))
        };
        let best = found.min_by_key(|(id, found)| {
            let needs =
                types.of(*id).requirements.members().iter().filter(|each| each.count.0 > 0).count();
            (found.answer != Answer::Yes, existing(*id).is_none(), needs)
        });
        let mut assignment = Node::map([]);
        if let Some((id, found)) = best {
            let target = existing(id).map(|(name, _)| name.clone()).or_else(|| self.node(id))?;
            assignment.set("node", Node::string(&target));
            if let [first, _, ..] = &found.capabilities[..] {
                assignment.set("capability", Node::string(self.values.counted(first)?));
            }
            used.push(target);
        } else if subject(pages.program, source, name).is_none() {
            let target = free_name(&template_name(name), &self.nodes);
            assignment.set("node", Node::string(&target));
            self.nodes.insert(target, (None, pair("type", marked(Node::string("Example")))));
        }
        let properties = self.values.required(&requirement.properties)?;
        if !properties.entries().is_empty() {
            let of = requirement.relationship.id().and_then(|id| pages.spelled(id));
            let of = of.map(|name| Entry::new("type", Node::string(&name)));
            let properties = Entry::new("properties", properties);
            assignment.set("relationship", Node::map(of.into_iter().chain([properties])));
        }
        Some(match assignment.entries() {
            [] => marked(assignment),
            [only] if only.name() == "node" => only.value.clone(),
            _ => assignment,
        })
    }
}

impl<'a> Pages<'a> {
    pub(super) fn snippet(&'a self, id: DefId) -> Option<String> {
        let (program, spelled) = (self.program, self.spelled(id)?);
        let entry = program.document(program.root());
        // A template never imports a bundle.
        let dialect = entry.bindings.is_none().then_some(entry.dialect)?;
        let mut snippet =
            Snippet { pages: self, values: Placeholders::new(self), nodes: IndexMap::new() };
        let named = |body| pair(&template_name(self.name(id)), body);
        let typed = || pair("type", Node::string(&spelled));
        // What goes into the template, and what into a node type that the snippet defines.
        let (mut sections, mut own_type) = (Node::map([]), None);
        match program.kind(id) {
            Kind::Node => drop(snippet.node(id)?),
            Kind::Relationship => {
                sections.set("relationship_templates", named(snippet.template(id)?))
            }
            Kind::Group => sections.set("groups", named(snippet.template(id)?)),
            Kind::Policy => sections.set("policies", Node::list([named(snippet.template(id)?)])),
            Kind::Capability => own_type = Some(pair("capabilities", named(typed()))),
            Kind::Interface => own_type = Some(pair("interfaces", named(typed()))),
            Kind::Data => {
                let mut input = typed();
                snippet
                    .values
                    .constant(id)
                    .into_iter()
                    .for_each(|value| input.set("default", value));
                sections.set("inputs", named(input));
            }
            Kind::Artifact => {
                let mut artifact = snippet.template(id)?;
                artifact.set("file", marked(Node::string("https://example.com/artifact")));
                let mut node = pair("type", Node::string("Example"));
                node.set("artifacts", named(artifact));
                sections.set("node_templates", pair("example", node));
                own_type = Some(Node::map([]));
            }
            Kind::Function => {
                let signature = program.types().of(id).signatures.first()?;
                let arguments = signature.arguments.iter().take(signature.required);
                let arguments = arguments.map(|each| snippet.values.value("argument", each, 0));
                let call = pair(
                    &format!("${spelled}"),
                    Node::list(arguments.collect::<Option<Vec<_>>>()?),
                );
                sections.set("outputs", named(pair("value", call)));
            }
            Kind::Repository => return None,
        }
        let mut file = pair("tosca_definitions_version", Node::string(dialect.name()));
        file.set("imports", Node::list([self.import()]));
        if snippet.nodes.values().any(|(id, _)| id.is_none()) {
            own_type = Some(Node::map([]));
        }
        own_type.into_iter().for_each(|body| file.set("node_types", pair("Example", body)));
        if !sections.entries().is_empty() || !snippet.nodes.is_empty() {
            let template = file.get_or_insert(if dialect.is_v2() {
                "service_template"
            } else {
                "topology_template"
            });
            set_filled(template, "inputs", snippet.values.inputs());
            let nodes = snippet.nodes.into_iter().map(|(name, (_, body))| Entry::new(&name, body));
            template.set("node_templates", Node::map(nodes));
            sections
                .entries()
                .iter()
                .for_each(|each| template.set(each.name(), each.value.clone()));
        }
        Some(emit_marked(&file))
    }

    /// How a template with the snippet's import names `id`, unless that is too long to be of use.
    pub(super) fn spelled(&self, id: DefId) -> Option<String> {
        const LONGEST: usize = 900;
        let program = self.program;
        let name = program
            .spell(program.root(), &self.index.prefixes, id)
            .filter(|name| name.len() <= LONGEST)?;
        let is_v2 = program.document(program.root()).dialect.is_v2();
        Some(if is_v2 { format!("{}:{name}", self.namespace()) } else { name })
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
        Node::map([
            Entry::new(key, target),
            Entry::new("namespace", Node::string(self.namespace())),
        ])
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
}
