//! What a service template takes, what it gives, and how its nodes relate.

use askama::Template;
use tosca::model::{self, Members, Property, RequirementAssignment, Service};
use tosca::program::RelationshipKind;
use tosca::{DefId, Kind};

use super::Pages;
use crate::html::Html;
use crate::picture::{Edge, Row, Shape, graph, notation, outline};
use crate::room::{Room, short};
use crate::text::prose::prose;

const NODES_DRAWN: usize = 40;
const EDGES_DRAWN: usize = 120;

/// A requirement that a node template assigns.
struct Relationship<'a> {
    source: usize,
    requirement: &'a str,
    /// `None` if a processor is to find it.
    target: Option<usize>,
    of: Option<DefId>,
    kind: Option<RelationshipKind>,
}

#[derive(Template)]
#[template(path = "release/service.html")]
struct ServiceView {
    substitutes: Option<Html>,
    picture: Html,
    is_picture_cut: bool,
    legend: Vec<RelationshipKind>,
    tables: [Table; 4],
}

/// Its id, its heading, its rows, and whether those are cut.
type Table = (&'static str, &'static str, (Vec<Html>, bool));

fn row(head: &Html, rest: &Html) -> Html {
    let mut html = Html::default();
    html.markup("<tr><th scope=\"row\">").append(head);
    html.markup("</th><td class=\"prose\">").append(rest).markup("</td></tr>");
    html
}

impl<'a> Pages<'a> {
    /// Empty if the entry has no template.
    pub(super) fn service(&self) -> Html {
        let (program, room) = (self.program, Room::new(2 << 20));
        let Some(service) = &program.document(program.root()).service else {
            return Html::default();
        };
        let copied = |node: &model::Template| {
            let source = node.copy.as_ref().and_then(|name| service.nodes.get(&**name));
            source.map_or_else(
                || node.clone(),
                |source| {
                    let type_name = node.type_name.clone().or(source.type_name.clone());
                    model::Template { type_name, ..source.overridden_by(node) }
                },
            )
        };
        let nodes: Vec<model::Template> = service.nodes.values().map(copied).collect();
        let relationships: Vec<Relationship> = (nodes.iter().enumerate())
            .flat_map(|(at, node)| node.requirements.iter().map(move |each| (at, node, each)))
            .map(|(at, node, each)| self.relationship(service, (at, node), each))
            .collect();
        let node_rows = room.fill(&nodes, |node| {
            row(
                &Html::linked(None, "name", &node.name),
                &self.named_type(Kind::Node, node.type_name.as_deref()),
            )
        });
        let is_used =
            |kind: &RelationshipKind| relationships.iter().any(|each| each.kind == Some(*kind));
        let substituted = service.substitution.as_ref().map(|each| each.node_type.as_deref());
        Html::of(&ServiceView {
            substitutes: substituted.map(|name| self.named_type(Kind::Node, name)),
            picture: self.topology(&nodes, &relationships),
            is_picture_cut: nodes.len() > NODES_DRAWN || relationships.len() > EDGES_DRAWN,
            legend: RelationshipKind::ALL.into_iter().filter(is_used).collect(),
            tables: [
                ("nodes", "Nodes", node_rows),
                (
                    "relationships",
                    "Relationships",
                    room.fill(&relationships, |each| self.relationship_row(&nodes, each)),
                ),
                ("inputs", "Inputs", self.parameters(&service.inputs, true, &room)),
                ("outputs", "Outputs", self.parameters(&service.outputs, false, &room)),
            ],
        })
    }

    fn type_of(&self, kind: Kind, name: Option<&str>) -> Option<DefId> {
        self.program.resolve(self.program.root(), kind, name?)
    }

    fn named_type(&self, kind: Kind, name: Option<&str>) -> Html {
        match self.type_of(kind, name) {
            Some(id) => self.link(id, None),
            None => Html::linked(None, "builtin", name.unwrap_or_default()),
        }
    }

