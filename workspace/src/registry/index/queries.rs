//! Answers from the index what a server answers from its database.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use bytes::Bytes;
use package::answers::{self, Linking};
use package::api::{BundleEntry, Key, ReleaseDetail, Resolution, ResolvedPackage, VersionList};
use package::family::Family;
use package::resolve::{BundleChoice, Plan, Planned, plan};
use package::which::{Candidate, FunctionReference};
use package::{Limits, PackageName, Processor, Query, ReleaseId, ReleaseInfo};
use site::search::{Entry, Results};

use super::{Index, Listing, Record, archive_path, host, key, stored_archive_path};
use crate::registry::refusals::coded;
use crate::{Error, Result};

impl Index {
    /// What the URLs of its files start with.
    pub fn base_url(&self) -> String {
        let public = self.root.public_url.clone().filter(|_| self.address.folder().is_some());
        public.unwrap_or_else(|| self.address.url().as_str().trim_end_matches('/').to_owned())
    }

    pub fn page_url(&self, id: &ReleaseId) -> String {
        site::Links::absolute_hosted(&self.base_url()).overview(id)
    }

    fn no_release(&self, query: &Query, family: &Family) -> Error {
        let own = format!("{}{}", key::LISTINGS, query.name.key());
        let near: Vec<Listing> = self.table.near(key::LISTINGS, &own).unwrap_or_default();
        let near = near.iter().map(|listing| &*listing.id.name);
        coded("not-found", answers::no_release(query, family, near))
    }

    pub fn release(&self, query: &Query) -> Result<Arc<ReleaseInfo>> {
        let family = self.family(&query.name)?;
        family.pick(query).cloned().ok_or_else(|| self.no_release(query, &family))
    }

    pub fn require_record(&self, id: &ReleaseId) -> Result<Record> {
        match self.record(id)? {
            Some(record) => Ok(record),
            None => Err(self.no_release(&id.clone().into(), &*self.family(&id.name)?)),
        }
    }

    pub fn versions(&self, name: &PackageName) -> Result<VersionList> {
        let family = self.family(name)?;
        match family.has_name(name) {
            true => Ok(VersionList::new(name.clone(), &family)),
            false => Err(self.no_release(&name.clone().into(), &family)),
        }
    }

    pub fn detail(&self, id: &ReleaseId) -> Result<ReleaseDetail> {
        self.family(&id.name)?;
        let Record { release, relationship_kinds, .. } = self.require_record(id)?;
        let all = self.bundles(&id.name.key())?;
        let mut bundles = Vec::from_iter(all.iter().filter_map(|each| BundleEntry::new(each, id)));
        bundles.sort_by(|one, other| one.id.cmp(&other.id));
        Ok(ReleaseDetail { release, bundles, relationship_kinds })
    }

    /// Dependencies first. Each round fetches all that the releases found so far can reach.
    pub fn closure(
        &self,
        roots: &[Arc<ReleaseInfo>],
        choice: BundleChoice,
    ) -> Result<Vec<Planned>> {
        let mut families: HashMap<String, Arc<Family>> = HashMap::new();
        let mut fetched: BTreeSet<String> = roots.iter().map(|root| root.name.key()).collect();
        let mut followed = BTreeSet::new();
        self.prefetch(&fetched)?;
        loop {
            let mut failure = None;
            let Plan { packages, missing } = plan(roots, choice, |name| {
                let key = Some(name.key()).filter(|key| fetched.contains(key))?;
                if !families.contains_key(&key) {
                    let family = self.family(name).map_err(|error| failure = Some(error)).ok()?;
                    families.insert(key.clone(), family);
                }
                families.get(&key).cloned()
            });
            failure.map_or(Ok(()), Err)?;
            let Some(first) = missing.first() else { return Ok(packages) };
            let mut wanted: BTreeSet<String> = missing.iter().map(|id| id.name.key()).collect();
            for id in packages.iter().map(|planned| planned.release.id()) {
                if followed.insert(id.clone()) {
                    wanted.extend(self.require_record(&id)?.reach);
                }
            }
            wanted.retain(|name| !fetched.contains(name));
            if wanted.is_empty() {
                return Err(self.no_release(&first.clone().into(), &*self.family(&first.name)?));
            }
            self.prefetch(&wanted)?;
            fetched.extend(wanted);
        }
    }

