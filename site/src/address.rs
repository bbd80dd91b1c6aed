//! Where each page lives, on a registry and on disk.

use std::fmt::Write;
use std::sync::Arc;

use package::{ReleaseId, Version};
use tosca::path::{url_decode, url_encode, url_encode_segment};
use tosca::{Kind, portable};

use crate::room::abridged;

/// What a page of a release shows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum View {
    Overview,
    Section(Kind),
    /// By its [slug](crate::Index::slug).
    Definition(Kind, String),
    Relationships,
    Portability,
    Files,
    Source(String),
    Versions,
    Dependents,
    /// Since this other version.
    Changes(Version),
}

impl View {
    pub(crate) fn most_pages(&self) -> usize {
        let is_single = matches!(self, Self::Overview | Self::Definition(..) | Self::Relationships);
        if is_single { 1 } else { usize::MAX }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Page {
    pub view: View,
    /// Counted from 1. Long views take several pages.
    pub number: usize,
}

impl From<View> for Page {
    fn from(view: View) -> Self {
        Self { view, number: 1 }
    }
}

impl Page {
    /// Reads what follows `/profiles/NAME/VERSION/` in a URL, still percent-encoded.
    pub fn parse(path: &str) -> Option<Self> {
        let (head, rest) = path.split_once('/').unwrap_or((path, ""));
        let (word, number) = match head.split_once('-') {
            Some((word, number)) => (word, number.parse().ok().filter(|number| *number > 1)?),
            None => (head, 1),
        };
        let view = match (word, url_decode(rest).as_str()) {
            ("", "") => View::Overview,
            ("relationships", "") => View::Relationships,
            ("portability", "") => View::Portability,
            ("files", "") => View::Files,
            ("versions", "") => View::Versions,
            ("dependents", "") => View::Dependents,
            ("source", path) => View::Source(path.to_owned()),
            ("changes", version) => View::Changes(version.parse().ok()?),
            (section, "") => View::Section(Kind::of_section(section)?),
            (section, slug) => View::Definition(Kind::of_section(section)?, slug.to_owned()),
        };
        (number <= view.most_pages()).then_some(Self { view, number })
    }

    /// The reverse of [`parse`](Self::parse).
    pub fn path(&self) -> String {
        let (word, rest) = match &self.view {
            View::Overview => ("", None),
            View::Section(kind) => (kind.section(), None),
            View::Definition(kind, slug) => (kind.section(), Some(url_encode_segment(slug))),
            View::Relationships => ("relationships", None),
            View::Portability => ("portability", None),
            View::Files => ("files", None),
            View::Source(path) => ("source", Some(url_encode(path))),
            View::Versions => ("versions", None),
            View::Dependents => ("dependents", None),
            View::Changes(version) => ("changes", Some(url_encode_segment(version))),
        };
        let mut path = word.to_owned();
        if self.number > 1 {
            write!(path, "-{}", self.number).ok();
        }
        path.extend(rest.iter().flat_map(|rest| ["/", rest]));
        path
    }

    /// The page's file in a static site.
    pub fn file(&self, release: &ReleaseId) -> String {
        Links::on_disk().file_of(release, self.clone())
    }
}

/// What holds the pages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Host {
    Server,
    /// A static registry: files, with the archives beside them.
    Folder,
    /// Files, with nothing beside them.
    Doc,
}

/// How one page refers to the others.
#[derive(Clone, Debug)]
pub struct Links {
    host: Host,
    /// What leads to the site's root: `/registry/`, or `../../`.
    root: Arc<str>,
    /// Without a final slash.
    public_url: Option<Arc<str>>,
    /// Of a private registry: its URL with no token in it.
    private_url: Option<Arc<str>>,
}

impl Links {
    /// For the registry at `public_url`, whose path is the sub-path of every link.
    pub fn registry(public_url: &str) -> Self {
        let public_url = public_url.trim_end_matches('/');
        let sub_path = public_url.splitn(4, '/').nth(3);
        let root = sub_path.map_or_else(|| "/".to_owned(), |path| format!("/{path}/"));
        Self {
            host: Host::Server,
            root: root.into(),
            public_url: Some(public_url.into()),
            private_url: None,
        }
    }

    /// The same, of a registry that only a token reads. `url` is its own, which holds no token.
    pub fn private(self, url: &str) -> Self {
        Self { private_url: Some(url.into()), ..self }
    }

    /// The same, with each link a full URL.
    pub fn absolute(public_url: &str) -> Self {
        Self { root: format!("{public_url}/").into(), ..Self::registry(public_url) }
    }

    /// For the static registry at `url`, with each link a full URL.
    pub fn absolute_hosted(url: &str) -> Self {
        Self { host: Host::Folder, ..Self::absolute(url) }
    }

    /// For a page at the root of a site that `doc` writes.
    pub(crate) fn on_disk() -> Self {
        Self { host: Host::Doc, root: "".into(), public_url: None, private_url: None }
    }

    /// For a page at the root of a static registry. One with no public URL has no imports to offer.
    pub(crate) fn hosted(public_url: Option<&str>) -> Self {
        let public_url = public_url.map(|url| url.trim_end_matches('/').into());
        Self { host: Host::Folder, root: "".into(), public_url, private_url: None }
    }

    /// The same site, seen from the page that is written to `file`.
    pub(crate) fn seen_from(&self, file: &str) -> Self {
        Self { root: "../".repeat(file.matches('/').count()).into(), ..self.clone() }
    }

    /// The file that holds a page. These are the links of the site's root.
    pub(crate) fn file_of(&self, release: &ReleaseId, page: impl Into<Page>) -> String {
        url_decode(&self.page(release, page))
    }

