//! The definitions around a type: above it, below it, using it, and able to satisfy it.

use tosca::program::Member;
use tosca::{DefId, Program};

use super::Pages;
use crate::effective::{Entry, Need};
use crate::html::Html;
use crate::picture::{Row, Shape, Tie, outline};
use crate::{Index, Named, Relation};

const LISTED: usize = 200;
const SATISFIERS_LISTED: usize = 12;
const ANCESTORS_DRAWN: usize = 6;
const DRAWN: usize = 12;
const BELOW: &[Relation] = &[Relation::Child, Relation::Descendant];

/// Some links, and whether there are more.
#[derive(Default)]
pub struct Listing {
    pub links: Vec<Html>,
    pub is_cut: bool,
    /// The page that lists more.
    pub more: Option<String>,
}

impl Index {
    /// How many mentions of one target, in one relation, a page can make use of.
    pub const MENTIONS_SHOWN: usize = LISTED + 1;

    /// The definitions whose mentions the page of `id` shows: itself, and what its requirements ask for.
    pub fn subjects(&self, program: &Program, id: DefId) -> Vec<Named> {
        const MOST: usize = 40;
        let requirements = program.members(id, Member::REQUIREMENTS);
        let wanted = requirements.iter().rev().filter_map(|requirement| {
            requirement.node_type(program).or_else(|| requirement.capability_type(program))
        });
        let mut subjects: Vec<DefId> = std::iter::once(id).chain(wanted).take(MOST).collect();
        subjects.sort_unstable();
        subjects.dedup();
        subjects.into_iter().filter_map(|subject| self.named(program, subject)).collect()
    }
}

impl Pages<'_> {
    /// Those in releases that this one does not import, and so cannot see.
    fn mentions(&self, target: DefId, relations: &[Relation]) -> impl Iterator<Item = &Named> {
        let all = self
            .index
            .named(self.program, target)
            .and_then(|named| self.around.mentions.get(&named));
        let related =
            all.into_iter().flatten().filter(|mention| relations.contains(&mention.relation));
        related
            .map(|mention| &mention.source)
            .filter(|source| !self.index.holds(&source.release.name))
    }

    fn listing(
        &self,
        known: impl Iterator<Item = DefId>,
        target: DefId,
        relations: &[Relation],
        most: usize,
    ) -> Listing {
        let mentioned = self.mentions(target, relations).map(|named| self.named_link(named));
        let mut all = known.map(|id| self.link(id, None)).chain(mentioned);
        Listing {
            links: all.by_ref().take(most).collect(),
            is_cut: all.next().is_some(),
            more: None,
        }
    }

    pub(super) fn subtypes(&self, id: DefId) -> Listing {
        self.listing(self.program.subtree(id)[1..].iter().copied(), id, BELOW, LISTED)
    }

    pub(super) fn users(&self, id: DefId) -> Listing {
        self.listing(self.index.users(id).iter().copied(), id, &[Relation::User], LISTED)
    }

    /// The node types that declare a capability of this type, or of one derived from it.
    fn declarers(&self, capability: DefId) -> impl Iterator<Item = DefId> {
        self.program.subtree(capability).iter().flat_map(|each| self.index.offerers(*each)).copied()
    }

    /// Those, and the node types that inherit it from them.
    fn offering(&self, capability: DefId) -> impl Iterator<Item = DefId> {
        let mut seen = rustc_hash::FxHashSet::default();
        let all = self.declarers(capability).flat_map(|declarer| self.program.subtree(declarer));
        all.copied().filter(move |id| seen.insert(*id))
    }

    pub(super) fn offerers(&self, capability: DefId, most: Option<usize>) -> Listing {
        self.listing(
            self.offering(capability),
            capability,
            &[Relation::Offerer],
            most.unwrap_or(LISTED),
        )
    }

    pub(super) fn satisfiers(&self, need: &Need) -> Listing {
        let program = self.program;
        let node = need.node.as_ref().and_then(|name| name.definition);
        let capability = need.capability.as_ref().and_then(|name| name.definition);
        let lacks = |node, capability| {
            !program.is_open(node)
                && !self.declarers(capability).any(|declarer| program.derives_from(node, declarer))
        };
        let (listing, subject, anchor) = match (node, capability) {
            (Some(node), Some(capability)) if lacks(node, capability) => {
                let below = self.offering(capability).filter(|id| program.derives_from(*id, node));
                (self.listing(below, node, &[], SATISFIERS_LISTED), node, "subtypes")
            }
            (Some(node), _) => {
                let below = program.subtree(node).iter().copied();
                (self.listing(below, node, BELOW, SATISFIERS_LISTED), node, "subtypes")
            }
            (None, Some(capability)) => {
                (self.offerers(capability, Some(SATISFIERS_LISTED)), capability, "offered-by")
            }
            (None, None) => return Listing::default(),
        };
        Listing {
            more: self.definition_href(subject).map(|href| format!("{href}#{anchor}")),
            ..listing
        }
    }

    fn focus(&self, id: DefId) -> Shape {
        Shape { is_focus: true, ..Shape::new(self.name(id), "", None) }
    }

    pub(super) fn hierarchy_picture(&self, id: DefId) -> Html {
        let ancestors =
            self.program.lineage(id).skip(1).take(ANCESTORS_DRAWN).map(|each| self.shape(each));
        let mut above: Vec<Shape> = std::iter::once(self.focus(id)).chain(ancestors).collect();
        if self.program.lineage(id).nth(above.len()).is_some() {
            above.push(Shape::new("…", "", None));
        } else if let Some(builtin) = self.program.builtin_base(id) {
            above.push(Shape::new(builtin.name(), "built in", None));
        }
        let known = self.program.children(id).iter().map(|child| self.shape(*child));
        let mentioned = self.mentions(id, &[Relation::Child]);
        let mentioned = mentioned.map(|child| {
            Shape::new(&child.slug, &child.release.name, Some(self.named_href(child)))
        });
        let mut below: Vec<Shape> = known.chain(mentioned).take(DRAWN + 1).collect();
        if let Some(last) = below.get_mut(DRAWN) {
            *last = Shape::new("…", "", None);
        }
        let depth = above.len();
        let above =
            above.into_iter().rev().zip(0..).map(|(shape, depth)| Row::derived(depth, shape));
        let rows: Vec<Row> =
            above.chain(below.into_iter().map(|shape| Row::derived(depth, shape))).collect();
        if rows.len() == 1 {
            Html::default()
        } else {
            outline("The type's parents and children", rows)
        }
    }

    pub(super) fn requirements_picture(&self, id: DefId, requirements: &[Entry]) -> Html {
        let targets =
            self.nearest_first(requirements).into_iter().take(2 * DRAWN).filter_map(|entry| {
                let need = entry.need.as_ref()?;
                let target = need.node.as_ref().or(need.capability.as_ref());
                let mut shape = match target.and_then(|name| name.definition) {
                    Some(target) => self.shape(target),
                    None => Shape::new(target.map_or("any node", |name| name.written), "", None),
                };
                if need.node.is_none() && need.capability.is_some() {
                    shape.note = "capability".to_owned();
                }
                let caption = format!("{} [{}]", entry.name, need.multiplicity());
                Some(Row { depth: 1, shape, tie: Tie::Relates(need.kind), caption })
            });
        outline(
            "The type's requirements",
            std::iter::once(Row::derived(0, self.focus(id))).chain(targets).collect(),
        )
    }
}
