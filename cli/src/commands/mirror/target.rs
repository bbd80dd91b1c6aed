//! Where a mirror goes: a server or a folder.

use std::collections::BTreeSet;

use package::api::{Access, Identity, PublishStatus};
use package::keys::SigningKey;
use package::mirror::{MirrorRecord, MirrorStatus};
use package::tested::SignedResults;
use package::{Csar, Limits, ReleaseId};
use serde::de::{DeserializeOwned, IgnoredAny};
use workspace::{Address, Call, Client, Folder, Home, Method, Pending, Queue, Ticket};

use crate::failure::{Failure, Outcome};
use crate::output;
use crate::signing::{self, KeyOption};

/// The queued calls that must succeed first.
pub type Needs = BTreeSet<Ticket>;

pub struct Target {
    folder: Option<(Folder, SigningKey)>,
    /// What is on its way to a server.
    queue: Queue,
}

impl Target {
    /// Refuses a server that would take nothing, before the source is read.
    pub fn require_access(client: &Client, public_url: Option<&Address>) -> Outcome {
        let address = &client.address;
        if address.is_folder() {
            return Ok(());
        } else if public_url.is_some() {
            return Err(Failure::usage("`--public-url` is for a folder, and the target is a URL"));
        }
        let identity = client.has_token().then(|| client.get::<Identity>("/api/v1/me", &[]));
        let identity = identity.transpose().map_err(|error| error.about(address))?;
        if identity.is_some_and(|identity| identity.token.access == Access::Admin) {
            return Ok(());
        }
        Err(Failure::input(format!("mirroring to {address} needs an admin token of that registry"))
            .hint(format!("run `toscapkg login {address}`, or set TOSCAPKG_TO_TOKEN")))
    }

    pub fn open(
        client: Client,
        public_url: Option<&Address>,
        key: &KeyOption,
        limits: Limits,
    ) -> Outcome<Self> {
        let queue = Queue::new(&client);
        let Some(path) = client.address.folder() else { return Ok(Self { folder: None, queue }) };
        let mut folder = Folder::open(path, limits)?;
        // A folder that is hosted nowhere only carries releases, perhaps for a job that keeps no key.
        let is_carrier = folder.public_url().is_none()
            && Home::locate()?.seen_index(folder.address())?.is_none();
        let key = if is_carrier {
            signing::unlocked(key.find_or_create()?)?
        } else {
            key.for_folder(&folder)?
        };
        if let Err(other) = folder.require_key(&key.public()) {
            output::warning(format_args!("{}; yours signs any change", other.message));
        }
        public_url.into_iter().for_each(|url| folder.set_public_url(url));
        Ok(Self { folder: Some((folder, key)), queue })
    }

    /// Brings the release's state up to date, if it is there.
    pub fn offer(&mut self, record: &MirrorRecord, needs: Needs) -> Outcome<Pending<MirrorStatus>> {
        let call = || Call::json(Method::PATCH, "/api/v1/admin/mirror", record);
        self.change(|folder| folder.offer(record), call, needs)
    }

    pub fn store(
        &mut self,
        record: &MirrorRecord,
        csar: &Csar,
        needs: Needs,
    ) -> Outcome<Pending<IgnoredAny>> {
        let call = || {
            let origin = serde_json::json!(record.origin).to_string();
            Call::upload(&record.id, &[("origin", &origin)], csar.bytes.clone())
        };
        self.change(|folder| folder.store(record, csar).map(|()| IgnoredAny), call, needs)
    }

    pub fn add_results(
        &mut self,
        id: &ReleaseId,
        results: &SignedResults,
        needs: Needs,
    ) -> Outcome<Pending<PublishStatus>> {
        self.change(
            |folder| folder.add_results(id, results),
            || Call::add_results(id, results),
            needs,
        )
    }

    /// A folder is changed at once. A server's call is queued, and counts only if `needs` succeed.
    fn change<T>(
        &mut self,
        of_folder: impl FnOnce(&mut Folder) -> workspace::Result<T>,
        call: impl FnOnce() -> Call,
        needs: Needs,
    ) -> Outcome<Pending<T>> {
        Ok(match &mut self.folder {
            Some((folder, _)) => Pending::Done(of_folder(folder)?),
            None => Pending::Queued(self.queue.add(call(), needs)),
        })
    }

    pub fn wait<T: DeserializeOwned>(&mut self, pending: Pending<T>) -> Outcome<T> {
        Ok(self.queue.wait(pending)?)
    }

    pub fn finish(self) -> Outcome {
        let Some((folder, key)) = self.folder else { return Ok(()) };
        signing::commit(folder, &key)
    }
}
