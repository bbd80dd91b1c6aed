//! What all the pages of a release need, worked out once: addresses, and who uses what.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use package::{PackageName, ReleaseId};
use rustc_hash::{FxHashMap, FxHashSet};
use tosca::bind::unbound_sites;
use tosca::program::Lookup;
use tosca::yaml::{Span, Text};
use tosca::{DefId, FileId, Kind, Program, UnitId};

/// What a definition's name must be fit for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Naming {
    Urls,
    /// Files on any system, so names that differ only in case clash.
    Files,
}

impl Naming {
    fn stem(self, name: &str) -> Text {
        const LONGEST_FILE_NAME: usize = 120;
        const LONGEST_SEGMENT: usize = 600;
        let clipped = |length| &name[..name.floor_char_boundary(length)];
        let is_safe = |letter: char| letter.is_alphanumeric() || "-_.".contains(letter);
        match self {
            Self::Urls => clipped(LONGEST_SEGMENT).replace(char::is_control, "_").into(),
            Self::Files => clipped(LONGEST_FILE_NAME).replace(|each| !is_safe(each), "_").into(),
        }
    }

    fn key(self, slug: &str) -> Text {
        if self == Self::Files { slug.to_lowercase().into() } else { slug.into() }
    }
}

pub struct Index {
    releases: FxHashMap<UnitId, ReleaseId>,
    files: FxHashMap<String, FileId>,
    slugs: Vec<Text>,
    /// The root unit's definitions, in the order of their names.
    sections: BTreeMap<Kind, Vec<DefId>>,
    by_slug: FxHashMap<(Kind, Text), DefId>,
    /// The names in each file that lead to a definition, in order.
    uses: FxHashMap<FileId, OnceLock<Vec<(Span, DefId)>>>,
    /// The positions among each file's references of those that nothing defines, in the order written.
    undefined: FxHashMap<FileId, OnceLock<Vec<usize>>>,
    /// The root unit's definitions that name each definition, other than as their parent.
    users: FxHashMap<DefId, Vec<DefId>>,
    /// The node types that declare a capability of each type.
    offerers: FxHashMap<DefId, Vec<DefId>>,
    pub(crate) prefixes: FxHashMap<FileId, String>,
    /// The program has a function, or an operation that must be bound.
    pub(crate) has_declared_needs: bool,
}

impl Index {
    /// `program` has a release as its root.
    pub fn new(program: &Program, naming: Naming) -> Self {
        let release = |unit| Some((unit, ReleaseId::of_unit(program.unit(unit))?));
        let mut releases: FxHashMap<_, _> = program.units().filter_map(release).collect();
        let mut shown = program.root_unit();
        if let Some((file, id)) = program.normative_file().zip(crate::normative::id_in(program)) {
            let unit = program.file(file).unit;
            shown = if releases.get(&shown) == Some(&id) { unit } else { shown };
            releases.insert(unit, id);
        }
        let mut index = Self {
            releases,
            files: program
                .files_of(shown)
                .map(|file| (program.file(file).path.clone(), file))
                .collect(),
            slugs: slugs(program, naming),
            sections: BTreeMap::new(),
            by_slug: FxHashMap::default(),
            uses: program.files().map(|file| (file, OnceLock::new())).collect(),
            undefined: program.files().map(|file| (file, OnceLock::new())).collect(),
            users: FxHashMap::default(),
            offerers: FxHashMap::default(),
            prefixes: program.prefixes(program.root()),
            has_declared_needs: program.definitions().any(|id| program.kind(id) == Kind::Function)
                || program
                    .files()
                    .any(|file| unbound_sites(program.document(file)).next().is_some()),
        };
        for id in program.definitions_of(shown) {
            index.sections.entry(program.kind(id)).or_default().push(id);
            index.by_slug.insert((program.kind(id), index.slugs[id.index()].clone()), id);
            for used in index.used_by(program, id) {
                index.users.entry(used).or_default().push(id);
            }
        }
        for section in index.sections.values_mut() {
            section.sort_by_cached_key(|id| program.definition(*id).name.to_lowercase());
        }
        for id in program.definitions() {
            let types = program.definition(id).capabilities.values().flat_map(|own| &own.type_name);
            let file = program.file_of(id);
            for capability in types.filter_map(|name| program.resolve(file, Kind::Capability, name))
            {
                index.offerers.entry(capability).or_default().push(id);
            }
        }
        index
    }

    /// The last segment of a definition's address: its name, and `~2`, `~3`... if that is taken.
    pub fn slug(&self, id: DefId) -> &str {
        &self.slugs[id.index()]
    }

    pub fn find(&self, kind: Kind, slug: &str) -> Option<DefId> {
        self.by_slug.get(&(kind, slug.into())).copied()
    }

    pub fn sections(&self) -> impl Iterator<Item = (Kind, &[DefId])> {
        self.sections.iter().map(|(kind, definitions)| (*kind, &definitions[..]))
    }

    pub fn section(&self, kind: Kind) -> &[DefId] {
        self.sections.get(&kind).map_or(&[], Vec::as_slice)
    }

    pub fn release(&self, unit: UnitId) -> Option<&ReleaseId> {
        self.releases.get(&unit)
    }

    pub(crate) fn releases(&self) -> impl Iterator<Item = &ReleaseId> {
        self.releases.values()
    }

