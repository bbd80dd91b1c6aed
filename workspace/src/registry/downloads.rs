//! Decides which releases a name means: by one request, by the lock file, or by the cache.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};

use package::api::{Key, Resolution, ResolvedPackage};
use package::lock::{LockedClosure, LockedPackage};
use package::{Csar, Limits, PackageKind, Processor, Query, ReleaseId};

use super::cache::Cache;
use super::{Address, Client, archives};
use crate::{Error, Home, Options, Reporter, Result, lock};

/// A verified release, and what the registry or the lock file says of it.
pub struct Download {
    pub csar: Csar,
    pub record: LockedPackage,
    pub notices: Notices,
}

/// What can change about a release.
#[derive(Default)]
pub struct Notices {
    pub yanked: bool,
    pub deprecated: Option<String>,
    pub compromised: bool,
}

impl Notices {
    pub fn marks(&self) -> Vec<&'static str> {
        let all = [
            (self.compromised, "compromised"),
            (self.yanked, "yanked"),
            (self.deprecated.is_some(), "deprecated"),
        ];
        all.into_iter().filter(|(holds, _)| *holds).map(|(_, mark)| mark).collect()
    }
}

/// What is known of a release before it is fetched.
type Wanted = (LockedPackage, Notices);

fn wanted(package: ResolvedPackage) -> Wanted {
    let ResolvedPackage { name, version, kind, digest, bundles, bound_elsewhere, .. } = package;
    let ResolvedPackage { yanked, deprecated, compromised, .. } = package;
    let signer = Some(package.signer);
    let record = LockedPackage {
        name,
        version,
        kind,
        digest,
        signer,
        last_signer: None,
        bundles,
        bound_elsewhere,
    };
    (record, Notices { yanked, deprecated, compromised })
}

pub struct Downloads {
    options: Arc<Options>,
    limits: Limits,
    home: Home,
    cache: Cache,
    /// With `--locked`: the lock file's releases that no local package stands for.
    locked: Option<LockedClosure>,
    /// What each query without an exact version came to.
    pins: Mutex<BTreeMap<String, ReleaseId>>,
    releases: Mutex<HashMap<ReleaseId, Arc<Download>>>,
}

impl Downloads {
    pub fn new(
        options: Arc<Options>,
        limits: Limits,
        locked: Option<LockedClosure>,
        home: &Home,
        reporter: Arc<dyn Reporter>,
    ) -> Self {
        let address = options.registry.as_ref().map(|client| &client.address);
        let cache = Cache::new(home, address, reporter);
        Self {
            options,
            limits,
            home: home.clone(),
            cache,
            locked,
            pins: Mutex::default(),
            releases: Mutex::default(),
        }
    }

    fn online(&self) -> Option<&Client> {
        self.options
            .registry
            .as_ref()
            .filter(|client| !self.options.offline || client.address.is_folder())
    }

    pub fn pins(&self) -> BTreeMap<String, ReleaseId> {
        lock(&self.pins).clone()
    }

    fn pin(&self, query: &Query, id: ReleaseId) {
        if query.exact().is_none() {
            lock(&self.pins).insert(query.to_string(), id);
        }
    }

    pub fn known(&self, query: &Query) -> Option<Arc<Download>> {
        let id = query.exact().or_else(|| lock(&self.pins).get(&query.to_string()).cloned())?;
        lock(&self.releases).get(&id).cloned()
    }

    pub fn get(&self, query: &Query) -> Result<Arc<Download>> {
        self.fetch([query.clone()])?;
        self.known(query).ok_or_else(|| untrustworthy(format!("it left out `{query}`")))
    }

    /// Fetches the closure of each query that is not at hand yet.
    pub fn fetch(&self, queries: impl IntoIterator<Item = Query>) -> Result {
        self.fetch_closures(queries, self.options.linking.processor_may_be_new)
    }

    fn fetch_closures(&self, queries: impl IntoIterator<Item = Query>, may_be_new: bool) -> Result {
        let queries: Vec<Query> =
            queries.into_iter().filter(|query| self.known(query).is_none()).collect();
        if queries.is_empty() {
            return Ok(());
        }
        let mut wanted = match (&self.locked, self.online()) {
            (Some(locked), _) => self.wanted_by_lock(locked, &queries)?,
            (None, Some(client)) => self.wanted_by_registry(client, &queries, may_be_new)?,
            (None, None) => {
                queries.iter().map(|query| self.wanted_by_cache(query)).collect::<Result<_>>()?
            }
        };
        wanted.retain(|(record, _)| !lock(&self.releases).contains_key(&record.id()));
        let records: Vec<&LockedPackage> = wanted.iter().map(|(record, _)| record).collect();
        let archives = archives::obtain_all(self.online(), &self.cache, &self.limits, &records)?;
        for ((record, notices), csar) in wanted.into_iter().zip(archives) {
            let entry = (record.id(), Arc::new(Download { csar, record, notices }));
            lock(&self.releases).entry(entry.0).or_insert(entry.1);
        }
        Ok(())
    }

