//! Where a mirror goes: a server or a folder.

use package::api::{Access, Identity, PublishStatus, Published};
use package::keys::SigningKey;
use package::mirror::{MirrorRecord, MirrorStatus};
use package::tested::SignedResults;
use package::{Csar, Limits, ReleaseId};
use workspace::{Address, Client, Folder, Home, Method};

use crate::failure::{Failure, Outcome};
use crate::output;
use crate::signing::{self, KeyOption};

pub enum Target {
    Server(Client),
    Folder(Box<(Folder, SigningKey)>),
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
        let Some(path) = client.address.folder() else { return Ok(Self::Server(client)) };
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
        Ok(Self::Folder(Box::new((folder, key))))
    }

    /// Brings the release's state up to date, if it is there.
    pub fn offer(&mut self, record: &MirrorRecord) -> Outcome<MirrorStatus> {
        Ok(match self {
            Self::Folder(own) => own.0.offer(record),
            Self::Server(client) => client.send(Method::PATCH, "/api/v1/admin/mirror", record),
        }?)
    }

    pub fn store(&mut self, record: &MirrorRecord, csar: &Csar) -> Outcome {
        Ok(match self {
            Self::Folder(own) => own.0.store(record, csar),
            Self::Server(client) => {
                let origin = serde_json::json!(record.origin).to_string();
                let query = [("origin", &*origin)];
                client.upload::<Published>(&record.id, &query, csar.bytes.clone()).map(drop)
            }
        }?)
    }

    pub fn add_results(
        &mut self,
        id: &ReleaseId,
        results: &SignedResults,
    ) -> Outcome<PublishStatus> {
        Ok(match self {
            Self::Folder(own) => own.0.add_results(id, results),
            Self::Server(client) => client.add_results(id, results),
        }?)
    }

    pub fn finish(self) -> Outcome {
        let Self::Folder(own) = self else { return Ok(()) };
        let (folder, key) = *own;
        Ok(folder.commit(&key, &Home::locate()?)?)
    }
}
