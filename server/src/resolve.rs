//! Works out an import closure, and chooses each contract's bundles.

use std::sync::Arc;

use package::api::BoundElsewhere;
use package::{PackageKind, Processor, Query, ReleaseId, ReleaseInfo, Role, Standing};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Registry;
use crate::catalog::Catalog;
use crate::error::{ApiError, ApiResult, Code};
use crate::family::{Families, Family};
use crate::store::releases;

#[derive(Default)]
pub struct Wish {
    pub profiles: Vec<Query>,
    /// `None` chooses no bundles.
    pub processor: Option<Processor>,
    /// Chosen whoever published them, in place of those that they overlap.
    pub bundles: Vec<Query>,
}

impl Wish {
    pub fn new(id: ReleaseId, processor: Option<Processor>) -> Self {
        Self {
            profiles: vec![id.into()],
            processor: processor.filter(|processor| !processor.is_portable()),
            bundles: Vec::new(),
        }
    }
}

pub struct Planned {
    pub release: Arc<ReleaseInfo>,
    pub bundles: Vec<ReleaseId>,
    pub bound_elsewhere: Vec<BoundElsewhere>,
}

pub struct Plan {
    /// Dependencies first.
    pub packages: Vec<Planned>,
    /// What each of the wish's profiles, and then each of its bundles, came to.
    pub roots: Vec<Arc<ReleaseInfo>>,
}

impl Registry {
    /// A few queries however deep the closure is, and none if its names are cached.
    pub(crate) async fn resolve(&self, wish: &Wish) -> ApiResult<Plan> {
        let limit = self.config.limits.language.closure_packages;
        let too_large = || {
            Code::TooLarge.error(format!("the closure has more than the limit of {limit} packages"))
        };
        if wish.profiles.len() + wish.bundles.len() > limit {
            return Err(too_large());
        }
        let queries = || wish.profiles.iter().chain(&wish.bundles);
        let mut families = self.catalog.families(queries().map(|query| query.name.key())).await?;
        let mut roots = Vec::new();
        for query in queries() {
            let known =
                families.get(&query.name.key()).and_then(|family| family.pick(query)).cloned();
            if known.is_none() {
                // It may turn up after a sync, and then its dependencies are newer than our families too.
                families.clear();
            }
            roots.push(if let Some(known) = known {
                known
            } else {
                self.catalog.release(query).await?
            });
        }
        let (profiles, named) = roots.split_at(wish.profiles.len());
        if let Some(stray) = named
            .iter()
            .find(|bundle| bundle.kind != PackageKind::Bundle || bundle.processor != wish.processor)
        {
            return Err(Code::BadRequest.error(format!(
                "{} is not a bundle for the processor that was asked for",
                stray.id()
            )));
        }
        let mut asked = FxHashSet::default();
        loop {
            let mut walk = Walk {
                catalog: &self.catalog,
                families: &mut families,
                wish,
                named,
                chosen: FxHashMap::default(),
                missing: Vec::new(),
            };
            let packages = walk.closure(profiles);
            let missing = walk.missing;
            if packages.len() > limit {
                return Err(too_large());
            }
            if missing.is_empty() {
                return Ok(Plan { packages, roots });
            }
            if let Some(lost) = missing.iter().find(|id| !asked.insert((*id).clone())) {
                return Err(ApiError::internal(format!(
                    "the dependency {lost} is not in the database"
                )));
            }
            if missing.iter().any(|id| families.contains_key(&id.name.key())) {
                self.catalog.sync().await?;
            }
            families.extend(
                self.catalog
                    .families(releases::reachable_names(&self.database, &missing).await?)
                    .await?,
            );
        }
    }
}

struct Walk<'a> {
    catalog: &'a Catalog,
    families: &'a mut Families,
    wish: &'a Wish,
    named: &'a [Arc<ReleaseInfo>],
    chosen: FxHashMap<ReleaseId, Arc<ReleaseInfo>>,
    /// The releases that the families at hand do not have.
    missing: Vec<ReleaseId>,
}

