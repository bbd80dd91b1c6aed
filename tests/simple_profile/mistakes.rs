//! Puts one ordinary mistake into a sound 1.x file. It goes by the YAML alone, and asks the checker nothing.

use fastrand::Rng;
use tosca::yaml::{Entry, Node, Span, Style};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sort {
    /// A template assigns or reads a property that its type does not have.
    Property,
    /// A value or a default is of another type.
    Value,
    /// A scalar has a unit that does not exist.
    Unit,
    /// A requirement, path, group, policy or step names no template or type.
    Target,
    /// `get_input` names no input.
    Input,
    /// A keyname is misspelt.
    Keyname,
    /// A default breaks its own constraint, or the operator is misspelt.
    Constraint,
}

pub const SORTS: [Sort; 7] = {
    use Sort::*;
    [Property, Value, Unit, Target, Input, Keyname, Constraint]
};

/// Text to put in place of `span`.
#[derive(Clone)]
pub struct Mistake {
    pub sort: Sort,
    pub span: Span,
    pub text: String,
}

impl Mistake {
    pub fn put_into(&self, text: &str) -> String {
        let mut text = text.to_owned();
        text.replace_range(self.span.range(), &self.text);
        text
    }
}

/// Every mistake that can be made in the file `root`.
pub fn possible(root: &Node, random: &mut Rng) -> Vec<Mistake> {
    let mut maker = Maker { random, made: Vec::new() };
    maker.keynames(root);
    let sections = root.entries().iter().filter(|entry| entry.name().ends_with("_types"));
    sections.flat_map(|section| values(&section.value)).for_each(|body| maker.type_body(body));
    root.get("topology_template").into_iter().for_each(|topology| maker.topology(topology));
    maker.made
}

/// The entries of a map, or of each map in a list.
fn entries(node: &Node) -> impl Iterator<Item = &Entry> {
    node.items().iter().chain([node]).flat_map(Node::entries)
}

fn values(node: &Node) -> impl Iterator<Item = &Node> {
    entries(node).map(|entry| &entry.value)
}

/// The values under each of `keys`.
fn under<'n>(body: &'n Node, keys: &'n [&str]) -> impl Iterator<Item = &'n Node> {
    keys.iter().filter_map(|key| body.get(key)).flat_map(values)
}

struct Maker<'r> {
    random: &'r mut Rng,
    made: Vec<Mistake>,
}

