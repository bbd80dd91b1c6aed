//! Where `publish` puts releases: on a server or in a folder.

use package::ReleaseId;
use package::api::{PublishStatus, Published};
use package::keys::SigningKey;
use package::tested::SignedResults;
use workspace::{Call, Client, Folder, Pending, Queue, Ticket};

use super::Publish;
use crate::failure::{Failure, Outcome};
use crate::signing;

pub struct Destination {
    /// Reads it. For a folder, that is as it was before this run.
    pub client: Client,
    pub folder: Option<Folder>,
    /// What is on its way to a server.
    pub queue: Queue,
}

impl Destination {
    pub fn server(client: Client) -> Self {
        Self { queue: Queue::new(&client), client, folder: None }
    }

    pub fn folder(path: &std::path::Path, command: &Publish) -> Outcome<Self> {
        let no_url = || {
            Failure::usage(format!("`{}` has no public URL yet", path.display())).hint(
                "pass `--public-url URL`, where it will be hosted: compilers need whole URLs in what they import",
            )
        };
        if path.to_string_lossy().contains("://") {
            return Err(
                Failure::usage("`--to` takes a folder").hint("name a server with `--registry URL`")
            );
        }
        let limits = command.packages.imports.limits.limits();
        let mut folder = match (command.dry_run, &command.public_url) {
            (true, _) => Folder::rehearse(path, limits)?,
            (false, None) if !path.exists() => return Err(no_url()),
            (false, _) => Folder::open(path, limits)?,
        };
        match &command.public_url {
            Some(url) => folder.set_public_url(url),
            None if folder.public_url().is_none() && !command.dry_run => return Err(no_url()),
            None => {}
        }
        let client = folder.client()?;
        Ok(Self { folder: Some(folder), ..Self::server(client) })
    }

    /// The unlocked key for this run. `signs_releases` is false if all of them are signed already.
    pub fn key(&self, command: &Publish, signs_releases: bool) -> Outcome<Option<SigningKey>> {
        let option = &command.packages.key;
        let key = match (&self.folder, command.dry_run) {
            // A pull request's job has no key, and a rehearsal keeps nothing that it signs.
            (Some(_), true) => Some(SigningKey::generate()?),
            (Some(folder), false) => return option.for_folder(folder).map(Some),
            (None, _) if !signs_releases => None,
            (None, true) => option.find()?.filter(|_| self.client.has_token()),
            (None, false) if self.client.address.is_loopback() => Some(option.find_or_create()?),
            (None, false) => Some(option.require()?),
        };
        key.map(signing::unlocked).transpose()
    }

    /// A folder takes it at once. For a server it is queued, and counts only if `needs` succeed.
    pub fn upload(
        &mut self,
        command: &Publish,
        (id, csar): (&ReleaseId, bytes::Bytes),
        needs: Vec<Ticket>,
    ) -> Outcome<Pending<Published>> {
        if let Some(folder) = &mut self.folder {
            return Ok(Pending::Done(folder.publish(csar, command.allow_breaking)?));
        }
        let flags = [("dry_run", command.dry_run), ("allow_breaking", command.allow_breaking)];
        let set = flags.into_iter().filter(|(_, is_set)| *is_set);
        let call = Call::upload(id, &Vec::from_iter(set.map(|(name, _)| (name, "true"))), csar);
        Ok(Pending::Queued(self.queue.add(call, needs)))
    }

    pub fn add_results(
        &mut self,
        (id, results): (&ReleaseId, &SignedResults),
        upload: Option<Ticket>,
    ) -> Outcome<Pending<PublishStatus>> {
        Ok(match &mut self.folder {
            Some(folder) => Pending::Done(folder.add_results(id, results)?),
            None => Pending::Queued(self.queue.add(Call::add_results(id, results), upload)),
        })
    }

    /// A folder shows all of a run's releases at once.
    pub fn finish(self, key: Option<&SigningKey>) -> Outcome {
        match self.folder.zip(key) {
            Some((folder, key)) => signing::commit(folder, key),
            None => Ok(()),
        }
    }
}
