//! How one release imports a file of another, without naming the registry that it came from.

use std::fmt;
use std::sync::Arc;

use url::Url;

use crate::program::Located;
use crate::{FileId, Origin, Program, Unavailable, Unit, closest, path};

/// `toscapkg://NAME/VERSION/PATH`. With no path, it is the release's entry.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReleaseFile {
    pub name: String,
    pub version: String,
    pub path: String,
}

impl ReleaseFile {
    const SCHEME: &str = "toscapkg";

    pub fn parse(url: &Url) -> Option<Self> {
        let name = url.host_str().filter(|_| url.scheme() == Self::SCHEME)?;
        let rest = path::url_decode(url.path().strip_prefix('/')?);
        let (version, file) = rest.split_once('/').unwrap_or((&rest, ""));
        Some(Self {
            name: path::url_decode(name),
            version: version.into(),
            path: path::join("", file),
        })
    }

    /// `None` unless `file` is in a release other than the program's root.
    pub fn of(program: &Program, file: FileId) -> Option<Self> {
        let Origin::Release { name, version } = program.unit_of(file).origin.clone() else {
            return None;
        };
        let file = program.file(file);
        (file.unit != program.root_unit()).then(|| Self { name, version, path: file.path.clone() })
    }

    /// `NAME:VERSION`.
    pub fn release(&self) -> String {
        format!("{}:{}", self.name, self.version)
    }

    /// Finds the file in `unit`, which is the release.
    pub fn within(&self, unit: Arc<Unit>) -> Located {
        let wanted = if self.path.is_empty() { &unit.entry } else { &self.path };
        if let Some(found) = unit.files.locate(wanted).filter(|_| !path::leaves_package(wanted)) {
            return Ok((unit, found));
        }
        let neighbours = unit.files.neighbours(path::folder(wanted));
        let help = match closest(wanted, neighbours.iter().map(String::as_str)) {
            Some(near) => format!("did you mean `{near}`?"),
            None => format!("its entry is `{}`", unit.entry),
        };
        Err(Unavailable::new(format!("{} has no file `{wanted}`", self.release()), help))
    }
}

impl fmt::Display for ReleaseFile {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, version, path } = self;
        write!(out, "{}://{}", Self::SCHEME, path::url_encode(&format!("{name}/{version}/{path}")))
    }
}

#[test]
fn a_reference_reads_back_as_written() {
    let file = ReleaseFile {
        name: "Acme.my_queues".into(),
        version: "1.0.0+build".into(),
        path: "50% off/a#b?.yaml".into(),
    };
    assert_eq!(ReleaseFile::parse(&file.to_string().parse().unwrap()), Some(file));
}
