//! Finds the files and addresses that artifacts and implementations name.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Bindings, MemberPath, Resolved, Runtime, implementations_in};
use crate::model::{Artifact, ArtifactUse, Bound, Implementation, Name};
use crate::yaml::Span;
use crate::{Code, DefId, Fault, FileId, Kind, Origin, Program, closest, path};

/// A path or address, written in some file.
pub struct Location<'p> {
    pub name: &'p Name,
    /// It is in a named repository, and so not in the package.
    pub in_repository: bool,
    /// An implementation has it as a bare word, which may be meant as an artifact's name.
    pub is_bare: bool,
}

impl Location<'_> {
    pub fn is_local(&self) -> bool {
        !self.in_repository && path::scheme(self.name).is_none() && !self.name.starts_with('$')
    }
}

/// An artifact definition, and the file that writes it.
pub type Defined<'p> = (FileId, &'p Artifact);

pub struct Locations<'p> {
    program: &'p Program,
    /// The artifacts that bundles add to types, by name and type.
    bound: FxHashMap<&'p str, FxHashMap<DefId, Defined<'p>>>,
    /// The names of the artifacts that types define. Any other name needs no effective type.
    written: FxHashSet<&'p str>,
    /// The type or function that each implementation, by its file and span, belongs to.
    owners: FxHashMap<(FileId, Span), Vec<DefId>>,
}

impl<'p> Locations<'p> {
    pub fn new(program: &'p Program, bindings: &Bindings<'p>) -> Self {
        let artifacts = program.files().flat_map(|file| &program.document(file).artifacts);
        let written = artifacts.map(|artifact| &*artifact.name).collect();
        let mut locations =
            Self { program, written, bound: FxHashMap::default(), owners: FxHashMap::default() };
        for binding in &bindings.all {
            match (binding.bound, &binding.member) {
                (Bound::Artifact(artifact), MemberPath::Artifact(_)) => {
                    locations
                        .bound
                        .entry(&artifact.name)
                        .or_default()
                        .insert(binding.definition, (binding.file, artifact));
                }
                (bound, _) => locations
                    .owners
                    .entry((binding.file, bound.node().span))
                    .or_default()
                    .push(binding.definition),
            }
        }
        for file in
            program.files().filter(|file| !program.document(*file).implementations.is_empty())
        {
            for id in program.definitions_in(file) {
                for (_, implementation) in implementations_in(program.definition(id)) {
                    locations.owners.entry((file, implementation.node.span)).or_default().push(id);
                }
            }
        }
        locations
    }

