//! Decides what leaves the contract.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::bind::{Bindings, Locations, Site, SiteNames, Spot, implementations_in, signature_key};
use crate::model::{Artifact, ArtifactUse, Definition, Import};
use crate::program::{Imported, Lookup};
use crate::yaml::{Node, Span};
use crate::{Code, DefId, Fault, FileId, Kind, Program, Report, edit};

pub(super) struct Move<'p> {
    pub site: Site,
    /// The implementation or artifact definition.
    pub node: &'p Node,
}

pub(super) struct Plan<'p> {
    pub program: &'p Program,
    pub locations: Locations<'p>,
    /// The definitions that lose something, in the order written.
    pub definitions: Vec<DefId>,
    pub moves: FxHashMap<DefId, Vec<Move<'p>>>,
    /// Every scalar in what moves.
    pub moved_spans: FxHashSet<(FileId, Span)>,
    pub provided_imports: Vec<ProvidedImport<'p>>,
    /// What stays names something that the processor provides.
    pub contract_needs_provided: bool,
}

pub(super) struct ProvidedImport<'p> {
    pub file: FileId,
    pub position: usize,
    pub import: &'p Import,
}

impl<'p> Plan<'p> {
    pub fn new(program: &'p Program) -> Result<Self, Report> {
        let locations = Locations::new(program, &Bindings::of(program));
        let own: Vec<DefId> = program.definitions_of(program.root_unit()).collect();
        let code = CodeArtifacts::new(program, &locations, &own);
        let mut names = SiteNames::new(program);
        let (mut definitions, mut moves, mut moved_spans, mut faults) =
            (Vec::new(), FxHashMap::default(), FxHashSet::default(), Vec::new());
        for id in own {
            let (definition, file) = (program.definition(id), program.file_of(id));
            let artifacts =
                definition.artifacts.iter().filter(|(_, artifact)| code.includes(id, artifact));
            let artifacts =
                artifacts.map(|(name, artifact)| (Spot::Artifact(name.clone()), &artifact.node));
            let leaving = artifacts.chain(
                implementations_in(definition)
                    .map(|(spot, implementation)| (spot, &implementation.node)),
            );
            let Some(found) = leaving
                .map(|(spot, node)| Some(Move { site: names.site(id, spot)?, node }))
                .collect::<Option<Vec<_>>>()
            else {
                let message = format!(
                    "a bundle cannot name `{}`, which another definition shadows",
                    definition.name
                );
                faults.push((
                    file,
                    Fault::new(Code::CannotSplit, definition.name.span, message)
                        .help("rename one of the two"),
                ));
                continue;
            };
            faults.extend(indistinct_signatures(definition).map(|fault| (file, fault)));
            found.iter().for_each(|each| {
                each.node.walk(&mut |node| moved_spans.extend([(file, node.span)]))
            });
            if !found.is_empty() {
                definitions.push(id);
                moves.insert(id, found);
            }
        }
        if !faults.is_empty() {
            return Err(faults
                .into_iter()
                .map(|(file, fault)| program.diagnose(file, fault))
                .collect());
        }
        let mut plan = Self {
            program,
            locations,
            definitions,
            moves,
            moved_spans,
            provided_imports: Vec::new(),
            contract_needs_provided: false,
        };
        plan.find_provided();
        Ok(plan)
    }

    pub fn files(&self) -> impl Iterator<Item = FileId> + use<'p> {
        self.program.files_of(self.program.root_unit())
    }

    fn find_provided(&mut self) {
        for file in self.files() {
            let document = self.program.document(file);
            let imports = document.imports.iter().zip(&self.program.file(file).imports).enumerate();
            let provided = imports.filter(|(_, (_, imported))| **imported == Imported::Provided);
            self.provided_imports.extend(provided.map(|(position, (import, _))| ProvidedImport {
                file,
                position,
                import,
            }));
        }
        let declares_some =
            self.program.document(self.program.root()).metadata(crate::keys::PROVIDED).is_some();
        self.contract_needs_provided = (declares_some || !self.provided_imports.is_empty())
            && self.files().any(|file| {
                let mut uses = edit::name_uses(self.program, file).into_values();
                uses.any(|each| {
                    let is_builtin_call = each.kind == Kind::Function
                        && crate::builtin::FUNCTIONS.contains(&each.name);
                    each.lookup == Lookup::Provided
                        && !is_builtin_call
                        && !self.moved_spans.contains(&(file, each.span))
                })
            });
    }
}

