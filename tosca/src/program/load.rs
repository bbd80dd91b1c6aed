//! Follows imports breadth first, so that files parse in parallel and profiles are asked for together.

use std::convert::Infallible;
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use super::locate::{Destination, Missing, starts_at_root};
use super::resolver::{Located, Resolver, TryResolver, Unavailable};
use super::{DefId, File, FileId, Imported, Program, UnitId, normative_unit};
use crate::model::{Import, ImportTarget};
use crate::weight::{Scale, Size};
use crate::yaml::{Span, Text};
use crate::{Code, Document, Fault, FileError, Kind, Limits, Unit, builtin, keys, path};

#[derive(Clone, Debug, Default)]
pub struct LoadOptions {
    pub limits: Limits,
    /// A versionless import of this name is the processor's own profile.
    pub processor: Option<String>,
}

impl Program {
    /// Loads `root`, the `further` roots and all that they import.
    pub fn load(
        root: &Arc<Unit>,
        further: &[Arc<Unit>],
        resolver: &dyn Resolver,
        options: &LoadOptions,
    ) -> Self {
        let Ok(program) = Self::try_load::<Infallible>(root, further, &resolver, options);
        program
    }

    /// As [`load`](Self::load), but it stops at the resolver's first error.
    pub fn try_load<E>(
        root: &Arc<Unit>,
        further: &[Arc<Unit>],
        resolver: &dyn TryResolver<E>,
        options: &LoadOptions,
    ) -> Result<Self, E> {
        let program = Program {
            units: Vec::new(),
            entries: Vec::new(),
            roots: Vec::new(),
            normative: None,
            extension: None,
            files: Vec::new(),
            definition_files: Vec::new(),
            names: Default::default(),
            hierarchy: Default::default(),
            effective: Default::default(),
            faults: Vec::new(),
            weight: 0,
            is_over_limits: false,
        };
        let mut loader = Loader {
            program,
            resolver,
            options,
            unit_ids: FxHashMap::default(),
            file_ids: FxHashMap::default(),
            followed: 0,
            repositories: FxHashMap::default(),
            missing: Default::default(),
            scale: Scale::new(options.limits),
        };
        for unit in std::iter::once(root).chain(further) {
            loader.add_root(unit, &unit.entry);
        }
        root.others.iter().for_each(|other| loader.add_root(root, other));
        loader.follow_imports()?;
        if let Some(unit) = loader.program.normative_version().map(normative_unit) {
            loader.program.normative = loader.add_file(unit, &unit.entry, None).ok();
        }
        loader.weigh_prefixes();
        let is_over_limits =
            loader.scale.is_over() || loader.program.units.len() >= options.limits.closure_packages;
        let mut program =
            Program { weight: loader.scale.weight(), is_over_limits, ..loader.program };
        program.names = super::names::Names::new(&program);
        program.relate_types();
        Ok(program)
    }
}

/// One import of one file.
#[derive(Clone, Copy)]
struct Edge {
    file: FileId,
    position: usize,
    /// The repository that the imported file is in, if an import named one.
    repository: Option<DefId>,
}

struct Loader<'a, E> {
    program: Program,
    resolver: &'a dyn TryResolver<E>,
    options: &'a LoadOptions,
    unit_ids: FxHashMap<*const Unit, UnitId>,
    file_ids: FxHashMap<(UnitId, String), FileId>,
    /// How many files have had their imports looked at.
    followed: usize,
    /// Of each file that was reached through one.
    repositories: FxHashMap<FileId, DefId>,
    missing: Missing,
    scale: Scale,
}

