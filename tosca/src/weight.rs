//! Estimates the memory that TOSCA takes once it is loaded, so that too much is refused before it is taken.
//!
//! The estimate depends on the files alone, so every machine gives the same verdict.

use std::sync::atomic::{AtomicU64, Ordering};

use crate::yaml::{Node, Yaml};
use crate::{Kind, Limits};

// Bytes of memory for each of these. The benchmark's `bounded` group holds them against a real server.
const FILE: u64 = 2000;
const TEXT_BYTE: u64 = 2;
const MAP_ENTRY: u64 = 100;
const LIST_ITEM: u64 = 240;
const ALIASED_NODE: u64 = MAP_ENTRY / 2;
const DEFINITION: u64 = 1400;
const PROPERTY: u64 = 450;
/// It is kept as the validation clause that says the same.
const CONSTRAINT: u64 = 900;
const OTHER_MEMBER: u64 = 900;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Size {
    /// Bytes of memory.
    pub weight: u64,
    /// Entries of maps and lists.
    pub entries: u64,
}

impl Size {
    /// The size of the YAML tree alone. It goes by punctuation, since the tree is not built yet.
    fn of_text(yaml: &[u8]) -> Self {
        // In UTF-16 a zero byte follows, in place of the space.
        let starts_entry = |(byte, next): &(&u8, &u8)| {
            matches!(byte, b',' | b'[' | b'{')
                | (matches!(byte, b':' | b'-' | b'?') & (**next <= b' '))
        };
        let entries = yaml.iter().zip(yaml.iter().skip(1)).filter(starts_entry).count() as u64;
        Self { weight: TEXT_BYTE * yaml.len() as u64 + LIST_ITEM * entries, entries }
    }

    /// What the parser may have copied for `<<`.
    pub fn of_aliases(yaml: &Yaml) -> Self {
        Self { weight: ALIASED_NODE.saturating_mul(yaml.alias_nodes as u64), entries: 0 }
    }

    /// The size of the tree and the model, with aliases written out. Counting stops soon after `limit`.
    pub fn of(yaml: &Yaml, limit: u64) -> Self {
        let mut size = Self { weight: FILE + TEXT_BYTE * yaml.text.len() as u64, entries: 0 };
        let counts_text = !yaml.aliases.is_empty();
        // A file that names no dialect is read once more, in its importer's.
        let readings = if yaml.root.get("tosca_definitions_version").is_some() { 1 } else { 2 };
        let mut pending = vec![(&yaml.root, 0)];
        while let Some((node, declared)) = pending.pop().filter(|_| size.weight <= limit) {
            let (entries, items) = (node.entries(), node.items());
            size.entries += (entries.len() + items.len()) as u64;
            size.weight += (MAP_ENTRY + readings * declared) * entries.len() as u64;
            size.weight += LIST_ITEM * items.len() as u64;
            let values = entries.iter().map(|entry| (&entry.value, Some(&entry.key)));
            for (child, key) in values.chain(items.iter().map(|item| (item, None))) {
                // An alias repeats text that the file's length counts only once.
                if counts_text {
                    let texts = [child].into_iter().chain(key).filter_map(Node::text);
                    size.weight += texts.map(|text| text.len() as u64).sum::<u64>();
                }
                if child.text().is_none() {
                    let name = key.and_then(Node::text);
                    pending.push((child, name.map_or(declared, declared_under)));
                }
                pending.extend(key.filter(|key| key.text().is_none()).map(|key| (key, 0)));
            }
        }
        size
    }
}

/// What each name under this keyname adds to the model.
fn declared_under(keyname: &str) -> u64 {
    match keyname {
        "properties" | "attributes" | "inputs" | "outputs" => PROPERTY,
        "capabilities"
        | "requirements"
        | "interfaces"
        | "operations"
        | "notifications"
        | "artifacts"
        | "triggers"
        | "signatures"
        | "node_templates"
        | "relationship_templates"
        | "groups"
        | "policies"
        | "workflows"
        | "steps" => OTHER_MEMBER,
        "constraints" => CONSTRAINT,
        _ if Kind::of_section(keyname).is_some() => DEFINITION,
        _ => 0,
    }
}

/// Adds up the files of one program. Threads that parse at the same time share it.
pub(crate) struct Scale {
    pub limits: Limits,
    weight: AtomicU64,
    entries: AtomicU64,
}

impl Scale {
    pub fn new(limits: Limits) -> Self {
        Self { limits, weight: AtomicU64::new(0), entries: AtomicU64::new(0) }
    }

    /// `limits` for one file, under which the parser stops at aliases that could never fit.
    pub fn bound(&self, limits: Limits) -> Limits {
        let most = usize::try_from(self.limits.weight / ALIASED_NODE).unwrap_or(usize::MAX);
        Limits { alias_nodes: limits.alias_nodes.min(most), ..limits }
    }

    /// Whether the total is still within the limits.
    pub fn add(&self, size: Size) -> bool {
        self.weight.fetch_add(size.weight, Ordering::Relaxed);
        self.entries.fetch_add(size.entries, Ordering::Relaxed);
        !self.is_over()
    }

    /// Whether there is room for `size`, which is needed only for a moment. It counts only if there is none.
    pub fn has_room_for(&self, size: Size) -> bool {
        self.fits(size) || self.add(size)
    }

    /// Whether there is room to build the YAML tree of `text`.
    pub fn has_room_to_parse(&self, text: &[u8]) -> bool {
        // Most files would fit even if each byte began an entry, which spares counting them.
        let bytes = text.len() as u64;
        let most = Size { weight: (TEXT_BYTE + LIST_ITEM) * bytes, entries: bytes };
        self.fits(most) || self.has_room_for(Size::of_text(text))
    }

    fn fits(&self, size: Size) -> bool {
        let entries = self.entries.load(Ordering::Relaxed) + size.entries;
        self.weight().saturating_add(size.weight) <= self.limits.weight
            && entries <= self.limits.yaml_entries as u64
    }

    pub fn weight(&self) -> u64 {
        self.weight.load(Ordering::Relaxed)
    }

    pub fn is_over(&self) -> bool {
        !self.fits(Size::default())
    }

    /// Names the limit that the total is past.
    pub fn refusal(&self) -> String {
        let Limits { weight, yaml_entries, .. } = self.limits;
        if self.entries.load(Ordering::Relaxed) > yaml_entries as u64 {
            format!("with its imports, this has more than the limit of {yaml_entries} YAML entries")
        } else {
            format!(
                "with its imports, and its aliases written out, this needs more than the limit of {} MiB of memory",
                weight >> 20
            )
        }
    }
}
