//! Search, and the other look-ups across profiles. Only each name's latest release is indexed.

pub mod listings;
pub mod mentions;
mod query;
mod terms;

use std::sync::Arc;

use package::{Release, ReleaseInfo};
pub use query::{Request, search};
use site::search::{findables, kind_position};
use site::{Mention, Naming};
use tosca::Program;

use crate::Registry;
use crate::error::ApiResult;
use crate::family::Family;
use crate::store::{Cell, Write};
use crate::work::blocking;

struct Entry {
    kind: i64,
    name: String,
    slug: String,
    summary: String,
}

/// What a release adds to the index. It is worked out before the write lock is taken, off the async threads.
pub struct Index {
    entries: Vec<Entry>,
    postings: Vec<terms::Posting>,
    /// Each with its key.
    mentions: Vec<(String, Mention)>,
}

impl Index {
    pub fn of(release: &Release, program: &Program) -> Self {
        let pages = site::Index::new(program, Naming::Urls);
        let mut postings = terms::Postings::default();
        let mut entries = Vec::new();
        for (ordinal, found) in findables(&release.manifest, program, &pages).enumerate() {
            let kind = kind_position(found.kind).unwrap_or_default() as i64;
            postings.add(ordinal, kind, found.name, found.description);
            if ordinal == 0 {
                postings.add(ordinal, kind, &release.id().to_string(), "");
            }
            let (name, slug) = (terms::storable(found.name), found.slug.to_owned());
            entries.push(Entry { kind, name, slug, summary: found.summary() });
        }
        let keyed = |mention: Mention| (mentions::key(&mention.target, mention.relation), mention);
        let mentions = pages.mentions(program).into_iter().map(keyed).collect();
        Self { entries, postings: postings.finish(), mentions }
    }

    async fn insert(&self, write: &mut Write, release_id: i64) -> ApiResult<()> {
        use Cell::{Integer, Text};
        let id = Integer(release_id);
        let entries = self.entries.iter().zip(0..).map(|(entry, ordinal)| {
            [
                id,
                Integer(ordinal),
                Integer(entry.kind),
                Text(&entry.name),
                Text(&entry.slug),
                Text(&entry.summary),
            ]
        });
        let head = "INSERT INTO search_entries (release_id, ordinal, kind, name, slug, summary)";
        write.insert_rows(head, &entries.collect::<Vec<_>>(), "").await?;
        let postings = self.postings.iter().map(|each| {
            [
                id,
                Text(&each.term),
                Integer(each.field as i64),
                Integer(each.kind),
                Text(&each.ordinals),
            ]
        });
        let head = "INSERT INTO search_terms (release_id, term, field, kind, ordinals)";
        write.insert_rows(head, &postings.collect::<Vec<_>>(), "").await?;
        let mentions = self.mentions.iter().map(|(key, Mention { source, .. })| {
            [Text(key), id, Text(source.kind.section()), Text(&source.slug)]
        });
        let head = "INSERT INTO mentions (target, release_id, section, slug)";
        write.insert_rows(head, &mentions.collect::<Vec<_>>(), "").await
    }
}

/// A name's latest release, or its newest if all are yanked.
pub fn current(releases: &[Arc<ReleaseInfo>]) -> Option<&Arc<ReleaseInfo>> {
    package::latest(releases).or_else(|| releases.iter().max_by_key(|release| &release.version))
}

/// The current release once `changed` is in `family`, if the index must then change.
fn successor(family: &Family, changed: &ReleaseInfo) -> Option<Arc<ReleaseInfo>> {
    let others = family.releases.iter().filter(|other| other.version != changed.version);
    let after: Vec<_> = others.cloned().chain([Arc::new(changed.clone())]).collect();
    let state = |release: &Arc<ReleaseInfo>| (release.version.clone(), release.yanked);
    current(&after).filter(|new| current(&family.releases).map(state) != Some(state(new))).cloned()
}

/// Makes `release` its name's current one, and indexes it in place of the one before.
async fn replace(
    write: &mut Write,
    release: &ReleaseInfo,
    family: &Family,
    index: Option<&Index>,
) -> ApiResult<()> {
    const REMOVALS: [&str; 3] = [
        "DELETE FROM search_entries WHERE release_id = (SELECT release_id FROM packages WHERE name_key = $1)",
        "DELETE FROM search_terms WHERE release_id = (SELECT release_id FROM packages WHERE name_key = $1)",
        "DELETE FROM mentions WHERE release_id = (SELECT release_id FROM packages WHERE name_key = $1)",
    ];
    let name_key = release.name.key();
    if !family.releases.is_empty() {
        for removal in REMOVALS {
            sqlx::query(removal).bind(&name_key).execute(write.connection()).await?;
        }
    }
    let ids: Vec<i64> = sqlx::query_scalar(
        "INSERT INTO packages (name_key, namespace, release_id)
         SELECT name_key, $1, id FROM releases WHERE name_key = $2 AND version_key = $3
         ON CONFLICT (name_key) DO UPDATE SET release_id = excluded.release_id RETURNING release_id",
    )
    .bind(site::registry::namespace(&name_key))
    .bind(&name_key)
    .bind(release.version.key())
    .fetch_all(write.connection())
    .await?;
    match index.filter(|_| !release.yanked).zip(ids.first()) {
        Some((index, id)) => index.insert(write, *id).await,
        None => Ok(()),
    }
}

/// Runs in the publishing transaction. `family` is the name's as it was before.
pub async fn record(
    write: &mut Write,
    release: &ReleaseInfo,
    family: &Family,
    index: &Index,
) -> ApiResult<()> {
    match successor(family, release) {
        Some(new) => replace(write, &new, family, Some(index)).await,
        None => Ok(()),
    }
}

/// Runs in the transaction that yanks or restores `release`, which may change the name's latest version.
/// `family` is as it was before.
pub async fn follow_yank(
    registry: &Arc<Registry>,
    write: &mut Write,
    release: &ReleaseInfo,
    family: &Family,
) -> ApiResult<()> {
    let Some(new) = successor(family, release) else { return Ok(()) };
    if new.yanked {
        return replace(write, &new, family, None).await;
    }
    let loaded = registry.load(&new.id()).await?;
    let index = blocking(move || Ok(Index::of(&loaded.release, &loaded.program))).await?;
    replace(write, &new, family, Some(&index)).await
}
