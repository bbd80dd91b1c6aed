//! Where the links and images of a release's Markdown lead.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use package::ReleaseId;
use rustc_hash::{FxHashMap, FxHashSet};
use tosca::{Unit, path};

use super::{ID_PREFIX, Parsed, front_matter};
use crate::{Links, View, assets};

/// Of the SVG images that a static site's page holds.
const MOST_INLINED: usize = 2 << 20;
/// Of the other Markdown files that are read to find a fragment in.
const MOST_READ: usize = 256 << 10;

/// A file of a release, from which relative links and images start.
pub struct Base {
    links: Links,
    release: ReleaseId,
    unit: Arc<Unit>,
    path: String,
    /// The paths of the release's files.
    files: BTreeSet<String>,
    /// The releases that a path out of the package may mean.
    relatives: Vec<ReleaseId>,
    inlined: AtomicUsize,
    /// The ids of each Markdown file that has been read, and the bytes that took.
    targets: Mutex<(FxHashMap<String, FxHashSet<String>>, usize)>,
}

pub(super) fn is_elsewhere(url: &str) -> bool {
    url.starts_with("//") || url.starts_with("mailto:") || path::scheme(url).is_some()
}

fn is_data(url: &str) -> bool {
    url.trim_start().get(..5).is_some_and(|start| start.eq_ignore_ascii_case("data:"))
}

/// Of a fragment in lower case, such as `l4` or `l4-l9`.
fn first_line(fragment: &str) -> Option<usize> {
    fragment.strip_prefix('l')?.split('-').next()?.parse().ok()
}

impl Base {
    pub fn new(links: Links, release: ReleaseId, unit: Arc<Unit>, path: &str) -> Self {
        let (files, relatives, inlined, targets) = Default::default();
        Self { links, release, unit, path: path.to_owned(), files, relatives, inlined, targets }
    }

    pub fn among(self, files: BTreeSet<String>, relatives: Vec<ReleaseId>) -> Self {
        Self { files, relatives, ..self }
    }

    pub fn is_markdown(file: &str) -> bool {
        matches!(path::extension(file).as_str(), "md" | "markdown")
    }

    /// The package path that a relative `url` names. It starts with `..` if it leads out of the package.
    fn path_of(&self, url: &str) -> String {
        path::join(&self.path, &path::url_decode(url.split(['#', '?']).next().unwrap_or_default()))
    }

    /// `None` where the link would lead nowhere. `ids` are those of this file.
    pub(super) fn link(&self, url: &str, ids: &FxHashSet<String>) -> Option<String> {
        let fragment = url.split_once('#').map(|(_, id)| path::url_decode(id).to_lowercase());
        // GitHub has this before each id, and finds it with or without.
        let fragment = fragment.map(|id| id.trim_start_matches("user-content-").to_owned());
        let anchor = |id: &str| format!("#{ID_PREFIX}{}", path::url_encode_segment(id));
        if url.starts_with('#') {
            return fragment.filter(|id| ids.contains(id)).map(|id| anchor(&id));
        }
        if is_data(url) || is_elsewhere(url) {
            return (!is_data(url)).then(|| url.to_owned());
        }
        let target = self.path_of(url);
        let target = target.trim_end_matches('/');
        if path::leaves_package(target) {
            return self.sibling(target);
        }
        let folder = if target.is_empty() { String::new() } else { format!("{target}/") };
        let mut below =
            self.files.range(folder.clone()..).take_while(|file| file.starts_with(&folder));
        let readme =
            || below.clone().find(|file| file[folder.len()..].eq_ignore_ascii_case("README.md"));
        match self.files.get(target).or_else(readme) {
            Some(file) => {
                let line = fragment.as_deref().and_then(first_line).map(|line| format!("#L{line}"));
                let anchor =
                    fragment.filter(|id| self.has_id(file, id)).map(|id| anchor(&id)).or(line);
                Some(
                    self.links.page(&self.release, View::Source(file.clone()))
                        + &anchor.unwrap_or_default(),
                )
            }
            None => below.next().map(|_| self.links.page(&self.release, View::Files)),
        }
    }

