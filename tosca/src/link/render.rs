//! Links one file: its bindings put in, its imports and paths respelled, the draft grammar taken out.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

use super::Linker;
use super::layout::Layout;
use crate::bind::{Resolved, Runtime, Spot, signature_key};
use crate::edit::{self, NameUse};
use crate::model::{Bound, Definition};
use crate::program::Lookup;
use crate::yaml::{self, Entry, Node, Span};
use crate::{DefId, Document, FileId, keys, path};

pub(super) struct Rendered {
    root: Node,
    /// The files that it imports.
    pub imports: Vec<FileId>,
}

impl Rendered {
    pub fn text(&self, original: &Document) -> String {
        if self.root == original.yaml.root {
            original.yaml.text.to_string()
        } else {
            yaml::rewrite(&original.yaml, &self.root)
        }
    }
}

/// What a bundle's file says, looked up once.
struct Source<'p> {
    uses: FxHashMap<Span, NameUse<'p>>,
    paths: FxHashMap<Span, String>,
    prefixes: FxHashMap<FileId, String>,
}

struct Renderer<'l, 'p> {
    linker: &'l Linker<'p>,
    layout: &'l Layout<'l>,
    file: FileId,
    sources: FxHashMap<FileId, Source<'p>>,
    /// Imports that the bindings need and the file lacks, each with its namespace.
    added: IndexMap<FileId, String>,
    /// The bundle files from which a binding brought a name that the processor provides.
    providers: IndexSet<FileId>,
}

impl<'p> Linker<'p> {
    pub(super) fn render(&self, file: FileId, layout: &Layout) -> Rendered {
        let document = self.program.document(file);
        let unit = self.program.file(file).unit;
        let paths = self.local_paths(file);
        let mut root = if paths.is_empty() || document.bindings.is_some() {
            document.yaml.root.clone()
        } else {
            edit::respelled(&document.yaml.root, |span, text| {
                Some(self.artifact_location(file, (unit, paths.get(&span)?), text, layout))
            })
        };
        let mut renderer = Renderer {
            linker: self,
            layout,
            file,
            sources: FxHashMap::default(),
            added: IndexMap::new(),
            providers: IndexSet::new(),
        };
        edit::definitions(
            self.program,
            &mut root,
            &self.bound,
            file,
            |definition, body, bindings| {
                bindings.iter().for_each(|binding| renderer.bind(definition, body, binding));
            },
        );
        edit::remove_metadata(&mut root, keys::UNBOUND);
        let imports = renderer.imports(&mut root);
        self.add_provided(file, &renderer.providers, layout.placement, &mut root);
        if document.bindings.is_some() {
            ["implementations", "profile", "dsl_definitions"]
                .iter()
                .for_each(|key| drop(root.remove(key)));
            [keys::PROCESSOR, keys::RESTORE]
                .iter()
                .for_each(|key| drop(edit::remove_metadata(&mut root, key)));
        }
        Rendered { root, imports }
    }

    /// The package path of each file that `file` names. What is not there, such as an image, stays as written.
    fn local_paths(&self, file: FileId) -> FxHashMap<Span, String> {
        let local = self.locations.in_file(file).into_iter().filter(|location| location.is_local());
        let paths = local.filter_map(|location| {
            let target = self.locations.find(file, location.name)?;
            (!path::leaves_package(&target)).then_some((location.name.span, target))
        });
        paths.collect()
    }
}

