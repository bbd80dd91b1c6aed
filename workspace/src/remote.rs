//! Files that are imported by URL: from a `--map` folder, or else from the network.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use package::{Digest, Limits};
use reqwest::header;
use tosca::bind::{Bindings, Locations};
use tosca::model::ImportTarget;
use tosca::program::{Located, NoImports};
use tosca::{FileError, FileId, Files, Listed, Origin, Program, Unavailable, Unit, path};
use url::Url;

use crate::http::{NoReply, Request};
use crate::sources::package_path;
use crate::{Error, Options, Result, lock};

const USE_MAP: &str = "pass `--map URL_PREFIX=DIR` to read it from a folder";
const MOST_REDIRECTS: usize = 10;

pub struct Remotes {
    fetcher: Arc<Fetcher>,
    /// By the host's root URL.
    hosts: Mutex<HashMap<Url, Host>>,
    located: Mutex<HashMap<Url, (Arc<Unit>, String)>>,
}

#[derive(Clone)]
struct Host {
    unit: Arc<Unit>,
    files: Arc<HostFiles>,
}

impl Remotes {
    pub fn new(options: &Options, limits: Limits) -> Self {
        let (map, offline) = (options.map.clone(), options.offline);
        let fetcher = Arc::new(Fetcher { map, offline, limits, fetched: Mutex::default() });
        Self { fetcher, hosts: Mutex::default(), located: Mutex::default() }
    }

    pub fn is_mapped(&self, url: &Url) -> bool {
        self.fetcher.mapped(url).is_some()
    }

    pub fn adopt(&self, other: &Self) {
        let known = lock(&other.located).clone();
        lock(&self.located).extend(known);
    }

    /// `own` is the package being loaded, with its folder: a URL that leads back into it is its own
    /// file.
    pub fn locate(&self, url: &Url, own: Option<(&Arc<Unit>, &Path)>) -> Result<Located> {
        let mapped = self.fetcher.mapped(url);
        let on_disk =
            mapped.clone().or_else(|| url.to_file_path().ok().filter(|_| url.scheme() == "file"));
        if let Some(((unit, folder), file)) =
            own.zip(on_disk.and_then(|file| std::fs::canonicalize(file).ok()))
            && let Some(path) = package_path(folder, &file)
            && (mapped.is_none() || !path::leaves_package(&path))
        {
            return Ok(Ok((unit.clone(), path)));
        }
        if let Some(known) = lock(&self.located).get(url) {
            return Ok(Ok(known.clone()));
        }
        let refusal = if mapped.is_none() && !matches!(url.scheme(), "http" | "https") {
            format!("cannot import `{url}`")
        } else if mapped.is_none() && self.fetcher.offline {
            format!("`{url}` is not fetched with `--offline`")
        } else {
            return self.download(url);
        };
        Ok(Err(Unavailable::new(refusal, USE_MAP)))
    }

    /// Fetches the file and its artifacts now, so that an outage is never taken for a missing file.
    fn download(&self, url: &Url) -> Result<Located> {
        let Some((mut host, mut path)) = self.place(url) else {
            return Ok(Err(Unavailable::new(format!("`{url}` names no file"), USE_MAP)));
        };
        if let Ok(file) = self.fetcher.fetch(&host.files.url(&path))? {
            let (imports, artifacts) = self.references(&host, &path);
            let references = imports.iter().chain(&artifacts);
            // A final URL may be signed or temporary, so it names the file only where that matters.
            if self.lead_elsewhere(references, &host.files.url(&path), &file.url)? {
                (host, path) = self.place(&file.url).unwrap_or((host, path));
            }
            for artifact in &artifacts {
                host.files.prefetch(&path, artifact)?;
            }
        }
        lock(&self.located).insert(url.clone(), (host.unit.clone(), path.clone()));
        Ok(Ok((host.unit, path)))
    }