    /// The root unit's file at `path`, if the program holds it.
    pub(crate) fn file(&self, path: &str) -> Option<FileId> {
        self.files.get(path).copied()
    }

    /// Whether the program holds some version of this profile.
    pub(crate) fn holds(&self, name: &PackageName) -> bool {
        self.releases.values().any(|release| release.name == *name)
    }

    /// The uses in `file` that start within `span`.
    pub(crate) fn uses(&self, program: &Program, file: FileId, span: Span) -> &[(Span, DefId)] {
        let all = self.uses[&file].get_or_init(|| uses(program, file));
        let from = &all[all.partition_point(|(each, _)| each.start < span.start)..];
        &from[..from.partition_point(|(each, _)| each.start < span.end)]
    }

    /// The names within a definition that nothing defines.
    pub(crate) fn undefined_in<'p>(
        &self,
        program: &'p Program,
        id: DefId,
    ) -> impl Iterator<Item = &'p str> {
        let (file, span) = (program.file_of(id), program.definition(id).span());
        let references = &program.document(file).references;
        let all = self.undefined[&file].get_or_init(|| {
            let is_undefined = |at: &usize| {
                let lookup = program.lookup_reference(file, &references[*at]);
                (references[*at].is_restriction || !references[*at].is_optional)
                    && matches!(lookup, Lookup::Missing | Lookup::UnknownNamespace(_))
            };
            let mut all: Vec<usize> = (0..references.len()).filter(is_undefined).collect();
            all.sort_by_key(|at| references[*at].name.span);
            all
        });
        let first = all.partition_point(|at| references[*at].name.span.start < span.start);
        let names = all[first..].iter().map(|at| &references[*at].name);
        names.take_while(move |name| name.span.start < span.end).map(|name| &**name)
    }

    pub(crate) fn used_by(&self, program: &Program, id: DefId) -> Vec<DefId> {
        let definition = program.definition(id);
        let parent = definition.parent.as_ref().map(|name| name.span);
        let within = self.uses(program, program.file_of(id), definition.span()).iter();
        let mut used: Vec<DefId> = within
            .filter(|(span, used)| Some(*span) != parent && *used != id)
            .map(|(_, used)| *used)
            .collect();
        used.sort_unstable();
        used.dedup();
        used
    }

    pub(crate) fn users(&self, id: DefId) -> &[DefId] {
        self.users.get(&id).map_or(&[], Vec::as_slice)
    }

    /// The node types that have a capability of this type or of one derived from it, declared or inherited.
    pub(crate) fn offering(
        &self,
        program: &Program,
        capability: DefId,
    ) -> impl Iterator<Item = DefId> {
        let declarers =
            program.subtree(capability).iter().filter_map(|each| self.offerers.get(each));
        let (mut declarers, mut seen) = (declarers.flatten(), FxHashSet::default());
        let mut below: &[DefId] = &[];
        std::iter::from_fn(move || {
            loop {
                match below.split_first() {
                    Some((id, rest)) if seen.insert(*id) => {
                        below = rest;
                        return Some(*id);
                    }
                    // All that derive from it have been given too.
                    Some((id, _)) => below = &below[program.subtree(*id).len()..],
                    None => below = program.subtree(*declarers.next()?),
                }
            }
        })
    }
}

fn uses(program: &Program, file: FileId) -> Vec<(Span, DefId)> {
    let document = program.document(file);
    let references = document.references.iter().filter_map(|reference| {
        Some((reference.name.span, program.lookup_reference(file, reference).found()?))
    });
    let calls = document.calls.iter().filter_map(|call| {
        Some((call.name.span, program.resolve(file, Kind::Function, &call.name)?))
    });
    let bound = document.bindings.iter().flatten().filter_map(|binding| {
        Some((binding.definition.span, program.resolve(file, binding.kind, &binding.definition)?))
    });
    let defined = program.definitions_in(file).map(|id| (program.definition(id).name.span, id));
    let mut uses: Vec<(Span, DefId)> =
        references.chain(calls).chain(bound).chain(defined).collect();
    uses.sort_unstable();
    uses.dedup_by_key(|(span, _)| *span);
    uses
}

/// A unit's files are reached in the same order in every program, so a slug is the same in all.
fn slugs(program: &Program, naming: Naming) -> Vec<Text> {
    let name = |id| &*program.definition(id).name;
    let mut slugs: Vec<Text> = program.definitions().map(|id| naming.stem(name(id))).collect();
    let key = |id, slug: &str| (program.home(id), program.kind(id), naming.key(slug));
    let mut taken = FxHashSet::default();
    let mut renamed = Vec::new();
    // A name that had to be altered never takes the address of one that did not.
    let mut in_turn: Vec<DefId> = program.definitions().collect();
    in_turn.sort_by_key(|id| slugs[id.index()] != name(*id));
    for id in in_turn {
        let slug = &slugs[id.index()];
        if matches!(slug.as_str(), "" | "." | "..") || !taken.insert(key(id, slug)) {
            renamed.push(id);
        }
    }
    let mut last_numbers = FxHashMap::default();
    for id in renamed {
        let stem = slugs[id.index()].clone();
        let number = last_numbers.entry(key(id, &stem)).or_insert(1);
        slugs[id.index()] = loop {
            *number += 1;
            let slug = format!("{stem}~{number}");
            if taken.insert(key(id, &slug)) {
                break slug.into();
            }
        };
    }
    slugs
}
