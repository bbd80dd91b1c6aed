//! Decides which releases a name means: by one request, by the lock file, or by the cache.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use package::api::{Key, Resolution, ResolvedPackage};
use package::lock::{Lock, LockedPackage};
use package::{Csar, Limits, Processor, Query, ReleaseId, VersionQuery};

use super::cache::Cache;
use super::client::Client;
use super::obtain;
use crate::failure::{Failure, Outcome};
use crate::home::Home;
use crate::options::Global;

/// A verified release, and what the registry or the lock file says of it.
pub struct Download {
    pub csar: Csar,
    pub record: LockedPackage,
    pub yanked: bool,
    pub deprecated: Option<String>,
    pub compromised: bool,
}

/// What is known of a release before it is fetched.
struct Wanted {
    record: LockedPackage,
    status: Option<ResolvedPackage>,
}

impl From<ResolvedPackage> for Wanted {
    fn from(package: ResolvedPackage) -> Self {
        let ResolvedPackage {
            name, version, kind, digest, signer, bundles, bound_elsewhere, ..
        } = package.clone();
        Self {
            record: LockedPackage {
                name,
                version,
                kind,
                digest,
                signer: Some(signer),
                bundles,
                bound_elsewhere,
            },
            status: Some(package),
        }
    }
}

pub struct Downloads {
    client: Option<Client>,
    offline: bool,
    cache: Cache,
    limits: Limits,
    /// The processor for which bundles are chosen.
    pub processor: Processor,
    /// Local bundles use that processor, so the registry need not know it.
    pub processor_is_local: bool,
    /// The bundles that the user named.
    pub named_bundles: Vec<Query>,
    /// If set, it alone says what each name means.
    pub locked: Option<Lock>,
    /// What each query without an exact version came to.
    pub pins: BTreeMap<String, ReleaseId>,
    releases: HashMap<ReleaseId, Rc<Download>>,
}

impl Downloads {
    pub fn new(global: &Global, limits: Limits) -> Outcome<Self> {
        let client = Client::configured(global)?;
        let cache = Cache::new(&Home::locate()?, client.as_ref().map(|client| &client.address));
        let (named_bundles, pins, releases) = Default::default();
        Ok(Self {
            client,
            offline: global.offline,
            cache,
            limits,
            processor: Processor::portable(),
            processor_is_local: false,
            named_bundles,
            locked: None,
            pins,
            releases,
        })
    }

    /// For a command that has its registry already.
    pub fn use_client(&mut self, client: Client) {
        self.client = Some(client);
    }

    fn online(&self) -> Option<&Client> {
        self.client.as_ref().filter(|_| !self.offline)
    }

    pub fn known(&self, query: &Query) -> Option<Rc<Download>> {
        self.releases
            .get(query.exact().as_ref().or_else(|| self.pins.get(&query.to_string()))?)
            .cloned()
    }

    pub fn get(&mut self, query: &Query) -> Outcome<Rc<Download>> {
        self.fetch(std::slice::from_ref(query))?;
        self.known(query).ok_or_else(|| lie(format!("it left out `{query}`")))
    }

    /// Fetches the closure of each query that is not at hand yet.
    pub fn fetch(&mut self, queries: &[Query]) -> Outcome {
        let queries: Vec<&Query> =
            queries.iter().filter(|query| self.known(query).is_none()).collect();
        if queries.is_empty() {
            return Ok(());
        }
        let wanted = match (self.locked.clone(), self.online()) {
            (Some(lock), _) => self.wanted_by_lock(&lock, &queries)?,
            (None, Some(client)) => {
                let resolution = resolve(
                    client,
                    &queries,
                    (&self.processor, self.processor_is_local),
                    &self.named_bundles,
                )?;
                self.adopt(&queries, resolution)?
            }
            (None, None) => self.wanted_by_cache(&queries)?,
        };
        self.obtain_all(wanted)
    }

