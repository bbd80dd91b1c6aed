//! A release's files, and the text of each.

use std::collections::BTreeSet;

use askama::Template;
use package::Release;
use tosca::path;

use super::Pages;
use crate::frame::counted;
use crate::html::Html;
use crate::text::markdown::{Base, markdown};
use crate::text::source::{self, Highlighted};
use crate::{Page, View, assets, paging};

pub const LINES_PER_PAGE: usize = 10_000;
const FILES_PER_PAGE: usize = 500;
/// Of a file that is no part of the program.
const LARGEST_SHOWN: u64 = 1 << 20;

#[derive(Template)]
#[template(path = "release/files.html")]
struct FilesPage<'a> {
    pages: &'a Pages<'a>,
    files: &'a [&'a String],
    pager: Html,
}

#[derive(Template)]
#[template(path = "release/source.html")]
struct SourcePage<'a> {
    pages: &'a Pages<'a>,
    path: &'a str,
    image: Option<String>,
    formatted: Option<Html>,
    /// The lines of this page, and how many the file has.
    lines: Option<(Html, usize)>,
    pager: Html,
}

pub fn size(bytes: u64) -> String {
    match bytes {
        0..1000 => format!("{bytes} B"),
        1000..1_000_000 => format!("{:.1} kB", bytes as f64 / 1e3),
        _ => format!("{:.1} MB", bytes as f64 / 1e6),
    }
}

/// The bytes of page `number` of a text, if it has such a page, and how many lines the text has.
fn page_of(text: &str, number: usize) -> Option<(std::ops::Range<usize>, usize)> {
    let before = number.checked_sub(1)?.checked_mul(LINES_PER_PAGE)?;
    let mut lines = text.split_inclusive('\n').map(str::len);
    let count = lines.clone().count();
    let start: usize = lines.by_ref().take(before).sum();
    let length: usize = lines.take(LINES_PER_PAGE).sum();
    (number == 1 || length > 0).then_some((start..start + length, count))
}

/// `None` if the file is large, or is not text.
pub fn text_of(release: &Release, path: &str) -> Option<String> {
    let files = &release.unit.files;
    if files.size(path).is_some_and(|size| size > LARGEST_SHOWN) {
        return None;
    }
    let bytes = files.read(path).ok().filter(|bytes| bytes.len() as u64 <= LARGEST_SHOWN)?;
    Some(tosca::yaml::decode(&bytes).0.into_owned()).filter(|text| !text.contains('\0'))
}

impl Pages<'_> {
    pub(super) fn files(&self, page: &Page) -> Option<String> {
        let all: Vec<&String> = self.release.manifest.files.keys().collect();
        let files = paging::slice(&all, FILES_PER_PAGE, page.number)?;
        let pager = self.pager(page, paging::page_count(all.len(), FILES_PER_PAGE));
        Some(self.framed(page, "Files", &FilesPage { pages: self, files, pager }))
    }

    /// Whether the site has the file's own bytes. A static one sends no headers, so it has only
    /// those that a browser will not run as a page of that site.
    pub(super) fn has_raw(&self, path: &str) -> bool {
        const INERT: [&str; 14] = [
            "pdf", "zip", "gz", "tgz", "tar", "jar", "csar", "wasm", "docx", "pptx", "xlsx", "odt",
            "odp", "ods",
        ];
        let is_raster = assets::image_type(path).is_some_and(|own| own != assets::SVG);
        let is_inert = is_raster || INERT.contains(&path::extension(path).as_str());
        (self.links.is_registry() || is_inert) && !self.is_normative()
    }

    fn size_of(&self, path: &str) -> String {
        self.release.unit.files.size(path).map(size).unwrap_or_default()
    }

    pub(super) fn markdown(&self, path: &str, text: &str) -> Html {
        let dependents = self.around.dependents.iter().map(|each| &each.id);
        let others = self.siblings.into_iter().flat_map(|all| all.keys());
        let relatives: BTreeSet<_> = others
            .chain(dependents)
            .filter(|id| !self.index.holds(&id.name))
            .chain(self.index.releases())
            .cloned()
            .collect();
        let files = self.release.manifest.files.keys().cloned().collect();
        markdown(text, self.base(path).among(files, Vec::from_iter(relatives)), self.drawn)
    }

    fn base(&self, path: &str) -> Base {
        Base::new(self.links.clone(), self.id.clone(), self.release.unit.clone(), path)
    }

    pub(super) fn source(&self, page: &Page, path: &str) -> Option<String> {
        self.release.manifest.files.get(path)?;
        let file = self.index.file(path);
        let is_image = assets::image_type(path).is_some();
        let text = if file.is_some() || is_image { None } else { text_of(self.release, path) };
        let parsed = text.as_deref().filter(|_| path::is_yaml(path)).map(source::parse);
        let yaml = file.map(|file| &self.program.document(file).yaml).or(parsed.as_ref());
        let text = yaml.map(|yaml| &*yaml.text).or(text.as_deref());
        let (shown, count) = page_of(text.unwrap_or_default(), page.number)?;
        let lines = text.map(|text| {
            let href = |scalar: &_| self.scalar_href(file?, scalar);
            let coloured = yaml.map(|yaml| Highlighted::yaml(yaml, shown.clone(), &href));
            let highlighted = coloured.unwrap_or_else(|| Highlighted::plain(text));
            (highlighted.numbered(shown, (page.number - 1) * LINES_PER_PAGE + 1), count)
        });
        let content = SourcePage {
            pages: self,
            path,
            image: self.base("").image(path),
            formatted: text
                .filter(|_| page.number == 1 && Base::is_markdown(path))
                .map(|text| self.markdown(path, text)),
            lines,
            pager: self.pager(page, paging::page_count(count, LINES_PER_PAGE)),
        };
        Some(self.framed(page, path, &content))
    }
}
