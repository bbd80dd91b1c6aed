//! Requests to one registry. Its token goes nowhere else: every URL is built here, and no redirect
//! is followed.

use std::collections::BTreeSet;
use std::sync::Arc;

use bytes::Bytes;
use package::api::{ErrorReply, Key, ReleaseDetail, Resolution, VersionEntry, VersionList};
use package::family::Family;
use package::{Limits, PackageName, Processor, Query, ReleaseId};
use reqwest::Method;
use reqwest::header::{self, HeaderValue};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Address;
use crate::http::{NoReply, Reply, Request};
use crate::{Cause, Error, Home, RegistryOptions, Result, Status};

const LARGEST_JSON: u64 = 256 << 20;

pub fn versions_path(name: &PackageName) -> String {
    format!("/api/v1/profiles/{}", tosca::path::url_encode(name))
}

pub fn release_path(id: &ReleaseId) -> String {
    format!("/api/v1/profiles/{}", id.url_path())
}

fn archive_path(id: &ReleaseId) -> String {
    format!("/packages/{}.csar", id.url_path())
}

#[derive(Clone)]
pub struct Client {
    pub address: Address,
    token: Option<String>,
}

impl Client {
    pub fn new(address: Address, token: Option<String>) -> Self {
        let token = token.map(|token| token.trim().to_owned()).filter(|token| !token.is_empty());
        Self { address, token }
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
        if options.offline {
            return Err(Error::usage(
                "this command needs the registry, so it cannot be `--offline`",
            ));
        }
        Self::configured(options)?.ok_or_else(|| {
            Error::environment("no registry is set").hint(
                "set TOSCAPKG_REGISTRY or pass `--registry URL`; \
                 `toscapkg serve` starts one on this machine",
            )
        })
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
        self.get("/api/v1/resolve", &pairs)
    }

    pub fn versions(&self, name: &PackageName) -> Result<VersionList> {
        self.get(&versions_path(name), &[])
    }

    pub fn release(&self, id: &ReleaseId) -> Result<ReleaseDetail> {
        self.get(&release_path(id), &[])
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
        self.get("/api/v1/keys/chain", &[("fingerprint", fingerprint)])
    }

    pub fn download(&self, id: &ReleaseId, limits: &Limits) -> Result<Bytes> {
        self.request(Method::GET, &archive_path(id), &[], Bytes::new(), limits.archive_bytes)
    }

    pub fn upload<T: DeserializeOwned>(
        &self,
        id: &ReleaseId,
        query: &[(&str, &str)],
        csar: Bytes,
    ) -> Result<T> {
        self.parse(&self.request(Method::PUT, &archive_path(id), query, csar, LARGEST_JSON)?)
    }

    pub fn get<T: DeserializeOwned>(&self, path: &str, query: &[(&str, &str)]) -> Result<T> {
        self.parse(&self.request(Method::GET, path, query, Bytes::new(), LARGEST_JSON)?)
    }

    pub fn send<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        body: &impl Serialize,
    ) -> Result<T> {
        let body = serde_json::to_vec(body).unwrap_or_default().into();
        self.parse(&self.request(method, path, &[], body, LARGEST_JSON)?)
    }

    fn parse<T: DeserializeOwned>(&self, body: &[u8]) -> Result<T> {
        serde_json::from_slice(body).map_err(|error| self.not_a_registry(&error.to_string()))
    }

    fn not_a_registry(&self, reason: &str) -> Error {
        let message = format!("{} did not answer as a toscapkg registry: {reason}", self.address);
        Error::environment(message).hint("check the registry's URL")
    }

    fn request(
        &self,
        method: Method,
        path: &str,
        query: &[(&str, &str)],
        body: Bytes,
        largest: u64,
    ) -> Result<Bytes> {
        let mut url = self.address.url().clone();
        url.set_path(&format!("{}{path}", url.path().trim_end_matches('/')));
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        let media_type = if method == Method::PUT { "application/zip" } else { "application/json" };
        let mut request = Request { method, body, ..Request::get(url, largest) };
        request.headers.insert(header::ACCEPT, HeaderValue::from_static("application/json"));
        if !request.body.is_empty() {
            request.headers.insert(header::CONTENT_TYPE, HeaderValue::from_static(media_type));
        }
        if let Some(token) = &self.token {
            let value = HeaderValue::try_from(format!("Bearer {token}"))
                .map_err(|_| Error::usage("the token has characters that no token has"))?;
            request.headers.insert(header::AUTHORIZATION, value);
        }
        let address = &self.address;
        match request.send() {
            Ok(reply) if reply.status.is_success() => Ok(reply.body),
            Ok(reply) => Err(self.refusal(&reply)),
            Err(NoReply::TooLarge) => {
                Err(Error::input(format!("{address} sent more than the limit of {largest} bytes")))
            }
            Err(no_reply) => Err(no_reply.explain(
                &format!("the registry at {address}"),
                "check that it runs, and that TOSCAPKG_REGISTRY or `--registry` is right",
            )),
        }
    }

    fn refusal(&self, reply: &Reply) -> Error {
        let Ok(error) = serde_json::from_slice::<ErrorReply>(&reply.body) else {
            return self.foreign_refusal(reply);
        };
        let ErrorReply { code, message, hint, details, diagnostics: records } = error;
        let status =
            if reply.status.is_server_error() { Status::Environment } else { Status::Faults };
        Cause { status, message, hint, details, code: Some(code), records, ..Cause::default() }
            .into()
    }

    /// A refusal that is not in the registry's form comes from a proxy, or from another kind of server.
    fn foreign_refusal(&self, reply: &Reply) -> Error {
        let (address, status) = (&self.address, reply.status);
        let of_proxy = |kind, says: &str| {
            Error::new(kind, format!("a proxy in front of {address} {says}: HTTP {status}"))
        };
        match status.as_u16() {
            413 => of_proxy(Status::Faults, "refused the upload as too large")
                .hint("ask its operator to raise its limit on a request's body"),
            429 => of_proxy(Status::Environment, "is limiting the rate of requests")
                .hint("try again shortly"),
            407 => of_proxy(Status::Environment, "wants credentials")
                .hint("put them in the proxy's URL, as in `http://USER:PASSWORD@HOST:PORT`"),
            401 | 403 => of_proxy(Status::Environment, "refused the request")
                .hint("check the registry's URL, and what the proxy allows"),
            408 | 500.. => Error::environment(format!("{address} is not available: HTTP {status}"))
                .hint("try again shortly, or tell its operator"),
            300..=399 => self
                .not_a_registry(&format!("HTTP {status}"))
                .hint("it redirects, and toscapkg follows no redirect: use the final URL"),
            _ => self.not_a_registry(&format!("HTTP {status}")),
        }
    }
}
