//! Brings the families that a closure needs from the catalog, for `package::resolve` to plan it.

use std::sync::Arc;

use package::resolve::{BundleChoice, Plan, Planned, plan};
use package::{Dependency, PackageName, Prefix, Processor, Query, ReleaseId, ReleaseInfo, answers};
use rustc_hash::FxHashSet;

use crate::Registry;
use crate::catalog::{self, Families};
use crate::error::{ApiError, ApiResult, Cause, Code};
use crate::library::SharedProgram;
use crate::store::releases;

#[derive(Clone, Default)]
pub struct Request {
    pub profiles: Vec<Query>,
    /// `None` chooses no bundles.
    pub processor: Option<Processor>,
    /// Chosen whoever published them, in place of those that they overlap.
    pub bundles: Vec<Query>,
    /// The prefix that the caller is confined to.
    pub reach: Option<Prefix>,
}

pub struct Resolved {
    /// Dependencies first.
    pub packages: Vec<Planned>,
    /// What each of the request's profiles, and then each of its bundles, came to.
    pub roots: Vec<Arc<ReleaseInfo>>,
    /// The memory of the records that it was planned from.
    pub weight: u64,
}

impl Resolved {
    pub fn releases(&self) -> Vec<Arc<ReleaseInfo>> {
        self.packages.iter().map(|planned| planned.release.clone()).collect()
    }
}

/// The caller did not ask for the name, so it is not told either.
fn require_in_reach(reach: Option<&Prefix>, name: &PackageName) -> ApiResult<()> {
    match reach.filter(|prefix| !prefix.covers(name)) {
        Some(prefix) => Err(Code::Forbidden.error(format!(
            "this token is confined to `{prefix}`, and the closure has a release outside it"
        ))),
        None => Ok(()),
    }
}

impl Registry {
    /// A few queries however deep the closure is, and none if its names are cached.
    pub(crate) async fn resolve(&self, request: &Request) -> ApiResult<Resolved> {
        let (limit, reach) = (self.config.limits.language.closure_packages, request.reach.as_ref());
        let require_within_limit = |count: usize| {
            let message = || format!("the closure has more than the limit of {limit} packages");
            if count > limit { Err(Code::TooLarge.error(message())) } else { Ok(()) }
        };
        require_within_limit(request.profiles.len() + request.bundles.len())?;
        let (roots, mut families) = self.roots(request).await?;
        let mut asked = FxHashSet::default();
        loop {
            let Plan { packages, missing } = self.plan(request, &roots, &mut families).await?;
            let names = packages.iter().map(|planned| &planned.release.name);
            for name in names.chain(missing.iter().map(|id| &id.name)) {
                require_in_reach(reach, name)?;
            }
            require_within_limit(packages.len())?;
            if missing.is_empty() {
                return Ok(Resolved { packages, roots, weight: weight(&families) });
            }
            // What a bundle imports is not among the families of the closure's imports.
            let unseen =
                missing.iter().map(|id| id.name.key()).filter(|key| !families.contains_key(key));
            let cached: Families =
                unseen.filter_map(|key| Some((key.clone(), self.catalog.cached(&key)?))).collect();
            if !cached.is_empty() {
                families.extend(cached);
                continue;
            }
            for id in &missing {
                if families.get(&id.name.key()).is_some_and(|own| own.has_removed(&id.version)) {
                    return Err(catalog::removed(id));
                }
                if !asked.insert(id.clone()) {
                    return Err(ApiError::internal(format!("{id} is not in the database")));
                }
            }
            if missing.iter().any(|id| families.contains_key(&id.name.key())) {
                self.catalog.sync().await?;
            }
            let mut names = releases::reachable_names(&self.database, &missing).await?;
            names.extend(missing.iter().map(|id| id.name.key()));
            families.extend(self.catalog.families(names).await?);
        }
    }

