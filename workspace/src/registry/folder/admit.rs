//! Takes a release into a folder, by the rules that a server applies.

use std::sync::Arc;

use bytes::Bytes;
use package::api::{PublishStatus, Published};
use package::mirror::Kept;
use package::resolve::BundleChoice;
use package::rules::{self, Unfit};
use package::verdict::Verdict;
use package::{Csar, Digest, ReleaseId, ReleaseInfo, Standing, Summary, answers};
use tosca::Program;

use super::{ACCOUNT, Folder, disk};
use crate::registry::index::{Record, archive_path};
use crate::registry::refusals::coded;
use crate::{Cause, Result};

/// A release that has been loaded with its dependencies, and is not yet in the index.
pub struct Arrival {
    pub record: Record,
    pub program: Program,
    /// Those that it binds.
    pub contracts: Vec<Arc<ReleaseInfo>>,
}

impl Folder {
    /// `may_break` accepts a breaking change under the same major version.
    pub fn publish(&mut self, bytes: Bytes, may_break: bool) -> Result<Published> {
        let csar = Csar::verify(bytes, &self.limits)?;
        let (release, id) = (&csar.release, csar.release.id());
        let family = self.index.family(&id.name)?;
        let present = family.pick(&id.clone().into());
        let (mut status, mut verdict) = (PublishStatus::Unchanged, None);
        match rules::is_repeat(release, &family) {
            Ok(true) => present.map_or(Ok(()), |present| self.mend(present, &csar))?,
            Ok(false) => {
                verdict = self.admit(&csar, may_break)?;
                let is_real = self.disk.is_some();
                status =
                    if is_real { PublishStatus::Published } else { PublishStatus::WouldPublish };
            }
            Err(mut violation) => {
                if let Some(Ok(stored)) = present.map(|present| self.stored(present)) {
                    violation.details = stored.manifest.differences(&release.manifest);
                }
                return Err(violation.into());
            }
        }
        let (url, kind, digest) = (self.index.page_url(&id), release.manifest.kind, release.digest);
        let ReleaseId { name, version } = id;
        Ok(Published { name, version, kind, digest, status, url, verdict, displaced: Vec::new() })
    }

    fn admit(&mut self, csar: &Csar, may_break: bool) -> Result<Option<Verdict>> {
        rules::check_paths(&csar.release.manifest)?;
        self.require_unrevoked(&csar.signer)?;
        let Arrival { mut record, program, .. } = self.receive(csar)?;
        rules::check_content(&csar.release, &program, false).map_err(|unfit| match unfit {
            Unfit::Faulty(message, report) => {
                let code = Some("invalid-package".to_owned());
                Cause { message, report, code, ..Cause::default() }.into()
            }
            Unfit::Untrue(refusal) => coded("invalid-package", refusal),
        })?;
        let info = &mut record.release;
        self.require_fit(info)?;
        let mut verdict = None;
        if let Some(baseline) = rules::baseline(info, &*self.index.family(&info.name)?) {
            let (_, old) = self.load(&self.index.release(&baseline.clone().into())?)?;
            let is_whole = old.weight() <= self.limits.language.weight;
            verdict = is_whole.then(|| Verdict::new(&baseline.version, &old, &program));
            info.allowed_breaking =
                rules::is_allowed_breaking(info, &baseline.version, verdict.as_ref(), may_break)?;
        }
        self.note_key(&csar.signer)?;
        self.insert(&record, csar).map(|()| verdict)
    }

    /// The rules that hold a release against the others, also when a yank is undone.
    pub(super) fn require_fit(&self, release: &ReleaseInfo) -> Result {
        rules::displaced(release, false, &*self.index.family(&release.name)?)?;
        for contract in release.standing.keys() {
            rules::check_overlap(release, contract, &*self.index.family(&contract.name)?)?;
        }
        Ok(())
    }

    pub(super) fn receive(&self, csar: &Csar) -> Result<Arrival> {
        let (release, mut dependencies) = (&csar.release, Vec::new());
        for dependency in &release.manifest.dependencies {
            dependencies.push(self.index.release(&dependency.id().into()).map_err(|error| {
                let is_missing = error.is_missing();
                let missing =
                    || coded("missing-dependency", rules::missing_dependency(&error.message));
                if is_missing { missing() } else { error }
            })?);
        }
        let closure = self.index.closure(&dependencies, BundleChoice::default())?;
        let closure = || closure.iter().map(|planned| &planned.release);
        let program = self.load_unit(&release.unit, closure(), self.limits.language)?;
        let bound = Vec::from_iter(release.manifest.contracts());
        let contracts = dependencies.into_iter().filter(|each| bound.contains(&each.id()));
        let contracts = Vec::from_iter(contracts);
        let standing = |contract: &Arc<ReleaseInfo>| match contract.mirrored {
            true => (contract.id(), Standing::ProcessorOwner),
            false => (contract.id(), Standing::ContractOwner),
        };
        let info = ReleaseInfo::new(
            Summary::new(release, &program),
            (ACCOUNT, &csar.signer),
            (csar.bytes.len() as u64, Digest::of(&csar.bytes)),
            jiff::Timestamp::now().strftime(ReleaseInfo::TIME_FORMAT).to_string(),
        );
        let record = Record {
            release: ReleaseInfo { standing: contracts.iter().map(standing).collect(), ..info },
            reach: closure().map(|other| other.name.key()).collect(),
            relationship_kinds: answers::relationship_kinds(&program),
            kept: Kept::default(),
        };
        Ok(Arrival { record, program, contracts })
    }

    pub(super) fn insert(&mut self, record: &Record, csar: &Csar) -> Result {
        self.keep(csar)?;
        self.index.insert(record);
        Ok(())
    }

    /// Puts the archive in its place, where nobody looks for it until the index lists it.
    fn keep(&mut self, csar: &Csar) -> Result {
        let id = csar.release.id();
        let path = archive_path(&id);
        if !disk::has_bytes(&self.path.join(&path), &csar.bytes) {
            match &self.disk {
                Some(disk) => {
                    disk.begin(Some(&id))?;
                    disk.write_durably(&path, &csar.bytes)?;
                }
                None => drop(self.library.unwritten.insert(id.clone(), csar.release.clone())),
            }
        }
        self.changed.insert(id);
        Ok(())
    }

    /// Puts back the archive of `present` if it is lost or damaged, and `csar` is that archive.
    pub(super) fn mend(&mut self, present: &ReleaseInfo, csar: &Csar) -> Result {
        match self.index.archive(present) {
            Err(_) if Digest::of(&csar.bytes) == present.archive_digest => self.keep(csar),
            found => found.map(drop),
        }
    }
}
