//! Writes a static registry.
//!
//! Changes gather in memory, and show when [`Folder::commit`] replaces the signed index in one step.
//! All that the new index lists is in place by then.

mod active;
mod admit;
mod disk;
mod library;
mod linked;
mod mirrored;
mod older;
mod pages;
mod status;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use disk::Disk;
use library::Library;
use linked::Withheld;
pub use older::open_older;
use package::api::KeyState;
use package::keys::{PublicKey, SigningKey};
use package::{Limits, ReleaseId};

use super::index::host::Freshness;
use super::index::root::{self, Root};
use super::index::{Index, archive_path, table};
use super::{Address, Client};
use crate::{Error, Home, Result};

/// A folder has no accounts: whoever holds its key may do all that a server's admin may.
const ACCOUNT: &str = "admin";
/// What a registry has at the top of its folder.
const OWN_NAMES: [&str; 10] = [
    root::PATH,
    table::FOLDER,
    "packages",
    "import",
    "flat",
    "profiles",
    "search",
    "static",
    "index.html",
    "search.html",
];

pub struct Folder {
    /// As the user gave it.
    path: PathBuf,
    limits: Limits,
    index: Index,
    /// The index as it was found, and its signer. `None` if there was none.
    found: Option<(Root, PublicKey)>,
    /// `None` in a rehearsal, which writes nothing.
    disk: Option<Disk>,
    library: Library,
    /// The releases that were added or whose state changed, and those that an interrupted run left.
    changed: BTreeSet<ReleaseId>,
    was_interrupted: bool,
    /// It has the `mirror.json` of an earlier toscapkg.
    is_older: bool,
}

impl Folder {
    /// Creates the folder if need be, and keeps other writers out until this is dropped.
    pub fn open(path: &Path, limits: Limits) -> Result<Self> {
        let mut folder = Self::read(path, limits, Some(Disk::lock(path)?))?;
        folder.discard_unlisted()?;
        Ok(folder)
    }

    /// As [`open`](Self::open), for a registry that must be there.
    pub fn open_existing(path: &Path, limits: Limits) -> Result<Self> {
        if ![root::PATH, older::PATH].iter().any(|file| path.join(file).is_file()) {
            return Err(no_registry(&path.display()));
        }
        Self::open(path, limits)
    }

    /// Applies every rule, and writes nothing.
    pub fn rehearse(path: &Path, limits: Limits) -> Result<Self> {
        Self::read(path, limits, None)
    }

    fn read(path: &Path, limits: Limits, disk: Option<Disk>) -> Result<Self> {
        let address = Address::of_folder(path).map_err(Error::usage)?;
        let (index, found) = match Index::read(&address, Freshness::Any, None)? {
            Some((index, signer)) => {
                let root = index.root.clone();
                (index, Some((root, signer)))
            }
            None => (Index::new(address, Root::default(), None), None),
        };
        let mut folder = Self {
            path: path.to_owned(),
            was_interrupted: Disk::journal(path)?.is_some(),
            is_older: found.is_none() && path.join(older::PATH).exists(),
            library: Library::default(),
            changed: BTreeSet::new(),
            limits,
            index,
            found,
            disk,
        };
        if folder.is_older {
            folder.adopt_older()?;
        } else if folder.found.is_none() {
            folder.require_room()?;
        } else {
            folder.require_newest()?;
        }
        Ok(folder)
    }

    /// Signed again, an older copy would pass with every reader, without the releases, yanks and
    /// revocations that came after it.
    fn require_newest(&self) -> Result {
        let (home, root) = (Home::locate()?, &self.index.root);
        let public = self.public_url().and_then(|url| Address::of_url(url).ok());
        for address in [self.address()].into_iter().chain(&public) {
            let seen = home.seen_index(address)?.filter(|seen| root.is_of(seen));
            let Some(seen) = seen.filter(|seen| root.serial < seen.serial) else { continue };
            let path = self.path.display();
            let message =
                format!("`{path}` is older than the index that you have seen at {address}");
            let serials = format!("its serial number is {}, and was {}", root.serial, seen.serial);
            return Err(Error::input(message).details([serials]).hint(format!(
                "bring the folder up to date; to drop all that came after this copy, \
                 run `toscapkg key forget --registry {address}`"
            )));
        }
        Ok(())
    }

