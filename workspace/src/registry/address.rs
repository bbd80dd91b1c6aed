use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use url::Url;

/// Where a registry is: a URL with no query, no user and no final slash, or a folder.
#[derive(Clone, Debug)]
pub struct Address {
    url: Url,
    folder: Option<PathBuf>,
}

impl Address {
    /// The folder need not be there yet.
    pub fn of_folder(path: &Path) -> Result<Self, String> {
        let invalid = || format!("`{}` is not a folder's path", path.display());
        let whole = path.canonicalize().or_else(|_| std::path::absolute(path));
        let whole = whole.map_err(|_| invalid())?;
        Ok(Self { url: Url::from_file_path(&whole).map_err(|()| invalid())?, folder: Some(whole) })
    }

    /// For an address that only a URL can be.
    pub fn of_url(text: &str) -> Result<Self, String> {
        let form = "write a URL such as `https://registry.example.com`, with no user name or query";
        let url = Url::parse(text.trim()).map_err(|_| form)?;
        let is_plain = url.username().is_empty()
            && url.password().is_none()
            && url.query().is_none()
            && url.fragment().is_none();
        if is_plain && matches!(url.scheme(), "http" | "https") {
            Ok(Self { url, folder: None })
        } else {
            Err(form.to_owned())
        }
    }

    /// A folder's is a `file:` URL.
    pub fn url(&self) -> &Url {
        &self.url
    }

    pub fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }

    pub fn is_folder(&self) -> bool {
        self.folder.is_some()
    }

    /// The URL of `path`, which is percent-encoded and has no first slash.
    pub(super) fn join(&self, path: &str) -> Url {
        let mut url = self.url.clone();
        url.set_path(&format!("{}/{path}", self.url.path().trim_end_matches('/')));
        url
    }

    pub fn is_loopback(&self) -> bool {
        crate::http::is_loopback(&self.url)
    }

    /// The same for every spelling of one address. `localhost` and `127.0.0.1` count as one host.
    pub(crate) fn key(&self) -> String {
        self.to_string().replacen("://localhost:", "://127.0.0.1:", 1)
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl FromStr for Address {
    type Err = String;

    /// A folder must be there or be plainly a path, so that a URL without its scheme is not taken for one.
    fn from_str(text: &str) -> Result<Self, String> {
        let as_url = Url::parse(text.trim()).ok().filter(|url| url.scheme() == "file");
        let path = as_url.and_then(|url| url.to_file_path().ok()).unwrap_or_else(|| text.into());
        Self::of_url(text).or_else(|form| {
            match path.is_absolute() || text.starts_with('.') || path.is_dir() {
                true => Self::of_folder(&path),
                false => Err(format!("{form}, or a static registry's folder")),
            }
        })
    }
}

impl fmt::Display for Address {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.folder {
            Some(folder) => folder.display().fmt(out),
            None => out.write_str(self.url.as_str().trim_end_matches('/')),
        }
    }
}