    pub fn fetch_from(&self, address: &Address, token: Option<&String>, id: &ReleaseId) -> Result {
        self.resolve_at(address, token, &id.clone().into())
    }

    /// Fetches the closure of `query` from the registry that an import names, which need not be the user's.
    pub fn resolve_at(&self, address: &Address, token: Option<&String>, query: &Query) -> Result {
        // A 1.x library holds its own implementations, so no bundle need name its processor.
        let fetch = |from: &Self| from.fetch_closures([query.clone()], true);
        let own = self.options.registry.as_ref();
        let is_own = own.is_some_and(|own| {
            own.address.is_same(address) && (own.has_token() || token.is_none())
        });
        let locked = self.locked.as_ref().and_then(|locked| {
            locked.package(&query.exact().or_else(|| locked.pins.get(&query.to_string()).cloned())?)
        });
        let is_cached = locked.is_some_and(|record| self.cache.archive(record).exists());
        if is_own || is_cached || self.known(query).is_some() {
            return fetch(self);
        }
        // A folder may be the one that the URL's host serves, or a mirror of it.
        if own.is_some_and(|own| own.address.is_folder()) {
            match fetch(self) {
                Err(error) if error.is_missing() => {}
                fetched => return fetched,
            }
        }
        // The user's own token goes only where they logged in with it.
        let token = token.cloned().or(self.home.credentials()?.token(address).cloned());
        let registry = Some(Client::new(address.clone(), token));
        let mut options = Options { registry, ..Options::clone(&self.options) };
        options.linking.bundles = Vec::new();
        let other =
            Self::new(options.into(), self.limits, None, &self.home, self.cache.reporter.clone());
        fetch(&other)?;
        lock(&self.pins).extend(other.pins());
        for (id, download) in lock(&other.releases).drain() {
            let digest = download.record.digest;
            if lock(&self.releases).entry(id.clone()).or_insert(download).record.digest != digest {
                let message =
                    format!("{address} and another registry have different releases named {id}");
                return Err(Error::input(message).hint("import it from one of them"));
            }
        }
        Ok(())
    }

    /// Takes the release from the cache on the lock file's word. False if it is not there.
    pub fn take_cached(&self, record: &LockedPackage) -> bool {
        let archives = archives::obtain_all(None, &self.cache, &self.limits, &[record]);
        let Some(csar) = archives.ok().and_then(|mut archives| archives.pop()) else {
            return false;
        };
        let notices =
            Notices { compromised: self.cache.is_compromised(record), ..Notices::default() };
        let download = Download { csar, record: record.clone(), notices };
        lock(&self.releases).entry(record.id()).or_insert(Arc::new(download));
        true
    }

    /// The registry's bundles of `contracts` for a processor, each with its contract.
    pub fn bundles(
        &self,
        contracts: &[ReleaseId],
        processor: &Processor,
    ) -> Result<Vec<(ReleaseId, Arc<Download>)>> {
        let queries: Vec<Query> = contracts.iter().cloned().map(Query::from).collect();
        let record = |package| wanted(package).0;
        let records: Vec<LockedPackage> = match self.online() {
            _ if queries.is_empty() || *processor == self.options.linking.processor => {
                queries.iter().filter_map(|query| Some(self.known(query)?.record.clone())).collect()
            }
            Some(client) => {
                let resolution = self.resolve(client, &queries, &[], processor, true)?;
                resolution.packages.into_iter().map(record).collect()
            }
            None => {
                let recall = |query| self.cache.recall(query, Some(processor));
                queries.iter().filter_map(recall).map(record).collect()
            }
        };
        let pairs = records
            .iter()
            .filter(|record| contracts.contains(&record.id()))
            .flat_map(|record| record.bundles.iter().map(|bundle| (record.id(), bundle)))
            // A contract's entry in the lock file also lists its local bundles.
            .filter(|(_, id)| {
                self.locked.as_ref().is_none_or(|locked| locked.package(id).is_some())
            });
        self.fetch(pairs.clone().map(|(_, bundle)| bundle.clone().into()))?;
        pairs.map(|(contract, bundle)| Ok((contract, self.get(&bundle.clone().into())?))).collect()
    }

    /// Whether the registry has said that the release or its signer is compromised. It is not asked now.
    pub fn is_known_compromised(&self, record: &LockedPackage) -> bool {
        self.cache.is_compromised(record)
    }

