//! Takes in a release. Nothing that the client computed is trusted.
//!
//! The archive is stored before its row is committed, so a release that shows is always whole.

mod inspect;
mod large;
pub mod origin;
mod results;
mod rights;
mod uploads;

use std::sync::Arc;
use std::time::Duration;

use inspect::Inspection;
use package::api::{Access, Key, PublishStatus, Published};
use package::archive::Source;
use package::family::Family;
use package::mirror::Origin;
use package::verdict::Verdict;
use package::{Csar, Digest, ReleaseId, ReleaseInfo, Standing, rules};
use rights::Claim;
use tokio::time::timeout;
pub use uploads::Uploads;

use crate::auth::Caller;
use crate::catalog::{self, Change, SharedFamily};
use crate::error::{ApiError, ApiResult, Code};
use crate::resolve::Request;
use crate::store::status::{self, ChangedBy};
use crate::store::{self, Event, On, releases};
use crate::{Registry, search};

/// How long the write lock is held for an archive that should have been stored at once.
const LONGEST_QUICK_STORE: Duration = Duration::from_secs(1);

#[derive(Default, serde::Deserialize, utoipa::IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct Options {
    /// Give the verdict, and store nothing.
    pub dry_run: bool,
    /// Accept a breaking change under the same major version, and record that.
    pub allow_breaking: bool,
    /// With an admin token: the release is mirrored, and this is its `Origin`, as JSON.
    #[serde(deserialize_with = "from_json")]
    #[param(value_type = Option<String>)]
    pub origin: Option<Origin>,
}

fn from_json<'de, D: serde::Deserializer<'de>>(text: D) -> Result<Option<Origin>, D::Error> {
    let text: String = serde::Deserialize::deserialize(text)?;
    serde_json::from_str(&text).map_err(serde::de::Error::custom)
}

/// One upload, from when its archive has been verified.
struct Upload<'a> {
    registry: &'a Registry,
    caller: &'a Caller,
    csar: &'a Csar<Source>,
    options: Options,
    /// The last write before any rule was applied to it.
    generation: i64,
}

/// The caller's right to a name, with the name's family.
type Claimed = (Claim, SharedFamily);

/// Where a release would stand among the others.
struct Placement {
    family: SharedFamily,
    displaced: Vec<Arc<ReleaseInfo>>,
    baseline: Option<ReleaseId>,
}

impl Registry {
    pub(crate) async fn publish(
        &self,
        caller: &Caller,
        id: &ReleaseId,
        source: Source,
        options: Options,
    ) -> ApiResult<Published> {
        if let Some(origin) = &options.origin {
            caller.require(Access::Admin)?;
            origin::require_well_formed(origin)?;
        }
        let verify = self.with_memory(|| inspect::verify(self, &source));
        let ((archive, archive_digest), generation) =
            tokio::try_join!(verify, self.catalog.generation())?;
        let upload = Upload { registry: self, caller, csar: &archive.csar, options, generation };
        let release = &archive.csar.release;
        if release.id() != *id {
            let message = format!("the archive is {}, and was sent as {id}", release.id());
            return Err(Code::InvalidPackage.error(message));
        }
        let Some(claimed) = self.with_memory(|| upload.claim()).await? else {
            return Ok(upload.published(PublishStatus::Unchanged, None, &[]));
        };
        let mut new_key = None;
        // Its source has accepted a mirrored release, perhaps before these rules.
        if upload.options.origin.is_none() {
            rules::check_paths(&release.manifest)?;
            new_key = upload.signing_key((&self.database).into()).await?;
        }
        let inspection = inspect::inspect(self, &archive, upload.options.origin.is_some()).await?;
        let info = upload.info(&inspection, archive_digest).await?;
        upload.admit(info, &inspection, claimed, new_key).await
    }

    pub(crate) async fn require_no_overlap(&self, bundle: &ReleaseInfo) -> ApiResult<()> {
        for contract in Vec::from_iter(bundle.standing.keys()) {
            if bundle.is_eligible(contract) {
                let family = self.catalog.cached_family(&contract.name).await?;
                rules::check_overlap(bundle, contract, &family)?;
            }
        }
        Ok(())
    }

