//! Decides what leaves the contract.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::bind::{
    Bindings, Locations, MemberPath, Site, SiteNames, implementations_in, signature_keys,
};
use crate::model::{Artifact, ArtifactUse, Definition, Import};
use crate::program::{Imported, Lookup};
use crate::yaml::{Entry, Node, Span};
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
    /// Every scalar in the artifacts that stay. Through an alias, one may also be in what moves.
    staying_spans: FxHashSet<(FileId, Span)>,
    pub provided_imports: Vec<ProvidedImport<'p>>,
    /// The contract still uses a name that the processor provides.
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
        let mut staying_spans = FxHashSet::default();
        for id in own {
            let (definition, file) = (program.definition(id), program.file_of(id));
            let (artifacts, staying): (Vec<_>, Vec<_>) =
                definition.artifacts.iter().partition(|(_, artifact)| code.includes(id, artifact));
            for (_, artifact) in staying {
                artifact.node.walk(&mut |node| staying_spans.extend([(file, node.span)]));
            }
            let artifacts = artifacts
                .into_iter()
                .map(|(name, artifact)| (MemberPath::Artifact(name.clone()), &artifact.node));
            let leaving = artifacts.chain(
                implementations_in(definition)
                    .map(|(member, implementation)| (member, &implementation.node)),
            );
            let Some(found) = leaving
                .map(|(member, node)| Some(Move { site: names.site(id, member)?, node }))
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
            staying_spans,
            provided_imports: Vec::new(),
            contract_needs_provided: false,
        };
        plan.find_provided();
        Ok(plan)
    }

    pub fn files(&self) -> impl Iterator<Item = FileId> + use<'p> {
        self.program.files_of(self.program.root_unit())
    }

    /// Whether the contract still uses the scalar at `span`.
    pub fn stays(&self, file: FileId, span: Span) -> bool {
        !self.moved_spans.contains(&(file, span)) || self.staying_spans.contains(&(file, span))
    }

    /// The entries of the file's `dsl_definitions` that hold the location of code that moves.
    pub fn moved_anchors(&self, file: FileId) -> Vec<&'p Entry> {
        let document = self.program.document(file);
        let Some(anchors) = document.yaml.root.get("dsl_definitions") else { return Vec::new() };
        let aliases: FxHashMap<Span, Span> =
            document.yaml.aliases.iter().map(|alias| (alias.at, alias.anchored)).collect();
        let (mut moved, mut staying) = (FxHashSet::default(), FxHashSet::default());
        for span in edit::location_spans(document) {
            let spans = if self.stays(file, span) { &mut staying } else { &mut moved };
            spans.extend([span].into_iter().chain(aliases.get(&span).copied()));
        }
        let holds_moved = |entry: &&Entry| {
            let mut found = false;
            entry.value.walk(&mut |node| {
                found |= moved.contains(&node.span) && !staying.contains(&node.span);
            });
            found
        };
        anchors.entries().iter().filter(holds_moved).collect()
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
                        && self.stays(file, each.span)
                })
            });
    }
}

/// A bundle could tell two such signatures apart only by position.
fn indistinct_signatures(function: &Definition) -> Option<Fault> {
    let mut by_key = FxHashMap::default();
    let mut keyed = function.signatures.iter().zip(signature_keys(function));
    let (clashing, _) = keyed.find(|(signature, key)| {
        let implementation =
            signature.implementation.as_ref().map(|implementation| &implementation.node);
        *by_key.entry(key.clone()).or_insert(implementation) != implementation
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
    /// The artifacts that an implementation names.
    named: FxHashSet<*const Artifact>,
    /// The types of those artifacts, and of inline ones.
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
                let arguments = &call.arguments[..];
                let before = definitions
                    .partition_point(|id| program.definition(*id).name.span < call.name.span);
                let caller = definitions[..before]
                    .last()
                    .filter(|id| program.definition(**id).span().contains(call.name.span));
                let asks_self = matches!(arguments, [path, _] if path.text() == Some("SELF"));
                if let Some(name) = arguments.last().and_then(|last| last.text()) {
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
