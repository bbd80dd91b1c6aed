//! Deletes the archives that no release names, which a crash or a refused publish leaves.

use package::Digest;
use rustc_hash::FxHashSet;

use super::{Maintenance, SAME_STORAGE, Stopped};
use crate::error::ApiResult;
use crate::store::{Event, On, accounts, releases, sql};

#[derive(Clone, Copy)]
pub struct Pruning {
    pub dry_run: bool,
    /// Go on even if the database names fewer of the archives than it does not.
    pub force: bool,
}

/// The archives of the releases after `id`, and the last one's id.
async fn named_after(on: On<'_>, id: i64) -> ApiResult<(FxHashSet<Digest>, i64)> {
    let (mut named, mut last) = (FxHashSet::default(), id);
    let mut row = |(id, info): (i64, String)| {
        named.insert(releases::release((info, 0, String::new(), 0))?.archive_digest);
        last = last.max(id);
        ApiResult::Ok(())
    };
    sql("SELECT id, info FROM releases WHERE id > $1").bind(id).each(on, &mut row).await?;
    Ok((named, last))
}

impl Maintenance {
    /// The orphans, how many archives are not, and the id of the last release that was looked at.
    async fn survey(&self) -> ApiResult<(Vec<Digest>, usize, i64)> {
        let mut archives = self.blobs.list().await?;
        let (all, (named, last)) = (archives.len(), named_after((&self.database).into(), 0).await?);
        archives.retain(|digest| !named.contains(digest));
        let kept = all - archives.len();
        Ok((archives, kept, last))
    }

    pub(super) async fn orphans(&self) -> ApiResult<Vec<Digest>> {
        Ok(self.survey().await?.0)
    }

    /// Gives the paths of what it deleted. Servers may be running.
    pub async fn prune(&self, Pruning { dry_run, force }: Pruning) -> Result<Vec<String>, Stopped> {
        const AT_ONCE: usize = 100;
        let (orphans, kept, last) = self.survey().await?;
        let paths = |digests: &[Digest]| -> Vec<String> {
            digests.iter().map(|digest| crate::blobs::key(*digest).to_string()).collect()
        };
        if dry_run {
            return Ok(paths(&orphans));
        }
        // With the wrong database, every archive would look like an orphan.
        if orphans.len() > kept && !force {
            return Err(Stopped::refusal(
                format!("this database names only {kept} of the {} archives", kept + orphans.len()),
                &format!("{SAME_STORAGE}; if these are right, add `--force`"),
            ));
        }
        let mut deleted = Vec::new();
        for chunk in orphans.chunks(AT_ONCE) {
            // A publish that has stored its archive and waits for the lock sees this write, and stores it again.
            let mut write = self.database.write().await?;
            let (since, _) = named_after((&mut write).into(), last).await?;
            let doomed: Vec<Digest> =
                chunk.iter().copied().filter(|each| !since.contains(each)).collect();
            let mut outcome = Ok(());
            for digest in &doomed {
                outcome = outcome.and(self.blobs.delete(*digest).await);
            }
            write.commit(accounts::FIRST_ADMIN, &Event::Pruned(doomed.len())).await?;
            outcome?;
            deleted.extend(paths(&doomed));
        }
        Ok(deleted)
    }
}
