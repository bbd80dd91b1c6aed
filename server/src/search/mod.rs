//! Search, and the other look-ups across profiles. Only each name's latest release is indexed.

pub mod listings;
pub mod mentions;
mod query;
mod terms;

use std::sync::Arc;

use package::{Digest, Release, ReleaseInfo};
pub use query::{Request, search};
use site::search::{findables, kind_position, storable};
use site::{Mention, Naming};
use tosca::Program;

use crate::Registry;
use crate::error::{ApiError, ApiResult};
use crate::store::{Cell, Write, sql};

/// A hit shows no more of a name than this.
const LONGEST_NAME: usize = 1000;

/// The state of the indexed release `r`, which is never yanked, as a number for [`state`].
const STATE: &str = "CAST(r.compromised + CASE WHEN r.deprecated = '' THEN 0 ELSE 2 END AS BIGINT)";

fn state(flags: i64) -> site::State {
    site::State { compromised: flags & 1 != 0, yanked: false, deprecated: flags & 2 != 0 }
}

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
            let name = &found.name[..found.name.floor_char_boundary(LONGEST_NAME)];
            let (name, slug) = (storable(name), found.slug.to_owned());
            entries.push(Entry { kind, name, slug, summary: found.summary() });
        }
        let keyed = |mention: Mention| (mentions::key(&mention.target, mention.relation), mention);
        let mentions = pages.mentions(program).into_iter().map(keyed).collect();
        Self { entries, postings: postings.finish(), mentions }
    }

    async fn insert(&self, write: &mut Write, release_id: i64) -> ApiResult<()> {
        // Each statement's rows are made just before it runs, so no one step holds up the thread.
        let id = || Cell::from(release_id);
        let entries = (0..self.entries.len()).map(|ordinal| {
            let entry = &self.entries[ordinal];
            let [name, slug, summary] = [&entry.name, &entry.slug, &entry.summary].map(Cell::from);
            [id(), (ordinal as i64).into(), entry.kind.into(), name, slug, summary]
        });
        let head = "INSERT INTO search_entries (release_id, ordinal, kind, name, slug, summary)";
        write.insert_rows(head, entries, "").await?;
        let postings = (0..self.postings.len()).map(|at| {
            let each = &self.postings[at];
            let [term, ordinals] = [&each.term, &each.ordinals].map(Cell::from);
            [id(), term, (each.field as i64).into(), each.kind.into(), ordinals]
        });
        let head = "INSERT INTO search_terms (release_id, term, field, kind, ordinals)";
        write.insert_rows(head, postings, "").await?;
        let mentions = (0..self.mentions.len()).map(|at| {
            let (key, Mention { source, .. }) = &self.mentions[at];
            [key.into(), id(), source.kind.section().into(), (&source.slug).into()]
        });
        let head = "INSERT INTO mentions (target, release_id, section, slug)";
        write.insert_rows(head, mentions, "").await
    }
}

/// A name's latest release, or its newest if all are yanked.
pub fn current(releases: &[Arc<ReleaseInfo>]) -> Option<&Arc<ReleaseInfo>> {
    package::latest(releases).or_else(|| releases.iter().max_by_key(|release| &release.version))
}

/// Takes a name out of the lists and the index.
async fn withdraw(write: &mut Write, name_key: &str) -> ApiResult<()> {
    const STATEMENTS: [&str; 4] = [
        "DELETE FROM search_entries WHERE release_id = (SELECT release_id FROM packages WHERE name_key = $1)",
        "DELETE FROM search_terms WHERE release_id = (SELECT release_id FROM packages WHERE name_key = $1)",
        "DELETE FROM mentions WHERE release_id = (SELECT release_id FROM packages WHERE name_key = $1)",
        "DELETE FROM packages WHERE name_key = $1",
    ];
    for statement in STATEMENTS {
        sql(statement).bind(name_key).run(write).await?;
    }
    Ok(())
}

/// Lists `release` as its name's current one. Searches find it by `index`, unless it is yanked.
pub async fn list(
    write: &mut Write,
    release: &ReleaseInfo,
    index: Option<&Index>,
) -> ApiResult<()> {
    let (name_key, mut brief) = (release.name.key(), release.clone());
    (brief.summary.signatures, brief.summary.bindings, brief.summary.dependencies) =
        Default::default();
    brief.standing.clear();
    brief.tested = None;
    let insert = sql(
        "INSERT INTO packages (name_key, namespace, brief, release_id)
         SELECT name_key, $1, $2, id FROM releases WHERE name_key = $3 AND version_key = $4 RETURNING release_id",
    );
    let insert = insert.bind(site::registry::namespace(&name_key));
    let insert = insert.bind(serde_json::to_string(&brief).map_err(ApiError::internal)?);
    let id = insert.bind(&name_key).bind(release.version.key()).number(&mut *write).await?;
    match index.filter(|_| !release.yanked) {
        Some(index) => index.insert(write, id).await,
        None => Ok(()),
    }
}

/// Runs in a transaction that changes a name's releases, and so perhaps its current one.
///
/// `at_hand` is the index of the release with that digest. Any other is worked out here.
pub async fn follow(
    registry: &Registry,
    write: &mut Write,
    (before, after): (&[Arc<ReleaseInfo>], &[Arc<ReleaseInfo>]),
    at_hand: Option<(Digest, &Index)>,
) -> ApiResult<()> {
    let (old, new) = (current(before), current(after));
    let state = |release: &Arc<ReleaseInfo>| (release.digest, release.yanked);
    if old.map(state) == new.map(state) {
        return Ok(());
    }
    if let Some(old) = old {
        withdraw(write, &old.name.key()).await?;
    }
    let Some(new) = new else { return Ok(()) };
    let at_hand = at_hand.filter(|(digest, _)| *digest == new.digest).map(|(_, index)| index);
    if new.yanked || at_hand.is_some() {
        return list(write, new, at_hand).await;
    }
    let Some(loaded) = registry.load_if_possible(new).await? else {
        return list(write, new, None).await;
    };
    let index = registry.library.work_on(&loaded, loaded.working_memory(), |loaded| {
        Ok(Index::of(&loaded.release, &loaded.program))
    });
    list(write, new, Some(&index.await?)).await
}
