//! Forgives one typo, in a query that found nothing.

use site::search::{Field, Probe, Query, stem};

use super::end_of;
use crate::error::ApiResult;
use crate::store::{Database, padded, placeholders, sql};

/// The query, with the first word that no entry has changed to one that some entry has.
pub(super) async fn correction(database: &Database, query: &Query) -> ApiResult<Option<String>> {
    const IS_KNOWN: &str = "SELECT field FROM search_terms
        WHERE field IN (0, 1, 2) AND term >= $1 AND term < $2 LIMIT 1";
    for (word, near) in Vec::from_iter(query.suspects()) {
        let probe = Probe::of_word(Field::Name, stem(word));
        let known: Vec<(i64,)> =
            sql(IS_KNOWN).bind_all([&probe.text, &end_of(&probe)]).all(database).await?;
        if !known.is_empty() {
            continue;
        }
        let near = padded(&near);
        let statement = format!(
            "SELECT term FROM search_terms WHERE field IN (0, 1, 2) AND term IN ({}) ORDER BY field, term LIMIT 1",
            placeholders(1, near.len())
        );
        let meant: Vec<(String,)> = sql(statement).bind_all(near).all(database).await?;
        return Ok(meant.first().map(|(meant,)| query.corrected(word, meant)));
    }
    Ok(None)
}