    /// What a command is given. A token goes to `login`, and never in this.
    pub(crate) fn public_url(&self) -> Option<&str> {
        self.private_url.as_deref().or(self.public_url.as_deref())
    }

    pub(crate) fn is_private(&self) -> bool {
        self.private_url.is_some()
    }

    /// What a compiler is given. It cannot log in, so a private registry's has the place for a token.
    pub(crate) fn compilers_url(&self) -> Option<String> {
        let token = if self.is_private() { "/t/TOKEN" } else { "" };
        Some(format!("{}{token}", self.public_url()?))
    }

    /// Whether a server answers, and so may be asked for any page.
    pub(crate) fn is_registry(&self) -> bool {
        self.host == Host::Server
    }

    pub(crate) fn is_hosted(&self) -> bool {
        self.host == Host::Folder
    }

    pub(crate) fn has_downloads(&self) -> bool {
        self.host != Host::Doc
    }

    /// `path` is percent-encoded, and relative to the site's root.
    pub fn to(&self, path: &str) -> String {
        format!("{}{path}", self.root)
    }

    pub(crate) fn home(&self) -> String {
        self.to(if self.is_registry() { "" } else { "index.html" })
    }

    pub(crate) fn search(&self) -> String {
        self.to(if self.is_registry() { "search" } else { "search.html" })
    }

    pub(crate) fn asset(&self, name: &str) -> String {
        let edition = if self.is_registry() { crate::assets::EDITION.as_str() } else { "" };
        format!("{}static/{name}{edition}", self.root)
    }

    pub fn page(&self, release: &ReleaseId, page: impl Into<Page>) -> String {
        let page = page.into();
        // Each release of a name would otherwise change a page of every other.
        let is_shared = self.is_hosted() && page.view == View::Versions;
        let release = if is_shared { release.name.to_string() } else { release.url_path() };
        let (root, path) = (&self.root, page.path());
        match (self.is_registry(), path.is_empty()) {
            (true, true) => format!("{root}profiles/{release}"),
            (true, false) => format!("{root}profiles/{release}/{path}"),
            (false, true) => self.file(&format!("profiles/{release}/index"), ".html"),
            (false, false) => self.file(&format!("profiles/{release}/{path}"), ".html"),
        }
    }

    /// The link to a static site's file, under a name that every file system and host can hold.
    fn file(&self, path: &str, ending: &str) -> String {
        const LONGEST_NAME: usize = 200;
        // A page has hundreds of links, and nearly all of them need no change.
        let is_plain = |name: &str| {
            let may_be_device = matches!(name.find('.').unwrap_or(name.len()), 3 | 4);
            name.len() <= LONGEST_NAME
                && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
                && name.starts_with(|first: char| first.is_ascii_alphanumeric())
                && !name.ends_with('.')
                && !(may_be_device && portable::fault(name).is_some())
        };
        if path.split('/').all(is_plain) && !path.to_ascii_lowercase().contains(".html/") {
            return [&*self.root, path, ending].concat();
        }
        let path = url_decode(path);
        let (folders, name) = path.rsplit_once('/').unwrap_or_default();
        let segment = |name: &str| {
            // Jekyll leaves out what starts with one of the first four.
            let escape = if name.starts_with(['_', '.', '#', '~', '-']) { "-" } else { "" };
            format!("{escape}{}", abridged(&portable::path(name), LONGEST_NAME))
        };
        let mut file = String::new();
        for (depth, folder) in folders.split('/').enumerate() {
            // The page of a file `notes` must not take the place of a folder `notes.html`.
            let mark = if depth > 3 && tosca::path::extension(folder) == "html" { "-" } else { "" };
            file += &if depth > 2 { segment(folder) } else { portable::path(folder).into_owned() };
            file.extend([mark, "/"]);
        }
        let (name, ending) = match name.rfind('.').filter(|_| ending.is_empty()) {
            Some(dot) => name.split_at(dot),
            None => (name, ending),
        };
        self.to(&url_encode(&format!("{file}{}{ending}", segment(name))))
    }

    pub fn overview(&self, release: &ReleaseId) -> String {
        self.page(release, View::Overview)
    }

    /// `view` in `release` if it turns out to be there, and else the release's overview.
    pub(crate) fn nearest(&self, release: &ReleaseId, view: &View) -> String {
        if !self.is_registry() || matches!(view, View::Overview | View::Changes(_)) {
            return self.overview(release);
        }
        format!("{}/nearest/{}", self.overview(release), Page::from(view.clone()).path())
    }

    /// A packaged file's own bytes.
    pub fn raw(&self, release: &ReleaseId, path: &str) -> String {
        let path = format!("profiles/{}/raw/{}", release.url_path(), url_encode(path));
        if self.is_registry() { self.to(&path) } else { self.file(&path, "") }
    }
}

/// An element's id, such as `property.port`. It needs no escaping in a URL.
pub(crate) fn anchor(noun: &str, name: &str) -> String {
    let name = abridged(name, 200);
    format!("{noun}.{}", url_encode_segment(&name).replace('~', "~7E").replace('%', "~"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_read_back() {
        let names = ["Web", "a/b", "a:b.c", "größe 100%", "a-2", "?#"];
        let named = names.into_iter().flat_map(|name| {
            [View::Definition(Kind::Data, name.to_owned()), View::Source(name.to_owned())]
        });
        let later = Page { view: View::Section(Kind::Node), number: 3 };
        for page in named.chain([View::Overview]).map(Page::from).chain([later]) {
            assert_eq!(Page::parse(&page.path()), Some(page));
        }
    }
}
