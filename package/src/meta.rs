//! `TOSCA.meta`: read in every spelling that real archives have, written in the one that all compilers read.

use tosca::{Dialect, MemoryFiles, path};

pub const PATH: &str = "TOSCA-Metadata/TOSCA.meta";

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

/// Each key, in lower case, with its value. Blocks are not told apart: a stray empty line is common.
fn fields(text: &str) -> Vec<(String, String)> {
    let mut fields: Vec<(String, String)> = Vec::new();
    let mut is_open = false;
    for line in text.replace("\r\n", "\n").split(['\r', '\n']).filter(|line| !line.starts_with('#'))
    {
        let continues = is_open && (line.starts_with([' ', '\t']) || !line.contains(':'));
        is_open = !line.trim().is_empty();
        if let Some((_, value)) = fields.last_mut().filter(|_| continues) {
            value.push_str(if value.is_empty() || !is_open { "" } else { " " });
            value.push_str(line.trim());
        } else if let Some((key, value)) = line.split_once(':') {
            fields.push((key.trim().to_ascii_lowercase(), value.trim().to_owned()));
        }
    }
    fields
}

impl Meta {
    pub fn parse(bytes: &[u8]) -> Self {
        let fields = fields(&tosca::yaml::decode(bytes).0);
        let field = |keys: &[&str]| {
            fields
                .iter()
                .find(|(key, _)| keys.contains(&key.as_str()))
                .map(|(_, value)| value.as_str())
        };
        let unquoted = |value: &str| value.trim_matches(['"', '\'']).to_owned();
        // Every second piece is within quotes, where a space is part of the name.
        let pieces = field(&["other-definitions"]).unwrap_or_default().split('"').enumerate();
        let others = pieces.flat_map(|(index, piece)| {
            piece.split(move |letter| index % 2 == 0 && matches!(letter, ' ' | ','))
        });
        Self {
            entry: field(&["entry-definitions", "entry-definition"])
                .map(|entry| path::join("", &unquoted(entry))),
            created_by: field(&["created-by"]).map(unquoted),
            others: others
                .filter(|other| !other.is_empty())
                .map(|other| path::join("", other))
                .collect(),
        }
    }

    pub fn render(&self, dialect: Dialect) -> String {
        let versions = if dialect.is_v2() {
            "CSAR-Version: 2.0"
        } else {
            "TOSCA-Meta-File-Version: 1.0\nCSAR-Version: 1.1"
        };
        let author =
            self.created_by.as_deref().filter(|author| !author.is_empty()).unwrap_or("toscapkg");
        let mut text = format!(
            "{versions}\nCreated-By: {author}\nEntry-Definitions: {}\n",
            self.entry.as_deref().unwrap_or_default()
        );
        if !self.others.is_empty() {
            let quoted = |other: &String| {
                if other.contains([' ', ',']) { format!("\"{other}\"") } else { other.clone() }
            };
            text += &format!(
                "Other-Definitions: {}\n",
                self.others.iter().map(quoted).collect::<Vec<_>>().join(" ")
            );
        }
        text
    }

    /// Leaves `files` with exactly one `TOSCA.meta`, in the standard form, naming `entry`.
    pub fn install(files: &mut MemoryFiles, entry: &str, dialect: Dialect) {
        let old = files
            .0
            .extract_if(.., |path, _| is_meta(path))
            .map(|(_, blob)| Self::parse(&blob.bytes))
            .last();
        let mut meta = Self { entry: Some(entry.to_owned()), ..old.unwrap_or_default() };
        meta.others.retain(|other| files.0.contains_key(other));
        files.write(PATH, meta.render(dialect));
    }
}
