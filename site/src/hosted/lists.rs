//! What spans a static registry: its home page and its search index. Both are kept up a name at a time.

use std::collections::{BTreeMap, BTreeSet};

use package::{Digest, PackageName};
use serde::{Deserialize, Serialize};

use super::{Hosted, read_json, write_json};
use crate::registry::Home;
use crate::release::{Write, write_shared};
use crate::{Links, Listed, search};

const PATH: &str = "search/home.json";
/// The home page lists the names that were released last. The search page lists them all.
const MOST_LISTED: usize = 200;
/// The index is in this many files, so that a release rewrites a small share of it.
const PARTS: u8 = 64;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Lists {
    recent: Vec<Listed>,
    /// How many names each part of the index has.
    counts: BTreeMap<String, usize>,
    /// The lines of the parts that have changed.
    #[serde(skip)]
    parts: BTreeMap<String, BTreeSet<String>>,
}

impl Lists {
    pub fn read(registry: &impl Hosted) -> Self {
        read_json(registry, PATH)
    }

    /// `current` is the name's current release, and `line` that release in the index.
    pub fn set(
        &mut self,
        registry: &impl Hosted,
        name: &PackageName,
        current: Option<Listed>,
        line: Option<String>,
    ) {
        self.recent.retain(|each| each.id.name != *name);
        self.recent.extend(current);
        let hash = u8::from_str_radix(&Digest::of(name.key()).hex()[..2], 16).unwrap_or_default();
        let path = format!("search/{:02}.js", hash % PARTS);
        let lines = self.parts.entry(path.clone()).or_insert_with(|| {
            let text =
                String::from_utf8(registry.read(&path).unwrap_or_default()).unwrap_or_default();
            text.lines().map(|line| format!("{line}\n")).collect()
        });
        lines.retain(|own| !search::is_line_of(own, name));
        lines.extend(line);
        self.counts.insert(path, lines.len());
    }

    pub fn write<E>(mut self, links: &Links, write: &Write<E>) -> Result<(), E> {
        for (path, lines) in std::mem::take(&mut self.parts) {
            write(&path, String::from_iter(lines).as_bytes())?;
        }
        self.recent.sort_by(|one, other| {
            (&other.published_at, &one.id).cmp(&(&one.published_at, &other.id))
        });
        self.recent.truncate(MOST_LISTED);
        self.recent.sort_by_cached_key(|each| each.id.name.key());
        write_json(write, PATH, &self)?;
        let names = self.counts.values().sum();
        let home = Home { links, releases: self.recent, namespaces: Vec::new(), names };
        write("index.html", home.page().as_bytes())?;
        write_shared(links, &Vec::from_iter(self.counts.into_keys()), write)
    }
}