    /// A new registry must not take the place of the user's own files.
    fn require_room(&self) -> Result {
        let is_there = |name: &&str| self.path.join(name).symlink_metadata().is_ok();
        // A first run that was interrupted has left all but the index.
        let is_ours = |name: &&str| self.was_interrupted && *name != root::PATH;
        let Some(name) = OWN_NAMES.into_iter().find(|name| is_there(name) && !is_ours(name)) else {
            return Ok(());
        };
        let path = self.path.display();
        Err(Error::input(format!("`{path}` is not a registry, and has a `{name}` of its own"))
            .hint("give a new or empty folder, or put back the registry's signed `index.json`"))
    }

    fn discard_unlisted(&mut self) -> Result {
        let Some(disk) = &self.disk else { return Ok(()) };
        for id in Disk::journal(&self.path)?.unwrap_or_default() {
            if self.index.record(&id)?.is_none() {
                disk.remove(&archive_path(&id))?;
                let is_only = self.index.family(&id.name)?.releases.is_empty();
                let pages = if is_only { id.name.to_string() } else { release_folder(&id) };
                disk.remove(&format!("profiles/{}", tosca::portable::path(&pages)))?;
                self.processors().iter().try_for_each(|each| linked::remove(disk, each, &id))?;
                self.changed.insert(id);
            }
        }
        Ok(())
    }

    /// The key that signed the index. `None` if there is none yet.
    pub fn signer(&self) -> Option<&PublicKey> {
        self.found.as_ref().map(|(_, signer)| signer)
    }

    pub fn address(&self) -> &Address {
        &self.index.address
    }

    pub fn public_url(&self) -> Option<&str> {
        self.index.root.public_url.as_deref()
    }

    pub fn set_public_url(&mut self, url: &Address) {
        self.index.root.public_url = Some(url.to_string());
    }

    /// Reads the registry as it is now.
    pub fn client(&mut self) -> Result<Client> {
        self.list_changed()?;
        Ok(Client::of_index(self.index.snapshot()))
    }

    /// Refuses a key whose signature the registry's readers would refuse.
    pub fn require_key(&self, key: &PublicKey) -> Result {
        let (own, path) = (key.fingerprint(), self.path.display());
        let Some((root, found)) = &self.found else { return Ok(()) };
        let signer = found.fingerprint();
        if self.index.key(&own)?.is_some_and(|known| known.state != KeyState::Active) {
            return Err(Error::input(format!("your key {own} was revoked in `{path}`"))
                .hint("pass the present key with `--key`, or set TOSCAPKG_KEY"));
        }
        self.index.require_signer(key, &root.seen(found)).map_err(|_| {
            Error::input(format!("`{path}` is signed by {signer}, and your key is {own}")).hint(
                format!(
                    "pass that key with `--key`, or set TOSCAPKG_KEY; its holder hands the \
                     registry over with `toscapkg key add NEW.pub --to {path}`"
                ),
            )
        })?;
        if own == signer {
            return Ok(());
        }
        // Anyone can endorse a public key, and would so get an index of their own signed by it.
        let seen = Home::locate()?.seen_index(self.address())?;
        if seen.is_some_and(|seen| seen.signer == signer) {
            return Ok(());
        }
        let message =
            format!("`{path}` is signed by {signer}, and your key would vouch for all of it");
        Err(Error::input(message).hint(format!(
            "if that key's holder has handed it over, run `toscapkg key trust {signer} --registry {path}`"
        )))
    }

