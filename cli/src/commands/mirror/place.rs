//! Either end of a mirror: a registry or a folder.

use std::collections::HashMap;
use std::fmt;
use std::path::Path;

use bytes::Bytes;
use package::api::{Access, Identity, Key, Published, ReleaseDetail};
use package::mirror::{MirrorRecord, MirrorStatus};
use package::{Limits, PackageName, Processor, ReleaseId};
use workspace::{Address, Client, Home, Method, release_path};

use super::folder::Folder;
use crate::failure::{Failure, Outcome};
use crate::options::Global;

pub enum Place {
    Registry(Client),
    Folder(Folder),
}

/// The bundles that bind a contract, each with its processor.
pub type Bundles = Vec<(ReleaseId, Option<Processor>)>;

impl Place {
    pub fn source(text: Option<&str>, global: &Global) -> Outcome<Self> {
        Self::open(text, "TOSCAPKG_FROM_TOKEN", global, Folder::read)
    }

    pub fn target(text: Option<&str>, global: &Global) -> Outcome<Self> {
        let target = Self::open(text, "TOSCAPKG_TO_TOKEN", global, Folder::read_or_start)?;
        if let Self::Registry(client) = &target {
            let is_admin = client.has_token()
                && client
                    .get::<Identity>("/api/v1/me", &[])
                    .map_err(|failure| failure.about(&target))?
                    .token
                    .access
                    == Access::Admin;
            if !is_admin {
                return Err(Failure::input(format!(
                    "mirroring to {target} needs an admin token of that registry"
                ))
                .hint(format!("run `toscapkg login {target}`, or set TOSCAPKG_TO_TOKEN")));
            }
        }
        Ok(target)
    }

    fn open(
        text: Option<&str>,
        token_variable: &str,
        global: &Global,
        folder: fn(&Path) -> Outcome<Folder>,
    ) -> Outcome<Self> {
        let address: Address = match text {
            Some(path) if !path.contains("://") => {
                return folder(Path::new(path)).map(Self::Folder);
            }
            Some(url) if !global.offline => url.parse().map_err(Failure::usage)?,
            _ => Client::require(global)?.address,
        };
        let own = std::env::var(token_variable).ok().filter(|token| !token.trim().is_empty());
        let usual = Client::configured(global)?.filter(|usual| usual.address.is_same(&address));
        Ok(Self::Registry(match (own, usual) {
            (None, Some(usual)) => usual,
            (own, _) => {
                let stored = Home::locate()?.credentials()?.token(&address).cloned();
                Client::new(address, own.or(stored))
            }
        }))
    }

    /// Oldest first.
    pub fn versions(&self, name: &PackageName) -> Outcome<Vec<ReleaseId>> {
        Ok(match self {
            Self::Folder(folder) => folder
                .records()
                .map(|record| record.id.clone())
                .filter(|id| id.name == *name)
                .collect(),
            Self::Registry(client) => {
                let list = client.versions(name).map_err(|failure| failure.about(self))?;
                list.versions
                    .into_iter()
                    .rev()
                    .map(|entry| ReleaseId { name: name.clone(), version: entry.version })
                    .collect()
            }
        })
    }

    /// `chains` keeps the key chain of each signer that has been seen.
    pub fn describe(
        &self,
        id: &ReleaseId,
        chains: &mut HashMap<String, Vec<Key>>,
    ) -> Outcome<(MirrorRecord, Bundles)> {
        let client = match self {
            Self::Folder(folder) => return folder.describe(id),
            Self::Registry(client) => client,
        };
        let detail: ReleaseDetail = client.get(&release_path(id), &[])?;
        let signer = &detail.release.signer;
        if !chains.contains_key(signer) {
            chains.insert(signer.clone(), client.key_chain(signer)?);
        }
        let keys = chains[signer].clone();
        let record = MirrorRecord { id: id.clone(), ..MirrorRecord::new(detail.release, keys) };
        Ok((
            record,
            detail.bundles.into_iter().map(|bundle| (bundle.id, bundle.processor)).collect(),
        ))
    }

    pub fn archive(&self, id: &ReleaseId, limits: &Limits) -> Outcome<Bytes> {
        match self {
            Self::Folder(folder) => folder.archive(id, limits),
            Self::Registry(client) => Ok(client.download(id, limits)?),
        }
    }

    /// Brings the release's state up to date, if it is there.
    pub fn offer(&mut self, record: &MirrorRecord) -> Outcome<MirrorStatus> {
        match self {
            Self::Folder(folder) => folder.offer(record),
            Self::Registry(client) => {
                Ok(client.send(Method::PATCH, "/api/v1/admin/mirror", record)?)
            }
        }
    }

    pub fn store(&mut self, record: &MirrorRecord, bytes: Bytes) -> Outcome {
        match self {
            Self::Folder(folder) => folder.store(record, bytes),
            Self::Registry(client) => {
                let origin = serde_json::json!(record.origin).to_string();
                client.upload::<Published>(&record.id, &[("origin", &origin)], bytes)?;
                Ok(())
            }
        }
    }

    pub fn finish(&self) -> Outcome {
        match self {
            Self::Folder(folder) => folder.save(),
            Self::Registry(_) => Ok(()),
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Folder(folder) => folder.path.display().fmt(out),
            Self::Registry(client) => client.address.fmt(out),
        }
    }
}