enum Step {
    /// The flag: it was asked for by itself, so the bundles that it requires belong to its closure.
    Enter(ReleaseId, bool),
    Finish(Arc<ReleaseInfo>, Arc<Family>),
}

impl Walk<'_> {
    fn closure(&mut self, roots: &[Arc<ReleaseInfo>]) -> Vec<Planned> {
        let mut steps: Vec<Step> =
            roots.iter().rev().map(|root| Step::Enter(root.id(), true)).collect();
        let (mut entered, mut packages, mut later) = (FxHashSet::default(), Vec::new(), Vec::new());
        // Bundles wait until all that is open has finished, since one may bind a contract that is still open.
        while let Some(step) = steps.pop().or_else(|| {
            steps.extend(later.drain(..).rev());
            steps.pop()
        }) {
            match step {
                Step::Enter(id, _) if !entered.insert(id.clone()) => {}
                Step::Enter(id, is_asked_for) => {
                    let Some((release, family)) = self.find(id) else { continue };
                    steps.push(Step::Finish(release.clone(), family));
                    let followed = release
                        .dependencies
                        .iter()
                        .rev()
                        .filter(|dependency| is_asked_for || dependency.role != Role::Requires);
                    steps.extend(followed.map(|dependency| {
                        Step::Enter(dependency.id(), dependency.role == Role::Requires)
                    }));
                }
                Step::Finish(release, family) => {
                    let planned = self.plan(release, &family);
                    later.extend(
                        planned.bundles.iter().map(|bundle| Step::Enter(bundle.clone(), false)),
                    );
                    packages.push(planned);
                }
            }
        }
        packages
    }

    fn find(&mut self, id: ReleaseId) -> Option<(Arc<ReleaseInfo>, Arc<Family>)> {
        // A chosen bundle came with its contract's family, and has no bundles of its own.
        if let Some(bundle) = self.chosen.get(&id) {
            return Some((bundle.clone(), Arc::default()));
        }
        let key = id.name.key();
        let family = self.families.get(&key).cloned().or_else(|| self.catalog.cached(&key));
        let release = family.as_ref().and_then(|family| family.pick(&id.clone().into()).cloned());
        self.families.extend(family.clone().map(|family| (key, family)));
        self.missing.extend(release.is_none().then_some(id));
        release.zip(family)
    }

    fn plan(&mut self, release: Arc<ReleaseInfo>, family: &Family) -> Planned {
        let Some(processor) =
            self.wish.processor.as_ref().filter(|_| release.kind != PackageKind::Bundle)
        else {
            return Planned { release, bundles: Vec::new(), bound_elsewhere: Vec::new() };
        };
        let id = release.id();
        let named: Vec<&Arc<ReleaseInfo>> =
            self.named.iter().filter(|bundle| bundle.standing.contains_key(&id)).collect();
        let is_displaced = |bundle: &ReleaseInfo| {
            named.iter().any(|own| own.name == bundle.name || !own.overlap(bundle, &id).is_empty())
        };
        let (chosen, others): (Vec<_>, Vec<_>) = family.eligible_bundles(&id).partition(|bundle| {
            bundle.processor.as_ref() == Some(processor) && !is_displaced(bundle)
        });
        let chosen: Vec<&Arc<ReleaseInfo>> = chosen.into_iter().chain(named).collect();
        let bound: FxHashSet<_> = chosen.iter().flat_map(|bundle| bundle.sites(&id)).collect();
        let elsewhere = others.into_iter().flat_map(|bundle| {
            let required = bundle.standing.get(&id) == Some(&Standing::ContractOwner);
            let left_out =
                bundle.sites(&id).filter(|site| site.spot.is_operation() && !bound.contains(site));
            left_out.map(move |site| BoundElsewhere {
                site: site.clone(),
                processors: Vec::from_iter(bundle.processor.clone()),
                required,
            })
        });
        self.chosen.extend(chosen.iter().map(|bundle| (bundle.id(), Arc::clone(bundle))));
        Planned {
            bundles: chosen.iter().map(|bundle| bundle.id()).collect(),
            bound_elsewhere: BoundElsewhere::merged(elsewhere),
            release,
        }
    }
}
