//! Queries of several words. The rarest word picks the releases, and the words then meet within each.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use site::search::{Field, PER_PAGE, Probe, Query};

use super::{Key, Search, hits};
use crate::error::ApiResult;
use crate::search::terms;
use crate::store::{padded, placeholders, sql};

/// The rows read for each word and field, to find the rarest word.
const SAMPLE: usize = 256;
/// The releases looked into when every word has more rows than that.
const RELEASES_SAMPLED: usize = 64;
/// Bounds on what is read for one word, so that no release can make a search take much memory.
const MOST_TERMS: usize = 4096;
const LONGEST_ORDINALS: usize = 4096;

impl Search<'_> {
    /// Adds the entries that match every word. Their release's name may match some of the words for them.
    pub(super) async fn add_matches_of_all(&mut self, query: &Query) -> ApiResult<()> {
        let words = &query.stems();
        if self.is_full() || words.is_empty() {
            return Ok(());
        }
        let mut releases = self.candidates(words).await?;
        let mut matches = Vec::new();
        for word in words {
            let costs = self.costs(word, &releases).await?;
            releases = costs.keys().map(|(release, _)| *release).collect();
            matches.push(costs);
        }
        let entries = matches
            .iter()
            .flatten()
            .filter(|(_, (_, kind))| self.kind.is_none_or(|own| own == *kind));
        let ranked: BTreeSet<(u32, i64, Key)> = entries
            .filter_map(|(key, (_, kind))| {
                let cost = |costs: &FxHashMap<Key, (u32, i64)>| {
                    let of_release = costs
                        .get(&(key.0, 0))
                        .filter(|(cost, _)| *cost < Query::IN_DESCRIPTION)
                        .map(|_| Query::IN_RELEASE_NAME);
                    costs.get(key).map(|(cost, _)| *cost).into_iter().chain(of_release).min()
                };
                Some((matches.iter().map(cost).sum::<Option<u32>>()?, *kind, *key))
            })
            .collect();
        let mut ranked = Vec::from_iter(ranked);
        for best in ranked.chunks_mut(PER_PAGE).take(Query::PHRASES_SOUGHT / PER_PAGE) {
            let keys: Vec<Key> = best.iter().map(|(.., key)| *key).collect();
            for ((cost, ..), hit) in
                best.iter_mut().zip(hits(self.database, self.links, &keys).await?)
            {
                *cost = hit.map_or(*cost, |hit| query.with_phrase(*cost, &hit.description));
            }
        }
        ranked.sort_unstable();
        self.add(ranked.into_iter().map(|(.., key)| key));
        Ok(())
    }

    /// The releases that have every rare word. If no word is rare, those that match some word best.
    async fn candidates(&self, words: &[&str]) -> ApiResult<BTreeSet<i64>> {
        let of_field = |field: Field| {
            format!(
                "SELECT field, release_id FROM (SELECT field, release_id FROM search_terms
                 WHERE field = {0} AND term >= $1 AND term < $2 ORDER BY term, kind, release_id LIMIT {SAMPLE}) AS field{0}",
                field as i64
            )
        };
        let statement = Field::ALL.map(of_field).join(" UNION ALL ");
        let mut certain: Option<BTreeSet<i64>> = None;
        let mut votes: FxHashMap<i64, i64> = FxHashMap::default();
        for word in words {
            let query = sql(statement.clone()).bind(*word).bind(end_of(word));
            let rows: Vec<(i64, i64)> = query.all(self.database).await?;
            let mut best_fields: FxHashMap<i64, i64> = FxHashMap::default();
            for (field, release) in &rows {
                best_fields
                    .entry(*release)
                    .and_modify(|best| *best = *field.min(best))
                    .or_insert(*field);
            }
            let is_cut = |field: &Field| {
                rows.iter().filter(|(own, _)| *own == *field as i64).count() == SAMPLE
            };
            if !Field::ALL.iter().any(is_cut) {
                let had = |release: &i64| {
                    certain.as_ref().is_none_or(|certain| certain.contains(release))
                };
                certain = Some(best_fields.keys().copied().filter(had).collect());
            }
            best_fields
                .iter()
                .for_each(|(release, field)| *votes.entry(*release).or_default() += 10 - field);
        }
        let ranked: BTreeSet<(i64, i64)> =
            votes.into_iter().map(|(release, votes)| (-votes, release)).collect();
        Ok(certain.unwrap_or_else(|| {
            ranked.into_iter().take(RELEASES_SAMPLED).map(|(_, release)| release).collect()
        }))
    }

    /// How far from perfect the match of `word` is for each entry of `releases`, and the entry's kind.
    async fn costs(
        &self,
        word: &str,
        releases: &BTreeSet<i64>,
    ) -> ApiResult<FxHashMap<Key, (u32, i64)>> {
        let mut costs: FxHashMap<Key, (u32, i64)> = FxHashMap::default();
        if releases.is_empty() {
            return Ok(costs);
        }
        let (ids, end) = (padded(&releases.iter().copied().collect::<Vec<_>>()), end_of(word));
        let statement = format!(
            "SELECT release_id, term, field, kind, substr(ordinals, 1, {LONGEST_ORDINALS}) FROM search_terms
             WHERE term >= $1 AND term < $2 AND release_id IN ({}) LIMIT {MOST_TERMS}",
            placeholders(3, ids.len())
        );
        let query = sql(statement).bind_all([word, &end]).bind_all(ids);
        let rows: Vec<(i64, String, i64, i64, String)> = query.all(self.database).await?;
        for (release, term, field, kind, stored) in rows {
            let Some(field) = Field::ALL.get(field as usize) else { continue };
            let cost = Query::cost(word, &term, *field);
            for ordinal in terms::ordinals(&stored) {
                let (best, _) = costs.entry((release, ordinal)).or_insert((cost, kind));
                *best = cost.min(*best);
            }
        }
        Ok(costs)
    }
}

fn end_of(word: &str) -> String {
    super::end_of(&Probe::of_word(Field::Name, word))
}
