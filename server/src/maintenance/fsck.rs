use bytes::Bytes;
use package::{Csar, Digest, Limits, ReleaseInfo};
use sqlx::Row;
use sqlx::any::AnyRow;

use super::{Maintenance, Progress, Stopped};
use crate::error::Code;
use crate::library;
use crate::store::releases;

#[derive(serde::Serialize)]
pub struct Fault {
    pub release: String,
    pub problem: String,
}

#[derive(Default, serde::Serialize)]
pub struct Findings {
    pub checked: u64,
    pub faults: Vec<Fault>,
}

/// Checks the signature and every file of `bytes`, and that they are the release that the row describes.
pub(super) fn verify(release: &ReleaseInfo, bytes: Bytes) -> Result<(), String> {
    if Digest::of(&bytes) != release.archive_digest {
        return Err("its archive is damaged".to_owned());
    }
    let csar = Csar::verify(bytes, &library::stored_limits(Limits::default()))
        .map_err(|error| error.to_string())?;
    let manifest = &csar.release.manifest;
    let agreements = [
        ("name", manifest.id() == release.id()),
        ("digest", csar.release.digest == release.digest),
        ("signer", csar.signer.fingerprint() == release.signer),
        ("size", csar.bytes.len() as u64 == release.size),
        ("kind", (manifest.kind, &manifest.processor) == (release.kind, &release.processor)),
        ("entry", manifest.entry == release.entry),
        ("list of dependencies", manifest.dependencies == release.dependencies),
    ];
    match agreements.into_iter().find(|(_, agrees)| !agrees) {
        Some((field, _)) => Err(format!("the database and its archive disagree on its {field}")),
        None => Ok(()),
    }
}

impl Maintenance {
    /// Reads a page at a time, so that it holds up no write.
    pub async fn fsck(&self, progress: Progress<'_>) -> Result<Findings, Stopped> {
        let pool = &self.database.pool;
        let total: i64 =
            sqlx::query_scalar("SELECT COUNT(*) FROM releases").fetch_one(pool).await?;
        let (mut findings, mut last) = (Findings::default(), 0_i64);
        loop {
            let page = sqlx::query(
                "SELECT id, name, version, signer, publisher, info,
                     (SELECT COUNT(*) FROM signing_keys k WHERE k.fingerprint = r.signer AND k.account = r.publisher) AS own_keys,
                     (SELECT COUNT(*) FROM dependencies d JOIN releases needed ON needed.name_key = d.name_key AND needed.version_key = d.version_key
                      WHERE d.release_id = r.id) AS dependencies
                 FROM releases r WHERE id > $1 ORDER BY id LIMIT 100",
            );
            let rows = page.bind(last).fetch_all(pool).await?;
            if rows.is_empty() {
                return Ok(findings);
            }
            for row in rows {
                last = row.try_get("id")?;
                let release = format!(
                    "{}:{}",
                    row.try_get::<String, _>("name")?,
                    row.try_get::<String, _>("version")?
                );
                let problem = self.problem(&release, &row).await?;
                findings.faults.extend(problem.map(|problem| Fault { release, problem }));
                findings.checked += 1;
                progress(findings.checked, total as u64);
            }
        }
    }

    async fn problem(&self, id: &str, row: &AnyRow) -> Result<Option<String>, Stopped> {
        let Ok(release) = releases::release((row.try_get("info")?, 0, String::new(), 0)) else {
            return Ok(Some("its row cannot be read".to_owned()));
        };
        let place = crate::blobs::key(release.archive_digest);
        let bytes = match self.blobs.read(release.archive_digest).await {
            Err(error) if error.code == Code::Internal => {
                return Ok(Some(format!("its archive `{place}` is missing or damaged")));
            }
            bytes => bytes?,
        };
        if let Err(problem) = verify(&release, bytes) {
            return Ok(Some(problem));
        }
        let (signer, publisher): (String, String) =
            (row.try_get("signer")?, row.try_get("publisher")?);
        let problem = if release.id().to_string() != id
            || signer != release.signer
            || publisher != release.publisher
        {
            "its row contradicts itself"
        } else if row.try_get::<i64, _>("dependencies")? != release.dependencies.len() as i64 {
            "a dependency is missing from the database"
        } else if !release.mirrored && row.try_get::<i64, _>("own_keys")? == 0 {
            "its signer is not a key of its publisher"
        } else {
            return Ok(None);
        };
        Ok(Some(problem.to_owned()))
    }
}
