//! Files that are imported by URL: from a `--map` folder, or else from the network.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use bytes::Bytes;
use tosca::{FileError, Files, Listed, Origin, Unavailable, Unit, path};
use url::Url;

use super::disk;
use crate::registry;

pub struct Remotes {
    shared: Arc<Shared>,
    hosts: RefCell<HashMap<String, HostUnit>>,
}

/// A host's unit, and its files as what they are.
type HostUnit = (Arc<Unit>, Arc<Host>);

struct Shared {
    map: Vec<(String, PathBuf)>,
    offline: bool,
    largest: u64,
    /// The first host that could not be reached, which is no fault of the input.
    outage: Mutex<Option<String>>,
}

struct Host {
    base: Url,
    shared: Arc<Shared>,
    /// The URLs that have a query, by their path.
    queried: Mutex<HashMap<String, Url>>,
    fetched: Mutex<HashMap<String, Result<Bytes, FileError>>>,
}

impl Remotes {
    pub fn new(map: &[(String, PathBuf)], offline: bool, largest: u64) -> Self {
        Self {
            shared: Arc::new(Shared {
                map: map.to_vec(),
                offline,
                largest,
                outage: Mutex::default(),
            }),
            hosts: RefCell::default(),
        }
    }

    pub fn outage(&self) -> Option<String> {
        self.shared.outage.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// `own` is the package being loaded, with its folder: a URL that leads back into it is its own file.
    pub fn locate(
        &self,
        url: &Url,
        own: Option<(&Arc<Unit>, &Path)>,
    ) -> Result<(Arc<Unit>, String), Unavailable> {
        let mapped = self.shared.mapped(url);
        let on_disk =
            mapped.clone().or_else(|| url.to_file_path().ok().filter(|_| url.scheme() == "file"));
        if let Some(((unit, folder), file)) =
            own.zip(on_disk.and_then(|file| std::fs::canonicalize(file).ok()))
            && let Some(path) = disk::package_path(folder, &file)
                .filter(|path| mapped.is_none() || !path::leaves_package(path))
        {
            return Ok((unit.clone(), path));
        }
        let hint = "pass `--map URL_PREFIX=DIR` to read it from a folder";
        if mapped.is_none() && !matches!(url.scheme(), "http" | "https") {
            return Err(Unavailable::new(format!("cannot import `{url}`"), hint));
        }
        if mapped.is_none() && self.shared.offline {
            return Err(Unavailable::new(format!("`{url}` is not fetched with `--offline`"), hint));
        }
        let base = url
            .join("/")
            .map_err(|error| Unavailable::new(format!("cannot import `{url}`: {error}"), hint))?;
        let mut hosts = self.hosts.borrow_mut();
        let (unit, host) = hosts.entry(base.to_string()).or_insert_with(|| {
            let host = Arc::new(Host {
                base: base.clone(),
                shared: self.shared.clone(),
                queried: Mutex::default(),
                fetched: Mutex::default(),
            });
            let label = format!("{}/", base.origin().ascii_serialization());
            (Arc::new(Unit::new(Origin::Remote(base), label, "", host.clone())), host)
        });
        let mut path = path::join("", &path::url_decode(url.path()));
        if path.is_empty() || path::leaves_package(&path) {
            return Err(Unavailable::new(format!("`{url}` names no file"), hint));
        }
        if let Some(query) = url.query() {
            // The query may be all that tells two files apart, and may hold a token.
            let name =
                format!("{}-{}", &package::Digest::of(query).hex()[..8], path::file_name(&path));
            path = path::join(&path, &name);
            host.queried
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .insert(path.clone(), url.clone());
        }
        Ok((unit.clone(), path))
    }
}

impl Shared {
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

    fn fetch(&self, url: &Url) -> Result<Bytes, FileError> {
        if let Some(file) = self.mapped(url) {
            return std::fs::read(&file)
                .map(Bytes::from)
                .map_err(|error| FileError::Unreadable(format!("`{}`: {error}", file.display())));
        }
        if self.offline {
            return Err(FileError::Missing);
        }
        let body = |mut reply: ureq::http::Response<ureq::Body>| {
            reply.body_mut().with_config().limit(self.largest).read_to_vec()
        };
        registry::agent(url)
            .max_redirects(5)
            .build()
            .new_agent()
            .get(url.as_str())
            .call()
            .and_then(body)
            .map(Bytes::from)
            .map_err(|error| {
                if !matches!(
                    error,
                    ureq::Error::StatusCode(400..500) | ureq::Error::BodyExceedsLimit(_)
                ) {
                    let host = url.origin().ascii_serialization();
                    self.outage
                        .lock()
                        .unwrap_or_else(PoisonError::into_inner)
                        .get_or_insert(format!("cannot reach {host}: {error}"));
                }
                FileError::Unreadable(error.to_string())
            })
    }
}

impl Files for Host {
    fn read(&self, path: &str) -> Result<Bytes, FileError> {
        let fetched = || self.fetched.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = fetched().get(path) {
            return known.clone();
        }
        let queried =
            self.queried.lock().unwrap_or_else(PoisonError::into_inner).get(path).cloned();
        let mut plain = self.base.clone();
        plain.set_path(&path.replace('%', "%25"));
        let result = self.shared.fetch(&queried.unwrap_or(plain));
        fetched().entry(path.to_owned()).or_insert(result).clone()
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
