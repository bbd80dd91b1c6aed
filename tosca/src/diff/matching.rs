//! Which definition of the new version stands for which of the old.

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Change, Impact};
use crate::builtin::{Function, OLDER_OPERATORS};
use crate::{DefId, Kind, Origin, Program};

struct Side<'p> {
    program: &'p Program,
    /// How the entry file names each definition, if it can.
    names: Vec<Option<String>>,
}

impl<'p> Side<'p> {
    fn new(program: &'p Program) -> Self {
        let prefixes = program.prefixes(program.root());
        let name = |id: DefId| {
            let is_normative = program.unit(program.home(id)).origin == Origin::Normative;
            program.spell(program.root(), &prefixes, id).filter(|_| !is_normative)
        };
        Self { program, names: program.definitions().map(name).collect() }
    }

    fn name(&self, id: DefId) -> String {
        self.names[id.index()]
            .clone()
            .unwrap_or_else(|| self.program.definition(id).name.to_string())
    }

    /// What tells a definition apart when its name does not: its profile without a version, and its file.
    fn identity(&self, id: DefId) -> (Kind, String, &'p str, &'p str) {
        let program = self.program;
        let mut profile = String::new();
        if program.home(id) != program.root_unit() {
            profile = program.unit_name(program.home(id));
            profile.truncate(profile.rfind(':').unwrap_or(profile.len()));
        }
        let file = if profile.is_empty() { &program.file(program.file_of(id)).path } else { "" };
        (program.kind(id), profile, file, &program.definition(id).name)
    }

    /// One change for each of the root unit's `definitions`, and one for each import's.
    fn changes(
        &self,
        definitions: impl Iterator<Item = DefId>,
        impact: Impact,
        verb: &str,
    ) -> Vec<Change> {
        let mut groups: IndexMap<_, (DefId, usize)> = IndexMap::new();
        for id in definitions.filter(|id| self.names[id.index()].is_some()) {
            let home = self.program.home(id);
            let own = (home == self.program.root_unit()).then_some(id);
            groups.entry((home, own)).or_insert((id, 0)).1 += 1;
        }
        let change = |((home, own), (id, count)): ((_, Option<DefId>), (DefId, usize))| {
            let profile = || self.program.unit_name(home);
            let reason = match (own, count - 1) {
                (Some(_), _) => verb.to_owned(),
                (None, 0) => format!("{verb}: a name imported from {}", profile()),
                (None, 1) => format!("{verb}, with one more name imported from {}", profile()),
                (None, more) => {
                    format!("{verb}, with {more} more names imported from {}", profile())
                }
            };
            Change {
                impact,
                kind: Some(self.program.kind(id)),
                definition: self.name(id),
                member: None,
                reason,
            }
        };
        groups.into_iter().map(change).collect()
    }
}

/// The names, without namespaces, of the functions that a program calls and nothing declares.
fn undeclared_functions(program: &Program) -> FxHashSet<&str> {
    let calls = program.files().flat_map(|file| {
        let calls = program.document(file).calls.iter().filter(|call| call.builtin.is_none());
        calls.filter(move |call| program.resolve(file, Kind::Function, &call.name).is_none())
    });
    calls.filter_map(|call| call.name.rsplit(':').next()).collect()
}

pub(super) struct Matching<'p> {
    old: Side<'p>,
    new: Side<'p>,
    /// What each old name means in the new version.
    by_name: Vec<Option<DefId>>,
    successors: Vec<Option<DefId>>,
}

impl<'p> Matching<'p> {
    pub fn new(old: &'p Program, new: &'p Program) -> Self {
        let (old, new) = (Side::new(old), Side::new(new));
        let resolve = |id: DefId| {
            let name = old.names[id.index()].as_ref()?;
            new.program.resolve(new.program.root(), old.program.kind(id), name)
        };
        let by_name: Vec<Option<DefId>> = old.program.definitions().map(resolve).collect();
        let by_identity: FxHashMap<_, DefId> =
            new.program.definitions().map(|id| (new.identity(id), id)).collect();
        let successor =
            |id: DefId| by_name[id.index()].or_else(|| by_identity.get(&old.identity(id)).copied());
        let successors = old.program.definitions().map(successor).collect();
        Self { old, new, by_name, successors }
    }

    pub fn successor(&self, old: DefId) -> Option<DefId> {
        self.successors[old.index()]
    }

    pub fn old_name(&self, id: DefId) -> String {
        self.old.name(id)
    }

    pub fn new_name(&self, id: DefId) -> String {
        self.new.name(id)
    }

    /// The names that went and those that came.
    pub fn changes(&self) -> Vec<Change> {
        let kept: FxHashSet<DefId> = self.by_name.iter().flatten().copied().collect();
        let removed =
            self.old.program.definitions().filter(|id| self.by_name[id.index()].is_none());
        let added = self.new.program.definitions().filter(|id| !kept.contains(id));
        let mut changes = self.old.changes(removed, Impact::Breaking, "removed");
        let (hiding, added): (Vec<_>, Vec<_>) = added.partition(|id| {
            let name = self.new.names[id.index()].as_deref().unwrap_or_default();
            let has_meaning = Function::named(name).is_some() || OLDER_OPERATORS.contains(&name);
            self.new.program.kind(*id) == Kind::Function && has_meaning
        });
        changes.extend(self.new.changes(
            hiding.into_iter(),
            Impact::Breaking,
            "added in place of TOSCA's own",
        ));
        let undeclared = undeclared_functions(self.old.program);
        let (declared, added): (Vec<_>, Vec<_>) = added.into_iter().partition(|id| {
            let definition = self.new.program.definition(*id);
            definition.kind == Kind::Function && undeclared.contains(&*definition.name)
        });
        changes.extend(self.new.changes(
            declared.into_iter(),
            Impact::Breaking,
            "declared, where any call passed before",
        ));
        changes.extend(self.new.changes(added.into_iter(), Impact::Compatible, "added"));
        changes
    }
}