    /// The artifact that `name` means on the type `owner`, whether a type or a bundle defines it.
    pub fn artifact(&self, owner: DefId, name: &str) -> Option<Defined<'p>> {
        let bound = self.bound.get(name);
        // Many types may each have their own of one name, and those need no search.
        if let Some(own) = bound.and_then(|bound| bound.get(&owner)) {
            return Some(*own);
        }
        let table = self.written.contains(name).then(|| &self.program.types().of(owner).artifacts);
        let written = table.and_then(|table| table.get(name)).and_then(|member| {
            let owner = member.declaration.source.owner?;
            let artifact = self.program.definition(owner).artifacts.get(name)?;
            Some((owner, (member.declaration.source.file, artifact)))
        });
        let inherited =
            bound.into_iter().flatten().filter(|(id, _)| self.program.derives_from(owner, **id));
        // Of two ancestors, the nearer has the smaller subtree.
        let nearest = written
            .into_iter()
            .chain(inherited.map(|(id, defined)| (*id, *defined)))
            .min_by_key(|(id, _)| self.program.subtree(*id).len());
        nearest.map(|(_, defined)| defined)
    }

    /// Where the code or artifact of a binding is, and the file that says so.
    pub fn of(&self, binding: &Resolved<'p>) -> Option<(FileId, &'p Name)> {
        match binding.bound {
            Bound::Implementation(code) => self.primary(binding.file, binding.definition, code),
            Bound::Artifact(artifact) => Some((binding.file, artifact.file.as_ref()?)),
        }
    }

    /// Whether the processor has the bound implementation built in.
    pub fn is_builtin(&self, binding: &Resolved<'p>) -> bool {
        self.of(binding).is_some_and(|(_, name)| Runtime::of(name) == Ok(Runtime::Builtin))
    }

    /// Where the primary artifact of an implementation of `owner` is, and the file that says so.
    pub fn primary(
        &self,
        file: FileId,
        owner: DefId,
        implementation: &'p Implementation,
    ) -> Option<(FileId, &'p Name)> {
        let (file, artifact) = match implementation.primary.as_ref()? {
            ArtifactUse::Inline(artifact) => (file, &**artifact),
            ArtifactUse::Bare(name) => match self.artifact(owner, name) {
                Some(defined) => defined,
                None => return Some((file, name)),
            },
        };
        Some((file, artifact.file.as_ref()?))
    }

    /// Every location that `file` writes.
    pub fn in_file(&self, file: FileId) -> Vec<Location<'p>> {
        let document = self.program.document(file);
        let of_artifacts = document.artifacts.iter().filter_map(|artifact| {
            Some(Location {
                name: artifact.file.as_ref()?,
                in_repository: artifact.repository.is_some(),
                is_bare: false,
            })
        });
        let mut locations: Vec<Location> = of_artifacts.collect();
        let mut template_artifacts = None;
        for implementation in &document.implementations {
            for artifact_use in implementation.uses() {
                let ArtifactUse::Bare(name) = artifact_use else { continue };
                let names_artifact = match self.owners.get(&(file, implementation.node.span)) {
                    Some(owners) => {
                        owners.iter().any(|owner| self.artifact(*owner, name).is_some())
                    }
                    None => template_artifacts
                        .get_or_insert_with(|| self.template_artifacts(file))
                        .contains(&**name),
                };
                if !names_artifact {
                    locations.push(Location { name, in_repository: false, is_bare: true });
                }
            }
        }
        locations
    }

    /// The names of the artifacts of a file's node templates and of their types.
    fn template_artifacts(&self, file: FileId) -> FxHashSet<&'p str> {
        let document = self.program.document(file);
        let templates = document.service.iter().flat_map(|service| service.nodes.values());
        let names = templates.filter_map(|template| template.type_name.as_ref());
        let types: FxHashSet<DefId> =
            names.filter_map(|name| self.program.resolve(file, Kind::Node, name)).collect();
        let inherited =
            types.into_iter().flat_map(|id| self.program.types().of(id).artifacts.names());
        document
            .artifacts
            .iter()
            .map(|artifact| &*artifact.name)
            .chain(inherited)
            .chain(self.bound.keys().copied())
            .collect()
    }

    /// The package path of a local location that `file` writes, if it is there.
    pub fn find(&self, file: FileId, location: &Name) -> Option<String> {
        let (unit, from) = (self.program.unit_of(file), &self.program.file(file).path);
        // Winery keeps an artifact's file in `files/ARTIFACT/`, and writes only its name.
        let in_own_folder = || {
            let mut artifacts = self.program.document(file).artifacts.iter();
            let own = artifacts
                .find(|each| each.file.as_ref().is_some_and(|own| own.span == location.span))?;
            unit.files.locate(&path::join(from, &format!("files/{}/{location}", own.name)))
        };
        let is_winery = path::extension(from) == "tosca";
        is_winery.then(in_own_folder).flatten().or_else(|| unit.find(from, location))
    }

    /// Tells whether one of `files` names a package path, or a folder that holds it.
    pub fn named_paths(&self, files: &[FileId]) -> impl Fn(&str) -> bool + use<> {
        let mut named = FxHashSet::default();
        for &file in files {
            let local = self.in_file(file).into_iter().filter(Location::is_local);
            named.extend(local.filter_map(|location| self.find(file, location.name)));
        }
        move |path| named.contains(path) || path::folders_above(path).any(|up| named.contains(up))
    }

    pub(super) fn faults(&self, files: impl Iterator<Item = FileId>) -> Vec<(FileId, Fault)> {
        let mut faults = Vec::new();
        let (mut wasm_errors, mut reported) = (FxHashMap::default(), FxHashSet::default());
        for file in
            files.filter(|file| !matches!(self.program.unit_of(*file).origin, Origin::Remote(_)))
        {
            let document = self.program.document(file);
            if document.dialect.is_v2() {
                faults.extend(self.runtime_faults(file));
            }
            let unbound = self.unresolved_bindings(file);
            for location in self.in_file(file).iter().filter(|location| location.is_local()) {
                let fault = match self.find(file, location.name) {
                    None if location.is_bare && unbound.contains(&location.name.span) => None,
                    None => Some(self.missing(file, location)),
                    Some(path)
                        if path::extension(&path) == "wasm"
                            && reported.insert((file, path.clone())) =>
                    {
                        let error = wasm_errors
                            .entry((self.program.file(file).unit, path))
                            .or_insert_with_key(|(_, path)| self.wasm_error(file, path));
                        error.as_deref().map(|error| wasm_fault(location.name, error))
                    }
                    Some(_) => None,
                };
                faults.extend(fault.map(|fault| (file, fault)));
            }
        }
        faults
    }

    /// The bare names in bindings that bind nothing. They are reported as that, and only as that.
    fn unresolved_bindings(&self, file: FileId) -> FxHashSet<Span> {
        let bindings = self.program.document(file).bindings.iter().flatten();
        let unresolved = bindings
            .filter(|binding| !self.owners.contains_key(&(file, binding.bound.node().span)));
        let mut spans = FxHashSet::default();
        unresolved
            .for_each(|binding| binding.bound.node().walk(&mut |node| spans.extend([node.span])));
        spans
    }

    /// Only code has a runtime: another artifact, such as an image, may have any scheme.
    fn runtime_faults(&self, file: FileId) -> Vec<(FileId, Fault)> {
        let mut faults = Vec::new();
        for implementation in &self.program.document(file).implementations {
            let owner = self
                .owners
                .get(&(file, implementation.node.span))
                .and_then(|owners| owners.first());
            let Some((file, name)) =
                owner.and_then(|owner| self.primary(file, *owner, implementation))
            else {
                continue;
            };
            if let Err((message, help)) = Runtime::of(name) {
                faults
                    .push((file, Fault::new(Code::InvalidLocation, name.span, message).help(help)));
            }
        }
        faults
    }

    fn missing(&self, file: FileId, location: &Location) -> Fault {
        let (name, from) = (location.name, &self.program.file(file).path);
        let wanted = path::join(from, name);
        let neighbours = self.program.unit_of(file).files.neighbours(path::folder(&wanted));
        let near = closest(&wanted, neighbours.iter().map(String::as_str))
            .map(|near| path::relative(from, near));
        let message = if location.is_bare {
            format!("no artifact or file `{name}`")
        } else {
            format!("no file `{name}`")
        };
        let help =
            format!("it was looked for at `{}`", self.program.unit_of(file).name_of(&wanted));
        Fault::new(Code::MissingArtifact, name.span, message).help(help).suggest(near)
    }

    fn wasm_error(&self, file: FileId, path: &str) -> Option<String> {
        let bytes = self.program.unit_of(file).files.read(path).ok()?;
        let error = wasmparser::Validator::new_with_features(wasmparser::WasmFeatures::all())
            .validate_all(&bytes)
            .err()?;
        let reason = error.message().lines().next().unwrap_or_default();
        Some(format!("{reason}, at byte {}", error.offset()))
    }
}

fn wasm_fault(name: &Name, error: &str) -> Fault {
    let message = format!("`{name}` is not a valid Wasm module or component");
    Fault::new(Code::InvalidWasm, name.span, message).note(error).help("build the binary again")
}