    /// The bundles of `contracts` for a processor, whichever one the downloads so far were for.
    pub fn bundles(
        &mut self,
        contracts: &[ReleaseId],
        processor: &Processor,
    ) -> Outcome<Vec<(ReleaseId, Rc<Download>)>> {
        let mut picks: Vec<(ReleaseId, Vec<ReleaseId>)> = Vec::new();
        if *processor == self.processor {
            picks.extend(contracts.iter().filter_map(|id| {
                Some((id.clone(), self.releases.get(id)?.record.bundles.clone()))
            }));
        } else if !contracts.is_empty() {
            let queries: Vec<Query> = contracts.iter().cloned().map(Query::from).collect();
            let packages = match self.online() {
                Some(client) => {
                    resolve(client, &queries.iter().collect::<Vec<_>>(), (processor, true), &[])?
                        .packages
                }
                None => queries
                    .iter()
                    .filter_map(|query| self.cache.recall(query, Some(processor)))
                    .collect(),
            };
            packages
                .iter()
                .filter(|_| self.online().is_some())
                .for_each(|package| self.cache.remember(package, processor));
            picks.extend(
                packages
                    .into_iter()
                    .filter(|package| contracts.contains(&package.id()))
                    .map(|package| (package.id(), package.bundles)),
            );
        }
        // The lock file also lists the bundles that were built from local sources.
        let is_local = |id: &ReleaseId| {
            self.locked
                .as_ref()
                .and_then(|lock| lock.package(id))
                .is_some_and(|package| package.signer.is_none())
        };
        picks.iter_mut().for_each(|(_, bundles)| bundles.retain(|id| !is_local(id)));
        self.fetch(
            &picks
                .iter()
                .flat_map(|(_, bundles)| bundles)
                .cloned()
                .map(Query::from)
                .collect::<Vec<_>>(),
        )?;
        let pairs = picks.into_iter().flat_map(|(contract, bundles)| {
            bundles.into_iter().map(move |bundle| (contract.clone(), bundle))
        });
        pairs.map(|(contract, bundle)| Ok((contract, self.get(&bundle.into())?))).collect()
    }

    /// The key with that fingerprint, then the key that vouched for it, and so on.
    pub fn key_chain(&self, signer: &str) -> Outcome<Vec<Key>> {
        let Some(client) = self.online() else {
            return Ok(self.cache.recall_chain(signer).unwrap_or_default());
        };
        let chain: Vec<Key> = client.get("/api/v1/keys/chain", &[("fingerprint", signer)])?;
        self.cache.remember_chain(signer, &chain);
        Ok(chain)
    }

    fn adopt(&mut self, queries: &[&Query], resolution: Resolution) -> Outcome<Vec<Wanted>> {
        for query in queries
            .iter()
            .copied()
            .chain(&self.named_bundles)
            .filter(|query| query.exact().is_none())
        {
            let fits = |id: &&ReleaseId| {
                id.name == query.name && query.version.pick([(&id.version, false, ())]).is_some()
            };
            let id = resolution
                .roots
                .get(&query.to_string())
                .filter(fits)
                .ok_or_else(|| lie(format!("it did not resolve `{query}`")))?;
            self.pins.insert(query.to_string(), id.clone());
        }
        for package in &resolution.packages {
            self.cache.remember(package, &self.processor);
            if package.compromised {
                self.cache.remember_compromised(&package.signer);
            }
        }
        Ok(resolution.packages.into_iter().map(Wanted::from).collect())
    }

