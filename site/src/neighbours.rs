//! Releases that do not import one another, loaded together so that the checker can relate their types.

use std::collections::BTreeMap;
use std::sync::Arc;

use package::ReleaseId;
use tosca::{
    DefId, Limits, LoadOptions, MemoryFiles, Origin, Program, Resolver, Unavailable, Unit,
};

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

impl Loaded {
    fn new<'p>(programs: impl IntoIterator<Item = &'p Program>) -> Self {
        let units = programs.into_iter().flat_map(|each| each.units().map(|unit| each.unit(unit)));
        let by_id = |unit: &Arc<Unit>| Some((ReleaseId::of_unit(unit)?.to_string(), unit.clone()));
        Self(units.filter_map(by_id).collect())
    }

    /// The releases have passed the limits and are in memory, so they are not weighed again.
    fn load(&self, root: &Arc<Unit>, further: &[Arc<Unit>]) -> Program {
        let (weight, yaml_entries, closure_packages) = (u64::MAX, usize::MAX, usize::MAX);
        let limits = Limits { weight, yaml_entries, closure_packages, ..Limits::default() };
        Program::load(root, further, self, &LoadOptions { limits, processor: None })
    }
}

/// Whether a template that imports only releases of `program` has no error.
pub(crate) fn passes_check(template: &str, program: &Program) -> bool {
    let files = MemoryFiles::from_iter([("main.yaml", template.to_owned())]);
    let unit = Arc::new(Unit::new(Origin::Sources, "", "main.yaml", Arc::new(files)));
    !tosca::check::check(&Loaded::new([program]).load(&unit, &[])).has_errors()
}

/// A unit that imports no release.
pub(crate) fn load_alone(unit: &Arc<Unit>) -> Program {
    Loaded(BTreeMap::new()).load(unit, &[])
}

/// One of the releases of `program`, as the root of a program of its own.
pub(crate) fn rooted_at(program: &Program, root: &ReleaseId) -> Option<Program> {
    let loaded = Loaded::new([program]);
    Some(loaded.load(loaded.0.get(&root.to_string())?, &[]))
}

impl Neighbours {
    /// Joins the releases of `programs`, whose files it shares. `None` if they hold no release.
    pub fn new<'p>(
        programs: impl IntoIterator<Item = &'p Program>,
        naming: Naming,
    ) -> Option<Self> {
        let loaded = Loaded::new(programs);
        let all: Vec<Arc<Unit>> = loaded.0.values().cloned().collect();
        let (root, further) = all.split_first()?;
        let program = loaded.load(root, further);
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
