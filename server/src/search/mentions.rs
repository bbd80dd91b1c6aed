//! What other profiles derive from a definition, use it, or offer it.

use std::collections::HashMap;

use package::{Digest, ReleaseId};
use site::{Mention, Named, Relation, State};
use tosca::Kind;

use super::{STATE, state};
use crate::error::ApiResult;
use crate::store::{Database, sql, word};

pub(super) fn key(target: &Named, relation: Relation) -> String {
    let Named { release, kind, slug } = target;
    Digest::of(format!("{} {release} {} {slug}", word(relation), kind.section())).hex()[..32]
        .to_owned()
}

/// One query, which reads no more for each target than a page shows. It gives the sources' states too.
pub async fn of(
    database: &Database,
    targets: &[Named],
) -> ApiResult<(HashMap<Named, Vec<Mention>>, HashMap<ReleaseId, State>)> {
    const RELATIONS: [Relation; 5] = [
        Relation::Child,
        Relation::Descendant,
        Relation::User,
        Relation::Offerer,
        Relation::Substitute,
    ];
    let mut mentions: HashMap<Named, Vec<Mention>> = HashMap::new();
    let pairs = targets.iter().flat_map(|target| RELATIONS.map(|relation| (target, relation)));
    let wanted: HashMap<String, _> = pairs.map(|pair| (key(pair.0, pair.1), pair)).collect();
    if wanted.is_empty() {
        return Ok(Default::default());
    }
    let of_key = |number| {
        format!(
            "SELECT * FROM (SELECT target, release_id, section, slug FROM mentions WHERE target = ${number}
             ORDER BY release_id, section, slug LIMIT {}) AS part{number}",
            site::Index::MENTIONS_SHOWN
        )
    };
    let statement = format!(
        "SELECT m.target, (SELECT r.name || ':' || r.version FROM releases r WHERE r.id = m.release_id), m.section, m.slug,
             (SELECT {STATE} FROM releases r WHERE r.id = m.release_id)
         FROM ({}) AS m",
        (1..=wanted.len()).map(of_key).collect::<Vec<_>>().join(" UNION ALL ")
    );
    let mut rows: Vec<(String, String, String, String, i64)> =
        sql(statement).bind_all(wanted.keys()).all(database).await?;
    rows.sort_unstable_by(|one, other| (&one.1, &one.3).cmp(&(&other.1, &other.3)));
    let mut states = HashMap::new();
    for (key, release, section, slug, flags) in rows {
        let (Some((target, relation)), Some(kind)) = (wanted.get(&key), Kind::of_section(&section))
        else {
            continue;
        };
        let source = Named { release: release.parse()?, kind, slug };
        states.insert(source.release.clone(), state(flags));
        let mention = Mention { target: (*target).clone(), relation: *relation, source };
        mentions.entry((*target).clone()).or_default().push(mention);
    }
    Ok((mentions, states))
}
