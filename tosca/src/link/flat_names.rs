//! The names of a flat file. All definitions share one namespace there, and no name may change its meaning.

use std::cell::LazyCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::budget::Budget;
use crate::bind::Locations;
use crate::builtin::{self, BuiltinType};
use crate::check::{self, Referent};
use crate::edit::{self, NameUse};
use crate::program::Lookup;
use crate::yaml::{Node, Span};
use crate::{DefId, FileId, Kind, Program, path};

pub(super) struct FlatNames<'p> {
    /// The linked tree, as one unit.
    program: &'p Program,
    uses: FxHashMap<FileId, FxHashMap<Span, NameUse<'p>>>,
    names: FxHashMap<DefId, String>,
    taken: FxHashSet<(Kind, String)>,
    /// The names of templates and capabilities, which a requirement may give in place of a type's.
    local: FxHashSet<(Kind, &'p str)>,
    /// The types that a requirement names in such a place, under a name that is not their own.
    exposed: FxHashSet<DefId>,
}

/// `(NAME, VERSION)` of the release whose folder in the tree holds `file`.
fn release_of(program: &Program, file: FileId) -> Option<(&str, &str)> {
    let mut segments = program.file(file).path.strip_prefix("profiles/")?.split('/');
    segments.next().zip(segments.next())
}

impl<'p> FlatNames<'p> {
    /// The root's names win. Any other name that clashes gets its profile's name as a prefix.
    pub fn new(program: &'p Program, files: &[FileId]) -> Self {
        let mut names = Self {
            program,
            uses: files.iter().map(|file| (*file, edit::name_uses(program, *file))).collect(),
            names: FxHashMap::default(),
            taken: FxHashSet::default(),
            local: FxHashSet::default(),
            exposed: FxHashSet::default(),
        };
        let all: Vec<DefId> = files.iter().flat_map(|file| program.definitions_in(*file)).collect();
        names.reserve(files, &all);
        let (root, name_of) = (program.root(), |id: DefId| &*program.definition(id).name);
        let is_roots = |id| release_of(program, program.file_of(id)) == release_of(program, root);
        let is_alone = |id| {
            let same = program.named(program.kind(id), name_of(id)).iter();
            same.filter(|other| program.home(**other) == program.root_unit()).nth(1).is_none()
        };
        let is_builtin = |id| match program.kind(id) {
            Kind::Function => builtin::FUNCTIONS.contains(&name_of(id)),
            Kind::Data => BuiltinType::ALL.iter().any(|(name, _)| *name == name_of(id)),
            _ => false,
        };
        let ids = || all.iter().copied();
        let visible =
            ids().filter(|id| program.resolve(root, program.kind(*id), name_of(*id)) == Some(*id));
        let unclashing = ids().filter(|id| !is_builtin(*id) && (is_roots(*id) || is_alone(*id)));
        for id in visible.chain(unclashing) {
            names.claim(id, name_of(id).to_owned());
        }
        let mut versions: FxHashMap<&str, FxHashSet<&str>> = FxHashMap::default();
        for (name, version) in files.iter().filter_map(|file| release_of(program, *file)) {
            versions.entry(name).or_default().insert(version);
        }
        for id in ids() {
            if names.names.contains_key(&id) {
                continue;
            }
            let file = program.file_of(id);
            let stem = path::file_name(&program.file(file).path).rsplit_once('.');
            let stem = stem.map_or("file", |(stem, _)| stem);
            let (profile, version) = release_of(program, file).unwrap_or((stem, "local"));
            let detail = if is_roots(id) { stem } else { version };
            let longest = format!("{profile}.{version}.{stem}");
            let prefixes = [profile.to_owned(), format!("{profile}.{detail}"), longest.clone()];
            let numbered = (id.index()..).map(|number| format!("{longest}.{number}"));
            // Of two versions of one profile, neither may pass for the profile as such.
            let has_twin = versions.get(profile).is_some_and(|all| all.len() > 1);
            let mut candidates = prefixes.into_iter().skip(usize::from(has_twin)).chain(numbered);
            candidates.any(|prefix| names.claim(id, format!("{prefix}.{}", name_of(id))));
        }
        names
    }

