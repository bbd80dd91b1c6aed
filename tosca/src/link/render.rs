//! Links one file: its bindings put in, its imports and paths respelled, the draft grammar taken out.

use std::cell::LazyCell;
use std::collections::VecDeque;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Linker;
use super::layout::{Layout, Placement};
use crate::bind::Resolved;
use crate::edit::{self, NameUse};
use crate::program::Lookup;
use crate::split::BUILTINS;
use crate::yaml::{self, Entry, Node, Span};
use crate::{DefId, FileId, Program, Report, UnitId, keys, path};

pub(super) struct Rendered {
    pub file: FileId,
    /// The unit whose package holds it. In `csars`, a bundle's file goes with the contract.
    pub holder: UnitId,
    /// `None` if the file needs no change.
    pub root: Option<Node>,
    imports: Vec<FileId>,
}

impl Rendered {
    pub fn text(&self, program: &Program) -> String {
        let original = &program.document(self.file).yaml;
        let changed = self.root.as_ref().map(|root| yaml::rewrite(original, root));
        changed.unwrap_or_else(|| original.text.to_string())
    }
}

/// The names and paths in a bundle's file, looked up once for all the files that it binds.
pub(super) struct BundleNames<'p> {
    uses: FxHashMap<Span, NameUse<'p>>,
    paths: FxHashMap<Span, String>,
    prefixes: FxHashMap<FileId, String>,
}

type Prefixes<'l> = LazyCell<FxHashMap<FileId, String>, &'l dyn Fn() -> FxHashMap<FileId, String>>;

struct Renderer<'l, 'p> {
    linker: &'l Linker<'p>,
    layout: &'l Layout<'l>,
    file: FileId,
    prefixes: Prefixes<'l>,
    bundles: &'l mut FxHashMap<FileId, BundleNames<'p>>,
    /// Imports that the bindings need and the file lacks, each with its namespace.
    added: IndexMap<FileId, String>,
    /// The bundle files from which a binding brought a name that the processor provides.
    providers: IndexSet<FileId>,
}

impl<'p> Linker<'p> {
    /// Each file that the linked root leads to.
    pub(super) fn render_all(&self, layout: &Layout) -> Result<Vec<Rendered>, Report> {
        let program = self.program;
        let mut pending: VecDeque<_> =
            program.starts().map(|file| (program.root_unit(), file)).collect();
        let mut seen = FxHashSet::from_iter(pending.iter().copied());
        let (mut all, mut bundles) = (Vec::new(), FxHashMap::default());
        while let Some((holder, file)) = pending.pop_front() {
            let rendered = self.render(file, layout, &mut bundles)?;
            for &target in &rendered.imports {
                let unit = program.file(target).unit;
                let is_guest =
                    matches!(layout.placement, Placement::Packages) && self.is_bundle(unit);
                let next = (if is_guest { holder } else { unit }, target);
                pending.extend(seen.insert(next).then_some(next));
            }
            all.push(Rendered { holder, ..rendered });
        }
        Ok(all)
    }