    fn wanted_by_lock(&mut self, lock: &Lock, queries: &[&Query]) -> Outcome<Vec<Wanted>> {
        for query in queries {
            let id = query.exact().or_else(|| lock.pins.get(&query.to_string()).cloned());
            let Some(id) =
                id.filter(|id| lock.package(id).is_some_and(|package| package.signer.is_some()))
            else {
                return Err(Failure::input(format!("`{query}` is not in the lock file"))
                    .hint("link without `--locked` to update it"));
            };
            if query.exact().is_none() {
                self.pins.insert(query.to_string(), id);
            }
        }
        let published =
            lock.packages.iter().filter_map(|package| Some((package, package.signer.as_ref()?)));
        let is_cached = published
            .clone()
            .all(|(package, signer)| self.cache.archive(package.digest, signer).exists());
        // With downloads to make anyway, it costs little to hear of revoked keys and deprecations.
        let mut statuses = HashMap::new();
        if let Some(client) = self.online().filter(|_| !is_cached) {
            let all: Vec<Query> =
                published.clone().map(|(package, _)| package.id().into()).collect();
            let resolution = resolve(
                client,
                &all.iter().collect::<Vec<_>>(),
                (&Processor::portable(), false),
                &[],
            )?;
            statuses.extend(resolution.packages.into_iter().map(|package| (package.id(), package)));
            statuses
                .values()
                .filter(|package| package.compromised)
                .for_each(|package| self.cache.remember_compromised(&package.signer));
        }
        Ok(published
            .map(|(package, _)| Wanted {
                record: package.clone(),
                status: statuses.remove(&package.id()),
            })
            .collect())
    }

    fn wanted_by_cache(&mut self, queries: &[&Query]) -> Outcome<Vec<Wanted>> {
        let processor = Some(&self.processor).filter(|processor| !processor.is_portable());
        let mut wanted = Vec::new();
        for query in queries {
            let for_any = || {
                self.cache
                    .recall(query, None)
                    .filter(|package| package.kind != package::PackageKind::Contract)
            };
            let Some(mut package) = self.cache.recall(query, processor).or_else(for_any) else {
                let purpose =
                    processor.map_or_else(String::new, |processor| format!(" for {processor}"));
                let hint = if self.offline {
                    "run once without `--offline`, or pass `-I DIR`"
                } else {
                    "pass `-I DIR`, or set TOSCAPKG_REGISTRY"
                };
                let mut failure = Failure::input(format!(
                    "no profile `{query}`{purpose} in the folders given or the cache"
                ))
                .hint(hint);
                failure.code = Some("not-found".to_owned());
                return Err(failure);
            };
            if processor.is_none() {
                (package.bundles, package.bound_elsewhere) = Default::default();
            }
            if !matches!(query.version, VersionQuery::Exact(_)) {
                self.pins.insert(query.to_string(), package.id());
            }
            wanted.push(package.into());
        }
        Ok(wanted)
    }

    fn obtain_all(&mut self, mut wanted: Vec<Wanted>) -> Outcome {
        wanted.retain(|each| !self.releases.contains_key(&each.record.id()));
        let records: Vec<&LockedPackage> = wanted.iter().map(|each| &each.record).collect();
        let archives = obtain::all(self.online(), &self.cache, &self.limits, &records)?;
        for (Wanted { record, status }, csar) in wanted.into_iter().zip(archives) {
            let compromised = self.cache.is_compromised(&csar.signer.fingerprint())
                || status.as_ref().is_some_and(|status| status.compromised);
            let (yanked, deprecated) =
                status.map_or((false, None), |status| (status.yanked, status.deprecated));
            self.releases.insert(
                record.id(),
                Rc::new(Download { csar, record, yanked, deprecated, compromised }),
            );
        }
        Ok(())
    }
}

fn resolve(
    client: &Client,
    queries: &[&Query],
    (processor, is_new): (&Processor, bool),
    bundles: &[Query],
) -> Outcome<Resolution> {
    let mut pairs: Vec<(&str, String)> =
        queries.iter().map(|query| ("profile", query.to_string())).collect();
    pairs.extend(bundles.iter().map(|query| ("bundle", query.to_string())));
    pairs.push(("processor", processor.to_string()));
    pairs.extend(is_new.then(|| ("new_processor", "true".to_owned())));
    client.get(
        "/api/v1/resolve",
        &pairs.iter().map(|(key, value)| (*key, value.as_str())).collect::<Vec<_>>(),
    )
}

fn lie(reason: String) -> Failure {
    Failure::input(format!("the registry's answer cannot be trusted: {reason}"))
}