    async fn roots(&self, request: &Request) -> ApiResult<(Vec<Arc<ReleaseInfo>>, Families)> {
        let reach = request.reach.as_ref();
        let queries = || request.profiles.iter().chain(&request.bundles);
        queries().try_for_each(|query| crate::auth::within(reach, &query.name))?;
        let keys: Vec<String> = queries().map(|query| query.name.key()).collect();
        let (mut families, mut roots) = (self.catalog.families(keys).await?, Vec::new());
        for query in queries() {
            match families.get(&query.name.key()).and_then(|family| family.pick(query)) {
                Some(known) => roots.push(known.clone()),
                None => {
                    // It may turn up after a sync, and then its dependencies are newer than our families too.
                    families.clear();
                    roots.push(self.catalog.release(query, reach).await?);
                }
            }
        }
        answers::check_named(&roots[request.profiles.len()..], request.processor.as_ref())
            .map_err(|refusal| Code::BadRequest.refusal(refusal))?;
        Ok((roots, families))
    }

    /// Adds to `families` what it takes from the cache.
    async fn plan(
        &self,
        request: &Request,
        roots: &[Arc<ReleaseInfo>],
        families: &mut Families,
    ) -> ApiResult<Plan> {
        let (profiles, named) = roots.split_at(request.profiles.len());
        let imports = plan(profiles, BundleChoice::default(), |name| {
            let key = name.key();
            let family = families.get(&key).cloned().or_else(|| self.catalog.cached(&key))?;
            families.insert(key, family.clone());
            Some(family)
        });
        if request.processor.is_none() || !imports.missing.is_empty() {
            return Ok(imports);
        }
        // Choosing compares bindings, which takes time in the size of the records.
        let (profiles, named, families) = (profiles.to_vec(), named.to_vec(), families.clone());
        let (processor, reach) = (request.processor.clone(), request.reach.clone());
        let memory = weight(&families);
        let choose = move || {
            let (processor, reach) = (processor.as_ref(), reach.as_ref());
            let choice = BundleChoice { processor, named: &named, reach };
            Ok(plan(&profiles, choice, |name| families.get(&name.key()).cloned()))
        };
        self.budget.run((memory, memory), choose).await
    }

    /// A published release with its imports, and no bundles but those that it requires.
    pub(crate) async fn load(
        &self,
        release: &ReleaseInfo,
        reach: Option<&Prefix>,
    ) -> ApiResult<SharedProgram> {
        let request = Request::of(release.id(), reach);
        self.library.load(release, &self.resolve(&request).await?.releases()).await
    }

    /// For a request that holds `held` bytes already. Two programs that cannot both fit are refused at once.
    pub(crate) async fn load_beside(
        &self,
        release: &ReleaseInfo,
        held: u64,
    ) -> ApiResult<SharedProgram> {
        match self.load(release, None).await {
            Err(ApiError { cause: Some(Cause::Shortage(bytes)), .. }) => {
                self.budget.reserve_beside(held, bytes).and(Err(ApiError::shortage(held + bytes)))
            }
            loaded => loaded,
        }
    }

    /// `None` if it imports a removed release, or was stored under higher limits than the present ones.
    pub(crate) async fn load_if_possible(
        &self,
        release: &ReleaseInfo,
    ) -> ApiResult<Option<SharedProgram>> {
        match self.load(release, None).await {
            Err(ApiError { code: Code::Removed | Code::TooLarge, .. }) => Ok(None),
            loaded => loaded.map(Some),
        }
    }
}

impl Request {
    pub fn of_dependencies(dependencies: &[Dependency]) -> Self {
        let profiles = dependencies.iter().map(|each| each.id().into()).collect();
        Self { profiles, ..Self::default() }
    }

    pub fn of(id: ReleaseId, reach: Option<&Prefix>) -> Self {
        Self { profiles: vec![id.into()], reach: reach.cloned(), ..Self::default() }
    }
}

fn weight(families: &Families) -> u64 {
    families.values().map(|family| family.weight()).sum()
}