    pub(super) fn render(
        &self,
        file: FileId,
        layout: &Layout,
        bundles: &mut FxHashMap<FileId, BundleNames<'p>>,
    ) -> Result<Rendered, Report> {
        let (program, budget) = (self.program, &layout.budget);
        let (document, unit) = (program.document(file), program.file(file).unit);
        let paths = self.local_paths(file);
        let mut root = if paths.is_empty() || document.bindings.is_some() {
            document.yaml.root.clone()
        } else {
            edit::with_locations(document, |span, text| {
                budget.text(self.artifact_location(file, (unit, paths.get(&span)?), text, layout))
            })
        };
        let prefixes = || program.prefixes(file);
        let mut renderer = Renderer {
            linker: self,
            layout,
            file,
            prefixes: LazyCell::new(&prefixes),
            bundles,
            added: IndexMap::new(),
            providers: IndexSet::new(),
        };
        edit::definitions(program, &mut root, &self.bound, file, |definition, body, bindings| {
            let written = bindings.iter().filter(|each| self.is_written(each, layout.placement));
            let changes =
                written.map_while(|each| Some((&each.member, Some(renderer.translated(each)?))));
            edit::bind((definition, document.dialect), body, changes);
        });
        edit::remove_metadata(&mut root, keys::UNBOUND);
        let imports = renderer.imports(&mut root);
        self.add_provided(file, &renderer.providers, layout.placement, &mut root);
        if document.bindings.is_some() {
            for key in ["implementations", "profile", "dsl_definitions"] {
                root.remove(key);
            }
            edit::remove_metadata(&mut root, keys::PROCESSOR);
            edit::remove_metadata(&mut root, keys::RESTORE);
        }
        let root = Some(root).filter(|root| budget.is_spent() || *root != document.yaml.root);
        if root.as_ref().is_some_and(|root| budget.tree(root).is_none()) {
            return Err(self.over_budget(budget));
        }
        Ok(Rendered { file, holder: unit, root, imports })
    }

    /// A `builtin://` binding is left out, since the processor needs no implementation for it.
    /// It stays where a split moved it, and where the operation would else inherit other code.
    fn is_written(&self, binding: &Resolved<'p>, placement: Placement) -> bool {
        let bundle = self.program.file(binding.file).unit;
        !self.locations.is_builtin(binding)
            || (matches!(placement, Placement::Packages) && self.split_noted(bundle, BUILTINS))
            || self.overrides_code(binding)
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
    /// What is bound, with its names and paths as this file must spell them. `None` past the budget.
    fn translated(&mut self, binding: &Resolved<'p>) -> Option<Node> {
        let (linker, program, layout) = (self.linker, self.linker.program, self.layout);
        let bound = layout.budget.tree(binding.bound.node())?;
        let names = self.bundles.remove(&binding.file).unwrap_or_else(|| BundleNames {
            uses: edit::name_uses(program, binding.file),
            paths: linker.local_paths(binding.file),
            prefixes: program.prefixes(binding.file),
        });
        let mut respell = |span, written: &str| {
            let Some(each) = names.uses.get(&span) else {
                let target = (program.file(binding.file).unit, names.paths.get(&span)?.as_str());
                return Some(linker.artifact_location(self.file, target, written, layout));
            };
            if each.lookup == Lookup::Provided {
                self.providers.insert(binding.file);
            }
            let prefix = names.prefixes.get(&self.file).map_or("", String::as_str);
            let preferred = each.name.strip_prefix(prefix).unwrap_or(each.name);
            Some(each.renamed(written, &self.spelled(each.lookup.found()?, preferred)?))
        };
        let node =
            edit::respelled_code(bound, |span, text| layout.budget.text(respell(span, text)?));
        self.bundles.insert(binding.file, names);
        Some(node)
    }

    /// A name for `id` in this file: `preferred` if that means it, and through a new import if nothing does.
    fn spelled(&mut self, id: DefId, preferred: &str) -> Option<String> {
        let program = self.linker.program;
        if program.resolve(self.file, program.kind(id), preferred) == Some(id) {
            return Some(preferred.to_owned());
        }
        if let Some(name) = program.spell(self.file, &self.prefixes, id) {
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
                let location = self.layout.budget.text(location).unwrap_or_default();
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
        let keynames = program.document(self.file).dialect.keynames();
        let sibling = || (from.unit == to.unit).then(|| path::relative(&from.path, &to.path));
        let location = self.linker.import_location(self.file, target, self.layout).or_else(sibling);
        let location = match location {
            Some(location) => Entry::new(keynames.location, Node::string(&location)),
            None => Entry::new("profile", Node::string(&program.unit_name(to.unit))),
        };
        Node::map([location, Entry::new(keynames.namespace, Node::string(prefix))])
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