    /// Notes the names that already mean something other than a definition of the flat file.
    fn reserve(&mut self, files: &[FileId], all: &[DefId]) {
        let program = self.program;
        let capabilities = all.iter().flat_map(|id| program.definition(*id).capabilities.keys());
        self.local.extend(capabilities.map(|name| (Kind::Capability, name.as_str())));
        if let Some(service) = &program.document(program.root()).service {
            self.local.extend(service.nodes.keys().map(|name| (Kind::Node, name.as_str())));
            let relationships = service.relationships.keys();
            self.local.extend(relationships.map(|name| (Kind::Relationship, name.as_str())));
            let own = service
                .functions
                .keys()
                .filter(|name| program.resolve(program.root(), Kind::Function, name).is_none());
            self.taken.extend(own.map(|name| (Kind::Function, name.to_string())));
        }
        // The template may mean a capability by a name that a type has too. The checker knows which.
        let (root, local) = (program.root(), &self.local);
        let analysis = LazyCell::new(|| check::analyze(program, None));
        let is_member = |each: &NameUse| {
            each.kind == Kind::Capability
                && each.lookup.found().is_some()
                && local.contains(&(each.kind, each.name))
                && matches!(analysis.referent(root, each.span), Some(Referent::Member { .. }))
        };
        self.uses.entry(root).or_default().retain(|_, each| !is_member(each));
        for &file in files {
            let uses = &self.uses[&file];
            for each in uses.values() {
                match each.lookup.found() {
                    Some(id) if program.home(id) == program.root_unit() => {}
                    // A normative type is always written with its full name.
                    Some(id) => drop(
                        self.taken.insert((each.kind, program.definition(id).name.to_string())),
                    ),
                    None => drop(self.taken.insert((each.kind, unqualified(each).to_owned()))),
                }
            }
            for reference in &program.document(file).references {
                let found = uses.get(&reference.name.span).and_then(|each| each.lookup.found());
                let Some(id) = found else { continue };
                let (name, kind) = (&*program.definition(id).name, program.kind(id));
                if reference.is_optional && !reference.is_restriction && *reference.name != *name {
                    self.exposed.insert(id);
                }
                // A policy type's target is a node type first, and a group type only if none has that name.
                if kind != reference.kind {
                    self.exposed.insert(id);
                }
            }
        }
    }

    fn claim(&mut self, id: DefId, name: String) -> bool {
        let kind = self.program.kind(id);
        let is_renamed = name != *self.program.definition(id).name;
        let is_captured = (is_renamed || self.exposed.contains(&id))
            && (self.local.contains(&(kind, name.as_str()))
                || (kind == Kind::Group && !self.program.named(Kind::Node, &name).is_empty()));
        // A prefixed group type must not meet a prefixed node type either.
        let twin = match kind {
            Kind::Node if is_renamed => Kind::Group,
            Kind::Group if is_renamed => Kind::Node,
            _ => kind,
        };
        let is_free = !is_captured
            && !self.names.contains_key(&id)
            && !self.taken.contains(&(twin, name.clone()))
            && self.taken.insert((kind, name.clone()));
        self.names.extend(is_free.then_some((id, name)));
        is_free
    }

    /// The file's tree, with the flat file's names and with paths from the top of the tree.
    pub fn apply(&self, file: FileId, locations: &Locations, budget: &Budget) -> Node {
        let program = self.program;
        let name_of =
            |id| self.names.get(&id).map_or(&*program.definition(id).name, String::as_str);
        let defined: FxHashMap<Span, DefId> =
            program.definitions_in(file).map(|id| (program.definition(id).name.span, id)).collect();
        let mut paths = locations.in_file(file);
        paths.retain(|each| each.is_local() && locations.find(file, each.name).is_some());
        let paths: FxHashSet<Span> = paths.iter().map(|location| location.name.span).collect();
        let uses = &self.uses[&file];
        let respell = |span, written: &str| match (defined.get(&span), uses.get(&span)) {
            (Some(id), _) => Some(name_of(*id).to_owned()),
            (_, Some(each)) => {
                Some(each.renamed(written, each.lookup.found().map_or(unqualified(each), name_of)))
            }
            _ => paths.contains(&span).then(|| path::join(&program.file(file).path, written)),
        };
        let root = &program.document(file).yaml.root;
        edit::respelled(root, |span, written| budget.text(respell(span, written)?))
    }
}

/// How the flat file writes a name that is no definition's. A provided profile keeps its own namespace.
fn unqualified<'p>(each: &NameUse<'p>) -> &'p str {
    let colon = each.name.rmatch_indices(':').nth(1).filter(|_| each.lookup == Lookup::Provided);
    colon.map_or(each.name, |(colon, _)| &each.name[colon + 1..])
}
