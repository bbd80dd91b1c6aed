//! The files that are open in the editor, and the addresses by which it knows files.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value, json};
use tosca::yaml::Span;
use tosca::{Document, Limits};
use url::Url;

use crate::protocol::{Change, TextDocument};
use crate::text::Positions;

pub const VERSION_KEY: &str = "tosca_definitions_version";
const BYTE_ORDER_MARK: char = '\u{feff}';

pub struct Buffer {
    uri: String,
    pub version: Option<i64>,
    text: String,
    limits: Limits,
    /// Parsed when it is first needed, so that a burst of edits costs one parse.
    document: OnceCell<Arc<Document>>,
}

impl Buffer {
    pub fn change(&mut self, change: Change) {
        match change.range {
            Some(range) => {
                let span = Positions::new(&self.text).span(range);
                self.text.replace_range(span.range(), &change.text);
            }
            None => self.text = change.text,
        }
        self.document.take();
    }

    /// As the parser sees it.
    pub fn text(&self) -> &str {
        self.text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&self.text)
    }

    pub fn positions(&self) -> Positions<'_> {
        Positions::new(self.text()).after_mark(self.text.starts_with(BYTE_ORDER_MARK))
    }

    pub fn document(&self) -> &Arc<Document> {
        self.document.get_or_init(|| Arc::new(Document::parse(self.text.clone(), &self.limits)))
    }

    /// Whether it says by itself that it is TOSCA. Other YAML counts only if TOSCA imports it.
    pub fn declares_tosca(&self) -> bool {
        declares_tosca(self.text())
    }
}

/// A Helm chart or a playbook may hold a whole TOSCA file as text, which is then indented.
pub fn declares_tosca(text: &str) -> bool {
    let indentation = |line: &str| line.len() - line.trim_start().len();
    let is_content = |line: &&str| line.trim_start().starts_with(|first| !"#%-{".contains(first));
    let top = text.lines().find(is_content).map_or(0, indentation);
    memchr::memmem::find_iter(text.as_bytes(), VERSION_KEY).any(|at| {
        let before = text[..at].rsplit(['\n', '\r']).next().unwrap_or_default();
        indentation(before) <= top && before.trim_matches([' ', '{', '"', '\'']).is_empty()
    })
}

#[derive(Default)]
pub struct Buffers {
    /// By their real paths.
    pub open: HashMap<PathBuf, Buffer>,
    /// The workspace folders: the real path of each, and the editor's name for it.
    pub folders: Vec<(PathBuf, PathBuf)>,
}

/// The path with no links in it, also of a file that is not saved yet.
fn real(path: &Path) -> PathBuf {
    let in_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_folder).unwrap_or_else(|| path.to_owned())
}

impl Buffers {
    /// The path of the open file at `uri`.
    pub fn path(&self, uri: &str) -> Option<PathBuf> {
        self.open.iter().find(|(_, buffer)| buffer.uri == uri).map(|(path, _)| path.clone())
    }

    pub fn insert(&mut self, opened: TextDocument, limits: Limits) -> Option<PathBuf> {
        let TextDocument { uri, version, text } = opened;
        let url = Url::parse(&uri).ok()?;
        let path = match url.scheme() {
            "file" => real(&url.to_file_path().ok()?),
            "untitled" => {
                let folder = self.folders.first().map(|(real, _)| real.clone());
                let name = tosca::path::url_encode_segment(&uri);
                folder.or_else(|| std::env::current_dir().ok())?.join(name)
            }
            _ => return None,
        };
        self.open
            .insert(path.clone(), Buffer { uri, version, text, limits, document: OnceCell::new() });
        Some(path)
    }

    pub fn set_folder(&mut self, uri: &str, is_open: bool) {
        let Some(named) = Url::parse(uri).ok().and_then(|url| url.to_file_path().ok()) else {
            return;
        };
        self.folders.retain(|(_, other)| *other != named);
        self.folders.extend(is_open.then(|| (real(&named), named)));
    }

    /// The editor's own spelling where there is one, or it would open the file a second time.
    pub fn uri(&self, path: &Path) -> String {
        if let Some(buffer) = self.open.get(path) {
            return buffer.uri.clone();
        }
        let mut folders = self.folders.iter();
        let named =
            folders.find_map(|(real, named)| Some(named.join(path.strip_prefix(real).ok()?)));
        Url::from_file_path(named.as_deref().unwrap_or(path)).map(String::from).unwrap_or_default()
    }

    /// For `document`, which is the file at `path`.
    pub fn positions<'d>(&self, path: &Path, document: &'d Document) -> Positions<'d> {
        let has_mark = self.open.get(path).is_some_and(|own| own.text.starts_with(BYTE_ORDER_MARK));
        Positions::new(&document.yaml.text).after_mark(has_mark)
    }

    pub fn locations(
        &self,
        path: &Path,
        document: &Document,
        spans: impl IntoIterator<Item = Span>,
    ) -> Vec<Value> {
        let (uri, positions) = (self.uri(path), self.positions(path, document));
        spans.into_iter().map(|span| json!({"uri": uri, "range": positions.range(span)})).collect()
    }
}