impl<E> Loader<'_, E> {
    fn add_root(&mut self, unit: &Arc<Unit>, path: &str) {
        let file = if path::leaves_package(path) {
            Err(FileError::Unreadable("it is outside the package that names it".to_owned()))
        } else if self.known(unit, path).is_none() && unit.weigh(path, &self.scale).is_none() {
            let refused = Document::over_limit(self.scale.refusal());
            Ok(self.push_file(unit, path, None, Arc::new(refused)))
        } else {
            self.add_file(unit, path, None)
        };
        let file = file.unwrap_or_else(|error| {
            let fault = Fault::new(
                Code::ImportNotFound,
                Span::default(),
                format!("cannot read this file: {error}"),
            );
            self.push_file(
                unit,
                path,
                None,
                Arc::new(Document { faults: vec![fault], ..Document::default() }),
            )
        });
        self.program.files[file.0].is_root = true;
        self.program.roots.push(file);
    }

    fn follow_imports(&mut self) -> Result<(), E> {
        // How often an import is looked up again while others bring in more repositories.
        const MOST_RETRIES: u8 = 32;
        let (mut by_name, mut from_repository) = (Vec::new(), Vec::new());
        while !self.scale.is_over() {
            let mut found: Vec<(Edge, Located)> = Vec::new();
            let first = std::mem::replace(&mut self.followed, self.program.files.len());
            for file in (first..self.followed).map(FileId) {
                let document = self.program.file(file).document.clone();
                for (position, import) in document.imports.iter().enumerate() {
                    let edge = Edge { file, position, repository: None };
                    match &import.target {
                        ImportTarget::Profile(name)
                            if self.is_provided(self.program.file(file).unit, &document, name) =>
                        {
                            self.program.files[file.0].imports[position] = Imported::Provided;
                        }
                        ImportTarget::Profile(name) => {
                            by_name.push((edge, self.pinned(file, name)))
                        }
                        ImportTarget::File { repository: None, .. } => {
                            found.push(self.locate(edge)?)
                        }
                        ImportTarget::File { repository: Some(name), .. } => {
                            match self.program.find_repository(file, name) {
                                Some(id) if self.program.file_of(id) == file => {
                                    found.push(self.locate(Edge { repository: Some(id), ..edge })?)
                                }
                                None if self.program.provides(file, Kind::Repository, name) => {
                                    self.program.files[file.0].imports[position] =
                                        Imported::Provided;
                                }
                                _ => from_repository.push((edge, name.text.clone(), MOST_RETRIES)),
                            }
                        }
                    }
                }
            }
            // Profiles wait until no file is left, so that one request finds them all.
            if found.is_empty() {
                found = self.find_profiles(std::mem::take(&mut by_name))?;
            }
            // Any other import may bring the repository that one of these names.
            if found.is_empty() {
                found = self.find_in_repositories(&mut from_repository)?;
            }
            if found.is_empty() {
                break;
            }
            self.add_imports(found);
        }
        Ok(())
    }

    /// Takes the imports whose repository is known by now. If there is none, all that are left fail.
    fn find_in_repositories(
        &self,
        waiting: &mut Vec<(Edge, Text, u8)>,
    ) -> Result<Vec<(Edge, Located)>, E> {
        let (mut found, mut known) = (Vec::new(), FxHashMap::default());
        waiting.retain_mut(|(edge, name, retries)| {
            let Some(left) = retries.checked_sub(1) else { return true };
            *retries = left;
            let find = || self.program.find_repository(edge.file, name);
            let repository = *known.entry((edge.file, name.clone())).or_insert_with(find);
            found.extend(repository.map(|_| Edge { repository, ..*edge }));
            repository.is_none()
        });
        if !found.is_empty() {
            return found.into_iter().map(|edge| self.locate(edge)).collect();
        }
        let unknown = |(edge, name, _)| {
            let reason = format!("no repository `{name}` with a URL");
            (edge, Err(Unavailable::new(reason, "define it under `repositories`")))
        };
        Ok(waiting.drain(..).map(unknown).collect())
    }

    /// `edge` has the repository that its import names. The result has the one that the file is in.
    fn locate(&self, edge: Edge) -> Result<(Edge, Located), E> {
        let document = self.program.document(edge.file);
        let location = document.imports[edge.position].location();
        let is_url = path::scheme(location).is_some_and(|_| location.contains("://"));
        if is_url && edge.repository.is_some() && document.dialect.is_v2() {
            let reason = "an import from a repository cannot be a full URL";
            return Ok((edge, Err(Unavailable::new(reason, "remove `repository`"))));
        }
        let around = self.repositories.get(&edge.file).copied();
        let root = edge.repository.or(around.filter(|_| starts_at_root(location)));
        let located = match self.program.destination(edge.file, location, root, &self.missing) {
            Ok(Destination::Url(url)) => {
                self.resolver.remote(&url, self.program.unit(UnitId(0)))?
            }
            Ok(Destination::File(unit, path)) => Ok((unit, path)),
            Err(unavailable) => Err(unavailable),
        };
        Ok((Edge { repository: edge.repository.or(around).filter(|_| !is_url), ..edge }, located))
    }

    /// A name is spelled with every namespace on the way to it, so a chain of imports multiplies their length.
    fn weigh_prefixes(&mut self) {
        let size = Size { weight: self.program.weight_of_prefixes(), entries: 0 };
        let is_weighed = !self.program.unit(UnitId(0)).has_passed_limits;
        if is_weighed && !self.scale.is_over() && !self.scale.add(size) {
            self.program.files.iter_mut().for_each(|file| file.imports.fill(Imported::Failed));
            self.refuse_weight();
        }
    }

    fn refuse_weight(&mut self) {
        let fault = Fault::new(Code::LimitExceeded, Span::default(), self.scale.refusal());
        self.program.faults.push((self.program.root(), fault));
    }

    fn is_provided(&self, unit: UnitId, document: &Document, name: &str) -> bool {
        let entry = self.program.entry(unit).map(|entry| self.program.document(entry));
        let unversioned = name.split(':').next();
        let mut declared =
            entry.into_iter().chain([document]).flat_map(|each| each.metadata_list(keys::PROVIDED));
        builtin::PROVIDED_PROFILES.contains(&name)
            || self.options.processor.as_deref() == Some(name)
            || declared
                .any(|provided| provided.text() == Some(name) || provided.text() == unversioned)
    }

    fn pinned(&self, file: FileId, name: &str) -> String {
        self.program
            .unit_of(file)
            .pins
            .get(name)
            .map_or_else(|| name.to_owned(), |version| format!("{name}:{version}"))
    }

    fn find_profiles(&self, wanted: Vec<(Edge, String)>) -> Result<Vec<(Edge, Located)>, E> {
        let mut names: Vec<&str> = wanted.iter().map(|(_, name)| name.as_str()).collect();
        names.sort_unstable();
        names.dedup();
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let units: FxHashMap<&str, _> =
            names.iter().copied().zip(self.resolver.try_profiles(&names)?).collect();
        let entry = |unit: Arc<Unit>| (unit.clone(), unit.entry.clone());
        Ok(wanted
            .iter()
            .filter_map(|(edge, name)| Some((*edge, units.get(name.as_str())?.clone().map(entry))))
            .collect())
    }

    fn add_imports(&mut self, found: Vec<(Edge, Located)>) {
        let mut unparsed: Vec<&(Arc<Unit>, String)> = found
            .iter()
            .filter_map(|(_, target)| target.as_ref().ok())
            .filter(|(unit, path)| self.known(unit, path).is_none())
            .collect();
        unparsed.sort_by_key(|(unit, path)| (Arc::as_ptr(unit), path));
        unparsed.dedup_by_key(|(unit, path)| (Arc::as_ptr(unit), path));
        self.parse_together(unparsed);
        if self.scale.is_over() {
            return self.refuse_weight();
        }
        for (edge, target) in found {
            match target.and_then(|(unit, path)| self.add_import(edge, &unit, &path)) {
                Ok(file) => {
                    self.program.files[edge.file.0].imports[edge.position] = Imported::File(file);
                    if let Some(repository) = edge.repository.filter(|_| file.0 >= self.followed) {
                        self.repositories.entry(file).or_insert(repository);
                    }
                }
                Err(unavailable) => {
                    let import: &Import = &self.program.document(edge.file).imports[edge.position];
                    let fault = Fault::new(
                        Code::ImportNotFound,
                        import.location().span,
                        unavailable.reason,
                    );
                    self.program
                        .faults
                        .push((edge.file, Fault { help: unavailable.help, ..fault }));
                }
            }
        }
    }

    /// Each unit keeps its results, and `add_file` reports the failures.
    fn parse_together(&self, mut files: Vec<&(Arc<Unit>, String)>) {
        const WORTH_THREADS: u64 = 32 << 10;
        let mut bytes = 0_u64;
        files.sort_by_cached_key(|&(unit, path)| {
            let size = unit.files.size(path);
            bytes = bytes.saturating_add(size.unwrap_or(WORTH_THREADS));
            (size, &unit.label, path)
        });
        // Helpers start with the largest, which leaves this thread time to see to profiles.
        let (unclaimed, scale) = (Mutex::new(files.iter()), &self.scale);
        let weigh = |(unit, path): &&(Arc<Unit>, String)| {
            (!scale.is_over()).then(|| unit.weigh(path, scale))??.ok()
        };
        let work = || {
            while let Some(file) = unclaimed.lock().ok().and_then(|mut files| files.next()) {
                let is_own = Arc::ptr_eq(&file.0, self.program.unit(UnitId(0)));
                if let Some(document) = weigh(file).filter(|_| is_own) {
                    self.announce_profiles(&document);
                }
            }
        };
        if files.len() <= 1 || bytes < WORTH_THREADS {
            return work();
        }
        let largest = || unclaimed.lock().ok()?.next_back();
        rayon::in_place_scope(|scope| {
            for _ in 1..rayon::current_num_threads().min(files.len()) {
                scope.spawn(|_| std::iter::from_fn(largest).for_each(|file| drop(weigh(file))));
            }
            work();
        });
    }

    /// `document` is one of the root unit's.
    fn announce_profiles(&self, document: &Document) {
        for import in &document.imports {
            if let ImportTarget::Profile(name) = &import.target
                && !self.is_provided(UnitId(0), document, name)
            {
                self.resolver.prepare(&self.pinned(self.program.root(), name));
            }
        }
    }

    fn add_import(
        &mut self,
        edge: Edge,
        unit: &Arc<Unit>,
        path: &str,
    ) -> Result<FileId, Unavailable> {
        let limit = self.options.limits.closure_packages;
        if self.program.units.len() >= limit && !self.unit_ids.contains_key(&Arc::as_ptr(unit)) {
            return Err(Unavailable {
                reason: format!("the imports reach more than the limit of {limit} packages"),
                help: None,
            });
        }
        self.add_file(unit, path, Some(edge.file)).map_err(|error| Unavailable {
            reason: format!("cannot read `{}{path}`: {error}", unit.label),
            help: None,
        })
    }

    fn known(&self, unit: &Arc<Unit>, path: &str) -> Option<FileId> {
        self.file_ids.get(&(*self.unit_ids.get(&Arc::as_ptr(unit))?, path.to_owned())).copied()
    }

    fn add_file(
        &mut self,
        unit: &Arc<Unit>,
        path: &str,
        importer: Option<FileId>,
    ) -> Result<FileId, FileError> {
        match self.known(unit, path) {
            Some(file) => Ok(file),
            None => {
                let mut document = unit.document(path, &self.options.limits)?;
                if let Some(importer) = importer {
                    document = document.imported_into(self.program.document(importer).dialect);
                }
                Ok(self.push_file(unit, path, importer, document))
            }
        }
    }

    fn push_file(
        &mut self,
        unit: &Arc<Unit>,
        path: &str,
        importer: Option<FileId>,
        document: Arc<Document>,
    ) -> FileId {
        let program = &mut self.program;
        let unit_id = *self.unit_ids.entry(Arc::as_ptr(unit)).or_insert_with(|| {
            program.units.push(unit.clone());
            program.entries.push(None);
            UnitId(program.units.len() - 1)
        });
        let id = FileId(program.files.len());
        program.extension = program.extension.or(document.extension);
        if path == unit.entry {
            program.entries[unit_id.0] = Some(id);
        }
        let first_definition = program.definition_files.len();
        program.definition_files.extend(document.definitions.iter().map(|_| id));
        let imports = vec![Imported::Failed; document.imports.len()];
        program.files.push(File {
            unit: unit_id,
            path: path.to_owned(),
            document,
            imports,
            importer,
            is_root: false,
            first_definition,
            leans: false.into(),
        });
        self.file_ids.insert((unit_id, path.to_owned()), id);
        id
    }
}
