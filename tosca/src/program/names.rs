//! Resolves names. Namespaces are followed on demand and never flattened, so import cycles cost nothing.

use fixedbitset::FixedBitSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{DefId, FileId, Imported, Program};
use crate::builtin::BuiltinType;
use crate::model::Reference;
use crate::yaml::Text;
use crate::{Kind, keys};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Lookup {
    Found(DefId),
    Builtin(BuiltinType),
    /// Several imports define it, and none of them shadows the others.
    Ambiguous(Vec<DefId>),
    /// The processor has it built in.
    Provided,
    /// It may be in an import that failed, which is reported already.
    Unknowable,
    /// The name up to and including the prefix that no import declares.
    UnknownNamespace(String),
    Missing,
}

impl Lookup {
    pub fn found(&self) -> Option<DefId> {
        match self {
            Self::Found(id) => Some(*id),
            _ => None,
        }
    }
}

#[derive(Default)]
pub(super) struct Names {
    /// In order of id, and so of file.
    definitions: [FxHashMap<Text, Vec<DefId>>; Kind::ALL.len()],
    /// Each namespace's declaring files, in order, and what they import into it.
    namespaces: FxHashMap<Text, Vec<(FileId, Imported)>>,
    /// The files whose names a file shares through imports without a namespace. Empty if there are none.
    merged: Vec<FixedBitSet>,
    /// The files that define a name which another definition has too.
    contested: FixedBitSet,
    /// Files with a root namespace that holds something unknown to us, and what a miss means there.
    incomplete: Vec<(FileId, Lookup)>,
}

impl Names {
    pub(super) fn new(program: &Program) -> Self {
        let mut names = Self::default();
        for id in program.definitions() {
            let definition = program.definition(id);
            names.definitions[definition.kind as usize]
                .entry(definition.name.text.clone())
                .or_default()
                .push(id);
        }
        let namesakes = names.definitions.iter().flat_map(|all| all.values());
        let contested = namesakes.filter(|ids| ids.len() > 1).flatten();
        names.contested = contested.map(|id| program.file_of(*id).0).collect();
        let mut plain_imports = vec![Vec::new(); program.files.len()];
        for file in program.files() {
            let document = program.document(file);
            // After a syntax error, the checker knows which names the lost lines may have held.
            if !document.is_readable
                && document.definitions.is_empty()
                && document.service.is_none()
            {
                names.incomplete.push((file, Lookup::Unknowable));
            }
            for (import, imported) in
                program.document(file).imports.iter().zip(&program.file(file).imports)
            {
                match (&import.namespace, imported) {
                    (Some(namespace), _) => names
                        .namespaces
                        .entry(namespace.text.clone())
                        .or_default()
                        .push((file, *imported)),
                    (None, Imported::File(target)) => plain_imports[file.0].push(target.0),
                    (None, Imported::Provided) => names.incomplete.push((file, Lookup::Provided)),
                    (None, Imported::Failed) => names.incomplete.push((file, Lookup::Unknowable)),
                }
            }
        }
        names.merged = reachable(&plain_imports);
        names
    }
}

/// What each node of a graph reaches.
fn reachable(edges: &[Vec<usize>]) -> Vec<FixedBitSet> {
    let mut order = Vec::with_capacity(edges.len());
    let mut seen = FixedBitSet::with_capacity(edges.len());
    for start in 0..edges.len() {
        let mut path =
            if seen.put(start) { Vec::new() } else { vec![(start, edges[start].iter())] };
        while let Some((node, targets)) = path.last_mut() {
            match targets.next() {
                Some(&target) if !seen.put(target) => path.push((target, edges[target].iter())),
                Some(_) => {}
                None => {
                    order.push(*node);
                    path.pop();
                }
            }
        }
    }
    let mut reach = vec![FixedBitSet::new(); edges.len()];
    // With targets first, one pass is enough unless there are cycles. Those fill fastest back and forth.
    let mut grew = true;
    while std::mem::take(&mut grew) {
        for &node in order.iter().filter(|node| !edges[**node].is_empty()) {
            let mut own = std::mem::take(&mut reach[node]);
            let before = own.count_ones(..);
            for &target in &edges[node] {
                own.grow_and_insert(target);
                own.union_with(&reach[target]);
            }
            grew |= own.count_ones(..) != before;
            reach[node] = own;
        }
        order.reverse();
    }
    reach
}

/// The entries of a list in file order that are in `file`, or failing that in the files that it sees.
fn nearest<'a, T>(
    program: &Program,
    file: FileId,
    all: &'a [T],
    file_of: impl Fn(&T) -> FileId,
) -> Vec<&'a T> {
    let within = |file: FileId| {
        let first = all.partition_point(|each| file_of(each) < file);
        &all[first..first + all[first..].partition_point(|each| file_of(each) == file)]
    };
    let merged = &program.names.merged[file.0];
    match within(file) {
        [] if all.len() > 64 && all.len() > merged.count_ones(..) => {
            merged.ones().flat_map(|seen| within(FileId(seen))).collect()
        }
        [] => all.iter().filter(|each| merged.contains(file_of(each).0)).collect(),
        own => own.iter().collect(),
    }
}

