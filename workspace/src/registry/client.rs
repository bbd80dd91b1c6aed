//! One registry, whether it is a server, a static site or a folder. A reader need not know which.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use package::api::{Key, ReleaseDetail, Resolution, VersionEntry, VersionList};
use package::family::Family;
use package::which::Candidate;
use package::{Limits, PackageName, Processor, Query, ReleaseId};
use reqwest::Method;
use serde::Serialize;
use serde::de::DeserializeOwned;
use site::search::Results;

use super::api::{Answer, Api, NoAnswer};
use super::index::Index;
use super::index::host::{self, Freshness};
use super::{Address, Call, folder};
use crate::{Error, Home, RegistryOptions, Result, lock};

pub(super) const KEY_CHAIN: &str = "/api/v1/keys/chain";

pub fn versions_path(name: &PackageName) -> String {
    format!("/api/v1/profiles/{}", tosca::path::url_encode(name))
}

pub fn release_path(id: &ReleaseId) -> String {
    format!("/api/v1/profiles/{}", id.url_path())
}

pub(super) fn archive_path(id: &ReleaseId) -> String {
    format!("/packages/{}.csar", id.url_path())
}

#[derive(Clone, Default)]
enum Kind {
    /// It is asked as a server first, so that a server costs no further request.
    #[default]
    Unknown,
    Server,
    Static(Arc<Index>),
}

#[derive(Clone)]
pub struct Client {
    pub address: Address,
    token: Option<String>,
    kind: Arc<Mutex<Kind>>,
}

impl Client {
    pub fn new(address: Address, token: Option<String>) -> Self {
        let token = token.map(|token| token.trim().to_owned()).filter(|token| !token.is_empty());
        Self { address, token, kind: Arc::default() }
    }

    pub(super) fn of_index(index: Index) -> Self {
        let client = Self::new(index.address.clone(), None);
        *lock(&client.kind) = Kind::Static(Arc::new(index));
        client
    }

    /// The registry that the user chose or logged in to, if any.
    pub fn configured(options: impl Into<RegistryOptions>) -> Result<Option<Self>> {
        let credentials = Home::locate()?.credentials()?;
        let address = options.into().address.or_else(|| credentials.default.as_ref()?.parse().ok());
        let token = std::env::var("TOSCAPKG_TOKEN").ok().filter(|token| !token.trim().is_empty());
        Ok(address.map(|address| {
            Self::new(address.clone(), token.or_else(|| credentials.token(&address).cloned()))
        }))
    }

    pub fn require(options: impl Into<RegistryOptions>) -> Result<Self> {
        let options = options.into();
        if options.offline && !options.address.as_ref().is_some_and(Address::is_folder) {
            return Err(Error::usage(
                "this command needs the registry, so it cannot be `--offline`",
            ));
        }
        Self::configured(options)?.ok_or_else(|| {
            Error::environment("no registry is set").hint(
                "set TOSCAPKG_REGISTRY or pass `--registry`, with a URL or a folder; \
                 `toscapkg serve` starts one on this machine",
            )
        })
    }

    /// A folder needs no network.
    pub fn is_reachable(&self, is_offline: bool) -> bool {
        !is_offline || self.address.is_folder()
    }

    pub fn has_token(&self) -> bool {
        self.token.is_some()
    }

    /// The closure of `profiles`. Unless `may_be_new`, a processor that no bundle names is refused.
    pub fn resolve(
        &self,
        profiles: &[Query],
        bundles: &[Query],
        processor: &Processor,
        may_be_new: bool,
    ) -> Result<Resolution> {
        let pairs: Vec<(&str, String)> =
            (profiles.iter().map(|query| ("profile", query.to_string())))
                .chain(bundles.iter().map(|query| ("bundle", query.to_string())))
                .chain([("processor", processor.to_string())])
                .chain(may_be_new.then(|| ("new_processor", "true".to_owned())))
                .collect();
        let pairs: Vec<(&str, &str)> = pairs.iter().map(|(key, value)| (*key, &**value)).collect();
        self.ask(
            |api| api.get("/api/v1/resolve", &pairs),
            |index| index.resolve(profiles, bundles, processor, may_be_new),
        )
    }

    pub fn versions(&self, name: &PackageName) -> Result<VersionList> {
        self.ask(|api| api.get(&versions_path(name), &[]), |index| index.versions(name))
    }

    pub fn release(&self, id: &ReleaseId) -> Result<ReleaseDetail> {
        self.ask(|api| api.get(&release_path(id), &[]), |index| index.detail(id))
    }

    /// Every name that has a release.
    pub fn names(&self) -> Result<Vec<PackageName>> {
        let in_pages = |api: &Api| {
            let mut names: Vec<PackageName> = Vec::new();
            loop {
                let after = names.last().map(PackageName::key).unwrap_or_default();
                let page: Vec<PackageName> = api.get("/api/v1/profiles", &[("after", &after)])?;
                if page.last().is_none_or(|last| last.key() <= after) {
                    return Ok(names);
                }
                names.extend(page);
            }
        };
        self.ask(in_pages, Index::names)
    }

    /// `kind` is one of [`site::search::kinds`], and `page` is counted from 1.
    pub fn search(&self, query: &str, kind: Option<&str>, page: usize) -> Result<Results> {
        let number = page.to_string();
        let pairs = [("q", query), ("kind", kind.unwrap_or_default()), ("page", &number)];
        self.ask(|api| api.get("/api/v1/search", &pairs), |index| index.search(query, kind, page))
    }