    /// A family is read whole, so it must stay well within the budget.
    async fn require_room(&self, release: &ReleaseInfo) -> ApiResult<()> {
        let weight = catalog::weight_of(release);
        for (key, family) in self.catalog.families(Family::keys_of(release)).await? {
            // Others' bundles get a small share, so that they never take the room of the contract's owner.
            let is_others = release.standing.iter().any(|(contract, standing)| {
                contract.name.key() == key && *standing == Standing::ProcessorOwner
            });
            let limit = self.budget.capacity() / if is_others { 32 } else { 8 };
            if family.weight() + weight > limit {
                return Err(Code::TooLarge.error(format!(
                    "the records of `{key}`, with all its versions and bundles, would pass the limit of {} MiB",
                    limit >> 20
                )));
            }
        }
        Ok(())
    }
}

impl Upload<'_> {
    async fn signing_key(&self, on: On<'_>) -> ApiResult<Option<Key>> {
        rights::signing_key(on, self.caller, &self.csar.signer).await
    }

    /// `None` if this very release is there already.
    async fn claim(&self) -> ApiResult<Option<Claimed>> {
        let (registry, release) = (self.registry, &self.csar.release);
        let family = registry.catalog.cached_family(&release.manifest.name).await?;
        let claim = rights::claim(registry, self.caller, release, &family).await?;
        let violation = match rules::is_repeat(release, &family) {
            Ok(is_repeat) => return Ok((!is_repeat).then_some((claim, family))),
            Err(violation) => ApiError::from(violation),
        };
        let Some(present) = family.pick(&release.id().into()) else { return Err(violation) };
        let stored = registry.library.archive(present).await?;
        Err(violation.details(stored.csar.release.manifest.differences(&release.manifest)))
    }

    async fn info(
        &self,
        inspection: &Inspection,
        archive_digest: Digest,
    ) -> ApiResult<ReleaseInfo> {
        let (registry, csar) = (self.registry, self.csar);
        let info = ReleaseInfo {
            standing: rights::standing(registry, self.caller, &csar.release.manifest).await?,
            ..ReleaseInfo::new(
                inspection.findings.0.clone(),
                (&self.caller.account.name, &csar.signer),
                (csar.bytes.size(), archive_digest),
                store::now(),
            )
        };
        match &self.options.origin {
            Some(origin) => origin::apply(registry, origin, info).await,
            None => Ok(info),
        }
    }

    /// Applies the rules that another write could change.
    async fn place(&self, info: &ReleaseInfo, (claim, family): Claimed) -> ApiResult<Placement> {
        if info.mirrored {
            origin::require_foreign_name(self.registry, self.caller, info, &family).await?;
        }
        let mut displaced =
            rules::displaced(info, claim == Claim::Owner && !info.mirrored, &family)?;
        if !displaced.is_empty() {
            let changed_by = status::changed_by(&self.registry.database, &info.name).await?;
            let yanked_by =
                |other: &ReleaseInfo| changed_by.get(&other.version.key())?.yanked_by.as_ref();
            displaced.retain(|other| yanked_by(other) != Some(&self.caller.account.name));
        }
        self.registry.require_no_overlap(info).await?;
        self.registry.require_room(info).await?;
        Ok(Placement { baseline: rules::baseline(info, &family), family, displaced })
    }

    /// The verdict, and whether it takes `--allow-breaking`.
    async fn judge(
        &self,
        info: &ReleaseInfo,
        baseline: Option<&ReleaseId>,
        inspection: &Inspection,
    ) -> ApiResult<(Option<Verdict>, bool)> {
        let Some(baseline) = baseline else { return Ok((None, false)) };
        let verdict = inspect::verdict(self.registry, baseline, inspection).await?;
        let (previous, may_break) = (&baseline.version, self.options.allow_breaking);
        let is_allowed = rules::is_allowed_breaking(info, previous, verdict.as_ref(), may_break)?;
        Ok((verdict, is_allowed))
    }

    /// Judges and stores without the write lock. If another write came first, the rules are applied again under it.
    async fn admit(
        &self,
        info: ReleaseInfo,
        inspection: &Inspection,
        claimed: Claimed,
        mut new_key: Option<Key>,
    ) -> ApiResult<Published> {
        let (registry, catalog) = (self.registry, &self.registry.catalog);
        let mut purged_at = catalog.purged_at();
        let mut placement = registry.with_memory(|| self.place(&info, claimed.clone())).await?;
        let store = || registry.blobs.put(info.archive_digest, &self.csar.bytes);
        // Other writers must not wait for slow storage. Quick storage works while the rows go in.
        let mut is_quick = registry.blobs.is_quick(info.size);
        loop {
            let baseline = placement.baseline.clone();
            let (verdict, is_allowed) = self.judge(&info, baseline.as_ref(), inspection).await?;
            if self.options.dry_run {
                let status = PublishStatus::WouldPublish;
                return Ok(self.published(status, verdict, &placement.displaced));
            }
            if !is_quick {
                store().await?;
            }
            let mut change = catalog.change().await?;
            if !change.follows(self.generation) {
                let Some(claimed) = self.claim().await? else {
                    return Ok(self.published(PublishStatus::Unchanged, None, &[]));
                };
                placement = self.place(&info, claimed).await?;
                if !info.mirrored {
                    new_key = self.signing_key((&mut *change).into()).await?;
                }
            }
            if std::mem::replace(&mut purged_at, catalog.purged_at()) != purged_at {
                // A prune may have taken the archive, and a removal a dependency.
                drop(change);
                registry.resolve(&Request::of_dependencies(&info.dependencies)).await?;
            } else if placement.baseline == baseline {
                let allowed_breaking = info.allowed_breaking || is_allowed;
                let row = (ReleaseInfo { allowed_breaking, ..info.clone() }, new_key.as_ref());
                let stored = async { if is_quick { store().await } else { Ok(()) } };
                let recorded = self.record(&mut change, row, &placement, &inspection.findings.1);
                let (Ok(stored), release) =
                    tokio::join!(timeout(LONGEST_QUICK_STORE, stored), recorded)
                else {
                    is_quick = false;
                    continue;
                };
                let (release, displaced) = (&stored.and(release)?, &placement.displaced);
                let event = Event::Published { release, has_new_key: new_key.is_some(), displaced };
                change.commit(&self.caller.account.name, event).await?;
                registry.metrics.published.inc();
                return Ok(self.published(PublishStatus::Published, verdict, &placement.displaced));
            }
        }
    }

    async fn record(
        &self,
        change: &mut Change<'_>,
        (mut info, new_key): (ReleaseInfo, Option<&Key>),
        Placement { family, displaced, .. }: &Placement,
        index: &search::Index,
    ) -> ApiResult<Arc<ReleaseInfo>> {
        let (actor, key) = (&self.caller.account.name, info.name.key());
        if info.mirrored {
            info.compromised |= store::keys::is_compromised_at_source(change, &info.signer).await?;
        }
        if let Some(key) = new_key {
            store::keys::insert(change, key).await?;
        }
        let (release, mut after) = (Arc::new(info), Family::clone(family));
        releases::insert(change, &release).await?;
        after.insert(&key, &release);
        for other in displaced {
            let by = status::changed_by_of(change, other).await?;
            let other = Arc::new(ReleaseInfo { yanked: true, ..ReleaseInfo::clone(other) });
            let by = ChangedBy { yanked_by: Some(actor.clone()), ..by };
            status::save(change, &other, &by).await?;
            after.insert(&key, &other);
        }
        let releases = (&family.releases[..], &after.releases[..]);
        search::follow(self.registry, change, releases, Some((release.digest, index))).await?;
        Ok(release)
    }

    fn published(
        &self,
        status: PublishStatus,
        verdict: Option<Verdict>,
        displaced: &[Arc<ReleaseInfo>],
    ) -> Published {
        let (id, release) = (self.csar.release.id(), &self.csar.release);
        Published {
            url: format!("{}/profiles/{}", self.registry.url, id.url_path()),
            name: id.name,
            version: id.version,
            kind: release.manifest.kind,
            digest: release.digest,
            status,
            verdict,
            displaced: displaced.iter().map(|other| other.id()).collect(),
        }
    }
}
