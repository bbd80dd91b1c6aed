//! Effective members in TOSCA's own keynames, for an editor to show.

use crate::effective::{
    EffectiveCapability, EffectiveInterface, EffectiveOperation, EffectiveProperty,
    EffectiveRequirement, Properties, Refinable, TypeRef, Types, Typing,
};
use crate::model::Artifact;
use crate::yaml::{Entry, Node};

pub(in crate::check) trait Described: Refinable {
    /// The type that stands beside its name in a list.
    fn of(&self, _types: Types) -> TypeRef {
        TypeRef::Absent
    }

    fn keynames(&self, types: Types) -> Vec<(&'static str, Option<Node>)>;

    fn body(&self, types: Types) -> Node {
        let keynames = self.keynames(types).into_iter();
        Node::map(keynames.filter_map(|(key, value)| Some(Entry::new(key, value?))))
    }
}

fn type_name(types: Types, of: TypeRef) -> Option<Node> {
    (of != TypeRef::Absent).then(|| Node::string(types.name(of)))
}

/// Each name with its type.
fn properties(types: Types, table: &Properties) -> Option<Node> {
    let typed = table.members().into_iter();
    let typed = typed.map(|each| Entry::new(&each.name, Node::string(types.name(each.typing.of))));
    (!table.is_empty()).then(|| Node::map(typed))
}

fn names<'n>(names: impl Iterator<Item = &'n str>) -> Option<Node> {
    Some(Node::list(names.map(Node::string))).filter(|list| !list.items().is_empty())
}

fn schema(types: Types, typing: Option<&std::sync::Arc<Typing>>) -> Option<Node> {
    type_name(types, typing?.of)
}

impl Described for EffectiveProperty {
    fn of(&self, _: Types) -> TypeRef {
        self.typing.of
    }

    fn keynames(&self, types: Types) -> Vec<(&'static str, Option<Node>)> {
        let clauses: Vec<Node> =
            types.clauses_of(&self.typing).map(|clause| clause.value.node.clone()).collect();
        let validation = match &clauses[..] {
            [] => None,
            [only] => Some(only.clone()),
            _ => Some(Node::map([Entry::new("$and", Node::list(clauses))])),
        };
        vec![
            ("type", type_name(types, self.typing.of)),
            ("key_schema", schema(types, types.key_of(&self.typing))),
            ("entry_schema", schema(types, types.entry_of(&self.typing))),
            ("required", Some(Node::plain(&self.is_required.to_string()))),
            ("default", self.default.as_ref().map(|own| own.value.node.clone())),
            ("value", self.value.as_ref().map(|own| own.value.node.clone())),
            ("mapping", self.mapping.as_ref().map(|own| own.value.node.clone())),
            ("validation", validation),
        ]
    }
}

impl Described for EffectiveCapability {
    fn of(&self, _: Types) -> TypeRef {
        self.of
    }

    fn keynames(&self, types: Types) -> Vec<(&'static str, Option<Node>)> {
        vec![
            ("type", type_name(types, self.of)),
            ("properties", properties(types, &self.properties)),
            ("attributes", properties(types, &self.attributes)),
        ]
    }
}

impl Described for EffectiveRequirement {
    fn of(&self, types: Types) -> TypeRef {
        types.wanted_capability(self)
    }

    fn keynames(&self, types: Types) -> Vec<(&'static str, Option<Node>)> {
        let (least, most) = self.count;
        let most = most.map_or_else(|| "UNBOUNDED".to_owned(), |most| most.to_string());
        vec![
            ("capability", type_name(types, self.of(types))),
            ("node", type_name(types, self.node)),
            ("relationship", type_name(types, self.relationship)),
            (
                "count_range",
                Some(Node::list([&least.to_string(), &most].map(|end| Node::plain(end)))),
            ),
        ]
    }
}

impl Described for EffectiveInterface {
    fn of(&self, _: Types) -> TypeRef {
        self.of
    }

    fn keynames(&self, types: Types) -> Vec<(&'static str, Option<Node>)> {
        vec![
            ("type", type_name(types, self.of)),
            ("inputs", properties(types, &self.inputs)),
            ("operations", names(self.operations.names())),
            ("notifications", names(self.notifications.names())),
        ]
    }
}

impl Described for EffectiveOperation {
    fn keynames(&self, types: Types) -> Vec<(&'static str, Option<Node>)> {
        vec![
            ("inputs", properties(types, &self.inputs)),
            ("outputs", properties(types, &self.outputs)),
            ("implementation", self.implementation.as_ref().map(|own| own.value.node.clone())),
        ]
    }
}

impl Described for Artifact {
    fn keynames(&self, _: Types) -> Vec<(&'static str, Option<Node>)> {
        ["type", "file"].map(|key| (key, self.node.get(key).cloned())).into()
    }
}