impl Program {
    /// What `name` means in `file`.
    pub fn lookup(&self, file: FileId, kind: Kind, name: &str) -> Lookup {
        let dialect = self.document(file).dialect;
        let builtin = BuiltinType::named(name, dialect).filter(|_| kind == Kind::Data);
        if let Some(builtin) = builtin.filter(|builtin| !builtin.is_legacy()) {
            return Lookup::Builtin(builtin);
        }
        let lookup = self.lookup_qualified(file, kind, name);
        match (lookup, builtin) {
            (found @ Lookup::Found(_), _) => found,
            (_, Some(builtin)) => Lookup::Builtin(builtin),
            (lookup, _) if self.document(file).shares_names && kind != Kind::Function => {
                self.lookup_leniently(file, kind, name, lookup)
            }
            (Lookup::Missing, _) if kind == Kind::Artifact && self.provides(file, kind, name) => {
                Lookup::Provided
            }
            (lookup, _) => lookup,
        }
    }

    /// The definition that `name` means in `file`, if there is exactly one.
    pub fn resolve(&self, file: FileId, kind: Kind, name: &str) -> Option<DefId> {
        self.lookup(file, kind, name).found()
    }

    pub fn lookup_reference(&self, file: FileId, reference: &Reference) -> Lookup {
        let first = self.lookup(file, reference.kind, &reference.name);
        let second = || self.resolve(file, reference.or_kind?, &reference.name);
        first.found().or_else(second).map_or(first, Lookup::Found)
    }

    /// Every definition of that kind with that local name, in any file.
    pub fn named(&self, kind: Kind, name: &str) -> &[DefId] {
        self.names.definitions[kind as usize].get(name).map_or(&[], Vec::as_slice)
    }

    /// Whether the names of `other` are in the root namespace of `file`.
    pub fn sees(&self, file: FileId, other: FileId) -> bool {
        file == other || self.names.merged[file.0].contains(other.0)
    }

    /// `file` and the files whose names are in its root namespace.
    pub fn scope(&self, file: FileId) -> impl Iterator<Item = FileId> {
        std::iter::once(file)
            .chain(self.names.merged[file.0].ones().map(FileId).filter(move |other| *other != file))
    }

    /// The definitions of each name that several imports bring into the root namespace of `file`.
    pub(crate) fn clashes(&self, file: FileId) -> impl Iterator<Item = Vec<DefId>> {
        let contested = self.names.merged[file.0].intersection(&self.names.contested);
        let mut seen = FxHashSet::default();
        contested.flat_map(|other| self.definitions_in(FileId(other))).filter_map(move |id| {
            let (kind, name) = (self.kind(id), &*self.definition(id).name);
            let is_new = self.named(kind, name).len() > 1 && seen.insert((kind, name));
            match is_new.then(|| self.lookup_qualified(file, kind, name))? {
                Lookup::Ambiguous(candidates) => Some(candidates),
                _ => None,
            }
        })
    }

    /// Each file that declares another version of a profile than an earlier file, with that one.
    pub(crate) fn second_versions(&self) -> impl Iterator<Item = [(FileId, &str, &str); 2]> {
        let mut first_seen = FxHashMap::default();
        self.files().filter_map(move |file| {
            let (name, version) = self.document(file).profile.as_deref()?.rsplit_once(':')?;
            let first = *first_seen.entry(name).or_insert((file, name, version));
            (first.2 != version).then_some([first, (file, name, version)])
        })
    }