    /// Updates what searches and lists show of each name that has changed.
    fn list_changed(&mut self) -> Result {
        for name in BTreeSet::from_iter(self.changed.iter().map(|id| id.name.clone())) {
            let family = self.index.family(&name)?;
            let Some(current) = family.current() else { continue };
            let loaded = (!current.yanked).then(|| self.load(current)).transpose()?;
            let entries =
                loaded.map(|(release, program)| site::search::entries(&release, &program));
            self.index.list(current, entries.unwrap_or_default());
        }
        Ok(())
    }

    /// `changed`, and every release whose closure may hold one of those.
    fn affected(&self) -> Result<BTreeSet<ReleaseId>> {
        let (mut affected, mut pending) = (BTreeSet::new(), Vec::from_iter(self.changed.clone()));
        while let Some(id) = pending.pop() {
            if affected.insert(id.clone()) {
                pending.extend(self.index.dependents(&id, usize::MAX)?);
                let record = self.index.record(&id)?;
                pending.extend(record.into_iter().flat_map(|own| own.release.standing.into_keys()));
            }
        }
        Ok(affected)
    }

    /// Writes all that follows from the changes, and signs the index. With no change, it writes nothing.
    pub fn commit(mut self, key: &SigningKey, home: &Home) -> Result<Withheld> {
        let before = self.found.as_ref().map(|(root, _)| root.clone()).unwrap_or_default();
        let has_moved = before.public_url != self.index.root.public_url && self.found.is_some();
        let has_changed = self.index.table.has_changes() || has_moved || !self.changed.is_empty();
        if !has_changed && !self.was_interrupted {
            return Ok(Withheld::new());
        }
        self.note_key(&key.public())?;
        let written_by = env!("CARGO_PKG_VERSION").to_owned();
        if has_moved || self.was_interrupted || before.written_by != written_by {
            self.changed.extend(self.index.all_releases()?.iter().map(|release| release.id()));
        }
        self.list_changed()?;
        let Some(disk) = &self.disk else { return Ok(Withheld::new()) };
        disk.begin(None)?;
        disk.prepare_for_hosts()?;
        let affected = self.affected()?;
        let signer = key.public().fingerprint();
        let withheld = self.write_linked(disk, &affected, &before.processors, &signer)?;
        self.write_pages(disk, &Vec::from_iter(affected))?;

        let parts = self.index.table.save(|name, text| {
            disk.write_durably(&format!("{}/{name}", table::FOLDER), text.as_bytes())
        })?;
        // By the time, a registry that is built afresh still follows the one that it replaces.
        let now = u64::try_from(jiff::Timestamp::now().as_millisecond()).unwrap_or_default();
        let serial = now.max(before.serial.saturating_add(1));
        let created = if self.found.is_some() { before.created } else { serial };
        let root = Root { serial, created, written_by, parts, ..self.index.root.clone() };
        disk.write_durably(root::PATH, root.sign(key)?.as_bytes())?;
        // A reader who has just fetched the index before this one still finds its parts.
        let kept = root.parts.iter().chain(&before.parts).map(table::Part::file_name);
        disk.retain(table::FOLDER, &kept.collect())?;
        if self.is_older {
            disk.remove(older::PATH)?;
        }
        disk.end()?;
        // The registry is whole, even if the home folder cannot be written.
        home.trust_index(self.address(), Some(root.seen(&key.public()))).ok();
        Ok(withheld)
    }
}

/// `NAME/VERSION`, as every system can create it.
fn release_folder(id: &ReleaseId) -> String {
    tosca::portable::path(&format!("{}/{}", id.name, id.version)).into_owned()
}

pub fn no_registry(folder: &impl std::fmt::Display) -> Error {
    Error::input(format!("`{folder}` is not a registry: it has no signed {}", root::PATH)).hint(
        "give a folder that `toscapkg publish --to DIR` or `toscapkg mirror --to DIR` wrote, \
         or a URL that starts with `https://`",
    )
}