    /// The host's unit and the path in it that stand for `url`.
    fn place(&self, url: &Url) -> Option<(Host, String)> {
        let (root, path) = (url.join("/").ok()?, file_path(url)?);
        let new_host = || {
            let (fetcher, urls) = (self.fetcher.clone(), Mutex::default());
            let files = Arc::new(HostFiles { root: root.clone(), fetcher, urls });
            let label = format!("{}/", root.origin().ascii_serialization());
            let unit = Unit::new(Origin::Remote(root.clone()), label, "", files.clone());
            Host { unit: Arc::new(unit), files }
        };
        let host = lock(&self.hosts).entry(root.clone()).or_insert_with(new_host).clone();
        if url.query().is_some() {
            lock(&host.files.urls).insert(path.clone(), url.clone());
        }
        Some((host, path))
    }

    /// The relative imports of a file, and its relative artifacts.
    fn references(&self, host: &Host, path: &str) -> (Vec<String>, Vec<String>) {
        let options = package::build::load_options(None, &self.fetcher.limits);
        // The copy below shares this parse.
        host.unit.document(path, &options.limits).ok();
        let unit = Arc::new(host.unit.with_entry(path.to_owned()));
        let alone = Program::load(&unit, &[], &NoImports, &options);
        let imports = alone.document(alone.root()).imports.iter().filter(|import| {
            matches!(import.target, ImportTarget::File { repository: None, .. })
                && path::scheme(import.location()).is_none()
        });
        let imports = imports.map(|import| import.location().to_string()).collect();
        (imports, local_artifacts(&alone).into_iter().map(|(_, location)| location).collect())
    }

