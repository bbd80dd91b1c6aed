//! Releases that do not import one another, loaded together so that the checker can relate their types.

use std::collections::BTreeMap;
use std::sync::Arc;

use package::ReleaseId;
use tosca::{DefId, Limits, LoadOptions, Program, Resolver, Unavailable, Unit};

use crate::{Index, Naming};

pub struct Neighbours {
    pub(crate) program: Program,
    pub(crate) index: Index,
}

/// By `NAME:VERSION`.
struct Loaded(BTreeMap<String, Arc<Unit>>);

impl Resolver for Loaded {
    fn profiles(&self, names: &[&str]) -> Vec<Result<Arc<Unit>, Unavailable>> {
        let missing = |name| Unavailable { reason: format!("no profile `{name}`"), help: None };
        names.iter().map(|name| self.0.get(*name).cloned().ok_or_else(|| missing(name))).collect()
    }
}

impl Neighbours {
    /// Joins the releases of `programs`, whose files it shares. `None` if they hold no release.
    pub fn new<'p>(
        programs: impl IntoIterator<Item = &'p Program>,
        naming: Naming,
    ) -> Option<Self> {
        let units = programs.into_iter().flat_map(|each| each.units().map(|unit| each.unit(unit)));
        let by_id =
            units.filter_map(|unit| Some((ReleaseId::of_unit(unit)?.to_string(), unit.clone())));
        let loaded = Loaded(by_id.collect());
        let all: Vec<Arc<Unit>> = loaded.0.values().cloned().collect();
        let (root, further) = all.split_first()?;
        // Each program has passed the limits, and this one adds no file.
        let limits = Limits {
            weight: u64::MAX,
            yaml_entries: usize::MAX,
            closure_packages: usize::MAX,
            ..Limits::default()
        };
        let program =
            Program::load(root, further, &loaded, &LoadOptions { limits, processor: None });
        Some(Self { index: Index::new(&program, naming), program })
    }

    /// The definition here that is `id` in `other`.
    pub(crate) fn same(&self, other: &Program, id: DefId) -> Option<DefId> {
        let location = |program: &Program, id| {
            let file = program.file_of(id);
            (program.unit_of(file).origin.clone(), program.file(file).path.clone())
        };
        let (wanted, definition) = (location(other, id), other.definition(id));
        let named = self.program.named(definition.kind, &definition.name);
        named.iter().copied().find(|own| location(&self.program, *own) == wanted)
    }
}
