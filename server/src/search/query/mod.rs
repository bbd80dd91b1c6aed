//! Answers a search from a bounded number of index rows, however large the registry is.

mod several;
mod typos;

use indexmap::IndexSet;
use package::ReleaseId;
use site::Links;
use site::search::{Findable, Hit, PER_PAGE, Probe, Query, Results, kind_position, kinds};

use super::{STATE, state, terms};
use crate::error::{ApiResult, Code};
use crate::store::{Database, sql};

const LAST_PAGE: usize = 100;

#[derive(Default, serde::Deserialize, utoipa::IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct Request {
    /// A name, the start of one, or words that must all match in some form. No character is special.
    pub q: String,
    /// Only `profiles`, `bundles`, or one section, such as `node_types`.
    pub kind: String,
    /// From 1 to 100. A page has 20 results.
    pub page: Option<usize>,
}

impl Request {
    /// Its place in [`kinds`].
    pub fn kind(&self) -> ApiResult<Option<usize>> {
        let unknown = || {
            let error =
                Code::BadRequest.error(format!("`{}` is not a kind", self.kind.escape_debug()));
            error.hint(format!("the kinds are: {}", kinds().collect::<Vec<_>>().join(", ")))
        };
        Some(&self.kind)
            .filter(|kind| !kind.is_empty())
            .map(|kind| kind_position(kind).ok_or_else(unknown))
            .transpose()
    }
}

/// A release's id, and an entry's ordinal in it.
type Key = (i64, i64);

struct Search<'a> {
    links: &'a Links,
    database: &'a Database,
    kind: Option<i64>,
    wanted: usize,
    /// The best first.
    found: IndexSet<Key>,
}

pub async fn search(database: &Database, links: &Links, request: &Request) -> ApiResult<Results> {
    let page = request.page.unwrap_or(1);
    if !(1..=LAST_PAGE).contains(&page) {
        return Err(Code::BadRequest.error(format!("`page` is from 1 to {LAST_PAGE}")));
    }
    let kind = request.kind()?.map(|kind| kind as i64);
    let (wanted, found) = (page * PER_PAGE + 1, IndexSet::new());
    let (mut search, mut query) =
        (Search { links, database, kind, wanted, found }, Query::new(&request.q));
    search.run(&query).await?;
    let corrected =
        if search.found.is_empty() { typos::correction(database, &query).await? } else { None };
    if let Some(text) = &corrected {
        query = Query::new(text);
        search.run(&query).await?;
    }
    let shown: Vec<Key> =
        search.found.iter().skip((page - 1) * PER_PAGE).take(PER_PAGE).copied().collect();
    let results = hits(database, links, &shown).await?.into_iter().flatten().collect();
    Ok(Results::new(results, &query, page, search.is_full() && page < LAST_PAGE, corrected))
}

/// The least text that sorts after all the terms that `probe` matches.
fn end_of(probe: &Probe) -> String {
    format!("{}{}", probe.text, if probe.is_exact { '\u{1}' } else { char::MAX })
}

impl Search<'_> {
    fn is_full(&self) -> bool {
        self.found.len() >= self.wanted
    }

    async fn run(&mut self, query: &Query) -> ApiResult<()> {
        for probe in query.probes() {
            self.add_matches(&probe).await?;
        }
        self.add_matches_of_all(query).await
    }

    /// Adds the entries that have a term which `probe` matches. The exact term sorts first.
    async fn add_matches(&mut self, probe: &Probe) -> ApiResult<()> {
        const LONGEST_ORDINAL: usize = 9;
        const OF_ANY_KIND: &str =
            "SELECT release_id, substr(ordinals, 1, CAST($5 AS INTEGER)) FROM search_terms
            WHERE field = $1 AND term >= $2 AND term < $3 ORDER BY term, kind, release_id LIMIT $4";
        const OF_ONE_KIND: &str = "SELECT release_id, substr(ordinals, 1, CAST($5 AS INTEGER)) FROM search_terms
            WHERE field = $1 AND term >= $2 AND term < $3 AND kind = $6 ORDER BY term, release_id LIMIT $4";
        let (end, mut limit) = (end_of(probe), self.wanted);
        while !self.is_full() {
            let numbers =
                [limit as i64, (self.wanted * LONGEST_ORDINAL) as i64].into_iter().chain(self.kind);
            let query = sql(if self.kind.is_some() { OF_ONE_KIND } else { OF_ANY_KIND });
            let query =
                query.bind(probe.field as i64).bind_all([&probe.text, &end]).bind_all(numbers);
            let rows: Vec<(i64, String)> = query.all(self.database).await?;
            self.add(rows.iter().flat_map(|(release, stored)| {
                terms::ordinals(stored).map(|each| (*release, each))
            }));
            if rows.len() < limit {
                break;
            }
            // Rows may repeat entries that are found already.
            limit *= 4;
        }
        Ok(())
    }

    fn add(&mut self, mut keys: impl Iterator<Item = Key>) {
        while let Some(key) = keys.next().filter(|_| !self.is_full()) {
            self.found.insert(key);
        }
    }
}

/// Of up to a page of `keys`. One that a publish has just replaced has none.
async fn hits(database: &Database, links: &Links, keys: &[Key]) -> ApiResult<Vec<Option<Hit>>> {
    if keys.is_empty() {
        return Ok(Vec::new());
    }
    let pairs: Vec<String> = (0..PER_PAGE)
        .map(|pair| format!("(e.release_id = ${} AND e.ordinal = ${})", 2 * pair + 1, 2 * pair + 2))
        .collect();
    let statement = format!(
        "SELECT e.release_id, e.ordinal, e.kind, e.name, e.slug, e.summary,
             (SELECT r.name || ':' || r.version FROM releases r WHERE r.id = e.release_id),
             (SELECT {STATE} FROM releases r WHERE r.id = e.release_id)
         FROM search_entries e WHERE {}",
        pairs.join(" OR ")
    );
    let cells =
        keys.iter().cycle().take(PER_PAGE).flat_map(|(release, ordinal)| [*release, *ordinal]);
    let query = sql(statement).bind_all(cells);
    type Row = (i64, i64, i64, String, String, String, String, i64);
    let rows: Vec<Row> = query.all(database).await?;
    let hit = |key: &Key| {
        let (_, _, kind, name, slug, description, release, flags) =
            rows.iter().find(|row| (row.0, row.1) == *key)?;
        let found = Findable { kind: kinds().nth(*kind as usize)?, name, slug, description };
        Some(Hit::new(links, &release.parse::<ReleaseId>().ok()?, state(*flags), &found))
    };
    Ok(keys.iter().map(hit).collect())
}