impl<'p> Renderer<'_, 'p> {
    fn bind(&mut self, definition: &Definition, body: &mut Node, binding: &Resolved<'p>) {
        let location = match binding.bound {
            Bound::Implementation(implementation) => self
                .linker
                .locations
                .primary(binding.file, binding.definition, implementation)
                .map(|(_, name)| name),
            Bound::Artifact(artifact) => artifact.file.as_ref(),
        };
        if location.is_some_and(|location| Runtime::of(location) == Ok(Runtime::Builtin)) {
            return;
        }
        let node = self.translated(binding);
        match &binding.spot {
            Spot::Artifact(name) => body.get_or_insert("artifacts").set(name, node),
            Spot::Signature(key) => {
                let signatures = body
                    .get_or_insert("signatures")
                    .items_mut()
                    .iter_mut()
                    .zip(&definition.signatures);
                for (written, _) in
                    signatures.filter(|(_, signature)| signature_key(definition, signature) == *key)
                {
                    written.set("implementation", node.clone());
                }
            }
            spot => {
                if let Some(operation) =
                    edit::operation(body, spot, self.linker.program.document(self.file).dialect)
                {
                    operation.set("implementation", node);
                }
            }
        }
    }

    /// What is bound, with its names and paths as this file must spell them.
    fn translated(&mut self, binding: &Resolved<'p>) -> Node {
        let (linker, program) = (self.linker, self.linker.program);
        let source = self.sources.remove(&binding.file).unwrap_or_else(|| Source {
            uses: edit::name_uses(program, binding.file),
            paths: linker.local_paths(binding.file),
            prefixes: program.prefixes(binding.file),
        });
        let node = edit::respelled(binding.bound.node(), |span, written| {
            let Some(each) = source.uses.get(&span) else {
                let target = (program.file(binding.file).unit, source.paths.get(&span)?.as_str());
                return Some(linker.artifact_location(self.file, target, written, self.layout));
            };
            if each.lookup == Lookup::Provided {
                self.providers.insert(binding.file);
            }
            let prefix = source.prefixes.get(&self.file).map_or("", String::as_str);
            Some(each.renamed(
                written,
                &self.spelled(
                    each.lookup.found()?,
                    each.name.strip_prefix(prefix).unwrap_or(each.name),
                )?,
            ))
        });
        self.sources.insert(binding.file, source);
        node
    }

    /// A name for `id` in this file: `wished` if that means it, and through a new import if nothing does.
    fn spelled(&mut self, id: DefId, wished: &str) -> Option<String> {
        let program = self.linker.program;
        if program.resolve(self.file, program.kind(id), wished) == Some(id) {
            return Some(wished.to_owned());
        }
        if let Some(name) = program.spell(self.file, &program.prefixes(self.file), id) {
            return Some(name);
        }
        let home = program.home(id);
        let is_near = home == program.file(self.file).unit || self.linker.is_bundle(home);
        let target = if is_near { program.file_of(id) } else { program.entry(home)? };
        let name = program.spell(target, &program.prefixes(target), id)?;
        if !self.added.contains_key(&target) {
            self.added.insert(target, self.free_namespace(&program.unit_name(home))?);
        }
        Some(format!("{}:{name}", self.added[&target]))
    }

    /// `text_types` for `com.example.text:1.0`, with a number if that is taken.
    fn free_namespace(&self, profile: &str) -> Option<String> {
        let label = profile.split(':').next()?.rsplit('.').next()?;
        let numbered = (2..).map(|number| format!("{label}_types{number}"));
        std::iter::once(format!("{label}_types")).chain(numbered).find(|name| {
            self.linker.program.namespace(self.file, name).is_err()
                && !self.added.values().any(|taken| taken == name)
        })
    }

    fn imports(&self, root: &mut Node) -> Vec<FileId> {
        let (linker, program) = (self.linker, self.linker.program);
        let (source, document) = (program.file(self.file), program.document(self.file));
        let (mut targets, mut dropped) = (Vec::new(), Vec::new());
        let needs_profiles = document.bindings.is_none() || self.definitions_use_other_units();
        for (import, target) in document
            .imports
            .iter()
            .zip(&source.imports)
            .filter_map(|(import, imported)| Some((import, imported.file()?)))
        {
            if !needs_profiles && program.file(target).unit != source.unit {
                dropped.push(import.node.span);
                continue;
            }
            if let Some(location) = linker.import_location(self.file, target, self.layout) {
                edit::retarget_import(root, import, &location, document.dialect);
            }
            targets.push(target);
        }
        let added = self.added.iter().map(|(target, prefix)| self.new_import(*target, prefix));
        if !dropped.is_empty() || !self.added.is_empty() {
            let imports = edit::heading(root, "imports");
            imports.edit_items(|items| {
                items.retain(|item| !dropped.contains(&item.span));
                items.extend(added);
            });
            if imports.items().is_empty() {
                root.remove("imports");
            }
        }
        targets.into_iter().chain(self.added.keys().copied()).collect()
    }

    fn new_import(&self, target: FileId, prefix: &str) -> Node {
        let program = self.linker.program;
        let (from, to) = (program.file(self.file), program.file(target));
        let (location_key, prefix_key) = if program.document(self.file).dialect.is_v2() {
            ("url", "namespace")
        } else {
            ("file", "namespace_prefix")
        };
        let sibling = || (from.unit == to.unit).then(|| path::relative(&from.path, &to.path));
        let location = self.linker.import_location(self.file, target, self.layout).or_else(sibling);
        let location = match location {
            Some(location) => Entry::new(location_key, Node::string(&location)),
            None => Entry::new("profile", Node::string(&program.unit_name(to.unit))),
        };
        Node::map([location, Entry::new(prefix_key, Node::string(prefix))])
    }

    /// A bundle's file keeps its imports only if its own artifact types need them, as they make a cycle.
    fn definitions_use_other_units(&self) -> bool {
        let program = self.linker.program;
        let definitions = &program.document(self.file).definitions;
        let uses = edit::name_uses(program, self.file);
        let mut is_used = false;
        for definition in definitions {
            definition.node.walk(&mut |node| {
                let found = uses.get(&node.span).and_then(|each| each.lookup.found());
                is_used |= found.is_some_and(|id| program.home(id) != program.file(self.file).unit);
            });
        }
        is_used
    }
}
