//! An effective definition as YAML, for a hover and for the terminal. It is the API's own record.

use serde_json::{Map, Value};
use site::{DefinitionRecord, TooLarge};
use tosca::yaml::{Entry, Node, Style, emit};
use tosca::{DefId, Program};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// Without descriptions.
    Brief,
    Full,
}

/// The definition with all that it inherits. Each inherited member says where it is from.
pub fn effective_definition(
    program: &Program,
    id: DefId,
    detail: Detail,
) -> Result<String, TooLarge> {
    let record = serde_json::json!(DefinitionRecord::bounded(program, id)?);
    let writer = Writer { name: &record["name"], profile: &record["profile"], detail };
    let parents = record["parents"].as_array().into_iter().flatten();
    let parents: Vec<Node> = parents.map(|parent| writer.reference(parent)).collect();
    let mut body = Vec::new();
    body.extend((!parents.is_empty()).then(|| Entry::new("derived_from", Node::list(parents))));
    for key in
        ["description", "relationship_kind"].into_iter().skip(usize::from(detail == Detail::Brief))
    {
        body.extend(
            record[key].as_str().map(|text| Entry::new(key, Node::string(text.trim_end()))),
        );
    }
    body.extend(data(&record["keynames"]).entries().iter().cloned());
    let groups = record["members"].as_object().into_iter().flatten();
    body.extend(groups.map(|(key, group)| Entry::new(key, writer.group(group))));
    Ok(emit(&Node::map([Entry::new(&program.definition(id).name, Node::map(body))])))
}

struct Writer<'r> {
    name: &'r Value,
    profile: &'r Value,
    detail: Detail,
}

/// The keynames of a member. Nothing else in a record says who defines it.
fn as_member(value: &Value) -> Option<&Map<String, Value>> {
    value.as_object().filter(|_| value["defined_by"]["profile"].is_string())
}

impl Writer<'_> {
    /// A type's name, and its profile if that is another.
    fn reference(&self, reference: &Value) -> Node {
        let [name, profile] =
            ["name", "profile"].map(|key| reference[key].as_str().unwrap_or_default());
        let is_near = reference["profile"] == *self.profile;
        Node::string(&if is_near { name.to_owned() } else { format!("{name} ({profile})") })
    }

    fn group(&self, group: &Value) -> Node {
        let members = group.as_object().into_iter().flatten();
        Node::map(members.map(|(name, member)| Entry::new(name, self.member(member))))
    }

    fn member(&self, member: &Value) -> Node {
        let keyname = |(key, value): (&String, &Value)| {
            let is_group =
                value.as_object().is_some_and(|all| all.values().any(|it| as_member(it).is_some()));
            let node =
                match (key.as_str(), value) {
                    ("description", _) if self.detail == Detail::Brief => return None,
                    ("description", Value::String(text)) => Node::string(text.trim_end()),
                    ("defined_by", _)
                        if (&value["name"], &value["profile"]) == (self.name, self.profile) =>
                    {
                        return None;
                    }
                    ("defined_by", _) => self.reference(value),
                    ("refined_by", Value::Array(all)) if all.is_empty() => return None,
                    ("refined_by", Value::Array(all)) => {
                        on_one_line(all.iter().map(|it| self.reference(it)))
                    }
                    ("count_range", Value::Array(ends)) => on_one_line(ends.iter().map(|end| {
                        if end.is_null() { Node::string("UNBOUNDED") } else { data(end) }
                    })),
                    _ if is_group => self.group(value),
                    _ => data(value),
                };
            Some(Entry::new(key, node))
        };
        Node::map(member.as_object().into_iter().flatten().filter_map(keyname))
    }
}

fn on_one_line(items: impl Iterator<Item = Node>) -> Node {
    Node { style: Style::Flow, ..Node::list(items) }
}

fn data(value: &Value) -> Node {
    const SHORT_LIST: usize = 60;
    match value {
        Value::String(text) => Node::string(text),
        Value::Array(items) if value.to_string().len() <= SHORT_LIST => {
            on_one_line(items.iter().map(data))
        }
        Value::Array(items) => Node::list(items.iter().map(data)),
        Value::Object(entries) => {
            Node::map(entries.iter().map(|(key, value)| Entry::new(key, data(value))))
        }
        other => Node::plain(&other.to_string()),
    }
}
