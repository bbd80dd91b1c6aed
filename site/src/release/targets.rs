//! The node types that can fulfil a requirement. The checker decides; this only finds whom to ask about.

use std::collections::{BTreeSet, HashMap};

use package::ReleaseId;
use tosca::check::{Answer, Fulfilment, Probe};
use tosca::{DefId, Kind, Program};

use super::Pages;
use super::relatives::Listing;
use crate::{Index, Mention, Named, Relation};

const LISTED: usize = 12;
const MOST_ASKED: usize = 500;
const CANDIDATES: &[Relation] = &[Relation::Child, Relation::Descendant, Relation::Offerer];

/// Each node type of `program` that the checker does not refuse for the requirement `name` of `source`.
/// A last `None` says that there were too many to ask about.
pub(super) fn targets<'a>(
    (program, index): (&'a Program, &'a Index),
    probe: &'a mut Probe<'_>,
    source: DefId,
    name: &'a str,
) -> impl Iterator<Item = Option<(DefId, Fulfilment)>> {
    let types = program.types();
    let requirement = types.of(source).requirements.get(name);
    let node = requirement.and_then(|each| each.node.id());
    let capability = requirement.and_then(|each| types.wanted_capability(each).id());
    let candidates: Box<dyn Iterator<Item = DefId>> = match (node, capability) {
        (Some(node), _) if capability.is_none() || program.subtree(node).len() <= MOST_ASKED => {
            Box::new(program.subtree(node).iter().copied())
        }
        (_, Some(capability)) => Box::new(
            index
                .offering(program, capability)
                .filter(move |id| node.is_none_or(|node| program.derives_from(*id, node))),
        ),
        _ => Box::new(std::iter::empty()),
    };
    let asked = candidates.enumerate().take(MOST_ASKED + 1).map(move |(position, target)| {
        (position < MOST_ASKED).then(|| (target, probe.fulfils(source, name, target)))
    });
    asked.filter(|each| each.as_ref().is_none_or(|(_, found)| found.answer != Answer::No))
}

/// The node type that a requirement asks for, or else its capability type. With neither, any node will do.
fn subject(program: &Program, source: DefId, name: &str) -> Option<DefId> {
    let requirement = program.types().of(source).requirements.get(name)?;
    requirement.node.id().or(program.types().wanted_capability(requirement).id())
}

impl Index {
    fn wanted(&self, program: &Program, id: DefId) -> BTreeSet<DefId> {
        const MOST: usize = 40;
        let names = program.types().of(id).requirements.names();
        names.filter_map(|name| subject(program, id, name)).take(MOST).collect()
    }

    /// The definitions whose mentions the page of `id` shows: itself, and what its requirements ask for.
    pub fn subjects(&self, program: &Program, id: DefId) -> Vec<Named> {
        let mut subjects = self.wanted(program, id);
        subjects.insert(id);
        subjects.into_iter().filter_map(|subject| self.named(program, subject)).collect()
    }

    /// A few other releases whose types may satisfy the requirements of `id`, or offer it,
    /// to load as [`Neighbours`](crate::Neighbours).
    pub fn neighbours(
        &self,
        program: &Program,
        id: DefId,
        mentions: &HashMap<Named, Vec<Mention>>,
    ) -> Vec<ReleaseId> {
        const MOST: usize = 8;
        let offered = Some(id).filter(|id| program.kind(*id) == Kind::Capability);
        let wanted = self.wanted(program, id).into_iter().chain(offered);
        let wanted = wanted.filter_map(|id| self.named(program, id));
        let mentions = wanted.filter_map(|named| mentions.get(&named)).flatten();
        let candidates = mentions
            .filter(|each| each.source.kind == Kind::Node && CANDIDATES.contains(&each.relation));
        let releases: BTreeSet<&ReleaseId> = candidates.map(|each| &each.source.release).collect();
        releases.into_iter().filter(|id| !self.holds(&id.name)).take(MOST).cloned().collect()
    }
}

/// One page's questions share the checker's budget.
pub(super) struct Probes<'a> {
    own: Probe<'a>,
    neighbours: Option<Probe<'a>>,
}

impl<'a> Pages<'a> {
    pub(super) fn probes(&self) -> Probes<'a> {
        let neighbours = self.neighbours.map(|all| Probe::new(&all.program));
        Probes { own: Probe::new(self.program), neighbours }
    }

    pub(super) fn satisfiers(&self, source: DefId, name: &str, probes: &mut Probes) -> Listing {
        let Some(subject) = subject(self.program, source, name) else {
            return Listing { is_unrestricted: true, ..Listing::default() };
        };
        let own = targets((self.program, self.index), &mut probes.own, source, name);
        let own = own.map(|each| each.map(|(id, found)| (self.link(id, None), found.answer)));
        let mentioned =
            || self.mentions(subject, CANDIDATES).filter(|named| named.kind == Kind::Node);
        let joined = self.neighbours.filter(|_| mentioned().next().is_some());
        let joined = joined.and_then(|all| Some((all, all.same(self.program, source)?)));
        let confirmed = joined.zip(probes.neighbours.as_mut()).into_iter();
        let confirmed = confirmed.flat_map(|((all, source), probe)| {
            targets((&all.program, &all.index), probe, source, name).filter_map(|each| {
                let Some((id, found)) = each else { return Some(None) };
                let named = all.index.named(&all.program, id)?;
                let is_new = !self.index.holds(&named.release.name);
                is_new.then(|| Some((self.named_link(&named), found.answer)))
            })
        });
        let unasked = mentioned()
            .filter(|named| joined.is_none_or(|(all, _)| !all.index.holds(&named.release.name)))
            .map(|named| Some((self.named_link(named), Answer::Unknown)));
        let mut listing = Listing::default();
        for (position, each) in own.chain(confirmed).chain(unasked).take(LISTED + 1).enumerate() {
            match each.filter(|_| position < LISTED) {
                Some((link, Answer::Yes)) => listing.links.push(link),
                Some((link, _)) => listing.unconfirmed.push(link),
                None => listing.is_cut = true,
            }
        }
        let is_node = self.program.kind(subject) == Kind::Node;
        let anchor = if is_node { "subtypes" } else { "offered-by" };
        listing.more = self.definition_href(subject).map(|href| format!("{href}#{anchor}"));
        listing
    }
}
