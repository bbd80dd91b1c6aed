//! Tests and packs a release, and sends it on its way. What came of it is told later, in its turn.

use package::api::{PublishStatus, Published};
use package::keys::SigningKey;
use package::tested::{SignedResults, TestResults};
use package::{Csar, PackageKind, Release, ReleaseInfo};
use workspace::{Pending, Source};

use super::Run;
use crate::commands::test::{Notes, before_publishing};
use crate::failure::{Failure, Outcome};

pub struct Offer {
    pub upload: Pending<Published>,
    /// Of a bundle that has passed its cases.
    pub results: Option<Outcome<Pending<PublishStatus>>>,
}

impl Run<'_> {
    /// A bundle must pass its contracts' cases, unless it is out already. Its results then go beside it.
    pub(super) fn offer(
        &mut self,
        source: &Source,
        release: &Release,
        notes: &mut Notes,
    ) -> Outcome<Offer> {
        self.require_dependencies(release)?;
        if release.manifest.kind != PackageKind::Bundle {
            return Ok(Offer { upload: self.upload(source, release)?, results: None });
        }
        let id = release.id();
        let present = self.bundles.present(&id)?;
        let mut test = || before_publishing(self.workspace, release, self.global, notes);
        let results = self.progress.suspend(|| match &present {
            None => test(),
            // A runtime may have been installed since.
            Some(same) if same.digest == release.digest && same.tested.is_none() => {
                Ok(test().ok().flatten())
            }
            Some(_) => Ok(None),
        })?;
        let results = results.filter(|_| !self.command.dry_run);
        let signed = results.map(|own| self.sign(own, source, present)).transpose()?;
        let upload = self.upload(source, release)?;
        let results = signed.map(|signed| match signed {
            Some(signed) => self.destination.add_results((&id, &signed), upload.ticket()),
            None => Err(Failure::input("another key than yours has signed it")),
        });
        Ok(Offer { upload, results })
    }

    /// Only the key that signed the bundle can vouch for it. `None` if that is not the user's.
    fn sign(
        &mut self,
        results: TestResults,
        source: &Source,
        present: Option<ReleaseInfo>,
    ) -> Outcome<Option<SignedResults>> {
        let signer = present.map(|same| same.signer);
        let signer = signer.or(source.csar.as_ref().map(|csar| csar.signer.fingerprint()));
        let is_signer =
            |key: &SigningKey| signer.as_ref().is_none_or(|own| *own == key.public().fingerprint());
        if self.key.is_none() {
            let own = self.command.packages.key.find()?.filter(is_signer);
            self.key = own.map(crate::signing::unlocked).transpose()?;
        }
        Ok(self
            .key
            .as_ref()
            .filter(|key| is_signer(key))
            .map(|key| results.sign(key))
            .transpose()?)
    }

    fn upload(&mut self, source: &Source, release: &Release) -> Outcome<Pending<Published>> {
        let dependencies = || release.manifest.dependencies.iter().map(|each| each.id());
        // A server has the last word, but it can judge only with a token, a key, and every release
        // that this one is held against.
        let can_judge = self.destination.client.has_token()
            && (self.key.is_some() || source.csar.is_some())
            && self.rehearsed.of(&release.manifest.name).is_empty()
            && dependencies().all(|id| self.rehearsed.get(&id).is_none());
        if self.command.dry_run && self.destination.folder.is_none() && !can_judge {
            return self.rehearse(release).map(Pending::Done);
        }
        let bytes = match (&source.csar, &self.key) {
            (Some(csar), _) => csar.bytes.clone(),
            (None, Some(key)) => Csar::pack(release, key)?,
            (None, None) => {
                return Err(
                    Failure::input("you have no signing key").hint("run `toscapkg key new`")
                );
            }
        };
        self.untold.bytes += bytes.len() as u64;
        let needs = dependencies().filter_map(|id| *self.untold.uploads.get(&id)?).collect();
        self.destination.upload(self.command, (&release.id(), bytes), needs)
    }
}