    pub fn resolve(
        &self,
        profiles: &[Query],
        bundles: &[Query],
        processor: &Processor,
        may_be_new: bool,
    ) -> Result<Resolution> {
        let queries = || profiles.iter().chain(bundles);
        self.prefetch(&queries().map(|query| query.name.key()).collect())?;
        let roots: Vec<_> = queries().map(|query| self.release(query)).collect::<Result<_>>()?;
        let (asked, named) = roots.split_at(profiles.len());
        let chosen = Some(processor).filter(|processor| !processor.is_portable());
        answers::check_named(named, chosen).map_err(|refusal| coded("bad-request", refusal))?;
        let closure =
            self.closure(asked, BundleChoice { processor: chosen, named, reach: None })?;
        if chosen.is_some_and(|own| !may_be_new && !self.root.processors.contains(own)) {
            let known = self.root.processors.iter().map(ToString::to_string).collect();
            return Err(coded("unknown-processor", answers::no_processor(processor, known)));
        }
        let bundles = named.iter().map(|bundle| bundle.id()).collect();
        let linking = Linking { processor: processor.clone(), bundles }.to_string();
        let base = self.base_url();
        let entry = |planned| ResolvedPackage::new(planned, &base, &linking);
        Ok(Resolution {
            packages: closure.into_iter().map(entry).collect(),
            roots: queries()
                .map(ToString::to_string)
                .zip(roots.iter().map(|own| own.id()))
                .collect(),
        })
    }

    /// The key with that fingerprint, then the key that vouched for it, and so on.
    pub fn key_chain(&self, fingerprint: &str) -> Result<Vec<Key>> {
        let (mut chain, mut next) = (Vec::<Key>::new(), Some(fingerprint.to_owned()));
        while let Some(own) = next.filter(|own| chain.iter().all(|key| key.fingerprint != *own)) {
            let Some(key) = self.key(&own)? else { break };
            next = key.endorser().map(|endorser| endorser.fingerprint());
            chain.push(key);
        }
        Ok(chain)
    }

    pub fn archive(&self, release: &ReleaseInfo) -> Result<Bytes> {
        let (id, folder) = (release.id(), self.address.folder());
        let path = folder.map_or_else(|| archive_path(&id), |own| stored_archive_path(own, &id));
        host::listed(&self.address, &path, release.size, release.archive_digest)
    }

    pub fn download(&self, id: &ReleaseId, limits: &Limits) -> Result<Bytes> {
        let release = self.require_record(id)?.release;
        limits.check_archive(release.size)?;
        self.archive(&release)
    }

    pub fn which(&self, text: &str) -> Result<Candidate> {
        let reference: FunctionReference = text.parse()?;
        let mut contracts = Vec::new();
        if let Some(query) = &reference.profile {
            contracts.push((self.release(query)?, self.family(&query.name)?));
        } else if !reference.is_builtin() {
            let mut listings: Vec<Listing> = self.table.scan(key::LISTINGS)?;
            listings.retain(|listing| listing.functions.contains(&reference.function));
            self.prefetch(&listings.iter().map(|listing| listing.id.name.key()).collect())?;
            for listing in listings {
                let family = self.family(&listing.id.name)?;
                let latest = package::latest(&family.releases).cloned();
                contracts.extend(latest.map(|latest| (latest, family)));
            }
        }
        answers::which(text, &reference, &contracts).map_err(|unsettled| {
            let code = if unsettled.candidates.is_empty() { "not-found" } else { "ambiguous" };
            let refusal = package::Refusal::new(unsettled.message, unsettled.hint);
            coded(code, refusal).details(unsettled.candidates)
        })
    }

    pub fn search(&self, query: &str, kind: Option<&str>, page: usize) -> Result<Results> {
        let all: Vec<(ReleaseId, site::State, Vec<Entry>)> = self.table.scan(key::SEARCH)?;
        Ok(site::search::find(&self.base_url(), &all, query, kind, page))
    }
}
