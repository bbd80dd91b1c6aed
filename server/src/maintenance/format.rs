//! An export: a folder with `export.json`, `records.jsonl` and `packages/`.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use package::{Digest, ReleaseInfo};
use serde::{Deserialize, Serialize};

use super::Stopped;
use crate::store::status::ChangedBy;

pub const FORMAT: u64 = 3;
/// Written last, so an export that was cut short has none.
pub const CONTENTS: &str = "export.json";
pub const RECORDS: &str = "records.jsonl";

/// The tables that are copied row by row, each after those that it refers to.
/// All that follows from the releases, such as the search index, is worked out again on import.
pub const TABLES: [(&str, &[&str]); 7] = [
    ("accounts", &["name", "admin"]),
    ("grants", &["kind", "name", "account"]),
    ("tokens", &["id", "hash", "account", "access", "prefix", "expires_at", "revoked"]),
    ("signing_keys", &["fingerprint", "public_key", "account", "state", "endorsement"]),
    ("mirrored_keys", &["fingerprint", "public_key", "account", "state", "endorsement"]),
    ("audit", &["id", "at", "account", "action", "subject", "detail"]),
    ("removals", &["name_key", "version_key", "version", "archive_digest"]),
];

#[derive(Serialize, Deserialize)]
pub struct Contents {
    pub format: u64,
    pub exported_at: String,
    /// The id of the last change that it holds.
    pub generation: i64,
    pub releases: u64,
    pub records_digest: Digest,
}

/// One line of `records.jsonl`.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Record {
    Row {
        table: String,
        values: serde_json::Map<String, serde_json::Value>,
    },
    /// In the order of publishing, so dependencies come first.
    Release {
        id: i64,
        release: Box<ReleaseInfo>,
        /// Format 1 has none.
        #[serde(default)]
        changed_by: ChangedBy,
    },
}

pub fn damaged(reason: impl std::fmt::Display) -> Stopped {
    Stopped::refusal(
        format!("the export is damaged: {reason}"),
        "copy it again, or use another one; nothing was imported",
    )
}

/// As in a registry's own storage, so that a damaged archive can be copied back.
pub fn archive_path(folder: &Path, digest: Digest) -> PathBuf {
    folder.join("packages").join(crate::blobs::key(digest).as_ref())
}

pub fn records_digest(folder: &Path) -> Result<Digest, Stopped> {
    let path = folder.join(RECORDS);
    File::open(&path).and_then(Digest::of_reader).map_err(Stopped::cannot("read", &path))
}

pub fn records(folder: &Path) -> Result<impl Iterator<Item = Result<Record, Stopped>>, Stopped> {
    let path = folder.join(RECORDS);
    let file = File::open(&path).map_err(Stopped::cannot("read", &path))?;
    Ok(BufReader::new(file).lines().map(move |line| {
        serde_json::from_str(&line.map_err(Stopped::cannot("read", &path))?).map_err(damaged)
    }))
}

impl Contents {
    /// Also checks that the records are those that were written.
    pub(super) fn read(folder: &Path) -> Result<Self, Stopped> {
        let bytes = std::fs::read(folder.join(CONTENTS)).map_err(|error| {
            Stopped::refusal(
                format!("`{}` is not a finished export: {CONTENTS}: {error}", folder.display()),
                "give the folder that `toscapkg admin export` wrote",
            )
        })?;
        let contents: Self =
            package::parse_versioned("the export", &bytes, FORMAT).map_err(|error| {
                Stopped::refusal(
                    error.to_string(),
                    "import it with the toscapkg that wrote it, or a later one",
                )
            })?;
        if records_digest(folder)? != contents.records_digest {
            return Err(damaged(format!("{RECORDS} has changed")));
        }
        Ok(contents)
    }
}
