//! Where an import of a file leads (6.8.2.2).

use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use url::Url;

use super::{DefId, FileId, Program, Unavailable, UnitId};
use crate::{Kind, Origin, Unit, closest, path};

pub(super) enum Destination {
    File(Arc<Unit>, String),
    Url(Url),
}

/// For each file that is not there, the one that may have been meant. Thousands may import it.
pub(super) type Missing = RefCell<FxHashMap<(UnitId, String), Option<String>>>;

impl Program {
    /// Where `location` leads when `file` imports it from `repository`, or from none.
    pub(super) fn destination(
        &self,
        file: FileId,
        location: &str,
        repository: Option<DefId>,
        missing: &Missing,
    ) -> Result<Destination, Unavailable> {
        let path = without_file_scheme(location);
        let Some(repository) = repository.filter(|_| path::scheme(path).is_none()) else {
            return self.destination_from(file, location, missing);
        };
        let definition = self.definition(repository);
        let url =
            definition.node.get("url").unwrap_or(&definition.node).text().ok_or_else(|| {
                Unavailable::new(
                    format!("the repository `{}` has no URL", definition.name),
                    "give it a `url`",
                )
            })?;
        let root = without_file_scheme(url).trim_end_matches('/');
        self.destination_from(
            self.file_of(repository),
            &format!("{root}/{}", path.trim_start_matches('/')),
            missing,
        )
    }

    fn destination_from(
        &self,
        file: FileId,
        written: &str,
        missing: &Missing,
    ) -> Result<Destination, Unavailable> {
        let (unit, from) = (self.unit_of(file), &self.file(file).path);
        let location = without_file_scheme(written);
        let url = match &unit.origin {
            _ if path::scheme(location).is_some() => Url::parse(location),
            Origin::Remote(host) => {
                host.join(&path::url_encode(from)).and_then(|own| own.join(location))
            }
            _ => {
                // A `file:` URL cannot climb above its root (RFC 3986, 5.2.4), which is the package's.
                let clamped =
                    || unit.files.locate(path::join(from, location).trim_start_matches("../"));
                let found =
                    unit.find(from, location).or_else(|| (written != location).then(clamped)?);
                let found = found.map(|path| Destination::File(unit.clone(), path));
                return found.ok_or_else(|| self.no_such_file(file, location, missing));
            }
        };
        let url = url.map_err(|error| Unavailable {
            reason: format!("`{location}` is not a URL: {error}"),
            help: None,
        })?;
        if url.scheme() == "file" && unit.origin != Origin::Sources {
            return Err(Unavailable::new(
                format!("`{url}` is a local file, which only local sources may import"),
                "a downloaded file cannot read this machine's files",
            ));
        }
        Ok(Destination::Url(url))
    }

    fn no_such_file(&self, file: FileId, location: &str, missing: &Missing) -> Unavailable {
        let (unit, from) = (self.unit_of(file), &self.file(file).path);
        let (wanted, mut missing) = (path::join(from, location), missing.borrow_mut());
        let near = missing.entry((self.file(file).unit, wanted.clone())).or_insert_with(|| {
            let neighbours = unit.files.neighbours(path::folder(&wanted));
            closest(&wanted, neighbours.iter().map(String::as_str)).map(str::to_owned)
        });
        let help = match near {
            Some(near) if near.to_lowercase() == wanted.to_lowercase() => {
                format!("the file is `{}`: letter case matters", path::relative(from, near))
            }
            Some(near) => format!("did you mean `{}`?", path::relative(from, near)),
            None => format!("it was looked for at `{}`", unit.name_of(&wanted)),
        };
        Unavailable::new(format!("no file `{location}` to import"), help)
    }

    /// The repository that `file` calls `name`, among the imports that are loaded so far (6.8.4).
    pub(super) fn find_repository(&self, file: FileId, name: &str) -> Option<DefId> {
        let defined_in = |file, name: &str| {
            self.definitions_in(file).find(|id| {
                self.kind(*id) == Kind::Repository && *self.definition(*id).name == *name
            })
        };
        let (mut pending, mut seen) = (VecDeque::from([(file, name)]), FxHashSet::default());
        while let Some((file, name)) = pending.pop_front() {
            if let Some(found) = defined_in(file, name) {
                return Some(found);
            }
            for (import, imported) in
                self.document(file).imports.iter().zip(&self.file(file).imports)
            {
                let within = |prefix: &str| name.strip_prefix(prefix)?.strip_prefix(':');
                let next =
                    imported.file().zip(import.namespace.as_deref().map_or(Some(name), within));
                pending.extend(next.filter(|next| seen.insert(*next)));
            }
        }
        let local_name = name.rsplit(':').next().filter(|_| self.document(file).shares_names)?;
        self.files().find_map(|file| defined_in(file, local_name))
    }
}

/// Whether `location` starts at the root of the repository that holds its importer.
pub(super) fn starts_at_root(location: &str) -> bool {
    location.starts_with('/') && !location.starts_with("//")
}

/// The path in a relative `file:` URL. Any other location stays as it is.
fn without_file_scheme(location: &str) -> &str {
    location.strip_prefix("file:").filter(|rest| !rest.starts_with("//")).unwrap_or(location)
}
