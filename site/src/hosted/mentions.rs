//! What other releases say of a release's definitions. A static registry keeps it in a file beside its pages.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use package::{PackageName, ReleaseId};
use serde::{Deserialize, Serialize};
use tosca::Kind;

use super::{Hosted, read_json};
use crate::release::Write;
use crate::{Index, Links, Mention, Named, Relation, State, Surroundings, View};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Stored {
    target: (Kind, String),
    relation: Relation,
    source: (ReleaseId, Kind, String),
    #[serde(default, skip_serializing_if = "State::is_sound")]
    state: State,
}

/// For each release that a run has touched: its mentions as they were, and as they are.
#[derive(Default)]
pub(super) struct Mentions(BTreeMap<ReleaseId, (BTreeSet<Stored>, BTreeSet<Stored>)>);

fn path(target: &ReleaseId) -> String {
    Links::hosted(None).file_of(target, View::Dependents).replace(".html", ".json")
}

impl Mentions {
    fn of(&mut self, registry: &impl Hosted, target: &ReleaseId) -> &mut BTreeSet<Stored> {
        let read = || {
            let stored: BTreeSet<Stored> = read_json(registry, &path(target));
            (stored.clone(), stored)
        };
        &mut self.0.entry(target.clone()).or_insert_with(read).1
    }

    /// Drops what any version of `source` says of `target`.
    pub fn forget(&mut self, registry: &impl Hosted, target: &ReleaseId, source: &PackageName) {
        self.of(registry, target).retain(|each| each.source.0.name != *source);
    }

    pub fn add(&mut self, registry: &impl Hosted, mentions: Vec<Mention>, state: State) {
        for Mention { target, relation, source } in mentions {
            let source = (source.release, source.kind, source.slug);
            let stored = Stored { target: (target.kind, target.slug), relation, source, state };
            let all = self.of(registry, &target.release);
            let is_alike =
                |own: &&Stored| (&own.target, own.relation) == (&stored.target, relation);
            all.insert(stored.clone());
            let before = all.range(..&stored).rev().take_while(is_alike).count();
            let kept = Index::MENTIONS_SHOWN.saturating_sub(before);
            if let Some(extra) = all.range(&stored..).take_while(is_alike).nth(kept).cloned() {
                all.remove(&extra);
            }
        }
    }

    /// Gives the releases whose mentions have changed.
    pub fn write<E>(&self, write: &Write<E>) -> Result<Vec<ReleaseId>, E> {
        let changed = self.0.iter().filter(|(_, (before, after))| before != after);
        let written = changed.map(|(target, (_, all))| {
            let lines = all.iter().filter_map(|each| serde_json::to_string(each).ok());
            let text = format!("[\n{}\n]\n", Vec::from_iter(lines).join(",\n"));
            write(&path(target), text.as_bytes()).map(|()| target.clone())
        });
        written.collect()
    }

    pub fn show(&self, registry: &impl Hosted, around: &mut Surroundings) {
        let release = around.info.id();
        let all = self.0.get(&release).map(|(_, all)| all.clone());
        let mut mentions: HashMap<Named, Vec<Mention>> = HashMap::new();
        for each in all.unwrap_or_else(|| read_json(registry, &path(&release))) {
            let target =
                Named { release: release.clone(), kind: each.target.0, slug: each.target.1 };
            let source = Named { release: each.source.0, kind: each.source.1, slug: each.source.2 };
            around.states.insert(source.release.clone(), each.state);
            let mention = Mention { target: target.clone(), relation: each.relation, source };
            mentions.entry(target).or_default().push(mention);
        }
        around.mentions = Arc::new(mentions);
    }
}
