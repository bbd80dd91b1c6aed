//! Changes to the text of users' files. All else in a file stays as it is, byte for byte.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tosca::{Document, Limits, Unit};

use crate::fs::{self, Readers};
use crate::sources::package_path;
use crate::{Error, IoContext, Result, Source};

/// A file on disk, as it was read.
#[derive(Clone)]
pub(super) struct TextFile {
    /// Canonical.
    pub path: PathBuf,
    bytes: Arc<[u8]>,
    pub text: Arc<str>,
}

impl TextFile {
    pub fn read(path: &Path) -> Result<Self> {
        let path = std::fs::canonicalize(path).cannot("open", path)?;
        let bytes: Arc<[u8]> = std::fs::read(&path).cannot("read", &path)?.into();
        Ok(Self { text: tosca::yaml::decode(&bytes).0.into(), path, bytes })
    }

    /// From the working folder, if it is within that.
    pub fn shown(&self) -> String {
        let here = std::env::current_dir().and_then(std::fs::canonicalize).unwrap_or_default();
        self.path.strip_prefix(here).unwrap_or(&self.path).display().to_string()
    }

    pub fn line(&self, offset: usize) -> usize {
        self.text[..offset].matches('\n').count() + 1
    }

    /// The least range that must be replaced to give `text`, and by what. Line ends around it stay.
    pub fn difference(&self, text: &str) -> (Range<usize>, String) {
        /// The bytes that each has before they differ.
        fn shared<'t>(
            old: impl Iterator<Item = &'t str>,
            new: impl Iterator<Item = &'t str>,
        ) -> (usize, usize) {
            let same = old.zip(new).take_while(|(old, new)| {
                old == new || (old.ends_with('\n') && new.ends_with('\n'))
            });
            same.fold((0, 0), |sum, (old, new)| (sum.0 + old.len(), sum.1 + new.len()))
        }
        let (old, new) = (characters(&self.text), characters(text));
        let start = shared(old.iter().copied(), new.iter().copied());
        let (old, new) = (characters(&self.text[start.0..]), characters(&text[start.1..]));
        let end = shared(old.into_iter().rev(), new.into_iter().rev());
        (start.0..self.text.len() - end.0, text[start.1..text.len() - end.1].to_owned())
    }

    /// `text` in the encoding that this file has.
    fn encode(&self, text: &str) -> Vec<u8> {
        let marked = || std::iter::once(0xfeff).chain(text.encode_utf16());
        match *self.bytes {
            [0xff, 0xfe, ..] => marked().flat_map(u16::to_le_bytes).collect(),
            [0xfe, 0xff, ..] => marked().flat_map(u16::to_be_bytes).collect(),
            [0xef, 0xbb, 0xbf, ..] => format!("\u{feff}{text}").into_bytes(),
            _ => text.as_bytes().to_vec(),
        }
    }
}

/// A line end is one character, however it is written.
fn characters(mut text: &str) -> Vec<&str> {
    let mut all = Vec::new();
    while let Some(first) = text.chars().next() {
        let (own, rest) =
            text.split_at(if text.starts_with("\r\n") { 2 } else { first.len_utf8() });
        all.push(own);
        text = rest;
    }
    all
}

/// One change, as it is shown.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Edit {
    pub file: String,
    pub line: usize,
    /// `None` for something that is added.
    pub from: Option<String>,
    pub to: String,
}

#[derive(Clone)]
struct Changed {
    file: TextFile,
    /// The end and the new text of each range, by its start.
    ranges: BTreeMap<usize, (usize, String)>,
}

impl Changed {
    fn has_overlap(&self) -> bool {
        let ends = self.ranges.values().map(|(end, _)| end);
        ends.zip(self.ranges.keys().skip(1)).any(|(end, next)| end > next)
    }

    fn text(&self) -> String {
        let (mut text, mut copied) = (String::new(), 0);
        for (start, (end, new)) in &self.ranges {
            if let Some(before) = self.file.text.get(copied..*start) {
                text.extend([before, new]);
                copied = *end;
            }
        }
        text + &self.file.text[copied..]
    }
}

#[derive(Clone, Default)]
pub struct Edits {
    files: BTreeMap<PathBuf, Changed>,
    shown: BTreeMap<(PathBuf, usize), Edit>,
}

impl Edits {
    /// Puts `new` in the place of `range`. That is shown as a change of what is at `offset`.
    pub(super) fn replace(
        &mut self,
        file: &TextFile,
        (range, new): (Range<usize>, String),
        (offset, from, to): (usize, Option<String>, String),
    ) {
        let unchanged = || Changed { file: file.clone(), ranges: BTreeMap::new() };
        let changed = self.files.entry(file.path.clone()).or_insert_with(unchanged);
        changed.ranges.insert(range.start, (range.end, new));
        let edit = Edit { file: file.shown(), line: file.line(offset), from, to };
        self.shown.insert((file.path.clone(), offset), edit);
    }

    pub(super) fn extend(&mut self, other: Self) {
        for (path, changed) in other.files {
            let own = self.files.entry(path).or_insert_with(|| changed.clone());
            own.ranges.extend(changed.ranges);
        }
        self.shown.extend(other.shown);
    }

    pub(super) fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.keys().map(PathBuf::as_path)
    }

    pub fn list(&self) -> Vec<&Edit> {
        self.shown.values().collect()
    }

    pub fn file_count(&self) -> usize {
        self.files.len()
    }

    /// The unit that `source` would have after these edits.
    pub(super) fn preview(&self, source: &Source, limits: &Limits) -> Arc<Unit> {
        let documents = self.files.iter().filter_map(|(path, changed)| {
            let path = package_path(source.folder.as_ref()?, path)?;
            Some((path, Arc::new(Document::parse(changed.text(), limits))))
        });
        Arc::new(source.unit.with_documents(documents.collect()).with_others(source.others()))
    }

    /// Changes all the files or, as far as the disk allows, none.
    pub fn apply(&self) -> Result {
        let mut staged = Vec::new();
        for (path, changed) in &self.files {
            let (file, shown) = (&changed.file, changed.file.shown());
            if *file.encode(&file.text) != *file.bytes {
                return Err(Error::input(format!(
                    "`{shown}` is not valid text, so it cannot be edited"
                ))
                .hint("save it as UTF-8; nothing was changed"));
            }
            if changed.has_overlap() {
                return Err(Error::input(format!("cannot change `{shown}` and keep its layout"))
                    .hint("edit it by hand; nothing was changed"));
            }
            if fs::read_if_present(path)?.as_deref() != Some(&file.bytes) {
                return Err(Error::environment(format!("`{shown}` was changed meanwhile"))
                    .hint("run the command again; nothing was changed"));
            }
            let bytes = file.encode(&changed.text());
            staged.push((path, fs::stage(path, &bytes, Readers::Usual).cannot("write", path)?));
        }
        let persist = |(path, file): (&PathBuf, tempfile::NamedTempFile)| {
            file.persist(path).map(drop).map_err(|error| error.error).cannot("write", path)
        };
        staged.into_iter().try_for_each(persist).inspect_err(|_| drop(self.undo()))
    }

    pub fn undo(&self) -> Result {
        let restore = |(path, changed): (&PathBuf, &Changed)| {
            fs::replace(path, &changed.file.bytes, Readers::Usual)
        };
        self.files.iter().try_for_each(restore)
    }
}
