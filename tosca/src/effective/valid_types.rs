use std::sync::Arc;

use super::{Source, Types};
use crate::model::Name;
use crate::{DefId, Kind, Program};

/// A list of valid types, such as `valid_capability_types`.
pub struct ValidTypes {
    pub source: Source,
    pub names: Vec<Name>,
    /// What each of the names means.
    pub types: Vec<Option<DefId>>,
    /// The types that derive from no other in the list, by rank. `None` if a name did not resolve.
    roots: Option<Vec<DefId>>,
}

impl ValidTypes {
    /// Whether `id` is in the list or derives from a type in it. What cannot be known is admitted.
    pub fn admits(&self, program: &Program, id: DefId) -> bool {
        const MOST_TRIED: usize = 16;
        let is_copy =
            || self.types.iter().flatten().take(MOST_TRIED).any(|it| program.is_a(id, *it));
        self.roots.is_none() || program.is_open(id) || self.surely_admits(program, id) || is_copy()
    }

    /// Whether a type in the list derives from `id`.
    pub fn has_subtype_of(&self, program: &Program, id: DefId) -> bool {
        let roots = self.roots.as_deref().unwrap_or_default();
        let first = roots.partition_point(|root| program.rank(*root) < program.rank(id));
        roots.get(first).is_some_and(|root| program.derives_from(*root, id))
    }

    /// The first names, for a message.
    pub fn listing(&self) -> String {
        const MOST_LISTED: usize = 10;
        let more = (self.names.len() > MOST_LISTED).then_some("...");
        self.names
            .iter()
            .take(MOST_LISTED)
            .map(|name| &**name)
            .chain(more)
            .collect::<Vec<_>>()
            .join(", ")
    }

    pub fn surely_admits(&self, program: &Program, id: DefId) -> bool {
        let roots = self.roots.as_deref().unwrap_or_default();
        let after = roots.partition_point(|root| program.rank(*root) <= program.rank(id));
        roots[..after].last().is_some_and(|root| program.derives_from(id, *root))
    }
}

impl Types<'_> {
    pub(super) fn valid_types(
        self,
        source: Source,
        names: &Option<Vec<Name>>,
        kinds: &[Kind],
    ) -> Option<Arc<ValidTypes>> {
        let (program, names) = (self.program, names.as_deref()?);
        let resolve =
            |name: &Name| kinds.iter().find_map(|kind| program.resolve(source.file, *kind, name));
        let types: Vec<Option<DefId>> = names.iter().map(resolve).collect();
        let roots = types.iter().copied().collect::<Option<Vec<DefId>>>().map(|mut roots| {
            roots.sort_by_key(|id| program.rank(*id));
            roots.dedup_by(|later, earlier| program.derives_from(*later, *earlier));
            roots
        });
        Some(Arc::new(ValidTypes { source, names: names.to_vec(), types, roots }))
    }
}