    /// What the nested namespace `prefix`, such as `my:k8s`, holds for `file`. The error is the first unknown part.
    pub fn namespace<'a>(&self, file: FileId, prefix: &'a str) -> Result<Vec<Imported>, &'a str> {
        let mut current = vec![Imported::File(file)];
        let mut read = 0;
        for part in prefix.split(':') {
            read += part.len() + 1;
            let declared = self.names.namespaces.get(part).map_or(&[][..], Vec::as_slice);
            let mut next = Vec::new();
            for imported in current {
                let Imported::File(file) = imported else {
                    next.push(imported);
                    continue;
                };
                let before = next.len();
                next.extend(
                    nearest(self, file, declared, |(file, _)| *file)
                        .into_iter()
                        .map(|(_, imported)| *imported),
                );
                if next.len() == before && self.miss(file) == Lookup::Unknowable {
                    next.push(Imported::Failed);
                }
            }
            next.sort_unstable();
            next.dedup();
            if next.is_empty() {
                return Err(&prefix[..read - 1]);
            }
            current = next;
        }
        Ok(current)
    }

    /// As [`lookup`](Self::lookup), by the rules of 2.0 whatever the dialect, and with no built-in types.
    pub(crate) fn lookup_qualified(&self, file: FileId, kind: Kind, name: &str) -> Lookup {
        let whole = self.lookup_plain(&[Imported::File(file)], kind, name);
        match name
            .rsplit_once(':')
            .filter(|_| !matches!(whole, Lookup::Found(_) | Lookup::Ambiguous(_)))
        {
            Some((prefix, local)) => match self.namespace(file, prefix) {
                Ok(imports) => self.lookup_plain(&imports, kind, local),
                Err(unknown) => Lookup::UnknownNamespace(unknown.to_owned()),
            },
            None => whole,
        }
    }

    fn lookup_plain(&self, imports: &[Imported], kind: Kind, name: &str) -> Lookup {
        let all = self.named(kind, name);
        let mut visible: Vec<DefId> = Vec::new();
        for imported in imports {
            if let Imported::File(file) = imported {
                visible.extend(nearest(self, *file, all, |id| self.file_of(*id)));
            }
        }
        if visible.len() > 1 {
            visible = self.without_shadowed(visible);
        }
        match visible[..] {
            [only] => Lookup::Found(only),
            [] => {
                let mut misses = imports.iter().map(|imported| match imported {
                    Imported::File(file) => self.miss(*file),
                    Imported::Provided => Lookup::Provided,
                    Imported::Failed => Lookup::Unknowable,
                });
                misses.find(|miss| *miss != Lookup::Missing).unwrap_or(Lookup::Missing)
            }
            _ => Lookup::Ambiguous(visible),
        }
    }

    /// Drops each of these same-named definitions that is imported by the file of another.
    pub fn without_shadowed(&self, mut definitions: Vec<DefId>) -> Vec<DefId> {
        definitions.sort_unstable();
        definitions.dedup();
        let mut imported = FixedBitSet::new();
        for id in &definitions {
            imported.union_with(&self.names.merged[self.file_of(*id).0]);
        }
        let winners: Vec<DefId> = definitions
            .iter()
            .copied()
            .filter(|id| !imported.contains(self.file_of(*id).0))
            .collect();
        // In an import cycle each shadows the other, and none wins.
        if winners.is_empty() { definitions } else { winners }
    }

    fn miss(&self, file: FileId) -> Lookup {
        nearest(self, file, &self.names.incomplete, |(file, _)| *file)
            .first()
            .map_or(Lookup::Missing, |(_, miss)| miss.clone())
    }

    /// Whether the processor has a definition of this name built in, by what `file` and the dialects say.
    pub(super) fn provides(&self, file: FileId, kind: Kind, name: &str) -> bool {
        if self.document(file).shares_names {
            return self.extension.is_some_and(|extension| match kind {
                Kind::Repository => extension.provides_repository(name),
                _ => extension.provides_type(name),
            });
        }
        let entry = self.entry(self.file(file).unit).unwrap_or(file);
        let mut provided = [entry, file]
            .into_iter()
            .flat_map(|file| self.document(file).metadata_list(keys::PROVIDED));
        kind == Kind::Artifact && provided.any(|each| each.text() == Some(name))
    }

    /// 1.x tools keep one table of names: a file may use what its importer imports, with or without a prefix.
    fn lookup_leniently(&self, file: FileId, kind: Kind, name: &str, strict: Lookup) -> Lookup {
        let lean = || self.file(file).note_leaning();
        if let Lookup::Ambiguous(candidates) = &strict {
            // As in tosca-parser, the last import wins.
            lean();
            return Lookup::Found(candidates[candidates.len() - 1]);
        }
        let anywhere = |name: &str| {
            let is_shared = |id: &&DefId| self.document(self.file_of(**id)).shares_names;
            let all = || self.named(kind, name).iter().filter(is_shared);
            let seen = all().find(|id| self.sees(file, self.file_of(**id)));
            let found = *seen.or_else(|| all().next())?;
            (!self.is_built_in(found)).then(lean);
            Some(found)
        };
        let behind_prefixes = || {
            let splits =
                name.match_indices(['.', ':']).map(|(at, _)| (&name[..at], &name[at + 1..]));
            splits.filter_map(|(prefix, local)| {
                let declared = self.names.namespaces.get(prefix)?;
                let near = self.namespace(file, prefix).unwrap_or_else(|_| {
                    lean();
                    declared.iter().map(|(_, imported)| *imported).collect()
                });
                Some(self.lookup_plain(&near, kind, local))
            })
        };
        let version = self.document(file).dialect;
        let direct = anywhere(name);
        let found = (direct.filter(|id| !self.is_built_in(*id)))
            .or_else(|| behind_prefixes().find_map(|lookup| lookup.found()))
            .or(direct)
            .or_else(|| anywhere(self.built_in_name(kind, name, version)?));
        match found {
            Some(id) => Lookup::Found(self.as_meant_in(id, version)),
            None if self.provides(file, kind, name)
                || behind_prefixes().any(|lookup| lookup == Lookup::Provided) =>
            {
                Lookup::Provided
            }
            None if self.names.incomplete.iter().any(|(_, miss)| *miss == Lookup::Unknowable) => {
                (strict != Lookup::Unknowable).then(lean);
                Lookup::Unknowable
            }
            None => strict,
        }
    }
}
