use package::archive::Source;
use package::{Csar, Limits, ReleaseInfo};

use super::{Maintenance, Progress, Stopped};
use crate::blobs;
use crate::error::Code;
use crate::store::{releases, sql};

/// A release's id, `NAME:VERSION`, signer, publisher and record; then how many keys and dependencies it has.
type Row = (i64, String, String, String, String, i64, i64);

#[derive(serde::Serialize)]
pub struct Fault {
    pub release: String,
    pub problem: String,
}

#[derive(Default, serde::Serialize)]
pub struct Findings {
    pub checked: u64,
    pub faults: Vec<Fault>,
    /// Archives that no release names.
    pub orphans: usize,
}

/// Checks the signature and every file of `source`, and that they are the release that the row describes.
pub(super) fn verify(release: &ReleaseInfo, source: &Source) -> Result<(), String> {
    if blobs::require_intact(source, release.archive_digest).is_err() {
        return Err(format!("its archive is damaged (`{}`)", blobs::key(release.archive_digest)));
    }
    let csar = Csar::open_source(source.clone(), &Limits::for_stored());
    let csar = csar
        .and_then(|csar| csar.verify_files().map(|()| csar))
        .map_err(|error| error.to_string())?;
    let manifest = &csar.release.manifest;
    let agreements = [
        ("name", manifest.id() == release.id()),
        ("digest", csar.release.digest == release.digest),
        ("signer", csar.signer.fingerprint() == release.signer),
        ("size", source.size() == release.size),
        ("kind", (manifest.kind, &manifest.processor) == (release.kind, &release.processor)),
        (
            "test results",
            release.tested.iter().all(|own| own.verify(&release.digest, &csar.signer).is_ok()),
        ),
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
        let total = sql("SELECT COUNT(*) FROM releases").number(&self.database).await?;
        let (mut findings, mut last) = (Findings::default(), 0_i64);
        loop {
            let page = sql(
                "SELECT id, name || ':' || version, signer, publisher, info,
                     (SELECT COUNT(*) FROM signing_keys k WHERE k.fingerprint = r.signer AND k.account = r.publisher),
                     (SELECT COUNT(*) FROM dependencies d WHERE d.release_id = r.id AND (
                         EXISTS (SELECT 1 FROM releases n WHERE n.name_key = d.name_key AND n.version_key = d.version_key)
                         OR EXISTS (SELECT 1 FROM removals n WHERE n.name_key = d.name_key AND n.version_key = d.version_key)))
                 FROM releases r WHERE id > $1 ORDER BY id LIMIT 100",
            );
            let rows: Vec<Row> = page.bind(last).all(&self.database).await?;
            if rows.is_empty() {
                // An archive whose row is damaged would look like an orphan.
                if findings.faults.is_empty() {
                    findings.orphans = self.orphans().await?.len();
                }
                return Ok(findings);
            }
            for row in rows {
                let release = row.1.clone();
                last = row.0;
                let problem = self.problem(row).await?;
                findings.faults.extend(problem.map(|problem| Fault { release, problem }));
                findings.checked += 1;
                progress(findings.checked, total as u64);
            }
        }
    }

    async fn problem(&self, row: Row) -> Result<Option<String>, Stopped> {
        let (_, id, signer, publisher, info, own_keys, dependencies) = row;
        let Ok(release) = releases::release((info, 0, String::new(), 0)) else {
            return Ok(Some("its row cannot be read".to_owned()));
        };
        let source = match self.blobs.fetch(release.archive_digest).await {
            Err(error) if error.code == Code::Internal => {
                let place = blobs::key(release.archive_digest);
                return Ok(Some(format!("its archive `{place}` is missing")));
            }
            source => source?,
        };
        if let Err(problem) = verify(&release, &source) {
            return Ok(Some(problem));
        }
        let problem = if release.id().to_string() != id
            || signer != release.signer
            || publisher != release.publisher
        {
            "its row contradicts itself"
        } else if dependencies != release.dependencies.len() as i64 {
            "a dependency is missing from the database"
        } else if !release.mirrored && own_keys == 0 {
            "its signer is not a key of its publisher"
        } else {
            return Ok(None);
        };
        Ok(Some(problem.to_owned()))
    }
}
