//! Search with no server: over a static registry's index, a cache, or a static site's script.

use std::collections::BTreeSet;

use indexmap::IndexSet;
use package::{Release, ReleaseId};
use serde::{Deserialize, Serialize};
use tosca::Program;

use super::terms::{Field, described, terms};
use super::{
    Findable, Hit, PER_PAGE, Probe, Query, Results, findables, kind_position, kinds, stem,
};
use crate::{Index, Links, Naming, State};

/// What a search needs to know of a release, or of one of its definitions.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    kind: String,
    name: String,
    slug: String,
    summary: String,
    /// Those of the description, each once, with spaces between them.
    words: String,
}

/// The release itself, then its definitions. `program` has it as its root.
pub fn entries(release: &Release, program: &Program) -> Vec<Entry> {
    entries_in(release, program, &Index::new(program, Naming::Files))
}

pub(crate) fn entries_in(release: &Release, program: &Program, index: &Index) -> Vec<Entry> {
    let entry = |found: Findable| Entry {
        kind: found.kind.to_owned(),
        name: found.name.to_owned(),
        slug: found.slug.to_owned(),
        summary: found.summary(),
        words: Vec::from_iter(described(found.description).collect::<IndexSet<_>>()).join(" "),
    };
    findables(&release.manifest, program, index).map(entry).collect()
}

impl Entry {
    fn terms(&self, release: &ReleaseId) -> Vec<(String, Field)> {
        let mut all = terms(&self.name, &self.words);
        if self.slug.is_empty() {
            all.extend(terms(&release.to_string(), ""));
        }
        all
    }

    fn hit(&self, links: &Links, release: &ReleaseId, state: State) -> Option<Hit> {
        let kind = kinds().find(|kind| *kind == self.kind)?;
        let found =
            Findable { kind, name: &self.name, slug: &self.slug, description: &self.summary };
        Some(Hit::new(links, release, state, &found))
    }
}

struct Indexed<'a> {
    release: &'a ReleaseId,
    state: State,
    entry: &'a Entry,
    kind: usize,
    terms: Vec<(String, Field)>,
    /// The position of its release's own entry.
    first: usize,
}

impl Indexed<'_> {
    fn cost(&self, wanted: &str) -> Option<u32> {
        let probe = Probe::of_word(Field::Name, wanted);
        let matching = self.terms.iter().filter(|(term, _)| probe.matches(term));
        matching.map(|(term, field)| Query::cost(wanted, term, *field)).min()
    }
}

/// One page of what `query` finds in the static registry at `url`. `kind` is as [`kind_position`] takes it.
pub fn find(
    url: &str,
    all: &[(ReleaseId, State, Vec<Entry>)],
    query: &str,
    kind: Option<&str>,
    page: usize,
) -> Results {
    let mut index = Vec::new();
    for (release, state, entries) in all.iter().filter(|(_, state, _)| !state.yanked) {
        let first = index.len();
        index.extend(entries.iter().map(|entry| {
            let kind = kinds().position(|kind| kind == entry.kind).unwrap_or_default();
            Indexed { release, state: *state, entry, kind, terms: entry.terms(release), first }
        }));
    }
    let (kind, mut query) = (kind.and_then(kind_position), Query::new(query));
    let mut found = ranked(&index, &query, kind);
    let corrected = found.is_empty().then(|| correction(&index, &query)).flatten();
    if let Some(text) = &corrected {
        query = Query::new(text);
        found = ranked(&index, &query, kind);
    }
    let (links, skipped) =
        (Links::absolute_hosted(url), page.saturating_sub(1).saturating_mul(PER_PAGE));
    let shown = found.iter().skip(skipped).take(PER_PAGE).map(|at| &index[*at]);
    let hits = shown.filter_map(|each| each.entry.hit(&links, each.release, each.state)).collect();
    Results::new(hits, &query, page, found.len() > skipped.saturating_add(PER_PAGE), corrected)
}

fn ranked(index: &[Indexed], query: &Query, kind: Option<usize>) -> IndexSet<usize> {
    let wanted =
        || index.iter().enumerate().filter(|(_, each)| kind.is_none_or(|own| own == each.kind));
    let mut found = IndexSet::new();
    for probe in query.probes() {
        let matches = wanted().filter_map(|(at, each)| {
            let terms = each
                .terms
                .iter()
                .filter(|(term, field)| *field == probe.field && probe.matches(term));
            Some((&terms.min()?.0, each.kind, at))
        });
        found.extend(BTreeSet::from_iter(matches).into_iter().map(|(.., at)| at));
    }
    let stems = query.stems();
    let matches = wanted().filter_map(|(at, each)| {
        let own: Vec<Option<u32>> = stems.iter().map(|stem| each.cost(stem)).collect();
        own.iter().find(|cost| cost.is_some())?;
        let costs = stems.iter().zip(own).map(|(stem, own)| {
            let of_release =
                index[each.first].cost(stem).filter(|cost| *cost < Query::IN_DESCRIPTION);
            own.into_iter().chain(of_release.map(|_| Query::IN_RELEASE_NAME)).min()
        });
        Some((costs.sum::<Option<u32>>()?, each.kind, at))
    });
    let mut matches = Vec::from_iter(BTreeSet::from_iter(matches));
    for (cost, _, at) in matches.iter_mut().take(Query::PHRASES_SOUGHT) {
        *cost = query.with_phrase(*cost, &index[*at].entry.summary);
    }
    matches.sort_unstable();
    found.extend(matches.into_iter().map(|(.., at)| at));
    found
}

/// The query, with the first word that nothing has changed to one that something has.
fn correction(index: &[Indexed], query: &Query) -> Option<String> {
    let all = || index.iter().flat_map(|each| &each.terms);
    let is_unknown = |word: &str| !all().any(|(term, _)| term.starts_with(stem(word)));
    let (typo, near) = query.suspects().find(|(word, _)| is_unknown(word))?;
    let near: BTreeSet<String> = near.into_iter().collect();
    let known = all().filter(|(term, _)| near.contains(term));
    Some(query.corrected(typo, known.map(|(term, field)| (field, term)).min()?.1))
}

/// What starts each line of a static site's index. A page on disk may load scripts, but not JSON.
const LINE_START: &str = "(window.searchIndex ??= []).push(";

/// Whether a line of such an index is that of a release of `name`.
pub(crate) fn is_line_of(line: &str, name: &str) -> bool {
    line.starts_with(&format!("{LINE_START}[\"{name}\","))
}

/// One release as a line of such an index. `links` are those of the site's root.
pub(crate) fn line(links: &Links, release: &ReleaseId, state: State, entries: &[Entry]) -> String {
    let row = |entry: &Entry| {
        let all = entry.terms(release);
        let terms = Field::ALL.map(|wanted| {
            Vec::from_iter(all.iter().filter(|(_, field)| *field == wanted).map(|(term, _)| term))
        });
        let url = entry.hit(links, release, state).map(|hit| hit.url);
        serde_json::json!([kind_position(&entry.kind), entry.name, url, entry.summary, terms])
    };
    let (marks, rows) = (Vec::from_iter(state.words()), Vec::from_iter(entries.iter().map(row)));
    format!("{LINE_START}{});\n", serde_json::json!([release.name, release.version, marks, rows]))
}
