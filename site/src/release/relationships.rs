//! A release's relationship types, grouped by kind.

use askama::Template;
use rustc_hash::FxHashMap;
use tosca::program::RelationshipKind;
use tosca::{DefId, Kind};

use super::Pages;
use crate::Page;
use crate::frame::heading;
use crate::html::Html;
use crate::picture::{Row, notation, outline};

const DRAWN: usize = 150;
const DEEPEST: usize = 12;

/// What deleting or failing a target does to its source.
pub fn meaning(kind: &RelationshipKind) -> &'static str {
    match kind {
        RelationshipKind::Containment => {
            "The source lives inside its target. Deleting the target deletes the source, \
             and when the target fails, so does the source."
        }
        RelationshipKind::Dependency => {
            "The source needs its target. It outlives the target's deletion or failure, \
             but may not work until the target is back or replaced."
        }
        RelationshipKind::Association => {
            "The source only knows of its target. Deleting either leaves the other in place, \
             and a failure does not spread."
        }
    }
}

struct Family {
    kind: Option<RelationshipKind>,
    count: usize,
    picture: Html,
}

#[derive(Template)]
#[template(path = "release/relationships.html")]
struct Relationships {
    families: Vec<Family>,
}

impl Pages<'_> {
    pub(super) fn relationships(&self, page: &Page) -> String {
        let kinds = RelationshipKind::ALL.map(Some).into_iter().chain([None]);
        let mut families: Vec<Family> = kinds.map(|kind| self.family(kind)).collect();
        families.retain(|family| family.kind.is_some() || family.count > 0);
        self.framed(page, "Relationship kinds", &Relationships { families })
    }

    /// The release's types of one kind, under their ancestors of that kind.
    fn family(&self, kind: Option<RelationshipKind>) -> Family {
        let program = self.program;
        let is_of_kind = |id: &DefId| program.relationship_kind(*id) == kind;
        let own: Vec<DefId> =
            self.index.section(Kind::Relationship).iter().copied().filter(is_of_kind).collect();
        let mut depths: FxHashMap<DefId, usize> = FxHashMap::default();
        for id in &own {
            for ancestor in program.lineage(*id).take_while(is_of_kind) {
                if depths.insert(ancestor, 0).is_some() {
                    break;
                }
            }
        }
        let mut rows = Vec::new();
        for id in program.parents_first() {
            if depths.contains_key(id) {
                let parent = program.parent_type(*id).and_then(|parent| depths.get(&parent));
                let depth = parent.map_or(0, |depth| depth + 1);
                depths.insert(*id, depth);
                if depth <= DEEPEST && rows.len() < DRAWN {
                    rows.push(Row::derived(depth, self.shape(*id)));
                }
            }
        }
        Family { kind, count: own.len(), picture: outline("Relationship types", rows) }
    }
}
