//! A mirror on disk: `mirror.json`, and `packages/NAME/VERSION.csar`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use bytes::Bytes;
use package::mirror::{MirrorRecord, MirrorStatus};
use package::{Csar, Limits, ReleaseId};
use serde_json::json;
use tosca::MemoryFiles;

use super::place::Bundles;
use crate::failure::{Failure, Outcome};
use crate::outdir::{self, Existing};

const FORMAT: u64 = 1;
const INDEX: &str = "mirror.json";
const COPY_AGAIN: &str = "run `toscapkg mirror --to DIR` again, and copy the whole folder";

#[derive(serde::Deserialize)]
struct Index {
    releases: Vec<MirrorRecord>,
}

pub struct Folder {
    pub path: PathBuf,
    records: BTreeMap<ReleaseId, MirrorRecord>,
    /// By contract, as the folder was when it was read.
    bundles: BTreeMap<ReleaseId, Bundles>,
}

fn archive_path(id: &ReleaseId) -> String {
    format!("packages/{}/{}.csar", id.name, id.version)
}

impl Folder {
    pub fn read(path: &Path) -> Outcome<Self> {
        let bytes = fs::read(path.join(INDEX)).map_err(|error| {
            Failure::input(format!("`{}` is not a mirror folder: {INDEX}: {error}", path.display()))
                .hint(
                    "give a folder that `toscapkg mirror --to DIR` wrote, \
                 or a URL that starts with `https://`",
                )
        })?;
        let index: Index = package::parse_versioned("the mirror folder", &bytes, FORMAT)?;
        Ok(Self::new(path, index.releases))
    }

    pub fn read_or_start(path: &Path) -> Outcome<Self> {
        if path.join(INDEX).exists() { Self::read(path) } else { Ok(Self::new(path, Vec::new())) }
    }

    fn new(path: &Path, records: Vec<MirrorRecord>) -> Self {
        let mut bundles: BTreeMap<ReleaseId, Bundles> = BTreeMap::new();
        for record in &records {
            for contract in record.origin.standing.keys() {
                bundles
                    .entry(contract.clone())
                    .or_default()
                    .push((record.id.clone(), record.processor.clone()));
            }
        }
        let records = records.into_iter().map(|record| (record.id.clone(), record)).collect();
        Self { path: path.to_owned(), records, bundles }
    }

    pub fn records(&self) -> impl Iterator<Item = &MirrorRecord> {
        self.records.values()
    }

    pub fn describe(&self, id: &ReleaseId) -> Outcome<(MirrorRecord, Bundles)> {
        let lacking =
            || Failure::input(format!("`{}` lacks {id}", self.path.display())).hint(COPY_AGAIN);
        Ok((
            self.records.get(id).ok_or_else(lacking)?.clone(),
            self.bundles.get(id).cloned().unwrap_or_default(),
        ))
    }

    pub fn archive(&self, id: &ReleaseId, limits: &Limits) -> Outcome<Bytes> {
        // A folder may also have a release under a name that Windows cannot create.
        let plain = Some(self.path.join(archive_path(id))).filter(|path| path.is_file());
        let portable = self.path.join(&*tosca::portable::path(&archive_path(id)));
        let path = plain.filter(|_| !portable.exists()).unwrap_or(portable);
        let unreadable = |error| {
            Failure::input(format!("cannot read `{}`: {error}", path.display())).hint(COPY_AGAIN)
        };
        limits.check_archive(fs::metadata(&path).map_err(unreadable)?.len())?;
        Ok(fs::read(&path).map_err(unreadable)?.into())
    }

    /// An archive that is damaged counts as missing, so that running again mends the folder.
    pub fn offer(&mut self, record: &MirrorRecord) -> Outcome<MirrorStatus> {
        let Some(old) = self.records.get(&record.id) else { return Ok(MirrorStatus::Missing) };
        if (old.digest, &old.signer) != (record.digest, &record.signer) {
            return Err(Failure::input(
                "the folder has it already, with other content or another signer",
            )
            .hint("give each source registry a folder of its own"));
        }
        let limits = Limits::default();
        let csar =
            self.archive(&record.id, &limits).and_then(|bytes| Ok(Csar::verify(bytes, &limits)?));
        if !csar.is_ok_and(|csar| {
            csar.release.digest == record.digest && csar.signer.fingerprint() == record.signer
        }) {
            return Ok(MirrorStatus::Missing);
        }
        let is_same = json!(old) == json!(record);
        self.records.insert(record.id.clone(), record.clone());
        Ok(if is_same { MirrorStatus::Unchanged } else { MirrorStatus::Updated })
    }

    pub fn store(&mut self, record: &MirrorRecord, bytes: Bytes) -> Outcome {
        self.write(&tosca::portable::path(&archive_path(&record.id)), bytes)?;
        self.records.insert(record.id.clone(), record.clone());
        Ok(())
    }

    pub fn save(&self) -> Outcome {
        let index = json!({"format": FORMAT, "releases": self.records().collect::<Vec<_>>()});
        self.write(INDEX, format!("{index:#}\n").into())
    }

    fn write(&self, path: &str, bytes: Bytes) -> Outcome {
        let mut files = MemoryFiles::default();
        files.write(path, bytes);
        outdir::write(&self.path, files, Existing::Replace)
    }
}
