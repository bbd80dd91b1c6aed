//! The built-in types of TOSCA 1.x, shown as a release of each version: `tosca_simple_yaml:1.3`.

use std::sync::{Arc, OnceLock};

use package::{Digest, Manifest, Release, ReleaseId};
use serde_json::json;
use tosca::program::normative_unit;
use tosca::{Dialect, MemoryFiles, Origin, Program, Unit};

use crate::standalone::alone;
use crate::{Index, Links, Naming, Page, Pages, Surroundings, View, Write, neighbours};

/// No registry takes a release of this name.
pub const NAME: &str = package::rules::NORMATIVE_NAME;
const VERSIONS: [Dialect; 4] = [Dialect::V1_0, Dialect::V1_1, Dialect::V1_2, Dialect::V1_3];

pub struct Normative {
    pub release: Release,
    pub program: Program,
    /// Their names are fit for URLs and for files alike.
    pub index: Index,
    around: Surroundings,
}

/// The release that stands for the built-in types of `program`, if it has any.
pub fn id_in(program: &Program) -> Option<ReleaseId> {
    ReleaseId::new(NAME, program.document(program.normative_file()?).dialect.number()).ok()
}

impl Normative {
    /// `None` for any other release. `latest`, or no version, is 1.3.
    pub fn find(name: &str, version: &str) -> Option<&'static Self> {
        static ALL: [OnceLock<Option<Normative>>; VERSIONS.len()] = [const { OnceLock::new() }; _];
        let is_meant = |own: &Dialect| matches!(version, "" | "latest") || own.number() == version;
        let position = VERSIONS.iter().rposition(is_meant).filter(|_| name == NAME)?;
        ALL[position].get_or_init(|| Self::new(VERSIONS[position])).as_ref()
    }

    fn new(dialect: Dialect) -> Option<Self> {
        const ENTRY: &str = "types.yaml";
        let (version, path) = (dialect.number(), &normative_unit(dialect).entry);
        let text = format!(
            "tosca_definitions_version: {}\n\
             description: The normative types of the TOSCA Simple Profile {version}, and the others that \
             tools for it have built in. Every file of that version has them, with no import.\n",
            dialect.name()
        );
        let digest = Digest::of(&text);
        let manifest: Manifest = serde_json::from_value(json!({
            "format": Manifest::FORMAT, "name": NAME, "version": version, "kind": "library",
            "entry": ENTRY, "dependencies": [],
            "files": {path.as_str(): {"sha256": digest.hex(), "executable": false}},
        }))
        .ok()?;
        let origin = Origin::Release { name: NAME.to_owned(), version: version.to_owned() };
        let files = Arc::new(MemoryFiles::from_iter([(ENTRY, text)]));
        let unit = Arc::new(Unit::new(origin, "", ENTRY, files));
        let program = neighbours::load_alone(&unit);
        let release = Release { manifest, digest, manifest_bytes: Default::default(), unit };
        let (index, around) = (Index::new(&program, Naming::Files), alone(&release, &program));
        Some(Self { release, program, index, around })
    }

    fn pages(&self, links: Links) -> Pages<'_> {
        Pages::new(&self.release, &self.program, &self.index, &self.around, links)
    }

    /// `links` are those of a static site's root.
    pub(crate) fn write<E: Send>(&self, links: &Links, write: &Write<E>) -> Result<(), E> {
        let pages = self.pages(links.clone());
        pages.write_all(write).and_then(|()| pages.write_view(&View::Versions, write))
    }

    pub fn render(&self, links: &Links, page: &Page) -> Option<String> {
        self.pages(links.clone()).render(page)
    }
}