    fn has_id(&self, file: &str, id: &str) -> bool {
        let (known, read) = &mut *self.targets.lock().unwrap_or_else(PoisonError::into_inner);
        let ids = known.entry(file.to_owned()).or_insert_with(|| {
            let size = self.unit.files.size(file).unwrap_or_default() as usize;
            let fits = Self::is_markdown(file) && *read + size <= MOST_READ;
            let bytes = fits.then(|| self.unit.files.read(file).ok()).flatten().unwrap_or_default();
            *read += bytes.len();
            Parsed::new(front_matter(&tosca::yaml::decode(&bytes).0).1).ids
        });
        ids.contains(id)
    }

    /// In a tree of profiles, folders are named as the labels of their names are.
    fn sibling(&self, target: &str) -> Option<String> {
        let is_front = |name: &str| {
            ["README.md", "profile.yaml"].iter().any(|own| own.eq_ignore_ascii_case(name))
        };
        let is_version = |name: &str| {
            name.trim_start_matches('v').starts_with(|letter: char| letter.is_ascii_digit())
        };
        let labels =
            target.split('/').filter(|name| *name != ".." && !is_front(name) && !is_version(name));
        let wanted = Vec::from_iter(labels).join(".").to_lowercase();
        let is_meant =
            |id: &&ReleaseId| format!(".{}", id.name.key()).ends_with(&format!(".{wanted}"));
        let shared = |id: &&ReleaseId| {
            id.name
                .split('.')
                .zip(self.release.name.split('.'))
                .take_while(|(one, other)| one == other)
                .count()
        };
        let name = path::file_name(target);
        match self.relatives.iter().filter(is_meant).max_by_key(shared) {
            Some(id) => Some(self.links.overview(id)),
            None => (!wanted.is_empty()
                && (is_front(name) || is_version(name) || !name.contains('.')))
            .then(|| format!("{}?q={}", self.links.search(), path::url_encode_segment(&wanted))),
        }
    }

    fn image_file(&self, url: &str) -> Option<&String> {
        let file = self.files.get(&self.path_of(url)).filter(|_| !is_elsewhere(url));
        file.filter(|file| assets::image_type(file).is_some())
    }

    /// Whether an image at `url` would load. Nothing loads from another host.
    pub(super) fn can_show(&self, url: &str) -> bool {
        url.starts_with("data:image/") || self.image_file(url).is_some_and(|file| self.fits(file))
    }

    /// The address from which the image at `url` loads.
    pub(super) fn source(&self, url: &str) -> Option<String> {
        if url.starts_with("data:image/") {
            Some(url.to_owned())
        } else {
            self.image(self.image_file(url)?)
        }
    }

    fn fits(&self, file: &str) -> bool {
        let size = self.unit.files.size(file).unwrap_or_default() as usize;
        !self.is_inlined(file) || self.inlined.load(Ordering::Relaxed) + size <= MOST_INLINED
    }

    /// A static site sends no headers, so an SVG file in it would run its scripts when opened.
    fn is_inlined(&self, file: &str) -> bool {
        assets::image_type(file) == Some(assets::SVG) && !self.links.is_registry()
    }

    /// The address of a packaged file, if it is an image.
    pub fn image(&self, file: &str) -> Option<String> {
        assets::image_type(file).filter(|_| self.fits(file))?;
        if !self.is_inlined(file) {
            return Some(self.links.raw(&self.release, file));
        }
        let bytes = self.unit.files.read(file).ok().filter(|bytes| bytes.len() <= MOST_INLINED)?;
        self.inlined.fetch_add(bytes.len(), Ordering::Relaxed);
        Some(assets::svg_url(&String::from_utf8_lossy(&bytes)))
    }
}
