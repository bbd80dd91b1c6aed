//! Indexes again the names that an earlier indexer stored. Until its turn, a name keeps its old rows.

use std::sync::Arc;
use std::time::Duration;

use package::Digest;

use crate::error::{ApiResult, Code};
use crate::store::{Event, accounts, sql};
use crate::{Registry, search};

/// Ends when no name is left. Several servers may share the work.
pub async fn run(registry: Arc<Registry>) {
    const PAUSE: Duration = Duration::from_secs(60);
    while !sweep(&registry).await.is_ok_and(|is_done| is_done) {
        tokio::time::sleep(PAUSE).await;
    }
}

/// Whether all went well. A name that fails stays in the table, and holds up no other.
async fn sweep(registry: &Registry) -> ApiResult<bool> {
    let (mut last, mut is_done) = (String::new(), true);
    loop {
        let next = sql("SELECT name_key FROM stale_names WHERE name_key > $1 ORDER BY 1 LIMIT 1");
        let Some(name) = next.bind(&last).column::<String>(&registry.database).await?.pop() else {
            return Ok(is_done);
        };
        match registry.with_memory(|| reindex(registry, &name)).await {
            Err(error) if error.code == Code::Unavailable => return Err(error),
            Err(error) => {
                let reason = crate::StartError::from(error);
                tracing::warn!("`{name}` keeps its old search index: {reason}");
                is_done = false;
            }
            Ok(()) => {}
        }
        last = name;
    }
}

async fn reindex(registry: &Registry, name_key: &str) -> ApiResult<()> {
    let family = || async {
        let found = registry.catalog.families([name_key.to_owned()]).await;
        found.map(|mut families| families.remove(name_key))
    };
    // This is the slow part, so it comes before the write lock.
    let mut index: Option<(Digest, search::Index)> = None;
    if let Some(current) = family().await?.and_then(|family| family.current().cloned())
        && let Some(loaded) = registry.load_if_possible(&current).await?
    {
        let work = registry.library.work_on(&loaded, loaded.working_memory(), |loaded| {
            Ok(search::Index::of(&loaded.release, &loaded.program))
        });
        index = Some((current.digest, work.await?));
    }
    let mut change = registry.catalog.change().await?;
    let take = sql("DELETE FROM stale_names WHERE name_key = $1").bind(name_key);
    if take.run(&mut change).await? == 0 {
        return Ok(());
    }
    let releases = family().await?.map(|family| family.releases.clone()).unwrap_or_default();
    let at_hand = index.as_ref().map(|(digest, index)| (*digest, index));
    search::follow(registry, &mut change, (&releases, &[]), None).await?;
    search::follow(registry, &mut change, (&[], &releases), at_hand).await?;
    change.commit(accounts::FIRST_ADMIN, Event::Reindexed).await
}
