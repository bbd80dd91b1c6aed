//! A release's files, and the text of each.

use askama::Template;
use tosca::{Document, Limits, path};

use super::Pages;
use crate::frame::counted;
use crate::html::Html;
use crate::text::markdown::Place;
use crate::text::source::Highlighted;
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

fn line_ends(text: &str) -> Vec<usize> {
    let ends = text.split_inclusive('\n').scan(0, |end, line| {
        *end += line.len();
        Some(*end)
    });
    ends.collect()
}

impl Pages<'_> {
    pub(super) fn files(&self, page: &Page) -> Option<String> {
        let all: Vec<&String> = self.release.manifest.files.keys().collect();
        let files = paging::slice(&all, FILES_PER_PAGE, page.number)?;
        let pager = self.pager(page, paging::page_count(all.len(), FILES_PER_PAGE));
        Some(self.framed(page, "Files", &FilesPage { pages: self, files, pager }))
    }

    fn size_of(&self, path: &str) -> String {
        self.release.unit.files.size(path).map(size).unwrap_or_default()
    }

    pub(super) fn place(&self, path: &str) -> Place {
        let (links, release) = (self.links.clone(), self.id.clone());
        Place { links, release, unit: self.release.unit.clone(), path: path.to_owned() }
    }

    /// `None` if the file is large, or is not text.
    pub(super) fn text_of(&self, path: &str) -> Option<String> {
        let files = &self.release.unit.files;
        if files.size(path).is_some_and(|size| size > LARGEST_SHOWN) {
            return None;
        }
        let bytes = files.read(path).ok().filter(|bytes| bytes.len() as u64 <= LARGEST_SHOWN)?;
        Some(tosca::yaml::decode(&bytes).0.into_owned()).filter(|text| !text.contains('\0'))
    }

    pub(super) fn source(&self, page: &Page, path: &str) -> Option<String> {
        self.release.manifest.files.get(path)?;
        let file = self.index.file(path);
        let is_image = assets::image_type(path).is_some();
        let text = if file.is_some() || is_image { None } else { self.text_of(path) };
        let parsed = text.as_ref().filter(|_| path::is_yaml(path));
        let parsed = parsed.map(|text| Document::parse(text.to_owned(), &Limits::default()));
        let document = file.map(|file| self.program.document(file)).or(parsed.as_ref());
        let text = document.map(|document| &*document.yaml.text).or(text.as_deref());
        let ends = line_ends(text.unwrap_or_default());
        let end = paging::slice(&ends, LINES_PER_PAGE, page.number)?.last().copied().unwrap_or(0);
        let before = (page.number - 1) * LINES_PER_PAGE;
        let shown = before.checked_sub(1).map_or(0, |line| ends[line])..end;
        let lines = text.map(|text| {
            let highlighted = match document {
                Some(document) => Highlighted::yaml(document, shown.clone(), &|scalar| {
                    self.scalar_href(file?, scalar)
                }),
                None => Highlighted::plain(text),
            };
            (highlighted.numbered(shown, before + 1), ends.len())
        });
        let content = SourcePage {
            pages: self,
            path,
            image: self.place("").image(&path::url_encode(path)),
            lines,
            pager: self.pager(page, paging::page_count(ends.len(), LINES_PER_PAGE)),
        };
        Some(self.framed(page, path, &content))
    }
}