    pub fn which(&self, reference: &str) -> Result<Candidate> {
        let pairs = [("reference", reference)];
        self.ask(|api| api.get("/api/v1/which", &pairs), |index| index.which(reference))
    }

    /// Of a release's documentation. It makes no request, so it comes after one.
    pub fn page_url(&self, id: &ReleaseId) -> String {
        match &*lock(&self.kind) {
            Kind::Static(index) => index.page_url(id),
            _ => format!("{}/profiles/{}", self.address, id.url_path()),
        }
    }

    /// The part of its name's family that decides whether `id` may be published, and all the versions.
    pub fn neighbours(&self, id: &ReleaseId) -> Result<(Family, Vec<VersionEntry>)> {
        let (name, versions) = match self.versions(&id.name) {
            Err(error) if error.is_missing() => (id.name.clone(), Vec::new()),
            list => list.map(|list| (list.name, list.versions))?,
        };
        let all = || versions.iter().map(|entry| &entry.version);
        let same = all().find(|version| version.key() == id.version.key()).unwrap_or(&id.version);
        let mut family = Family::default();
        for version in all().max().into_iter().chain([same]).collect::<BTreeSet<_>>() {
            match self.release(&ReleaseId { name: name.clone(), version: version.clone() }) {
                Ok(detail) => family.insert(&name.key(), &Arc::new(detail.release)),
                Err(error) if error.is_removed() => family.removed.push(version.clone()),
                Err(error) if error.is_missing() => {}
                Err(error) => return Err(error),
            }
        }
        Ok((family, versions))
    }

    /// The key with that fingerprint, then the key that vouched for it, and so on.
    pub fn key_chain(&self, fingerprint: &str) -> Result<Vec<Key>> {
        let pairs = [("fingerprint", fingerprint)];
        self.ask(|api| api.get(KEY_CHAIN, &pairs), |index| index.key_chain(fingerprint))
    }

    pub fn download(&self, id: &ReleaseId, limits: &Limits) -> Result<Bytes> {
        let call = Call::download(id, limits.archive_bytes);
        self.ask(|api| api.request(&call), |index| index.download(id, limits))
    }

    /// For what only a server has, such as accounts.
    pub fn get<T: DeserializeOwned>(&self, path: &str, query: &[(&str, &str)]) -> Result<T> {
        self.ask_server(|api| api.get(path, query))
    }

    pub fn send<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        body: &impl Serialize,
    ) -> Result<T> {
        self.ask_server(|api| api.json(&Call::json(method, path, body)))
    }

    /// Whether it has shown itself to be a server or a static registry.
    pub(super) fn is_known(&self) -> bool {
        !matches!(*lock(&self.kind), Kind::Unknown)
    }

    /// If it has shown itself to be a static registry.
    pub(super) fn index(&self) -> Option<Arc<Index>> {
        match &*lock(&self.kind) {
            Kind::Static(index) => Some(index.clone()),
            _ => None,
        }
    }

    pub(super) fn ask_server<T>(&self, of_server: impl FnOnce(&Api) -> Answer<T>) -> Result<T> {
        let address = &self.address;
        self.ask(of_server, |_| {
            Err(Error::usage(format!("{address} is a static registry, and this needs a server"))
                .hint("it has no accounts, so just set TOSCAPKG_REGISTRY to read it; `publish`, `yank` and `deprecate` change its folder, with `--to DIR`"))
        })
    }

    fn ask<T>(
        &self,
        of_server: impl FnOnce(&Api) -> Answer<T>,
        of_index: impl Fn(&Index) -> Result<T>,
    ) -> Result<T> {
        let index = match self.kind()? {
            Kind::Static(index) => index,
            kind => {
                match of_server(&Api { address: &self.address, token: self.token.as_deref() }) {
                    Ok(answer) => {
                        *lock(&self.kind) = Kind::Server;
                        return Ok(answer);
                    }
                    Err(NoAnswer::NotAServer(error)) if matches!(kind, Kind::Unknown) => {
                        self.open(Freshness::Checked)?.ok_or(error)?
                    }
                    Err(NoAnswer::NotAServer(error) | NoAnswer::Failed(error)) => {
                        return Err(error);
                    }
                }
            }
        };
        match of_index(&index) {
            // The index may have been an old copy, whose parts are gone.
            Err(error) if host::is_stale(&error) => match self.open(Freshness::Forced) {
                Ok(Some(newer)) if newer.root.serial > index.root.serial => of_index(&newer),
                _ => Err(error),
            },
            answer => answer,
        }
    }

    /// A folder is static, and so is a URL that had a signed index before.
    fn kind(&self) -> Result<Kind> {
        let known = lock(&self.kind).clone();
        if !matches!(known, Kind::Unknown)
            || !self.address.is_folder() && Home::locate()?.seen_index(&self.address)?.is_none()
        {
            return Ok(known);
        }
        let index = self.open(Freshness::Checked)?;
        index.map(Kind::Static).ok_or_else(|| folder::no_registry(&self.address))
    }

    fn open(&self, freshness: Freshness) -> Result<Option<Arc<Index>>> {
        let mut index = Index::open(&self.address, &Home::locate()?, freshness)?;
        if let (None, Some(path)) = (&index, self.address.folder()) {
            index = folder::open_older(path)?;
        }
        Ok(index.map(Arc::new).inspect(|index| *lock(&self.kind) = Kind::Static(index.clone())))
    }
}
