//! Takes in the releases of another registry. That one has checked their content, so it is not checked again.

use package::mirror::{self, MirrorRecord, MirrorStatus};
use package::{Csar, rules};

use super::Folder;
use super::admit::Arrival;
use crate::Result;
use crate::registry::index::Record;

impl Folder {
    /// Brings a release's state up to date. One whose archive is damaged counts as missing, so
    /// that running again mends the folder.
    pub fn offer(&mut self, source: &MirrorRecord) -> Result<MirrorStatus> {
        source.check_chain()?;
        rules::check_message(source.origin.deprecated.as_deref())?;
        let Some(Record { release: old, .. }) = self.index.record(&source.id)? else {
            return Ok(MirrorStatus::Missing);
        };
        source.check_same(&old)?;
        if !old.mirrored {
            return Ok(MirrorStatus::Local);
        }
        self.merge_keys(source)?;
        let follow = |own: &mut Record| own.release = source.followed(&own.release, own.kept);
        let new = self.change(&source.id, follow)?;
        Ok(match self.index.archive(&old) {
            Err(_) => MirrorStatus::Missing,
            Ok(_) if new.has_state_of(&old) => MirrorStatus::Unchanged,
            Ok(_) => MirrorStatus::Updated,
        })
    }

    /// For a release that [`offer`](Self::offer) found missing.
    pub fn store(&mut self, source: &MirrorRecord, csar: &Csar) -> Result {
        if let Some(present) = self.index.record(&source.id)? {
            return self.mend(&present.release, csar);
        }
        let (family, record) = (self.index.family(&source.id.name)?, self.mirrored(source, csar)?);
        rules::is_repeat(&csar.release, &family)?;
        mirror::check_unpublished_name(&record.release, &family)?;
        self.require_fit(&record.release)?;
        self.insert(&record, csar)
    }

    pub(super) fn mirrored(&mut self, source: &MirrorRecord, csar: &Csar) -> Result<Record> {
        self.merge_keys(source)?;
        let Arrival { record, contracts, .. } = self.receive(csar)?;
        let mut release = source.origin.apply(record.release, &contracts);
        let signer = self.index.key(&release.signer)?;
        release.compromised |=
            signer.is_some_and(|key| key.state == package::api::KeyState::Compromised);
        Ok(Record { release, ..record })
    }

    fn merge_keys(&mut self, source: &MirrorRecord) -> Result {
        source.keys.iter().try_for_each(|key| self.merge_key(key.clone()).map(drop))
    }
}