impl Maker<'_> {
    fn add(&mut self, sort: Sort, node: &Node, text: impl Into<String>) {
        if node.text().is_some() && matches!(node.style, Style::Plain | Style::Flow) {
            self.made.push(Mistake { sort, span: node.span, text: text.into() });
        }
    }

    /// Drops a letter, doubles one, or swaps two.
    fn slip(&mut self, word: &str) -> String {
        let mut letters: Vec<char> = word.chars().collect();
        let at = self.random.usize(..letters.len().max(1));
        match (self.random.u8(..3), letters.get(at).copied(), letters.get(at + 1).copied()) {
            (0, _, Some(_)) => drop(letters.remove(at)),
            (1, one, next @ Some(_)) if one != next => letters.swap(at, at + 1),
            (_, letter, _) => letters.insert(at, letter.unwrap_or('x')),
        }
        String::from_iter(letters)
    }

    /// A slip, or another word altogether.
    fn wrong_name(&mut self, sort: Sort, node: &Node) {
        let slip = self.slip(node.text().unwrap_or_default());
        let name = if self.random.bool() { slip } else { "something_else".to_owned() };
        self.add(sort, node, format!("'{name}'"));
    }

    fn keynames(&mut self, body: &Node) {
        const KEYNAMES: &str = "imports node_types data_types topology_template derived_from \
            properties attributes capabilities requirements interfaces artifacts type required \
            default constraints entry_schema capability node relationship occurrences inputs \
            outputs node_templates members targets steps target activities";
        for entry in body.entries() {
            if KEYNAMES.split(' ').any(|keyname| keyname == entry.name()) {
                let slip = self.slip(entry.name());
                self.add(Sort::Keyname, &entry.key, slip);
            }
        }
    }

    fn type_body(&mut self, body: &Node) {
        self.keynames(body);
        under(body, &["properties", "attributes"]).for_each(|each| self.definition(each));
        under(body, &["capabilities", "requirements"]).for_each(|each| self.keynames(each));
        for requirement in under(body, &["requirements"]) {
            let ends = ["capability", "node", "relationship"].map(|key| requirement.get(key));
            ends.into_iter().flatten().for_each(|end| self.wrong_name(Sort::Target, end));
        }
    }

    fn definition(&mut self, body: &Node) {
        let Some(of) = body.get("type").and_then(Node::text) else { return };
        self.keynames(body);
        let constraints = Vec::from_iter(body.get("constraints").into_iter().flat_map(entries));
        for constraint in &constraints {
            let slip = self.slip(constraint.name());
            self.add(Sort::Constraint, &constraint.key, slip);
            if of.starts_with("scalar-unit") {
                constraint.value.walk(&mut |bound| self.unit(bound));
            }
        }
        let Some(default) = body.get("default") else { return };
        match of {
            "string" => self.add(Sort::Value, default, "[one, two]"),
            "integer" | "float" | "boolean" | "version" => {
                self.add(Sort::Value, default, "several")
            }
            _ if of.starts_with("scalar-unit") => self.unit(default),
            _ => {}
        }
        for constraint in constraints {
            let (bound, ends) = (constraint.value.as_integer(), constraint.value.items());
            let outside = match (of, constraint.name()) {
                ("string", "valid_values" | "equal") => Some("unheard_of".to_owned()),
                ("string", "max_length") => bound.map(|most| "x".repeat(most as usize + 1)),
                ("integer", "valid_values") => Some("987654".to_owned()),
                ("integer", "greater_than" | "greater_or_equal") => {
                    bound.map(|it| (it - 1).to_string())
                }
                ("integer", "less_than" | "less_or_equal") => bound.map(|it| (it + 1).to_string()),
                ("integer", "in_range") => ends[0].as_integer().map(|it| (it - 1).to_string()),
                _ => None,
            };
            outside.into_iter().for_each(|text| self.add(Sort::Constraint, default, text));
        }
    }

    fn unit(&mut self, node: &Node) {
        const UNITS: [&str; 12] =
            ["kb", "mb", "gb", "gib", "mib", "hz", "khz", "ghz", "d", "h", "s", "ms"];
        if let Some((number, unit)) = node.as_str().and_then(|text| text.split_once(' '))
            && number.parse::<f64>().is_ok()
            && UNITS.contains(&&*unit.to_lowercase())
        {
            let wrong = self.random.choice(["GBs", "megs", "Gigabytes", "secs", "km"]).unwrap();
            self.add(Sort::Unit, node, format!("{number} {wrong}"));
        }
    }

    fn topology(&mut self, topology: &Node) {
        self.keynames(topology);
        under(topology, &["inputs"]).for_each(|input| self.definition(input));
        topology.walk(&mut |node| {
            let input = node.get("get_input").map(|name| name.items().first().unwrap_or(name));
            input.into_iter().for_each(|name| self.wrong_name(Sort::Input, name));
            let path = node.get("get_property").or(node.get("get_attribute"));
            if let [entity, member, ..] = path.map_or(&[][..], Node::items) {
                self.wrong_name(Sort::Target, entity);
                self.wrong_name(Sort::Property, member);
            }
        });
        let sections = ["node_templates", "relationship_templates", "groups", "policies"];
        let steps = under(topology, &["workflows"]).flat_map(|each| under(each, &["steps"]));
        for template in under(topology, &sections).chain(steps) {
            self.keynames(template);
            let parts = under(template, &["capabilities"]).chain([template]);
            let assigned = parts.filter_map(|part| part.get("properties")).flat_map(entries);
            assigned.for_each(|entry| self.assignment(entry));
            let required =
                under(template, &["requirements"]).map(|it| it.get("node").unwrap_or(it));
            let listed = ["members", "targets"].into_iter().filter_map(|key| template.get(key));
            for target in required.chain(listed.flat_map(Node::items)).chain(template.get("target"))
            {
                self.wrong_name(Sort::Target, target);
            }
        }
    }

    fn assignment(&mut self, Entry { key, value }: &Entry) {
        self.wrong_name(Sort::Property, key);
        self.unit(value);
        let is_text = value.as_str().is_some();
        self.add(Sort::Value, value, if is_text { "[one, two]" } else { "several" });
    }
}