    /// Whether any reference means another file from the URL that a redirect ended at.
    fn lead_elsewhere<'r>(
        &self,
        references: impl Iterator<Item = &'r String>,
        asked: &Url,
        ended: &Url,
    ) -> Result<bool> {
        let end = |url: &Url| self.fetcher.fetch(url).map(|file| file.ok().map(|file| file.url));
        for reference in references {
            if let (Ok(from_asked), Ok(from_ended)) = (asked.join(reference), ended.join(reference))
                && from_asked != from_ended
                && let Some(meant) = end(&from_ended)?
                && end(&from_asked)? != Some(meant)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// The artifact locations that the root unit's files give as paths, each with its file.
pub fn local_artifacts(program: &Program) -> Vec<(FileId, String)> {
    let (locations, mut found) = (Locations::new(program, &Bindings::of(program)), Vec::new());
    for file in program.files_of(program.root_unit()) {
        let local = locations.in_file(file).into_iter().filter(|location| location.is_local());
        found.extend(local.map(|location| (file, location.name.to_string())));
    }
    found
}

/// A URL's path as a package path. `%2F` stays as it is, since it does not divide folders.
fn file_path(url: &Url) -> Option<String> {
    let mut written = url.path().to_owned();
    if url.query().is_none() {
        written = written.replace("%2F", "%252F").replace("%2f", "%252F");
    }
    let path = path::join("", &path::url_decode(&written));
    if path.is_empty() || path::leaves_package(&path) {
        return None;
    }
    // The query may be all that tells two files apart, and may hold a token.
    Some(url.query().map_or(path.clone(), |query| {
        path::join(&path, &format!("{}-{}", &Digest::of(query).hex()[..8], path::file_name(&path)))
    }))
}

#[derive(Clone)]
struct Fetched {
    /// Where the redirects ended.
    url: Url,
    bytes: Bytes,
}

struct Fetcher {
    map: Vec<(String, PathBuf)>,
    offline: bool,
    limits: Limits,
    fetched: Mutex<HashMap<Url, Result<Fetched, FileError>>>,
}

impl Fetcher {
    fn mapped(&self, url: &Url) -> Option<PathBuf> {
        let address = &url[..url::Position::AfterPath];
        let matching = self
            .map
            .iter()
            .filter_map(|(prefix, folder)| Some((address.strip_prefix(prefix)?, folder)));
        let (rest, folder) = matching.min_by_key(|(rest, _)| rest.len())?;
        let rest = path::join("", &path::url_decode(rest));
        (!path::leaves_package(&rest))
            .then(|| if rest.is_empty() { folder.clone() } else { folder.join(rest) })
    }

    /// The outer error is an outage. The inner one is the host's own answer.
    fn fetch(&self, url: &Url) -> Result<Result<Fetched, FileError>> {
        if let Some(known) = lock(&self.fetched).get(url) {
            return Ok(known.clone());
        }
        let result = match self.mapped(url) {
            Some(file) => std::fs::read(&file)
                .map(|bytes| Fetched { url: url.clone(), bytes: bytes.into() })
                .map_err(|error| FileError::Unreadable(format!("`{}`: {error}", file.display()))),
            None if self.offline => Err(FileError::Missing),
            None => self.request(url.clone())?,
        };
        Ok(lock(&self.fetched).entry(url.clone()).or_insert(result).clone())
    }

    fn request(&self, mut url: Url) -> Result<Result<Fetched, FileError>> {
        let refused = |reason: String| Ok(Err(FileError::Unreadable(reason)));
        let largest = self.limits.archive_bytes;
        for _ in 0..=MOST_REDIRECTS {
            let host = url.origin().ascii_serialization();
            let reply = match Request::get(url.clone(), largest).send() {
                Ok(reply) => reply,
                Err(NoReply::TooLarge) => {
                    return refused(format!("it is larger than the limit of {largest} bytes"));
                }
                Err(no_reply) => return Err(no_reply.explain(&host, USE_MAP)),
            };
            let status = reply.status;
            if status.is_success() {
                return Ok(Ok(Fetched { url, bytes: reply.body }));
            }
            if status.is_server_error() || status == 407 || reply.is_passing_fault() {
                return Err(Error::environment(format!("cannot reach {host}: HTTP {status}"))
                    .hint(format!("try again shortly, or {USE_MAP}")));
            }
            let next = reply.header(header::LOCATION).filter(|_| status.is_redirection());
            match next.and_then(|next| url.join(next).ok()) {
                Some(next) if matches!(next.scheme(), "http" | "https") => url = next,
                Some(_) => return refused("it redirects to a URL that is not HTTP".to_owned()),
                None => return refused(format!("HTTP {status}")),
            }
        }
        refused(format!("it redirects more than {MOST_REDIRECTS} times"))
    }
}

struct HostFiles {
    root: Url,
    fetcher: Arc<Fetcher>,
    /// The URLs that have a query, by their path.
    urls: Mutex<HashMap<String, Url>>,
}

impl HostFiles {
    fn url(&self, path: &str) -> Url {
        lock(&self.urls).get(path).cloned().unwrap_or_else(|| {
            let mut url = self.root.clone();
            url.set_path(&path.replace('%', "%25").replace("%252F", "%2F"));
            url
        })
    }

    /// An artifact lies beside the file that names it, or else under the root.
    fn prefetch(&self, from: &str, location: &str) -> Result {
        for path in [path::join(from, location), path::join("", location)] {
            if !path::leaves_package(&path) && self.fetcher.fetch(&self.url(&path))?.is_ok() {
                break;
            }
        }
        Ok(())
    }
}

impl Files for HostFiles {
    fn read(&self, path: &str) -> Result<Bytes, FileError> {
        let fetched = self.fetcher.fetch(&self.url(path));
        Ok(fetched.map_err(|outage| FileError::Unreadable(outage.message.clone()))??.bytes)
    }

    fn locate(&self, path: &str) -> Option<String> {
        (!path.is_empty() && !path::leaves_package(path) && self.read(path).is_ok())
            .then(|| path.to_owned())
    }

    fn list(&self, path: &str) -> Result<Vec<Listed>, FileError> {
        // HTTP has no run bit, so a script's first line stands in for it.
        Ok(vec![Listed { path: path.to_owned(), executable: self.read(path)?.starts_with(b"#!") }])
    }
}
