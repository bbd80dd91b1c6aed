//! The definitions around a type: above it, below it, using it, and offering it.

use tosca::DefId;

use super::Pages;
use crate::effective::Entry;
use crate::html::Html;
use crate::picture::{Edge, Row, Shape, outline};
use crate::room::{Room, short};
use crate::{Index, Named, Relation};

const LISTED: usize = 200;
const ANCESTORS_DRAWN: usize = 6;
const DRAWN: usize = 12;
const BELOW: &[Relation] = &[Relation::Child, Relation::Descendant];

/// Some links, and whether there are more.
#[derive(Default)]
pub struct Listing {
    pub links: Vec<Html>,
    /// Those that the checker neither accepts nor refuses.
    pub unconfirmed: Vec<Html>,
    pub is_cut: bool,
    /// The requirement names no type that is known, so the checker refuses no target.
    pub is_unrestricted: bool,
    /// The page that lists more.
    pub more: Option<String>,
}

impl Index {
    /// How many mentions of one target, in one relation, a page can make use of.
    pub const MENTIONS_SHOWN: usize = LISTED + 1;
}

impl Pages<'_> {
    /// Those in releases that this one does not import, and so cannot see.
    pub(super) fn mentions(
        &self,
        target: DefId,
        relations: &[Relation],
    ) -> impl Iterator<Item = &Named> {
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

    fn listing(&self, mut all: impl Iterator<Item = Html>, room: &Room) -> Listing {
        // Other pages link to the list, so it is there even when the room is not.
        let mut links = Vec::from_iter(all.next());
        let (rest, is_cut) = room.fill(all.by_ref().take(LISTED - 1), |link| link);
        links.extend(rest);
        Listing { links, is_cut: is_cut || all.next().is_some(), ..Listing::default() }
    }

    pub(super) fn subtypes(&self, id: DefId, room: &Room) -> Listing {
        let known = self.program.subtree(id)[1..].iter().map(|id| self.link(*id, None));
        self.listing(known.chain(self.mentions(id, BELOW).map(|each| self.named_link(each))), room)
    }

    pub(super) fn users(&self, id: DefId, room: &Room) -> Listing {
        let known = self.index.users(id).iter().map(|id| self.link(*id, None));
        let mentioned = self.mentions(id, &[Relation::User]).map(|each| self.named_link(each));
        self.listing(known.chain(mentioned), room)
    }

    /// Mentions go only so far up a hierarchy, so a release that is at hand is asked itself.
    pub(super) fn offerers(&self, id: DefId, room: &Room) -> Listing {
        let known = self.index.offering(self.program, id).map(|id| self.link(id, None));
        let joined = self.neighbours.and_then(|all| Some((all, all.same(self.program, id)?)));
        let found = joined.into_iter().flat_map(|(all, id)| {
            all.index.offering(&all.program, id).filter_map(|id| all.index.named(&all.program, id))
        });
        let found = found.filter(|named| !self.index.holds(&named.release.name));
        let mentioned = self
            .mentions(id, &[Relation::Offerer])
            .filter(|named| joined.is_none_or(|(all, _)| !all.index.holds(&named.release.name)));
        let others = found.chain(mentioned.cloned()).map(|named| self.named_link(&named));
        self.listing(known.chain(others), room)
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
            let home = self.noted(&child.release.name, &child.release);
            Shape::new(&child.slug, &home, Some(self.named_href(child)))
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
        let targets = requirements.iter().take(2 * DRAWN).filter_map(|entry| {
            let wanted = entry.requirement.as_ref()?;
            let target = wanted.node.as_ref().or(wanted.capability.as_ref());
            let mut shape = match target.and_then(|name| name.definition) {
                Some(target) => self.shape(target),
                None => Shape::new(target.map_or("any node", |name| name.written), "", None),
            };
            if wanted.node.is_none() && wanted.capability.is_some() {
                shape.note = "capability".to_owned();
            }
            let caption = format!("{} [{}]", short(entry.name), wanted.multiplicity());
            Some(Row { depth: 1, shape, edge: Edge::Relates(wanted.kind), caption })
        });
        outline(
            "The type's requirements",
            std::iter::once(Row::derived(0, self.focus(id))).chain(targets).collect(),
        )
    }
}
