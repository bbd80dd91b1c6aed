//! Yanks, deprecations and removals, with all that follows from them.

use std::sync::Arc;

use package::api::{Deprecation, Removal, Removed};
use package::family::Family;
use package::{PackageName, ReleaseId, ReleaseInfo, Version};

use crate::auth::Caller;
use crate::error::{ApiResult, Code};
use crate::store::status::{self, ChangedBy};
use crate::store::{self, Event, Write, releases};
use crate::{Registry, search};

/// Whoever does not own a name may not undo what another did to a release under it.
fn require_own_change(caller: &Caller, is_guest: bool, by: Option<&String>) -> ApiResult<()> {
    match by.filter(|by| is_guest && **by != caller.account.name) {
        Some(by) => Err(Code::Forbidden
            .error(format!("{by} did that, and the name's owner or an admin has the last word"))),
        None => Ok(()),
    }
}

impl Registry {
    pub(crate) async fn yank(
        &self,
        caller: &Caller,
        id: &ReleaseId,
        yanked: bool,
    ) -> ApiResult<ReleaseInfo> {
        caller.require_scope(&id.name)?;
        let mut change = self.catalog.change().await?;
        let old = self.catalog.release(&id.clone().into(), None).await?;
        let is_guest =
            self.require_may_change(caller, &id.name, std::slice::from_ref(&old)).await?;
        let by = status::changed_by_of(&mut change, &old).await?;
        let new = ReleaseInfo { yanked, ..ReleaseInfo::clone(&old) };
        // Yanking again takes over a yank that came with a mirror, or that a guest could undo.
        let is_own = is_guest || by.yanked_by.as_ref() == Some(&caller.account.name);
        if yanked == old.yanked && (!yanked || is_own) {
            return Ok(new);
        }
        require_own_change(caller, is_guest, by.yanked_by.as_ref())?;
        let by = ChangedBy { yanked_by: yanked.then(|| caller.account.name.clone()), ..by };
        self.save_status(&mut change, &new, &by).await?;
        change.commit(&caller.account.name, Event::Yanked(&new)).await?;
        Ok(new)
    }

    /// Stores what may change of a release. The catalog still has it as it was.
    pub(crate) async fn save_status(
        &self,
        write: &mut Write,
        new: &ReleaseInfo,
        by: &ChangedBy,
    ) -> ApiResult<()> {
        let before = self.catalog.cached_family(&new.name).await?;
        if before.pick(&new.id().into()).is_some_and(|old| old.yanked) && !new.yanked {
            package::rules::displaced(new, false, &before)?;
            self.require_no_overlap(new).await?;
        }
        status::save(write, new, by).await?;
        let mut after = Family::clone(&before);
        after.insert(&new.name.key(), &Arc::new(new.clone()));
        search::follow(self, write, (&before.releases, &after.releases), None).await
    }

    /// All of the versions, or none.
    pub(crate) async fn deprecate(
        &self,
        caller: &Caller,
        name: &PackageName,
        Deprecation { mut versions, message }: Deprecation,
    ) -> ApiResult<Vec<ReleaseInfo>> {
        package::rules::check_message(Some(&message))?;
        caller.require_scope(name)?;
        if versions.is_empty() {
            return Err(Code::BadRequest.error("`versions` is empty"));
        }
        versions.sort_by(|one, other| other.cmp(one));
        versions.dedup();
        let mut change = self.catalog.change().await?;
        let mut old = Vec::new();
        for version in versions {
            let id = ReleaseId { name: name.clone(), version };
            old.push(self.catalog.release(&id.into(), None).await?);
        }
        let is_guest = self.require_may_change(caller, name, &old).await?;
        let changed_by = status::changed_by(&mut *change, name).await?;
        let (actor, deprecated) = (&caller.account.name, store::present(message.clone()));
        let (mut all, mut changed) = (Vec::new(), Vec::new());
        for old in old {
            let by = changed_by.get(&old.version.key()).and_then(|by| by.deprecated_by.as_ref());
            let new = ReleaseInfo { deprecated: deprecated.clone(), ..ReleaseInfo::clone(&old) };
            // As with a yank, repeating a message that came with a mirror takes it over.
            if old.deprecated != deprecated || (deprecated.is_some() && by.is_none()) {
                require_own_change(caller, is_guest, by)?;
                changed.push(new.clone());
            }
            all.push(new);
        }
        if !changed.is_empty() {
            let versions: Vec<&Version> = changed.iter().map(|each| &each.version).collect();
            status::save_deprecation(&mut change, name, &versions, (&message, actor)).await?;
            change.commit(actor, Event::Deprecated(&changed)).await?;
        }
        Ok(all)
    }

    /// The archive goes after the commit, so a release that shows is always whole. A repeat deletes it again.
    pub(crate) async fn remove(&self, caller: &Caller, removal: &Removal) -> ApiResult<Removed> {
        let Removal { release: id, reason } = removal;
        package::rules::check_message(Some(reason))?;
        let mut change = self.catalog.change().await?;
        let dependents = releases::dependents(&mut *change, id).await?;
        let archive = match status::removed_archive(&mut change, id).await? {
            Some(archive) => {
                drop(change);
                archive
            }
            None => {
                let release = self.catalog.release(&id.clone().into(), None).await?;
                let before = self.catalog.cached_family(&id.name).await?;
                let mut after = before.releases.clone();
                after.retain(|other| other.version != release.version);
                search::follow(self, &mut change, (&before.releases, &after), None).await?;
                status::remove(&mut change, &release).await?;
                change.commit(&caller.account.name, Event::Removed { release: id, reason }).await?;
                release.archive_digest
            }
        };
        self.blobs.delete(archive).await.map_err(|error| {
            error.hint("the release is gone, and its archive is not: run the same command again")
        })?;
        self.database.erase_deleted().await?;
        Ok(Removed { release: id.clone(), dependents })
    }
}