/// A bundle could tell two such signatures apart only by position.
fn indistinct_signatures(function: &Definition) -> Option<Fault> {
    let mut by_key = FxHashMap::default();
    let clashing = function.signatures.iter().find(|signature| {
        let implementation =
            signature.implementation.as_ref().map(|implementation| &implementation.node);
        *by_key.entry(signature_key(function, signature)).or_insert(implementation)
            != implementation
    })?;
    let message = format!(
        "two signatures of `{}` take {} and differ in their implementation",
        function.name,
        clashing.argument_types()
    );
    Some(
        Fault::new(Code::CannotSplit, clashing.node.span, message)
            .help("give each a `name:`, by which the bundle can bind it"),
    )
}

/// Tells the artifacts that are a processor's code from those that are the contract's data.
struct CodeArtifacts<'p> {
    program: &'p Program,
    /// Those that an implementation names.
    named: FxHashSet<*const Artifact>,
    /// The types of those, and of inline ones.
    types: FxHashSet<TypeKey<'p>>,
    /// The names that `$get_artifact` asks for, each with the type that asks `SELF`, if that is how it asks.
    fetched: FxHashMap<&'p str, Vec<Option<DefId>>>,
}

/// A resolved artifact type, or the name of a provided one.
type TypeKey<'p> = Result<DefId, &'p str>;

fn type_key<'p>(program: &Program, file: FileId, artifact: &'p Artifact) -> Option<TypeKey<'p>> {
    artifact
        .type_name
        .as_ref()
        .map(|name| program.resolve(file, Kind::Artifact, name).ok_or(&**name))
}

impl<'p> CodeArtifacts<'p> {
    fn new(program: &'p Program, locations: &Locations<'p>, own: &[DefId]) -> Self {
        let mut code = Self {
            program,
            named: FxHashSet::default(),
            types: FxHashSet::default(),
            fetched: FxHashMap::default(),
        };
        for &id in own {
            for artifact_use in implementations_in(program.definition(id))
                .flat_map(|(_, implementation)| implementation.uses())
            {
                let defined = match artifact_use {
                    ArtifactUse::Bare(name) => locations.artifact(id, name),
                    ArtifactUse::Inline(artifact) => Some((program.file_of(id), &**artifact)),
                };
                if let Some((file, artifact)) = defined {
                    code.named.insert(artifact);
                    code.types.extend(type_key(program, file, artifact));
                }
            }
        }
        for file in program.files_of(program.root_unit()) {
            let definitions: Vec<DefId> = program.definitions_in(file).collect();
            for call in
                program.document(file).calls.iter().filter(|call| &*call.name == "get_artifact")
            {
                let arguments = call.arguments.as_ref().map_or(&[][..], Node::items);
                let before = definitions
                    .partition_point(|id| program.definition(*id).name.span < call.name.span);
                let caller = definitions[..before]
                    .last()
                    .filter(|id| program.definition(**id).span().contains(call.name.span));
                let asks_self = matches!(arguments, [path, _] if path.text() == Some("SELF"));
                if let Some(name) = arguments.last().and_then(Node::text) {
                    code.fetched.entry(name).or_default().push(
                        caller.copied().filter(|id| asks_self && program.kind(*id) == Kind::Node),
                    );
                }
            }
        }
        code
    }

    fn includes(&self, owner: DefId, artifact: &'p Artifact) -> bool {
        let is_related = |caller: DefId| {
            self.program.derives_from(caller, owner) || self.program.derives_from(owner, caller)
        };
        let is_fetched = self
            .fetched
            .get(&*artifact.name)
            .into_iter()
            .flatten()
            .any(|caller| caller.is_none_or(is_related));
        let has_code_type = type_key(self.program, self.program.file_of(owner), artifact)
            .is_some_and(|key| self.types.contains(&key));
        !is_fetched && (has_code_type || self.named.contains(&std::ptr::from_ref(artifact)))
    }
}
