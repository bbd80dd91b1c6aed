//! `TOSCA.meta`: read in every spelling that real archives have, and written so that nothing is lost.

mod fields;
mod install;
mod listed;
mod packaging;

use bytes::Bytes;
use fields::{Fields, Syntax};
pub use install::Contents;
pub use packaging::Packaging;
use tosca::{Dialect, Files, path};

pub const PATH: &str = "TOSCA-Metadata/TOSCA.meta";
const AUTHOR: &str = "toscapkg";
const ENTRY_KEYS: [&str; 2] = ["entry-definitions", "entry-definition"];

/// What a `TOSCA.meta` says of its package. Where a key is repeated, the first counts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Meta {
    pub entry: Option<String>,
    pub created_by: Option<String>,
    /// Templates that ship with the entry, for substitution.
    pub others: Vec<String>,
}

/// Whether a package's `TOSCA.meta` may stand at `path`.
pub fn is_meta(path: &str) -> bool {
    path.eq_ignore_ascii_case(PATH) || path.eq_ignore_ascii_case(path::file_name(PATH))
}

fn version_lines(dialect: Dialect) -> &'static str {
    if dialect.is_v2() {
        "CSAR-Version: 2.0"
    } else {
        "TOSCA-Meta-File-Version: 1.0\nCSAR-Version: 1.1"
    }
}

fn written_list(paths: &[String]) -> String {
    let quoted = |path: &String| {
        if path.contains([' ', ',']) { format!("\"{path}\"") } else { path.clone() }
    };
    paths.iter().map(quoted).collect::<Vec<_>>().join(" ")
}

/// Those of `others` that are among `files`, each once and none of them the entry.
pub fn present_templates(others: &[String], files: &dyn Files, entry: &str) -> Vec<String> {
    let mut seen = rustc_hash::FxHashSet::from_iter([entry.to_owned()]);
    others
        .iter()
        .filter_map(|other| files.locate(other))
        .filter(|other| seen.insert(other.clone()))
        .collect()
}

impl Meta {
    pub fn parse(bytes: &[u8]) -> Self {
        Self::of(&Fields::parse(PATH, Bytes::copy_from_slice(bytes), Syntax::Meta))
    }

    fn of(fields: &Fields) -> Self {
        let others = fields.get(&["other-definitions"]).map_or("", |field| &field.value);
        // Every second piece is within quotes, where a space is part of the name.
        let others = others.split('"').enumerate().flat_map(|(index, piece)| {
            piece.split(move |letter| index % 2 == 0 && matches!(letter, ' ' | ','))
        });
        Self {
            entry: fields.get(&ENTRY_KEYS).map(|entry| path::join("", entry.unquoted())),
            created_by: fields.get(&["created-by"]).map(|author| author.unquoted().to_owned()),
            others: others
                .filter(|other| !other.is_empty())
                .map(|other| path::join("", other))
                .collect(),
        }
    }

    /// The standard form, which all compilers of `dialect` read.
    pub fn render(&self, dialect: Dialect) -> String {
        self.render_after(version_lines(dialect))
    }

    fn render_after(&self, versions: &str) -> String {
        let author =
            self.created_by.as_deref().filter(|author| !author.is_empty()).unwrap_or(AUTHOR);
        let entry = self.entry.as_deref().unwrap_or_default();
        let mut text = format!("{versions}\nCreated-By: {author}\nEntry-Definitions: {entry}\n");
        if !self.others.is_empty() {
            text += &format!("Other-Definitions: {}\n", written_list(&self.others));
        }
        text
    }
}