    fn relationship<'n>(
        &self,
        service: &Service,
        (source, node): (usize, &model::Template),
        assignment: &'n RequirementAssignment,
    ) -> Relationship<'n> {
        let named = assignment.relationship.as_ref().and_then(|each| each.type_name.as_deref());
        let of_template =
            named.and_then(|name| service.relationships.get(name)?.type_name.as_deref());
        let declared = || {
            let of = self.program.types().of(self.type_of(Kind::Node, node.type_name.as_deref())?);
            of.requirements.get(&assignment.name)?.relationship.id()
        };
        let of = self.type_of(Kind::Relationship, of_template.or(named)).or_else(declared);
        Relationship {
            source,
            requirement: &assignment.name,
            target: assignment.node.as_deref().and_then(|name| service.nodes.get_index_of(name)),
            kind: of.and_then(|id| self.program.relationship_kind(id)),
            of,
        }
    }

    fn relationship_row(&self, nodes: &[model::Template], each: &Relationship) -> Html {
        let target = each.target.map_or("a node that the processor finds", |at| &nodes[at].name);
        let (source, requirement) = (short(&nodes[each.source].name), short(each.requirement));
        let head = format!("{source}.{requirement} → {}", short(target));
        let mut rest = each.of.map(|id| self.link(id, None)).unwrap_or_default();
        let (class, word) =
            each.kind.map_or(("", "no declared kind"), |kind| (kind.name(), kind.name()));
        rest.markup(" <span class=\"badge ")
            .markup(class)
            .markup("\">")
            .text(word)
            .markup("</span>");
        row(Html::default().span("name", &head), &rest)
    }

    fn topology(&self, nodes: &[model::Template], relationships: &[Relationship]) -> Html {
        const TITLE: &str = "The topology";
        let shape = |node: &model::Template| {
            let id = self.type_of(Kind::Node, node.type_name.as_deref());
            let name = id.map(|id| self.name(id)).or(node.type_name.as_deref()).unwrap_or_default();
            let href = id.and_then(|id| self.definition_href(id));
            Shape::new(&node.name, name.rsplit('.').next().unwrap_or(name), href)
        };
        let shapes: Vec<Shape> = nodes.iter().take(NODES_DRAWN).map(shape).collect();
        let edges =
            relationships.iter().filter_map(|each| Some((each.source, each.target?, each.kind)));
        let edges: Vec<_> =
            edges.filter(|(from, to, _)| *from.max(to) < NODES_DRAWN).take(EDGES_DRAWN).collect();
        graph(TITLE, &shapes, &edges).unwrap_or_else(|| {
            // A cycle has no layers, so each node is drawn above its own targets.
            let rows = shapes.iter().enumerate().flat_map(|(at, shape)| {
                let own = edges.iter().filter(move |(from, ..)| *from == at);
                let targets = own.map(|(_, to, kind)| Row {
                    depth: 1,
                    shape: shapes[*to].clone(),
                    edge: Edge::Relates(*kind),
                    caption: kind.map_or("", |kind| kind.name()).to_owned(),
                });
                std::iter::once(Row::derived(0, shape.clone())).chain(targets)
            });
            outline(TITLE, rows.collect())
        })
    }

    fn parameters(
        &self,
        all: &Members<Property>,
        are_inputs: bool,
        room: &Room,
    ) -> (Vec<Html>, bool) {
        room.fill(all.values(), |each| {
            let mut head = Html::linked(None, "name", &each.name);
            if let Some(name) = each.schema.type_name.as_deref() {
                let href =
                    self.type_of(Kind::Data, Some(name)).and_then(|id| self.definition_href(id));
                head.markup(" ").append(&Html::linked(
                    href.as_deref(),
                    "builtin",
                    &each.schema.notation(),
                ));
            }
            if are_inputs {
                let is_required = each.required.unwrap_or(true);
                let (class, text) = super::member::property_badge(
                    is_required,
                    each.value.is_some(),
                    each.default.is_some(),
                );
                head.markup(" <span class=\"badge ")
                    .markup(class)
                    .markup("\">")
                    .text(text)
                    .markup("</span>");
            }
            let description = each.node.get("description").and_then(|text| text.text());
            let mut rest = prose(description.filter(|_| !each.is_short).unwrap_or_default());
            let facts =
                [("default", &each.default), ("value", &each.value), ("mapping", &each.mapping)];
            let facts =
                facts.into_iter().filter_map(|(key, value)| Some((key, &**value.as_ref()?)));
            for (key, value) in
                facts.chain(each.schema.clauses().map(|clause| ("validation", clause)))
            {
                rest.markup("<dl class=\"facts\"><dt>").text(key).markup("</dt><dd><pre>");
                rest.append(&self.value(self.program.root(), value)).markup("</pre></dd></dl>");
            }
            row(&head, &rest)
        })
    }
}