    /// Whether the registry says that the release is yanked or removed.
    pub fn is_withdrawn(&self, id: &ReleaseId) -> Result<bool> {
        let query = Query::from(id.clone());
        let Some(client) = self.online() else {
            return Ok(self.cache.recall(&query, None).is_some_and(|package| package.yanked));
        };
        match self.resolve(client, &[query], &[], &Processor::portable(), false) {
            Ok(found) => Ok(found.packages.iter().any(|each| each.id() == *id && each.yanked)),
            Err(error) if error.is_missing() => Ok(error.is_removed()),
            Err(error) => Err(error),
        }
    }

    /// As [`Client::key_chain`]. A chain that cannot be had is empty, and so proves nothing.
    pub fn key_chain(&self, signer: &str) -> Vec<Key> {
        let Some(client) = self.online() else {
            return self.cache.recall_chain(signer).unwrap_or_default();
        };
        let chain = client.key_chain(signer);
        chain.inspect(|chain| self.cache.remember_chain(signer, chain)).unwrap_or_default()
    }

    fn resolve(
        &self,
        client: &Client,
        profiles: &[Query],
        bundles: &[Query],
        processor: &Processor,
        may_be_new: bool,
    ) -> Result<Resolution> {
        let resolution = client.resolve(profiles, bundles, processor, may_be_new)?;
        self.cache.remember(&resolution.packages, processor);
        Ok(resolution)
    }

    fn wanted_by_registry(
        &self,
        client: &Client,
        queries: &[Query],
        may_be_new: bool,
    ) -> Result<Vec<Wanted>> {
        let linking = &self.options.linking;
        let processor = &linking.processor;
        let resolution = self.resolve(client, queries, &linking.bundles, processor, may_be_new)?;
        for query in queries.iter().chain(&linking.bundles).filter(|query| query.exact().is_none())
        {
            let fits = |id: &&ReleaseId| {
                id.name == query.name && query.version.pick([(&id.version, false, ())]).is_some()
            };
            let id = resolution.roots.get(&query.to_string()).filter(fits);
            let id = id.ok_or_else(|| untrustworthy(format!("it did not resolve `{query}`")))?;
            self.pin(query, id.clone());
        }
        Ok(resolution.packages.into_iter().map(wanted).collect())
    }

    fn wanted_by_lock(&self, locked: &LockedClosure, queries: &[Query]) -> Result<Vec<Wanted>> {
        for query in queries {
            let id = query.exact().or_else(|| locked.pins.get(&query.to_string()).cloned());
            let id = id.filter(|id| locked.package(id).is_some()).ok_or_else(|| {
                Error::input(format!("`{query}` is not in the lock file"))
                    .hint("link without `--locked` to update it")
            })?;
            self.pin(query, id);
        }
        let mut records: Vec<&LockedPackage> = locked.packages.iter().collect();
        records.retain(|record| !lock(&self.releases).contains_key(&record.id()));
        // The registry is asked only if there is a download to make, or an old warning to confirm.
        let must_ask = records.iter().any(|record| {
            !self.cache.archive(record).exists() || self.cache.is_compromised(record)
        });
        let mut notices: HashMap<ReleaseId, Notices> = HashMap::new();
        if let Some(client) = self.online().filter(|_| must_ask) {
            let all: Vec<Query> = records.iter().map(|record| record.id().into()).collect();
            let resolution = self.resolve(client, &all, &[], &Processor::portable(), false)?;
            notices.extend(resolution.packages.into_iter().map(|each| (each.id(), wanted(each).1)));
        }
        let with_notices = |record: &LockedPackage| {
            let remembered =
                || Notices { compromised: self.cache.is_compromised(record), ..Notices::default() };
            (record.clone(), notices.remove(&record.id()).unwrap_or_else(remembered))
        };
        Ok(records.into_iter().map(with_notices).collect())
    }

    fn wanted_by_cache(&self, query: &Query) -> Result<Wanted> {
        let processor = Some(&self.options.linking.processor).filter(|own| !own.is_portable());
        // Only a contract's entry differs between processors.
        let for_any = || {
            self.cache.recall(query, None).filter(|package| package.kind != PackageKind::Contract)
        };
        let Some(package) = self.cache.recall(query, processor).or_else(for_any) else {
            let purpose =
                processor.map(|processor| format!(" for {processor}")).unwrap_or_default();
            let hint = if self.options.offline {
                "run once without `--offline`, or pass `-I DIR`"
            } else {
                "pass `-I DIR`, or set TOSCAPKG_REGISTRY"
            };
            let message =
                format!("no profile `{query}`{purpose} in the folders given or the cache");
            return Err(Error::not_found(message).hint(hint));
        };
        self.pin(query, package.id());
        let (mut record, mut notices) = wanted(package);
        if processor.is_none() {
            (record.bundles, record.bound_elsewhere) = Default::default();
        }
        notices.compromised |= self.cache.is_compromised(&record);
        Ok((record, notices))
    }
}

fn untrustworthy(reason: String) -> Error {
    Error::input(format!("the registry's answer cannot be trusted: {reason}"))
}
