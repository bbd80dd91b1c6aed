//! The `Key: value` lines of a `TOSCA.meta` or an ETSI manifest, and edits that leave the rest as it is.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use tosca::Document;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    /// An indented line continues the value above.
    Meta,
    /// An indented line is a field of its own, and a signature may follow the fields.
    Manifest,
}

pub struct Field {
    /// In lower case.
    pub key: String,
    pub value: String,
    pub key_range: Range<usize>,
    pub value_range: Range<usize>,
    /// Empty lines divide the fields into blocks.
    pub block: usize,
}

impl Field {
    pub fn unquoted(&self) -> &str {
        self.value.trim_matches(['"', '\''])
    }
}

pub struct Fields {
    pub path: String,
    pub text: String,
    pub all: Vec<Field>,
    /// It ends in a signature of its own text.
    pub is_signed: bool,
    bytes: Bytes,
    document: OnceLock<Arc<Document>>,
}

/// Each line's start, and its text without the line end.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let rest = text.get(start..).filter(|rest| !rest.is_empty())?;
        let length = rest.find(['\r', '\n']).unwrap_or(rest.len());
        let line = (start, &rest[..length]);
        start += length + if rest[length..].starts_with("\r\n") { 2 } else { 1 };
        Some(line)
    })
}

/// Where `part`, which starts at `start`, lies without the white space around it.
fn trimmed(start: usize, part: &str) -> Range<usize> {
    let first = start + part.len() - part.trim_start().len();
    first..first + part.trim().len()
}

impl Fields {
    pub fn parse(path: &str, bytes: Bytes, syntax: Syntax) -> Self {
        let text = tosca::yaml::decode(&bytes).0.into_owned();
        let (mut all, mut block, mut is_open, mut is_signed) =
            (Vec::<Field>::new(), 0, false, false);
        for (start, line) in lines(&text).filter(|(_, line)| !line.starts_with('#')) {
            if syntax == Syntax::Manifest && line.starts_with("-----BEGIN") {
                is_signed = true;
                break;
            }
            if line.trim().is_empty() {
                block += usize::from(std::mem::take(&mut is_open));
                continue;
            }
            let continues = std::mem::replace(&mut is_open, true)
                && syntax == Syntax::Meta
                && (line.starts_with([' ', '\t']) || !line.contains(':'));
            if let Some(field) = all.last_mut().filter(|_| continues) {
                field.value.push_str(if field.value.is_empty() { "" } else { " " });
                field.value.push_str(line.trim());
                field.value_range.end = trimmed(start, line).end;
            } else if let Some((key, value)) = line.split_once(':') {
                all.push(Field {
                    key: key.trim().trim_start_matches("- ").to_ascii_lowercase(),
                    value: value.trim().to_owned(),
                    key_range: trimmed(start, key),
                    value_range: trimmed(start + key.len() + 1, value),
                    block,
                });
            }
        }
        Self { path: path.to_owned(), text, all, is_signed, bytes, document: OnceLock::new() }
    }

    /// The first field with one of `keys`, in any block: a stray empty line is common.
    pub fn get(&self, keys: &[&str]) -> Option<&Field> {
        self.all.iter().find(|field| keys.contains(&field.key.as_str()))
    }

    /// For diagnostics to quote.
    pub fn document(&self) -> Arc<Document> {
        self.document.get_or_init(|| Arc::new(tosca::gather::quotable(&self.text))).clone()
    }

    pub fn line_end(&self) -> &'static str {
        if self.text.contains("\r\n") { "\r\n" } else { "\n" }
    }

    /// The file with `edits` made. They do not overlap.
    pub fn edited(&self, mut edits: Vec<Edit>) -> Bytes {
        if edits.is_empty() {
            return self.bytes.clone();
        }
        edits.sort_by_key(|(range, _)| (range.start, range.end));
        let (mut text, mut done) = (String::new(), 0);
        for (range, new) in edits {
            text += self.text.get(done..range.start).unwrap_or_default();
            text += &new;
            done = done.max(range.end);
        }
        (text + &self.text[done..]).into()
    }

    /// Whether the file is its text in UTF-8, with no byte order mark.
    pub fn is_plain_text(&self) -> bool {
        self.bytes == self.text.as_bytes()
    }

    /// Gives `field` a new value, within the quotes that it had.
    pub fn set(&self, field: &Field, value: &str) -> Option<Edit> {
        let quote = field.value.get(..1).filter(|first| ["\"", "'"].contains(first)).unwrap_or("");
        (field.unquoted() != value).then(|| self.replace(field, &format!("{quote}{value}{quote}")))
    }

    pub fn replace(&self, field: &Field, value: &str) -> Edit {
        let gap = if self.text[..field.value_range.start].ends_with(':') { " " } else { "" };
        (field.value_range.clone(), format!("{gap}{value}"))
    }
}

pub type Edit = (Range<usize>, String);
